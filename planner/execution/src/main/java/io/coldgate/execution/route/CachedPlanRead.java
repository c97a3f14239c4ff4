package io.coldgate.execution.route;

import static java.util.Objects.requireNonNull;

import io.coldgate.core.concurrent.EventLoopBudget;
import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.merge.MergeRead;
import io.coldgate.execution.read.ReadContext;
import io.coldgate.execution.session.Backend;
import io.coldgate.execution.session.Completion;
import io.coldgate.execution.session.ResultSink;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.execution.statement.ClientRequest;
import io.coldgate.execution.table.LayoutRefCount;
import io.coldgate.execution.table.StaleCatalogException;
import io.coldgate.plan.session.Parameter;
import io.coldgate.plan.session.ResultColumn;
import io.coldgate.plan.session.SessionState;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.error.SqlError;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Answers a read from what {@link SessionPlanCache} knows of it. Where a method returns false it has sent nothing, and the statement
 * must go the long way. That is so after most errors too, since the server has its own words for them.
 */
public final class CachedPlanRead {
    private static final int MAX_AHEAD_BYTES = 32 << 10;

    /** An answer that waits for the server to confirm the position at which it was read. */
    private static final class Ahead implements ResultSink {
        private final List<byte[] @Nullable []> rows = new ArrayList<>();
        private long bytes;
        private long found;

        @Override
        public void columns(List<ResultColumn> columns) {}

        @Override
        public void row(byte[] @Nullable [] cells) {
            for (byte[] cell : cells) {
                bytes += cell == null ? 1 : 1 + cell.length;
            }
            if (bytes > MAX_AHEAD_BYTES) {
                EventLoopBudget.requireTime();
            }
            rows.add(cells);
        }

        @Override
        public void end(Completion completion) {}
    }

    private final SessionTracker session;
    private final SessionPlanCache.Known known;
    private final Function<Backend, StatementContext> executions;
    private final Function<StatementContext, @Nullable MergeRead> binder;
    private final List<LayoutRefCount> entered = new ArrayList<>();
    private StatementContext execution;
    private @Nullable MergeRead read;
    private @Nullable Ahead ahead;
    private @Nullable List<String> position;

    private CachedPlanRead(
            ReadContext reading,
            SessionTracker session,
            SessionState state,
            ClientRequest request,
            SessionPlanCache.Match match,
            Backend backend) {
        this.session = session;
        this.known = match.known();
        List<Parameter> parameters =
                request.parameters() == null ? null : request.parameters().get();
        this.executions = on -> new StatementContext(on, state, parameters, false);
        this.binder = on -> match.known().template.bind(reading, on, match.sql());
        this.execution = executions.apply(backend);
        this.read = binder.apply(execution);
    }

    /**
     * Null unless the session has run a statement like this. Otherwise the caller must {@link #close} it.
     *
     * @param knowledge current, and claimed
     */
    static @Nullable CachedPlanRead of(
            ReadContext reading,
            SessionTracker session,
            ClientRequest request,
            CatalogSnapshot knowledge,
            Backend backend) {
        SessionState state = session.knownState();
        SessionPlanCache.Match match = state == null
                        || !session.written().isEmpty()
                        || session.maybeUncommitted()
                        || state.auroraReadCommitted()
                ? null
                : session.repeats().find(request, state, knowledge);
        if (state == null || match == null || (EventLoopBudget.isHurried() && !match.known().cold)) {
            return null;
        }
        CachedPlanRead again = new CachedPlanRead(reading, session, state, request, match, backend);
        if (again.read == null || match.known().template.archive().enterIfSteady(again.entered) == null) {
            return null;
        }
        session.diagnostics().repeating();
        return again;
    }

    private MergeRead read() {
        return requireNonNull(read);
    }

    /** The one query that is needed if no hot row matches, raw. */
    public String query() {
        return read().coldQuery();
    }

    /**
     * For an event loop that has sent {@link #query}. The guard seldom moves, so the archive is read at its last position
     * while the server works. Nothing of it reaches the client unless the server gives that position again.
     */
    public void readAhead() {
        List<String> last = known.position;
        if (last == null || known.restingFor-- > 0) {
            return;
        }
        long start = System.nanoTime();
        Ahead rows = new Ahead();
        execution.countApart();
        try {
            if (EventLoopBudget.attempt(() -> {
                rows.found = read().runCold(last, rows);
                return true;
            })) {
                ahead = rows;
            }
        } catch (RuntimeException e) {
            // A worker meets it again, if it has to do with the statement's own snapshot.
            ahead = null;
        }
        known.restingFor =
                ahead != null ? 0 : Math.min(8, 4 * (System.nanoTime() - start) / EventLoopBudget.BUDGET_NANOS);
    }

    /** For an event loop, once the session has the answer to {@link #query} at hand. */
    public boolean answerQuickly(ResultSink client) {
        List<String> last = known.position;
        Ahead rows = ahead;
        if (!EventLoopBudget.attempt(this::isCold) || rows == null || !Objects.equals(position, last)) {
            return false;
        }
        execution.stats().addTo(execution.backend().cost());
        client.columns(known.template.described());
        rows.rows.forEach(client::row);
        client.end(new Completion(0, 0, execution.backend().status(), 0, new byte[0]));
        ended(rows.found);
        return true;
    }

    /** Asks the server, and keeps the position. */
    private boolean isCold() {
        session.setLast(new LastStatementStatus("error", execution.stats()));
        try {
            position = read().askIfCold();
        } catch (SqlError e) {
            if (e.fatal()) {
                throw e;
            }
        }
        known.position = position;
        known.cold = position != null;
        return known.cold;
    }

    /** Whether the server has said all that it must, so that {@link #answerOn} a worker need only read the archive. */
    public boolean needsOnlyTheArchive() {
        return position != null;
    }

    boolean answerOn(Backend backend, ResultSink client) {
        execution = executions.apply(backend);
        read = binder.apply(execution);
        return read != null && answer(client);
    }

    boolean answer(ResultSink client) {
        MergeRead read = read();
        try {
            session.setLast(new LastStatementStatus("error", execution.stats()));
            if (position == null && known.cold) {
                position = read.askIfCold();
                known.position = position;
            }
            long found = position != null ? read.runCold(position, client) : read.runAgain(client);
            known.cold = !read.foundHotRows() && known.template.plan().groups() == null;
            ended(found);
            return true;
        } catch (SqlError e) {
            if (e.fatal() || read.passedServer()) {
                throw e;
            }
            return false;
        } catch (StaleCatalogException e) {
            if (read.passedServer()) {
                throw Refusal.UNSTABLE.of(e.getMessage());
            }
            return false;
        }
    }

    private void ended(long found) {
        session.ran(
                known.passage.mentions(),
                known.passage.knowledge(),
                execution.backend().status());
        session.setLast(new LastStatementStatus("merge", execution.stats()));
        session.diagnostics().repeated(found);
    }

    /** Its execution has set nothing on the session, which never is at READ UNCOMMITTED here. */
    void close() {
        entered.forEach(LayoutRefCount::leave);
        entered.clear();
    }
}
