package io.coldgate.execution.merge;

import static java.util.stream.Collectors.joining;

import io.coldgate.archive.catalog.ArchiveView;
import io.coldgate.archive.scan.ScanRequest;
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
import io.coldgate.plan.model.SortOrder;
import io.coldgate.plan.model.TablePlan;
import io.coldgate.plan.model.TablePlan.Term;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The merge path: MySQL reads the hot rows, the gateway scans the archive, and the gateway finishes the statement. */
public final class MergeRead {
    private final ReadContext reading;
    private final StatementContext execution;
    private final MergeTemplate template;
    private final ArchiveHandle archive;
    private final TablePlan plan;
    private final SortOrder order;
    private final List<Column> columns;
    private final Filter filter;
    private final Limit limit;
    private @Nullable String coldQuery;
    private boolean foundHotRows;
    private boolean passedServer;
    private boolean started;

    MergeRead(ReadContext reading, StatementContext execution, MergeTemplate template, Filter filter, Limit limit) {
        this.reading = reading;
        this.execution = execution;
        this.template = template;
        this.archive = template.archive();
        this.plan = template.plan();
        this.order = template.order();
        this.columns = template.columns();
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
        return run(sink, window -> read(where(""), window));
    }

    /** As {@link #run}, for a statement that the server has not been shown. */
    public long runAgain(ResultSink sink) {
        return run(sink, window -> read(where(template.sameWidth()), window));
    }

    /** The query that {@link #askIfCold} makes, raw. */
    public String coldQuery() {
        if (coldQuery == null) {
            coldQuery = template.coldQuery().apply(where(template.sameWidth()));
        }
        return coldQuery;
    }

    /** The position for {@link #runCold}, or null if MySQL has a matching row. Not for a statement that aggregates. */
    public @Nullable List<String> askIfCold() {
        return new GuardReader(execution, archive).readIfNoneHot(coldQuery());
    }

    /** As {@link #runAgain}, in a snapshot with this position and no matching hot row. */
    public long runCold(List<String> position, ResultSink sink) {
        return run(sink, window -> scanRows(new GuardReader(execution, archive).viewAt(position), window));
    }

    private String where(String more) {
        return " WHERE " + filter.sql(execution.state().zoneOrUtc())
                + archive.andStillHot(execution.state().zone()) + more;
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
        try (TopNSorter window = new TopNSorter(execution.allowance(), order, limit, row -> send(row, sink))) {
            reader.accept(window);

            window.finish();
            found = window.found();
        }
        start(sink);
        sink.end(new Completion(0, 0, execution.backend().status(), 0, new byte[0]));
        return found;
    }

    private void read(String where, TopNSorter window) {
        if (plan.groups() != null) {
            readGroups(plan.groups(), where, window);
            return;
        }
        scanRows(
                new GuardReader(execution, archive)
                        .readHot(
                                columns.stream().map(Column::readExpression).toList(),
                                where + order.sql() + " LIMIT " + limit.end(),
                                cells -> {
                                    foundHotRows = true;
                                    window.add(Column.parseRow(columns, cells));
                                }),
                window);
    }

    private void scanRows(ArchiveView view, TopNSorter window) {

        passedServer = true;
        if (window.wantsMore()) {
            scan(view, window.consumer(columns, (row, rowId) -> window.add(row)));
        }
    }

    private void readGroups(List<Column> grouping, String where, TopNSorter window) {
        List<Term> terms = template.terms();
        MergedGroups groups = new MergedGroups(
                execution.allowance(), archive, grouping, terms.subList(grouping.size(), terms.size()));
        ArchiveView view = new GuardReader(execution, archive)
                .readHot(groups.hotExpressions(), where + groups.hotClause(), groups::addHot);
        passedServer = true;
        if (window.wantsMore()) {
            scan(view, groups);
        }
        groups.finish(
                average -> template.described()
                        .get(plan.outputs().indexOf(average))
                        .decimals(),
                window::add);
    }

    private void scan(ArchiveView view, ScanRequest.Consumer consumer) {
        reading.scan(execution, new ScanRequest(archive.table(), view, filter, columns, execution.stats()), consumer);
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
