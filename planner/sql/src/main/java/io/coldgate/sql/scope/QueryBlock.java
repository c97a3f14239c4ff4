package io.coldgate.sql.scope;

import io.coldgate.sql.function.FunctionRegistry;
import io.coldgate.sql.function.SqlFunction;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.Exists;
import io.coldgate.sql.tree.Expression.InSubquery;
import io.coldgate.sql.tree.Expression.Quantified;
import io.coldgate.sql.tree.Expression.Star;
import io.coldgate.sql.tree.Expression.Subquery;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Opaque;
import io.coldgate.sql.tree.Query.Select;
import io.coldgate.sql.tree.TableExpression;
import io.coldgate.sql.tree.TableExpression.Join;
import io.coldgate.sql.tree.TableExpression.TableFactor;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One SELECT, with the tables whose columns it can name. */
public final class QueryBlock {
    final List<TableRef> tables = new ArrayList<>();
    final List<Join> joins = new ArrayList<>();

    private final Select select;
    private final @Nullable QueryBlock outer;
    private final QueryExpression query;

    QueryBlock(Select select, @Nullable QueryBlock outer, QueryExpression query) {
        this.select = select;
        this.outer = outer;
        this.query = query;
    }

    public Select select() {
        return select;
    }

    public Span span() {
        return select.span();
    }

    /** The block whose columns this one may refer to. */
    public @Nullable QueryBlock outer() {
        return outer;
    }

    public QueryExpression query() {
        return query;
    }

    /** Adds a condition to the WHERE of a block that has tables. */
    public void restrict(Edits edits, RawSql condition) {
        Expression where = select.where();
        if (where == null) {
            edits.append(Objects.requireNonNull(select.from()), RawSql.format("WHERE %s", condition));
        } else {
            edits.prepend(where, RawSql.of("("));
            edits.append(where, RawSql.format(") AND %s", condition));
        }
    }

    /** Adds a condition that its rows must meet after any aggregation. */
    public void restrictResult(Edits edits, RawSql condition) {
        Expression having = select.having();
        if (having == null) {
            edits.append(
                    select.groupByClause(),
                    RawSql.format(
                            "%sHAVING %s",
                            select.from() == null
                                            && select.where() == null
                                            && select.groupBy().isEmpty()
                                    ? "FROM DUAL "
                                    : "",
                            condition));
        } else {
            edits.prepend(having, RawSql.of("("));
            edits.append(having, RawSql.format(") AND %s", condition));
        }
    }

    /** Whether it is a subquery of which only the set of rows matters, and neither their number nor their order. */
    public boolean ignoresDuplicates(Statement sql) {
        Node user = equals(query.only()) && sql.parent(query.node()) instanceof Subquery subquery
                ? sql.parent(subquery)
                : null;
        return select.limit() == null
                && (user instanceof Exists
                        || (user instanceof InSubquery in && in.subquery().contains(select))
                        || (user instanceof Quantified quantified
                                && quantified.subquery().contains(select)));
    }

    public List<TableRef> tables() {
        return tables;
    }

    /** Those of its tables that lie in a part of its FROM clause. */
    public List<TableRef> tablesIn(TableExpression part) {
        return tables.stream().filter(table -> part.contains(table.node())).toList();
    }

    /** Inner ones first. */
    public List<Join> joins() {
        return joins;
    }

    public boolean distinct() {
        return select.distinct();
    }

    /** Whether its select list has {@code *} or {@code table.*}. */
    public boolean hasStar() {
        return select.items().stream().anyMatch(item -> item.expression() instanceof Star);
    }

    public boolean countsFoundRows() {
        return select.countsFoundRows();
    }

    /** Whether it has GROUP BY, or calls an aggregate function outside its subqueries, if only with OVER. */
    public boolean aggregates() {
        return !select.groupBy().isEmpty()
                || select.own(Call.class).stream().anyMatch(FunctionRegistry::callsAggregate);
    }

    /** Whether it may call a window function, whose result depends on a row's place among its neighbours. */
    public boolean hasWindowFunction() {
        return select.own(Call.class).stream().anyMatch(call -> call.window() != null)
                || select.own(Opaque.class).stream()
                        .flatMap(opaque -> opaque.own(Call.class).stream())
                        .anyMatch(QueryBlock::canTakeWindow);
    }

    private static boolean canTakeWindow(Call call) {
        SqlFunction function = FunctionRegistry.find(call);
        return function != null && function.kind() != SqlFunction.Kind.SCALAR;
    }

    public boolean hasOuterJoin() {
        return joins.stream().anyMatch(Join::isOuter);
    }

    public boolean hasRightJoin() {
        return joins.stream().anyMatch(join -> join.kind() == Join.Kind.RIGHT);
    }

    /** Whether a join shares columns that no table's {@link TableRef#using} lists. */
    public boolean hasNaturalJoin() {
        return joins.stream()
                .anyMatch(
                        join -> join.natural() || (!join.using().isEmpty() && !(join.right() instanceof TableFactor)));
    }

    /** Whether each ON belongs to the table just before it, and only that table can be padded with NULLs. */
    public boolean joinsLeftToRight() {
        boolean bushy = joins.stream()
                .anyMatch(join -> join.kind() != Join.Kind.COMMA && !(join.right() instanceof TableFactor));
        return !hasRightJoin() && !(bushy && hasOuterJoin());
    }
}
