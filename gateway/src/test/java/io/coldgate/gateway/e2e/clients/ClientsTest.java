package io.coldgate.gateway.e2e.clients;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import io.coldgate.core.mysql.ServerSettings;
import io.coldgate.gateway.demo.LocalServer;
import io.coldgate.gateway.protocol.WireFormat;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Pair;
import io.coldgate.gateway.testing.Prerequisites;
import io.coldgate.gateway.testing.Program;
import io.coldgate.gateway.testing.Servers;
import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import java.io.ByteArrayInputStream;
import java.math.BigDecimal;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Properties;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.hibernate.SessionFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Real drivers and programs through the gateway. */
@Tag("mysql")
class ClientsTest {
    private static Installation app;
    private static ServerSettings admin;

    /** Hibernate's view of the archived table. */
    @Entity(name = "action_log")
    public static class Action {
        @Id
        long id;

        BigDecimal cost;

        @jakarta.persistence.Column(name = "created_at")
        LocalDateTime createdAt;
    }

    @BeforeAll
    static void archive() {
        admin = Servers.main().admin();
        System.setProperty("org.jboss.logging.provider", "slf4j");
        app = new Installation("clients")
                .loadHistory(3000)
                .load(Servers.resource("edge_values.sql")
                        + "CREATE TABLE doc (id INT PRIMARY KEY, note LONGTEXT CHARACTER SET utf8mb4, body LONGBLOB);"
                        + "CREATE TABLE numbers AS SELECT id AS n FROM action_log;")
                .configure("""
                tables:
                  clients.action_log: {archive_when: id <= 2500, tenant: base_id}
                  clients.edge_values: {archive_when: id % 4 <> 0 OR id = 0}
                """)
                .purge();
    }

    @AfterAll
    static void close() {
        app.close();
    }

    private static String url(String scheme, String options) {
        String tls = !scheme.equals("mariadb") ? "" : Servers.isMySql() ? "&sslMode=trust" : "&sslMode=disable";
        return "jdbc:" + scheme + "://127.0.0.1:" + app.gatewayPort() + "/clients?user=admin&password="
                + admin.password() + tls + "&" + options;
    }

    private static ProcessBuilder program(String path, int port, String password, String... arguments) {
        ProcessBuilder command = new ProcessBuilder(Stream.concat(
                        Stream.of(path, "--no-defaults", "-h127.0.0.1", "-P" + port, "-uadmin"), Stream.of(arguments))
                .toList());
        command.environment().put("MYSQL_PWD", password);
        return command;
    }

    static Stream<String> driverModes() {
        return Stream.of("current", "8.0", "mariadb")
                .flatMap(driver -> Stream.of(
                                "useCompression=true",
                                "useServerPrepStmts=true",
                                "useServerPrepStmts=true&useCursorFetch=true&defaultFetchSize=50")
                        .map(options -> driver + " " + options));
    }

    @ParameterizedTest
    @MethodSource("driverModes")
    void everyDriverGetsEveryRow(String mode) throws Exception {
        String[] parts = mode.split(" ");
        URL old = Servers.HOME
                .resolve("gateway/target/drivers/mysql-connector-j.jar")
                .toUri()
                .toURL();
        try (URLClassLoader apart = new URLClassLoader(new URL[] {old}, ClassLoader.getPlatformClassLoader())) {
            Driver driver = switch (parts[0]) {
                case "current" -> new com.mysql.cj.jdbc.Driver();
                case "8.0" ->
                    (Driver) apart.loadClass("com.mysql.cj.jdbc.Driver")
                            .getConstructor()
                            .newInstance();
                default -> new org.mariadb.jdbc.Driver();
            };
            try (Connection connection =
                    driver.connect(url(parts[0].equals("mariadb") ? "mariadb" : "mysql", parts[1]), new Properties())) {
                for (String query : List.of(
                        "SELECT id FROM action_log WHERE id <= ?",
                        "SELECT id + 0 FROM action_log WHERE id <= ?",
                        "SELECT n FROM numbers WHERE n <= ?")) {
                    try (PreparedStatement statement = connection.prepareStatement(query)) {
                        for (int wanted : new int[] {0, 1, 50, 1999}) {
                            statement.setInt(1, wanted);
                            assertThat(count(statement.executeQuery()))
                                    .as(query)
                                    .isEqualTo(wanted);
                        }
                        statement.setMaxRows(3);
                        statement.setQueryTimeout(600);
                        assertThat(count(statement.executeQuery())).as(query).isEqualTo(3);
                    }
                }
            }
        }
    }

    private static int count(ResultSet rows) throws SQLException {
        int count = 0;
        while (rows.next()) {
            count++;
        }
        return count;
    }

    @Test
    void hibernateOnAPoolPagesAndCounts() {
        try (HikariDataSource pool = new HikariDataSource()) {
            pool.setJdbcUrl(url("mysql", "useServerPrepStmts=true&cachePrepStmts=true"));
            pool.setMaximumPoolSize(2);
            org.hibernate.cfg.Configuration hibernate =
                    new org.hibernate.cfg.Configuration().addAnnotatedClass(Action.class);
            hibernate.getProperties().put("jakarta.persistence.nonJtaDataSource", pool);
            hibernate.setProperty(
                    "hibernate.dialect",
                    Servers.isMySql() ? "org.hibernate.dialect.MySQLDialect" : "org.hibernate.dialect.MariaDBDialect");
            try (SessionFactory factory = hibernate.buildSessionFactory()) {
                factory.inTransaction(session -> {
                    assertThat(session.find(Action.class, 1L).cost).isEqualByComparingTo("13.97");
                    assertThat(session.createSelectionQuery(
                                            "from action_log where createdAt > datetime 2023-01-01 00:00:00 order by id",
                                            Action.class)
                                    .setFirstResult(2497)
                                    .setMaxResults(4)
                                    .list())
                            .extracting(action -> action.id)
                            .containsExactly(2499L, 2500L, 2501L, 2502L);
                    assertThat(session.createSelectionQuery(
                                            "select count(*) from action_log group by year(createdAt) order by year(createdAt)",
                                            Long.class)
                                    .list())
                            .isEqualTo(app
                                    .twin("")
                                    .rows(
                                            "SELECT COUNT(*) FROM action_log GROUP BY YEAR(created_at) ORDER BY YEAR(created_at)")
                                    .stream()
                                    .map(row -> Long.valueOf(row.get(0)))
                                    .toList());
                });
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"useInformationSchema=true", "useInformationSchema=false"})
    void metadataShowsAPlainDatabase(String options) throws SQLException {
        List<List<String>> seen = new ArrayList<>();
        for (Client client : List.of(app.gateway(app.gatewayPort(), options), app.twin(options))) {
            java.sql.DatabaseMetaData meta = client.jdbc().getMetaData();
            List<String> lines = new ArrayList<>(List.of(meta.getDatabaseProductVersion()));
            for (ResultSet rows : List.of(
                    meta.getTables("clients", null, "%", null),
                    meta.getColumns("clients", null, "%", "%"),
                    meta.getPrimaryKeys("clients", null, "action_log"),
                    meta.getImportedKeys("clients", null, "action_log"))) {
                while (rows.next()) {
                    lines.add(rows.getString(3) + " " + rows.getString(4) + " " + rows.getString(6));
                }
            }
            seen.add(lines);
        }
        assertThat(seen.get(0)).hasSizeGreaterThan(40).isEqualTo(seen.get(1));
    }

    @ParameterizedTest
    @ValueSource(strings = {Client.TEXT, Client.BINARY})
    void columnsLookTheSameToJdbc(String options) throws SQLException {
        for (String query : List.of(
                "SELECT * FROM edge_values e",
                "SELECT e.*, id + 1 FROM edge_values e WHERE 1 > id",
                "SELECT COUNT(*), SUM(cost) total FROM action_log")) {
            List<List<String>> seen = new ArrayList<>();
            for (Client client : List.of(app.gateway(app.gatewayPort(), options), app.twin(options))) {
                ResultSetMetaData meta =
                        client.jdbc().prepareStatement(query).executeQuery().getMetaData();
                List<String> columns = new ArrayList<>();
                for (int i = 1; i <= meta.getColumnCount(); i++) {
                    columns.add(List.of(
                                    meta.getCatalogName(i),
                                    meta.getTableName(i),
                                    meta.getColumnName(i),
                                    meta.getColumnClassName(i),
                                    meta.getPrecision(i),
                                    meta.isNullable(i),
                                    meta.isSigned(i),
                                    meta.isAutoIncrement(i),
                                    meta.isCaseSensitive(i))
                            .toString());
                }
                seen.add(columns);
            }
            assertThat(seen.get(0)).isEqualTo(seen.get(1));
        }
    }

    @Test
    void largeAndStreamedValuesPassUnharmed() throws SQLException {
        Client client = app.gateway(app.gatewayPort(), Client.BINARY + "&blobSendChunkSize=1000");
        byte[] body = new byte[WireFormat.MAX_PART_BYTES + 100];
        new Random(1).nextBytes(body);
        String note = "a😀".repeat(2000);
        try (PreparedStatement insert = client.jdbc().prepareStatement("INSERT INTO doc VALUES (?, ?, ?)")) {
            insert.setInt(1, 1);
            insert.setCharacterStream(2, new java.io.StringReader(note));
            insert.setBytes(3, body);
            insert.execute();
        }
        // The second row is exactly one full packet, and the third goes by the stage path.
        for (String query : List.of(
                "SELECT body FROM doc",
                "SELECT LEFT(body, " + (WireFormat.MAX_PART_BYTES - 4) + ") FROM doc",
                "SELECT body FROM doc JOIN action_log USING (id)")) {
            for (Client reader : List.of(client, app.gateway())) {
                try (ResultSet row = reader.jdbc().prepareStatement(query).executeQuery()) {
                    assertThat(row.next()).isTrue();
                    assertThat(Arrays.mismatch(row.getBytes(1), body))
                            .isEqualTo(query.contains("LEFT") ? WireFormat.MAX_PART_BYTES - 4 : -1);
                }
            }
        }
        assertThat(client.value("SELECT note FROM doc")).isEqualTo(note);
        try (PreparedStatement select = client.jdbc().prepareStatement("SELECT id FROM edge_values WHERE bytes = ?")) {
            for (int round = 0; round < 2; round++) {
                select.setBinaryStream(
                        1, new ByteArrayInputStream(HexFormat.of().parseHex("00ff".repeat(30_000))));
                assertThat(count(select.executeQuery())).isEqualTo(1);
            }
        }
        client.run("DELETE FROM doc");
    }

    @Test
    void batchesLocalFilesAndResets(@TempDir Path folder) throws Exception {
        Client client = app.gateway(app.gatewayPort(), "allowLoadLocalInfile=true&rewriteBatchedStatements=true");
        Path file = Files.write(
                folder.resolve("rows.tsv"),
                IntStream.range(0, 30_000).mapToObj(i -> i + "\taction_log").toList());
        assertThat(client.value("LOAD DATA LOCAL INFILE '" + file + "' INTO TABLE doc (id, note)"))
                .isEqualTo("30000");
        try (Statement batch = client.jdbc().createStatement()) {
            for (int i = 1; i <= 10; i++) {
                batch.addBatch("UPDATE doc SET note = '" + i + "' WHERE id < " + i);
            }
            assertThat(batch.executeBatch())
                    .containsExactly(IntStream.rangeClosed(1, 10).toArray());
        }
        client.run("DELETE FROM doc", "SET time_zone = '+09:00'", "SELECT stamp FROM edge_values");
        client.jdbc().unwrap(com.mysql.cj.jdbc.JdbcConnection.class).resetServerState();
        new Pair(client, app.twin("")).assertSame("SELECT stamp FROM edge_values");

        try (Connection maria = DriverManager.getConnection(url("mariadb", ""));
                Statement statement = maria.createStatement()) {
            statement.execute("SET sql_select_limit = 1");
            assertThat(count(statement.executeQuery("SELECT id FROM edge_values")))
                    .isEqualTo(1);
            maria.unwrap(org.mariadb.jdbc.Connection.class)
                    .getClient()
                    .execute(org.mariadb.jdbc.message.client.ResetPacket.INSTANCE, false);
            assertThat(count(statement.executeQuery("SELECT id FROM edge_values")))
                    .isEqualTo(10);
        }
    }

    @Test
    void sessionChangesAreTrackedAndQueryAttributesDoNoHarm() throws SQLException {
        Client client = app.gateway(app.gatewayPort(), "trackSessionState=true&allowMultiQueries=true");
        com.mysql.cj.jdbc.JdbcConnection connection = client.jdbc().unwrap(com.mysql.cj.jdbc.JdbcConnection.class);
        List<String> changes = new ArrayList<>();
        connection
                .getServerSessionStateController()
                .addSessionStateChangesListener(tracked ->
                        tracked.getSessionStateChangesList().forEach(change -> changes.addAll(change.getValues())));
        client.run("SET time_zone = '+01:00'", "SET time_zone = '+02:00'; SELECT COUNT(*) FROM action_log");
        assertThat(changes).containsSubsequence("+01:00", "+02:00");
        try (Statement statement = client.jdbc().createStatement()) {
            statement.unwrap(com.mysql.cj.jdbc.JdbcStatement.class).setAttribute("trace", "7");
            assertThat(count(statement.executeQuery("SELECT id FROM action_log")))
                    .isEqualTo(3000);
        }
    }

    @Test
    void theCommandLineClientsPrintWhatTheyPrintOnTheTwin() {
        ServerSettings twin = Servers.twin().admin();
        for (String client : new HashSet<>(List.of(
                Servers.program("mysql", "mariadb"),
                LocalServer.mariaDbPrograms().resolve("mariadb").toString()))) {
            String[] arguments = {
                "--table",
                "--force",
                "-e",
                "USE clients; SELECT id, ci, legacy, f, state, stamp FROM edge_values ORDER BY id; SELECT * FROM undo_counts WHERE n > 3 ORDER BY 1; SHOW TABLES; SELECT $$"
            };
            Program ours = Program.run(program(client, app.gatewayPort(), admin.password(), arguments));
            assertThat(ours.out()).contains("RENEE");
            assertThat(ours).isEqualTo(Program.run(program(client, twin.port(), twin.password(), arguments)));
        }
    }

    @Test
    void pythonsDriverReadsBothTiers() {
        String python = "/usr/bin/python3";
        Prerequisites.require(
                "python3-pymysql",
                Files.exists(Path.of(python))
                        && Program.run(new ProcessBuilder(python, "-c", "import pymysql"))
                                        .status()
                                == 0);
        String script = """
                import pymysql, sys
                cursor = pymysql.connect(host='127.0.0.1', port=int(sys.argv[1]), user='admin', password=sys.argv[2], database='clients').cursor()
                cursor.execute('SELECT id, cost FROM action_log WHERE request_id = BINARY %s OR id = %s ORDER BY id', ('c4ca4238a0b923820dcc509a6f75849b', 0))
                print(cursor.fetchall())
                """;
        assertThat(Program.run(new ProcessBuilder(
                                python, "-c", script, Integer.toString(app.gatewayPort()), admin.password()))
                        .succeeded()
                        .out())
                .isEqualTo("((1, Decimal('13.97')),)\n");
    }

    @ParameterizedTest
    @ValueSource(strings = {"--single-transaction", "--lock-tables"})
    void aDumpLoadsAsAPlainDatabase(String consistency) {
        ServerSettings twin = Servers.twin().admin();
        List<String> checksums = new ArrayList<>();
        for (ServerSettings source :
                List.of(new ServerSettings("", "", app.gatewayPort(), "", admin.password()), twin)) {
            ProcessBuilder dump = program(
                    Servers.program("mysqldump", "mariadb-dump"),
                    source.port(),
                    source.password(),
                    consistency,
                    "--hex-blob",
                    "--default-character-set=utf8mb4",
                    "clients");
            String script = new String(Program.run(dump).succeeded().out().getBytes(ISO_8859_1), UTF_8);
            assertThat(script).doesNotContain("_coldgate_");
            // The twin's own dump is loaded too, since a dump rounds FLOAT wherever it is taken.
            Servers.twin().source("CREATE DATABASE restored; USE restored;\n" + script);
            checksums.add(app.twin("")
                    .rows("CHECKSUM TABLE restored.action_log, restored.edge_values, restored.bases")
                    .toString());
            assertThat(app.twin("").rows("CHECKSUM TABLE restored.action_log, clients.action_log").stream()
                            .map(row -> row.get(1))
                            .distinct())
                    .hasSize(1);
            Servers.twin().source("DROP DATABASE restored");
        }
        assertThat(checksums.get(0)).isEqualTo(checksums.get(1));
    }

    @Test
    void joinsWorkUnderLockTables() {
        app.pair("")
                .assertSame(
                        "LOCK TABLES action_log AS l READ, bases READ\nSELECT name, l.id FROM action_log l JOIN bases USING (base_id) WHERE name LIKE 'HIRING 1%'\nSELECT * FROM edge_values -- error 1100\nUNLOCK TABLES");
    }
}
