package io.coldgate.gateway.e2e.ddl;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.core.mysql.ServerSettings;
import io.coldgate.gateway.testing.Answer;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Pair;
import io.coldgate.gateway.testing.Servers;
import io.coldgate.plan.model.Optimisation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** DDL through the gateway, against a twin that was never archived. */
class SchemaChangeTest {
    private static final String ROWS = """
            CREATE TABLE %1$s (
              id INT NOT NULL AUTO_INCREMENT PRIMARY KEY, ref INT NOT NULL, total DECIMAL(8, 2), note VARCHAR(12) CHARSET latin1,
              state ENUM('open', 'paid', 'void', 'spare') NOT NULL, tags SET('a', 'b', 'c') NOT NULL, at DATETIME(3) NOT NULL,
              ratio FLOAT, unused INT, UNIQUE KEY by_ref (ref)) CHARSET utf8mb4;
            INSERT INTO %1$s SELECT n, n * 7919 %% 1009 - 500, IF(n %% 9 = 0, NULL, n * 1.25), CONCAT('é', n), 1 + n %% 3, n %% 8,
              TIMESTAMP'2020-01-01 00:00:00' + INTERVAL n * 1500000 MICROSECOND, n / 7, NULL FROM numbers ORDER BY n;
            """;
    private static final List<String> TABLES =
            List.of("shapes", "types", "checked", "moved", "emptied", "dropped", "flown");

    private static Installation site;
    private static Pair pair;

    @BeforeAll
    static void archive() {
        site = new Installation("changes")
                .load("""
                        SET NAMES utf8mb4;
                        CREATE TABLE numbers (n INT PRIMARY KEY);
                        INSERT INTO numbers WITH RECURSIVE s (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 60) SELECT n FROM s;
                        CREATE TABLE cold (id INT AUTO_INCREMENT PRIMARY KEY);
                        INSERT INTO cold VALUES (1), (2), (3);
                        CREATE TABLE parts (id INT PRIMARY KEY, v INT) PARTITION BY RANGE (id) (PARTITION p0 VALUES LESS THAN (30), PARTITION p1 VALUES LESS THAN (100));
                        INSERT INTO parts SELECT n, n FROM numbers;
                        CREATE TABLE derived (id INT PRIMARY KEY, a INT, b BIT(3), code VARCHAR(4) COLLATE utf8mb4_general_ci UNIQUE,
                          twice INT AS (a * 2), width INT AS (LENGTH(b)) STORED);
                        INSERT INTO derived (id, a, b, code) SELECT n, n, n % 8, CONCAT('c', n) FROM numbers;
                        """ + TABLES.stream().map(table -> ROWS.formatted(table)).collect(joining()))
                .configure(Stream.concat(TABLES.stream(), Stream.of("cold", "parts", "derived"))
                        .map(table -> "  changes." + table + ": {archive_when: id <= 50}\n")
                        .collect(joining("", "tables:\n", "")))
                .purge();
        pair = site.pair(Client.TEXT);
    }

    @AfterAll
    static void dropTheSchema() throws IOException {
        try {
            Path manifest = site.parquetFiles().stream()
                    .filter(file -> file.toString().contains("/checked-"))
                    .findFirst()
                    .orElseThrow()
                    .resolveSibling("manifest.json");
            assertThat(Files.readString(manifest)).contains("\"ended\":0");
            change("DROP DATABASE changes\nCREATE DATABASE changes", "SELECT * FROM changes.checked -- error 1146");
            change("CREATE TABLE changes.checked (id INT)", "SELECT * FROM changes.checked");
            assertThat(Files.readString(manifest)).doesNotContain("\"ended\":0");
        } finally {
            site.close();
        }
    }

    /** Runs each statement on both, where it must succeed, and compares the queries after each. */
    private static void change(String statements, String queries) {
        statements.lines().forEach(statement -> {
            pair.twin().run(statement);
            pair.gateway().run(statement);
            assertThat(queries.lines().flatMap(query -> pair.difference(query).stream()))
                    .as(statement)
                    .isEmpty();
        });
    }

    @Test
    void columnsComeAndGoAndOldRowsKeepTheDefaultOfTheirTime() {

        change("""
                ALTER TABLE shapes ADD COLUMN ccy CHAR(3) NOT NULL DEFAULT 'EUR' AFTER total
                ALTER TABLE shapes ALTER COLUMN ccy SET DEFAULT 'USD'
                ALTER TABLE shapes RENAME COLUMN total TO price, MODIFY ratio FLOAT FIRST
                ALTER TABLE shapes DROP COLUMN note
                ALTER TABLE shapes ADD note VARCHAR(12), ADD INDEX by_note (note), COMMENT 'rebuilt'
                ALTER TABLE shapes CHANGE ref unused INT NOT NULL, CHANGE unused ref INT
                ALTER TABLE shapes DROP ratio, ADD ratio FLOAT DEFAULT 2.5 FIRST
                ALTER TABLE shapes ENGINE = InnoDB
                DROP INDEX by_note ON shapes
                """, """
                SELECT * FROM shapes
                SELECT ccy, COUNT(*), COUNT(ref) FROM shapes WHERE ccy = 'eur' GROUP BY ccy
                SELECT CONCAT(ccy, id) FROM shapes WHERE ccy <> 'USD' AND unused IS NULL
                """);

        assertThat(site.direct().value("SELECT COUNT(*) FROM shapes")).isEqualTo("10");

        change("""
                ALTER TABLE shapes MODIFY ccy VARCHAR(300) NOT NULL DEFAULT 'USD'
                UPDATE shapes SET ccy = REPEAT('long', 70) WHERE id = 53
                """, "SELECT id, ccy FROM shapes");
        String archive = "tables:\n  changes.shapes: {archive_when: id <= 55, tenant: ccy}";

        site.configure(archive).coldgate("archive", "--purge").succeeded();
        site.coldgate("validate", "changes.shapes").succeeded();
        assertThat(site.direct().value("SELECT COUNT(*) FROM shapes")).isEqualTo("5");
        pair.assertSame("SELECT * FROM shapes\nSELECT id FROM shapes WHERE ccy = 'EUR' AND unused = 356");
        pair.assertSame("""
                SELECT id FROM shapes WHERE ccy = REPEAT('long', 70)
                SELECT ccy, COUNT(*), MAX(LENGTH(ccy)) FROM shapes GROUP BY ccy ORDER BY ccy
                """);
    }

    @Test
    @Tag("mysql")
    void defaultsAreExactEvenWhenMySqlHasNoRowToShowThem() {
        try (Pair lenient = site.pair(Client.TEXT)) {
            lenient.assertSame("""
                    SET sql_mode = '', time_zone = '+05:30', timestamp = 1700000000.987654
                    """);
            for (String statement : List.of(
                    "ADD (i BIGINT UNSIGNED NOT NULL DEFAULT 18446744073709551615, d DECIMAL(30, 5) DEFAULT -1.5, f FLOAT NOT NULL DEFAULT 1.2345678, b BIT(9) NOT NULL DEFAULT 261, y YEAR DEFAULT 1999)",
                    "ADD s VARCHAR(9) CHARSET utf8mb4 NOT NULL DEFAULT 'x😀''\\\\', ADD l CHAR(3) CHARSET latin1 DEFAULT 'é', ADD bin BINARY(4) NOT NULL DEFAULT 0x00ff, ADD word VARCHAR(4) DEFAULT 'NULL'",
                    "ADD e ENUM('a', 'b') NOT NULL DEFAULT 'b', ADD st SET('a', 'b') NOT NULL DEFAULT 'b,a', ADD t TIME(2) DEFAULT '-30:00:00.25', ADD ts TIMESTAMP(3) NOT NULL DEFAULT '2020-01-01 01:01:01.5'",
                    "ADD zi INT NOT NULL, ADD zs TEXT NOT NULL, ADD ze ENUM('one', 'two') NOT NULL, ADD zb BINARY(2) NOT NULL, ADD zd DATE NOT NULL, ADD j JSON",
                    "ADD z1 TIMESTAMP NOT NULL DEFAULT '0000-00-00 00:00:00', ADD z2 TIMESTAMP(2) NULL DEFAULT 0, ADD z3 TIMESTAMP NOT NULL ON UPDATE CURRENT_TIMESTAMP",
                    "ADD made DATETIME(3) NOT NULL DEFAULT CURRENT_TIMESTAMP(3), ADD stamp TIMESTAMP NULL DEFAULT NOW() ON UPDATE NOW()")) {
                lenient.twin().run("ALTER TABLE cold " + statement);
                lenient.gateway().run("ALTER TABLE cold " + statement);
            }
            lenient.assertSame("""
                    SET explicit_defaults_for_timestamp = 0
                    ALTER TABLE cold ADD z4 TIMESTAMP
                    SELECT z4 FROM cold
                    """);
            lenient.assertSame("SELECT * FROM cold\nSELECT id, CAST(f AS DOUBLE), UNIX_TIMESTAMP(stamp) FROM cold");
            // In strict mode MySQL rejects any later ALTER of a table that has a zero default.
            lenient.assertSame("ALTER TABLE cold DROP z1, DROP z2, DROP z3, DROP z4");
        }
        pair.gateway().run("ALTER TABLE flown ADD COLUMN seen DATETIME(6) NOT NULL DEFAULT NOW(6)");
        assertThat(pair.gateway().rows("SELECT COUNT(*) FROM flown GROUP BY seen"))
                .containsExactly(List.of("60"));
        pair.gateway().run("ALTER TABLE flown DROP COLUMN seen");

        change("ALTER TABLE cold AUTO_INCREMENT = 1\nALTER TABLE cold FORCE", "SELECT id FROM cold");
        site.direct().run("SET sql_mode = ''", "INSERT INTO cold (zi, zs, zb, zd) VALUES (0, '', '', '2020-01-01')");
        assertThat(site.direct().value("SELECT id FROM cold")).isEqualTo("4");
    }

    @Test
    void typesChangeAndPruningStaysRight() {
        change("""
                ALTER TABLE types MODIFY id BIGINT UNSIGNED NOT NULL AUTO_INCREMENT, MODIFY ref BIGINT NOT NULL
                ALTER TABLE types MODIFY total DECIMAL(12, 4), MODIFY ratio DOUBLE, MODIFY at DATETIME(6) NOT NULL
                ALTER TABLE types MODIFY state ENUM('void', 'new', 'paid', 'open') NOT NULL, MODIFY tags SET('c', 'x', 'a', 'b')
                ALTER TABLE types MODIFY total DECIMAL(30, 3), MODIFY at DATETIME(1) NOT NULL, MODIFY unused DATE
                ALTER TABLE types CONVERT TO CHARACTER SET utf8mb4 COLLATE utf8mb4_bin
                ALTER TABLE types MODIFY note TEXT NOT NULL, MODIFY ref DECIMAL(6, 1) NOT NULL
                ALTER TABLE types MODIFY note CHAR(3), MODIFY ref SMALLINT NOT NULL, MODIFY total DECIMAL(5, 2)
                ALTER TABLE types MODIFY state VARCHAR(4), MODIFY ref VARCHAR(4) NOT NULL
                """, """
                SELECT * FROM types ORDER BY state, id
                SELECT id, tags + 0, total * 2 FROM types WHERE total BETWEEN 10 AND 13.75
                SELECT id FROM types WHERE ref IN ('356', '-107') OR note = 'É7'
                SELECT id FROM types WHERE ref = 356
                SELECT id FROM types WHERE at > '2020-01-01 00:00:03' AND id < 4 AND state = 'open'
                """);
    }

    @Test
    void changesThatLeaveGeneratedAndUniqueValuesAloneAreMade() {
        change("""
                ALTER TABLE derived MODIFY a BIGINT, MODIFY code VARCHAR(4) COLLATE utf8mb4_bin
                INSERT INTO derived (id, code) VALUES (61, 'C7')
                """, """
                SELECT * FROM derived ORDER BY id
                SELECT id FROM derived WHERE code = 'c7'
                INSERT INTO derived (id, code) VALUES (62, 'c7') -- error 1062
                """);
    }

    @Test
    void aWidenedKeyStillPrunes() {
        change(
                "ALTER TABLE flown MODIFY ref BIGINT NOT NULL, MODIFY total DECIMAL(20, 4)",
                "SELECT id FROM flown WHERE ref = 356");
        pair.assertSameBy("relay", "SELECT id FROM flown WHERE ref = 1");
        // A relayed statement has no counters.
        Client client = site.gateway(
                site.serve(store -> store, EnumSet.complementOf(EnumSet.of(Optimisation.HOT_ROWS))), Client.TEXT);
        assertThat(client.rows("SELECT id FROM flown WHERE ref = 1")).isEmpty();
        assertThat(client.counter("files_pruned_by_bloom")).isOne();
        assertThat(client.rows("SELECT id FROM flown WHERE total > 62.5")).hasSize(9);
        assertThat(client.counter("files_pruned_by_range")).isOne();
    }

    @Test
    void constraintsThatArchivedRowsMeetAreAdded() {
        change("""
                ALTER TABLE checked ADD UNIQUE KEY wider (state, ref), ADD UNIQUE (unused)
                ALTER TABLE checked ADD owner INT, ADD token CHAR(4) UNIQUE, ADD rank_ INT DEFAULT 1 CHECK (rank_ > 0)
                ALTER TABLE checked ADD CONSTRAINT to_owner FOREIGN KEY (owner) REFERENCES numbers (n)
                ALTER TABLE checked ADD CONSTRAINT positive CHECK (total > 0)
                ALTER TABLE checked DROP FOREIGN KEY to_owner
                CREATE TABLE sibling LIKE checked
                """, "SELECT * FROM checked");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            ALTER TABLE checked MODIFY ref TINYINT NOT NULL                    | values of `ref` that tinyint would change
            ALTER TABLE checked MODIFY ref INT UNSIGNED NOT NULL               | values of `ref`
            ALTER TABLE checked MODIFY total DECIMAL(8, 1)                     | values of `total`
            ALTER TABLE checked MODIFY total DECIMAL(8, 2) NOT NULL            | hold NULL in `total`
            ALTER TABLE checked MODIFY note VARCHAR(2)                         | values of `note`
            ALTER TABLE checked MODIFY note VARCHAR(12) CHARSET ascii          | values of `note`
            ALTER TABLE checked MODIFY state ENUM('open', 'void') NOT NULL     | values of `state`
            ALTER TABLE checked MODIFY tags SET('a', 'b') NOT NULL             | values of `tags`
            ALTER TABLE checked MODIFY at DATETIME NOT NULL                    | values of `at`
            ALTER TABLE checked MODIFY at TIMESTAMP(3) NOT NULL                | cannot be converted
            ALTER TABLE checked MODIFY id VARCHAR(9)                           | in the key
            ALTER TABLE checked DROP PRIMARY KEY, ADD PRIMARY KEY (id, at)     | must stay
            CREATE UNIQUE INDEX by_note ON checked (note)                      | may repeat
            ALTER TABLE checked ADD CHECK (id > 50 OR total > 2)               | fail CHECK
            ALTER TABLE checked ADD FOREIGN KEY (ref) REFERENCES numbers (n)   | no parent
            CREATE TABLE child (c INT, FOREIGN KEY (c) REFERENCES checked (id)) | cannot point at
            ALTER TABLE checked ADD twice INT AS (ref * 2)                     | compute `twice`
            ALTER TABLE checked ADD u CHAR(36) DEFAULT (UUID())                | literal default
            ALTER TABLE derived DROP a, ADD a INT DEFAULT 7                    | computed again from `a`
            ALTER TABLE derived CHANGE a old INT, ADD A INT                    | computed again from `a`
            ALTER TABLE derived MODIFY b BIT(20)                               | computed again from `b`
            ALTER TABLE derived MODIFY code VARCHAR(4) COLLATE utf8mb4_unicode_ci | may repeat
            ALTER TABLE checked MODIFY state ENUM('', 'open', 'paid', 'void')  | only one of the two lists has ''
            ALTER TABLE checked ENGINE = MyISAM                                | InnoDB
            RENAME TABLE checked TO mysql.checked                              | belongs to its schema
            CREATE TEMPORARY TABLE checked (a INT)                             | would hide it
            ALTER TABLE parts TRUNCATE PARTITION p0                            | TRUNCATE PARTITION
            ALTER TABLE parts DROP PARTITION p0                                | DROP PARTITION
            """)
    void aChangeThatArchivedRowsCannotFollowIsRefused(String statement, String cause) {
        Answer answer = pair.gateway().ask(statement);
        assertThat(answer.message())
                .startsWith("Coldgate: this change to archived table changes.")
                .contains(cause);
        pair.assertSame("SELECT * FROM checked");
    }

    @Test
    void aFailedStatementIsMySqlsAndChangesNothing() {
        pair.assertSame("""
                ALTER TABLE checked DROP ratio, DROP nothing -- error 1091
                ALTER TABLE checked RENAME COLUMN note TO total -- error 1060
                ALTER TABLE checked ADD COLUMN -- error 1064
                RENAME TABLE checked TO numbers -- error 1050
                SELECT * FROM checked
                """);
        site.account("onlooker", "BY PASSWORD", "SELECT ON changes.*");
        Client onlooker = site.gatewayAs("onlooker", Client.TEXT);
        for (String statement :
                List.of("TRUNCATE checked", "DROP TABLE checked", "ALTER TABLE checked MODIFY ref TINYINT")) {
            assertThat(onlooker.ask(statement).message()).contains("command denied");
        }
        pair.assertSame("SELECT COUNT(*) FROM checked");
    }

    @Test
    void aPartitionedTableIsArchivedAndRepartitioned() {
        assertThat(site.direct().value("SELECT COUNT(*) FROM parts")).isEqualTo("10");
        change("""
                ALTER TABLE parts ADD PARTITION (PARTITION p2 VALUES LESS THAN (200))
                ALTER TABLE parts REORGANIZE PARTITION p1, p2 INTO (PARTITION p1 VALUES LESS THAN MAXVALUE)
                ALTER TABLE parts ADD w INT DEFAULT 3 PARTITION BY HASH (id) PARTITIONS 2
                """, "SELECT * FROM parts");
    }

    @Test
    @Tag("mysql")
    void theArchiveFollowsItsTableAndEndsWithIt() {
        change("RENAME TABLE moved TO elsewhere", everyTableBut("moved"));
        change("""
                ALTER TABLE elsewhere ADD extra INT DEFAULT 4, RENAME TO moved
                RENAME TABLE moved TO elsewhere, emptied TO moved, elsewhere TO emptied
                TRUNCATE TABLE emptied
                INSERT INTO emptied (ref, state, tags, at) VALUES (356, 'open', '', '2020-01-01')
                """, everyTableBut("elsewhere"));
        change("DROP TABLE IF EXISTS dropped, nothing", everyTableBut("elsewhere", "dropped"));
        change("CREATE TABLE dropped LIKE moved", everyTableBut("elsewhere"));
    }

    /** Queries of four tables, which expect the named ones to be missing. */
    private static String everyTableBut(String... missing) {
        return Stream.of("moved", "elsewhere", "emptied", "dropped")
                .map(table -> "SELECT * FROM " + table + (List.of(missing).contains(table) ? " -- error 1146" : ""))
                .collect(Collectors.joining("\n"));
    }

    @Test
    void flywayMigratesThroughTheGateway(@TempDir Path folder) throws IOException {
        Files.writeString(folder.resolve("V2__currency.sql"), """
                ALTER TABLE flown ADD COLUMN currency CHAR(3) NOT NULL DEFAULT 'EUR';
                CREATE INDEX by_currency ON flown (currency, at);
                """);
        Files.writeString(folder.resolve("V3__states.sql"), """
                ALTER TABLE `flown` CHANGE `state` `status` enum('draft','open','paid','void') NOT NULL COMMENT 'was state';
                ALTER TABLE flown DROP COLUMN unused;
                """);
        for (ServerSettings server :
                List.of(Servers.twin().admin(), Servers.main().admin())) {
            int port = server.equals(Servers.main().admin()) ? site.gatewayPort() : server.port();
            assertThat(org.flywaydb.core.Flyway.configure()
                            .dataSource("jdbc:mysql://127.0.0.1:" + port + "/changes", server.user(), server.password())
                            .locations("filesystem:" + folder)
                            .baselineOnMigrate(true)
                            .load()
                            .migrate()
                            .migrationsExecuted)
                    .isEqualTo(2);
        }
        pair.assertSame("SELECT * FROM flown\nSELECT status, currency, COUNT(*) FROM flown GROUP BY 1, 2 ORDER BY 1");
    }
}
