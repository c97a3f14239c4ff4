package io.coldgate.sql.parser;

import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.lexer.Token;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Keyword;
import io.coldgate.sql.tree.Expression.Variable;
import io.coldgate.sql.tree.Identifier;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.SessionCommand.Do;
import io.coldgate.sql.tree.SessionCommand.Explain;
import io.coldgate.sql.tree.SessionCommand.HandlerCommand;
import io.coldgate.sql.tree.SessionCommand.SetStatement;
import io.coldgate.sql.tree.SessionCommand.SetVariables;
import io.coldgate.sql.tree.SessionCommand.VariableSetting;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Function;

/** Parses SET, DO, HANDLER and EXPLAIN. */
final class SessionCommandParser {
    private static final Set<String> SCOPES = Keywords.of("GLOBAL SESSION LOCAL PERSIST PERSIST_ONLY");
    private static final Set<String> EXPLAINED = Keywords.of("SELECT WITH TABLE VALUES ( INSERT REPLACE UPDATE DELETE");

    private SessionCommandParser() {}

    static Node set(TokenCursor in) {
        return set(in, SessionCommandParser::setting);
    }

    static Node set(TokenCursor in, Function<TokenCursor, Node> setting) {
        int start = in.position();
        in.expect("SET");
        if (in.sees("STATEMENT") && !in.peek(1).is("=") && in.take("STATEMENT")) {
            List<VariableSetting> settings = in.list(SessionCommandParser::setting);
            in.expect("FOR");
            Node statement = Parser.statement(in);
            return new SetStatement(in.since(start), settings, statement);
        }
        List<Node> settings = in.list(each ->
                OpaqueParser.<Node>recovering(each, setting, cursor -> cursor.skipTo(Set.of(",")), opaque -> opaque));
        return new SetVariables(in.since(start), settings);
    }

    static VariableSetting setting(TokenCursor in) {
        int start = in.position();
        Variable variable;
        if (in.peek().kind() == Token.Kind.VARIABLE) {
            variable = LiteralParser.variable(in);
        } else {
            String scope = in.peek(1).isName() ? in.takeAny(SCOPES) : null;
            String name = in.name().toLowerCase(Locale.ROOT);
            variable = new Variable(in.since(start), true, scope == null ? null : scope.toLowerCase(Locale.ROOT), name);
        }
        Expression value = assignedValue(in);
        return new VariableSetting(in.since(start), variable, value);
    }

    /** The sign of assignment, and the value after it. */
    static Expression assignedValue(TokenCursor in) {
        if (!in.take("=")) {
            in.expect(":=");
        }
        int word = in.position();
        boolean reserved = in.take("ON") || in.take("ALL") || takeLoneBinary(in);
        return reserved ? new Keyword(in.since(word), in.peek(-1).keyword()) : ExpressionParser.whole(in);
    }

    /** BINARY is a character set if no operand follows it. */
    private static boolean takeLoneBinary(TokenCursor in) {
        return (in.peek(1).is(",") || in.peek(1).kind() == Token.Kind.END) && in.take("BINARY");
    }

    static Do evaluate(TokenCursor in) {
        int start = in.position();
        in.expect("DO");
        List<Expression> expressions =
                in.list(cursor -> QueryParser.item(cursor).expression());
        return new Do(in.since(start), expressions);
    }

    static HandlerCommand handler(TokenCursor in) {
        int start = in.position();
        in.expect("HANDLER");
        Identifier name = in.identifier();
        String action = in.next().keyword();
        in.take("AS");
        String alias = action.equals("OPEN") && !in.atEnd() ? in.name() : null;
        Parser.skipToEnd(in);
        return new HandlerCommand(in.since(start), name, action, alias);
    }

    static Explain explain(TokenCursor in) {
        int start = in.position();
        Set<String> options = new HashSet<>();
        while (!in.peek().in(EXPLAINED)) {
            options.add(in.next().keyword());
        }
        Node statement = Parser.statement(in);
        return new Explain(in.since(start), options, statement);
    }
}
