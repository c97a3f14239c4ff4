package io.coldgate.gateway;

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
              note VARCHAR(9) DEFAULT 'none', twice INT DEFAULT (shop * 2));
            INSERT INTO sale (id, shop, state, tags, price, cents, sold_at)
              SELECT n, n % 3, NULLIF(n % 4, 0), n % 7, IF(n % 11 = 0, NULL, n * 0.37), n * 13, '2024-01-29' + INTERVAL n * 12 MINUTE
              FROM (SELECT a.d * 100 + b.d * 10 + c.d AS n FROM digit a, digit b, digit c) numbers;
            CREATE VIEW takings AS SELECT CAST(sold_at AS DATE) AS day, price * 1.2 AS gross, state AS stage FROM sale WHERE id > 0;
            CREATE VIEW paid AS SELECT day AS paid_on, gross FROM takings WHERE stage = 'paid';
            """;

    private static Installation app;

    @BeforeAll
    static void archive() {
        app = new Installation("shapes")
                .load(SCHEMA)
                .configure("tables:\n  shapes.sale: {archive_when: sold_at < '2024-02-04'}\n")
                .purge();
    }

    @AfterAll
    static void close() {
        app.close();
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

    @Test
    void aDefaultThatDependsOnTheRowIsAnError() {
        assertThat(app.gateway().ask("SELECT DEFAULT(twice) FROM sale").message())
                .contains(Servers.isMySql() ? "default value expressions" : "near 'DEFAULT(twice)'");
    }
}
