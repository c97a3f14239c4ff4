package io.coldgate.execution.poll;

import io.coldgate.archive.catalog.ExistingCatalogTables;
import io.coldgate.archive.dependents.ServerObjects;
import io.coldgate.archive.schema.InnoDbIds;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.mysql.DdlCounters;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a gateway has read of a server's data dictionary. Each part is read again only after the server has counted DDL that
 * could change it, and on a large server that is busy with DDL, only for a share of the time. Not thread-safe.
 */
public final class DictionaryCache {
    private static final int TIME_SHARE = 10;

    /** MySQL counts temporary tables as tables, and a new table is seldom part of a way to an archived one. */
    private static final Duration OBJECTS_AFTER_TABLES = Duration.ofSeconds(5);

    /** A server that shares another's storage does not count the DDL that it is shown. */
    private static final Duration UNCOUNTED_EVERY = Duration.ofSeconds(5);

    public static final ServerObjects NO_OBJECTS = new ServerObjects(List.of(), List.of());

    /** One part, and when it is to be read again. */
    private static final class Schedule {
        private boolean stale = true;
        private long readNanos = System.nanoTime();
        private long restNanos;

        boolean isDue(boolean forced) {
            return stale && (forced || System.nanoTime() - readNanos >= restNanos);
        }

        void read(Runnable work) {
            long start = System.nanoTime();
            work.run();
            stale = false;
            readNanos = System.nanoTime();
            restNanos = (readNanos - start) * TIME_SHARE;
        }

        boolean isOlderThan(Duration age) {
            return System.nanoTime() - readNanos > age.toNanos();
        }
    }

    private final Schedule tableReads = new Schedule();
    private final Schedule objectReads = new Schedule();
    private @Nullable DdlCounters counters;
    private Set<String> running = Set.of();
    private long tablesAtObjects;
    private long generation;
    private @Nullable DdlCounters fullyRead;
    private List<ExistingCatalogTables> catalogs = List.of();
    private @Nullable InnoDbIds ids;
    private ServerObjects objects = NO_OBJECTS;

    /** Finds out what may have changed. Everything that is read afterwards is at least as new as the counters. */
    public DdlCounters poll(DbConnection db, boolean uncounted) {
        DdlCounters before = counters;
        DdlCounters now = DdlCounters.read(db);
        boolean programs = before == null || now.programs() != before.programs();
        boolean tables = programs || before == null || now.tables() != before.tables();
        if (tables || !running.isEmpty()) {
            Set<String> still = RunningDdl.read(db);
            programs |= !still.containsAll(running);
            running = still;
        }
        if (programs || (uncounted && objectReads.isOlderThan(UNCOUNTED_EVERY))) {
            invalidate();
        } else if (uncounted) {
            generation++;
        }
        tableReads.stale |= tables;
        objectReads.stale |= now.tables() != tablesAtObjects && objectReads.isOlderThan(OBJECTS_AFTER_TABLES);
        if (before != null && !now.announcements().equals(before.announcements())) {
            // Sessions trust a snapshot with these counters to include every catalog, so the tables are read at once.
            tableReads.stale |= uncounted;
            tableReads.restNanos = 0;
        }
        counters = now;
        return now;
    }

    /** Makes the next poll read everything again. */
    public void invalidate() {
        generation++;
        tableReads.stale = true;
        objectReads.stale = true;
    }

    /** Rises whenever a table's columns, keys or triggers may have changed. */
    public long generation() {
        return generation;
    }

    /** Returns whether it has read them again. */
    public boolean readTables(DbConnection db, boolean forced) {
        boolean due = tableReads.isDue(forced);
        if (due) {
            tableReads.read(() -> {
                catalogs = ExistingCatalogTables.all(db);
                ids = catalogs.isEmpty() ? null : InnoDbIds.read(db);
            });
        }
        return due;
    }

    public List<ExistingCatalogTables> catalogs() {
        return catalogs;
    }

    /** Null while no schema has a catalog. */
    public @Nullable InnoDbIds ids() {
        return ids;
    }

    /** The views, routines, triggers and foreign keys. They are not {@code needed}, nor read, while nothing is archived. */
    public ServerObjects readObjects(DbConnection db, boolean needed, boolean forced) {
        if (!needed) {
            objects = NO_OBJECTS;
            objectReads.stale = true;
            objectReads.readNanos = tableReads.readNanos;
        } else if (objectReads.isDue(forced)) {
            objectReads.read(() -> objects = ServerObjects.read(db));
            tablesAtObjects = counters == null ? 0 : counters.tables();
        }
        return objects;
    }

    /** The last counters whose statements had all ended, and been read. */
    public @Nullable DdlCounters fullyRead() {
        if (counters != null && running.isEmpty() && !objectReads.stale && !tableReads.stale) {
            fullyRead = counters;
        }
        return fullyRead;
    }
}
