package io.coldgate.jobs.coordination;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.GuardCatalog;
import io.coldgate.archive.catalog.GuardRow;
import io.coldgate.archive.catalog.TableCatalog;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.core.mysql.Server;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;

/**
 * Measures the lag of a reader that has no replication status, such as one that shares the writer's storage. The lag is
 * how long the reader takes to show a change to the writer's catalog.
 */
final class CatalogLag {
    /** @param version rises with each batch of a job and each change of the table */
    private record Mark(long version, boolean announced) {
        boolean hasReached(Mark wanted) {
            return version >= wanted.version && (announced || !wanted.announced);
        }
    }

    private final Shard shard;
    private final Server reader;
    private Map<String, Mark> awaited;
    private long awaitedNanos = System.nanoTime();
    private boolean caughtUpOnce;

    CatalogLag(Shard shard, Server reader) {
        this.shard = shard;
        this.reader = reader;
        this.awaited = marks(shard.server());
    }

    boolean isWithin(Duration limit) {
        long start = System.nanoTime();
        Map<String, Mark> written = marks(shard.server());
        Map<String, Mark> shown;
        try {
            shown = marks(reader);
        } catch (DatabaseException e) {
            return false;
        }
        // What was awaited may have been dropped since.
        if (hasReached(shown, awaited) || hasReached(shown, written)) {
            awaited = written;
            awaitedNanos = start;
            caughtUpOnce = true;
        }
        return caughtUpOnce && start - awaitedNanos <= limit.toNanos();
    }

    private static boolean hasReached(Map<String, Mark> shown, Map<String, Mark> wanted) {
        return wanted.entrySet().stream().allMatch(table -> {
            Mark mark = shown.get(table.getKey());
            return mark != null && mark.hasReached(table.getValue());
        });
    }

    private Map<String, Mark> marks(Server server) {
        return server.call(db -> {
            Map<String, Mark> marks = new HashMap<>();
            for (ArchivedTable table : new TableCatalog(db, shard.name()).all()) {
                GuardRow guard = new GuardCatalog(db, table).read();
                marks.put(table.prefix(), new Mark(guard.epoch() + guard.layoutVersion(), table.announced()));
            }
            return marks;
        });
    }
}
