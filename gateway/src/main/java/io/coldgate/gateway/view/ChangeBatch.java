package io.coldgate.gateway.view;

import io.coldgate.plan.view.AdditivePlan;
import io.coldgate.plan.view.KeyLookupPath;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The changes in a stretch of the binlog that matter to one view. */
final class ChangeBatch {
    private static final int FULL_IMAGES = 20_000;
    private static final int FULL_CHARS = 2 << 20;

    /** A table in a schema's catalog. */
    record ArchiveId(String schema, long tableId) {}

    /** For each route, the distinct values that it starts from. */
    final Map<KeyLookupPath, Set<List<String>>> images = new HashMap<>();

    /** Rows that may be added to an additive view's, as the literals of its plan's inputs. They have no images. */
    final List<List<String>> inserted = new ArrayList<>();

    /** Archives that have gained or lost rows which never passed through MySQL. */
    final Set<ArchiveId> archives = new HashSet<>();

    /** How many changed rows the images and the inserted rows come from. */
    long rows;

    /** Whether there was a change whose keys are not known, so that any key may have changed. */
    boolean unmapped;

    /** Whether a table's definition may have changed. */
    boolean redefined;

    /** Set if the stretch ends with a heartbeat. */
    ViewStateStore.@Nullable Checkpoint end;

    private int size;
    private long chars;

    void add(KeyLookupPath route, List<String> image) {
        if (images.computeIfAbsent(route, unused -> new HashSet<>()).add(image)) {
            count(image, 1);
        }
    }

    void insert(List<String> row) {
        inserted.add(row);
        count(row, 1);
    }

    /** Has the keys of the inserted rows computed again, as those of any other change are. */
    void treatInsertsAsChanges(AdditivePlan plan) {
        for (List<String> row : inserted) {
            count(row, -1);
            add(plan.route(), plan.imageOf(row));
        }
        inserted.clear();
    }

    private void count(List<String> literals, int sign) {
        size += sign;
        literals.forEach(literal -> chars += (long) sign * literal.length());
    }

    void addAll(ChangeBatch other) {
        other.images.forEach((route, more) -> more.forEach(image -> add(route, image)));
        other.inserted.forEach(this::insert);
        archives.addAll(other.archives);
        rows += other.rows;
        unmapped |= other.unmapped;
        redefined |= other.redefined;
    }

    boolean isEmpty() {
        return size == 0 && archives.isEmpty() && !unmapped && !redefined;
    }

    boolean isFull() {
        return size >= FULL_IMAGES || chars >= FULL_CHARS;
    }
}
