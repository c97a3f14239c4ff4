package io.coldgate.gateway.monitor;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.execution.server.ServerContext;
import io.coldgate.gateway.server.GatewayService;
import io.coldgate.gateway.testing.BinlogServer;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.MonitoredGateway;
import io.coldgate.gateway.testing.Servers;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What the monitor and idle views cost a server, by the server's own log. */
class MonitorCostTest {

    @Test
    void theFiguresOfTwentyTablesTakeAsManyQueriesAsThoseOfTwo() {
        try (Installation app = new Installation("counted")) {
            assertThat(queriesOfAReading(app, 0, 2)).isPositive().isEqualTo(queriesOfAReading(app, 2, 20));
        }
    }

    /** A slow machine makes fewer rounds, and a longer look allows more. */
    @Test
    @Tag("slow")
    void anIdleGatewayWithViewsSendsAtMostTenQueriesASecondAndStillFollowsAChange() {
        try (Installation app = new Installation(BinlogServer.server(), "quiet")
                .source("CREATE TABLE t (id INT PRIMARY KEY, n INT); INSERT INTO t VALUES (-1, 0)")
                .configure("tables: {quiet.t: {archive_when: id < 0}}\n"
                        + BinlogServer.views(IntStream.range(0, 4)
                                .mapToObj(n -> "quiet.v" + n)
                                .flatMap(view -> Stream.of(view, "id", "SELECT id, n FROM t"))
                                .toArray(String[]::new)))) {
            Client gateway = app.gateway(MonitoredGateway.serve(app.purge()).port(), Client.TEXT);
            BinlogServer.awaitFresh(gateway);
            Servers.await(
                    "the views to rest",
                    () -> gateway.value("SELECT MAX(lag_ms) > 3000 FROM coldgate.views")
                            .equals("1"));
            Client direct = app.direct();
            direct.run("SET sql_log_bin = 0", "SET GLOBAL log_output = 'TABLE'", "TRUNCATE mysql.general_log");
            long start = System.nanoTime();
            direct.run(
                    "SET GLOBAL general_log = ON",
                    "DO SLEEP(20)",
                    "SET GLOBAL general_log = OFF, GLOBAL log_output = DEFAULT");
            double seconds = (System.nanoTime() - start) / 1e9;
            assertThat(Integer.parseInt(
                                    direct.value(
                                            "SELECT COUNT(*) FROM mysql.general_log WHERE command_type = 'Query' AND thread_id <> CONNECTION_ID()"))
                            / seconds)
                    .isLessThanOrEqualTo(10);
            gateway.run("INSERT INTO t VALUES (1, 7)");
            BinlogServer.awaitFresh(gateway);
            assertThat(direct.value("SELECT n FROM v3 WHERE id = 1")).isEqualTo("7");
        }
    }

    private static int queriesOfAReading(Installation app, int existing, int tables) {
        app.source(IntStream.range(existing, tables)
                        .mapToObj(n -> "CREATE TABLE t" + n + " (id INT PRIMARY KEY) SELECT 1 AS id;")
                        .collect(joining()))
                .configure(IntStream.range(0, tables)
                        .mapToObj(n -> "  counted.t" + n + ": {archive_when: id > 0}\n")
                        .collect(joining("", "tables:\n", "")));
        app.coldgate("archive").succeeded();
        try (GatewayService service = BinlogServer.serve(app)) {
            ServerContext serverContext = service.endpoints().get(0).reach();
            app.source("SET GLOBAL log_output = 'TABLE'; TRUNCATE mysql.general_log; SET GLOBAL general_log = ON");
            try {
                assertThat(ServerStatus.of(
                                        serverContext, service.configuration().tables(), ServerStatus.NONE)
                                .tables()
                                .values())
                        .hasSize(tables)
                        .allMatch(table -> table.totals().copiedRows() == 1);
            } finally {
                app.source("SET GLOBAL general_log = OFF, GLOBAL log_output = DEFAULT");
            }
        }
        // A reading has one connection to itself, and begins and ends with a look at the jobs' locks.
        List<List<String>> log = app.direct()
                .rows(
                        "SELECT thread_id, CONVERT(argument USING utf8mb4) FROM mysql.general_log WHERE command_type = 'Query'");
        List<String> look = log.stream()
                .filter(entry -> entry.get(1).startsWith("SELECT CONCAT('', IS_USED_LOCK"))
                .findFirst()
                .orElseThrow();
        List<List<String>> own =
                log.stream().filter(entry -> entry.get(0).equals(look.get(0))).toList();
        return own.lastIndexOf(look) - own.indexOf(look);
    }
}
