package io.coldgate.plan.rewrite;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.plan.testing.FakeSchema;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The rewrites of queries on the archived table {@code s.t (id, a, b)} and the view {@code s.v} of it. */
class ViewExpanderTest {
    private static final FakeSchema SCHEMA = new FakeSchema(FakeSchema.MARIADB)
            .withArchivedTable("CREATE TABLE t (id INT PRIMARY KEY, a INT, b INT)")
            .withView("v", "select `s`.`t`.`a` AS `a` from `s`.`t` where `s`.`t`.`b` > 0")
            .withStoredFunction("stored");

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            TABLE t ORDER BY a                                          | SELECT * FROM t ORDER BY a
            SELECT s.t.a, s.t.*, s.u.a FROM t, u                        | SELECT t.a, t.*, s.u.a FROM t, u
            SELECT _rowid FROM t                                        | SELECT t.id AS _rowid FROM t
            SELECT a FROM v                                             | SELECT a FROM s.t AS v WHERE (v.b > 0)
            SELECT * FROM (TABLE t) d JOIN u                            | SELECT * FROM s.t AS d JOIN u
            SELECT a FROM (SELECT a FROM t WHERE b) d WHERE a OR 1      | SELECT a FROM s.t AS d WHERE (a OR 1) AND (d.b)
            SELECT SUM(x) n FROM (SELECT a + 1 x FROM t) d              | SELECT SUM((d.a + 1)) n FROM s.t AS d
            SELECT MAX(CONVERT(date, DATE)) n FROM (SELECT a date FROM t) d | SELECT MAX(CONVERT(d.a, DATE)) n FROM s.t AS d
            WITH c (x) AS (SELECT a FROM t) SELECT DISTINCT x FROM c    | WITH c (x) AS (SELECT 1) SELECT DISTINCT c.a AS x FROM s.t AS c
            """)
    void rewrites(String query, String expected) {
        assertThat(withoutLayout(expand(query))).isEqualTo(withoutLayout(expected));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT a AS _rowid FROM t ORDER BY _rowid",
                "SELECT a FROM (SELECT a FROM t LIMIT 1) d",
                "SELECT a FROM (SELECT DISTINCT a FROM t) d",
                "SELECT a FROM (SELECT a FROM t WHERE RAND() < 0.5) d",
                "SELECT a FROM (SELECT a FROM t WHERE b IN (SELECT 1)) d",
                "SELECT a FROM (SELECT a FROM t WHERE b IS STRANGE) d",
                "SELECT a AS b FROM (SELECT a FROM t) d GROUP BY b",
                "SELECT x FROM (SELECT a + 1 x FROM t) d",
                "SELECT SUM(x) FROM (SELECT stored(a) x FROM t) d",
                "SELECT SUM(x) FROM u LEFT JOIN (SELECT 1 x FROM t) d ON TRUE",
                "SELECT x, COUNT(*) FROM (SELECT IFNULL(a, 0) x FROM t) d",
                "SELECT COUNT(*) FROM (SELECT 1 x FROM t) d GROUP BY x",
                "SELECT JSON_ARRAYAGG(x) FROM (SELECT a > 1 x FROM t) d",
                "SELECT MAX(x->'$.a') FROM (SELECT CONCAT(a) x FROM t) d",
                "SELECT SUM(x), (SELECT x) FROM (SELECT a x FROM t) d"
            })
    void leavesAlone(String query) {
        assertThat(expand(query)).isEqualTo(query);
    }

    private static String withoutLayout(String sql) {
        return sql.replace(" ", "").replace("`", "");
    }

    private static String expand(String query) {
        return SCHEMA.expand(query).sql().text().chars();
    }
}
