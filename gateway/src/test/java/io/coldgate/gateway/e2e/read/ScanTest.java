package io.coldgate.gateway.e2e.read;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Pair;
import io.coldgate.gateway.testing.WatchedStore;
import io.coldgate.plan.model.Optimisation;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What reads cost in requests to S3. */
class ScanTest {
    private static Installation app;

    private final WatchedStore store = new WatchedStore();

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
        client = app.gateway(app.serve(store::around, EnumSet.allOf(Optimisation.class)), Client.TEXT);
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
        // One page each of the key, id and cost, and cost's dictionary.
        assertThat(client.counter("pages_read")).isBetween(1L, 2L);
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
            // A page of each of the nine columns, and perhaps its dictionary.
            assertThat(store.takeReads().size()).isLessThanOrEqualTo((int) read * 18);
            assertThat(client.counter("pages_read")).isLessThanOrEqualTo(3 * read);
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
        Files.writeString(app.file(), usual + "\nlimits: {cache_mb: 0, disk_cache_mb: 0, stage_mb: 1}");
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
    void whatLeavesTheHeapIsReadFromDisk() throws IOException {
        String usual = Files.readString(app.file());
        Files.writeString(app.file(), usual + "\nlimits: {cache_mb: 0}");
        Pair pair = new Pair(
                app.gateway(app.serve(store::around, EnumSet.allOf(Optimisation.class)), Client.TEXT), app.twin(""));
        Files.writeString(app.file(), usual);
        pair.assertSame("SELECT * FROM action_log WHERE id = 5");
        assertThat(store.takeReads()).isNotEmpty();
        pair.assertSame("SELECT * FROM action_log WHERE id = 5");
        assertThat(store.takeReads()).isEmpty();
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
}
