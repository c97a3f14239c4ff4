package io.coldgate.plan.resolve;

import static java.util.Objects.requireNonNull;

import io.coldgate.core.table.Column;
import io.coldgate.plan.bind.Binding;
import io.coldgate.plan.bind.NameBinder;
import io.coldgate.plan.bind.OutputColumn;
import io.coldgate.plan.bind.TableColumn;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryExpression;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Node;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Follows a name through aliases and derived tables to the archived column, if any, whose values it has. */
public final class ColumnResolver {
    /**
     * A column of one use of an archived table.
     *
     * @param filterable whether a condition on the name may be applied to the table's rows
     * @param extremeOf the block that took MIN or MAX of this ENUM or SET, if one did
     */
    public record Origin(
            TableRef table,
            Column column,
            boolean filterable,
            @Nullable QueryBlock extremeOf) {
        public Origin extremeIn(QueryBlock block) {
            return new Origin(table, column, false, block);
        }

        /** Whether it is an ENUM or SET. */
        public boolean isListed() {
            return !column.type().members().isEmpty();
        }

        private Origin unfilterable() {
            return new Origin(table, column, false, extremeOf);
        }
    }

    private final QueryStructure structure;
    private final Statement sql;
    private final NameBinder names;

    /** The derived columns that are being followed. On MariaDB, CTEs can read each other. */
    private final Set<TableColumn> following = new HashSet<>();

    ColumnResolver(QueryStructure structure, NameBinder names) {
        this.structure = structure;
        this.sql = structure.sql();
        this.names = names;
    }

    /** Each name in the node that stands for an archived column, in the order of the text. */
    public Map<ColumnRef, Origin> uses(Node node) {
        Map<ColumnRef, Origin> uses = new LinkedHashMap<>();
        for (ColumnRef name : node.all(ColumnRef.class)) {
            Origin origin = resolve(name);
            if (origin != null) {
                uses.put(name, origin);
            }
        }
        return uses;
    }

    /** Null unless the expression is a name, perhaps in parentheses, that stands for an archived column. */
    public @Nullable Origin resolve(Expression expression) {
        Binding binding = expression.unwrapped() instanceof ColumnRef name ? names.bind(name) : null;
        return binding == null ? null : originOf(binding);
    }

    /** As {@link #resolve}, and also for MIN or MAX of an ENUM or SET, which can keep the column's type. */
    public @Nullable Origin originOrExtreme(Expression expression) {
        if (expression.unwrapped() instanceof Call call
                && call.is("MIN", "MAX")
                && call.window() == null
                && call.arguments().size() == 1) {
            Origin origin = resolve(call.arguments().get(0));
            return origin != null && origin.isListed()
                    ? origin.extremeIn(requireNonNull(structure.blockOf(call)))
                    : null;
        }
        return resolve(expression);
    }

    /** Null unless the column has the values of an archived one. */
    public @Nullable Origin originOf(Binding binding) {
        if (binding instanceof OutputColumn output) {
            return output.starred() != null
                    ? originOf(output.starred())
                    : originOrExtreme(output.item().expression());
        }
        TableColumn column = (TableColumn) binding;
        Origin origin =
                column.archived() != null ? new Origin(column.table(), column.archived(), true, null) : inQuery(column);
        return origin != null && column.shared() ? origin.unfilterable() : origin;
    }

    private @Nullable Origin inQuery(TableColumn column) {
        QueryExpression query = column.table().query();
        if (query == null
                || query.blocks().isEmpty()
                || query.node().contains(column.table().node())
                || !following.add(column)) {
            return null;
        }
        QueryBlock block = query.blocks().get(0);
        List<OutputColumn> outputs = names.tables().outputs(block);
        Origin origin = column.position() < outputs.size() ? originOf(outputs.get(column.position())) : null;
        following.remove(column);
        if (origin == null) {
            return null;
        }
        // A UNION makes plain strings of its columns on the server too, except a recursive one on MariaDB.
        if (query.blocks().size() > 1
                || (origin.extremeOf() == null && EnumPropagation.leavesLabel(sql, block, origin))) {
            return sql.dialect().version().mariaDb() && query.isRecursive() ? origin.unfilterable() : null;
        }
        return keepsValue(block, origin) ? origin : origin.unfilterable();
    }

    /** Whether every row that the block folds into one has the output's value in this column. */
    private boolean keepsValue(QueryBlock block, Origin origin) {
        return !block.aggregates()
                || block.select().groupBy().stream().anyMatch(key -> {
                    OutputColumn output = names.outputAt(key.expression(), block);
                    return origin.equals(output != null ? originOf(output) : resolve(key.expression()));
                });
    }

    /** The table's columns that are an archived ENUM or SET, by the names that it gives them. */
    public Map<String, Origin> listed(TableRef table) {
        Map<String, Origin> listed = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        for (TableColumn column : names.tables().of(table)) {
            Origin origin = originOf(column);
            if (origin != null && origin.isListed()) {
                listed.put(column.name(), origin);
            }
        }
        return listed;
    }
}
