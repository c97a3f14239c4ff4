package io.coldgate.execution.hot;

import io.coldgate.core.table.TableName;
import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.statement.RoutingDecision;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.sql.scan.StatementSummary;
import org.jspecify.annotations.Nullable;

/** Recognises an INSERT that can meet archived rows only by repeating one of their keys. */
public final class FreshInsert {
    private FreshInsert() {}

    /** The archived table, if the statement only adds rows to it and can reach it in no other way. */
    public static @Nullable ArchiveHandle target(RoutingDecision decision) {
        StatementSummary summary = decision.summary();
        CatalogSnapshot catalog = decision.catalog();
        if (summary.tables().size() != 1
                || !summary.watched().equals(summary.tables())
                || summary.has("SELECT")
                || summary.has("TABLE")
                || summary.has("UPDATE")
                || summary.assigned().contains("_rowid")) {
            return null;
        }
        TableName name = summary.tables().iterator().next().in(decision.schema());
        if (name == null || catalog.routine(name) != null) {
            return null;
        }
        for (CatalogSnapshot.WriteDependency dependency : catalog.writesTo(name)) {
            if (dependency.path().events().contains("INSERT")) {
                return null;
            }
        }
        return catalog.archived(name);
    }
}
