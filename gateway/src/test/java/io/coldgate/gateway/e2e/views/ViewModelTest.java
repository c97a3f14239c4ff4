package io.coldgate.gateway.e2e.views;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.gateway.config.Configuration;
import io.coldgate.gateway.testing.BinlogServer;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Program;
import io.coldgate.gateway.testing.Servers;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Random writes, jobs and mishaps, after which each view must be its query on the twin. The views' gateway is a process of its
 * own, so that it can be killed; writes go through another, or straight to hot rows. {@code -Dseed} and {@code -Dsteps}
 * choose another run.
 */
@Tag("slow")
class ViewModelTest {
    private static final long SEED = Long.getLong("seed", 1);
    private static final int STEPS = Integer.getInteger("steps", 900);
    private static final int ROWS = 3000;

    private static final String TABLES =
            "tables: {modelled.action_log: {archive_when: created_at < '2025-07-01', tenant: base_id, file_rows: 500}}\n";

    private static final String VIEWS = BinlogServer.views(
            "modelled.daily",
            "base_id, day",
            "SELECT base_id, DATE(created_at) AS day, COUNT(*) AS n, SUM(cost) AS cost FROM action_log GROUP BY 1, 2",
            "modelled.by_day",
            "day, action",
            "SELECT DATE(created_at) AS day, action, MAX(cost) AS dearest FROM action_log WHERE record_id < 150 GROUP BY 1, 2",
            "modelled.by_user",
            "user_id",
            "SELECT user_id, COUNT(DISTINCT base_id) AS bases FROM action_log GROUP BY user_id HAVING COUNT(*) > 1",
            "modelled.by_plan",
            "plan",
            "SELECT b.plan, COUNT(*) AS n FROM action_log l JOIN bases b ON b.base_id = l.base_id GROUP BY b.plan",
            "modelled.base_page",
            "base_id",
            """
            SELECT b.base_id, b.name, COUNT(l.id) AS undone, GROUP_CONCAT(l.record_id ORDER BY l.id) AS records
            FROM bases b LEFT JOIN action_log l ON l.base_id = b.base_id AND l.action = 'undo' GROUP BY b.base_id, b.name""");

    private final Random random = new Random(SEED);
    private Installation app;
    private Path served;
    private Process maintainer;
    private Client gateway;
    private Client direct;
    private Client twin;
    private List<String> bases;
    private int lastId = ROWS;

    @Test
    void everyViewEndsEqualToItsQueryOnTheTwin() throws IOException {
        try (Installation opened = new Installation(BinlogServer.server(), "modelled")) {
            app = opened.loadHistory(ROWS).configure(TABLES + VIEWS);
            Configuration withViews = app.configuration();
            served = Files.copy(app.file(), app.file().resolveSibling("views.yaml"));
            gateway = app.configure(TABLES).gateway();
            direct = app.direct();
            twin = app.twin(Client.TEXT);
            bases = twin.rows("SELECT base_id FROM action_log GROUP BY 1 ORDER BY COUNT(*) DESC, 1 LIMIT 30").stream()
                    .map(row -> row.get(0))
                    .toList();
            app.keep(this::kill);
            start();
            app.purge();
            Runnable loss = this::loseBinlog;
            List<Runnable> mishaps =
                    new ArrayList<>(List.of(this::restart, this::repeatEvents, loss, this::breakConnections));
            Collections.shuffle(mishaps, random);
            // The first meets the backfills.
            mishaps.add(0, this::restart);
            String sweeps = null;
            for (Runnable mishap : mishaps) {
                CompletableFuture<Program> job = Installation.background(() -> app.coldgate("archive", "--purge"));
                write(STEPS / 12, false);
                job.join().succeeded();
                mishap.run();
                write(STEPS / 12, true);
                awaitFresh();
                BinlogServer.assertEqualToTwin(withViews, direct, twin);
                String before = sweeps;
                sweeps = direct.value("SELECT SUM(sweeps) FROM _coldgate_views");
                if (before != null) {
                    assertThat(sweeps.equals(before))
                            .as("resumed without a reconcile")
                            .isEqualTo(mishap != loss);
                }
            }
            assertThat(direct.value("SELECT MIN(refreshed_keys) > 0 AND MIN(repaired_rows) > 0 FROM _coldgate_views"))
                    .isEqualTo("1");
        }
    }

    private void start() {
        try {
            ProcessBuilder serve = Program.coldgateProcess("256m", "serve", "-c", served.toString());
            serve.environment().put("JDK_JAVA_OPTIONS", "-XX:TieredStopAtLevel=1");
            maintainer = serve.redirectErrorStream(true)
                    .redirectOutput(ProcessBuilder.Redirect.appendTo(
                            served.resolveSibling("serve.log").toFile()))
                    .start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void kill() {
        maintainer.destroyForcibly().onExit().join();
    }

    private void awaitFresh() {
        String now = direct.value("SELECT UTC_TIMESTAMP(6)");
        Servers.await(
                "the views, with seed " + SEED,
                () -> direct.ask(
                                "SELECT COUNT(*) FROM _coldgate_views WHERE fresh_at > ? AND asked = answered AND NOT building",
                                now)
                        .rows()
                        .equals(List.of(List.of("5"))));
    }

    private void restart() {
        write(STEPS / 24, true);
        kill();
        write(STEPS / 24, true);
        start();
    }

    /** Puts the checkpoints back, so that everything since is read again. */
    private void repeatEvents() {
        awaitFresh();
        List<List<String>> earlier = direct.rows("SELECT checkpoint, name FROM _coldgate_views");
        write(STEPS / 12, true);
        awaitFresh();
        kill();
        earlier.forEach(row -> direct.rows("UPDATE _coldgate_views SET checkpoint = ? WHERE name = ?", row.toArray()));
        start();
    }

    private void loseBinlog() {
        awaitFresh();
        kill();
        write(STEPS / 12, true);
        BinlogServer.purgeBinlog(direct);
        start();
    }

    /** Those that read the binlog, and those that are writing to a view. */
    private void breakConnections() {
        for (int i = 0; i < STEPS / 12; i += 10) {
            write(10, true);
            direct
                    .rows(
                            "SELECT ID FROM information_schema.PROCESSLIST WHERE USER = 'coldgate' AND (COMMAND LIKE 'Binlog Dump%' OR INFO LIKE '%coldgate_fresh%')")
                    .stream()
                    .filter(unused -> ThreadLocalRandom.current().nextInt(4) == 0)
                    .forEach(row -> direct.ask("KILL " + row.get(0)));
        }
    }

    /** @param alsoDirectly false while a purge may take a hot row away */
    private void write(int statements, boolean alsoDirectly) {
        for (int i = 0; i < statements; i++) {
            int id = random.nextBoolean() ? 1 + random.nextInt(lastId) : lastId - random.nextInt(50);
            String statement = statement(id);
            boolean hot = !statement.contains("BETWEEN")
                    && direct.value("SELECT COUNT(*) FROM action_log WHERE id = " + id)
                            .equals("1");
            Client server = random.nextBoolean() && alsoDirectly && hot ? direct : gateway;
            if (random.nextInt(10) == 0) {
                server.run("BEGIN", statement, "ROLLBACK");
            } else {
                assertThat(server.rows(statement)).as(statement).isEqualTo(twin.rows(statement));
            }
        }
    }

    private String statement(int id) {
        String base = "'" + bases.get(random.nextInt(bases.size())) + "'";
        String time = "'202%d-0%d-01 %s'"
                .formatted(
                        4 + random.nextInt(3),
                        1 + random.nextInt(3),
                        random.nextBoolean() ? "00:00:00" : "23:59:59.999");
        String user = random.nextInt(5) == 0 ? "NULL" : Integer.toString(random.nextInt(20));
        return switch (random.nextInt(10)) {
            case 0, 1, 2 ->
                "INSERT INTO action_log VALUES (%d, %s, %d, %s, %d, 'new%1$d', %d, %s, NULL)"
                        .formatted(
                                ++lastId,
                                base,
                                random.nextInt(200),
                                user,
                                4 + random.nextInt(2),
                                random.nextInt(90),
                                time);
            case 3 -> "UPDATE action_log SET cost = cost + 1, user_id = " + user + " WHERE id = " + id;
            case 4 -> "UPDATE action_log SET base_id = " + base + ", action = 'undo' WHERE id = " + id;
            case 5 -> "UPDATE action_log SET created_at = " + time + " WHERE id = " + id;
            case 6 -> "DELETE FROM action_log WHERE id = " + id;
            case 7 -> "UPDATE action_log SET record_id = 199 - record_id WHERE id BETWEEN " + id + " AND " + (id + 8);
            case 8 -> "REPLACE INTO bases VALUES (" + base + ", 'name " + id + "', " + (1 + random.nextInt(4)) + ")";
            default -> "DELETE FROM bases WHERE base_id = " + base;
        };
    }
}
