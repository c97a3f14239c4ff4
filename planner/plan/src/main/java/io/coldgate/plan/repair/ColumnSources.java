package io.coldgate.plan.repair;

import io.coldgate.core.table.Column;
import io.coldgate.plan.bind.Binding;
import io.coldgate.plan.bind.OutputColumn;
import io.coldgate.plan.bind.TableColumn;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryExpression;
import io.coldgate.sql.tree.Expression.ColumnRef;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Follows a name through aliases, derived tables and every branch of a UNION, to whatever supplies its values. */
record ColumnSources(QueryContext context) {
    /**
     * One supplier of values.
     *
     * @param binding a table's column, or an output that is computed
     * @param united whether a UNION, INTERSECT or EXCEPT lies on the way to it
     */
    record Source(Binding binding, boolean united) {
        @Nullable
        Column archived() {
            return binding instanceof TableColumn column ? column.archived() : null;
        }
    }

    List<Source> of(ColumnRef name) {
        List<Source> sources = new ArrayList<>();
        follow(context.names().bind(name), false, new HashSet<>(), sources);
        return sources;
    }

    private void follow(@Nullable Binding binding, boolean united, Set<Binding> seen, List<Source> sources) {
        if (binding == null || !seen.add(binding)) {
            return;
        }
        QueryExpression query =
                binding instanceof TableColumn column ? column.table().query() : null;
        if (binding instanceof OutputColumn output && output.starred() != null) {
            follow(output.starred(), united, seen, sources);
        } else if (binding instanceof OutputColumn output
                && output.item().expression().unwrapped() instanceof ColumnRef name) {
            follow(context.names().bind(name), united, seen, sources);
        } else if (binding instanceof TableColumn column && query != null) {
            for (QueryBlock block : query.blocks()) {
                List<OutputColumn> outputs = context.names().tables().outputs(block);
                if (column.position() < outputs.size()) {
                    follow(
                            outputs.get(column.position()),
                            united || query.blocks().size() > 1,
                            seen,
                            sources);
                }
            }
        } else {
            sources.add(new Source(binding, united));
        }
    }
}
