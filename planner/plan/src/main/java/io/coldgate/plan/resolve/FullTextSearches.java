package io.coldgate.plan.resolve;

import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.FullTextMatch;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Opaque;
import java.util.List;

/** Finds the uses of MATCH ... AGAINST that need an index which archived rows are not in. */
public final class FullTextSearches {
    private FullTextSearches() {}

    public static boolean readArchivedColumn(QueryContext context) {
        return context.sql()
                .root()
                .anyMatch(node -> searched(node).stream()
                        .anyMatch(part -> !context.columns().uses(part).isEmpty()));
    }

    /** The columns that the node searches. In unknown syntax, that can be any of them. */
    private static List<? extends Node> searched(Node node) {
        if (node instanceof FullTextMatch match) {
            return match.columns();
        }
        return node instanceof Opaque && node.anyMatch(each -> each instanceof Call call && call.is("AGAINST"))
                ? List.of(node)
                : List.of();
    }
}
