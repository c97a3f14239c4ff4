package io.coldgate.jobs;

/** How hard the purge may push. */
public record PurgeSettings(int batchRows, int maxReplicaLagSeconds, int maxThreadsRunning) {
    public static final PurgeSettings DEFAULT = new PurgeSettings(2000, 5, 50);
}
