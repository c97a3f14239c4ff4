package io.coldgate.gateway.e2e.write;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.coldgate.gateway.testing.Answer;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Program;
import io.coldgate.gateway.testing.Servers;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A relayed statement takes no lock on the guard. Its own locks still keep a load out, and it never loses to a job. */
@Tag("mysql")
class RelayedLocksTest {
    private static final List<String> ARCHIVED =
            List.of("locked", "deleted", "by_row", "by_index", "by_guard", "queue", "restored", "loaded");
    private static Installation app;

    @BeforeAll
    static void archive() {
        app = new Installation("relayed").source("""
                CREATE TABLE plain (id INT PRIMARY KEY, k INT NOT NULL, v INT NOT NULL, KEY (k));
                INSERT INTO plain WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 30) SELECT i, i, 0 FROM n;
                """);
        ARCHIVED.forEach(table ->
                app.source("CREATE TABLE %1$s LIKE plain; INSERT INTO %1$s SELECT * FROM plain;".formatted(table)));
        configure(ARCHIVED, "id <= 10").purge();
        app.gatewayPort();
    }

    private static Installation configure(List<String> tables, String condition) {
        StringBuilder settings = new StringBuilder("tables:\n");
        tables.forEach(table -> settings.append("  relayed.%s: {archive_when: %s}\n".formatted(table, condition)));
        return app.configure(settings.toString());
    }

    @AfterAll
    static void close() {
        app.close();
    }

    /** Leaves a transaction open, in which the statement has been relayed. */
    private static void beginWithRelayed(Client client, String sql) {
        Servers.await(sql + " to be relayed", () -> {
            client.run("ROLLBACK", "BEGIN", sql);
            return client.path().equals("relay");
        });
    }

    @ParameterizedTest
    @CsvSource({
        "locked, SELECT * FROM locked WHERE id < 0 FOR UPDATE",
        "deleted, DELETE FROM deleted WHERE id < 0",
        "plain, SELECT * FROM plain WHERE id < 0 LOCK IN SHARE MODE"
    })
    void aLoadWaitsForATransactionThatHasLockedARange(String table, String lock) throws IOException {
        configure(List.of(table), "id <= 10");
        Path file = Files.writeString(app.file().resolveSibling(table + ".csv"), "id,k,v\n-7,-7,0\n");
        String range = "SELECT id FROM " + table + " WHERE id < 0 FOR UPDATE";
        try (Client client = app.gateway()) {
            String connection = client.value("SELECT CONNECTION_ID()");
            beginWithRelayed(client, lock);
            StringWriter notes = new StringWriter();
            CompletableFuture<Program> load =
                    Installation.background(() -> app.coldgate(notes, "load", table, file.toString()));
            Servers.await("the load", () -> load.isDone() || notes.toString().contains("paused"));

            assertThat(client.rows(range)).isEmpty();
            assertThat(notes.toString()).contains("connection " + connection);
            client.run("COMMIT");
            load.join().succeeded();
            assertThat(client.rows(range)).containsExactly(List.of("-7"));
        }
    }

    /**
     * The client first locks something that the purge needs: a row, or an index entry alone. Then it asks for something that
     * the purge takes earlier: another row, or the guard.
     */
    @ParameterizedTest
    @CsvSource({
        "by_row, UPDATE by_row SET v = 1 WHERE id = 19, UPDATE by_row SET v = 1 WHERE v > 5",
        "by_index, SELECT k FROM by_index FORCE INDEX (k) WHERE k = 19 LOCK IN SHARE MODE, UPDATE by_index SET v = 1 WHERE v > 5",
        "by_guard, UPDATE by_guard SET v = 1 WHERE id = 19, UPDATE by_guard SET v = 1 WHERE id = 1"
    })
    void aClientIsNeverTheVictimOfADeadlockWithAPurge(String table, String first, String second) {
        try (Client client = app.gateway();
                Client direct = app.direct()) {
            beginWithRelayed(client, first);
            configure(List.of(table), "id <= 20");
            StringWriter notes = new StringWriter();
            CompletableFuture<Program> purge = Installation.background(() -> app.coldgate(notes, "archive", "--purge"));
            Servers.await("the purge to meet the lock", () -> hasMetLock(notes, direct));

            client.run(second, "COMMIT");

            purge.join().succeeded();
            assertThat(client.value("SELECT COUNT(*) FROM " + table)).isEqualTo("30");
            assertThat(Integer.parseInt(direct.value("SELECT COUNT(*) FROM " + table)))
                    .isLessThanOrEqualTo(12);
        }
    }

    /** The workers' scans pass over the rows that await the purge, and one of them always has those locked. */
    @Test
    void aPurgeGetsPastRelayedStatementsThatTakeTurnsAtItsRows() {
        String next = "SELECT id FROM queue WHERE v = 1 ORDER BY id LIMIT 1 FOR UPDATE";
        AtomicBoolean stop = new AtomicBoolean();
        List<Client> clients = Stream.generate(app::gateway).limit(3).toList();
        clients.get(0).run("UPDATE queue SET v = 1 WHERE id > 25");
        for (Client client : clients) {
            beginWithRelayed(client, next);
            client.run("COMMIT");
        }
        List<CompletableFuture<Boolean>> workers = clients.stream()
                .map(client -> Installation.background(() -> {
                    while (!stop.get()) {
                        client.run("BEGIN", next, "DO SLEEP(0.05)", "COMMIT");
                    }
                    return true;
                }))
                .toList();
        configure(List.of("queue"), "id <= 20");
        CompletableFuture<Program> purge = Installation.background(() -> app.coldgate("archive", "--purge"));
        try {
            Servers.await("the purge", purge::isDone);
        } finally {
            stop.set(true);
            workers.forEach(CompletableFuture::join);
        }

        purge.join().succeeded();
        assertThat(app.direct().value("SELECT COUNT(*) FROM queue")).isEqualTo("10");
        beginWithRelayed(clients.get(0), next);
        clients.forEach(Client::close);
    }

    @Test
    void aClientIsNotTheVictimOfADeadlockWithARestore() {
        assumeFalse(Servers.isMySql(), "MySQL cannot insert without waiting for a gap");
        configure(List.of("restored"), "id <= 10");
        try (Client client = app.gateway()) {
            beginWithRelayed(client, "UPDATE restored SET v = 1 WHERE id > 10 AND id < 13");

            thawBehind(client, "restored", "restore", "restored", "--where", "id <= 5");

            assertThat(client.rows("SELECT id FROM restored WHERE v = 1 ORDER BY id"))
                    .containsExactly(List.of("7"), List.of("11"), List.of("12"));
            assertThat(app.direct().value("SELECT COUNT(*) FROM restored WHERE id <= 5"))
                    .isEqualTo("5");
        }
    }

    @Test
    void aClientIsNotTheVictimOfADeadlockWithALoad() throws IOException {
        configure(List.of("loaded"), "id <= 20");
        Path file = Files.writeString(app.file().resolveSibling("loaded.csv"), "id,k,v\n14,14,2\n15,15,2\n");
        try (Client client = app.gateway()) {
            // A load waits for the transactions of higher levels before it takes the guard.
            client.run("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED");
            beginWithRelayed(client, "UPDATE loaded SET v = 1 WHERE id = 15");

            thawBehind(client, "loaded", "load", "loaded", file.toString());

            assertThat(client.rows("SELECT id, v FROM loaded WHERE v > 0 ORDER BY id"))
                    .containsExactly(List.of("7", "1"), List.of("14", "2"), List.of("15", "2"));
        }
    }

    /** Once the job has met the client's lock, the client changes an archived row, for which it needs the guard. */
    private static void thawBehind(Client client, String table, String... command) {
        StringWriter notes = new StringWriter();
        CompletableFuture<Program> job = Installation.background(() -> app.coldgate(notes, command));
        try (Client direct = app.direct()) {
            Servers.await("the job to meet the lock", () -> hasMetLock(notes, direct));
        }
        client.run("UPDATE " + table + " SET v = 1 WHERE id = 7", "COMMIT");
        job.join().succeeded();
    }

    private static boolean hasMetLock(StringWriter notes, Client direct) {
        return notes.toString().contains("paused")
                || !direct.rows(
                                "SHOW GLOBAL STATUS WHERE Variable_name = 'Innodb_row_lock_current_waits' AND Value > 0")
                        .isEmpty();
    }

    @Test
    void aPurgeTakesShortBatchesWhileAClientIsActive() {
        app.source(
                "CREATE TABLE paced (PRIMARY KEY (id)) SELECT a.id * 10 + b.id AS id FROM plain a, plain b WHERE a.id > 0 AND b.id BETWEEN 1 AND 10");
        configure(List.of("paced"), "id > 0");
        String deletes = "SHOW GLOBAL STATUS LIKE 'Com_delete_multi'";
        try (Client client = app.gateway();
                Client direct = app.direct()) {
            direct.run("DO GET_LOCK('relayed gate', 0)");
            client.run("DO 0");
            CompletableFuture<Answer> active =
                    Installation.background(() -> client.ask("DO GET_LOCK('relayed gate', 600)"));
            long before = Long.parseLong(direct.rows(deletes).get(0).get(1));

            app.purge();

            assertThat(Long.parseLong(direct.rows(deletes).get(0).get(1)))
                    .as("batches for 300 rows")
                    .isGreaterThanOrEqualTo(before + 2);
            direct.run("DO RELEASE_LOCK('relayed gate')");
            assertThat(active.join().error()).isZero();
        }
    }
}
