package io.coldgate.gateway.e2e.write;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.core.concurrent.Threads;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Pair;
import io.coldgate.gateway.testing.Servers;
import io.coldgate.gateway.testing.Writer;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Writes that meet each other, old snapshots, readers and jobs. */
class WriteRacesTest {
    private static Installation app;

    @BeforeAll
    static void archive() {
        String rows =
                " (id INT PRIMARY KEY, code CHAR(9) UNIQUE, part INT, n INT NOT NULL); INSERT INTO %s SELECT i, CONCAT('k', i), i %% 7, 100 FROM digits WHERE i <= %d;";
        app = new Installation("races")
                .load(
                        "CREATE TABLE digits WITH RECURSIVE s (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM s WHERE i < 59) SELECT a.i * 60 + b.i + 1 AS i FROM s a, s b;"
                                + "CREATE TABLE pair" + rows.formatted("pair", 100)
                                + "CREATE TABLE bank" + rows.formatted("bank", 3600)
                                + "CREATE TABLE moving" + rows.formatted("moving", 3600))
                .configure("""
                        purge: {batch_rows: 25}
                        tables:
                          races.pair: {archive_when: id <= 90}
                          races.bank: {archive_when: id <= 3500, file_rows: 1000}
                          races.moving: {archive_when: id <= 10}
                        """)
                .purge();
    }

    @AfterAll
    static void close() {
        app.close();
    }

    private static void awaitLockWait() {
        Client direct = app.direct();
        // The server keeps this table's rows for a tenth of a second after each read.
        Servers.await("a transaction to wait", () -> {
            Threads.sleep(Duration.ofMillis(110));
            return !direct.rows("SELECT 1 FROM information_schema.INNODB_TRX WHERE trx_state = 'LOCK WAIT'")
                    .isEmpty();
        });
    }

    @ParameterizedTest
    @CsvSource({"1, COMMIT, 111", "2, ROLLBACK, 110"})
    void theSecondToThawARowWaitsForTheFirst(int id, String end, String expected) {
        Client first = app.gateway();
        Client second = app.gateway();
        first.run("BEGIN", "UPDATE pair SET n = n + 1 WHERE id = " + id);
        CompletableFuture<String> updated =
                Installation.background(() -> second.value("UPDATE pair SET n = n + 10 WHERE id = " + id));
        awaitLockWait();
        first.run(end);

        assertThat(updated.join()).isEqualTo("1");
        assertThat(first.rows("SELECT n FROM pair WHERE id = " + id)).containsExactly(List.of(expected));
    }

    /** Each line starts with the session that runs it. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "b UPDATE pair SET n = 1 WHERE id = 11; a READ; a UPDATE pair SET n = n + 1 WHERE id = 11",
                "b UPDATE pair SET n = 1 WHERE id = 12; a DELETE FROM pair WHERE id = 12",
                "b UPDATE pair SET n = -5 WHERE id IN (13, 14); a UPDATE pair SET part = 9 WHERE n = -5 AND id < 14",
                "b DELETE FROM pair WHERE id = 15; a UPDATE pair SET n = 0 WHERE id IN (15, 16)",
                "b DELETE FROM pair WHERE id = 17; a INSERT INTO pair VALUES (17, 'again', 0, 0)",
                "b UPDATE pair SET n = 1 WHERE id = 18; a UPDATE pair SET id = 1018 WHERE id = 18",
                "b UPDATE pair SET n = 1 WHERE id = 19; a SAVEPOINT s; a DELETE FROM pair WHERE id = 19; a READ; a ROLLBACK TO s",
                "b UPDATE pair SET n = 1 WHERE id = 20; b BEGIN; b DELETE FROM pair WHERE id = 20; a DELETE FROM pair WHERE id = 21; a READ; b ROLLBACK",
                "b UPDATE pair SET n = 1 WHERE id BETWEEN 30 AND 70; a SETTLED; a READ; a UPDATE pair SET n = 2 WHERE id BETWEEN 60 AND 75",
                "b BEGIN; b SELECT id FROM pair WHERE id > 80 ORDER BY id LIMIT 2 FOR UPDATE; a SELECT id FROM pair WHERE id > 80 ORDER BY id LIMIT 2 FOR UPDATE SKIP LOCKED;"
                        + " a SELECT id FROM pair WHERE id = 81 FOR UPDATE NOWAIT -- error 1205; b ROLLBACK"
            })
    void anOldSnapshotSeesWhatItWouldOnTheTwin(String steps) {
        String read =
                "SELECT id, n, part FROM pair WHERE id > 10\nSELECT id + 0, n FROM pair WHERE id > 10\nSELECT COUNT(*), SUM(n + 0) FROM pair WHERE id > 10";
        try (Pair a = app.pair("");
                Pair b = app.pair("")) {
            a.assertSame("BEGIN\n" + read);
            for (String step : steps.split("; ")) {
                if (step.endsWith("SETTLED")) {
                    Servers.await(
                            "the tombstones to be settled",
                            () -> b.gateway()
                                    .value(
                                            "SELECT COUNT(*) FROM _coldgate_tombstones JOIN _coldgate_guard USING (table_id, epoch) JOIN _coldgate_tables USING (table_id) WHERE name = 'pair'")
                                    .equals("0"));
                    b.assertSame(read);
                } else {
                    (step.startsWith("a") ? a : b).assertSame(step.endsWith("READ") ? read : step.substring(2));
                }
            }
            a.assertSame(read + "\nCOMMIT\n" + read);
        }
    }

    @Test
    void anOldSnapshotLosesARowThatItDeletesAfterASecondPurge() {
        try (Pair a = app.pair("");
                Pair b = app.pair("")) {
            a.assertSame("BEGIN\nSELECT COUNT(*) FROM pair");
            b.assertSame("UPDATE pair SET n = -1 WHERE id IN (26, 27)");
            app.configure("tables: {races.pair: {archive_when: n = -1}}").purge();
            a.assertSame(
                    "DELETE FROM pair WHERE id = 26\nUPDATE pair SET id = 1027 WHERE id = 27\nSELECT * FROM pair WHERE id > 10\nCOMMIT");
        }
    }

    @Test
    void loneStatementsThatGiveTheirThawBackDoNotDeadlock() {
        IntStream.range(0, 4)
                .mapToObj(unused -> Installation.background(() -> {
                    Client client = app.gateway();
                    return IntStream.range(0, 15)
                            .mapToObj(round -> client.ask("INSERT INTO pair VALUES (5, 'x', 0, 0)")
                                    .error())
                            .toList();
                }))
                .toList()
                .forEach(errors -> assertThat(errors.join()).containsOnly(1062));
    }

    @Test
    void aLevelThatWasSetForOneWriteEndsWithIt() {
        try (Pair a = app.pair("");
                Pair b = app.pair("")) {
            a.assertSame("SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED\nUPDATE pair SET n = 7 WHERE id = 28");
            b.assertSame("BEGIN\nDELETE FROM digits WHERE i = 1");
            a.assertSame("BEGIN\nSELECT MIN(i) FROM digits\nCOMMIT");
        }
    }

    @Test
    void aWriteStartsNoSnapshot() {
        try (Pair a = app.pair("");
                Pair b = app.pair("")) {
            a.assertSame(
                    "BEGIN\nUPDATE pair SET n = 5 WHERE id IN (83, 85) AND id % 5 = 0\nINSERT INTO pair SELECT i + 2000, i, 0, 0 FROM digits WHERE i = 1");
            b.assertSameBy("write", "UPDATE pair SET n = 6 WHERE id = 25");
            a.assertSame("SELECT * FROM pair WHERE id > 10\nROLLBACK");
        }
    }

    @Test
    void readersSeeEachRowOnceWhileTransfersThawRows() {
        AtomicBoolean done = new AtomicBoolean();
        CompletableFuture<Integer> transfers = Installation.background(() -> {
            Client client = app.gateway();
            int count = 0;
            for (; !done.get() && count < 1700; count++) {
                client.run(
                        "BEGIN",
                        "UPDATE bank SET n = n + IF(id % 2, 1, -1) WHERE id IN (" + (2 * count + 1) + ", "
                                + (2 * count + 2) + ")",
                        count % 4 == 0 ? "ROLLBACK" : "COMMIT");
            }
            return count;
        });
        try {
            for (String level : List.of("READ UNCOMMITTED", "READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE")) {
                Client reader = app.gateway();
                reader.run("SET SESSION TRANSACTION ISOLATION LEVEL " + level);
                for (int round = 0; round < 12; round++) {
                    reader.run(round % 2 == 0 || level.equals("SERIALIZABLE") ? "DO 0" : "BEGIN");
                    for (String query : List.of(
                            "COUNT(*), SUM(id)", "COUNT(*) + 0, SUM(id)", "COUNT(DISTINCT code), SUM(id DIV 1)")) {
                        assertThat(reader.rows("SELECT " + query + " FROM bank"))
                                .as(level)
                                .containsExactly(List.of("3600", "6481800"));
                    }
                    reader.run("COMMIT");
                }
            }
        } finally {
            done.set(true);
        }
        assertThat(transfers.join()).isPositive();
        assertThat(app.gateway().value("SELECT SUM(n) FROM bank")).isEqualTo("360000");
    }

    @Test
    void writesAndInsertsMeetAPurgeAndACompaction() {
        app.configure(
                "purge: {batch_rows: 25}\ntables:\n  races.moving: {archive_when: id <= 3500, tenant: part, file_rows: 400}\n");
        AtomicBoolean done = new AtomicBoolean();
        List<CompletableFuture<Integer>> writers = IntStream.range(0, 2)
                .mapToObj(own -> Installation.background(() -> writeUntil(done, own)))
                .toList();
        try {
            app.coldgate("archive", "--purge").succeeded();
            app.configure("tables:\n  races.moving: {archive_when: id <= 3500, tenant: part}\n");
            assertThat(app.coldgate("compact", "moving").succeeded().out()).doesNotContain("nothing");
        } finally {
            done.set(true);
        }
        writers.forEach(writer -> assertThat(writer.join()).isPositive());
        app.pair("").assertSame("SELECT * FROM moving");
        assertThat(Integer.parseInt(app.direct().value("SELECT COUNT(*) FROM moving")))
                .isLessThan(2500);
        app.coldgate("validate", "moving").succeeded();
    }

    /** Each writer has its own rows, so the twin's answer does not depend on their order. */
    private static int writeUntil(AtomicBoolean done, int own) {
        Writer writer = new Writer(app.pair(""));
        Random random = new Random(own);
        int count = 0;
        for (; !done.get(); count++) {
            int id = 1 + own + 2 * random.nextInt(1800);
            writer.assertSame(
                    switch (random.nextInt(5)) {
                        case 0 -> "UPDATE moving SET n = n + 1 WHERE id = " + id;
                        case 1 -> "DELETE FROM moving WHERE code = 'K" + id + "'";
                        case 2 -> "INSERT INTO moving VALUES (" + id + ", 'k" + id + "', 0, 0) -- may fail";
                        case 3 -> "INSERT INTO moving VALUES (" + (id + 5000) + ", 'k" + id + "', 0, 0) -- may fail";
                        default -> "SELECT * FROM moving WHERE id = " + id + " FOR UPDATE";
                    });
        }
        return count;
    }
}
