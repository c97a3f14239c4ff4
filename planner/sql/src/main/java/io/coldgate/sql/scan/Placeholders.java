package io.coldgate.sql.scan;

import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.Lexer;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.lexer.Token;
import io.coldgate.sql.lexer.Tokens;
import io.coldgate.sql.text.Statement;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/** Finds a statement's placeholders, wherever they stand. The gateway numbers them ({@code ?0}), and the server does not. */
public final class Placeholders {
    private Placeholders() {}

    /** In the order of the text. */
    public static List<Span> in(Statement sql) {
        Tokens tokens = sql.tokens();
        return IntStream.range(0, tokens.size())
                .filter(i -> tokens.get(i).kind() == Token.Kind.PARAMETER)
                .mapToObj(i -> new Span(i, i + 1))
                .toList();
    }

    /** The SQL as the server takes it, with plain placeholders. */
    public static RawSql unnumbered(RawSql sql, Dialect dialect) {
        return strip(sql, dialect, placeholder -> {});
    }

    /** As {@link #unnumbered(RawSql, Dialect)}, and reports each placeholder's number. Each must have one. */
    public static RawSql unnumbered(RawSql sql, Dialect dialect, IntConsumer numbers) {
        return strip(
                sql,
                dialect,
                placeholder ->
                        numbers.accept(Integer.parseInt(placeholder.text().substring(1))));
    }

    private static RawSql strip(RawSql sql, Dialect dialect, Consumer<Token> placeholders) {
        RawSql.Builder plain = new RawSql.Builder();
        Lexer lexer = new Lexer(sql, dialect);
        int copied = 0;
        for (Token token = lexer.next(); token.kind() != Token.Kind.END; token = lexer.next()) {
            if (token.kind() == Token.Kind.PARAMETER) {
                placeholders.accept(token);
                plain.append(sql.substring(copied, token.start() + 1));
                copied = token.end();
            }
        }
        return plain.append(sql.substring(copied)).build();
    }
}
