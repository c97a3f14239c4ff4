package io.coldgate.gateway.e2e.recovery;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Jobs;
import io.coldgate.gateway.testing.Pair;
import io.coldgate.gateway.testing.Servers;
import io.coldgate.gateway.testing.Snapshot;
import io.coldgate.gateway.testing.WatchedStore;
import io.coldgate.jobs.Progress;
import io.coldgate.jobs.archive.ArchiveJob;
import io.coldgate.jobs.archive.Preflight;
import io.coldgate.jobs.recover.CatalogRebuilder;
import io.coldgate.plan.model.Optimisation;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A catalog and a store that have parted: neither may be taken for the other's word until someone says so. */
class StaleCatalogTest {
    private static final List<String> TABLES = List.of("files", "tombstones", "behind", "swept", "taken", "ended");
    private static final List<String> PARTS =
            List.of("_coldgate_guard", "_coldgate_files", "_coldgate_tombstones", "_coldgate_jobs");
    private static Installation app;
    private static Pair pair;
    private static Client direct;

    @BeforeAll
    static void install() {
        app = new Installation("parted");
        TABLES.forEach(
                table -> app.load(
                        "CREATE TABLE " + table
                                + " (id INT PRIMARY KEY, n INT) WITH RECURSIVE s (id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM s WHERE id < 100) SELECT id, id AS n FROM s"));
        configure(50).purge();
        pair = app.pair(Client.TEXT);
        direct = app.direct();
    }

    @AfterAll
    static void close() {
        app.close();
    }

    private static Installation configure(int lastId, String... more) {
        StringBuilder yaml = new StringBuilder("compact: {grace: 0s}\ntables:\n");
        Stream.concat(TABLES.stream(), Stream.of(more))
                .forEach(table ->
                        yaml.append("  parted.%s: {archive_when: id <= %d, file_rows: 20}\n".formatted(table, lastId)));
        return app.configure(yaml.toString());
    }

    private static String of(String table) {
        return " WHERE table_id = (SELECT table_id FROM _coldgate_tables WHERE name = '" + table + "')";
    }

    /** Returns what puts the table's catalog back as it is now. */
    private static Runnable backUp(String table) {
        PARTS.forEach(
                part -> direct.run("CREATE TEMPORARY TABLE " + table + part + " SELECT * FROM " + part + of(table)));
        return () -> {
            direct.run("BEGIN");
            PARTS.forEach(part -> direct.run(
                    "DELETE FROM " + part + of(table), "INSERT INTO " + part + " SELECT * FROM " + table + part));
            direct.run("COMMIT");
        };
    }

    private static Client newGateway() {
        return app.gateway(app.serve(store -> store, EnumSet.allOf(Optimisation.class)), Client.TEXT);
    }

    private static void assertStoppedUntilRebuilt(String table, Client gateway) {
        String all = "SELECT * FROM " + table + " ORDER BY id";
        Servers.await("a refusal", () -> gateway.ask(all).message().contains("--trust-store"));
        for (String command : List.of("check", "validate", "compact", "adopt", "rebuild")) {
            assertThat(app.coldgate(command, table).err()).as(command).contains("--trust-store");
        }
        app.coldgate("rebuild", table, "--trust-store").succeeded();
        Servers.await("an answer", () -> gateway.ask(all).error() == 0);
        assertThat(gateway.rows(all)).isEqualTo(pair.twin().rows(all));
    }

    @ParameterizedTest
    @ValueSource(strings = {"files", "tombstones"})
    void aCatalogThatHasLostRows(String part) {
        pair.assertSame("DELETE FROM %1$s WHERE id = 2\nUPDATE %1$s SET n = 0 WHERE id = 3".formatted(part));
        app.coldgate("adopt", part).succeeded();
        direct.run("DELETE FROM _coldgate_" + part + of(part) + " LIMIT 1");

        assertStoppedUntilRebuilt(part, newGateway());
    }

    @Test
    void aCatalogThatWentBackWithoutItsTable() {
        Runnable restore = backUp("behind");
        configure(80).coldgate("archive", "--purge", "behind").succeeded();
        Client gateway = newGateway();
        restore.run();

        assertStoppedUntilRebuilt("behind", gateway);
    }

    @Test
    void aCatalogWhoseFilesAreGoneCannotBeAdopted() {
        pair.assertSame("DELETE FROM swept WHERE id <= 15");
        Runnable restore = backUp("swept");
        assertThat(app.coldgate("compact", "swept").succeeded().out()).contains("deleted");
        restore.run();

        assertThat(app.coldgate("adopt", "--restored", "swept").err()).contains("which is gone");
        app.coldgate("rebuild", "swept", "--trust-store").succeeded();
        assertThat(newGateway().rows("SELECT * FROM swept ORDER BY id"))
                .isEqualTo(pair.twin().rows("SELECT * FROM swept ORDER BY id"));
    }

    @Test
    void anArchiveThatHasEndedSinceIsNotRebuiltIntoNothing() throws IOException {
        Path manifest = app.file()
                .resolveSibling("archive/main/parted/"
                        + direct.value("SELECT folder FROM _coldgate_tables WHERE name = 'ended'") + "/manifest.json");
        Files.writeString(
                manifest,
                Files.readString(manifest).replace("\"ended\":0", "\"ended\":1").replace("\"epoch\":", "\"epoch\":9"));

        assertThat(app.coldgate("rebuild", "ended", "--trust-store").status()).isNotZero();
        assertThatThrownBy(() -> Jobs.run(
                        app, "ended", new WatchedStore(), Progress.SILENT, job -> CatalogRebuilder.run(job, true)))
                .hasMessageContaining("ended after this catalog");
        app.coldgate("adopt", "--restored", "ended").succeeded();
        assertThat(newGateway().value("SELECT COUNT(*) FROM ended")).isEqualTo("100");
    }

    private static void setOwner(Path folder, String owner) {
        try (Stream<Path> all = Files.walk(folder)) {
            for (Path manifest :
                    all.filter(file -> file.endsWith("manifest.json")).toList()) {
                Files.writeString(
                        manifest,
                        Files.readString(manifest).replaceFirst("\"owner\":\"[^\"]*", "\"owner\":\"" + owner));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Test
    void aJobStopsOnceAnotherDatabaseHasAdoptedItsArchiveAndNoNewOneIsBegunThere() {
        Path store = app.file().resolveSibling("archive");
        Progress adopting = new Progress() {
            @Override
            public void phase(String name, long expectedRows) {
                setOwner(store, "heir:3306");
            }
        };
        app.load("CREATE TABLE later (id INT PRIMARY KEY); INSERT INTO later VALUES (1)");
        configure(90, "later");

        assertThatThrownBy(() -> Jobs.run(
                        app,
                        "taken",
                        new WatchedStore(),
                        adopting,
                        job -> ArchiveJob.run(
                                job.shard(),
                                job.settings(),
                                Preflight.run(job.shard(), job.settings()).layout(),
                                job.pace(),
                                adopting)))
                .hasMessageContaining("belongs to the database at heir:3306");
        assertThat(direct.value("SELECT COUNT(*) FROM taken")).isEqualTo("50");
        assertThat(app.coldgate("archive", "later").err())
                .contains("of this store belongs to the database at heir:3306");
        app.coldgate("adopt").succeeded();
        app.coldgate("archive", "later").succeeded();
    }

    @Test
    void aManifestThatCannotBeReadStopsItsOwnTableAlone() throws IOException {
        Path manifest = app.file().resolveSibling("archive/main/parted/old!20one-1f/manifest.json");
        Snapshot.write(manifest, "{\"version\":1,\"own");
        app.load("CREATE TABLE `old one` (id INT PRIMARY KEY); CREATE TABLE sound (id INT PRIMARY KEY)");
        configure(50, "sound");
        Client gateway = newGateway();

        assertThat(gateway.ask("SELECT * FROM `old one`").message()).contains("coldgate rebuild");
        assertThat(gateway.rows("SELECT * FROM sound")).isEmpty();
        app.coldgate("compact", "taken").succeeded();
        assertThat(app.coldgate("rebuild", "old one").err()).contains("cannot read", "manifest.json");
        Files.delete(manifest);
    }
}
