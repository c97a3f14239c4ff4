package io.coldgate.gateway.e2e.limits;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.coldgate.core.concurrent.Threads;
import io.coldgate.gateway.protocol.CommandCode;
import io.coldgate.gateway.protocol.ExecutePacket;
import io.coldgate.gateway.protocol.WireFormat;
import io.coldgate.gateway.testing.Answer;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.GatewayProcess;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.RawClient;
import io.coldgate.gateway.testing.Servers;
import io.coldgate.plan.session.FieldType;
import io.coldgate.plan.session.Parameter;
import io.coldgate.sql.lexer.RawSql;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** One gateway with a heap of 128 MB, which each test would exhaust. It has to refuse, and to go on serving. */
class LimitsTest {
    private static final int ROWS = 30_000;
    private static final String TABLES =
            "tables: {limited.action_log: {archive_when: id > 0, tenant: base_id, file_rows: 10000}}\n";
    private static final String NO_ROOM = "1041 Coldgate: the 40 MB that the gateway's sessions share have no room";
    private static final String WIDE = "SELECT *" + ", payload".repeat(8) + " FROM action_log";

    private static Installation app;
    private static GatewayProcess gateway;
    private static Client bystander;
    private final List<RawClient> clients = new ArrayList<>();

    @BeforeAll
    static void start() {
        app = new Installation("limited")
                .source("SET @rows = " + ROWS + ";" + Servers.resource("history.sql"))
                .configure(TABLES)
                .purge()
                .configure(settings(""));
        app.account("limited", "BY ''", "ALL ON limited.*");
        gateway = app.keep(new GatewayProcess(app.file(), "128m"));
        bystander = app.gateway(gateway.port(), "sslMode=PREFERRED");
    }

    @AfterAll
    static void stop() {
        app.close();
    }

    private static String settings(String limits) {
        return TABLES + "limits: {cache_mb: 32, memory_mb: 40, " + limits + "}\n";
    }

    private static void limit(String limits) {
        app.configure(settings(limits));
        assertThat(gateway.reload()).contains("was reloaded");
    }

    private RawClient connect() {
        RawClient client = new RawClient(gateway.port());
        clients.add(client);
        return client;
    }

    private RawClient login() {
        return connect().login("limited", "limited");
    }

    private List<RawClient> login(int count) {
        return Stream.generate(this::login).limit(count).toList();
    }

    private static void othersCarryOn() {
        assertThat(bystander.value("SELECT COUNT(*) FROM bases")).isEqualTo("2000");
        assertThat(bystander.value("SELECT id FROM action_log WHERE request_id = MD5(77)"))
                .isEqualTo("77");
    }

    @AfterEach
    void allIsGivenBack() {
        clients.forEach(RawClient::close);
        limit("");
        Servers.await("the memory", () -> gateway.metrics().contains("coldgate_memory_reserved_bytes 0.0"));
        othersCarryOn();
        assertThat(gateway.log()).doesNotContain("internal error", "Exception");
    }

    private static byte[] padded(int bytes) {
        return WireFormat.command(CommandCode.QUERY, RawSql.of("DO '" + "x".repeat(bytes - 6) + "'"));
    }

    @Test
    void manySessionsEachHoldMostOfALargePacket() {
        byte[] packet = RawClient.framed(0, padded(8 << 20));
        List<RawClient> senders = login(24);
        senders.forEach(sender -> sender.write(packet, 0, packet.length - 1));
        othersCarryOn();

        senders.forEach(sender -> sender.write(packet, packet.length - 1, packet.length));
        assertThat(senders.stream().map(RawClient::answer))
                .contains("ok")
                .anyMatch(answer -> answer.startsWith(NO_ROOM))
                .allMatch(answer -> answer.equals("ok") || answer.startsWith(NO_ROOM));
        assertThat(senders).allMatch(sender -> sender.query("SELECT 1").answer().equals("1 rows"));
    }

    @Test
    void aPacketPastTheLimitIsRefusedAndItsTransactionGoesOn() {
        assertThat(login().send(padded(10 << 20)).answer()).isEqualTo("ok");
        bystander.run("BEGIN", "UPDATE bases SET name = 'changed' WHERE plan = 'free'");
        Answer answer = bystander.ask("DO '" + "x".repeat(17 << 20) + "'");
        assertThat(answer.error()).isEqualTo(1153);
        assertThat(answer.message()).contains("larger than 10485760 bytes", "limits.packet_mb");
        assertThat(bystander.value("SELECT COUNT(*) FROM bases WHERE name = 'changed'"))
                .isEqualTo("500");
        bystander.run("ROLLBACK");
    }

    private static byte[] longData(int statement, int bytes) {
        return WireFormat.payload(out -> out.writeBytes(WireFormat.command(CommandCode.LONG_DATA, statement))
                .writeShortLE(0)
                .writeZero(bytes));
    }

    private static byte[] execute(int statement, byte[] value) {
        return ExecutePacket.of(statement, List.of(new Parameter(FieldType.STRING, false, value)));
    }

    @Test
    void aStatementNeverRunsWithPartOfWhatWasSentForIt() {
        limit("packet_mb: 1");
        RawClient client = login();
        int statement = client.prepare("SELECT 1 FROM bases WHERE ? = 'abc' LIMIT 1");
        byte[] abc = execute(statement, "abc".getBytes(US_ASCII));

        assertThat(client.send(execute(statement, new byte[2 << 20])).answer()).startsWith("1153 ");
        byte[] withoutTypes = WireFormat.payload(
                out -> out.writeBytes(abc, 0, 11).writeByte(0).writeBytes(abc, 14, 4));
        assertThat(client.send(withoutTypes).answer())
                .as("under the types of the dropped packet")
                .isEqualTo("1 rows");

        client.send(longData(statement, 10)).send(longData(statement, 2 << 20));
        assertThat(client.send(abc).answer()).startsWith("1153 ");
        assertThat(client.send(abc).answer())
                .as("without the long data that did arrive")
                .isEqualTo("1 rows");
    }

    @Test
    void longDataThatIsNotKeptFailsOnlyAStatementOnArchivedRows() {
        List<RawClient> senders = login(24);
        List<Integer> statements = new ArrayList<>();
        for (RawClient sender : senders) {
            int statement = sender.prepare(
                    senders.indexOf(sender) % 2 == 0
                            ? "SELECT 1 FROM bases WHERE LENGTH(?) = 6000000 LIMIT 1"
                            : "SELECT 1 FROM action_log WHERE LENGTH(?) = 6000000 AND id = 5");
            statements.add(statement);
            IntStream.range(0, 100).forEach(part -> sender.send(longData(statement, 60_000)));
            assertThat(sender.query("DO 1").answer()).isEqualTo("ok");
        }
        othersCarryOn();

        assertThat(senders.get(23).send(execute(statements.get(23), null)).answer())
                .startsWith(NO_ROOM);
        byte[] streamed = execute(statements.get(22), new byte[0]);
        assertThat(senders.get(22)
                        .send(Arrays.copyOf(streamed, streamed.length - 1))
                        .answer())
                .isEqualTo("1 rows");
    }

    @Test
    void preparedStatementsAreCountedUntilTheyAreClosed() {
        RawClient client = login();
        String large = "DO 1 /*" + "x".repeat(60_000) + "*/";
        List<Integer> statements = new ArrayList<>();
        assertThatThrownBy(() -> IntStream.range(0, 3000).forEach(unused -> statements.add(client.prepare(large))))
                .hasMessageContaining("limits.memory_mb");
        othersCarryOn();
        client.send(WireFormat.command(CommandCode.CLOSE_STATEMENT, statements.get(0)));
        client.send(WireFormat.command(CommandCode.CLOSE_STATEMENT, statements.get(1)));
        assertThat(client.prepare(large)).isPositive();

        assertThat(client.send(new byte[] {CommandCode.RESET_CONNECTION}).answer())
                .isEqualTo("ok");
        assertThat(client.query("SET @text = CONCAT('DO 1 /*', REPEAT('x', 1000000), '*/')")
                        .answer())
                .isEqualTo("ok");
        assertThat(IntStream.range(0, 200)
                        .mapToObj(i ->
                                client.query("PREPARE s" + i + " FROM @text").answer())
                        .takeWhile(answer -> !answer.startsWith(NO_ROOM))
                        .toList())
                .containsOnly("ok")
                .hasSizeBetween(25, 40);
    }

    @Test
    void cursorsAreCountedAndTheirFilesArePrivate() throws IOException {
        app.configure(TABLES + "limits: {cache_mb: 32, memory_mb: 4}");
        assertThat(gateway.reload()).contains("was reloaded");
        RawClient client = login();
        List<Integer> statements = Stream.generate(() -> client.prepare("SELECT id FROM action_log WHERE id = 5"))
                .limit(100)
                .toList();
        List<String> answers = statements.stream()
                .map(statement -> {
                    byte[] execute = ExecutePacket.of(statement, List.of());
                    execute[5] = 1;
                    return client.send(execute).answer();
                })
                .toList();
        assertThat(answers.get(20)).isEqualTo("cursor");
        assertThat(answers.get(99)).startsWith("1041 ");

        List<Path> scratch = new ArrayList<>();
        try (Stream<Path> open = Files.list(Path.of("/proc/" + gateway.process().pid() + "/fd"))) {
            for (Path descriptor : open.filter(Files::isRegularFile).toList()) {
                if (Files.readSymbolicLink(descriptor).toString().matches(".*/coldgate\\d+\\.tmp \\(deleted\\)")) {
                    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(descriptor)))
                            .isEqualTo("rw-------");
                    scratch.add(descriptor);
                }
            }
        }
        assertThat(scratch).hasSize(Collections.frequency(answers, "cursor"));
    }

    @Test
    void manyLargeQueriesWaitForSlowClients() {
        List<String> queries = List.of(
                WIDE + " ORDER BY request_id",
                WIDE,
                "SELECT REVERSE(payload), REPEAT(request_id, 40) FROM action_log",
                "SELECT request_id, MAX(created_at), COUNT(*) FROM action_log GROUP BY request_id");
        List<RawClient> readers = login(24);
        IntStream.range(0, 24).forEach(i -> readers.get(i).query(queries.get(i % 4)));
        List<byte[]> firsts = readers.stream().map(RawClient::read).toList();
        assertThat(bystander.value("SELECT COUNT(*) FROM bases")).isEqualTo("2000");

        assertThat(IntStream.range(0, 24).mapToObj(i -> readers.get(i).answer(firsts.get(i))))
                .contains(ROWS + " rows")
                .anyMatch(answer -> answer.startsWith(NO_ROOM))
                .allMatch(answer -> answer.equals(ROWS + " rows") || answer.startsWith(NO_ROOM));
    }

    @Test
    void longResultsThatWaitForTheirClientsAreCounted() {
        app.configure(TABLES + "limits: {cache_mb: 32, memory_mb: 4}");
        assertThat(gateway.reload()).contains("was reloaded");
        List<RawClient> readers = login(8);
        String sql = "SELECT REPEAT('x', 20000) FROM bases WHERE EXISTS (SELECT 1 FROM action_log WHERE id = 1)";
        List<byte[]> firsts =
                readers.stream().map(reader -> reader.query(sql).read()).toList();
        assertThat(readers.get(7).answer(firsts.get(7))).startsWith("1041 ");
        assertThat(readers.get(0).answer(firsts.get(0))).isEqualTo("2000 rows");
    }

    @Test
    void aHotRowThatHasNoRoomFailsItsStatementAlone() {
        RawClient client = login();
        String growing = "SELECT REPEAT('x', IF(id = 2, 15000000, 1)) FROM action_log WHERE id < 4";
        assertThat(client.query(growing).answer()).startsWith(NO_ROOM);
        assertThat(client.query(growing.replace("15000000", "1000000")).answer())
                .isEqualTo("3 rows");
    }

    @Test
    void aQueryHasItsOwnMemoryAndSortsOnDiskWithinIt() {
        limit("query_memory_mb: 6");
        RawClient client = login();
        assertThat(client.query("SELECT request_id, COUNT(*) FROM action_log GROUP BY request_id")
                        .answer())
                .startsWith("1104 Coldgate: this statement needs more than 6 MB in the gateway");
        assertThat(client.query("SELECT id FROM action_log WHERE id IN (1" + ",1".repeat(200_000) + ")")
                        .answer())
                .contains("limits.query_memory_mb");
        List<String> sorted =
                bystander.rows("SELECT request_id, id, created_at FROM action_log ORDER BY request_id").stream()
                        .map(row -> row.get(0))
                        .toList();
        assertThat(sorted).hasSize(ROWS).isSorted().doesNotHaveDuplicates();
        assertThat(bystander.value("SELECT SUM(CRC32(request_id) = CRC32(MD5(id))) FROM action_log"))
                .isEqualTo("" + ROWS);
    }

    @Test
    void bytesScannedCountWhetherOrNotTheyAreCached() {
        RawClient client = login();
        assertThat(client.query("SELECT * FROM action_log").answer()).isEqualTo(ROWS + " rows");
        limit("query_scan_mb: 1");
        assertThat(client.query("SELECT * FROM action_log").answer())
                .startsWith("1104 Coldgate: this statement scans more than 1 MB");
        assertThat(client.query("SELECT action FROM action_log").answer()).isEqualTo(ROWS + " rows");
    }

    @Test
    void aScanStopsAfterItsTime() {
        limit("query_time: 1s");
        RawClient client = login().query(WIDE);
        byte[] first = client.read();
        Threads.sleep(Duration.ofMillis(1100));
        assertThat(client.answer(first))
                .startsWith("3024 Coldgate: this statement was still scanning the archive after 1 s");
    }

    @Test
    void aStatementIsRefusedForItsNestingOrItsNames() {
        limit("nesting: 20");
        RawClient client = login();
        String nested = "(".repeat(21) + "1" + ")".repeat(21);
        assertThat(client.query("SELECT id FROM action_log WHERE id = " + nested)
                        .answer())
                .contains("20 levels of parentheses");
        assertThat(client.query("SELECT " + nested).answer()).as("relayed").isEqualTo("1 rows");
        assertThat(client.query("SELECT id FROM action_log WHERE id = " + "+ ".repeat(20_000) + "1")
                        .answer())
                .matches("1 rows|\\d{4} .*");
        String calls = IntStream.range(0, 800_000).mapToObj(i -> "f" + i + "()").collect(joining(",", "DO ", ""));
        assertThat(client.query(calls).answer()).startsWith("1235 Coldgate: a statement may name at most 20000");
        assertThat(client.query("SELECT 1").answer()).isEqualTo("1 rows");
    }

    @Test
    void connectionsAndLoginsAreLimited() {
        login(2);
        limit("connections: 3");
        assertThat(RawClient.errorOf(connect().read())).startsWith("1040 Coldgate: too many connections");
        othersCarryOn();

        limit("login_time: 1s");
        RawClient silent = connect();
        byte[] first = silent.read();
        assertThat(RawClient.errorOf(WireFormat.kind(first) == WireFormat.ERROR ? first : silent.read()))
                .startsWith("1159 Coldgate: the login took more than 1 s");
        assertThat(silent.isClosed()).isTrue();
    }

    @Test
    void theSlowLogHasThePathAndTheBytesRead() {
        app.configure(settings("") + "slow_query_ms: 0");
        assertThat(gateway.reload()).contains("was reloaded");
        bystander.run("SELECT COUNT(*) FROM action_log WHERE user_id IN (123456, 17) AND base_id <> 'a tenant'");
        Map<String, String> status = bystander.status();
        String shape = "shape=SELECT COUNT(*) FROM action_log WHERE user_id IN (?, ...) AND base_id <> ?";
        Servers.await("the log", () -> gateway.log().contains(shape));
        assertThat(gateway.log().lines().filter(line -> line.endsWith(shape)))
                .singleElement()
                .asString()
                .contains("path=merge outcome=ok bytes=" + status.get("bytes") + " requests=" + status.get("requests")
                        + " files=" + status.get("files_read") + " archived_rows=" + status.get("archived_rows"));
    }
}
