package io.coldgate.execution.stage;

import static java.util.stream.Collectors.joining;

import io.coldgate.archive.catalog.FileCatalog;
import io.coldgate.core.table.Column;
import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.read.ExplainRow;
import io.coldgate.execution.read.GuardReader;
import io.coldgate.execution.read.ReadContext;
import io.coldgate.execution.session.ResultSink;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.plan.model.Limit;
import io.coldgate.plan.path.StagePlan;
import io.coldgate.plan.resolve.ColumnResolver;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.plan.session.FieldType;
import io.coldgate.plan.session.ResultColumn;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.function.FunctionRegistry;
import io.coldgate.sql.function.SqlFunction.Trait;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.Cast;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Query.SelectItem;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * The stage path: the gateway hands MySQL the archived rows that can matter, and MySQL runs the client's statement with
 * both tiers in place of each archived table.
 */
public final class StageRead {
    /** How many files a running purge may get through between the scan and the statement, on each try. */
    private static final List<Integer> FILES_AHEAD = List.of(1, 1, 4, 32, 256, 1 << 20);

    private static final int NOT_LOCKED = 1100;
    private static final Set<Integer> NOT_GROUPED = Set.of(1055, 1140, 1463);

    private final ReadContext readContext;
    private final CatalogSnapshot catalog;
    private final QueryContext queryContext;
    private final StatementContext context;
    private final Statement sql;
    private final StagePlan plan;
    private final List<ResultColumn> described;
    private final ReadSnapshot snapshot;
    private final Set<String> sqlMode;
    private boolean lockedTables;
    private boolean relaxedDates;

    /** @param described the columns of the statement as the client sent it */
    public StageRead(
            ReadContext readContext,
            StatementContext context,
            CatalogSnapshot catalog,
            QueryContext queryContext,
            StagePlan plan,
            List<ResultColumn> described,
            ReadSnapshot snapshot) {
        this.readContext = readContext;
        this.catalog = catalog;
        this.queryContext = queryContext;
        this.context = context;
        this.sql = queryContext.sql();
        this.described = described;
        this.sqlMode = new TreeSet<>(context.state().sqlMode());
        this.plan = plan;
        this.snapshot = snapshot;
    }

    /** A row for each archived table, given which of them would be read only as far as they are needed. */
    public List<ExplainRow> explain(Predicate<TableRef> inBatches) {
        return sources(Map.of(), true).stream()
                .map(source -> source.explain(inBatches.test(source.table())))
                .toList();
    }

    private List<StagedTable> sources(Map<TableRef, Narrowing> narrowings, boolean joinable) {
        return plan.tables().stream()
                .map(table -> new StagedTable(
                        readContext,
                        context,
                        queryContext,
                        table,
                        catalog.handleOf(queryContext.archive(table.table())),
                        narrowings.getOrDefault(table.table(), Narrowing.NONE),
                        joinable))
                .toList();
    }

    public void run(ResultSink client) {
        run(Map.of(), edits -> {}, client);
    }

    /**
     * Returns false, having sent nothing, if a narrowing has left too few rows.
     *
     * @param changes adapts the statement to the narrowings
     */
    public boolean run(Map<TableRef, Narrowing> narrowings, Consumer<Edits> changes, ResultSink client) {
        QueryBlock root = queryContext.structure().root().only();
        Limit limit = root == null || root.countsFoundRows() ? null : Limit.of(context, sql, root, 1);
        boolean nothing = limit != null && limit.count() == 0;
        for (int attempt = 0; attempt < FILES_AHEAD.size(); ) {
            JsonTableRows.Budget budget = new JsonTableRows.Budget(readContext.stageBytes());
            int filesAhead = FILES_AHEAD.get(attempt);
            boolean oneByOne = attempt >= 3 && !snapshot.isOwn();
            List<StagedTable.Staged> staged = sources(narrowings, !lockedTables && attempt < 3).stream()
                    .map(source -> source.stage(budget, filesAhead, nothing, oneByOne))
                    .toList();
            BufferedResult result = new BufferedResult(describedAs(queryContext, described, context, client));
            try {
                if (execute(staged, () -> rewritten(staged, narrowings, changes), result)) {
                    result.release();
                    return true;
                }
                attempt++;
            } catch (SqlError e) {
                if (SqlAssertion.SHORT.caused(e) && !result.anySent()) {
                    return false;
                }
                if (SqlAssertion.STALE.caused(e)) {
                    attempt++;
                } else if (result.anySent() || !adapt(e)) {
                    throw SqlAssertion.REPEATED_HOUR.caused(e)
                            ? Refusal.REPEATED_HOUR.of(plan.tableNames())
                            : SqlAssertion.ZERO_DATE.caused(e) ? Refusal.ZERO_DATE.of(plan.tableNames()) : e;
                }
            }
            if (result.anySent()) {
                break;
            }
            context.overrides().releaseVariables();
            if (attempt > 0) {
                snapshot.hold();
            }
        }
        throw Refusal.UNSTABLE.of(plan.tableNames());
    }

    /** A sink that gives the result of the query's rewritten form the description of the client's statement. */
    public static ResultSink describedAs(
            QueryContext queryContext, List<ResultColumn> described, StatementContext context, ResultSink client) {
        return new ResultMetadataRestorer(
                client,
                described,
                retyped(queryContext, described),
                context.binary(),
                queryContext.sql().hasParameters());
    }

    private static BitSet retyped(QueryContext queryContext, List<ResultColumn> described) {
        QueryBlock root = queryContext.structure().root().only();
        BitSet retyped = new BitSet();
        List<SelectItem> items = root == null ? List.of() : root.select().items();
        for (int i = 0; items.size() == described.size() && i < items.size(); i++) {
            retyped.set(
                    i,
                    queryContext.columns().uses(items.get(i)).values().stream()
                            .anyMatch(ColumnResolver.Origin::isListed));
        }
        // A UNION is described by its temporary table, so no plan can make VARCHAR of its CHAR.
        for (int i = 0; queryContext.structure().root().blocks().size() > 1 && i < described.size(); i++) {
            retyped.set(i, described.get(i).type() == FieldType.STRING);
        }
        return retyped;
    }

    /** Returns false if the result cannot be trusted. */
    private boolean execute(List<StagedTable.Staged> staged, Supplier<RawSql> rewritten, BufferedResult result) {
        if (!described.isEmpty()
                && !queryContext.volatility().isVolatile()
                && staged.stream().allMatch(StagedTable.Staged::isEmpty)) {
            // No archived row matters, so the statement keeps its indexes. The purge only moves forward: if it has
            // not passed the scan's end afterwards, it had not in the statement's snapshot either.
            context.forward(sql.text(), result);
            return staged.stream().allMatch(this::stillCovers);
        }
        if (staged.stream().anyMatch(StagedTable.Staged::hasInvalidDates)
                || (rejectsZeroDates() && staged.stream().anyMatch(StagedTable.Staged::hasZeroDates))) {
            relaxDates();
        }
        context.forward(rewritten.get(), result);
        return true;
    }

    /** Asks the gateway's own connection first, so as not to disturb the session's warnings and row counts. */
    private boolean stillCovers(StagedTable.Staged staged) {
        ArchiveHandle archive = staged.source().archive();
        return readContext.shard().server().call(db -> new FileCatalog(db, archive.table()).purgedTo()) <= staged.end()
                || new GuardReader(context, archive).position().row().purgedTo() <= staged.end();
    }

    private RawSql rewritten(
            List<StagedTable.Staged> staged, Map<TableRef, Narrowing> narrowings, Consumer<Edits> changes) {
        boolean strictDates = !relaxedDates && !sql.dialect().version().mariaDb();
        Map<TableRef, StagedTable.Staged> byTable = new HashMap<>();
        staged.forEach(each -> byTable.put(each.source().table(), each));
        return plan.rewrite(new StagePlan.DerivedTables() {
            @Override
            public RawSql textOf(TableRef table, Set<Column> instants) {
                return textOf(table, instants, List.of());
            }

            private RawSql textOf(TableRef table, Set<Column> instants, List<RawSql> enough) {
                return Objects.requireNonNull(byTable.get(table))
                        .derivedTable(instants, !lockedTables, strictDates, enough);
            }

            /** A check reads a copy of its block, so all are written before any is put in. */
            @Override
            public void finish(Edits edits, Set<Column> instants) {
                Map<TableRef, List<RawSql>> checks = new HashMap<>();
                narrowings.forEach((table, narrowing) -> checks.put(
                        table,
                        narrowing.checks().stream()
                                .map(check -> check.apply(edits))
                                .toList()));
                checks.forEach((table, enough) -> edits.replace(table.node(), textOf(table, instants, enough)));
                changes.accept(edits);
            }
        });
    }

    /** Changes what an error shows to be in the way. Returns false if it is the statement's own error. */
    private boolean adapt(SqlError error) {
        if (error.code() == NOT_LOCKED && !lockedTables) {
            lockedTables = true;
            return true;
        }
        if (SqlAssertion.ZERO_DATE.caused(error) && !relaxedDates) {
            relaxDates();
            return true;
        }
        // The server accepted the client's statement, knowing keys that a derived table does not have.
        if (NOT_GROUPED.contains(error.code()) && sqlMode.removeAll(Set.of("ONLY_FULL_GROUP_BY", "ANSI"))) {
            setMode();
            return true;
        }
        return false;
    }

    private boolean rejectsZeroDates() {
        return sqlMode.contains("NO_ZERO_DATE") || sqlMode.contains("NO_ZERO_IN_DATE");
    }

    /** The server lets such dates into a derived table only in a lenient mode, which must change nothing else. */
    private void relaxDates() {
        if (relaxedDates) {
            return;
        }
        boolean sensitive = sql.root().anyMatch(StageRead::checksDates);
        if (sensitive && (!sqlMode.contains("ALLOW_INVALID_DATES") || rejectsZeroDates())) {
            throw Refusal.ZERO_DATE.of(plan.tableNames());
        }
        relaxedDates = true;
        sqlMode.removeAll(Set.of("NO_ZERO_DATE", "NO_ZERO_IN_DATE", "TRADITIONAL"));
        sqlMode.add("ALLOW_INVALID_DATES");
        setMode();
    }

    /** Whether the node treats a zero date, or text that spells one, differently under NO_ZERO_DATE and its kin. */
    private static boolean checksDates(Node node) {
        if (node instanceof Cast cast) {
            return Set.of("DATE", "DATETIME").contains(cast.type().keyword());
        }
        // A cast shows as a call only inside unknown syntax, where its type cannot be seen.
        return node instanceof Call call
                && (FunctionRegistry.has(call, Trait.CHECKS_DATES) || call.is("CAST", "CONVERT"));
    }

    private void setMode() {
        Function<Set<String>, String> literal =
                modes -> modes.stream().filter(mode -> !mode.isEmpty()).collect(joining(",", "'", "'"));
        context.overrides()
                .set(
                        "sql_mode",
                        literal.apply(sqlMode),
                        literal.apply(context.state().sqlMode()));
    }
}
