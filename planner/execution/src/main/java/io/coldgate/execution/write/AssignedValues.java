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
import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.lexer.Token;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The values that a statement's expressions and a table's defaults give to columns, as far as they can be known beforehand. */
final class AssignedValues {
    private static final int ASKED_AT_ONCE = 200;

    private final StatementContext execution;
    private final LockingProbes probes;
    private final Statement sql;
    private final Edits edits;
    private final StatementTransaction enclosure;
    private final Map<Span, String> pinned = new HashMap<>();

    /** @param edits takes the changes that make the statement write exactly the values that were found */
    AssignedValues(
            StatementContext execution,
            LockingProbes probes,
            Statement sql,
            Edits edits,
            StatementTransaction enclosure) {
        this.execution = execution;
        this.probes = probes;
        this.sql = sql;
        this.edits = edits;
        this.enclosure = enclosure;
    }

    /** The values of expressions that use no column; OPAQUE for those that do. Null stands for the column's default. */
    List<Constant> of(LiveTable table, Column column, List<@Nullable Span> expressions, boolean mayPin) {
        ConstantEvaluator constants = new ConstantEvaluator(execution, sql);
        Constant[] values = new Constant[expressions.size()];
        Map<Integer, String> asked = new LinkedHashMap<>();
        Constant fallback = null;
        for (int i = 0; i < values.length; i++) {
            Span span = expressions.get(i);
            if (span == null || (span.size() == 1 && sql.is(span.from(), "DEFAULT"))) {
                fallback = fallback == null ? defaultOf(table, column) : fallback;
                values[i] = fallback;
                continue;
            }
            Constant literal = constants.literal(sql.expressionAt(span));
            boolean known = literal == Constant.Special.NULL
                    || (literal != null && !AssignmentCast.of(column, literal).isEmpty());
            values[i] = known && literal != null ? literal : Constant.Special.OPAQUE;
            String steady = known ? null : steady(span, mayPin);
            if (steady != null) {
                asked.put(i, AssignmentCast.cast(column, steady));
            }
        }
        List<Integer> places = List.copyOf(asked.keySet());
        for (int from = 0; from < places.size(); from += ASKED_AT_ONCE) {
            List<Integer> some = places.subList(from, Math.min(places.size(), from + ASKED_AT_ONCE));
            List<List<Constant>> rows = constants.query(
                    some.stream()
                            .<String>map(place -> requireNonNull(asked.get(place)))
                            .toList(),
                    "LIMIT 1");
            for (int i = 0; rows != null && i < some.size(); i++) {
                Constant value = rows.get(0).get(i);
                // A string column takes as many of a float's digits as fit.
                boolean fitted = value instanceof Constant.Text text
                        && text.value().matches("-?\\d+[.e].*")
                        && hasFloat(requireNonNull(expressions.get(some.get(i))));
                values[some.get(i)] = fitted ? Constant.Special.OPAQUE : value;
            }
        }
        return List.of(values);
    }

    private boolean hasFloat(Span span) {
        return span.indexes().mapToObj(sql::get).anyMatch(token -> {
            Parameter bound = token.kind() == Token.Kind.PARAMETER ? execution.parameter(token) : null;
            return bound != null
                    ? bound.type() == FieldType.FLOAT || bound.type() == FieldType.DOUBLE
                    : token.kind() == Token.Kind.NUMBER && token.text().matches("[\\d.]+[eE].*");
        });
    }

    /** SQL that has the value that the statement will get. What could change is evaluated once, into a variable. */
    private @Nullable String steady(Span span, boolean mayPin) {
        if (sql.has(span, Keywords.CLOCK)) {
            execution.stopClock();
        }
        if (!probes.isVolatile(span) && !sql.has(span, Set.of("SELECT"))) {
            return sql.text(span);
        }
        if (!pinned.containsKey(span)
                && mayPin
                && span.indexes().noneMatch(i -> sql.get(i).kind() == Token.Kind.VARIABLE)
                && execution.tryDescribe("DO " + sql.text(span)) != null) {
            enclosure.open();
            enclosure.mark();
            String variable = execution.overrides().freshVariable();
            execution.overrides().set(variable, "NULL", "NULL");
            execution
                    .run(probes.locked("SET " + variable + " = " + sql.text(span), false))
                    .close();
            edits.replace(span, variable);
            pinned.put(span, variable);
        }
        return pinned.get(span);
    }

    /** What {@code CURRENT_TIMESTAMP} gives the column in this statement. */
    Constant now(Column column) {
        execution.stopClock();
        return evaluate("NOW(" + column.type().scale() + ")", column);
    }

    private Constant evaluate(String expression, Column column) {
        List<List<Constant>> rows = new ConstantEvaluator(execution, sql)
                .query(List.of(AssignmentCast.cast(column, expression)), "LIMIT 1");
        return rows == null ? Constant.Special.OPAQUE : rows.get(0).get(0);
    }

    /** MariaDB prints a default as SQL. MySQL prints an expression as SQL, and a constant as its text. */
    private Constant defaultOf(LiveTable table, Column column) {
        String text = table.defaults().get(column.name());
        boolean mariaDb = sql.dialect().version().mariaDb();
        if (text == null || (mariaDb && text.equals("NULL"))) {
            return column.type().family() == TypeFamily.ENUM && !column.nullable()
                    ? Constant.Special.OPAQUE
                    : Constant.Special.NULL;
        }
        if (column.type().family().hasDate() && text.matches("(?i)(current_timestamp|now)(\\(\\d?\\))?")) {
            return now(column);
        }
        if (text.matches("(?i)(uuid_to_bin\\(|unhex\\(replace\\(|replace\\()?(uuid|uuid_short|sys_guid)\\(\\).*")) {
            return evaluate(column.type().family() == TypeFamily.INTEGER ? "UUID_SHORT()" : "UUID()", column);
        }
        String plain = mariaDb ? text.replaceFirst("(?s)^'([^']*)'$", "$1") : text;
        boolean constant = mariaDb ? !plain.equals(text) || text.matches("-?[\\d.]+") : !text.contains("(");
        return constant
                        && !plain.contains("\\")
                        && !plain.contains("?")
                        && column.type().family() != TypeFamily.BINARY
                ? AssignmentCast.string(plain)
                : Constant.Special.OPAQUE;
    }
}
