package io.coldgate.gateway.e2e.read;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.gateway.testing.Answer;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Pair;
import io.coldgate.gateway.testing.Servers;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a statement leaves for the next, by each way of reading it, against the twin. */
class DiagnosticsTest {
    /** One case a line; a case's statements are sent one by one. Each {@code #} is an archived id that no case has used. */
    private static final String EARLIER = """
            UPDATE plain SET v = v + 1
            INSERT IGNORE INTO plain VALUES (1, 0), (2, 0)
            INSERT INTO seen (v) VALUES (0)
            SELECT SQL_CALC_FOUND_ROWS id FROM plain ORDER BY id LIMIT 2
            SELECT nothing FROM plain -- error 1054
            UPDATE t SET v = v + 1 WHERE id IN (#, #)
            UPDATE t SET v = v + 1 WHERE id = #
            UPDATE IGNORE t SET v = 'x', word = 'far too long' WHERE id = #
            BEGIN | DELETE FROM t WHERE id IN (#, #, #)
            INSERT INTO t (id) VALUES (#) -- error 1062
            BEGIN | INSERT IGNORE INTO t (id) VALUES (#), (#)
            INSERT INTO t (v) VALUES (1), (2)
            INSERT INTO seen (v) SELECT v FROM t WHERE id IN (#, #, #)
            SELECT id FROM t WHERE id IN (#, #, #) ORDER BY id
            SELECT id FROM t WHERE id = # | SELECT id FROM t WHERE id = # | SELECT id FROM t WHERE id = #
            SELECT SQL_CALC_FOUND_ROWS id + 0 FROM t WHERE id < 14 ORDER BY id LIMIT 2
            SELECT CAST(word AS SIGNED) FROM t WHERE id IN (#, #)
            SELECT CAST(word AS SIGNED), day FROM t WHERE id = 1
            SELECT v + 0 INTO @v FROM t WHERE id = #
            SELECT id FROM t WHERE id IN (#, #) ORDER BY id FOR UPDATE
            SELECT id FROM t WHERE id = # | SELECT nothing FROM t -- error 1054
            UPDATE IGNORE t SET v = 'x' WHERE id = # | SET @v = 1
            SELECT id FROM t WHERE id IN (#, #) ORDER BY id | CALL finds_three()
            """;

    private static final String READERS = """
            SELECT ROW_COUNT()
            SELECT FOUND_ROWS()
            SELECT LAST_INSERT_ID()
            SELECT @@warning_count, @@session.error_count
            SELECT ROW_COUNT(), 'é"'
            SELECT ROW_COUNT(), id FROM t WHERE id = 2
            SELECT id FROM t WHERE id = @@warning_count + 2
            SET @a = ROW_COUNT() | SELECT @a
            SHOW WARNINGS | SHOW WARNINGS LIMIT 1, 1 | SELECT ROW_COUNT()
            SHOW ERRORS
            SHOW COUNT(*) WARNINGS | SHOW COUNT(*) ERRORS | SHOW WARNINGS
            GET DIAGNOSTICS @a = ROW_COUNT, @b = NUMBER | GET DIAGNOSTICS @c = ROW_COUNT | SELECT @a, @b, @c
            GET DIAGNOSTICS CONDITION 1 @a = MYSQL_ERRNO, @b = RETURNED_SQLSTATE, @c = MESSAGE_TEXT | SELECT @a + 0, HEX(@b), HEX(@c)
            INSERT INTO t (id, v) VALUES (5000 + 100 * #, ROW_COUNT()) | SELECT v FROM t ORDER BY id DESC LIMIT 1
            UPDATE t SET word = 'hit' WHERE id = # + 20 * ABS(ROW_COUNT())
            INSERT INTO seen (v) VALUES (FOUND_ROWS()) | SELECT v FROM seen ORDER BY id DESC LIMIT 1
            SELECT rows_before()
            SELECT rows_before() FROM t WHERE id = 2
            CALL calls_reader() | SELECT @a, @b
            CALL gets_diagnostics() | SELECT @a
            CALL stores(ROW_COUNT()) | SELECT @a
            INSERT INTO audited VALUES (1) | SELECT @a
            EXECUTE prepared_count
            """;

    /** Otherwise the driver sends MySQL a query of its own before each write. */
    private static final String QUIET = "useLocalSessionState=true";

    private static Installation app;
    private static int unusedId = 20;

    @BeforeAll
    static void install() {
        app = new Installation("diagnosed").load("""
                CREATE TABLE plain (id INT PRIMARY KEY, v INT);
                INSERT INTO plain VALUES (1, 1), (2, 2), (3, 3), (4, 4), (5, 5);
                CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, v INT, word VARCHAR(5) CHARACTER SET utf8mb3, day DATE);
                INSERT INTO t (id, v, word) SELECT a.id + 5 * b.id + 25 * c.id + 125 * d.id + 625 * e.id - 780, 0, 'word' FROM plain a, plain b, plain c, plain d, plain e;
                SET sql_mode = '';
                UPDATE t SET day = '2020-00-00' WHERE id = 1;
                ALTER TABLE t AUTO_INCREMENT = 4000;
                CREATE TABLE seen (id INT AUTO_INCREMENT PRIMARY KEY, v BIGINT);
                CREATE TABLE audited (v INT);
                CREATE TRIGGER audit BEFORE INSERT ON audited FOR EACH ROW SET @a = ROW_COUNT();
                CREATE FUNCTION rows_before() RETURNS BIGINT NO SQL RETURN ROW_COUNT();
                CREATE PROCEDURE reader() SET @a = ROW_COUNT(), @b = FOUND_ROWS();
                CREATE PROCEDURE calls_reader() CALL reader();
                CREATE PROCEDURE gets_diagnostics() GET DIAGNOSTICS @a = ROW_COUNT;
                CREATE PROCEDURE stores(n BIGINT) SET @a = n;
                CREATE PROCEDURE finds_three() SELECT id FROM plain WHERE id < 4;
                CREATE PROCEDURE does_nothing() BEGIN END;
                CREATE PROCEDURE reads_plain() SET @v = (SELECT MAX(id) FROM plain);
                DELIMITER //
                CREATE PROCEDURE updates_if(wanted INT) IF wanted THEN UPDATE plain SET v = v + 1; END IF//
                CREATE PROCEDURE counts_its_own() BEGIN UPDATE plain SET v = v + 1; SELECT ROW_COUNT(); END//
                """);
        app.configure("tables: {diagnosed.t: {archive_when: id < 3100}}").purge();
    }

    @AfterAll
    static void close() {
        app.close();
    }

    private static List<String> statements(String line) {
        String numbered = line;
        while (numbered.contains("#")) {
            numbered = numbered.replaceFirst("#", Integer.toString(unusedId++));
        }
        return List.of(numbered.split(" \\| "));
    }

    @Test
    void aWriteStoresThePreviousRowCountAndRoutinesReadIt() {
        app.pair(QUIET).assertSame("""
                UPDATE plain SET v = v + 1
                INSERT INTO t (id, v) VALUES (3500, ROW_COUNT())
                SELECT v FROM t WHERE id = 3500
                UPDATE t SET v = v + 1 WHERE id IN (3, 4)
                GET DIAGNOSTICS @c = ROW_COUNT
                SELECT rows_before(), @c
                """);
    }

    @ParameterizedTest
    @Tag("slow")
    @ValueSource(strings = {Client.TEXT, Client.BINARY})
    void eachWayOfReadingGivesWhatTheTwinDoes(String protocol) {
        Pair pair = app.pair(QUIET + "&" + protocol);
        List<String> differences = new ArrayList<>();
        pair.assertSame("PREPARE prepared_count FROM 'SELECT ROW_COUNT() + 0.5'");
        for (String earlier : EARLIER.lines().toList()) {
            for (String reader : READERS.lines().toList()) {
                pair.assertSame("ROLLBACK\nSET @a = NULL, @b = NULL, @c = NULL\nSELECT id FROM plain WHERE id < 5");
                Stream.concat(statements(earlier).stream(), statements(reader).stream())
                        .flatMap(sql -> pair.difference(sql).stream())
                        .forEach(difference -> differences.add(earlier + " => " + difference));
            }
        }
        pair.assertSame("ROLLBACK");
        assertThat(differences).isEmpty();
    }

    @Test
    void eachStatementOfAScriptReadsTheOneBefore() throws SQLException {
        Pair pair = app.pair(QUIET + "&allowMultiQueries=true");
        for (Client client : List.of(pair.gateway(), pair.twin())) {
            try (Statement script = client.jdbc().createStatement()) {
                script.execute(
                        "UPDATE IGNORE t SET v = 'x' WHERE id IN (5, 6); GET DIAGNOSTICS @a = NUMBER; SET @b = rows_before();"
                                + " UPDATE plain SET v = v + 1; UPDATE t SET v = ROW_COUNT() WHERE id = 7");
            }
        }
        pair.assertSame("SELECT ROW_COUNT(), @a, @b\nSELECT v FROM t WHERE id = 7");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "id FROM t WHERE id = '2x'",
                "id FROM t WHERE id = CAST('2x' AS SIGNED)",
                "id FROM t WHERE id = 2 AND day < '2020-01-01x'",
                "id FROM t WHERE id = 2 AND word = 0",
                "id FROM t WHERE id = 2 AND 1 / 0 IS NULL",
                "id FROM t WHERE id = 2 && v = 0",
                "SUM(word) FROM t WHERE id = 2",
                "v / 0 FROM t WHERE id = 2",
                "SQL_CALC_FOUND_ROWS id FROM t WHERE id = 2"
            })
    void aReadRaisesTheWarningsThatTheTwinDoes(String query) {
        try (Pair pair = app.pair(QUIET)) {
            Function<Client, Set<List<String>>> warnings = client -> {
                client.ask("SELECT " + query);
                return Set.copyOf(client.rows("SHOW WARNINGS"));
            };
            // The second time, the session knows the statement's shape.
            for (int i = 0; i < 2; i++) {
                assertThat(warnings.apply(pair.gateway())).as(query).isEqualTo(warnings.apply(pair.twin()));
            }
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "does_nothing()",
                "stores(1)",
                "reads_plain()",
                "updates_if(0)",
                "updates_if(1)",
                "stores((SELECT 1 FROM plain LIMIT 1))"
            })
    void aCallLeavesWhatItDoesOnTheTwin(String call) {
        try (Pair pair = app.pair(QUIET)) {
            for (String earlier : List.of(
                    "UPDATE IGNORE t SET v = 'x' WHERE id IN (#, #)",
                    "SELECT CAST(word AS SIGNED) FROM t WHERE id = #",
                    "SELECT CAST('1x' AS SIGNED) FROM plain | SELECT id FROM t WHERE id = #",
                    "SELECT nothing FROM t -- error 1054",
                    // The gateway reads the keys again after this statement, which clears the server's warnings.
                    "SET TRANSACTION ISOLATION LEVEL READ COMMITTED | BEGIN"
                            + " | INSERT IGNORE INTO t (id, v) SELECT 3100 + #, CAST('1x' AS SIGNED) FROM plain WHERE id = 1")) {
                for (String reader : List.of(
                        "SHOW WARNINGS",
                        "SELECT @@warning_count, ROW_COUNT()",
                        "SELECT v FROM t WHERE id = 2 | SHOW WARNINGS")) {
                    pair.assertSame(String.join(
                            "\n", statements(earlier + " | CALL " + call + " | " + reader + " | ROLLBACK")));
                }
            }
        }
    }

    @Test
    void aSchemaChangeLeavesItsNotes() {
        app.pair(QUIET).assertSame("""
                ALTER TABLE t ADD KEY first_key (v), ADD KEY second_key (v), ADD COLUMN extra INT
                SHOW WARNINGS
                """);
    }

    @Test
    void aCountThatWasNotKeptIsRefused() {
        Client client = app.gateway();
        client.run("SELECT id FROM plain");
        assertThat(client.ask("SELECT nothing FROM t").error()).isEqualTo(1054);

        assertThat(client.ask("SELECT FOUND_ROWS()").message()).contains("no longer known");
    }

    @Test
    void aRefusalIsListedAsAnError() {
        Client client = app.gateway();
        Answer refusal = client.ask("CHECKSUM TABLE t");
        assertThat(refusal.refused()).isTrue();

        assertThat(client.rows("SHOW ERRORS"))
                .containsExactly(List.of("Error", Integer.toString(refusal.error()), refusal.message()));
        assertThat(client.rows("SELECT @@error_count, ROW_COUNT()")).containsExactly(List.of("1", "-1"));
    }

    @Test
    void aCountThatCannotBeHandedToARoutineIsRefused() {
        app.account("no_temporary", "BY PASSWORD", "SELECT, INSERT, UPDATE, EXECUTE ON diagnosed.*");
        Pair pair = new Pair(app.gatewayAs("no_temporary", QUIET), app.twin(QUIET));
        pair.assertSame(
                "UPDATE t SET v = v + 1 WHERE id IN (8, 9)\nCALL counts_its_own()\nUPDATE t SET v = v + 1 WHERE id IN (8, 9)");

        assertThat(pair.gateway().ask("INSERT INTO audited VALUES (2)").message())
                .contains("grant CREATE TEMPORARY TABLES");
        assertThat(pair.gateway().value("SELECT COUNT(*) FROM audited WHERE v = 2"))
                .isEqualTo("0");
    }

    @Test
    void aCallThatMayReportALostCountIsRefusedOnMySql() {
        app.account("only_calls", "BY PASSWORD", "SELECT, INSERT, UPDATE, EXECUTE ON diagnosed.*");
        Pair pair = new Pair(app.gatewayAs("only_calls", QUIET), app.twin(QUIET));
        for (String call : List.of("CALL does_nothing()", "CALL updates_if(0)", "CALL updates_if(1)")) {
            pair.assertSame(String.join(
                    "\n", statements("UPDATE t SET v = v + 1 WHERE id = # | " + call + " | SELECT ROW_COUNT()")));
            pair.assertSame(
                    statements("UPDATE t SET v = v + 1 WHERE id IN (#, #)").get(0));
            if (Servers.isMySql()) {
                assertThat(pair.gateway().ask(call).message()).contains("grant CREATE TEMPORARY TABLES");
                pair.assertSame("SET @n = 0");
            }
            pair.assertSame(call + "\nSELECT ROW_COUNT()\nSELECT v FROM plain ORDER BY id");
        }
    }
}
