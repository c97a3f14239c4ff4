package io.coldgate.execution.view;

import io.coldgate.core.table.TableName;
import org.jspecify.annotations.Nullable;

/**
 * How one view stands on one server.
 *
 * @param state {@code building}, {@code streaming}, {@code reconciling}, {@code failing} or {@code stopped}
 * @param lagMillis every commit that is older than this is in the view; null until a gateway has taken it up
 * @param changes the changed rows that the binlog has brought
 * @param reconciles how many have ended, the backfill included
 * @param reconciledAt in UTC
 */
public record ViewStatus(
        String shard,
        TableName name,
        String state,
        @Nullable Long lagMillis,
        long changes,
        long refreshedKeys,
        long reconciles,
        long repairedRows,
        @Nullable String reconciledAt,
        @Nullable String problem) {
    /** For a view whose saved state cannot be had. */
    public static ViewStatus unknown(String shard, TableName name, @Nullable String problem) {
        return new ViewStatus(shard, name, problem == null ? "stopped" : "failing", null, 0, 0, 0, 0, null, problem);
    }

    /** The same some time after it was read, for a gateway that may have met a problem since. */
    public ViewStatus later(long millis, @Nullable String failure) {
        return new ViewStatus(
                shard,
                name,
                failure == null ? state : "failing",
                lagMillis == null ? null : lagMillis + millis,
                changes,
                refreshedKeys,
                reconciles,
                repairedRows,
                reconciledAt,
                failure == null ? problem : failure);
    }
}
