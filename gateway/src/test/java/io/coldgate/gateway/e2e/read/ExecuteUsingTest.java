package io.coldgate.gateway.e2e.read;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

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

/** The arguments of SQL's EXECUTE are parameters, which the server types by other rules than literals. */
@Tag("mysql")
class ExecuteUsingTest {
    private static Installation app;
    private static Pair pair;

    @BeforeAll
    static void archive() {
        app = new Installation("arguments").load("""
                CREATE TABLE t (id INT PRIMARY KEY, big BIGINT, name VARCHAR(9) CHARACTER SET utf8mb4 UNIQUE, state ENUM('new', 'paid'), at DATETIME(6));
                INSERT INTO t VALUES (1, 9007199254740993, 'é', 'new', '2024-01-01'), (2, 9007199254740995, 'b', 'paid', '2024-01-02 03:04:05.6'),
                  (3, -3, NULL, 'new', '2024-01-03'), (4, 4, 'd', 'paid', '2024-01-04');
                """);
        app.configure("tables: {arguments.t: {archive_when: id < 4}}").purge();
        pair = app.pair(Client.TEXT);
    }

    @AfterAll
    static void close() {
        app.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"1", "-1", "'1'", "1.5", "1e0", "NULL", "x'31'"})
    void anArgumentHasTheTypeOfAParameter(String value) {
        pair.assertSame("SET @v = " + value);
        for (String query : List.of(
                "SELECT big + ?, id * ? FROM t",
                "SELECT ?, COALESCE(?, id) FROM t",
                "SELECT id FROM t WHERE id = ? OR big > ?",
                "SELECT id + 0 FROM t WHERE state = ? OR id - 4 = ?")) {
            pair.assertSame("PREPARE s FROM '" + query + "'\nEXECUTE s USING @v, @v");
        }
    }

    @Test
    void argumentsStillNarrowTheScan() {
        pair.assertSame("""
                SET @id = 2, @name = 'É', @at = '2024-01-02'
                PREPARE s FROM 'SELECT big + 1 FROM t WHERE id <= ? AND name = ? AND at < ? LIMIT ?'
                EXECUTE s USING @id, @name, @at, @id
                """);
        assertThat(pair.gateway().counter("staged_rows")).isEqualTo(1);
        pair.assertSame("""
                EXECUTE s USING @id, @name, @at, @id
                SELECT FOUND_ROWS(), ROW_COUNT(), @_coldgate_statement IS NULL
                """);
        String count = "SHOW SESSION STATUS LIKE 'Com_dealloc_sql'";
        long before = Long.parseLong(pair.gateway().rows(count).get(0).get(1));
        pair.assertSame("EXECUTE s USING @id, @name, @at, @id");
        assertThat(pair.gateway().rows(count).get(0).get(1)).isEqualTo(Long.toString(before + 1));
    }

    @Test
    void writesFindArchivedRowsAndKeys() {
        pair.assertSame("""
                SET @one = '1', @two = 2, @five = 5, @name = 'B'
                PREPARE u FROM 'UPDATE t SET big = big + ? WHERE id + 0 = ?'
                PREPARE i FROM 'INSERT INTO t (id, name) VALUES (?, ?)'
                PREPARE d FROM 'DELETE FROM t WHERE id = ?'
                BEGIN
                EXECUTE i USING @five, @name -- error 1062
                EXECUTE u USING @one, @two
                SELECT ROW_COUNT()
                EXECUTE d USING @one
                SELECT * FROM t
                ROLLBACK
                """);
    }

    @Test
    void aClockThatIsSetForOneStatementRunsAgainAfterIt() {
        assumeFalse(Servers.isMySql());
        pair.assertSame("SET STATEMENT TIMESTAMP = 1704200000 FOR SELECT id FROM t WHERE at < NOW()");
        assertThat(pair.gateway().value("SELECT NOW(6)"))
                .isNotEqualTo(pair.gateway().value("SELECT NOW(6)"));
    }

    @Test
    void mariaDbTakesExpressions() {
        assumeFalse(Servers.isMySql());
        pair.assertSame("""
                EXECUTE IMMEDIATE 'SELECT id, big DIV ? FROM t WHERE at < ?' USING 1 + 1, NOW()
                EXECUTE IMMEDIATE 'SELECT id + 0 FROM t WHERE at = ?' USING TIMESTAMP '2024-01-02 03:04:05.6'
                """);
        assertThat(pair.gateway().counter("staged_rows")).isEqualTo(1);
        assertThat(pair.gateway()
                        .ask("EXECUTE IMMEDIATE 'DELETE FROM t WHERE id = ?' USING FLOOR(RAND() * 4)")
                        .message())
                .contains("near 'USING FLOOR(RAND() * 4)'");
    }
}
