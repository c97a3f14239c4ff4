package io.coldgate.sql.parser;

import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.lexer.Token;
import io.coldgate.sql.tree.CompoundStatement.CallStatement;
import io.coldgate.sql.tree.CompoundStatement.ConditionDeclaration;
import io.coldgate.sql.tree.CompoundStatement.ConditionValue;
import io.coldgate.sql.tree.CompoundStatement.CursorDeclaration;
import io.coldgate.sql.tree.CompoundStatement.CursorStatement;
import io.coldgate.sql.tree.CompoundStatement.JumpStatement;
import io.coldgate.sql.tree.CompoundStatement.ReturnStatement;
import io.coldgate.sql.tree.CompoundStatement.SignalStatement;
import io.coldgate.sql.tree.CompoundStatement.VariableDeclaration;
import io.coldgate.sql.tree.DataType;
import io.coldgate.sql.tree.Dml.Assignment;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Identifier;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Query;
import io.coldgate.sql.tree.Query.Into;
import java.util.List;
import java.util.Set;

/** Parses the statements of a stored program that end at the next semicolon. */
final class SimpleStatementParser {
    /** Any other first word, such as the ELSIF of MariaDB's Oracle mode, may be a part of the control flow. */
    private static final Set<String> VERBS = Keywords.of("""
            ( ALTER ANALYZE CACHE CALL CHANGE CHECK CHECKSUM CLOSE COMMIT CREATE DEALLOCATE DECLARE DELETE DESC DESCRIBE DO
            DROP EXECUTE EXPLAIN FETCH FLUSH GET GRANT HANDLER INSERT INSTALL ITERATE KILL LEAVE LOAD LOCK NULL OPEN OPTIMIZE
            PREPARE PURGE RELEASE RENAME REPAIR REPLACE RESET RESIGNAL RETURN REVOKE ROLLBACK SAVEPOINT SELECT SET SHOW
            SIGNAL START STOP TABLE TRUNCATE UNINSTALL UNLOCK UPDATE VALUES WITH XA""");

    private SimpleStatementParser() {}

    static Node statement(TokenCursor program) {
        boolean oracleAssignment = program.sees(":") || program.peek(1).is(":=");
        if (!program.peek().in(VERBS) && !oracleAssignment) {
            throw program.unknown();
        }
        TokenCursor in = program.upToSemicolon();
        Node statement = OpaqueParser.recovering(
                in, cursor -> Parser.last(cursor, known(cursor)), Parser::skipToEnd, opaque -> opaque);
        program.moveTo(in.position());
        return statement;
    }

    private static Node known(TokenCursor in) {
        int start = in.position();
        return switch (in.peek().keyword()) {
            case "DECLARE" -> declaration(in);
            case "SET" -> SessionCommandParser.set(in, SimpleStatementParser::setting);
            case "CALL" -> call(in);
            case "SIGNAL", "RESIGNAL" -> signal(in);
            case "OPEN", "FETCH", "CLOSE" -> cursorStatement(in);
            case "LEAVE", "ITERATE" -> {
                boolean leaves = in.next().is("LEAVE");
                String label = in.name();
                yield new JumpStatement(in.since(start), leaves, label);
            }
            case "RETURN" -> {
                in.next();
                Expression value = ExpressionParser.whole(in);
                yield new ReturnStatement(in.since(start), value);
            }
            default -> Parser.statement(in);
        };
    }

    private static Node declaration(TokenCursor in) {
        int start = in.position();
        in.expect("DECLARE");
        List<String> names = in.list(TokenCursor::name);
        if (names.size() == 1 && in.take("CONDITION", "FOR")) {
            ConditionValue value = condition(in);
            return new ConditionDeclaration(in.since(start), names.get(0), value);
        }
        if (names.size() == 1 && in.take("CURSOR", "FOR")) {
            Query query = QueryParser.query(in);
            return new CursorDeclaration(in.since(start), names.get(0), query);
        }
        DataType type = DataTypeParser.type(in);
        Expression value = in.take("DEFAULT") ? ExpressionParser.whole(in) : null;
        return new VariableDeclaration(in.since(start), names, type, value);
    }

    static ConditionValue condition(TokenCursor in) {
        int start = in.position();
        ConditionValue.Kind kind;
        String value;
        if (in.take("SQLSTATE")) {
            in.take("VALUE");
            kind = ConditionValue.Kind.SQLSTATE;
            value = LiteralParser.singleString(in).value();
        } else if (in.peek().kind() == Token.Kind.NUMBER) {
            kind = ConditionValue.Kind.ERROR_CODE;
            value = in.next().text();
        } else if (in.take("NOT", "FOUND")) {
            kind = ConditionValue.Kind.CLASS;
            value = "NOT FOUND";
        } else if (in.sees("SQLWARNING") || in.sees("SQLEXCEPTION")) {
            kind = ConditionValue.Kind.CLASS;
            value = in.next().keyword();
        } else {
            kind = ConditionValue.Kind.NAME;
            value = in.name();
        }
        return new ConditionValue(in.since(start), kind, value);
    }

    /** In a program, a name without {@code @} or a scope may be a local variable or a column of a trigger's new row. */
    private static Node setting(TokenCursor in) {
        return in.peek().isName() && !in.peek(1).isName() ? assignment(in) : SessionCommandParser.setting(in);
    }

    private static Assignment assignment(TokenCursor in) {
        ColumnRef target = OperandParser.column(in);
        Expression value = SessionCommandParser.assignedValue(in);
        return new Assignment(in.since(target), target, value);
    }

    private static CallStatement call(TokenCursor in) {
        int start = in.position();
        in.expect("CALL");
        Identifier procedure = in.identifier();
        List<Expression> arguments = in.sees("(") ? in.enclosedList(ExpressionParser::whole) : List.of();
        return new CallStatement(in.since(start), procedure, arguments);
    }

    private static SignalStatement signal(TokenCursor in) {
        int start = in.position();
        boolean again = in.next().is("RESIGNAL");
        ConditionValue condition = again && (in.atEnd() || in.sees("SET")) ? null : condition(in);
        List<Assignment> items = in.take("SET") ? in.list(SimpleStatementParser::assignment) : List.of();
        return new SignalStatement(in.since(start), again, condition, items);
    }

    private static CursorStatement cursorStatement(TokenCursor in) {
        int start = in.position();
        String action = in.next().keyword();
        if (action.equals("FETCH") && !in.take("NEXT", "FROM")) {
            in.take("FROM");
        }
        String cursor = in.name();
        Into into = action.equals("FETCH") ? QueryParser.into(in) : null;
        return new CursorStatement(in.since(start), action, cursor, into);
    }
}
