package io.coldgate.jobs;

/** The limits on the load that a purge or another job may put on the servers. */
public record PurgeSettings(int batchRows, int maxReplicaLagSeconds, int maxThreadsRunning) {
    public static final PurgeSettings DEFAULT = new PurgeSettings(2000, 5, 50);
}
