package io.coldgate.gateway.e2e.shards;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.coldgate.gateway.cli.Main;
import io.coldgate.gateway.server.Endpoint;
import io.coldgate.gateway.server.GatewayService;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Pair;
import io.coldgate.gateway.testing.Program;
import io.coldgate.gateway.testing.Servers;
import io.coldgate.gateway.testing.ThreeShards;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** One gateway and one command over three servers and a replica. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class ShardsTest {
    private static final String QUERIES = """
            SELECT * FROM events ORDER BY id
            SELECT * FROM events WHERE id = 42
            SELECT tenant, COUNT(*), SUM(cost) FROM events GROUP BY tenant ORDER BY tenant
            SELECT MONTH(at), MAX(LENGTH(note)) FROM events WHERE tenant = 'NOMAD' GROUP BY 1 ORDER BY 1
            """;
    private static final String OPERATORS = "operators: [admin@127.0.0.1, junior@127.0.0.1]\n";

    private static ThreeShards fleet;
    private static GatewayService gateway;
    private static Program archived;
    private static Client operator;

    @BeforeAll
    static void archive() {
        fleet = new ThreeShards();
        archived = fleet.coldgate("archive", "--purge").succeeded();
        fleet.configure(
                Map.of("b", "replicas: [" + ThreeShards.reader(fleet.replica()) + "]"), ThreeShards.TABLES + OPERATORS);
        gateway = fleet.installation().keep(fleet.serve());
        operator = fleet.through(gateway, "a", Client.TEXT);
        fleet.configure(Map.of(), ThreeShards.TABLES + OPERATORS);
    }

    @AfterAll
    static void close() {
        fleet.close();
    }

    private static List<String> lines(Client client, String sql, Object... parameters) {
        return client.rows(sql, parameters).stream()
                .map(row -> String.join(" ", row))
                .toList();
    }

    @Test
    void eachShardAnswersAsItsTwinDoes() {
        assertThat(archived.out()).endsWith("done on all 3 shards\n");
        for (String shard : ThreeShards.NAMES) {
            assertThat(archived.out())
                    .containsPattern("(?m)^" + shard + ": fleet.events: copied 500 rows .* purged 500$");
            assertThat(fleet.direct(fleet.server(shard)).value("SELECT COUNT(*) FROM events"))
                    .isEqualTo("100");
            for (String protocol : List.of(Client.TEXT, Client.BINARY)) {
                new Pair(fleet.through(gateway, shard, protocol), fleet.twin(shard, protocol)).assertSame(QUERIES);
            }
        }
    }

    @Test
    void aReaderHasItsShardsArchiveAndCacheAndIsNeverWrittenTo() {
        Endpoint endpoint = gateway.endpoints().get(2);
        Client replica = fleet.direct(fleet.replica());
        Servers.await(
                "the replica",
                () -> replica.value("SELECT COUNT(*) FROM events").equals("100"));
        Client reader = fleet.client(endpoint.address().getPort(), fleet.replica(), Client.TEXT);
        assertThat(reader.value("SELECT @@server_id")).isEqualTo("3");

        fleet.through(gateway, "b", Client.TEXT).rows("SELECT * FROM events WHERE id = 333");
        assertThat(reader.rows("SELECT * FROM events WHERE id = 333")).hasSize(1);
        assertThat(reader.counter("archived_rows")).isOne();
        assertThat(reader.counter("requests")).isZero();
        new Pair(reader, fleet.twin("b", Client.TEXT)).assertSame(QUERIES);
        assertThat(lines(
                        reader,
                        "SELECT shard, archived_rows, COLDGATE_VALIDATE('*.fleet.events') FROM coldgate.tables"))
                .containsExactly("b 500 0");

        // The replica would take writes, and Coldgate's account may make them.
        // Its InnoDB ids are not the writer's, so a gateway that wrote there would record them.
        String identities = "SELECT content FROM _coldgate_identities ORDER BY table_id";
        assertThat(lines(replica, identities))
                .isNotEmpty()
                .isEqualTo(lines(fleet.direct(fleet.server("b")), identities));
    }

    @Test
    void aCommandTakesOneShardOrSomeOrAll() {
        assertThat(fleet.coldgate("validate", "--shard", "b").succeeded().out())
                .isEqualTo("b: fleet.events: clean, 500 stored rows checked\n");
        assertThat(fleet.coldgate("validate", "--shard", "c, a", "--parallel", "1")
                        .succeeded()
                        .out()
                        .lines())
                .containsExactly(
                        "a: fleet.events: clean, 500 stored rows checked",
                        "c: fleet.events: clean, 500 stored rows checked",
                        "done on all 2 shards");
        assertThat(fleet.coldgate("status", "--shard", "*").succeeded().out())
                .matches(
                        "shard +table .*\na .* 500 rows .*\nb .*\nc .*\ntotal +fleet.events .* 1,500 rows +15, .*\ndone on all 3 shards\n");
        assertThat(fleet.coldgate("check").succeeded().out())
                .matches(
                        "([abc]: (fleet.events: ready\n(  .*\n)+|connected directly .*\n(  .*\n)*)\n){6}Before you purge(?s).*")
                .contains("a: fleet.events: ready", "b: fleet.events: ready", "c: fleet.events: ready");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            status --shard d               | no shard is named 'd'; the shards are a, b, c
            status --parallel 0            | --parallel is 0
            archive other                  | other is not under `tables`
            erase events                   | add --tenant or --where
            adopt events --discard-archive | say on which with --shard
            """)
    void aMistakeIsToldOnce(String command, String message) {
        Program run = fleet.coldgate(command.split(" "));
        assertThat(run.err()).hasLineCount(1).contains(message);
        assertThat(run.out()).isEmpty();
        assertThat(run.status()).isEqualTo(2);
    }

    @Test
    void filesAreListedByShardAndByTenant() {
        assertThat(lines(
                        operator,
                        "SELECT shard, COUNT(*), SUM(row_count) FROM coldgate.all_files GROUP BY 1 ORDER BY 1"))
                .containsExactly("a 5 500", "b 5 500", "c 5 500");
        String ofTenant = "SELECT shard, file_id, tenant_rows FROM COLDGATE_FILES(?, ?) ORDER BY 1, 2";
        for (Client client : List.of(operator, fleet.through(gateway, "a", Client.BINARY))) {
            assertThat(lines(client, ofTenant, "*.fleet.events", "B0")).containsExactly("b 1 98", "b 2 50");
            assertThat(lines(client, ofTenant, "a,c.fleet.events", "nomad"))
                    .containsExactly("a 1 2", "a 5 1", "c 1 2", "c 5 1");
            assertThat(lines(client, ofTenant, "events", "b0")).isEmpty();
        }
        List<String> locations = lines(operator, "SELECT location FROM COLDGATE_FILES('b.fleet.events', 'b0')");
        assertThat(locations).hasSize(2).allMatch(file -> Files.exists(Path.of(file)) && file.contains("/b/fleet/"));
        assertThat(fleet.coldgate("files", "--tenant", "b0").succeeded().out())
                .contains("a: fleet.events: 0 files", "b: fleet.events: 2 files", "98 of 100 rows", "50 of 100 rows")
                .contains(locations);
        assertThat(fleet.coldgate("files", "events", "--shard", "c").succeeded().out())
                .startsWith("c: fleet.events: 5 files")
                .hasLineCount(6);
    }

    @Test
    void theChecksumOfAllShardsIsThatOfOneTableWithAllTheirRows() {
        Client elsewhere = fleet.through(gateway, "c", Client.BINARY);
        elsewhere.run("SET time_zone = '+05:00'");
        for (String tenant : List.of("", ", 'nomad'")) {
            assertThat(elsewhere.value("SELECT COLDGATE_CHECKSUM('b.fleet.events'" + tenant + ")"))
                    .isEqualTo(fleet.through(gateway, "b", Client.TEXT)
                            .value("SELECT COLDGATE_CHECKSUM('events'" + tenant + ")"));
        }
        assertThat(elsewhere.value("SELECT COLDGATE_CHECKSUM('*.fleet.events')"))
                .isEqualTo(operator.value("SELECT COLDGATE_CHECKSUM('everything')"));
    }

    /** After those that count archived rows. */
    @Test
    @Order(Order.DEFAULT + 1)
    void aThawedRowCountsOnceFromAnotherShard() {
        Client owner = fleet.through(gateway, "b", Client.TEXT);
        String before = operator.value("SELECT COLDGATE_CHECKSUM('b.fleet.events')");
        owner.run("UPDATE events SET cost = cost + 1 WHERE id = 499");
        assertThat(operator.value("SELECT COLDGATE_CHECKSUM('b.fleet.events')")).isNotEqualTo(before);
        owner.run("UPDATE events SET cost = cost - 1 WHERE id = 499");
        assertThat(operator.value("SELECT COLDGATE_CHECKSUM('b.fleet.events')")).isEqualTo(before);
    }

    @Test
    void aDifferenceIsFoundOnItsShard() {
        Client direct = fleet.direct(fleet.server("c"));
        direct.run("INSERT INTO events (id, tenant) VALUES (77, 'c0')");
        try {
            assertThat(lines(operator, "SELECT shard, tenant, `key`, problem FROM COLDGATE_DIFF('*.fleet.events')"))
                    .containsExactly("c c0 77 duplicate");
            assertThat(
                            lines(
                                    operator,
                                    "SELECT COLDGATE_VALIDATE('fleet.events'), COLDGATE_VALIDATE('c.fleet.events'), COLDGATE_VALIDATE('*.fleet.events', 'c1')"))
                    .containsExactly("0 1 0");
            Program run = fleet.coldgate("validate");
            assertThat(run.out())
                    .contains("c: fleet.events: duplicate: 77")
                    .endsWith("done on 2 of 3 shards; problems on: c; to repeat, add --shard c\n");
            assertThat(run.status()).isOne();
        } finally {
            direct.run("DELETE FROM events WHERE id = 77");
        }
    }

    @Test
    void onlyAnOperatorLearnsOfOtherShardsAndOnlyOfTablesThatItMayRead() {
        fleet.installation().account("analyst", "BY PASSWORD", "SELECT ON fleet.*");
        fleet.installation().account("junior", "BY PASSWORD", "SELECT ON fleet.everything");
        Function<String, Client> login = user ->
                fleet.installation().keep(new Client(gateway.address("a").getPort(), "fleet", user, user, ""));
        List<String> functions = List.of(
                "SELECT COLDGATE_VALIDATE('%s')",
                "SELECT COLDGATE_CHECKSUM('%s')",
                "SELECT * FROM COLDGATE_DIFF('%s')",
                "SELECT * FROM COLDGATE_FILES('%s', 'b0')");
        Client analyst = login.apply("analyst");
        Client junior = login.apply("junior");
        for (String function : functions) {
            for (String shards : List.of("b", "*", "a,b", "a*", "absent")) {
                assertThat(analyst.ask(function.formatted(shards + ".fleet.events"))
                                .message())
                        .startsWith("Coldgate: account analyst@127.0.0.1 may see shard a alone");
            }
            analyst.rows(function.formatted("a.fleet.events"));
            assertThat(junior.ask(function.formatted("b.fleet.events")).error()).isEqualTo(1142);
        }
        for (String table : List.of("tables", "files", "jobs")) {
            assertThat(lines(analyst, "SELECT DISTINCT shard FROM coldgate." + table))
                    .containsExactly("a");
            assertThat(analyst.ask("SELECT * FROM coldgate.all_" + table).error())
                    .isEqualTo(1227);
            assertThat(junior.rows("SELECT * FROM coldgate.all_" + table)).isEmpty();
            assertThat(lines(operator, "SELECT DISTINCT shard FROM coldgate.all_" + table + " ORDER BY 1"))
                    .isEqualTo(ThreeShards.NAMES);
        }
        assertThat(lines(analyst, "SELECT shard FROM coldgate.shards")).containsExactly("a");
        assertThat(lines(operator, "SELECT shard, role, state FROM coldgate.shards"))
                .containsExactly("a writer up", "b writer up", "b reader up", "c writer up");
    }

    /** Last, as it changes the files. */
    @Test
    @Order(Order.DEFAULT + 2)
    void aShardThatIsDownIsNamedStopsNoOtherAndIsPickedUpAgain() throws Exception {
        fleet.server("c").stop();
        Program status = fleet.coldgate("status");
        assertThat(status.out())
                .containsPattern("\nc +left out\ntotal .*\\(without 1 shard\\)\n")
                .endsWith("done on 2 of 3 shards; left out: c; to repeat, add --shard c\n");
        assertThat(status.err()).startsWith("coldgate: c: cannot reach MySQL").hasLineCount(1);
        assertThat(status.status()).isOne();

        fleet.configure(Map.of(), ThreeShards.TABLES + OPERATORS + "schedule: {every: 1s}");
        StringWriter log = new StringWriter();
        PrintWriter both = new PrintWriter(log, true);
        Thread serve = new Thread(() ->
                Main.run(both, both, "serve", "-c", fleet.installation().file().toString()));
        serve.start();
        try {
            Servers.await(
                    "a and b's turns",
                    () -> Stream.of("a", "b")
                            .allMatch(shard -> log.toString().contains("shard " + shard + " are done")));
            Function<String, Client> through = shard -> {
                Matcher port = Pattern.compile("listening on 127.0.0.1:(\\d+) .*, shard " + shard)
                        .matcher(log.toString());
                assertThat(port.find()).isTrue();
                return fleet.client(Integer.parseInt(port.group(1)), fleet.server(shard), Client.TEXT);
            };
            assertThat(log.toString())
                    .contains("shard c, which is down")
                    .containsOnlyOnce("shard c is left out of the schedule");
            assertThatThrownBy(() -> through.apply("c"))
                    .hasMessageContaining("shard c is not available: cannot reach MySQL");
            Client client = through.apply("b");
            new Pair(client, fleet.twin("b", Client.TEXT)).assertSame(QUERIES);
            sqlSaysThatShardCIsLeftOut(client);

            fleet.server("c").restart();
            new Pair(through.apply("c"), fleet.twin("c", Client.TEXT)).assertSame(QUERIES);
            Servers.await("c's turn", () -> log.toString().contains("shard c are done"));
            assertThat(lines(client, "SELECT shard FROM coldgate.all_tables WHERE state <> 'left_out'"))
                    .hasSize(3);
            assertThat(client.rows("SHOW WARNINGS")).isEmpty();
        } finally {
            serve.interrupt();
            serve.join();
        }
        // The first gateway lost the shard while it was running.
        Client again = fleet.through(gateway, "c", Client.TEXT);
        Servers.await(
                "the first gateway",
                () -> again.ask("SELECT COUNT(*) FROM events").rows().equals(List.of(List.of("600"))));
    }

    private static void sqlSaysThatShardCIsLeftOut(Client client) throws SQLException {
        assertThat(lines(client, "SELECT shard, problem FROM COLDGATE_DIFF('*.fleet.events')"))
                .containsExactly("c left_out");
        assertThat(client.value("SELECT COLDGATE_VALIDATE('*.fleet.events')")).isEqualTo("1");
        for (String rows :
                List.of("coldgate.all_tables", "coldgate.all_jobs", "COLDGATE_FILES('*.fleet.events', 'c0')")) {
            assertThat(lines(
                            client,
                            "SELECT shard FROM " + rows + " WHERE table_name = 'events' AND state = 'left_out'"))
                    .containsExactly("c");
        }
        try (java.sql.Statement sum = client.jdbc().createStatement()) {
            sum.execute("SELECT SUM(archived_rows) FROM coldgate.all_tables");
            assertThat(sum.getWarnings().getMessage()).startsWith("Coldgate: shard c is left out: cannot reach MySQL");
        }
        for (String whole : List.of("COLDGATE_CHECKSUM('*.fleet.events')", "COLDGATE_VALIDATE('c.fleet.events')")) {
            assertThat(client.ask("SELECT " + whole).message()).startsWith("Coldgate: shard c would be left out");
        }
        assertThat(lines(client, "SELECT shard FROM coldgate.shards WHERE state = 'down'"))
                .containsExactly("c");
    }
}
