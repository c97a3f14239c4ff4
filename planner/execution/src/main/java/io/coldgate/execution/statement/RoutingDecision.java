package io.coldgate.execution.statement;

import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.plan.summary.StatementSummary;
import org.jspecify.annotations.Nullable;

/** Leave to relay a statement untouched. It holds for as long as the knowledge that it was given under. */
public record RoutingDecision(
        StatementSummary summary,
        CatalogSnapshot catalog,
        @Nullable String schema,
        boolean learnsNames) {
    public ClientRequest.Origin origin() {
        return new ClientRequest.Origin(schema, summary.dialect());
    }
}
