package io.coldgate.plan.catalog;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.dependents.StoredProgram;
import io.coldgate.core.table.TableName;
import io.coldgate.sql.scan.StatementSummary;
import io.coldgate.sql.stored.CallerStateReads;
import io.coldgate.sql.tree.Expression.Variable;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Finds the stored programs that may read {@code @@autocommit} or {@code @@in_transaction}, themselves or through another
 * program. This errs towards yes: a name counts in strings too.
 */
public final class TransactionStateReaders {
    /**
     * A way to run a reader.
     *
     * @param name in lower case
     * @param event INSERT, UPDATE or DELETE for a write to the table or view; null for any use of the view or routine
     */
    private record Entry(TableName name, @Nullable String event) {}

    private final Map<Entry, StoredProgram> readers = new HashMap<>();
    private final Map<String, StoredProgram> byName = new HashMap<>();

    public TransactionStateReaders(List<StoredProgram> programs) {
        Deque<Entry> pending = new ArrayDeque<>();
        programs.stream()
                .filter(program -> new CallerStateReads(program.body()).readsTransactionState())
                .forEach(program -> add(entryOf(program), program, pending));
        while (!pending.isEmpty()) {
            Entry entry = pending.pop();
            StoredProgram reader = requireNonNull(readers.get(entry));
            String event = entry.event();
            for (StoredProgram program : programs) {
                if (!program.mentions(entry.name())) {
                    continue;
                }
                if (program.kind() == StoredProgram.Kind.VIEW) {
                    add(new Entry(program.name().lowerCase(), event), reader, pending);
                } else if (event == null || program.mayWrite(event)) {
                    add(entryOf(program), reader, pending);
                }
            }
        }
    }

    /** Whether it is the session's {@code @@autocommit} or {@code @@in_transaction}. */
    public static boolean isTransactionState(Variable variable) {
        return variable.system()
                && !"global".equals(variable.scope())
                && (variable.name().equals("autocommit") || variable.name().equals("in_transaction"));
    }

    /** Null for an event, which no statement runs. */
    private static @Nullable Entry entryOf(StoredProgram program) {
        TableName table = program.table();
        return table != null
                ? new Entry(table.lowerCase(), program.event())
                : program.usedByName() ? new Entry(program.name().lowerCase(), null) : null;
    }

    private void add(@Nullable Entry entry, StoredProgram reader, Deque<Entry> pending) {
        if (entry != null && readers.putIfAbsent(entry, reader) == null) {
            pending.push(entry);
            if (entry.event() == null) {
                byName.put(entry.name().name(), reader);
            }
        }
    }

    /** Whether a statement may read the variables: in its own text, or in a view or routine. */
    public boolean mayBeReadBy(StatementSummary statement) {
        return statement.readsTransactionState()
                || statement.tablesAndCalls().anyMatch(used -> behind(used.name()) != null);
    }

    /** A reader that a view or routine of this name, in any schema, leads to. */
    public @Nullable StoredProgram behind(String name) {
        return byName.get(name.toLowerCase(Locale.ROOT));
    }

    /** A reader that an INSERT, UPDATE or DELETE on this table or view leads to. */
    public @Nullable StoredProgram firedBy(TableName table, String event) {
        return readers.get(new Entry(table.lowerCase(), event));
    }
}
