package io.coldgate.planner.route;

import static java.util.Objects.requireNonNull;

import io.coldgate.planner.read.Outdated;
import io.coldgate.planner.session.Refusal;
import io.coldgate.storage.ColdgateException;
import io.coldgate.storage.Threads;
import io.coldgate.storage.catalog.ArchivedTable;
import io.coldgate.storage.catalog.GuardCatalog;
import io.coldgate.storage.catalog.Intent;
import io.coldgate.storage.catalog.TableCatalog;
import io.coldgate.storage.job.Shard;
import io.coldgate.storage.job.TableChanges;
import io.coldgate.storage.job.TableLock;
import io.coldgate.storage.mysql.Database;
import io.coldgate.storage.scan.ArchiveCache;
import io.coldgate.storage.schema.Guidance;
import io.coldgate.storage.schema.Mismatch;
import io.coldgate.storage.table.InnoDbSize;
import io.coldgate.storage.table.LiveTable;
import io.coldgate.storage.table.TableLayout;
import io.coldgate.storage.table.TableName;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Follows one archived table through its changes, for one gateway. */
final class TableWatch {
    private static final Logger LOG = LoggerFactory.getLogger(TableWatch.class);
    private static final Duration CHANGE_WAIT = Duration.ofSeconds(20);

    /** Looking into a change may read a whole column of the archive, so a failure stands for this many times as long. */
    private static final int FAILURE_TIME_SHARE = 20;

    private record Failure(ColdgateException cause, long untilNanos) {}

    /** A layout that fits the table, and that the catalog may not have yet, as on a replica. */
    private record Adopted(ArchivedTable catalogued, TableLayout layout) {}

    private final Shard shard;
    private final ArchiveCache cache;
    private final ReplacementWatch replacement;
    private final Object examining = new Object();
    private final AtomicBoolean mending = new AtomicBoolean();
    private final Map<TableName, Archive> archives = new HashMap<>();
    private final List<TableUse> earlierUses = new CopyOnWriteArrayList<>();
    private volatile @Nullable Drift drift;
    private volatile @Nullable Adopted adopted;
    private volatile @Nullable Failure failure;
    private volatile boolean uncatalogued;
    private BigDecimal counter = BigDecimal.ZERO;
    private @Nullable List<TableName> suspects;

    /** The highest AUTO_INCREMENT value seen since one was found to be past all archived ids. */
    private final AtomicReference<@Nullable BigDecimal> safeCounter = new AtomicReference<>();

    TableWatch(Shard shard, ArchiveCache cache) {
        this.shard = shard;
        this.cache = cache;
        this.replacement = new ReplacementWatch(shard);
    }

    /**
     * Compares the catalog's table with the server's, cheaply. A statement keeps the {@link Archive} that it began with,
     * so each layout has its own.
     *
     * @param taken whether another archive has a name
     * @param familiar whether statements have used a name as a plain table's
     * @return the table, under its name and under each other that it may have got
     */
    List<Archive> look(
            Database db, ArchivedTable catalogued, Predicate<TableName> taken, Predicate<TableName> familiar) {
        LiveTable live = LiveTable.read(db, catalogued.name()).orElse(null);
        Adopted known = adopted;
        ArchivedTable table = known != null
                        && known.catalogued().equals(catalogued)
                        && live != null
                        && known.layout().differenceFrom(live) == null
                ? catalogued.withLayout(known.layout())
                : catalogued;
        uncatalogued = !table.equals(catalogued);
        replacement.look(table, live);
        ReplacementWatch.Alarm alarm = replacement.alarm();
        Intent intent = table.intent();
        boolean doubtful = intent == null
                && (live == null
                        || !live.canMoveRows()
                        || table.layout().differenceFrom(live) != null
                        || counterMayHaveFallen(db, table, live));
        Drift before = drift;
        boolean same = before != null
                && before.table().layoutVersion() == table.layoutVersion()
                && before.table().name().equals(table.name())
                && before.table().layout().columns().equals(table.layout().columns())
                && Objects.equals(before.table().intent(), intent);
        if (!same) {
            close();
        }
        if (!same || !Objects.equals(requireNonNull(before).live(), live)) {
            failure = null;
        }
        Drift now = new Drift(this, same ? requireNonNull(before).use() : new TableUse(), table, live, doubtful);
        drift = now;
        if (live != null || intent != null || !table.announced()) {
            suspects = null;
        } else if (suspects == null) {
            // A table that is missing may have been renamed, and under its new name it would give its hot rows alone.
            suspects = table.layout().lookalikes(db, taken.or(familiar)).stream()
                    .map(LiveTable::name)
                    .toList();
        }
        List<TableName> others = intent != null
                ? List.of(new TableName(table.name().schema(), intent.name()))
                : alarm != null ? List.of(alarm.rowsIn()) : Objects.requireNonNullElse(suspects, List.of());
        List<Archive> all = new ArrayList<>();
        for (TableName name : Stream.concat(
                        Stream.of(table.name()), others.stream().filter(taken.negate()))
                .toList()) {
            ArchivedTable named = table.withLayout(table.layout().named(name));
            Archive archive = archives.computeIfAbsent(name, unused -> new Archive(shard, named, now, cache));
            archive.update(named, now);
            archive.keepUp(db);
            all.add(archive);
        }
        return all;
    }

    private boolean counterMayHaveFallen(Database db, ArchivedTable table, LiveTable live) {
        if (live.autoIncrementColumn() == null || !table.announced()) {
            return false;
        }
        BigDecimal next = InnoDbSize.of(db, table.name()).nextAutoIncrement();
        if (next.compareTo(counter) != 0) {
            counter = next;
            failure = null;
        }
        return safeCounter.updateAndGet(safe -> safe != null && next.compareTo(safe) >= 0 ? next : null) == null;
    }

    /** Throws if this gateway has seen the table replaced, which the catalog may not say, as on a replica. */
    void requireNotReplaced(ArchivedTable table) {
        ReplacementWatch.Alarm alarm = replacement.alarm();
        if (alarm == null || alarm.withdrawn()) {
            return;
        }
        if (shard.server().call(db -> new GuardCatalog(db, table).read()).layoutVersion() != table.layoutVersion()) {
            throw new Outdated(table.name());
        }
        throw Mismatch.replaced(table.name(), alarm.rowsIn().name());
    }

    boolean isAlarmed() {
        return replacement.alarm() != null;
    }

    boolean counterIsSafe() {
        return safeCounter.get() != null;
    }

    /** No further statement may work from the layout that was handed out last. */
    void close() {
        Drift last = drift;
        if (last != null) {
            last.use().supersede();
            earlierUses.add(last.use());
        }
        archives.values().forEach(Archive::close);
        archives.clear();
        earlierUses.removeIf(TableUse::ended);
    }

    /** Whether every statement that worked from an earlier layout has ended. */
    boolean drained() {
        return earlierUses.stream().allMatch(TableUse::ended);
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
        Intent intent = requireNonNull(table.intent());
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
        return thoroughly(db -> {
            new TableChanges(shard, db, stillWanted).settle(table, intent.id(), null);
            return true;
        });
    }

    /** The layout that fits the table on the server now. Writes nothing, and throws if there is none. */
    TableLayout examine(ArchivedTable table, Runnable stillWanted) {
        // An operator may have dealt with the last failure.
        if (failure != null
                && shard.server().call(db -> new GuardCatalog(db, table).read()).layoutVersion()
                        > table.layoutVersion()) {
            throw new Outdated(table.name());
        }
        return thoroughly(db -> {
            ArchivedTable catalogued = new TableCatalog(db, shard.name())
                    .reload(table)
                    .filter(now -> now.intent() == null
                            && now.name().equals(table.name())
                            && now.layoutVersion() == table.layoutVersion())
                    .orElseThrow(() -> new Outdated(table.name()));
            TableChanges changes = new TableChanges(shard, db, stillWanted);
            LiveTable live = changes.live(catalogued);
            Adopted known = adopted;
            TableLayout layout = known != null
                            && known.catalogued().equals(catalogued)
                            && known.layout().differenceFrom(live) == null
                    ? known.layout()
                    : changes.examine(catalogued, live, Guidance.NONE);
            adopted = new Adopted(catalogued, layout);
            if (safeCounter.get() == null) {
                safeCounter.set(changes.requireFreshIds(catalogued.withLayout(layout), live));
            }
            return layout;
        });
    }

    private <T> T thoroughly(Function<Database, T> work) {
        synchronized (examining) {
            long start = System.nanoTime();
            Failure last = failure;
            if (last != null && start - last.untilNanos() < 0) {
                throw last.cause();
            }
            try (Database db = shard.server().connect()) {
                return work.apply(db);
            } catch (Mismatch e) {
                failure = new Failure(e, start + (System.nanoTime() - start) * FAILURE_TIME_SHARE);
                throw e;
            }
        }
    }

    /** Has the executor put into the catalog what no statement may come by to ask about. */
    void mendOn(Executor executor) {
        Drift now = drift;
        if (now == null
                || !now.table().announced()
                || !(now.doubtful() || uncatalogued || now.table().intent() != null || replacement.alarm() != null)
                || !mending.compareAndSet(false, true)) {
            return;
        }
        executor.execute(() -> {
            try {
                mend(now.table());
            } catch (ColdgateException | Outdated e) {
                LOG.debug("{} is not in step with the catalog: {}", now.table().name(), e.getMessage());
            } finally {
                mending.set(false);
            }
        });
    }

    /** In the catalog, an alarm reaches jobs and other gateways, and outlives this one. */
    private void publish(ArchivedTable table, ReplacementWatch.Alarm alarm) {
        Intent intent = table.intent();
        boolean raise = intent == null && !alarm.withdrawn() && alarm.layoutVersion() == table.layoutVersion();
        boolean withdraw = intent != null && intent.kind() == Intent.Kind.REPLACED && alarm.withdrawn();
        if (!(raise || withdraw) || shard.server().call(Database::isReadOnly)) {
            return;
        }
        try (Database db = shard.server().connect()) {
            TableChanges changes = new TableChanges(shard, db, () -> {});
            if (raise) {
                changes.begin(Map.of(table, Intent.replaced(alarm.rowsIn().name())));
            } else {
                changes.vouchFor(table);
            }
        }
    }

    private void mend(ArchivedTable table) {
        ReplacementWatch.Alarm alarm = replacement.alarm();
        if (alarm != null) {
            publish(table, alarm);
            return;
        }
        if (table.intent() != null) {
            changeEnded(table, () -> {});
            return;
        }
        examine(table, () -> {});
        Adopted known = requireNonNull(adopted);
        if (known.layout().equals(known.catalogued().layout())) {
            return;
        }
        try (Database db = shard.server().connect()) {
            if (!db.isReadOnly() && TableLock.tryTake(db, table.name(), 0)) {
                new TableChanges(shard, db, () -> {}).adopt(known.catalogued(), Guidance.NONE);
            }
        }
    }
}
