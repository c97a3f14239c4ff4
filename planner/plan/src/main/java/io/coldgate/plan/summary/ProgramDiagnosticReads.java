package io.coldgate.plan.summary;

import io.coldgate.archive.dependents.StoredProgram;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Finds the stored programs that may read what their caller's previous statement left. In {@code UPDATE t ...; RETURN
 * ROW_COUNT()} the count is the program's own, but in {@code RETURN ROW_COUNT()} alone it is inherited. This errs towards
 * yes: names count without their schema, and in strings and comments too. The bodies are searched as plain text,
 * because a string may hold dynamic SQL, and where a string ends depends on the sql_mode that the program was created under.
 */
public final class ProgramDiagnosticReads {
    private static final String GAP = "(?:\\s++|/\\*.*?\\*/|(?:--\\s|#)[^\\n]*+)*+";
    private static final Pattern WORD = Pattern.compile("(?U)[\\w$]++");
    private static final Map<DiagnosticItem, Pattern> READS = Map.of(
            DiagnosticItem.ROW_COUNT,
                    Pattern.compile("(?s)\\brow_count`?" + GAP + "\\(|\\bdiagnostics\\b.*=" + GAP + "row_count\\b"),
            DiagnosticItem.FOUND_ROWS, Pattern.compile("(?s)\\bfound_rows`?" + GAP + "\\("),
            DiagnosticItem.CONDITIONS,
                    Pattern.compile(
                            "(?s)\\bdiagnostics\\b.*\\b(?:number|condition)\\b|\\bshow\\b.*\\b(?:warnings|errors)\\b|@@[\\w.]*(?:warning|error)_count\\b"));
    private static final Pattern BRANCH_END = Pattern.compile("(?s)" + GAP + "(?:end|else|elseif|when)\\b");
    private static final Pattern BRANCH_START = Pattern.compile("\\b(?:then|do|loop|repeat|handler)\\b");
    private static final Pattern HANDLER = Pattern.compile("(?s)\\bhandler\\s++for\\b(.*?\\bbegin\\b)?");
    private static final Pattern SETTER = Pattern.compile("(?s)(?:^|\\b(?:begin|then|else|do|loop|repeat)\\b)" + GAP
            + "(insert|update|delete|replace|select|execute)\\b(?!\\()");
    private static final Pattern EMPTY_BODY = Pattern.compile("(?s)" + GAP + "begin" + GAP + "end" + GAP);

    private final Map<String, Set<DiagnosticItem>> byName = new HashMap<>();
    private final Map<String, Set<DiagnosticItem>> byTriggerTable = new HashMap<>();

    private final Set<String> triggerTables;
    private final Set<String> emptyProcedures = new HashSet<>();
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
                Set<DiagnosticItem> inherited = inheritedBy(program.body().toLowerCase(Locale.ROOT));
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
        String body = procedure.body().toLowerCase(Locale.ROOT);
        String name = procedure.name().lowerCase().name();
        if (EMPTY_BODY.matcher(body).matches()) {
            emptyProcedures.add(name);
        }
        if (Stream.of(body.split(";", -1))
                .takeWhile(statement -> !BRANCH_START.matcher(statement).find())
                .noneMatch(statement -> SETTER.matcher(statement).find())) {
            maybeIdleProcedures.add(name);
        }
    }

    /** Whether a procedure of this name has no statement. */
    public boolean isEmptyProcedure(String name) {
        return emptyProcedures.contains(name.toLowerCase(Locale.ROOT));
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

    private Set<DiagnosticItem> inheritedBy(String body) {
        Set<DiagnosticItem> inherited = EnumSet.noneOf(DiagnosticItem.class);
        if (isEmpty()
                && READS.values().stream().noneMatch(read -> read.matcher(body).find())) {
            return inherited;
        }
        Set<DiagnosticItem> setOnEveryPath = EnumSet.noneOf(DiagnosticItem.class);
        Set<DiagnosticItem> setHere = EnumSet.noneOf(DiagnosticItem.class);
        boolean branched = false;
        for (String statement : body.split(";", -1)) {
            if (BRANCH_END.matcher(statement).lookingAt()) {
                setHere = EnumSet.copyOf(setOnEveryPath);
            }
            branched |= BRANCH_START.matcher(statement).find();
            Matcher handler = HANDLER.matcher(statement);
            if (handler.find()) {
                // A handler runs after one of the program's own statements has raised a condition.
                if (handler.group(1) != null) {
                    setHere.addAll(Set.of(DiagnosticItem.ROW_COUNT, DiagnosticItem.CONDITIONS));
                }
                readBy(statement, true).stream()
                        .filter(DiagnosticItem.FOUND_ROWS::equals)
                        .forEach(inherited::add);
                continue;
            }
            Matcher setter = SETTER.matcher(statement);
            String verb = setter.find() ? setter.group(1) : "";
            Set<DiagnosticItem> read = readBy(statement, !verb.isEmpty() && !verb.equals("select"));
            read.removeAll(setHere);
            inherited.addAll(read);
            if (!verb.isEmpty()) {
                setHere.addAll(
                        verb.equals("select")
                                ? EnumSet.allOf(DiagnosticItem.class)
                                : Set.of(DiagnosticItem.ROW_COUNT, DiagnosticItem.CONDITIONS));
                if (!branched) {
                    setOnEveryPath.addAll(setHere);
                }
            }
        }
        return inherited;
    }

    private Set<DiagnosticItem> readBy(String statement, boolean writing) {
        Set<DiagnosticItem> read = EnumSet.noneOf(DiagnosticItem.class);
        READS.forEach((item, pattern) -> {
            if (pattern.matcher(statement).find()) {
                read.add(item);
            }
        });
        WORD.matcher(statement).results().forEach(word -> addThoseOf(word.group(), writing, read));
        return read;
    }
}
