package io.coldgate.sql.parser;

import io.coldgate.sql.lexer.Token;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.PreparedCommand.Deallocate;
import io.coldgate.sql.tree.PreparedCommand.Execute;
import io.coldgate.sql.tree.PreparedCommand.ExecuteImmediate;
import io.coldgate.sql.tree.PreparedCommand.ExecuteNamed;
import io.coldgate.sql.tree.PreparedCommand.Prepare;
import java.util.List;
import java.util.Set;

/**
 * Parses PREPARE, EXECUTE and DEALLOCATE. Unknown syntax in a value makes only that value opaque, because an EXECUTE that
 * the gateway did not recognise could reach archived rows unseen.
 */
final class PreparedCommandParser {
    private PreparedCommandParser() {}

    static Prepare prepare(TokenCursor in) {
        int start = in.position();
        in.expect("PREPARE");
        String name = in.nameOrString();
        in.expect("FROM");
        Expression source = valueBefore(in, Set.of());
        return new Prepare(in.since(start), name, source);
    }

    static Execute execute(TokenCursor in) {
        int start = in.position();
        in.expect("EXECUTE");
        // A statement may also be named "immediate".
        if (in.peek(1).kind() != Token.Kind.END && !in.peek(1).is("USING") && in.take("IMMEDIATE")) {
            Expression source = valueBefore(in, Set.of("USING"));
            List<Expression> arguments = arguments(in);
            return new ExecuteImmediate(in.since(start), source, arguments);
        }
        String name = in.nameOrString();
        List<Expression> arguments = arguments(in);
        return new ExecuteNamed(in.since(start), name, arguments);
    }

    static Deallocate deallocate(TokenCursor in) {
        int start = in.position();
        in.next();
        in.expect("PREPARE");
        String name = in.nameOrString();
        return new Deallocate(in.since(start), name);
    }

    private static List<Expression> arguments(TokenCursor in) {
        return in.take("USING") ? in.list(each -> valueBefore(each, Set.of(","))) : List.of();
    }

    private static Expression valueBefore(TokenCursor in, Set<String> ends) {
        if (in.atEnd() || in.sees(")") || in.peek().in(ends)) {
            throw in.unknown();
        }
        return OpaqueParser.recovering(
                in,
                cursor -> {
                    Expression value = ExpressionParser.expression(cursor);
                    return cursor.peek().in(ends) ? value : Parser.last(cursor, value);
                },
                cursor -> cursor.skipTo(ends),
                opaque -> opaque);
    }
}
