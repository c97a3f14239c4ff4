package io.coldgate.sql.scan;

import java.util.EnumSet;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Searches the body of a stored program for the words that read what its caller left on the session. It errs towards yes.
 * The body is searched as plain text, because a string may hold dynamic SQL, and because where a string ends depends on the
 * sql_mode that the program was created under.
 */
public final class SessionStateReads {
    /** What is known of the programs that a body may run. */
    public interface OtherPrograms {
        /** Adds what the views and routines of this name inherit, and for a write the triggers of such a table. */
        void addReadsOf(String name, boolean writing, Set<DiagnosticItem> items);
    }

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
    private static final Pattern TRANSACTION_STATE =
            Pattern.compile("@@((session|local)\\.)?`?(autocommit|in_transaction)\\b");

    private final String body;

    public SessionStateReads(String text) {
        this.body = text.toLowerCase(Locale.ROOT);
    }

    /** Whether it has no statement. */
    public boolean isEmpty() {
        return EMPTY_BODY.matcher(body).matches();
    }

    /** Whether it may end without having run a statement that sets the row count. */
    public boolean mayBeIdle() {
        return Stream.of(body.split(";", -1))
                .takeWhile(statement -> !BRANCH_START.matcher(statement).find())
                .noneMatch(statement -> SETTER.matcher(statement).find());
    }

    /** Whether it may read {@code @@autocommit} or {@code @@in_transaction}, as variables or from their table. */
    public boolean readsTransactionState() {
        return TRANSACTION_STATE.matcher(body).find()
                || (body.contains(TransactionState.TABLE)
                        && TransactionState.VARIABLES.stream().anyMatch(body::contains));
    }

    /** Whether its own text may read a row count or a warning, whoever set it. */
    public boolean readsDiagnostics() {
        return READS.values().stream().anyMatch(read -> read.matcher(body).find());
    }

    /** What it may read before any of its own statements has set it. */
    public Set<DiagnosticItem> inheritedReads(OtherPrograms others) {
        Set<DiagnosticItem> inherited = EnumSet.noneOf(DiagnosticItem.class);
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
                readBy(statement, others, true).stream()
                        .filter(DiagnosticItem.FOUND_ROWS::equals)
                        .forEach(inherited::add);
                continue;
            }
            Matcher setter = SETTER.matcher(statement);
            String verb = setter.find() ? setter.group(1) : "";
            Set<DiagnosticItem> read = readBy(statement, others, !verb.isEmpty() && !verb.equals("select"));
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

    private static Set<DiagnosticItem> readBy(String statement, OtherPrograms others, boolean writing) {
        Set<DiagnosticItem> read = EnumSet.noneOf(DiagnosticItem.class);
        READS.forEach((item, pattern) -> {
            if (pattern.matcher(statement).find()) {
                read.add(item);
            }
        });
        WORD.matcher(statement).results().forEach(word -> others.addReadsOf(word.group(), writing, read));
        return read;
    }
}
