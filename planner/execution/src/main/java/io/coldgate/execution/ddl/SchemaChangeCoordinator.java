package io.coldgate.execution.ddl;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.CatalogUpgrade;
import io.coldgate.archive.catalog.DdlIntent;
import io.coldgate.archive.schema.DirectChangeHints;
import io.coldgate.archive.schema.SchemaMismatchException;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.concurrent.Threads;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.mysql.Sql;
import io.coldgate.core.table.InnoDbSize;
import io.coldgate.core.table.TableName;
import io.coldgate.execution.session.Completion;
import io.coldgate.execution.session.Reply;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.execution.table.StaleCatalogException;
import io.coldgate.jobs.coordination.Fence;
import io.coldgate.jobs.coordination.TableLock;
import io.coldgate.jobs.ddl.TableChanges;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.RawSql;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Runs one client's statement that the catalog must follow: keeps jobs away, records the intent, waits until every
 * gateway knows of it, lets MySQL run the statement on the client's session, and brings the catalog up to date.
 */
final class SchemaChangeCoordinator implements AutoCloseable {
    /** For a RENAME, since statements on the table wait meanwhile, and for a replica that is down. */
    private static final Duration LIMITED_WAIT = Duration.ofSeconds(10);

    private final DdlContext ddl;
    private final Shard shard;
    private final StatementContext execution;
    private final DbConnection db;
    private final TableChanges changes;
    private final long waitSeconds;
    private final long startNanos = System.nanoTime();
    private final long id = DdlIntent.newId();

    SchemaChangeCoordinator(DdlContext ddl, StatementContext execution) {
        this.ddl = ddl;
        this.shard = ddl.shard();
        this.execution = execution;
        this.waitSeconds = Long.parseLong(ask("CAST(@@lock_wait_timeout AS BINARY)"));
        this.db = shard.server().connect();
        this.changes = new TableChanges(shard, db, execution.backend()::checkWanted);
    }

    DbConnection db() {
        return db;
    }

    TableChanges changes() {
        return changes;
    }

    /** The value of an expression on the client's session. */
    String ask(String expression) {
        return new String(
                requireNonNull(execution.rows(RawSql.format("SELECT %s LIMIT 1", expression))
                        .get(0)[0]),
                US_ASCII);
    }

    /** Waits as MySQL would for a metadata lock. */
    private void keepWaiting() {
        execution.backend().checkWanted();
        if (TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - startNanos) >= waitSeconds) {
            throw Refusal.LOCK_WAIT.of();
        }
        ddl.moveOn(ddl.catalogCache().require());
    }

    /** Waits for jobs and other changes on tables of these names. */
    void lock(Collection<TableName> names) {
        for (TableName name : names.stream()
                .distinct()
                .sorted(Comparator.comparing(TableName::sql))
                .toList()) {
            while (!TableLock.tryTake(db, name, 1)) {
                keepWaiting();
            }
            CatalogUpgrade.run(db, name.schema());
        }
    }

    /** A locked table as the catalog has it now. */
    ArchivedTable current(ArchiveHandle archive) {
        ArchivedTable table = new TableChanges(shard, db, this::keepWaiting)
                .recover(archive.table())
                .orElse(null);
        if (table == null || !table.name().equals(archive.name())) {
            // This explains a name that the table may have been given directly.
            archive.requireUnchanged();
            throw new StaleCatalogException(archive.name());
        }
        return table;
    }

    /** As {@link #current}, with whatever was done to it directly on the server adopted. */
    ArchivedTable adopted(ArchiveHandle archive) {
        return new TableChanges(shard, db, this::keepWaiting).adopt(current(archive), DirectChangeHints.NONE);
    }

    DdlIntent intent(
            DdlIntent.Kind kind,
            String name,
            List<DdlIntent.Planned> columns,
            DdlIntent.@Nullable Clock clock,
            DdlIntent.@Nullable Witness witness) {
        return new DdlIntent(id, kind, name, columns, clock, witness, BigDecimal.ZERO, false);
    }

    DdlIntent truncation(ArchivedTable table) {
        return new DdlIntent(
                id,
                DdlIntent.Kind.TRUNCATE,
                table.name().name(),
                List.of(),
                null,
                null,
                InnoDbSize.of(db, table.name()).nextAutoIncrement(),
                changes.hasHotRows(table));
    }

    /**
     * Runs the statement, and returns how MySQL ended it.
     */
    Completion make(Map<ArchivedTable, DdlIntent> intents, RawSql sql) {
        if (execution.inTransaction()) {
            execution
                    .backend()
                    .query(RawSql.of("COMMIT AND NO CHAIN NO RELEASE"))
                    .close();
        }
        String lock = Sql.string(DdlIntent.lockName(id));
        if (!ask("CAST(GET_LOCK(" + lock + ", 0) AS BINARY)").equals("1")) {
            throw SqlError.interrupted();
        }
        try {
            new TableChanges(shard, db, this::keepWaiting).begin(intents);
            return announceAndRun(intents, sql);
        } finally {
            execution
                    .backend()
                    .query(RawSql.format("DO RELEASE_LOCK(%s)", lock))
                    .close();
            ddl.catalogCache().objectsChanged();
        }
    }

    private Completion announceAndRun(Map<ArchivedTable, DdlIntent> intents, RawSql sql) {
        try {
            awaitGateways(intents);
        } catch (RuntimeException e) {
            settle(intents, false);
            throw e;
        }
        // DROP TABLE can fail for one table and still drop another.
        boolean drop = intents.values().stream().anyMatch(intent -> intent.kind() == DdlIntent.Kind.DROP);
        Completion completion;
        try (Reply reply = execution.backend().answer(() -> execution.backend().query(sql))) {
            completion = reply.completion();
        } catch (SqlError e) {
            settle(intents, drop ? null : Boolean.FALSE);
            throw e;
        }
        settle(intents, drop ? null : Boolean.TRUE);
        return completion;
    }

    /** Goes on even if the client has gone. */
    private void settle(Map<ArchivedTable, DdlIntent> intents, @Nullable Boolean applied) {
        try (DbConnection fresh = shard.server().connect()) {
            intents.keySet().forEach(table -> new TableChanges(shard, fresh, () -> {}).settle(table, id, applied));
        } catch (SchemaMismatchException e) {
            throw Refusal.FAILURE.of("the server has made the change, but " + e.problem() + "; " + e.remedy());
        }
    }

    /** A transaction with an old snapshot does not see the guard row change, so its gateway must know beforehand. */
    private void awaitGateways(Map<ArchivedTable, DdlIntent> intents) {
        long start = System.nanoTime();
        boolean renames = intents.values().stream().anyMatch(intent -> intent.kind() == DdlIntent.Kind.RENAME);
        ddl.moveOn(ddl.catalogCache().refresh());
        // The intents were committed together and share an id, so one stands for all.
        ArchivedTable table = intents.keySet().iterator().next();
        try (Fence fence = Fence.of(shard, table, requireNonNull(intents.get(table)))) {
            for (String obstacle = fence.obstacle(); obstacle != null; obstacle = fence.obstacle()) {
                long waited = System.nanoTime() - start;
                if ((renames || fence.replicaIsDown()) && waited > LIMITED_WAIT.toNanos()) {
                    throw Refusal.SCHEMA_CHANGE.of(table.name(), obstacle + "; then try again");
                }
                keepWaiting();
                Threads.sleep(Duration.ofMillis(Math.min(200, 5 + TimeUnit.NANOSECONDS.toMillis(waited) / 4)));
            }
        }
    }

    @Override
    public void close() {
        db.close();
    }
}
