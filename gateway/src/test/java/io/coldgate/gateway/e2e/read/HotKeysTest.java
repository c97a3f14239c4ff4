package io.coldgate.gateway.e2e.read;

import static io.coldgate.gateway.testing.Commands.extraCommands;
import static io.coldgate.gateway.testing.Commands.isRelayed;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Pair;
import io.coldgate.gateway.testing.Servers;
import io.coldgate.plan.model.Optimisation;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A statement by a unique key asks MySQL first once its rows have been hot for a while. Rows 1 to 300 are archived, but
 * for the one that is thawed. The bloom filters still list that one, so only asking first can relay a statement on it.
 */
@Tag("mysql")
class HotKeysTest {
    private static final int THAWED = 1;
    private static Installation app;

    @BeforeAll
    static void archive() {
        String rows = IntStream.rangeClosed(1, 400)
                .mapToObj(i -> "('%s', %d, 'c%2$d', 0)".formatted(key(i), i))
                .collect(Collectors.joining(", "));
        app = new Installation("hotkeys").load("""
                CREATE TABLE t (id CHAR(36) PRIMARY KEY, seq INT NOT NULL, code VARCHAR(9) UNIQUE, n INT NOT NULL);
                INSERT INTO t VALUES %s;
                CREATE TABLE raced (PRIMARY KEY (id)) SELECT * FROM t;
                CREATE TABLE bin (id BINARY(16) PRIMARY KEY) SELECT UNHEX(REPLACE(id, '-', '')) AS id, seq, n FROM t;
                CREATE TABLE small (id TINYINT PRIMARY KEY, code VARCHAR(4) UNIQUE);
                INSERT INTO small VALUES (7, 'abcd'), (127, 'ab');
                CREATE TABLE one (k INT PRIMARY KEY);
                INSERT INTO one VALUES (1);
                """.formatted(rows));
        configure(300).purge();
        try (Pair pair = app.pair("")) {
            pair.assertSame(
                    "UPDATE t SET n = 1 WHERE seq = " + THAWED + "\nUPDATE bin SET n = 1 WHERE seq = " + THAWED);
        }
    }

    private static Installation configure(int racedUpTo) {
        return app.configure("""
                purge: {batch_rows: 20}
                tables:
                  hotkeys.t: {archive_when: seq <= 300 AND n = 0, file_rows: 50}
                  hotkeys.bin: {archive_when: seq <= 300 AND n = 0, file_rows: 50}
                  hotkeys.small: {archive_when: id > 0}
                  hotkeys.raced: {archive_when: seq <= %d, file_rows: 50}
                """.formatted(racedUpTo));
    }

    @AfterAll
    static void close() {
        app.close();
    }

    private static String key(int row) {
        return UUID.nameUUIDFromBytes(Integer.toString(row).getBytes(US_ASCII)).toString();
    }

    private static IntFunction<String> byKey(String statement) {
        return row -> statement.formatted(key(row), row, key(row).replace("-", ""));
    }

    private static void runOnHotRows(Pair pair, IntFunction<String> statement) {
        for (int row = 301; row <= 345; row++) {
            pair.assertSame(statement.apply(row));
        }
    }

    /** A new catalog snapshot, which any DDL on the server brings, makes the gateway forget how the runs went. */
    private static void awaitAskingFirst(Pair pair, IntFunction<String> statement) {
        Servers.await("MySQL to be asked first: " + statement.apply(THAWED), () -> {
            runOnHotRows(pair, statement);
            return isRelayed(pair, statement.apply(THAWED))
                    && pair.gateway().path().equals("relay");
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {Client.TEXT, Client.BINARY})
    void sysbenchOnHotRowsIsOneCommandAStatement(String options) {
        IntFunction<String> transaction = byKey("""
                BEGIN
                SELECT code FROM t WHERE id = '%1$s'
                UPDATE t SET n = n + 1 WHERE id = '%1$s'
                DELETE FROM t WHERE id = '%1$s'
                INSERT INTO t (id, seq, code, n) VALUES ('%1$s', %2$d, 'c%2$d', 0)
                SELECT n FROM bin WHERE id = UNHEX('%3$s')
                DELETE FROM bin WHERE id = x'%3$s'
                INSERT INTO bin VALUES (0x%3$s, %2$d, 0)
                COMMIT
                UPDATE t SET n = n + 1 WHERE id = '%1$s'
                """);
        Random random = new Random(1);
        try (Pair pair = app.pair(options)) {
            Servers.await(
                    "as many commands as the twin gets",
                    () -> isRelayed(pair, transaction.apply(351 + random.nextInt(50))));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {Client.TEXT, Client.BINARY})
    void aMissIsAnsweredFromTheArchive(String options) {
        int archived = options.isEmpty() ? 10 : 20;
        try (Pair pair = app.pair(options)) {
            for (String statement : List.of(
                    "SELECT * FROM t WHERE id = '%s'",
                    "SELECT k, seq FROM one JOIN t ON t.n >= 0 WHERE code = 'c%2$d'",
                    "SELECT * FROM bin WHERE id = UNHEX('%3$s')",
                    "SELECT seq FROM t WHERE id = '%s' FOR UPDATE",
                    "UPDATE t SET n = n + 1 WHERE id = '%s'")) {
                awaitAskingFirst(pair, byKey(statement));
                pair.assertSame(byKey(statement).apply(archived++));
                assertThat(pair.gateway().path()).as(statement).isNotEqualTo("relay");
            }
            pair.assertSame("SELECT * FROM t");
        }
    }

    /** The first INSERT makes the template that the others meet. */
    @ParameterizedTest
    @ValueSource(strings = {Client.TEXT, Client.BINARY})
    void anInsertIsClearedOnlyByValuesThatAreStoredAsTheyAre(String options) {
        String insert = "INSERT INTO small VALUES (?, ?)";
        try (Pair pair = app.pair(options)) {
            pair.assertSame("SET sql_mode = ''\nBEGIN");
            for (int id = 1; id < 4; id++) {
                assertThat(pair.difference(insert, id, "z" + id)).isEmpty();
                assertThat(pair.gateway().path()).isEqualTo("relay");
            }
            for (Object id : List.of(7, "7", 7.4, "7 x")) {
                assertThat(pair.difference(insert + " -- error 1062", id, "z")).isEmpty();
            }
            for (String code : List.of("abcd", "AB", "ab ", "abcde")) {
                assertThat(pair.difference(insert + " -- error 1062", 5, code)).isEmpty();
            }
            // The server would store 127, which is archived.
            assertThat(pair.gateway().ask(insert, 1000, "z").error()).isEqualTo(1235);
            pair.assertSame("SELECT * FROM small\nROLLBACK");
        }
    }

    @Test
    void aParameterCanBeABinaryKey() {
        try (Pair pair = app.pair(Client.BINARY)) {
            for (int row : List.of(350, 351, 30)) {
                byte[] key = HexFormat.of().parseHex(key(row).replace("-", ""));
                assertThat(pair.difference("SELECT seq FROM bin WHERE id = ?", (Object) key))
                        .isEmpty();
                assertThat(pair.gateway().path().equals("relay")).isEqualTo(row > 300);
            }
        }
    }

    @Test
    void runsThatNoProbeClearsCountIfTheyFindNoArchivedRow() {
        String read = byKey("SELECT n, seq FROM t WHERE id = '%s'").apply(THAWED);
        try (Pair pair = app.pair("")) {
            Servers.await("MySQL to be asked first", () -> {
                pair.assertSame((read + "\n").repeat(40));
                return pair.gateway().path().equals("relay");
            });
        }
    }

    @Test
    void onlyTheFirstArchivedRowPaysForTheQuestion() {
        IntFunction<String> read = byKey("SELECT seq, n FROM t WHERE id = '%s'");
        try (Pair pair = app.pair("")) {
            pair.assertSame(read.apply(40));
            Servers.await("one more command, and then none", () -> {
                awaitAskingFirst(pair, read);
                return extraCommands(pair, read.apply(41)) == 1 && isRelayed(pair, read.apply(42));
            });
            Servers.await("a key that neither tier has to be one command", () -> {
                awaitAskingFirst(pair, read);
                return isRelayed(pair, read.apply(999));
            });
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT COUNT(*) FROM t WHERE id = '%s'",
                "SELECT (SELECT MAX(seq) FROM one) FROM t WHERE id = '%s'",
                "SELECT k, seq FROM one LEFT JOIN t ON id = '%s'",
                "SELECT (SELECT seq FROM t WHERE id = '%s')",
                "SELECT seq FROM t WHERE id = '%s' UNION ALL SELECT 0",
                "SELECT seq FROM t WHERE code IN ('c%2$d', 'c399')",
                "SELECT seq FROM t WHERE id = '%s' INTO @seq",
                "SELECT seq FROM (SELECT @runs := @runs + 1 AS r) AS d JOIN t WHERE id = '%s'"
            })
    void aRowThatProvesNothingIsNotAskedFor(String statement) {
        try (Pair pair = app.pair("")) {
            pair.assertSame("SET @runs = 0");
            runOnHotRows(pair, byKey(statement));
            pair.assertSame(byKey(statement).apply(50) + "\nSELECT @seq, @runs");
        }
    }

    @Test
    void theDiagnosticsAreThoseOfOneRun() {
        IntFunction<String> read = byKey("SELECT seq + '1x' FROM t WHERE id = '%s'");
        IntFunction<String> write = byKey("UPDATE t SET n = n + 2 WHERE id = '%s'");
        try (Pair pair = app.pair("")) {
            awaitAskingFirst(pair, read);
            pair.assertSame(read.apply(THAWED) + "\nSHOW WARNINGS\n" + read.apply(60) + "\nSHOW WARNINGS");
            awaitAskingFirst(pair, read);
            pair.assertSame(read.apply(61) + "\nSELECT FOUND_ROWS()");
            awaitAskingFirst(pair, write);
            pair.assertSame("SELECT * FROM one\n" + write.apply(62) + "\nSELECT ROW_COUNT(), FOUND_ROWS()");
        }
    }

    @Test
    void anErrorIsPassedOnAsItIs() {
        IntFunction<String> overflow = byKey("SELECT 9223372036854775807 + (seq = 1) FROM t WHERE id = '%s'");
        try (Pair pair = app.pair("")) {
            Servers.await("one command", () -> {
                runOnHotRows(pair, overflow);
                return isRelayed(pair, overflow.apply(THAWED) + " -- error 1690\nSHOW ERRORS");
            });
        }
    }

    /** Had they asked first, each would hold a lock on the gap that the other's row must be thawed into. */
    @Test
    void aWriteInATransactionLocksNoGap() {
        List<Integer> neighbours = IntStream.rangeClosed(100, 300)
                .boxed()
                .sorted(Comparator.comparing(HotKeysTest::key))
                .limit(2)
                .toList();
        IntFunction<String> write = byKey("UPDATE t SET n = n + 3 WHERE id = '%s'");
        try (Pair first = app.pair("");
                Pair second = app.pair("")) {
            awaitAskingFirst(first, write);
            first.assertSame("BEGIN\n" + write.apply(neighbours.get(1)));
            second.assertSame("SET innodb_lock_wait_timeout = 1\n" + write.apply(neighbours.get(0)));
            first.assertSame("ROLLBACK");
        }
    }

    @Test
    void anOldSnapshotMissesARowThatWasThawedSince() {
        IntFunction<String> read = byKey("SELECT code, n FROM t WHERE id = '%s'");
        try (Pair reader = app.pair("");
                Pair other = app.pair("")) {
            reader.assertSame("BEGIN\nSELECT * FROM one");
            other.assertSame("UPDATE t SET n = 7 WHERE seq = 70");
            awaitAskingFirst(reader, read);
            reader.assertSame(read.apply(70) + "\nUPDATE t SET n = n + 1 WHERE n = 7 AND code = 'c70'");
            runOnHotRows(reader, read);
            reader.assertSame(read.apply(70) + "\nCOMMIT");
        }
    }

    @Test
    void aCursorIsNotOpenedOnTrial() throws SQLException {
        try (Client client = app.gateway(app.gatewayPort(), Client.BINARY + "&useCursorFetch=true");
                PreparedStatement read = client.jdbc().prepareStatement("SELECT seq FROM t WHERE id = ? AND n >= 0")) {
            read.setFetchSize(1);
            for (int row : IntStream.concat(IntStream.rangeClosed(301, 345), IntStream.of(80, THAWED))
                    .toArray()) {
                read.setString(1, key(row));
                try (ResultSet rows = read.executeQuery()) {
                    assertThat(rows.next()).isTrue();
                    assertThat(rows.getInt(1)).isEqualTo(row);
                }
            }
        }
    }

    @Test
    void statementsRaceWithPurges() {
        Random random = new Random(3);
        IntFunction<String> both =
                byKey("UPDATE raced SET n = n + 1 WHERE id = '%1$s'\nSELECT * FROM raced WHERE id = '%1$s'");
        try (Pair pair = app.pair("")) {
            CompletableFuture<Installation> jobs = Installation.background(() -> {
                configure(370).purge();
                return configure(400).purge();
            });
            while (!jobs.isDone()) {
                pair.assertSame(both.apply(301 + random.nextInt(100)));
            }
            jobs.join();
            pair.assertSame("SELECT * FROM raced");
        }
    }

    @Test
    void theSwitchLeavesOnlyTheProbe() {
        int port = app.serve(store -> store, EnumSet.complementOf(EnumSet.of(Optimisation.HOT_KEYS)));
        IntFunction<String> read = byKey("SELECT * FROM t WHERE id = '%s'");
        try (Pair pair = new Pair(app.gateway(port, ""), app.twin(""))) {
            runOnHotRows(pair, read);
            pair.assertSameBy("merge", read.apply(THAWED) + "\n" + read.apply(90));
        }
    }
}
