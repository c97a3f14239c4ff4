package io.coldgate.gateway.view;

import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.plan.view.KeyChunks;
import io.coldgate.plan.view.KeyScope;
import io.coldgate.plan.view.ViewPlan;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A pass over all of a view's keys, in chunks that grow until one takes a second. */
final class KeyRangeScan {
    private static final long FIRST_ROWS = 500;
    private static final long MOST_ROWS = 100_000;
    private static final Duration AIM = Duration.ofSeconds(1);

    /** The work on one chunk. */
    interface Work {
        /** The next chunk starts after {@code bound}, which is null for the last. */
        void run(KeyScope scope, @Nullable String bound);
    }

    private KeyRangeScan() {}

    /** @param from the bound that an earlier run has reached */
    static void run(DbConnection gateway, ViewPlan plan, @Nullable String from, Work work) {
        KeyChunks chunks = plan.chunks();
        if (chunks == null) {
            work.run(KeyScope.ALL, null);
            return;
        }
        long rows = FIRST_ROWS;
        for (String after = from; ; ) {
            String bound = gateway.list(chunks.boundQuery(after, rows), row -> row.getBytes(1)).stream()
                    .findFirst()
                    .map(chunks::bound)
                    .orElse(null);
            long start = System.nanoTime();
            try {
                work.run(chunks.between(after, bound), bound);
            } catch (DatabaseException e) {
                if (e.code() != RecomputedRows.TOO_LARGE || rows == 0) {
                    throw e;
                }
                rows /= 8;
                continue;
            }
            if (bound == null) {
                return;
            }
            after = bound;
            // A slow chunk may be one that nothing prunes, and a smaller one would take as long.
            rows = System.nanoTime() - start < AIM.toNanos() ? Math.min(MOST_ROWS, rows * 2 + 1) : rows;
        }
    }
}
