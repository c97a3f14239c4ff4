package io.coldgate.gateway.e2e.write;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Servers;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class SharedLocksTest {
    @Test
    void aSharedReadDoesNotSkipARowThatAnotherHasOnlyShared() {
        String read =
                "SELECT id FROM t WHERE id < 4 ORDER BY id " + (Servers.isMySql() ? "FOR SHARE" : "LOCK IN SHARE MODE");
        try (Installation app = new Installation("sharedlocks")
                        .load("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1), (2), (3), (9)")
                        .configure("tables: {sharedlocks.t: {archive_when: id < 9}}")
                        .purge();
                Client first = app.gateway();
                Client second = app.gateway()) {
            first.run("BEGIN");
            List<List<String>> rows = first.rows(read);
            second.run("BEGIN");
            CompletableFuture<List<List<String>>> skipping =
                    Installation.background(() -> second.rows(read + " SKIP LOCKED"));
            Client direct = app.direct();
            Servers.await(
                    "the second read to wait or end",
                    () -> skipping.isDone()
                            || !direct.rows(
                                            "SELECT 1 FROM information_schema.PROCESSLIST WHERE db = 'sharedlocks' AND info LIKE 'INSERT%tombstones%'")
                                    .isEmpty());
            first.run("ROLLBACK");

            assertThat(skipping.join()).hasSize(3).isEqualTo(rows);
        }
    }
}
