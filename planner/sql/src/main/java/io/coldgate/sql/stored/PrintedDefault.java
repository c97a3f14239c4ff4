package io.coldgate.sql.stored;

import io.coldgate.sql.function.FunctionRegistry;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.Literal;
import io.coldgate.sql.tree.Expression.Unary;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Operator;
import java.util.List;
import java.util.OptionalInt;

/** Reads a column's default as information_schema prints it. MySQL prints a literal without quotes, so that is not SQL. */
public final class PrintedDefault {
    private PrintedDefault() {}

    /** Whether it is a literal, perhaps a negative one. */
    public static boolean isLiteral(String printed) {
        return isLiteral(ParsedSql.expression(printed).root());
    }

    static boolean isLiteral(Node value) {
        return value instanceof Literal
                || (value instanceof Unary sign
                        && sign.operator() == Operator.MINUS
                        && sign.operand() instanceof Literal number
                        && number.isNumber());
    }

    /** The fractional digits of CURRENT_TIMESTAMP; empty for any other default. */
    public static OptionalInt clockDigits(String printed) {
        if (!(ParsedSql.expression(printed).root() instanceof Call call)
                || !FunctionRegistry.isCurrentTimestamp(call)) {
            return OptionalInt.empty();
        }
        List<Expression> arguments = call.arguments();
        if (arguments.isEmpty()) {
            return OptionalInt.of(0);
        }
        return arguments.get(0) instanceof Literal digits && digits.kind() == Literal.Kind.INTEGER
                ? OptionalInt.of(Integer.parseInt(digits.value()))
                : OptionalInt.empty();
    }
}
