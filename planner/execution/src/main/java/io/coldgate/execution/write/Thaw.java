package io.coldgate.execution.write;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.coldgate.archive.catalog.ArchiveView;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.CatalogTables;
import io.coldgate.archive.catalog.GuardCatalog;
import io.coldgate.archive.catalog.GuardRow;
import io.coldgate.archive.dependents.Triggers;
import io.coldgate.archive.rowid.RowIdSet;
import io.coldgate.archive.scan.ScanRequest;
import io.coldgate.archive.scan.ScanStats;
import io.coldgate.core.filter.Comparison;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.RowInserts;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.table.TableName;
import io.coldgate.core.value.RowHasher;
import io.coldgate.core.value.RowSetDigest;
import io.coldgate.core.value.ValueOrder;
import io.coldgate.core.value.Values;
import io.coldgate.execution.read.GuardReader;
import io.coldgate.execution.read.ReadContext;
import io.coldgate.execution.session.Reply;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.plan.prune.ReadSet;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.RawSql;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Moves archived rows of one table back into it, in the client's transaction. A row's tombstone is written first: its
 * primary key makes a second transaction wait, and lets only one of them insert the row.
 */
final class Thaw {
    private static final int CHUNK_ROWS = 500;
    private static final int CHUNK_HEAP_BYTES = 4 << 20;
    private static final Set<Integer> NOT_WRITABLE = Set.of(1099, 1290, 1792, 1836);
    private static final SecureRandom WRITERS = new SecureRandom();

    private final ReadContext readContext;
    private final StatementContext context;
    private final StatementTransaction transaction;
    private final ArchiveHandle archive;
    private final OrphanCheck orphans;
    private final ArchivedTable table;
    private final GuardRow guard;
    private ArchiveView view;
    private boolean readable;
    private boolean triggersChecked;
    private long thawed;

    /** Shares the table's guard, so that no row changes tier by a job until the transaction ends. */
    Thaw(
            ReadContext readContext,
            StatementContext context,
            StatementTransaction transaction,
            ArchiveHandle archive,
            OrphanCheck orphans) {
        this.orphans = orphans;
        this.readContext = readContext;
        this.context = context;
        this.transaction = transaction;
        this.archive = archive;
        this.table = archive.table();
        transaction.open();
        GuardRow shared = new GuardReader(context, archive).share();
        if (!context.inTransaction()) {
            // An error had ended the client's transaction, which only this reply has shown.
            transaction.open();
            shared = new GuardReader(context, archive).share();
        }
        this.guard = shared;
        this.view = archive.view(guard);
    }

    /** Whether it has taken all of these rows already. One that another transaction has thawed since does not count. */
    boolean hasTaken(ReadSet wanted) {
        NavigableMap<Long, Object> found = new ThawCandidates(
                        readContext.meteredScanner(), context, wanted, RowIdSet.EMPTY, 0)
                .search(archive, view);
        return found != null && found.isEmpty();
    }

    /** @param skipLocked whether to pass over rows that another transaction is thawing, and not wait for it */
    void take(ReadSet wanted, boolean skipLocked) {
        if (!wanted.residual().isEmpty()) {
            requireReadable();
        }
        if (context.state().snapshotIsolation() && !transaction.isOwn() && !skipLocked) {
            lockErased(wanted);
        }
        // Most searches stay within the limit and lose no row, so the first does not read what others have taken.
        for (boolean knowsTaken = skipLocked; ; knowsTaken = true) {
            RowIdSet taken = knowsTaken ? taken() : RowIdSet.EMPTY;
            NavigableMap<Long, Object> found = new ThawCandidates(
                            readContext.meteredScanner(), context, wanted, taken, readContext.thawRows() - thawed)
                    .search(archive, skipLocked ? view.without(taken) : view);
            if (found == null && knowsTaken) {
                throw Refusal.THAW_LIMIT.of(readContext.thawRows(), table.name());
            }
            if (found != null) {
                Set<Long> won = found.isEmpty() ? Set.of() : move(found);
                if (!wanted.takesSome()
                        || found.keySet().stream().allMatch(rowId -> won.contains(rowId) || taken.contains(rowId))) {
                    return;
                }
            }
        }
    }

    /** Locking a tombstone that is newer than the snapshot fails as locking the deleted row would. */
    private void lockErased(ReadSet wanted) {
        long since = context.epochBeforeTransaction(table.id());
        if (since >= guard.epoch() || new GuardReader(context, archive).isLocked()) {
            return;
        }
        Iterator<Long> erased = new ErasedRows(readContext, context, table, since)
                .mayMatch(wanted, view).stream().iterator();
        List<Long> chunk = new ArrayList<>();
        while (erased.hasNext()) {
            chunk.add(erased.next());
            if (chunk.size() == CHUNK_ROWS || !erased.hasNext()) {
                context.rows(encode("SELECT COUNT(*)" + tombstonesOf(chunk) + " LOCK IN SHARE MODE"));
                chunk.clear();
            }
        }
    }

    private String tombstonesOf(List<Long> ids) {
        return " FROM " + table.catalog(CatalogTables.TOMBSTONES) + " FORCE INDEX (PRIMARY) WHERE table_id = "
                + table.id() + ids.stream().map(Object::toString).collect(joining(",", " AND row_id IN (", ")"));
    }

    /** Every unsettled tombstone, committed or not. */
    private RowIdSet taken() {
        GuardReader session = new GuardReader(context, archive);
        if (session.isLocked()) {
            return session.position().recent();
        }
        return readContext.shard().server().call(db -> {
            db.update("SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED");
            return new GuardCatalog(db, table).tombstones(guard.epoch(), Long.MAX_VALUE);
        });
    }

    /** MySQL must agree that the account may read every column. */
    private void requireReadable() {
        if (!readable) {
            context.describe(encode(
                    table.layout().columns().stream().map(Column::sql).collect(joining(", ", "SELECT ", " FROM "))
                            + table.name().sql()));
            readable = true;
        }
    }

    /** Returns the rows that had not left the archive already. */
    private Set<Long> move(NavigableMap<Long, Object> found) {
        requireReadable();
        archive.requireThawable();
        transaction.mark();
        Set<Long> won = new HashSet<>();
        try {
            List<Long> ids = List.copyOf(found.keySet());
            for (int from = 0; from < ids.size(); from += CHUNK_ROWS) {
                won.addAll(claim(ids.subList(from, Math.min(ids.size(), from + CHUNK_ROWS))));
            }
            if (!won.isEmpty()) {
                RowInserts inserts = new RowInserts(table.layout(), archive.requireUnchanged());
                // The table is opened first, so that no trigger can be made between the check and the inserts.
                run(inserts.ofNoRows());
                requireGuardedTriggers();
                insert(inserts, won, found);
            }
        } catch (SqlError e) {
            throw NOT_WRITABLE.contains(e.code())
                    ? Refusal.THAW.of(
                            table.name(),
                            "this session cannot write to it; use one that can, or leave out the locking clause")
                    : e;
        }
        thawed += won.size();

        context.stats().add(ScanStats.Counter.THAWED_ROWS, won.size());
        view = view.without(RowIdSet.of(found.keySet()));
        return won;
    }

    private List<Long> claim(List<Long> ids) {
        long writer = WRITERS.nextLong();
        long written = run("INSERT IGNORE" + GuardCatalog.tombstoneRows(table, ids, guard.epoch(), writer));
        if (written == 0 || written == ids.size()) {
            return written == 0 ? List.of() : ids;
        }
        // Every one of these tombstones exists, so that no gap is locked.
        return context
                .rows(encode("SELECT CAST(row_id AS BINARY)" + tombstonesOf(ids) + " AND writer = " + writer
                        + StatementContext.NO_LIMIT + " LOCK IN SHARE MODE"))
                .stream()
                .map(row -> Long.valueOf(new String(row[0], US_ASCII)))
                .toList();
    }

    private void requireGuardedTriggers() {
        List<TableName> unguarded = triggersChecked
                ? List.of()
                : readContext.shard().server().call(db -> Triggers.unguarded(db, table.name(), "INSERT"));
        if (!unguarded.isEmpty()) {
            throw Refusal.THAW.of(
                    table.name(), "an INSERT trigger would fire for them; " + Triggers.remedy(unguarded.get(0)));
        }
        triggersChecked = true;
    }

    private void insert(RowInserts inserts, Set<Long> won, Map<Long, Object> firstKeys) {
        TableLayout layout = table.layout();
        Column first = layout.key().get(0);
        ValueOrder order = archive.order(first);
        Filter filter = order == null
                ? Filter.all()
                : Filter.or(won.stream()
                        .map(rowId ->
                                Filter.compare(first, order, Comparison.EQUAL, requireNonNull(firstKeys.get(rowId))))
                        .toList());
        Set<Long> missing = new HashSet<>(won);
        List<@Nullable Object[]> chunk = new ArrayList<>();
        AtomicLong heapBytes = new AtomicLong();
        try (StatementContext moving = context.nested()) {
            moving.overrides().setAll(RowInserts.SETTINGS);
            readContext
                    .meteredScanner()
                    .scan(
                            context,
                            new ScanRequest(table, view, filter, layout.columns(), context.stats()),
                            batch -> batch.forEachRow(layout.columns(), (row, rowId) -> {
                                if (missing.remove(rowId)) {
                                    chunk.add(row);
                                    if (heapBytes.addAndGet(Values.heapBytes(row)) > CHUNK_HEAP_BYTES
                                            || chunk.size() == CHUNK_ROWS
                                            || missing.isEmpty()) {
                                        insert(inserts, chunk);
                                        chunk.clear();
                                        heapBytes.set(0);
                                    }
                                }
                                return !missing.isEmpty();
                            }));
        }
        if (!missing.isEmpty()) {
            throw new IllegalStateException("rows that were found in the archive were not found again");
        }
    }

    private void insert(RowInserts inserts, List<@Nullable Object[]> rows) {
        try {
            inserts.statements(rows, statement -> {
                // The server would end the connection.
                if (statement.length() >= context.state().maxPacketBytes()) {
                    throw Refusal.ROW_SIZE.of(table.name());
                }
                run(statement);
            });
        } catch (SqlError e) {
            throw e.code() == 1062
                    ? Refusal.THAW.of(
                            table.name(),
                            "a row that was written directly on the server has the key of one; delete it there, or change its key")
                    : e;
        }
        List<Column> columns = table.layout().columns();
        RowHasher hasher = table.layout().hasher();
        RowSetDigest.Builder back = new RowSetDigest.Builder();
        context.stream(encode(inserts.readBack(rows)), cells -> back.add(hasher.hash(Column.parseRow(columns, cells))));
        if (!back.build()
                .equals(new RowSetDigest(
                        rows.size(), rows.stream().mapToLong(hasher::hash).sum()))) {
            throw Refusal.THAW.of(
                    table.name(),
                    "the table no longer stores one of them exactly as it was archived; undo the change to its columns");
        }
        orphans.lookAmong(archive, rows);
    }

    private long run(String sql) {
        context.checkWanted();
        try (Reply reply = context.backend().query(encode(sql))) {
            return reply.columns().isEmpty() ? reply.completion().affectedRows() : 0;
        }
    }

    private RawSql encode(String sql) {
        return context.dialect().encode(sql);
    }
}
