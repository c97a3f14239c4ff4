package io.coldgate.gateway.cli;

import io.coldgate.gateway.config.Configuration;
import io.coldgate.storage.ColdgateException;
import io.coldgate.storage.Threads;
import io.coldgate.storage.job.Shard;
import io.coldgate.storage.job.Turns;
import io.coldgate.storage.store.ObjectStore;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** Runs the configuration's schedule beside a gateway, on a thread for each shard. */
final class Scheduler implements AutoCloseable {
    private static final Duration LONGEST_POLL = Duration.ofSeconds(15);

    private final ConfiguredCommand serve;
    private final Configuration configuration;
    private final ObjectStore store;
    private final List<Shard> shards = new ArrayList<>();
    private final ScheduledExecutorService threads;

    Scheduler(ConfiguredCommand serve, Configuration configuration, ObjectStore store) {
        this.serve = serve;
        this.configuration = configuration;
        this.store = store;
        this.threads =
                Executors.newScheduledThreadPool(configuration.shards().size(), Threads.daemons("coldgate-schedule"));
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The task reports its own failures.
    void start() {
        Turns.Schedule schedule = configuration.schedule();
        if (schedule == null) {
            return;
        }
        long pollMillis = Math.min(LONGEST_POLL.toMillis(), schedule.every().toMillis() / 4);
        for (Configuration.ShardSettings settings : configuration.shards()) {
            Shard shard = settings.connect(store);
            shards.add(shard);
            Turns turns = new Turns(shard, schedule);
            threads.scheduleWithFixedDelay(
                    () -> reporting(() -> turns.offer(() -> turn(shard, schedule))),
                    0,
                    pollMillis,
                    TimeUnit.MILLISECONDS);
        }
    }

    /** Expiry goes first, so that no row is copied only to be erased. */
    private void turn(Shard shard, Turns.Schedule schedule) {
        serve.out()
                .println(Instant.now().truncatedTo(java.time.temporal.ChronoUnit.SECONDS)
                        + " running the scheduled jobs of shard " + shard.name());
        if (configuration.tables().stream().anyMatch(table -> table.expireWhen() != null)) {
            reporting(() -> new ExpireCommand().runWithin(serve, configuration, shard));
        }
        if (!configuration.tables().isEmpty()) {
            ArchiveCommand archive = new ArchiveCommand();
            archive.purge = schedule.purge();
            reporting(() -> archive.runWithin(serve, configuration, shard));
        }
        reporting(() -> new CompactCommand().runWithin(serve, configuration, shard));
        // A gateway that is stopping leaves the turn for another to finish.
        if (threads.isShutdown()) {
            throw new ColdgateException(
                    "the gateway stopped during its scheduled jobs; the next one to run resumes them");
        }
    }

    private void reporting(Runnable work) {
        try {
            work.run();
        } catch (RuntimeException e) {
            Main.report(e, serve.err());
        }
    }

    @Override
    public void close() {
        threads.shutdownNow();
        shards.forEach(Shard::close);
    }
}
