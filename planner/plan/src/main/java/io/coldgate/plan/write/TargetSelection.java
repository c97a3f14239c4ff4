package io.coldgate.plan.write;

import io.coldgate.core.table.TableName;
import io.coldgate.sql.function.FunctionRegistry;
import io.coldgate.sql.function.SqlFunction.Volatility;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.Subquery;
import io.coldgate.sql.tree.Expression.Variable;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Opaque;
import io.coldgate.sql.tree.Query.LimitClause;
import io.coldgate.sql.tree.Query.Select;
import io.coldgate.sql.tree.TableExpression;
import io.coldgate.sql.tree.Window;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The part of an UPDATE or DELETE that decides which rows it changes: everything but the values that it assigns. */
public final class TargetSelection {
    private final QueryStructure query;
    private final Select outermost;

    /** @param query the statement's {@linkplain WriteStatement#impliedQueries implied query}, with its views expanded */
    public TargetSelection(QueryStructure query) {
        this.query = query;
        this.outermost = query.root().blocks().get(0).select();
    }

    public List<TableName> tables(@Nullable String schema) {
        return query.tables()
                .filter(table -> !isInValue(table.node()))
                .flatMap(table -> Stream.ofNullable(table.table(schema)))
                .toList();
    }

    /** Whether a subquery has an aggregate, a window or a LIMIT, under which one row can take another's place. */
    public boolean subqueryPicksAmongRows() {
        return anyMatch(node -> node instanceof Subquery && node.anyMatch(TargetSelection::picksAmongRows));
    }

    /** Whether it reads a variable or {@code LAST_INSERT_ID()}. */
    public boolean readsVariables() {
        return anyMatch(node -> node instanceof Variable || readsInsertId(node));
    }

    /** Whether the tables, their join conditions or their views call a function that can differ from call to call. */
    public boolean hasVolatileTables(Predicate<String> isStoredFunction) {
        TableExpression tables = outermost.from();
        return tables != null
                && tables.anyMatch(node -> node instanceof Call call
                        && (FunctionRegistry.volatility(call) == Volatility.VOLATILE
                                || readsInsertId(call)
                                || isStoredFunction.test(call.name())));
    }

    private static boolean readsInsertId(Node node) {
        return node instanceof Call call && call.is("LAST_INSERT_ID");
    }

    private static boolean picksAmongRows(Node node) {
        return node instanceof LimitClause
                || node instanceof Window
                || node instanceof Opaque
                || FunctionRegistry.callsAggregate(node);
    }

    private boolean anyMatch(Predicate<Node> test) {
        return query.sql().root().anyMatch(node -> test.test(node) && !isInValue(node));
    }

    private boolean isInValue(Node node) {
        return outermost.items().stream().anyMatch(item -> item.contains(node));
    }
}
