package io.coldgate.execution.merge;

import io.coldgate.archive.catalog.ArchiveView;
import io.coldgate.archive.rowid.RowIds;
import io.coldgate.core.filter.Comparison;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.Column;
import io.coldgate.core.value.ValueOrder;
import io.coldgate.execution.read.TopNSorter;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.plan.model.Limit;
import io.coldgate.plan.model.SortOrder;
import io.coldgate.plan.model.TablePlan;
import io.coldgate.plan.path.MergePlan;
import io.coldgate.sql.lexer.RawSql;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads a page that lies far into a result. A first pass sorts only the keys of both tiers, which shows which rows are on
 * the page. A second pass reads those rows whole.
 */
final class DeepPage {
    /** Below this, reading the skipped rows whole costs less than a second pass. */
    private static final long MIN_OFFSET = 500;

    private static final long MAX_ROWS = 10_000;

    private final StatementContext context;
    private final ArchiveHandle archive;
    private final MergePlan plan;
    private final Limit limit;
    private final HotRows hot;
    private final ArchivedRows scan;
    private final List<Column> sortColumns;

    /** The sort columns, then the rest of the table's key, by which the second pass finds an archived row. */
    private final List<Column> keyColumns;

    /** The page's archived rows: the values of {@link #keyColumns}, by row id. */
    private final Map<Long, @Nullable Object[]> archived = new HashMap<>();

    private long seen;
    private long hotSkipped;
    private long hotOnPage;

    DeepPage(
            StatementContext context,
            ArchiveHandle archive,
            MergePlan plan,
            Limit limit,
            HotRows hot,
            ArchivedRows scan) {
        this.context = context;
        this.archive = archive;
        this.plan = plan;
        this.limit = limit;
        this.hot = hot;
        this.scan = scan;
        this.sortColumns = plan.tablePlan().order().stream()
                .map(key -> key.term().source())
                .distinct()
                .toList();
        this.keyColumns = Stream.concat(sortColumns.stream(), archive.layout().key().stream())
                .distinct()
                .toList();
    }

    static boolean isDeep(Limit limit) {
        return limit.offset() >= MIN_OFFSET && limit.count() > 0 && limit.count() <= Math.min(limit.offset(), MAX_ROWS);
    }

    /** False if the keys are all that the statement reads, or the session cannot be given a snapshot. */
    boolean pays() {
        return !keyColumns.containsAll(plan.columns()) && !context.maybeUncommitted() && !context.maybeLockedTables();
    }

    /**
     * Hands over the page's rows, not in order, and returns the archived rows of their snapshot. Null, having handed over
     * nothing, if the page has hot rows and a second query would not see the same ones, as below REPEATABLE READ.
     */
    @Nullable
    ArchiveView read(Consumer<@Nullable Object[]> rows) {
        ArchiveView view;
        try (StatementContext snapshot = context.nested()) {
            boolean repeatable = holdSnapshot(snapshot) || !context.maybeUnrepeatable();
            view = sortKeys();
            if (hotOnPage > 0) {
                if (!repeatable || !context.inTransaction()) {
                    return null;
                }
                hot.readMore(
                        plan.columns().stream().map(Column::readExpression).toList(),
                        plan.order().sql() + " LIMIT " + hotSkipped + ", " + hotOnPage,
                        cells -> rows.accept(Column.parseRow(plan.columns(), cells)));
            }
        }
        if (!archived.isEmpty()) {
            scan.narrowed(byKey())
                    .run(
                            view,
                            plan.columns(),
                            batch -> batch.forEachRow(plan.columns(), (row, rowId) -> {
                                if (archived.containsKey(rowId)) {
                                    rows.accept(row);
                                }
                                return true;
                            }));
        }
        return view;
    }

    /** The rows that were skipped or are on the page. */
    long found() {
        return seen;
    }

    /** Returns whether the statement is alone in its transaction, and has been given a snapshot for all its queries. */
    private boolean holdSnapshot(StatementContext snapshot) {
        if (hot.isCold()) {
            return false;
        }
        if (context.autocommits()) {
            // The status flags are out of date if the last statement failed after it began a transaction.
            context.backend().query(RawSql.of("DO 0")).close();
        }
        boolean alone = context.autocommits();
        if (alone) {
            snapshot.overrides().holdSnapshot();
        }
        return alone;
    }

    /** A row of this pass has the key columns and then its id, which is null for a hot row. */
    private ArchiveView sortKeys() {
        int id = keyColumns.size();
        SortOrder order = Objects.requireNonNull(SortOrder.of(
                plan.tablePlan().order(),
                Stream.concat(keyColumns.stream(), Stream.of(RowIds.COLUMN))
                        .map(TablePlan.Term::of)
                        .toList(),
                archive));
        try (TopNSorter sorter = new TopNSorter(context.memory(), order, new Limit(0, limit.end()), this::place)) {
            ArchiveView view = hot.read(
                    sortColumns.stream().map(Column::readExpression).toList(),
                    order.sql() + " LIMIT " + limit.end(),
                    cells -> sorter.add(Arrays.copyOf(Column.parseRow(sortColumns, cells), id + 1)));
            if (sorter.wantsMore()) {
                scan.run(view, keyColumns, sorter.consumer(keyColumns, (keys, rowId) -> {
                    @Nullable Object[] row = Arrays.copyOf(keys, id + 1);
                    row[id] = rowId;
                    return sorter.add(row);
                }));
            }
            sorter.finish();
            return view;
        }
    }

    private void place(@Nullable Object[] row) {
        boolean onPage = seen++ >= limit.offset();
        if (row[keyColumns.size()] instanceof Long rowId) {
            if (onPage) {
                archived.put(rowId, row);
            }
        } else if (onPage) {
            hotOnPage++;
        } else {
            hotSkipped++;
        }
    }

    /** Keeps at least the page's archived rows. */
    private Filter byKey() {
        List<Filter> parts = new ArrayList<>();
        for (Column column : archive.layout().key()) {
            ValueOrder order = archive.order(column);
            int slot = keyColumns.indexOf(column);
            if (order != null) {
                parts.add(Filter.or(archived.values().stream()
                        .map(row -> Filter.compare(column, order, Comparison.EQUAL, Objects.requireNonNull(row[slot])))
                        .toList()));
            }
        }
        return Filter.and(parts);
    }
}
