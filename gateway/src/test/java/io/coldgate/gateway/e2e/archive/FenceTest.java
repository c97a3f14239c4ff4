package io.coldgate.gateway.e2e.archive;

import static org.assertj.core.api.Assertions.assertThat;

import com.mysql.cj.jdbc.JdbcConnection;
import io.coldgate.gateway.testing.Answer;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.GatewayProcess;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Program;
import io.coldgate.gateway.testing.Servers;
import io.coldgate.gateway.testing.WatchedStore;
import io.coldgate.plan.model.Optimisation;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** No job and no DDL runs under a gateway's statements, however long the gateway is silent. */
@Tag("mysql")
class FenceTest {
    private final Installation app =
            new Installation("fenced").source("""
                    CREATE TABLE t (id INT PRIMARY KEY, v INT NOT NULL);
                    INSERT INTO t WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000) SELECT i, 0 FROM n;
                    CREATE TABLE plain (id INT PRIMARY KEY);
                    INSERT INTO plain VALUES (1);
                    """).configure("tables: {fenced.t: {archive_when: id <= 900}}");
    private final Client direct = app.direct();

    @AfterEach
    void close() {
        app.close();
    }

    private CompletableFuture<Program> startUntilItWaitsFor(String connection, String... words) {
        StringWriter notes = new StringWriter();
        CompletableFuture<Program> job = Installation.background(() -> app.coldgate(notes, words));
        Servers.await("the job to say what it waits for", () -> {
            assertThat(job.isDone()).as(notes.toString()).isFalse();
            return notes.toString().matches("(?s).*paused: .*connections? (.* )?" + connection + " \\(.*");
        });
        return job;
    }

    private void awaitRunning(String start) {
        Servers.await(
                start,
                () -> !direct.rows("SELECT 1 FROM information_schema.PROCESSLIST WHERE INFO LIKE ?", start + "%")
                        .isEmpty());
    }

    private String controlConnection() {
        return direct.value(
                "SELECT ID FROM information_schema.PROCESSLIST WHERE IS_USED_LOCK(CONCAT('coldgate control ', ID))");
    }

    private static void signal(GatewayProcess gateway, String name) {
        Program.run(new ProcessBuilder(
                        "sh", "-c", "kill -" + name + " " + gateway.process().pid()))
                .succeeded();
    }

    @Test
    void aPausedGatewayIsWaitedForEvenOnceItsOwnConnectionHasGone() {
        GatewayProcess gateway = app.keep(new GatewayProcess(app.file(), "512m"));
        Client writer = app.gateway(gateway.port(), Client.TEXT);
        String id = writer.value("SELECT CONNECTION_ID()");
        Client holder = app.direct();
        holder.run("BEGIN", "SELECT * FROM t WHERE id = 1 FOR UPDATE");
        CompletableFuture<Answer> update = Installation.background(() -> writer.ask("UPDATE t SET v = v + 1"));
        awaitRunning("UPDATE t SET v");
        signal(gateway, "STOP");
        direct.run("KILL " + controlConnection());

        CompletableFuture<Program> purge = startUntilItWaitsFor(id, "archive", "--purge");

        assertThat(direct.value("SELECT COUNT(*) FROM t")).isEqualTo("1000");
        holder.run("COMMIT");
        signal(gateway, "CONT");
        assertThat(update.join().rows()).containsExactly(List.of("1000"));
        purge.join().succeeded();
        assertThat(writer.rows("SELECT COUNT(*), SUM(v) FROM t")).containsExactly(List.of("1000", "1000"));
    }

    @Test
    void aPausedGatewayThatNoJobWaitedForDoesNotTrustWhatItKnew() {
        GatewayProcess gateway = app.keep(new GatewayProcess(app.file(), "512m"));
        try (Client early = app.gateway(gateway.port(), Client.TEXT)) {
            assertThat(early.value("SELECT COUNT(*) FROM t")).isEqualTo("1000");
        }
        signal(gateway, "STOP");
        String control = controlConnection();
        CompletableFuture<Program> purge = startUntilItWaitsFor(control, "archive", "--purge");
        direct.rows("SELECT ID FROM information_schema.PROCESSLIST WHERE IS_USED_LOCK(CONCAT('coldgate client ', ID))")
                .forEach(session -> direct.run("KILL " + session.get(0)));
        direct.run("KILL " + control);
        purge.join().succeeded();

        CompletableFuture<String> count = Installation.background(
                () -> app.gateway(gateway.port(), Client.TEXT).value("SELECT COUNT(*) FROM t"));
        signal(gateway, "CONT");

        assertThat(count.join()).isEqualTo("1000");
    }

    @Test
    void aLoadAndDdlWaitForAPausedGatewayToo() throws IOException {
        app.purge();
        GatewayProcess gateway = app.keep(new GatewayProcess(app.file(), "512m"));
        Client paused = app.gateway(gateway.port(), Client.TEXT);
        paused.run("INSERT INTO t VALUES (2000, 0)");
        String control = controlConnection();
        Client other = app.gateway();
        signal(gateway, "STOP");

        other.run("SET lock_wait_timeout = 2");
        assertThat(other.ask("ALTER TABLE t DROP COLUMN v").error()).isEqualTo(1205);
        Path file = Files.writeString(app.file().resolveSibling("old.csv"), "id,v\n-1,7\n");
        CompletableFuture<Program> load = startUntilItWaitsFor(control, "load", "t", file.toString());
        assertThat(other.rows("SELECT * FROM t WHERE id = -1")).isEmpty();

        signal(gateway, "CONT");
        load.join().succeeded();
        assertThat(paused.ask("INSERT INTO t VALUES (-1, 0)").error()).isEqualTo(1062);
    }

    /** Runs a statement until the gateway relays it, after which it relays others of that shape. */
    private static void awaitRelay(Client client, String sql) {
        Servers.await(sql + " to be relayed", () -> {
            client.run(sql);
            return client.path().equals("relay");
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aPurgeWaitsForAnUpdateOfHotRowsThatBeganBeforeItsCopy(boolean paused) {
        app.purge();
        GatewayProcess gateway = app.keep(new GatewayProcess(app.file(), "512m"));
        Client writer = app.gateway(gateway.port(), Client.TEXT);
        String id = writer.value("SELECT CONNECTION_ID()");
        awaitRelay(writer, "UPDATE t SET v = v + 0 WHERE id > 900");
        Client holder = app.direct();
        holder.run("BEGIN", "SELECT * FROM t WHERE id = 901 FOR UPDATE");
        CompletableFuture<Answer> update =
                Installation.background(() -> writer.ask("UPDATE t SET v = v + 1 WHERE id > 900"));
        awaitRunning("UPDATE t SET v = v + 1");
        if (paused) {
            signal(gateway, "STOP");
            direct.run("KILL " + controlConnection());
        }

        app.configure("tables: {fenced.t: {archive_when: id > 950}}");
        CompletableFuture<Program> purge = startUntilItWaitsFor(id, "archive", "--purge");
        assertThat(direct.value("SELECT COUNT(*) FROM t")).isEqualTo("100");
        holder.run("COMMIT");
        if (paused) {
            signal(gateway, "CONT");
        }
        assertThat(update.join().rows()).containsExactly(List.of("100"));
        purge.join().succeeded();
        assertThat(writer.rows("SELECT COUNT(*), SUM(v) FROM t WHERE id > 900")).containsExactly(List.of("100", "100"));
    }

    @Test
    void aLoadWaitsForARelayedReadAndItsRowsAreThenFound() throws IOException {
        app.purge();
        Client reader = app.gateway();
        String id = reader.value("SELECT CONNECTION_ID()");
        String read = "SELECT COUNT(*), MAX(GET_LOCK('fenced load', 600)) FROM t WHERE id < 0 OR id = 1000";
        awaitRelay(reader, read);
        reader.run("DO RELEASE_ALL_LOCKS()");
        awaitRelay(reader, "SELECT COUNT(*) FROM t WHERE id < 0 OR id = 1000");
        direct.run("DO GET_LOCK('fenced load', 0)");
        CompletableFuture<String> report = Installation.background(() -> reader.value(read));
        awaitRunning("SELECT COUNT(*), MAX(GET_LOCK");

        Path file = Files.writeString(app.file().resolveSibling("old.csv"), "id,v\n-1,7\n");
        CompletableFuture<Program> load = startUntilItWaitsFor(id, "load", "t", file.toString());
        direct.run("DO RELEASE_LOCK('fenced load')");
        assertThat(report.join()).isEqualTo("1");
        load.join().succeeded();
        assertThat(reader.value("SELECT COUNT(*) FROM t WHERE id < 0 OR id = 1000"))
                .isEqualTo("2");
    }

    @Test
    void aStatementIsNotClearedIfAPurgeHasPassedDuringItsCheck() {
        app.source("ALTER TABLE t ADD code CHAR(32) UNIQUE; UPDATE t SET code = MD5(id)")
                .purge()
                .configure("tables: {fenced.t: {archive_when: id <= 950}}");
        WatchedStore store = new WatchedStore();
        AtomicBoolean first = new AtomicBoolean(true);
        store.beforeRead(key -> {
            if (key.endsWith(".parquet") && first.getAndSet(false)) {
                app.purge();
            }
        });
        Client client = app.gateway(app.serve(store::around, EnumSet.allOf(Optimisation.class)), Client.TEXT);
        String code = direct.value("SELECT MD5(950)");
        assertThat(client.rows("SELECT id FROM t WHERE code = '" + code + "'")).containsExactly(List.of("950"));
        assertThat(direct.value("SELECT MIN(id) FROM t")).isEqualTo("951");
    }

    @Test
    void aLongReadOfArchivedRowsHoldsUpNoPurge() {
        app.purge();
        Client reporter = app.gateway();
        direct.run("DO GET_LOCK('fenced report', 0)");
        CompletableFuture<String> report = Installation.background(
                () -> reporter.value("SELECT COUNT(*), MAX(GET_LOCK('fenced report', 600)) FROM t WHERE id >= 900"));
        Servers.await(
                "the report to wait",
                () -> !direct.rows("SELECT 1 FROM information_schema.PROCESSLIST WHERE STATE = 'User lock'"
                                + " AND INFO LIKE '%fenced report%'")
                        .isEmpty());

        app.configure("tables: {fenced.t: {archive_when: id <= 950}}").purge();
        assertThat(report).isNotDone();
        direct.run("DO RELEASE_LOCK('fenced report')");
        assertThat(report.join()).isEqualTo("101");
    }

    @Test
    void aStatementThatOutlivesItsClientIsWaitedFor() {
        Client writer = app.gateway();
        String id = writer.value("SELECT CONNECTION_ID()");
        Client holder = app.direct();
        holder.run("BEGIN", "SELECT * FROM t WHERE id = 1 FOR UPDATE");
        Installation.background(() -> writer.ask("UPDATE t SET v = v + 1"));
        awaitRunning("UPDATE t SET v");
        writer.close();

        CompletableFuture<Program> purge = startUntilItWaitsFor(id, "archive", "--purge");

        holder.run("COMMIT");
        purge.join().succeeded();
        assertThat(app.gateway().rows("SELECT COUNT(*), COUNT(DISTINCT v) FROM t"))
                .containsExactly(List.of("1000", "1"));
    }

    @Test
    void aHandlerThatWasOpenedBeforeTheFirstPurgeIsRefusedAfterIt() {
        Client client = app.gateway();
        client.run("HANDLER fenced.t OPEN AS x", "HANDLER plain OPEN");
        assertThat(client.value("HANDLER x READ `PRIMARY` FIRST")).isEqualTo("1");

        app.purge();

        assertThat(client.ask("HANDLER x READ `PRIMARY` FIRST").message()).contains("cannot see the archived rows");
        assertThat(client.value("HANDLER plain READ FIRST")).isEqualTo("1");
        client.run("HANDLER x CLOSE");
    }

    @Test
    void aLongStatementOnAnotherTableHoldsUpNoPurge() {
        Client reporter = app.gateway();
        direct.run("DO GET_LOCK('fenced gate', 0)");
        CompletableFuture<String> report =
                Installation.background(() -> reporter.value("SELECT GET_LOCK('fenced gate', 600) FROM plain"));
        awaitRunning("SELECT GET_LOCK('fenced gate'");

        app.purge();

        assertThat(report).isNotDone();
        direct.run("DO RELEASE_LOCK('fenced gate')");
        assertThat(report.join()).isEqualTo("1");
    }

    @Test
    void theLockThatMarksASessionIsNotTheClientsToCountOrRelease() throws Exception {
        Client client = app.gateway();
        String marked =
                "SELECT IS_USED_LOCK('coldgate client " + client.value("SELECT CONNECTION_ID()") + "') IS NOT NULL";
        client.run("DO GET_LOCK('fenced a', 0), GET_LOCK('fenced b', 0)");

        assertThat(client.value("SELECT RELEASE_ALL_LOCKS()")).isEqualTo("2");

        client.run("SELECT * FROM plain");
        assertThat(direct.value(marked)).isEqualTo("1");
        client.jdbc().unwrap(JdbcConnection.class).resetServerState();
        client.run("SELECT * FROM plain");
        assertThat(direct.value(marked)).isEqualTo("1");
    }

    @Test
    void anotherGatewayKnowsOfANewWayToArchivedRowsAsSoonAsItExists() {
        app.source("""
                CREATE TABLE top (id INT PRIMARY KEY);
                CREATE TABLE middle (id INT PRIMARY KEY, top_id INT);
                INSERT INTO top VALUES (1);
                INSERT INTO middle VALUES (0, 1);
                ALTER TABLE t ADD FOREIGN KEY (v) REFERENCES middle (id) ON DELETE CASCADE;
                """).purge();
        Client one = app.gateway();
        Client other = app.gateway(app.serve(store -> store, EnumSet.allOf(Optimisation.class)), Client.TEXT);
        other.run("SELECT * FROM plain", "SELECT * FROM top");

        one.run("DROP TABLE plain", "CREATE VIEW plain AS SELECT id FROM t");
        assertThat(other.value("SELECT COUNT(*) FROM plain")).isEqualTo("1000");

        one.run("ALTER TABLE middle ADD FOREIGN KEY (top_id) REFERENCES top (id) ON DELETE CASCADE");
        other.run("DELETE FROM top");
        assertThat(other.value("SELECT COUNT(*) FROM t")).isEqualTo("0");
    }

    @Test
    void aPurgeThatAnIdleTransactionHasPausedDoesNotKeepQueueingForTheGuard() {
        app.purge().configure("tables: {fenced.t: {archive_when: id <= 950}}");
        Client idle = app.gateway();
        idle.run("BEGIN", "UPDATE t SET v = 1 WHERE id = 1000");
        StringWriter notes = new StringWriter();
        CompletableFuture<Program> purge = Installation.background(() -> app.coldgate(notes, "archive", "--purge"));
        Servers.await("the pause", () -> notes.toString().contains("another transaction holds locks"));
        String waits = "SHOW GLOBAL STATUS LIKE 'Innodb_row_lock_waits'";
        List<List<String>> before = direct.rows(waits);

        Client writer = app.gateway();
        for (int i = 0; i < 20; i++) {
            writer.run("UPDATE t SET v = v + 1 WHERE id = 999", "DO SLEEP(0.1)");
        }

        assertThat(direct.rows(waits)).isEqualTo(before);
        idle.run("COMMIT");
        purge.join().succeeded();
        assertThat(direct.value("SELECT COUNT(*) FROM t")).isEqualTo("50");
    }
}
