package io.coldgate.gateway.e2e.views;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.coldgate.core.error.ConfigurationException;
import io.coldgate.gateway.server.GatewayService;
import io.coldgate.gateway.testing.BinlogServer;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Program;
import io.coldgate.gateway.testing.Servers;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which views are refused, and how one is built, redefined, handed over and resumed. */
class ViewDefinitionsTest {
    private static final String TOTALS = "SELECT k, SUM(n) AS total FROM t GROUP BY k";

    private static Installation app;
    private static Client direct;
    private static Client twin;

    @BeforeAll
    static void start() {
        app = new Installation(BinlogServer.server(), "defined").load("""
                CREATE TABLE t (id INT PRIMARY KEY, k INT, n INT, word VARCHAR(9) COLLATE utf8mb4_bin, at DATETIME, twice INT AS (n * 2) VIRTUAL);
                CREATE TABLE u (id INT PRIMARY KEY, word VARCHAR(9) COLLATE utf8mb4_general_ci, f DOUBLE);
                CREATE VIEW plain AS SELECT id FROM t;
                CREATE FUNCTION stored_one() RETURNS INT DETERMINISTIC RETURN 1;
                INSERT INTO t (id, k, n) VALUES (1, 1, 1), (2, 1, 2), (3, 2, 3);
                """);
        direct = app.direct();
        twin = app.twin(Client.TEXT);
    }

    @AfterAll
    static void stop() {
        app.close();
    }

    private static void write(String statement) {
        direct.run(statement);
        twin.run(statement);
    }

    private static Client assertFresh(GatewayService service) {
        Client gateway = app.gateway(service.address("main").getPort(), Client.TEXT);
        BinlogServer.awaitFresh(gateway);
        BinlogServer.assertEqualToTwin(app.configuration(), direct, twin);
        return gateway;
    }

    private static String reconciles(GatewayService service) {
        return assertFresh(service).value("SELECT reconciles FROM coldgate.views");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            k     | SELECT k, COUNT(*) AS n FROM t WHERE at > NOW() GROUP BY k                  | NOW can change
            id    | SELECT id, @x AS x FROM t                                                   | @x can change
            id    | SELECT id, CURRENT_ROLE() AS x FROM t                                       | CURRENT_ROLE can change
            id    | SELECT id, CURRENT_USER AS x FROM t                                         | CURRENT_USER can change
            x     | SELECT SEC_TO_TIME(n / 7) AS x FROM t                                       | more digits than it shows
            id    | SELECT id, stored_one() AS x FROM t                                         | stored function
            id    | SELECT id FROM t LIMIT 5                                                    | LIMIT
            id    | SELECT id, RANK() OVER (ORDER BY n) AS r FROM t                             | window function
            id    | SELECT id FROM t UNION SELECT id FROM u                                     | UNION
            id    | SELECT * FROM t                                                             | name its columns
            id    | SELECT id FROM (SELECT id FROM t) d                                         | derived table
            id    | SELECT id FROM plain                                                        | not an ordinary InnoDB table
            id    | SELECT id FROM v                                                            | is a view too
            id    | SELECT id FROM nothing                                                      | there is no table defined.nothing
            id    | SELECT id, nothing FROM t                                                   | Unknown column
            id    | SELECT id FROM t; DROP TABLE t                                              | one statement
            x     | SELECT id FROM t                                                            | its columns are id
            n     | SELECT k, COUNT(*) AS n FROM t GROUP BY k                                   | not in GROUP BY
            f     | SELECT f FROM u                                                             | key column f is double
            twice | SELECT twice FROM t                                                         | defined.t cannot be mapped
            id    | SELECT id, (SELECT MAX(id) FROM u) AS m FROM t                              | defined.u cannot be mapped
            id    | SELECT t.id FROM t JOIN u ON u.id > t.id                                    | defined.u cannot be mapped
            id    | SELECT t.id FROM t JOIN u ON u.word = t.word                                | defined.u cannot be mapped
            word  | SELECT u.word, COUNT(*) AS n FROM t LEFT JOIN u ON u.id = t.k GROUP BY 1    | cannot be mapped
            """)
    void aDefinitionThatCannotBeFollowedIsRefused(String key, String query, String reason) {
        Program check =
                app.configure(BinlogServer.views("defined.v", key, query)).coldgate("check");

        assertThat(check.status()).isEqualTo(1);
        assertThat(check.out()).contains("view defined.v is refused: ", reason);
    }

    @Test
    void aGatewayDoesNotStartWithARefusedViewNorReplaceATable() {
        app.configure(BinlogServer.views("defined.u", "k", TOTALS));

        assertThatThrownBy(() -> BinlogServer.serve(app))
                .isInstanceOf(ConfigurationException.class)
                .hasMessageContaining("Coldgate has not made it");
    }

    @Test
    void aKeyThatIsTooLongIsRefused() {
        direct.run("CREATE TABLE page (url VARCHAR(1000) CHARACTER SET utf8mb4 NOT NULL)");

        assertThat(app.configure(BinlogServer.views("defined.v", "url", "SELECT url FROM page"))
                        .coldgate("check")
                        .out())
                .contains("is refused: ", "too long");
    }

    @Test
    @Tag("slow")
    void aSweepGoesOnAfterItsLastRangeAndAStrangePositionStartsItAgain() {
        app.configure(BinlogServer.views("defined.swept", "k", TOTALS));
        try (GatewayService service = BinlogServer.serve(app)) {
            assertFresh(service);
        }
        direct.run(
                "SET sql_log_bin = 0",
                "UPDATE swept SET total = 0",
                "UPDATE _coldgate_views SET asked = asked + 1, sweeping = asked, swept_to = '1' WHERE name = 'swept'",
                "SET sql_log_bin = 1");
        try (GatewayService service = BinlogServer.serve(app)) {
            BinlogServer.awaitFresh(app.gateway(service.address("main").getPort(), Client.TEXT));
        }

        assertThat(direct.rows("SELECT k, total = 0 FROM swept ORDER BY k"))
                .containsExactly(List.of("1", "1"), List.of("2", "0"));

        direct.run("UPDATE _coldgate_views SET checkpoint = JSON_SET(checkpoint, '$.beat', 1) WHERE name = 'swept'");
        try (GatewayService service = BinlogServer.serve(app)) {
            assertThat(reconciles(service)).isEqualTo("3");
        }
    }

    @Test
    @Tag("slow")
    void aViewThatCannotGoOnSaysWhyAndHarmsNothing() {
        write("CREATE TABLE stock (k INT PRIMARY KEY, n INT)");
        String query = "SELECT k, n FROM stock";
        app.configure(BinlogServer.views("defined.troubled", "k", query));
        try (GatewayService first = BinlogServer.serve(app)) {
            assertFresh(first);
            direct.run(
                    "CREATE TABLE copied LIKE troubled",
                    "CREATE TABLE pointer (k INT, CONSTRAINT at_view FOREIGN KEY (k) REFERENCES troubled (k))");
            assertThat(app.configure(BinlogServer.views("defined.copied", "k", query))
                            .coldgate("check")
                            .out())
                    .contains("Coldgate has not made it");
            app.configure(BinlogServer.views("defined.troubled", "k", "SELECT k, n + 1 AS n FROM stock"));
            awaitProblem("another query or key");
        }
        awaitProblem("foreign key at_view");
        direct.run("DROP TABLE pointer");
        try (GatewayService service = BinlogServer.serve(app)) {
            assertFresh(service);
        }
        direct.run("ALTER TABLE troubled ADD mine INT");
        awaitProblem("have been altered");
        direct.run("ALTER TABLE stock DROP n");
        awaitProblem("Unknown column");
    }

    private static void awaitProblem(String words) {
        try (GatewayService service = BinlogServer.serve(app)) {
            Client gateway = app.gateway(service.address("main").getPort(), Client.TEXT);
            Servers.await(
                    words,
                    () -> String.valueOf(gateway.value("SELECT problem FROM coldgate.views"))
                            .contains(words));
        }
    }

    @Test
    void checkNamesMissingSettingsAndPrivileges() {
        assertThat(app.configure(BinlogServer.views("defined.v", "k", TOTALS))
                        .coldgate("check")
                        .succeeded()
                        .out())
                .contains("defined.v: ready");
        try (Installation unlogged = new Installation("unlogged")) {
            unlogged.source("CREATE TABLE t (k INT, n INT)").configure(BinlogServer.views("unlogged.v", "k", TOTALS));
            String out = unlogged.coldgate("check").out();

            assertThat(out).contains("unlogged.v: blocked", "GRANT REPLICATION SLAVE, ");
            if (!Servers.isMySql()) {
                assertThat(out).contains("log_bin is OFF", "binlog_format is MIXED");
            }
            Client gateway = unlogged.gateway();
            Servers.await(
                    "the view to fail",
                    () -> gateway.value("SELECT state FROM coldgate.views").equals("failing"));
            assertThat(gateway.value("SELECT problem FROM coldgate.views")).contains("REPLICATION SLAVE");
        }
    }

    @Test
    @Tag("slow")
    void anotherGatewayResumesFromTheCheckpointUnlessTheBinlogHasLostIt() {
        app.configure(BinlogServer.views("defined.resumed", "k", TOTALS));
        GatewayService second;
        try (GatewayService first = BinlogServer.serve(app)) {
            assertThat(reconciles(first)).isEqualTo("1");
            second = BinlogServer.serve(app);
        }
        try (second) {
            write("UPDATE t SET n = n + 1");
            assertThat(reconciles(second)).isEqualTo("1");
        }
        write("UPDATE t SET n = n + 1");
        BinlogServer.purgeBinlog(direct);
        try (GatewayService third = BinlogServer.serve(app)) {
            assertThat(reconciles(third)).isEqualTo("2");
        }
        write("UPDATE t SET n = n + 1 WHERE k = 2");
        direct.run("SET sql_log_bin = 0", "UPDATE resumed SET total = 0 WHERE k = 1", "SET sql_log_bin = 1");

        assertThat(app.coldgate("reconcile").succeeded().out()).contains("repaired 1 row");
        BinlogServer.assertEqualToTwin(app.configuration(), direct, twin);
    }

    @Test
    @Tag("slow")
    void aChangedDefinitionIsSwappedInWhenItIsCompleteAndReconciledOnSchedule() {
        app.configure(BinlogServer.views("defined.changed", "k", TOTALS));
        try (GatewayService service = BinlogServer.serve(app)) {
            assertFresh(service);
        }
        List<List<String>> old = direct.rows("SELECT * FROM changed");
        app.configure(BinlogServer.views("defined.changed", "k", "SELECT k, id FROM t") + "    reconcile_every: 1s");
        try (GatewayService service = BinlogServer.serve(app)) {
            Client gateway = app.gateway(service.address("main").getPort(), Client.TEXT);
            Servers.await(
                    "the build to fail",
                    () -> gateway.value("SELECT state FROM coldgate.views").equals("failing"));

            assertThat(gateway.value("SELECT problem FROM coldgate.views")).contains("several rows for the key (1)");
            assertThat(direct.rows("SELECT * FROM changed")).isEqualTo(old);
            write("UPDATE t SET k = 3 WHERE id = 2");
            assertFresh(service);
            direct.run("SET sql_log_bin = 0", "DELETE FROM changed", "SET sql_log_bin = 1");
            Servers.await(
                    "the schedule",
                    () -> direct.value("SELECT COUNT(*) FROM changed").equals("3"));
            write("UPDATE t SET k = 1 WHERE id = 2");
        }
    }
}
