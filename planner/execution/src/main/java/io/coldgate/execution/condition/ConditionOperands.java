package io.coldgate.execution.condition;

import static java.util.Objects.requireNonNull;

import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.plan.session.FieldType;
import io.coldgate.sql.function.FunctionRegistry;
import io.coldgate.sql.function.SqlFunction.Volatility;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Expression.Literal;
import io.coldgate.sql.tree.Expression.Row;
import io.coldgate.sql.tree.Expression.Star;
import io.coldgate.sql.tree.Expression.Subquery;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Query.SelectItem;
import io.coldgate.sql.tree.Query.WithQuery;
import io.coldgate.sql.tree.TableExpression;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;

/** Asks the server for the types of the operands in a job's condition, and for some of their values. */
final class ConditionOperands {
    /** The kinds of value that MySQL compares without converting them. */
    enum Kind {
        NUMBER,
        DATE,
        DATETIME,
        TIME,
        TEXT,
        /** Also an operand that the server cannot evaluate by itself. */
        OTHER;

        boolean hasDate() {
            return this == DATE || this == DATETIME;
        }

        private static Kind of(String type) {
            return switch (FieldType.family(JobSession.fieldType(type))) {
                case INTEGER, DECIMAL, FLOAT, DOUBLE, BIT, YEAR -> NUMBER;
                case DATE -> DATE;
                case DATETIME, TIMESTAMP -> DATETIME;
                case TIME -> TIME;
                case TEXT -> TEXT;
                default -> OTHER;
            };
        }
    }

    /**
     * One side of a comparison.
     *
     * @param values some of them as text, without NULLs
     */
    record Operand(Expression expression, String text, Kind kind, boolean constant, List<String> values) {
        /** Whether it has a function such as NOW, or UNIX_TIMESTAMP with or without an argument. */
        boolean readsClock() {
            return expression.all(Call.class).stream()
                    .map(FunctionRegistry::find)
                    .anyMatch(function -> function != null && function.volatility() == Volatility.CLOCK);
        }
    }

    private final DbConnection db;
    private final QueryStructure structure;
    private final Statement sql;
    private final QueryBlock root;
    private final List<String> samples;
    private final List<ConditionTerm> terms;
    private final IdentityHashMap<Expression, Operand> known = new IdentityHashMap<>();

    /**
     * @param structure of {@code SELECT 1 FROM table WHERE condition}
     * @param samples clauses from FROM on, which each give some of the table's rows
     */
    ConditionOperands(DbConnection db, QueryStructure structure, List<String> samples) {
        this.db = db;
        this.structure = structure;
        this.sql = structure.sql();
        this.root = structure.blocks().get(0);
        this.samples = samples;
        this.terms = ConditionTerm.allOf(sql, condition());
    }

    Expression condition() {
        return requireNonNull(root.select().where());
    }

    List<ConditionTerm> terms() {
        return terms;
    }

    /** The values that an operand stands for: those of a row such as {@code (a, b)}, a subquery's columns, or itself. */
    List<Expression> parts(Expression operand) {
        Expression bare = operand.unwrapped();
        if (bare instanceof Row row) {
            return row.items();
        }
        List<QueryBlock> blocks = bare instanceof Subquery subquery && !(subquery.query() instanceof WithQuery)
                ? structure.queryOf(subquery).blocks()
                : List.of();
        return blocks.isEmpty()
                ? List.of(bare)
                : blocks.get(0).select().items().stream()
                        .map(SelectItem::expression)
                        .toList();
    }

    Operand of(Expression expression) {
        return known.computeIfAbsent(expression, this::read);
    }

    private Operand read(Expression operand) {
        String text = text(operand);
        // A list may have thousands of literals, which are not worth a query each.
        if (operand instanceof Literal literal && literal.isPlainString()) {
            return new Operand(
                    operand, text, Kind.TEXT, true, List.of(sql.dialect().decode(literal.content())));
        }
        if (operand instanceof Literal literal
                && (literal.isNumber() || (literal.kind() == Literal.Kind.HEX && text.startsWith("0x")))) {
            return new Operand(operand, text, Kind.NUMBER, true, List.of(text));
        }
        boolean constant = !operand.anyMatch(node -> node instanceof ColumnRef
                || node instanceof Star
                || node instanceof Subquery
                || FunctionRegistry.callsAggregate(node));
        try {
            String value = constant ? text : inScope(operand);
            Kind kind = db.list(
                            "SELECT (SELECT " + value + " FROM "
                                    + text(requireNonNull(root.select().from())) + " WHERE FALSE)",
                            row -> Kind.of(row.getMetaData().getColumnTypeName(1)))
                    .get(0);
            String start = "LEFT(" + value + ", 40)";
            List<String> values = constant ? select(start, List.of("")) : sampled(start, operand);
            return new Operand(operand, text, kind, constant, values);
        } catch (DatabaseException e) {
            if (e.unreachable() || e.contended()) {
                throw e;
            }
            return new Operand(operand, text, Kind.OTHER, false, List.of());
        }
    }

    /** From the rows for which the operand matters. If the samples have none, their other rows show what it is like. */
    private List<String> sampled(String value, Expression operand) {
        String guard = terms.stream()
                .filter(term -> term.expression().contains(operand))
                .map(term -> sql.dialect().decode(term.guard()))
                .findFirst()
                .orElse("");
        if (guard.isEmpty()) {
            return select(value, samples);
        }
        List<String> guarded = select("IF(" + guard + ", " + value + ", NULL)", samples);
        return guarded.isEmpty()
                ? select(value, samples).stream().filter(one -> !one.isEmpty()).toList()
                : guarded;
    }

    private List<String> select(String value, List<String> sources) {
        return sources.stream()
                .flatMap(rows -> db.strings("SELECT " + value + rows).stream())
                .filter(Objects::nonNull)
                .toList();
    }

    /** The operand inside the subqueries whose tables it may use. */
    private String inScope(Expression operand) {
        String value = text(operand);
        for (QueryBlock block = structure.blockOf(operand);
                block != null && !block.equals(root);
                block = block.outer()) {
            TableExpression from = block.select().from();
            if (from != null) {
                value = "(SELECT " + value + " FROM " + text(from) + " LIMIT 1)";
            }
        }
        return value;
    }

    String text(Node node) {
        return sql.dialect().decode(sql.text(node));
    }
}
