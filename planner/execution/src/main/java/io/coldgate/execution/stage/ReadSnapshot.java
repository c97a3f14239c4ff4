package io.coldgate.execution.stage;

import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.session.Completion;
import io.coldgate.execution.session.ResultSink;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.sql.scan.StatementSummary;

/** Lets all the queries that answer one read see the same rows, so that none can change tier between them. */
public final class ReadSnapshot {
    private final StatementContext context;
    private final CatalogSnapshot catalog;
    private final QueryContext query;
    private final int status;
    private boolean own;

    public ReadSnapshot(StatementContext context, CatalogSnapshot catalog, QueryContext query) {
        this.context = context;
        this.catalog = catalog;
        this.query = query;
        this.status = context.backend().status();
    }

    /**
     * Returns whether the queries from now on share a snapshot. For a lone statement that turns autocommit off, so one
     * that could notice goes without.
     */
    public boolean hold() {
        if (own || !context.autocommits()) {
            return own || !context.maybeUnrepeatable();
        }
        StatementSummary summary =
                new StatementSummary(query.sql().text(), query.sql().dialect(), catalog, true);
        if (!query.volatility().isVolatile()
                && !catalog.transactionStateReaders().mayBeReadBy(summary)) {
            context.overrides().holdSnapshot();
            own = true;
        }
        return own;
    }

    /** Whether the gateway has started a transaction for it. */
    boolean isOwn() {
        return own;
    }

    /** A sink that does not tell the client of that transaction. */
    public ResultSink hiddenFrom(ResultSink client) {
        return new ResultSink.Forwarding(client) {
            @Override
            public void end(Completion completion) {
                super.end(own ? completion.inTransactionOf(status) : completion);
            }
        };
    }
}
