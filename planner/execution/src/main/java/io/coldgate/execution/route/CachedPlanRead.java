package io.coldgate.execution.route;

import static java.util.Objects.requireNonNull;

import io.coldgate.core.concurrent.EventLoopBudget;
import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.merge.ColdProbe;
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
import io.coldgate.sql.lexer.RawSql;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Answers a read with a plan from the {@link SessionPlanCache}. A method that returns false has sent nothing, and the
 * statement must then be planned afresh. Most errors are handled so too, so that the client gets the server's own
 * message.
 */
public final class CachedPlanRead {
    private static final int MAX_AHEAD_BYTES = 32 << 10;

    /**
     * Rows that were read ahead, and that are sent only if the server confirms the guard position that they were read
     * at.
     */
    private static final class PrefetchedResult implements ResultSink {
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
    private final CachedPlan cached;
    private final Function<Backend, StatementContext> executions;
    private final Function<StatementContext, @Nullable MergeRead> binder;
    private final List<LayoutRefCount> entered = new ArrayList<>();
    private StatementContext context;
    private @Nullable MergeRead read;
    private @Nullable PrefetchedResult prefetched;
    private @Nullable RawSql probeQuery;
    private boolean listsTombstones;
    private @Nullable String prefetchedAt;
    private @Nullable String position;

    private CachedPlanRead(
            ReadContext readContext,
            SessionTracker session,
            SessionState state,
            ClientRequest request,
            SessionPlanCache.Match match,
            Backend backend) {
        this.session = session;
        this.cached = match.cached();
        List<Parameter> parameters =
                request.parameters() == null ? null : request.parameters().get();
        this.executions = on -> {
            StatementContext execution = new StatementContext(on, state, parameters, false);
            if (session.maybeLowered()) {
                execution.doubtIsolation();
            }
            return execution;
        };
        this.binder = on -> match.cached().template.bind(readContext, on, match.sql());
        this.context = executions.apply(backend);
        this.read = binder.apply(context);
    }

    /**
     * Null unless a statement like this has been planned, and on an event loop, unless it is a look-up that MySQL
     * probably has no row for. Otherwise the caller must {@link #close} it.
     *
     * @param catalog current, and claimed
     */
    static @Nullable CachedPlanRead of(
            ReadContext readContext,
            SessionTracker session,
            ClientRequest request,
            CatalogSnapshot catalog,
            Backend backend) {
        SessionState state = session.knownState();
        SessionPlanCache.Match match =
                state == null || !session.written().isEmpty() || !suits(session) || state.auroraReadCommitted()
                        ? null
                        : session.planCache()
                                .find(readContext.plans(), request.sql(), request.origin(), state, catalog);
        boolean hurried = EventLoopBudget.isHurried();
        if (state == null || match == null || (hurried && !match.cached().isLikelyCold())) {
            return null;
        }
        if (!session.temporaryTables()
                .areKnownNotToHide(match.cached().template.archive().name())) {
            return null;
        }
        CachedPlanRead again = new CachedPlanRead(readContext, session, state, request, match, backend);
        if (again.read == null
                || (hurried && !again.makeProbe())
                || match.cached().template.archive().enterIfSteady(again.entered) == null) {
            return null;
        }
        session.diagnostics().repeating();
        return again;
    }

    /** Whether the session can use cached plans. Their queries name a table twice, which LOCK TABLES forbids. */
    static boolean suits(SessionTracker session) {
        return !session.maybeUncommitted() && !session.maybeLockedTables();
    }

    private MergeRead read() {
        return requireNonNull(read);
    }

    private boolean makeProbe() {
        listsTombstones = cached.hadTombstones();
        probeQuery = read().probeQuery(listsTombstones);
        return probeQuery != null;
    }

    /** For an event loop: the one query that is needed if no hot row matches. */
    public RawSql query() {
        return requireNonNull(probeQuery);
    }

    /**
     * For an event loop that has sent {@link #query}. The guard seldom moves, so the archive is read at its last position
     * while the server works. Nothing of it reaches the client unless the server gives that position again.
     */
    public void readAhead() {
        String last = cached.position();
        if (last != null) {
            prefetch(last);
        }
    }

    private void prefetch(String at) {
        prefetchedAt = at;
        prefetched = null;
        if (!cached.takeTry()) {
            return;
        }
        long start = System.nanoTime();
        PrefetchedResult rows = new PrefetchedResult();
        context.countApart();
        try {
            if (EventLoopBudget.attempt(() -> {
                rows.found = read().runCold(at, rows);
                return true;
            })) {
                prefetched = rows;
            }
        } catch (RuntimeException e) {
            // If the error is not just due to an outdated position, the worker will run into it and report it.
            prefetched = null;
        }
        if (prefetched == null) {
            cached.wasted(System.nanoTime() - start);
        }
    }

    /** For an event loop, once the session has the answer to {@link #query} at hand. */
    public boolean answerQuickly(ResultSink client) {
        if (!EventLoopBudget.attempt(this::isCold)) {
            return false;
        }
        if (!requireNonNull(position).equals(prefetchedAt)) {
            prefetch(position);
        }
        PrefetchedResult rows = prefetched;
        if (rows == null) {
            return false;
        }
        context.stats().addTo(context.backend().cost());
        client.columns(cached.template.described());
        rows.rows.forEach(client::row);
        client.end(new Completion(0, 0, context.backend().status(), 0, new byte[0]));
        ended(rows.found);
        return true;
    }

    /** Reads the server's answer, and keeps the position. */
    private boolean isCold() {
        session.setLast(new LastStatementStatus("error", context.stats()));
        try {
            ColdProbe.Answer answer = read().probe(query(), listsTombstones);
            cached.probed(answer);
            position = answer.position();
        } catch (SqlError e) {
            if (e.fatal()) {
                throw e;
            }
        }
        return position != null;
    }

    /** Whether the server has said all that it must, so that {@link #answerOn} a worker need only read the archive. */
    public boolean needsOnlyTheArchive() {
        return position != null;
    }

    boolean answerOn(Backend backend, ResultSink client) {
        context = executions.apply(backend);
        read = binder.apply(context);
        return read != null && answer(client);
    }

    boolean answer(ResultSink client) {
        session.setLast(new LastStatementStatus("error", context.stats()));
        try {
            Long found = run(read(), position, client);
            if (found != null) {
                ended(found);
            }
            return found != null;
        } catch (StaleCatalogException e) {
            if (read().passedServer()) {
                throw Refusal.UNSTABLE.of(e.getMessage());
            }
            return false;
        }
    }

    /**
     * Returns what {@code FOUND_ROWS()} should say next. Null, having sent nothing, if the server rejects the query.
     *
     * @param position null unless the probe has found no hot row
     */
    static @Nullable Long run(MergeRead read, @Nullable String position, ResultSink client) {
        try {
            return position != null ? read.runCold(position, client) : read.runAgain(client);
        } catch (SqlError e) {
            if (e.fatal() || read.passedServer()) {
                throw e;
            }
            return null;
        }
    }

    private void ended(long found) {
        cached.ran(read().foundHotRows());
        session.ran(
                cached.decision.summary(),
                cached.decision.catalog(),
                context.backend().status(),
                true,
                false);
        session.setLast(new LastStatementStatus("merge", context.stats()));
        session.diagnostics().repeated(found);
    }

    /** There is nothing to restore on the session: only READ UNCOMMITTED leaves a variable set, and that never gets here. */
    void close() {
        entered.forEach(LayoutRefCount::leave);
        entered.clear();
    }
}
