package io.coldgate.gateway.e2e.read;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Servers;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** MySQL's SET_VAR hint changes a setting for one statement. MariaDB takes it for a comment. */
@Tag("mysql")
class SettingHintsTest {
    private static Installation app;

    @BeforeAll
    static void archive() {
        app = new Installation("hinted").load("""
                SET time_zone = '+00:00', sql_mode = '';
                CREATE TABLE t (id INT PRIMARY KEY, n INT, at TIMESTAMP NULL, day DATE);
                INSERT INTO t VALUES (1, 1, '2024-01-01 01:00', '0000-00-00'), (2, 1, '2024-01-01 09:00', '2024-01-01'), (3, 2, '2024-01-01 20:00', '2024-01-02');
                """);
        app.configure("tables: {hinted.t: {archive_when: id < 3}}").purge();
    }

    @AfterAll
    static void close() {
        app.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {Client.TEXT, Client.BINARY})
    void archivedRowsAreChosenUnderTheHintsSettings(String protocol) {
        app.pair(protocol).assertSame("""
                SET time_zone = '+00:00'
                SELECT id, at FROM t WHERE at > '2024-01-01 09:30:00'
                SELECT /*+ SET_VAR(time_zone = '+09:00') */ id, at FROM t WHERE at > '2024-01-01 09:30:00'
                SELECT id, at FROM t WHERE at > '2024-01-01 09:30:00'
                SELECT (SELECT /*+ set_var(`TIME_ZONE`='+09:00') */ 1), HOUR(at) FROM t WHERE at > '2024-01-01 12:00:00'
                SELECT /*+ SET_VAR(time_zone = 'nowhere') */ id, at FROM t
                SELECT /*+ SET_VAR(timestamp = 1704085200) */ id FROM t WHERE at > NOW()
                SELECT id FROM t WHERE at > NOW()
                SELECT /*+ SET_VAR(sql_select_limit = 1) NO_ICP(t) */ id FROM t ORDER BY id
                SELECT /*+ SET_VAR(div_precision_increment = 9) */ AVG(n) FROM t
                SELECT /*+ SET_VAR(sql_mode = 'NO_ENGINE_SUBSTITUTION') */ n, id > 0 FROM t GROUP BY n
                SELECT /*+ SET_VAR(sql_mode = 'TRADITIONAL,ONLY_FULL_GROUP_BY') SET_VAR(time_zone = '+01:00') */ id, day, at, COUNT(*) FROM t GROUP BY id
                SELECT /*+ SET_VAR(sql_mode = '') SET_VAR(time_zone = '+09:00') */ HOUR(at) FROM t
                BEGIN
                UPDATE /*+ SET_VAR(time_zone = '+09:00') */ t SET n = 7 WHERE at = '2024-01-01 18:00:00'
                UPDATE /*+ SET_VAR(sql_mode = 'NO_ENGINE_SUBSTITUTION') */ t SET day = '0000-00-00' WHERE id = 2
                SELECT * FROM t
                ROLLBACK
                SELECT @@time_zone, @@sql_mode, @@sql_select_limit, @@div_precision_increment
                """);
    }

    @Test
    void aModeThatWouldChangeTheParsingIsRefusedOnMySql() {
        assertThat(app.gateway()
                        .ask("SELECT /*+ SET_VAR(sql_mode = 'PIPES_AS_CONCAT') */ n || 0 FROM t")
                        .message())
                .matches(Servers.isMySql() ? ".*changes PIPES_AS_CONCAT.*" : "");
    }
}
