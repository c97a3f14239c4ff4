package io.coldgate.execution.table;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.cache.ArchiveCache;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.CatalogPoll;
import io.coldgate.archive.catalog.DdlIntent;
import io.coldgate.archive.catalog.TableCatalog;
import io.coldgate.archive.schema.DirectChangeHints;
import io.coldgate.archive.schema.InnoDbIds;
import io.coldgate.archive.schema.SchemaMismatchException;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.concurrent.EventLoopBudget;
import io.coldgate.core.concurrent.Threads;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.InnoDbSize;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.table.TableName;
import io.coldgate.jobs.coordination.TableLock;
import io.coldgate.jobs.ddl.IdentityCheck;
import io.coldgate.jobs.ddl.TableChanges;
import io.coldgate.sql.error.Refusal;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Follows one archived table through its changes, for one gateway. */
public final class TableTracker {
    public static final Duration CHANGE_WAIT = Duration.ofSeconds(20);
    private static final Duration ASK_AGAIN = Duration.ofSeconds(1);

    /** Looking into a change may read a whole column of the archive, so a failure stands for this many times as long. */
    private static final int FAILURE_TIME_SHARE = 20;

    /**
     * The table as the server had it at one look.
     *
     * @param version the watch's when the look began
     * @param live null if the server has no such table
     * @param otherNames the tables that may have its rows now
     * @param counter the next AUTO_INCREMENT value
     */
    record Observation(
            ArchivedTable catalogued,
            long version,
            long nanos,
            @Nullable LiveTable live,
            IdentityCheck.Verdict identity,
            List<TableName> otherNames,
            BigDecimal counter) {
        boolean fits(TableLayout layout) {
            return SchemaDriftCheck.fits(layout, live);
        }
    }

    private record Failure(
            ArchivedTable table, @Nullable LiveTable live, SchemaMismatchException cause, long untilNanos) {}

    /** A layout that fits the table, and that the catalog may not have yet, as on a replica. */
    record Adopted(ArchivedTable catalogued, TableLayout layout) {}

    private final Shard shard;
    private final ArchiveCache cache;
    private final TableTrackers owner;
    private final IdentityCheck identity;
    private final AutoIncrementCheck counter;
    private final CatalogRollbackDetector progress;
    private final Object looking = new Object();
    private final Object examining = new Object();
    private final Map<TableName, ArchiveHandle> archives = new HashMap<>();
    private final List<LayoutRefCount> earlierUses = new CopyOnWriteArrayList<>();

    /** Rises whenever the table or its catalog may have changed. */
    private final AtomicLong version = new AtomicLong();

    private volatile ArchivedTable catalogued;
    private volatile CatalogPoll.@Nullable Table polled;
    private volatile @Nullable SchemaDriftCheck drift;
    private volatile @Nullable Observation observed;
    private volatile @Nullable Adopted adopted;
    private volatile @Nullable Failure failure;
    private volatile boolean urgent;
    private volatile boolean progressDue;

    /** Whether MariaDB has counted an instant ALTER that the identity does not include, and a later ALTER could be blamed for. */
    private volatile boolean countsMoved;

    private volatile long tendedNanos = System.nanoTime();
    private long generation;
    private boolean viewedBefore;
    private @Nullable InnoDbIds ids;

    /** @param suspect whether the table is known to need a look */
    TableTracker(Shard shard, ArchiveCache cache, TableTrackers owner, ArchivedTable table, boolean suspect) {
        this.shard = shard;
        this.cache = cache;
        this.owner = owner;
        this.identity = new IdentityCheck(shard);
        this.counter = new AutoIncrementCheck(shard);
        this.progress = owner.progressOf(table);
        this.catalogued = table;
        this.urgent = suspect;
    }

    long tableId() {
        return catalogued.id();
    }

    CatalogPolling polling() {
        return owner.polling();
    }

    /**
     * Takes up a poll, usually without a query. A statement keeps the {@link ArchiveHandle} that it began with, so each layout has
     * its own. One call runs at a time.
     *
     * @return the table, under its name and under each other that it may have got
     */
    @SuppressWarnings("ReferenceEquality")
    List<ArchiveHandle> follow(
            DbConnection db, ArchivedTable table, CatalogPoll.Table poll, long ddlGeneration, boolean fenced) {
        CatalogPoll.Table before = polled;
        InnoDbIds idsBefore = ids;
        InnoDbIds idsNow = owner.ids();
        boolean moved = idsBefore != null
                && idsBefore != idsNow
                && !idsBefore.of(table.name()).equals(idsNow.of(table.name()));
        catalogued = table;
        polled = poll;
        ids = idsNow;
        if (moved
                || generation != ddlGeneration
                || before == null
                || !before.definition().equals(poll.definition())) {
            generation = ddlGeneration;
            version.incrementAndGet();
        }
        if (moved) {
            urgent = true;
        }
        List<ArchiveHandle> all = archives(table);
        for (ArchiveHandle archive : all) {
            archive.keepUp(db, poll, fenced);
        }
        if (idsBefore != null && idsBefore.instantAlters() != idsNow.instantAlters()) {
            countsMoved = true;
        }
        boolean redefined = before == null || !before.definition().equals(poll.definition());
        // A statement's tombstones may be committed only after this poll, hence the next one too.
        boolean viewed = all.get(0).takeViewed();
        if (progress.follow(idsNow.of(table.name()), poll.guard(), ddlGeneration, redefined)
                || viewed
                || viewedBefore) {
            progressDue = true;
        }
        viewedBefore = viewed;
        return all;
    }

    private List<ArchiveHandle> archives(ArchivedTable listed) {
        Observation seen = observationOf(listed);
        Adopted known = adopted;
        ArchivedTable table =
                known != null && known.catalogued().equals(listed) && seen != null && seen.fits(known.layout())
                        ? listed.withLayout(known.layout())
                        : listed;
        // A catalog that was put back to before the first purge would have the table pass for a plain one.
        if (seen != null && seen.identity().mismatch() != null) {
            table = table.asAnnounced();
        }
        SchemaDriftCheck before = drift;
        boolean same = before != null
                && !before.use().isSuperseded()
                && before.table().layoutVersion() == table.layoutVersion()
                && before.table().name().equals(table.name())
                && before.table().layout().columns().equals(table.layout().columns())
                && Objects.equals(before.table().intent(), table.intent());
        if (!same) {
            close();
        }
        SchemaDriftCheck now = same ? requireNonNull(before) : new SchemaDriftCheck(this, table);
        drift = now;
        DdlIntent intent = table.intent();
        List<TableName> others = intent != null
                ? List.of(new TableName(table.name().schema(), intent.name()))
                : seen == null ? List.of() : seen.otherNames();
        List<ArchiveHandle> all = new ArrayList<>();
        for (TableName name : Stream.concat(
                        Stream.of(table.name()), others.stream().filter(other -> !owner.isTaken(other)))
                .toList()) {
            ArchivedTable named = name.equals(table.name())
                    ? table
                    : table.withLayout(table.layout().named(name));
            ArchiveHandle archive =
                    archives.computeIfAbsent(name, unused -> new ArchiveHandle(shard, named, now, cache));
            archive.update(named);
            all.add(archive);
        }
        return all;
    }

    /** The last look, however old, unless the catalog has changed since. */
    private @Nullable Observation observationOf(ArchivedTable table) {
        Observation seen = observed;
        return seen != null && seen.catalogued().equals(table) ? seen : null;
    }

    /** The last look, or null if the table may have changed since. Never blocks. */
    @Nullable
    Observation observedNow() {
        Observation seen = observed;
        return seen != null
                        && seen.version() == version.get()
                        && !(seen.identity().provisional() && System.nanoTime() - seen.nanos() > ASK_AGAIN.toNanos())
                ? seen
                : null;
    }

    /** Looks at the table, unless nothing can have changed since the last look. */
    Observation observe() {
        Observation seen = observedNow();
        if (seen != null) {
            return seen;
        }
        EventLoopBudget.requireTime();
        synchronized (looking) {
            return Objects.requireNonNullElseGet(observedNow(), this::look);
        }
    }

    private Observation look() {
        long began = version.get();
        ArchivedTable table = catalogued;
        Observation before = observationOf(table);
        Observation seen = shard.server().call(db -> {
            LiveTable live = LiveTable.read(db, table.name()).orElse(null);
            IdentityCheck.Verdict verdict = identity.verdict(db, table, owner.ids());
            List<TableName> others = List.of();
            if (verdict.rowsIn() != null) {
                others = List.of(verdict.rowsIn());
            } else if (live == null && table.announced() && table.intent() == null) {
                // A table that is missing may have been renamed, and under its new name it would give its hot rows
                // alone.
                others = before != null && before.live() == null ? before.otherNames() : lookalikes(db, table);
            }
            BigDecimal next = live == null || live.autoIncrementColumn() == null
                    ? BigDecimal.ZERO
                    : InnoDbSize.of(db, table.name()).nextAutoIncrement();
            return new Observation(table, began, System.nanoTime(), live, verdict, others, next);
        });
        observed = seen;
        if (needsMending(seen)
                && (before == null || !Objects.equals(before.live(), seen.live()) || !needsMending(before))) {
            urgent = true;
        }
        return seen;
    }

    private List<TableName> lookalikes(DbConnection db, ArchivedTable table) {
        return table
                .layout()
                .lookalikes(db, name -> owner.isTaken(name) || polling().isPlainName(name))
                .stream()
                .map(LiveTable::name)
                .toList();
    }

    /** Throws if the server could hand out an id that an archived row has. */
    void requireFreshIds(ArchivedTable table, LiveTable live) {
        counter.require(table, live, observe(), requireNonNull(polled).guard().purgedTo());
    }

    void forgetPendingFiles() {
        archives.values().forEach(ArchiveHandle::forgetPendingFiles);
    }

    /** No further statement may work from the layout that was handed out last. */
    void close() {
        SchemaDriftCheck last = drift;
        if (last != null) {
            last.use().supersede();
            earlierUses.add(last.use());
        }
        archives.values().forEach(ArchiveHandle::close);
        archives.clear();
        earlierUses.removeIf(LayoutRefCount::ended);
    }

    /** Whether every statement that worked from an earlier layout has ended. */
    boolean drained() {
        return earlierUses.stream().allMatch(LayoutRefCount::ended);
    }

    @Nullable
    LiveTable readLive(ArchivedTable table) {
        return shard.server().call(db -> LiveTable.read(db, table.name())).orElse(null);
    }

    /** Returns once the table's intent is in the catalog, which it sees to itself if the statement's gateway is gone. */
    void awaitChange(ArchivedTable table, Runnable stillWanted) {
        long start = System.nanoTime();
        while (!changeEnded(table, stillWanted)) {
            stillWanted.run();
            if (System.nanoTime() - start > CHANGE_WAIT.toNanos()) {
                throw Refusal.FAILURE.of(
                        table.name()
                                + " is being changed by another statement; end any open transaction that has used it, and try again");
            }
            Threads.sleep(Duration.ofMillis(25));
        }
    }

    private boolean changeEnded(ArchivedTable table, Runnable stillWanted) {
        DdlIntent intent = requireNonNull(table.intent());
        if (!shard.server()
                .call(db -> new TableCatalog(db, shard.name()).reload(table))
                .map(ArchivedTable::intent)
                .equals(Optional.of(intent))) {
            return true;
        }
        TableChanges.requireNotReplaced(table);
        if (shard.server().call(db -> intent.running(db) || db.isReadOnly())) {
            return false;
        }
        return thoroughly(table, null, db -> {
            new TableChanges(shard, db, stillWanted).settle(table, intent.id(), null);
            return true;
        });
    }

    /** Finds the layout that fits the table on the server now, for the next poll to take up. Writes nothing, and throws if there is none. */
    Adopted examine(Observation seen, Runnable stillWanted) {
        ArchivedTable table = seen.catalogued();
        return thoroughly(table, seen.live(), db -> {
            if (!new TableCatalog(db, shard.name()).reload(table).equals(Optional.of(table))) {
                throw new StaleCatalogException(table.name());
            }
            TableChanges changes = new TableChanges(shard, db, stillWanted);
            LiveTable live = changes.live(table);
            Adopted known = adopted;
            if (known == null
                    || !known.catalogued().equals(table)
                    || known.layout().differenceFrom(live) != null) {
                known = new Adopted(table, changes.examine(table, live, DirectChangeHints.NONE));
            }
            adopted = known;
            return known;
        });
    }

    private <T> T thoroughly(ArchivedTable table, @Nullable LiveTable live, Function<DbConnection, T> work) {
        synchronized (examining) {
            long start = System.nanoTime();
            Failure last = failure;
            if (last != null
                    && last.table().equals(table)
                    && Objects.equals(last.live(), live)
                    && start - last.untilNanos() < 0) {
                throw last.cause();
            }
            try (DbConnection db = shard.server().connect()) {
                T result = work.apply(db);
                failure = null;
                return result;
            } catch (SchemaMismatchException e) {
                failure = new Failure(table, live, e, start + (System.nanoTime() - start) * FAILURE_TIME_SHARE);
                throw e;
            }
        }
    }

    /** Finds out what a statement that writes to the table would be told, for {@link #refusal}. */
    void survey() {
        ArchivedTable table = catalogued;
        if (!table.announced() || table.intent() != null) {
            return;
        }
        tendedNanos = System.nanoTime();
        Observation seen = observe();
        if (seen.identity().mismatch() == null) {
            TableLayout layout = seen.fits(table.layout())
                    ? table.layout()
                    : examine(seen, () -> {}).layout();
            if (seen.fits(layout) && !polling().isReadOnly()) {
                requireFreshIds(table.withLayout(layout), requireNonNull(seen.live()));
            }
        }
    }

    /** Why the table is refused, as far as is known. Never blocks. */
    Map<TableName, String> refusal() {
        ArchivedTable table = catalogued;
        Observation seen = observationOf(table);
        Failure failed = failure;
        ColdgateException cause = seen == null ? null : seen.identity().mismatch();
        if (cause == null
                && failed != null
                && failed.table().equals(table)
                && (table.intent() != null || (seen != null && !seen.fits(table.layout())))) {
            cause = failed.cause();
        }
        cause = cause == null && seen != null ? counter.failure() : cause;
        return cause == null ? Map.of() : Map.of(table.name(), String.valueOf(cause.getMessage()));
    }

    /** Whether the refusal is of a fallen AUTO_INCREMENT, which leaves the table readable. */
    boolean refusesOnlyWrites() {
        ColdgateException fallen = counter.failure();
        return fallen != null && refusal().containsValue(String.valueOf(fallen.getMessage()));
    }

    long tendedNanos() {
        return tendedNanos;
    }

    /** Whether the table may have other names than the gateway knows, or an intent whose statement may have lost its gateway. */
    boolean isUrgent() {
        DdlIntent intent = catalogued.intent();
        return urgent
                || (intent != null
                        && intent.kind() != DdlIntent.Kind.REPLACED
                        && System.nanoTime() - tendedNanos > ASK_AGAIN.toNanos());
    }

    boolean countsMoved() {
        return countsMoved;
    }

    boolean isProgressDue() {
        return progressDue;
    }

    /** Refuses the table if its catalog has gone back. A replica learns of that from its source. */
    void checkProgress() {
        progressDue = false;
        if (!polling().isReadOnly() && shard.server().call(db -> progress.check(db, catalogued))) {
            version.incrementAndGet();
        }
    }

    boolean needsTending() {
        Observation seen = observedNow();
        return seen == null || needsMending(seen);
    }

    private boolean needsMending(Observation seen) {
        return (seen.identity().unrecorded() && !polling().isReadOnly())
                || (seen.catalogued().announced()
                        && !seen.fits(seen.catalogued().layout()));
    }

    /** Whether the last look has found something that other statements must be routed by. */
    boolean hasOtherNames() {
        Observation seen = observed;
        return seen != null && (!seen.otherNames().isEmpty() || seen.identity().mismatch() != null);
    }

    /** Looks at the table, and puts into the catalog what no statement may come by to ask about. */
    void tend() {
        urgent = false;
        countsMoved = false;
        tendedNanos = System.nanoTime();
        ArchivedTable table = catalogued;
        if (table.intent() != null) {
            changeEnded(table, () -> {});
            return;
        }
        Observation seen = observe();
        if (polling().isReadOnly() || !needsMending(seen)) {
            return;
        }
        boolean differs = table.announced() && seen.identity().mismatch() == null && !seen.fits(table.layout());
        if (differs) {
            examine(seen, () -> {});
        }
        try (DbConnection db = shard.server().connect()) {
            db.update("SET lock_wait_timeout = 1");
            if (!differs) {
                identity.record(db, table);
            } else if (TableLock.tryTake(db, table.name(), 0)) {
                new TableChanges(shard, db, () -> {}).adopt(table, DirectChangeHints.NONE);
            }
        }
    }
}
