package io.coldgate.gateway.server;

import io.coldgate.execution.session.MemoryPool;
import io.coldgate.gateway.config.Limits;
import java.util.concurrent.atomic.AtomicInteger;

/** The limits of one gateway, and how much of them its clients are using. */
final class Capacity {
    private final AtomicInteger connections = new AtomicInteger();
    private final MemoryPool memory = new MemoryPool(() -> limits().memoryBytes());
    private volatile Limits limits;
    private volatile boolean draining;

    Capacity(Limits limits) {
        this.limits = limits;
    }

    Limits limits() {
        return limits;
    }

    /** Applies new limits. Clients keep whatever they already hold. */
    void setLimits(Limits changed) {
        limits = changed;
    }

    MemoryPool memory() {
        return memory;
    }

    /** If it returns true, {@link #disconnected} must follow. */
    boolean admit() {
        int most = limits.connections();
        return connections.getAndUpdate(open -> open < most ? open + 1 : open) < most;
    }

    void disconnected() {
        connections.decrementAndGet();
    }

    int connections() {
        return connections.get();
    }

    boolean draining() {
        return draining;
    }

    void startDraining() {
        draining = true;
    }
}
