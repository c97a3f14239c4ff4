package io.coldgate.archive.schema;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.coldgate.core.mysql.DbConnection;
import java.util.HashMap;
import java.util.Map;
import java.util.function.ToLongFunction;

/**
 * How many statements of some kinds a server has run since it started, on any table.
 *
 * @param started in seconds since 1970
 * @param instantAlters how often MariaDB has added, dropped or moved columns without a rebuild
 */
public record StatementCounts(
        @JsonProperty("started") long started,
        @JsonProperty("instantAlters") long instantAlters,
        @JsonProperty("truncates") long truncates,
        @JsonProperty("creates") long creates,
        @JsonProperty("optimizes") long optimizes) {
    public static StatementCounts read(DbConnection db) {
        Map<String, Long> status = new HashMap<>();
        db.stream(
                "SHOW GLOBAL STATUS WHERE Variable_name IN ('Uptime', 'Innodb_instant_alter_column', 'Com_truncate', 'Com_create_table', 'Com_optimize')",
                row -> status.put(row.getString(1), row.getLong(2)));
        return new StatementCounts(
                db.number("SELECT UNIX_TIMESTAMP()") - status.getOrDefault("Uptime", 0L),
                status.getOrDefault("Innodb_instant_alter_column", 0L),
                status.getOrDefault("Com_truncate", 0L),
                status.getOrDefault("Com_create_table", 0L),
                status.getOrDefault("Com_optimize", 0L));
    }

    /** The two clocks are read a moment apart, so one second's difference is allowed. */
    public boolean restartedSince(StatementCounts before) {
        return started > before.started + 1;
    }

    /** How far one counter has risen. After a restart, that covers the present run alone. */
    public long since(StatementCounts before, ToLongFunction<StatementCounts> counter) {
        return counter.applyAsLong(this) - (restartedSince(before) ? 0 : counter.applyAsLong(before));
    }

    public boolean truncatedAnySince(StatementCounts before) {
        return since(before, StatementCounts::truncates) != 0;
    }

    /**
     * Whether the counts show that this many tables got new ids by being loaded from a dump, and not by the loss of one
     * and a rebuild of the others.
     */
    public boolean loadedSince(StatementCounts before, int tables) {
        return since(before, StatementCounts::creates) >= tables && since(before, StatementCounts::optimizes) == 0;
    }
}
