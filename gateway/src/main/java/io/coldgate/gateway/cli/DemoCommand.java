package io.coldgate.gateway.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.coldgate.archive.store.ObjectKeys;
import io.coldgate.archive.store.ObjectStore;
import io.coldgate.core.concurrent.Threads;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.mysql.Server;
import io.coldgate.core.mysql.ServerSettings;
import io.coldgate.core.table.InnoDbSize;
import io.coldgate.core.table.TableName;
import io.coldgate.gateway.config.Configuration;
import io.coldgate.gateway.config.ConfigurationFile;
import io.coldgate.gateway.config.MonitorSettings;
import io.coldgate.gateway.demo.LocalServer;
import io.coldgate.gateway.monitor.Monitor;
import io.coldgate.gateway.server.GatewayService;
import io.coldgate.gateway.text.HumanNumbers;
import io.coldgate.gateway.text.TextTable;
import io.coldgate.plan.model.Optimisation;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine;

/** {@code coldgate demo}. It uses the same commands and configuration file as a real installation. */
@CommandLine.Command(
        name = "demo",
        description = "Archive a sample table on a private MariaDB, show the result, and keep serving it.",
        footer = {"%nExample:", "  coldgate demo --exit"})
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class DemoCommand implements Callable<Integer> {
    private static final int ROWS = 200_000;
    private static final String ACCOUNT = "demo";
    private static final String CONFIGURATION = """
            listen: 127.0.0.1:%d
            archive: ./archive
            direct_clients: [admin] # The tour looks at the server itself, to show what has left it.
            shards:
              main: {host: 127.0.0.1, port: %d, user: coldgate, password: "%s"}
            tables:
              app.action_log:
                archive_when: created_at < '2025-07-01'
                tenant: base_id
            views:
              app.monthly_activity:
                query: SELECT DATE_FORMAT(created_at, '%%Y-%%m') AS month, action, COUNT(*) AS n FROM action_log GROUP BY 1, 2
                key: [month, action]
            """;
    private static final List<String> QUERIES = List.of(
            "SELECT id, base_id, action, cost, created_at FROM action_log WHERE request_id = 'c4ca4238a0b923820dcc509a6f75849b'",
            "SELECT id, action, created_at FROM action_log WHERE base_id = 'appc81e728d9d4c2f' AND created_at < '2024-01-01' ORDER BY id DESC LIMIT 3",
            "SELECT action, COUNT(*), SUM(cost) FROM action_log GROUP BY action ORDER BY action",
            "SELECT b.name, YEAR(l.created_at) AS year, COUNT(*) AS n FROM bases b JOIN action_log l USING (base_id) WHERE b.name = 'HIRING 3' GROUP BY 1, 2 ORDER BY 2",
            "SELECT COLDGATE_CHECKSUM('app.action_log') AS checksum");

    @CommandLine.Spec
    CommandLine.Model.CommandSpec spec;

    @CommandLine.Option(names = "--exit", description = "Stop after the tour.")
    boolean exit;

    @Override
    public Integer call() throws IOException {
        PrintWriter out = spec.commandLine().getOut();
        out.println("Starting a private MariaDB (fetching it first if this machine has none)...");
        Path folder = Files.createTempDirectory("coldgate-demo");
        try (LocalServer database = LocalServer.mariaDb(
                        folder,
                        "--innodb-flush-log-at-trx-commit=2",
                        "--log-bin=binlog",
                        "--binlog-format=ROW",
                        "--server-id=1");
                InputStream history = requireNonNull(DemoCommand.class.getResourceAsStream("/history.sql"))) {
            out.println("Loading " + HumanNumbers.count(ROWS, "row") + " of history into app.action_log...");
            String password = ObjectKeys.unique();
            database.source("""
                    SET sql_log_bin = 0; CREATE DATABASE app; USE app; SET @rows = %d;
                    %s
                    CREATE USER coldgate@'127.0.0.1' IDENTIFIED BY '%s', %4$s@'127.0.0.1' IDENTIFIED BY '%4$s';
                    GRANT SELECT, SHOW VIEW, TRIGGER, EVENT, PROCESS, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO coldgate@'127.0.0.1';
                    GRANT CREATE, INSERT, UPDATE, DELETE, CREATE TEMPORARY TABLES, ALTER, DROP ON app.* TO coldgate@'127.0.0.1';
                    GRANT ALL ON app.* TO %4$s@'127.0.0.1';
                    ANALYZE TABLE action_log;
                    """.formatted(ROWS, new String(history.readAllBytes(), UTF_8), password, ACCOUNT));
            int port = LocalServer.freePort();
            Path file = Files.writeString(
                    folder.resolve("coldgate.yaml"),
                    CONFIGURATION.formatted(port, database.admin().port(), password));
            Configuration configuration = ConfigurationFile.read(file, Map.of());
            try (ObjectStore store = configuration.openStore();
                    GatewayService service =
                            new GatewayService(configuration, store, EnumSet.allOf(Optimisation.class));
                    Monitor monitor = new Monitor(
                            service,
                            new MonitorSettings(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), true))) {
                tour(out, database, file, service.address("main").getPort());
                if (!exit) {
                    out.printf("%nThe gateway is serving. Ctrl-C stops it and deletes everything.%n%n");
                    Path client = LocalServer.mariaDbPrograms().resolve("mariadb");
                    out.printf("  mysql -h 127.0.0.1 -P %d -u %2$s -p%2$s app%n", port, ACCOUNT);
                    out.printf("  jdbc:mysql://127.0.0.1:%d/app?user=%2$s&password=%2$s%n", port, ACCOUNT);
                    out.printf("  status page: %s%n", monitor.url());
                    out.printf("  ./coldgate status -c %s%n%nIf you have no mysql program, use %s%n", file, client);
                    ServeCommand.runUntilStopped();
                }
            }
        }
        return 0;
    }

    private void tour(PrintWriter out, LocalServer database, Path file, int gatewayPort) {
        try (Server direct = new Server(database.admin());
                Server gateway =
                        new Server(new ServerSettings("the demo", "127.0.0.1", gatewayPort, ACCOUNT, ACCOUNT));
                DbConnection mysql = direct.connect();
                DbConnection client = gateway.connect()) {
            TableName table = new TableName("app", "action_log");
            client.update("USE app");
            long before = InnoDbSize.of(mysql, table).bytes();
            List<List<List<String>>> answers =
                    QUERIES.stream().map(query -> rows(client, query)).toList();
            command(out, file, "check");
            command(out, file, "archive");
            out.printf(
                    "%nmysql> SELECT COLDGATE_VALIDATE('app.action_log')%n  %d%n",
                    client.number("SELECT COLDGATE_VALIDATE('app.action_log')"));
            command(out, file, "archive", "--purge");
            command(out, file, "validate");

            command(out, file, "reclaim");
            out.printf("%nSizes, now that the space is reclaimed:%n");
            TextTable.print(
                    out,
                    "  ",
                    List.of(
                            List.of("", "rows in MySQL", "MySQL", "Parquet"),
                            List.of("before", HumanNumbers.count(ROWS), HumanNumbers.bytes(before), "-"),
                            List.of(
                                    "after",
                                    HumanNumbers.count(mysql.number("SELECT COUNT(*) FROM app.action_log")),
                                    HumanNumbers.bytes(
                                            InnoDbSize.of(mysql, table).bytes()),
                                    HumanNumbers.bytes(client.number("SELECT archive_bytes FROM coldgate.tables")))));
            for (int i = 0; i < QUERIES.size(); i++) {
                out.printf("%nmysql> %s%n", QUERIES.get(i));
                List<List<String>> now = rows(client, QUERIES.get(i));
                TextTable.print(out, "  ", now);
                if (!now.equals(answers.get(i))) {
                    throw new ColdgateException("that answer differs from the one before the purge: " + answers.get(i)
                            + "; please report this");
                }
                out.println("  -- same as before the purge; " + cost(client));
            }
            showView(out, client);
        }
    }

    private static void showView(PrintWriter out, DbConnection client) {
        String query =
                "SELECT * FROM monthly_activity WHERE month = '2023-01' AND action IN ('comment', 'undo') ORDER BY action";
        String change = "UPDATE action_log SET action = 'undo' WHERE action = 'comment' AND id <= 100";
        out.printf(
                "%nThe view app.monthly_activity is a table that follows its query, over both tiers:%n%nmysql> %s%n",
                query);
        awaitView(client);
        TextTable.print(out, "  ", rows(client, query));
        out.printf("%nmysql> %s%n  %s changed%n", change, HumanNumbers.count(client.update(change), "archived row"));
        awaitView(client);
        out.printf("%nmysql> %s%n", query);
        TextTable.print(out, "  ", rows(client, query));
    }

    /** Until the view has every commit so far. */
    private static void awaitView(DbConnection client) {
        long start = System.nanoTime();
        while (client.number(
                        "SELECT lag_ms < ? AND state = 'streaming' FROM coldgate.views",
                        (System.nanoTime() - start) / 1_000_000)
                == 0) {
            for (String problem : client.strings("SELECT problem FROM coldgate.views WHERE state = 'failing'")) {
                throw new ColdgateException("the demo's view is failing: " + problem);
            }
            Threads.sleep(Duration.ofMillis(100));
        }
    }

    private void command(PrintWriter out, Path file, String... words) {
        out.printf("%n$ coldgate %s%n", String.join(" ", words));
        if (Main.run(
                        out,
                        spec.commandLine().getErr(),
                        Stream.concat(Stream.of(words), Stream.of("-c", file.toString()))
                                .toArray(String[]::new))
                != 0) {
            throw new ColdgateException("the demo cannot go on after that");
        }
    }

    /** A header, then the rows. */
    private static List<List<String>> rows(DbConnection client, String query) {
        List<List<String>> rows = new ArrayList<>();
        for (List<List<String>> pair : client.list(query, row -> {
            List<String> header = new ArrayList<>();
            List<String> values = new ArrayList<>();
            for (int i = 1; i <= row.getMetaData().getColumnCount(); i++) {
                header.add(row.getMetaData().getColumnLabel(i));
                values.add(Objects.requireNonNullElse(row.getString(i), "NULL"));
            }
            return List.of(header, values);
        })) {
            rows.addAll(rows.isEmpty() ? pair : pair.subList(1, 2));
        }
        return rows;
    }

    private static String cost(DbConnection client) {
        Map<String, String> status = client
                .list(
                        "SHOW STATUS LIKE 'Coldgate%'",
                        row -> Map.entry(row.getString(1).substring("Coldgate_".length()), row.getString(2)))
                .stream()
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
        Function<String, String> part = unit -> "%s read, %s pruned by range, %s by bloom filter"
                .formatted(
                        status.get(unit + "_read"),
                        status.get(unit + "_pruned_by_range"),
                        status.get(unit + "_pruned_by_bloom"));
        return "%s path%n  -- files: %s; row groups: %s; pages pruned: %s"
                .formatted(
                        status.get("path"), part.apply("files"), part.apply("row_groups"), status.get("pages_pruned"));
    }
}
