package io.coldgate.jobs.erase;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.FileCatalog;
import io.coldgate.archive.catalog.GuardCatalog;
import io.coldgate.archive.catalog.HoldCatalog;
import io.coldgate.archive.catalog.JobRecord;
import io.coldgate.archive.keyindex.KeyIndexer;
import io.coldgate.archive.rowid.RowIdSet;
import io.coldgate.archive.shard.Shard;
import io.coldgate.archive.shard.TableSettings;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.error.ConfigurationException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.TableLayout;
import io.coldgate.jobs.Batches;
import io.coldgate.jobs.JobContext;
import io.coldgate.jobs.coordination.Backoff;
import io.coldgate.jobs.coordination.Fence;
import io.coldgate.jobs.coordination.TableLock;
import io.coldgate.jobs.coordination.Throttle;
import io.coldgate.jobs.ddl.TableChanges;
import io.coldgate.jobs.lifecycle.EndedArchives;
import io.coldgate.jobs.lifecycle.JobCloser;
import io.coldgate.jobs.ownership.Ownership;
import io.coldgate.jobs.rows.RowSelection;
import io.coldgate.jobs.rows.SourceTable;
import io.coldgate.jobs.snapshot.ImportCatalog;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Removes rows for good, from MySQL and from every stored object of the table, and then searches again to verify that
 * they are gone.
 */
public final class Eraser {
    /**
     * The matching rows.
     *
     * @param copies in the store, including those that no longer count
     * @param objects how many objects hold them
     * @param leftOut a message for each ended archive that may still hold some
     */
    public record Counts(long hotRows, long archivedRows, long copies, int objects, List<String> leftOut) {
        public boolean isEmpty() {
            return hotRows == 0 && objects == 0;
        }
    }

    private final JobContext context;
    private final Shard shard;
    private final DbConnection db;
    private final RowSelection selection;
    private final JobRecord.Cutoff cutoff;
    private final @Nullable ArchivedTable table;

    /** The table's archives, the latest first. */
    private final List<FolderEraser> folders = new ArrayList<>();

    /** Ended archives that may be another table's, and so are only read. */
    private final List<FolderEraser> doubtful = new ArrayList<>();

    private Eraser(JobContext context, DbConnection db, RowSelection selection) {
        this.context = context;
        this.shard = context.shard();
        this.db = db;
        this.selection = selection;
        this.cutoff = JobRecord.Cutoff.now(db);
        this.table = TableChanges.findCurrent(shard, db, context.table()).orElse(null);
    }

    /**
     * Returns what was erased.
     *
     * @param confirm sees the counts before any row is touched, and throws to stop
     */
    public static Counts run(JobContext context, RowSelection selection, Consumer<Counts> confirm) {
        return run(context, selection, null, confirm);
    }

    /** With an {@code endedFolder}, erases from the ended archive there and from nothing else. */
    public static Counts run(
            JobContext context, RowSelection selection, @Nullable String endedFolder, Consumer<Counts> confirm) {
        try (DbConnection db = context.shard().server().connect();
                DbConnection hot = context.shard().server().connect();
                Throttle throttle = new Throttle(context.shard(), context.pace())) {
            TableLock.take(db, context.table());
            Eraser eraser = new Eraser(context, db, selection);
            try {
                Optional<HotRowEraser> rows = endedFolder == null ? eraser.hotRows(hot) : Optional.empty();
                FolderEraser own = eraser.open(rows, endedFolder);
                Counts erased = eraser.erase(rows, own, throttle, confirm);
                if (own != null) {
                    ArchivedTable table = requireNonNull(eraser.table);
                    TableLayout layout = context.layoutOf(table, SourceTable.unchanged(db, table.layout()));
                    new KeyIndexer(
                                    db,
                                    table.withLayout(layout),
                                    context.shard().orders(),
                                    context.shard().store())
                            .runAfterErasure();
                }
                return erased;
            } finally {
                eraser.folders.forEach(FolderEraser::close);
                eraser.doubtful.forEach(FolderEraser::close);
            }
        }
    }

    /** Empty if only ended archives bear the name. */
    private Optional<HotRowEraser> hotRows(DbConnection hot) {
        if (table != null) {
            return Optional.of(new HotRowEraser(context, selection, cutoff, hot, table.layout()));
        }
        return LiveTable.read(db, context.table()).map(live -> {
            if (live.usableKey().isEmpty()) {
                throw new ColdgateException(
                        live.name() + " has no key to delete by; `coldgate check` shows how to add one");
            }
            return new HotRowEraser(
                    context,
                    selection,
                    cutoff,
                    hot,
                    TableSettings.defaults(live.name(), null).layoutOf(live));
        });
    }

    /** Returns the live archive, if it is among those to erase from. */
    private @Nullable FolderEraser open(Optional<HotRowEraser> hot, @Nullable String endedFolder) {
        FolderEraser own = table == null || endedFolder != null ? null : open(folders, table, true, true);
        EndedArchives archives = new EndedArchives(shard, db);
        List<EndedArchives.Ended> named = archives.named(context.table()).stream()
                .filter(ended -> endedFolder == null || ended.table().folder().equals(endedFolder))
                .sorted(Comparator.comparingLong(ended -> -ended.manifest().ended()))
                .toList();
        if (endedFolder != null && named.isEmpty()) {
            throw new ConfigurationException(
                    context.table() + " has no ended archive " + endedFolder + "; correct the name");
        }
        for (EndedArchives.Ended ended : named) {
            ended.manifest().requireOwner(shard.owner());
            open(folders, ended.table(), false, endedFolder != null);
        }
        hot.ifPresent(rows ->
                archives.resembling(rows.layout()).forEach(ended -> open(doubtful, ended.table(), false, false)));
        return own;
    }

    private FolderEraser open(List<FolderEraser> among, ArchivedTable archive, boolean live, boolean required) {
        FolderEraser folder = new FolderEraser(
                context, db, archive, live, new ErasureSearch(context, archive, live, required, selection, cutoff));
        among.add(folder);
        return folder;
    }

    /**
     * The matching rows are removed last. After a kill, only they can lead the next run to the earlier versions of the
     * same rows.
     */
    private Counts erase(
            Optional<HotRowEraser> hot, @Nullable FolderEraser own, Throttle throttle, Consumer<Counts> confirm) {
        long hotRows = findMatches(hot);
        RowIdSet archived = own == null ? RowIdSet.EMPTY : own.archivedRows();
        Counts found = new Counts(
                hotRows,
                archived.stream().count(),
                folders.stream().mapToLong(FolderEraser::copies).sum(),
                folders.stream().mapToInt(FolderEraser::objects).sum(),
                leftOut());
        if (found.hotRows() + found.archivedRows() > 0) {
            ArchivedChildren.requireNone(shard, db, context.table());
        }
        confirm.accept(found);

        Backoff backoff = new Backoff(db, context, "erasure");
        context.progress().phase("erase", found.hotRows() + found.archivedRows() + found.copies());
        long buried = 0;
        if (own != null) {
            abandonIfTouched(own);
            buried = bury(own.table(), archived, backoff, throttle);
            if (selection.tenant() != null) {
                new HoldCatalog(db, own.table()).releaseTenant(selection.tenant());
            }
        }
        folders.forEach(folder -> folder.removeEarlier(backoff));
        // Hot rows are deleted only now: a row that was thawed before its tombstone is in MySQL, and none can be thawed
        // after it.
        long deleted = found.hotRows() + found.archivedRows() == 0
                ? 0
                : hot.map(rows -> deleteHot(rows, own, backoff, throttle)).orElse(0L);
        recordErasureTime(found);
        folders.forEach(folder -> folder.removeMatching(backoff));
        context.progress().end();
        LastErasure.deleteOldVersions(shard, context.table());
        if (!found.isEmpty()) {
            prove(hot, folders.stream().anyMatch(FolderEraser::hasRewritten));
        }
        return new Counts(deleted, buried, found.copies(), found.objects(), found.leftOut());
    }

    /**
     * Records the time, so that an older export cannot undo the erasure. This is done even for an erasure that finds
     * nothing, but not for an expiry that finds nothing.
     */
    private void recordErasureTime(Counts found) {
        TableSettings settings = context.settings();
        if (!found.isEmpty() || settings == null || !selection.equals(new RowSelection(null, settings.expireWhen()))) {
            LastErasure.record(shard, db, context.table());
            Optional.ofNullable(table).ifPresent(archive -> new ImportCatalog(db, archive).forgetUnfinished());
        }
    }

    /** Returns how many rows match in MySQL. */
    private long findMatches(Optional<HotRowEraser> hot) {
        List<FolderEraser> all =
                Stream.concat(folders.stream(), doubtful.stream()).toList();
        all.forEach(FolderEraser::findMatches);
        for (FolderEraser folder : folders) {
            List<Column> key = folder.table().layout().key();
            List<FolderEraser> older = all.subList(all.indexOf(folder) + 1, all.size());
            folder.keys(keys -> {
                folder.findEarlierVersions(key, keys);
                surveyEarlier(
                        older,
                        key,
                        keys.stream().map(ErasedKeys.ErasedKey::values).toList());
            });
        }
        AtomicLong count = new AtomicLong();
        hot.ifPresent(rows -> rows.keys(keys -> {
            count.addAndGet(keys.size());
            surveyEarlier(all, rows.layout().key(), keys);
        }));
        return count.get();
    }

    private static void surveyEarlier(List<FolderEraser> older, List<Column> columns, List<List<Object>> keys) {
        List<ErasedKeys.ErasedKey> newest = keys.stream()
                .map(key -> new ErasedKeys.ErasedKey(key, ErasedKeys.NEWEST))
                .toList();
        older.forEach(folder -> folder.findEarlierVersions(columns, newest));
    }

    private List<String> leftOut() {
        List<String> messages = new ArrayList<>();
        for (FolderEraser folder :
                Stream.concat(folders.stream(), doubtful.stream()).toList()) {
            ArchivedTable archive = folder.table();
            String subject = "ended archive " + archive.folder() + " of " + archive.name()
                    + (doubtful.contains(folder) ? ", which may be this table's from before a rename," : "");
            String command =
                    "`coldgate erase " + archive.name() + " --ended " + archive.folder() + " --where CONDITION`";
            if (!folder.understandsSelection()) {
                messages.add(
                        subject + " was not searched, as the condition does not fit its columns; erase from it with "
                                + command);
            } else if (doubtful.contains(folder) && folder.objects() > 0) {
                messages.add(subject + " holds rows that match or have the keys of those that do; erase from it with "
                        + command);
            }
        }
        return messages;
    }

    private void abandonIfTouched(@Nullable FolderEraser own) {
        if (own != null && own.touchesOpenJob()) {
            JobCloser.abandonOpenJob(context.shard(), db, own.table(), context.progress());
        }
    }

    /** Looks for earlier states again, since a client may have changed a row to match after the survey. */
    private long deleteHot(HotRowEraser rows, @Nullable FolderEraser own, Backoff backoff, Throttle throttle) {
        AtomicLong deleted = new AtomicLong();
        rows.keys(keys -> {
            surveyEarlier(folders, rows.layout().key(), keys);
            abandonIfTouched(own);
            folders.forEach(folder -> folder.removeEarlier(backoff));
            deleted.addAndGet(rows.delete(keys, throttle));
        });
        return deleted.get();
    }

    private long bury(ArchivedTable archive, RowIdSet rows, Backoff backoff, Throttle throttle) {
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

    private void prove(Optional<HotRowEraser> hot, boolean rewrote) {
        for (FolderEraser folder : folders) {
            folder.leftover().ifPresent(location -> {
                throw new ColdgateException(
                        location
                                + " or an old version of it is still there after the erasure; check that the store allows deletes, and run the command again");
            });
        }
        long left = hot.map(HotRowEraser::count).orElse(0L);
        if (left > 0) {
            throw new ColdgateException(left + " matching rows were written to " + context.table()
                    + " during the erasure; stop what writes them, and run the command again");
        }
        if (rewrote && table != null) {
            // A gateway drops its cached pages of the old files before it answers.
            Fence.pass(shard, db, table, Fence.Change.TABLE, new Backoff(db, context, "erasure"));
        }
    }
}
