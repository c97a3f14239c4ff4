package io.coldgate.execution.write;

import static java.util.Objects.requireNonNull;

import io.coldgate.core.table.Column;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.plan.constant.Constant;
import io.coldgate.plan.constant.ConstantEvaluator;
import io.coldgate.plan.session.FieldType;
import io.coldgate.plan.session.Parameter;
import io.coldgate.plan.write.AssignmentCast;
import io.coldgate.plan.write.ColumnDefault;
import io.coldgate.plan.write.WriteStatement;
import io.coldgate.sql.function.FunctionRegistry;
import io.coldgate.sql.function.SqlFunction.Volatility;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Keyword;
import io.coldgate.sql.tree.Expression.Literal;
import io.coldgate.sql.tree.Expression.Placeholder;
import io.coldgate.sql.tree.Expression.Variable;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Opaque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The values that a statement's expressions and a table's defaults give to columns, as far as they can be known beforehand. */
final class AssignedValues {
    private static final int ASKED_AT_ONCE = 200;
    private static final Pattern FRACTION = Pattern.compile("-?\\d+[.e].*");

    private final StatementContext context;
    private final LockingProbes probes;
    private final Statement sql;
    private final Edits edits;
    private final StatementTransaction transaction;
    private final Map<Span, RawSql> pinned = new HashMap<>();

    /** @param edits takes the changes that make the statement write exactly the values that were found */
    AssignedValues(
            StatementContext context,
            LockingProbes probes,
            Statement sql,
            Edits edits,
            StatementTransaction transaction) {
        this.context = context;
        this.probes = probes;
        this.sql = sql;
        this.edits = edits;
        this.transaction = transaction;
    }

    /**
     * The values of expressions that use no column; OPAQUE for those that do.
     *
     * @param expressions null stands for the column's default
     * @param mayPin whether a volatile expression may be evaluated now, and replaced in the statement by its value
     */
    List<Constant> of(LiveTable table, Column column, List<@Nullable Expression> expressions, boolean mayPin) {
        ConstantEvaluator constants = new ConstantEvaluator(context, sql);
        Constant[] values = new Constant[expressions.size()];
        Map<Integer, RawSql> asked = new LinkedHashMap<>();
        Constant fallback = null;
        for (int i = 0; i < values.length; i++) {
            Expression expression = expressions.get(i);
            if (expression == null
                    || (expression instanceof Keyword keyword && keyword.word().equals("DEFAULT"))) {
                fallback = fallback == null ? defaultOf(table, column) : fallback;
                values[i] = fallback;
                continue;
            }
            Constant literal = constants.literal(expression);
            boolean known = literal == Constant.Special.NULL
                    || (literal != null && !AssignmentCast.of(column, literal).isEmpty());
            values[i] = known && literal != null ? literal : Constant.Special.OPAQUE;
            RawSql repeatable = known ? null : repeatable(expression, mayPin);
            if (repeatable != null) {
                asked.put(i, AssignmentCast.cast(column, repeatable));
            }
        }
        List<Integer> places = List.copyOf(asked.keySet());
        for (int from = 0; from < places.size(); from += ASKED_AT_ONCE) {
            List<Integer> some = places.subList(from, Math.min(places.size(), from + ASKED_AT_ONCE));
            List<List<Constant>> rows = constants.query(
                    some.stream()
                            .<RawSql>map(place -> requireNonNull(asked.get(place)))
                            .toList(),
                    RawSql.of("LIMIT 1"));
            for (int i = 0; rows != null && i < some.size(); i++) {
                Constant value = rows.get(0).get(i);
                // A string column takes as many of a float's digits as fit.
                boolean fitted = value instanceof Constant.Text text
                        && FRACTION.matcher(text.value()).matches()
                        && requireNonNull(expressions.get(some.get(i))).anyMatch(this::mayBeFloat);
                values[some.get(i)] = fitted ? Constant.Special.OPAQUE : value;
            }
        }
        return List.of(values);
    }

    private boolean mayBeFloat(Node node) {
        if (node instanceof Placeholder placeholder) {
            Parameter bound = context.parameter(placeholder.index());
            return bound != null && (bound.type() == FieldType.FLOAT || bound.type() == FieldType.DOUBLE);
        }
        return node instanceof Opaque || (node instanceof Literal number && number.kind() == Literal.Kind.DOUBLE);
    }

    /**
     * SQL that has the value that the statement will get, or null if there is none. An expression that could change
     * is evaluated once, into a variable that takes its place.
     */
    private @Nullable RawSql repeatable(Expression expression, boolean mayPin) {
        if (FunctionRegistry.calls(expression, Volatility.CLOCK)) {
            context.stopClock();
        }
        RawSql text = sql.text(expression);
        if (!probes.volatility().isVolatile(expression) && !WriteStatement.hasQuery(expression)) {
            return text;
        }
        if (!pinned.containsKey(expression.span())
                && mayPin
                && !expression.has(Variable.class)
                && context.tryDescribe(RawSql.format("DO %s", text)) != null) {
            transaction.open();
            transaction.mark();
            String name = context.overrides().freshVariable();
            RawSql variable = RawSql.of(name);
            context.overrides().set(name, "NULL", "NULL");
            context.run(probes.locked(RawSql.format("SET %s = %s", variable, text), false))
                    .close();
            edits.replace(expression, variable);
            pinned.put(expression.span(), variable);
        }
        return pinned.get(expression.span());
    }

    /** What {@code CURRENT_TIMESTAMP} gives the column in this statement. */
    Constant now(Column column) {
        context.stopClock();
        return evaluate(RawSql.format("NOW(%s)", column.type().scale()), column);
    }

    private Constant evaluate(RawSql expression, Column column) {
        List<List<Constant>> rows = new ConstantEvaluator(context, sql)
                .query(List.of(AssignmentCast.cast(column, expression)), RawSql.of("LIMIT 1"));
        return rows == null ? Constant.Special.OPAQUE : rows.get(0).get(0);
    }

    private Constant defaultOf(LiveTable table, Column column) {
        ColumnDefault fallback = ColumnDefault.of(
                column, table.defaults().get(column.name()), sql.dialect().version());
        return switch (fallback.source()) {
            case CONSTANT -> fallback.constant();
            case CURRENT_TIMESTAMP -> now(column);
            case UUID ->
                evaluate(
                        column.type().family() == TypeFamily.INTEGER ? RawSql.of("UUID_SHORT()") : RawSql.of("UUID()"),
                        column);
        };
    }
}
