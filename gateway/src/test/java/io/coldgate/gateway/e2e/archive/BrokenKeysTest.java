package io.coldgate.gateway.e2e.archive;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Program;
import io.coldgate.gateway.testing.Servers;
import java.io.StringWriter;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What direct clients can do to the unique and foreign keys of archived rows, and how that comes to light. */
@Tag("mysql")
class BrokenKeysTest {
    private static final String CHILD =
            " (id INT PRIMARY KEY, owner VARCHAR(9), n INT, CONSTRAINT %1$s_owner FOREIGN KEY (owner) REFERENCES %1$s_parent (name) ON DELETE CASCADE);";

    private static Installation app;
    private static Client direct;
    private static Client gateway;

    @BeforeAll
    static void archive() {
        StringBuilder script = new StringBuilder("""
                CREATE TABLE n WITH RECURSIVE s (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM s WHERE i < 39) SELECT a.i * 40 + b.i + 1 AS i FROM s a, s b;
                CREATE TABLE t (id INT PRIMARY KEY, team INT, code VARCHAR(20) COLLATE utf8mb4_general_ci, seat INT, ratio DOUBLE,
                  title TEXT COLLATE utf8mb4_general_ci, wide VARCHAR(20) COLLATE utf16_general_ci, raw VARBINARY(20), tag VARCHAR(20) COLLATE utf8mb4_bin,
                  UNIQUE by_code (code), UNIQUE by_seat (team, seat), UNIQUE by_ratio (ratio), UNIQUE by_title (title(6)), UNIQUE by_wide (wide),
                  UNIQUE by_raw (raw(5)) /*!80013 , UNIQUE by_tag (team, (LOWER(REPLACE(tag, '-', '')))) */);
                INSERT INTO t SELECT i, i % 3, CONCAT('k', i), NULLIF(i, 9), i / 4 - 2, CONCAT('t', LPAD(i, 5, 0), ' and more'), CONCAT('w', i), CONCAT(LPAD(i, 5, 0), 'x'), CONCAT('g-', i) FROM n WHERE i <= 1000;
                CREATE TABLE twice (id INT PRIMARY KEY, code INT, CONSTRAINT twice_code UNIQUE (code));
                INSERT INTO twice SELECT i, i FROM n WHERE i <= 100;
                """);
        StringBuilder tables = new StringBuilder("""
                tables:
                  broken.t: {archive_when: id <= 900, tenant: team, file_rows: 400}
                  broken.twice: {archive_when: id > 0}
                """);
        for (String child : List.of("listed", "restored", "thawed")) {
            script.append(("CREATE TABLE %1$s_parent (name VARCHAR(9) PRIMARY KEY); CREATE TABLE %1$s" + CHILD
                            + "INSERT INTO %1$s_parent SELECT CONCAT('p', i) FROM n WHERE i <= 1200;"
                            + "INSERT INTO %1$s SELECT i, IF(i > 1500, NULL, CONCAT(IF(i > 1200, 'P', 'p'), (i - 1) %% 1200 + 1)), 0 FROM n;")
                    .formatted(child));
            tables.append("  broken.%s: {archive_when: id > 0}\n".formatted(child));
        }
        app = new Installation("broken")
                .source(script.toString())
                .configure(tables.toString())
                .purge();
        direct = app.direct();
        gateway = app.gateway();
    }

    @AfterAll
    static void close() {
        app.close();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            by_code  | code       | 'K5 '          | 'k5x'
            by_seat  | team, seat | 2, 500         | 0, NULL
            by_ratio | ratio      | -0e0           | 0.26
            by_title | title      | 'T00850 other' | 't0085'
            by_wide  | wide       | 'W5 '          | 'w5x'
            by_raw   | raw        | '00005y'       | '0005x'
            by_tag   | team, tag  | 2, 'G5'        | 2, 'g_5'
            """)
    void aDirectInsertOfAnArchivedValueIsADuplicate(String key, String columns, String taken, String free) {
        assumeTrue(!key.equals("by_tag") || Servers.isMySql(), "MariaDB has no key over an expression");
        direct.run("INSERT INTO t (id, %s) VALUES (2000, %s), (2001, %s)".formatted(columns, taken, free));
        try {
            Program validation = app.coldgate("validate", "t");
            assertThat(validation.status()).isEqualTo(1);
            assertThat(validation.out()).contains("duplicate: 2000 under key " + key, "1 difference,");
            assertThat(gateway.rows("SELECT `key`, problem FROM COLDGATE_DIFF('broken.t')"))
                    .containsExactly(List.of("2000", "duplicate"));
        } finally {
            direct.run("DELETE FROM t WHERE id >= 2000");
        }
    }

    @Test
    void aValueThatLeftTheArchiveIsFreeAndATenantHasItsOwnDuplicates() {
        gateway.run("UPDATE t SET id = 1500 WHERE id = 20", "DELETE FROM t WHERE id = 21");
        gateway.run("INSERT INTO t (id, code) VALUES (1501, 'k21')");
        assertThat(gateway.value("SELECT COLDGATE_VALIDATE('broken.t')")).isEqualTo("0");
        direct.run("INSERT INTO t (id, team, code) VALUES (2000, 1, 'k22')");
        try {
            assertThat(gateway.rows("SELECT COLDGATE_VALIDATE('broken.t', 1), COLDGATE_VALIDATE('broken.t', 2)"))
                    .containsExactly(List.of("1", "0"));
        } finally {
            direct.run("DELETE FROM t WHERE id >= 2000");
        }
    }

    @Test
    void aDuplicateIsStillFoundOnceBothRowsAreArchived() {
        direct.run("INSERT INTO twice VALUES (200, 5), (7, 7)");
        String differences = "SELECT `key`, problem FROM COLDGATE_DIFF('broken.twice')";
        assertThat(gateway.rows(differences))
                .containsExactlyInAnyOrder(List.of("7", "duplicate"), List.of("200", "duplicate"));
        app.coldgate("archive", "--purge", "twice").succeeded();
        assertThat(direct.rows("SELECT * FROM twice WHERE id = 200")).isEmpty();
        assertThat(gateway.rows(differences))
                .containsExactlyInAnyOrder(List.of("7", "duplicate"), List.of("200", "duplicate"));
    }

    @Test
    void theChildrenOfAParentThatWasDeletedDirectlyAreOrphans() {
        gateway.run("DELETE FROM listed_parent WHERE name = 'p4'");
        app.coldgate("validate", "listed").succeeded();
        direct.run("DELETE FROM listed_parent WHERE name IN ('p5', 'p1100')");
        assertThat(gateway.rows("SELECT `key`, problem FROM COLDGATE_DIFF('broken.listed')"))
                .containsExactly(List.of("5", "orphan"), List.of("1100", "orphan"), List.of("1205", "orphan"));
        Program validation = app.coldgate("validate", "listed");
        assertThat(validation.status()).isEqualTo(1);
        assertThat(validation.out()).contains("orphan: 1205 under key listed_owner", "3 differences");
    }

    @Test
    void restoreLeavesOrphansInTheArchive() {
        String orphans = "SELECT id FROM restored WHERE owner NOT IN (SELECT name FROM restored_parent)";
        try (Client deleting = app.direct()) {
            deleting.run(
                    "SET TRANSACTION ISOLATION LEVEL READ COMMITTED",
                    "BEGIN",
                    "DELETE FROM restored_parent WHERE name = 'p5'");
            StringWriter err = new StringWriter();
            CompletableFuture<Program> meanwhile =
                    Installation.background(() -> app.coldgate(err, "restore", "restored"));
            // MySQL's check for children locks their gap at any level, so there the restore waits.
            Servers.await(
                    "the restore to stop or wait",
                    () -> meanwhile.isDone() || err.toString().contains("holds locks"));
            deleting.run("COMMIT");
            assertThat(meanwhile.join().status()).isEqualTo(1);
        }
        Program restore = app.coldgate("restore", "restored");
        assertThat(restore.status()).isEqualTo(1);
        assertThat(restore.err()).contains("2 of the rows", "5 under foreign key restored_owner");
        assertThat(direct.rows(orphans)).isEmpty();
        assertThat(direct.value("SELECT COUNT(*) FROM restored")).isEqualTo("1598");

        gateway.run("DELETE FROM restored WHERE owner = 'p5'");
        app.coldgate("restore", "restored").succeeded();
        assertThat(direct.rows(orphans)).isEmpty();
    }

    @Test
    void aWriteMayMendAnOrphanButNotLeaveItInMySql() {
        direct.run("DELETE FROM thawed_parent WHERE name IN ('p501', 'p502', 'p503', 'p504')");
        try (Client client = app.gateway()) {
            for (String start : List.of("DO 0", "BEGIN")) {
                client.run(start);
                assertThat(client.ask("UPDATE thawed SET n = 1 WHERE id IN (500, 501)")
                                .message())
                        .contains("no parent under foreign key thawed_owner");
                client.run("COMMIT");
                assertThat(direct.rows("SELECT * FROM thawed")).isEmpty();
            }
            client.run(
                    "DELETE FROM thawed WHERE id = 501",
                    "UPDATE thawed SET owner = 'p1' WHERE id = 502",
                    "BEGIN",
                    "INSERT INTO thawed_parent VALUES ('p503')",
                    "UPDATE thawed SET n = 1 WHERE id = 503",
                    "COMMIT",
                    "SET foreign_key_checks = 0",
                    "UPDATE thawed SET n = 1 WHERE id = 504");
        }
        assertThat(direct.rows("SELECT id, owner FROM thawed ORDER BY id"))
                .containsExactly(List.of("502", "p1"), List.of("503", "p503"), List.of("504", "p504"));
    }
}
