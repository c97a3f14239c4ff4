package io.coldgate.sql.lexer;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.coldgate.core.mysql.ServerVersion;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LexerTest {
    private static final ServerVersion MYSQL = new ServerVersion(false, 80_402);
    private static final ServerVersion MARIADB = new ServerVersion(true, 101_119);

    private static String tokens(String sql, Dialect dialect) {
        Lexer lexer = new Lexer(RawSql.fromBytes(sql.getBytes(ISO_8859_1)), dialect);
        return Stream.generate(lexer::next)
                .takeWhile(token -> token.kind() != Token.Kind.END)
                .map(Token::text)
                .collect(joining(" "));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            1.e3FROM t                    | 1.e3 FROM t         | 1.e3 FROM t
            1e1from 1from t.1e1 .5        | 1e1 from 1from t . 1e1 .5 | 1e1 from 1from t . 1e1 .5
            1,\\Nfrom | 1 , \\N from | 1 , \\N from
            a--b -- c                     | a - - b             | a - - b
            a<=>@`x y`&&@@session.z#c     | a <=> @`x y` && @@session.z | a <=> @`x y` && @@session.z
            'it''s\\'' `a``b`             | 'it''s\\'' `a``b`   | 'it''s\\'' `a``b`
            a /*!40001 b */ /* c */ d     | a b d               | a b d
            a /*!80000 b */ /*M! c */     | a b                 | a c
            a /*!100100 b */ /*!99999 /* c */ d */ e | a e      | a b e
            """)
    void splitsAsEachServerDoes(String sql, String onMySql, String onMariaDb) {
        assertThat(tokens(sql, new Dialect(MYSQL, "utf8mb4", false, true))).isEqualTo(onMySql);
        assertThat(tokens(sql, new Dialect(MARIADB, "utf8mb4", false, true))).isEqualTo(onMariaDb);
    }

    @Test
    void aBackslashEndsAStringOnlyWhereTheSessionSaysSo() {
        assertThat(tokens("'a\\' b''", new Dialect(MYSQL, "utf8mb4", false, false)))
                .isEqualTo("'a\\' b ''");
        assertThat(tokens("\"a\\\" b\"\"", new Dialect(MYSQL, "utf8mb4", true, true)))
                .isEqualTo("\"a\\\" b \"\"");
        assertThat(tokens("'\u00bf\\' b''", new Dialect(MYSQL, "gbk", false, true)))
                .isEqualTo("'\u00bf\\' b ''");
        assertThat(tokens("'\u00bf\\' b'", new Dialect(MYSQL, "utf8mb4", false, true)))
                .isEqualTo("'\u00bf\\' b'");
    }

    @Test
    void anyInputEndsAndItsTokensAreItsOwnText() {
        Random random = new Random(3);
        String pieces = "'\"`\\/*!M-#@?.0e1x \n\u00bf(";
        for (int round = 0; round < 50_000; round++) {
            String sql = random.ints(random.nextInt(12), 0, pieces.length())
                    .mapToObj(i -> pieces.substring(i, i + 1))
                    .collect(joining());
            Lexer lexer = new Lexer(
                    RawSql.fromBytes(sql.getBytes(ISO_8859_1)),
                    new Dialect(
                            random.nextBoolean() ? MYSQL : MARIADB,
                            random.nextBoolean() ? "gbk" : "latin1",
                            random.nextBoolean(),
                            random.nextBoolean()));
            int end = 0;
            for (Token token = lexer.next(); token.kind() != Token.Kind.END; token = lexer.next()) {
                assertThat(token.start() >= end
                                && token.end() > token.start()
                                && sql.startsWith(token.text(), token.start()))
                        .as(sql)
                        .isTrue();
                end = token.end();
            }
        }
    }

    @Test
    void aStatementPastTheLimitsIsRefused() {
        Dialect dialect = new Dialect(MYSQL, "utf8mb4", false, true);
        assertThatThrownBy(() -> new Statement(RawSql.of("(".repeat(1000)), dialect))
                .hasMessageContaining("200 levels");
        assertThatThrownBy(() -> new Statement(RawSql.of("1,".repeat(300_000)), dialect))
                .hasMessageContaining("500000 tokens");
    }

    @Test
    void twoMinusSignsAreNeverWrittenOutAsAComment() {
        Dialect dialect = new Dialect(MYSQL, "utf8mb4", false, true);
        Statement sql = new Statement(RawSql.of("1--/**/2 AND 3--a AND b---#"), dialect);
        Edits edits = new Edits(sql);
        edits.replace(new Span(8, 9), RawSql.of("c"));
        assertThat(tokens(edits.render().chars(), dialect)).isEqualTo("1 - - 2 AND 3 - - c AND b - - -");
    }
}
