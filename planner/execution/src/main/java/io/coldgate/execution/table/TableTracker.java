package io.coldgate.execution.table;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.cache.ArchiveCache;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.CatalogPoll;
import io.coldgate.archive.catalog.DdlIntent;
import io.coldgate.archive.schema.InnoDbIds;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.TableName;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Keeps the {@link ArchiveHandle}s of one archived table in step with the polls of its catalog. */
final class TableTracker {

    private final Shard shard;
    private final ArchiveCache cache;
    private final TableTrackers owner;
    private final TableObserver observer;
    private final SchemaChangeResolver resolver;
    private final AutoIncrementCheck autoIncrement;
    private final TableMaintenance maintenance;
    private final CatalogRollbackDetector rollbacks;
    private final Map<TableName, ArchiveHandle> archives = new HashMap<>();
    private final List<LayoutRefCount> earlierLayouts = new CopyOnWriteArrayList<>();
    private volatile CatalogPoll.@Nullable Table polled;
    private volatile @Nullable SchemaDriftCheck driftCheck;
    private long generation;
    private boolean viewedBefore;
    private @Nullable InnoDbIds ids;

    /** @param suspect whether the table's InnoDB ids already differ from those in the catalog */
    TableTracker(Shard shard, ArchiveCache cache, TableTrackers owner, ArchivedTable table, boolean suspect) {
        this.shard = shard;
        this.cache = cache;
        this.owner = owner;
        this.observer = new TableObserver(shard, owner, table);
        this.resolver = new SchemaChangeResolver(shard);
        this.autoIncrement = new AutoIncrementCheck(shard, observer);
        this.rollbacks = owner.rollbackDetectorOf(table);
        this.maintenance = new TableMaintenance(shard, owner.polling(), observer, resolver, autoIncrement, rollbacks);
        observer.setUrgent(suspect);
    }

    long tableId() {
        return observer.catalogued().id();
    }

    TableMaintenance maintenance() {
        return maintenance;
    }

    /**
     * Applies a poll, usually without a query. A statement keeps the {@link ArchiveHandle} that it began with, so each
     * layout has its own. One call runs at a time.
     *
     * @return a handle for the table's name, and one for each name that it may have been renamed to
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
        observer.update(table, poll.guard());
        polled = poll;
        ids = idsNow;
        if (moved
                || generation != ddlGeneration
                || before == null
                || !before.definition().equals(poll.definition())) {
            generation = ddlGeneration;
            observer.invalidate();
        }
        if (moved) {
            observer.setUrgent(true);
        }
        List<ArchiveHandle> all = archives(table);
        for (ArchiveHandle archive : all) {
            archive.keepUp(db, poll, fenced);
        }
        if (idsBefore != null && idsBefore.instantAlters() != idsNow.instantAlters()) {
            maintenance.scheduleRecount();
        }
        boolean redefined = before == null || !before.definition().equals(poll.definition());
        // A statement's tombstones may be committed only after this poll, hence the next one too.
        boolean viewed = all.get(0).takeViewed();
        if (rollbacks.follow(idsNow.of(table.name()), poll.guard(), ddlGeneration, redefined)
                || viewed
                || viewedBefore) {
            maintenance.scheduleRollbackCheck();
        }
        viewedBefore = viewed;
        return all;
    }

    private List<ArchiveHandle> archives(ArchivedTable listed) {
        TableObservation seen = observer.observationOf(listed);
        ArchivedTable table = resolver.withAdoptedLayout(listed, seen);
        // If the catalog was rolled back to before the first purge, the table must not be taken for a plain one.
        if (seen != null && seen.identity().mismatch() != null) {
            table = table.asAnnounced();
        }
        SchemaDriftCheck before = driftCheck;
        boolean same = before != null
                && !before.refCount().isSuperseded()
                && before.table().layoutVersion() == table.layoutVersion()
                && before.table().name().equals(table.name())
                && before.table().layout().columns().equals(table.layout().columns())
                && Objects.equals(before.table().intent(), table.intent());
        if (!same) {
            close();
        }
        SchemaDriftCheck now = same
                ? requireNonNull(before)
                : new SchemaDriftCheck(owner.polling(), observer, resolver, autoIncrement, table);
        driftCheck = now;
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

    void forgetPendingFiles() {
        archives.values().forEach(ArchiveHandle::forgetPendingFiles);
    }

    /** No further statement may work from the layout that was handed out last. */
    void close() {
        SchemaDriftCheck last = driftCheck;
        if (last != null) {
            last.refCount().supersede();
            earlierLayouts.add(last.refCount());
        }
        archives.values().forEach(ArchiveHandle::close);
        archives.clear();
        earlierLayouts.removeIf(LayoutRefCount::ended);
    }

    /** Whether every statement that worked from an earlier layout has ended. */
    boolean drained() {
        return earlierLayouts.stream().allMatch(LayoutRefCount::ended);
    }
}
