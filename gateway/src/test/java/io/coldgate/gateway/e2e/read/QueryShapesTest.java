package io.coldgate.gateway.e2e.read;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.gateway.testing.Answer;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Pair;
import io.coldgate.gateway.testing.Servers;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a comparison of rows alone would miss: an order that nothing asks for, and how much is handed to MySQL. */
@Tag("mysql")
class QueryShapesTest {
    private static final int ARCHIVED_DAYS = 6;
    private static final String SCHEMA = """
            CREATE TABLE digit (d INT NOT NULL);
            INSERT INTO digit VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9);
            CREATE TABLE shop (shop_id INT PRIMARY KEY, town VARCHAR(9));
            INSERT INTO shop VALUES (0, 'Ayr'), (1, 'Bude');
            CREATE TABLE sale (id INT PRIMARY KEY, shop INT NOT NULL DEFAULT 7, state ENUM('new', 'paid', 'closed') DEFAULT 'paid',
              tags SET('x', 'b', 'm'), price DECIMAL(8, 2) DEFAULT 1.5, cents INT, sold_at DATETIME NOT NULL,
              note VARCHAR(9) DEFAULT 'none', twice INT DEFAULT (shop * 2), weight DOUBLE DEFAULT 0.375);
            INSERT INTO sale (id, shop, state, tags, price, cents, sold_at)
              SELECT n, n % 3, NULLIF(n % 4, 0), n % 7, IF(n % 11 = 0, NULL, n * 0.37), n * 13, '2024-01-29' + INTERVAL n * 12 MINUTE
              FROM (SELECT a.d * 100 + b.d * 10 + c.d AS n FROM digit a, digit b, digit c) numbers;
            CREATE TABLE flags (id INT PRIMARY KEY, a INT, one BIT(1), b INT, ten BIT(10), c INT, wide BIT(63));
            INSERT INTO flags SELECT d, NULLIF(d % 2, 0), NULLIF(d % 3, 2), NULLIF(d % 3, 0), NULLIF(d * 113, 339), NULLIF(d % 4, 1), d << 59 FROM digit;
            SET @mode = @@sql_mode, sql_mode = '';
            CREATE TABLE due (id INT PRIMARY KEY, day DATE NOT NULL, code INT(4) ZEROFILL);
            INSERT INTO due VALUES (1, '0000-00-00', 10), (2, '2024-01-01', 11), (3, '0000-00-00', 12), (4, '2024-01-02', 13);
            SET sql_mode = @mode;
            CREATE VIEW takings AS SELECT CAST(sold_at AS DATE) AS day, price * 1.2 AS gross, state AS stage FROM sale WHERE id > 0;
            CREATE VIEW paid AS SELECT day AS paid_on, gross FROM takings WHERE stage = 'paid';
            CREATE ALGORITHM = TEMPTABLE VIEW rounded_thirds AS SELECT shop, price / 3 AS third FROM sale;
            CREATE VIEW thirds AS SELECT shop, price / 3 AS third FROM sale;
            """;

    private static Installation app;

    @BeforeAll
    static void archive() {
        app = new Installation("shapes")
                .load(SCHEMA)
                .configure(
                        "tables:\n  shapes.sale: {archive_when: sold_at < '2024-02-04'}\n  shapes.flags: {archive_when: id < 8}\n"
                                + "  shapes.due: {archive_when: id < 3}\n")
                .purge();
    }

    @AfterAll
    static void close() {
        app.close();
    }

    @Test
    void bitsThatFillNoWholeByteAreStagedExactly() {
        for (String options : List.of(Client.TEXT, Client.BINARY)) {
            app.pair(options)
                    .assertSameBy(
                            "stage",
                            "SELECT flags.*, id + 0 FROM flags\nSELECT one + 0, ten + 0, wide + 0, HEX(ten), LENGTH(ten) FROM flags\nSELECT id FROM flags WHERE one + 0 = 1");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "state, COUNT(*), SUM(price) FROM sale GROUP BY state WITH ROLLUP",
                "shop, tags, AVG(price) FROM sale GROUP BY 1, 2 WITH ROLLUP",
                "state AS s, tags, shop, COUNT(*) AS n FROM sale GROUP BY s, tags, shop WITH ROLLUP HAVING n > 11 OR s IS NULL",
                "COALESCE(state, 'all'), MAX(id) FROM sale GROUP BY state WITH ROLLUP LIMIT 1, 3",
                "town, UPPER(state), COUNT(*) FROM sale LEFT JOIN shop ON shop = shop_id GROUP BY town, state WITH ROLLUP",
                "* FROM (SELECT state, COUNT(*) AS n FROM sale GROUP BY state WITH ROLLUP) x WHERE n > 0",
                "state, GROUP_CONCAT(DISTINCT tags SEPARATOR '|') FROM sale GROUP BY state WITH ROLLUP",
                "s, COUNT(*) FROM (SELECT state AS s FROM sale) x GROUP BY s WITH ROLLUP"
            })
    void aRollupFollowsTheMembersOrder(String query) {
        for (String protocol : List.of(Client.TEXT, Client.BINARY)) {
            try (Pair pair = app.pair(protocol)) {
                Answer twin = pair.twin().ask("SELECT " + query);
                assertThat(twin.rows()).as(twin.message()).isNotEmpty();
                assertThat(pair.gateway().ask("SELECT " + query).differenceFrom(twin, true))
                        .isEmpty();
            }
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT DATE(s.t), SUM(s.x) FROM (SELECT sold_at AS t, price * 2 AS x FROM sale) s GROUP BY 1",
                "SELECT d, AVG(x), MIN(x), MAX(x), COUNT(x) FROM (SELECT DATE(sold_at) d, cents / 100 x FROM sale) s GROUP BY d ORDER BY d",
                "SELECT DATE(t) AS t, SUM(one) FROM (SELECT sold_at t, 1 AS one FROM sale WHERE shop = 1) s GROUP BY DATE(t) ORDER BY t DESC",
                "SELECT MONTH(day), SUM(gross) AS total FROM takings GROUP BY 1 HAVING total > 0 ORDER BY SUM(gross)",
                "SELECT paid_on, COUNT(*), AVG(gross) FROM paid WHERE paid_on > '2024-01-29' GROUP BY paid_on",
                "SELECT day, MAX(gross) FROM (SELECT * FROM takings) source GROUP BY source.day",
                "SELECT d, SUM(3 * cents) FROM (SELECT *, DATE_FORMAT(sold_at, '%Y-%m') AS d FROM sale) s GROUP BY d",
                "WITH s (t, p) AS (SELECT sold_at, price FROM sale) SELECT WEEK(t), SUM(p) FROM s GROUP BY 1",
                "SELECT DATE(sold_at), ROUND(AVG(price), 1), 100 * AVG(cents), COALESCE(AVG(cents), 0), AVG(price) a FROM sale GROUP BY 1 HAVING a > 1.5 ORDER BY a",
                "SELECT DATE(sold_at), SUM(weight), SQRT(AVG(weight)) FROM sale GROUP BY 1",
                "SELECT DISTINCT d FROM (SELECT DATE(sold_at + INTERVAL 1 DAY) AS d FROM sale) s",
                "SELECT town, SUM(s.p) FROM (SELECT shop AS k, price AS p FROM sale) s LEFT JOIN shop ON shop_id = s.k GROUP BY town"
            })
    void aChartOverRenamedAndComputedColumnsStagesTotals(String chart) {
        for (String protocol : List.of(Client.TEXT, Client.BINARY)) {
            try (Pair pair = app.pair(protocol)) {
                pair.assertSameBy("stage", chart);
                assertThat(pair.gateway().counter("staged_rows")).isBetween(1L, (long) ARCHIVED_DAYS);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {Client.TEXT, Client.BINARY})
    void defaultsComeFromTheTable(String protocol) {
        app.pair(protocol).assertSameBy("stage", """
                SELECT id, DEFAULT(shop), DEFAULT(s.state), DEFAULT(state) + 0, DEFAULT(price), DEFAULT(note), DEFAULT(tags) FROM sale s WHERE id < 3
                SELECT COUNT(*), SUM(price - DEFAULT(price)) FROM sale WHERE state = DEFAULT(state) AND note = DEFAULT(note)""");
    }

    @ParameterizedTest
    @ValueSource(strings = {Client.TEXT, Client.BINARY})
    void parenthesesDoNotHideAUse(String protocol) {
        try (Pair pair = app.pair(protocol)) {
            pair.assertSameBy("stage", """
                    SELECT id + 0 FROM due WHERE (day) IS NULL OR id + 0 = 4
                    SELECT id + 0 FROM due WHERE (id + 0 > 0 AND ISNULL(day))
                    SELECT id + 0 FROM due WHERE IF(day IS NULL, 1, 0) OR (day IS NULL) = 1 OR id + 0 = 4
                    SELECT id + 0 FROM due WHERE NOT (day IS NULL) OR id + 0 = 4
                    SELECT HEX((code)), CONCAT((code)) FROM due
                    SELECT id, FIND_IN_SET('m', (tags)) FROM sale WHERE id < 9
                    SELECT GROUP_CONCAT(state ORDER BY (1)) FROM sale WHERE id < 9""");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {Client.TEXT, Client.BINARY})
    void aPositionBehindAStarNamesItsColumn(String protocol) {
        try (Pair pair = app.pair(protocol)) {
            pair.assertSameBy("stage", """
                    SELECT *, id + 0 FROM sale ORDER BY 3 DESC, 1 LIMIT 300
                    SELECT shop.*, s.* FROM shop JOIN sale s ON s.shop = shop_id ORDER BY 6, 3
                    SELECT *, state AS s, id + 0 FROM sale ORDER BY 11, 1
                    SELECT * FROM (SELECT id AS shop_id, state FROM sale) x LEFT JOIN shop USING (shop_id) ORDER BY 2, 1
                    (SELECT * FROM sale ORDER BY id LIMIT 9) ORDER BY 3, 1""");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{ OJ shop LEFT OUTER JOIN sale ON id = shop_id }",
                "(shop LEFT JOIN sale ON id = shop_id)",
                "(shop JOIN sale ON id = shop_id) LEFT JOIN digit ON d = shop_id",
                "digit, (shop LEFT JOIN sale ON id = shop_id)",
                "(digit, shop) LEFT JOIN sale ON id = shop_id"
            })
    void bracketsThatLeaveTheJoinOrderAloneKeepTheJoinKeys(String tables) {
        try (Pair pair = app.pair(Client.TEXT)) {
            pair.assertSame("SELECT town, price FROM " + tables + " WHERE town = 'Bude'");
            assertThat(pair.gateway().counter("staged_rows")).isEqualTo(1);
        }
    }

    @Test
    void aDefaultThatDependsOnTheRowIsAnError() {
        assertThat(app.gateway().ask("SELECT DEFAULT(twice) FROM sale").message())
                .contains(Servers.isMySql() ? "default value expressions" : "near 'DEFAULT(twice)'");
    }

    @ParameterizedTest
    @ValueSource(strings = {Client.TEXT, Client.BINARY})
    void aColumnIsSeenAfterAnUnreservedWord(String protocol) {
        try (Pair pair = app.pair(protocol)) {
            pair.assertSame("""
                    SELECT DISTINCT SQL_NO_CACHE sold_at FROM sale WHERE DATE(sold_at) = '2024-01-30'
                    SELECT SQL_NO_CACHE state + 0 FROM sale
                    SELECT SQL_BUFFER_RESULT SQL_NO_CACHE (state) + 0 FROM sale
                    SELECT SQL_CACHE state + 0 FROM sale
                    SELECT UNIQUE state + 0 FROM sale
                    SELECT TRIM(LEADING sold_at FROM '2024-01-29 00:12:00!'), COUNT(*) FROM sale WHERE DATE(sold_at) = '2024-01-29' GROUP BY 1
                    SELECT MAX(TRIM(LEADING day FROM '1106')) FROM (SELECT shop AS day FROM sale) x
                    SELECT TRIM(BOTH state FROM 'newt') FROM sale""");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {Client.TEXT, Client.BINARY})
    void anEnumMeetsANumberAsItsNumber(String protocol) {
        try (Pair pair = app.pair(protocol)) {
            pair.assertSame("""
                    SELECT d FROM digit WHERE d <> ALL (SELECT state FROM sale WHERE state IS NOT NULL)
                    SELECT d FROM digit WHERE d = ALL (SELECT state FROM sale WHERE id = 2)
                    SELECT id FROM sale WHERE state IN (SELECT shop_id FROM shop)
                    SELECT id FROM sale WHERE state NOT IN (SELECT 'paid' FROM shop)
                    SELECT town FROM shop WHERE 'new' IN (SELECT * FROM (SELECT state FROM sale) x)
                    SELECT id FROM sale JOIN (SELECT 'paid' AS state) x USING (state)
                    SELECT id FROM sale WHERE state = CASE WHEN shop = 1 THEN 'new' ELSE 'paid' END
                    SELECT id FROM sale WHERE CASE WHEN shop = 1 THEN 'new' ELSE 'paid' END = state
                    SELECT id FROM sale WHERE CASE shop WHEN 1 THEN 1 ELSE 2 END = state AND state = CASE WHEN id > 9 THEN 2 END
                    SELECT id, CASE state WHEN 1 THEN CASE shop WHEN 0 THEN 'a' END WHEN 2 THEN 'b' END FROM sale
                    SELECT JSON_QUOTE(state) FROM sale
                    SELECT id FROM sale WHERE state MEMBER OF ('["new", 2]') -- error 1064 on MariaDB
                    SELECT +state, 1 + +state, -(+state), CONCAT(+tags) FROM sale
                    SELECT id, +state AS s FROM sale ORDER BY s, id
                    SELECT id FROM sale ORDER BY +state, id
                    SELECT s + 0 FROM (SELECT +state AS s FROM sale) x""");
            for (String condition : List.of("state = (?)", "state IN ((?))", "(+?) = state")) {
                for (Object value : List.of(2, "paid")) {
                    assertThat(pair.difference("SELECT id FROM sale WHERE " + condition, value))
                            .isEmpty();
                }
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {Client.TEXT, Client.BINARY})
    void theExtremeOfAnEnumKeepsItsOrderAndNumber(String protocol) {
        try (Pair pair = app.pair(protocol)) {
            pair.assertSame("""
                    SELECT cents FROM sale WHERE id < 9 GROUP BY cents ORDER BY MIN(state), 1
                    SELECT m + 0 FROM (SELECT MAX(state) m FROM sale) x
                    SELECT * FROM (SELECT cents, MAX(state) m FROM sale WHERE id < 9 GROUP BY cents) x ORDER BY m, cents
                    SELECT * FROM (SELECT cents, MAX(state) m FROM sale WHERE id < 9 GROUP BY cents) x ORDER BY 2, 1
                    SELECT MAX(state) + 0, MAX(state) = 2 FROM sale""");
            // Whether such a column is described as CHAR or VARCHAR depends on the server's plan.
            for (String query : List.of(
                    "SELECT cents, MIN(state) m FROM sale WHERE id < 9 GROUP BY cents ORDER BY 2, 1",
                    "SELECT cents, MAX(DISTINCT tags) m FROM sale WHERE id < 9 GROUP BY cents ORDER BY m DESC, 1",
                    "SELECT cents, MIN(state) m FROM sale WHERE id < 9 GROUP BY cents HAVING m = 'paid' ORDER BY 1")) {
                assertThat(pair.gateway().rows(query))
                        .isNotEmpty()
                        .isEqualTo(pair.twin().rows(query));
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {Client.TEXT, Client.BINARY})
    void anAverageReadAsADoubleKeepsItsDigits(String protocol) {
        try (Pair pair = app.pair(protocol)) {
            pair.assertSame("""
                    SELECT CAST(AVG(shop) AS DOUBLE) FROM sale WHERE id < 997
                    SELECT SQRT(AVG(shop)) FROM sale WHERE id < 997
                    SELECT AVG(shop) * AVG(weight) FROM sale WHERE id < 997
                    SELECT (AVG(shop + cents)) + 0e0 FROM sale WHERE id < 997 AND id <> 5
                    SELECT AVG(shop) a FROM sale WHERE id < 997 HAVING a = 996e0 / 997""");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {Client.TEXT, Client.BINARY})
    void aComputedColumnKeepsItsMeaningInTheOuterBlock(String protocol) {
        try (Pair pair = app.pair(protocol)) {
            pair.assertSame("""
                    SELECT GROUP_CONCAT(id ORDER BY prio, id DESC) FROM (SELECT 1 prio, id FROM sale WHERE id < 9) x
                    SELECT JSON_ARRAYAGG(a) FROM (SELECT shop > 1 a FROM sale WHERE id = 2) x
                    SELECT DISTINCT JSON_OBJECT('a', a) FROM (SELECT shop > 1 a FROM sale) x
                    SELECT DISTINCT a FROM (SELECT shop * 2 a FROM sale) x ORDER BY a IS NULL, a
                    SELECT SUM(third) FROM rounded_thirds
                    SELECT third * 3 FROM rounded_thirds
                    SELECT SUM(third) FROM thirds""");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "d FROM digit WHERE d IN (SELECT state FROM sale UNION SELECT state FROM sale)",
                "d FROM digit WHERE d IN (SELECT * FROM (SELECT state FROM sale) x)",
                "d FROM digit WHERE d > ANY (SELECT state FROM sale)",
                "id FROM sale JOIN (SELECT 2 AS state) x USING (state)",
                "id FROM sale NATURAL JOIN (SELECT 2 AS state) x",
                "id FROM sale WHERE state <> ALL (SELECT shop_id FROM shop)",
                "id FROM sale WHERE state NOT IN (SELECT shop_id FROM shop)",
                "id FROM sale WHERE state IN (SELECT shop_id FROM shop) OR id = 0",
                "id FROM sale WHERE (state, id) IN (SELECT 2, 2)",
                "cents, MIN(state) m FROM sale GROUP BY cents HAVING m = 2",
                "MIN(state) + 0 FROM sale GROUP BY cents",
                "m FROM (SELECT MIN(state) m FROM sale GROUP BY cents) x WHERE m = 2"
            })
    void anEnumWhoseNumberIsOutOfReachIsRefused(String query) {
        try (Pair pair = app.pair(Client.TEXT)) {
            assertThat(pair.twin().ask("SELECT " + query).error()).isZero();
            assertThat(pair.gateway().ask("SELECT " + query).message()).contains("this use of ENUM column state");
        }
    }
}
