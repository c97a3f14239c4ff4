package io.coldgate.plan.ddl;

import io.coldgate.archive.catalog.DdlIntent;
import io.coldgate.core.table.TableName;
import io.coldgate.sql.tree.Ddl.RenameTable;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Follows the steps of a RENAME TABLE, which may pass a name from one table to another. */
public final class RenameChain {
    /** One {@code from TO to}. */
    public record Step(TableName from, TableName to) {}

    /** The first name of the table that has each name afterwards. */
    private final Map<TableName, TableName> origins = new LinkedHashMap<>();

    private final Set<TableName> before = new LinkedHashSet<>();
    private boolean fails;

    /** @param exists whether the server has a table or view of the name now */
    public RenameChain(List<Step> steps, Predicate<TableName> exists) {
        steps.stream()
                .flatMap(step -> Stream.of(step.from(), step.to()))
                .distinct()
                .filter(exists)
                .forEach(before::add);
        before.forEach(name -> origins.put(name, name));
        for (Step step : steps) {
            TableName origin = origins.remove(step.from());
            fails |= origin == null || origins.put(step.to(), origin) != null;
        }
    }

    /** The statement's steps, with the session's current schema for names that have none. */
    public static List<Step> steps(RenameTable rename, @Nullable String schema) {
        return rename.steps().stream()
                .map(step -> new Step(step.from().resolve(schema), step.to().resolve(schema)))
                .toList();
    }

    public TableName nameAfter(TableName table) {
        return origins.entrySet().stream()
                .filter(entry -> entry.getValue().equals(table))
                .map(Map.Entry::getKey)
                .findFirst()
                .orElse(table);
    }

    /** A name in the schema that comes or goes with the statement, if there is one. A swap has none. */
    public DdlIntent.@Nullable Witness witness(String schema) {
        return Stream.concat(before.stream(), origins.keySet().stream())
                .filter(name -> !fails
                        && name.schema().equalsIgnoreCase(schema)
                        && before.contains(name) != origins.containsKey(name))
                .map(name -> new DdlIntent.Witness(name.name(), origins.containsKey(name)))
                .findFirst()
                .orElse(null);
    }
}
