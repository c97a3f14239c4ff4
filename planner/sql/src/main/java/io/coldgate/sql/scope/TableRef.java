package io.coldgate.sql.scope;

import io.coldgate.core.table.TableName;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.TableExpression.Join;
import io.coldgate.sql.tree.TableExpression.NamedTable;
import io.coldgate.sql.tree.TableExpression.TableFactor;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One use of a table in a FROM clause. */
public final class TableRef {
    private final QueryBlock block;
    private final TableFactor node;
    private final @Nullable Join join;
    private final @Nullable QueryExpression query;

    TableRef(QueryBlock block, TableFactor node, @Nullable Join join, @Nullable QueryExpression query) {
        this.block = block;
        this.node = node;
        this.join = join;
        this.query = query;
    }

    public QueryBlock block() {
        return block;
    }

    /** All of it: name, alias and index hints. */
    public TableFactor node() {
        return node;
    }

    /** The table or view that it names; null for a derived table, a CTE or a table function. */
    public @Nullable TableName table(@Nullable String currentSchema) {
        return query == null && node instanceof NamedTable named ? named.name().in(currentSchema) : null;
    }

    /** What qualifies its columns: its alias, or else its name, or else nothing. */
    public String alias() {
        String alias = node.alias();
        return alias != null
                ? alias
                : node instanceof NamedTable named ? named.name().name() : "";
    }

    /** The derived table or CTE. */
    public @Nullable QueryExpression query() {
        return query;
    }

    public boolean partitioned() {
        return node instanceof NamedTable named && !named.partitions().isEmpty();
    }

    /** Whether it is all of the right side of a LEFT JOIN. */
    public boolean leftJoined() {
        return join != null && join.kind() == Join.Kind.LEFT;
    }

    /** Whether an outer join of its block can put NULLs in place of its row. */
    public boolean mayBePadded() {
        return block.joins.stream()
                .anyMatch(each ->
                        each.isOuter() && (each.kind() == Join.Kind.LEFT ? each.right() : each.left()).contains(node));
    }

    /** The conjuncts of the ON that joins it, if it is all of that join's right side. */
    public List<Expression> onConjuncts() {
        return join == null || join.on() == null ? List.of() : join.on().conjuncts();
    }

    /** The columns in the USING that joins it, if it is all of that join's right side. */
    public List<String> using() {
        return join == null ? List.of() : join.using();
    }
}
