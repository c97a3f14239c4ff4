package io.coldgate.execution.stage;

import static java.util.stream.Collectors.joining;

import io.coldgate.archive.catalog.ArchiveState;
import io.coldgate.archive.catalog.ArchiveView;
import io.coldgate.archive.catalog.CatalogTables;
import io.coldgate.archive.catalog.GuardRow;
import io.coldgate.archive.scan.ScanRequest;
import io.coldgate.archive.scan.ScanStats;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.mysql.Sql;
import io.coldgate.core.table.Column;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.Temporals;
import io.coldgate.execution.read.ExplainRow;
import io.coldgate.execution.read.GuardReader;
import io.coldgate.execution.read.ReadContext;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.plan.model.Optimisation;
import io.coldgate.plan.page.KeyRanges;
import io.coldgate.plan.path.StagedTablePlan;
import io.coldgate.plan.prune.JoinKeys;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scope.TableRef;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One use of an archived table in a staged statement, and the derived table that takes its place. */
final class StagedTable {
    private static final ColumnType ROW_ID = ColumnType.of("bigint");

    private final ReadContext readContext;
    private final StatementContext context;
    private final TableRef table;
    private final ArchiveHandle archive;
    private final List<Filter> filters;
    private final StagedRows rows;
    private final @Nullable JoinKeys joinKeys;
    private final Narrowing narrowing;

    /** @param joinable whether keys may be taken from a hot table */
    StagedTable(
            ReadContext readContext,
            StatementContext context,
            QueryContext queryContext,
            StagedTablePlan plan,
            ArchiveHandle archive,
            Narrowing narrowing,
            boolean joinable) {
        this.readContext = readContext;
        this.context = context;
        this.table = plan.table();
        this.archive = archive;
        this.narrowing = narrowing;
        this.filters = new ArrayList<>(plan.filters());
        this.joinKeys = joinable && readContext.uses(Optimisation.JOIN_KEYS)
                ? JoinKeys.find(queryContext, table, Filter.and(filters))
                : null;
        if (joinKeys != null) {
            filters.add(joinKeys.filter());
        }
        this.rows = plan.rows() instanceof StagedTablePlan.Folded folded
                ? new AggregatedRows(
                        context.memory(),
                        folded.aggregates(),
                        archive,
                        context.state().zone())
                : UnaggregatedRows.of(context.memory(), (StagedTablePlan.Plain) plan.rows());
    }

    TableRef table() {
        return table;
    }

    ArchiveHandle archive() {
        return archive;
    }

    ExplainRow explain(boolean inBatches) {
        String given = rows.describe() + (inBatches ? ", as far as they are needed" : "");
        return new ExplainRow(archive, "stage", Filter.and(filters), rows.inputs(), "MySQL, given " + given);
    }

    /**
     * Scans the archive and hands its rows to the session.
     *
     * @param filesAhead how far past the present a running purge may come before the statement starts
     * @param oneByOne whether to hand over each row with its id, so that writes cannot make the statement fail
     */
    Staged stage(JsonTableRows.Budget budget, int filesAhead, boolean nothing, boolean oneByOne) {
        // Before any row is sent, MySQL must agree that this account may read these columns.
        List<Column> readable = rows.inputs();
        context.rows(encode("SELECT 1"
                + readable.stream().map(column -> ", " + column.sql()).collect(joining()) + " FROM "
                + archive.name().sql() + " AS " + Sql.name(table.alias()) + " LIMIT 0"));
        GuardReader guard = new GuardReader(context, archive);
        guard.shieldFromDirtyReads();
        GuardReader.Position position = guard.position();
        GuardRow seen = position.row();
        ArchiveState state = seen.purging() ? archive.refresh(seen, filesAhead) : archive.stateAt(seen);
        Staged staged = new Staged(
                budget, position, oneByOne ? 0 : seen.purgedTo(), seen.purging() ? state.end() : seen.purgedTo());
        if (!nothing) {
            ArchiveView view = archive.view(state, seen, staged.end)
                    .without(position.recent())
                    .without(context.superseded(archive.table().id()));
            Filter filter = Filter.and(List.of(Filter.and(filters), narrowing.range()));
            ScanRequest request = new ScanRequest(archive.table(), view, filter, rows.inputs(), context.stats());
            Consumer<ScanRequest.Consumer> scan =
                    consumer -> readContext.meteredScanner().scan(context, request, consumer);
            Narrowing.Candidates candidates = narrowing.candidates();
            rows.read(
                    candidates == null ? scan : consumer -> candidates.scan(scan, staged.end, consumer),
                    staged.purgedBelow,
                    row -> staged.add(staged.certain, row),
                    (row, rowId) -> {
                        @Nullable Object[] withId = Arrays.copyOf(row, staged.fields.size() + 1);
                        withId[staged.fields.size()] = rowId;
                        staged.add(staged.pending, withId);
                        return true;
                    });
        }
        context.stats().add(ScanStats.Counter.STAGED_ROWS, staged.certain.count() + staged.pending.count());
        return staged;
    }

    private RawSql encode(String sql) {
        return context.dialect().encode(sql);
    }

    /** The rows that one attempt has handed over. They serve any snapshot whose purge has not passed {@code end}. */
    final class Staged {
        private final List<StagedRows.StagedColumn> fields = rows.fields();
        private final GuardReader.Position position;
        private final long purgedBelow;
        private final long end;
        private final JsonTableRows certain;
        private final JsonTableRows pending;
        private boolean zeroDates;
        private boolean invalidDates;

        private Staged(JsonTableRows.Budget budget, GuardReader.Position position, long purgedBelow, long end) {
            this.purgedBelow = purgedBelow;
            this.position = position;
            this.end = end;
            List<ColumnType> types =
                    fields.stream().map(StagedRows.StagedColumn::type).toList();
            String subject = archive.name().toString();
            String narrowBy =
                    archive.layout().sortColumns().stream().map(Column::name).collect(joining(", ", "", " or a date"));
            certain = new JsonTableRows(context, types, budget, subject, narrowBy);
            pending = new JsonTableRows(
                    context, Stream.concat(types.stream(), Stream.of(ROW_ID)).toList(), budget, subject, narrowBy);
        }

        private void add(JsonTableRows to, @Nullable Object[] row) {
            for (int i = 0; i < fields.size(); i++) {
                if (row[i] instanceof Long time
                        && KeyRanges.isOffCalendar(fields.get(i).type(), time)) {
                    zeroDates = true;
                    invalidDates |= Temporals.month(time) > 0 && Temporals.day(time) > 0;
                }
            }
            to.add(row);
        }

        StagedTable source() {
            return StagedTable.this;
        }

        long end() {
            return end;
        }

        /** Whether the hot rows alone are the table, for as long as the purge does not pass {@link #end}. */
        boolean isEmpty() {
            return certain.count() + pending.count() == 0
                    && joinKeys == null
                    && !narrowing.isPartial()
                    && !archive.isSimulated();
        }

        boolean hasZeroDates() {
            return zeroDates;
        }

        boolean hasInvalidDates() {
            return invalidDates;
        }

        /**
         * Both tiers as one derived table. The statement that reads it also reads the guard, and fails if the
         * purge has passed the rows that were handed over.
         *
         * @param guarded false under LOCK TABLES, when the guard cannot move and cannot be named twice
         * @param strictDates whether a hot zero date must fail the statement, because the server would mangle it
         * @param enough conditions without which the rows are too few for the statement
         */
        RawSql derivedTable(Set<Column> instants, boolean guarded, boolean strictDates, List<RawSql> enough) {
            List<String> names =
                    fields.stream().map(StagedRows.StagedColumn::name).toList();
            List<RawSql> checks = IntStream.range(0, fields.size())
                    .filter(i ->
                            instants.stream().anyMatch(column -> column.name().equals(names.get(i))))
                    .mapToObj(i -> certain.column(i).survived())
                    .filter(Objects::nonNull)
                    .map(survived -> SqlAssertion.REPEATED_HOUR.failIf(RawSql.format("NOT %s", survived)))
                    .toList();
            RawSql purgedTo = encode(new GuardReader(context, archive).purgedTo());
            RawSql stale = RawSql.format(
                    "%s > %s OR %s%s",
                    purgedTo,
                    end,
                    encode(new GuardReader(context, archive).buriedSince(position, purgedBelow)),
                    joinKeys == null ? RawSql.EMPTY : RawSql.format(" OR %s", joinKeys.stale()));
            RawSql guard = Stream.concat(
                            guarded ? Stream.of(SqlAssertion.STALE.failIf(stale)) : Stream.empty(),
                            enough.stream().map(full -> SqlAssertion.SHORT.failIf(RawSql.format("NOT %s", full))))
                    .collect(RawSql.joining(" AND "));
            List<RawSql> branches = new ArrayList<>(certain.branches(names, guard, checks));
            if (pending.count() > 0) {
                String rowId = "j.c" + fields.size();
                RawSql alive =
                        encode("NOT EXISTS (SELECT 1 FROM " + archive.table().catalog(CatalogTables.TOMBSTONES)
                                + " WHERE table_id = " + archive.table().id() + " AND row_id = " + rowId + ")");
                branches.addAll(pending.branches(
                        names,
                        RawSql.EMPTY,
                        Stream.concat(Stream.of(RawSql.format("%s < %s", rowId, purgedTo), alive), checks.stream())
                                .toList()));
            }
            // A LIMIT stops the server from copying outer conditions into a branch, where MariaDB changes their types.
            RawSql hot = hotRows(strictDates)
                    .concat(encode(rows.hotClauses().isEmpty() ? StatementContext.NO_LIMIT : rows.hotClauses()));
            return Stream.concat(
                            branches.stream().map(branch -> branch.concat(StatementContext.NO_LIMIT)), Stream.of(hot))
                    .collect(RawSql.joining(
                            ") UNION ALL (",
                            "((",
                            RawSql.format(")) AS %s", context.dialect().name(table.alias()))));
        }

        private RawSql hotRows(boolean strictDates) {
            RawSql where = RawSql.format(
                    "%s AND %s", encode(HotRowFilter.sql(filters, archive, context.state())), narrowing.hot());
            for (StagedRows.StagedColumn field : strictDates ? fields : List.<StagedRows.StagedColumn>of()) {
                if (field.type().family().hasDate()) {
                    where = where.concat(" AND ")
                            .concat(SqlAssertion.ZERO_DATE.failIf(RawSql.format(
                                    "%1$s + 0 IS NOT NULL AND (TO_DAYS(%1$s) IS NULL OR DAY(%1$s) > DAY(LAST_DAY(%1$s)))",
                                    encode(field.hotExpression()))));
                }
            }
            return encode("SELECT "
                            + fields.stream()
                                    .map(StagedRows.StagedColumn::hotExpression)
                                    .collect(joining(", ")) + " FROM "
                            + archive.name().sql() + " AS " + Sql.name(table.alias()) + " WHERE ")
                    .concat(where);
        }
    }
}
