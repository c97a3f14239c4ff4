package io.coldgate.gateway.e2e.monitoring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.error.ConfigurationException;
import io.coldgate.core.table.TableName;
import io.coldgate.gateway.config.MonitorSettings;
import io.coldgate.gateway.demo.LocalServer;
import io.coldgate.gateway.monitor.Monitor;
import io.coldgate.gateway.server.GatewayService;
import io.coldgate.gateway.testing.BinlogServer;
import io.coldgate.gateway.testing.Browser;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.MonitoredGateway;
import io.coldgate.gateway.testing.Program;
import io.coldgate.gateway.testing.Servers;
import io.coldgate.gateway.testing.WatchedStore;
import io.coldgate.plan.model.Optimisation;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Files;
import java.util.EnumSet;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The status page, metrics and health of a gateway with one shard up and one down. */
class MonitorTest {
    private static final TableName ODD = new TableName("watched", "<img src=x>\"'`{{now}}&amp;\\");
    private static final String TABLES = """
            tables:
              watched.events: {archive_when: "id <= 1500 AND tenant <> 'private condition'", tenant: tenant, file_rows: 500}
              watched.waiting: {archive_when: id <= 1500}
              '%s': {archive_when: id <= 1500}
            """.formatted(ODD.sql().replace("'", "''"));
    private static final MonitorSettings ANY_PORT =
            new MonitorSettings(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), true);

    private static Installation app;
    private static GatewayService service;
    private static Monitor monitor;
    private static Client locking;
    private static double rowBytesBefore;
    private static CompletableFuture<Program> waitingPurge;

    private record Reply(int status, String head, String body) {}

    @BeforeAll
    static void install() {
        app = new Installation("watched")
                .source("""
                        CREATE TABLE events (id INT PRIMARY KEY, tenant VARCHAR(30), note TEXT);
                        INSERT INTO events WITH RECURSIVE s (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM s WHERE n < 49)
                            SELECT a.n * 40 + b.n + 1, CONCAT('private tenant ', a.n), REPEAT('private note ', 40) FROM s a JOIN s b ON b.n < 40;
                        CREATE TABLE waiting LIKE events; INSERT INTO waiting SELECT * FROM events;
                        CREATE TABLE %1$s LIKE events; INSERT INTO %1$s SELECT * FROM events;
                        ANALYZE TABLE events, waiting, %1$s;
                        """.formatted(ODD.sql()))
                .configure("  gone: {host: 127.0.0.1, port: %d, user: coldgate, password: private password}\n"
                                .formatted(LocalServer.freePort())
                        + "purge: {batch_rows: 100}\n" + TABLES);
        service = serve(new WatchedStore());
        monitor = app.keep(new Monitor(service, ANY_PORT, MonitoredGateway.PAGE_MAX_AGE));
        locking = app.direct();
        rowBytesBefore = Double.parseDouble(
                locking.value(
                        "SELECT DATA_LENGTH / TABLE_ROWS FROM information_schema.TABLES WHERE TABLE_SCHEMA = 'watched' AND TABLE_NAME = 'events'"));
        locking.run("BEGIN");
        locking.rows("SELECT id FROM waiting WHERE id = 550 FOR UPDATE");
        waitingPurge = Installation.background(() -> onMain("archive", "--purge", "waiting"));
        CompletableFuture<Program> odd = Installation.background(() -> onMain("archive", ODD.sql()));
        onMain("archive", "--purge", "events").succeeded();
        odd.join().succeeded();
        Client client = app.gateway(service.address("main").getPort(), Client.TEXT);
        client.run("DELETE FROM events WHERE id <= 7");
        client.rows("SELECT note FROM events WHERE id = 600");
        client.rows("SELECT note FROM events WHERE id = 601");
        onMain("validate", "events").succeeded();
        app.direct().run("UPDATE " + ODD.sql() + " SET note = 'private change' WHERE id IN (5, 6)");
        assertThat(onMain("validate", ODD.sql()).status()).isOne();
    }

    @AfterAll
    static void close() {
        locking.run("ROLLBACK");
        waitingPurge.join().succeeded();
        app.close();
    }

    private static GatewayService serve(WatchedStore store) {
        return app.keep(new GatewayService(
                app.configuration(),
                store.around(app.keep(app.configuration().openStore())),
                EnumSet.allOf(Optimisation.class)));
    }

    private static Program onMain(String... words) {
        return app.coldgate(
                Stream.concat(Stream.of(words), Stream.of("--shard", "main")).toArray(String[]::new));
    }

    private static Reply request(Monitor to, String line, String host) {
        try (Socket socket = new Socket("127.0.0.1", URI.create(to.url()).getPort())) {
            socket.getOutputStream()
                    .write((line + " HTTP/1.1\r\nHost: " + host + "\r\nConnection: close\r\n\r\n").getBytes(UTF_8));
            String[] parts = new String(socket.getInputStream().readAllBytes(), UTF_8).split("\r\n\r\n", 2);
            return new Reply(Integer.parseInt(parts[0].substring(9, 12)), parts[0], parts[1]);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Reply get(Monitor from, String path) {
        return request(from, "GET " + path, "localhost");
    }

    private static String text(String html) {
        return html.replaceAll("(?s)<style>.*</style>|<[^>]*>", " ").replaceAll("\\s+", " ");
    }

    private static void awaitPage(Monitor from, String... words) {
        AtomicReference<String> page = new AtomicReference<>();
        assertThatCode(() -> Servers.await(
                        "the page",
                        () -> Stream.of(words)
                                .allMatch(page.updateAndGet(
                                        old -> text(get(from, "/").body()))::contains)))
                .as(() -> List.of(words) + " in " + page)
                .doesNotThrowAnyException();
    }

    private static double sample(String metrics, String series) {
        return metrics.lines()
                .filter(line -> line.startsWith("coldgate_" + series + " "))
                .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' '))))
                .findFirst()
                .orElseThrow(() -> new AssertionError("no " + series + " in " + metrics));
    }

    @Test
    void aBrowserShowsTheTablesAndWhatNeedsAttentionWithNamesAsText() {
        awaitPage(monitor, "Paused", "500 of 1,500", "2 differences", "Clean", "3 things need attention");

        String document = Browser.document(monitor.url());

        assertThat(text(document))
                .contains(
                        "3 things need attention",
                        "The writer of shard gone Down cannot reach MySQL",
                        "without 1 shard",
                        "The job of watched.waiting on main Paused Waiting, as another transaction",
                        "500 of 1,500 rows purged",
                        "1,493 rows in 3 files",
                        "Done 1,500 rows purged",
                        "Clean 1,500 rows checked",
                        "Copied 1,500 rows to purge",
                        "The validation of watched.&lt;img src=x&gt;\"'`{{now}}&amp;amp;\\ on main 2 differences")
                .containsPattern("Files \\d+% [1-9]\\d* by range")
                .containsPattern("Memory [1-9]\\d*%");
        assertThat(document)
                .contains("<polyline class=\"hot\" points=\"0.0,", "width: 33%")
                .doesNotContain(
                        "<img", "<script", "private", Servers.SERVICE_PASSWORD, "http://", "https://", "url(", "NaN");
    }

    @Test
    void metricsAgreeWithTheStatusCommandAndLeakNothing() throws IOException {
        awaitPage(monitor, "Paused", "500 of 1,500", "2 differences", "Clean", "3 things need attention");

        String metrics = get(monitor, "/metrics").body();

        String events = "{schema=\"watched\",shard=\"main\",table=\"events\"}";
        JsonNode status = new ObjectMapper()
                .readTree(onMain("status", "events", "--json").out())
                .at("/results/0");
        for (String figure : List.of("archived_rows", "copied_rows", "archive_bytes", "files")) {
            assertThat(sample(metrics, "table_" + figure + events))
                    .as(figure)
                    .isEqualTo(status.get(figure).doubleValue());
        }
        assertThat(sample(metrics, "table_archived_rows" + events)).isEqualTo(1493);
        // The pages that the purge has emptied must not count as the size of the rows that are left.
        double rowBytes = (sample(metrics, "table_monthly_saving_dollars" + events) * (1 << 30)
                        + status.get("archive_bytes").doubleValue() * 0.023)
                / 0.115
                / 1493;
        assertThat(rowBytes).isCloseTo(rowBytesBefore, withinPercentage(20));
        assertThat(sample(metrics, "job_paused" + events)).isZero();
        assertThat(sample(metrics, "job_paused" + events.replace("events", "waiting")))
                .isOne();
        assertThat(sample(
                        metrics,
                        "validation_differences" + events.replace("events", "<img src=x>\\\"'`{{now}}&amp;\\\\")))
                .isEqualTo(2);
        assertThat(sample(metrics, "cache_hits_total{cache=\"memory\"}")).isPositive();
        assertThat(metrics)
                .containsPattern("coldgate_server_up\\{.*shard=\"gone\"} 0")
                .containsPattern("coldgate_server_up\\{.*shard=\"main\"} 1")
                .contains("jvm_memory_used_bytes")
                .doesNotContain("private", Servers.SERVICE_PASSWORD);
        String manual = Files.readString(Servers.HOME.resolve("docs/operations.md"));
        assertThat(metrics.lines()
                        .filter(line ->
                                line.matches("# TYPE coldgate_(table|job|validation|cache|server|store|direct)_.*"))
                        .map(line -> line.split(" ")[2]))
                .isNotEmpty()
                .allMatch(
                        name -> manual.contains("`" + name.substring("coldgate_".length()) + "`"), "is in the manual");
    }

    @Test
    void anotherGatewayHasTheHistoryOutlastsTheStoreAndIsNotReadyOnceItDrains() {
        WatchedStore store = new WatchedStore();
        GatewayService second = serve(store);
        try (Monitor later = new Monitor(second, ANY_PORT)) {
            awaitPage(later, "Clean");
            // The archive's line starts from nothing, which only the first `archive` saw.
            assertThat(get(later, "/").body())
                    .containsPattern(
                            "(?s)<h3>watched.events</h3>((?!<h3>).)*<polyline class=\"archive\" points=\"0.0,100.0 ");

            store.beforeRead(key -> {
                throw new ColdgateException("the store is away");
            });
            awaitPage(later, "The store Failing", "the store is away", "1,493 rows", "Clean");

            assertThat(get(later, "/ready").status()).isEqualTo(200);
            second.drain(() -> true);
            assertThat(get(later, "/ready"))
                    .extracting(Reply::status, Reply::body)
                    .containsExactly(503, "stopping\n");
            assertThat(get(later, "/health").status()).isEqualTo(200);
        }
    }

    @Test
    void refusesForeignHostsAndAnythingButReading() {
        for (String host : List.of("example.com", "localhost.example.com", "127.0.0.1.example.com:80")) {
            assertThat(request(monitor, "GET /", host).status()).as(host).isEqualTo(403);
        }
        for (String host : List.of("127.0.0.1:8080", "LOCALHOST", "[::1]:9307")) {
            assertThat(request(monitor, "GET /health", host).status()).as(host).isEqualTo(200);
        }
        assertThat(request(monitor, "POST /", "localhost").status()).isEqualTo(405);
        assertThat(get(monitor, "/../status.html").status()).isEqualTo(404);
        Reply head = request(monitor, "HEAD /", "localhost");
        assertThat(head.head()).contains(" 200 ", "default-src 'none'");
        assertThat(head.body()).isEmpty();
    }

    @Test
    void aTakenPortIsAnErrorOnlyIfItWasChosen() {
        InetSocketAddress taken = new InetSocketAddress(
                InetAddress.getLoopbackAddress(), URI.create(monitor.url()).getPort());
        assertThatThrownBy(() -> new Monitor(service, new MonitorSettings(taken, true)))
                .isInstanceOf(ConfigurationException.class)
                .hasMessageContaining("change `monitor`");
        try (Monitor moved = new Monitor(serve(new WatchedStore()), new MonitorSettings(taken, false))) {
            assertThat(moved.url()).startsWith("http://127.0.0.1:").isNotEqualTo(monitor.url());
            assertThat(get(moved, "/health").body()).isEqualTo("ok\n");
        }
    }

    @Test
    void checkListsDirectClientsAndNotThoseOfAGatewayOnTheSameHost() throws IOException {
        app.account("mixed", "BY PASSWORD", "SELECT ON watched.*");
        app.account("moved", "BY PASSWORD", "SELECT ON watched.*");
        int direct = Servers.main().admin().port();
        int gateway = service.address("main").getPort();
        List<Client> mixed = IntStream.of(direct, direct, gateway)
                .mapToObj(port -> app.keep(new Client(port, "watched", "mixed", "mixed", Client.TEXT)))
                .toList();
        Client moved = app.keep(new Client(gateway, "watched", "moved", "moved", Client.TEXT));
        String holder =
                "SELECT COALESCE(IS_USED_LOCK('coldgate session " + moved.value("SELECT CONNECTION_ID()") + "'), 0)";
        Client admin = app.direct();
        Servers.await("the session's mark", () -> !admin.value(holder).equals("0"));
        String killed = admin.value(holder);
        admin.run("KILL " + killed);
        Servers.await(
                "the mark on a new connection", () -> !List.of("0", killed).contains(admin.value(holder)));

        assertThat(onMain("check", "events").succeeded().out())
                .containsPattern("mixed@127.0.0.1 +2 +using watched")
                .doesNotContain("moved@", "coldgate@");
        assertThat(new ObjectMapper()
                        .readTree(onMain("check", "events", "--json").out())
                        .at("/shards/0/direct/0/clients")
                        .toString())
                .contains("{\"user\":\"mixed\",\"host\":\"127.0.0.1\",\"schema\":\"watched\",\"connections\":2}");
        // They would need attention on the page that other tests read.
        mixed.forEach(Client::close);
    }

    @Test
    void aLostCatalogNeedsAttention() {
        try (Installation lost = new Installation("forgotten")
                .source("CREATE TABLE t (id INT PRIMARY KEY) SELECT 1 AS id")
                .configure("tables: {forgotten.t: {archive_when: id > 0}}")
                .purge()) {
            Client direct = lost.direct();
            direct.rows("SHOW TABLES LIKE '\\_coldgate%'").forEach(table -> direct.run("DROP TABLE " + table.get(0)));
            Monitor watching = lost.keep(new Monitor(lost.keep(BinlogServer.serve(lost)), ANY_PORT));

            awaitPage(watching, "Refusing statements", "coldgate rebuild forgotten.t");
            assertThat(get(watching, "/metrics").body())
                    .containsPattern("coldgate_server_lost_tables\\S+ 1.0")
                    .doesNotContain("table=\"t\"");
        }
    }
}
