package io.coldgate.gateway.e2e.views;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.gateway.demo.LocalServer;
import io.coldgate.gateway.server.GatewayService;
import io.coldgate.gateway.testing.BinlogServer;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Forwarder;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Replicas;
import io.coldgate.gateway.testing.Servers;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class ViewFailoverTest {
    private static final String QUERY = "SELECT k, SUM(n) AS total FROM t GROUP BY k";

    private static LocalServer server() {
        LocalServer server = Replicas.server();
        server.source("GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO coldgate@'127.0.0.1'");
        return server;
    }

    private static void awaitFresh(int port) {
        try (Client gateway = new Client(port, "moved", "app", "app", Client.TEXT)) {
            BinlogServer.awaitFresh(gateway);
        }
    }

    @Test
    void aViewFollowsTheNameToACopyAndDoesNotTrustTheCheckpointThatCameWithIt() throws IOException {
        try (LocalServer blue = server();
                LocalServer green = server();
                Forwarder name = new Forwarder(blue.admin().port());
                Installation app = new Installation(blue, "moved")) {
            green.source(
                    "CREATE DATABASE moved; GRANT ALL ON moved.* TO coldgate@'127.0.0.1'; GRANT PROCESS ON *.* TO coldgate@'127.0.0.1'");
            Replicas.follow(green, blue);
            app.source("CREATE TABLE t (id INT PRIMARY KEY, k INT, n INT); INSERT INTO t VALUES (1, 1, 1), (2, 2, 2);")
                    .configure(BinlogServer.views("moved.totals", "k", QUERY));
            Files.writeString(
                    app.file(),
                    Files.readString(app.file()).replace("port: " + blue.admin().port(), "port: " + name.port()));
            Client copy = app.keep(Replicas.connect(green, "moved"));
            try (GatewayService service = BinlogServer.serve(app)) {
                int port = service.address("main").getPort();
                awaitFresh(port);
                Replicas.awaitCaughtUp(green, blue);
                Replicas.promote(green);
                // The copy's binlog lacks this change, and has other transactions where the checkpoint points.
                copy.run(
                        "UPDATE t SET n = 10 WHERE id = 1",
                        Servers.isMySql() ? "RESET BINARY LOGS AND GTIDS" : "RESET MASTER",
                        "CREATE TABLE other (id INT PRIMARY KEY)");
                for (int id = 0; id < 500; id++) {
                    copy.run("INSERT INTO other VALUES (" + id + ")");
                }

                // The old server stays up and writable.
                name.moveTo(green.admin().port());
                awaitFresh(port);
                copy.run("UPDATE t SET n = 20 WHERE id = 2");
                awaitFresh(port);
            }

            assertThat(copy.rows("SELECT * FROM totals ORDER BY k"))
                    .containsExactly(List.of("1", "10"), List.of("2", "20"));
        }
    }
}
