package io.coldgate.gateway.e2e.views;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.gateway.config.MonitorSettings;
import io.coldgate.gateway.monitor.Monitor;
import io.coldgate.gateway.server.GatewayService;
import io.coldgate.gateway.testing.BinlogServer;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Servers;
import io.coldgate.gateway.testing.Snapshot;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Views over an archived table and hot ones, in one installation whose gateway keeps running. */
@Tag("mysql")
class ViewsTest {
    private static final String TABLES =
            "tables: {seen.action_log: {archive_when: created_at < '2025-07-01', tenant: base_id, file_rows: 400}}\n";

    private static final String SHOP = """
            CREATE TABLE region (id INT PRIMARY KEY, name VARCHAR(20));
            CREATE TABLE customer (id INT PRIMARY KEY, region_id INT, name VARCHAR(20) CHARACTER SET latin1, note TEXT);
            CREATE TABLE orders (id INT UNSIGNED PRIMARY KEY, customer_id INT, weight FLOAT, flags BIT(9));
            CREATE TABLE item (id INT PRIMARY KEY, order_id INT UNSIGNED, price DECIMAL(8, 2),
              FOREIGN KEY (order_id) REFERENCES orders (id) ON DELETE CASCADE ON UPDATE CASCADE);
            INSERT INTO region VALUES (1, 'north'), (2, 'south');
            INSERT INTO customer VALUES (1, 1, 'Zoë', ''), (2, 2, 'O''Neil\\\\', ''), (3, NULL, NULL, '');
            INSERT INTO orders VALUES (1, 1, 1.2345678, 257), (2, 1, NULL, 0), (3, 2, 3, NULL), (4000000000, 9, 4, 1);
            INSERT INTO item VALUES (1, 1, 1.5), (2, 1, 2), (3, 3, 7), (4, 4000000000, 1);
            CREATE TABLE shelf (id INT PRIMARY KEY, name VARCHAR(9));
            CREATE TABLE book (id INT PRIMARY KEY, shelf_id INT, pages INT, FOREIGN KEY (shelf_id) REFERENCES shelf (id) ON DELETE CASCADE);
            INSERT INTO shelf VALUES (1, 'upper'), (2, 'lower');
            INSERT INTO book VALUES (1, 1, 100), (2, 1, 100), (3, 2, 100);
            CREATE TABLE odd (id INT PRIMARY KEY, word VARCHAR(9) COLLATE utf8mb4_general_ci, day DATE, span TIME(3), at TIMESTAMP(2) NULL,
              kind ENUM('b', 'a', '1'), raw BINARY(3), y YEAR, tiny TINYINT UNSIGNED, doc JSON);
            """;

    private static final String VIEWS = BinlogServer.views(
            "seen.daily",
            "base_id, day",
            "SELECT base_id, DATE(created_at) AS day, COUNT(*) AS n, SUM(cost) AS cost FROM action_log GROUP BY 1, 2",
            "seen.by_plan",
            "plan, month",
            "SELECT b.plan, DATE_FORMAT(l.created_at, '%Y-%m') AS month, COUNT(*) AS n FROM action_log l JOIN bases b USING (base_id) GROUP BY b.plan, month",
            "seen.base_page",
            "base_id",
            """
            SELECT b.base_id, b.name, (SELECT MAX(l.id) FROM action_log l WHERE l.base_id = b.base_id AND l.action = 'undo') AS last_undo
            FROM bases b WHERE b.plan = 'team'""",
            "seen.order_page",
            "id",
            """
            SELECT o.id, o.weight, o.flags + 0 AS flags, c.name, r.name AS region,
              (SELECT GROUP_CONCAT(i.price ORDER BY i.id) FROM item i WHERE i.order_id = o.id) AS prices
            FROM orders o LEFT JOIN customer c ON c.id = o.customer_id LEFT JOIN region r ON r.id = c.region_id""",
            "seen.takings",
            "order_id",
            "SELECT order_id, SUM(price) AS total FROM item GROUP BY order_id HAVING total > 1",
            "seen.oddities",
            "day, span, hour, kind, raw, y, tiny, tag",
            """
            SELECT day, span, DATE_FORMAT(at, '%Y-%m-%d %H') AS hour, kind, raw, y, tiny, CAST(JSON_EXTRACT(doc, '$.t') AS SIGNED) AS tag, COUNT(*) AS n
            FROM odd GROUP BY 1, 2, 3, 4, 5, 6, 7, 8""",
            "seen.book_page",
            "id",
            "SELECT b.id, s.name FROM book b JOIN shelf s ON s.id = b.shelf_id",
            "seen.sevenths",
            "share",
            "SELECT tiny / 7 AS share, COUNT(*) AS n FROM odd GROUP BY 1",
            "seen.words",
            "word",
            "SELECT word, COUNT(*) AS n FROM odd GROUP BY word");

    private static Installation app;
    private static GatewayService service;
    private static Client gateway;
    private static Client direct;
    private static Client twin;

    @BeforeAll
    static void start() {
        app = new Installation(BinlogServer.server(), "seen")
                .loadHistory(1500)
                .load(SHOP)
                .configure(TABLES + VIEWS)
                .purge();
        service = app.keep(BinlogServer.serve(app));
        gateway = app.gateway(service.address("main").getPort(), Client.TEXT);
        direct = app.direct();
        twin = app.twin(Client.TEXT);
        assertFresh();
    }

    @AfterAll
    static void stop() {
        app.close();
    }

    private static void assertFresh() {
        BinlogServer.awaitFresh(gateway);
        BinlogServer.assertEqualToTwin(app.configuration(), direct, twin);
    }

    private static void write(Client server, String... statements) {
        server.run(statements);
        twin.run(statements);
    }

    private static long count(String column, String views) {
        return Long.parseLong(
                gateway.value("SELECT SUM(" + column + ") FROM coldgate.views WHERE table_name LIKE ?", views));
    }

    @Test
    void writesReachTheirKeysAloneWithoutAReconcile() {
        long reconciles = count("reconciles", "%");
        long keys = count("refreshed_keys", "daily");
        write(
                gateway,
                "UPDATE action_log SET cost = 9, created_at = '2022-02-02 23:59:59.999', action = 'undo' WHERE id = 5",
                "DELETE FROM action_log WHERE id = 6",
                "UPDATE action_log SET payload = NULL WHERE id = 7",
                "UPDATE bases SET plan = 'team', name = 'renamed' WHERE base_id = 'appcfcd208495d565'");
        write(
                direct,
                "INSERT INTO action_log VALUES (5000, 'appcfcd208495d565', 1, 1, 'undo', 'r1', 1, '2023-03-01', NULL)",
                "UPDATE region SET name = 'nord' WHERE id = 1",
                "UPDATE customer SET id = 9 WHERE id = 2",
                "INSERT INTO item VALUES (9, 4000000000, 5)");
        assertFresh();

        assertThat(count("refreshed_keys", "daily") - keys).isEqualTo(4);
        assertThat(count("reconciles", "%")).isEqualTo(reconciles);
        assertThat(direct.value("SELECT v.weight = o.weight FROM order_page v JOIN orders o USING (id) WHERE id = 1"))
                .isEqualTo("1");
        assertThat(service.meters().scrape())
                .contains(
                        "coldgate_view_lag_seconds{shard=\"main\",view=\"seen.daily\"}",
                        "coldgate_view_refreshed_keys_total");
    }

    @Test
    void theStatusPageShowsTheLag() throws IOException {
        try (Monitor monitor = new Monitor(
                        service,
                        new MonitorSettings(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), true));
                InputStream page = URI.create(monitor.url()).toURL().openStream()) {
            assertThat(new String(page.readAllBytes(), UTF_8)).containsPattern("(?s)seen\\.daily.*\\d s behind");
        }
    }

    @Test
    void keysOfEveryTypeAreFoundFromTheirImages() {
        long reconciles = count("reconciles", "%");
        write(direct, """
                INSERT INTO odd VALUES (1, 'e', '0000-00-00', '-838:59:58.001', '2024-03-31 01:59:59.99', '1', 'a', 0, 255, '{"t": 5}'),
                (2, 'e', '2019-02-00', '00:00:00.5', NULL, 'a', x'00ff00', 2155, 0, '{}'), (3, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
                (4, 'x''\\\\', '1000-01-01', '-00:00:00.5', '0000-00-00 00:00:00', 'b', '', 1901, 128, '{"t": -1}')""");
        assertFresh();
        write(
                direct,
                "UPDATE odd SET word = 'É' WHERE id <= 2",
                "UPDATE odd SET tiny = 7 WHERE id = 4",
                "DELETE FROM odd WHERE id = 3");
        assertFresh();
        write(direct, "INSERT INTO odd (id, word) VALUES (5, 'e ')");
        BinlogServer.awaitFresh(gateway);

        assertThat(direct.rows("SELECT n FROM words WHERE word = 'e'")).containsExactly(List.of("3"));
        assertThat(gateway.value("SELECT COLDGATE_VALIDATE('words')")).isEqualTo("0");
        write(direct, "DELETE FROM odd WHERE id IN (1, 2, 5)");
        assertFresh();
        assertThat(count("reconciles", "%")).isEqualTo(reconciles);
    }

    @Test
    void rowsThatOnlyChangeTierCostNothing() {
        BinlogServer.awaitFresh(gateway);
        String work = "SELECT table_name, changes, refreshed_keys, reconciles FROM coldgate.views";
        List<List<String>> before = gateway.rows(work);
        gateway.run("BEGIN", "SELECT id FROM action_log WHERE id BETWEEN 100 AND 700 FOR UPDATE", "COMMIT");
        app.coldgate("restore", "action_log", "--where", "id BETWEEN 800 AND 900")
                .succeeded();
        assertThat(direct.value("SELECT COUNT(*) FROM action_log WHERE id BETWEEN 100 AND 900"))
                .isEqualTo("702");
        app.coldgate("release").succeeded();
        app.coldgate("archive", "--purge").succeeded();
        assertThat(app.coldgate("compact").succeeded().out()).contains("rewrote");
        app.coldgate("reclaim").succeeded();
        assertFresh();

        assertThat(direct.value("SELECT COUNT(*) FROM action_log WHERE id BETWEEN 100 AND 900"))
                .isEqualTo("0");
        assertThat(gateway.rows(work)).isEqualTo(before);
    }

    @Test
    @Tag("slow")
    void rowsThatNeverPassThroughMySqlReachTheViews() throws IOException {
        long others = count("reconciles", "order_page");
        Path file = Files.writeString(
                app.file().resolveSibling("old.csv"),
                "id,base_id,record_id,action,request_id,cost,created_at\n6000,loaded,1,undo,l1,3,2021-01-01\n");
        assertThat(app.coldgate("load", "action_log", file.toString())
                        .succeeded()
                        .out())
                .contains("1 archived");
        twin.run("INSERT INTO action_log VALUES (6000, 'loaded', 1, NULL, 'undo', 'l1', 3, '2021-01-01', NULL)");
        assertFresh();

        twin.run("INSERT INTO action_log VALUES (6001, 'imported', 1, NULL, 'undo', 'i1', 4, '2021-01-02', NULL)");
        Snapshot export = new Snapshot(app.file().resolveSibling("export"), app.twin(Client.TEXT))
                .table("action_log", "action_log WHERE id = 6001", 10);
        app.coldgate("import-export", "--already-deleted", "--acknowledge=json", export.uri(), "action_log")
                .succeeded();
        assertFresh();

        app.coldgate("erase", "action_log", "--where", "id BETWEEN 20 AND 60", "--yes")
                .succeeded();
        twin.run("DELETE FROM action_log WHERE id BETWEEN 20 AND 60");
        BinlogServer.assertEqualToTwin(app.configuration(), direct, twin);
        assertThat(count("reconciles", "order_page")).isEqualTo(others);
    }

    @Test
    void aCascadeIsFollowedFromItsParentOrElseReconciled() {
        long joined = count("reconciles", "order_page");
        write(
                direct,
                "UPDATE orders SET id = 30 WHERE id = 3",
                "INSERT INTO orders (id) VALUES (50)",
                "INSERT INTO item VALUES (50, 50, 5)");
        assertFresh();
        write(direct, "DELETE FROM orders WHERE id = 50", "DELETE FROM shelf WHERE id = 1");
        assertFresh();

        assertThat(count("reconciles", "order_page")).isEqualTo(joined);
    }

    @Test
    void changesWithoutRowImagesAreReconciled() {
        write(direct, "INSERT INTO odd (id, word) VALUES (20, 'gone')");
        assertFresh();
        write(
                direct,
                "TRUNCATE odd",
                "ALTER TABLE customer ADD COLUMN first INT FIRST",
                "UPDATE customer SET name = 'moved' WHERE id = 1");
        Client unusual = app.direct();
        unusual.run("SET binlog_row_image = 'MINIMAL'");
        write(unusual, "UPDATE action_log SET cost = 77 WHERE id = 1499");
        unusual.run("SET binlog_format = 'STATEMENT'");
        write(unusual, "UPDATE item SET price = 8 WHERE id = 2");
        assertFresh();
    }

    @Test
    void preparedAndCompressedTransactionsCountWhenTheyCommit() {
        long reconciles = count("reconciles", "%");
        Client other = app.direct();
        if (Servers.isMySql()) {
            other.run("SET binlog_transaction_compression = ON");
        }
        write(
                other,
                "INSERT INTO odd (id, word, day) VALUES (30, 'packed', '2019-01-01'), (31, 'packed', NULL), (32, 'packed', NULL)");
        String insert = "INSERT INTO odd (id, word) VALUES (33, 'two-phase')";
        other.run("XA START 'x'", insert, "XA END 'x'", "XA PREPARE 'x'");
        assertFresh();
        other.run("XA COMMIT 'x'");
        twin.run(insert);
        assertFresh();

        assertThat(count("reconciles", "%")).isEqualTo(reconciles);
    }

    @Test
    void differencesAreReportedAndRepaired() {
        Client unlogged = app.direct();
        unlogged.run(
                "SET sql_log_bin = 0",
                "DELETE FROM daily ORDER BY base_id DESC LIMIT 1",
                "UPDATE daily SET n = 99 ORDER BY base_id LIMIT 2",
                "INSERT INTO daily VALUES ('nobody', NULL, 1, 1)");

        assertThat(gateway.value("SELECT COLDGATE_VALIDATE('seen.daily')")).isEqualTo("4");
        assertThat(
                        gateway.rows(
                                "SELECT problem, MAX(`key`) = 'nobody, NULL', COUNT(source_hash), COUNT(archive_hash) FROM COLDGATE_DIFF('daily') GROUP BY 1 ORDER BY 1"))
                .containsExactly(
                        List.of("changed", "0", "2", "2"),
                        List.of("extra", "1", "0", "1"),
                        List.of("missing", "0", "1", "0"));
        assertThat(app.coldgate("reconcile", "daily").succeeded().out()).contains("seen.daily: repaired 4 rows");
        assertThat(gateway.value("SELECT COLDGATE_VALIDATE('seen.daily')")).isEqualTo("0");

        unlogged.run(
                "DELETE FROM daily",
                "UPDATE _coldgate_views SET asked = asked + 1, sweeping = asked, swept_to = '0 AND FALSE' WHERE name = 'daily'");
        gateway.run("DELETE FROM by_plan", "DROP TABLE takings");
        assertFresh();
    }

    @Test
    void aViewShowsOnlyToThoseWhoMayReadIt() {
        direct.run("CREATE TABLE Order_Page (id INT)");
        app.account("viewer", "BY PASSWORD", "SELECT ON seen.daily", "SELECT ON seen.Order_Page");
        try (Client viewer = new Client(service.address("main").getPort(), "seen", "viewer", "viewer", "")) {
            assertThat(viewer.rows("SELECT table_name FROM coldgate.views")).containsExactly(List.of("daily"));
            assertThat(viewer.rows("SELECT shard, table_name FROM coldgate.all_views"))
                    .containsExactly(List.of("main", "daily"));
            assertThat(viewer.ask("SELECT * FROM COLDGATE_DIFF('order_page')").error())
                    .isEqualTo(1142);
            assertThat(viewer.ask("SELECT * FROM COLDGATE_DIFF('Order_Page')").message())
                    .contains("has not been copied");
        }
    }
}
