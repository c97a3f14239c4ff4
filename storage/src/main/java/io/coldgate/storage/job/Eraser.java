package io.coldgate.storage.job;

import io.coldgate.storage.ColdgateException;
import io.coldgate.storage.Threads;
import io.coldgate.storage.catalog.ArchivedTable;
import io.coldgate.storage.catalog.CatalogTables;
import io.coldgate.storage.catalog.FileCatalog;
import io.coldgate.storage.catalog.GuardCatalog;
import io.coldgate.storage.catalog.Holds;
import io.coldgate.storage.catalog.Job;
import io.coldgate.storage.catalog.Leases;
import io.coldgate.storage.catalog.RowSet;
import io.coldgate.storage.mysql.Database;
import io.coldgate.storage.table.LiveTable;
import io.coldgate.storage.table.RowInserts;
import io.coldgate.storage.table.TableLayout;
import io.coldgate.storage.table.Triggers;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Removes rows for good, from MySQL and from every object that bears the table's name, and then looks for them again. */
public final class Eraser {
    /**
     * The matching rows.
     *
     * @param copies in the store, including those that no longer count
     * @param objects how many objects hold them
     */
    public record Counts(long hotRows, long archivedRows, long copies, int objects) {
        public boolean isEmpty() {
            return hotRows == 0 && objects == 0;
        }
    }

    private final JobContext context;
    private final Shard shard;
    private final Database db;
    private final Selection selection;
    private final Job.Cutoff cutoff;
    private final @Nullable ArchivedTable table;
    private final List<FolderEraser> folders = new ArrayList<>();

    private Eraser(JobContext context, Database db, Selection selection) {
        this.context = context;
        this.shard = context.shard();
        this.db = db;
        this.selection = selection;
        this.cutoff = Job.Cutoff.now(db);
        this.table = Ownership.find(shard, db, context.table()).orElse(null);
    }

    /**
     * Returns what was erased.
     *
     * @param confirm sees the counts before any row is touched, and throws to stop
     */
    public static Counts run(JobContext context, Selection selection, Consumer<Counts> confirm) {
        try (Database db = context.shard().server().connect();
                Database hot = context.shard().server().connect();
                Throttle throttle = new Throttle(context.shard(), context.pace())) {
            TableLock.take(db, context.table());
            Eraser eraser = new Eraser(context, db, selection);
            try {
                return eraser.erase(eraser.hotRows(hot), throttle, confirm);
            } finally {
                eraser.folders.forEach(FolderEraser::close);
            }
        }
    }

    /** Empty if only ended archives bear the name. */
    private Optional<HotRows> hotRows(Database hot) {
        if (table != null) {
            return Optional.of(new HotRows(hot, table.layout()));
        }
        return LiveTable.read(db, context.table()).map(live -> {
            if (live.usableKey().isEmpty()) {
                throw new ColdgateException(
                        live.name() + " has no key to delete by; `coldgate check` shows how to add one");
            }
            return new HotRows(hot, TableSettings.defaults(live.name(), null).layoutOf(live));
        });
    }

    private Counts erase(Optional<HotRows> hot, Throttle throttle, Consumer<Counts> confirm) {
        FolderEraser own = table == null ? null : open(table, true);
        for (EndedArchives.Ended ended : new EndedArchives(shard, db).named(context.table())) {
            Ownership.requireOwner(shard, ended.table(), ended.manifest());
            open(ended.table(), false);
        }
        folders.forEach(FolderEraser::survey);
        RowSet archived = own == null ? RowSet.EMPTY : own.archivedRows();
        Counts found = new Counts(
                hot.map(HotRows::count).orElse(0L),
                archived.stream().count(),
                folders.stream().mapToLong(FolderEraser::copies).sum(),
                folders.stream().mapToInt(FolderEraser::objects).sum());
        confirm.accept(found);

        Backoff backoff = new Backoff(db, context, "erasure");
        context.progress().phase("erase", found.hotRows() + found.archivedRows() + found.copies());
        long buried = 0;
        if (table != null && own != null) {
            if (own.touchesOpenJob()) {
                Purger.abandonOpenJob(context, db, table);
            }
            buried = bury(table, archived, backoff, throttle);
            if (selection.tenant() != null) {
                new Holds(db, table).releaseTenant(selection.tenant());
            }
        }
        // Only now: a row that was thawed before its tombstone is in MySQL, and none can be thawed after.
        long deleted =
                found.isEmpty() ? 0 : hot.map(rows -> rows.delete(throttle)).orElse(0L);
        folders.forEach(folder -> folder.rewrite(backoff));
        context.progress().end();
        if (!found.isEmpty()) {
            prove(hot, found.objects() > 0);
        }
        return new Counts(deleted, buried, found.copies(), found.objects());
    }

    private FolderEraser open(ArchivedTable archive, boolean live) {
        FolderEraser folder = new FolderEraser(context, db, archive, live, selection, cutoff);
        folders.add(folder);
        return folder;
    }

    private long bury(ArchivedTable archive, RowSet rows, Backoff backoff, Throttle throttle) {
        GuardCatalog guard = new GuardCatalog(db, archive);
        FileCatalog files = new FileCatalog(db, archive);
        AtomicLong buried = new AtomicLong();
        Batches.of(rows, context.pace().batchRows(), batch -> {
            buried.addAndGet(backoff.throttled(throttle, () -> {
                Ownership.requireSameLayout(archive, guard.lock());
                List<Long> alive = files.withoutTombstone(batch);
                guard.settle(alive);
                return alive.size();
            }));
            context.progress().advance(batch.size());
        });
        return buried.get();
    }

    private void prove(Optional<HotRows> hot, boolean rewrote) {
        long start = System.nanoTime();
        for (FolderEraser folder : folders) {
            folder.leftover().ifPresent(location -> {
                throw new ColdgateException(
                        location
                                + " or an old version of it is still there after the erasure; check that the store allows deletes, and run the command again");
            });
        }
        long left = hot.map(HotRows::count).orElse(0L);
        if (left > 0) {
            throw new ColdgateException(left + " matching rows were written to " + context.table()
                    + " during the erasure; stop what writes them, and run the command again");
        }
        Duration lease = Leases.DURATION.minusNanos(System.nanoTime() - start);
        if (rewrote
                && table != null
                && !lease.isNegative()
                && db.number("SELECT COUNT(*) FROM " + table.catalog(CatalogTables.LEASES)
                                + " WHERE expires_at > UTC_TIMESTAMP(3)")
                        > 0) {
            context.progress()
                    .note("waiting " + (lease.toSeconds() + 1) + " s for every gateway to drop its cached pages");
            Threads.sleep(lease);
        }
    }

    /** The matching rows in MySQL, on a connection of their own whose clock stands still. */
    private final class HotRows {
        private final Database hot;
        private final SourceTable source;
        private final String condition;

        HotRows(Database hot, TableLayout layout) {
            String bare = selection.condition(context, layout);
            this.hot = hot;
            this.source = new SourceTable(hot, layout, cutoff);
            this.condition = SourceTable.enclosed(bare);
            // A strict DELETE fails on a warning that a SELECT passes over. Triggers cannot fire for archived rows
            // either.
            hot.update("SET sql_mode = " + RowInserts.SETTINGS.get("sql_mode") + ", " + Triggers.MOVING + " = 1");
            RowMatcher.requireValid(shard, hot, layout.name(), layout.name().sql(), bare, RowMatcher.AS_WHERE);
        }

        long count() {
            return source.count(condition, Progress.SILENT).matching();
        }

        long delete(Throttle throttle) {
            Backoff backoff = new Backoff(hot, context, "erasure");
            AtomicLong deleted = new AtomicLong();
            source.keys(condition, context.pace().batchRows(), keys -> {
                deleted.addAndGet(backoff.throttled(throttle, () -> source.erase(keys, condition)));
                context.progress().advance(keys.size());
            });
            return deleted.get();
        }
    }
}
