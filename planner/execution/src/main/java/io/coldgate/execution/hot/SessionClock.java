package io.coldgate.execution.hot;

import io.coldgate.core.value.Temporals;
import io.coldgate.execution.session.Backend;
import io.coldgate.execution.session.SessionQueries;
import io.coldgate.plan.constant.Constant;
import io.coldgate.plan.constant.ConstantEvaluator;
import io.coldgate.sql.lexer.RawSql;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A time that a session's NOW() and its kin are past, from one reading on the session itself. That reading follows
 * {@code SET timestamp}, and owes nothing to the gateway's clock.
 */
public final class SessionClock {
    private static final RawSql QUERY = RawSql.of("SELECT CAST(NOW() AS BINARY) LIMIT 1");

    /** UTC and summer time take less than one day of this. The other allows for the server's clock being set back. */
    private static final long MARGIN_MICROS = 2 * Temporals.DAY;

    /** An older reading is still right, but the archive may have grown past it. */
    private static final long USEFUL_NANOS = Duration.ofHours(1).toNanos();

    private @Nullable Constant earliest;
    private long readNanos;

    /** Null if the session must be asked. */
    @Nullable
    Constant earliest() {
        return System.nanoTime() - readNanos < USEFUL_NANOS ? earliest : null;
    }

    /** May block. */
    public void read(Backend backend) {
        earliest = ConstantEvaluator.moment(SessionQueries.text(backend, QUERY)) instanceof Constant.Moment now
                ? new Constant.Moment(Temporals.fromEpochMicros(Temporals.toEpochMicros(now.packed()) - MARGIN_MICROS))
                : Constant.Special.OPAQUE;
        readNanos = System.nanoTime();
    }

    /** A statement may have set the session's time or its zone. */
    public void forget() {
        earliest = null;
    }
}
