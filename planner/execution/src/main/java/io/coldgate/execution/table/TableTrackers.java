package io.coldgate.execution.table;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.cache.ArchiveCache;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.CatalogTables;
import io.coldgate.archive.catalog.CatalogUpgrade;
import io.coldgate.archive.catalog.ExistingCatalogTables;
import io.coldgate.archive.schema.InnoDbIds;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.concurrent.PeriodicTasks;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.TableName;
import io.coldgate.execution.poll.CatalogReader;
import io.coldgate.execution.poll.DictionaryCache;
import io.coldgate.jobs.ddl.IdentityCheck;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Holds a {@link TableTracker} for each table in a server's catalogs, and schedules their maintenance. Observing one
 * table takes a dozen queries, so that is left to the first statement that uses it. In the background, tables whose
 * InnoDB ids have changed are observed at once, and the others one at a time.
 */
public final class TableTrackers implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(TableTrackers.class);
    private static final Duration UPKEEP_EVERY = Duration.ofMillis(100);
    private static final Duration ONE_TABLE_EVERY = Duration.ofSeconds(5);
    private static final Duration REFUSALS_TIME = Duration.ofSeconds(1);
    private static final int RECOUNTS_AT_ONCE = 3;

    /** A copy of a schema has the same ids. */
    private record TrackedTableId(String schema, long id) {}

    private final Shard shard;
    private final ArchiveCache cache;
    private final CatalogPolling polling;
    private final Map<TrackedTableId, TableTracker> trackers = new ConcurrentHashMap<>();

    /** By key prefix. It outlives a tracker, since a table leaves the catalog while that is being reloaded. */
    private final Map<String, CatalogRollbackDetector> rollbacks = new ConcurrentHashMap<>();

    private final List<TableTracker> ended = new ArrayList<>();
    private final Map<String, Object> catalogIds = new HashMap<>();
    private final PeriodicTasks.Routine upkeep = new PeriodicTasks.Routine(UPKEEP_EVERY, this::hasWork, this::work);
    private volatile @Nullable InnoDbIds ids;
    private volatile Set<TableName> names = Set.of();
    private volatile List<String> outdatedSchemas = List.of();
    private volatile long turnNanos = System.nanoTime();

    public TableTrackers(Shard shard, ArchiveCache cache, CatalogPolling polling) {
        this.shard = shard;
        this.cache = cache;
        this.polling = polling;
    }

    CatalogPolling polling() {
        return polling;
    }

    InnoDbIds ids() {
        return requireNonNull(ids);
    }

    CatalogRollbackDetector rollbackDetectorOf(ArchivedTable table) {
        return rollbacks.computeIfAbsent(table.prefix(), unused -> new CatalogRollbackDetector());
    }

    /** Whether the catalog has an archive of this name. */
    boolean isTaken(TableName name) {
        return names.contains(name);
    }

    public void start() {
        turnNanos = System.nanoTime() - ONE_TABLE_EVERY.toNanos();
        upkeep.start();
    }

    /** Observes the tables whose ids have changed, and returns whether there were any. */
    public boolean lookAtUrgent() {
        List<TableMaintenance> urgent = urgent();
        urgent.forEach(table -> attempt(table::observe));
        return !urgent.isEmpty();
    }

    private List<TableMaintenance> urgent() {
        return maintenance().filter(TableMaintenance::isUrgent).toList();
    }

    private Stream<TableMaintenance> maintenance() {
        return trackers.values().stream().map(TableTracker::maintenance);
    }

    /** Drops all that is known of schemas whose catalog tables have been made anew, as by loading a dump. Returns them. */
    public List<String> replacedCatalogs(@Nullable InnoDbIds now) {
        List<String> replaced = catalogIds.entrySet().stream()
                .filter(schema -> now != null && !schema.getValue().equals(idsOfCatalog(now, schema.getKey())))
                .map(Map.Entry::getKey)
                .toList();
        catalogIds.keySet().removeAll(replaced);
        trackers.forEach((key, tracker) -> {
            if (replaced.contains(key.schema())) {
                tracker.close();
            }
        });
        return replaced;
    }

    private static Object idsOfCatalog(InnoDbIds ids, String schema) {
        return ids.of(new TableName(schema, CatalogTables.GUARD));
    }

    private void end(List<TrackedTableId> keys) {
        for (TrackedTableId key : keys) {
            TableTracker tracker = requireNonNull(trackers.remove(key));
            tracker.close();
            ended.add(tracker);
        }
    }

    /**
     * Applies what a poll has read, and returns every table under each of its names.
     *
     * @param fenced the ids of the tables that have a new fence
     */
    public List<ArchiveHandle> follow(
            DbConnection db, CatalogReader.Catalogs catalogs, DictionaryCache dictionary, Set<Long> fenced) {
        ids = dictionary.ids() != null ? dictionary.ids() : ids;
        names = catalogs.schemas().stream()
                .flatMap(schema -> schema.tables().stream())
                .map(ArchivedTable::name)
                .collect(Collectors.toSet());
        outdatedSchemas = dictionary.catalogs().stream()
                .filter(parts -> !catalogs.readOnly()
                        && !parts.isCurrent()
                        && !catalogs.damaged().containsKey(parts.schema()))
                .map(ExistingCatalogTables::schema)
                .toList();
        Set<TrackedTableId> listed = new HashSet<>();
        List<ArchiveHandle> archives = new ArrayList<>();
        for (CatalogReader.Schema schema : catalogs.schemas()) {
            String name = schema.parts().schema();
            catalogIds.computeIfAbsent(name, unused -> idsOfCatalog(ids(), name));
            List<ArchivedTable> unseen = schema.tables().stream()
                    .filter(table -> !trackers.containsKey(new TrackedTableId(name, table.id())))
                    .toList();
            List<ArchivedTable> suspects = suspectsAmong(db, unseen);
            for (ArchivedTable table : schema.tables()) {
                TrackedTableId key = new TrackedTableId(name, table.id());
                listed.add(key);
                TableTracker tracker = trackers.computeIfAbsent(
                        key, unused -> new TableTracker(shard, cache, this, table, suspects.contains(table)));
                archives.addAll(tracker.follow(
                        db,
                        table,
                        requireNonNull(schema.poll().tables().get(table.id())),
                        dictionary.generation(),
                        fenced.contains(table.id())));
            }
        }
        end(trackers.keySet().stream().filter(key -> !listed.contains(key)).toList());
        ended.removeIf(TableTracker::drained);
        return archives;
    }

    /** An identity that cannot be read must stop its own table and no other, so it is left until that table is observed. */
    private List<ArchivedTable> suspectsAmong(DbConnection db, List<ArchivedTable> tables) {
        try {
            return IdentityCheck.suspects(db, tables, ids());
        } catch (ColdgateException e) {
            if (e instanceof DatabaseException failure && failure.unreachable()) {
                throw e;
            }
            return tables;
        }
    }

    /** Whether every statement that worked from an earlier layout of the table has ended. */
    public boolean drained(long tableId) {
        return Stream.concat(trackers.values().stream(), ended.stream())
                .allMatch(tracker -> tracker.tableId() != tableId || tracker.drained());
    }

    /** Fences may have passed unseen. */
    public void forgetPendingFiles() {
        trackers.values().forEach(TableTracker::forgetPendingFiles);
    }

    /** Checks as many tables as it can in a second, and uses earlier results for the rest. */
    public Map<TableName, String> refusals() {
        long start = System.nanoTime();
        Map<TableName, String> refused = new HashMap<>();
        for (TableMaintenance each : byAge()) {
            if (polling.reachable() && System.nanoTime() - start < REFUSALS_TIME.toNanos()) {
                attempt(each::checkWritable);
            }
            refused.putAll(each.refusal());
        }
        return refused;
    }

    public boolean refusesOnlyWrites(TableName table) {
        return maintenance()
                .anyMatch(each -> each.refusesOnlyWrites() && each.refusal().containsKey(table));
    }

    private List<TableMaintenance> byAge() {
        Map<TableMaintenance, Long> ages = new HashMap<>();
        long now = System.nanoTime();
        maintenance().forEach(each -> ages.put(each, now - each.lastRunNanos()));
        return ages.keySet().stream()
                .sorted(Comparator.comparing(ages::get, Comparator.reverseOrder()))
                .toList();
    }

    private boolean isTurn() {
        return System.nanoTime() - turnNanos >= ONE_TABLE_EVERY.toNanos();
    }

    private boolean hasWork() {
        return polling.reachable()
                && (isTurn()
                        || maintenance()
                                .anyMatch(each -> each.isUrgent() || each.isRollbackCheckDue() || each.isRecountDue()));
    }

    private void work() {
        List<TableMaintenance> urgent = urgent();
        urgent.forEach(this::maintain);
        maintenance().filter(TableMaintenance::isRollbackCheckDue).forEach(each -> attempt(each::checkForRollback));
        maintenance()
                .filter(TableMaintenance::isRecountDue)
                .limit(RECOUNTS_AT_ONCE)
                .forEach(this::maintain);
        if (isTurn()) {
            turnNanos = System.nanoTime();
            outdatedSchemas.stream()
                    .findFirst()
                    .ifPresent(schema -> attempt(() -> shard.server().call(db -> {
                        CatalogUpgrade.run(db, schema);
                        return true;
                    })));
            byAge().stream()
                    .filter(each -> each.isDue() && !urgent.contains(each))
                    .findFirst()
                    .ifPresent(this::maintain);
        }
    }

    private void maintain(TableMaintenance each) {
        attempt(each::run);
        if (each.hasOtherNames()) {
            attempt(polling::pollNow);
        }
    }

    private static void attempt(Runnable work) {
        try {
            work.run();
        } catch (ColdgateException | StaleCatalogException e) {
            LOG.debug("a table is not in step with the catalog: {}", e.getMessage());
        }
    }

    @Override
    public void close() {
        upkeep.close();
    }
}
