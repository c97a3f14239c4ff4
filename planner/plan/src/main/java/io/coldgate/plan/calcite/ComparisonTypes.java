package io.coldgate.plan.calcite;

import io.coldgate.core.table.Column;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.plan.bind.Binding;
import io.coldgate.plan.bind.NameBinder;
import io.coldgate.plan.bind.OutputColumn;
import io.coldgate.plan.bind.TableColumn;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryExpression;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Query.ValuesQuery;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Tells where a comparison with a constant means the same for one column as for another. */
final class ComparisonTypes {
    /**
     * What decides how a column compares.
     *
     * @param detail a collation or a scale. Null if it is not known, as for a table that is not archived.
     */
    private record Type(TypeFamily family, @Nullable String detail) {}

    private record QueryColumn(QueryExpression query, int position) {}

    private final NameBinder names;
    private final Map<QueryColumn, Optional<Type>> queryColumns = new HashMap<>();

    ComparisonTypes(NameBinder names) {
        this.names = names;
    }

    /** Whether equal values of the two columns compare alike with any constant. */
    boolean areInterchangeable(@Nullable Binding one, @Nullable Binding other) {
        Type type = of(one);
        return type != null && type.detail() != null && type.equals(of(other));
    }

    /** Whether a column of a UNION compares as it does in each of the blocks. */
    boolean keepsType(QueryExpression query, int position) {
        return of(query, position) != null;
    }

    /** Null for anything but a table's column, perhaps through derived tables. */
    private @Nullable Type of(@Nullable Binding binding) {
        if (binding instanceof OutputColumn output) {
            return output.starred() != null
                    ? of(output.starred())
                    : output.item().expression().unwrapped() instanceof ColumnRef name ? of(names.bind(name)) : null;
        }
        if (!(binding instanceof TableColumn column)) {
            return null;
        }
        QueryExpression query = column.table().query();
        return query != null ? of(query, column.position()) : stored(column.family(), column.archived());
    }

    private static @Nullable Type stored(@Nullable TypeFamily family, @Nullable Column archived) {
        if (family == null) {
            return null;
        }
        return switch (family) {
            case INTEGER, DATE -> new Type(family, "");
            case DECIMAL, DATETIME, TIMESTAMP ->
                new Type(
                        family,
                        archived == null
                                ? null
                                : Integer.toString(archived.type().scale()));
            case TEXT ->
                archived == null ? null : new Type(family, archived.type().collationName());
            // BINARY pads a value to its width.
            case BINARY ->
                archived == null
                        ? null
                        : new Type(
                                family,
                                archived.type().declared().startsWith("binary")
                                        ? archived.type().declared()
                                        : "");
            default -> null;
        };
    }

    private @Nullable Type of(QueryExpression query, int position) {
        QueryColumn column = new QueryColumn(query, position);
        // The first entry ends the recursion of CTEs that read each other.
        if (queryColumns.putIfAbsent(column, Optional.empty()) == null
                && !query.isRecursive()
                && query.node().own(ValuesQuery.class).isEmpty()) {
            queryColumns.put(column, Optional.ofNullable(united(query.blocks(), position)));
        }
        return queryColumns.getOrDefault(column, Optional.empty()).orElse(null);
    }

    /** A UNION takes the widest scale, which changes no value. Another collation would change which values are equal. */
    private @Nullable Type united(List<QueryBlock> blocks, int position) {
        Type united = null;
        for (QueryBlock block : blocks) {
            List<OutputColumn> outputs = names.tables().outputs(block);
            Type type = position < outputs.size() ? of(outputs.get(position)) : null;
            if (type == null) {
                return null;
            } else if (united == null || united.equals(type)) {
                united = type;
            } else if (united.family() == type.family()
                    && type.family() != TypeFamily.TEXT
                    && type.family() != TypeFamily.BINARY) {
                united = new Type(type.family(), null);
            } else {
                return null;
            }
        }
        return united;
    }
}
