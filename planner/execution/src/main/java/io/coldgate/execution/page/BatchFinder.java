package io.coldgate.execution.page;

import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.ArchiveView;
import io.coldgate.archive.rowid.RowIdSet;
import io.coldgate.archive.scan.RowBatch;
import io.coldgate.archive.scan.ScanRequest;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.mysql.Sql;
import io.coldgate.core.table.Column;
import io.coldgate.execution.read.GuardReader;
import io.coldgate.execution.read.ReadContext;
import io.coldgate.execution.read.TopNSorter;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.execution.stage.HotRowFilter;
import io.coldgate.execution.stage.Narrowing;
import io.coldgate.execution.stage.ResidualFilter;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.plan.model.Limit;
import io.coldgate.plan.model.Optimisation;
import io.coldgate.plan.model.SortOrder;
import io.coldgate.plan.model.TablePlan;
import io.coldgate.plan.page.FirstRows;
import io.coldgate.plan.page.KeyRanges;
import io.coldgate.plan.page.PageKey;
import io.coldgate.plan.prune.JoinKeys;
import io.coldgate.plan.prune.ReadSet;
import io.coldgate.plan.prune.ReadSetAnalyzer;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.sql.lexer.RawSql;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds where a table's first rows end, over both tiers, from their keys and the columns that their own conditions use.
 * The place is only a guess at how many rows a block needs, so it need not come from the statement's snapshot.
 */
final class BatchFinder {
    /**
     * Some first rows of a table.
     *
     * @param last the keys of the last, as far as they are {@linkplain KeyRanges#nameable nameable}; null if the table ran out of rows before that
     * @param candidates the archived rows up to there that may meet the table's conditions; null if that is not known
     */
    record Batch(@Nullable Object @Nullable [] last, Narrowing.@Nullable Candidates candidates) {}

    private static final int MAX_JOINED = 10_000;

    private final ReadContext readContext;
    private final StatementContext context;
    private final ArchiveHandle archive;
    private final ReadSet readSet;
    private final List<PageKey> keys;
    private final List<Column> keyColumns;
    private final SortOrder order;
    private final Filter filter;
    private final Filter joined;

    BatchFinder(
            ReadContext readContext,
            StatementContext context,
            ArchiveHandle archive,
            QueryContext query,
            FirstRows block) {
        this.readContext = readContext;
        this.context = context;
        this.archive = archive;
        this.readSet = new ReadSetAnalyzer(query.planning(), query.structure()).of(block.table(), null);
        this.keys = block.kind() == FirstRows.Kind.EXTREME
                ? withTieBreakers(block.keys().get(0))
                : block.keys();
        this.keyColumns = keys.stream().map(PageKey::column).toList();
        this.order = Objects.requireNonNull(SortOrder.ofWholeValues(
                keys.stream().map(PageKey::sortKey).toList(),
                keyColumns.stream().map(TablePlan.Term::of).toList(),
                archive));
        JoinKeys joined =
                readContext.uses(Optimisation.JOIN_KEYS) ? JoinKeys.find(query, block.table(), readSet.filter()) : null;
        this.filter = Filter.and(List.of(readSet.filter(), block.counted()));
        this.joined = joined == null ? Filter.all() : joined.filter();
    }

    /** One row with the extreme value is enough, however many have it. */
    private List<PageKey> withTieBreakers(PageKey first) {
        return Stream.concat(
                        Stream.of(first),
                        archive.layout().key().stream()
                                .filter(column -> !column.equals(first.column()))
                                .flatMap(column -> Stream.ofNullable(
                                        PageKey.of(nameOf(column), column, archive, first.descending()))))
                .toList();
    }

    List<PageKey> keys() {
        return keys;
    }

    /** SQL that the table's hot rows must meet, beside the filters that the stage path applies. */
    RawSql hotCondition(Filter range) {
        return Stream.concat(
                        Stream.of(KeyRanges.sql(
                                range, this::nameOf, context.state().zone())),
                        readSet.residual().stream())
                .collect(RawSql.joining(") AND (", "(", ")"));
    }

    private RawSql nameOf(Column column) {
        return context.dialect().name(column.name());
    }

    /** The first rows within a range of the keys. Without keys, they are the first that a scan of the archive gives. */
    Batch first(long rows, Filter range) {
        List<@Nullable Object[]> last = new ArrayList<>();
        try (TopNSorter sorter = new TopNSorter(context.memory(), order, new Limit(rows - 1, 1), last::add)) {
            // Before any archived row is sent, this also has MySQL agree that the account may read these columns.
            context.evaluate(
                    hotRows(keyColumns, range, order.sql(), keys.isEmpty() ? 0 : rows),
                    (columns, cells) -> sorter.add(Column.parseRow(keyColumns, cells)));
            Narrowing.Candidates candidates = sortArchived(range, sorter);
            sorter.finish();
            @Nullable Object[] place = last.isEmpty() ? null : KeyRanges.nameable(keys, last.get(0));
            // Rows were not tried past the first key's value, nor if they lacked a join key, which can come meanwhile.
            boolean complete = joined.equals(Filter.all()) && (place == null || place.length > 0);
            return new Batch(place, complete || (keys.isEmpty() && place != null) ? candidates : null);
        }
    }

    /** What a follower's rows must pass to be joined to one of these rows, in the session's snapshot. */
    Filter joinedTo(FirstRows.Link link, Filter range, Narrowing.@Nullable Candidates candidates) {
        List<Column> columns = List.of(link.leading());
        NavigableMap<Object, Object> values = new TreeMap<>(link.order());
        AtomicLong hotRows = new AtomicLong();
        Consumer<@Nullable Object[]> take = row -> {
            Object value = row[0];
            if (value != null) {
                values.put(link.order().key(value), value);
            }
        };
        context.evaluate(hotRows(columns, range, "", MAX_JOINED + 1), (described, cells) -> {
            hotRows.incrementAndGet();
            take.accept(Column.parseRow(columns, cells));
        });
        if (hotRows.get() <= MAX_JOINED) {
            scan(
                    view(),
                    range,
                    columns,
                    batch -> batch.forEachRow(columns, (row, rowId) -> {
                        if (candidates == null || candidates.includes(rowId)) {
                            take.accept(row);
                        }
                        return values.size() <= MAX_JOINED;
                    }));
        }
        return Math.max(hotRows.get(), values.size()) > MAX_JOINED
                ? Filter.all()
                : values.isEmpty() ? Filter.none() : new Filter.In(link.following(), link.order(), values);
    }

    private RawSql hotRows(List<Column> columns, Filter range, String orderBy, long rows) {
        String selected = columns.stream()
                .map(column -> "CAST(" + column.readExpression() + " AS BINARY), ")
                .collect(Collectors.joining("", "SELECT ", "1"));
        return context.dialect()
                .encode(selected + " FROM " + archive.name().sql() + " AS " + Sql.name(readSet.alias()) + " WHERE "
                        + HotRowFilter.sql(List.of(filter, joined), archive, context.state()))
                .concat(RawSql.format(
                        " AND %s%s LIMIT %s",
                        hotCondition(range), context.dialect().encode(orderBy), rows));
    }

    private ArchiveView view() {
        GuardReader guard = new GuardReader(context, archive);
        guard.shieldFromDirtyReads();
        GuardReader.Position position = guard.position();
        return archive.view(position.row()).without(position.recent());
    }

    private void scan(ArchiveView view, Filter range, List<Column> columns, ScanRequest.Consumer consumer) {
        Filter wanted = Filter.and(List.of(filter, range, joined));
        readContext
                .meteredScanner()
                .scan(
                        context,
                        new ScanRequest(archive.table(), view, wanted, Set.copyOf(columns), context.stats()),
                        consumer);
    }

    private Narrowing.@Nullable Candidates sortArchived(Filter range, TopNSorter sorter) {
        ArchiveView view = view();
        boolean listed = keys.isEmpty() || !readSet.residual().isEmpty();
        int skipped = readSet.columns().size();
        List<Column> columns =
                Stream.concat(readSet.columns().stream(), keyColumns.stream()).toList();
        RowIdSet.Builder candidates = new RowIdSet.Builder();
        Consumer<@Nullable Object[]> take = row -> {
            if (listed && sorter.wantsMore()) {
                candidates.add((Long) Objects.requireNonNull(row[columns.size()]));
            }
            sorter.add(Arrays.copyOfRange(row, skipped, columns.size()));
        };
        ResidualFilter residual = ResidualFilter.forFirstRows(context::nested, readSet, take);
        ScanRequest.Consumer sorting = sorter.consumer(columns, (row, rowId) -> {
            @Nullable Object[] withId = Arrays.copyOf(row, columns.size() + 1);
            withId[columns.size()] = rowId;
            residual.add(withId);
            return sorter.wantsMore();
        });
        scan(view, range, columns, new ScanRequest.Consumer() {
            @Override
            public boolean accept(RowBatch batch) {
                sorting.bound().retain(batch.page(), batch.rows());
                return sorting.accept(batch);
            }

            @Override
            public Filter bound() {
                return sorting.bound();
            }

            @Override
            public Comparator<ArchiveFile> fileOrder() {
                return sorting.fileOrder();
            }
        });
        residual.flush();
        return listed ? new Narrowing.Candidates(candidates.build(), view.below()) : null;
    }
}
