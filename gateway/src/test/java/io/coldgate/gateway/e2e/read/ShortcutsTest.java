package io.coldgate.gateway.e2e.read;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.gateway.testing.Answer;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Pair;
import io.coldgate.gateway.testing.Program;
import io.coldgate.gateway.testing.Servers;
import io.coldgate.gateway.testing.WatchedStore;
import io.coldgate.gateway.testing.Writer;
import io.coldgate.plan.model.Optimisation;
import java.io.StringWriter;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The ways round planning, the guard and files' bloom filters, none of which may change an answer. */
@Tag("mysql")
class ShortcutsTest {
    private static final String TABLES = """
            tables:
              quick.action_log: {archive_when: id <= 2900, tenant: base_id, file_rows: 200}
              quick.widened: {archive_when: id <= 50}
              quick.coded: {archive_when: n = 1}
              quick.ahead: {archive_when: id <= 50}
            """;
    private static Installation app;

    @BeforeAll
    static void archive() {
        app = new Installation("quick")
                .loadHistory(3000)
                .load("""
                        CREATE TABLE widened (PRIMARY KEY (id)) SELECT id, cost FROM action_log WHERE id <= 60;
                        CREATE TABLE ahead (PRIMARY KEY (id)) SELECT * FROM widened;
                        CREATE TABLE coded (id INT PRIMARY KEY, code VARCHAR(9) UNIQUE, n INT) DEFAULT CHARSET = utf8mb4;
                        INSERT INTO coded SELECT id, CONCAT('é', id), id <= 50 FROM widened;
                        """)
                .configure(TABLES)
                .purge();
    }

    @AfterAll
    static void close() {
        app.close();
    }

    private static long prepares(Client client) {
        return Long.parseLong(client.rows("SHOW SESSION STATUS LIKE 'Com_stmt_prepare'")
                .get(0)
                .get(1));
    }

    @Test
    void aReadThatComesAgainIsNotPreparedAgain() {
        Pair pair = app.pair("");
        // A new gateway first makes sure of the table, and renews its plans every few seconds.
        Servers.await("ten reads with no preparation", () -> {
            long before = prepares(pair.gateway());
            IntStream.range(2890, 2900)
                    .forEach(id -> pair.assertSameBy(
                            "merge",
                            "SELECT * FROM action_log WHERE id IN (1, " + (id % 3 == 0 ? id : 5801 - id) + ")"));
            return prepares(pair.gateway()) == before;
        });
    }

    /** By its fourth run a look-up is answered on the event loop, until a row turns out to be hot or not cached. */
    @ParameterizedTest
    @ValueSource(strings = {Client.TEXT, Client.BINARY})
    void repeatedLookUpsFollowRowsBetweenTheTiers(String options) {
        Pair reader = app.pair(options);
        Pair writer = app.pair("");
        Random random = new Random(options.length());
        for (int round = 0; round < 120; round++) {
            int id = round % 10 == 9 ? 1 + random.nextInt(3100) : (options.isEmpty() ? 1000 : 2000) + round / 4;
            if (round % 12 == 6) {
                writer.assertSame((round % 24 == 6 ? "DELETE FROM action_log" : "UPDATE action_log SET cost = 1")
                        + " WHERE id = " + id);
            }
            assertThat(reader.difference("SELECT * FROM action_log WHERE id = ?", id))
                    .isEmpty();
        }
    }

    /** The gateway reads the archive at the guard's last position while the server looks at it again. */
    @ParameterizedTest
    @ValueSource(strings = {Client.TEXT, Client.BINARY})
    void whatWasReadAheadIsDroppedOnceTheGuardHasMoved(String options) {
        Pair reader = app.pair(options);
        Pair writer = app.pair("");
        String lookUp = "SELECT * FROM ahead WHERE id = ?";
        IntStream.range(0, 5).map(i -> (options.isEmpty() ? 10 : 20) + i).forEach(id -> {
            for (int i = 0; i < 100; i++) {
                assertThat(reader.difference(lookUp, id)).isEmpty();
            }
            assertThat(reader.gateway().counter("archived_rows")).isOne();
            writer.assertSame("DELETE FROM ahead WHERE id = " + id);
            assertThat(reader.difference(lookUp, id)).isEmpty();
        });
    }

    @Test
    void otherLiteralsGiveWhatTheTwinGives() {
        app.pair("").assertSame("""
                SELECT id, cost FROM action_log WHERE id < 9 ORDER BY 1 DESC LIMIT 3
                SELECT id, cost FROM action_log WHERE id < 7 ORDER BY 2 DESC LIMIT 3
                SELECT id, cost FROM action_log WHERE id < 7 ORDER BY 2 DESC LIMIT 4
                SELECT id, cost FROM action_log WHERE id < 7 ORDER BY 3 DESC LIMIT 4 -- error 1054
                SELECT id, cost FROM action_log WHERE id < 7.5 ORDER BY 2 DESC LIMIT 4
                SELECT id, cost FROM action_log WHERE id < 7e0 ORDER BY 2 DESC LIMIT 4
                SELECT id, cost FROM action_log WHERE id < 0x07 ORDER BY 2 DESC LIMIT 4
                SELECT COUNT(1) FROM action_log WHERE id = 5
                SELECT COUNT(2) FROM action_log WHERE id = 5
                SELECT id 'a' FROM action_log WHERE id = '5'
                SELECT id 'a' FROM action_log WHERE id = '6x'
                SELECT id 'b' FROM action_log WHERE id = '6'
                SELECT id 'b' FROM action_log WHERE id = '6 -- error 1064
                SELECT id 'b' FROM action_log WHERE id = '6\\' -- error 1064
                SELECT id FROM action_log WHERE created_at < '2023-01-03'
                SELECT FOUND_ROWS()
                SELECT id FROM action_log WHERE created_at < '2023-01-02'
                SELECT FOUND_ROWS()
                SET sql_select_limit = 1
                SELECT id FROM action_log WHERE id IN (4, 5) ORDER BY id
                SET sql_select_limit = DEFAULT
                SELECT id FROM action_log WHERE id IN (4, 6) ORDER BY id
                BEGIN
                DELETE FROM action_log WHERE id = 4
                SELECT id FROM action_log WHERE id IN (4, 6) ORDER BY id
                ROLLBACK
                SELECT id FROM action_log WHERE id IN (4, 6) ORDER BY id
                SELECT id FROM action_log WHERE id IN (4, 2999) ORDER BY id
                """);
        Pair prepared = app.pair(Client.BINARY);
        for (Object id : Arrays.asList(5, 6L, 2950, "7", null, 8.5, 9)) {
            assertThat(prepared.difference("SELECT * FROM action_log WHERE id = ?", id))
                    .isEmpty();
        }
    }

    @Test
    void aRevokedGrantAndAnAddedColumnAreNoticedAtOnce() {
        app.account(
                "repeater",
                "BY PASSWORD",
                "SELECT (id, cost) ON quick.widened",
                "SELECT ON quick._coldgate_guard",
                "SELECT ON quick._coldgate_tombstones");
        Client narrow = app.gatewayAs("repeater", "");
        Pair pair = app.pair("");
        for (int id = 1; id <= 3; id++) {
            assertThat(narrow.rows("SELECT cost FROM widened WHERE id = " + id)).hasSize(1);
        }
        app.source("REVOKE SELECT (cost) ON quick.widened FROM repeater@'127.0.0.1'");
        assertThat(narrow.ask("SELECT cost FROM widened WHERE id = 4").error()).isEqualTo(1143);

        Client direct = app.direct();
        pair.twin().run("ALTER TABLE widened ADD note INT");
        Stream.of(1, 2, 3).forEach(id -> pair.gateway().run("SELECT * FROM widened WHERE id = " + id));
        direct.run("ALTER TABLE widened ADD note INT");
        pair.assertSame("SELECT * FROM widened WHERE id = 4");
    }

    @Test
    void theKeyIndexLeavesFewFilesToAsk() {
        WatchedStore store = new WatchedStore();
        Pair pair =
                new Pair(app.gateway(app.serve(store::around, EnumSet.allOf(Optimisation.class)), ""), app.twin(""));
        pair.assertSame("SELECT * FROM action_log WHERE request_id = UPPER(MD5(1234))");
        assertThat(store.takeReads().stream()
                        .map(WatchedStore.Read::key)
                        .distinct()
                        .count())
                .as("of 15 files")
                .isBetween(1L, 2L);
        assertThat(pair.gateway().counter("files_pruned_by_bloom")).isGreaterThan(10);

        String every = pair.twin().rows("SELECT request_id FROM action_log WHERE id % 3 = 0").stream()
                .map(row -> "'" + row.get(0) + " '")
                .collect(joining(",", "SELECT id FROM action_log WHERE request_id IN (", ")"));
        pair.assertSame(every);
        // A gateway that still knows of the segment goes by the files themselves.
        Pair late = new Pair(app.gateway(app.serve(same -> same, EnumSet.allOf(Optimisation.class)), ""), app.twin(""));
        app.source(
                "CREATE TABLE saved SELECT * FROM _coldgate_keys WHERE segment > 0; DELETE FROM _coldgate_keys WHERE segment > 0");
        late.assertSame(every);
        app.source("INSERT INTO _coldgate_keys SELECT * FROM saved");
    }

    @Test
    void anErasureReplacesTheSegmentThatKnewItsKeys() {
        String segments = "SELECT bucket FROM _coldgate_keys WHERE segment = 0";
        List<List<String>> before = app.direct().rows(segments);
        app.coldgate("erase", "action_log", "--where", "id = 2500", "--yes").succeeded();
        Pair pair = app.pair("");
        pair.twin().run("DELETE FROM action_log WHERE id = 2500");
        assertThat(app.direct().rows(segments)).hasSize(1).doesNotContainAnyElementsOf(before);
        pair.assertSame("SELECT id FROM action_log WHERE request_id IN (MD5(2500), MD5(2501), MD5(9))");
    }

    /** Inserts rows until one is relayed. */
    private static void awaitRelay(Pair pair) {
        Servers.await("an INSERT to be relayed", () -> {
            int id = 1000 + Integer.parseInt(pair.twin().value("SELECT COUNT(*) FROM coded"));
            pair.assertSame("INSERT INTO coded VALUES (" + id + ", 'k" + id + "', 0)");
            return pair.gateway().path().equals("relay");
        });
    }

    @Test
    void anInsertOfNewKeysIsRelayedAndAnyOtherIsNot() {
        Pair pair = app.pair("");
        awaitRelay(pair);
        new Writer(pair).assertSame("""
                INSERT INTO coded VALUES (7, 'new', 0) -- error 1062
                INSERT INTO coded VALUES (6.6, 'new', 0) -- error 1062
                INSERT INTO coded VALUES (3 + 4, 'new', 0) -- error 1062
                INSERT INTO coded VALUES (100, 'E7 ', 0), (105, 'E6', 0) -- error 1062
                INSERT INTO coded VALUES (101, 'É8', 0) -- error 1062
                INSERT INTO coded SET n = 0, code = 'e9', id = 102 -- error 1062
                INSERT IGNORE INTO coded (code, id) VALUES ('fresh', 103), ('e10', 104)
                INSERT INTO coded VALUES (106, 'other', (SELECT COUNT(*) FROM action_log))
                SELECT * FROM coded
                """);
        Pair prepared = app.pair(Client.BINARY);
        awaitRelay(prepared);
        assertThat(prepared.difference("INSERT INTO coded VALUES (?, ?, 0) -- error 1062", 107, "e11"))
                .isEmpty();
        assertThat(prepared.gateway().path()).isNotEqualTo("relay");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aPurgeWaitsForAnInsertThatWasClearedBeforeItsCopy(boolean clientLeaves) {
        Pair pair = app.pair("");
        Client direct = app.direct();
        Client gap = app.direct();
        String code = clientLeaves ? "'left'" : "'late'";
        awaitRelay(pair);
        gap.run("BEGIN", "SELECT * FROM coded WHERE id = 500 FOR UPDATE");
        CompletableFuture<Answer> stalled =
                Installation.background(() -> pair.gateway().ask("INSERT INTO coded VALUES (500, " + code + ", 0)"));
        Servers.await(
                "the INSERT to stall",
                () -> !direct.rows(
                                "SELECT 1 FROM information_schema.PROCESSLIST WHERE INFO LIKE 'INSERT INTO coded VALUES (500%'")
                        .isEmpty());
        Stream.of(direct, pair.twin())
                .forEach(server ->
                        server.run("INSERT INTO coded VALUES (" + (clientLeaves ? 9001 : 9002) + ", " + code + ", 1)"));
        if (clientLeaves) {
            pair.gateway().close();
        }

        StringWriter notes = new StringWriter();
        CompletableFuture<Program> purge =
                Installation.background(() -> app.coldgate(notes, "archive", "--purge", "coded"));
        Servers.await(
                "the purge to pause",
                () -> purge.isDone() || notes.toString().contains("is still running a statement"));
        gap.run("COMMIT");
        purge.join().succeeded();

        assertThat(clientLeaves || stalled.join().error() == 1062).isTrue();
        assertThat(direct.rows("SELECT 1 FROM coded WHERE code = " + code)).isEmpty();
        app.pair("")
                .assertSame(
                        "INSERT INTO coded VALUES (502, UPPER(" + code + "), 0) -- error 1062\nSELECT * FROM coded");
    }
}
