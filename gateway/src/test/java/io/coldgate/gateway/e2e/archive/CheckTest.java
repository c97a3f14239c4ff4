package io.coldgate.gateway.e2e.archive;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Program;
import io.coldgate.gateway.testing.Servers;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What {@code check} tells, and that a blocked table is refused before anything moves. */
class CheckTest {
    private Installation app;

    @BeforeEach
    void install() {
        app = new Installation("checked");
    }

    @AfterEach
    void close() {
        app.close();
    }

    private void assertNothingMoved() {
        assertThat(app.direct().rows("SHOW TABLES LIKE '\\_coldgate%'")).isEmpty();
        assertThat(app.file().resolveSibling("archive")).doesNotExist();
    }

    @Test
    void showsWhatWouldMoveAndWarnsAndChangesNothing() {
        app.source("SET @rows = 20000;" + Servers.resource("history.sql") + "ANALYZE TABLE action_log;")
                .configure("tables: {checked.action_log: {archive_when: id <= 15000, tenant: base_id}}");
        app.account("writer", "BY PASSWORD", "INSERT ON checked.action_log");
        app.account("viewer", "BY PASSWORD", "SELECT ON checked.undo_counts");
        app.account("tabler", "BY PASSWORD", "SELECT ON checked.action_log");
        app.account("whole", "BY PASSWORD", "SELECT, INSERT ON checked.*");
        String report = app.coldgate("check").succeeded().out();
        assertThat(report)
                .contains(
                        "ready",
                        "15,000 of 20,000 rows",
                        "a month",
                        "connect to MySQL directly will no longer see purged rows",
                        "binlog consumers",
                        "/* coldgate purge */",
                        "'writer'@",
                        "'viewer'@",
                        "'tabler'@")
                .doesNotContain("'whole'@");
        assertNothingMoved();

        Matcher estimate = Pattern.compile("about ([\\d.]+) KB as Parquet").matcher(report);
        assertThat(estimate.find()).as(report).isTrue();
        app.coldgate("archive").succeeded();
        assertThat(app.parquetFiles().get(0).toFile().length() / 1024.0 / Double.parseDouble(estimate.group(1)))
                .isBetween(0.8, 1.2);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            CREATE TABLE t (id INT, at DATE)                                   | no usable key         | ADD COLUMN
            CREATE TABLE t (id INT NULL UNIQUE)                                | no usable key         | ADD COLUMN
            CREATE TABLE t (id DOUBLE PRIMARY KEY)                             | no usable key         | ADD COLUMN
            CREATE TABLE t (id INT PRIMARY KEY) ENGINE = MyISAM                | engine is MyISAM      | ENGINE = InnoDB
            CREATE TABLE t (id INT PRIMARY KEY, s TIMESTAMP NULL, d DATE AS (DATE(s))) | virtual column `d` | move it to a view
            CREATE TABLE t (id INT PRIMARY KEY, g INT AS (-id) STORED, UNIQUE u (g)) | unique key u is computed | DROP INDEX `u`
            CREATE TABLE t (id INT PRIMARY KEY, s SET('', 'a'))                | without loss          | standard type
            CREATE TABLE t (id INT PRIMARY KEY); CREATE TABLE c (p INT, CONSTRAINT k FOREIGN KEY (p) REFERENCES t (id) ON DELETE CASCADE)  | foreign key k of checked.c | DROP FOREIGN KEY `k`
            CREATE TABLE t (id INT PRIMARY KEY, p INT, CONSTRAINT k FOREIGN KEY (p) REFERENCES t (id) ON DELETE SET NULL)                 | foreign key k of checked.t | DROP FOREIGN KEY `k`
            CREATE TABLE t (id INT PRIMARY KEY); CREATE TRIGGER g AFTER DELETE ON t FOR EACH ROW SET @x = 1                               | trigger g                  | DROP TRIGGER `checked`.`g`
            CREATE TABLE t (id INT PRIMARY KEY); REVOKE DELETE ON checked.* FROM coldgate@'127.0.0.1'                                     | lacks privileges           | GRANT DELETE ON `checked`.*
            CREATE TABLE t (id INT PRIMARY KEY); CREATE PROCEDURE p() SELECT COUNT(*) FROM t                                              | procedure checked.p        | acknowledge: [checked.p]
            CREATE TABLE t (id INT PRIMARY KEY); CREATE VIEW v AS SELECT * FROM t; CREATE EVENT e ON SCHEDULE EVERY 1 DAY DISABLE DO DELETE FROM v | event checked.e  | acknowledge: [checked.e]
            """)
    void namesEachBlockerAndItsRemedy(String schema, String problem, String remedy) {
        app.source(schema + "; INSERT INTO t (id) VALUES (1);")
                .configure("tables: {checked.t: {archive_when: id > 0}}");
        Program check = app.coldgate("check");
        assertThat(check.status()).isEqualTo(1);
        assertThat(check.out()).contains("blocked", problem, remedy);
        Program archive = app.coldgate("archive", "--purge");
        assertThat(archive.status()).isEqualTo(1);
        assertThat(archive.err()).hasLineCount(1).contains(problem, remedy);
        assertNothingMoved();
    }

    @Test
    void aConditionThatCannotMeanWhatItSaysIsABlocker() {
        app.source("CREATE TABLE t (id INT PRIMARY KEY, clock INT); INSERT INTO t VALUES (1, UNIX_TIMESTAMP())")
                .configure("tables: {checked.t: {archive_when: clock < NOW() - INTERVAL 90 DAY}}");
        Program check = app.coldgate("check");
        assertThat(check.status()).isOne();
        assertThat(check.out()).contains("blocked", "UNIX_TIMESTAMP").doesNotContain("would move");
    }

    @Test
    void processIsARequiredGrant() {
        app.source("CREATE TABLE t (id INT PRIMARY KEY); REVOKE PROCESS ON *.* FROM coldgate@'127.0.0.1'")
                .configure("tables: {checked.t: {archive_when: id > 0}}");
        try {
            assertThat(app.coldgate("check").out()).contains("blocked", "GRANT PROCESS ON *.* TO `coldgate`");
            assertThat(app.coldgate("archive").status()).isEqualTo(1);
            assertThatThrownBy(app::gatewayPort).hasMessageContaining("GRANT PROCESS ON *.* TO `coldgate`");
        } finally {
            app.source("GRANT PROCESS ON *.* TO coldgate@'127.0.0.1'");
        }
    }

    @Test
    void idsAreNotUsedAgainAfterAFullPurgeAndACounterThatFellBackIsABlocker() {
        app.source("CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, n INT); INSERT INTO t (n) VALUES (1), (2), (3);")
                .configure("tables: {checked.t: {archive_when: id > 0}}")
                .purge();
        app.direct().run("OPTIMIZE TABLE t");
        app.coldgate("adopt", "t", "--same-table").succeeded();
        Client client = app.gateway();
        client.run("INSERT INTO t (n) VALUES (4)");
        assertThat(client.rows("SELECT id FROM t ORDER BY id"))
                .containsExactly(List.of("1"), List.of("2"), List.of("3"), List.of("4"));

        app.direct().run("DELETE FROM t", "ALTER TABLE t AUTO_INCREMENT = 1");
        assertThat(app.coldgate("check").out())
                .contains("ids up to 3 are archived, so they could be used again", "AUTO_INCREMENT = 4");
        assertThat(app.coldgate("archive").status()).isEqualTo(1);
    }

    @Test
    @Tag("mysql")
    void rowsThatCannotBeStoredExactlyStayAndAreReported() {
        app.source("""
                CREATE TABLE t (id INT PRIMARY KEY, body LONGBLOB, doc JSON);
                INSERT INTO t VALUES (1, REPEAT('x', 5000000), '{"a": 1.5}'), (2, REPEAT('y', 17000000), NULL), (3, NULL, JSON_OBJECT('day', DATE '2020-01-01'));
                """).configure("tables: {checked.t: {archive_when: id > 0}}");
        // MariaDB's JSON is text, so it has no date to lose.
        List<List<String>> staying = Servers.isMySql() ? List.of(List.of("2"), List.of("3")) : List.of(List.of("2"));
        assertThat(app.coldgate("check").out()).contains("would stay   " + staying.size() + " row");
        assertThat(app.coldgate("archive", "--purge").succeeded().out())
                .contains("left in MySQL: " + staying.size() + " row");
        assertThat(app.direct().rows("SELECT id FROM t ORDER BY id")).isEqualTo(staying);
        assertThat(app.gateway().rows("SELECT LENGTH(body) FROM t WHERE id < 3 ORDER BY id"))
                .containsExactly(List.of("5000000"), List.of("17000000"));
    }
}
