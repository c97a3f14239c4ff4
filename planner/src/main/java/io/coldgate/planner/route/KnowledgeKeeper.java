package io.coldgate.planner.route;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.coldgate.storage.Background;
import io.coldgate.storage.ConfigurationException;
import io.coldgate.storage.Threads;
import io.coldgate.storage.catalog.ArchivedTable;
import io.coldgate.storage.catalog.Intent;
import io.coldgate.storage.catalog.Leases;
import io.coldgate.storage.job.Blocker;
import io.coldgate.storage.job.Grants;
import io.coldgate.storage.job.Shard;
import io.coldgate.storage.mysql.Database;
import io.coldgate.storage.mysql.DatabaseException;
import io.coldgate.storage.scan.ArchiveCache;
import io.coldgate.storage.store.ObjectKeys;
import io.coldgate.storage.table.ServerObjects;
import io.coldgate.storage.table.StoredProgram;
import io.coldgate.storage.table.TableName;
import java.time.Duration;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps a gateway's {@link Knowledge} fresh, and refuses to hand it out once it is not. */
public final class KnowledgeKeeper implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(KnowledgeKeeper.class);
    private static final Duration RENEW_EVERY = Leases.DURATION.dividedBy(4);
    private static final Duration OBJECTS_EVERY = Duration.ofSeconds(5);

    /** Reading every view, routine and foreign key is slow on a large server, so it gets this share of the time. */
    private static final int OBJECTS_TIME_SHARE = 20;

    private static final ServerObjects NO_OBJECTS = new ServerObjects(List.of(), List.of());

    /** One budget for all shards. */
    private static final Cache<Checked, Boolean> CHECKED_NAMES =
            Caffeine.newBuilder().maximumSize(400_000).build();

    private record Checked(String gatewayId, TableName name) {}

    private record Held(Knowledge knowledge, long expiresNanos, long changesSeen) {}

    private record Lease(Set<String> schemas, Set<Long> ids) {}

    private final Shard shard;
    private final ArchiveCache cache;
    private final String address;
    private final Set<TableName> trusted;
    private final String gatewayId = ObjectKeys.unique();
    private final boolean namesIgnoreCase;
    private final Losses losses;
    private final Map<String, TableWatch> watches = new ConcurrentHashMap<>();
    private final ExecutorService mender = Executors.newCachedThreadPool(Threads.daemons("coldgate-adopt"));
    private final Set<AtomicReference<@Nullable Knowledge>> inFlight = ConcurrentHashMap.newKeySet();

    private final AtomicLong changes = new AtomicLong();
    private final Background.Routine renewals = new Background.Routine(RENEW_EVERY, this::renew);
    private volatile @Nullable Held held;
    private ServerObjects objects = NO_OBJECTS;
    private long objectsDueNanos = System.nanoTime();
    private @Nullable Lease leased;
    private long leasedNanos = System.nanoTime();
    private boolean failing;
    private boolean imagining;

    /**
     * Reads the catalog, and searches the store for archives that it lacks.
     *
     * @param address where the gateway listens, to name it when it holds up a purge
     */
    public KnowledgeKeeper(
            Shard shard, ArchiveCache cache, String address, Set<TableName> trusted, Set<TableName> configured) {
        this.losses = new Losses(shard, configured, this::refresh);
        this.cache = cache;
        this.shard = shard;
        this.address = address;
        this.trusted = trusted;
        this.namesIgnoreCase = shard.server().call(db -> db.number("SELECT @@lower_case_table_names")) != 0;
        List<Blocker> missing = shard.server().call(db -> Grants.missing(db, null));
        if (!missing.isEmpty()) {
            throw new ConfigurationException(missing.get(0).toString());
        }
        refresh();
        losses.awaitSurvey();
        // The second look writes a lease first, and finds any change that began without waiting for it.
        refresh();
        renewals.start();
    }

    /** Null if it must be read again first. Never blocks. */
    public @Nullable Knowledge current() {
        Held now = held;
        return now != null && System.nanoTime() - now.expiresNanos() < 0 && now.changesSeen() == changes.get()
                ? now.knowledge()
                : null;
    }

    /** The newest there is, however old. Good for lexing a statement, and not for routing one that names anything. */
    public Knowledge last() {
        return requireNonNull(held).knowledge();
    }

    /** Blocks, and throws if the catalog cannot be read. */
    public Knowledge require() {
        Knowledge known = current();
        if (known != null) {
            return known;
        }
        synchronized (this) {
            return Objects.requireNonNullElseGet(current(), this::refresh);
        }
    }

    /** The tables that are refused because their catalog is lost or damaged, with the reason. Never blocks. */
    public Map<TableName, String> lost() {
        return losses.current().stream().collect(Collectors.toMap(Losses.Loss::table, Losses.Loss::problem));
    }

    /** Says that a view, routine, trigger or foreign key may have changed. */
    public void objectsChanged() {
        changes.incrementAndGet();
    }

    /** Whether a name has been used before without turning out to be an unknown view or routine. */
    public boolean checked(TableName name) {
        return CHECKED_NAMES.getIfPresent(new Checked(gatewayId, name)) != null;
    }

    public void markChecked(TableName name) {
        CHECKED_NAMES.put(new Checked(gatewayId, name), true);
    }

    /**
     * Like {@link #require}, but first makes sure of the views and routines that a statement may use, since they can be
     * made or replaced directly on the server.
     *
     * @param used every name that it uses as a table or calls
     * @param names those that have not been {@linkplain #checked checked}, to be looked for in any schema
     */
    public Knowledge requireCovering(List<TableName> used, Set<String> names) {
        Knowledge known = require();
        if (known.isAllHot()) {
            return known;
        }
        if (!knowsPrograms(known, used, names) || (!names.isEmpty() && anyVanished(known, used))) {
            objectsChanged();
        }
        return require();
    }

    /** Whether the server has the views and routines behind these uses as they are known, and no others of these names. */
    boolean knowsPrograms(Knowledge known, List<TableName> used, Set<String> names) {
        List<StoredProgram> programs = used.stream()
                .flatMap(name -> known.programsBehind(name).stream())
                .distinct()
                .toList();
        return (programs.isEmpty()
                        || shard.server().call(db -> programs.stream().allMatch(program -> program.unchanged(db))))
                && (names.isEmpty() || programsNamed(names).stream().allMatch(known::knowsProgram));
    }

    /** The knowledge that would follow from another catalog. */
    synchronized Knowledge imagine(List<Archive> catalog) {
        if (!imagining) {
            imagining = true;
            objectsChanged();
            require();
        }
        return new Knowledge(catalog, objects, namesIgnoreCase, trusted, LostNames.NONE);
    }

    /** A new name may be that of an archived table which has just been renamed directly on the server. */
    private boolean anyVanished(Knowledge known, List<TableName> used) {
        Set<String> schemas = used.stream()
                .filter(name -> !checked(name) && known.archived(name) == null)
                .map(TableName::schema)
                .collect(Collectors.toSet());
        return known.archived().stream()
                .map(Archive::name)
                .filter(name -> schemas.contains(name.schema()))
                .collect(Collectors.groupingBy(
                        TableName::schema, Collectors.mapping(TableName::name, Collectors.toList())))
                .entrySet()
                .stream()
                .anyMatch(tables -> tables.getValue().size()
                        > shard.server()
                                .call(db -> db.number(
                                        "SELECT COUNT(*) FROM information_schema.TABLES WHERE TABLE_SCHEMA = ? AND TABLE_NAME IN ("
                                                + String.join(
                                                        ", ",
                                                        Collections.nCopies(
                                                                tables.getValue()
                                                                        .size(),
                                                                "?")) + ")",
                                        Stream.concat(Stream.of(tables.getKey()), tables.getValue().stream())
                                                .toArray())));
    }

    private List<TableName> programsNamed(Set<String> names) {
        String among = " IN (" + String.join(", ", Collections.nCopies(names.size(), "?")) + ")";
        String user = ServerObjects.USER_SCHEMA;
        return shard.server()
                .call(db -> db.list(
                        "SELECT TABLE_SCHEMA, TABLE_NAME FROM information_schema.VIEWS WHERE TABLE_NAME" + among
                                + " AND TABLE_SCHEMA" + user
                                + " UNION ALL SELECT ROUTINE_SCHEMA, ROUTINE_NAME FROM information_schema.ROUTINES WHERE ROUTINE_NAME"
                                + among + " AND ROUTINE_SCHEMA" + user,
                        row -> new TableName(row.getString(1), row.getString(2)),
                        Stream.concat(names.stream(), names.stream()).toArray()));
    }

    /** A place where a session notes the knowledge that its running statement was routed by. */
    public AtomicReference<@Nullable Knowledge> join() {
        AtomicReference<@Nullable Knowledge> slot = new AtomicReference<>();
        inFlight.add(slot);
        return slot;
    }

    public void leave(AtomicReference<@Nullable Knowledge> slot) {
        inFlight.remove(slot);
    }

    public synchronized Knowledge refresh() {
        Held before = held;
        // Knowledge must not outlast the lease, or a change would not wait for this gateway.
        if (before != null) {
            writeLeases();
        }
        long start = System.nanoTime();
        long changesSeen = changes.get();
        return shard.server().call(db -> {
            List<Archive> catalog = track(db);
            Set<Losses.Loss> lost = losses.current();
            boolean same = before != null
                    && before.changesSeen() == changesSeen
                    && before.knowledge().catalog().equals(catalog)
                    && before.knowledge().lost().losses().equals(lost)
                    && announced(before.knowledge()).equals(announcedIn(catalog));
            if (!same || start - objectsDueNanos >= 0) {
                long reading = System.nanoTime();
                objects = announcedIn(catalog).isEmpty() && lost.isEmpty() && !imagining
                        ? NO_OBJECTS
                        : ServerObjects.read(db);
                objectsDueNanos =
                        reading + Math.max(OBJECTS_EVERY.toNanos(), (System.nanoTime() - reading) * OBJECTS_TIME_SHARE);
                same = false;
            }
            Knowledge knowledge = same
                    ? requireNonNull(before).knowledge()
                    : new Knowledge(
                            catalog,
                            objects,
                            namesIgnoreCase,
                            trusted,
                            new LostNames(lost, losses::refusal, objects, trusted));
            held = new Held(knowledge, (before == null ? start : leasedNanos) + Leases.DURATION.toNanos(), changesSeen);
            return knowledge;
        });
    }

    private List<Archive> track(Database db) {
        List<Archive> catalog = losses.read(db, tables -> look(db, tables));
        Set<String> keys = catalog.stream().map(archive -> key(archive.table())).collect(Collectors.toSet());
        watches.keySet().stream()
                .filter(key -> !keys.contains(key))
                .toList()
                .forEach(key -> requireNonNull(watches.remove(key)).close());
        return catalog;
    }

    private List<Archive> look(Database db, List<ArchivedTable> tables) {
        Set<TableName> names = tables.stream().map(ArchivedTable::name).collect(Collectors.toSet());
        return tables.stream()
                .flatMap(table -> watches
                        .computeIfAbsent(key(table), unused -> new TableWatch(shard, cache))
                        .look(db, table, names::contains, this::checked)
                        .stream())
                .toList();
    }

    /** A copy of a schema has the same ids. */
    private static String key(ArchivedTable table) {
        return table.id() + " " + table.name().schema();
    }

    private static Set<Long> announcedIn(List<Archive> catalog) {
        return catalog.stream()
                .map(Archive::table)
                .filter(ArchivedTable::announced)
                .map(ArchivedTable::id)
                .collect(Collectors.toSet());
    }

    private static Set<Long> announced(Knowledge knowledge) {
        return knowledge.archived().stream()
                .map(archive -> archive.table().id())
                .collect(Collectors.toCollection(HashSet::new));
    }

    private void renew() {
        try {
            refresh();
            writeLeases();
            watches.values().forEach(watch -> watch.mendOn(mender));
            if (failing) {
                LOG.info("shard {}: the catalog can be read again", shard.name());
            }
            failing = false;
        } catch (RuntimeException e) {
            if (!failing && !renewals.isClosed()) {
                LOG.warn(
                        "shard {}: statements will fail until the catalog can be read: {}",
                        shard.name(),
                        e.getMessage());
            }
            failing = true;
        }
    }

    /** Shows which tables and intents every running statement of this gateway knows of. */
    synchronized void writeLeases() {
        Knowledge knowledge = last();
        List<Knowledge> older = inFlight.stream()
                .flatMap(slot -> Stream.ofNullable(slot.get()))
                .distinct()
                .toList();
        Set<Long> knownToAll = announced(knowledge);
        older.forEach(other -> knownToAll.retainAll(announced(other)));
        Set<Long> unknown = new HashSet<>();
        for (Archive archive : knowledge.catalog()) {
            Intent intent = archive.table().intent();
            if (intent != null) {
                TableWatch watch = watches.get(key(archive.table()));
                // Only a new name can be met by a statement that was relayed.
                boolean known = watch != null
                        && watch.drained()
                        && (intent.kind() != Intent.Kind.RENAME
                                || older.stream()
                                        .allMatch(other -> other.catalog().stream()
                                                .anyMatch(each -> intent.equals(
                                                        each.table().intent()))));
                (known ? knownToAll : unknown).add(intent.id());
            }
        }
        knownToAll.removeAll(unknown);
        Set<String> schemas = knowledge.catalog().stream()
                .map(archive -> archive.name().schema())
                .collect(Collectors.toSet());
        Lease wanted = new Lease(schemas, knownToAll);
        long now = System.nanoTime();
        if (!wanted.equals(leased) || now - leasedNanos > RENEW_EVERY.toNanos() / 2) {
            schemas.forEach(schema -> writeLease(schema, knownToAll));
            leased = wanted;
            leasedNanos = now;
        }
    }

    private void writeLease(String schema, Set<Long> tableIds) {
        try {
            shard.server().call(db -> {
                if (!db.isReadOnly()) {
                    Leases.renew(db, schema, gatewayId, address, tableIds);
                }
                return true;
            });
        } catch (DatabaseException e) {
            LOG.debug("no lease in {}: {}", schema, e.getMessage());
        }
    }

    @Override
    public void close() {
        renewals.close();
        mender.shutdownNow();
        last().catalog().forEach(archive -> archive.inserts().close());
    }
}
