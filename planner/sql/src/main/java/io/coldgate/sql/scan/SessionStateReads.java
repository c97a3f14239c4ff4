package io.coldgate.sql.scan;

import java.util.EnumSet;
import java.util.Locale;
import java.util.Set;

/**
 * Finds what the body of a stored program may read of the state that its caller left on the session. It errs towards
 * yes. A read counts anywhere, even in a string or comment, because a string may hold dynamic SQL and where it ends is
 * not always known. Only what is certainly a statement counts as setting a value.
 */
public final class SessionStateReads {
    /** What is known of the programs that a body may run. */
    public interface OtherPrograms {
        /** Adds what the views and routines of this name inherit, and for a write the triggers of such a table. */
        void addReadsOf(String name, boolean writing, Set<DiagnosticItem> items);
    }

    private static final Set<DiagnosticItem> SET_BY_WRITE = Set.of(DiagnosticItem.ROW_COUNT, DiagnosticItem.CONDITIONS);

    private final String body;

    public SessionStateReads(String text) {
        this.body = text.toLowerCase(Locale.ROOT);
    }

    /** Whether it may end without having run a statement that sets the row count. */
    public boolean mayBeIdle() {
        return ProgramStatement.split(body).stream()
                .takeWhile(statement -> !statement.mayStartBranch())
                .allMatch(statement -> statement.verb().isEmpty());
    }

    /** Whether it may read {@code @@autocommit} or {@code @@in_transaction}, as variables or from their table. */
    public boolean readsTransactionState() {
        return TransactionState.VARIABLES.stream().anyMatch(body::contains)
                && (body.contains(TransactionState.TABLE)
                        || new ProgramWords(body).hasSessionVariable(TransactionState.VARIABLES));
    }

    /** Whether its own text may read a row count or a warning, whoever set it. */
    public boolean readsDiagnostics() {
        return !ownReads(new ProgramWords(body)).isEmpty();
    }

    /** What it may read before any of its own statements has set it. */
    public Set<DiagnosticItem> inheritedReads(OtherPrograms others) {
        Set<DiagnosticItem> inherited = EnumSet.noneOf(DiagnosticItem.class);
        Set<DiagnosticItem> setOnEveryPath = EnumSet.noneOf(DiagnosticItem.class);
        Set<DiagnosticItem> setHere = EnumSet.noneOf(DiagnosticItem.class);
        boolean branched = false;
        for (ProgramStatement statement : ProgramStatement.split(body)) {
            if (statement.mayEndBranch()) {
                setHere = EnumSet.copyOf(setOnEveryPath);
            }
            branched |= statement.mayStartBranch();
            if (statement.declaresHandler()) {
                // A handler runs after one of the program's own statements has raised a condition.
                if (statement.opensHandlerBlock()) {
                    setHere.addAll(SET_BY_WRITE);
                }
                if (readBy(statement, others, true).contains(DiagnosticItem.FOUND_ROWS)) {
                    inherited.add(DiagnosticItem.FOUND_ROWS);
                }
                continue;
            }
            String verb = statement.verb();
            boolean query = verb.equals("SELECT");
            Set<DiagnosticItem> read =
                    readBy(statement, others, statement.isUncertain() || (!verb.isEmpty() && !query));
            read.removeAll(setHere);
            inherited.addAll(read);
            if (!verb.isEmpty()) {
                setHere.addAll(query ? EnumSet.allOf(DiagnosticItem.class) : SET_BY_WRITE);
                if (!branched) {
                    setOnEveryPath.addAll(setHere);
                }
            }
        }
        return inherited;
    }

    private static Set<DiagnosticItem> readBy(ProgramStatement statement, OtherPrograms others, boolean writing) {
        ProgramWords words = new ProgramWords(statement.text());
        Set<DiagnosticItem> read = ownReads(words);
        words.all().forEach(word -> others.addReadsOf(word, writing, read));
        return read;
    }

    private static Set<DiagnosticItem> ownReads(ProgramWords words) {
        Set<DiagnosticItem> read = EnumSet.noneOf(DiagnosticItem.class);
        if (words.mayCall("row_count") || words.hasInOrder("diagnostics", "row_count")) {
            read.add(DiagnosticItem.ROW_COUNT);
        }
        if (words.mayCall("found_rows")) {
            read.add(DiagnosticItem.FOUND_ROWS);
        }
        if (words.hasInOrder("diagnostics", "number", "condition")
                || words.hasInOrder("show", "warnings", "errors")
                || words.hasSessionVariable(Set.of("warning_count", "error_count"))) {
            read.add(DiagnosticItem.CONDITIONS);
        }
        return read;
    }
}
