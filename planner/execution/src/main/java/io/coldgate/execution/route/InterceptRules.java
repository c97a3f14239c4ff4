package io.coldgate.execution.route;

import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.function.BuiltinRewriter;
import io.coldgate.execution.statement.RoutingDecision;
import io.coldgate.plan.summary.StatementSummary;
import org.jspecify.annotations.Nullable;

/** Tells from a summary which statements the gateway may have to act on. No method blocks. */
final class InterceptRules {
    private InterceptRules() {}

    static boolean concerns(RoutingDecision passage, SessionTracker session) {
        return concerns(passage.mentions(), passage.knowledge(), passage.schema(), session);
    }

    /** False only if the statement can certainly be relayed as it is. */
    static boolean concerns(
            StatementSummary mentions, CatalogSnapshot knowledge, @Nullable String schema, SessionTracker session) {
        return !mentions.watched().isEmpty()
                || (mentions.shifting() && !knowledge.archived().isEmpty())
                || mentions.has("PREPARE")
                || mentions.has("EXECUTE")
                || mentions.usesHandler()
                || (mentions.verb().equals("SHOW") && mentions.has("STATUS") && mentions.has("LIKE"))
                || (!knowledge.catalog().isEmpty() && (mentions.listsTables() || mentions.dropsSchema()))
                || isRewritten(mentions, knowledge, schema, session);
    }

    /** Whether the gateway must change the text of the statement, even if it uses no archived table. */
    static boolean isRewritten(
            StatementSummary mentions, CatalogSnapshot knowledge, @Nullable String schema, SessionTracker session) {
        for (StatementSummary.Name table : mentions.tables()) {
            if (!knowledge.catalog().isEmpty() && BuiltinRewriter.isListing(table.in(schema))) {
                return true;
            }
        }
        return BuiltinRewriter.isUsedBy(mentions) || session.diagnostics().concerns(mentions, knowledge);
    }
}
