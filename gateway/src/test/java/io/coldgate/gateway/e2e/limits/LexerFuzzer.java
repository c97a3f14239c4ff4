package io.coldgate.gateway.e2e.limits;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.code_intelligence.jazzer.api.FuzzedDataProvider;
import io.coldgate.core.mysql.ServerVersion;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.Lexer;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.lexer.StatementShape;
import io.coldgate.sql.lexer.Token;
import io.coldgate.sql.lexer.Tokens;
import io.coldgate.sql.text.Statement;
import java.util.stream.IntStream;

/** Jazzer's target for the lexer, and for what is built on its tokens before the server has seen a statement. */
public final class LexerFuzzer {
    private static final ServerVersion[] VERSIONS = {new ServerVersion(false, 80_402), new ServerVersion(true, 101_119)
    };
    private static final String[] CHARSETS = {"utf8mb4", "latin1", "gbk", "sjis", "big5"};

    private LexerFuzzer() {}

    public static void fuzzerTestOneInput(FuzzedDataProvider data) {
        Dialect dialect = new Dialect(
                data.pickValue(VERSIONS), data.pickValue(CHARSETS), data.consumeBoolean(), data.consumeBoolean());
        String sql = new String(data.consumeRemainingAsBytes(), ISO_8859_1);
        Lexer lexer = new Lexer(RawSql.fromBytes(sql.getBytes(ISO_8859_1)), dialect);
        int end = 0;
        for (Token token = lexer.next(); token.kind() != Token.Kind.END; token = lexer.next()) {
            require(token.start() >= end && token.end() > token.start() && sql.startsWith(token.text(), token.start()));
            token.name(dialect);
            end = token.end();
        }
        require(StatementShape.of(RawSql.fromBytes(sql.getBytes(ISO_8859_1)), dialect)
                .chars()
                .noneMatch(c -> c == '\n' || c == '\r'));
        try {
            check(new Statement(RawSql.fromBytes(sql.getBytes(ISO_8859_1)), dialect));
        } catch (SqlError e) {
            require(e.refusal() == Refusal.STATEMENT_SIZE);
        }
    }

    /** A statement that is written out again has the same tokens. */
    private static void check(Statement statement) {
        Tokens tokens = statement.tokens();
        Tokens again = new Tokens(statement.text(), statement.dialect());
        require(again.size() == tokens.size()
                && IntStream.range(0, tokens.size())
                        .allMatch(i -> again.get(i).text().equals(tokens.get(i).text())));
    }

    private static void require(boolean condition) {
        if (!condition) {
            throw new AssertionError();
        }
    }
}
