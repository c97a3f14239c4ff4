package io.coldgate.plan.catalog;

import io.coldgate.archive.dependents.StoredProgram;
import io.coldgate.sql.scan.DiagnosticItem;
import io.coldgate.sql.stored.CallerStateReads;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Finds the stored programs that may read what their caller's previous statement left. In {@code UPDATE t ...; RETURN
 * ROW_COUNT()} the count is the program's own, but in {@code RETURN ROW_COUNT()} alone it is inherited. This errs towards
 * yes: names count without their schema.
 */
public final class ProgramDiagnosticReads {
    private final Map<String, Set<DiagnosticItem>> byName = new HashMap<>();
    private final Map<String, Set<DiagnosticItem>> byTriggerTable = new HashMap<>();

    private final Set<String> triggerTables;
    private final Set<String> maybeIdleProcedures = new HashSet<>();

    public ProgramDiagnosticReads(List<StoredProgram> programs) {
        triggerTables = programs.stream()
                .flatMap(program -> Stream.ofNullable(program.table()))
                .map(table -> table.lowerCase().name())
                .collect(Collectors.toSet());
        programs.stream()
                .filter(program -> program.kind() == StoredProgram.Kind.PROCEDURE)
                .forEach(this::noteIfIdle);
        // One program may use another that comes later in the list.
        for (boolean grown = true; grown; ) {
            grown = false;
            for (StoredProgram program : programs) {
                CallerStateReads body = new CallerStateReads(program.body());
                if (isEmpty() && !body.readsDiagnostics()) {
                    continue;
                }
                Set<DiagnosticItem> inherited = body.inheritedReads(this::addThoseOf);
                if (program.kind() != StoredProgram.Kind.PROCEDURE) {
                    // Both servers clear the conditions before they run any other kind of program.
                    inherited.remove(DiagnosticItem.CONDITIONS);
                }
                if (!inherited.isEmpty() && program.kind() != StoredProgram.Kind.EVENT) {
                    grown |= (program.table() == null ? byName : byTriggerTable)
                            .computeIfAbsent(
                                    Objects.requireNonNullElse(program.table(), program.name())
                                            .lowerCase()
                                            .name(),
                                    unused -> EnumSet.noneOf(DiagnosticItem.class))
                            .addAll(inherited);
                }
            }
        }
    }

    private void noteIfIdle(StoredProgram procedure) {
        if (new CallerStateReads(procedure.body()).mayBeIdle()) {
            maybeIdleProcedures.add(procedure.name().lowerCase().name());
        }
    }

    /** Whether a procedure of this name may end without having run a statement that sets the row count. */
    public boolean mayBeIdle(String name) {
        return maybeIdleProcedures.contains(name.toLowerCase(Locale.ROOT));
    }

    public boolean isEmpty() {
        return byName.isEmpty() && byTriggerTable.isEmpty();
    }

    /** Whether a table of this name has a trigger, whose queries may change {@code FOUND_ROWS()}. */
    public boolean hasTriggerOn(String table) {
        return triggerTables.contains(table.toLowerCase(Locale.ROOT));
    }

    /** Adds what the views and routines of this name inherit, and for a write the triggers of a table of this name. */
    public void addThoseOf(String name, boolean writing, Set<DiagnosticItem> items) {
        String lower = name.toLowerCase(Locale.ROOT);
        items.addAll(byName.getOrDefault(lower, Set.of()));
        if (writing) {
            items.addAll(byTriggerTable.getOrDefault(lower, Set.of()));
        }
    }
}
