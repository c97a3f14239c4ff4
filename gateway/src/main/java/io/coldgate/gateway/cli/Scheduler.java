package io.coldgate.gateway.cli;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.shard.Shard;
import io.coldgate.core.concurrent.PeriodicTasks;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.error.StackTraces;
import io.coldgate.execution.server.ServerContext;
import io.coldgate.gateway.config.Configuration;
import io.coldgate.gateway.server.Endpoint;
import io.coldgate.jobs.coordination.ScheduleLock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Runs the configuration's schedule beside a gateway, on a few shards at once. */
final class Scheduler implements AutoCloseable {
    private static final Duration LONGEST_POLL = Duration.ofSeconds(15);

    private final ConfiguredCommand serve;
    private final Supplier<Configuration> current;
    private final ScheduleLock.Schedule schedule;
    private final ShardSlots slots;
    private final List<PeriodicTasks.Routine> polls = new ArrayList<>();
    private final long startNanos = System.nanoTime();

    /** @param current is asked at the start of each turn, and always has a schedule */
    Scheduler(ConfiguredCommand serve, Supplier<Configuration> current, List<Endpoint> endpoints) {
        Configuration configuration = current.get();
        this.serve = serve;
        this.current = current;
        this.schedule = requireNonNull(configuration.schedule());
        this.slots = new ShardSlots(
                configuration.parallelism().jobsBeside(configuration.cacheBytes()),
                configuration.parallelism().longestPause());
        Duration pause = Collections.min(List.of(LONGEST_POLL, schedule.every().dividedBy(4)));
        for (Endpoint endpoint : endpoints) {
            if (!endpoint.server().replica()) {
                ShardSchedule shard = new ShardSchedule(endpoint);
                polls.add(new PeriodicTasks.Routine(pause, () -> !shard.queued, shard::poll));
            }
        }
        polls.forEach(PeriodicTasks.Routine::start);
    }

    /** One shard's turns. Either its poll or its jobs run, never both. */
    private final class ShardSchedule {
        private final Endpoint endpoint;
        private @Nullable ScheduleLock scheduleLock;
        private @Nullable ServerContext serverContext;
        private volatile boolean queued;
        private boolean failing;

        ShardSchedule(Endpoint endpoint) {
            this.endpoint = endpoint;
        }

        @SuppressWarnings("FutureReturnValueIgnored") // The task reports its own failures.
        void poll() {
            reporting(() -> {
                ServerContext newest = endpoint.reach();
                Shard shard = newest.readContext().shard();
                // After a failover or a restart, the earlier context's connections are closed.
                if (!newest.equals(serverContext)) {
                    serverContext = newest;
                    scheduleLock = null;
                }
                ScheduleLock own = scheduleLock != null
                        ? scheduleLock
                        : new ScheduleLock(shard, schedule, Duration.ofNanos(System.nanoTime() - startNanos));
                scheduleLock = own;
                boolean due = own.due();
                failing &= due;
                if (due) {
                    queued = true;
                    slots.submit(shard.name(), () -> {
                        reporting(() -> own.offer(() -> turn(shard)));
                        queued = false;
                    });
                }
            });
        }

        /** Runs work, and logs an outage only once. */
        private void reporting(Runnable work) {
            try {
                work.run();
            } catch (RuntimeException e) {
                if (!failing && !slots.isClosed()) {
                    Main.report(
                            endpoint + " is left out of the schedule, and will catch up: ", loggable(e), serve.err());
                }
                failing = true;
            }
        }

        /** Expiry goes first, so that no row is copied only to be erased. */
        private void turn(Shard shard) {
            say("running the scheduled jobs of shard " + shard.name());
            Configuration configuration = current.get();
            ArchiveCommand archive = new ArchiveCommand();
            archive.purge = requireNonNull(configuration.schedule()).purge();
            boolean expiring = configuration.tables().stream().anyMatch(table -> table.expireWhen() != null);
            int status = expiring ? run(new ExpireCommand(), configuration, shard) : 0;
            status |= configuration.tables().isEmpty() ? 0 : run(archive, configuration, shard);
            status |= run(new CompactCommand(), configuration, shard);
            // Throwing leaves the turn unfinished: for another gateway, or until the server is back.
            if (slots.isClosed()) {
                throw new ColdgateException(
                        "the gateway stopped during its scheduled jobs; the next one to run resumes them");
            }
            if (status != 0) {
                shard.server().connect().close();
            }
            failing = false;
            say("the scheduled jobs of shard " + shard.name()
                    + (status == 0 ? " are done" : " had problems; the next turn tries again"));
        }
    }

    private int run(ShardsCommand command, Configuration configuration, Shard shard) {
        try {
            return command.runWithin(serve, configuration, shard);
        } catch (RuntimeException e) {
            return Main.report(shard.name() + ": ", loggable(e), serve.err());
        }
    }

    private static RuntimeException loggable(RuntimeException failure) {
        return failure instanceof ColdgateException ? failure : StackTraces.withoutMessages(failure);
    }

    private void say(String event) {
        serve.out().println(Instant.now().truncatedTo(java.time.temporal.ChronoUnit.SECONDS) + " " + event);
    }

    @Override
    public void close() {
        slots.close();
        polls.forEach(PeriodicTasks.Routine::close);
    }
}
