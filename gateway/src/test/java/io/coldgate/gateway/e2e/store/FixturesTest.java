package io.coldgate.gateway.e2e.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.archive.catalog.CatalogTables;
import io.coldgate.archive.catalog.Manifest;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Dumps;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Pair;
import io.coldgate.gateway.testing.Program;
import io.coldgate.gateway.testing.Servers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Opens the archives of each released format, which are never changed once they are kept. {@code -Dfixture=NAME} makes one
 * of today's format first.
 */
class FixturesTest {
    private static final Path KEPT = Servers.HOME.resolve("gateway/src/test/resources/archives");
    private static final String SCHEMA = "kept";
    private static final String TABLES =
            "tables: {kept.entry: {archive_when: id <= %d, tenant: who, file_rows: 20}}\ncompact: {grace: %s}";
    private static final String CHECKSUM = "SELECT COLDGATE_CHECKSUM('kept.entry')";
    private static final String QUERIES = """
SELECT * FROM entry ORDER BY id
SELECT who, COUNT(*), SUM(total + 0), MAX(ccy) FROM entry GROUP BY 1
SELECT id FROM entry WHERE ref = MD5(27)
SELECT id FROM entry WHERE who = 'BÉA' AND id > 5
""";

    @BeforeAll
    static void makeIfAsked() throws IOException {
        String name = System.getProperty("fixture");
        if (name != null) {
            make(Files.createDirectory(Files.createDirectories(KEPT).resolve(name)));
        }
    }

    static List<String> names() throws IOException {
        try (Stream<Path> all = Files.list(KEPT)) {
            return all.map(folder -> folder.getFileName().toString()).sorted().toList();
        }
    }

    @Test
    void todaysFormatIsAmongThem() throws IOException {
        assertThat(names())
                .anyMatch(name ->
                        name.matches("format-" + Math.max(Manifest.VERSION, CatalogTables.FORMAT_VERSION) + "(-.*)?"));
    }

    private static Installation open(String name) throws IOException {
        Path kept = KEPT.resolve(name);
        Installation app = new Installation(SCHEMA)
                .load("DO 0")
                .source(Files.readString(kept.resolve("database.sql")))
                .configure(TABLES.formatted(70, "0s"));
        Servers.twin().source("USE " + SCHEMA + ";\n" + Files.readString(kept.resolve("twin.sql")));
        copy(kept.resolve("archive"), app.file().resolveSibling("archive"));
        return app;
    }

    @ParameterizedTest
    @MethodSource("names")
    void isReadAndWorkedOn(String name) throws IOException {
        try (Installation app = open(name)) {
            Pair pair = app.pair(Client.TEXT);
            pair.assertSame(QUERIES);
            assertThat(pair.gateway().value(CHECKSUM))
                    .isEqualTo(Files.readString(KEPT.resolve(name).resolve("checksum"))
                            .strip());
            pair.assertSame("UPDATE entry SET total = 1 WHERE id % 9 = 0");
            for (String command :
                    List.of("adopt", "validate", "archive --purge", "compact", "restore --where id<=70")) {
                app.coldgate((command + " entry").split(" ", -1)).succeeded();
                pair.assertSame(QUERIES);
            }
            assertThat(app.direct().rows("SELECT * FROM entry ORDER BY id"))
                    .isEqualTo(pair.twin().rows("SELECT * FROM entry ORDER BY id"));
        }
    }

    @Test
    void aCatalogOfFormatOneIsUpgradedOnceNoGatewayOfThatFormatIsLeft() throws IOException {
        try (Installation app = open("format-1")) {
            Client direct = app.direct();
            String version = "SELECT format_version FROM _coldgate_tables";
            direct.run(
                    "INSERT INTO _coldgate_leases VALUES ('0123456789abcdef', 'old:3307', UTC_TIMESTAMP() + INTERVAL 1 HOUR, '')");
            Pair pair = app.pair(Client.TEXT);

            assertThat(app.coldgate("compact", "entry").err()).contains("old:3307", "upgrade every gateway first");
            pair.assertSame(QUERIES);
            assertThat(direct.value(version)).isEqualTo("1");

            // These are the rows that a purge, a load or DDL of format 1 waits for.
            assertThat(direct.rows("SELECT table_ids FROM _coldgate_leases WHERE expires_at > '9000-01-01'"))
                    .containsExactly(List.of(""));
            assertThat(direct.rows("SELECT 1 FROM _coldgate_inserters JOIN _coldgate_tables USING (table_id)"))
                    .hasSize(1);

            direct.run("DELETE FROM _coldgate_leases WHERE address = 'old:3307'");
            Servers.await("the upgrade", () -> direct.value(version).equals("2"));
            Servers.await(
                    "the identity",
                    () -> pair.difference("SELECT COUNT(*) FROM entry").isEmpty()
                            && !direct.ask("SELECT 1 FROM _coldgate_identities")
                                    .rows()
                                    .isEmpty());
            pair.assertSame(QUERIES);
        }
    }

    @ParameterizedTest
    @MethodSource("names")
    void isRebuiltFromItsManifest(String name) throws IOException {
        try (Installation app = open(name)) {
            Client direct = app.direct();
            direct.rows("SHOW TABLES LIKE '\\_coldgate%'").forEach(table -> direct.run("DROP TABLE " + table.get(0)));
            assertThat(app.coldgate("rebuild").err()).contains("was made by the database at db.example.com");
            assertThat(app.coldgate("rebuild", "--trust-store").succeeded().out())
                    .contains("coldgate adopt");
            app.pair(Client.TEXT).assertSame(QUERIES);
        }
    }

    /** First files, compacted and retired ones, one that an erasure rewrote, tombstones, a hold, and changed columns. */
    private static void make(Path kept) throws IOException {
        try (Installation app = new Installation(SCHEMA)) {
            Pair pair =
                    app.load("""
SET sql_mode = '', time_zone = '+00:00';
CREATE TABLE entry (id INT UNSIGNED PRIMARY KEY, who VARCHAR(8) NOT NULL, ref CHAR(32) UNIQUE, amount DECIMAL(8, 2), day DATE,
  at TIMESTAMP(6) NULL, ratio DOUBLE, state ENUM('new', 'paid'), body BLOB, gone INT) DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_general_ci;
INSERT INTO entry WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 75)
  SELECT i, ELT(1 + i % 3, 'ann', 'Béa', '崔'), MD5(i), i * 1.25, IF(i % 11, '2020-01-01' + INTERVAL i DAY, '0000-00-00'),
    FROM_UNIXTIME(1600000000.5 + i), NULLIF(i, 7) / 8e0, 1 + i % 2, UNHEX(LEFT(MD5(i), 6)), i FROM n;
""").configure(TABLES.formatted(30, "40d")).purge().pair(Client.TEXT);
            pair.assertSame("DELETE FROM entry WHERE id = 2");
            app.coldgate("compact").succeeded();
            app.configure(TABLES.formatted(50, "40d")).purge();
            pair.assertSame(
                    "ALTER TABLE entry DROP gone, CHANGE amount total DECIMAL(12, 4), ADD ccy CHAR(3) NOT NULL DEFAULT 'EUR'");
            app.configure(TABLES.formatted(70, "40d")).purge();
            pair.assertSame("DELETE FROM entry WHERE id IN (5, 41)\nUPDATE entry SET ccy = 'GBP' WHERE id IN (8, 62)");
            app.coldgate("restore", "entry", "--where", "id = 44").succeeded();
            app.coldgate("erase", "entry", "--where", "id = 60", "--yes").succeeded();
            pair.twin().run("DELETE FROM entry WHERE id = 60");
            pair.assertSame(QUERIES);

            Files.writeString(kept.resolve("checksum"), pair.gateway().value(CHECKSUM) + "\n");
            Files.writeString(kept.resolve("twin.sql"), portable(Dumps.of(Servers.twin(), SCHEMA)));
            Files.writeString(kept.resolve("database.sql"), portable(Dumps.of(Servers.main(), SCHEMA)));
            copy(app.file().resolveSibling("archive"), kept.resolve("archive"));
        }
        try (Stream<Path> all = Files.walk(kept)) {
            for (Path json : all.filter(file -> file.endsWith(Manifest.NAME)).toList()) {
                Files.writeString(
                        json,
                        Files.readString(json).replaceFirst("\"owner\":\"[^\"]*", "\"owner\":\"db.example.com:3306"));
            }
        }
    }

    private static String portable(String dump) {
        return "SET sql_mode = '', time_zone = '+00:00';\n"
                + dump.replaceAll("(?m)^/\\*.*\n", "").replaceAll("/\\S*coldgate-test\\d+/data/", "/var/lib/mysql/");
    }

    private static void copy(Path from, Path to) {
        Program.run(new ProcessBuilder("cp", "-R", from.toString(), to.toString()))
                .succeeded();
    }
}
