package io.coldgate.gateway.view;

import io.coldgate.plan.view.KeyScope;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The keys to which inserted rows must not be added, because the view may count those rows already.
 *
 * <p>A key that is computed from its source gets every row that has been committed by then, including some that the binlog has
 * yet to deliver. So it has all rows of the round that computed it, and may or may not have those between that round's
 * heartbeat and the first heartbeat after the read. From that heartbeat on, the key is settled.
 */
final class UnsettledKeys {
    /** Past this many scopes, testing rows against each costs more than recomputing the rows' keys. */
    private static final int MAX_SCOPES = 32;

    private final List<KeyScope> computed = new ArrayList<>();
    private List<KeyScope> doubtful = List.of();
    private boolean tooManyComputed;
    private boolean allDoubtful;
    private @Nullable Long settledBy;

    /** @param unknownReads whether any key may have been computed since the heartbeat of the round before */
    void beginRound(boolean unknownReads) {
        allDoubtful = unknownReads || tooManyComputed;
        doubtful = List.copyOf(computed);
        computed.clear();
        tooManyComputed = false;
        if (unknownReads) {
            settledBy = null;
        }
    }

    /** @param heartbeat the first after all of the round's reads; null for that of the next round */
    void endRound(@Nullable Long heartbeat) {
        settledBy = heartbeat;
    }

    void noteComputed(KeyScope scope) {
        computed.add(scope);
    }

    /** @param heartbeat with which the batch ends, if any */
    void endBatch(@Nullable Long heartbeat) {
        if (heartbeat != null && heartbeat.equals(settledBy)) {
            doubtful = List.of();
            allDoubtful = false;
        }
        if (tooManyComputed || computed.size() > MAX_SCOPES) {
            computed.clear();
            tooManyComputed = true;
        }
    }

    /** Whether no inserted row may be added now, whatever its key. */
    boolean isEverything() {
        return allDoubtful || tooManyComputed;
    }

    boolean isEmpty() {
        return !isEverything() && doubtful.isEmpty() && computed.isEmpty();
    }

    /** Keys that may or may not have the current batch's rows. */
    List<KeyScope> doubtful() {
        return doubtful;
    }

    /** Keys that have all of this round's rows. */
    List<KeyScope> computed() {
        return computed;
    }
}
