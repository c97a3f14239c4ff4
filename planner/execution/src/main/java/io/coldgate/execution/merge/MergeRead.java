package io.coldgate.execution.merge;

import static java.util.stream.Collectors.joining;

import io.coldgate.archive.catalog.ArchiveView;
import io.coldgate.archive.scan.ScanRequest;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.Column;
import io.coldgate.execution.read.ExplainRow;
import io.coldgate.execution.read.GuardReader;
import io.coldgate.execution.read.MeteredScanner;
import io.coldgate.execution.read.TopNSorter;
import io.coldgate.execution.session.Completion;
import io.coldgate.execution.session.ResultSink;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.plan.model.Limit;
import io.coldgate.plan.model.SortOrder;
import io.coldgate.plan.model.TablePlan;
import io.coldgate.plan.model.TablePlan.Term;
import io.coldgate.sql.lexer.RawSql;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The merge path: MySQL reads the hot rows, the gateway scans the archive, and the gateway finishes the statement. */
public final class MergeRead {
    private final MeteredScanner scanner;
    private final StatementContext context;
    private final MergeTemplate template;
    private final ArchiveHandle archive;
    private final TablePlan plan;
    private final SortOrder order;
    private final List<Column> columns;
    private final Filter filter;
    private final Limit limit;
    private @Nullable RawSql coldQuery;
    private boolean foundHotRows;
    private boolean passedServer;
    private boolean started;

    MergeRead(MeteredScanner scanner, StatementContext context, MergeTemplate template, Filter filter, Limit limit) {
        this.scanner = scanner;
        this.context = context;
        this.template = template;
        this.archive = template.archive();
        this.plan = template.plan().tablePlan();
        this.order = template.plan().order();
        this.columns = template.plan().columns();
        this.filter = filter;
        this.limit = limit;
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
        return run(sink, sorter -> read(where(""), sorter));
    }

    /**
     * As {@link #run}, with a cached plan. The server has not described this statement, so the number of columns is
     * checked.
     */
    public long runAgain(ResultSink sink) {
        return run(sink, sorter -> read(where(template.sameWidth()), sorter));
    }

    /** The query that {@link #askIfCold} makes. */
    public RawSql coldQuery() {
        if (coldQuery == null) {
            coldQuery = template.coldQuery().apply(where(template.sameWidth()));
        }
        return coldQuery;
    }

    /** The position for {@link #runCold}, or null if MySQL has a matching row. Not for a statement that aggregates. */
    public @Nullable List<String> askIfCold() {
        return new GuardReader(context, archive).readIfNoneHot(coldQuery());
    }

    /** As {@link #runAgain}, in a snapshot with this position and no matching hot row. */
    public long runCold(List<String> position, ResultSink sink) {
        return run(sink, sorter -> scanRows(new GuardReader(context, archive).viewAt(position), sorter));
    }

    private String where(String more) {
        return " WHERE " + filter.sql(context.state().zoneOrUtc())
                + archive.andStillHot(context.state().zone()) + more;
    }

    public boolean foundHotRows() {
        return foundHotRows;
    }

    /** Whether the server has accepted the query for the hot rows. */
    public boolean passedServer() {
        return passedServer || started;
    }

    private long run(ResultSink sink, Consumer<TopNSorter> reader) {
        long found;
        try (TopNSorter sorter = new TopNSorter(context.memory(), order, limit, row -> send(row, sink))) {
            reader.accept(sorter);

            sorter.finish();
            found = sorter.found();
        }
        start(sink);
        sink.end(new Completion(0, 0, context.backend().status(), 0, new byte[0]));
        return found;
    }

    private void read(String where, TopNSorter sorter) {
        if (plan.groups() != null) {
            readGroups(plan.groups(), where, sorter);
            return;
        }
        scanRows(
                new GuardReader(context, archive)
                        .readHot(
                                columns.stream().map(Column::readExpression).toList(),
                                where + order.sql() + " LIMIT " + limit.end(),
                                cells -> {
                                    foundHotRows = true;
                                    sorter.add(Column.parseRow(columns, cells));
                                }),
                sorter);
    }

    private void scanRows(ArchiveView view, TopNSorter sorter) {

        passedServer = true;
        if (sorter.wantsMore()) {
            scan(view, sorter.consumer(columns, (row, rowId) -> sorter.add(row)));
        }
    }

    private void readGroups(List<Column> grouping, String where, TopNSorter sorter) {
        List<Term> terms = template.plan().terms();
        MergedGroups groups =
                new MergedGroups(context.memory(), archive, grouping, terms.subList(grouping.size(), terms.size()));
        ArchiveView view = new GuardReader(context, archive)
                .readHot(groups.hotExpressions(), where + groups.hotClause(), groups::addHot);
        passedServer = true;
        if (sorter.wantsMore()) {
            scan(view, groups);
        }
        groups.finish(
                average -> template.described()
                        .get(plan.outputs().indexOf(average))
                        .decimals(),
                sorter::add);
    }

    private void scan(ArchiveView view, ScanRequest.Consumer consumer) {
        scanner.scan(context, new ScanRequest(archive.table(), view, filter, columns, context.stats()), consumer);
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
