package io.coldgate.sql.parser;

import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.tree.CompoundStatement.BlockStatement;
import io.coldgate.sql.tree.CompoundStatement.ConditionValue;
import io.coldgate.sql.tree.CompoundStatement.ConditionalBranch;
import io.coldgate.sql.tree.CompoundStatement.ConditionalStatement;
import io.coldgate.sql.tree.CompoundStatement.HandlerDeclaration;
import io.coldgate.sql.tree.CompoundStatement.LoopStatement;
import io.coldgate.sql.tree.CompoundStatement.StatementList;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Node;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Parses the statements of a stored program that hold other statements: blocks, handlers, branches and loops. Nothing
 * shows where an unknown one of these ends, so it makes the whole body opaque.
 */
final class ControlFlowParser {
    private static final Set<String> AFTER_LIST = Keywords.of("END ELSE ELSEIF WHEN UNTIL");
    private static final Set<String> LOOPS = Keywords.of("LOOP WHILE REPEAT FOR");

    private ControlFlowParser() {}

    static StatementList statements(TokenCursor in) {
        int start = in.position();
        List<Node> statements = new ArrayList<>();
        while (!in.atEnd() && !in.peek().in(AFTER_LIST)) {
            statements.add(statement(in));
            if (!in.atEnd()) {
                in.expect(";");
            }
        }
        return new StatementList(in.since(start), statements);
    }

    private static Node statement(TokenCursor in) {
        int start = in.position();
        int depth = in.depth();
        in.descend(5);
        String label = in.peek(1).is(":") ? in.name() : null;
        if (label != null) {
            in.next();
        }
        Node statement;
        if (in.sees("BEGIN")) {
            statement = block(in, start, label);
        } else if (in.peek().in(LOOPS)) {
            statement = loop(in, start, label);
        } else if (label != null) {
            throw in.unknown();
        } else if (in.sees("IF") || in.sees("CASE")) {
            statement = conditional(in);
        } else if (in.sees("DECLARE") && in.peek(2).is("HANDLER")) {
            statement = handler(in);
        } else {
            statement = SimpleStatementParser.statement(in);
        }
        in.returnTo(depth);
        return statement;
    }

    private static BlockStatement block(TokenCursor in, int start, @Nullable String label) {
        in.expect("BEGIN");
        in.take("NOT", "ATOMIC");
        StatementList body = statements(in);
        in.expect("END");
        skipEndLabel(in, label);
        return new BlockStatement(in.since(start), label, body);
    }

    private static LoopStatement loop(TokenCursor in, int start, @Nullable String label) {
        LoopStatement.Kind kind = LoopStatement.Kind.valueOf(in.next().keyword());
        Expression test = null;
        if (kind == LoopStatement.Kind.WHILE) {
            test = expressionBefore(in, "DO");
            in.expect("DO");
        } else if (kind == LoopStatement.Kind.FOR) {
            int range = in.position();
            in.skipTo(Set.of("DO", ";"));
            test = OpaqueParser.scan(in, in.since(range), range);
            in.expect("DO");
        }
        StatementList body = statements(in);
        if (kind == LoopStatement.Kind.REPEAT) {
            in.expect("UNTIL");
            test = expressionBefore(in, "END");
        }
        in.expect("END", kind.name());
        skipEndLabel(in, label);
        return new LoopStatement(in.since(start), label, kind, test, body);
    }

    private static void skipEndLabel(TokenCursor in, @Nullable String label) {
        if (label != null && in.peek().isName() && !in.name().equalsIgnoreCase(label)) {
            throw in.unknown();
        }
    }

    private static ConditionalStatement conditional(TokenCursor in) {
        int start = in.position();
        boolean isCase = in.next().is("CASE");
        Expression subject = isCase && !in.sees("WHEN") ? expressionBefore(in, "WHEN") : null;
        if (isCase) {
            in.expect("WHEN");
        }
        List<ConditionalBranch> branches = new ArrayList<>();
        do {
            Expression test = expressionBefore(in, "THEN");
            in.expect("THEN");
            StatementList body = statements(in);
            branches.add(new ConditionalBranch(in.since(test), test, body));
        } while (in.take(isCase ? "WHEN" : "ELSEIF"));
        StatementList otherwise = in.take("ELSE") ? statements(in) : null;
        in.expect("END", isCase ? "CASE" : "IF");
        return new ConditionalStatement(in.since(start), isCase, subject, branches, otherwise);
    }

    private static HandlerDeclaration handler(TokenCursor in) {
        int start = in.position();
        in.expect("DECLARE");
        String action = in.takeAny(Set.of("CONTINUE", "EXIT", "UNDO"));
        if (action == null) {
            throw in.unknown();
        }
        in.expect("HANDLER", "FOR");
        List<ConditionValue> conditions = in.list(SimpleStatementParser::condition);
        Node statement = statement(in);
        return new HandlerDeclaration(in.since(start), action, conditions, statement);
    }

    private static Expression expressionBefore(TokenCursor in, String keyword) {
        return OpaqueParser.recovering(
                in,
                cursor -> {
                    Expression expression = ExpressionParser.expression(cursor);
                    if (!cursor.sees(keyword)) {
                        throw cursor.unknown();
                    }
                    return expression;
                },
                cursor -> cursor.skipTo(Set.of(keyword, ";")),
                opaque -> opaque);
    }
}
