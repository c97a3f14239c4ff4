package io.coldgate.gateway.e2e.write;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.gateway.testing.Answer;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Pair;
import io.coldgate.gateway.testing.Servers;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Writes below REPEATABLE READ, where another transaction can change a hot row between the thaw and the statement. Each
 * case has ten ids to itself, which its statements call #0 to #9.
 */
class ReadCommittedTest {
    private static final List<String> TABLES = List.of("parent", "child", "middle", "leaf", "coded", "task", "note");
    private static final int LOOPED_IDS = 200;
    private static final List<String> IN_TRANSACTION =
            List.of("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED", "BEGIN");

    private static Installation app;
    private static Client direct;
    private static int base = LOOPED_IDS;

    @BeforeAll
    static void archive() {
        app = new Installation("committed").load("""
                        CREATE TABLE n WITH RECURSIVE s (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM s WHERE i < 39) SELECT a.i * 40 + b.i AS i FROM s a, s b;
                        CREATE TABLE parent (id INT PRIMARY KEY, code INT UNIQUE, mail INT UNIQUE, doomed INT NOT NULL DEFAULT 0);
                        CREATE TABLE child (id INT PRIMARY KEY, parent INT, FOREIGN KEY (parent) REFERENCES parent (id) ON DELETE CASCADE ON UPDATE CASCADE);
                        CREATE TABLE middle (id INT PRIMARY KEY, code INT, FOREIGN KEY (code) REFERENCES parent (code) ON DELETE CASCADE);
                        CREATE TABLE leaf (id INT PRIMARY KEY, middle INT, FOREIGN KEY (middle) REFERENCES middle (id) ON DELETE CASCADE);
                        CREATE TABLE coded (id INT PRIMARY KEY, k INT UNIQUE, wanted INT, todo INT NOT NULL DEFAULT 0);
                        CREATE TABLE task (id INT PRIMARY KEY, todo INT NOT NULL, n INT);
                        CREATE TABLE note (id INT PRIMARY KEY, task INT, n INT, KEY (task));
                        INSERT INTO parent SELECT i, i, i, i % 10 = 1 AND i > 200 FROM n;
                        INSERT INTO child SELECT i, i FROM n;
                        INSERT INTO middle SELECT i, i FROM n;
                        INSERT INTO leaf SELECT i, i FROM n;
                        INSERT INTO coded SELECT i, i, i - 5, i % 10 = 6 AND i > 200 FROM n;
                        INSERT INTO task SELECT i, i % 10 = 1, i FROM n;
                        INSERT INTO note SELECT i, i, 7 FROM n;
                        """).configure("""
                        limits: {thaw_rows: 300}
                        tables:
                          committed.child: {archive_when: id >= 0}
                          committed.leaf: {archive_when: id >= 0}
                          committed.note: {archive_when: id >= 0}
                          committed.coded: {archive_when: id % 10 < 5 OR id < 200}
                        """).purge();
        direct = app.direct();
    }

    @AfterAll
    static void close() {
        app.close();
    }

    /** Each statement waits to thaw row #1 of the table that is named first, and the intruder comes meanwhile. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            child | DELETE FROM parent WHERE doomed = 1 AND id BETWEEN #0 AND #9                                   | UPDATE parent SET doomed = 1 WHERE id = #2
            child | DELETE FROM parent WHERE doomed = 1 AND id BETWEEN #0 AND #9 ORDER BY id LIMIT 1               | UPDATE parent SET doomed = 1 WHERE id = #0
            child | UPDATE parent SET id = -id WHERE doomed = 1 AND id BETWEEN #0 AND #9                           | UPDATE parent SET doomed = 1 WHERE id = #2
            child | DELETE p FROM parent p JOIN task t ON t.id = p.id WHERE t.todo = 1 AND t.id BETWEEN #0 AND #9  | UPDATE task SET todo = 1 WHERE id = #2
            child | DELETE FROM parent WHERE id = (SELECT MAX(id) FROM task WHERE todo = 1 AND id BETWEEN #0 AND #9) | UPDATE task SET todo = 1 WHERE id = #2
            child | DELETE p FROM parent p JOIN (SELECT id FROM task WHERE todo = 1 AND id BETWEEN #0 AND #9 ORDER BY id LIMIT 1) k USING (id) | UPDATE task SET todo = 1 WHERE id = #0
            child | UPDATE parent p JOIN (SELECT MAX(id) id FROM task WHERE todo = 1 AND id BETWEEN #0 AND #9) k USING (id) SET p.id = -p.id | UPDATE task SET todo = 1 WHERE id = #2
            coded | UPDATE IGNORE coded c LEFT JOIN task t ON t.id = c.id - 4 AND t.todo = 1 SET c.k = COALESCE(t.n, #1) WHERE c.id = #6 | UPDATE task SET todo = 1 WHERE id = #2
            coded | UPDATE IGNORE coded c JOIN (SELECT MAX(id) id FROM task WHERE todo = 1 AND id BETWEEN #0 AND #9) t ON c.id = t.id + 5 SET c.k = t.id WHERE c.id BETWEEN #5 AND #9 | UPDATE task SET todo = 1 WHERE id = #2
            coded | INSERT IGNORE INTO coded (id, k) SELECT -id, id - 5 FROM coded WHERE todo = 1 AND id BETWEEN #5 AND #9 ON DUPLICATE KEY UPDATE wanted = 0 | UPDATE coded SET todo = 1 WHERE id = #7
            child | REPLACE INTO parent VALUES (#1, #1, -#1, 0)                                                    | UPDATE parent SET mail = -#1 WHERE id = #2
            leaf  | DELETE FROM parent WHERE id = #1                                                               | UPDATE middle SET code = #1 WHERE id = #2
            coded | UPDATE IGNORE coded SET k = wanted, todo = 0 WHERE todo = 1 AND id BETWEEN #5 AND #9           | UPDATE coded SET todo = 1 WHERE id = #7
            coded | UPDATE IGNORE coded c JOIN task t ON t.id = c.id SET c.k = t.n - 5 WHERE c.todo = 1 AND c.id BETWEEN #5 AND #9 | UPDATE coded SET todo = 1 WHERE id = #7
            coded | UPDATE IGNORE coded SET k = (SELECT MAX(id) FROM task WHERE todo = 1 AND id BETWEEN #0 AND #9) WHERE id = #6 | UPDATE task SET todo = 1 WHERE id = #2
            coded | INSERT IGNORE INTO coded (id, k) SELECT -id, n FROM task WHERE todo = 1 AND id BETWEEN #0 AND #9 | UPDATE task SET todo = 1 WHERE id = #2
            coded | INSERT IGNORE INTO coded (id, k) SELECT -id, n FROM task t WHERE todo = 1 AND id BETWEEN #0 AND #9 AND NOT EXISTS (SELECT 1 FROM coded c WHERE c.id < 0 AND c.id = -t.id) | UPDATE task SET todo = 1 WHERE id = #2
            coded | INSERT IGNORE INTO coded (id, k) SELECT -t.id, t.n FROM task t LEFT JOIN coded c ON c.id < 0 AND c.id = -t.id WHERE t.todo = 1 AND t.id BETWEEN #0 AND #9 AND c.id IS NULL | UPDATE task SET todo = 1 WHERE id = #2
            note  | UPDATE task t LEFT JOIN note x ON x.task = t.id SET t.todo = 0, t.n = x.n WHERE t.todo = 1 AND t.id BETWEEN #0 AND #9 | UPDATE task SET todo = 1 WHERE id = #2
            note  | UPDATE task SET n = (SELECT SUM(n) FROM note WHERE note.task = task.id), todo = 0 WHERE todo = 1 AND id BETWEEN #0 AND #9 | UPDATE task SET todo = 1 WHERE id = #2
            note  | DELETE FROM task WHERE todo = 1 AND id BETWEEN #0 AND #9 AND NOT EXISTS (SELECT 1 FROM note WHERE note.task = task.id) | UPDATE task SET todo = 1 WHERE id = #2
            note  | DELETE FROM note WHERE task IN (SELECT id FROM task WHERE todo = 1 AND id BETWEEN #0 AND #9)   | UPDATE task SET todo = 1 WHERE id = #2
            note  | DELETE FROM note WHERE task = (SELECT MAX(id) FROM task WHERE todo = 1 AND id BETWEEN #0 AND #9) | UPDATE task SET todo = 1 WHERE id = #2
            note  | INSERT INTO parent (id, doomed) SELECT -t.id, COUNT(x.id) FROM task t LEFT JOIN note x ON x.task = t.id WHERE t.todo = 1 AND t.id BETWEEN #0 AND #9 GROUP BY t.id | UPDATE task SET todo = 1 WHERE id = #2
            """)
    void aWriteEndsAsIfItCameBeforeOrAfterTheIntruder(String held, String statement, String intrusion) {
        for (List<String> start : List.of(
                List.of("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED"),
                List.of("SET TRANSACTION ISOLATION LEVEL READ COMMITTED", "BEGIN"))) {
            base += 10;
            Answer answer = interrupt(start, held, statement, intrusion);
            assertThat(answer.message()).as("%s", start).isEmpty();
            try (Client reader = app.gateway()) {
                assertThat(answer.rows() + contents(reader))
                        .as("%s", start)
                        .isIn(onTwin(statement, intrusion, true), onTwin(statement, intrusion, false));
            }
        }
    }

    /** Each statement waits at row #1 of its target, while one commit changes a row that it has passed and one ahead. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            INSERT INTO coded (id) VALUES (-#1)         | INSERT INTO coded (id, k) SELECT -id, -n FROM task WHERE todo = 1 AND id BETWEEN #0 AND #9
            INSERT INTO coded (id) VALUES (-#1)         | REPLACE INTO coded (id, k) SELECT -id, -n FROM task WHERE todo = 1 AND id BETWEEN #0 AND #9
            UPDATE parent SET doomed = 2 WHERE id = #1  | UPDATE parent p SET doomed = (SELECT COUNT(*) FROM task t LEFT JOIN note x ON x.id = t.id + 0 AND x.task = t.n + 0 AND x.id BETWEEN #0 AND #9 AND x.n = t.todo WHERE t.id = p.id AND t.todo = 1 AND t.id BETWEEN #0 AND #9) WHERE id BETWEEN #0 AND #9
            """)
    void aWriteInATransactionSeesAllOfACommitOrNoneOfIt(String hold, String statement) {
        base += 10;
        String intrusion = "UPDATE task SET todo = 1 WHERE id IN (#0, #2)";
        Answer answer = interruptBy(IN_TRANSACTION, hold, statement, intrusion);
        assertThat(answer.message()).isEmpty();
        assertThat(answer.rows() + contents(app.gateway()))
                .isIn(onTwin(statement, intrusion, true), onTwin(statement, intrusion, false));
    }

    /** Task #2 matches only from the thaw until the middle of the statement, and has the key of an archived row. */
    @Test
    void aRowThatComesAndGoesDoublesNoKey() {
        assertNoKeyIsDoubled(
                "READ COMMITTED",
                "SELECT -id, n FROM task WHERE todo = 1 AND id BETWEEN #0 AND #9",
                "UPDATE task SET todo = 0 WHERE id = #2");
    }

    /** Task #2 gives the key of an archived row, until task #7 comes to match and takes its place in the result. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            READ COMMITTED   | SELECT -#1, MAX(n) FROM task WHERE todo = 1 AND id BETWEEN #0 AND #9
            READ COMMITTED   | SELECT -#1, n FROM task WHERE todo = 1 AND id BETWEEN #0 AND #9 ORDER BY n DESC LIMIT 1
            READ COMMITTED   | SELECT -#1, n FROM task t WHERE todo = 1 AND id BETWEEN #0 AND #9 AND NOT EXISTS (SELECT 1 FROM task u WHERE u.todo = 1 AND u.id > t.id AND u.id <= #9)
            """)
    void aRowThatIsDisplacedDoublesNoKey(String level, String query) {
        assertNoKeyIsDoubled(level, query, "UPDATE task SET todo = 1 WHERE id = #7");
    }

    @Test
    void withoutASnapshotAKeyThatCanBeDisplacedIsRefused() {
        base += 10;
        try (Client writer = app.gateway()) {
            writer.run("SET SESSION TRANSACTION ISOLATION LEVEL READ UNCOMMITTED");
            String insert = numbered(
                    "INSERT IGNORE INTO coded (id, k) SELECT -#1, MAX(n) FROM task WHERE id BETWEEN #0 AND #9");
            writer.run("BEGIN");
            assertThat(writer.ask(insert).message()).contains("ISOLATION LEVEL REPEATABLE READ");
            writer.run("ROLLBACK", insert);
        }
    }

    /** Task #2 comes to match during the thaw, and the further change is made while the statement runs. */
    private static void assertNoKeyIsDoubled(String level, String query, String change) {
        base += 10;
        try (Client thawHolder = app.gateway();
                Client targetHolder = app.direct();
                Client writer = app.gateway();
                Client intruder = app.gateway()) {
            thawHolder.run("BEGIN", numbered("SELECT id FROM coded WHERE id = #1 FOR UPDATE"));
            targetHolder.run("BEGIN", numbered("INSERT INTO coded (id) VALUES (-#1)"));
            writer.run("SET SESSION TRANSACTION ISOLATION LEVEL " + level, "BEGIN");
            String insert = numbered("INSERT IGNORE INTO coded (id, k) " + query);
            CompletableFuture<Answer> answer = Installation.background(() -> writer.ask(insert));
            Servers.await("the thaw to wait", () -> lockWaits() == 1);
            intruder.run(numbered("UPDATE task SET todo = 1 WHERE id = #2"));
            thawHolder.run("ROLLBACK");
            Servers.await(
                    "the statement to wait",
                    () -> !direct.rows("SELECT 1 FROM information_schema.PROCESSLIST"
                                            + " WHERE INFO LIKE 'INSERT IGNORE INTO coded (id, k)%'")
                                    .isEmpty()
                            && lockWaits() == 1);
            CompletableFuture<Answer> gone = Installation.background(() -> intruder.ask(numbered(change)));
            Servers.await("the intruder to end or wait", () -> gone.isDone() || lockWaits() == 2);
            targetHolder.run("ROLLBACK");
            assertThat(answer.join().message()).isEmpty();
            writer.run("COMMIT");
            gone.join();
            assertThat(writer.value(numbered("SELECT COUNT(*) FROM coded WHERE k = #2")))
                    .isEqualTo("1");
        }
    }

    @Test
    void sourcesThatCannotBeNamedTwiceAreReadAsOnTheTwin() {
        base += 10;
        try (Pair pair = app.pair("")) {
            pair.assertSame(numbered("""
                    SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED
                    CREATE TEMPORARY TABLE staged SELECT id, n FROM task WHERE id IN (#1, #2)
                    SET autocommit = 0
                    INSERT IGNORE INTO coded (id, k) SELECT -id, n FROM staged
                    ROLLBACK
                    LOCK TABLES coded WRITE, task READ
                    INSERT IGNORE INTO coded (id, k) SELECT -id, n FROM task WHERE id IN (#3, #7)
                    ROLLBACK
                    UNLOCK TABLES
                    """));
        }
    }

    /** Coldgate's own connections cannot read the tombstones while the session has them locked. */
    @ParameterizedTest
    @ValueSource(strings = {"READ COMMITTED", "REPEATABLE READ", "READ UNCOMMITTED"})
    void aTransactionReadsItsOwnWritesUnderLockTables(String level) {
        base += 10;
        try (Pair pair = app.pair("")) {
            pair.assertSame("SET SESSION TRANSACTION ISOLATION LEVEL " + level);
            pair.assertSame(numbered("""
                    SET autocommit = 0
                    LOCK TABLES note WRITE
                    UPDATE note SET n = 8 WHERE id = #1
                    DELETE FROM note WHERE id = #2
                    SELECT id, n FROM note WHERE id BETWEEN #0 AND #4 ORDER BY id
                    UPDATE note SET n = 9 WHERE id >= #1 ORDER BY id LIMIT 2
                    SELECT SUM(n * id) FROM note WHERE id BETWEEN #0 AND #4
                    ROLLBACK
                    UNLOCK TABLES
                    """));
        }
    }

    @Test
    void readUncommittedLeavesNoOrphanEither() {
        base += 10;
        String delete = "DELETE FROM parent WHERE doomed = 1 AND id BETWEEN #0 AND #9";
        String intrusion = "UPDATE parent SET doomed = 1 WHERE id = #2";
        Answer answer = interrupt(
                List.of("SET SESSION TRANSACTION ISOLATION LEVEL READ UNCOMMITTED", "BEGIN"),
                "child",
                delete,
                intrusion);
        assertThat(answer.rows() + contents(app.gateway())).isEqualTo(onTwin(delete, intrusion, true));
    }

    @Test
    void aStatementThatCannotRunTwiceIsUndoneAndFails() {
        base += 10;
        direct.run("CREATE TRIGGER counted BEFORE INSERT ON middle FOR EACH ROW SET @rows = @rows + 1");
        try {
            Answer answer = interrupt(
                    List.of("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED", "BEGIN"),
                    "note",
                    "INSERT INTO middle (id) SELECT -t.id FROM task t JOIN note x ON x.task = t.id WHERE t.todo = 1 AND t.id BETWEEN #0 AND #9",
                    "UPDATE task SET todo = 1 WHERE id = #2");
            assertThat(answer.message()).contains("try again");
            assertThat(direct.rows("SELECT id FROM middle WHERE id < 0")).isEmpty();
        } finally {
            direct.run("DROP TRIGGER counted");
        }
    }

    /** CREATE TABLE commits first, so at no level do its locks on the hot rows last. */
    @Test
    void createTableIsNeverMadeFromPartOfAJoin() {
        base += 10;
        String create =
                "CREATE TABLE made SELECT x.id FROM task t JOIN note x ON x.task = t.id WHERE t.todo = 1 AND t.id BETWEEN #0 AND #9";
        Answer answer = interrupt(
                List.of("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED", "BEGIN"),
                "note",
                create,
                "UPDATE task SET todo = 1 WHERE id = #2");
        assertThat(answer.message()).contains("try again");
        assertThat(app.gateway().value(numbered(create))).isEqualTo("2");
    }

    @ParameterizedTest
    @ValueSource(strings = {Client.TEXT, Client.BINARY})
    void undisturbedWritesInATransactionAreTheTwins(String options) {
        base += 10;
        try (Pair pair = app.pair(options)) {
            pair.assertSame(numbered("""
                    SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED
                    BEGIN
                    DELETE FROM parent WHERE id = #0 OR id = #9
                    DELETE FROM parent WHERE id = #0
                    REPLACE INTO parent VALUES (#0, #0, #8, 0)
                    REPLACE INTO parent SELECT id, id, id, 3 FROM task WHERE id = #7
                    DELETE FROM parent WHERE id IN (SELECT id FROM (SELECT id FROM task WHERE id > #0 ORDER BY id LIMIT 2) AS few)
                    DELETE p FROM parent p LEFT JOIN task t ON t.id = p.id AND t.id <> #3 WHERE p.id IN (#3, #4) AND t.id IS NULL
                    UPDATE coded SET k = k + 1 WHERE id = #1 -- error 1062
                    UPDATE coded SET k = -k WHERE id BETWEEN #0 AND #9 ORDER BY id DESC LIMIT 7
                    UPDATE coded SET k = NULLIF(k, k) WHERE id = #1
                    UPDATE coded SET k = k + 500000 ORDER BY id DESC LIMIT 1
                    UPDATE note x JOIN task t ON t.id = x.task SET x.n = t.n WHERE t.id IN (#1, #2)
                    INSERT INTO coded (id, k) SELECT -id, -n FROM task WHERE id = #2 UNION ALL SELECT -#3, -#3 UNION ALL (SELECT -id, NULL FROM task WHERE id > #3 ORDER BY id LIMIT 1) -- error 1062
                    INSERT INTO coded (id, k) SELECT -id, -n FROM task WHERE id = #2 UNION ALL SELECT -#3, -#3 - 900000 UNION ALL (SELECT -id, NULL FROM task WHERE id > #3 ORDER BY id LIMIT 1)
                    INSERT INTO coded (id, k) SELECT (SELECT -MAX(id) FROM task WHERE id <= #5), NULL
                    INSERT INTO coded (id, k) WITH few AS (SELECT id FROM task WHERE id = #6) SELECT -id, -id FROM few -- error 1062
                    INSERT INTO coded (id, k) WITH few AS (SELECT id FROM task WHERE id = #6) SELECT -id, -id - 900000 FROM few
                    INSERT INTO coded (id, k) SELECT -id, -id - 900000 FROM task WHERE id = #7 AND LENGTH(UUID()) > 0 GROUP BY id
                    INSERT IGNORE INTO coded (id, k) SELECT -id, CONCAT(-id, 'x') + 0 FROM task WHERE id = #8
                    UPDATE parent SET doomed = 5 WHERE id IN (SELECT t.id FROM task t JOIN note x ON x.task = t.id WHERE t.id = #5)
                    INSERT INTO coded (id, k) SELECT id, 0 FROM task WHERE id = #3 ON DUPLICATE KEY UPDATE todo = 9
                    INSERT INTO coded (id, k) VALUES (-#1, (SELECT -100000 - x.n FROM task t JOIN note x ON x.task = t.id WHERE t.id = #6))
                    SELECT x.id FROM task t JOIN note x ON x.task = t.id WHERE t.id = #8 FOR UPDATE
                    """));
            assertThat(contents(pair.gateway())).isEqualTo(contents(pair.twin()));
            pair.assertSame("ROLLBACK");
        }
    }

    @Test
    void aLoneWriteLeavesTheSessionsLevelAsItWas() {
        base += 10;
        try (Pair a = app.pair("");
                Pair b = app.pair("")) {
            a.assertSame(numbered("""
                    SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED
                    UPDATE note x JOIN task t ON t.id = x.task SET x.n = 1 WHERE t.id = #1
                    BEGIN
                    SELECT n FROM task WHERE id = #2"""));
            b.assertSame(numbered("UPDATE task SET n = 0 WHERE id = #2"));
            a.assertSame(numbered("SELECT n FROM task WHERE id = #2\nCOMMIT"));
        }
    }

    @Test
    void aLoneWriteDoesNotStoreTheGatewaysAutocommit() {
        base += 10;
        assertThat(app.gateway()
                        .ask(numbered("UPDATE note SET n = @@session.autocommit WHERE id = #1"))
                        .message())
                .contains("@@session.autocommit");
    }

    @Test
    void loopingDeletesLeaveNoOrphan() {
        race("UPDATE parent SET doomed = 1 WHERE id = %d", "DELETE FROM parent WHERE doomed = 1 AND id < 200");
        assertThat(app.gateway()
                        .rows("SELECT id FROM parent WHERE id BETWEEN 0 AND 199 UNION ALL"
                                + " SELECT id FROM child WHERE id < 200 UNION ALL SELECT id FROM leaf WHERE id < 200"))
                .isEmpty();
    }

    @Test
    void loopingUpdatesDoubleNoKey() {
        race(
                "INSERT INTO coded VALUES (100000 + %1$d, NULL, %1$d, 1)",
                "UPDATE IGNORE coded SET k = wanted, todo = 0 WHERE todo = 1 AND id >= 100000");
        assertThat(app.gateway().rows("SELECT COUNT(*), COUNT(k) FROM coded WHERE id >= 100000"))
                .containsExactly(List.of("200", "0"));
    }

    /** Repeats a statement, on its own and in a transaction by turns, while another session changes row after row. */
    private static void race(String eachRow, String repeated) {
        Client changer = app.gateway();
        Client looper = app.gateway();
        Stream.of(changer, looper).forEach(each -> each.run("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED"));
        CompletableFuture<Boolean> changes = Installation.background(() -> {
            IntStream.range(0, LOOPED_IDS).forEach(id -> changer.run(eachRow.formatted(id), "DO SLEEP(0.002)"));
            return true;
        });
        for (int round = 0; !changes.isDone(); round++) {
            looper.run(round % 2 == 0 ? "BEGIN" : "DO 0", repeated, "COMMIT");
        }
        changes.join();
        looper.run(repeated);
    }

    /** Returns the statement's answer, once it and the intruder have committed. */
    private static Answer interrupt(List<String> start, String held, String statement, String intrusion) {
        return interruptBy(start, "SELECT id FROM " + held + " WHERE id = #1 FOR UPDATE", statement, intrusion);
    }

    private static Answer interruptBy(List<String> start, String hold, String statement, String intrusion) {
        try (Client holder = app.gateway();
                Client writer = app.gateway();
                Client intruder = app.gateway()) {
            holder.run("BEGIN", numbered(hold));
            start.forEach(writer::run);
            CompletableFuture<Answer> answer = Installation.background(() -> writer.ask(numbered(statement)));
            Servers.await("the write to wait", () -> lockWaits() == 1 || answer.isDone());
            assertThat(answer).isNotDone();
            CompletableFuture<Answer> intruded = Installation.background(() -> intruder.ask(numbered(intrusion)));
            Servers.await("the intruder to end or wait", () -> intruded.isDone() || lockWaits() == 2);
            holder.run("ROLLBACK");
            answer.join();
            writer.run("COMMIT");
            assertThat(intruded.join().message()).doesNotContain("Deadlock");
            return answer.join();
        }
    }

    private static int lockWaits() {
        return Integer.parseInt(direct.rows("SHOW GLOBAL STATUS LIKE 'Innodb_row_lock_current_waits'")
                .get(0)
                .get(1));
    }

    /** The statement's answer and the tables' rows, with the two run one after the other. */
    private static String onTwin(String statement, String intrusion, boolean statementFirst) {
        try (Client twin = app.twin("")) {
            twin.run("BEGIN");
            twin.ask(statementFirst ? "DO 0" : numbered(intrusion));
            List<List<String>> answer = twin.ask(numbered(statement)).rows();
            twin.ask(statementFirst ? numbered(intrusion) : "DO 0");
            String outcome = answer + contents(twin);
            twin.run("ROLLBACK");
            return outcome;
        }
    }

    private static String contents(Client client) {
        return TABLES.stream()
                .map(table -> "\n" + table
                        + client.rows(numbered("SELECT * FROM " + table
                                + " WHERE id BETWEEN #0 AND #9 OR id BETWEEN -#9 AND -#0 ORDER BY id")))
                .collect(joining());
    }

    private static String numbered(String sql) {
        return Pattern.compile("#(\\d)")
                .matcher(sql)
                .replaceAll(id -> Integer.toString(base + Integer.parseInt(id.group(1))));
    }
}
