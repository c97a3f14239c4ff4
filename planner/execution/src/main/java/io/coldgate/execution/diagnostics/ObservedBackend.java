package io.coldgate.execution.diagnostics;

import io.coldgate.archive.scan.ScanStats;
import io.coldgate.execution.session.Backend;
import io.coldgate.execution.session.Completion;
import io.coldgate.execution.session.MemoryReservation;
import io.coldgate.execution.session.Reply;
import io.coldgate.plan.session.Parameter;
import io.coldgate.plan.session.ResultColumn;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.RawSql;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A client's session that reports each exchange with the server, before and after. */
public final class ObservedBackend implements Backend {
    /** Hears of the exchanges. Before one, it may run queries of its own on the underlying session. */
    public interface Listener {
        /** Whether this is the text of the client's statement. */
        boolean isClients(RawSql sql);

        void beforeOwn(RawSql sql);

        void afterOwn(CommandOutcome outcome);

        void afterOwnPrepare(RawSql sql, int warnings);

        void beforeClients();

        /** The error is null unless the statement failed. */
        void afterClients(CommandOutcome outcome, @Nullable SqlError error);
    }

    private final Backend session;
    private final Listener listener;
    private boolean answering;

    public ObservedBackend(Backend session, Listener listener) {
        this.session = session;
        this.listener = listener;
    }

    @Override
    public Reply answer(Supplier<Reply> statement) {
        answering = true;
        try {
            return statement.get();
        } finally {
            answering = false;
        }
    }

    @Override
    public Reply query(RawSql sql) {
        return run(sql, () -> session.query(sql));
    }

    @Override
    public Reply execute(RawSql sql, List<Parameter> parameters) {
        return run(sql, () -> session.execute(sql, parameters));
    }

    private Reply run(RawSql sql, Supplier<Reply> exchange) {
        boolean clients = answering || listener.isClients(sql);
        if (clients) {
            listener.beforeClients();
        } else {
            listener.beforeOwn(sql);
        }
        return new FollowedReply(clients, exchange);
    }

    @Override
    public List<ResultColumn> describe(RawSql sql) {
        listener.beforeOwn(RawSql.of("PREPARE"));
        try {
            List<ResultColumn> columns = session.describe(sql);
            listener.afterOwnPrepare(sql, session.describeWarnings());
            return columns;
        } catch (SqlError e) {
            listener.afterOwn(CommandOutcome.FAILED);
            throw e;
        }
    }

    @Override
    public void setMultiStatements(boolean allowed) {
        listener.beforeOwn(RawSql.of("SET OPTION"));
        session.setMultiStatements(allowed);
        listener.afterOwn(new CommandOutcome(false, -1, 0, false));
    }

    @Override
    public int describeWarnings() {
        return session.describeWarnings();
    }

    @Override
    public int status() {
        return session.status();
    }

    @Override
    public boolean multiStatements() {
        return session.multiStatements();
    }

    @Override
    public void checkWanted() {
        session.checkWanted();
    }

    @Override
    public MemoryReservation memory() {
        return session.memory();
    }

    @Override
    public MemoryReservation.Hold kept() {
        return session.kept();
    }

    @Override
    public ScanStats cost() {
        return session.cost();
    }

    @Override
    public void abort() {
        session.abort();
    }

    /** Reports its end when it is closed, or when it fails. */
    private final class FollowedReply implements Reply {
        private final boolean clients;
        private final Reply reply;
        private boolean returnedRows;
        private boolean reported;

        FollowedReply(boolean clients, Supplier<Reply> exchange) {
            this.clients = clients;
            this.reply = reportingFailure(exchange);
            this.returnedRows = !reply.columns().isEmpty();
        }

        private <T extends @Nullable Object> T reportingFailure(Supplier<T> step) {
            try {
                return step.get();
            } catch (SqlError e) {
                // The gateway's refusal of a row that is too large does not end the server's reply.
                if (e.refusal() == null) {
                    report(CommandOutcome.FAILED, e);
                }
                throw e;
            }
        }

        private void report(CommandOutcome outcome, @Nullable SqlError error) {
            reported = true;
            if (clients) {
                listener.afterClients(outcome, error);
            } else {
                listener.afterOwn(outcome);
            }
        }

        @Override
        public List<ResultColumn> columns() {
            return reply.columns();
        }

        @Override
        public byte @Nullable [] @Nullable [] nextRow() {
            return this.<byte @Nullable [] @Nullable []>reportingFailure(reply::nextRow);
        }

        @Override
        public Completion completion() {
            return reply.completion();
        }

        @Override
        public boolean nextResult() {
            boolean more = reportingFailure(reply::nextResult);
            returnedRows |= !reply.columns().isEmpty();
            return more;
        }

        @Override
        public void close() {
            reportingFailure(() -> {
                reply.close();
                return true;
            });
            if (!reported) {
                report(CommandOutcome.of(reply.completion(), !reply.columns().isEmpty(), returnedRows), null);
            }
        }
    }
}
