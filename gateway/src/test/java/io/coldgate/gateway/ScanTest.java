package io.coldgate.gateway;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Pair;
import io.coldgate.gateway.testing.Servers;
import io.coldgate.gateway.testing.WatchedStore;
import io.coldgate.planner.read.Optimisation;
import io.coldgate.storage.ColdgateException;
import io.coldgate.storage.Threads;
import java.io.IOException;
import java.nio.file.Files;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What reads cost in requests to S3, and what happens when they fail or are cancelled. */
class ScanTest {
    private static Installation app;

    private final WatchedStore store = new WatchedStore();
    private int port;
    private Client client;

    /** Two files, of three row groups and of one. */
    @BeforeAll
    static void archive() {
        app = new Installation("scan")
                .onS3()
                .loadHistory(100_000)
                .configure("tables: {scan.action_log: {archive_when: id <= 99000, tenant: base_id, file_rows: 80000}}")
                .purge();
    }

    @AfterAll
    static void close() {
        app.close();
    }

    @BeforeEach
    void startWithAnEmptyCache() {
        port = app.serve(store::around, EnumSet.allOf(Optimisation.class));
        client = app.gateway(port, Client.TEXT);
    }

    private void cacheMetadata() {
        client.run("SELECT id FROM action_log WHERE request_id = '8'");
        store.takeReads();
    }

    @Test
    void aLookUpByUniqueKeyReadsPagesOfOneRowGroupAndThenNothing() {
        cacheMetadata();
        String query = "SELECT id, cost FROM action_log WHERE request_id = 'C4CA4238A0B923820DCC509A6F75849B'";
        assertThat(client.rows(query)).containsExactly(List.of("1", "13.97"));
        assertThat(client.status())
                .containsEntry("row_groups_read", "1")
                .containsEntry("row_groups_pruned_by_bloom", "3")
                .containsEntry("files_pruned_by_bloom", "1");
        List<WatchedStore.Read> reads = store.takeReads();
        // The key column of that row group, then one page each of id and cost, and cost's dictionary.
        assertThat(reads)
                .hasSizeBetween(2, 4)
                .allMatch(read -> read.key().equals(reads.get(0).key()));
        assertThat(client.counter("requests")).isEqualTo(reads.size());
        assertThat(client.counter("bytes"))
                .isEqualTo(reads.stream().mapToLong(WatchedStore.Read::length).sum());

        client.run(query);
        assertThat(store.takeReads()).isEmpty();
    }

    @Test
    void anAbsentKeyReadsNothingButForFalsePositives() {
        cacheMetadata();
        long groupsRead = 0;
        for (int i = 0; i < 200; i++) {
            assertThat(client.rows("SELECT * FROM action_log WHERE request_id = '8 absent " + i + "'"))
                    .isEmpty();
            long read = client.counter("row_groups_read");
            assertThat(store.takeReads().size()).isLessThanOrEqualTo((int) read);
            groupsRead += read;
        }
        assertThat(groupsRead).as("of 800 probes").isLessThan(8);
    }

    @Test
    void aTenantIsFoundByRangeInAnyCase() {
        new Pair(client, app.twin(""))
                .assertSame("SELECT * FROM action_log WHERE base_id = 'APPC81E728D9D4C2F' AND id < 50000");
        assertThat(client.status())
                .containsEntry("files_pruned_by_range", "1")
                .containsEntry("row_groups_pruned_by_range", "2")
                .containsEntry("row_groups_read", "1");
        assertThat(client.counter("pages_read")).isBetween(1L, 2L);
        assertThat(client.counter("pages_pruned")).isGreaterThan(5);
    }

    @Test
    void theLatestPageReadsNothingArchived() {
        new Pair(client, app.twin(""))
                .assertSame(
                        "SELECT * FROM action_log ORDER BY created_at DESC LIMIT 20\nSELECT id + 0 FROM action_log l JOIN bases USING (base_id) WHERE id > 99500");
        assertThat(store.takeReads()).isEmpty();
    }

    @Test
    void aCacheWithNoRoomStillAnswers() throws IOException {
        String usual = Files.readString(app.file());
        Files.writeString(app.file(), usual + "\nlimits: {cache_mb: 0, stage_mb: 1}");
        Client small = app.gateway(app.serve(store::around, EnumSet.allOf(Optimisation.class)), Client.TEXT);
        Files.writeString(app.file(), usual);
        for (int round = 0; round < 2; round++) {
            new Pair(small, app.twin("")).assertSame("SELECT * FROM action_log WHERE id = 5");
            assertThat(store.takeReads()).isNotEmpty();
        }
        assertThat(small.ask("SELECT UPPER(payload) FROM action_log").message())
                .contains(
                        "more than 1 MB of scan.action_log",
                        "narrow it with a condition on base_id",
                        "limits.stage_mb");
        assertThat(small.rows("SELECT @_coldgate_0")).containsExactly(Collections.singletonList(null));
    }

    @Test
    void aSortTooLargeForMemorySpills() {
        new Pair(client, app.twin("")).assertSameBy("merge", "SELECT * FROM action_log ORDER BY cost DESC, request_id");
    }

    @Test
    void stagedRowsLargerThanOnePacketArrive() {
        new Pair(client, app.twin(""))
                .assertSameBy("stage", "SELECT BIT_XOR(CRC32(CONCAT(id, payload))) FROM action_log");
    }

    @Test
    void aFailureInMidResultEndsInAnErrorAndLeavesTheConnectionUsable() {
        store.beforeRead(key -> {
            if (key.contains("00000002-")) {
                throw new ColdgateException("S3 is down");
            }
        });
        assertThat(client.ask("SELECT * FROM action_log").message()).isEqualTo("Coldgate: S3 is down");
        assertThat(client.value("SELECT COUNT(*) FROM bases")).isEqualTo("2000");
    }

    @ParameterizedTest
    @ValueSource(strings = {"KILL QUERY", "cancel", "timeout", "KILL CONNECTION"})
    void aCancelledScanStopsReading(String how) throws SQLException {
        String id = client.value("SELECT CONNECTION_ID()");
        Client other = app.gateway(port, Client.TEXT);
        java.sql.Statement statement = client.jdbc().createStatement();
        if (how.equals("timeout")) {
            client.run(Servers.isMySql() ? "SET max_execution_time = 2000" : "SET max_statement_time = 2");
        }
        AtomicBoolean first = new AtomicBoolean(true);
        store.beforeRead(key -> {
            if (first.getAndSet(false)) {
                stop(how, id, other, statement);
            }
        });
        assertThatThrownBy(() -> statement.executeQuery("SELECT SUM(cost) FROM action_log"))
                .isInstanceOf(SQLException.class)
                .hasMessageMatching("(?is).*(interrupted|cancel|link failure).*");
        assertThat(store.takeReads()).as("only the first file's index").hasSizeLessThanOrEqualTo(1);
        assertThat((how.equals("KILL CONNECTION") ? other : client).value("SELECT cost FROM action_log WHERE id = 1"))
                .isEqualTo("13.97");
    }

    private static void stop(String how, String id, Client other, java.sql.Statement statement) {
        try {
            switch (how) {
                case "cancel" -> statement.cancel();
                case "timeout" -> Threads.sleep(Duration.ofMillis(2100));
                default -> other.run(how + " " + id);
            }
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
        Servers.await(
                "the session to end",
                () -> !how.equals("KILL CONNECTION")
                        || other.rows("SELECT 1 FROM information_schema.PROCESSLIST WHERE ID = " + id)
                                .isEmpty());
        other.run("DO 0");
    }
}
