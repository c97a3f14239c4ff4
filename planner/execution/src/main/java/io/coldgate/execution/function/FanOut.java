package io.coldgate.execution.function;

import io.coldgate.core.concurrent.PeriodicTasks;
import io.coldgate.core.concurrent.Threads;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.error.SqlError;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * Asks several servers, a few at once. What they find is handed over on the caller's thread, since only that may use the
 * client's session.
 */
final class FanOut<T> {
    private static final int WAITING_ITEMS = 1024;
    private static final int POLL_MILLIS = 100;

    /** The work on one server. */
    interface Work<T> {
        /** Calls {@code stillWanted} now and then, which throws once the statement has ended. */
        void run(Fleet.Member member, Runnable stillWanted, Consumer<T> found);
    }

    private final Queue<Fleet.Member> waiting;
    private final Work<T> work;
    /** Empty marks the end of a server's work. */
    private final BlockingQueue<Optional<T>> items = new ArrayBlockingQueue<>(WAITING_ITEMS);

    private final Map<Fleet.Member, RuntimeException> failures = new ConcurrentHashMap<>();
    private volatile boolean ended;

    private FanOut(List<Fleet.Member> members, Work<T> work) {
        this.waiting = new ConcurrentLinkedQueue<>(members);
        this.work = work;
    }

    /** Returns why each server that failed did, in the order given. */
    static <T> Map<Fleet.Member, String> attempt(
            Fleet fleet, List<Fleet.Member> members, StatementContext context, Work<T> work, Consumer<T> sink) {
        FanOut<T> all = new FanOut<>(members, work);
        all.drain(Math.min(fleet.width(), members.size()), members.size(), context, sink);
        Map<Fleet.Member, String> reasons = new LinkedHashMap<>();
        for (Fleet.Member member : members) {
            RuntimeException failure = all.failures.get(member);
            if (failure instanceof ColdgateException || failure instanceof SqlError) {
                reasons.put(member, String.valueOf(failure.getMessage()).replaceFirst("^Coldgate: ", ""));
            } else if (failure != null) {
                throw failure;
            }
        }
        return reasons;
    }

    /** As {@link #attempt}, with a warning for each shard that is left out, and an error if all are. */
    static <T> Map<Fleet.Member, String> gather(
            Fleet fleet, List<Fleet.Member> shards, StatementContext context, Work<T> work, Consumer<T> sink) {
        Map<Fleet.Member, String> leftOut = attempt(fleet, shards, context, work, sink);
        if (leftOut.size() == shards.size()) {
            requireAll(leftOut);
        }
        leftOut.forEach(
                (member, reason) -> context.warnings().add("shard " + member.shard() + " is left out: " + reason));
        return leftOut;
    }

    static void requireAll(Map<Fleet.Member, String> leftOut) {
        leftOut.entrySet().stream().findFirst().ifPresent(first -> {
            throw Refusal.FAILURE.of("shard " + first.getKey().shard()
                    + (leftOut.size() > 1 ? " and " + (leftOut.size() - 1) + " more" : "") + " would be left out: "
                    + first.getValue());
        });
    }

    private void drain(int threads, int servers, StatementContext context, Consumer<T> sink) {
        try {
            for (int i = 0; i < threads; i++) {
                PeriodicTasks.run(this::produce);
            }
            for (int running = servers; running > 0; ) {
                context.checkWanted();
                Optional<T> item = items.poll(POLL_MILLIS, TimeUnit.MILLISECONDS);
                if (item != null) {
                    item.ifPresent(sink);
                    running -= item.isEmpty() ? 1 : 0;
                }
            }
        } catch (InterruptedException e) {
            throw Threads.interrupted(e);
        } finally {
            ended = true;
        }
    }

    private void produce() {
        for (Fleet.Member member = waiting.poll(); member != null && !ended; member = waiting.poll()) {
            try {
                work.run(member, this::requireWanted, item -> {
                    requireWanted();
                    put(Optional.of(item));
                });
            } catch (RuntimeException e) {
                failures.put(member, e);
            } catch (Error e) {
                failures.put(member, new IllegalStateException(e));
            }
            put(Optional.empty());
        }
    }

    private void put(Optional<T> item) {
        try {
            for (boolean taken = false; !taken && !ended; ) {
                taken = items.offer(item, POLL_MILLIS, TimeUnit.MILLISECONDS);
            }
        } catch (InterruptedException e) {
            throw Threads.interrupted(e);
        }
    }

    private void requireWanted() {
        if (ended) {
            throw SqlError.interrupted();
        }
    }
}
