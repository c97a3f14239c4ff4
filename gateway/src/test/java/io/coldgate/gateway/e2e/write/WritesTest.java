package io.coldgate.gateway.e2e.write;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Pair;
import io.coldgate.gateway.testing.Servers;
import io.coldgate.gateway.testing.Writer;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Writes that reach archived rows, against the twin. Each test leaves the same rows archived. */
@Tag("mysql")
class WritesTest {
    private static final List<String> TABLES = List.of("invoice", "reading", "odd", "chosen", "customer", "clerk");
    private static Installation app;

    @BeforeAll
    static void archive() {
        app = new Installation("till")
                .load(Servers.resource("keys.sql"))
                .load(Servers.resource("edge_values.sql"))
                .load(
                        "CREATE TABLE big SELECT a.i * 100 + b.i AS id, a.i AS part FROM n a, n b; ALTER TABLE big ADD PRIMARY KEY (id);"
                                + "CREATE TABLE lone (id INT AUTO_INCREMENT PRIMARY KEY, tag VARCHAR(40) UNIQUE, n TINYINT); INSERT INTO lone SELECT i, i, 0 FROM n;"
                                + "CREATE TABLE watched (id INT PRIMARY KEY, n INT); INSERT INTO watched SELECT i, 0 FROM n;")
                .configure("""
                        limits: {thaw_rows: 100}
                        tables:
                          till.invoice: {archive_when: id <= 60, tenant: customer, file_rows: 25}
                          till.reading: {archive_when: id <= 60}
                          till.edge_values: {archive_when: id % 4 <> 0 OR id = 0}
                          till.big: {archive_when: part < 70}
                          till.lone: {archive_when: id <= 60}
                          till.plain: {archive_when: id <= 60}
                          till.odd: {archive_when: id <= 60}
                          till.watched: {archive_when: id <= 60}
                        """)
                .purge();
    }

    @AfterAll
    static void close() {
        app.close();
    }

    private static Writer writer(String options) {
        Writer writer = new Writer(app.pair(options));
        writer.assertSame("SET timestamp = 1760000000");
        return writer;
    }

    private static String hot(String table) {
        try (Client direct = app.direct()) {
            return direct.value("SELECT COUNT(*) FROM " + table);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "'', REPEATABLE READ",
        Client.BINARY + "&useAffectedRows=true, REPEATABLE READ",
        Client.BINARY + ", READ COMMITTED"
    })
    void eachKindOfWriteLeavesTheTwinsRows(String options, String level) {
        Writer writer = writer(options);
        Pair pair = writer.pair();
        pair.assertSame(level.equals("REPEATABLE READ") ? "" : "SET SESSION TRANSACTION ISOLATION LEVEL " + level);
        List<String> differences = new ArrayList<>();
        Writer.statements(Servers.resource("queries/more_writes.sql")).forEach(sql -> {
            pair.assertSame("BEGIN");
            writer.difference(sql).ifPresent(differences::add);
            TABLES.stream()
                    .filter(table -> table.equals(sql.contains(" label ") ? "odd" : "invoice") || sql.contains(table))
                    .flatMap(table -> pair.difference("SELECT * FROM " + table).stream())
                    .forEach(difference -> differences.add("after " + sql + ": " + difference));
            pair.assertSame("ROLLBACK");
        });
        assertThat(String.join("\n", differences)).isEmpty();
        assertThat(hot("invoice")).isEqualTo("20");
    }

    @Test
    void boundValuesAreCheckedAsTheyWillBeStored() {
        Writer writer = writer(Client.BINARY);
        String insert = "INSERT INTO invoice (id, ref) VALUES (?, ?) -- error 1062";
        writer.assertSame("BEGIN");
        assertThat(Stream.of(
                                writer.difference(insert, 3, "new"),
                                writer.difference(insert, 4.0, "new"),
                                writer.difference(insert, "5", "new"),
                                writer.difference(insert, 100, "R6".getBytes(UTF_8)),
                                writer.difference(
                                        "INSERT INTO reading (id, at) VALUES (?, ?) -- error 1062",
                                        7L,
                                        LocalDateTime.of(2020, 1, 1, 0, 0, 7)),
                                writer.difference(
                                        "UPDATE invoice SET ref = CONCAT(?, id - ?) WHERE id = ? -- error 1062",
                                        "r",
                                        70,
                                        79),
                                writer.difference("DELETE FROM invoice WHERE id % ? = 1 ORDER BY id LIMIT ?", 7, 2),
                                writer.difference("SELECT * FROM invoice"))
                        .flatMap(Optional::stream))
                .isEmpty();
        writer.assertSame("ROLLBACK");
    }

    @Test
    void everyKindOfValueComesBackExactlyInAnySession() {
        Writer writer = writer("");
        writer.assertSame("""
                SET time_zone = '+09:00', sql_mode = 'TRADITIONAL,NO_BACKSLASH_ESCAPES', @coldgate_moving = 'mine'
                BEGIN
                SELECT * FROM edge_values FOR UPDATE
                SELECT @@time_zone, @@sql_mode, @@foreign_key_checks, @coldgate_moving
                """);
        assertThat(writer.pair().gateway().value("SELECT COLDGATE_CHECKSUM('edge_values')"))
                .isEqualTo(app.gateway().value("SELECT COLDGATE_CHECKSUM('edge_values')"));
        writer.assertSame("SET sql_mode = ''\nUPDATE edge_values SET `year` = 1\nSELECT * FROM edge_values\nROLLBACK");
    }

    @Test
    void aLoneStatementCommitsOrLeavesNothing() throws SQLException {
        Writer writer = writer("jdbcCompliantTruncation=false");
        String before = hot("lone");
        writer.assertSame("""
                UPDATE lone SET n = id * 30 WHERE id < 9 -- error 1264
                INSERT INTO lone (id, tag) VALUES (1, 'x') -- error 1062
                SELECT * FROM lone WHERE id = 2 FOR UPDATE
                SELECT @@autocommit
                """);
        assertThat(hot("lone")).isEqualTo(before);

        writer.pair().assertSame("""
                UPDATE IGNORE lone SET n = 300 WHERE id = 3
                SHOW WARNINGS
                UPDATE IGNORE lone SET n = 300 WHERE id BETWEEN 11 AND 14
                SHOW WARNINGS LIMIT 1, 2
                XA START 'x'
                UPDATE lone SET n = 5 WHERE id = 15
                XA END 'x'
                XA PREPARE 'x'
                XA COMMIT 'x'
                DELETE FROM lone WHERE id IN (4, 5)
                INSERT INTO chosen VALUES (500, ROW_COUNT())
                DELETE FROM chosen WHERE id = 500 AND note = '2'
                INSERT INTO lone (tag) VALUES ('fresh'), ('fresher')
                SELECT LAST_INSERT_ID(), ROW_COUNT() + 0.5
                UPDATE lone SET n = 1 WHERE id = 6
                SELECT LAST_INSERT_ID()
                PREPARE s FROM 'UPDATE lone SET n = n + 1 WHERE id = ?'
                SET @id = 7
                EXECUTE s USING @id
                LOCK TABLES lone WRITE
                UPDATE lone SET n = 2 WHERE id = 8
                INSERT INTO lone (id) VALUES (9) -- error 1062
                SELECT * FROM lone WHERE id < 10
                SELECT * FROM chosen -- error 1100
                UNLOCK TABLES
                ROLLBACK
                """);
        app.pair("").assertSame("SELECT * FROM lone");
        try (PreparedStatement insert = writer.pair()
                .gateway()
                .jdbc()
                .prepareStatement("INSERT INTO lone (tag) VALUES (UUID())", java.sql.Statement.RETURN_GENERATED_KEYS)) {
            insert.execute();
            ResultSet keys = insert.getGeneratedKeys();
            assertThat(keys.next()).isTrue();
            writer.pair().twin().run("INSERT INTO lone (tag) VALUES (UUID())");
            assertThat(keys.getString(1)).isEqualTo(writer.pair().twin().value("SELECT LAST_INSERT_ID()"));
            writer.assertSame("DELETE FROM lone WHERE id = LAST_INSERT_ID()");
        }
    }

    @Test
    void aFailedStatementKeepsTheTransactionAndNoThawedRow() {
        Writer writer = writer("");
        writer.assertSame("""
                SET autocommit = 0
                DELETE FROM invoice WHERE id = 1
                UPDATE invoice SET total = id * 99999 WHERE id < 30 -- error 1264
                SELECT * FROM invoice
                """);
        assertThat(
                        writer.pair()
                                .gateway()
                                .value(
                                        "SELECT COUNT(*) FROM _coldgate_tombstones JOIN _coldgate_tables USING (table_id) WHERE name = 'invoice'"))
                .isEqualTo("1");
        writer.assertSame("ROLLBACK\nSELECT * FROM invoice\nSET autocommit = 1");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            UPDATE big SET part = 0 WHERE id = 101                         | 1
            UPDATE big SET part = 0 WHERE CRC32(id) = CRC32(202)           | 1
            DELETE FROM big ORDER BY id LIMIT 7                            | 7
            DELETE FROM big WHERE id % 2 LIMIT 90                          | 90
            DELETE big FROM big JOIN chosen ON big.id = chosen.id           | 0
            DELETE big FROM big JOIN chosen c ON part = c.id WHERE c.id < 9 | 80
            INSERT INTO big VALUES (1, 1), (2, 2)                          | 0
            DELETE FROM big WHERE id IN (SELECT id FROM (SELECT id FROM big ORDER BY id LIMIT 9) x) | 9
            DELETE FROM big WHERE id = LAST_INSERT_ID() + 101              | 1
            DELETE big FROM big JOIN n ON part = i WHERE i = 2             | 80
            DELETE FROM big WHERE EXISTS (SELECT 1 FROM n WHERE n.i = big.part AND i = 3) | 80
            UPDATE big b JOIN (SELECT 101 id UNION SELECT 102) v ON v.id = b.id SET part = 0 | 2
            DELETE b FROM big b JOIN invoice i ON i.id = b.part WHERE ref = 'r5' | 81
            DELETE FROM big WHERE id = (SELECT * FROM (SELECT MIN(id) + 1 FROM big) x) | 2
            SELECT COALESCE(MAX(id), 0) + 1 FROM big FOR UPDATE            | 1
            """)
    void onlyTheRowsThatAStatementReachesAreThawed(String sql, long thawed) {
        Writer writer = writer("");
        writer.pair().assertSame("BEGIN\n" + sql);
        assertThat(writer.pair().gateway().counter("thawed_rows")).isEqualTo(thawed);
        writer.assertSame("SELECT COUNT(*), SUM(id), SUM(part) FROM big\nROLLBACK");
    }

    @Test
    void pastTheLimitAStatementIsRefusedAndEachStatementHasItsOwn() {
        Writer writer = writer("");
        assertThat(writer.pair().gateway().ask("DELETE FROM big WHERE part < 3").message())
                .contains("more than 100 archived rows of till.big", "coldgate restore", "coldgate erase");
        writer.assertSame("""
                BEGIN
                UPDATE big SET part = 0 WHERE id < 200
                UPDATE big SET part = 1 WHERE id < 300
                DELETE FROM big WHERE part > 1 ORDER BY id LIMIT 60
                DELETE FROM big WHERE part > 1 ORDER BY id LIMIT 60
                DELETE FROM big WHERE part > 1 ORDER BY id LIMIT 60
                SELECT part, COUNT(*), MIN(id) FROM big GROUP BY part
                SELECT part + 0, COUNT(*) FROM big GROUP BY 1
                ROLLBACK
                """);
    }

    @Test
    void anOrdinaryInsertReadsNoDataPage() {
        Client client = app.gateway();
        client.run("BEGIN", "INSERT INTO invoice (ref, customer, line) VALUES ('r10x', 5, 6)");
        assertThat(client.status()).containsEntry("path", "write").containsEntry("pages_read", "0");
        assertThat(client.counter("row_groups_pruned_by_bloom")).isPositive();
        client.run("ROLLBACK");
    }

    @Test
    void aTriggerNeverSeesAThaw() {
        Writer writer = writer("");
        String stamp = "CREATE TRIGGER stamp BEFORE INSERT ON watched FOR EACH ROW ";
        writer.assertSame(stamp + "SET NEW.n = 99");
        assertThat(writer.pair()
                        .gateway()
                        .ask("UPDATE watched SET n = n + 1 WHERE id = 1")
                        .message())
                .contains("an INSERT trigger would fire", "till.stamp", "IF @coldgate_moving IS NULL THEN");
        writer.assertSame("INSERT INTO watched VALUES (100, 0)\nDROP TRIGGER stamp\n" + stamp + """
                BEGIN IF @coldgate_moving IS NULL THEN SET NEW.n = 98; END IF; END
                UPDATE watched SET n = n + 1 WHERE id = 1
                INSERT INTO watched VALUES (101, 0)
                SELECT * FROM watched
                """);
    }

    @Test
    void anAccountIsToldWhichGrantItLacks() {
        app.account("editor", "BY PASSWORD", "SELECT, UPDATE ON till.*");
        Client editor = app.gatewayAs("editor", "");
        assertThat(editor.ask("UPDATE invoice SET total = 0 WHERE id = 1").message())
                .contains("needs SELECT and INSERT");
        assertThat(editor.ask("DELETE FROM invoice WHERE id = 1").message()).startsWith("DELETE command denied");
        assertThat(editor.value("UPDATE invoice SET total = total WHERE id = 80"))
                .isEqualTo("1");
        assertThat(hot("invoice")).isEqualTo("20");
    }
}
