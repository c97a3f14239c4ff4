package io.coldgate.gateway.e2e.write;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.gateway.testing.Answer;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Expectation;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Pair;
import io.coldgate.gateway.testing.Servers;
import io.coldgate.gateway.testing.Writer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** With no other session at work, what Coldgate adds to a write under READ COMMITTED must change nothing. */
@Tag("mysql")
class UndisturbedWritesTest {
    private static final String LEVEL = "SET SESSION TRANSACTION ISOLATION LEVEL ";
    private static final List<String> CONTENTS = List.of(
            "SELECT id, usr, IF(LENGTH(slug) > 16, 'random', slug), n, v FROM ev",
            "SELECT * FROM usr",
            "SELECT * FROM tag",
            "SELECT * FROM word");

    /** Its key changes, so the rows cannot be found again, and its new value cannot be computed twice. */
    private static final String REFUSED =
            "UPDATE ev e JOIN usr u ON u.id = e.usr SET e.id = e.id + 5000, e.slug = CONCAT(u.name, UUID()) WHERE e.id = 99";

    private static final String SHAPES = """
            UPDATE ev e JOIN usr u ON u.id = e.usr SET e.slug = CONCAT(u.name, '-', UUID()) WHERE e.id > 190
            UPDATE renamed SET label = CONCAT(number, '-', UUID_SHORT()) WHERE number > 190
            UPDATE renamed SET label = 's1' WHERE number = 190 -- error 1062
            UPDATE renamed SET number = number + 1000 WHERE number IN (61, 188)
            UPDATE keyless SET slug = CONCAT('s', n - 180) WHERE n = 183 -- error 1062
            UPDATE keyless SET slug = CONCAT('k', n) WHERE n IN (62, 184)
            UPDATE usr u JOIN ev e ON e.usr = u.id SET e.slug = CONCAT(u.name, '-', e.id), u.name = 'gone' WHERE u.id = 2
            UPDATE usr u STRAIGHT_JOIN ev e ON e.usr = u.id SET e.slug = CONCAT(u.name, e.id - 160), u.name = 's' WHERE u.id = 6 AND e.id = 165 -- error 1062
            UPDATE ev SET slug = CONCAT((SELECT name FROM usr WHERE usr.id = ev.usr), UUID()) WHERE id > 190
            UPDATE ev SET slug = CONCAT(id, UUID()) WHERE id > 140 ORDER BY id LIMIT 20
            UPDATE ev SET n = n + 1000 WHERE id > 195 AND LENGTH(UUID()) > 0
            UPDATE ev e LEFT JOIN usr u ON u.id = e.usr SET e.slug = CONCAT(u.name, 'x', e.id) WHERE e.id IN (70, 170)
            UPDATE usr u LEFT JOIN ev e ON e.usr = u.id AND e.id = 171 SET u.org = 9, e.n = u.id + 7000 WHERE u.id IN (12, 13)
            UPDATE ev e JOIN (SELECT MAX(org) m FROM usr) k SET e.n = k.m WHERE e.id = 172 -- error 1062
            UPDATE ev e JOIN newest k SET e.n = k.id + 8000 WHERE e.id = 173
            UPDATE ev e JOIN usr u ON u.id = e.usr SET e.id = e.id + 1000 * u.id WHERE e.id IN (74, 174)
            UPDATE IGNORE ev e JOIN usr u ON u.id = e.usr SET e.n = e.id - 170 + u.org WHERE e.id BETWEEN 175 AND 177
            UPDATE ev e JOIN usr u ON u.id = e.usr SET e.n = e.id + 9000 + u.score * 3 WHERE u.name = 'U7'
            UPDATE usr u JOIN tag t ON t.id >= u.id SET u.id = u.id + 1000, t.done = 7 WHERE u.id = 1
            UPDATE usr u JOIN (SELECT MAX(id) id FROM tag) k USING (id) SET u.id = u.id + 2000
            DELETE u FROM usr u JOIN (SELECT id FROM usr WHERE org = 3 ORDER BY id LIMIT 2) k USING (id)
            DELETE u FROM usr u JOIN (SELECT MAX(id) id FROM usr WHERE org < 2 GROUP BY org) k USING (id)
            DELETE u FROM usr u JOIN newest k USING (id)
            DELETE t, u FROM tag t LEFT JOIN usr u ON u.id = t.id + 8 AND t.id = 1 WHERE t.id < 3
            DELETE FROM usr WHERE id > (SELECT MAX(id) FROM tag) + 9 ORDER BY id LIMIT 1
            DELETE FROM usr WHERE name = 'U10'
            INSERT INTO ev (id, slug) SELECT 700, 'once' FROM DUAL WHERE NOT EXISTS (SELECT 1 FROM ev WHERE slug = 'once' LIMIT 1)
            INSERT INTO ev (id, slug) SELECT * FROM (SELECT 701 a, 's3' b) tmp WHERE NOT EXISTS (SELECT slug FROM ev WHERE slug = 's3') LIMIT 1
            INSERT INTO ev (id, n) SELECT id + 800, n + 800 FROM ev WHERE id = 7 LIMIT 1
            INSERT INTO ev (id, n) SELECT u.id + 195, u.id + 900 FROM usr u LEFT JOIN ev e ON e.id = u.id + 195 WHERE e.id IS NULL
            INSERT INTO ev (id, slug, n) SELECT id, slug, n FROM ev WHERE id IN (80, 180) ON DUPLICATE KEY UPDATE v = 5
            INSERT INTO ev (id, n, v) SELECT id + 1, n + 1, v + 1 FROM ev WHERE id IN (81, 181) ON DUPLICATE KEY UPDATE v = VALUES(v)
            UPDATE tag t JOIN word w ON w.code = t.code SET t.done = t.done + 1
            UPDATE tag t SET done = (SELECT COUNT(*) FROM word w WHERE w.code = t.code)
            UPDATE word w JOIN tag t ON t.id = w.n SET w.n = w.n + 100
            UPDATE tag t JOIN ev e ON e.id = t.weight SET t.done = e.id
            """;

    private static Installation app;

    @BeforeAll
    static void archive() {
        app = new Installation("calm")
                .load(Servers.resource("keys.sql"))
                .load("""
                        CREATE TABLE s WITH RECURSIVE s (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s WHERE i < 200) SELECT i FROM s;
                        CREATE TABLE usr (id INT PRIMARY KEY, name VARCHAR(30) UNIQUE, org INT, score FLOAT);
                        CREATE TABLE ev (id BIGINT PRIMARY KEY, usr INT, slug VARCHAR(60) UNIQUE, n INT UNIQUE, v INT, FOREIGN KEY (usr) REFERENCES usr (id) ON DELETE CASCADE ON UPDATE CASCADE);
                        CREATE TABLE tag (id INT PRIMARY KEY, code VARCHAR(9) COLLATE latin1_bin, weight DOUBLE, done INT);
                        CREATE TABLE word (code VARCHAR(9) COLLATE utf8mb4_general_ci, at DATETIME(3), n INT UNIQUE, PRIMARY KEY (code, at));
                        INSERT INTO usr SELECT i, CONCAT('u', i), i % 5, i / 3 FROM s WHERE i <= 20;
                        INSERT INTO ev SELECT i, 1 + i % 20, CONCAT('s', i), i, 0 FROM s;
                        INSERT INTO tag VALUES (1, 'c1', 1, 0), (2, 'C1', 2.5, 0), (3, NULL, NULL, 0), (4, 'c2 ', 4, 0);
                        INSERT INTO word SELECT CONCAT('c', i), '2020-01-01 00:00:00.5', i FROM s WHERE i < 9;
                        CREATE VIEW renamed AS SELECT slug AS label, id AS number FROM ev;
                        CREATE VIEW keyless AS SELECT slug, n FROM ev;
                        CREATE VIEW newest AS SELECT MAX(i) AS id FROM s WHERE i < 18;
                        """)
                .configure("""
                        tables:
                          calm.ev: {archive_when: id <= 150}
                          calm.word: {archive_when: n <= 6}
                          calm.invoice: {archive_when: id <= 60}
                          calm.reading: {archive_when: id <= 60}
                          calm.odd: {archive_when: id <= 60}
                          calm.plain: {archive_when: id <= 60}
                        """)
                .purge();
    }

    @AfterAll
    static void close() {
        app.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"READ COMMITTED", "REPEATABLE READ"})
    void eachShapeInATransactionLeavesTheTwinsRows(String level) {
        try (Pair pair = app.pair(Client.BINARY)) {
            pair.assertSame(LEVEL + level);
            List<String> differences = new ArrayList<>();
            SHAPES.lines().forEach(sql -> {
                pair.assertSame("BEGIN");
                compare(pair, sql, CONTENTS, differences);
                pair.assertSame("ROLLBACK");
            });
            assertThat(String.join("\n", differences)).isEmpty();
        }
    }

    @Nested
    class AfterTheRest {
        /** These commit, so they run once the other tests have had the rows as they were archived. */
        @Test
        void loneWritesInAnyOrderLeaveTheTwinsRows() {
            try (Pair pair = app.pair(Client.TEXT)) {
                pair.assertSame("SET timestamp = 1760000000\n" + LEVEL + "READ COMMITTED");
                List<String> differences = new ArrayList<>();
                List<String> shapes = new ArrayList<>(SHAPES.lines().toList());
                shapes.add(REFUSED);
                Collections.shuffle(shapes, new Random(1));
                shapes.forEach(sql -> compare(pair, sql + Expectation.MAY_FAIL, CONTENTS, differences));
                Writer.statements(Servers.resource("queries/more_writes.sql"))
                        .map(sql -> sql.replace("till.", "calm.") + Expectation.MAY_FAIL)
                        .forEach(sql -> compare(pair, sql, List.of("SELECT * FROM invoice"), differences));
                assertThat(String.join("\n", differences)).isEmpty();
            }
        }
    }

    @Test
    void aRefusalNamesTheLevelAndItsRemedyWorks() {
        try (Client client = app.gateway()) {
            client.run(LEVEL + "READ COMMITTED", "BEGIN");
            assertThat(client.ask(REFUSED).message()).contains("below REPEATABLE READ", LEVEL + "REPEATABLE READ");
            client.run("ROLLBACK", LEVEL + "REPEATABLE READ", "BEGIN");
            assertThat(client.value(REFUSED)).isEqualTo("1");
            client.run("ROLLBACK");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {LEVEL + "REPEATABLE READ", "BEGIN;COMMIT"})
    void aLevelForOneTransactionIsForgottenOnceItCannotApply(String reset) {
        try (Client client = app.gateway()) {
            client.run("SET TRANSACTION ISOLATION LEVEL READ COMMITTED");
            client.run(reset.split(";"));
            client.run("BEGIN");
            Answer answer = client.ask(REFUSED);
            client.run("ROLLBACK");
            assertThat(answer.message()).isEmpty();
        }
    }

    private static void compare(Pair pair, String sql, List<String> contents, List<String> differences) {
        new Writer(pair).difference(sql).ifPresent(differences::add);
        contents.stream()
                .flatMap(query -> pair.difference(query).stream())
                .forEach(difference -> differences.add("after " + sql + ": " + difference));
    }
}
