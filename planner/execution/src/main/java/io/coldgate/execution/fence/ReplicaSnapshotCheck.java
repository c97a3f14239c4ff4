package io.coldgate.execution.fence;

import static java.util.Objects.requireNonNull;

import io.coldgate.core.table.TableName;
import io.coldgate.execution.catalog.CatalogCache;
import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.session.Completion;
import io.coldgate.execution.statement.RoutingDecision;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scan.StatementSummary;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a transaction on a replica from reading a table whose archive has ended since it began. Its snapshot lacks the rows
 * that were restored, and the restore could wait only for the transactions on its own server.
 */
public final class ReplicaSnapshotCheck {
    private final CatalogCache catalogCache;
    private @Nullable CatalogSnapshot began;

    public ReplicaSnapshotCheck(CatalogCache catalogCache) {
        this.catalogCache = catalogCache;
    }

    /** Takes note of a statement, and returns whether {@link #require} must see it. Never blocks. */
    public boolean mayBeOlderThan(CatalogSnapshot now) {
        began = began == null ? now : began;
        return !began.equals(now) && catalogCache.mayBeReplica();
    }

    /** Takes the status flags after a statement. */
    public void follow(int status) {
        if ((status & Completion.IN_TRANSACTION) == 0) {
            began = null;
        }
    }

    public void require(RawSql sql, RoutingDecision decision) {
        if (!mayBeOlderThan(decision.catalog())) {
            return;
        }
        CatalogSnapshot earlier = requireNonNull(began);
        for (StatementSummary.Name used :
                new StatementSummary(sql, decision.summary().dialect(), earlier, true).watched()) {
            TableName name = used.in(decision.schema());
            ArchiveHandle archive = name == null ? null : earlier.reached(name);
            if (archive != null && decision.catalog().archived(archive.name()) == null) {
                throw Refusal.FAILURE.of("the archive of " + archive.name()
                        + " ended after this transaction began; start a new transaction");
            }
        }
    }
}
