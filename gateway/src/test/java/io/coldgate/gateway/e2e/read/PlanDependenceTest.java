package io.coldgate.gateway.e2e.read;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.coldgate.gateway.testing.Answer;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Pair;
import io.coldgate.gateway.testing.Servers;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Statements whose answer on an unarchived table changes with the server's plan, and their neighbours whose answer does
 * not. The gateway refuses the first kind where rows are at stake, and otherwise gives the answer of one of the plans.
 */
@Tag("mysql")
class PlanDependenceTest {
    private static final String UNITED = "(SELECT %s AS x FROM t UNION ALL SELECT %s FROM other) d";

    private static Installation app;
    private static Pair pair;

    @BeforeAll
    static void archive() {
        app = new Installation("planned").load("""
                SET sql_mode = '';
                CREATE TABLE digit (d INT NOT NULL);
                INSERT INTO digit VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9);
                CREATE TABLE t (id INT PRIMARY KEY, k INT, state ENUM('new', 'paid', '7') NOT NULL, tags SET('x', 'b', 'm'), mask BIT(9),
                  code INT(5) ZEROFILL, y YEAR, day DATE NOT NULL, doc JSON, price DECIMAL(8, 2), c CHAR(2), fixed BINARY(2), KEY by_k (k, c));
                INSERT INTO t SELECT d, (d + 1) % 3, d % 3 + 1, d % 8, d * 7, d * 11, 2000 + d, IF(d % 2, '2024-01-01', '0000-00-00'),
                  ELT(d % 3 + 1, '"a"', '1', '{"a": 1}'), d * 1.37, CONCAT(d % 2, 'c'), 'ab' FROM digit;
                CREATE TABLE other (txt VARCHAR(9), n INT, doc JSON, day DATE NOT NULL, maybe DATE);
                INSERT INTO other VALUES ('abc', 1, '[1]', '0000-00-00', NULL), ('5', 11, NULL, '2024-01-01', '2024-01-01');
                CREATE VIEW states AS SELECT state AS x FROM t UNION ALL SELECT txt FROM other;
                """);
        app.configure("tables: {planned.t: {archive_when: id < 8}}").purge();
        pair = app.pair(Client.TEXT);
    }

    @AfterAll
    static void close() {
        app.close();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT * FROM (SELECT state x FROM t UNION ALL SELECT txt FROM other) d WHERE x = 0",
                "SELECT * FROM (SELECT txt x FROM other UNION SELECT state FROM t) d WHERE NOT x",
                "SELECT * FROM (SELECT tags x FROM t UNION ALL SELECT txt FROM other) d WHERE x IN (0, 9)",
                "SELECT * FROM (SELECT code x FROM t UNION ALL SELECT n FROM other) d WHERE x LIKE '1%'",
                "SELECT * FROM (SELECT * FROM t UNION ALL SELECT * FROM t) d WHERE state = 0",
                "WITH d AS (SELECT state x FROM t UNION ALL SELECT txt FROM other) SELECT * FROM d WHERE x < 1",
                "SELECT * FROM states WHERE x = 0",
                "SELECT * FROM (SELECT x + 0 AS n FROM states) d WHERE n = 0"
            })
    void aConditionThatMeansSomethingElseInsideAUnionIsRefused(String query) {
        String pushdown = Servers.isMySql() ? "derived_condition_pushdown" : "condition_pushdown_for_derived";
        try (Client unpushed = app.twin(Client.TEXT)) {
            unpushed.run("SET optimizer_switch = '" + pushdown + "=off'");
            assertThat(unpushed.rows(query)).isNotEqualTo(pair.twin().rows(query));
        }
        assertThat(pair.gateway().ask(query).message()).contains("inside the UNION or rollup, select CONCAT(");
    }

    @Test
    void havingIsPushedIntoAUnionToo() {
        assertThat(pair.gateway()
                        .ask("SELECT x FROM states GROUP BY x HAVING x = 0")
                        .message())
                .contains("ENUM column state");
    }

    @Test
    void otherUsesOfAUnionAreAnswered() {
        pair.assertSameBy("stage", """
                SELECT * FROM states WHERE x = 'paid' OR x > 'o' OR x LIKE 'n%' OR x IS NULL
                SELECT x + 0 FROM states
                SELECT x FROM states GROUP BY x HAVING SUM(x) = 0""");
        assertSameOverUnion("* FROM %s WHERE x = 2", "state + 0", "n");
        assertSameOverUnion("* FROM %s WHERE x = 0", "CONCAT(state)", "txt");
        assertSameOverUnion("* FROM %s WHERE FIND_IN_SET('m', x) OR FIND_IN_SET('b', x) > 0", "tags", "txt");
        assertSameOverUnion("* FROM %s WHERE x = 7", "mask", "n");
        assertSameOverUnion("* FROM %s WHERE x < 3", "y", "n");
        assertSameOverUnion("* FROM %s WHERE x = 11", "code", "n");
    }

    @Test
    void aUnionKeepsWhatAllItsBranchesHave() {
        assertSameOverUnion("JSON_ARRAY(x) FROM %s", "doc", "doc");
        assertSameOverUnion("JSON_OBJECT('a', COALESCE(x)) FROM %s", "doc", "JSON_ARRAY(n)");
        assertSameOverUnion("JSON_ARRAY(x) FROM %s", "doc", "txt");
        pair.assertSame("SET sql_mode = ''");
        assertSameOverUnion("COUNT(*) FROM %s WHERE x IS NULL", "day", "day");
        assertSameOverUnion("COUNT(*) FROM %s WHERE x IS NULL", "day", "maybe");
        pair.assertSame("SET sql_mode = DEFAULT");
    }

    private static void assertSameOverUnion(String select, String archived, String other) {
        pair.assertSameBy("stage", "SELECT " + select.formatted(UNITED.formatted(archived, other)));
    }

    @Test
    void rownumNeedsItsRowsSortedBeforehand() {
        assumeFalse(Servers.isMySql(), "MySQL has no ROWNUM");
        String first = "SELECT id, c FROM t %s WHERE ROWNUM() < 3 ORDER BY id DESC";
        assertThat(pair.twin().rows(first.formatted("")))
                .isNotEqualTo(pair.twin().rows(first.formatted("IGNORE INDEX (PRIMARY)")));
        for (String query :
                List.of(first.formatted(""), "SELECT id, ROWNUM() FROM (SELECT id, c FROM t) d ORDER BY id")) {
            assertThat(pair.gateway().ask(query).message()).contains("ROWNUM() ... ORDER BY");
        }
        pair.assertSame("""
                SELECT id, ROWNUM() FROM (SELECT id FROM t ORDER BY c, id DESC) d WHERE ROWNUM() < 4 ORDER BY id
                SELECT * FROM (SELECT id, ROWNUM() r FROM (SELECT id FROM t ORDER BY id DESC) a WHERE ROWNUM() <= 6) b WHERE r > 3
                SELECT COUNT(*) FROM t WHERE ROWNUM() < 3
                """);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT SUM(price / 7) * 1000 FROM t %s GROUP BY k",
                "SELECT COALESCE(c), k > 1 FROM t %s GROUP BY k, c"
            })
    void aTemporaryTableChangesDigitsAndTypes(String query) {
        Answer byIndex = pair.twin().ask(query.formatted("FORCE INDEX (by_k)"));
        Answer byTemporaryTable = pair.twin().ask(query.formatted("IGNORE INDEX (by_k)"));
        assertThat(byIndex.message()).isEmpty();
        assertThat(byIndex.differenceFrom(byTemporaryTable, false)).isPresent();
        assertThat(pair.gateway().ask(query.formatted("")).differenceFrom(byTemporaryTable, false))
                .isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {Client.TEXT, Client.BINARY})
    void withoutATemporaryTableAComputedStringHasItsOwnType(String protocol) {
        app.pair(protocol).assertSameBy("stage", """
                SELECT COALESCE(fixed), IF(id, fixed, fixed), COALESCE(c) FROM t
                SELECT MAX(fixed), MIN(c), SUM(id + 1) FROM t""");
    }
}
