package io.coldgate.flink;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.core.concurrent.Threads;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Jobs;
import io.coldgate.gateway.testing.Program;
import io.coldgate.gateway.testing.Servers;
import io.coldgate.gateway.testing.Snapshot;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** A history and its export, imported by the local engine, and a second copy that awaits Flink. */
final class Migration implements AutoCloseable {
    private static final String OLD =
            "created_at < '2025-01-01' AND action IN ('update', 'UNDO') AND base_id IS NOT NULL";

    private final Installation app = new Installation("flinked");
    private final Client direct;
    private final Snapshot export;
    private final Snapshot planted;
    private final CompletableFuture<Program> local;

    Migration() {
        app.source("SET @rows = 5000;\n" + Servers.resource("history.sql") + Jobs.copies("by_flink", "by_local"));
        app.configure("tables:\n"
                + Stream.of("by_flink", "by_local")
                        .map(table -> "  flinked.%s: {archive_when: \"%s\", tenant: base_id, file_rows: 25}\n"
                                .formatted(table, OLD))
                        .collect(joining()));
        direct = app.direct();
        Path exports = Servers.temporaryFolder();
        export = new Snapshot(exports.resolve("untouched"), direct)
                .table("by_flink", 1000)
                .table("by_local", 1000);
        direct.run(
                "DELETE FROM by_flink WHERE " + OLD + " ORDER BY id LIMIT 1",
                "UPDATE by_flink SET record_id = -1 WHERE " + OLD + " ORDER BY id LIMIT 2",
                "INSERT INTO by_flink VALUES (90000, 'late', 1, 1, 'undo', 'late', 1, '2023-02-02', NULL)");
        planted = new Snapshot(exports.resolve("planted"), direct).table("by_flink", 1000);
        direct.run("DELETE FROM by_flink WHERE " + OLD, "DELETE FROM by_local WHERE " + OLD);
        local = Installation.background(() ->
                app.coldgate("import-export", "--already-deleted", "--acknowledge=json", export.uri(), "by_local"));
    }

    Installation app() {
        return app;
    }

    Snapshot planted() {
        return planted;
    }

    List<String> importing() {
        return List.of("import-export", "--already-deleted", "--acknowledge=json", export.uri(), "by_flink");
    }

    List<String> validating() {
        return List.of("validate", "--against", planted.uri(), "by_flink");
    }

    private long storedFiles() {
        try (Stream<Path> folders = Files.list(app.file().resolveSibling("archive/main/flinked"))) {
            return folders.filter(folder -> folder.getFileName().toString().startsWith("by_flink-"))
                    .flatMap(folder -> Stream.of(folder.toFile().list()))
                    .filter(name -> name.endsWith(".parquet"))
                    .count();
        } catch (IOException e) {
            return 0;
        }
    }

    /** Returns in mid-job, when every task that writes has begun to. */
    void awaitWriting(CompletableFuture<Program> job) {
        for (int tries = 0; storedFiles() < 8 && !job.isDone(); tries++) {
            assertThat(tries).as("waiting for Flink to write").isLessThan(60_000);
            Threads.sleep(Duration.ofMillis(5));
        }
    }

    void assertRetriedAndSameAsLocal(Program imported) {
        imported.succeeded();
        local.join().succeeded();
        long catalogued = Long.parseLong(
                direct.value(
                        "SELECT COUNT(*) FROM _coldgate_files JOIN _coldgate_tables t USING (table_id) WHERE t.name = 'by_flink'"));
        assertThat(storedFiles())
                .as("the lost attempt's files are in the store alone")
                .isGreaterThan(catalogued);
        assertThat(imported.out()).doesNotContain("left out");
        Client gateway = app.gateway();
        assertThat(gateway.value("SELECT COLDGATE_CHECKSUM('by_flink')"))
                .isEqualTo(gateway.value("SELECT COLDGATE_CHECKSUM('by_local')"))
                .isEqualTo(gateway.value("SELECT COLDGATE_CHECKSUM('action_log')"));
        app.coldgate("compact", "by_flink").succeeded();
    }

    void assertFindsWhatLocalDoes(Program validated) {
        Program expected = app.coldgate(validating().toArray(String[]::new));
        assertThat(expected.out()).contains("extra: ", "changed: ", "missing: 90000 (tenant late)", "4 differences");
        assertThat(validated.status()).isEqualTo(1);
        assertThat(validated.out().lines().filter(line -> line.startsWith("flinked.")))
                .containsExactlyInAnyOrderElementsOf(expected.out().lines().toList());
    }

    @Override
    public void close() {
        app.close();
    }
}
