package io.coldgate.execution.route;

import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.function.BuiltinRewriter;
import io.coldgate.execution.statement.RoutingDecision;
import io.coldgate.sql.scan.StatementSummary;
import org.jspecify.annotations.Nullable;

/** Tells from a summary which statements the gateway may have to act on. No method blocks. */
final class InterceptRules {
    private InterceptRules() {}

    static boolean concerns(RoutingDecision decision, SessionTracker session) {
        return concerns(decision.summary(), decision.catalog(), decision.schema(), session);
    }

    /** False only if the statement can certainly be relayed as it is. */
    static boolean concerns(
            StatementSummary summary, CatalogSnapshot catalog, @Nullable String schema, SessionTracker session) {
        return !summary.watched().isEmpty()
                || (summary.shifting() && !catalog.archived().isEmpty())
                || summary.has("PREPARE")
                || summary.has("EXECUTE")
                || summary.usesHandler()
                || (summary.verb().equals("SHOW") && summary.has("STATUS") && summary.has("LIKE"))
                || (!catalog.tables().isEmpty() && (summary.listsTables() || summary.dropsSchema()))
                || isRewritten(summary, catalog, schema, session);
    }

    /** Whether the gateway must change the text of the statement, even if it uses no archived table. */
    static boolean isRewritten(
            StatementSummary summary, CatalogSnapshot catalog, @Nullable String schema, SessionTracker session) {
        for (StatementSummary.Name table : summary.tables()) {
            if (!catalog.tables().isEmpty() && BuiltinRewriter.isListing(table.in(schema))) {
                return true;
            }
        }
        return BuiltinRewriter.isUsedBy(summary) || session.diagnostics().concerns(summary, catalog);
    }
}
