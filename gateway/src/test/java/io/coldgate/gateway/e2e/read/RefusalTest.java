package io.coldgate.gateway.e2e.read;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Pair;
import io.coldgate.gateway.testing.Servers;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Whatever could reach archived rows is answered in full or refused, however it reaches them. */
@Tag("mysql")
class RefusalTest {
    private static final String SCHEMA = """
            CREATE TABLE region (id INT PRIMARY KEY);
            CREATE TABLE customer (id INT PRIMARY KEY, region INT, name VARCHAR(9), FOREIGN KEY (region) REFERENCES region (id) ON DELETE CASCADE);
            CREATE TABLE invoice (id INT AUTO_INCREMENT PRIMARY KEY, customer INT, ref CHAR(3) UNIQUE, state ENUM('b', 'a'), due DATE, paid TIMESTAMP NULL,
              CONSTRAINT owes FOREIGN KEY (customer) REFERENCES customer (id));
            CREATE TABLE log (id INT AUTO_INCREMENT PRIMARY KEY, body LONGTEXT, FULLTEXT (body));
            CREATE TABLE audit (n INT, invoice INT);
            CREATE TABLE drift (id INT PRIMARY KEY, a INT);
            INSERT INTO region VALUES (1); INSERT INTO customer VALUES (1, 1, 'old'), (2, 1, 'new');
            SET sql_mode = '', time_zone = '+00:00';
            INSERT INTO invoice VALUES (1, 1, 'a', 'a', '2019-02-00', '2024-10-27 00:30:00'), (2, 1, 'b', 'b', '2020-01-01', '2024-10-27 01:30:00'), (3, 2, 'c', 'a', '2021-00-00', NULL);
            INSERT INTO log VALUES (1, REPEAT('x', 3000000)); INSERT INTO drift VALUES (1, 1), (2, 2);
            SET sql_mode = DEFAULT;
            CREATE VIEW invoices AS SELECT id, customer FROM invoice;
            CREATE VIEW nested AS SELECT COUNT(*) AS n FROM invoices WHERE customer = 1;
            CREATE VIEW mine AS SELECT id FROM invoice WHERE CURRENT_USER() LIKE 'admin%';
            CREATE VIEW customers AS SELECT * FROM customer;
            CREATE FUNCTION owed() RETURNS INT READS SQL DATA RETURN (SELECT n FROM nested);
            CREATE VIEW debts AS SELECT owed() AS n;
            CREATE PROCEDURE report() SELECT owed();
            CREATE PROCEDURE harmless() SELECT 1;
            CREATE TRIGGER counted BEFORE INSERT ON audit FOR EACH ROW SET NEW.n = owed();
            """;
    private static final String TABLES = """
            tables:
              refused.invoice: {archive_when: id < 3, acknowledge: [refused.owed, refused.report, refused.counted]}
              refused.log: {archive_when: id = 1}
              refused.drift: {archive_when: id = 1}
            """;

    private static Installation app;

    @BeforeAll
    static void archive() {
        app = new Installation("refused", "elsewhere")
                .load(SCHEMA)
                .configure(TABLES)
                .purge();
    }

    @AfterAll
    static void close() {
        app.close();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            LOAD DATA INFILE 'x' INTO TABLE invoice                               | LOAD DATA could repeat a key
            LOAD DATA INFILE 'x' INTO TABLE log SET body = UPPER(body)            | LOAD DATA could repeat a key
            INSERT INTO log (_rowid) VALUES (1)                                   | near '_rowid'
            INSERT INTO invoices VALUES (9, 1)                                    | insert into the table
            INSERT INTO invoice (ref) SELECT ELT(1 + RAND() * 2, 'a', 'b')        | key ref of archived table refused.invoice
            DELETE FROM log WHERE MATCH (body) AGAINST ('x' IN BOOLEAN MODE)      | in no FULLTEXT index
            DELETE c FROM customer c JOIN region r ON RAND() < 2                  | cannot be listed beforehand
            CREATE TABLE IF NOT EXISTS invoice SELECT 1 AS id                     | cannot take its name
            CREATE UNIQUE INDEX u ON invoice (customer)                           | refused.invoice
            CREATE TEMPORARY TABLE invoice (id INT)                               | refused.invoice
            CREATE TABLE line (i INT, FOREIGN KEY (i) REFERENCES invoice (id))    | refused.invoice
            CHECKSUM TABLE invoice                                                | refused.invoice
            HANDLER invoice OPEN                                                  | refused.invoice
            DELETE FROM customers                                                 | through foreign key owes
            INSERT INTO audit VALUES (0, 0)                                       | through trigger refused.counted
            SELECT owed()                                                         | function refused.owed may use archived table
            SELECT * FROM debts                                                   | function refused.owed
            CALL sys.execute_prepared_stmt('SELECT 1') | procedure sys.execute_prepared_stmt
            SELECT id FROM log WHERE MATCH (body) AGAINST ('x' IN BOOLEAN MODE)   | in no FULLTEXT index
            CALL report                                                           | procedure refused.report
            SELECT * FROM mine                                                    | depends on CURRENT_USER
            DELETE FROM _coldgate_files                                           | belongs to Coldgate's catalog
            DROP TABLE _coldgate_guard                                            | belongs to Coldgate's catalog
            SELECT state IN (1, 'a') FROM invoice                                 | write CONCAT(state) for its label
            SELECT id FROM invoice WHERE XX_HASH3_64(id) > 0                      | can only be a whole entry
            SELECT COLDGATE_VALIDATE(1)                                           | takes constants
            """)
    void isRefusedByName(String statement, String reason) {
        for (String protocol : List.of(Client.TEXT, Client.BINARY)) {
            try (Client client = app.gateway(app.gatewayPort(), protocol)) {
                assertThat(client.ask(statement).message())
                        .startsWith("Coldgate: ")
                        .contains(reason);
                assertThat(client.value("SELECT SUM(id) FROM invoice")).isEqualTo("6");
            }
        }
    }

    @Test
    void whatCannotReachArchivedRowsGoesThrough() {
        app.pair("").assertSame("""
                BEGIN
                INSERT INTO log (body) VALUES ('invoice')
                SELECT LAST_INSERT_ID(), ROW_COUNT()
                INSERT INTO customer VALUES (3, 1, 'third')
                UPDATE customer SET name = 'renamed' WHERE id = 1
                UPDATE audit SET invoice = 1
                SELECT name, COUNT(i.id) FROM customer c LEFT JOIN invoice i ON i.customer = c.id GROUP BY c.id
                SELECT id, LEFT(body, 9) FROM log
                ROLLBACK
                SELECT COUNT(*) FROM log
                CALL harmless()
                CREATE TABLE IF NOT EXISTS plain (id INT, invoice INT)
                ALTER TABLE plain ADD log INT, ADD INDEX (invoice)
                DROP TABLE plain
                CREATE TABLE elsewhere.invoice (invoice INT)
                INSERT INTO elsewhere.invoice VALUES (1)
                USE elsewhere
                SELECT * FROM invoice
                DROP TABLE invoice
                USE refused
                DESCRIBE invoice
                SHOW CREATE TABLE log
                SHOW FULL TABLES
                SELECT TABLE_NAME, COLUMN_NAME FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = 'refused' AND COLUMN_NAME LIKE '%id' OR FALSE
                SELECT (SELECT COUNT(*) FROM information_schema.tables t WHERE table_schema = DATABASE())
                """);
    }

    @Test
    void viewsAreAnsweredAlsoWhenMadeOrReplacedDirectly() {
        Pair pair = app.pair("");
        pair.assertSame(
                "SELECT * FROM nested\nSELECT refused.invoices.id FROM refused.invoices JOIN nested\nSELECT * FROM elsewhere.late -- error 1146");
        app.load("CREATE VIEW elsewhere.late AS SELECT id FROM refused.invoices ORDER BY id DESC;");
        pair.assertSame("SELECT * FROM elsewhere.late");
        app.load(
                "CREATE VIEW elsewhere.base AS SELECT 1 AS id; CREATE VIEW elsewhere.top AS SELECT * FROM elsewhere.base;");
        pair.assertSameBy("relay", "SELECT * FROM elsewhere.top");
        app.load("CREATE OR REPLACE VIEW elsewhere.base AS SELECT id FROM refused.invoice;");
        pair.assertSame("SELECT * FROM elsewhere.top\nDROP VIEW elsewhere.top, elsewhere.base");
        app.load("CREATE OR REPLACE VIEW elsewhere.late AS SELECT -id AS id FROM refused.invoices;");
        pair.assertSame(
                "SELECT * FROM elsewhere.late\nCREATE VIEW later AS SELECT SUM(id) FROM invoice\nSELECT * FROM later\nDROP VIEW later, elsewhere.late");
    }

    @Test
    void aRoutineMadeDirectlyIsRefusedAtItsFirstUse() {
        Client client = app.gateway();
        assertThat(client.ask("SELECT sudden()").error()).isEqualTo(1305);
        app.source("CREATE FUNCTION sudden() RETURNS INT READS SQL DATA RETURN (SELECT COUNT(*) FROM invoice);");
        assertThat(client.ask("SELECT sudden()").message()).contains("function refused.sudden");
        app.source(
                "DROP FUNCTION sudden;\nDELIMITER //\nCREATE PROCEDURE elsewhere.anything(q TEXT) BEGIN SET @q = q; PREPARE s FROM @q; EXECUTE s; END //");
        assertThat(client.ask("CALL elsewhere.anything(CONCAT('SELECT * FROM refused.inv', 'oice'))")
                        .message())
                .contains("procedure elsewhere.anything");
        app.source("DROP PROCEDURE elsewhere.anything");
    }

    @Test
    void prepareAndExecuteAreRouted() {
        Pair pair = app.pair("");
        pair.assertSame("""
                SET @q = CONCAT('SELECT id, ? FROM inv', 'oice WHERE ref >= ? ORDER BY id LIMIT ?'), @one = 'x', @ref = 'A', @n = 2
                PREPARE s FROM @q
                EXECUTE s USING @one, @ref, @n
                EXECUTE s -- error 1210
                PREPARE s FROM 'SELECT 1'
                EXECUTE s
                PREPARE s FROM 'SELECT * FROM invoice'
                DROP PREPARE s
                EXECUTE s -- error 1243
                PREPARE w FROM 'DELETE FROM invoice'
                PREPARE u FROM 'SELECT COUNT(*) FROM invoice'
                """);
        pair.assertSame("BEGIN\nEXECUTE w\nEXECUTE u\nROLLBACK");
        pair.gateway()
                .run(
                        "SET sql_mode = 'ANSI_QUOTES'",
                        "PREPARE quoted FROM 'SELECT * FROM \"invoice\"'",
                        "SET sql_mode = ''");
        assertThat(pair.gateway().ask("EXECUTE quoted").message()).contains("prepare it again");
        assertThat(pair.gateway()
                        .ask("SET STATEMENT max_statement_time = 9 FOR EXECUTE u")
                        .message())
                .contains("send them on their own");
        pair.gateway().run("USE elsewhere");
        assertThat(pair.gateway().ask("EXECUTE u").message()).contains("was prepared under another schema");
    }

    @Test
    void eachStatementOfAScriptIsRoutedInTurn() throws SQLException {
        Client client = app.gateway(app.gatewayPort(), "allowMultiQueries=true");
        List<String> results = new ArrayList<>();
        try (java.sql.Statement script = client.jdbc().createStatement()) {
            boolean rows = script.execute(
                    "USE elsewhere; SELECT ';'; SET sql_mode = 'ANSI_QUOTES'; USE refused; SELECT COUNT(*) FROM \"invoice\"; CALL harmless(); SELECT MAX(id) + 0 FROM invoice;");
            for (; rows || script.getUpdateCount() >= 0; rows = script.getMoreResults()) {
                results.add(
                        rows && script.getResultSet().next()
                                ? script.getResultSet().getString(1)
                                : "ok");
            }
        }
        assertThat(results).containsExactly("ok", ";", "ok", "ok", "3", "1", "ok", "3");
        for (String script : List.of(
                "SET sql_mode = 'ANSI_QUOTES'; DELETE FROM \"invoice\"",
                "SET sql_mode = 'NO_BACKSLASH_ESCAPES'; SELECT '\\'; DELETE FROM invoice")) {
            Client writer = app.gateway(app.gatewayPort(), "allowMultiQueries=true");
            writer.run("BEGIN", script);
            assertThat(writer.value("SELECT COUNT(*) FROM invoice")).isEqualTo("0");
            writer.run("ROLLBACK");
        }
        assertThat(client.ask("SET insert_id = 1; INSERT INTO log (body) VALUES ('')")
                        .message())
                .contains("cannot be known beforehand");
        assertThat(client.ask("SET @a = 1; INSERT INTO invoice (id) VALUES (1); SET @a = 2")
                        .error())
                .isEqualTo(1062);
        assertThat(client.value("SELECT @a")).isEqualTo("1");
        assertThat(client.ask("CREATE PROCEDURE p() BEGIN END; DELETE FROM invoice")
                        .error())
                .isEqualTo(1064);
        assertThat(app.gateway().ask("SELECT 1; SELECT * FROM invoice").error()).isEqualTo(1064);
    }

    @Test
    void aTableCannotHideBehindTheSessionsWayOfQuoting() {
        app.pair("").assertSame("""
                SET sql_mode = 'NO_BACKSLASH_ESCAPES'
                SELECT '\\', COUNT(*) FROM invoice WHERE '' = ''
                SET sql_mode = 'ANSI_QUOTES'
                SELECT COUNT(*) AS "\\" FROM invoice AS "x"
                SET NAMES gbk
                SELECT LENGTH('中\\') AS n, COUNT(*) FROM invoice WHERE '' = ''
                """);
    }

    @Test
    void zeroDatesAreHandedOverOrRefused() {
        Pair pair = app.pair("");
        pair.assertSame(
                "SELECT id + 0, due FROM invoice\nSELECT id + 0, due FROM invoice WHERE id > 1\nSET sql_mode = 'TRADITIONAL'\nSELECT id + 0, due FROM invoice\nSELECT @@sql_mode");
        assertThat(pair.gateway().ask("SELECT DATE(due) FROM invoice").message())
                .contains("holds zero or invalid dates");
    }

    @Test
    void aZoneWithSummerTimeIsExactOrRefused() {
        app.load("""
                INSERT INTO mysql.time_zone VALUES (9000, 'N'); INSERT INTO mysql.time_zone_name VALUES ('Test/Berlin', 9000);
                INSERT INTO mysql.time_zone_transition_type VALUES (9000, 0, 3600, 0, 'CET'), (9000, 1, 7200, 1, 'CEST');
                INSERT INTO mysql.time_zone_transition VALUES (9000, 1711846800, 1), (9000, 1729990800, 0);
                """);
        Pair pair = app.pair("");
        pair.assertSame("""
                SET time_zone = 'Test/Berlin'
                SELECT id, paid FROM invoice
                SELECT HOUR(paid), COUNT(*) FROM invoice WHERE paid > '2024-10-27 01:45:00' GROUP BY 1
                SELECT UNIX_TIMESTAMP(paid) FROM invoice WHERE id = 1
                """);
        assertThat(pair.gateway()
                        .ask("SELECT UNIX_TIMESTAMP(paid) FROM invoice")
                        .message())
                .contains("the hour that repeats");
    }

    @Test
    void anAmbiguousChangeMadeDirectlyFailsThatTableUntilItIsUndone() {
        Client client = app.gateway();
        client.run("SELECT * FROM drift");
        app.source("ALTER TABLE drift CHANGE a b INT");
        assertThat(client.ask("SELECT * FROM drift").message())
                .contains("was changed directly on the server", "--renamed a=b");
        client.run("SELECT * FROM invoice");
        app.source("ALTER TABLE drift CHANGE b a INT");
        Servers.await(
                "the table", () -> client.ask("SELECT * FROM drift").rows().size() == 2);
    }

    @Test
    void privilegesHoldForArchivedRowsAndARevokeTakesEffect() {
        app.account("narrow", "BY PASSWORD", "SELECT (id, customer) ON refused.invoice");
        assertThat(app.gatewayAs("narrow", "").ask("SELECT id FROM invoice").message())
                .contains("GRANT SELECT ON `refused`.*");
        app.source(
                "GRANT SELECT ON refused._coldgate_guard TO narrow@'127.0.0.1'; GRANT SELECT ON refused._coldgate_tombstones TO narrow@'127.0.0.1'");
        Client narrow = app.gatewayAs("narrow", "");
        assertThat(narrow.value("SELECT COUNT(id) FROM invoice")).isEqualTo("3");
        assertThat(narrow.value("SELECT COUNT(customer) + 0 FROM invoice")).isEqualTo("3");
        for (String query : List.of(
                "SELECT ref FROM invoice",
                "SELECT id FROM invoice WHERE ref = 'a'",
                "SELECT UPPER(ref) FROM invoice",
                "SELECT * FROM invoices",
                "SELECT * FROM log")) {
            assertThat(narrow.ask(query).error()).as(query).isIn(1142, 1143);
        }
        app.account("viewer", "BY PASSWORD", "SELECT ON refused.invoices");
        assertThat(app.gatewayAs("viewer", "").ask("SELECT * FROM invoices").message())
                .contains("GRANT SELECT ON `refused`.*");
        app.source("REVOKE SELECT (id, customer) ON refused.invoice FROM narrow@'127.0.0.1'");
        assertThat(narrow.ask("SELECT COUNT(id) FROM invoice").error()).isEqualTo(1142);
    }

    @Test
    void aReadOnlyServerAnswersEverything() {
        app.account("analyst", "BY PASSWORD", "SELECT ON refused.*");
        app.source("SET GLOBAL read_only = 1");
        try {
            new Pair(app.gatewayAs("analyst", ""), app.twin(""))
                    .assertSame(
                            "SELECT MD5(body) FROM log\nSELECT ref, name FROM invoice JOIN customer c ON c.id = customer ORDER BY state, invoice.id");
        } finally {
            app.source("SET GLOBAL read_only = 0");
        }
    }

    @Test
    void aGatewayThatCannotReadTheCatalogFailsClosed() {
        Client client = app.gateway();
        client.run("BEGIN", "SELECT * FROM customer");
        Client direct = app.direct();
        direct.run("RENAME TABLE _coldgate_columns TO parked");
        try {
            Servers.await(
                    "the gateway to notice",
                    () -> client.ask("SELECT * FROM customer").refused());
            client.run("ROLLBACK");
        } finally {
            direct.run("RENAME TABLE parked TO _coldgate_columns");
        }
        assertThat(client.value("SELECT COUNT(*) FROM invoice")).isEqualTo("3");
    }
}
