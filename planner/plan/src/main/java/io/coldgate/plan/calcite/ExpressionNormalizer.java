package io.coldgate.plan.calcite;

import io.coldgate.core.value.TypeFamily;
import io.coldgate.plan.bind.Binding;
import io.coldgate.plan.bind.ExpressionTypes;
import io.coldgate.plan.bind.NameBinder;
import io.coldgate.plan.bind.OutputColumn;
import io.coldgate.plan.bind.TableColumn;
import io.coldgate.plan.bind.VolatilityCheck;
import io.coldgate.plan.calcite.MySqlOperators.Kind;
import io.coldgate.sql.function.FunctionRegistry;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryExpression;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Binary;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Expression.Exists;
import io.coldgate.sql.tree.Expression.InSubquery;
import io.coldgate.sql.tree.Expression.Is;
import io.coldgate.sql.tree.Expression.Literal;
import io.coldgate.sql.tree.Expression.Logical;
import io.coldgate.sql.tree.Expression.Quantified;
import io.coldgate.sql.tree.Expression.Row;
import io.coldgate.sql.tree.Expression.Star;
import io.coldgate.sql.tree.Expression.Subquery;
import io.coldgate.sql.tree.Expression.Unary;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Opaque;
import io.coldgate.sql.tree.Operator;
import io.coldgate.sql.tree.Window;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.calcite.sql.type.SqlTypeName;
import org.jspecify.annotations.Nullable;

/**
 * Writes the expressions of a {@link QueryShape}. Logic, comparisons, subqueries, the standard aggregates and windows are
 * Calcite's own. Everything else is a call of one of {@link MySqlOperators}, and a constant is known only by a number.
 */
final class ExpressionNormalizer {
    /** Bounds the time that planning takes. An alias counts again wherever it is used, and a star for each column. */
    private static final int MAX_NODES = 10_000;

    private final QueryNormalizer queries;
    private final QueryStructure structure;
    private final NameBinder names;
    private final ExpressionTypes types;
    private final VolatilityCheck volatility;
    private final List<Expression> restrictions = new ArrayList<>();

    /** Numbers for the texts that a shape leaves out, so that Calcite can still tell which expressions are equal. */
    private final Map<String, Integer> numbers = new HashMap<>();

    /** The blocks whose rows have been folded, at the place that is being written. */
    private final Map<QueryBlock, Grouping> grouped = new HashMap<>();

    /** The names that mean a column of a UNION's result. */
    private final Map<ColumnRef, String> resultColumns = new HashMap<>();

    private long nodes;

    ExpressionNormalizer(
            QueryNormalizer queries,
            QueryStructure structure,
            NameBinder names,
            ExpressionTypes types,
            VolatilityCheck volatility) {
        this.queries = queries;
        this.structure = structure;
        this.names = names;
        this.types = types;
        this.volatility = volatility;
    }

    List<Expression> restrictions() {
        return restrictions;
    }

    static boolean foldsRows(Node node) {
        return node instanceof Call call && call.window() == null && FunctionRegistry.callsAggregate(call);
    }

    /** From here to {@link #endGrouping}, the block's columns and aggregates are written as those of the grouping. */
    Grouping startGrouping(QueryBlock block, List<String> keys) {
        Grouping grouping = new Grouping("G" + structure.blocks().indexOf(block), keys);
        grouped.put(block, grouping);
        return grouping;
    }

    void endGrouping(QueryBlock block) {
        grouped.remove(block);
    }

    private <T> T beforeGrouping(QueryBlock block, Supplier<T> write) {
        Grouping grouping = grouped.remove(block);
        T written = write.get();
        if (grouping != null) {
            grouped.put(block, grouping);
        }
        return written;
    }

    /** The parts of a block's WHERE, ON or HAVING. Each counts once for every table that Calcite may move it towards. */
    List<String> conjuncts(@Nullable Expression clause, QueryBlock block) {
        if (clause == null) {
            return List.of();
        }
        List<Expression> conjuncts = clause.conjuncts();
        count((long) conjuncts.size() * Math.max(1, queries.scansBelow(block)));
        return conjuncts.stream().map(this::conjunct).toList();
    }

    /** A restriction hides its operators and values, so that statements which differ only in those share a plan. */
    private String conjunct(Expression conjunct) {
        if (conjunct.anyMatch(node -> node instanceof Subquery || FunctionRegistry.callsAggregate(node))) {
            return condition(conjunct);
        }
        List<Binding> bound = names.bindAll(conjunct);
        boolean oneColumn = bound.size() <= 1;
        List<TableRef> tables = bound.stream()
                .map(binding -> binding instanceof TableColumn column ? column.table() : null)
                .distinct()
                .toList();
        if (!oneColumn && (tables.size() > 1 || tables.get(0) == null)) {
            return condition(conjunct);
        }
        // A derived table's columns may come from both sides of an outer join, and so need not be NULL together.
        boolean strict = (oneColumn || tables.get(0).query() == null)
                && conjunct.all(ColumnRef.class).stream().allMatch(name -> names.bind(name) != null)
                && NullRejection.failsWithoutRow(conjunct);
        List<String> arguments = new ArrayList<>(List.of(Integer.toString(restrictions.size())));
        restrictions.add(conjunct);
        bound.forEach(binding -> arguments.add(value(binding)));
        return MySqlOperators.call(
                strict ? Kind.STRICT_RESTRICTION : Kind.RESTRICTION, SqlTypeName.BOOLEAN, "WHERE", arguments);
    }

    String output(OutputColumn output) {
        count(output.starred() != null ? 1 : 0);
        return output.starred() != null
                ? value(output.starred())
                : whole(output.item().expression());
    }

    /** An entry of a select list or a key, which may be a key of its block's grouping. */
    String whole(Expression expression) {
        QueryBlock block = structure.blockOf(expression);
        Grouping grouping = grouped.get(block);
        if (block != null
                && grouping != null
                && !expression.anyMatch(
                        node -> node instanceof Subquery || FunctionRegistry.callsAggregate(node) || isAlias(node))) {
            String plain = beforeGrouping(block, () -> value(expression));
            if (grouping.isKey(plain)) {
                return grouping.column(plain);
            }
        }
        return value(expression);
    }

    private boolean isAlias(Node node) {
        return node instanceof ColumnRef name && names.bind(name) instanceof OutputColumn;
    }

    /** A key that sorts the result of a UNION, which is the table {@code alias} with these columns. */
    String overResult(Expression key, String alias, List<String> columns) {
        if (NameBinder.position(key) > 0) {
            return alias + ".C" + (NameBinder.position(key) - 1);
        }
        for (ColumnRef name : key.own(ColumnRef.class)) {
            int place = IntStream.range(0, columns.size())
                    .filter(i -> columns.get(i).equalsIgnoreCase(name.name()))
                    .findFirst()
                    .orElseThrow(() -> new NoPlanException("its result is sorted by a column that it does not select"));
            resultColumns.put(name, alias + ".C" + place);
        }
        return value(key);
    }

    private Binding bind(ColumnRef name) {
        Binding binding = names.bind(name);
        if (binding == null) {
            throw new NoPlanException("a name is not that of a column");
        }
        return binding;
    }

    private String value(Binding binding) {
        if (binding instanceof OutputColumn output) {
            return output(output);
        }
        TableColumn column = (TableColumn) binding;
        Grouping grouping = grouped.get(column.table().block());
        return grouping == null ? queries.nameOf(column) : grouping.valueOf(queries.nameOf(column));
    }

    private String value(Expression typed) {
        count(1);
        Expression expression = typed.unwrapped();
        if (expression instanceof ColumnRef name) {
            String sorted = resultColumns.get(name);
            return sorted != null ? sorted : value(bind(name));
        }
        SqlTypeName type = MySqlTypes.nameOf(types.of(expression));
        if (volatility.isConstant(expression)) {
            return scalar(
                    type,
                    "CONSTANT",
                    List.of(number(structure.sql().text(expression).chars())));
        }
        if (expression instanceof Subquery subquery) {
            QueryExpression query = structure.queryOf(subquery);
            return (queries.width(query) == 1 ? "(" : "ARRAY(") + queries.query(query) + ")";
        }
        if (expression instanceof Call call && (call.window() != null || foldsRows(call))) {
            return call.window() != null ? windowed(call, call.window(), type) : aggregate(call, type);
        }
        return ExpressionTypes.isCondition(expression)
                ? scalar(type, "VALUE", List.of(condition(expression)))
                : scalar(type, nameOf(expression), operands(expression));
    }

    /** Calcite's time grows with the square of a select list's length. InnoDB's widest table, of 1,017 columns, fits. */
    void countList(int length) {
        count((long) length * length / 200);
    }

    private void count(long more) {
        nodes += more;
        if (nodes > MAX_NODES) {
            throw new NoPlanException("it has too many operators and operands");
        }
    }

    /** The expressions directly inside a node. A sequence's name and the star of COUNT(*) are none. */
    private List<String> operands(Node node) {
        if (node instanceof Call call && call.is("NEXTVAL", "LASTVAL", "SETVAL")) {
            return List.of();
        }
        List<String> operands = new ArrayList<>();
        for (Node child : node.children()) {
            boolean keyword = node instanceof Opaque && child instanceof ColumnRef name && names.bind(name) == null;
            if (child instanceof Expression operand && !(child instanceof Star) && !keyword) {
                operands.add(value(operand));
            } else if (!(child instanceof Window)) {
                operands.addAll(operands(child));
            }
        }
        return operands;
    }

    /** A value of unknown type that depends on whatever is not constant in the node. */
    String opaque(String name, Node node) {
        List<String> operands = node.all(Expression.class, part -> !(part instanceof Subquery)).stream()
                .filter(part ->
                        part instanceof Subquery || (part instanceof ColumnRef column && names.bind(column) != null))
                .map(this::value)
                .toList();
        return scalar(SqlTypeName.ANY, name, operands);
    }

    /** Tells apart the operations that take the same operands. No text of the client's gets into a shape. */
    private String nameOf(Expression expression) {
        if (expression instanceof Call call) {
            return FunctionRegistry.find(call) != null
                    ? call.builtinName()
                    : "FUNCTION " + number(call.schema() + "." + call.name());
        } else if (expression instanceof Binary binary) {
            return binary.operator().name();
        } else if (expression instanceof Unary unary) {
            return unary.operator().name();
        } else if (expression instanceof Logical logical) {
            return logical.operator().name();
        }
        // The words between the operands are what sets it apart.
        Edits words = new Edits(structure.sql());
        expression.children().stream()
                .filter(Expression.class::isInstance)
                .forEach(child -> words.replace(child, RawSql.EMPTY));
        return expression.getClass().getSimpleName() + " "
                + number(words.render(expression).chars());
    }

    private String number(String text) {
        return numbers.computeIfAbsent(text, unused -> numbers.size()).toString();
    }

    private String aggregate(Call call, SqlTypeName type) {
        QueryBlock block = structure.blockOf(call);
        Grouping grouping = grouped.get(block);
        List<Binding> columns = names.bindAll(call);
        if (block == null
                || grouping == null
                || (!columns.isEmpty()
                        && columns.stream().noneMatch(column -> blockOf(column).equals(block)))) {
            throw new NoPlanException("an aggregate belongs to an outer query");
        }
        List<String> operands = beforeGrouping(block, () -> operands(call));
        String distinct = call.distinct() ? "DISTINCT " : "";
        if (call.is("COUNT")) {
            boolean rows = !call.distinct()
                    && (operands.isEmpty()
                            || (call.arguments().get(0) instanceof Literal literal && literal.isNumber()));
            return grouping.column("COUNT(" + distinct + (rows ? "*" : String.join(", ", operands)) + ")");
        }
        if (call.is("SUM", "AVG", "MIN", "MAX") && operands.size() == 1) {
            boolean converted =
                    call.is("SUM", "AVG") && !isNumber(types.of(call.arguments().get(0)));
            return grouping.column(call.builtinName() + "(" + distinct
                    + (converted ? scalar(type, "NUMBER", operands) : operands.get(0)) + ")");
        }
        return grouping.column(MySqlOperators.call(Kind.AGGREGATE, type, distinct + call.builtinName(), operands));
    }

    private static QueryBlock blockOf(Binding binding) {
        return binding instanceof OutputColumn output
                ? output.block()
                : ((TableColumn) binding).table().block();
    }

    private static boolean isNumber(@Nullable TypeFamily family) {
        return family != null && MySqlTypes.comparable(family, TypeFamily.INTEGER);
    }

    /** A frame is part of the function's name, since Calcite wants its distances as literals. */
    private String windowed(Call call, Window over, SqlTypeName type) {
        List<Window.Definition> definitions = Stream.ofNullable(structure.blockOf(call))
                .flatMap(block -> block.select().windows().stream())
                .toList();
        List<String> partition = new ArrayList<>();
        List<String> order = new ArrayList<>();
        String name = nameOf(call);
        Window window = over;
        for (int level = 0; window != null && level <= definitions.size(); level++) {
            window.partitionBy().forEach(key -> partition.add(value(key)));
            window.orderBy().forEach(key -> order.add(value(key.expression()) + (key.descending() ? " DESC" : "")));
            name += window.frame() == null
                    ? ""
                    : " FRAME " + number(structure.sql().text(window.frame()).chars());
            String base = window.base();
            window = definitions.stream()
                    .filter(each -> each.name().equalsIgnoreCase(base))
                    .map(Window.Definition::window)
                    .findFirst()
                    .orElse(null);
        }
        return MySqlOperators.call(Kind.AGGREGATE, type, name, operands(call)) + " OVER ("
                + (partition.isEmpty() ? "" : "PARTITION BY " + String.join(", ", partition))
                + (order.isEmpty() ? "" : " ORDER BY " + String.join(", ", order)) + ")";
    }

    private String condition(Expression typed) {
        count(1);
        Expression condition = typed.unwrapped();
        if (!ExpressionTypes.isCondition(condition) || volatility.isConstant(condition)) {
            return truth(value(condition));
        } else if (condition instanceof Logical logical && logical.operator() != Operator.XOR) {
            return joined(
                    logical.operands().stream().map(this::condition).toList(),
                    logical.operator().sql());
        } else if (condition instanceof Unary negation) {
            return "(NOT " + condition(negation.operand()) + ")";
        } else if (condition instanceof Exists exists) {
            return "EXISTS (" + queries.query(structure.queryOf(exists.subquery())) + ")";
        } else if (condition instanceof InSubquery in) {
            return quantified(in.subject(), in.negated() ? "NOT IN" : "IN", in.subquery());
        } else if (condition instanceof Quantified each && !(each.subject().unwrapped() instanceof Row)) {
            return quantified(each.subject(), each.operator().sql() + (each.all() ? " ALL" : " SOME"), each.subquery());
        } else if (condition instanceof Is is && is.negated() && is.value() == Literal.Kind.NULL) {
            // IS NULL is not Calcite's, since on MySQL it can find a zero date or the last id.
            return "(" + value(is.subject()) + " IS NOT NULL)";
        } else if (condition instanceof Binary binary && isPlainComparison(binary)) {
            return binary.operator() == Operator.EQUAL
                            && binary.left().unwrapped() instanceof ColumnRef left
                            && binary.right().unwrapped() instanceof ColumnRef right
                            && queries.comparisons().areInterchangeable(names.bind(left), names.bind(right))
                    ? equality(value(left), value(right))
                    : "(" + value(binary.left()) + " " + binary.operator().sql() + " " + value(binary.right()) + ")";
        }
        return scalar(SqlTypeName.BOOLEAN, nameOf(condition), operands(condition));
    }

    private boolean isPlainComparison(Binary binary) {
        return binary.operator().isComparison()
                && binary.operator() != Operator.NULL_SAFE_EQUAL
                && Stream.of(binary.left(), binary.right())
                        .noneMatch(side -> side.unwrapped() instanceof Row
                                || (side.unwrapped() instanceof Subquery subquery
                                        && queries.width(structure.queryOf(subquery)) > 1))
                && MySqlTypes.comparable(types.of(binary.left()), types.of(binary.right()));
    }

    private String quantified(Expression subject, String operator, Subquery subquery) {
        QueryExpression query = structure.queryOf(subquery);
        List<Expression> entries = subject.unwrapped() instanceof Row row ? row.items() : List.of(subject);
        List<String> values = new ArrayList<>();
        for (Expression entry : entries) {
            boolean comparable = MySqlTypes.comparable(types.of(entry), types.of(query, values.size()));
            values.add(comparable ? value(entry) : untyped(value(entry)));
        }
        return "((" + String.join(", ", values) + ") " + operator + " (" + queries.query(query) + "))";
    }

    /** The condition that USING or NATURAL puts on one column of each side. */
    String equal(@Nullable TableColumn left, @Nullable TableColumn right) {
        if (left == null || right == null) {
            throw new NoPlanException("a column in USING was not found");
        }
        if (queries.comparisons().areInterchangeable(left, right)) {
            return equality(value(left), value(right));
        }
        return MySqlTypes.comparable(types.of(left), types.of(right))
                ? "(" + value(left) + " = " + value(right) + ")"
                : scalar(SqlTypeName.BOOLEAN, Operator.EQUAL.name(), List.of(value(left), value(right)));
    }

    private static String equality(String left, String right) {
        return MySqlOperators.call(Kind.EQUALITY, SqlTypeName.BOOLEAN, Operator.EQUAL.name(), List.of(left, right));
    }

    /** In balanced parentheses, since Calcite recurses once for each operand of a chain. */
    static String joined(List<String> conditions, String operator) {
        int half = conditions.size() / 2;
        return half == 0
                ? conditions.get(0)
                : "(" + joined(conditions.subList(0, half), operator) + " " + operator + " "
                        + joined(conditions.subList(half, conditions.size()), operator) + ")";
    }

    static String truth(String value) {
        return scalar(SqlTypeName.BOOLEAN, "TRUTH", List.of(value));
    }

    static String untyped(String value) {
        return scalar(SqlTypeName.ANY, "VALUE", List.of(value));
    }

    private static String scalar(SqlTypeName type, String name, List<String> operands) {
        return MySqlOperators.call(Kind.SCALAR, type, name, operands);
    }
}
