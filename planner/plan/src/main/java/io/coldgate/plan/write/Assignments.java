package io.coldgate.plan.write;

import io.coldgate.core.table.LiveTable;
import io.coldgate.sql.function.FunctionRegistry;
import io.coldgate.sql.function.SqlFunction;
import io.coldgate.sql.function.SqlFunction.ArgumentUse;
import io.coldgate.sql.function.SqlFunction.Trait;
import io.coldgate.sql.tree.Dml.Assignment;
import io.coldgate.sql.tree.Dml.Insert;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Identifier;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Opaque;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Tells where the values in the SET list of an UPDATE, or of ON DUPLICATE KEY UPDATE, come from. */
public final class Assignments {
    private final WriteStatement write;
    private final @Nullable Insert insert;

    public Assignments(WriteStatement write) {
        this.write = write;
        this.insert = write.insert();
    }

    /** Those that may change their column. */
    public List<Assignment> changing() {
        return write.assignments().stream().filter(each -> !keeps(each)).toList();
    }

    /** Whether it leaves its column as it was: {@code c = c}, or {@code c = LAST_INSERT_ID(c)}. */
    public boolean keeps(Assignment assignment) {
        return keeps(assignment.target(), assignment.value());
    }

    /** Whether it takes the value that was to be inserted: {@code c = VALUES(c)}, or {@code c = new.c}. */
    public boolean copies(Assignment assignment, LiveTable table) {
        return copies(assignment.target(), assignment.value(), table);
    }

    /** Whether it does one or the other for each row, as {@code c = COALESCE(VALUES(c), c)} does. */
    public boolean keepsOrCopies(Assignment assignment, LiveTable table) {
        return keepsOrCopies(assignment.target(), assignment.value(), table);
    }

    /** Whether its value may use the new value of a column that an earlier assignment sets. */
    public boolean seesEarlier(Assignment later) {
        return write.assignments().stream()
                .takeWhile(earlier -> !earlier.contains(later))
                .anyMatch(earlier -> mentions(later.value(), earlier.target().name()));
    }

    /** Whether the node names a column of this name, in any table. */
    public static boolean mentions(Node node, String column) {
        return node.anyMatch(each -> isColumn(each, column));
    }

    /** Whether the node is a call of {@code VALUES()}, which MariaDB also spells {@code VALUE()}. */
    public static boolean readsInsertedValue(Node node) {
        return node instanceof Call call && call.is("VALUES", "VALUE");
    }

    private boolean keeps(ColumnRef target, Expression value) {
        Expression bare = value.unwrapped();
        if (bare instanceof Call call
                && call.is("LAST_INSERT_ID")
                && call.arguments().size() == 1) {
            bare = call.arguments().get(0).unwrapped();
        }
        if (!(bare instanceof ColumnRef column) || !isColumn(column, target.name())) {
            return false;
        }
        if (insert == null) {
            return isOf(column, target.schema(), target.table());
        }
        Identifier table = insert.table().name();
        return column.table() == null || isOf(column, table.schema(), table.name());
    }

    private static boolean isOf(ColumnRef column, @Nullable String schema, @Nullable String table) {
        return Objects.equals(column.table(), table)
                && (schema == null || column.schema() == null || schema.equals(column.schema()));
    }

    private boolean copies(ColumnRef target, Expression value, LiveTable table) {
        Expression bare = value.unwrapped();
        if (bare instanceof Call call && readsInsertedValue(call)) {
            return call.arguments().size() == 1 && isColumn(call.arguments().get(0), target.name());
        }
        if (insert == null
                || !(bare instanceof ColumnRef column)
                || column.table() == null
                || !column.table().equalsIgnoreCase(insert.rowAlias())) {
            return false;
        }
        // In VALUES (...) AS new (a, b), the names stand for the inserted columns by position.
        List<String> aliases = insert.aliasColumns();
        List<String> inserted = write.insertedColumns(table);
        return aliases.isEmpty()
                ? isColumn(column, target.name())
                : IntStream.range(0, Math.min(aliases.size(), inserted.size()))
                        .anyMatch(i -> isColumn(column, aliases.get(i)) && isColumn(target, inserted.get(i)));
    }

    private boolean keepsOrCopies(ColumnRef target, Expression value, LiveTable table) {
        if (keeps(target, value) || copies(target, value, table)) {
            return true;
        }
        if (!(value.unwrapped() instanceof Call call)) {
            return false;
        }
        SqlFunction function = FunctionRegistry.find(call);
        return function != null
                && function.has(Trait.PICKS_ARGUMENT)
                && !call.arguments().stream().allMatch(Opaque.class::isInstance)
                && IntStream.range(0, call.arguments().size())
                        .filter(i -> function.useOf(i) != ArgumentUse.NUMBER)
                        .allMatch(i -> keepsOrCopies(target, call.arguments().get(i), table));
    }

    private static boolean isColumn(Node node, String name) {
        return node instanceof ColumnRef column && column.name().equalsIgnoreCase(name);
    }
}
