package io.coldgate.execution.fence;

import io.coldgate.core.table.TableName;
import io.coldgate.execution.catalog.CatalogCache;
import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.session.Completion;
import io.coldgate.execution.session.ResultSink;
import io.coldgate.execution.statement.RoutingDecision;
import io.coldgate.sql.error.Refusal;
import java.util.List;
import java.util.stream.Stream;

/**
 * Checks a read, on a replica, of a table that awaits its first purge. A job cannot wait for a replica that it was not told of,
 * so the purge may arrive there at any moment. The catalog is read again before the client is told that the answer is complete.
 */
public final class ReplicaReadCheck extends ResultSink.Forwarding {
    private final CatalogCache catalogCache;
    private final List<TableName> tables;

    private ReplicaReadCheck(CatalogCache catalogCache, List<TableName> tables, ResultSink client) {
        super(client);
        this.catalogCache = catalogCache;
        this.tables = tables;
    }

    /** The client itself if the statement reads no such table. */
    public static ResultSink checking(CatalogCache catalogCache, RoutingDecision decision, ResultSink client) {
        List<TableName> tables = decision.summary().watched().stream()
                .flatMap(name -> Stream.ofNullable(name.in(decision.schema())))
                .flatMap(name -> decision.catalog().unfencedBehind(name).stream())
                .toList();
        return tables.isEmpty() ? client : new ReplicaReadCheck(catalogCache, tables, client);
    }

    @Override
    public void end(Completion completion) {
        CatalogSnapshot now = catalogCache.refresh();
        for (TableName table : tables) {
            if (now.archived(table) != null) {
                throw Refusal.FAILURE.of("the first purge of " + table + " began while this statement ran; try again");
            }
        }
        super.end(completion);
    }
}
