package io.coldgate.gateway.e2e.lifecycle;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.coldgate.archive.rowid.RowIds;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Jobs;
import io.coldgate.gateway.testing.Pair;
import io.coldgate.gateway.testing.Program;
import io.coldgate.gateway.testing.Servers;
import io.coldgate.gateway.testing.WatchedStore;
import io.coldgate.jobs.Progress;
import io.coldgate.jobs.compact.Reclaimer;
import io.coldgate.jobs.restore.Restorer;
import io.coldgate.jobs.rows.RowSelection;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Restores, holds and reclaim, compared with the twin directly on the server. */
class RestoreTest {
    private static final String TABLES = """
            purge: {batch_rows: 300}
            tables:
              restored.action_log: {archive_when: id <= 1600, tenant: base_id, file_rows: 500}
              restored.killed: {archive_when: id <= 1600, tenant: base_id, file_rows: 500}
              restored.refused: {archive_when: id <= 1600, tenant: user_id}
              restored.wide: {archive_when: id > 1}
              restored.large: {archive_when: id > 0}
              restored_whole.edge_values: {archive_when: id < 9, file_rows: 4}
            """;
    private static Installation app;

    @BeforeAll
    static void install() {
        app = new Installation("restored", "restored_whole")
                .loadHistory(2000)
                .load(Jobs.copies("killed", "refused"))
                .source(
                        "CREATE TABLE wide (id INT AUTO_INCREMENT PRIMARY KEY, pad VARCHAR(4000)) SELECT id, REPEAT('x', 4000) AS pad FROM action_log;")
                .source(
                        "CREATE TABLE large (id INT PRIMARY KEY, body LONGBLOB) SELECT 1 AS id, REPEAT('x', 1500000) AS body;")
                .load("USE restored_whole;\n" + Servers.resource("edge_values.sql"))
                .configure(TABLES)
                .purge();
    }

    @AfterAll
    static void close() {
        app.close();
    }

    private static void assertDirectlySame(String script) {
        new Pair(app.direct(), app.twin("")).assertSame(script);
    }

    @Test
    void aTenantAndAConditionComeBackAndStayUntilTheyAreReleased() {
        String tenant = app.twin("").value("SELECT base_id FROM action_log GROUP BY 1 ORDER BY COUNT(*) DESC LIMIT 1");
        String condition =
                "created_at < '2023-06-01' AND action + 0 = 5 AND JSON_EXTRACT(payload, '$.client.app') LIKE '%i%' -- why";
        String chosen = "base_id = '" + tenant + "' OR id > 1600 OR (" + condition + "\n)";
        app.coldgate("restore", "action_log", "--tenant", tenant.toUpperCase(Locale.ROOT))
                .succeeded();
        app.coldgate("compact", "action_log").succeeded();
        assertThat(app.coldgate("restore", "action_log", "--where", condition)
                        .succeeded()
                        .out())
                .doesNotContain("restored 0 rows");
        List<List<String>> expected = app.twin("").rows("SELECT * FROM action_log WHERE " + chosen + " ORDER BY id");
        assertThat(app.direct().rows("SELECT * FROM action_log ORDER BY id")).isEqualTo(expected);
        app.pair("").assertSame(Jobs.queries("action_log"));

        assertThat(app.coldgate("archive", "action_log").succeeded().out()).contains("copied 0 rows");
        app.coldgate("validate", "action_log").succeeded();
        assertThat(app.coldgate("check", "action_log").out()).contains("would move   0 of");
        assertThat(app.coldgate("status", "action_log").out())
                .contains("held in MySQL: tenant APP", "restored row", "coldgate release");

        app.coldgate("release", "action_log", "--tenant", tenant.toUpperCase(Locale.ROOT))
                .succeeded();
        app.coldgate("archive", "--purge", "action_log").succeeded();
        assertThat(app.direct().rows("SELECT DISTINCT base_id = ? FROM action_log WHERE id <= 1600", tenant))
                .containsExactly(List.of("0"));
        app.coldgate("release", "action_log").succeeded();
        app.coldgate("archive", "--purge", "action_log").succeeded();
        assertThat(app.direct().value("SELECT COUNT(*) FROM action_log")).isEqualTo("400");
        app.pair("").assertSame(Jobs.queries("action_log"));
    }

    @Test
    void killedAfterEachBatchItResumesAndSkipsARowThatAClientDeletedMeanwhile() {
        Pair pair = app.pair("");
        Progress dying = new Progress() {
            @Override
            public void advance(long rows) {
                if (rows == 300) {
                    throw new Jobs.Killed();
                }
            }
        };
        for (int i = 0; i < 2; i++) {
            assertThatThrownBy(() -> Jobs.run(
                            app, "killed", new WatchedStore(), dying, job -> Restorer.run(job, RowSelection.ALL)))
                    .isInstanceOf(Jobs.Killed.class);
            pair.assertSame(Jobs.queries("killed"));
        }
        assertThat(app.coldgate("archive", "--purge", "killed").succeeded().err())
                .contains("stays in MySQL until");

        Client old = app.gateway();
        old.run("START TRANSACTION WITH CONSISTENT SNAPSHOT");
        List<String> seenByOld = new ArrayList<>();
        Progress deleting = new Progress() {
            @Override
            public void phase(String name, long expectedRows) {
                app.source(
                        "INSERT INTO _coldgate_tombstones SELECT table_id, " + RowIds.of(4, 0)
                                + ", epoch, 0 FROM _coldgate_guard JOIN _coldgate_tables USING (table_id) WHERE name = 'killed';");
            }

            @Override
            public void note(String message) {
                seenByOld.add(old.value("SELECT COUNT(*) FROM killed"));
                old.run("COMMIT");
            }
        };
        assertThat(Jobs.run(app, "killed", new WatchedStore(), deleting, job -> Restorer.run(job, RowSelection.ALL))
                        .plain())
                .isTrue();
        assertThat(app.direct().value("SELECT COUNT(*) FROM killed")).isEqualTo("1999");
        assertThat(seenByOld).containsExactly("2000");
    }

    @Test
    void aFullRestoreIsExactAndLeavesNoCatalog() {
        Client gateway = app.gateway();
        assertThat(gateway.value("SELECT COUNT(*) FROM restored_whole.edge_values"))
                .isEqualTo("10");
        String condition =
                "state + 0 = 0 OR stamp = '2024-10-27 01:30:00' OR mask = 4768 AND legacy = 'ÿ' OR f = 16777216";
        assertThat(app.coldgate("restore", "edge_values", "--where", condition)
                        .succeeded()
                        .out())
                .contains("restored "
                        + app.twin("").value("SELECT COUNT(*) FROM restored_whole.edge_values WHERE " + condition)
                        + " rows");
        Client older = app.direct();
        older.run("START TRANSACTION WITH CONSISTENT SNAPSHOT");
        assertThat(app.coldgate("restore", "edge_values").succeeded().err())
                .contains("the empty archive stays", "an older transaction may still read it");
        older.run("COMMIT");
        assertThat(app.coldgate("restore", "edge_values").succeeded().out())
                .contains("restored 0 rows; it is a plain table");
        assertDirectlySame("""
                SELECT *, CAST(f AS DOUBLE), UNIX_TIMESTAMP(stamp), HEX(bin), HEX(legacy), state + 0 FROM restored_whole.edge_values ORDER BY id
                SHOW TABLES FROM restored_whole
                """);
        assertThat(gateway.value("SELECT COUNT(*) FROM restored_whole.edge_values"))
                .isEqualTo("10");
        assertThat(gateway.path()).isEqualTo("relay");

        app.coldgate("archive", "--purge", "edge_values").succeeded();
        assertDirectlySame("SHOW TABLES FROM restored_whole");
        assertThat(app.coldgate("status", "edge_values").out()).contains("held in MySQL: the whole table");

        assertThat(app.coldgate(
                                "erase",
                                "edge_values",
                                "--yes",
                                "--where",
                                "state = 'closed' AND tags = 'x,m' AND padded = 42 AND wide > 0 AND ci = 'RENEE'")
                        .succeeded()
                        .out())
                .contains("erased 1 row in MySQL and 0 archived, with 1 stored row in 1 object");
        app.coldgate("release", "edge_values").succeeded();
        assertThat(app.coldgate("archive", "edge_values").succeeded().out()).contains("copied 8 rows");

        app.source("UPDATE restored_whole.edge_values SET padded = 77 WHERE id < 9 ORDER BY id DESC LIMIT 1;");
        assertThat(app.coldgate("erase", "edge_values", "--yes", "--where", "padded = 77")
                        .succeeded()
                        .out())
                .as("its earlier states in the ended archive and in the new copy")
                .contains("erased 1 row in MySQL and 0 archived, with 2 stored rows in 2 objects");
    }

    @Test
    void whatCannotBeRestoredExactlyIsRefusedWithItsRemedy() {
        BiConsumer<List<String>, String> refused = (words, message) -> {
            Program run = app.coldgate(Stream.concat(Stream.of("restore", "refused"), words.stream())
                    .toArray(String[]::new));
            assertThat(run.err()).contains(message).hasLineCount(1);
            assertThat(run.status()).isNotZero();
            assertThat(app.direct().value("SELECT COUNT(*) FROM refused WHERE id BETWEEN 2 AND 1600"))
                    .isEqualTo("0");
        };
        refused.accept(List.of("--tenant", "abc"), "cannot be compared with `user_id`");
        refused.accept(List.of("--tenant", ""), "--tenant is empty");
        refused.accept(List.of("--where", "id = 2) OR (id = 3"), "MySQL rejects the condition");
        refused.accept(List.of("--where", "id IN (SELECT MIN(id) FROM refused)"), "would not see the archived rows");

        app.source("INSERT INTO refused VALUES (1, 'x', 1, 1, 'undo', 'again', 1, NOW(), NULL);");
        refused.accept(List.of("--where", "id < 5"), "has the key of an archived row");
        Client direct = app.direct();
        direct.run(
                "DELETE FROM refused WHERE id = 1",
                "CREATE TRIGGER stamp BEFORE INSERT ON refused FOR EACH ROW SET NEW.cost = 0");
        refused.accept(List.of("--where", "id < 5"), "IF @coldgate_moving IS NULL THEN");
        direct.run(
                "DROP TRIGGER stamp",
                "CREATE TRIGGER stamp BEFORE INSERT ON refused FOR EACH ROW IF @coldgate_moving IS NULL THEN SET NEW.cost = 0; END IF");
        app.coldgate("restore", "refused", "--where", "id < 5").succeeded();
        assertDirectlySame("SELECT * FROM refused WHERE id < 5");
    }

    @Test
    void aRowThatDoesNotFitAPacketNamesTheSetting() {
        Client direct = app.direct();
        String usual = direct.value("SELECT @@max_allowed_packet");
        direct.run("SET GLOBAL max_allowed_packet = 2097152");
        try {
            assertThat(app.coldgate("restore", "large", "--where", "id = 1").err())
                    .contains("raise max_allowed_packet")
                    .hasLineCount(1);
        } finally {
            direct.run("SET GLOBAL max_allowed_packet = " + usual);
        }
        assertThat(app.coldgate("restore", "large", "--where", "id = 1")
                        .succeeded()
                        .out())
                .contains("restored 1 row");
    }

    @Test
    void reclaimGivesSpaceBackKeepsAutoIncrementAndGivesWayToATransaction() {
        app.source("REVOKE ALTER ON restored.* FROM coldgate@'127.0.0.1';");
        assertThat(app.coldgate("reclaim", "wide").err()).contains("GRANT ALTER ON `restored`.* TO `coldgate`");
        app.source("GRANT ALTER ON restored.* TO coldgate@'127.0.0.1';");

        Client reader = app.direct();
        reader.run("BEGIN", "SELECT id FROM wide");
        Progress committing = new Progress() {
            @Override
            public void note(String message) {
                reader.run("COMMIT");
            }
        };
        Reclaimer.Result result = Jobs.run(
                app,
                "wide",
                new WatchedStore(),
                committing,
                job -> Reclaimer.run(job.shard(), job.table(), job.pace(), committing));
        assertThat(result.bytesBefore()).isGreaterThan(6_000_000);
        assertThat(result.bytesAfter()).isLessThan(200_000);
        reader.run("INSERT INTO wide (pad) VALUES ('new')");
        assertThat(reader.value("SELECT LAST_INSERT_ID()")).isEqualTo("2001");
        assertThat(app.gateway().value("SELECT COUNT(*) FROM wide")).isEqualTo("2001");
    }
}
