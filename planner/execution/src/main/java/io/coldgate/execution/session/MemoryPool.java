package io.coldgate.execution.session;

import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;

/** The part of the heap that all sessions' packets and statements share. Each has a {@link MemoryReservation} in it. */
public final class MemoryPool {
    private final LongSupplier limitBytes;
    private final AtomicLong reservedBytes = new AtomicLong();

    public MemoryPool(LongSupplier limitBytes) {
        this.limitBytes = limitBytes;
    }

    public long limitBytes() {
        return limitBytes.getAsLong();
    }

    public long reservedBytes() {
        return reservedBytes.get();
    }

    /** Takes nothing, and returns false, if more than this many eighths of the whole would then be reserved. */
    boolean take(long bytes, int eighths) {
        long most = limitBytes() / 8 * eighths;
        return reservedBytes.getAndUpdate(now -> now + bytes > most ? now : now + bytes) + bytes <= most;
    }

    void give(long bytes) {
        reservedBytes.addAndGet(-bytes);
    }
}
