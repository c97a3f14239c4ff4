package io.coldgate.gateway.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.core.concurrent.Threads;
import io.coldgate.gateway.demo.LocalServer;
import io.coldgate.gateway.faults.FaultyS3.Fault;
import io.coldgate.gateway.testing.Dumps;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Program;
import io.coldgate.gateway.testing.Servers;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/** The faults. Each is met by running clients, and ends with every table being compared with the twin's. */
final class Campaign implements AutoCloseable {
    private static final int LONGEST_DELAY_MILLIS = 1200;
    private static final String WHOLE_TABLE = "SELECT * FROM event ORDER BY id";

    private final Rig rig;
    private final Random random;
    private final Tally tally;
    private final Workload workload;

    Campaign(Rig rig, Random random, Tally tally) {
        this.rig = rig;
        this.random = random;
        this.tally = tally;
        this.workload = new Workload(rig, tally, random);
    }

    Workload workload() {
        return workload;
    }

    private void compareAll() {
        workload.awaitChecks();
        workload.paused(() -> {
            for (String sql : List.of(WHOLE_TABLE, "SELECT * FROM other ORDER BY id", "SELECT * FROM plain")) {
                assertThat(rig.eventually(sql)).as(sql).isEqualTo(rig.twin().run(sql));
            }
        });
        rig.finish("validate", "event");
        assertThat(Long.parseLong(
                        rig.direct("SELECT COUNT(*) FROM event WHERE id <= 120").get(0)))
                .as("rows that are not archived")
                .isEqualTo(12);
        tally.add("whole comparisons");
    }

    private JobKind.Work prepare(JobKind kind) {
        return kind.prepare(rig, workload, random);
    }

    private void finish(JobKind.Work work) {
        rig.finish(work.command());
        work.afterwards().run();
        compareAll();
    }

    /** False if the job has fewer steps. */
    boolean killAtStep(JobKind kind, int step) {
        JobKind.Work work = prepare(kind);
        return recover(kind, work, rig.job(step, work.command()), "at a step");
    }

    void killAtRandom(JobKind kind) {
        JobKind.Work work = prepare(kind);
        Child job = rig.job(0, work.command());
        job.awaitConnection();
        dawdle(LONGEST_DELAY_MILLIS);
        job.kill();
        recover(kind, work, job, "at a random moment");
    }

    private void dawdle(int longestMillis) {
        Threads.sleep(Duration.ofMillis(random.nextInt(longestMillis)));
    }

    private boolean recover(JobKind kind, JobKind.Work work, Child job, String when) {
        if (job.wasKilled()) {
            tally.add(Tally.KILLS + kind + ", " + when);
        } else {
            assertThat(job.status()).withFailMessage(job::output).isZero();
        }
        // Until a rebuild has ended, clients get errors alone.
        if (kind != JobKind.REBUILD) {
            workload.awaitChecks();
        }
        finish(work);
        return job.wasKilled();
    }

    /** Does something while a job runs, which may fail for it. */
    void duringJob(Runnable fault) {
        JobKind.Work work = prepare(List.of(JobKind.ARCHIVE, JobKind.COMPACT, JobKind.RESTORE_TENANT, JobKind.LOAD)
                .get(random.nextInt(4)));
        CompletableFuture<Program> job = Installation.background(() -> rig.app.coldgate(work.command()));
        dawdle(LONGEST_DELAY_MILLIS / 3);
        fault.run();
        assertThat(job.join().err()).doesNotContain("internal error");
        workload.awaitChecks();
        finish(work);
    }

    void killGateway() {
        duringJob(rig::killAndRestartGateway);
        tally.add(Tally.KILLS + "the gateway");
    }

    void killMySql() {
        duringJob(() -> rig.killAndRestartMySql(data -> {}));
        tally.add(Tally.KILLS + "MySQL");
    }

    /** The second starts while the first is held at its first step. */
    void runTwice(JobKind kind) {
        JobKind.Work work = prepare(kind);
        CompletableFuture<Program> second = new CompletableFuture<>();
        Child first = rig.job(1, child -> second.complete(rig.app.coldgate(work.command())), work.command());
        assertThat(first.status()).withFailMessage(first::output).isZero();
        // An adoption is one write, and takes no lock.
        if (kind != JobKind.ADOPT) {
            assertThat(second.getNow(null).err()).contains("another job is working");
        }
        work.afterwards().run();
        compareAll();
        tally.add("jobs that ran twice at once");
    }

    void hangDuringJob() {
        JobKind.Work work = prepare(JobKind.ARCHIVE);
        int hung = rig.s3.count(Fault.HANG);
        rig.s3.spoil(method -> method.equals("PUT") && rig.s3.count(Fault.HANG) == hung ? Fault.HANG : Fault.NONE);
        finish(work);
        rig.s3.heal();
        assertThat(rig.s3.count(Fault.HANG)).isGreaterThan(hung);
    }

    /** Spoils a third of the requests while jobs are run, again and again, until they succeed. */
    void spoilRequests() {
        JobKind.Work work = prepare(JobKind.ARCHIVE);
        Random dice = new Random(random.nextLong());
        AtomicInteger writes = new AtomicInteger();
        int lost = rig.s3.count(Fault.LOST_REPLY);
        int cut = rig.s3.count(Fault.SHORT_BODY);
        AtomicInteger reads = new AtomicInteger();
        rig.s3.spoil(method -> {
            boolean read = method.equals("GET");
            boolean first = (read ? reads : writes).getAndIncrement() == 0;
            int roll = first ? 0 : dice.nextInt(6);
            return roll == 0
                    ? (read ? Fault.SHORT_BODY : Fault.LOST_REPLY)
                    : roll == 1 ? Fault.UNAVAILABLE : Fault.NONE;
        });
        for (String[] command : List.of(work.command(), new String[] {"compact", "event"})) {
            Program run = rig.app.coldgate(command);
            for (int tries = 0; run.status() != 0; tries++) {
                assertThat(run.err()).contains("s3://").doesNotContain("internal error");
                assertThat(tries).as(run.err()).isLessThan(50);
                run = rig.app.coldgate(command);
            }
        }
        workload.awaitChecks();
        rig.s3.heal();
        assertThat(rig.s3.count(Fault.LOST_REPLY)).isGreaterThan(lost);
        assertThat(rig.s3.count(Fault.SHORT_BODY)).isGreaterThan(cut);
        compareAll();
    }

    /** Statements that need no archived row carry on, also through a gateway that starts meanwhile. */
    void stopStore() {
        rig.s3.spoil(method -> Fault.HANG);
        int hung = rig.s3.count(Fault.HANG);
        Servers.await("a client to wait for the store", () -> damageCache() && rig.s3.count(Fault.HANG) > hung);
        requireRelay();

        rig.s3.spoil(method -> Fault.UNAVAILABLE);
        rig.killAndRestartGateway();
        tally.add(Tally.KILLS + "the gateway");
        requireRelay();
        assertThat(errorOf(WHOLE_TABLE)).contains("HTTP 503");
        assertThat(rig.app.coldgate("archive", "--purge", "event").err()).contains("HTTP 503");
        rig.s3.heal();
        compareAll();
        tally.add("outages of the store");
    }

    private void requireRelay() {
        try (Session session = rig.gatewaySession()) {
            List<String> statements = List.of("BEGIN", "UPDATE plain SET n = n + 1", "SELECT * FROM plain", "COMMIT");
            for (int i = 0; i < 10; i++) {
                assertThat(session.run(statements)).isEqualTo(rig.twin().run(statements));
            }
        }
    }

    /** Empty if it succeeds. */
    private String errorOf(String sql) {
        try (Session session = rig.gatewaySession()) {
            session.ask(sql);
            return "";
        } catch (SQLException e) {
            Workload.requireClear(e);
            return e.getMessage();
        }
    }

    void loseAndDamageObject() throws IOException {
        JobKind.ARCHIVE.run(rig);
        JobKind.COMPACT.run(rig);
        List<String> names = rig.direct(
                "SELECT CONCAT(folder, '/', f.name) FROM _coldgate_files f JOIN _coldgate_tables t USING (table_id)"
                        + " WHERE t.name = 'event' AND dropped_at IS NULL AND state = 'PURGED' ORDER BY file_id");
        Path object = rig.bucket().resolve("main/" + Rig.SCHEMA + "/" + names.get(random.nextInt(names.size())));
        Path aside = Files.move(object, rig.folder.resolve("aside"));
        requireNoticed(object);
        byte[] bytes = Files.readAllBytes(aside);
        for (int i = random.nextInt(16); i < bytes.length; i += 16) {
            bytes[i] ^= (byte) (1 + random.nextInt(255));
        }
        Files.write(object, bytes);
        requireNoticed(object);
        Files.move(aside, object, StandardCopyOption.REPLACE_EXISTING);
        compareAll();
        tally.add("objects that were missing, then damaged");
    }

    private void requireNoticed(Path object) {
        Servers.await(
                "an error that names the object",
                () -> damageCache()
                        && errorOf(WHOLE_TABLE).contains(object.getFileName().toString()));
        Program validation = rig.app.coldgate("validate", "event");
        assertThat(validation.out()).contains("damaged");
        assertThat(validation.status()).isOne();
        requireRelay();
    }

    /** Overwrites the gateway's cache file, which has no name but the one that Linux gives its descriptor. Returns whether it held anything. */
    private boolean damageCache() {
        try (Stream<Path> open = Files.list(Path.of("/proc/" + rig.gateway().pid() + "/fd"))) {
            boolean any = false;
            for (Path descriptor : open.filter(this::isScratch).toList()) {
                try (FileChannel file = FileChannel.open(descriptor, StandardOpenOption.WRITE)) {
                    byte[] noise = new byte[(int) file.size()];
                    Arrays.fill(noise, (byte) 0x5A);
                    any |= file.write(ByteBuffer.wrap(noise), 0) > 0;
                }
            }
            return any;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private boolean isScratch(Path descriptor) {
        try {
            Path target = Files.readSymbolicLink(descriptor);
            return target.startsWith(rig.folder)
                    && target.getFileName().toString().matches("coldgate\\d+\\.tmp \\(deleted\\)");
        } catch (IOException closedMeanwhile) {
            return false;
        }
    }

    /** A limit on the size of the gateway's files fails its writes as a full disk does. */
    void damageAndFillCache() {
        compareAll();
        assertThat(damageCache()).isTrue();
        compareAll();
        limitFileSize("4096:");
        assertThat(damageCache()).isTrue();
        finish(prepare(JobKind.COMPACT));
        limitFileSize("unlimited:");
        tally.add("disk caches that were damaged, then full");
    }

    private void limitFileSize(String limit) {
        Program.run(new ProcessBuilder(
                        "prlimit", "--pid", Long.toString(rig.gateway().pid()), "--fsize=" + limit))
                .succeeded();
    }

    /** The backup is a copy of the data folder, and the gateway runs on through the restore. */
    void restoreToBeforeCompaction() {
        JobKind.Work compaction = prepare(JobKind.COMPACT);
        Path backup = rig.folder.resolve("backup");
        rig.setGrace("40d");
        workload.paused(() -> {
            rig.killAndRestartMySql(data -> copy(data, backup));
            rig.twin().run("CREATE TABLE saved SELECT * FROM event");
        });
        assertThat(rig.finish(compaction.command()).out()).contains("rewrote");
        finish(prepare(JobKind.COMPACT));
        workload.paused(() -> {
            rig.killAndRestartMySql(data -> copy(backup, data));
            rig.twin().run(List.of("DELETE FROM event", "INSERT INTO event SELECT * FROM saved", "DROP TABLE saved"));
        });
        tally.add(Tally.KILLS + "MySQL", 2);
        compareAll();
        rig.setGrace("0s");
        requireNoJob(rig.app, "is ahead of this database");
        assertThat(rig.app.coldgate("adopt", "event").err()).contains("--restored");
        rig.finish("adopt", "--restored", "event");
        finish(prepare(JobKind.COMPACT));
        tally.add("restores to before a compaction");
    }

    private static void copy(Path from, Path to) {
        LocalServer.deleteTree(to);
        Program.run(new ProcessBuilder("cp", "-a", from.toString(), to.toString()))
                .succeeded();
    }

    private void requireNoJob(Installation database, String reason) {
        List<String> before = objects();
        for (String command : List.of(
                "archive --purge event",
                "compact event",
                "restore event",
                "erase event --tenant a --yes",
                "expire event")) {
            Program run = database.coldgate(command.split(" ", -1));
            assertThat(run.err()).as(command).contains(reason, "coldgate adopt");
            assertThat(run.status()).isOne();
        }
        assertThat(objects()).isEqualTo(before);
    }

    /** The files and manifests, with the time of their last change. */
    private List<String> objects() {
        try (Stream<Path> all = Files.walk(rig.bucket())) {
            return all.filter(path -> path.toString().matches(".*(\\.parquet|manifest\\.json)"))
                    .map(path -> path + " " + path.toFile().lastModified())
                    .sorted()
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    void cloneAndAdopt() {
        try (Installation clone = new Installation(Rig.SCHEMA)) {
            rig.setGrace("40d");
            rig.configure(clone.file(), Servers.main().admin().port(), 0, "40d");
            List<String> cloned = new ArrayList<>();
            workload.paused(() -> {
                clone.source(Dumps.of(rig.server(), Rig.SCHEMA));
                cloned.addAll(rig.twin().run(WHOLE_TABLE));
            });
            finish(prepare(JobKind.COMPACT));
            Session session =
                    clone.keep(new Session(clone.gatewayPort(), Servers.main().admin()));
            assertThat(session.run(WHOLE_TABLE)).isEqualTo(cloned);
            session.run("TRUNCATE other");
            clone.coldgate("compact", "other").succeeded();
            assertThat(session.run("SELECT * FROM other")).isEmpty();
            requireNoJob(clone, "belongs to the database at");
            rig.finish("compact", "other");
            compareAll();

            clone.coldgate("adopt", "--restored", "event").succeeded();
            requireNoJob(rig.app, "belongs to the database at");
            clone.coldgate("archive", "--purge", "event").succeeded();
            clone.coldgate("compact", "event").succeeded();
            assertThat(session.run(WHOLE_TABLE)).isEqualTo(cloned);
            compareAll();
        }
        rig.finish("adopt", "--restored", "event");
        rig.setGrace("0s");
        finish(prepare(JobKind.COMPACT));
        tally.add("clones that read, and then took over");
    }

    @Override
    public void close() {
        workload.close();
        for (Fault fault : EnumSet.complementOf(EnumSet.of(Fault.NONE))) {
            tally.add(
                    "requests spoiled: " + fault.name().toLowerCase(Locale.ROOT).replace('_', ' '),
                    rig.s3.count(fault));
        }
        workload.requireNoDifference();
    }
}
