package io.coldgate.execution.statement;

import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.sql.scan.StatementSummary;
import org.jspecify.annotations.Nullable;

/**
 * What a statement is routed by: its summary, and the catalog snapshot and default schema that its names were resolved
 * in. A decision to relay the statement unchanged holds for as long as that snapshot is the newest.
 */
public record RoutingDecision(
        StatementSummary summary,
        CatalogSnapshot catalog,
        @Nullable String schema,
        boolean learnsNames) {
    public ClientRequest.Origin origin() {
        return new ClientRequest.Origin(schema, summary.dialect());
    }
}
