package io.coldgate.sql.parser;

import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.lexer.Tokens;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Query.WithClause;

/**
 * The way into the parser. It accepts any tokens, and leaves it to the server to say whether they are valid SQL: the
 * smallest part around anything that it cannot read becomes an {@link Opaque} node.
 */
public final class Parser {
    private Parser() {}

    public static Node parseStatement(Tokens tokens) {
        return statement(new TokenCursor(tokens));
    }

    /** The body of a stored program: a {@link StatementList}, or one opaque node if its control flow cannot be read. */
    public static Node parseProgram(Tokens tokens) {
        return OpaqueParser.<Node>recovering(
                new TokenCursor(tokens),
                in -> last(in, ControlFlowParser.statements(in)),
                Parser::skipToEnd,
                opaque -> opaque);
    }

    /** The expression that fills a span, such as all of a table's condition. */
    public static Expression parseExpression(Tokens tokens, Span span) {
        TokenCursor cursor = new TokenCursor(tokens.upTo(span.to()));
        cursor.moveTo(span.from());
        return OpaqueParser.recovering(
                cursor, in -> last(in, ExpressionParser.expression(in)), Parser::skipToEnd, opaque -> opaque);
    }

    /** A statement that runs to the end of the tokens. */
    static Node statement(TokenCursor in) {
        return OpaqueParser.recovering(in, cursor -> last(cursor, known(cursor)), Parser::skipToEnd, opaque -> opaque);
    }

    private static Node known(TokenCursor in) {
        in.descend(3);
        WithClause with = QueryParser.with(in);
        return switch (in.peek().keyword()) {
            case "UPDATE" -> DmlParser.update(in, with);
            case "DELETE" -> DmlParser.delete(in, with);
            default -> with != null ? QueryParser.withBody(in, with) : withoutCtes(in);
        };
    }

    private static Node withoutCtes(TokenCursor in) {
        return switch (in.peek().keyword()) {
            case "SELECT", "TABLE", "VALUES", "(" -> QueryParser.query(in);
            case "INSERT", "REPLACE" -> in.tokens().isHead() ? DmlParser.insertHead(in) : DmlParser.insert(in);
            case "LOAD" -> DmlParser.load(in);
            case "CREATE", "ALTER", "RENAME", "TRUNCATE", "OPTIMIZE" -> DdlParser.statement(in);
            case "DROP" -> in.sees("DROP", "PREPARE") ? PreparedCommandParser.deallocate(in) : DdlParser.statement(in);
            case "SET" -> SessionCommandParser.set(in);
            case "HANDLER" -> SessionCommandParser.handler(in);
            case "DO" -> SessionCommandParser.evaluate(in);
            case "EXPLAIN", "DESCRIBE", "DESC" -> SessionCommandParser.explain(in);
            case "ANALYZE" -> CommandParser.analyze(in);
            case "SHOW" -> CommandParser.show(in);
            case "GET" -> CommandParser.getDiagnostics(in);
            case "LOCK" -> CommandParser.lockTables(in);
            case "KILL" -> CommandParser.kill(in);
            case "PREPARE" -> PreparedCommandParser.prepare(in);
            case "EXECUTE" -> PreparedCommandParser.execute(in);
            case "DEALLOCATE" -> PreparedCommandParser.deallocate(in);
            default -> throw in.unknown();
        };
    }

    static <T extends Node> T last(TokenCursor in, T node) {
        if (!in.atEnd()) {
            throw in.unknown();
        }
        return node;
    }

    static void skipToEnd(TokenCursor in) {
        in.moveTo(in.tokens().size());
    }
}
