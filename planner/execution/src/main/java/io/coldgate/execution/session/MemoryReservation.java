package io.coldgate.execution.session;

import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.Tokens;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The memory that one statement, or one session between statements, has reserved from the {@link MemoryPool}. It also
 * enforces the statement's limits on time and scanned bytes. Closing it releases everything.
 */
public final class MemoryReservation implements AutoCloseable {
    /**
     * The most for one statement.
     *
     * @param time after which its scans stop; zero for never
     * @param scanBytes of pages as they are stored, cached or not; zero for any number
     * @param nesting levels of parentheses
     */
    public record Limits(long memoryBytes, Duration time, long scanBytes, int nesting) {
        public static final Limits NONE = new Limits(Long.MAX_VALUE, Duration.ZERO, 0, Tokens.MAX_DEPTH);
    }

    /** What an open scratch file counts as, so that a limit on memory is one on file descriptors too. */
    public static final int SCRATCH_FILE_BYTES = 64 << 10;

    /** The last eighth of the pool is kept for reservations of no more than this. */
    private static final int SMALL_BYTES = 2 << 20;

    private static final int STEP_BYTES = 16 << 10;
    private static final MemoryPool ENDLESS = new MemoryPool(() -> Long.MAX_VALUE);

    private final MemoryPool shared;
    private final Limits limits;
    private long startNanos = System.nanoTime();
    private long scannedBytes;
    private long heldBytes;
    private boolean closed;

    public MemoryReservation(MemoryPool shared, Limits limits) {
        this.shared = shared;
        this.limits = limits;
    }

    public static MemoryReservation unlimited() {
        MemoryReservation memory = new MemoryReservation(ENDLESS, Limits.NONE);
        // A closed reservation counts nothing.
        memory.close();
        return memory;
    }

    /** Starts the clock and the count of bytes again, for a statement that has this many levels of parentheses. */
    public void begin(int nesting) {
        if (nesting > limits.nesting()) {
            throw Refusal.STATEMENT_SIZE.of(Tokens.MAX_TOKENS, limits.nesting());
        }
        startNanos = System.nanoTime();
        scannedBytes = 0;
    }

    public void checkTime() {
        if (!limits.time().isZero()
                && (System.nanoTime() - startNanos) / 1_000_000 > limits.time().toMillis()) {
            throw Refusal.QUERY_TIME.of(limits.time().toSeconds());
        }
    }

    public void scanned(long bytes) {
        scannedBytes += bytes;
        if (limits.scanBytes() > 0 && scannedBytes > limits.scanBytes()) {
            throw Refusal.QUERY_SCAN.of(limits.scanBytes() >> 20);
        }
    }

    public Hold hold() {
        return new Hold();
    }

    /** The heap that one buffer takes, as it grows and shrinks. For one thread at a time. */
    public final class Hold implements AutoCloseable {
        private long bytes;

        /** Throws a refusal, and holds what it did before, if there is no room. */
        public void set(long wanted) {
            SqlError refusal = resize(wanted, false);
            if (refusal != null) {
                throw refusal;
            }
        }

        public void add(long more) {
            set(bytes + more);
        }

        public void atLeast(long wanted) {
            set(Math.max(bytes, wanted));
        }

        /**
         * Resizes a buffer that could be flushed instead, and returns false if it should be. It may grow beyond
         * {@code needed} only while half of the memory is free.
         */
        public boolean spare(long wanted, long needed) {
            if (wanted <= needed) {
                set(wanted);
                return true;
            }
            return resize(wanted, true) == null;
        }

        private @Nullable SqlError resize(long wanted, boolean spare) {
            long more = (wanted / STEP_BYTES - bytes / STEP_BYTES) * STEP_BYTES;
            SqlError refusal = more == 0 ? null : change(more, spare);
            bytes = refusal == null ? wanted : bytes;
            return refusal;
        }

        @Override
        public void close() {
            set(0);
        }
    }

    private synchronized @Nullable SqlError change(long more, boolean spare) {
        long total = heldBytes + more;
        if (closed) {
            return null;
        } else if (more < 0) {
            shared.give(-more);
        } else if (total > limits.memoryBytes() / (spare ? 2 : 1)) {
            return Refusal.QUERY_MEMORY.of(limits.memoryBytes() >> 20);
        } else if (!shared.take(more, spare ? 4 : total > SMALL_BYTES ? 7 : 8)) {
            return Refusal.MEMORY.of(shared.limitBytes() >> 20);
        }
        heldBytes = total;
        return null;
    }

    @Override
    public synchronized void close() {
        shared.give(heldBytes);
        heldBytes = 0;
        closed = true;
    }
}
