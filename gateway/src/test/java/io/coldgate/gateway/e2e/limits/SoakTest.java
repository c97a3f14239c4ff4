package io.coldgate.gateway.e2e.limits;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.core.concurrent.Threads;
import io.coldgate.gateway.config.Configuration;
import io.coldgate.gateway.protocol.CommandCode;
import io.coldgate.gateway.protocol.WireFormat;
import io.coldgate.gateway.server.GatewayService;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Pair;
import io.coldgate.gateway.testing.RawClient;
import io.coldgate.gateway.testing.Servers;
import io.coldgate.plan.model.Optimisation;
import io.micrometer.core.instrument.MeterRegistry;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.ByteBufUtil;
import io.netty.util.ResourceLeakDetector;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * A paced, mixed load through one gateway, with every buffer tracked and every answer compared with the twin's.
 * {@code -Dsoak.seconds} sets its length, and {@code -Dsoak.rate} its steps a second.
 */
@Tag("slow")
class SoakTest {
    private static final int SECONDS = Integer.getInteger("soak.seconds", 4);
    private static final int RATE = Integer.getInteger("soak.rate", 20);
    private static final int ROWS = 6000;
    private static final int KINDS = 16;
    private static final int SAMPLES = SECONDS < 60 ? 2 : 10;

    private record Sample(long heapBytes, long directBytes, int files, int threads) {}

    private final Random random = new Random(Long.getLong("seed", 1));
    private final List<String> leaks = new CopyOnWriteArrayList<>();
    private Pair text;
    private Pair binary;
    private Pair cursors;
    private int port;
    private int steps;

    @Test
    void theHeapStaysFlatAndNoBufferLeaks() {
        ResourceLeakDetector.Level usual = ResourceLeakDetector.getLevel();
        try (Installation app = new Installation("soak")
                .loadHistory(ROWS)
                .configure("tables: {soak.action_log: {archive_when: id <= 5000, tenant: base_id, file_rows: 1000}}\n"
                        + "limits: {cache_mb: 1, packet_mb: 1}")
                .purge()) {
            leakOnPurpose(false);
            app.account("soak", "BY ''", "SELECT ON soak.*");
            Configuration configuration = app.configuration();
            GatewayService service = app.keep(new GatewayService(
                    configuration, app.keep(configuration.openStore()), EnumSet.allOf(Optimisation.class)));
            port = service.address("main").getPort();
            Function<String, Pair> pair = options -> new Pair(app.gateway(port, options), app.twin(options));
            text = pair.apply(Client.TEXT);
            binary = pair.apply(Client.BINARY);
            cursors = pair.apply(Client.BINARY + "&useCursorFetch=true&defaultFetchSize=50");

            List<Sample> samples = run();
            Stream.of(text, binary, cursors).forEach(Pair::close);
            checkMeters(service.meters());
            leakOnPurpose(true);

            assertThat(leaks).as("leaked buffers").isEmpty();
            Sample warm = samples.get(0);
            Sample last = samples.get(samples.size() - 1);
            assertThat(last.heapBytes()).isLessThan(warm.heapBytes() + (8 << 20));
            assertThat(last.directBytes()).isLessThan(warm.directBytes() + (32 << 20));
            assertThat(last.files()).isLessThan(warm.files() + 20);
            assertThat(last.threads()).isLessThan(warm.threads() + 20);
        } finally {
            ResourceLeakDetector.setLevel(usual);
            ByteBufUtil.setLeakListener(null);
        }
    }

    /** Shows that the detector works, and has it report all that was leaked before. */
    private void leakOnPurpose(boolean keepOthers) {
        ResourceLeakDetector.setLevel(ResourceLeakDetector.Level.PARANOID);
        AtomicBoolean seen = new AtomicBoolean();
        String hint = "leaked on purpose " + keepOthers;
        ByteBufUtil.setLeakListener((type, records) -> {
            if (records.contains(hint)) {
                seen.set(true);
            } else {
                leaks.add(records);
            }
        });
        ByteBufAllocator.DEFAULT.directBuffer().touch(hint);
        Servers.await("the leak to be reported", () -> {
            System.gc();
            ByteBufAllocator.DEFAULT.directBuffer().release();
            return seen.get();
        });
        if (!keepOthers) {
            leaks.clear();
        }
    }

    private List<Sample> run() {
        List<Sample> samples = new ArrayList<>();
        long start = System.nanoTime();
        for (int part = 1; part <= SAMPLES; part++) {
            while (steps < Math.max(2L * KINDS * part, (long) SECONDS * RATE * part / SAMPLES)) {
                step(steps++ % KINDS);
                Threads.sleep(
                        Duration.ofMillis(Math.max(0, steps * 1000L / RATE - (System.nanoTime() - start) / 1_000_000)));
            }
            System.gc();
            Sample sample = new Sample(
                    ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed(),
                    ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
                            .mapToLong(BufferPoolMXBean::getMemoryUsed)
                            .sum(),
                    requireNonNull(Path.of("/proc/self/fd").toFile().list()).length,
                    Thread.activeCount());
            samples.add(sample);
            System.out.printf(
                    Locale.ROOT,
                    "soak: %d s, %d steps: heap %.1f MB, direct %.1f MB, %d files, %d threads, %d leaks, %d s of CPU%n",
                    (System.nanoTime() - start) / 1_000_000_000,
                    steps,
                    sample.heapBytes() / 1048576.0,
                    sample.directBytes() / 1048576.0,
                    sample.files(),
                    sample.threads(),
                    leaks.size(),
                    ProcessHandle.current()
                            .info()
                            .totalCpuDuration()
                            .orElseThrow()
                            .toSeconds());
        }
        return samples;
    }

    private void step(int kind) {
        int id = 1 + random.nextInt(ROWS);
        switch (kind) {
            case 0 -> same(text, "SELECT * FROM bases WHERE plan = 1 + " + id + " % 4 ORDER BY base_id LIMIT 20");
            case 1 -> same(binary, "SELECT COUNT(*) FROM bases WHERE CRC32(base_id) % 6000 < ?", id);
            case 2, 3 -> same(text, "SELECT * FROM action_log WHERE id = " + id);
            case 4 -> same(binary, "SELECT * FROM action_log WHERE request_id = MD5(?)", id);
            case 5 ->
                same(text, "SELECT action, COUNT(*), SUM(cost) FROM action_log WHERE id > " + id + " GROUP BY action");
            case 6 ->
                same(
                        text,
                        "SELECT b.plan, COUNT(*) FROM action_log a JOIN bases b USING (base_id) WHERE a.id BETWEEN "
                                + id + " AND " + (id + 300) + " GROUP BY 1");
            case 7 -> same(cursors, "SELECT id, request_id FROM action_log WHERE id >= ? ORDER BY id LIMIT 120", id);
            case 8 -> {
                same(text, "BEGIN");
                same(text, "UPDATE action_log SET record_id = record_id + 1 WHERE id = " + id);
                same(text, steps % 10 == 1 ? "COMMIT" : "ROLLBACK");
            }
            case 9 -> same(text, "SELECT missing FROM action_log WHERE id = " + id + " -- error 1054");
            case 10 -> same(binary, "SELECT LENGTH(?), REPEAT('y', 100000)", "x".repeat(100_000));
            case 11 ->
                assertThat(text.gateway().ask("CHECKSUM TABLE action_log").refused())
                        .isTrue();
            default -> misbehave(kind);
        }
    }

    private static void same(Pair pair, String sql, Object... parameters) {
        assertThat(pair.difference(sql, parameters)).isEmpty();
    }

    /** Leaves at a bad moment. */
    private void misbehave(int kind) {
        try (RawClient client = new RawClient(port).login("soak", "soak")) {
            switch (kind) {
                case 12 -> client.query("SELECT * FROM action_log").read();
                case 13 ->
                    client.query("SELECT REPEAT('x', 1000) FROM thousand").read();
                case 14 -> client.write(RawClient.framed(0, new byte[200_000]), 0, random.nextInt(200_000));
                default -> {
                    assertThat(client.send(new byte[(1 << 20) + 1]).answer()).startsWith("1153 ");
                    int statement = client.prepare("SELECT id FROM action_log WHERE request_id = ?");
                    client.send(Arrays.copyOf(WireFormat.command(CommandCode.LONG_DATA, statement), 50_000));
                }
            }
        }
    }

    private void checkMeters(MeterRegistry meters) {
        Servers.await(
                "the connections to end",
                () -> meters.get("coldgate.connections").gauge().value() == 0);
        Servers.await(
                "the memory",
                () -> meters.get("coldgate.memory.reserved").gauge().value() == 0);
        int rounds = steps / KINDS;
        Map.of("relay", 4, "merge", 4, "stage", 1, "write", 1)
                .forEach((path, each) -> assertThat(meters.get("coldgate.statements")
                                .tags("shard", "main", "path", path, "outcome", "ok")
                                .timer()
                                .count())
                        .as(path)
                        .isGreaterThanOrEqualTo((long) each * rounds / 2));
        assertThat(meters.get("coldgate.errors")
                        .tag("name", "packet_size")
                        .counter()
                        .count())
                .isEqualTo(rounds);
        for (String name : List.of("bytes", "requests", "files.read", "files.pruned.by.range", "thawed.rows")) {
            assertThat(meters.get("coldgate.scan." + name).functionCounter().count())
                    .as(name)
                    .isPositive();
        }
        assertThat(meters.getMeters().stream()
                        .flatMap(meter -> meter.getId().getTags().stream())
                        .map(tag -> tag.getKey()))
                .as("tags, none of which comes from a client")
                .isSubsetOf("shard", "role", "path", "outcome", "name", "le");
    }
}
