package io.coldgate.gateway.e2e.export;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.store.StoreLocation;
import io.coldgate.execution.condition.ExportConditionCompiler;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Jobs;
import io.coldgate.gateway.testing.Pair;
import io.coldgate.gateway.testing.Program;
import io.coldgate.gateway.testing.Servers;
import io.coldgate.gateway.testing.Snapshot;
import io.coldgate.gateway.testing.WatchedStore;
import io.coldgate.jobs.Progress;
import io.coldgate.jobs.PurgeSettings;
import io.coldgate.jobs.archive.ArchiveJob;
import io.coldgate.jobs.archive.Preflight;
import io.coldgate.jobs.export.ExportImporter;
import io.coldgate.jobs.shuffle.LocalShuffle;
import io.coldgate.jobs.snapshot.ExportSchema;
import io.coldgate.jobs.snapshot.SnapshotExport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Exports of tables that MySQL still has, or no longer has, through every later job, beside a twin. */
class ExportImportTest {
    private static final String OLD = "created_at < '2025-01-01'";
    private static final List<String> TABLES =
            List.of("copied", "gone", "resumed", "checked", "twice", "replaced", "halted", "stopped");
    private static final Path EXPORTS = Servers.temporaryFolder();

    private static Installation app;
    private static Client direct;
    private static long matching;
    private static Program copiedRun;
    private static Program purgeRun;
    private static Program goneRun;
    private static Snapshot copiedExport;
    private static Snapshot goneExport;
    private static String beforePurge;

    /** The two tables whose rows leave MySQL do so at once, to share the wait for the gateways. */
    @BeforeAll
    static void start() {
        app = new Installation("exported").loadHistory(1500).load(Jobs.copies(TABLES.toArray(String[]::new)));
        app.configure("exports: {planted: " + EXPORTS.resolve("planted") + ", copied: " + EXPORTS.resolve("copied")
                + "}\ntables:\n"
                + TABLES.stream()
                        .map(table -> "  exported.%s: {archive_when: %s, tenant: base_id, file_rows: 200}\n"
                                .formatted(table, OLD))
                        .collect(joining()));
        direct = app.direct();
        matching = Long.parseLong(direct.value("SELECT COUNT(*) FROM action_log WHERE " + OLD));

        copiedExport = export("copied").table("copied", 100);
        copiedRun = app.coldgate("import-export", copiedExport.uri(), "copied");
        app.load("DELETE FROM copied WHERE id IN (5, 600); UPDATE copied SET record_id = -1 WHERE id = 7;"
                + " INSERT INTO copied VALUES (9000, 'late', 1, 1, 'undo', 'late', 1, '2023-02-02', NULL);");
        beforePurge = app.coldgate("validate", "copied").out();

        goneExport = export("gone").table("gone", 100);
        app.load("UPDATE gone SET record_id = -1 WHERE id = 7;").source("DELETE FROM gone WHERE id <> 7 AND " + OLD);
        CompletableFuture<Program> admitting = Installation.background(() ->
                app.coldgate("import-export", "--already-deleted", "--acknowledge", "json", goneExport.uri(), "gone"));
        purgeRun = app.coldgate("archive", "--purge", "copied");
        goneRun = admitting.join();
    }

    @AfterAll
    static void stop() {
        app.close();
    }

    private static Snapshot export(String task) {
        return new Snapshot(EXPORTS.resolve(task), direct);
    }

    private static long files(String table, String condition) {
        return Long.parseLong(direct.value(
                "SELECT COUNT(*) FROM _coldgate_files JOIN _coldgate_tables t USING (table_id) WHERE t.name = ? AND "
                        + condition,
                table));
    }

    private static void assertSame(String table) {
        try (Pair pair = app.pair(Client.TEXT)) {
            pair.assertSame(Jobs.queries(table));
        }
        app.coldgate("validate", table).succeeded();
    }

    @Test
    void importedRowsArePurgedOnlyIfMySqlStillHasThemAndThenLiveTheUsualLife() {
        assertThat(copiedRun.succeeded().out())
                .contains("read 15 files, imported " + String.format(Locale.ROOT, "%,d", matching) + " rows");
        assertThat(beforePurge.lines().map(line -> line.replaceAll("^\\S+ | \\(tenant.*|, .*", "")))
                .containsExactlyInAnyOrder("extra: 5", "extra: 600", "changed: 7", "missing: 9000", "4 differences");
        assertThat(purgeRun.succeeded().out()).contains("copied 2 rows", "3 rows not purged");
        assertThat(direct.value("SELECT COUNT(*) FROM copied WHERE " + OLD)).isEqualTo("0");
        assertSame("copied");
        assertThat(app.coldgate("import-export", copiedExport.uri(), "copied")
                        .succeeded()
                        .out())
                .contains("read 0 files (15 read before), imported 0 rows");
        assertThat(app.coldgate("validate", "copied", "--against", copiedExport.uri())
                        .out())
                .contains("changed: 7", "extra: 9000", "2 rows not compared", "2 differences");
        Client sql = app.gateway();
        assertThat(sql.value("SELECT COLDGATE_VALIDATE_EXPORT('copied', 'copied')"))
                .isEqualTo("2");
        assertThat(sql.rows("SHOW WARNINGS").toString()).contains("2 of the export's rows were not compared");
        assertThat(app.coldgate(
                                "import-export",
                                "--already-deleted",
                                "--acknowledge=json",
                                export("early")
                                        .takenAt("Jan 1, 2026 1:00:00 AM")
                                        .table("copied", 100)
                                        .uri(),
                                "copied")
                        .err())
                .contains("older than the first purge of exported.copied");

        // A newer export has a restored tenant, and a key that was archived and then inserted directly.
        String tenant = direct.value("SELECT base_id FROM action_log GROUP BY 1 ORDER BY COUNT(*) DESC LIMIT 1");
        app.coldgate("restore", "copied", "--tenant", tenant).succeeded();
        String restored = direct.value("SELECT COUNT(*) FROM copied WHERE " + OLD);
        String again = direct.value("SELECT MAX(id) FROM action_log WHERE base_id <> ? AND " + OLD, tenant);
        direct.run("INSERT INTO copied SELECT * FROM action_log WHERE id = " + again);
        app.coldgate("import-export", export("newer").table("copied", 100).uri(), "copied")
                .succeeded();
        assertThat(app.coldgate("archive", "--purge", "copied").succeeded().out())
                .contains("purged 0");
        direct.run("DELETE FROM copied WHERE id = " + again);
        assertThat(direct.value("SELECT COUNT(*) FROM copied WHERE " + OLD))
                .isEqualTo(restored)
                .isNotEqualTo("0");
        assertSame("copied");
        app.coldgate("compact", "copied").succeeded();
        assertSame("copied");
    }

    @Test
    void alreadyDeletedRowsAreServedAtOnceAndOnlyOnce() throws IOException {
        assertThat(goneRun.succeeded().out())
                .contains("imported " + String.format(Locale.ROOT, "%,d", matching - 1) + " rows", "1 row left out");
        assertSame("gone");
        try (Pair pair = app.pair(Client.TEXT)) {
            pair.assertSame("DELETE FROM gone WHERE id = 11\nUPDATE gone SET cost = 1 WHERE id = 12");
        }
        assertThat(app.coldgate("import-export", "--already-deleted", "--acknowledge=json", goneExport.uri(), "gone")
                        .succeeded()
                        .out())
                .contains("read 0 files");
        String configuration = Files.readString(app.file());
        Snapshot.write(app.file(), configuration.replace("gone: {archive_when: ", "gone: {archive_when: id > 0 AND "));
        Program widened =
                app.coldgate("import-export", "--already-deleted", "--acknowledge=json", goneExport.uri(), "gone");
        Snapshot.write(app.file(), configuration);
        assertThat(app.gateway().value("SELECT COUNT(*) FROM gone WHERE id = 11"))
                .isEqualTo("0");
        assertThat(widened.err()).contains("would bring back any that were deleted since");
        Snapshot overlapping = export("overlapping").table("gone", "action_log WHERE id BETWEEN 12 AND 300", 100);
        assertThat(app.coldgate("import-export", "--already-deleted", "--acknowledge=json", overlapping.uri(), "gone")
                        .succeeded()
                        .out())
                .contains("imported 0 rows", "289 rows left out");
        app.coldgate("archive", "--purge", "gone").succeeded();
        app.coldgate("compact", "gone").succeeded();
        assertSame("gone");
    }

    @Test
    void smallInputsArePackedIntoFullFilesThatAreSortedByTenantAndKey() {
        app.coldgate(
                        "import-export",
                        export("sorted")
                                .table("replaced", "replaced ORDER BY MD5(id)", 37)
                                .uri(),
                        "replaced")
                .succeeded();
        assertThat(Jobs.inFiles(app, "replaced", "SELECT COUNT(*) FROM %s")).isEqualTo(matching);
        assertThat(files("replaced", "row_count < 100")).isLessThanOrEqualTo(LocalShuffle.workers());
        assertThat(
                        Jobs.inFiles(
                                app,
                                "replaced",
                                "SELECT COUNT(*) FROM (SELECT MIN(base_id) lo, MAX(base_id) hi, LAG(hi) OVER (ORDER BY lo, hi) AS last FROM %s GROUP BY filename) WHERE lo < last"))
                .isZero();
        assertThat(
                        Jobs.inFiles(
                                app,
                                "replaced",
                                "SELECT COUNT(*) FROM (SELECT (base_id, id) AS k, LAG(k) OVER (PARTITION BY filename) AS last FROM %s) WHERE k <= last"))
                .isZero();

        // Without --purge nothing is copied from MySQL, and a damaged file is given up.
        Path lost = Jobs.objects(app, "replaced", ".parquet").get(0);
        assertThat(lost.toFile().delete()).isTrue();
        assertThat(app.coldgate("validate", "replaced").out()).contains("damaged: ");
        Program archive = app.coldgate("archive", "replaced").succeeded();
        assertThat(archive.out() + archive.err()).contains("copied 0 rows", "is damaged or missing");
        assertThat(files("replaced", "state = 'ABANDONED'")).isEqualTo(1);

        // Another export takes the place of one that awaits its purge, and an erasure shuts both out.
        Snapshot second = export("second").takenAt("Jan 1, 2026 1:00:00 AM").table("replaced", 500);
        assertThat(app.coldgate("import-export", second.uri(), "replaced")
                        .succeeded()
                        .err())
                .contains("giving up");
        app.coldgate("validate", "replaced").succeeded();
        app.coldgate("erase", "replaced", "--where", "id = 3", "--yes").succeeded();
        assertThat(Jobs.inFiles(app, "replaced", "SELECT COUNT(*) FROM %s WHERE id = 3"))
                .isZero();
        assertThat(app.coldgate("import-export", second.uri(), "replaced").err())
                .contains("older than the last erase");
    }

    private static ExportImporter.Result importInRounds(Snapshot snapshot, WatchedStore store) {
        return importInRounds("resumed", snapshot, false, store, Progress.SILENT);
    }

    private static ExportImporter.Result importInRounds(
            String table, Snapshot snapshot, boolean alreadyDeleted, WatchedStore store, Progress progress) {
        try (SnapshotExport export = SnapshotExport.open(
                StoreLocation.parse(snapshot.uri(), EXPORTS, app.configuration().s3())
                        .orElseThrow())) {
            return Jobs.run(
                    app,
                    table,
                    store,
                    progress,
                    context -> ExportImporter.run(
                            context,
                            Preflight.run(context.shard(), context.settings()).layout(),
                            new ExportImporter.Request(
                                    export,
                                    context.settings(),
                                    alreadyDeleted,
                                    false,
                                    Set.of(ExportSchema.Unverified.JSON),
                                    ExportImporter.Origin.ONLY_SHARD,
                                    new ExportConditionCompiler(),
                                    LocalShuffle.modest(),
                                    20_000)));
        }
    }

    @Test
    void anImportThatIsKilledShowsNothingAndResumesAndLaterReadsOnlyNewFiles() {
        Snapshot snapshot = export("resumed").table("resumed", "resumed WHERE id <= 800", 100);
        for (int attempt = 0; attempt < 2; attempt++) {
            assertThatThrownBy(() -> importInRounds(snapshot, Jobs.dyingAt(3))).isInstanceOf(Jobs.Killed.class);
            assertThat(files("resumed", "TRUE")).isZero();
        }
        ExportImporter.Result rest = importInRounds(snapshot, new WatchedStore());
        assertThat(rest.partsKnown()).isBetween(1, 7);
        assertThat(rest.files().stream().mapToLong(ArchiveFile::rows).sum()).isEqualTo(800);

        // If these were read again, they would be refused.
        snapshot.parts()
                .forEach(part ->
                        Snapshot.write(part, "x".repeat((int) part.toFile().length())));
        snapshot.files("resumed", "resumed WHERE id > 800", 100, 9);
        assertThat(app.coldgate("import-export", snapshot.uri(), "resumed")
                        .succeeded()
                        .out())
                .contains("read 7 files (8 read before)");
        app.coldgate("validate", "resumed").succeeded();
        Snapshot.write(snapshot.parts().get(0), "shorter");
        assertThat(app.coldgate("import-export", snapshot.uri(), "resumed").err())
                .contains("has changed since it was imported");
    }

    /** Kills a job when it first advances in a phase. */
    private static Progress dyingIn(String fatal) {
        return new Progress() {
            private String phase = "";

            @Override
            public void phase(String name, long expectedRows) {
                phase = name;
            }

            @Override
            public void advance(long rows) {
                if (phase.equals(fatal)) {
                    throw new Jobs.Killed();
                }
            }
        };
    }

    @Test
    @Tag("slow")
    void alreadyDeletedRowsAppearTogetherWhereverTheImportIsKilled() {
        Snapshot snapshot = export("halted").table("halted", 100);
        direct.run("DELETE FROM halted WHERE " + OLD);
        String served = "SELECT COUNT(*) FROM halted WHERE " + OLD;
        assertThatThrownBy(() -> importInRounds("halted", snapshot, true, new WatchedStore(), dyingIn("check keys")))
                .isInstanceOf(Jobs.Killed.class);
        assertThat(app.gateway().value(served)).isEqualTo("0");

        Path damaged = Jobs.objects(app, "halted", ".parquet").get(0);
        Snapshot.write(damaged, "x".repeat((int) damaged.toFile().length()));
        assertThatThrownBy(() -> importInRounds("halted", snapshot, true, new WatchedStore(), Progress.SILENT))
                .hasMessageContaining("run the command again to write it anew");
        assertThat(app.gateway().value(served)).isEqualTo("0");

        assertThatThrownBy(() -> importInRounds("halted", snapshot, true, new WatchedStore(), dyingIn("admit")))
                .isInstanceOf(Jobs.Killed.class);
        assertSame("halted");
        assertThat(importInRounds("halted", snapshot, true, new WatchedStore(), Progress.SILENT)
                        .files())
                .isEmpty();
    }

    @Test
    @Tag("slow")
    void anImportOutlivesAnInterruptedPurgeAnErasureAndAFullRestore() {
        app.coldgate("import-export", export("stopped").table("stopped", 100).uri(), "stopped")
                .succeeded();
        assertThatThrownBy(() -> Jobs.run(
                        app,
                        "stopped",
                        new WatchedStore(),
                        Progress.SILENT,
                        context -> ArchiveJob.run(
                                context.shard(),
                                context.settings(),
                                Preflight.run(context.shard(), context.settings())
                                        .layout(),
                                new PurgeSettings(50, 1, 1000),
                                dyingIn("purge"))))
                .isInstanceOf(Jobs.Killed.class);
        assertThat(direct.value("SELECT COUNT(*) FROM stopped")).isEqualTo("1450");
        assertSame("stopped");
        assertThat(app.coldgate(
                                "validate",
                                "stopped",
                                "--against",
                                EXPORTS.resolve("stopped").toString())
                        .succeeded()
                        .out())
                .contains("clean");
        assertThat(app.coldgate(
                                "import-export",
                                export("meanwhile").table("stopped", 500).uri(),
                                "stopped")
                        .err())
                .contains("finish it with `coldgate archive --purge`");
        app.coldgate("archive", "--purge", "stopped").succeeded();
        app.coldgate("erase", "stopped", "--where", "id % 100 = 0", "--yes").succeeded();
        app.twin("").run("DELETE FROM stopped WHERE id % 100 = 0");
        assertThat(Jobs.inFiles(app, "stopped", "SELECT COUNT(*) FROM %s WHERE id %% 100 = 0"))
                .isZero();
        assertSame("stopped");
        app.coldgate("restore", "stopped").succeeded();
        new Pair(direct, app.twin("")).assertSame(Jobs.queries("stopped"));
    }

    @Test
    void aKeyThatIsInTheExportTwiceIsRefusedWhateverItsTenant() throws IOException {
        Snapshot snapshot = export("twice")
                .table("twice", 500)
                .files(
                        "twice",
                        "(SELECT id, 'other' AS base_id, record_id, user_id, action, request_id, cost, created_at, payload FROM twice WHERE id = 42) t",
                        1,
                        9);
        assertThat(app.coldgate("import-export", snapshot.uri(), "twice").err())
                .contains("has key 42 of exported.twice more than once");
        assertThat(files("twice", "TRUE")).isZero();
        Files.delete(snapshot.parts().get(3));
        app.coldgate("import-export", snapshot.uri(), "twice").succeeded();
        app.coldgate("validate", "twice").succeeded();
    }

    @Test
    void validationFindsPlantedRowsFromTheCommandLineAndFromSql() {
        Snapshot untouched = export("untouched").table("checked", 300);
        app.coldgate("archive", "checked").succeeded();
        assertThat(app.coldgate("validate", "checked", "--against", untouched.uri())
                        .succeeded()
                        .out())
                .contains("clean");

        direct.run(
                "DELETE FROM checked WHERE id IN (1, 1499)",
                "UPDATE checked SET cost = 77.77 WHERE id IN (2, 1500)",
                "UPDATE checked SET base_id = 'moved' WHERE id = 3",
                "INSERT INTO checked VALUES (9000, 'moved', 1, 1, 'undo', 'late', 1, '2023-02-02', NULL)");
        export("planted").table("checked", 300).files("checked", "checked WHERE id = 4", 1, 9);
        direct.run("DELETE FROM checked");
        Program found = app.coldgate("validate", "checked", "--against", "planted");
        assertThat(found.status()).isEqualTo(1);
        assertThat(found.out())
                .contains(
                        "extra: 1 (",
                        "changed: 2 (",
                        "changed: 3 (tenant moved)",
                        "duplicate: 4 (",
                        "missing: 9000 (tenant moved)",
                        "5 differences");

        Client sql = app.gateway();
        assertThat(sql.value("SELECT COLDGATE_VALIDATE_EXPORT('checked', 'planted')"))
                .isEqualTo("5");
        assertThat(sql.rows(
                        "SELECT `key`, problem, file LIKE '%.parquet' FROM COLDGATE_DIFF_EXPORT('exported.checked', ?) ORDER BY 1 LIMIT 2",
                        EXPORTS.resolve("planted").toString()))
                .containsExactly(List.of("1", "extra", "1"), List.of("2", "changed", "1"));
        assertThat(sql.value("SELECT COLDGATE_VALIDATE_EXPORT('checked', 'planted', 'MOVED')"))
                .isEqualTo("2");
        for (String other :
                List.of(untouched.uri(), EXPORTS.resolve("planted/../untouched").toString(), "")) {
            assertThat(sql.ask("SELECT COLDGATE_VALIDATE_EXPORT('checked', ?)", other)
                            .message())
                    .contains("reads only what is under `exports`");
        }
        app.account("outsider", "BY PASSWORD", "SELECT ON exported.bases");
        assertThat(app.gatewayAs("outsider", "")
                        .ask("SELECT COLDGATE_VALIDATE_EXPORT('exported.checked', 'planted')")
                        .error())
                .isEqualTo(1142);

        // A session may read its own temporary table, which says nothing of the table that it hides.
        app.account("maker", "BY PASSWORD", "CREATE TEMPORARY TABLES ON exported.*");
        Client maker = app.gatewayAs("maker", "");
        maker.run("CREATE TEMPORARY TABLE checked (id INT)");
        for (String call : List.of("DIFF_EXPORT('checked', 'planted')", "DIFF('checked')", "FILES('checked')")) {
            assertThat(maker.ask("SELECT * FROM COLDGATE_" + call).message()).contains("is a temporary table");
        }
        assertThat(maker.rows("SELECT * FROM coldgate.files")).isEmpty();
    }
}
