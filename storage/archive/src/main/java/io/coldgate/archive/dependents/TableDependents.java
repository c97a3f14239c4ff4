package io.coldgate.archive.dependents;

import static java.util.Objects.requireNonNull;

import io.coldgate.core.table.TableName;
import io.coldgate.sql.stored.ViewAliases;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;

/** Everything that can reach one table's rows without naming the table. Names are kept in lower case. */
public final class TableDependents {
    /**
     * Writes to another table or view that can reach the rows.
     *
     * @param events which of INSERT, UPDATE and DELETE
     * @param columns the columns whose UPDATE matters; empty if any does
     * @param through the trigger or foreign key, for messages
     * @param parent whether the target is itself the table that a foreign key points at
     */
    public record WritePath(
            TableName target, Set<String> events, Set<String> columns, String through, boolean parent) {}

    private final ServerObjects objects;
    private final TableName table;
    private final Set<TableName> trusted;
    private final Set<StoredProgram> programs = new LinkedHashSet<>();
    private final Set<ServerObjects.ForeignKey> keys = new LinkedHashSet<>();
    private final Set<WritePath> writePaths = new LinkedHashSet<>();

    /** @param trusted programs whose dynamic SQL is taken not to reach the table */
    public TableDependents(ServerObjects objects, TableName table, Set<TableName> trusted) {
        this.trusted = trusted.stream().map(TableName::lowerCase).collect(Collectors.toSet());
        this.objects = objects;
        this.table = table;
        addParents(table.lowerCase(), new HashSet<>());
        int known = -1;
        while (known < programs.size() + writePaths.size()) {
            known = programs.size() + writePaths.size();
            objects.programs().forEach(this::consider);
        }
    }

    private void addParents(TableName child, Set<TableName> seen) {
        if (!seen.add(child)) {
            return;
        }
        for (ServerObjects.ForeignKey key : objects.foreignKeys()) {
            if (key.child().lowerCase().equals(child) && (key.cascades() || child.equals(table.lowerCase()))) {
                keys.add(key);
                writePaths.add(new WritePath(
                        key.parent().lowerCase(),
                        Set.of("UPDATE", "DELETE"),
                        changesImplicitly(key)
                                ? Set.of()
                                : key.parentColumns().stream()
                                        .map(column -> column.toLowerCase(Locale.ROOT))
                                        .collect(Collectors.toSet()),
                        "foreign key " + key.name(),
                        true));
                addParents(key.parent().lowerCase(), seen);
            }
        }
    }

    /** Whether an UPDATE can change the referenced columns without naming them. */
    private boolean changesImplicitly(ServerObjects.ForeignKey key) {
        return key.computed()
                || objects.programs().stream()
                        .anyMatch(trigger -> key.parent().equals(trigger.table())
                                && "UPDATE".equals(trigger.event())
                                && key.parentColumns().stream().anyMatch(trigger::sets));
    }

    /** The columns, and the names that a view gives them. */
    private static Set<String> shownAs(StoredProgram view, Set<String> columns) {
        Set<String> names = new HashSet<>(columns);
        names.addAll(ViewAliases.of(view.body(), columns));
        return names;
    }

    private void consider(StoredProgram program) {
        boolean view = program.kind() == StoredProgram.Kind.VIEW;
        List<WritePath> paths = writePaths.stream()
                .filter(path -> program.mentions(path.target()))
                .toList();
        if (view) {
            paths.forEach(path -> writePaths.add(new WritePath(
                    program.name().lowerCase(),
                    path.events(),
                    shownAs(program, path.columns()),
                    path.through(),
                    false)));
        }
        boolean reaches = program.mentions(table)
                || (program.body().isEmpty() && program.name().schema().equalsIgnoreCase(table.schema()))
                || (program.dynamic() && !trusted.contains(program.name().lowerCase()))
                || programs.stream().anyMatch(known -> known.usedByName() && program.mentions(known.name()))
                || (!view
                        && paths.stream()
                                .anyMatch(path -> path.events().stream().anyMatch(program::mayWrite)));
        if (reaches && programs.add(program) && program.table() != null) {
            writePaths.add(new WritePath(
                    program.table().lowerCase(),
                    Set.of(requireNonNull(program.event())),
                    Set.of(),
                    program.toString(),
                    false));
        }
    }

    /** The views, routines, triggers and events that may read or write the table. */
    public Set<StoredProgram> programs() {
        return programs;
    }

    public Set<WritePath> writePaths() {
        return writePaths;
    }

    /** The table's own foreign keys, and those whose cascades can reach its parents. */
    public Set<ServerObjects.ForeignKey> keys() {
        return keys;
    }
}
