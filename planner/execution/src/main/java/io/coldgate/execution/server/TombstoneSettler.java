package io.coldgate.execution.server;

import io.coldgate.archive.catalog.GuardCatalog;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.concurrent.PeriodicTasks;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.execution.catalog.CatalogCache;
import io.coldgate.execution.table.ArchiveHandle;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.slf4j.LoggerFactory;

/** Settles the tombstones that writes have left, so that reads take them from the cache and not from MySQL. */
public final class TombstoneSettler implements AutoCloseable {
    private static final Duration EVERY = Duration.ofSeconds(1);
    private static final int WORTH_SETTLING = 32;

    /** With this many tombstones, the guard's lock is waited for. Writes queue behind that wait, so it must be rare. */
    private static final int WORTH_WAITING = 2000;

    private static final Duration WAIT_EVERY = Duration.ofSeconds(30);

    private final PeriodicTasks.Routine routine;
    private final Shard shard;
    private final Map<Long, Long> lastCounts = new HashMap<>();
    private long mayWaitNanos = System.nanoTime();

    TombstoneSettler(Shard shard, CatalogCache catalogCache) {
        this.shard = shard;
        // Only statements leave tombstones and only they pay for them, so a table that nobody uses costs no query.
        this.routine = new PeriodicTasks.Routine(
                EVERY,
                () -> catalogCache.reachable() && !catalogCache.role().readOnly(),
                () -> catalogCache.last().archived().stream()
                        .filter(archive ->
                                archive.takeUsed() && catalogCache.role().mayWriteCatalogOf(archive.table()))
                        .forEach(this::settle));
        routine.start();
    }

    private void settle(ArchiveHandle archive) {
        try {
            long unsettled = shard.server().call(db -> new GuardCatalog(db, archive.table()).unsettled());
            // Even a few make each look-up dearer, so they are settled once no more come.
            boolean steady = unsettled > 0
                    && Objects.equals(lastCounts.put(archive.table().id(), unsettled), unsettled);
            if (unsettled >= WORTH_WAITING && System.nanoTime() - mayWaitNanos >= 0) {
                mayWaitNanos = System.nanoTime() + WAIT_EVERY.toNanos();
                try (DbConnection db = shard.server().connect()) {
                    db.update("SET innodb_lock_wait_timeout = 1, lock_wait_timeout = 1");
                    settle(db, archive, GuardCatalog::lock);
                }
            } else if (unsettled >= WORTH_SETTLING || steady) {
                shard.server().call(db -> settle(db, archive, GuardCatalog::lockIfFree));
            }
        } catch (RuntimeException e) {
            LoggerFactory.getLogger(TombstoneSettler.class)
                    .debug("tombstones of {} stay unsettled: {}", archive.name(), e.getMessage());
        }
    }

    private static long settle(DbConnection db, ArchiveHandle archive, Consumer<GuardCatalog> lock) {
        GuardCatalog guard = new GuardCatalog(db, archive.table());
        return db.transaction(() -> {
            lock.accept(guard);
            return guard.settle(List.of());
        });
    }

    @Override
    public void close() {
        routine.close();
    }
}
