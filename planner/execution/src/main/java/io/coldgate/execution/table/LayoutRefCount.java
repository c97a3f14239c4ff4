package io.coldgate.execution.table;

import java.util.concurrent.atomic.AtomicInteger;

/** Counts the statements that are using one layout of a table. DDL on the table must wait for them. */
public final class LayoutRefCount {
    private final AtomicInteger statements = new AtomicInteger();
    private volatile boolean superseded;

    /** Returns false if the gateway has a newer layout. */
    public boolean enter() {
        statements.incrementAndGet();
        if (superseded) {
            leave();
            return false;
        }
        return true;
    }

    public void leave() {
        statements.decrementAndGet();
    }

    void supersede() {
        superseded = true;
    }

    boolean isSuperseded() {
        return superseded;
    }

    boolean ended() {
        return superseded && statements.get() == 0;
    }
}
