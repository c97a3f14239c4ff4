package io.coldgate.gateway.e2e.lifecycle;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.archive.catalog.TableCatalog;
import io.coldgate.archive.rowid.RowIds;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Jobs;
import io.coldgate.gateway.testing.Pair;
import io.coldgate.gateway.testing.WatchedStore;
import io.coldgate.jobs.Progress;
import io.coldgate.jobs.compact.Compactor;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Compaction and the sweep, each test on its own copy of the history table. */
class CompactTest {
    private static final List<String> TABLES = List.of("action_log", "killed", "busy", "swept", "ended", "flat");
    private static Installation app;

    @BeforeAll
    static void install() {
        app = new Installation("compacted")
                .loadHistory(2000)
                .load(Jobs.copies("killed", "busy", "swept", "ended", "flat"));
        configure(200, "");
        app.purge();
    }

    @BeforeEach
    void enlargeFiles() {
        configure(600, "");
    }

    @AfterAll
    static void close() {
        app.close();
    }

    private static void configure(int fileRows, String more) {
        app.configure(TABLES.stream()
                .map(table -> "  compacted.%s: {archive_when: id <= 1600, file_rows: %d%s}\n"
                        .formatted(table, fileRows, table.equals("flat") ? "" : ", tenant: base_id"))
                .collect(joining("", "tables:\n", more)));
    }

    private static String files(String table, String what, String state) {
        return app.gateway()
                .value("SELECT " + what + " FROM coldgate.files WHERE table_name = '" + table + "' AND state = '"
                        + state + "'");
    }

    /** Deletes rows on both servers, by way of a restore. */
    private static void delete(String table, String condition) {
        app.coldgate("restore", table, "--where", condition).succeeded();
        app.load("DELETE FROM " + table + " WHERE " + condition + ";");
    }

    @Test
    void gathersTenantsDropsDeletedRowsAndThenHasNothingToDo() {
        delete("action_log", "id % 10 = 0 AND id <= 1600");
        assertThat(app.coldgate("compact", "action_log").succeeded().out())
                .contains("rewrote 8 files as 3, dropping 160 deleted rows", "keeping 8 unused objects");
        app.pair("").assertSame(Jobs.queries("action_log"));
        assertThat(files("action_log", "CONCAT(SUM(row_count), ' ', SUM(archived_rows))", "purged"))
                .isEqualTo("1440 1440");
        assertThat(files("action_log", "SUM(archived_rows)", "retired")).isEqualTo("0");
        assertThat(
                        Jobs.inFiles(
                                app,
                                "action_log",
                                "SELECT MAX(n) FROM (SELECT COUNT(DISTINCT filename) n FROM %s WHERE _coldgate_row_id IS NOT NULL GROUP BY base_id)"))
                .isOne();
        assertThat(app.gateway().value("SELECT purged_rows FROM coldgate.jobs WHERE table_name = 'action_log'"))
                .isEqualTo("1600");
        app.coldgate("validate", "action_log").succeeded();

        List<Path> before = Jobs.objects(app, "action_log", "");
        assertThat(app.coldgate("compact", "action_log").succeeded().out()).contains("nothing to compact");
        assertThat(Jobs.objects(app, "action_log", "")).isEqualTo(before);

        app.source("INSERT INTO action_log VALUES (77, 'x', 1, 1, 'undo', 'again', 1, NOW(), NULL);");
        assertThat(app.coldgate("archive", "--purge", "action_log").succeeded().err())
                .contains("1 of the rows repeat an archived key");
        assertThat(app.coldgate("validate", "action_log").out()).contains("duplicate: 77", "1 difference");
    }

    @Test
    void mergesSmallFilesOfATableWithoutTenantsAndLeavesFullOnesAlone() {
        configure(200, "");
        assertThat(app.coldgate("compact", "flat").succeeded().out()).contains("nothing to compact");
        configure(600, "");
        assertThat(app.coldgate("compact", "flat").succeeded().out()).contains("rewrote 8 files as 3");
        delete("flat", "id <= 600");
        assertThat(app.coldgate("compact", "flat").succeeded().out())
                .contains("rewrote 1 file as 0, dropping 600 deleted rows");
        app.pair("").assertSame(Jobs.queries("flat"));
    }

    @Test
    void killedAtEachStepItLosesNothingAndSweepsWhatItLeft() {
        Pair pair = app.pair("");
        int kills = 0;
        while (true) {
            try {
                Jobs.run(
                        app,
                        "killed",
                        Jobs.dyingAt(kills + 1),
                        Progress.SILENT,
                        job -> Compactor.run(job, Duration.ZERO));
                break;
            } catch (Jobs.Killed e) {
                kills++;
                pair.assertSame("SELECT COUNT(*), SUM(id), SUM(CRC32(payload)) FROM killed");
            }
        }
        assertThat(kills).isGreaterThan(4);
        assertThat(Jobs.objects(app, "killed", ".parquet")).hasSize(3);
        pair.assertSame(Jobs.queries("killed"));
        app.coldgate("validate", "killed").succeeded();
    }

    @Test
    void aRowThatIsThawedDuringTheRewriteStaysDeadAndAnOldSnapshotKeepsItsView() {
        Pair old = app.pair("");
        old.assertSame("START TRANSACTION WITH CONSISTENT SNAPSHOT");
        Client writer = app.direct();
        String tableId = writer.value("SELECT table_id FROM _coldgate_tables WHERE name = 'busy'");
        WatchedStore store = new WatchedStore();
        AtomicBoolean first = new AtomicBoolean(true);
        store.beforePut(key -> {
            if (first.getAndSet(false)) {
                writer.run("BEGIN");
                String epoch = writer.value(
                        "SELECT epoch FROM _coldgate_guard WHERE table_id = " + tableId + " LOCK IN SHARE MODE");
                writer.run("INSERT INTO _coldgate_tombstones VALUES (" + tableId + ", " + RowIds.of(1, 0) + ", " + epoch
                        + ", 0)");
            }
        });
        List<String> notes = new ArrayList<>();
        Progress committing = new Progress() {
            @Override
            public void note(String message) {
                notes.add(message);
                writer.run("COMMIT");
            }
        };
        Jobs.run(app, "busy", store, committing, job -> Compactor.run(job, Duration.ofDays(1)));
        assertThat(notes).first().asString().startsWith("compaction paused");
        assertThat(app.gateway().value("SELECT COUNT(*) FROM busy")).isEqualTo("1999");
        old.assertSame(Jobs.queries("busy") + "COMMIT");
    }

    @Test
    void theSweepWaitsOutTheGracePeriodAndOnlyTheOwnerRunsIt() throws IOException {
        Client old = app.gateway();
        old.run("START TRANSACTION WITH CONSISTENT SNAPSHOT");
        delete("swept", "id <= 100");
        Path first = Jobs.objects(app, "swept", ".parquet").get(0);
        Path orphan = Files.copy(first, first.resolveSibling("00000099-0123456789abcdef.parquet"));
        Path foreign = Files.writeString(first.resolveSibling("notes.txt"), "someone else's");
        Path manifest = first.resolveSibling("manifest.json");
        app.coldgate("compact", "swept").succeeded();
        assertThat(Jobs.objects(app, "swept", ".parquet")).hasSize(12);

        Consumer<Integer> age = days -> {
            try {
                Files.writeString(
                        manifest,
                        Pattern.compile("(\\.parquet\":)(\\d+)")
                                .matcher(Files.readString(manifest))
                                .replaceAll(
                                        since -> since.group(1) + (Long.parseLong(since.group(2)) - days * 86_400L)));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        };
        age.accept(36);
        assertThat(app.coldgate("compact", "swept").succeeded().out())
                .contains("keeping 9 unused objects")
                .doesNotContain("deleted");
        age.accept(5);
        String ours = Files.readString(manifest);
        Files.writeString(manifest, ours.replaceFirst("127.0.0.1:\\d+", "production:3306"));
        assertThat(app.coldgate("compact", "swept").err()).contains("belongs to the database at production:3306");
        assertThat(orphan).exists();
        Files.writeString(manifest, ours);

        assertThat(app.coldgate("compact", "swept").succeeded().out()).contains("deleted 9 unused objects");
        assertThat(Jobs.objects(app, "swept", ".parquet")).hasSize(3);
        assertThat(foreign).exists();
        assertThat(
                        app.direct()
                                .value(
                                        "SELECT COUNT(*) FROM _coldgate_tombstones JOIN _coldgate_tables USING (table_id) WHERE name = 'swept'"))
                .isEqualTo("0");
        app.pair("").assertSame(Jobs.queries("swept"));
        assertThat(old.ask("SELECT COUNT(*) FROM swept").message()).contains("start a new transaction");
        old.run("COMMIT");
    }

    @Test
    void anEndedArchiveGoesAfterTheGracePeriod() {
        Jobs.run(
                app,
                "ended",
                new WatchedStore(),
                Progress.SILENT,
                job -> job.shard().server().call(db -> {
                    TableCatalog catalog = new TableCatalog(db, "main");
                    catalog.drop(catalog.find(job.table()).orElseThrow());
                    return true;
                }));
        assertThat(app.coldgate("compact", "ended").succeeded().out()).contains("keeping 8 unused objects");
        configure(600, "compact: {grace: 0s}");
        assertThat(app.coldgate("compact", "ended").succeeded().out()).contains("deleted 8 unused objects");
        assertThat(Jobs.objects(app, "ended", "")).isEmpty();
        assertThat(app.direct().value("SELECT COUNT(*) FROM _coldgate_tables WHERE name = 'ended'"))
                .isEqualTo("0");
    }
}
