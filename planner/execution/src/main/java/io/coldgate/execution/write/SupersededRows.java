package io.coldgate.execution.write;

import static java.util.stream.Collectors.joining;

import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.ArchiveView;
import io.coldgate.archive.catalog.GuardCatalog;
import io.coldgate.archive.catalog.GuardRow;
import io.coldgate.archive.rowid.RowIdSet;
import io.coldgate.archive.rowid.RowIds;
import io.coldgate.archive.scan.ScanRequest;
import io.coldgate.core.filter.Comparison;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.mysql.Sql;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.RowInserts;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.value.RowHasher;
import io.coldgate.core.value.Tuple;
import io.coldgate.core.value.ValueOrder;
import io.coldgate.execution.read.GuardReader;
import io.coldgate.execution.read.ReadContext;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.RawSql;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the rows that a transaction has changed after another thawed them, when its snapshot is older than that thaw.
 * The snapshot lacks their tombstones, so it would show the archived row as well as the transaction's own version.
 */
public final class SupersededRows {
    private static final int MAX_ROWS = 100_000;
    private static final int KEYS_AT_ONCE = 500;
    private static final Set<Integer> LOCKED = Set.of(1205, 3572);

    private final ReadContext readContext;
    private final StatementContext context;
    private final ArchiveHandle archive;
    private final List<Column> key;
    private final String share;
    private List<Long> archivedSince = List.of();
    private ArchiveView view = new ArchiveView(List.of(), 0, RowIdSet.EMPTY);

    public SupersededRows(ReadContext readContext, StatementContext context, ArchiveHandle archive) {
        this.readContext = readContext;
        this.context = context;
        this.archive = archive;
        this.key = archive.layout().key();
        this.share = context.dialect().version().mariaDb() ? " LOCK IN SHARE MODE" : " FOR SHARE";
    }

    /** The rows that are archived in the session's snapshot and have left the archive since. */
    List<Long> unseen() {
        GuardReader guard = new GuardReader(context, archive);
        if (guard.isLocked()) {
            return List.of();
        }
        GuardReader.Position first = guard.position();
        archivedSince = guard.thawedBeyond(first);
        requireVersionsOfSnapshot();
        RowIdSet later = readContext
                .shard()
                .server()
                .call(db -> new GuardCatalog(db, archive.table())
                        .tombstones(first.row().epoch(), Long.MAX_VALUE))
                .minus(first.recent());
        if (later.isEmpty()) {
            return List.of();
        }
        // Below REPEATABLE READ, a second look sees them.
        GuardReader.Position second = guard.position();
        view = archive.view(second.row()).without(second.recent());

        List<Long> unseen = later.stream()
                .filter(rowId -> rowId < view.below() && !view.dead().contains(rowId))
                .limit(MAX_ROWS + 1)
                .boxed()
                .toList();
        if (unseen.size() > MAX_ROWS) {
            throw Refusal.UNSTABLE.of(archive.name());
        }
        return unseen;
    }

    /**
     * A row that was archived after the snapshot may have been inserted or changed after it too. If the transaction has
     * thawed such a row and left it as it was, MySQL would go on showing the snapshot's version, which the thaw hides.
     */
    private void requireVersionsOfSnapshot() {
        if (archivedSince.isEmpty()) {
            return;
        }
        TableLayout layout = archive.layout();
        RowHasher hasher = layout.hasher();
        Set<Long> archived = new HashSet<>();
        List<List<Object>> keys = new ArrayList<>();
        forEachRow(newestView(), archivedSince, layout.columns(), (row, rowId) -> {
            archived.add(hasher.hash(row));
            keys.add(layout.keyOf(row));
        });
        int[] unchanged = {0};
        for (int from = 0; from < keys.size(); from += KEYS_AT_ONCE) {
            context.stream(
                    context.dialect()
                            .encode(select(
                                    layout.columns(), keys.subList(from, Math.min(keys.size(), from + KEYS_AT_ONCE)))),
                    cells -> unchanged[0] +=
                            archived.contains(hasher.hash(Column.parseRow(layout.columns(), cells))) ? 1 : 0);
        }
        if (unchanged[0] > 0) {
            throw Refusal.UNSTABLE.of(archive.name());
        }
    }

    private ArchiveView newestView() {
        return archive.view(archive.refresh(GuardRow.ABSENT, 0).guard());
    }

    public RowIdSet find() {
        List<Long> unseen = unseen();
        if (unseen.isEmpty()) {
            return RowIdSet.EMPTY;
        }
        Map<Tuple, Long> ids = new HashMap<>();
        List<List<Object>> keys = new ArrayList<>();
        forEachKey(view, unseen, (values, rowId) -> {
            keys.add(values);
            ids.put(readContext.shard().orders().comparable(key, values), rowId);
        });
        Set<Tuple> changed = new HashSet<>();
        for (int from = 0; from < keys.size(); from += KEYS_AT_ONCE) {
            changed.addAll(changedAmong(keys.subList(from, Math.min(keys.size(), from + KEYS_AT_ONCE))));
        }
        // A tombstone past the snapshot's purge is the transaction's own: its row was archived a second time.
        if (!archivedSince.isEmpty()) {
            forEachKey(
                    newestView(),
                    archivedSince,
                    (values, rowId) -> changed.add(readContext.shard().orders().comparable(key, values)));
        }
        return RowIdSet.of(changed.stream()
                .flatMap(tuple -> Stream.ofNullable(ids.get(tuple)))
                .toList());
    }

    private Set<Tuple> changedAmong(List<List<Object>> keys) {
        // In this snapshot the row is archived, so a hot row with its key is the transaction's own.
        Set<Tuple> changed = new HashSet<>();
        context.stream(context.dialect().encode(select(keys)), cells -> changed.add(tuple(cells)));
        // A locked row that the transaction can lock at once, and then does not find, is one that it has deleted.
        Set<Tuple> locked = committed(select(keys));
        locked.removeAll(committed(select(keys) + share + " SKIP LOCKED"));
        for (List<Object> values : keys) {
            Tuple tuple = readContext.shard().orders().comparable(key, values);
            if (locked.contains(tuple) && !changed.contains(tuple) && isDeleted(values)) {
                changed.add(tuple);
            }
        }
        return changed;
    }

    private void forEachKey(ArchiveView view, List<Long> rowIds, BiConsumer<List<Object>, Long> visitor) {
        forEachRow(
                view,
                rowIds,
                key,
                (row, rowId) -> visitor.accept(
                        Stream.of(row).<Object>map(Objects::requireNonNull).toList(), rowId));
    }

    private void forEachRow(
            ArchiveView view, List<Long> rowIds, List<Column> columns, BiConsumer<@Nullable Object[], Long> visitor) {
        RowIdSet wanted = RowIdSet.of(rowIds);
        Set<Integer> origins = wanted.files();
        Filter byId = Filter.or(rowIds.stream()
                .map(rowId -> Filter.compare(RowIds.COLUMN, ValueOrder.Natural.SIGNED, Comparison.EQUAL, rowId))
                .toList());
        for (boolean compacted : List.of(false, true)) {
            List<ArchiveFile> files = view.files().stream()
                    .filter(file -> compacted ? file.firstEpoch() > 0 : origins.contains(file.id()))
                    .toList();
            readContext
                    .meteredScanner()
                    .scan(
                            context,
                            new ScanRequest(
                                    archive.table(),
                                    new ArchiveView(files, view.below(), RowIdSet.EMPTY),
                                    compacted ? byId : Filter.all(),
                                    columns,
                                    context.stats()),
                            batch -> batch.forEachRow(columns, (row, rowId) -> {
                                if (wanted.contains(rowId)) {
                                    visitor.accept(row, rowId);
                                }
                                return true;
                            }));
        }
    }

    private Set<Tuple> committed(String query) {
        return new HashSet<>(readContext
                .shard()
                .server()
                .call(db -> db.list(query, row -> {
                    byte[][] cells = new byte[key.size()][];
                    for (int i = 0; i < cells.length; i++) {
                        cells[i] = row.getBytes(i + 1);
                    }
                    return tuple(cells);
                })));
    }

    private boolean isDeleted(List<Object> values) {
        try {
            return context.rows(context.dialect().encode(select(List.of(values)) + share + " NOWAIT"))
                    .isEmpty();
        } catch (SqlError e) {
            // A server may be set to end the transaction at such an error.
            context.rows(RawSql.of("DO 0"));
            if (!LOCKED.contains(e.code()) || !context.inTransaction()) {
                throw e;
            }
            return false;
        }
    }

    private Tuple tuple(byte[][] cells) {
        return readContext
                .shard()
                .orders()
                .comparable(
                        key,
                        Stream.of(Column.parseRow(key, cells))
                                .<Object>map(Objects::requireNonNull)
                                .toList());
    }

    private String select(List<List<Object>> keys) {
        return select(key, keys);
    }

    private String select(List<Column> columns, List<List<Object>> keys) {
        return columns.stream()
                        .map(column -> column.readExpression() + " AS _coldgate_value")
                        .collect(joining(", ", "SELECT ", " FROM "))
                + archive.name().sql()
                + " FORCE INDEX (" + Sql.name(archive.requireUnchanged().indexOn(key)) + ")"
                + keys.stream()
                        .map(values -> IntStream.range(0, key.size())
                                .mapToObj(i -> key.get(i).sql() + " = "
                                        + RowInserts.literalInAnyZone(key.get(i).type(), values.get(i)))
                                .collect(joining(" AND ")))
                        .collect(joining(" OR ", " WHERE ", ""))
                + StatementContext.NO_LIMIT;
    }
}
