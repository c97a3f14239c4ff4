package io.coldgate.gateway.e2e.read;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Commands;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Pair;
import io.coldgate.gateway.testing.Servers;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A statement that needs only its first rows stages no more than those, and none if they are hot. */
@Tag("mysql")
class FirstPagesTest {
    private static final String JOINED = "FROM log l JOIN users u ON u.id = l.user_id";

    private static Installation app;

    @BeforeAll
    static void archive() {
        app = new Installation("pages").load("""
                CREATE TABLE users (id INT PRIMARY KEY, name VARCHAR(9), team INT);
                INSERT INTO users WITH RECURSIVE s (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM s WHERE i < 49)
                  SELECT i, CONCAT('u', i), i % 5 FROM s;
                CREATE TABLE log (
                  id INT PRIMARY KEY, user_id INT, kind ENUM('b', 'a', 'c') NOT NULL, note VARCHAR(40), cost DECIMAL(6, 2),
                  at DATETIME NOT NULL, seen TIMESTAMP NULL, code VARCHAR(12) NOT NULL, KEY (at));
                INSERT INTO log
                  SELECT i, IF(i % 17 = 0, NULL, i * 7 % 53), 1 + i % 3, MD5(i), IF(i % 11 = 0, NULL, i * 37 % 1000 / 10),
                    '2024-01-01' + INTERVAL i DIV 3 MINUTE, FROM_UNIXTIME(1700000000 + 60 * i), CONCAT('c', LPAD(i, 5, '0'))
                  FROM (SELECT 1 + a.id * 50 + b.id + 2500 * c.id AS i FROM users a, users b, users c WHERE c.id < 2) s
                  WHERE i <= 4000;
                CREATE TABLE line (id INT PRIMARY KEY, log_id INT NOT NULL, n INT, KEY (log_id));
                INSERT INTO line SELECT 2 * l.id + u.id, l.id, u.id FROM log l JOIN users u ON u.id < l.id % 3;
                CREATE TABLE odd (id INT PRIMARY KEY, user_id INT, note VARCHAR(40), day DATE, body TEXT);
                SET sql_mode = '';
                INSERT INTO odd
                  SELECT id, id % 50, note, IF(id <= 100, 0, '2020-01-01' + INTERVAL id DAY), CONCAT(REPEAT('x', 1100), note)
                  FROM log WHERE id <= 400;
                CREATE VIEW named AS SELECT l.id, l.at, u.name FROM log l JOIN users u ON u.id = l.user_id;
                """);
        app.configure("""
                tables:
                  pages.log: {archive_when: id <= 3000, file_rows: 500}
                  pages.line: {archive_when: log_id <= 3000, file_rows: 500}
                  pages.odd: {archive_when: id <= 300, file_rows: 50}
                """).purge();
    }

    @AfterAll
    static void close() {
        app.close();
    }

    private static void assertStages(Pair pair, long mostRows, String script) {
        script.replace("$JOINED", JOINED).lines().forEach(line -> {
            pair.assertSame(line);
            assertThat(pair.gateway().counter("staged_rows")).as(line).isLessThanOrEqualTo(mostRows);
            if (mostRows == 0) {
                assertThat(pair.gateway().counter("files_read")).as(line).isZero();
            }
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {Client.TEXT, Client.BINARY})
    void aHotPageReadsNothingOfTheArchive(String protocol) {
        assertStages(app.pair(protocol), 0, """
                SELECT l.*, u.name $JOINED ORDER BY l.id DESC LIMIT 20
                SELECT l.id, u.name FROM log l LEFT JOIN users u ON u.id = l.user_id ORDER BY l.at DESC, l.id DESC LIMIT 80, 20
                SELECT l.id, u.name $JOINED ORDER BY l.id DESC LIMIT 600
                SELECT id, UPPER(note) /* shown */, cost /* twice */ * 2 FROM log WHERE note LIKE '%ab%' ORDER BY 1 DESC LIMIT 5
                SELECT DISTINCT log.* FROM log WHERE kind = 'a' OR cost > 5 ORDER BY id DESC LIMIT 10
                SELECT DISTINCT at, user_id FROM log ORDER BY at DESC, user_id LIMIT 10
                SELECT DISTINCT l.at, u.team $JOINED ORDER BY l.at DESC, u.team LIMIT 10
                SELECT l.id AS k, COUNT(*) $JOINED GROUP BY l.id ORDER BY k DESC LIMIT 10
                SELECT l.id, (SELECT COUNT(*) FROM line WHERE log_id = l.id) FROM log l ORDER BY l.id DESC LIMIT 10
                SELECT l.id, n.n FROM log l LEFT JOIN line n ON n.log_id = l.id ORDER BY l.id DESC, n.n LIMIT 10
                SELECT * FROM named ORDER BY id DESC LIMIT 10
                SELECT p.id, n.n FROM (SELECT id FROM log ORDER BY id DESC LIMIT 10) p LEFT JOIN line n ON n.log_id = p.id
                SELECT id FROM log WHERE id IN (SELECT log_id FROM line WHERE n = 1) ORDER BY id DESC LIMIT 10
                SELECT 1 AS one FROM log l JOIN line n ON n.log_id = l.id LIMIT 1
                WITH a AS (SELECT l.id, u.name $JOINED), b AS (SELECT id + 1 AS n, id FROM a) SELECT * FROM b ORDER BY id DESC LIMIT 5
                SELECT l.id, n.n FROM log l JOIN line n ON n.log_id = l.id WHERE n.n = 1 ORDER BY n.log_id DESC LIMIT 5
                SELECT p.id, u.name FROM (SELECT * FROM log WHERE cost + 1 > 9 ORDER BY id DESC LIMIT 9) p JOIN users u ON u.id = p.user_id ORDER BY 1
                WITH p AS (SELECT l.id $JOINED ORDER BY l.seen DESC LIMIT 5) SELECT SUM(id) FROM p
                SELECT EXISTS (SELECT * $JOINED WHERE u.team = 2)
                SELECT 1 AS one $JOINED WHERE l.note LIKE '%a%' LIMIT 1
                SELECT COUNT(*) FROM (SELECT 1 FROM log WHERE note LIKE '%a%' LIMIT 101) d
                SELECT COALESCE(MAX(id), 0) + 1 FROM log
                SELECT name FROM users WHERE id < (SELECT MAX(l.id) - 3990 FROM log l) ORDER BY id
                """);
    }

    @Test
    void aPageCanBeSpeltWithFetch() {
        assumeFalse(Servers.isMySql());

        assertStages(app.pair(Client.TEXT), 150, """
                SELECT l.id, u.name $JOINED ORDER BY l.id OFFSET 20 ROWS FETCH FIRST 20 ROWS ONLY
                SELECT id FROM log ORDER BY id OFFSET 5 ROWS FETCH NEXT 20 ROWS ONLY
                SELECT COUNT(*) FROM log ORDER BY 1 FETCH FIRST 1 ROWS WITH TIES
                """);
    }

    @Test
    void aHotPageIsOneCommand() {
        Client client = app.gateway();
        String page = "SELECT l.*, u.name " + JOINED + " ORDER BY l.id DESC LIMIT 20";
        client.rows(page);

        assertThat(Commands.commandsFor(client, () -> client.rows(page))).isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {Client.TEXT, Client.BINARY})
    void aPageThatReachesTheArchiveStagesLittleMoreThanItself(String protocol) {
        assertStages(app.pair(protocol), 150, """
                SELECT l.*, u.name $JOINED ORDER BY l.id LIMIT 20
                SELECT l.id, u.name $JOINED WHERE l.id < 3010 ORDER BY l.at DESC, l.id DESC LIMIT 20
                SELECT l.id, l.cost, l.kind + 0 $JOINED ORDER BY l.cost DESC, l.id LIMIT 20
                SELECT l.id, l.cost + 1 FROM log l ORDER BY l.cost, l.id DESC LIMIT 20
                SELECT l.code, u.name $JOINED ORDER BY l.code DESC LIMIT 20
                SELECT id FROM log WHERE note LIKE '%abc%' ORDER BY id DESC LIMIT 20
                SELECT id FROM log WHERE note LIKE '%nowhere%' ORDER BY id DESC LIMIT 20
                SELECT l.id $JOINED WHERE u.team + 0 = 1 ORDER BY l.id LIMIT 8
                SELECT at, COUNT(*) FROM log GROUP BY at ORDER BY at LIMIT 3
                SELECT DISTINCT l.at, u.team $JOINED ORDER BY l.at, u.team LIMIT 10
                SELECT l.id, n.n FROM log l JOIN line n ON n.log_id = l.id ORDER BY l.id, n.n LIMIT 10
                SELECT * FROM named ORDER BY id LIMIT 10
                SELECT id, n.n FROM log l JOIN line n USING (id) ORDER BY l.at, l.id LIMIT 10
                SELECT p.id, n.n FROM (SELECT id FROM log ORDER BY cost, id LIMIT 10) p LEFT JOIN line n ON n.log_id = p.id
                WITH a AS (SELECT l.id, u.name $JOINED) SELECT * FROM a ORDER BY id LIMIT 5
                SELECT l.id, n.n FROM log l LEFT JOIN line n ON n.log_id = l.id ORDER BY l.at DESC, l.id, n.n LIMIT 10
                SELECT l.id, n.n FROM log l JOIN line n ON n.log_id = l.id ORDER BY l.cost DESC, l.id, n.n LIMIT 10
                SELECT n.id, (SELECT note FROM log WHERE id = n.log_id) FROM line n ORDER BY n.id LIMIT 10
                SELECT EXISTS (SELECT 1 $JOINED WHERE l.id < 2000 AND l.note LIKE '%ab%')
                SELECT EXISTS (SELECT 1 FROM log WHERE note LIKE '%nowhere%')
                SELECT COUNT(*) FROM (SELECT l.id $JOINED LIMIT 30) d
                SELECT MAX(id) - MIN(id), MAX(cost) + 0 FROM log
                SELECT MAX(user_id) + 1 FROM log WHERE id < 0 OR note LIKE '%a'
                SELECT name FROM users WHERE id > (SELECT MAX(id) FROM log)
                """);
    }

    @ParameterizedTest
    @ValueSource(strings = {Client.TEXT, Client.BINARY})
    void skippedRowsAreOnlyCounted(String protocol) {
        Pair pair = app.pair(protocol);
        assertStages(pair, 400, """
                SELECT l.*, u.name $JOINED ORDER BY l.id DESC LIMIT 2500, 20
                SELECT l.id, l.note FROM log l JOIN users u ON u.team = l.user_id % 5 ORDER BY l.id, u.id LIMIT 20 OFFSET 20000
                SELECT COUNT(*) $JOINED
                SELECT COUNT(*) FROM log WHERE kind = 'a' ORDER BY at DESC
                SELECT COUNT(*) FROM (SELECT * FROM log WHERE kind = 'a' ORDER BY at) d
                SELECT SQL_CALC_FOUND_ROWS l.*, u.name $JOINED ORDER BY l.id DESC LIMIT 10
                SELECT SQL_CALC_FOUND_ROWS l.*, u.name $JOINED ORDER BY l.id LIMIT 10
                """);
        pair.assertSame("""
                SELECT l.*, u.name $JOINED ORDER BY l.id DESC LIMIT 2500, 20
                SELECT FOUND_ROWS()
                SELECT l.*, u.name $JOINED ORDER BY l.id DESC LIMIT 3900, 20
                SELECT FOUND_ROWS()
                SELECT SQL_CALC_FOUND_ROWS l.id $JOINED ORDER BY l.id DESC LIMIT 10
                SELECT FOUND_ROWS(), @@autocommit
                SELECT SQL_CALC_FOUND_ROWS l.id $JOINED GROUP BY l.id ORDER BY l.at, l.id LIMIT 1000, 10
                SELECT FOUND_ROWS()
                SELECT SQL_CALC_FOUND_ROWS DISTINCT l.user_id, u.name $JOINED ORDER BY l.user_id LIMIT 3
                SELECT FOUND_ROWS()
                """.replace("$JOINED", JOINED));
    }

    @Test
    void laterRowsCountWhereTheyCanChangeEarlierOnes() {
        app.pair(Client.TEXT).assertSame("""
                SELECT u.id, l.id FROM users u LEFT JOIN log l ON l.user_id = u.id AND l.id < 30 ORDER BY l.id, u.id LIMIT 5
                SELECT l.id, COUNT(*) OVER () $JOINED ORDER BY l.id DESC LIMIT 3
                SELECT (SELECT COUNT(l.id)) FROM log l LIMIT 1
                SELECT u.team, MAX(l.id) m, COUNT(*) $JOINED GROUP BY u.team ORDER BY m DESC LIMIT 2
                SELECT l.user_id, COUNT(*) $JOINED GROUP BY l.user_id ORDER BY l.user_id DESC LIMIT 2
                SELECT l.id, p.id FROM log l JOIN log p ON p.id = l.id - 2000 ORDER BY l.id DESC LIMIT 3
                SELECT l.id, (SELECT COUNT(*) FROM log o WHERE o.user_id = l.user_id) FROM log l ORDER BY l.id DESC LIMIT 3
                SELECT u.id, (SELECT l.id FROM log l WHERE l.user_id = u.id ORDER BY l.id LIMIT 1) FROM users u ORDER BY 1
                SELECT u.id, EXISTS (SELECT 1 FROM log l WHERE l.id = u.id * 100) FROM users u ORDER BY 1
                SELECT MAX(id) + COUNT(*) FROM log
                SELECT * FROM (SELECT id, ROW_NUMBER() OVER (ORDER BY id) n FROM log) d ORDER BY id DESC LIMIT 3
                SELECT * FROM (SELECT id FROM log ORDER BY id LIMIT 50) d ORDER BY id DESC LIMIT 3
                SELECT l.id $JOINED ORDER BY l.kind, l.id DESC LIMIT 3
                """.replace("$JOINED", JOINED));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT id + 0 FROM log WHERE id % 20 = 0",
                "SELECT l.id, u.name " + JOINED + " WHERE l.id % 20 = 0",
                "SELECT l.id, u.id FROM log l JOIN users u ON u.team = l.user_id % 5 WHERE l.id % 200 = 0",
                "SELECT l.id, u.id + 1 FROM log l JOIN users u ON u.team = l.user_id % 5 WHERE l.id % 200 = 0",
                "SELECT * FROM named WHERE id % 20 = 0"
            })
    void pagesWithoutAnOrderFollowEachOther(String query) {
        Client client = app.gateway();

        assertThat(IntStream.range(0, 6)
                        .boxed()
                        .flatMap(page -> client.rows(query + " LIMIT " + 37 * page + ", 37").stream()))
                .containsExactlyInAnyOrderElementsOf(app.twin(Client.TEXT).rows(query));
    }

    @Test
    void aBatchCanEndAtAValueThatNoComparisonNames() {
        app.pair(Client.TEXT).assertSame("""
                SET sql_mode = ''
                SELECT o.id FROM odd o JOIN users u ON u.id = o.user_id WHERE o.note LIKE '%a%' AND u.id + o.id > 210 ORDER BY o.day, o.id LIMIT 3
                SELECT MIN(o.day) + 0 FROM odd o JOIN users u ON u.id = o.user_id WHERE o.note LIKE '%a%' AND u.id + o.id > 210
                SELECT o.id FROM odd o JOIN users u ON u.id = o.user_id ORDER BY o.body, o.id LIMIT 3
                SELECT id FROM odd ORDER BY body, id LIMIT 3
                """);
    }

    @Test
    void aDirtyReadKeepsARowThatAnotherTransactionHasThawed() {
        try (Pair reader = app.pair(Client.TEXT);
                Pair writer = app.pair(Client.TEXT)) {
            writer.assertSame("BEGIN\nUPDATE log SET cost = 0 WHERE id = 2");

            reader.assertSame("""
                    SET SESSION TRANSACTION ISOLATION LEVEL READ UNCOMMITTED
                    SELECT id FROM log WHERE note LIKE '%c%' AND id < 4 LIMIT 5
                    SELECT id FROM log WHERE note LIKE '%c%' ORDER BY code LIMIT 3
                    """);
            writer.assertSame("ROLLBACK");
        }
    }

    @Test
    void randomPagesAreTheTwinsInAnySession() {
        List<String> orders = List.of("l.at", "l.cost", "l.user_id", "l.seen", "l.code", "l.note");
        List<String> filters = List.of("TRUE", "l.note LIKE '%1%'", "u.team + 0 = 3", "l.kind = 'c'", "l.cost > 90");
        List<String> sessions = List.of(
                "SET time_zone = '+05:30'",
                "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED\nBEGIN",
                "BEGIN\nUPDATE log SET cost = 100 WHERE id IN (5, 3500)\nDELETE FROM log WHERE id IN (1, 2999, 4000)");
        Random random = new Random(7);
        Supplier<String> direction = () -> random.nextBoolean() ? " DESC" : "";
        for (String session : sessions) {
            try (Pair pair = app.pair(random.nextBoolean() ? Client.TEXT : Client.BINARY)) {
                pair.assertSame(session);
                for (int i = 0; i < 15; i++) {
                    pair.assertSame("SELECT l.id, l.kind, u.name %s WHERE %s ORDER BY %s, %s LIMIT %d, %d"
                            .formatted(
                                    JOINED,
                                    filters.get(random.nextInt(filters.size())),
                                    orders.get(random.nextInt(orders.size())) + direction.get(),
                                    "l.id" + direction.get(),
                                    random.nextInt(1 << random.nextInt(13)),
                                    1 + random.nextInt(30)));
                }
            }
        }
    }

    @Test
    void aHotPageSeesRowsThatWerePurgedSinceTheGatewayLastLooked() {
        try (Installation moving = new Installation("movingpages")) {
            moving.load("""
                    CREATE TABLE t (id INT PRIMARY KEY, n INT);
                    INSERT INTO t WITH RECURSIVE s (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s WHERE i < 60)
                      SELECT i, i FROM s;
                    """);
            String page = "SELECT id, n + 1 FROM t ORDER BY id DESC LIMIT 5";
            moving.configure("tables: {movingpages.t: {archive_when: id <= 20}}")
                    .purge();
            Pair pair = moving.pair(Client.TEXT);
            pair.assertSame(page);
            moving.configure("tables: {movingpages.t: {archive_when: id <= 20 OR id = 58}}")
                    .purge();

            pair.assertSame(page);
        }
    }
}
