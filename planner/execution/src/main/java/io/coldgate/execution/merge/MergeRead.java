package io.coldgate.execution.merge;

import static java.util.stream.Collectors.joining;

import io.coldgate.archive.catalog.ArchiveView;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.Column;
import io.coldgate.execution.read.ExplainRow;
import io.coldgate.execution.read.GuardReader;
import io.coldgate.execution.read.ReadContext;
import io.coldgate.execution.read.TopNSorter;
import io.coldgate.execution.session.Completion;
import io.coldgate.execution.session.ResultSink;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.plan.model.Limit;
import io.coldgate.plan.model.Optimisation;
import io.coldgate.plan.model.SortOrder;
import io.coldgate.plan.model.TablePlan;
import io.coldgate.plan.model.TablePlan.Term;
import io.coldgate.sql.lexer.RawSql;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The merge path: MySQL reads the hot rows, the gateway scans the archive, and the gateway finishes the statement. */
public final class MergeRead {
    private final ReadContext readContext;
    private final StatementContext context;
    private final MergeTemplate template;
    private final ArchiveHandle archive;
    private final TablePlan plan;
    private final SortOrder order;
    private final List<Column> columns;
    private final Filter filter;
    private final Limit limit;
    private final ArchivedRows archived;
    private final boolean countsFoundRows;
    private @Nullable HotRows hotRows;
    private boolean foundHotRows;
    private boolean started;

    MergeRead(ReadContext readContext, StatementContext context, MergeTemplate template, Filter filter, Limit limit) {
        this.readContext = readContext;
        this.context = context;
        this.template = template;
        this.archive = template.archive();
        this.plan = template.plan().tablePlan();
        this.order = template.plan().order();
        this.columns = template.plan().columns();
        this.filter = filter;
        this.limit = limit;
        this.archived = new ArchivedRows(readContext.meteredScanner(), context, archive, filter);
        this.countsFoundRows = template.plan().block().countsFoundRows();
    }

    public ExplainRow explain() {
        String finish = Stream.of(
                        plan.groups() == null ? "" : "aggregates",
                        order.isEmpty() ? "" : "sorts",
                        "merges with the hot rows")
                .filter(step -> !step.isEmpty())
                .collect(joining(", "));
        return new ExplainRow(archive, "merge", filter, columns, "the gateway " + finish);
    }

    /** Returns what {@code FOUND_ROWS()} should say next. */
    public long run(ResultSink sink) {
        return run(sink, hotRows(""));
    }

    /**
     * As {@link #run}, with a cached plan. The server has not described this statement, so the query for the hot rows
     * checks the number of columns, and names them all, so that their grants are checked whichever it selects.
     */
    public long runAgain(ResultSink sink) {
        Set<Column> used = new HashSet<>();
        filter.columns().forEach(used::add);
        String unused = template.plan().named().stream()
                .filter(column -> !used.contains(column))
                .map(column -> " AND (" + column.sql() + " IS NULL OR TRUE)")
                .collect(joining());
        return run(sink, hotRows(template.sameWidth() + unused));
    }

    /** The query of a {@link ColdProbe}, or null unless the statement is a look-up. */
    public @Nullable RawSql probeQuery(boolean listsTombstones) {
        return template.probe().query(filter, context.state(), listsTombstones);
    }

    /** Runs what {@link #probeQuery} gave. */
    public ColdProbe.Answer probe(RawSql query, boolean listsTombstones) {
        return template.probe().ask(context.backend(), query, listsTombstones);
    }

    /** As {@link #runAgain}, in a snapshot for which the probe has given this position. */
    public long runCold(String position, ResultSink sink) {
        return run(sink, HotRows.none(new GuardReader(context, archive), position));
    }

    private HotRows hotRows(String moreConditions) {
        String where = " WHERE " + filter.sql(context.state().zoneOrUtc())
                + archive.andStillHot(context.state().zone()) + moreConditions;
        return HotRows.where(new GuardReader(context, archive), where, countsFoundRows && plan.groups() == null);
    }

    public boolean foundHotRows() {
        return foundHotRows;
    }

    /** Whether the server has accepted the query for the hot rows. */
    public boolean passedServer() {
        return started || (hotRows != null && hotRows.isAccepted());
    }

    private long run(ResultSink sink, HotRows hot) {
        hotRows = hot;
        long found = plan.groups() != null ? sendGroups(plan.groups(), hot, sink) : sendRows(hot, sink);
        start(sink);
        sink.end(new Completion(0, 0, context.backend().status(), 0, new byte[0]));
        return found;
    }

    private TopNSorter sorter(Limit kept, ResultSink sink) {
        return new TopNSorter(context.memory(), order, kept, row -> send(row, sink));
    }

    private long sendRows(HotRows hot, ResultSink sink) {
        DeepPage page = DeepPage.isDeep(limit) && readContext.uses(Optimisation.TOP_ROWS)
                ? new DeepPage(context, archive, template.plan(), limit, hot, archived)
                : null;
        if (page != null && page.pays()) {
            try (TopNSorter sorter = sorter(new Limit(0, limit.count()), sink)) {
                ArchiveView view = page.read(sorter::add);
                if (view != null) {
                    sorter.finish();
                    return foundRows(hot, view, page.found());
                }
            }
        }
        try (TopNSorter sorter = sorter(limit, sink)) {
            ArchiveView view = hot.read(
                    columns.stream().map(Column::readExpression).toList(),
                    order.sql() + " LIMIT " + limit.end(),
                    cells -> sorter.add(Column.parseRow(columns, cells)));
            if (sorter.wantsMore()) {
                archived.run(view, columns, sorter.consumer(columns, (row, rowId) -> sorter.add(row)));
            }
            sorter.finish();
            return foundRows(hot, view, sorter.found());
        }
    }

    /** @param reached the rows that were skipped or sent, which are all that match if they fall short of the limit */
    private long foundRows(HotRows hot, ArchiveView view, long reached) {
        foundHotRows = hot.gaveAny();
        return countsFoundRows && reached >= limit.end() ? hot.matching() + archived.count(view) : reached;
    }

    private long sendGroups(List<Column> grouping, HotRows hot, ResultSink sink) {
        List<Term> terms = template.plan().terms();
        MergedGroups groups =
                new MergedGroups(context.memory(), archive, grouping, terms.subList(grouping.size(), terms.size()));
        try (TopNSorter sorter = sorter(limit, sink)) {
            ArchiveView view = hot.read(groups.hotExpressions(), groups.hotClause(), groups::addHot);
            foundHotRows = hot.gaveAny() && !groups.hasOnlyEmptyTotals();
            if (sorter.wantsMore() || countsFoundRows) {
                archived.run(view, columns, groups);
            }
            long all = groups.finish(
                    average -> template.described()
                            .get(plan.outputs().indexOf(average))
                            .decimals(),
                    sorter::add);
            sorter.finish();
            return countsFoundRows ? all : sorter.found();
        }
    }

    private void send(@Nullable Object[] row, ResultSink sink) {
        int[] slots = template.slots();
        byte[][] cells = new byte[slots.length][];
        for (int i = 0; i < slots.length; i++) {
            Object value = row[slots[i]];
            cells[i] = value == null ? null : template.encoders().get(i).encode(value);
        }
        start(sink);
        sink.row(cells);
    }

    private void start(ResultSink sink) {
        if (!started) {
            sink.columns(template.described());
            started = true;
        }
    }
}
