package io.coldgate.planner.merge;

import static java.util.stream.Collectors.joining;

import io.coldgate.planner.plan.Constants;
import io.coldgate.planner.plan.FilterBinder;
import io.coldgate.planner.plan.Limit;
import io.coldgate.planner.plan.Plan;
import io.coldgate.planner.plan.Plan.Operation;
import io.coldgate.planner.plan.Plan.Term;
import io.coldgate.planner.plan.Shape;
import io.coldgate.planner.read.Accumulator;
import io.coldgate.planner.read.Explanation;
import io.coldgate.planner.read.Guard;
import io.coldgate.planner.read.Reading;
import io.coldgate.planner.read.RowWindow;
import io.coldgate.planner.read.SortOrder;
import io.coldgate.planner.route.Archive;
import io.coldgate.planner.route.Knowledge;
import io.coldgate.planner.session.Completion;
import io.coldgate.planner.session.Execution;
import io.coldgate.planner.session.ResultColumn;
import io.coldgate.planner.session.ResultSink;
import io.coldgate.planner.session.SessionState;
import io.coldgate.planner.sql.Block;
import io.coldgate.planner.sql.Statement;
import io.coldgate.planner.sql.Structure;
import io.coldgate.planner.sql.TableRef;
import io.coldgate.storage.catalog.ArchiveView;
import io.coldgate.storage.filter.Filter;
import io.coldgate.storage.scan.Scan;
import io.coldgate.storage.table.Column;
import io.coldgate.storage.value.Charsets;
import io.coldgate.storage.value.Family;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The merge path: MySQL reads the hot rows, the gateway scans the archive, and the gateway finishes the statement. */
public final class MergeRead {
    private final Reading reading;
    private final Execution execution;
    private final Archive archive;
    private final Plan plan;
    private final List<Term> terms;
    private final Filter filter;
    private final SortOrder order;
    private final Limit limit;
    private final List<ResultColumn> described;
    private final List<CellEncoder> encoders = new ArrayList<>();
    private boolean started;

    private MergeRead(
            Reading reading,
            Execution execution,
            Archive archive,
            Plan plan,
            Filter filter,
            SortOrder order,
            Limit limit,
            List<ResultColumn> described) {
        this.reading = reading;
        this.execution = execution;
        this.archive = archive;
        this.plan = plan;
        this.terms = plan.terms();
        this.filter = filter;
        this.order = order;
        this.limit = limit;
        this.described = described;
    }

    /**
     * Null unless all that the statement does is on the list of what the gateway can finish.
     *
     * @param described the statement's columns, from the server, which has thereby accepted it
     */
    public static @Nullable MergeRead plan(
            Reading reading,
            Execution execution,
            Knowledge knowledge,
            Structure structure,
            List<ResultColumn> described) {
        Statement sql = structure.sql();
        SessionState state = execution.state();
        Block block = structure.root().only();
        if (block == null
                || structure.blocks().size() != 1
                || block.tables().size() != 1
                || !state.ordinaryMode()
                || !Charsets.heldAsUtf8(Objects.requireNonNullElse(state.resultsCharset(), "ascii"))) {
            return null;
        }
        TableRef table = block.tables().get(0);
        Archive archive = knowledge.archived(table.table(state.schema()));
        Shape shape = archive == null || table.partitioned() ? null : Shape.ofBlock(sql, block, archive.layout());
        Plan plan = archive == null || shape == null ? null : reading.planner().plan(archive.layout(), shape);
        if (archive == null
                || shape == null
                || plan == null
                || plan.outputs().size() != described.size()
                || !computable(plan, archive)) {
            return null;
        }
        List<Plan.SortKey> keys = plan.order();
        if (keys.isEmpty() && plan.groups() != null && block.has(Block.Clause.GROUP)) {
            // MariaDB sorts groups unasked, and people rely on it. MySQL promises no order.
            keys = plan.groups().stream()
                    .map(column -> new Plan.SortKey(Term.of(column), false))
                    .toList();
        }
        SortOrder order = SortOrder.of(keys, plan.terms(), archive);
        Limit limit = Limit.of(execution, sql, block, state.selectLimit());
        FilterBinder.Bound bound = new FilterBinder(archive::order, state.zone())
                .bind(plan.where(), new Constants(execution, sql).of(shape.constants()));
        if (order == null || limit == null || !bound.exact()) {
            return null;
        }
        MergeRead read = new MergeRead(reading, execution, archive, plan, bound.filter(), order, limit, described);
        for (int i = 0; i < described.size(); i++) {
            CellEncoder encoder = CellEncoder.of(plan.outputs().get(i), described.get(i), execution);
            if (encoder == null) {
                return null;
            }
            read.encoders.add(encoder);
        }
        return read;
    }

    private static boolean computable(Plan plan, Archive archive) {
        // An average is sorted as it is printed, so it must be printed.
        return plan.groups() == null
                || plan.terms().stream()
                        .allMatch(term -> term.operation() == Operation.VALUE
                                ? archive.order(term.source()) != null
                                        && term.source().type().family() != Family.BIT
                                : Accumulator.supports(term, archive)
                                        && (term.operation() != Operation.AVG
                                                || plan.outputs().contains(term)));
    }

    public Explanation explain() {
        String finish = Stream.of(
                        plan.groups() == null ? "" : "aggregates",
                        order.isEmpty() ? "" : "sorts",
                        "merges with the hot rows")
                .filter(step -> !step.isEmpty())
                .collect(joining(", "));
        return new Explanation(archive, "merge", filter, columns(), "the gateway " + finish);
    }

    private List<Column> columns() {
        return terms.stream()
                .flatMap(term -> Stream.ofNullable(term.column()))
                .distinct()
                .toList();
    }

    /** Returns what {@code FOUND_ROWS()} should say next. */
    public long run(ResultSink sink) {
        int[] slots = plan.outputs().stream().mapToInt(terms::indexOf).toArray();
        String where = " WHERE " + filter.sql(execution.state().zoneOrUtc());
        long found;
        try (RowWindow window = new RowWindow(order, limit, row -> send(row, slots, sink))) {
            if (plan.groups() == null) {
                readRows(where, window);
            } else {
                readGroups(plan.groups(), where, window);
            }
            window.finish();
            found = window.found();
        }
        start(sink);
        sink.end(new Completion(0, 0, execution.backend().status(), 0, new byte[0]));
        return found;
    }

    private void readRows(String where, RowWindow window) {
        List<Column> columns = columns();
        ArchiveView view = new Guard(execution, archive)
                .readHot(
                        columns.stream().map(Column::readExpression).toList(),
                        where + order.sql() + " LIMIT " + limit.end(),
                        cells -> window.add(Column.parseRow(columns, cells)));
        if (window.wantsMore()) {
            scan(view, window.consumer(columns, (row, rowId) -> window.add(row)));
        }
    }

    private void readGroups(List<Column> grouping, String where, RowWindow window) {
        MergedGroups groups = new MergedGroups(archive, grouping, terms.subList(grouping.size(), terms.size()));
        ArchiveView view = new Guard(execution, archive)
                .readHot(groups.hotExpressions(), where + groups.hotClause(), groups::addHot);
        if (window.wantsMore()) {
            scan(view, groups);
        }
        groups.finish(average -> described.get(plan.outputs().indexOf(average)).decimals(), window::add);
    }

    private void scan(ArchiveView view, Scan.Consumer consumer) {
        reading.scan(execution, new Scan(archive.table(), view, filter, columns(), execution.stats()), consumer);
    }

    private void send(@Nullable Object[] row, int[] slots, ResultSink sink) {
        byte[][] cells = new byte[slots.length][];
        for (int i = 0; i < slots.length; i++) {
            Object value = row[slots[i]];
            cells[i] = value == null ? null : encoders.get(i).encode(value);
        }
        start(sink);
        sink.row(cells);
    }

    private void start(ResultSink sink) {
        if (!started) {
            sink.columns(described);
            started = true;
        }
    }
}
