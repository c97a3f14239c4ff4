package io.coldgate.planner.route;

import io.coldgate.storage.table.Dependents;
import io.coldgate.storage.table.ServerObjects;
import io.coldgate.storage.table.StoredProgram;
import io.coldgate.storage.table.TableName;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/** The names that lead to a table whose catalog is lost or damaged, as of one {@link Knowledge}. */
final class LostNames {
    static final LostNames NONE = new LostNames(
            Set.of(), loss -> new IllegalStateException(), new ServerObjects(List.of(), List.of()), Set.of());

    private final Set<Losses.Loss> losses;
    private final Function<Losses.Loss, RuntimeException> refusal;
    private final Map<TableName, Losses.Loss> used = new HashMap<>();
    private final Map<TableName, Losses.Loss> written = new HashMap<>();
    private final Set<String> usedNames = new HashSet<>();
    private final Set<String> writtenNames = new HashSet<>();

    LostNames(
            Set<Losses.Loss> losses,
            Function<Losses.Loss, RuntimeException> refusal,
            ServerObjects objects,
            Set<TableName> trusted) {
        this.losses = losses;
        this.refusal = refusal;
        for (Losses.Loss loss : losses) {
            used.put(loss.table().lowerCase(), loss);
            if (loss.archived()) {
                Dependents dependents = new Dependents(objects, loss.table(), trusted);
                dependents.programs().stream()
                        .filter(StoredProgram::usedByName)
                        .forEach(program -> used.putIfAbsent(program.name().lowerCase(), loss));
                dependents.writePaths().forEach(path -> written.put(path.target(), loss));
            }
        }
        used.keySet().forEach(name -> usedNames.add(name.name()));
        written.keySet().forEach(name -> writtenNames.add(name.name()));
    }

    Set<Losses.Loss> losses() {
        return losses;
    }

    /** As {@link Knowledge#watches}. */
    boolean watches(String name, boolean writing) {
        return !losses.isEmpty() && (usedNames.contains(name) || (writing && writtenNames.contains(name)));
    }

    /** Throws a refusal or {@link Outdated} if the name leads to a loss. May block. */
    void requireSound(TableName name, boolean writing) {
        Losses.Loss loss = losses.isEmpty()
                ? null
                : used.getOrDefault(name.lowerCase(), writing ? written.get(name.lowerCase()) : null);
        if (loss != null) {
            throw refusal.apply(loss);
        }
    }
}
