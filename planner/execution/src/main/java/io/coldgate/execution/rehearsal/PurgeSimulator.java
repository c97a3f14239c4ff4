package io.coldgate.execution.rehearsal;

import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.ArchiveState;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.CatalogTables;
import io.coldgate.archive.catalog.FileCatalog;
import io.coldgate.archive.catalog.GuardCatalog;
import io.coldgate.archive.catalog.GuardRow;
import io.coldgate.archive.catalog.JobRecord;
import io.coldgate.archive.rowid.RowIdSet;
import io.coldgate.archive.rowid.RowIds;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.core.value.Values;
import io.coldgate.execution.condition.ArchiveCondition;
import io.coldgate.execution.table.SimulatedPurge;
import io.coldgate.sql.function.FunctionRegistry;
import io.coldgate.sql.function.SqlFunction.Volatility;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.Subquery;
import io.coldgate.sql.tree.Opaque;
import java.math.BigDecimal;
import java.time.ZoneOffset;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Works out what a table would look like after the purge of its validated rows. */
final class PurgeSimulator {
    /** Their catalog rows are all in the heap. */
    private static final int MAX_FILES = 10_000;

    private PurgeSimulator() {}

    /**
     * Throws if the table cannot be rehearsed.
     *
     * @param condition from the configuration, since what the catalog holds must not run in a client's session
     */
    static SimulatedPurge simulate(Shard shard, ArchivedTable table, JobRecord job, String condition) {
        if (!condition.equals(job.archiveWhen())) {
            throw new ColdgateException("its rows were copied under another archive_when than this gateway's");
        }
        ArchiveState state = shard.server().call(db -> {
            if (db.number(
                            "SELECT COUNT(*) FROM " + table.catalog(CatalogTables.FILES) + " WHERE table_id = ?",
                            table.id())
                    > MAX_FILES) {
                throw new ColdgateException("it has more than " + MAX_FILES + " files");
            }
            GuardRow guard = new GuardCatalog(db, table).read();
            List<ArchiveFile> files = new FileCatalog(db, table).inState(ArchiveFile.State.VALIDATED);
            long end = files.stream()
                    .mapToLong(file -> RowIds.of(file.id(), file.rows()))
                    .max()
                    .orElse(0);
            return new ArchiveState(
                    new GuardRow(end, false, guard.epoch(), guard.filesVersion(), guard.layoutVersion()),
                    files,
                    null,
                    RowIdSet.EMPTY,
                    0);
        });
        Filter filter = ArchiveCondition.of(shard, table.layout(), condition, job.cutoff())
                .filter();
        if (filter != null) {
            return new SimulatedPurge(job, state, zone -> sql(filter, zone));
        }
        String stopped = withClockStopped(shard, condition, job.cutoff());
        return new SimulatedPurge(job, state, zone -> stopped);
    }

    /** A filter for a session at this offset, or in a named zone. */
    static String sql(Filter filter, @Nullable ZoneOffset zone) {
        return zone != null
                ? filter.sql(zone)
                : filter.sql((column, value) ->
                        column.type().family() == TypeFamily.TIMESTAMP && value instanceof Long micros && micros > 0
                                ? "FROM_UNIXTIME("
                                        + BigDecimal.valueOf(micros, 6).toPlainString() + ")"
                                : Values.literal(column.type(), value, ZoneOffset.UTC));
    }

    /** The condition with the job's time in place of each reading of the clock. */
    private static String withClockStopped(Shard shard, String condition, JobRecord.Cutoff cutoff) {
        Dialect dialect = Dialect.standard(shard.server().version());
        Statement sql = Statement.ofExpression(dialect.encode(condition), dialect);
        if (sql.root().has(Subquery.class)) {
            throw new ColdgateException("its archive_when has a subquery");
        }
        for (Opaque unknown : sql.root().all(Opaque.class)) {
            if (unknown.hidesQuery() || FunctionRegistry.calls(unknown, Volatility.CLOCK)) {
                throw new ColdgateException("its archive_when cannot be read near '" + unknown.near() + "'");
            }
        }
        Edits edits = new Edits(sql);
        try (DbConnection db = shard.server().connect()) {
            cutoff.stopClockOf(db);
            for (Call call : sql.root().all(Call.class)) {
                if (FunctionRegistry.volatility(call) == Volatility.CLOCK) {
                    String now = db.strings("SELECT CAST(" + dialect.decode(sql.text(call)) + " AS CHAR)")
                            .get(0);
                    String type = now.contains(" ")
                            ? "TIMESTAMP"
                            : now.contains(":") ? "TIME" : now.contains("-") ? "DATE" : null;
                    edits.replace(call, type == null ? RawSql.of(now) : RawSql.format("%s '%s'", type, now));
                }
            }
        }
        return dialect.decode(edits.render());
    }
}
