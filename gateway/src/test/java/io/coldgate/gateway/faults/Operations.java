package io.coldgate.gateway.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.core.concurrent.Threads;
import io.coldgate.gateway.demo.LocalServer;
import io.coldgate.gateway.testing.Dumps;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Program;
import io.coldgate.gateway.testing.Replicas;
import io.coldgate.gateway.testing.Servers;
import java.io.StringWriter;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;

/** The everyday life of a database, under the same clients and jobs as a {@link Campaign}'s faults. */
final class Operations {
    private static final String READ_COMMITTED = "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED";
    private static final int RACED_ROWS = 60;

    private final Rig rig;
    private final Campaign campaign;
    private final Workload workload;
    private final Random random;
    private final Tally tally;

    Operations(Rig rig, Campaign campaign, Random random, Tally tally) {
        this.rig = rig;
        this.campaign = campaign;
        this.workload = campaign.workload();
        this.random = random;
        this.tally = tally;
    }

    /** Half of the time the server also drops the gateway's own connections, as it does after a long pause. */
    void pauseGateway() {
        campaign.duringJob(() -> {
            signalGateway("STOP");
            if (random.nextBoolean()) {
                rig.direct(
                                "SELECT ID FROM information_schema.PROCESSLIST WHERE IS_USED_LOCK(CONCAT('coldgate control ', ID))")
                        .forEach(id -> rig.direct("KILL " + id));
            }
            Threads.sleep(Duration.ofMillis(4500 + random.nextInt(2000)));
            signalGateway("CONT");
        });
        tally.add("pauses of the gateway");
    }

    private void signalGateway(String signal) {
        Program.run(new ProcessBuilder(
                        "sh", "-c", "kill -" + signal + " " + rig.gateway().pid()))
                .succeeded();
    }

    /** Reads go on while the server is locked, and then a dump with the default options is taken. */
    void backUp() {
        campaign.duringJob(() -> {
            try (Session backup = rig.directSession();
                    Session reader = rig.gatewaySession()) {
                backup.run("FLUSH TABLES WITH READ LOCK");
                for (int i = 0; i < 10; i++) {
                    for (String sql :
                            List.of("SELECT * FROM plain", "SELECT * FROM event WHERE tenant = 'a' ORDER BY id")) {
                        assertThat(reader.run(sql)).isEqualTo(rig.twin().run(sql));
                    }
                    Threads.sleep(Duration.ofMillis(500));
                }
                backup.run("UNLOCK TABLES");
            }
            assertThat(Dumps.of(rig.server(), Rig.SCHEMA, "--skip-single-transaction", "--lock-tables"))
                    .contains("_coldgate_guard");
        });
        tally.add("backups");
    }

    private LocalServer newReplica() {
        LocalServer replica = rig.newServer();
        workload.paused(() -> {
            try (Session lock = rig.directSession()) {
                lock.run("FLUSH TABLES WITH READ LOCK");
                replica.source(
                        "USE " + Rig.SCHEMA + "; SET foreign_key_checks = 0;" + Dumps.of(rig.server(), Rig.SCHEMA));
                Replicas.follow(replica, rig.server());
            }
        });
        return replica;
    }

    /** A planned switch during a job, in which nothing that was committed is lost. */
    void switchOver() {
        LocalServer replica = newReplica();
        campaign.duringJob(() -> {
            try (Session lock = rig.directSession()) {
                lock.run("FLUSH TABLES WITH READ LOCK");
                Replicas.awaitCaughtUp(replica, rig.server());
                rig.failOverTo(replica);
            }
        });
        tally.add("switchovers");
    }

    /** The replica lacks a write that the gateway has cached, and then gets another in its place. */
    void failOver() {
        LocalServer replica = newReplica();
        JobKind.ARCHIVE.run(rig);
        workload.paused(() -> {
            Replicas.awaitCaughtUp(replica, rig.server());
            replica.source("STOP REPLICA");
            String epoch = "SELECT SUM(epoch) FROM _coldgate_guard";
            List<String> before = rig.direct(epoch);
            rig.eventually("UPDATE event SET note = 'lost' WHERE id <= 120");
            Servers.await(
                    "the tombstones to settle",
                    () -> !rig.eventually("SELECT COUNT(*) FROM event").isEmpty()
                            && !rig.direct(epoch).equals(before));
            rig.eventually("SELECT COUNT(*) FROM event");
            rig.failOverTo(replica);
            rig.both("UPDATE event SET amount = amount + 1 WHERE tenant = 'm'");
        });
        campaign.duringJob(() -> {});
        tally.add("failovers that lost commits");
    }

    /** One session marks rows while another changes all that are marked, towards archived keys and over archived children. */
    void raceAtReadCommitted() {
        rig.direct("CREATE TABLE parent (id INT PRIMARY KEY, doomed BOOL NOT NULL)");
        rig.direct("CREATE TABLE child (id INT PRIMARY KEY, parent_id INT NOT NULL, k INT NOT NULL UNIQUE, wanted INT,"
                + " FOREIGN KEY (parent_id) REFERENCES parent (id) ON DELETE CASCADE)");
        rig.direct("INSERT INTO parent SELECT id, FALSE FROM (WITH RECURSIVE n (id) AS (SELECT 0 UNION ALL"
                + " SELECT id + 1 FROM n WHERE id < " + 2 * RACED_ROWS + ") SELECT id FROM n) ids");
        rig.direct("INSERT INTO child SELECT id, id, id, NULL FROM parent WHERE id > 0");
        Path file = rig.configurationWith("faults.child: {archive_when: id < 1000}");
        Program.coldgate(new StringWriter(), "archive", "--purge", "child", "-c", file.toString())
                .succeeded();
        campaign.duringJob(() -> {
            race(i -> "UPDATE parent SET doomed = TRUE WHERE id = " + i, "DELETE FROM parent WHERE doomed");
            race(
                    i -> "INSERT INTO child VALUES (%d, 0, %1$d, %d)".formatted(1000 + i, RACED_ROWS + i),
                    "UPDATE IGNORE child SET k = wanted, wanted = NULL WHERE wanted IS NOT NULL");
        });
        assertThat(
                        rig.eventually(
                                "SELECT COUNT(*), COUNT(DISTINCT k), COUNT(p.id) FROM child LEFT JOIN parent p ON p.id = parent_id"))
                .containsExactly("%d|%1$d|%1$d".formatted(2 * RACED_ROWS));
        rig.eventually("DROP TABLE child");
        rig.eventually("DROP TABLE parent");
        Program.coldgate(new StringWriter(), "compact", "child", "-c", file.toString());
        tally.add("races at READ COMMITTED");
    }

    private void race(IntFunction<String> mark, String sweep) {
        CompletableFuture<Boolean> marker = Installation.background(() -> {
            try (Session session = rig.gatewaySession(READ_COMMITTED)) {
                for (int i = 1; i <= RACED_ROWS; i++) {
                    repeatUntilDone(session, mark.apply(i));
                }
            }
            return true;
        });
        try (Session session = rig.gatewaySession(READ_COMMITTED)) {
            while (!marker.isDone()) {
                repeatUntilDone(session, sweep);
            }
            marker.join();
            repeatUntilDone(session, sweep);
        }
    }

    private void repeatUntilDone(Session session, String sql) {
        for (int tries = 1; ; tries++) {
            try {
                session.ask(sql);
                tally.add("writes that raced at READ COMMITTED");
                return;
            } catch (SQLException e) {
                Workload.requireClear(e);
                assertThat(tries).as(sql + ": " + e.getMessage()).isLessThan(50);
            }
        }
    }
}
