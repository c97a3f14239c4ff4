package io.coldgate.sql.stored;

import io.coldgate.core.mysql.Sql;
import io.coldgate.core.table.TableName;
import io.coldgate.sql.tree.CompoundStatement.CallStatement;
import io.coldgate.sql.tree.DiagnosticCommand.DiagnosticAssignment;
import io.coldgate.sql.tree.Dml.Assignment;
import io.coldgate.sql.tree.Dml.Delete;
import io.coldgate.sql.tree.Dml.Insert;
import io.coldgate.sql.tree.Dml.Update;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Identifier;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Opaque;
import io.coldgate.sql.tree.PreparedCommand;
import io.coldgate.sql.tree.Query.Into;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;

/**
 * What the body of a view, routine, trigger or event may do. Each answer errs towards yes. It keeps no tree, since a
 * server may have thousands of programs.
 */
public final class ProgramSummary {
    private static final List<String> WRITES = List.of("INSERT", "UPDATE", "DELETE");

    private final Set<String> names = ignoringCase();
    private final Set<TableName> qualifiedTables = new HashSet<>();
    private final Set<String> quotedFunctions = ignoringCase();
    private final Set<String> writes = new HashSet<>();
    private final Set<String> newColumnsSet = ignoringCase();
    private final String doubtful;
    private boolean dynamic;

    public ProgramSummary(String body) {
        ParsedProgram program = ParsedProgram.of(body);
        doubtful = program.doubtfulText().toLowerCase(Locale.ROOT);
        for (Node node : program.root().all(Node.class)) {
            noteNames(node);
            noteWrites(node);
            for (Expression target : targets(node)) {
                if (target.unwrapped() instanceof ColumnRef column && "NEW".equalsIgnoreCase(column.table())) {
                    newColumnsSet.add(column.name());
                }
            }
            dynamic |= node instanceof PreparedCommand;
        }
        dynamic |= BodySearch.hasWord(doubtful, "PREPARE") || BodySearch.hasWord(doubtful, "EXECUTE");
        boolean replaces = BodySearch.hasWord(doubtful, "REPLACE");
        WRITES.stream()
                .filter(verb -> replaces || BodySearch.hasWord(doubtful, verb))
                .forEach(writes::add);
    }

    private static Set<String> ignoringCase() {
        return new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    }

    private void noteNames(Node node) {
        if (node instanceof Identifier object) {
            names.add(object.name());
            if (object.schema() != null) {
                names.add(object.schema());
                qualifiedTables.add(new TableName(object.schema(), object.name()).lowerCase());
            }
        } else if (node instanceof Call call) {
            names.add(call.name());
            if (call.schema() != null) {
                names.add(call.schema());
            }
            if (call.quoted()) {
                quotedFunctions.add(call.name());
            }
        }
    }

    private void noteWrites(Node node) {
        if (node instanceof Insert insert) {
            writes.addAll(insert.replace() ? WRITES : List.of("INSERT"));
            if (!insert.onDuplicate().isEmpty()) {
                writes.add("UPDATE");
            }
        } else if (node instanceof Update) {
            writes.add("UPDATE");
        } else if (node instanceof Delete) {
            writes.add("DELETE");
        }
    }

    /** What the node may assign to. Any argument of a procedure may be an OUT parameter. */
    private static List<? extends Expression> targets(Node node) {
        if (node instanceof Assignment assignment) {
            return List.of(assignment.target());
        } else if (node instanceof Into into) {
            return into.targets();
        } else if (node instanceof CallStatement call) {
            return call.arguments();
        } else if (node instanceof DiagnosticAssignment assignment) {
            return List.of(assignment.target());
        }
        return node instanceof Opaque ? node.all(ColumnRef.class) : List.of();
    }

    /** Whether it may use a schema, table, view or routine of this name. */
    public boolean mayName(String name) {
        return names.contains(name) || BodySearch.hasWord(doubtful, name);
    }

    /**
     * For a view's query: whether it may use a table, view or function. The server stores it with every name quoted and
     * every table qualified, but a function of the view's own schema may not be qualified.
     */
    public boolean viewMayUse(TableName object) {
        TableName wanted = object.lowerCase();
        return qualifiedTables.contains(wanted)
                || quotedFunctions.contains(wanted.name())
                || doubtful.contains(wanted.sql())
                || doubtful.contains(Sql.name(wanted.name()) + "(");
    }

    /** Whether it may run a statement that fires the triggers for INSERT, UPDATE or DELETE. */
    public boolean mayWrite(String event) {
        return writes.contains(event);
    }

    /** Whether it may build statements at run time. */
    public boolean mayBuildSql() {
        return dynamic;
    }

    /** Whether a trigger may set a column of the new row: by SET, by INTO, or as a procedure's argument. */
    public boolean maySetNew(String column) {
        return newColumnsSet.contains(column)
                || (BodySearch.hasWord(doubtful, column) && BodySearch.hasPhrase(doubtful, "NEW." + column));
    }
}
