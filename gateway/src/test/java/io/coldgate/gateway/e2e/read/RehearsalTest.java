package io.coldgate.gateway.e2e.read;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.archive.catalog.RehearsalCatalog.Verdict;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Pair;
import io.coldgate.gateway.testing.Servers;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Reads of a table that is copied and not purged, with every one of them sampled. */
@Tag("mysql")
class RehearsalTest {
    private static Installation app;

    @BeforeAll
    static void copy() {
        app = new Installation("shadow").loadHistory(3000).load("""
                        CREATE TABLE small (PRIMARY KEY (id)) SELECT id, cost, created_at FROM action_log WHERE id <= 60;
                        CREATE TABLE calls (n INT);
                        CREATE VIEW costly AS SELECT id, cost FROM action_log WHERE cost > 20;
                        DELIMITER //
                        CREATE FUNCTION noted(n INT) RETURNS INT DETERMINISTIC BEGIN INSERT INTO calls VALUES (n); RETURN n; END//
                        """).configure("""
                        rehearsal: {percent: 100, max_time: 1m}
                        tables:
                          shadow.action_log: {archive_when: id <= 2500, tenant: base_id, file_rows: 500}
                          shadow.small: {archive_when: id % 3 > 0 AND created_at < NOW()}
                        """);
        app.coldgate("archive").succeeded();
        Client client = app.gateway();
        Servers.await("the rehearsal to begin", () -> {
            client.run("SELECT 1 AS ready FROM small WHERE id = 1", "SELECT 1 AS ready FROM action_log WHERE id = 1");
            return app.direct()
                    .value("SELECT COUNT(DISTINCT table_id) FROM _coldgate_rehearsals")
                    .equals("2");
        });
    }

    @AfterAll
    static void close() {
        app.close();
    }

    /** The verdicts on the shapes that have this word, once there are as many as expected. */
    private static List<String> verdicts(String word, int expected) {
        Client direct = app.direct();
        Supplier<List<String>> found = () -> direct
                .rows(
                        "SELECT TRIM(CONCAT(verdict, ' ', detail)) FROM _coldgate_rehearsals WHERE LOCATE(?, shape) ORDER BY 1",
                        word)
                .stream()
                .map(row -> row.get(0))
                .toList();
        Servers.await(expected + " verdicts on " + word, () -> found.get().size() >= expected);
        return found.get();
    }

    @Test
    void readsByEitherPathAndProtocolAreTheSameAndLeaveTheSessionAsMySqlWould() {
        app.pair(Client.TEXT).assertSame("""
                SELECT action AS plain, COUNT(*), SUM(cost) FROM action_log GROUP BY action ORDER BY action
                SELECT SQL_CALC_FOUND_ROWS id AS plain, UPPER(action) FROM action_log WHERE id BETWEEN 2490 AND 2510 ORDER BY id LIMIT 5
                SELECT FOUND_ROWS()
                SELECT COUNT(*) AS plain FROM costly
                SELECT id AS plain, cost / 0, NOW() > created_at FROM small WHERE id < 5 ORDER BY id
                SHOW COUNT(*) WARNINGS
                SELECT @@timestamp > 1750000000, @@autocommit, @_coldgate_was_1 IS NULL
                """);
        assertThat(app.pair(Client.BINARY)
                        .difference(
                                "SELECT id AS plain, cost FROM action_log WHERE id IN (?, ?, ?) ORDER BY id",
                                1,
                                2500,
                                2501))
                .isEmpty();
        assertThat(verdicts("plain", 5)).hasSize(5).containsOnly(Verdict.SAME.name());
        assertThat(app.coldgate("check", "action_log").out())
                .contains("SELECT id AS plain, cost FROM action_log WHERE id IN (?, ...) ORDER BY id")
                .containsPattern("1 read, [\\d.]+ ms now, [\\d.]+ ms with the archive")
                .doesNotContain("2510");
    }

    @Test
    void anAnswerThatThePurgeWouldChangeIsReported() {
        // Without an order, MySQL begins with the oldest rows and the gateway with the hot ones.
        app.pair(Client.TEXT).assertSame("""
                SELECT id AS unordered, payload FROM action_log LIMIT 3
                SELECT id AS unordered FROM action_log WHERE id IN (1, 3000)
                """);
        assertThat(verdicts("unordered", 2)).containsExactly("DIFFERENT other values in as many rows (3)", "REORDERED");
        assertThat(app.coldgate("check", "action_log").out()).contains("1 different, last at");
    }

    @Test
    void anAccountThatWouldBeRefusedStillGetsItsRows() {
        app.account("narrow", "BY PASSWORD", "SELECT ON shadow.action_log");
        assertThat(app.gatewayAs("narrow", "").value("SELECT id AS denied FROM action_log WHERE id = 7"))
                .isEqualTo("7");
        assertThat(verdicts("denied", 1))
                .singleElement()
                .asString()
                .startsWith("REFUSED error 1142")
                .contains("GRANT SELECT ON");
    }

    @Test
    void rowsThatChangedAfterTheCopyAreNoFinding() {
        Pair pair = app.pair(Client.TEXT);
        pair.assertSame("""
                UPDATE small SET cost = cost + 1 WHERE id = 40
                DELETE FROM small WHERE id = 50
                SELECT cost AS stale FROM small WHERE id = 40
                SELECT COUNT(*) AS stale FROM small WHERE id > 45
                """);
        assertThat(verdicts("stale", 2)).containsExactly("CHANGED", "CHANGED");
    }

    @Test
    void aShareOfReadsIsSampledAndOneThatTakesTooLongIsGivenUp() {
        try (Installation sparse = new Installation("sparse")
                .loadHistory(1000)
                .configure(
                        "rehearsal: {percent: 20, max_time: 1s}\ntables: {sparse.action_log: {archive_when: id <= 900}}")) {
            sparse.coldgate("archive").succeeded();
            Client client = sparse.gateway();
            Client direct = sparse.direct();
            Function<String, Long> runs = condition -> Long.parseLong(
                    direct.value("SELECT COALESCE(SUM(runs), 0) FROM _coldgate_rehearsals WHERE " + condition));
            Servers.await(
                    "the rehearsal to begin",
                    () -> client.ask("SELECT 1 FROM action_log WHERE id = 1").error() == 0 && runs.apply("TRUE") > 0);
            IntStream.rangeClosed(1, 200)
                    .forEach(id -> client.run("SELECT cost AS often FROM action_log WHERE id = " + id));
            Client writer = sparse.direct();
            writer.run("LOCK TABLES bases WRITE");
            CompletableFuture<String> held = Installation.background(
                    () -> client.value("SELECT COUNT(*) FROM action_log JOIN bases USING (base_id)"));
            writer.run("DO SLEEP(1.5)", "UNLOCK TABLES");

            assertThat(held.join()).isEqualTo("1000");
            Servers.await("the verdict", () -> runs.apply("verdict = 'TOO_SLOW'") == 1);
            assertThat(runs.apply("LOCATE('often', shape)")).isBetween(10L, 80L);
        }
    }

    @Test
    void aStatementWithAnEffectRunsOnceAndAWrongOneGetsItsOwnError() {
        app.pair(Client.TEXT).assertSame("""
                SELECT noted(id) AS effect FROM small WHERE id = 1
                SET @n = 0
                SELECT @n := @n + 1 AS effect FROM small WHERE id = 1
                SELECT effect FROM small -- error 1054
                SELECT @n, COUNT(*) FROM calls
                SELECT id AS afterwards FROM small WHERE id = 1
                """);
        verdicts("afterwards", 1);
        assertThat(verdicts("effect", 0)).isEmpty();
    }
}
