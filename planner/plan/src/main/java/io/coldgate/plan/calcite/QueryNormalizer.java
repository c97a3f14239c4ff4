package io.coldgate.plan.calcite;

import static java.util.stream.Collectors.joining;

import io.coldgate.plan.bind.ExpressionTypes;
import io.coldgate.plan.bind.NameBinder;
import io.coldgate.plan.bind.OutputColumn;
import io.coldgate.plan.bind.TableColumn;
import io.coldgate.plan.bind.VolatilityCheck;
import io.coldgate.sql.function.FunctionRegistry;
import io.coldgate.sql.function.SqlFunction;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryExpression;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.Literal;
import io.coldgate.sql.tree.Expression.Subquery;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Opaque;
import io.coldgate.sql.tree.Query;
import io.coldgate.sql.tree.Query.NestedQuery;
import io.coldgate.sql.tree.Query.OrderKey;
import io.coldgate.sql.tree.Query.Select;
import io.coldgate.sql.tree.Query.SetOperation;
import io.coldgate.sql.tree.Query.Tail;
import io.coldgate.sql.tree.Query.WithClause;
import io.coldgate.sql.tree.Query.WithQuery;
import io.coldgate.sql.tree.TableExpression;
import io.coldgate.sql.tree.TableExpression.DerivedTable;
import io.coldgate.sql.tree.TableExpression.Dual;
import io.coldgate.sql.tree.TableExpression.Join;
import io.coldgate.sql.tree.TableExpression.NamedTable;
import io.coldgate.sql.tree.TableExpression.NestedTables;
import io.coldgate.sql.tree.TableExpression.TableFunction;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;

/** Writes a bound query as a {@link QueryShape}: its blocks, joins and set operations, with stars and USING spelt out. */
final class QueryNormalizer {
    /** Keeps conditions from passing a block whose rows depend on which others there are. Its value is never needed. */
    private static final String LIMITED = " FETCH NEXT ? ROWS ONLY";

    /** Calcite copies a CTE for each use, so a few lines can name more tables than it should be given. */
    private static final int MAX_SCANS = 500;

    private final QueryStructure structure;
    private final NameBinder names;

    private final VolatilityCheck volatility;
    private final ComparisonTypes comparisons;
    private final ExpressionNormalizer expressions;
    private final List<TableRef> tables;
    private final List<QueryExpression> ctes = new ArrayList<>();

    QueryNormalizer(QueryStructure structure, NameBinder names, ExpressionTypes types, VolatilityCheck volatility) {
        this.structure = structure;
        this.names = names;

        this.volatility = volatility;
        this.comparisons = new ComparisonTypes(names);
        this.tables = structure.tables().toList();
        this.expressions = new ExpressionNormalizer(this, structure, names, types, volatility);
    }

    /** Throws {@link NoPlanException} for a query that cannot be written. */
    QueryShape shape() {
        if (scans(structure.root().node(), new ArrayDeque<>(), 0) > MAX_SCANS) {
            throw new NoPlanException("it reads more than " + MAX_SCANS + " tables");
        }
        String sql = structure.root().node() instanceof Query
                ? query(structure.root())
                : "SELECT " + expressions.opaque("SET", structure.root().node());
        return new QueryShape(sql, tables.stream().map(this::fields).toList());
    }

    /** The statement's tables, by their numbers in the shape. */
    List<TableRef> tables() {
        return tables;
    }

    ComparisonTypes comparisons() {
        return comparisons;
    }

    /** The conditions that are restrictions in the shape, by their numbers there. */
    List<Expression> restrictions() {
        return expressions.restrictions();
    }

    /** How many times the block's FROM clause reads a table. */
    int scansBelow(QueryBlock block) {
        TableExpression from = block.select().from();
        return from == null ? 0 : scans(from, new ArrayDeque<>(), 0);
    }

    private int scans(Node query, Deque<QueryExpression> open, int counted) {
        int count = counted;
        for (TableRef table : tables) {
            QueryExpression cte = table.node() instanceof NamedTable ? table.query() : null;
            if (count <= MAX_SCANS && query.contains(table.node())) {
                count++;
                if (cte != null && !open.contains(cte)) {
                    open.push(cte);
                    count = scans(cte.node(), open, count);
                    open.pop();
                }
            }
        }
        return count;
    }

    private List<QueryShape.Field> fields(TableRef table) {
        return table.query() != null
                ? List.of()
                : names.tables().of(table).stream()
                        .map(column -> new QueryShape.Field(column.family(), column.archived()))
                        .toList();
    }

    String nameOf(TableColumn column) {
        return "T" + tables.indexOf(column.table()) + ".C" + column.position();
    }

    static String selectList(List<String> columns) {
        return IntStream.range(0, columns.size())
                .mapToObj(i -> columns.get(i) + " AS C" + i)
                .collect(joining(", "));
    }

    String query(QueryExpression query) {
        return operand((Query) query.node(), query);
    }

    /** How many columns the query gives. */
    int width(QueryExpression query) {
        return names.tables().names(query).size();
    }

    private String operand(Query node, QueryExpression query) {
        if (node instanceof Select select) {
            return block(Objects.requireNonNull(structure.blockOf(select)));
        }
        if (node instanceof WithQuery with) {
            return with(with.with()) + operand(with.body(), query);
        }
        String rows;
        if (node instanceof SetOperation operation) {
            rows = "(" + operand(operation.operands().get(0), query) + ")";
            for (int i = 0; i < operation.operators().size(); i++) {
                rows += " " + operation.operators().get(i) + " ("
                        + operand(operation.operands().get(i + 1), query) + ")";
            }
        } else if (node instanceof NestedQuery nested) {
            rows = operand(nested.inner(), query);
        } else {
            String value = expressions.opaque("VALUES", node);
            rows = "SELECT " + selectList(Collections.nCopies(width(query), value)) + " FROM "
                    + CalcitePlanner.UNKNOWN_ROWS;
        }
        Tail tail = node.tail();
        if (tail.isEmpty()) {
            return rows;
        }
        List<String> columns = names.tables().names(query);
        List<String> keys = tail.orderBy().stream()
                .map(key -> expressions.overResult(key.expression(), "R", columns) + (key.descending() ? " DESC" : ""))
                .toList();
        expressions.countList(columns.size() + keys.size());
        return "SELECT * FROM (" + rows + ") AS R" + orderBy(keys) + (mustKeepOrder(tail) ? LIMITED : "");
    }

    /** Calcite drops an inner ORDER BY that has no limit, and would lose the scans of a subquery among its keys. */
    private static boolean mustKeepOrder(Tail tail) {
        return tail.limit() != null || tail.orderBy().stream().anyMatch(key -> key.has(Subquery.class));
    }

    private String with(WithClause with) {
        List<QueryExpression> declared = with.tables().stream()
                .map(cte -> structure.queryOf(cte.subquery()))
                .toList();
        ctes.addAll(declared);
        boolean recursive = declared.stream().anyMatch(QueryExpression::isRecursive);
        return declared.stream()
                .map(cte -> "W" + ctes.indexOf(cte) + " AS (" + query(cte) + ")")
                .collect(joining(", ", recursive ? "WITH RECURSIVE " : "WITH ", " "));
    }

    private String block(QueryBlock block) {
        Select select = block.select();
        String from = select.from() == null ? from(new Dual(select.span()), block) : from(select.from(), block);
        List<String> conditions = new ArrayList<>(expressions.conjuncts(select.where(), block));
        Grouping grouping = null;
        if (!select.groupBy().isEmpty() || select.own(Call.class).stream().anyMatch(ExpressionNormalizer::foldsRows)) {
            List<String> keys = select.groupBy().stream()
                    .map(key -> key(key.expression(), block))
                    .toList();
            grouping = expressions.startGrouping(block, keys);
        }
        List<String> outputs = outputs(block);
        List<String> having = expressions.conjuncts(select.having(), block);
        List<OrderKey> order = select.orderBy().stream()
                .filter(key -> !isNull(key.expression()))
                .toList();
        List<String> keys =
                order.stream().map(key -> key(key.expression(), block)).toList();
        expressions.endGrouping(block);
        expressions.countList(outputs.size() + keys.size());
        if (grouping != null) {
            from = grouping.table(" FROM " + from + where(conditions), select.rollup());
            expressions.countList(grouping.width());
            conditions.clear();
        }
        boolean needsEveryRow = volatility.isVolatile(select)
                || select.own(Opaque.class).stream().anyMatch(QueryNormalizer::mayReadOtherRows);
        having.forEach(condition -> conditions.add(needsEveryRow ? ExpressionNormalizer.truth(condition) : condition));
        boolean limited = needsEveryRow
                || mustKeepOrder(select.tail())
                || !select.tail().locks().isEmpty();
        return sorted(select.distinct(), outputs, " FROM " + from + where(conditions), order, keys)
                + (limited ? LIMITED : "");
    }

    /** Unknown syntax may hide a window or an aggregate. Either needs a call, and an opaque node lists its calls. */
    private static boolean mayReadOtherRows(Opaque opaque) {
        return opaque.hidesQuery()
                || opaque.own(Call.class).stream()
                        .map(FunctionRegistry::find)
                        .anyMatch(function -> function == null || function.kind() != SqlFunction.Kind.SCALAR);
    }

    /** Where a UNION may change a column's type, Calcite is told that it is unknown. No restriction reaches a table through it. */
    private List<String> outputs(QueryBlock block) {
        List<OutputColumn> outputs = names.tables().outputs(block);
        if (outputs.isEmpty()) {
            throw new NoPlanException("the columns behind a * are not known");
        }
        QueryExpression query = block.query();
        return IntStream.range(0, outputs.size())
                .mapToObj(i -> {
                    String value = expressions.output(outputs.get(i));
                    return query.only() != null || comparisons.keepsType(query, i)
                            ? value
                            : ExpressionNormalizer.untyped(value);
                })
                .toList();
    }

    /** MySQL lets DISTINCT rows be sorted by what is not selected, and takes that from any one of the equal rows. */
    private static String sorted(
            boolean distinct, List<String> outputs, String rows, List<OrderKey> order, List<String> keys) {
        List<String> columns = new ArrayList<>(outputs);
        List<String> sortKeys = new ArrayList<>();
        for (int i = 0; i < keys.size(); i++) {
            if (!columns.contains(keys.get(i))) {
                columns.add(keys.get(i));
            }
            int place = columns.indexOf(keys.get(i));
            String key = place < outputs.size()
                    ? Integer.toString(place + 1)
                    : distinct ? "ANY_VALUE(D.C" + place + ")" : keys.get(i);
            sortKeys.add(key + (order.get(i).descending() ? " DESC" : ""));
        }
        if (!distinct || columns.size() == outputs.size()) {
            return (distinct ? "SELECT DISTINCT " : "SELECT ") + selectList(outputs) + rows + orderBy(sortKeys);
        }
        String selected =
                IntStream.range(0, outputs.size()).mapToObj(i -> "D.C" + i).collect(joining(", "));
        return "SELECT " + selected + " FROM (SELECT " + selectList(columns) + rows + ") AS D GROUP BY " + selected
                + orderBy(sortKeys);
    }

    private String key(Expression key, QueryBlock block) {
        OutputColumn output = names.outputAt(key, block);
        return output != null ? expressions.output(output) : expressions.whole(key);
    }

    private static boolean isNull(Expression key) {
        return key instanceof Literal literal && literal.kind() == Literal.Kind.NULL;
    }

    private static String orderBy(List<String> keys) {
        return keys.isEmpty() ? "" : " ORDER BY " + String.join(", ", keys);
    }

    private static String where(List<String> conditions) {
        return conditions.isEmpty() ? "" : " WHERE " + ExpressionNormalizer.joined(conditions, "AND");
    }

    private String from(TableExpression part, QueryBlock block) {
        if (part instanceof NestedTables nested) {
            return from(nested.inner(), block);
        }
        if (part instanceof Dual) {
            return "(VALUES (0)) AS DUAL";
        }
        return part instanceof Join join
                ? join(join, block)
                : table(block.tablesIn(part).get(0));
    }

    private String join(Join join, QueryBlock block) {
        String left = from(join.left(), block);
        String right = from(join.right(), block);
        List<String> conditions = new ArrayList<>(expressions.conjuncts(join.on(), block));
        for (String shared : names.tables().sharedNames(join, block)) {
            conditions.add(expressions.equal(
                    names.column(shared, join.left(), block), names.column(shared, join.right(), block)));
        }
        return left + (join.isOuter() ? " " + join.kind() : "") + " JOIN "
                + (join.right().own(Join.class).isEmpty() ? right : "(" + right + ")") + " ON "
                + (conditions.isEmpty() ? "TRUE" : ExpressionNormalizer.joined(conditions, "AND"));
    }

    private String table(TableRef table) {
        String name = "T" + tables.indexOf(table);
        QueryExpression query = table.query();
        if (table.node() instanceof TableFunction function) {
            return "LATERAL (SELECT * FROM " + name + " WHERE "
                    + ExpressionNormalizer.truth(expressions.opaque("TABLE", function.call())) + ") AS " + name;
        }
        if (query == null) {
            return name;
        }
        return table.node() instanceof DerivedTable derived
                ? (derived.lateral() ? "LATERAL (" : "(") + query(query) + ") AS " + name
                : "W" + ctes.indexOf(query) + " AS " + name;
    }
}
