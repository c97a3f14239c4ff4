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
 * A gateway's {@link TableTracker} for each table in a server's catalogs. A look at one table takes a dozen queries, so it is
 * left to the first statement that uses the table. In the background, only tables whose InnoDB ids have changed are looked at
 * promptly, and the others one at a time.
 */
public final class TableTrackers implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(TableTrackers.class);
    private static final Duration UPKEEP_EVERY = Duration.ofMillis(100);
    private static final Duration ONE_TABLE_EVERY = Duration.ofSeconds(5);
    private static final Duration SURVEY_TIME = Duration.ofSeconds(1);
    private static final int RECOUNTS_AT_ONCE = 3;

    /** A copy of a schema has the same ids. */
    private record Key(String schema, long id) {}

    private final Shard shard;
    private final ArchiveCache cache;
    private final CatalogPolling polling;
    private final Map<Key, TableTracker> watches = new ConcurrentHashMap<>();

    /** By key prefix. It outlives a watch, since a table leaves the catalog while that is being reloaded. */
    private final Map<String, CatalogRollbackDetector> progress = new ConcurrentHashMap<>();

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

    CatalogRollbackDetector progressOf(ArchivedTable table) {
        return progress.computeIfAbsent(table.prefix(), unused -> new CatalogRollbackDetector());
    }

    /** Whether the catalog has an archive of this name. */
    boolean isTaken(TableName name) {
        return names.contains(name);
    }

    public void start() {
        turnNanos = System.nanoTime() - ONE_TABLE_EVERY.toNanos();
        upkeep.start();
    }

    /** Looks at the tables whose ids have changed, and returns whether there were any. */
    public boolean lookAtUrgent() {
        List<TableTracker> urgent = urgent();
        urgent.forEach(watch -> attempt(watch::observe));
        return !urgent.isEmpty();
    }

    private List<TableTracker> urgent() {
        return watches.values().stream().filter(TableTracker::isUrgent).toList();
    }

    /** Drops all that is known of schemas whose catalog tables have been made anew, as by loading a dump. Returns them. */
    public List<String> replacedCatalogs(@Nullable InnoDbIds now) {
        List<String> replaced = catalogIds.entrySet().stream()
                .filter(schema -> now != null && !schema.getValue().equals(idsOfCatalog(now, schema.getKey())))
                .map(Map.Entry::getKey)
                .toList();
        catalogIds.keySet().removeAll(replaced);
        watches.forEach((key, watch) -> {
            if (replaced.contains(key.schema())) {
                watch.close();
            }
        });
        return replaced;
    }

    private static Object idsOfCatalog(InnoDbIds ids, String schema) {
        return ids.of(new TableName(schema, CatalogTables.GUARD));
    }

    private void end(List<Key> keys) {
        for (Key key : keys) {
            TableTracker watch = requireNonNull(watches.remove(key));
            watch.close();
            ended.add(watch);
        }
    }

    /**
     * Takes up what a poll has read, and returns every table under each of its names.
     *
     * @param fenced the ids of the tables that have a new fence
     */
    public List<ArchiveHandle> follow(
            DbConnection db, CatalogReader.Catalogs catalogs, DictionaryCache definitions, Set<Long> fenced) {
        ids = definitions.ids() != null ? definitions.ids() : ids;
        names = catalogs.schemas().stream()
                .flatMap(schema -> schema.tables().stream())
                .map(ArchivedTable::name)
                .collect(Collectors.toSet());
        outdatedSchemas = definitions.catalogs().stream()
                .filter(parts -> !catalogs.readOnly()
                        && !parts.isCurrent()
                        && !catalogs.damaged().containsKey(parts.schema()))
                .map(ExistingCatalogTables::schema)
                .toList();
        Set<Key> listed = new HashSet<>();
        List<ArchiveHandle> archives = new ArrayList<>();
        for (CatalogReader.Schema schema : catalogs.schemas()) {
            String name = schema.parts().schema();
            catalogIds.computeIfAbsent(name, unused -> idsOfCatalog(ids(), name));
            List<ArchivedTable> unseen = schema.tables().stream()
                    .filter(table -> !watches.containsKey(new Key(name, table.id())))
                    .toList();
            List<ArchivedTable> suspects = suspectsAmong(db, unseen);
            for (ArchivedTable table : schema.tables()) {
                Key key = new Key(name, table.id());
                listed.add(key);
                TableTracker watch = watches.computeIfAbsent(
                        key, unused -> new TableTracker(shard, cache, this, table, suspects.contains(table)));
                archives.addAll(watch.follow(
                        db,
                        table,
                        requireNonNull(schema.poll().tables().get(table.id())),
                        definitions.generation(),
                        fenced.contains(table.id())));
            }
        }
        end(watches.keySet().stream().filter(key -> !listed.contains(key)).toList());
        ended.removeIf(TableTracker::drained);
        return archives;
    }

    /** An identity that cannot be read must stop its own table and no other, so it is left to that table's look. */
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
        return Stream.concat(watches.values().stream(), ended.stream())
                .allMatch(watch -> watch.tableId() != tableId || watch.drained());
    }

    /** Fences may have passed unseen. */
    public void forgetPendingFiles() {
        watches.values().forEach(TableTracker::forgetPendingFiles);
    }

    /** Looks at as many tables as a second allows, and goes by what is known of the rest. */
    public Map<TableName, String> refusals() {
        long start = System.nanoTime();
        Map<TableName, String> refused = new HashMap<>();
        for (TableTracker watch : byAge()) {
            if (polling.reachable() && System.nanoTime() - start < SURVEY_TIME.toNanos()) {
                attempt(watch::survey);
            }
            refused.putAll(watch.refusal());
        }
        return refused;
    }

    public boolean refusesOnlyWrites(TableName table) {
        return watches.values().stream()
                .anyMatch(watch -> watch.refusesOnlyWrites() && watch.refusal().containsKey(table));
    }

    private List<TableTracker> byAge() {
        Map<TableTracker, Long> ages = new HashMap<>();
        long now = System.nanoTime();
        watches.values().forEach(watch -> ages.put(watch, now - watch.tendedNanos()));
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
                        || watches.values().stream()
                                .anyMatch(watch -> watch.isUrgent() || watch.isProgressDue() || watch.countsMoved()));
    }

    private void work() {
        List<TableTracker> urgent = urgent();
        urgent.forEach(this::tend);
        watches.values().stream().filter(TableTracker::isProgressDue).forEach(watch -> attempt(watch::checkProgress));
        watches.values().stream()
                .filter(TableTracker::countsMoved)
                .limit(RECOUNTS_AT_ONCE)
                .forEach(this::tend);
        if (isTurn()) {
            turnNanos = System.nanoTime();
            outdatedSchemas.stream()
                    .findFirst()
                    .ifPresent(schema -> attempt(() -> shard.server().call(db -> {
                        CatalogUpgrade.run(db, schema);
                        return true;
                    })));
            byAge().stream()
                    .filter(watch -> watch.needsTending() && !urgent.contains(watch))
                    .findFirst()
                    .ifPresent(this::tend);
        }
    }

    private void tend(TableTracker watch) {
        attempt(watch::tend);
        if (watch.hasOtherNames()) {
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
