package io.coldgate.gateway.e2e.write;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.archive.store.ObjectStore;
import io.coldgate.core.concurrent.Threads;
import io.coldgate.gateway.demo.LocalServer;
import io.coldgate.gateway.server.GatewayService;
import io.coldgate.gateway.testing.Answer;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Forwarder;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Pair;
import io.coldgate.gateway.testing.Program;
import io.coldgate.gateway.testing.Replicas;
import io.coldgate.plan.model.Optimisation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Hot rows, look-ups by key and first pages give the twin's answers while rows change tier under them. Each round runs one
 * job, and thaws rows meanwhile. Three gateways take all statements: one with every optimisation, one on a replica, and one that lacks an
 * optimisation and whose link to the server keeps freezing. {@code -Dseed} and {@code -Dlaps} give other and longer runs.
 */
@Tag("slow")
class RacingPathsTest {
    private static final long SEED = Long.getLong("seed", 1);
    private static final int LAPS = Integer.getInteger("laps", 1);
    private static final int MIN_STEPS = 12;
    private static final int ROWS_PER_LOAD = 3;

    private enum Job {
        PURGE,
        LOAD,
        PURGE_AGAIN,
        COMPACT
    }

    private final Random random = new Random(SEED);
    private final RacingStatements statements = new RacingStatements(random);
    private final Map<String, Integer> paths = new TreeMap<>();
    private LocalServer source;
    private LocalServer replica;
    private Installation app;
    private Client twin;
    private Client counter;
    private int frontier = 200;
    private int loaded;
    private String round = "";

    /** The INSERT of a running load's rows, which an answer may have or lack. Empty at other times. */
    private String loading = "";

    @Test
    void noAnswerDiffersFromTheTwin() throws IOException {
        CompletableFuture<LocalServer> second = Installation.background(RacingPathsTest::server);
        try (LocalServer first = server();
                LocalServer copy = second.join()) {
            source = first;
            replica = copy;
            Replicas.follow(replica, source);
            try (Installation installation = new Installation(source, "racing").load(RacingStatements.SCHEMA)) {
                app = installation;
                race();
            }
        }
        assertThat(paths).containsKeys("relay", "merge", "stage", "write", "replica relay", "replica stage");
    }

    private static LocalServer server() {
        return Replicas.server("--innodb-flush-log-at-trx-commit=2");
    }

    private void race() throws IOException {
        configure(source.admin().port());
        app.purge();
        twin = app.twin(Client.TEXT);
        Client whole = app.gateway(app.gatewayPort(), Client.BINARY);
        counter = app.gateway(app.serve(store -> store, EnumSet.allOf(Optimisation.class)), Client.TEXT);
        Replicas.awaitCaughtUp(replica, source);
        configure(replica.admin().port());
        int port = app.serve(store -> store, EnumSet.allOf(Optimisation.class));
        Client reader = app.keep(new Client(port, "racing", "app", "app", Client.TEXT));
        List<Set<Optimisation>> variants =
                new ArrayList<>(List.of(EnumSet.allOf(Optimisation.class), EnumSet.noneOf(Optimisation.class)));
        for (Optimisation off : Optimisation.values()) {
            variants.add(EnumSet.complementOf(EnumSet.of(off)));
        }
        for (int lap = 0; lap < LAPS; lap++) {
            Collections.shuffle(variants, random);
            for (int i = 0; i < variants.size(); i++) {
                runRound(Job.values()[i % Job.values().length], variants.get(i), whole, reader);
            }
        }
        compare(whole, "SELECT id, owner, code, at, n FROM item", "");
    }

    private void configure(int port) throws IOException {
        app.configure("purge: {batch_rows: 8}\ntables: {racing.item: {archive_when: id <= %d, file_rows: 64}}"
                .formatted(frontier));
        Files.writeString(
                app.file(),
                Files.readString(app.file()).replace("port: " + source.admin().port() + ",", "port: " + port + ","));
    }

    private void runRound(Job job, Set<Optimisation> optimisations, Client whole, Client reader) throws IOException {
        round = "seed " + SEED + ", " + job + " with " + optimisations;
        try (Forwarder link = new Forwarder(source.admin().port())) {
            configure(link.port());
            try (ObjectStore store = app.configuration().openStore();
                    GatewayService gateway = new GatewayService(app.configuration(), store, optimisations);
                    Client varied = app.gateway(gateway.address("main").getPort(), Client.TEXT)) {
                AtomicBoolean going = new AtomicBoolean(true);
                CompletableFuture<Boolean> counting = keepCounting(going);
                String[] command = prepare(job);
                List<CompletableFuture<Boolean>> disturbances =
                        List.of(counting, keepThawing(going), keepFreezing(link, going));
                CompletableFuture<Program> running = Installation.background(() -> app.coldgate(command));
                try {
                    for (int step = 0; step < MIN_STEPS || !running.isDone(); step++) {
                        step(List.of(whole, varied), reader);
                    }
                } finally {
                    going.set(false);
                    whole.ask("ROLLBACK");
                    varied.ask("ROLLBACK");
                    running.join();
                    disturbances.forEach(CompletableFuture::join);
                }
                running.join().succeeded();
            }
        }
        if (!loading.isEmpty()) {
            twin.run(loading);
            loading = "";
        }
        Replicas.awaitCaughtUp(replica, source);
    }

    private String[] prepare(Job job) throws IOException {
        if (job == Job.PURGE || job == Job.PURGE_AGAIN) {
            frontier = Math.min(frontier + 30, RacingStatements.ROWS - 30);
        }
        statements.aimAt(frontier);
        configure(source.admin().port());
        if (job != Job.LOAD) {
            return job == Job.COMPACT ? new String[] {"compact", "--all"} : new String[] {"archive", "--purge"};
        }
        List<String> rows = IntStream.rangeClosed(loaded + 1, loaded + ROWS_PER_LOAD)
                .mapToObj(i -> "%d,0,\"%s\",%d,6,0".formatted(-i, RacingStatements.code(-i), 660 + i))
                .toList();
        loaded += ROWS_PER_LOAD;
        loading = rows.stream().collect(joining("),(", "INSERT INTO item VALUES (", ")"));
        Path file = Files.writeString(
                app.file().resolveSibling(loaded + ".csv"),
                rows.stream().collect(joining("\n", "id,owner,code,at,n,touched\n", "\n")));
        return new String[] {"load", "item", file.toString()};
    }

    /**
     * Counts the rows that are hot when the round begins. Any read of the archive brings a gateway's list of files up to
     * date, which would hide a missing fence. So this has a gateway to itself.
     */
    private CompletableFuture<Boolean> keepCounting(AtomicBoolean going) {
        String sql = "SELECT SUM(id % 2 = 0) FROM item WHERE id > " + frontier;
        String expected = twin.value(sql);
        return Installation.background(() -> {
            while (going.get()) {
                assertThat(counter.value(sql)).as(round + ": " + sql).isEqualTo(expected);
                Threads.sleep(Duration.ofMillis(20));
            }
            return true;
        });
    }

    private CompletableFuture<Boolean> keepThawing(AtomicBoolean going) {
        Random own = new Random(random.nextLong());
        return Installation.background(() -> {
            try (Client client = app.gateway()) {
                while (going.get()) {
                    String sql = statements.thaw(own);
                    assertThat(client.value(sql)).as(round + ": " + sql).isEqualTo("1");
                    Threads.sleep(Duration.ofMillis(own.nextInt(80)));
                }
            }
            return true;
        });
    }

    /** A statement that was cleared before a freeze reaches the server after it, and the gateway's polls wait too. */
    private CompletableFuture<Boolean> keepFreezing(Forwarder link, AtomicBoolean going) {
        Random own = new Random(random.nextLong());
        return Installation.background(() -> {
            while (going.get()) {
                Threads.sleep(Duration.ofMillis(200 + own.nextInt(300)));
                link.freezeDuring(() -> Threads.sleep(Duration.ofMillis(own.nextInt(300))));
            }
            return true;
        });
    }

    private void step(List<Client> gateways, Client reader) {
        if (random.nextInt(3) == 0) {
            compare(gateways.get(random.nextInt(gateways.size())), statements.write(), "");
            Replicas.awaitCaughtUp(replica, source);
        }
        // Nothing that the reads can see is written meanwhile, so a snapshot has the twin's rows too.
        List<Client> all = List.of(gateways.get(0), gateways.get(1), reader);
        boolean snapshot = random.nextInt(4) == 0;
        if (snapshot) {
            all.forEach(client -> client.run("START TRANSACTION WITH CONSISTENT SNAPSHOT"));
        }
        for (int i = 0; i < 3; i++) {
            String sql = statements.read();
            all.forEach(client -> compare(client, sql, client.equals(reader) ? "replica " : ""));
        }
        if (snapshot) {
            all.forEach(client -> client.run("COMMIT"));
        }
    }

    private void compare(Client gateway, String sql, String role) {
        Answer ours = gateway.ask(sql);
        Optional<String> difference = ours.differenceFrom(twin.ask(sql), Pair.isOrdered(sql));
        if (difference.isPresent() && !loading.isEmpty() && sql.startsWith("SELECT")) {
            twin.run("BEGIN", loading);
            difference = ours.differenceFrom(twin.ask(sql), Pair.isOrdered(sql));
            twin.run("ROLLBACK");
        }
        String path = role + gateway.path();
        assertThat(difference).as(round + ", by " + path + ": " + sql).isEmpty();
        paths.merge(path, 1, Integer::sum);
    }
}
