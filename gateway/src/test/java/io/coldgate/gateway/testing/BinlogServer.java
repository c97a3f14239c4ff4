package io.coldgate.gateway.testing;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.core.concurrent.Threads;
import io.coldgate.gateway.config.Configuration;
import io.coldgate.gateway.demo.LocalServer;
import io.coldgate.gateway.server.GatewayService;
import io.coldgate.plan.model.Optimisation;
import io.coldgate.plan.view.ViewSettings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** A server with a row binlog, and what the tests of views ask of it. MySQL has GTIDs only with {@code -Dgtids=true}. */
public final class BinlogServer {
    private static LocalServer server;

    private BinlogServer() {}

    public static synchronized LocalServer server() {
        if (server == null) {
            List<String> options = new ArrayList<>(List.of("--log-bin=log", "--binlog-format=ROW", "--server-id=1"));
            options.addAll(
                    Servers.isMySql() && Boolean.getBoolean("gtids")
                            ? List.of("--gtid-mode=ON", "--enforce-gtid-consistency=ON")
                            : List.of());
            server = Servers.withServiceAccount(Servers.start(options.toArray(String[]::new)));
            server.source("GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO coldgate@'127.0.0.1'");
        }
        return server;
    }

    /** The {@code views} of a configuration, from names, keys and queries in turn. */
    public static String views(String... entries) {
        StringBuilder yaml = new StringBuilder("views:\n");
        for (int i = 0; i < entries.length; i += 3) {
            yaml.append("  %s:\n    key: [%s]\n    query: |\n      %s\n"
                    .formatted(
                            entries[i], entries[i + 1], entries[i + 2].strip().replace("\n", "\n      ")));
        }
        return yaml.toString();
    }

    /** A gateway in this process, for the caller to close. */
    public static GatewayService serve(Installation app) {
        Configuration configuration = app.configuration();
        return new GatewayService(
                configuration, app.keep(configuration.openStore()), EnumSet.allOf(Optimisation.class));
    }

    /** Waits until every view has all that has been committed, and owes no reconcile. */
    public static void awaitFresh(Client gateway) {
        long start = System.nanoTime();
        for (int tries = 0; ; tries++) {
            long waited = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start);
            List<List<String>> behind =
                    gateway.rows("SELECT * FROM coldgate.views WHERE state <> 'streaming' OR lag_ms >= " + waited);
            if (behind.isEmpty()) {
                return;
            }
            assertThat(tries).as("waiting for " + behind).isLessThan(Servers.isMySql() ? 3000 : 600);
            Threads.sleep(Duration.ofMillis(100));
        }
    }

    /** Each view's table on the server must be its query on the twin. */
    public static void assertEqualToTwin(Configuration configuration, Client direct, Client twin) {
        Stream.of(direct, twin)
                .forEach(client -> client.run(
                        "SET time_zone = '+00:00', group_concat_max_len = 1000000, sql_mode = 'ALLOW_INVALID_DATES'"));
        for (ViewSettings view : configuration.views()) {
            Answer stored = new Answer(
                    0, "", List.of(), direct.rows("SELECT * FROM " + view.name().sql()));
            assertThat(stored.differenceFrom(new Answer(0, "", List.of(), twin.rows(view.query())), false))
                    .as(view.name().toString())
                    .isEmpty();
        }
    }

    /** Leaves the server with none of the binlog that it has written so far. */
    public static void purgeBinlog(Client direct) {
        direct.run("FLUSH BINARY LOGS");
        List<List<String>> files = direct.rows("SHOW BINARY LOGS");
        String newest = files.get(files.size() - 1).get(0);
        // A file stays while a connection reads it, which a closed one does until its next write.
        Servers.await("the purge of the binlog", () -> {
            direct.run("FLUSH BINARY LOGS", "PURGE BINARY LOGS TO '" + newest + "'");
            return direct.value("SHOW BINARY LOGS").equals(newest);
        });
    }
}
