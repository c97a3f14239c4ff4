package io.coldgate.plan.write;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.coldgate.core.mysql.ServerVersion;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.TableName;
import io.coldgate.core.value.ColumnType;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Dml.Assignment;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the analyses of a write read off its tree. The one stored function is {@code f}. */
class WriteStatementTest {
    private static final Dialect MARIADB = new Dialect(new ServerVersion(true, 101_119), "utf8mb4", false, true);
    private static final LiveTable TABLE = new LiveTable(
            new TableName("app", "t"),
            "BASE TABLE",
            "InnoDB",
            List.of(column(0, "id"), column(1, "n")),
            List.of(),
            List.of(new LiveTable.UniqueKey("PRIMARY", List.of("id"), true, List.of(0))),
            Map.of(),
            Set.of(),
            Map.of(),
            Set.of(),
            null);

    private static Column column(int position, String name) {
        return new Column(
                position + 1, position, name, ColumnType.parse("int", null).orElseThrow(), false, false);
    }

    private static WriteStatement write(String sql) {
        return WriteStatement.of(new Statement(RawSql.of(sql), MARIADB));
    }

    private static WriteVolatility volatility(WriteStatement write) {
        return new WriteVolatility(write, "f"::equals);
    }

    private static QueryStructure firstQuery(WriteStatement write) {
        return new QueryStructure(new Statement(write.impliedQueries().get(0), MARIADB), false);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            UPDATE t SET n = 1 WHERE id > 2 ORDER BY id DESC, n LIMIT 3      | UPDATE       | SELECT n, 1 FROM t WHERE id > 2 ORDER BY id DESC, n LIMIT 3
            UPDATE t JOIN u USING (id) SET t.n = 1 + (SELECT 2 FROM v)       | UPDATE       | SELECT t.n, 1 + (SELECT 2 FROM v), 1 FROM t JOIN u USING (id)
            WITH c AS (SELECT 1 id) DELETE t FROM t, c                       | DELETE       | WITH c AS (SELECT 1 id) SELECT 1 FROM t, c
            DELETE FROM t.* USING t USE INDEX FOR ORDER BY (k) WHERE n       | DELETE       | SELECT 1 FROM t USE INDEX FOR ORDER BY (k) WHERE n
            DELETE FROM t RETURNING id, (SELECT 1 FROM u) AS one             | DELETE       | SELECT (SELECT 1 FROM u), 1 FROM t
            INSERT INTO t VALUES (1, 2), (3, DEFAULT)                        | INSERT       | ''
            REPLACE t SET id = (SELECT 1 FROM u)                             | REPLACE      | DO (SELECT 1 FROM u)
            INSERT t SELECT * FROM u ON DUPLICATE KEY UPDATE n = (SELECT 1)  | INSERT       | SELECT * FROM u; DO (SELECT 1)
            CREATE TABLE c (id INT) ENGINE = InnoDB AS SELECT id FROM t      | CREATE       | SELECT id FROM t
            SET STATEMENT lock_wait_timeout = 1 FOR SELECT n FROM t FOR UPDATE | LOCKING_READ | SELECT n FROM t FOR UPDATE
            """)
    void impliesQueriesForAllThatItReads(String sql, WriteStatement.Kind kind, String queries) {
        assertThat(write(sql).kind()).isEqualTo(kind);
        assertThat(RawSql.join("; ", write(sql).impliedQueries()).chars().trim())
                .isEqualTo(queries);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            SET STATEMENT sql_mode = 0 FOR DELETE FROM t        | sql_mode
            UPDATE t FOR PORTION OF p FROM 1 TO 2 SET n = 1     | FOR
            CREATE TABLE c LIKE t                               | CREATE
            """)
    void refusesWhatItCannotAnalyse(String sql, String near) {
        assertThatThrownBy(() -> write(sql)).hasMessage(Refusal.SYNTAX.of(near).getMessage());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            n + NOW() + @a + LAST_INSERT_ID()  | false
            CONCAT('a', UUID())                | false
            LEFT(UUID(), 2)                    | true
            UUID_SHORT() MOD 10                | true
            RAND()                             | true
            f(1)                               | true
            LAST_INSERT_ID(n)                  | true
            (@a := 1)                          | true
            NEXT VALUE FOR s                   | true
            (NEXT VALUE FOR s unknown syntax)  | true
            """)
    void tellsWhichValuesCannotBeEvaluatedBeforehand(String value, boolean isVolatile) {
        assertThat(volatility(write("UPDATE t SET n = " + value)).isVolatile()).isEqualTo(isVolatile);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            WHERE n = 1 AND (id > 2 OR id < 0)       | TRUE AND (n = 1) AND (id > 2 OR id < 0) | ''                         | true
            WHERE n = 1 AND RAND() < 0.5             | TRUE AND (n = 1)                        | ''                         | false
            ORDER BY n, id DESC LIMIT 2              | TRUE                                    | ORDER BY n, id DESC LIMIT 2 | true
            ORDER BY n LIMIT 2                       | TRUE                                    | ''                         | false
            ORDER BY UUID(), id LIMIT 2              | TRUE                                    | ''                         | false
            """)
    void choosesAtLeastTheChangedRows(String clauses, String where, String limit, boolean exact) {
        WriteStatement write = write("DELETE FROM t " + clauses);
        TargetRowQuery choice = requireNonNull(TargetRowQuery.of(write, volatility(write), List.of("id")));
        assertThat(choice.where().chars()).isEqualTo(where);
        assertThat(choice.limit().chars().trim()).isEqualTo(limit);
        assertThat(choice.exact()).isEqualTo(exact);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ''            | t.id                        | true  | false | true
            ''            | LAST_INSERT_ID(id)          | true  | false | true
            ''            | VALUES(id)                  | false | true  | true
            ''            | VALUES(n)                   | false | false | false
            ''            | IF(n > 0, VALUES(id), id)   | false | false | true
            ''            | COALESCE(VALUES(id), id, 0) | false | false | false
            AS new        | new.id                      | false | true  | true
            AS new (a, b) | new.a                       | false | true  | true
            AS new (n, id) | new.id                     | false | false | false
            """)
    void tellsWhereAnUpsertsValueComesFrom(String alias, String value, boolean keeps, boolean copies, boolean either) {
        WriteStatement write = write("INSERT t VALUES (1, 2) " + alias + " ON DUPLICATE KEY UPDATE id = " + value);
        Assignments assignments = new Assignments(write);
        Assignment only = write.assignments().get(0);
        assertThat(assignments.keeps(only)).isEqualTo(keeps);
        assertThat(assignments.copies(only, TABLE)).isEqualTo(copies);
        assertThat(assignments.keepsOrCopies(only, TABLE)).isEqualTo(either);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            SELECT id + 1, n FROM t WHERE id > 5  | true
            SELECT * FROM t                       | true
            SELECT id + n, n FROM t               | false
            SELECT id, n FROM t WHERE n = 0       | false
            SELECT id, n FROM t LIMIT 1           | false
            SELECT MAX(id), 0 FROM t              | false
            SELECT id, n FROM u                   | false
            """)
    void tellsWhetherAnUpsertDisturbsItsOwnQuery(String query, boolean undisturbed) {
        WriteStatement write = write("INSERT t " + query + " ON DUPLICATE KEY UPDATE n = 1");
        assertThat(SelfUpsert.selectsSameKeysAgain(write, firstQuery(write), TABLE, "app", Set.of("n")))
                .isEqualTo(undisturbed);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            SELECT DISTINCT u.id FROM u JOIN (SELECT id FROM v) w USING (id) UNION SELECT 1 | true
            SELECT id FROM u WHERE id IN (SELECT id FROM v) AND EXISTS (SELECT 1 FROM w)    | true
            SELECT MAX(id) FROM u                                                           | false
            SELECT id FROM u ORDER BY id LIMIT 1                                            | false
            SELECT v.id FROM u LEFT JOIN v USING (n)                                        | false
            SELECT id FROM u WHERE NOT EXISTS (SELECT 1 FROM v)                             | false
            SELECT id FROM u WHERE id NOT IN (SELECT id FROM v)                             | false
            SELECT (SELECT id FROM v) FROM u                                                | false
            SELECT id FROM u EXCEPT SELECT id FROM v                                        | false
            """)
    void tellsWhetherFurtherRowsCanOnlyAddToAResult(String query, boolean grows) {
        assertThat(MonotoneQuery.onlyGrows(firstQuery(write("INSERT t " + query))))
                .isEqualTo(grows);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            UPDATE t SET n = (SELECT MAX(n) FROM u) ORDER BY id LIMIT 1            | false
            UPDATE t SET n = 1 WHERE id IN (SELECT id FROM u)                      | false
            UPDATE t SET n = 1 WHERE id = (SELECT MAX(id) FROM u)                  | true
            DELETE t FROM t JOIN (SELECT id FROM u LIMIT 1) few USING (id)         | true
            DELETE FROM t WHERE id IN (SELECT RANK() OVER (ORDER BY n) FROM u)     | true
            """)
    void findsSubqueriesInWhichOneRowCanDisplaceAnother(String sql, boolean picks) {
        assertThat(new TargetSelection(firstQuery(write(sql))).subqueryPicksAmongRows())
                .isEqualTo(picks);
    }
}
