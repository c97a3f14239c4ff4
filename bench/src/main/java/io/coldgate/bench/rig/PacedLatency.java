package io.coldgate.bench.rig;

import io.coldgate.bench.report.Samples;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Latency at a steady rate. A client that waited for each answer would count a long stall only once. */
public final class PacedLatency {
    private PacedLatency() {}

    /** The p99 in milliseconds, from when each step was due. Steps that fell due before the end still run. */
    public static double p99(int perSecond, BooleanSupplier going, Rounds.Step step) throws Exception {
        Samples latencies = new Samples();
        long due = System.nanoTime();
        long end = due;
        for (boolean open = true; open || due - end < 0; due += 1_000_000_000L / perSecond) {
            parkUntil(due);
            step.run();
            long now = System.nanoTime();
            latencies.add((now - due) / 1e6);
            if (open) {
                open = going.getAsBoolean();
                end = now;
            }
        }
        return latencies.p99();
    }

    /** Unlike a sleep, this is not rounded to milliseconds. */
    static void parkUntil(long nanoTime) {
        while (System.nanoTime() - nanoTime < 0) {
            LockSupport.parkNanos(nanoTime - System.nanoTime());
        }
    }
}
