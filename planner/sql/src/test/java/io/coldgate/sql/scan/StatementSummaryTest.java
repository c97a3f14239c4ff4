package io.coldgate.sql.scan;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.core.mysql.ServerVersion;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.RawSql;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StatementSummaryTest {
    private static final Dialect DIALECT = new Dialect(new ServerVersion(true, 101_119), "utf8mb4", false, true);

    private static final WatchedNames CATALOG = new WatchedNames() {
        @Override
        public boolean watches(String name, boolean writing) {
            return name.equals("orders") || (writing && name.equals("customers"));
        }

        @Override
        public boolean isReserved(String name) {
            return name.equals("guard");
        }
    };

    private static StatementSummary scan(String sql) {
        return new StatementSummary(RawSql.of(sql), DIALECT, CATALOG, true);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            SELECT f(a) FROM s.t, (u JOIN orders)       | t u orders | f | orders
            SELECT REPLACE(a, b, c), guard FROM customers | customers | ~~ | guard
            UPDATE customers SET a = 1                  | customers  | ~~ | customers
            ALTER TABLE t ADD orders INT                | t          | ~~ | orders
            SET STATEMENT a = 1 FOR UPDATE t, u SET b = 1 | t u      | ~~ | ~~
            SET STATEMENT a = 1 FOR SELECT b FROM t FOR UPDATE NOWAIT | t | ~~ | ~~
            UPDATE IGNORE quick, tables, oj, lateral SET a = 1 | quick tables oj lateral | ~~ | ~~
            UPDATE t duplicate, u SET a = 1             | t u        | ~~ | ~~
            INSERT t VALUES (1) ON DUPLICATE KEY UPDATE a = 1, b = 2 | t | ~~ | ~~
            DELETE LOW_PRIORITY QUICK FROM t            | t          | ~~ | ~~
            LOCK TABLES tables WRITE, t READ            | tables t   | ~~ | ~~
            SELECT 1 FROM { OJ t JOIN u }, { x v JOIN w } | t u v w  | ~~ | ~~
            CALL p                                      | ~~         | p  | ~~
            """)
    void findsNames(String sql, String tables, String calls, String watched) {
        StatementSummary summary = scan(sql);
        assertThat(Stream.of(summary.tables(), summary.calls(), summary.watched())
                        .map(names ->
                                names.stream().map(StatementSummary.Name::name).collect(joining(" "))))
                .containsExactly(tables, calls, watched);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            SELECT @@autocommit                         | transaction
            SELECT @@SESSION.`in_transaction`           | transaction
            SELECT * FROM information_schema.SESSION_VARIABLES | transaction
            SELECT @autocommit, '@@autocommit', autocommit | ~~
            SELECT share FROM t                         | ~~
            SELECT 1 FROM t LOCK IN SHARE MODE          | share
            SET @@session.insert_id = 5                 | id
            SET insert_id := 5, @a = 1                  | id
            SET @insert_id = 5                          | ~~
            SET tx_isolation = 'read-committed'         | isolation
            SET @@tx_isolation = 0                      | isolation lower
            SET innodb_snapshot_isolation = 0           | ~~
            SET STATEMENT a = 1 FOR (SELECT 1 FOR SHARE) | share SELECT
            SELECT `row_count`(), s.FOUND_ROWS(), @@error_count | ROW_COUNT CONDITIONS
            CREATE VIEW v AS SELECT ROW_COUNT()         | ~~
            """)
    void findsWhatDecidesTheRoute(String sql, String expected) {
        StatementSummary summary = scan(sql);
        Stream<String> flags = Stream.of(
                summary.readsTransactionState() ? "transaction" : "",
                summary.takesSharedLocks() ? "share" : "",
                summary.mayForceId() ? "id" : "",
                summary.setsIsolation() ? "isolation" : "",
                summary.mayLowerIsolation() ? "lower" : "",
                Objects.toString(summary.scopedVerb(), ""));
        assertThat(Stream.concat(flags, summary.reads().stream().map(Enum::name))
                        .filter(word -> !word.isEmpty())
                        .collect(joining(" ")))
                .isEqualTo(expected);
    }

    private static String shapeOf(String sql) {
        return String.valueOf(scan(sql).literals().shapeOf(RawSql.of(sql), 50));
    }

    @Test
    void statementsThatDifferOnlyInTheirLiteralsHaveOneShape() {
        String sql = "SELECT a1 FROM t WHERE b = -12 /* 3 */ OR c = 'it''s'";
        LiteralPositions literals = scan(sql).literals();
        assertThat(sql.substring(literals.start(0), literals.end(0))).isEqualTo("12");
        assertThat(sql.substring(literals.start(1), literals.end(1))).isEqualTo("'it''s'");
        assertThat(shapeOf(sql))
                .isEqualTo(new ParameterizedText(RawSql.of(sql), DIALECT).key())
                .isEqualTo(shapeOf(sql.replace("12", "0.5").replace("it", "x".repeat(100))))
                .isNotEqualTo(shapeOf(sql.replace("12", "'12'")))
                .isNotEqualTo(shapeOf(sql.replace("a1", "a2")));
        assertThat(shapeOf(sql + " OR d = 1")).isEqualTo("null");
    }
}
