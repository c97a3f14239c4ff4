package io.coldgate.gateway.e2e.read;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Pair;
import io.coldgate.gateway.testing.WatchedStore;
import io.coldgate.plan.model.Optimisation;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Pages and counts of one table read no more of either tier than they need. */
@Tag("mysql")
class MergedPagesTest {
    private static Installation app;

    @BeforeAll
    static void archive() {
        app = new Installation("paging")
                .loadHistory(4000)
                .load(
                        "CREATE TABLE changed (PRIMARY KEY (id)) SELECT id, user_id, cost, action FROM action_log WHERE id <= 2500")
                .configure("""
                        tables:
                          paging.action_log: {archive_when: id <= 3000, tenant: base_id, file_rows: 300}
                          paging.changed: {archive_when: id <= 2400, file_rows: 600}
                        """)
                .purge();
    }

    @AfterAll
    static void close() {
        app.close();
    }

    /** A gateway with an empty cache. */
    private static Pair watched(WatchedStore store) {
        return new Pair(app.gateway(app.serve(store::around, EnumSet.allOf(Optimisation.class)), ""), app.twin(""));
    }

    private static long bytesRead(WatchedStore store) {
        return store.takeReads().stream().mapToLong(WatchedStore.Read::length).sum();
    }

    private static long bytesFromMySql(Client client, Runnable work) {
        Supplier<Long> sent = () -> Long.valueOf(
                client.rows("SHOW SESSION STATUS LIKE 'Bytes_sent'").get(0).get(1));
        long before = sent.get();
        work.run();
        return sent.get() - before;
    }

    @Test
    void hotPagesAndPlainCountsOpenNoFile() {
        WatchedStore store = new WatchedStore();
        Pair pair = watched(store);
        pair.assertSameBy("merge", """
                SELECT * FROM action_log ORDER BY id DESC LIMIT 20
                SELECT * FROM action_log ORDER BY created_at DESC, id LIMIT 600, 20
                SELECT MAX(id), MAX(created_at) FROM action_log
                SELECT COUNT(*), COUNT(id) FROM action_log
                SELECT COUNT(*) FROM action_log WHERE id > 0 AND created_at < '2040-01-01'
                SELECT SQL_CALC_FOUND_ROWS * FROM action_log ORDER BY id DESC LIMIT 20
                """);
        assertThat(pair.gateway().rows("SELECT * FROM action_log LIMIT 20")).hasSize(20);
        assertThat(store.takeReads()).isEmpty();
    }

    @Test
    void onlyTheFileAtTheEdgeIsRead() {
        Pair pair = app.pair("");
        for (String sql :
                List.of("SELECT COUNT(*) FROM action_log WHERE id > 1000", "SELECT MIN(id), MAX(id) FROM action_log")) {
            pair.assertSameBy("merge", sql);
            assertThat(pair.gateway().counter("files_read")).as(sql).isOne();
        }
    }

    @Test
    void skippedRowsAreNotReadWhole() {
        WatchedStore store = new WatchedStore();
        Pair pair = watched(store);
        pair.assertSame("SELECT MIN(created_at) FROM action_log WHERE cost < 0");
        store.takeReads();
        long hotKeys = bytesFromMySql(
                pair.gateway(),
                () -> pair.assertSameBy("merge", "SELECT * FROM action_log ORDER BY id DESC LIMIT 3500, 20"));
        long archivedKeys = bytesRead(store);
        long hotRows = bytesFromMySql(
                pair.gateway(),
                () -> pair.assertSameBy("merge", "SELECT * FROM action_log ORDER BY id DESC LIMIT 3520"));
        assertThat(hotKeys).isLessThan(hotRows / 5);
        assertThat(archivedKeys).isLessThan(bytesRead(store) / 3);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SET autocommit = 1",
                "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED",
                "SET autocommit = 0",
                "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED\nBEGIN",
                "SET SESSION TRANSACTION ISOLATION LEVEL READ UNCOMMITTED",
                "LOCK TABLES action_log READ"
            })
    void deepPagesAndFoundRowsAreTheTwins(String setUp) {
        try (Pair pair = app.pair("")) {
            pair.assertSame(setUp);
            pair.assertSame("""
                    SELECT * FROM action_log ORDER BY id LIMIT 2990, 20
                    SELECT FOUND_ROWS(), @@autocommit
                    SELECT * FROM action_log ORDER BY id LIMIT 3990, 20
                    SELECT FOUND_ROWS()
                    SELECT * FROM action_log ORDER BY id LIMIT 5000, 20
                    SELECT payload FROM action_log WHERE action <> 'undo' ORDER BY user_id DESC, action, request_id LIMIT 900, 30
                    SELECT SQL_CALC_FOUND_ROWS * FROM action_log WHERE cost > 5 ORDER BY cost, id LIMIT 700, 5
                    SELECT FOUND_ROWS()
                    SELECT SQL_CALC_FOUND_ROWS id FROM action_log WHERE id > 2995 ORDER BY id LIMIT 0
                    SELECT FOUND_ROWS()
                    SELECT SQL_CALC_FOUND_ROWS id FROM action_log WHERE id < 9 ORDER BY id LIMIT 20, 5
                    SELECT FOUND_ROWS()
                    SELECT SQL_CALC_FOUND_ROWS action, COUNT(*) FROM action_log GROUP BY action ORDER BY action LIMIT 2
                    SELECT FOUND_ROWS()
                    SELECT SQL_CALC_FOUND_ROWS COUNT(*) FROM action_log
                    SELECT FOUND_ROWS()
                    """);
        }
    }

    @Test
    void pagesWithoutAnOrderHaveEachRowOnce() {
        Client client = app.gateway(app.gatewayPort(), Client.BINARY);
        Set<String> ids = new HashSet<>();
        for (int offset = 0; offset < 4000; offset += 400) {
            client.rows("SELECT * FROM action_log LIMIT ?, 400", offset).forEach(row -> ids.add(row.get(0)));
        }
        assertThat(ids).hasSize(4000);
    }

    @Test
    void countsLeaveOutDeadRowsWhereverTheyAreStored() {
        Pair pair = app.pair("");
        String reads = """
                SELECT COUNT(*), COUNT(user_id) FROM changed
                SELECT COUNT(*) FROM changed
                SELECT COUNT(*) FROM changed WHERE id >= 601 AND id <> 1300
                SELECT COUNT(*) FROM changed WHERE id < 100 OR user_id IS NULL
                SELECT COUNT(*) FROM changed WHERE cost >= 0
                SELECT MIN(id), MAX(id), MIN(cost), MAX(user_id) FROM changed
                SELECT * FROM changed ORDER BY id LIMIT 595, 10
                """;
        pair.assertSame(
                "DELETE FROM changed WHERE id IN (1, 600, 601, 2400) OR id > 2400\nUPDATE changed SET cost = 0 WHERE id = 700");
        pair.assertSameBy("merge", reads);

        app.coldgate("erase", "changed", "--where", "id = 1500", "--yes").succeeded();
        pair.twin().run("DELETE FROM changed WHERE id = 1500");
        pair.assertSameBy("merge", reads);
        pair.assertSame("DELETE FROM changed WHERE id IN (1201, 1700)");
        pair.assertSameBy("merge", reads);

        app.coldgate("compact", "--all", "changed").succeeded();
        pair.assertSameBy("merge", reads);
        pair.assertSame("DELETE FROM changed WHERE id IN (2, 1702)");
        pair.assertSameBy("merge", reads);
    }
}
