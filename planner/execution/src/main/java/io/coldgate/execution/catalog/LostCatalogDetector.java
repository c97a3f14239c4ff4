package io.coldgate.execution.catalog;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.Manifest;
import io.coldgate.archive.catalog.TableCatalog;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.concurrent.PeriodicTasks;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.TableName;
import io.coldgate.execution.poll.CatalogReader;
import io.coldgate.execution.table.StaleCatalogException;
import io.coldgate.jobs.lifecycle.LostArchive;
import io.coldgate.jobs.ownership.CatalogLoss;
import io.coldgate.sql.error.Refusal;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds the tables that a gateway must refuse because their catalog is lost or damaged. Otherwise they would be taken
 * for plain tables, and give only their hot rows. A damaged catalog stops its own schema and no other.
 */
final class LostCatalogDetector {
    private static final Logger LOG = LoggerFactory.getLogger(LostCatalogDetector.class);
    private static final Duration STORE_SEARCH_WAIT = Duration.ofSeconds(5);
    private static final Duration LOOK_EVERY = Duration.ofMillis(500);

    /**
     * A table whose statements are refused.
     *
     * @param archived false for one that merely shares a schema with a damaged catalog
     */
    record Loss(TableName table, boolean archived, String problem) {}

    private final Shard shard;
    private final Set<TableName> configured;
    private final Runnable refresh;

    /** Archives that may have rows and that the catalog lacks, by key prefix. */
    private final Map<String, TableName> suspects = new ConcurrentHashMap<>();

    /** What is wrong with archives that the catalog has too little of, by key prefix. */
    private final Map<String, String> incomplete = new ConcurrentHashMap<>();

    private final Map<Loss, Long> lookedNanos = new ConcurrentHashMap<>();
    private final Set<Loss> logged = new HashSet<>();
    private final AtomicBoolean warned = new AtomicBoolean();
    private volatile @Nullable CompletableFuture<Void> storeSearch;
    private volatile Set<Loss> current = Set.of();
    private volatile List<ArchivedTable> before = List.of();
    private Map<String, Long> purgedBefore = Map.of();
    private final Map<String, List<String>> tablesOfDamaged = new HashMap<>();
    private Set<String> suspectsChecked = Set.of();
    private Set<String> damagedBefore = Set.of();

    /**
     * Reports no loss before the first {@link #update}.
     *
     * @param configured the tables that are refused, unless the catalog has them, until the store has been searched
     * @param refresh polls the catalog, and so calls {@link #update}
     */
    LostCatalogDetector(Shard shard, Set<TableName> configured, Runnable refresh) {
        this.shard = shard;
        this.configured = configured;
        this.refresh = refresh;
    }

    Set<Loss> current() {
        return current;
    }

    /** Brings {@link #current} up to date, usually without a query. Never waits for the store. One call runs at a time. */
    void update(DbConnection db, CatalogReader.Catalogs catalogs) {
        CompletableFuture<Void> lastSearch = storeSearch;
        boolean searched = lastSearch != null && lastSearch.isDone() && !lastSearch.isCompletedExceptionally();
        Map<String, String> damaged = catalogs.damaged();
        List<ArchivedTable> tables = catalogs.schemas().stream()
                .flatMap(schema -> schema.tables().stream())
                .toList();
        if (catalogs.changed() || !suspects.keySet().equals(suspectsChecked)) {
            TableCatalog catalog = new TableCatalog(db, shard.name());
            for (CatalogReader.Schema schema : catalogs.schemas()) {
                if (missesAny(schema.parts().schema(), schema.tables())) {
                    forget(endedIn(catalog, schema.parts().schema()));
                }
            }
            suspectsChecked = Set.copyOf(suspects.keySet());
            tablesOfDamaged.clear();
        }
        Set<String> prefixes = tables.stream().map(ArchivedTable::prefix).collect(Collectors.toSet());
        Set<TableName> names = tables.stream().map(ArchivedTable::name).collect(Collectors.toSet());
        before.stream()
                .filter(table -> table.announced() && !prefixes.contains(table.prefix()))
                .forEach(this::suspect);
        suspects.entrySet()
                .removeIf(suspect -> prefixes.contains(suspect.getKey()) || names.contains(suspect.getValue()));
        before = tables;
        if (lastSearch == null || lastSearch.isCompletedExceptionally()) {
            storeSearch = CompletableFuture.runAsync(() -> search(tables), PeriodicTasks::run);
        }
        incomplete.keySet().retainAll(prefixes);
        Map<String, Long> purged = new HashMap<>();
        for (CatalogReader.Schema schema : catalogs.schemas()) {
            for (ArchivedTable table : schema.tables()) {
                long purgedTo = requireNonNull(schema.poll().tables().get(table.id()))
                        .guard()
                        .purgedTo();
                Long earlier = purgedBefore.get(table.prefix());
                purged.put(table.prefix(), purgedTo);
                if (earlier != null && purgedTo < earlier) {
                    PeriodicTasks.run(() -> audit(table));
                }
            }
        }
        purgedBefore = purged;
        damaged.forEach((schema, problem) -> {
            if (!damagedBefore.contains(schema)) {
                LOG.warn("shard {}: {}", shard.name(), problem);
            }
        });
        damagedBefore = damaged.keySet();
        Set<Loss> earlier = current;
        current = losses(
                db,
                damaged,
                searched
                        ? List.of()
                        : configured.stream()
                                .filter(name -> !names.contains(name))
                                .toList());
        // Most losses clear as soon as the store shows that the archive has ended, so only one that lasts is logged.
        logged.retainAll(current);
        for (Loss loss : current) {
            if (searched
                    && loss.archived()
                    && earlier.contains(loss)
                    && !damaged.containsKey(loss.table().schema())
                    && logged.add(loss)) {
                LOG.warn("shard {}: {}", shard.name(), loss.problem());
            }
        }
        lookedNanos.keySet().retainAll(current);
    }

    /** The key prefixes of a schema's ended archives. None if the catalog's record of them cannot be read. */
    private static List<String> endedIn(TableCatalog catalog, String schema) {
        try {
            return catalog.endedIn(schema);
        } catch (DatabaseException e) {
            throw e;
        } catch (ColdgateException e) {
            return List.of();
        }
    }

    private boolean missesAny(String schema, List<ArchivedTable> listed) {
        Set<Long> ids = listed.stream().map(ArchivedTable::id).collect(Collectors.toSet());
        return suspects.values().stream().anyMatch(name -> name.schema().equals(schema))
                || before.stream().anyMatch(table -> table.name().schema().equals(schema) && !ids.contains(table.id()));
    }

    private void forget(List<String> ended) {
        before =
                before.stream().filter(table -> !ended.contains(table.prefix())).toList();
        ended.forEach(suspects::remove);
    }

    private Set<Loss> losses(DbConnection db, Map<String, String> damaged, List<TableName> unsearched) {
        Map<TableName, Loss> losses = new HashMap<>();
        unsearched.forEach(
                name -> losses.put(
                        name,
                        new Loss(
                                name,
                                true,
                                "whether " + name
                                        + " has archived rows cannot be told until the store has answered once; see the gateway's log")));
        damaged.forEach((schema, problem) -> tablesOfDamaged
                .computeIfAbsent(
                        schema,
                        unused -> db.strings(
                                "SELECT TABLE_NAME FROM information_schema.TABLES WHERE TABLE_SCHEMA = ?", schema))
                .stream()
                .map(table -> new TableName(schema, table))
                .forEach(name -> losses.put(name, new Loss(name, false, problem))));
        suspects.values()
                .forEach(name -> losses.put(
                        name, new Loss(name, true, damaged.getOrDefault(name.schema(), LostArchive.problem(name)))));
        for (ArchivedTable table : before) {
            Optional.ofNullable(incomplete.get(table.prefix()))
                    .ifPresent(problem -> losses.put(table.name(), new Loss(table.name(), true, problem)));
        }
        return Set.copyOf(losses.values());
    }

    private void search(List<ArchivedTable> catalogued) {
        try {
            suspects.putAll(LostArchive.besides(
                    shard, catalogued.stream().map(ArchivedTable::prefix).collect(Collectors.toSet())));
            catalogued.stream().filter(ArchivedTable::announced).forEach(this::audit);
        } catch (ColdgateException e) {
            if (!warned.getAndSet(true)) {
                LOG.warn(
                        "shard {}: the store cannot be searched for archives that the catalog lacks: {}",
                        shard.name(),
                        e.getMessage());
            }
            throw e;
        }
    }

    /** Checks the manifest of a table that has left the catalog. It usually shows that the archive has simply ended. */
    private void suspect(ArchivedTable table) {
        String prefix = table.prefix();
        suspects.put(prefix, table.name());
        PeriodicTasks.run(() -> review(prefix));
    }

    private void review(String prefix) {
        try {
            if (Manifest.head(shard.store(), prefix)
                    .filter(Manifest.Head::hasRows)
                    .isEmpty()) {
                suspects.remove(prefix);
            }
        } catch (ColdgateException e) {
            LOG.debug("cannot tell whether the archive in {} has ended: {}", prefix, e.getMessage());
        }
    }

    private void audit(ArchivedTable table) {
        try {
            CatalogLoss.forGateway(shard, table)
                    .ifPresentOrElse(
                            problem -> incomplete.put(table.prefix(), problem),
                            () -> incomplete.remove(table.prefix()));
        } catch (ColdgateException e) {
            LOG.debug("cannot compare the catalog of {} with its manifest: {}", table.name(), e.getMessage());
        }
    }

    /** Gives the store a few seconds to say which archives it has. */
    void awaitStoreSearch() {
        CompletableFuture<Void> running = storeSearch;
        if (running != null) {
            running.handle((done, failure) -> true)
                    .completeOnTimeout(false, STORE_SEARCH_WAIT.toMillis(), TimeUnit.MILLISECONDS)
                    .join();
        }
    }

    /**
     * The exception for a statement that uses a lost table. Checks first whether the loss has been repaired. May block.
     */
    RuntimeException refusal(Loss loss) {
        awaitStoreSearch();
        synchronized (this) {
            Long looked = lookedNanos.get(loss);
            if (current.contains(loss) && (looked == null || System.nanoTime() - looked > LOOK_EVERY.toNanos())) {
                suspects.entrySet().stream()
                        .filter(suspect -> suspect.getValue().equals(loss.table()))
                        .map(Map.Entry::getKey)
                        .forEach(this::review);
                before.stream()
                        .filter(table -> table.name().equals(loss.table()) && incomplete.containsKey(table.prefix()))
                        .forEach(this::audit);
                refresh.run();
                lookedNanos.put(loss, System.nanoTime());
            }
        }
        return current.contains(loss) ? Refusal.FAILURE.of(loss.problem()) : new StaleCatalogException(loss.table());
    }
}
