package io.coldgate.gateway.e2e.read;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Expectation;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Pair;
import io.coldgate.gateway.testing.Sakila;
import io.coldgate.gateway.testing.Servers;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The whole way on S3: archive, validate, purge, and then every sample statement against the twin. */
@Tag("mysql")
class SampleQueriesTest {
    private static Installation app;

    @BeforeAll
    static void archive() {
        app = new Installation("app", "sakila").onS3().loadHistory(20_000).load(Servers.resource("edge_values.sql"));
        String payment = "";
        if (Sakila.available()) {
            app.load(Sakila.script());
            payment = """
                      sakila.payment:
                        archive_when: payment_date < '2005-08-01'
                        tenant: customer_id
                        acknowledge: [sakila.rewards_report, sakila.get_customer_balance]
                    """;
        }
        app.configure("""
                tables:
                  app.action_log: {archive_when: created_at < '2025-07-01', tenant: base_id, file_rows: 6000}
                  app.edge_values: {archive_when: id % 4 <> 0 OR id = 0, lookup: [ci, uca, bin, legacy, fixed, wide, ubig]}
                """ + payment);
        app.coldgate("check").succeeded();
        app.coldgate("archive").succeeded();
        assertThat(app.gateway()
                        .rows("SELECT COLDGATE_VALIDATE('app.action_log'), COLDGATE_VALIDATE('app.edge_values')"))
                .containsExactly(List.of("0", "0"));
        app.purge().coldgate("validate").succeeded();
        app.account("reader", "BY PASSWORD", "SELECT ON app.*", "SELECT ON sakila.*");
    }

    @AfterAll
    static void close() {
        app.close();
    }

    private static String queries(String file) {
        if (file.equals("sakila")) {
            Sakila.require();
        }
        return Servers.resource("queries/" + file + ".sql");
    }

    @Test
    void theRowsHaveLeftMySql() {
        Client direct = app.direct();
        assertThat(direct.value("SELECT COUNT(*) FROM action_log WHERE created_at < '2025-07-01'"))
                .isEqualTo("0");
        assertThat(direct.rows("SELECT id FROM edge_values ORDER BY id")).containsExactly(List.of("4"), List.of("8"));
        assertThat(app.gateway().value("SELECT archived_rows FROM coldgate.tables WHERE table_name = 'action_log'"))
                .isEqualTo(app.twin("").value("SELECT COUNT(*) FROM action_log WHERE created_at < '2025-07-01'"));
    }

    @ParameterizedTest
    @CsvSource({
        "history,",
        "history,useServerPrepStmts=true",
        "edge_values,",
        "edge_values,useServerPrepStmts=true",
        "sakila,",
        "sakila,useServerPrepStmts=true",
        "more,",
        "more,useServerPrepStmts=true"
    })
    void everyStatementGivesTheTwinsAnswer(String file, String options) {
        app.pair(Objects.toString(options, "")).assertSame(queries(file));
    }

    @ParameterizedTest
    @ValueSource(strings = {"history", "edge_values"})
    void soDoesAnAccountWithOnlySelectInAReadOnlySession(String file) {
        Pair pair = new Pair(app.gatewayAs("reader", ""), app.twin(""));
        pair.assertSame("SET SESSION TRANSACTION READ ONLY\n" + queries(file));
    }

    @ParameterizedTest
    @ValueSource(strings = {Client.TEXT, Client.BINARY})
    void soDoesTheStagePathAloneWithNothingPruned(String options) {
        Pair pair = new Pair(app.gateway(app.serve(store -> store, Set.of()), options), app.twin(options));
        pair.assertSame(Servers.resource("queries/edge_values.sql"));
    }

    @ParameterizedTest
    @ValueSource(strings = {Client.TEXT, Client.BINARY})
    void lookUpsRangesPagesAndAggregatesAreMerged(String options) {
        app.pair(options).assertSameBy("merge", """
                SELECT * FROM action_log WHERE id = 77
                SELECT * FROM action_log WHERE request_id = 'C4CA4238A0B923820DCC509A6F75849B'
                SELECT id, cost FROM action_log WHERE id BETWEEN 16600 AND 16700 AND NOT (cost IS NULL OR cost > 20.5)
                SELECT id FROM action_log WHERE base_id = 'appcfcd208495d565' AND record_id IN (7, 8) ORDER BY id DESC LIMIT 20
                SELECT id, action FROM action_log WHERE (created_at, id) > ('2025-06-30 12:00:00', 0) ORDER BY created_at, id LIMIT 5, 30
                SELECT COUNT(*), COUNT(cost), SUM(cost), AVG(cost), MIN(created_at), MAX(request_id) FROM action_log
                SELECT action, user_id, COUNT(*) AS n, AVG(record_id) FROM action_log GROUP BY 1, user_id ORDER BY n DESC, 1, 2 LIMIT 40
                SELECT DISTINCT action FROM action_log WHERE created_at > NOW() - INTERVAL 40 YEAR ORDER BY action DESC
                SELECT * FROM edge_values ORDER BY id""");
    }

    @ParameterizedTest
    @ValueSource(strings = {"history", "edge_values", "sakila", "more"})
    void everyQueryHasAPlanUnlessItAggregatesForAnOuterOne(String file) {
        Client client = app.gateway();
        List<String> unplanned = new ArrayList<>();
        for (String line : queries(file).lines().toList()) {
            if (line.matches("(SELECT|WITH|\\().*")) {
                if (client.ask("EXPLAIN " + Expectation.of(line).sql())
                        .toString()
                        .contains("; no plan, because ")) {
                    unplanned.add(line);
                }
            } else if (line.matches("(SET|USE) .*")) {
                client.ask(line);
            }
        }
        assertThat(unplanned)
                .isEqualTo(
                        file.equals("more")
                                ? List.of("SELECT (SELECT SUM(LENGTH(name)) FROM action_log WHERE id = 1) FROM bases")
                                : List.of());
    }

    @Test
    void joinsAndSubqueriesAreStaged() {
        app.pair("").assertSameBy("stage", """
                SELECT b.plan, COUNT(*) FROM bases b JOIN action_log l USING (base_id) GROUP BY b.plan
                SELECT COUNT(*) FROM bases WHERE base_id IN (SELECT base_id FROM action_log WHERE cost > 49)""");
    }

    @Test
    void everythingElseIsRelayed() {
        app.pair("").assertSameBy("relay", """
                SELECT COUNT(*) FROM bases
                SELECT 'action_log' AS action_log FROM bases /* action_log */ LIMIT 1
                WITH action_log AS (SELECT 1 AS id) SELECT * FROM action_log""");
    }

    @Test
    void parametersOfEachTypeAreBoundAndPrune() {
        Pair pair = app.pair(Client.BINARY);
        assertThat(Stream.of(
                                pair.difference("SELECT * FROM action_log WHERE id = ?", 77L),
                                pair.difference(
                                        "SELECT id FROM action_log WHERE cost = ? AND created_at < ? ORDER BY id LIMIT ?",
                                        new BigDecimal("13.97"),
                                        LocalDateTime.of(2025, 1, 1, 0, 0),
                                        3),
                                pair.difference(
                                        "SELECT id FROM action_log WHERE created_at < ? AND user_id <> ?",
                                        LocalDate.of(2023, 1, 3),
                                        (Object) null),
                                pair.difference(
                                        "SELECT id FROM action_log WHERE cost > ? AND action = ?", 49.5, "undo"),
                                pair.difference("SELECT id FROM action_log WHERE id < 50 AND action = ?", 2),
                                pair.difference(
                                        "SELECT ?, id + ? FROM edge_values WHERE fixed = ? OR ci = ?",
                                        "é",
                                        1,
                                        new byte[] {0, -1, 0, 0},
                                        "zoe"),
                                pair.difference(
                                        "SELECT CONCAT(id, ?) FROM action_log WHERE request_id = ?",
                                        "!",
                                        "c4ca4238a0b923820dcc509a6f75849b"))
                        .flatMap(Optional::stream))
                .isEmpty();
        assertThat(pair.gateway().counter("staged_rows")).isEqualTo(1);
    }

    @Test
    void aTenantJoinedToAHotTableStagesThatTenantOnly() {
        Pair pair = app.pair("");
        String theirs = "FROM bases b JOIN action_log l ON l.base_id = b.base_id WHERE b.name = 'HIRING 3'";
        pair.assertSame("SELECT l.id, l.payload " + theirs);
        assertThat(pair.gateway().counter("staged_rows"))
                .isPositive()
                .isEqualTo(Long.parseLong(
                        pair.twin().value("SELECT COUNT(*) " + theirs + " AND l.created_at < '2025-07-01'")));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "id + 0 FROM action_log WHERE created_at < STR_TO_DATE('2023-01-02', '%Y-%m-%d')",
                "id + 0 FROM action_log WHERE created_at < FROM_UNIXTIME(1672617600)",
                "id + 0 FROM action_log WHERE created_at < NOW() - INTERVAL 1 DAY AND created_at > NOW() - INTERVAL 2 DAY",
                "id + 0 FROM action_log WHERE id < @few",
                "x.n + 0 FROM (SELECT id AS n, cost FROM action_log) x WHERE x.n < 20",
                "id FROM action_log WHERE base_id IN (SELECT base_id FROM bases WHERE name = 'HIRING 300')",
                "YEAR(s.created_at), COUNT(*) FROM (SELECT l.created_at AS created_at, l.id FROM action_log l WHERE action = 'undo') s WHERE s.created_at < '2023-01-15' GROUP BY 1",
                "SUM(1) FROM (SELECT * FROM action_log WHERE action = 'undo') x GROUP BY action",
                "* FROM undo_counts WHERE base_id = 'appc81e728d9d4c2f'",
                "id, UPPER(action) FROM action_log ORDER BY created_at LIMIT 10"
            })
    void pruningSeesThroughConstantsAndDerivedTables(String query) {
        Pair pair = app.pair("");
        pair.assertSame("SET @few = 9, timestamp = 1700000000\nSELECT " + query);
        assertThat(pair.gateway().counter("staged_rows")).isBetween(1L, 20L);
    }

    @Test
    void theDateBucketsOfBiToolsStageTotalsAndNotRows() {
        Pair pair = app.pair("");
        List<String> charts = Servers.resource("queries/history.sql")
                .lines()
                .dropWhile(line -> !line.startsWith("-- Charts"))
                .skip(1)
                .limit(10)
                .filter(line -> !line.contains("JOIN") && !line.contains("CONVERT_TZ"))
                .toList();
        assertThat(charts).hasSize(8).allSatisfy(chart -> {
            pair.assertSame(chart);
            assertThat(pair.gateway().counter("staged_rows")).as(chart).isLessThanOrEqualTo(912);
        });
    }

    @Test
    void explainShowsThePathAndWhatIsPushedDown() {
        Client client = app.gateway();
        assertThat(client.rows("EXPLAIN SELECT cost FROM action_log WHERE id = 7"))
                .containsExactly(List.of(
                        "app.action_log",
                        "merge",
                        "`id` = 7",
                        "cost",
                        "3",
                        "1",
                        "the gateway merges with the hot rows"));
        assertThat(client.rows(
                                "EXPLAIN SELECT YEAR(created_at), SUM(cost) FROM action_log WHERE action = 'undo' GROUP BY 1")
                        .get(0))
                .contains("stage", "`action` = 'undo'", "MySQL, given totals by created_at to 86400 s");
    }
}
