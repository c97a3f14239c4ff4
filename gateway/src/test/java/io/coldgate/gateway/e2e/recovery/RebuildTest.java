package io.coldgate.gateway.e2e.recovery;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.coldgate.gateway.testing.Answer;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Jobs;
import io.coldgate.gateway.testing.Pair;
import io.coldgate.gateway.testing.Servers;
import io.coldgate.gateway.testing.WatchedStore;
import io.coldgate.gateway.testing.Writer;
import io.coldgate.jobs.Progress;
import io.coldgate.jobs.admission.Admission;
import io.coldgate.jobs.archive.ArchiveJob;
import io.coldgate.jobs.archive.Preflight;
import io.coldgate.jobs.erase.Eraser;
import io.coldgate.jobs.rows.RowSelection;
import io.coldgate.plan.model.Optimisation;
import java.time.Instant;
import java.util.EnumSet;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A lost catalog: what clients and jobs are told, and what {@code rebuild} brings back. */
@Tag("mysql")
class RebuildTest {
    private static final List<String> TABLES = List.of("changed", "purging", "erased", "loaded", "partly", "ended");
    private static Installation app;
    private static Pair pair;
    private static Client direct;

    @BeforeAll
    static void install() {
        app = new Installation("rebuilt")
                .load("CREATE TABLE team (id INT PRIMARY KEY); INSERT INTO team VALUES (1), (2);"
                        + TABLES.stream().map("""
CREATE TABLE %1$s (id INT PRIMARY KEY, who VARCHAR(8) NOT NULL, ref VARCHAR(32) UNIQUE, team INT, FOREIGN KEY (team) REFERENCES team (id));
INSERT INTO %1$s WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100) SELECT i, CONCAT('t', i %% 8), MD5(i), 1 + (i = 1) FROM n;
"""::formatted).collect(joining())
                        + "CREATE VIEW counted AS SELECT COUNT(*) AS n FROM changed;");
        configure(50).purge();
        pair = app.pair(Client.TEXT);
        direct = app.direct();
    }

    private static Installation configure(int lastId) {
        return app.configure(TABLES.stream()
                .map(table -> "  rebuilt.%s: {archive_when: id <= %d OR id > 500, tenant: who, file_rows: %d}\n"
                        .formatted(table, table.equals("purging") ? lastId : 90, table.equals("changed") ? 10 : 25))
                .collect(joining("", "purge: {batch_rows: 10}\ntables:\n", "")));
    }

    @AfterAll
    static void close() {
        app.close();
    }

    private static void loseCatalog() {
        direct.run(direct.rows("SHOW TABLES LIKE '\\_coldgate%'").stream()
                .map(row -> row.get(0))
                .collect(joining(", ", "DROP TABLE ", "")));
    }

    private static String rebuild() {
        return app.coldgate("rebuild").succeeded().out();
    }

    private static void awaitRefusal(String sql, String words) {
        Servers.await("a refusal", () -> {
            Answer answer = pair.gateway().ask(sql);
            assertThat(answer.error()).as(answer.toString()).isNotZero();
            return answer.refused() && answer.message().contains(words);
        });
    }

    private static void assertSame(String table) {
        Servers.await(
                "the gateway to answer again",
                () -> pair.gateway().ask("SELECT 1 FROM " + table).error() == 0);
        pair.assertSame(
                "SELECT * FROM %1$s ORDER BY id\nSELECT who, SUM(id + 0) FROM %1$s GROUP BY 1\nSELECT id FROM %1$s WHERE ref = MD5(33)"
                        .formatted(table));
        app.coldgate("validate", table).succeeded();
    }

    private static Instant windowOf(String table, String output) {
        Matcher since = Pattern.compile(table + ": archived rows that were deleted.* since (\\S+)")
                .matcher(output);
        assertThat(since.find()).as(output).isTrue();
        return Instant.parse(since.group(1));
    }

    private static Instant now() {
        return Instant.ofEpochSecond(Long.parseLong(direct.value("SELECT UNIX_TIMESTAMP()")));
    }

    @Test
    void nothingIsAnsweredUntilTheRebuildInWhichHotKeysWinAndLateDeletesAreUndone() {
        new Writer(pair).assertSame("DELETE FROM changed WHERE id = 2");
        Instant before = now();
        pair.assertSame(
                "ALTER TABLE changed ADD ccy CHAR(3) NOT NULL DEFAULT 'EUR', ADD gone INT\nALTER TABLE changed DROP gone");
        Instant after = now();
        pair.assertSame("UPDATE changed SET ccy = 'GBP' WHERE id = 3\nUPDATE changed SET id = 204 WHERE id = 4");
        pair.gateway().run("DELETE FROM changed WHERE id = 5");
        loseCatalog();

        awaitRefusal("SELECT COUNT(*) FROM changed", "coldgate rebuild rebuilt.changed");
        Client fresh = app.gateway(app.serve(store -> store, EnumSet.allOf(Optimisation.class)), Client.TEXT);
        for (String sql : List.of(
                "SELECT * FROM changed",
                "SELECT * FROM counted",
                "SELECT COLDGATE_CHECKSUM('rebuilt.changed')",
                "INSERT INTO changed (id, who) VALUES (1, 'x')",
                "TRUNCATE changed",
                "DELETE FROM team WHERE id = 2")) {
            assertThat(fresh.ask(sql).message()).as(sql).contains("coldgate rebuild");
        }
        assertThat(fresh.value("SELECT COUNT(*) FROM team")).isEqualTo("2");
        for (String command : List.of("archive", "restore")) {
            assertThat(app.coldgate(command, "changed").err()).contains("coldgate rebuild");
        }

        for (String command : List.of("check", "status", "validate")) {
            assertThat(app.coldgate(command, "changed").err()).as(command).contains("coldgate rebuild");
        }

        String output = rebuild();
        assertThat(output).contains("changed: rebuilt with 87 archived rows in 9 files; 2 more gave way");
        assertThat(windowOf("changed", output)).isBetween(before, after);
        assertSame("changed");
        assertThat(direct.value("SELECT COUNT(*) > 0 FROM _coldgate_keys")).isEqualTo("1");
        assertThat(app.coldgate("rebuild", "changed", "--json").succeeded().out())
                .containsPattern("\"rebuilt\" ?: ?false");

        pair.assertSame("ALTER TABLE changed ADD later INT DEFAULT 7\nDELETE FROM changed WHERE id IN (6, 7)");
        app.coldgate("archive", "--purge", "changed").succeeded();
        assertThat(app.coldgate("compact", "changed").succeeded().out()).contains("rewrote");
        pair.assertSame("UPDATE changed SET later = 8 WHERE id BETWEEN 20 AND 60");
        loseCatalog();
        direct.run("ALTER TABLE changed MODIFY who VARCHAR(20) NOT NULL");
        pair.twin().run("ALTER TABLE changed MODIFY who VARCHAR(20) NOT NULL");
        rebuild();
        assertSame("changed");
        assertThat(app.coldgate("compact", "changed").succeeded().out()).contains("dropping");
        assertSame("changed");
    }

    @Test
    void aFileThatWasBeingPurgedLosesAndDoublesNothing() {
        configure(90);
        Progress dying = new Progress() {
            private long left = Long.MAX_VALUE;

            @Override
            public void phase(String name, long expectedRows) {
                left = name.equals("purge") ? 10 : Long.MAX_VALUE;
            }

            @Override
            public void advance(long rows) {
                left -= rows;
                if (left <= 0) {
                    throw new Jobs.Killed();
                }
            }
        };
        assertThatThrownBy(() -> Jobs.run(
                        app,
                        "purging",
                        new WatchedStore(),
                        dying,
                        job -> ArchiveJob.run(
                                job.shard(),
                                job.settings(),
                                Preflight.run(job.shard(), job.settings()).layout(),
                                job.pace(),
                                dying)))
                .isInstanceOf(Jobs.Killed.class);
        assertThat(direct.value("SELECT COUNT(*) FROM purging")).isEqualTo("40");
        pair.assertSame("UPDATE purging SET team = NULL WHERE id % 3 = 0");
        loseCatalog();
        rebuild();
        assertSame("purging");
        app.coldgate("archive", "--purge", "purging").succeeded();
        assertThat(direct.value("SELECT COUNT(*) FROM purging")).isEqualTo("10");
        assertSame("purging");
    }

    @Test
    void erasedRowsStayGoneWhereverTheErasureStopped() {
        // The first two changes in the store are the erasure's time and the tombstones.
        for (int change = 3; change <= 7; change++) {
            String tenant = "t" + change;
            WatchedStore store = Jobs.dyingAt(change);
            assertThatThrownBy(() -> Jobs.run(
                            app,
                            "erased",
                            store,
                            Progress.SILENT,
                            job -> Eraser.run(
                                    job, new RowSelection(null, "id <= 90 AND who = '" + tenant + "'"), counts -> {})))
                    .isInstanceOf(Jobs.Killed.class);
            pair.twin().run("DELETE FROM erased WHERE id <= 90 AND who = '" + tenant + "'");
            loseCatalog();
            rebuild();
            assertSame("erased");
        }
        loseCatalog();
        app.coldgate("erase", "erased", "--where", "who >= 't2'", "--yes");
        pair.twin().run("DELETE FROM erased WHERE who >= 't2'");
        assertThat(Jobs.inFiles(app, "erased", "SELECT COUNT(*) FROM %s WHERE who >= 't2'"))
                .isZero();
        rebuild();
        assertSame("erased");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void theNewKeysOfAnInterruptedLoadCount(boolean switched) {
        long id = switched ? 601 : 602;
        WatchedStore store = new WatchedStore();
        assertThatThrownBy(() -> Jobs.run(app, "loaded", store, Progress.SILENT, job -> {
                    try (Admission admission = Admission.open(
                            job, Preflight.run(job.shard(), job.settings()).layout())) {
                        List<Object[]> rows = LongStream.of(id, 10, 95)
                                .mapToObj(key -> new Object[] {key, "new".getBytes(UTF_8), null, 1L})
                                .toList();
                        return admission.admit(
                                List.of(admission.write(rows)), Admission.Policy.KEEP, (db, file, outcome) -> {
                                    store.beforePut(key -> {
                                        throw new Jobs.Killed();
                                    });
                                    if (!switched) {
                                        throw new Jobs.Killed();
                                    }
                                });
                    }
                }))
                .isInstanceOf(Jobs.Killed.class);
        pair.twin().run("INSERT INTO loaded VALUES (" + id + ", 'new', NULL, 1)");
        loseCatalog();
        assertThat(rebuild()).contains("loaded: a load or import had not ended");
        assertSame("loaded");
    }

    @Test
    void whatIsLeftOfACatalogIsNotTrustedButItsTombstonesAreKept() {
        assertSame("partly");
        pair.assertSame("DELETE FROM partly WHERE id = 8");
        direct.run("DELETE g FROM _coldgate_guard g JOIN _coldgate_tables USING (table_id) WHERE name = 'partly'");
        Client old = app.gateway();
        old.run("START TRANSACTION WITH CONSISTENT SNAPSHOT");
        for (String sql : List.of(
                "SELECT COUNT(*) FROM partly", "SELECT SUM(id + 0) FROM partly", "UPDATE partly SET team = 1")) {
            assertThat(pair.gateway().ask(sql).message())
                    .as(sql)
                    .contains("has lost its guard row", "coldgate rebuild");
        }
        assertThat(rebuild()).contains("partly: rebuilt", "loaded: the catalog has lost nothing");
        assertSame("partly");
        assertThat(old.ask("SELECT COUNT(*) FROM partly").message()).contains("start a new transaction");
        assertThat(old.ask("SELECT SUM(id + 0) FROM partly").message()).contains("start a new transaction");
        old.run("ROLLBACK");

        pair.assertSame("DELETE FROM partly WHERE id = 9");
        direct.run("DROP TABLE _coldgate_files");
        Servers.await(
                "a refusal",
                () -> pair.gateway()
                        .ask("SELECT COUNT(*) FROM partly")
                        .message()
                        .contains("lacks _coldgate_files"));
        rebuild();
        assertSame("partly");
    }

    @Test
    void aTruncatedTableStaysEmptyAndALostArchiveCanBeGivenUp() {
        assertSame("ended");
        pair.assertSame("TRUNCATE ended\nINSERT INTO ended VALUES (1, 'a', NULL, 1), (99, 'b', NULL, 1)");
        loseCatalog();
        assertThat(rebuild()).doesNotContain("ended");
        pair.assertSame("SELECT * FROM ended");

        app.coldgate("archive", "--purge", "ended").succeeded();
        loseCatalog();
        awaitRefusal("SELECT * FROM ended", "--discard-archive");
        assertThat(app.coldgate("adopt", "ended", "--discard-archive")
                        .succeeded()
                        .out())
                .contains("discarded");
        assertThat(rebuild()).doesNotContain("ended");
        Servers.await(
                "the hot row",
                () -> pair.gateway().ask("SELECT id FROM ended").rows().equals(List.of(List.of("99"))));
    }
}
