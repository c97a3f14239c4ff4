package io.coldgate.gateway.e2e.write;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.coldgate.core.mysql.ServerVersion;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Pair;
import io.coldgate.gateway.testing.Servers;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Transactions that write after a purge which their snapshot does not show. */
class OldSnapshotsTest {
    private static final int RECORD_CHANGED = 1020;
    private static final String ISOLATED = "SET innodb_snapshot_isolation = ON\nBEGIN\nSELECT COUNT(*) FROM t";

    private static Installation app;

    @BeforeAll
    static void archive() {
        app = new Installation("snapshots").load("""
                        CREATE TABLE t (id INT PRIMARY KEY, n INT NOT NULL);
                        INSERT INTO t WITH RECURSIVE s (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s WHERE i < 100) SELECT i, 0 FROM s;
                        CREATE TABLE young LIKE t;
                        INSERT INTO young SELECT * FROM t;
                        CREATE TABLE gaps (id INT PRIMARY KEY, n INT NOT NULL, place INT NOT NULL, KEY (place));
                        INSERT INTO gaps SELECT id, 0, -id FROM t;
                        """).configure("""
                        limits: {thaw_rows: 5}
                        tables: {snapshots.t: {archive_when: id <= 50}, snapshots.gaps: {archive_when: id <= 90}}
                        """).purge();
        // The gateway keeps the limit that it starts with.
        app.gatewayPort();
    }

    @AfterAll
    static void close() {
        app.close();
    }

    private static void purge(String table, String condition) {
        app.configure("tables: {snapshots.%s: {archive_when: '%s'}}".formatted(table, condition))
                .purge();
    }

    /** The snapshot is older than all of the archive of {@code young}. */
    @ParameterizedTest
    @ValueSource(strings = {"t", "young"})
    void aRowThatWasOnlyLockedIsNeverReadInANewerVersion(String table) {
        String read = "SELECT id, n FROM " + table + " WHERE id BETWEEN 60 AND 63";
        try (Pair locking = app.pair("");
                Pair changing = app.pair("");
                Pair other = app.pair("")) {
            locking.assertSame("BEGIN\n" + read);
            changing.assertSame("BEGIN\n" + read);
            other.assertSame("UPDATE " + table + " SET n = 1 WHERE id IN (60, 61)");
            purge(table, "id IN (60, 61)");

            changing.assertSame("UPDATE " + table + " SET n = n + 1 WHERE id = 61\n" + read + "\nCOMMIT");
            locking.assertSame("SELECT n FROM " + table + " WHERE id = 60 FOR UPDATE");
            assertThat(locking.gateway().ask(read).message()).contains("try again, in a new transaction");
            locking.assertSame("COMMIT\n" + read);
        }
    }

    @Test
    void snapshotIsolationLetsAWriteThroughAfterAPurgeOfOtherRows() {
        assumeFalse(Servers.isMySql());
        try (Pair pair = app.pair("")) {
            pair.assertSame(ISOLATED);
            purge("t", "id BETWEEN 70 AND 75");
            // A statement is not cleared if a poll brings news of the job during its check.
            Servers.await("the write to be relayed", () -> {
                pair.assertSame("UPDATE t SET n = 1 WHERE id = 91");
                return pair.gateway().path().equals("relay");
            });
            pair.assertSameBy("write", "UPDATE t SET n = 1 WHERE id IN (9, 90)\nUPDATE t SET n = 1 WHERE id = 10");
            pair.assertSame("SELECT * FROM t\nCOMMIT\nSELECT * FROM t\nSELECT @@innodb_snapshot_isolation");
        }
    }

    @ParameterizedTest
    @CsvSource({
        "20, UPDATE t SET n = 1, id = 0",
        "21, DELETE FROM t, id = 0",
        "22, DELETE FROM t, id = 80",
        "23, UPDATE t SET n = 1, id = 23",
        "81, UPDATE t SET n = 1, id = 81"
    })
    void snapshotIsolationStillSeesAConflict(int id, String change, String purged) {
        assumeFalse(Servers.isMySql());
        try (Pair pair = app.pair("");
                Pair other = app.pair("")) {
            pair.assertSame(ISOLATED);
            other.assertSame(change + " WHERE id = " + id);
            purge("t", purged);
            String update = "UPDATE t SET n = 2 WHERE id = " + id;
            assertThat(pair.twin().ask(update).error()).isEqualTo(RECORD_CHANGED);
            assertThat(pair.gateway().ask(update).error()).isEqualTo(RECORD_CHANGED);
        }
    }

    /** The rows from {@code first} up to {@code last} are deleted before the snapshot, and {@code last} after it. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            1  | 1  | settle  | UPDATE gaps SET n = 2 WHERE id >= 1 ORDER BY id LIMIT 1
            5  | 8  | settle  | UPDATE gaps SET n = 2 WHERE id >= 5 ORDER BY id LIMIT 1
            10 | 13 | nothing | UPDATE gaps SET n = 2 WHERE id >= 10 ORDER BY id LIMIT 1
            20 | 28 | settle  | DELETE FROM gaps WHERE id BETWEEN 20 AND 29
            30 | 38 | nothing | DELETE FROM gaps WHERE id BETWEEN 30 AND 39
            42 | 42 | settle  | SELECT id FROM gaps WHERE id < 43 ORDER BY id DESC LIMIT 1 FOR UPDATE
            45 | 45 | compact | UPDATE gaps SET n = 2 WHERE id = 45
            47 | 47 | erase   | UPDATE gaps SET n = 2 WHERE id = 47
            49 | 49 | erase and compact | UPDATE gaps SET n = 2 WHERE id = 49
            """)
    void snapshotIsolationSeesADeletedRowAmongOthers(int first, int last, String then, String write) {
        assumeFalse(Servers.isMySql());
        try (Pair pair = app.pair("");
                Pair other = app.pair("")) {
            IntStream.range(first, last).forEach(id -> other.assertSame("DELETE FROM gaps WHERE id = " + id));
            pair.assertSame(ISOLATED);
            String delete = "DELETE FROM gaps WHERE id = " + last;
            if (then.startsWith("erase")) {
                other.twin().run(delete);
                app.coldgate("erase", "snapshots.gaps", "--where", "id = " + last, "--yes")
                        .succeeded();
            } else {
                other.assertSame(delete);
            }
            if (then.equals("settle")) {
                settleGaps();
            } else if (then.endsWith("compact")) {
                app.coldgate("compact", "snapshots.gaps", "--all").succeeded();
            }
            assertThat(pair.twin().ask(write).error()).isEqualTo(RECORD_CHANGED);
            assertThat(pair.gateway().ask(write).error()).isEqualTo(RECORD_CHANGED);
        }
    }

    @Test
    void snapshotIsolationPassesOverRowsThatTheWriteDoesNotReach() {
        assumeFalse(Servers.isMySql());
        try (Pair pair = app.pair("");
                Pair other = app.pair("")) {
            other.assertSame("DELETE FROM gaps WHERE id IN (60, 61)");
            pair.assertSame(ISOLATED);
            other.assertSame("DELETE FROM gaps WHERE id = 66");
            settleGaps();
            pair.assertSameBy("write", """
                    UPDATE gaps SET n = 2 WHERE id >= 60 ORDER BY id LIMIT 2
                    UPDATE gaps SET n = 3 WHERE place >= -70 ORDER BY place LIMIT 2""");
            pair.assertSame("COMMIT");
        }
    }

    @Test
    void aWriteStartsNoSnapshotUnderSnapshotIsolation() {
        assumeFalse(Servers.isMySql());
        try (Pair pair = app.pair("");
                Pair other = app.pair("")) {
            pair.assertSame("SET innodb_snapshot_isolation = ON\nBEGIN");
            other.assertSame("DELETE FROM gaps WHERE id = 80");
            settleGaps();
            pair.assertSameBy("write", "UPDATE gaps SET n = 2 WHERE id >= 80 ORDER BY id LIMIT 1");
            other.assertSame("UPDATE young SET n = 5 WHERE id = 99");
            pair.assertSame("SELECT n FROM young WHERE id = 99\nCOMMIT");
        }
    }

    /** Makes the tombstones final, as a gateway does once there are enough. */
    private static void settleGaps() {
        app.source("UPDATE _coldgate_guard JOIN _coldgate_tables USING (table_id) SET epoch = epoch + 1"
                + " WHERE name = 'gaps'");
    }

    @ParameterizedTest
    @CsvSource({
        "10.6.17-MariaDB, false",
        "10.6.18-MariaDB, true",
        "10.10.7-MariaDB, false",
        "10.11.7-MariaDB, false",
        "11.3.2-MariaDB, false",
        "11.8.2-MariaDB, true",
        "8.4.2, false"
    })
    void onlySomeServersAreAskedAboutSnapshotIsolation(String version, boolean asked) {
        assertThat(ServerVersion.parse(version).hasSnapshotIsolation()).isEqualTo(asked);
    }
}
