package io.coldgate.execution.catalog;

import io.coldgate.core.mysql.DdlCounters;
import io.coldgate.execution.poll.ServerRole;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What one poll of the catalog has found.
 *
 * @param changesSeen how many changes to definitions this gateway's sessions had reported when the poll began
 * @param token that of the control connection
 * @param counters as they were before anything else was read
 * @param fullyRead the last counters whose DDL the snapshot is known to show in full
 * @param epochs those of the guard rows, by table id
 */
public record PollResult(
        CatalogSnapshot catalog,
        long startNanos,
        long changesSeen,
        String token,
        DdlCounters counters,
        @Nullable DdlCounters fullyRead,
        ServerRole role,
        Map<Long, Long> epochs) {}
