package io.coldgate.storage.schema;

import io.coldgate.storage.catalog.ArchivedTable;
import io.coldgate.storage.catalog.CatalogTables;
import io.coldgate.storage.catalog.GuardCatalog;
import io.coldgate.storage.catalog.GuardRow;
import io.coldgate.storage.mysql.Database;
import io.coldgate.storage.table.InnoDbSize;
import io.coldgate.storage.table.LiveTable;
import io.coldgate.storage.table.TableName;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A table at one moment, to tell shortly afterwards whether another has taken its name. InnoDB's table ids need the
 * PROCESS privilege, and every other sign has harmless causes too, so all of the signs must agree.
 */
public final class Sighting {
    /** Seconds since 1970, or 0 for NULL, as {@code updated} is until the first write since the table was opened. */
    private record Times(long created, long updated) {
        static Times of(Database db, TableName name) {
            InnoDbSize.bypassCache(db);
            return db
                    .list(
                            "SELECT UNIX_TIMESTAMP(CREATE_TIME), UNIX_TIMESTAMP(UPDATE_TIME) FROM information_schema.TABLES WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ?",
                            row -> new Times(row.getLong(1), row.getLong(2)),
                            name.schema(),
                            name.name())
                    .stream()
                    .findFirst()
                    .orElse(new Times(0, 0));
        }

        boolean renewedSince(Times before) {
            return created != before.created || (updated == 0 && before.updated != 0);
        }
    }

    /** @param replacing how many statements of the kinds that can replace a table the server has begun */
    private record Counters(long uptime, long truncating, long renaming, long replacing) {
        static Counters of(Database db) {
            Map<String, Long> status = new HashMap<>();
            db.stream(
                    "SHOW GLOBAL STATUS WHERE Variable_name IN ('Uptime', 'Com_create_table', 'Com_drop_table', 'Com_rename_table', 'Com_truncate')",
                    row -> status.put(row.getString(1), row.getLong(2)));
            long uptime = status.getOrDefault("Uptime", 0L);
            return new Counters(
                    uptime,
                    status.getOrDefault("Com_truncate", 0L),
                    status.getOrDefault("Com_rename_table", 0L),
                    status.values().stream().mapToLong(Long::longValue).sum() - uptime);
        }
    }

    private final ArchivedTable table;
    private final GuardRow guard;
    private final Counters counters;
    private final long second;
    private final RowSample sample;
    private final Times times;
    private final long catalogCreated;

    /** Whatever happens between these reads must show afterwards, which fixes their order. */
    public Sighting(Database db, ArchivedTable table, LiveTable live, @Nullable Sighting earlier) {
        this.table = table;
        this.guard = new GuardCatalog(db, table).read();
        this.counters = Counters.of(db);
        this.second = db.number("SELECT UNIX_TIMESTAMP()");
        this.sample = new RowSample(db, live, table.layout().key());
        this.times = Times.of(db, table.name());
        // A dump that is being loaded may reach the catalog long before it reaches the table.
        this.catalogCreated = (earlier != null && earlier.times.created() == times.created())
                ? earlier.catalogCreated
                : catalogCreated(db);
    }

    private long catalogCreated(Database db) {
        return Times.of(db, new TableName(table.name().schema(), CatalogTables.TABLES))
                .created();
    }

    /** Whether the table has been rebuilt, replaced or opened anew since. */
    public boolean renewed(Database db) {
        return Times.of(db, table.name()).renewedSince(times);
    }

    /** MariaDB's TRUNCATE changes neither time, so it shows as rows that have gone without a write. */
    private boolean mayBeTruncated(Times now, Counters counted) {
        return counted.truncating() > counters.truncating() && times.updated() < second && now.equals(times);
    }

    /** Empty unless the table was replaced. Otherwise the table that has its rows now, or its own name if none has. */
    public Optional<TableName> replacement(Database db, LiveTable live) {
        if (!sample.telling() || !sample.canBeSoughtIn(live)) {
            return Optional.empty();
        }
        RowSample.Trace trace = sample.traceIn(db, live);
        if (trace == RowSample.Trace.A_ROW) {
            return Optional.empty();
        }
        GuardRow guardNow = new GuardCatalog(db, table).read();
        Counters now = Counters.of(db);
        Times timesNow = Times.of(db, table.name());
        // MySQL's RENAME changes neither time, so tables that were made in the same second can swap unseen by them.
        // What
        // shows is that the rows are in another table, or have gone without a write.
        boolean renamed = now.renaming() > counters.renaming();
        boolean another = timesNow.renewedSince(times)
                || mayBeTruncated(timesNow, now)
                || (renamed && timesNow.updated() < second);
        if (!(another || renamed) || explained(db, guardNow, now)) {
            return Optional.empty();
        }
        return table.layout().lookalikes(db, live.name()::equals).stream()
                .filter(other -> sample.canBeSoughtIn(other) && sample.traceIn(db, other) == RowSample.Trace.A_ROW)
                .map(LiveTable::name)
                .findFirst()
                .or(() -> Optional.of(table.name()).filter(own -> another && trace == RowSample.Trace.NO_KEY));
    }

    /** By a purge, a change through a gateway, a restart, writes and a rebuild, or a restored backup. */
    private boolean explained(Database db, GuardRow guardNow, Counters now) {
        return guardNow.purgedTo() != guard.purgedTo()
                || guardNow.layoutVersion() != guard.layoutVersion()
                || now.uptime() < counters.uptime()
                || now.replacing() <= counters.replacing()
                || catalogCreated(db) != catalogCreated;
    }

    /** Whether a table that seemed to have been replaced has been put back, or loaded again. */
    public boolean isBack(Database db, LiveTable live) {
        return catalogCreated(db) != catalogCreated
                || (sample.canBeSoughtIn(live) && sample.traceIn(db, live) == RowSample.Trace.A_ROW);
    }
}
