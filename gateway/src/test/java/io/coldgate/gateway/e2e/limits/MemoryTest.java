package io.coldgate.gateway.e2e.limits;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.coldgate.core.concurrent.Threads;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Program;
import io.coldgate.gateway.testing.Servers;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The commands in processes of their own, with less heap than the data would take. {@code -Drows} runs more. */
@Tag("slow")
class MemoryTest {
    private static final int ROWS = Integer.getInteger("rows", 300_000);

    @Test
    void wideRowsAreCopiedAndPurgedInTheLaunchersHeap() {
        assumeTrue(!Servers.isMySql(), "the heap does not depend on the server");
        try (Installation app = new Installation("wide")) {
            // 600 MB that does not compress, in rows of 1 MB and of 15 MB.
            app.source("""
                    CREATE TABLE t (id INT PRIMARY KEY, body LONGBLOB);
                    SET group_concat_max_len = 16000000;
                    SELECT GROUP_CONCAT(RANDOM_BYTES(1000) SEPARATOR '') INTO @noise FROM seq_1_to_15000;
                    INSERT INTO t SELECT seq, AES_ENCRYPT(LEFT(@noise, IF(seq > 300, 15000000, 1000000)), seq) FROM seq_1_to_320;
                    """).configure("tables: {wide.t: {archive_when: id > 0}}");
            assertThat(Program.run(Program.coldgateProcess(
                                    "512m",
                                    "archive",
                                    "--purge",
                                    "-c",
                                    app.file().toString()))
                            .succeeded()
                            .out())
                    .contains("purged 320");
        }
    }

    @Test
    void aSlowClientHoldsBackTheServerAndTheScan() throws Exception {
        assumeTrue(!Servers.isMySql(), "the heap does not depend on the server");
        try (Installation app = new Installation("slow")) {
            app.source("SET @rows = " + ROWS + ";" + Servers.resource("history.sql"))
                    .configure(
                            "tables: {slow.action_log: {archive_when: id > 0, tenant: base_id}}\nlimits: {cache_mb: 16}");
            Program.run(Program.coldgateProcess(
                            "512m", "archive", "--purge", "-c", app.file().toString()))
                    .succeeded();
            Process gateway = Program.coldgateProcess(
                            "112m", "serve", "-c", app.file().toString())
                    .redirectErrorStream(true)
                    .start();
            app.keep(gateway::destroyForcibly);
            Client client = app.gateway(
                    Integer.parseInt(
                            gateway.inputReader().readLine().replaceFirst("listening on 127.0.0.1:(\\d+) .*", "$1")),
                    Client.TEXT);
            assertThat(readSlowly(client, "SELECT REPEAT('x', 200000) FROM bases"))
                    .as("400 MB, relayed")
                    .isEqualTo(2000);
            assertThat(readSlowly(client, "SELECT *, payload, payload, payload FROM action_log"))
                    .isEqualTo(ROWS);
            assertThat(readSlowly(client, "SELECT * FROM action_log ORDER BY request_id"))
                    .isEqualTo(ROWS);
        }
    }

    private static int readSlowly(Client client, String query) throws SQLException {
        try (Statement statement = client.jdbc().createStatement()) {
            statement.setFetchSize(Integer.MIN_VALUE);
            ResultSet rows = statement.executeQuery(query);
            Threads.sleep(Duration.ofSeconds(2));
            int count = 0;
            while (rows.next()) {
                count++;
            }
            return count;
        }
    }
}
