package io.coldgate.gateway.e2e.recovery;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.core.concurrent.Threads;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Dumps;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Pair;
import io.coldgate.gateway.testing.Program;
import io.coldgate.gateway.testing.Servers;
import io.coldgate.plan.model.Optimisation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A catalog that is put back from a dump without its tables is refused. One that comes with them is not. */
class ReloadedCatalogTest {
    private static final String ROWS =
            " (id INT AUTO_INCREMENT PRIMARY KEY, n INT) WITH RECURSIVE s (id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM s WHERE id < 100) SELECT id, id AS n FROM s;";
    private static final List<String> TABLES = List.of("purged", "deleted", "rebuilt", "Whole");

    private static Installation configure(Installation site, String schema, int lastId) {
        return site.configure(TABLES.stream()
                .map(table -> "  %s.%s: {archive_when: id <= %d}\n".formatted(schema, table, lastId))
                .collect(joining("", "tables:\n", "")));
    }

    private static Installation install(String schema) {
        Installation site = new Installation(schema)
                .load(TABLES.stream()
                        .map(table -> "CREATE TABLE " + table + ROWS)
                        .collect(joining()));
        return configure(site, schema, 50).purge();
    }

    private static String catalogOf(String schema, String option) {
        return Dumps.of(
                Servers.main(),
                schema,
                Stream.concat(Stream.of(option), TABLES.stream().map(table -> "--ignore-table=" + schema + "." + table))
                        .toArray(String[]::new));
    }

    private static void awaitRefusal(Client gateway, String table) {
        Servers.await(
                table,
                () -> gateway.ask("SELECT COUNT(*) FROM " + table).message().contains("coldgate rebuild"));
    }

    private static void awaitSame(Pair pair, String table) {
        Servers.await(table, () -> pair.difference("SELECT * FROM " + table).isEmpty());
    }

    @Test
    void aCatalogAloneIsRefusedWithOrWithoutAGatewayRunning() {
        try (Installation site = install("reloaded")) {
            Pair pair = site.pair(Client.TEXT);
            String catalog = catalogOf("reloaded", "--add-drop-table");
            configure(site, "reloaded", 80)
                    .coldgate("archive", "--purge", "purged")
                    .succeeded();
            pair.gateway().ask("OPTIMIZE TABLE rebuilt");
            pair.assertSame("DELETE FROM deleted WHERE id = 3\nDELETE FROM rebuilt WHERE id = 3");
            site.source(catalog);

            Client later = site.gateway(site.serve(store -> store, EnumSet.allOf(Optimisation.class)), Client.TEXT);
            for (String table : TABLES) {
                assertThat(later.ask("SELECT COUNT(*) FROM " + table).message())
                        .as(table)
                        .contains("coldgate rebuild");
                awaitRefusal(pair.gateway(), table);
            }
            for (String command : List.of("check", "validate", "compact", "adopt", "rebuild")) {
                Program program = site.coldgate(command, "deleted");
                assertThat(program.status()).as(command).isNotZero();
                assertThat(program.out() + program.err())
                        .as(command)
                        .contains("rebuild reloaded.deleted --trust-store");
            }

            site.coldgate("rebuild", "purged", "--trust-store").succeeded();
            awaitSame(pair, "purged");
            site.coldgate("adopt", "Whole", "--restored").succeeded();
            awaitSame(pair, "Whole");
            assertThat(site.coldgate("rebuild", "deleted", "--trust-store")
                            .succeeded()
                            .out())
                    .contains("may be back");
            site.coldgate("validate", "deleted").succeeded();
        }
    }

    @Test
    void aWholeDatabaseGoesOnWorkingAndIsWatchedAgain() {
        try (Installation site = install("restored")) {
            site.load("TRUNCATE deleted;");
            site.source(Dumps.of(Servers.main(), "restored", "--add-drop-table"));
            assertThat(site.coldgate("validate", "deleted").err()).contains("--discard-archive");
            site.coldgate("adopt", "deleted", "--discard-archive").succeeded();
            Pair pair = site.pair(Client.TEXT);
            for (String table : TABLES) {
                pair.assertSame("SELECT * FROM " + table);
            }
            site.coldgate("compact", "purged").succeeded();
            site.source("TRUNCATE purged;");
            assertThat(site.coldgate("validate", "purged").err()).contains("--discard-archive");
        }
    }

    @Test
    void aTruncateIsNotHiddenByAnOptimizeOfEveryTable() {
        try (Installation site = new Installation("tidied")
                .load("CREATE TABLE t" + ROWS.replace(" AUTO_INCREMENT", ""))
                .configure("tables:\n  tidied.t: {archive_when: id <= 50}\n")
                .purge()) {
            site.load("TRUNCATE t;");
            site.source(site.direct().rows("SHOW TABLES").stream()
                    .map(row -> "OPTIMIZE TABLE " + row.get(0) + ";")
                    .collect(joining()));
            Pair pair = site.pair(Client.TEXT);
            assertThat(pair.gateway().ask("SELECT * FROM t").message()).contains("adopt tidied.t --discard-archive");
            site.coldgate("adopt", "t", "--discard-archive").succeeded();
            awaitSame(pair, "t");
        }
    }

    @Test
    void aCatalogWhoseRowsArePutBackUnderARunningGatewayIsRefused() {
        try (Installation site = install("refed")) {
            Pair pair = site.pair(Client.TEXT);
            String reload = site.direct().rows("SHOW TABLES LIKE '%coldgate%'").stream()
                            .map(row -> "DELETE FROM " + row.get(0) + ";")
                            .collect(joining("", "BEGIN;", "\n"))
                    + catalogOf("refed", "--no-create-info")
                    + "COMMIT;";
            configure(site, "refed", 80)
                    .coldgate("archive", "--purge", "purged")
                    .succeeded();
            // The gateway counts tombstones in the background, so it may take another round to have seen one.
            Servers.await("a refusal", () -> {
                if (pair.gateway().ask("DELETE FROM deleted WHERE id = 3").refused()) {
                    return true;
                }
                Threads.sleep(Duration.ofSeconds(1));
                site.source(reload);
                pair.gateway().ask("SELECT COUNT(*) FROM deleted");
                Threads.sleep(Duration.ofSeconds(1));
                return false;
            });
            awaitRefusal(pair.gateway(), "deleted");
            awaitRefusal(pair.gateway(), "purged");
            assertThat(site.coldgate("validate", "deleted").err()).contains("rebuild refed.deleted --trust-store");
            pair.assertSame("SELECT * FROM rebuilt");

            site.coldgate("rebuild", "purged", "--trust-store").succeeded();
            awaitSame(pair, "purged");
            site.coldgate("adopt", "deleted", "--restored").succeeded();
            awaitSame(pair, "deleted");
            site.coldgate("validate", "deleted").succeeded();
            site.coldgate("validate", "purged").succeeded();
        }
    }

    @Test
    void aGatewayComparesALongManifestWithItsCatalog() throws IOException {
        try (Installation site = install("lengthy")) {
            Client direct = site.direct();
            direct.run(
                    "DELETE FROM _coldgate_files WHERE table_id = (SELECT table_id FROM _coldgate_tables WHERE name = 'purged')");
            for (String folder : direct.rows("SELECT folder FROM _coldgate_tables").stream()
                    .map(row -> row.get(0))
                    .toList()) {
                Path manifest = site.file().resolveSibling("archive/main/lengthy/" + folder + "/manifest.json");
                Files.writeString(
                        manifest,
                        Files.readString(manifest).replace("\"files\":[", "\"files\":[" + " ".repeat(5 << 20)));
            }
            Pair pair = site.pair(Client.TEXT);
            awaitRefusal(pair.gateway(), "purged");
            pair.assertSame("SELECT * FROM deleted");
        }
    }
}
