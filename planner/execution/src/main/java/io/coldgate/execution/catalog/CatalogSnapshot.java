package io.coldgate.execution.catalog;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.dependents.ServerObjects;
import io.coldgate.archive.dependents.StoredProgram;
import io.coldgate.archive.dependents.TableDependents;
import io.coldgate.core.table.TableName;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.plan.catalog.ArchivedTableInfo;
import io.coldgate.plan.catalog.CatalogLookup;
import io.coldgate.plan.catalog.ProgramDiagnosticReads;
import io.coldgate.plan.catalog.TransactionStateReaders;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a gateway knows of one server at one moment: the archived tables, and everything that leads to them. */
public final class CatalogSnapshot implements CatalogLookup {
    /** A view or routine, and an archived table that it reaches. */
    public record Dependency(StoredProgram program, ArchiveHandle archive) implements DependentProgram {}

    /** A write to another table, and an archived table that it reaches. */
    public record WriteDependency(TableDependents.WritePath path, ArchiveHandle archive) {}

    /** The one routine of the server's own that runs a caller's SQL. */
    private static final StoredProgram RUNS_ANY_SQL = new StoredProgram(
            StoredProgram.Kind.PROCEDURE, new TableName("sys", "execute_prepared_stmt"), "", null, null);

    private final List<ArchiveHandle> tables;
    private final Map<TableName, ArchiveHandle> archived = new HashMap<>();
    private final Map<TableName, Dependency> views = new HashMap<>();
    private final Map<TableName, Dependency> routines = new HashMap<>();
    private final Map<TableName, List<WriteDependency>> writes = new HashMap<>();
    private final Map<TableName, List<StoredProgram>> programs = new HashMap<>();
    private final Map<TableName, Set<StoredProgram>> closures = new ConcurrentHashMap<>();
    private final Map<TableName, Boolean> dynamic = new ConcurrentHashMap<>();
    private final Set<String> functionNames = new HashSet<>();
    private final Set<String> watchedNames = new HashSet<>();
    private final Set<String> writtenNames = new HashSet<>();
    private final Map<TableName, Set<ServerObjects.ForeignKey>> keys = new HashMap<>();
    private final Map<TableName, List<StoredProgram>> triggers = new HashMap<>();
    private final Map<TableName, List<TableName>> unfencedBehind = new HashMap<>();
    private final boolean namesIgnoreCase;
    private final BlockedNames lost;
    private final ProgramDiagnosticReads inheritedReads;
    private final TransactionStateReaders transactionStateReaders;

    /** @param unfenced the tables whose first purge could come without a fence, as it may on a replica */
    CatalogSnapshot(
            List<ArchiveHandle> tables,
            ServerObjects objects,
            boolean namesIgnoreCase,
            Function<TableName, TableDependents> dependents,
            Set<TableName> unfenced,
            BlockedNames lost) {
        this.lost = lost;
        this.inheritedReads = new ProgramDiagnosticReads(objects.programs());
        this.transactionStateReaders = new TransactionStateReaders(objects.programs());
        this.tables = tables;
        this.namesIgnoreCase = namesIgnoreCase;
        for (StoredProgram program : objects.programs()) {
            if (program.table() != null) {
                triggers.computeIfAbsent(program.table(), unused -> new ArrayList<>())
                        .add(program);
            }
            if (program.usedByName()) {
                programs.computeIfAbsent(program.name().lowerCase(), unused -> new ArrayList<>())
                        .add(program);
            }
            if (program.kind() == StoredProgram.Kind.FUNCTION) {
                functionNames.add(program.name().lowerCase().name());
            }
        }
        for (ArchiveHandle archive : tables) {
            if (archive.table().announced()) {
                add(archive, dependents.apply(archive.name()));
            }
        }
        for (TableName table : unfenced) {
            Stream.concat(
                            Stream.of(table),
                            dependents.apply(table).programs().stream()
                                    .filter(StoredProgram::usedByName)
                                    .map(StoredProgram::name))
                    .map(TableName::lowerCase)
                    .forEach(name -> {
                        unfencedBehind
                                .computeIfAbsent(name, unused -> new ArrayList<>())
                                .add(table);
                        watchedNames.add(name.name());
                    });
        }
    }

    private void add(ArchiveHandle archive, TableDependents dependents) {
        archived.put(key(archive.name()), archive);
        watchedNames.add(archive.name().lowerCase().name());
        for (StoredProgram program : Stream.concat(dependents.programs().stream(), Stream.of(RUNS_ANY_SQL))
                .toList()) {
            if (program.kind() == StoredProgram.Kind.VIEW) {
                views.put(key(program.name()), new Dependency(program, archive));
                watchedNames.add(program.name().lowerCase().name());
            } else if (program.kind() == StoredProgram.Kind.FUNCTION
                    || program.kind() == StoredProgram.Kind.PROCEDURE) {
                routines.put(program.name().lowerCase(), new Dependency(program, archive));
                watchedNames.add(program.name().lowerCase().name());
            }
        }
        dependents
                .keys()
                .forEach(key -> keys.computeIfAbsent(key(key.parent()), unused -> new LinkedHashSet<>())
                        .add(key));
        for (TableDependents.WritePath path : dependents.writePaths()) {
            writes.computeIfAbsent(path.target(), unused -> new ArrayList<>()).add(new WriteDependency(path, archive));
            writtenNames.add(path.target().name());
        }
    }

    private TableName key(TableName name) {
        return namesIgnoreCase ? name.lowerCase() : name;
    }

    @Override
    public boolean namesIgnoreCase() {
        return namesIgnoreCase;
    }

    /** Every table in the catalog, including those that are only copied so far. */
    public List<ArchiveHandle> tables() {
        return tables;
    }

    /** Throws if the table's catalog is lost, since it would pass for one that was never archived. */
    public @Nullable ArchiveHandle inCatalog(TableName name) {
        lost.requireSound(name, false);
        return tables.stream()
                .filter(archive -> key(archive.name()).equals(key(name)))
                .findFirst()
                .orElse(null);
    }

    public TransactionStateReaders transactionStateReaders() {
        return transactionStateReaders;
    }

    public ProgramDiagnosticReads inheritedReads() {
        return inheritedReads;
    }

    public BlockedNames lost() {
        return lost;
    }

    /** Whether MySQL has every row of every table, so that nothing needs routing. */
    public boolean isAllHot() {
        return archived.isEmpty() && lost.losses().isEmpty() && unfencedBehind.isEmpty();
    }

    /** The tables that a name leads to, and whose first purge could come without a fence. */
    public List<TableName> unfencedBehind(TableName name) {
        return unfencedBehind.isEmpty() ? List.of() : unfencedBehind.getOrDefault(name.lowerCase(), List.of());
    }

    /** The tables that the gateway must answer for. */
    public Collection<ArchiveHandle> archived() {
        return archived.values();
    }

    @Override
    public @Nullable ArchiveHandle archived(@Nullable TableName name) {
        return name == null ? null : archived.get(key(name));
    }

    /** The handle of a table that planning has found in this snapshot. */
    public ArchiveHandle handleOf(ArchivedTableInfo table) {
        return requireNonNull(archived(table.name()));
    }

    @Override
    public @Nullable Dependency view(@Nullable TableName name) {
        return name == null ? null : views.get(key(name));
    }

    @Override
    public @Nullable ArchiveHandle reached(TableName name) {
        Dependency view = view(name);
        return view != null ? view.archive() : archived(name);
    }

    @Override
    public @Nullable Dependency routine(TableName name) {
        return routines.get(name.lowerCase());
    }

    public List<WriteDependency> writesTo(TableName name) {
        return writes.getOrDefault(name.lowerCase(), List.of());
    }

    /** The writes to a table that are refused, as its triggers would reach archived rows inside the server. */
    public List<WriteDependency> refusedWritesTo(TableName table) {
        return writesTo(table).stream().filter(reach -> !reach.path().parent()).toList();
    }

    /** The foreign keys that point at a table and may lead to an archived one. */
    public Set<ServerObjects.ForeignKey> keysTo(TableName parent) {
        return keys.getOrDefault(key(parent), Set.of());
    }

    /** The foreign keys of an archived table. */
    public List<ServerObjects.ForeignKey> keysFrom(TableName child) {
        return keys.values().stream()
                .flatMap(Set::stream)
                .filter(each -> key(each.child()).equals(key(child)))
                .toList();
    }

    /** The archived tables that those keys may lead to. */
    public List<ArchiveHandle> archivesBelow(TableName parent) {
        return writesTo(parent).stream()
                .map(WriteDependency::archive)
                .distinct()
                .toList();
    }

    public boolean hasTriggers() {
        return !triggers.isEmpty();
    }

    /** Whether a trigger of the table for INSERT or UPDATE may set the column. */
    public boolean triggerSets(TableName table, String event, String column) {
        return triggers.getOrDefault(table, List.of()).stream()
                .anyMatch(trigger -> event.equals(trigger.event()) && trigger.sets(column));
    }

    public boolean knowsProgram(TableName name) {
        return programs.containsKey(name.lowerCase());
    }

    /** The views and routines of this name, and all that they may use. */
    public Set<StoredProgram> programsBehind(TableName name) {
        return !knowsProgram(name)
                ? Set.of()
                : closures.computeIfAbsent(name.lowerCase(), key -> {
                    Set<StoredProgram> found = new HashSet<>();
                    Deque<StoredProgram> pending = new ArrayDeque<>(requireNonNull(programs.get(key)));
                    while (!pending.isEmpty()) {
                        StoredProgram program = pending.pop();
                        if (found.add(program)) {
                            programs.values().stream()
                                    .flatMap(List::stream)
                                    .filter(other -> program.mentions(other.name()))
                                    .forEach(pending::push);
                        }
                    }
                    return found;
                });
    }

    /** Whether a routine may run statements that its text does not show. */
    public boolean runsDynamicSql(TableName routine) {
        return knowsProgram(routine)
                && dynamic.computeIfAbsent(
                        routine.lowerCase(),
                        name -> programsBehind(name).stream().anyMatch(StoredProgram::dynamic));
    }

    @Override
    public boolean isStoredFunction(String name) {
        return functionNames.contains(name.toLowerCase(Locale.ROOT));
    }

    /** Whether every name that leads to archived rows in a newer snapshot does so in this one too. */
    public boolean watchesAllOf(CatalogSnapshot newer) {
        return equals(newer)
                || (lost.held().containsAll(newer.lost.held())
                        && archived.keySet().containsAll(newer.archived.keySet())
                        && views.keySet().containsAll(newer.views.keySet())
                        && routines.keySet().containsAll(newer.routines.keySet())
                        && newer.writes.entrySet().stream()
                                .allMatch(write -> writesTo(write.getKey()).size()
                                        >= write.getValue().size()));
    }

    /**
     * Whether a name, in any schema, leads to no archived rows in a newer snapshot that it does not lead to in this
     * one.
     */
    public boolean routesAs(CatalogSnapshot newer, String name) {
        return !newer.lost.watches(name.toLowerCase(Locale.ROOT), true)
                && newer.archived.keySet().stream()
                        .filter(table -> table.name().equalsIgnoreCase(name))
                        .allMatch(archived::containsKey)
                && Stream.of(newer.views, newer.routines, newer.writes)
                        .flatMap(reaching -> reaching.keySet().stream())
                        .noneMatch(other -> other.name().equalsIgnoreCase(name));
    }

    @Override
    public boolean watches(String name, boolean writing) {
        return watchedNames.contains(name) || (writing && writtenNames.contains(name)) || lost.watches(name, writing);
    }
}
