package io.coldgate.gateway.e2e.export;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.coldgate.archive.store.StoreLocation;
import io.coldgate.execution.condition.ExportConditionCompiler;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Jobs;
import io.coldgate.gateway.testing.Program;
import io.coldgate.gateway.testing.Servers;
import io.coldgate.gateway.testing.Snapshot;
import io.coldgate.gateway.testing.WatchedStore;
import io.coldgate.jobs.Progress;
import io.coldgate.jobs.archive.Preflight;
import io.coldgate.jobs.export.ExportImporter;
import io.coldgate.jobs.shuffle.LocalShuffle;
import io.coldgate.jobs.snapshot.SnapshotExport;
import java.nio.file.Path;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** Exports with {@code --already-deleted} that hold rows of an earlier one. */
class RepeatedImportTest {
    private static final String TAKEN = "Jan 1, 2026 1:00:00 AM";
    private static final String REFUSAL = "would bring back any that were deleted since";
    private static final Path EXPORTS = Servers.temporaryFolder();

    @Test
    void noExportBringsBackARowThatWasDeletedAfterAnEarlierImport() {
        try (Installation app = new Installation("reimported")) {
            app.source("""
                            CREATE TABLE t (id INT PRIMARY KEY, v INT);
                            INSERT INTO t WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100) SELECT i, i FROM n;
                            """).configure("tables: {reimported.t: {archive_when: id <= 90}}\ncompact: {grace: 0s}");
            Client direct = app.direct();
            Snapshot first = export("first", direct, TAKEN, "t WHERE id <= 50 OR id > 90");
            Snapshot later = export("later", direct, "Feb 1, 2026 1:00:00 AM", "t WHERE id <= 80");
            Snapshot racing = export("racing", direct, "Mar 1, 2026 1:00:00 AM", "t");
            Snapshot same = export("same", direct, TAKEN, "t WHERE id <= 50 OR id > 90");
            direct.run("DELETE FROM t WHERE id <= 90");
            Client gateway = app.gateway();

            // Until a row is deleted, overlapping exports add what is missing.
            importing(app, first).succeeded();
            assertThat(importing(app, later).succeeded().out()).contains("imported 30 rows");
            app.coldgate("compact", "--all").succeeded();
            assertThatThrownBy(() -> importWhileDeleting(app, racing, gateway)).hasMessageContaining(REFUSAL);
            assertThat(gateway.value("SELECT COUNT(*) FROM t")).isEqualTo("89");

            assertRefused(app, same);
            assertRefused(app, racing);
            app.coldgate("compact", "--all").succeeded();
            assertRefused(app, same);
            assertThat(importing(app, first).succeeded().out()).contains("imported 0 rows");

            app.coldgate("restore", "t").succeeded();
            app.coldgate("release", "t").succeeded();
            assertRefused(app, first);
            assertThat(gateway.value("SELECT COUNT(*) FROM t")).isEqualTo("89");

            app.coldgate("import-export", "--already-deleted", "--again", same.uri())
                    .succeeded();
            assertThat(gateway.value("SELECT v FROM t WHERE id = 5")).isEqualTo("5");
        }
    }

    @Test
    void aColumnWithZeroDatesMustBeAcknowledged() {
        try (Installation app = new Installation("zero_dates")) {
            app.source("CREATE TABLE t (id INT PRIMARY KEY, at DATETIME); INSERT INTO t VALUES (1, NULL)")
                    .configure("tables: {zero_dates.t: {archive_when: id = 1}}");
            Snapshot export = export("zeros", app.direct(), TAKEN, "t");
            app.source("SET sql_mode = ''; UPDATE t SET id = 2, at = '0000-00-00'");
            assertThat(importing(app, export).err()).contains("`at` datetime", "--acknowledge date");
        }
    }

    private static Snapshot export(String task, Client direct, String taken, String rows) {
        return new Snapshot(EXPORTS.resolve(task), direct).takenAt(taken).table("t", rows, 100);
    }

    private static Program importing(Installation app, Snapshot export) {
        return app.coldgate("import-export", "--already-deleted", export.uri());
    }

    private static void assertRefused(Installation app, Snapshot export) {
        Program run = importing(app, export);
        assertThat(run.status()).isNotZero();
        assertThat(run.err()).contains(REFUSAL, "--again");
    }

    /** Deletes row 5 once the import has passed its first checks. */
    private static void importWhileDeleting(Installation app, Snapshot snapshot, Client gateway) {
        WatchedStore store = new WatchedStore();
        store.beforePut(key -> {
            if (key.endsWith(".parquet")) {
                gateway.run("DELETE FROM t WHERE id = 5");
            }
        });
        try (SnapshotExport export = SnapshotExport.open(
                StoreLocation.parse(snapshot.uri(), EXPORTS, app.configuration().s3())
                        .orElseThrow())) {
            Jobs.run(
                    app,
                    "t",
                    store,
                    Progress.SILENT,
                    context -> ExportImporter.run(
                            context,
                            Preflight.run(context.shard(), context.settings()).layout(),
                            new ExportImporter.Request(
                                    export,
                                    context.settings(),
                                    true,
                                    false,
                                    Set.of(),
                                    ExportImporter.Origin.ONLY_SHARD,
                                    new ExportConditionCompiler(),
                                    LocalShuffle.modest(),
                                    1 << 20)));
        }
    }
}
