package io.coldgate.jobs.coordination;

import io.coldgate.archive.catalog.GuardCatalog;
import io.coldgate.core.concurrent.Threads;
import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.TableName;
import io.coldgate.jobs.JobContext;
import io.coldgate.jobs.Progress;
import java.time.Duration;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Lets a job's transactions give way to applications, and says why it waits. */
public final class Backoff {
    static final Duration PAUSE = Duration.ofMillis(500);

    private static final Duration QUIET_WAIT = Duration.ofMillis(1500);
    private static final Duration RETRY_ANYWAY = Duration.ofSeconds(30);
    private static final Duration RETRY_STEP = Duration.ofMillis(10);

    /** Less than the wait for a lock, so that an attempt which has queued for one is not repeated at once. */
    private static final Duration RETRY_FOR = Duration.ofMillis(500);

    private final DbConnection db;
    private final TableName table;
    private final String job;
    private final Progress progress;
    private final Consumer<@Nullable String> record;
    private @Nullable String paused;
    private long pausedNanos;

    /**
     * Shortens the connection's waits for locks, since applications queue behind a job that waits.
     *
     * @param record hears each new reason to wait, and null when there is none
     */
    public Backoff(DbConnection db, TableName table, String job, Progress progress, Consumer<@Nullable String> record) {
        this.db = db;
        this.table = table;
        this.job = job;
        this.progress = progress;
        this.record = record;
        db.update("SET innodb_lock_wait_timeout = 1, lock_wait_timeout = 1");
    }

    public Backoff(DbConnection db, JobContext context, String job) {
        this(db, context.table(), job, context.progress(), reason -> {});
    }

    /** Repeats work that rolls back when it loses a wait for a lock. */
    public <T> T untilDone(Supplier<T> work) {
        return untilDone(() -> null, work);
    }

    /** @param otherReason is given each new reason to wait, and null when there is none */
    private <T> T untilDone(Supplier<@Nullable String> otherReason, Supplier<T> work) {
        while (true) {
            try {
                waitWhile(otherReason);
                T result = work.get();
                setPaused(null);
                return result;
            } catch (DatabaseException e) {
                if (!e.contended()) {
                    throw e;
                }
                setPaused("another transaction holds locks on " + table + " or its catalog");
                awaitLockHolders(otherReason);
            }
        }
    }

    /**
     * Waits until one of the transactions that may have blocked the last attempt has ended, since applications queue
     * behind every attempt. The server does not say which one blocked it, nor whether it was a transaction at all, so
     * the wait has a limit.
     */
    private void awaitLockHolders(Supplier<@Nullable String> otherReason) {
        long start = System.nanoTime();
        Set<String> holders = lockHolders();
        Threads.sleep(PAUSE);
        // This leaves out the writes that had only queued behind the attempt.
        holders.retainAll(lockHolders());
        while (!holders.isEmpty() && System.nanoTime() - start < RETRY_ANYWAY.toNanos()) {
            // Reporting the pause again lets a job that has waited for long give its slot to the next shard.
            setPaused(paused);
            Threads.sleep(PAUSE);
            if (!lockHolders().containsAll(holders) || otherReason.get() != null) {
                return;
            }
        }
    }

    private Set<String> lockHolders() {
        return new HashSet<>(
                db.strings(
                        "SELECT CONCAT(trx_mysql_thread_id, ' ', trx_started) FROM information_schema.INNODB_TRX WHERE trx_lock_structs > 0"));
    }

    public void transaction(Runnable work) {
        untilDone(() -> {
            db.inTransaction(work);
            return true;
        });
    }

    /** One transaction, once the servers can take it. */
    public <T> T throttled(Throttle throttle, Supplier<T> work) {
        return untilDone(throttle::reasonToWait, () -> db.transaction(work));
    }

    /**
     * As {@link #throttled}, for work that makes its own transaction and fails at once on a client's lock. Most such locks
     * last a moment, so the work is tried again a few times before the job pauses.
     */
    public <T> T throttledWithoutWaiting(Throttle throttle, Supplier<T> work) {
        return untilDone(throttle::reasonToWait, () -> {
            long start = System.nanoTime();
            for (int attempt = 1; ; attempt++) {
                try {
                    return work.get();
                } catch (DatabaseException e) {
                    if (!e.contended() || System.nanoTime() - start > RETRY_FOR.toNanos()) {
                        throw e;
                    }
                    Threads.sleep(RETRY_STEP.multipliedBy(attempt));
                }
            }
        });
    }

    /**
     * As {@link #throttled}, for a batch that holds the guard. If writes queued behind the batch, the job then sleeps
     * for as long as the batch took.
     */
    public <T> T yieldingToWrites(Throttle throttle, GuardCatalog guard, Supplier<T> work) {
        AtomicLong startNanos = new AtomicLong();
        T result = throttled(throttle, () -> {
            startNanos.set(System.nanoTime());
            return work.get();
        });
        try {
            guard.lockIfFree();
        } catch (DatabaseException e) {
            if (!e.contended()) {
                throw e;
            }
            Threads.sleep(Duration.ofNanos(System.nanoTime() - startNanos.get()));
        }
        return result;
    }

    public void waitWhile(Supplier<@Nullable String> reason) {
        for (String why = reason.get(); why != null; why = reason.get()) {
            setPaused(why);
            Threads.sleep(PAUSE);
        }
    }

    /** As {@link #waitWhile}, for a wait that usually ends too soon to be worth telling of. */
    void awaitQuietly(Supplier<@Nullable String> reason) {
        long start = System.nanoTime();
        for (String why = reason.get(); why != null; why = reason.get()) {
            if (System.nanoTime() - start < QUIET_WAIT.toNanos()) {
                Threads.sleep(PAUSE.dividedBy(50));
            } else {
                setPaused(why);
                Threads.sleep(PAUSE.dividedBy(5));
            }
        }
        setPaused(null);
    }

    private void setPaused(@Nullable String reason) {
        if (paused == null) {
            pausedNanos = System.nanoTime();
        } else if (reason != null) {
            progress.paused(reason, Duration.ofNanos(System.nanoTime() - pausedNanos));
        }
        if (Objects.equals(reason, paused)) {
            return;
        }
        // A reason that differs only in its numbers is not reported again.
        if (reason == null || paused == null || !reason.replaceAll("\\d", "").equals(paused.replaceAll("\\d", ""))) {
            progress.note(job + (reason == null ? " resumed" : " paused: " + reason));
        }
        record.accept(reason);
        paused = reason;
    }
}
