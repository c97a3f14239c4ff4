package io.coldgate.gateway.e2e.read;

import static io.coldgate.gateway.testing.Commands.commandsFor;
import static io.coldgate.gateway.testing.Commands.isRelayed;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.coldgate.gateway.testing.Answer;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Pair;
import io.coldgate.gateway.testing.Program;
import io.coldgate.gateway.testing.Servers;
import io.coldgate.plan.model.Optimisation;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A statement that no archived row can match is relayed as one command, and no other statement is. */
@Tag("mysql")
class HotRowsTest {
    private static final String LIMITS = "purge: {batch_rows: 10}\ntables:\n";
    private static final List<String> TABLES =
            List.of("t", "note", "stamped", "computed", "triggered", "old", "erased", "raced", "altered", "changed");

    private static Installation app;

    @BeforeAll
    static void archive() {
        app = new Installation("hotrows").load("""
                CREATE TABLE owner (id INT PRIMARY KEY, name VARCHAR(9));
                INSERT INTO owner VALUES (0, 'a'), (1, 'b'), (2, 'c'), (3, 'd');
                CREATE TABLE t (
                  id INT PRIMARY KEY, owner INT, code VARCHAR(40) UNIQUE, n INT NOT NULL, at TIMESTAMP NULL,
                  FOREIGN KEY (owner) REFERENCES owner (id) ON DELETE SET NULL);
                INSERT INTO t WITH RECURSIVE s (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s WHERE i < 400)
                  SELECT i, i % 4, MD5(i), i % 7, FROM_UNIXTIME(1700000000 + 3600 * i) FROM s;
                CREATE TABLE note (PRIMARY KEY (id)) SELECT id, n FROM t;
                CREATE TABLE old (PRIMARY KEY (id)) SELECT id, n FROM t;
                CREATE TABLE erased (PRIMARY KEY (id)) SELECT id, n FROM t;
                CREATE TABLE raced (PRIMARY KEY (id)) SELECT id, n FROM t;
                CREATE TABLE changed (PRIMARY KEY (id)) SELECT id, n FROM t;
                CREATE TABLE altered (PRIMARY KEY (id)) SELECT id, n FROM t;
                CREATE TABLE stamped (
                  id INT PRIMARY KEY, n INT, at DATETIME NULL ON UPDATE CURRENT_TIMESTAMP, UNIQUE (at));
                INSERT INTO stamped SELECT id, n, '2020-01-01' + INTERVAL id SECOND FROM t;
                CREATE TABLE computed (
                  id INT PRIMARY KEY, n INT, k INT DEFAULT 0, twice INT AS (2 * n) STORED, UNIQUE (k, twice));
                INSERT INTO computed (id, n) SELECT id, id FROM t;
                CREATE TABLE triggered (id INT PRIMARY KEY, n INT, code INT, k INT DEFAULT 0, UNIQUE (k, code));
                INSERT INTO triggered (id, n, code) SELECT id, id, id FROM t;
                CREATE TRIGGER recode BEFORE UPDATE ON triggered FOR EACH ROW SET NEW.code = NEW.n;
                CREATE VIEW recent AS SELECT * FROM t;
                """);
        configure(TABLES, "id <= 300").purge();
    }

    private static Installation configure(List<String> tables, String condition) {
        StringBuilder settings = new StringBuilder(LIMITS);
        tables.forEach(table ->
                settings.append("  hotrows.%s: {archive_when: %s, file_rows: 50}\n".formatted(table, condition)));
        return app.configure(settings.toString());
    }

    @AfterAll
    static void close() {
        app.close();
    }

    private static void assertNotRelayed(Pair pair, String script) {
        script.lines().forEach(line -> {
            pair.assertSame(line);
            assertThat(pair.gateway().path()).as(line).isNotEqualTo("relay");
        });
    }

    private static String sysbench(int id) {
        return """
                BEGIN
                SELECT code FROM t WHERE id = %1$d
                SELECT SUM(n) FROM t WHERE id BETWEEN %1$d AND %2$d
                SELECT DISTINCT code FROM t WHERE id BETWEEN %1$d AND %2$d ORDER BY code
                SELECT o.name, t.n FROM t JOIN owner o ON o.id = t.owner WHERE t.id = %1$d
                SELECT * FROM t WHERE id = %1$d FOR UPDATE
                UPDATE t SET n = n + %1$d WHERE id = %1$d
                DELETE FROM t WHERE id = %2$d
                SELECT * FROM t WHERE id IN (%1$d, %2$d)
                INSERT INTO t (id, code, n) VALUES (%2$d, 'again', 1)
                ROLLBACK
                UPDATE t SET n = n WHERE id = %1$d
                """.formatted(id, id + 9);
    }

    /** A new catalog snapshot, which any DDL on the server brings, can cost a query. So each count may be tried again. */
    @ParameterizedTest
    @ValueSource(strings = {Client.TEXT, Client.BINARY})
    void eachStatementOnHotRowsIsOneCommand(String options) {
        Random random = new Random(1);
        try (Pair pair = app.pair(options)) {
            Servers.await(
                    "as many commands as the twin gets", () -> isRelayed(pair, sysbench(301 + random.nextInt(80))));
            pair.assertSame(sysbench(295) + sysbench(20).replace("UPDATE t SET n = n WHERE", "SELECT n FROM t WHERE"));
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT n FROM t WHERE id = %d",
                "SELECT id FROM t WHERE code = 'new-%d'",
                "DELETE FROM t WHERE id = 1%d"
            })
    void theFirstStatementOfASessionIsOneCommand(String statement) {
        Random random = new Random(2);
        Servers.await("as many commands as the twin gets", () -> {
            // On MySQL, the driver sends a query of its own before a write.
            try (Pair pair = app.pair("")) {
                pair.assertSame("SET NAMES latin1");
                return isRelayed(pair, statement.formatted(301 + random.nextInt(99)));
            }
        });
    }

    /** Each statement is cleared in the first session, and meets archived rows under the other's setting. */
    @Test
    void aSessionWithUnknownSettingsUsesOnlyPortableTemplates() {
        Map<String, String> settings = Map.of(
                "SELECT COUNT(*) FROM note WHERE NOT id <= 300", "sql_mode = 'HIGH_NOT_PRECEDENCE'",
                "SELECT COUNT(*) FROM note WHERE id > 300 || id < 0", "sql_mode = 'PIPES_AS_CONCAT'",
                "SELECT COUNT(*) FROM t WHERE code = \"code\"", "sql_mode = 'ANSI_QUOTES'",
                "SELECT COUNT(*) FROM t WHERE at > '2023-11-27 12:00:00'", "time_zone = '+09:00'");
        settings.forEach((statement, setting) -> {
            try (Pair first = app.pair("");
                    Pair other = app.pair("")) {
                first.assertSame("SET time_zone = '+00:00'");
                first.assertSameBy("relay", statement);
                other.assertSame("SET " + setting + "\n" + statement);
            }
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {Client.TEXT, Client.BINARY})
    void aConditionOnTheClockIsConfirmedByTheSessionsOwnTime(String options) {
        String recent = """
                SELECT COUNT(*) FROM t WHERE at >= NOW() - INTERVAL 1 DAY
                SELECT COUNT(*) FROM t WHERE CURDATE() <= at
                SELECT COUNT(*) FROM stamped WHERE at BETWEEN DATE_SUB(UTC_TIMESTAMP(), INTERVAL 2 WEEK) AND NOW()
                """;
        try (Pair pair = app.pair(options)) {
            Client client = pair.gateway();
            recent.lines()
                    .forEach(line -> Servers.await("the statement and its confirmation", () -> {
                        pair.assertSame(line);
                        return client.path().equals("relay")
                                && commandsFor(client, () -> client.rows(line))
                                        == commandsFor(
                                                        pair.twin(),
                                                        () -> pair.twin().rows(line))
                                                + 1;
                    }));
            assertNotRelayed(pair, """
                    SELECT COUNT(*) FROM t WHERE at >= NOW() - INTERVAL 40 YEAR
                    SELECT COUNT(*) FROM t WHERE at >= NOW() - INTERVAL 20000 DAY
                    SELECT COUNT(*) FROM t WHERE at >= NOW() + INTERVAL -20000 DAY
                    SELECT COUNT(*) FROM t WHERE at < NOW()
                    SELECT COUNT(*) FROM t WHERE at <> CURDATE()
                    SELECT COUNT(*) FROM t WHERE NOT at > NOW()
                    """);
            pair.assertSame("SET timestamp = UNIX_TIMESTAMP('2020-01-01 00:00:09')");
            assertNotRelayed(pair, recent + recent);
        }
    }

    @Test
    void parametersDecideEachExecution() {
        try (Pair pair = app.pair(Client.BINARY)) {
            for (Object id : List.of(350, 30, 351L, "31", "352", 300, 301, -1, 300.0)) {
                assertThat(pair.difference("SELECT * FROM note WHERE id = ? AND n >= 0", id))
                        .isEmpty();
                assertThat(pair.gateway().path().equals("relay"))
                        .as("id %s", id)
                        .isEqualTo(Set.of(350, 351L, "352", 301, -1).contains(id));
            }
        }
    }

    @Test
    void everyUseOfAnArchivedTableMustBeRuledOut() {
        try (Pair pair = app.pair("")) {
            pair.assertSameBy("relay", """
                    SELECT COUNT(*), MAX(n) FROM t WHERE id > 300
                    SELECT * FROM t WHERE code = '9de6d14fff9806d4bcd1ef555be766cd'
                    SELECT * FROM t WHERE 1 = 0
                    SELECT * FROM t WHERE id = -5 OR id > 390 AND code LIKE 'a%'
                    SELECT id FROM t WHERE id > 390 AND at < NOW()
                    SELECT id FROM t WHERE code LIKE 'z%'
                    SELECT id FROM t WHERE code LIKE 'c!%%' ESCAPE '!' AND code LIKE 'z%'
                    SELECT * FROM t JOIN note ON note.id = t.id WHERE t.id = 350 AND note.id = 350
                    SELECT * FROM (SELECT id, n FROM t) AS d WHERE d.id = 350
                    WITH c AS (SELECT * FROM t WHERE id > 390) SELECT * FROM c JOIN owner ON owner.id = c.owner
                    SELECT o.id, t.id FROM owner o LEFT JOIN t ON t.owner = o.id AND t.id > 398
                    SELECT o.id, t.id FROM owner o LEFT JOIN t ON t.owner = o.id WHERE t.id > 398
                    SELECT * FROM owner WHERE id IN (SELECT owner FROM t WHERE id = 350)
                    SELECT * FROM t WHERE id = 350 LOCK IN SHARE MODE
                    SELECT missing FROM t WHERE id = 350 -- error 1054
                    """);
            assertNotRelayed(pair, """
                    SELECT COUNT(*), MAX(n) FROM t WHERE id > 280
                    SELECT * FROM t WHERE code = 'C4CA4238A0B923820DCC509A6F75849B'
                    SELECT * FROM t WHERE 1 = 1
                    SELECT * FROM t WHERE id = -5 OR id > 90 AND code LIKE 'a%'
                    SELECT COUNT(*), MAX(n) FROM t WHERE id > 0x05
                    SELECT id FROM t WHERE id IN (350, 1 + 1)
                    SELECT id FROM t WHERE id > 390 OR n = 3
                    SELECT id FROM t WHERE NOT id > 390
                    SELECT id FROM t WHERE code LIKE 'c%'
                    SELECT id FROM t WHERE code NOT LIKE 'z%'
                    SELECT * FROM t JOIN note ON note.id = t.id - 300 WHERE t.id = 350
                    SELECT * FROM (SELECT id, n FROM t) AS d WHERE d.id = 50
                    SELECT * FROM (SELECT id, n FROM t ORDER BY id LIMIT 60) AS d WHERE d.id = 350
                    SELECT o.id, t.id FROM t LEFT JOIN owner o ON t.owner = o.id AND t.id > 398
                    SELECT o.id FROM owner o LEFT JOIN t ON t.id = o.id WHERE t.at IS NULL
                    SELECT COUNT(*) FROM t WHERE NOT EXISTS (SELECT 1 FROM owner WHERE id = 350)
                    SELECT n, (SELECT COUNT(*) FROM note) FROM t WHERE id = 350
                    SELECT * FROM recent WHERE id = 350
                    """);
        }
    }

    @Test
    void aLiteralThatThePlanDependsOnMustBeTheSame() {
        try (Pair pair = app.pair("")) {
            pair.assertSame("""
                    SELECT k FROM (SELECT id 'k', n 'j' FROM note) AS d WHERE k > 350
                    SELECT k FROM (SELECT id 'j', n 'k' FROM note) AS d WHERE k > 350
                    SELECT COUNT(*) FROM (SELECT n 'k', id 'j' FROM note) AS d WHERE k > 7
                    SELECT COUNT(*) FROM (SELECT n 'j', id 'k' FROM note) AS d WHERE k > 7
                    SELECT COUNT(*) FROM note WHERE 0
                    SELECT COUNT(*) FROM note WHERE 1
                    """);
        }
    }

    @Test
    void aTemplateDoesNotDependOnOneSessionsTemporaryTable() {
        String query = "SELECT COUNT(*) FROM note WHERE EXISTS (SELECT 1 FROM mine WHERE n > 7)";
        try (Pair without = app.pair("");
                Pair with = app.pair("")) {
            without.assertSame("CREATE TEMPORARY TABLE mine SELECT 9 AS other");
            with.assertSame("CREATE TEMPORARY TABLE mine SELECT 9 AS n");
            without.assertSame(query);
            with.assertSame(query);
        }
    }

    @Test
    void aWriteThatCouldDoMoreToArchivedRowsIsNotRelayed() {
        try (Pair pair = app.pair("")) {
            pair.assertSame("BEGIN");
            pair.assertSameBy("relay", """
                    UPDATE t SET owner = 2, n = 5 WHERE id = 350
                    UPDATE t JOIN owner o ON o.id = t.owner SET t.n = o.id WHERE t.id > 390
                    DELETE t FROM t JOIN owner o ON o.id = t.owner WHERE t.id > 395
                    UPDATE t SET n = (SELECT MAX(n) FROM note WHERE id > 350) WHERE id = 351
                    DELETE FROM computed WHERE id = 399
                    """);
            assertNotRelayed(pair, """
                    UPDATE t SET id = 7 WHERE id = 350 -- error 1062
                    UPDATE t SET CODE = MD5(8) WHERE id = 350 -- error 1062
                    UPDATE t SET n = (SELECT MAX(id) FROM note WHERE id < 5) WHERE id = 351
                    DELETE o FROM t JOIN owner o ON o.id = t.owner WHERE t.id = 353
                    """);
            pair.assertSame("SELECT * FROM t\nSET timestamp = UNIX_TIMESTAMP('2020-01-01 00:00:09')");
            for (String table : List.of("stamped", "computed", "triggered")) {
                assertThat(pair.gateway()
                                .ask("UPDATE " + table + " SET n = 9 WHERE id = 350")
                                .error())
                        .as(table)
                        .isIn(1062, 1235);
            }
            pair.assertSame("ROLLBACK");
        }
    }

    /** MariaDB takes the hint for a comment. */
    @Test
    void aHintCannotChangeTheTimeZoneUnseen() {
        try (Pair pair = app.pair("")) {
            String byTime = "SELECT /*+ SET_VAR(%s) */ COUNT(*) FROM t WHERE at > '2023-11-27 12:00:00'";
            pair.assertSame("SET time_zone = '+00:00'");
            pair.assertSameBy("relay", byTime.formatted("sort_buffer_size = 1M"));
            pair.assertSame(byTime.formatted("time_zone = '+09:00'"));
        }
    }

    @Test
    void theSessionsSettingsCount() {
        try (Pair pair = app.pair("")) {
            String byTime = "SELECT COUNT(*) FROM t WHERE at > '2023-11-27 12:00:00'";
            pair.assertSame("SET time_zone = '+00:00'");
            pair.assertSameBy("relay", byTime);
            pair.assertSame("SET time_zone = '+09:00'");
            assertNotRelayed(pair, byTime);
            String piped = "SELECT COUNT(*) FROM note WHERE id > 300 || 0 = 1";
            pair.assertSameBy("relay", piped);
            pair.assertSame("SET sql_mode = 'PIPES_AS_CONCAT'\n" + piped);
            String quoted = "SELECT COUNT(*) FROM t WHERE code = \"code\"";
            pair.assertSame(quoted + "\nSET sql_mode = 'ANSI_QUOTES'\n" + quoted);
            pair.assertSame("SET SESSION TRANSACTION ISOLATION LEVEL READ UNCOMMITTED\nLOCK TABLES note WRITE");
            pair.assertSameBy("relay", "SELECT * FROM note WHERE id = 350\nUPDATE note SET n = 1 WHERE id = 350");
            pair.assertSame("UNLOCK TABLES");
        }
    }

    @Test
    void aStatementThatWasPreparedInAnotherSchemaIsNotRelayed() throws SQLException {
        try (Client client = app.gateway(app.gatewayPort(), Client.BINARY);
                PreparedStatement count = client.jdbc().prepareStatement("SELECT COUNT(*) FROM note WHERE id > ?")) {
            count.setInt(1, 300);
            try (ResultSet rows = count.executeQuery()) {
                assertThat(rows.next()).isTrue();
                assertThat(rows.getInt(1)).isEqualTo(100);
            }
            assertThat(client.path()).isEqualTo("relay");
            client.run("USE information_schema");
            assertThatThrownBy(count::executeQuery).hasMessageContaining("prepare");
        }
    }

    @Test
    void eachStatementOfAScriptIsCheckedByItself() {
        try (Pair pair = app.pair("allowMultiQueries=true")) {
            pair.assertSame("""
                    BEGIN
                    UPDATE note SET n = 50 WHERE id = 350; UPDATE note SET n = 50 WHERE id = 50; DELETE FROM note WHERE id = 351
                    SELECT * FROM note
                    ROLLBACK
                    """);
        }
    }

    @Test
    void theDiagnosticsAreThoseOfTheRelayedStatement() {
        try (Pair pair = app.pair("")) {
            pair.assertSame("""
                    SELECT id FROM note WHERE id < 9
                    SELECT SQL_CALC_FOUND_ROWS id FROM note WHERE id > 350 ORDER BY id LIMIT 2
                    SELECT FOUND_ROWS()
                    SELECT id FROM note WHERE id < 7
                    SELECT FOUND_ROWS() FROM note WHERE id = 350
                    SELECT id FROM note WHERE id < 5
                    UPDATE note SET n = n + 1 WHERE id > 397
                    SELECT ROW_COUNT()
                    SELECT n + '1x' FROM note WHERE id = 350
                    SHOW WARNINGS
                    """);
        }
    }

    @Test
    void aSnapshotKeepsTheFilesOfItsEpoch() {
        String read = "SELECT * FROM old WHERE id BETWEEN 251 AND 300";
        try (Pair reader = app.pair("");
                Pair other = app.pair("")) {
            reader.assertSame(read + "\nBEGIN\nSELECT * FROM old WHERE id = 350");
            other.assertSame("UPDATE old SET n = 100 WHERE id BETWEEN 251 AND 300");
            configure(List.of("old"), "id <= 200").coldgate("compact").succeeded();
            Servers.await("the thawed rows to count as hot", () -> {
                other.assertSame(read);
                return other.gateway().path().equals("relay");
            });
            assertNotRelayed(reader, read);
            // The snapshot has the archived copy, and now also the transaction's own version.
            reader.assertSame("UPDATE old SET n = 101 WHERE id = 260\n" + read + "\nCOMMIT");
            reader.assertSameBy("relay", read);
        }
        assertASnapshotFromAFailedStatementKeepsItsFiles();
    }

    /** The error does not show that the statement has begun a transaction. */
    private static void assertASnapshotFromAFailedStatementKeepsItsFiles() {
        String read = "SELECT id, n FROM old WHERE id BETWEEN 201 AND 250 ORDER BY id";
        try (Client reader = app.gateway();
                Pair other = app.pair("")) {
            other.assertSame("CREATE TABLE gate (n INT)\nINSERT INTO gate VALUES (1)\nDO GET_LOCK('gate', 0)");
            List<List<String>> before = other.twin().rows(read);
            reader.run("SET autocommit = 0", "SELECT n FROM gate", "COMMIT");
            CompletableFuture<Answer> failed = Installation.background(
                    () -> reader.ask("SELECT EXP(1000 * GET_LOCK('gate', 60) + SUM(n)) INTO @x FROM gate"));
            Servers.await(
                    "the reader to wait",
                    () -> !other.gateway()
                            .rows("SELECT 1 FROM information_schema.PROCESSLIST WHERE STATE = 'User lock'")
                            .isEmpty());
            other.assertSame("UPDATE old SET n = 100 WHERE id BETWEEN 201 AND 250");
            configure(List.of("old"), "id <= 200").coldgate("compact").succeeded();
            Servers.await("the thawed rows to count as hot", () -> {
                other.assertSame(read);
                return other.gateway().path().equals("relay");
            });
            other.assertSame("DO RELEASE_LOCK('gate')");
            assertThat(failed.join().error()).isEqualTo(1690);
            assertThat(reader.rows(read)).isEqualTo(before);
        }
    }

    @Test
    void aRelayedWriteHidesTheArchivedCopyFromAnOlderSnapshot() {
        try (Pair pair = app.pair("");
                Pair other = app.pair("")) {
            pair.assertSame("BEGIN\nSELECT * FROM changed WHERE id = 350");
            other.assertSame("UPDATE changed SET n = 100 WHERE id = 20");
            pair.assertSameBy("relay", "UPDATE changed SET n = 101 WHERE n = 100");
            pair.assertSame("SELECT * FROM changed WHERE id < 30\nCOMMIT");
        }
    }

    @Test
    void aSnapshotFromBeforeARestoreAndAnErasureStillSeesTheOtherRows() {
        String read = "SELECT * FROM erased WHERE id BETWEEN 101 AND 300";
        try (Pair reader = app.pair("")) {
            configure(List.of("erased"), "id <= 100");
            reader.assertSame(read + "\nBEGIN\nSELECT * FROM erased WHERE id = 350");
            app.coldgate("restore", "erased", "--where", "id > 100").succeeded();
            app.coldgate("erase", "erased", "--where", "id = 5", "--yes").succeeded();
            reader.assertSame(read + "\nCOMMIT\n" + read);
        }
    }

    @Test
    void aSchemaChangeEndsATemplate() {
        try (Pair pair = app.pair("")) {
            pair.assertSame("ALTER TABLE altered ADD code INT");
            Servers.await("the update to be relayed", () -> {
                pair.assertSame("UPDATE altered SET code = 1 WHERE id = 350");
                return pair.gateway().path().equals("relay");
            });
            pair.assertSame("ALTER TABLE altered DROP code\nALTER TABLE altered CHANGE id k INT NOT NULL");
            pair.assertSame("ALTER TABLE altered CHANGE n id INT NOT NULL\nSELECT * FROM altered WHERE id = 350");
            pair.assertSame("SELECT * FROM altered WHERE id = 3\nALTER TABLE altered CHANGE k code INT NOT NULL");
            pair.assertSame("UPDATE altered SET code = 1 WHERE id = 3 -- error 1062");
        }
    }

    @Test
    void statementsRaceWithPurgesAndCompactions() {
        Random random = new Random(3);
        try (Pair pair = app.pair("")) {
            CompletableFuture<Program> jobs = Installation.background(() -> {
                for (int last = 320; last <= 380; last += 20) {
                    configure(List.of("raced"), "id <= " + last).purge();
                }
                return app.coldgate("compact");
            });
            int relayed = 0;
            while (!jobs.isDone()) {
                int id = 295 + random.nextInt(105);
                pair.assertSame("UPDATE raced SET n = n + 1 WHERE id = " + (id - id % 5));
                pair.assertSame("SELECT COUNT(*), SUM(n) FROM raced WHERE id >= " + id);
                relayed += pair.gateway().path().equals("relay") ? 1 : 0;
            }
            jobs.join().succeeded();
            pair.assertSame("SELECT * FROM raced");
            assertThat(relayed).isPositive();
        }
    }

    @Test
    void theSwitchSendsHotRowsTheLongWay() {
        int port = app.serve(store -> store, EnumSet.complementOf(EnumSet.of(Optimisation.HOT_ROWS)));
        try (Pair pair = new Pair(app.gateway(port, ""), app.twin(""))) {
            pair.assertSameBy("merge", "SELECT * FROM t WHERE id = 350");
            pair.assertSameBy("write", "UPDATE t SET n = n WHERE id = 350");
            pair.assertSame(sysbench(330));
        }
    }
}
