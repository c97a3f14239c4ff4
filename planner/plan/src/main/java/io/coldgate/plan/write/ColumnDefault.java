package io.coldgate.plan.write;

import io.coldgate.core.mysql.ServerVersion;
import io.coldgate.core.table.Column;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.plan.constant.Constant;
import io.coldgate.sql.function.FunctionRegistry;
import io.coldgate.sql.function.SqlFunction;
import io.coldgate.sql.function.SqlFunction.Trait;
import io.coldgate.sql.function.SqlFunction.Volatility;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.Literal;
import io.coldgate.sql.tree.Expression.Unary;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Operator;
import org.jspecify.annotations.Nullable;

/**
 * What a column gets when a write gives it no value.
 *
 * @param constant the value, for {@link Source#CONSTANT}; OPAQUE if only the server can tell
 */
public record ColumnDefault(Source source, Constant constant) {
    /** Where the value comes from. */
    public enum Source {
        CONSTANT,
        CURRENT_TIMESTAMP,
        UUID
    }

    private static final ColumnDefault UNKNOWN = constant(Constant.Special.OPAQUE);

    /**
     * Reads a default as information_schema prints it. MariaDB prints each as SQL. MySQL prints a constant as its bare
     * text, and an expression as SQL with a backslash before each quote.
     */
    public static ColumnDefault of(Column column, @Nullable String printed, ServerVersion version) {
        if (printed == null || (version.mariaDb() && printed.equals("NULL"))) {
            boolean firstMember = column.type().family() == TypeFamily.ENUM && !column.nullable();
            return firstMember ? UNKNOWN : constant(Constant.Special.NULL);
        }
        Dialect dialect = new Dialect(version, "utf8mb4", false, true);
        Node value = Statement.ofExpression(
                        dialect.encode(version.mariaDb() ? printed : printed.replace("\\'", "'")), dialect)
                .root();
        if (column.type().family().hasDate() && isCurrentTimestamp(value)) {
            return new ColumnDefault(Source.CURRENT_TIMESTAMP, Constant.Special.OPAQUE);
        }
        if (isUuid(value)) {
            return new ColumnDefault(Source.UUID, Constant.Special.OPAQUE);
        }
        // information_schema escapes some characters, and prints a question mark for those that it cannot show.
        if (printed.contains("\\") || printed.contains("?") || column.type().family() == TypeFamily.BINARY) {
            return UNKNOWN;
        }
        if (!version.mariaDb()) {
            boolean maybeExpression = printed.contains("(") || printed.startsWith("`");
            return maybeExpression ? UNKNOWN : constant(AssignmentCast.string(printed));
        }
        if (value instanceof Literal text && text.isPlainString()) {
            return constant(AssignmentCast.string(dialect.decode(text.content())));
        }
        return isExactNumber(value) ? constant(AssignmentCast.string(printed)) : UNKNOWN;
    }

    private static ColumnDefault constant(Constant value) {
        return new ColumnDefault(Source.CONSTANT, value);
    }

    private static boolean isCurrentTimestamp(Node value) {
        SqlFunction function = value instanceof Call call ? FunctionRegistry.find(call) : null;
        return function != null
                && function.volatility() == Volatility.CLOCK
                && function.result() == TypeFamily.DATETIME
                && function.has(Trait.USES_TIME_ZONE);
    }

    private static boolean isUuid(Node value) {
        return WriteVolatility.isUuid(value)
                || (value instanceof Call call
                        && FunctionRegistry.has(call, Trait.RESPELLS_UUID)
                        && !call.arguments().isEmpty()
                        && isUuid(call.arguments().get(0)));
    }

    private static boolean isExactNumber(Node value) {
        Node digits = value instanceof Unary sign && sign.operator() == Operator.MINUS ? sign.operand() : value;
        return digits instanceof Literal number && number.isNumber() && number.kind() != Literal.Kind.DOUBLE;
    }
}
