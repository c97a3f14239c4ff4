package io.coldgate.gateway.e2e.lifecycle;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.coldgate.archive.shard.Shard;
import io.coldgate.archive.store.ObjectStore;
import io.coldgate.gateway.cli.Main;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Jobs;
import io.coldgate.gateway.testing.Servers;
import io.coldgate.jobs.coordination.ScheduleLock;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The schedule in {@code serve}. */
class ScheduleTest {
    private static final String TABLE = "CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1), (2), (3), (4);";

    @Test
    void serveExpiresAndArchivesButPurgesOnlyIfAsked() throws InterruptedException {
        try (Installation app = new Installation("scheduled")
                .source(TABLE)
                .configure(
                        "schedule: {every: 1s}\ntables: {scheduled.t: {archive_when: id < 4, expire_when: id = 1}}")) {
            StringWriter out = new StringWriter();
            PrintWriter both = new PrintWriter(out, true);
            Thread serve = new Thread(
                    () -> Main.run(both, both, "serve", "-c", app.file().toString()));
            serve.start();
            try {
                Servers.await("a turn", () -> out.toString().contains("nothing to compact"));
            } finally {
                serve.interrupt();
                serve.join();
            }
            assertThat(out.toString())
                    .containsSubsequence("erased 1 row in MySQL", "copied 2 rows", "nothing to compact");
            assertThat(app.direct().value("SELECT GROUP_CONCAT(id) FROM t")).isEqualTo("2,3,4");
        }
    }

    @Test
    void oneGatewayTakesEachTurnAndAnotherFinishesItIfThatOneDies() {
        try (Installation app = new Installation("turns").configure("");
                ObjectStore store = app.configuration().openStore();
                Shard shard = app.configuration().shards().get(0).connect(store)) {
            LongSupplier clock = () -> shard.server().call(db -> db.number("SELECT UNIX_TIMESTAMP()"));
            long start = clock.getAsLong() + 2;
            ScheduleLock.Schedule daily =
                    new ScheduleLock.Schedule(Duration.ofDays(1), Duration.ofSeconds(start % 86_400), false);
            List<ScheduleLock> gateways = Stream.generate(() -> new ScheduleLock(shard, daily))
                    .limit(3)
                    .toList();
            List<String> ran = new ArrayList<>();
            gateways.get(0).offer(() -> ran.add("a turn that began before the gateway did"));
            Servers.await("the turn", () -> clock.getAsLong() >= start);

            assertThatThrownBy(() -> gateways.get(0).offer(() -> {
                        gateways.get(1).offer(() -> ran.add("two at once"));
                        throw new Jobs.Killed();
                    }))
                    .isInstanceOf(Jobs.Killed.class);
            Servers.await("the dead gateway's lock", () -> {
                gateways.get(1).offer(() -> ran.add("second"));
                return !ran.isEmpty();
            });
            gateways.forEach(gateway -> gateway.offer(() -> ran.add("again")));
            assertThat(ran).containsExactly("second");
        }
    }
}
