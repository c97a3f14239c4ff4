package io.coldgate.sql.stored;

import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.scan.DiagnosticItem;
import io.coldgate.sql.scan.TransactionState;
import io.coldgate.sql.tree.CompoundStatement.BlockStatement;
import io.coldgate.sql.tree.CompoundStatement.ConditionalBranch;
import io.coldgate.sql.tree.CompoundStatement.ConditionalStatement;
import io.coldgate.sql.tree.CompoundStatement.HandlerDeclaration;
import io.coldgate.sql.tree.CompoundStatement.JumpStatement;
import io.coldgate.sql.tree.CompoundStatement.LoopStatement;
import io.coldgate.sql.tree.CompoundStatement.ReturnStatement;
import io.coldgate.sql.tree.CompoundStatement.StatementList;
import io.coldgate.sql.tree.DiagnosticCommand.DiagnosticAssignment;
import io.coldgate.sql.tree.DiagnosticCommand.ShowConditions;
import io.coldgate.sql.tree.Dml;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.Variable;
import io.coldgate.sql.tree.Identifier;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Opaque;
import io.coldgate.sql.tree.PreparedCommand.Execute;
import io.coldgate.sql.tree.Query;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds what the body of a stored program may read of the state that its caller left on the session. It errs towards
 * yes: a read counts in strings and unknown syntax too, but only what is certainly a statement counts as setting a value.
 */
public final class CallerStateReads {
    /** What is known of the programs that a body may run. */
    public interface OtherPrograms {
        /** Adds what the views and routines of this name inherit, and for a write the triggers of such a table. */
        void addReadsOf(String name, boolean writing, Set<DiagnosticItem> items);
    }

    private static final Set<DiagnosticItem> SET_BY_WRITE = Set.of(DiagnosticItem.ROW_COUNT, DiagnosticItem.CONDITIONS);
    private static final Set<String> CONDITION_COUNTS = Set.of("warning_count", "error_count");

    /** No body reads a row count or a warning without one of these, so most bodies need not be parsed. */
    private static final List<String> DIAGNOSTIC_WORDS =
            List.of("row_count", "found_rows", "diagnostics", "warning", "error");

    private final String lowerCase;
    private final String body;
    private @Nullable ParsedProgram parsed;

    public CallerStateReads(String body) {
        this.body = body;
        this.lowerCase = body.toLowerCase(Locale.ROOT);
    }

    private ParsedProgram program() {
        if (parsed == null) {
            parsed = ParsedProgram.of(body);
        }
        return parsed;
    }

    /** Whether it may end without having run a statement that sets the row count. */
    public boolean mayBeIdle() {
        return program()
                .root()
                .all(Node.class, node -> node instanceof StatementList || node instanceof BlockStatement)
                .stream()
                .takeWhile(statement -> !mayBranch(statement))
                .allMatch(statement -> setBy(statement).isEmpty());
    }

    private static boolean mayBranch(Node statement) {
        return statement instanceof ConditionalStatement
                || statement instanceof LoopStatement
                || statement instanceof ReturnStatement
                || mayLeaveBlock(statement);
    }

    private static boolean mayLeaveBlock(Node statement) {
        return statement instanceof JumpStatement || statement instanceof HandlerDeclaration;
    }

    /** Whether it may read {@code @@autocommit} or {@code @@in_transaction}, as variables or from their table. */
    public boolean readsTransactionState() {
        return TransactionState.VARIABLES.stream().anyMatch(lowerCase::contains)
                && (new ProgramSummary(body).mayName(TransactionState.TABLE)
                        || readsVariable(program().root(), program().doubtfulText(), TransactionState.VARIABLES));
    }

    /** Whether its own text may read a row count or a warning, whoever set it. */
    public boolean readsDiagnostics() {
        return DIAGNOSTIC_WORDS.stream().anyMatch(lowerCase::contains)
                && !ownReads(program().root(), program().doubtfulText()).isEmpty();
    }

    /** What it may read before any of its own statements has set it. */
    public Set<DiagnosticItem> inheritedReads(OtherPrograms others) {
        Flow flow = new Flow(others);
        flow.read(new StatementList(new Span(0, 0), List.of()), program().doubtfulComments(), Set.of());
        flow.follow(program().root(), Set.of());
        return flow.inherited;
    }

    /** Follows the paths through a body. */
    private final class Flow {
        private final Set<DiagnosticItem> inherited = EnumSet.noneOf(DiagnosticItem.class);
        private final OtherPrograms others;

        Flow(OtherPrograms others) {
            this.others = others;
        }

        /** Given what every path to the node has set, returns what every path past it has. */
        Set<DiagnosticItem> follow(Node node, Set<DiagnosticItem> before) {
            if (node instanceof HandlerDeclaration handler) {
                // A handler runs after one of the program's own statements has raised a condition.
                follow(handler.statement(), union(before, SET_BY_WRITE));
                return before;
            } else if (node instanceof ConditionalStatement) {
                node.children().forEach(branch -> follow(branch, before));
                return before;
            } else if (node instanceof LoopStatement) {
                inOrder(node, before);
                return before;
            } else if (node instanceof BlockStatement) {
                Set<DiagnosticItem> after = inOrder(node, before);
                return node.anyMatch(CallerStateReads::mayLeaveBlock) ? before : after;
            } else if (node instanceof StatementList || node instanceof ConditionalBranch) {
                return inOrder(node, before);
            }
            read(node, program().doubtfulText(node), before);
            return union(before, setBy(node));
        }

        private Set<DiagnosticItem> inOrder(Node parent, Set<DiagnosticItem> before) {
            Set<DiagnosticItem> set = before;
            for (Node child : parent.children()) {
                set = follow(child, set);
            }
            return set;
        }

        void read(Node node, String doubtful, Set<DiagnosticItem> alreadySet) {
            Set<DiagnosticItem> read = ownReads(node, doubtful);
            boolean writing = node.has(Dml.class) || node.has(Execute.class);
            node.all(Identifier.class).forEach(object -> others.addReadsOf(object.name(), writing, read));
            for (Call call : node.all(Call.class)) {
                others.addReadsOf(call.name(), false, read);
            }
            // A routine in one of MariaDB's packages is known by the package's name, which stands where a schema does.
            Stream.concat(
                            node.all(Identifier.class).stream().flatMap(object -> Stream.ofNullable(object.schema())),
                            node.all(Call.class).stream().flatMap(call -> Stream.ofNullable(call.schema())))
                    .forEach(name -> others.addReadsOf(name, false, read));
            BodySearch.words(doubtful).forEach(word -> others.addReadsOf(word, true, read));
            read.removeAll(alreadySet);
            inherited.addAll(read);
        }
    }

    private static Set<DiagnosticItem> union(Set<DiagnosticItem> some, Set<DiagnosticItem> more) {
        return Stream.concat(some.stream(), more.stream()).collect(Collectors.toSet());
    }

    private Set<DiagnosticItem> setBy(Node statement) {
        if (statement instanceof Opaque || !program().isCertain(statement)) {
            return Set.of();
        } else if (statement instanceof Query) {
            return EnumSet.allOf(DiagnosticItem.class);
        }
        return statement instanceof Dml || statement instanceof Execute ? SET_BY_WRITE : Set.of();
    }

    private static Set<DiagnosticItem> ownReads(Node node, String doubtful) {
        Set<DiagnosticItem> read = EnumSet.noneOf(DiagnosticItem.class);
        List<String> items = node.all(DiagnosticAssignment.class).stream()
                .map(assignment -> assignment.item().word())
                .toList();
        if (calls(node, doubtful, "row_count")
                || items.contains("ROW_COUNT")
                || hasWords(doubtful, "diagnostics", "row_count")) {
            read.add(DiagnosticItem.ROW_COUNT);
        }
        if (calls(node, doubtful, "found_rows")) {
            read.add(DiagnosticItem.FOUND_ROWS);
        }
        if (items.stream().anyMatch(item -> !item.equals("ROW_COUNT"))
                || node.has(ShowConditions.class)
                || hasWords(doubtful, "diagnostics", "number", "condition")
                || hasWords(doubtful, "show", "warnings", "errors")
                || readsVariable(node, doubtful, CONDITION_COUNTS)) {
            read.add(DiagnosticItem.CONDITIONS);
        }
        return read;
    }

    private static boolean calls(Node node, String doubtful, String function) {
        return node.all(Call.class).stream().anyMatch(call -> call.name().equalsIgnoreCase(function))
                // A comment may come before the parenthesis.
                || (BodySearch.hasWord(doubtful, function)
                        && Stream.of("(", "/*", "--", "#")
                                .anyMatch(next -> BodySearch.hasPhrase(doubtful, function + next)));
    }

    private static boolean hasWords(String text, String first, String... anyOf) {
        return BodySearch.hasWord(text, first) && Stream.of(anyOf).anyMatch(word -> BodySearch.hasWord(text, word));
    }

    private static boolean readsVariable(Node node, String doubtful, Set<String> names) {
        return node.all(Variable.class).stream()
                        .anyMatch(variable -> variable.system()
                                && !"global".equals(variable.scope())
                                && names.contains(variable.name()))
                || (doubtful.contains("@@")
                        && Stream.of("@@", "@@session.", "@@local.")
                                .anyMatch(prefix -> names.stream()
                                        .anyMatch(name -> BodySearch.hasPhrase(doubtful, prefix + name))));
    }
}
