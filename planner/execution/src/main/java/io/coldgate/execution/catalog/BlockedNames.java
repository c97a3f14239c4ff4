package io.coldgate.execution.catalog;

import io.coldgate.archive.catalog.BlockedName;
import io.coldgate.archive.dependents.StoredProgram;
import io.coldgate.archive.dependents.TableDependents;
import io.coldgate.core.table.TableName;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The names that statements may not use under one {@link CatalogSnapshot}: those that lead to a table whose catalog is
 * lost or damaged, and those that running DDL has {@linkplain BlockedName blocked}. On a
 * writable replica, a write that leads to a table before its first purge is held until the catalog has been read again.
 */
public final class BlockedNames {
    static final BlockedNames NONE = new BlockedNames(Set.of(), Set.of());

    private final Set<LostCatalogDetector.Loss> losses;
    private final Set<BlockedName> held;
    private final Map<TableName, Supplier<RuntimeException>> used = new HashMap<>();
    private final Map<TableName, Supplier<RuntimeException>> written = new HashMap<>();
    private final Map<TableName, List<Runnable>> beforeWrites = new HashMap<>();
    private final Set<String> usedNames = new HashSet<>();
    private final Set<String> writtenNames = new HashSet<>();

    private BlockedNames(Set<LostCatalogDetector.Loss> losses, Set<BlockedName> held) {
        this.losses = losses;
        this.held = held;
    }

    /**
     * {@code refusal} and {@code release} give the exception for a statement that uses such a name. {@code requireUnpurged}
     * throws if the first purge of one of the {@code unfenced} tables has begun. All three may block.
     */
    BlockedNames(
            Set<LostCatalogDetector.Loss> losses,
            Function<LostCatalogDetector.Loss, RuntimeException> refusal,
            Set<BlockedName> held,
            Function<BlockedName, RuntimeException> release,
            Set<TableName> unfenced,
            Consumer<TableName> requireUnpurged,
            Function<TableName, TableDependents> dependentsOf) {
        this(losses, held);
        for (BlockedName name : held) {
            add(name.name(), name.reads(), dependentsOf.apply(name.name()), () -> release.apply(name));
        }
        for (LostCatalogDetector.Loss loss : losses) {
            add(
                    loss.table(),
                    true,
                    loss.archived() ? dependentsOf.apply(loss.table()) : null,
                    () -> refusal.apply(loss));
        }
        for (TableName table : unfenced) {
            TableDependents dependents = dependentsOf.apply(table);
            Set<TableName> names = new HashSet<>(Set.of(table.lowerCase()));
            dependents.programs().stream()
                    .filter(StoredProgram::usedByName)
                    .forEach(program -> names.add(program.name().lowerCase()));
            dependents.writePaths().forEach(path -> names.add(path.target()));
            for (TableName name : names) {
                beforeWrites
                        .computeIfAbsent(name, unused -> new ArrayList<>())
                        .add(() -> requireUnpurged.accept(table));
                writtenNames.add(name.name());
            }
        }
        used.keySet().forEach(name -> usedNames.add(name.name()));
        written.keySet().forEach(name -> writtenNames.add(name.name()));
    }

    private void add(
            TableName name, boolean reads, @Nullable TableDependents dependents, Supplier<RuntimeException> thrown) {
        (reads ? used : written).put(name.lowerCase(), thrown);
        if (dependents != null) {
            dependents.programs().stream()
                    .filter(StoredProgram::usedByName)
                    .forEach(program -> (reads || program.kind() != StoredProgram.Kind.VIEW ? used : written)
                            .putIfAbsent(program.name().lowerCase(), thrown));
            dependents.writePaths().forEach(path -> written.put(path.target(), thrown));
        }
    }

    Set<LostCatalogDetector.Loss> losses() {
        return losses;
    }

    Set<BlockedName> held() {
        return held;
    }

    private boolean isEmpty() {
        return losses.isEmpty() && held.isEmpty() && beforeWrites.isEmpty();
    }

    /** As {@link CatalogSnapshot#watches}. */
    boolean watches(String name, boolean writing) {
        return !isEmpty() && (usedNames.contains(name) || (writing && writtenNames.contains(name)));
    }

    /** Throws a refusal or {@link io.coldgate.execution.table.StaleCatalogException} if the name is one of these. May block. */
    public void requireSound(TableName name, boolean writing) {
        Supplier<RuntimeException> thrown =
                isEmpty() ? null : used.getOrDefault(name.lowerCase(), writing ? written.get(name.lowerCase()) : null);
        if (thrown != null) {
            throw thrown.get();
        }
        if (writing && !beforeWrites.isEmpty()) {
            beforeWrites.getOrDefault(name.lowerCase(), List.of()).forEach(Runnable::run);
        }
    }
}
