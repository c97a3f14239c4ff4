package io.coldgate.execution.route;

import io.coldgate.core.concurrent.EventLoopBudget;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.table.TableName;
import io.coldgate.execution.catalog.CatalogCache;
import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.diagnostics.DiagnosticsArea;
import io.coldgate.execution.fence.FencedSession;
import io.coldgate.execution.fence.SessionRegistration;
import io.coldgate.execution.function.BuiltinRewriter;
import io.coldgate.execution.server.ServerContext;
import io.coldgate.execution.session.Backend;
import io.coldgate.execution.session.ResultSink;
import io.coldgate.execution.statement.ClientRequest;
import io.coldgate.execution.statement.RoutingDecision;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.lexer.StatementShape;
import io.coldgate.sql.scan.StatementSummary;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.AdminCommand.Kill;
import io.coldgate.sql.tree.Expression.Literal;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Decides each statement's way for one client connection. {@link #screen} runs on the event loop and lets nearly
 * everything through; what it holds back goes to {@link #answer} on a thread that may block. One call runs at a time.
 */
public final class Router implements AutoCloseable {
    private final FencedSession fencedSession = new FencedSession();
    private ServerContext server;
    private CatalogCache catalogCache;
    private SessionRegistration registration;
    private SessionTracker session;
    private HotRowCheck hotRows;
    private Dispatcher dispatcher;
    private @Nullable CachedPlanRead repeated;
    private boolean sampled;
    private boolean releasesLocks;

    /** @param server that of the server which the session is likeliest to be on */
    public Router(ServerContext server) {
        this.server = server;
        this.catalogCache = server.catalogCache();
        this.registration = server.register(fencedSession);
        this.session = new SessionTracker(server.version(), catalogCache);
        this.hotRows = new HotRowCheck(server, session, fencedSession, this::isFenced);
        this.dispatcher = new Dispatcher(server, session, fencedSession, registration, hotRows);
    }

    public ServerContext server() {
        return server;
    }

    /** Registers a session that has just logged in. Returns false if it is on another server. May block. */
    public boolean register(Backend backend) {
        registration.unmarked();
        return registration.mark(backend);
    }

    /** Switches to the server that the session has turned out to be on. Called before its first statement. */
    public void moveTo(ServerContext other) {
        server.fences().remove(fencedSession);
        server = other;
        catalogCache = other.catalogCache();
        registration = other.register(fencedSession);
        reset();
    }

    /** The server has put the session back to its defaults. */
    public void reset() {
        session = new SessionTracker(server.version(), catalogCache);
        hotRows = new HotRowCheck(server, session, fencedSession, this::isFenced);
        dispatcher = new Dispatcher(server, session, fencedSession, registration, hotRows);
    }

    /** Whether jobs can find the session until its current command has ended. */
    private boolean isFenced() {
        return registration.isTrusted() && !releasesLocks;
    }

    /** The server has released all of the session's locks, as it does at a reset. */
    public void locksReleased() {
        registration.unmarked();
    }

    public DiagnosticsArea diagnostics() {
        return session.diagnostics();
    }

    /**
     * The client has logged in to a schema, or changed to one.
     *
     * @param name one char for each byte, or null if there is none or it is not known
     */
    public void schemaChosen(@Nullable String name) {
        session.schemaChosen(name);
    }

    /** Null if the statement must go to {@link #answer}. Otherwise it may need a {@link #confirmation}. Never blocks. */
    public @Nullable RoutingDecision screen(RawSql sql, int status) {
        dropRepeated();
        CatalogSnapshot catalog = catalogCache.last();
        return screen(
                ClientRequest.of(sql),
                new RoutingDecision(
                        new StatementSummary(sql, session.dialect(status), catalog, true),
                        catalog,
                        session.schema(),
                        false),
                session.schemaKnown(),
                new Screening(status, true, null));
    }

    /** As {@link #screen}, for a statement that is to be prepared, whose schema must be remembered. */
    public @Nullable RoutingDecision screenForPrepare(RawSql sql, int status) {
        CatalogSnapshot catalog = catalogCache.last();
        if (!session.schemaKnown()) {
            return null;
        }
        StatementSummary summary = new StatementSummary(sql, session.dialect(status), catalog, true);
        // Only a statement whose dialect is certain can be cleared later.
        boolean needsDialect = summary.dependsOnDialect() || !summary.watched().isEmpty();
        return BuiltinRewriter.isUsedBy(summary) || (needsDialect && !session.dialectKnown())
                ? null
                : new RoutingDecision(summary, catalog, session.schema(), false);
    }

    /** As {@link #screen}, for a prepared statement. It is scanned again only if the catalog snapshot has changed. */
    public @Nullable RoutingDecision screenAgain(ClientRequest request, RoutingDecision earlier, Screening screening) {
        dropRepeated();
        CatalogSnapshot catalog = catalogCache.last();
        return screen(
                request,
                catalog.equals(earlier.catalog())
                        ? earlier
                        : new RoutingDecision(
                                new StatementSummary(
                                        request.sql(), earlier.summary().dialect(), catalog, true),
                                catalog,
                                earlier.schema(),
                                false),
                true,
                screening);
    }

    /** Null unless the statement that was just screened may be relayed, but its response needs confirming. */
    public @Nullable Confirmation confirmation() {
        return hotRows.confirmation();
    }

    private @Nullable RoutingDecision screen(
            ClientRequest request, RoutingDecision decision, boolean schemaKnown, Screening screening) {
        StatementSummary summary = decision.summary();
        fencedSession.begin(request.sql(), decision);
        hotRows.nextCommand();
        releasesLocks = summary.calls("RELEASE_ALL_LOCKS");
        if (dispatcher.snapshot().mayBeOlderThan(decision.catalog())
                || !registration.isTrusted()
                || releasesLocks
                || !decision.catalog().equals(catalogCache.last())) {
            sampled = false;
            return null;
        }
        boolean doubtful = summary.dependsOnDialect() && !session.dialectKnown();
        boolean named = decision.catalog().isAllHot() || (!doubtful && arePlain(decision, schemaKnown));
        boolean concerned = named && InterceptRules.concerns(decision, session);
        sampled = named && !concerned && server.rehearsal().samples(request.sql(), decision);
        return named && !sampled && (!concerned || hotRows.screen(request, decision, screening)) ? decision : null;
    }

    private boolean arePlain(RoutingDecision decision, boolean schemaKnown) {
        StatementSummary summary = decision.summary();
        if (!catalogCache.reachable()) {
            summary.setPlain(false);
            if (!catalogCache.nameVerifier().areConfirmed()) {
                return false;
            }
        }
        summary.setPlain(summary.plain()
                || (arePlain(summary.tables(), decision, schemaKnown)
                        && arePlain(summary.calls(), decision, schemaKnown)));
        return summary.plain();
    }

    private boolean arePlain(Set<StatementSummary.Name> names, RoutingDecision decision, boolean schemaKnown) {
        for (StatementSummary.Name name : names) {
            if (!(schemaKnown || name.schema() != null) || !isPlain(name.in(decision.schema()), decision.catalog())) {
                return false;
            }
        }
        return true;
    }

    /** A view or routine may have been replaced, so a worker checks it each time. */
    private boolean isPlain(@Nullable TableName name, CatalogSnapshot catalog) {
        return name == null || (catalogCache.plainNames().contains(name) && !catalog.knowsProgram(name));
    }

    /**
     * Answers a statement, or throws {@link SqlError} or {@link ColdgateException}. May block.
     *
     * @return null once it has answered, or the decision to relay the statement after all
     */
    public @Nullable RoutingDecision answer(ClientRequest request, Backend backend, ResultSink client) {
        return releasingOnFailure(() -> {
            boolean chosen = sampled;
            sampled = false;
            RoutingDecision cleared = hotRows.finish(request, backend);
            if (cleared != null) {
                return cleared;
            }
            RoutingDecision decision = registration.isTrusted() && answerAgain(request, backend, client)
                    ? null
                    : answerAfresh(request, backend, client);
            if (decision == null) {
                release();
            } else if (!hotRows.isCleared() && (chosen || server.rehearsal().samples(request.sql(), decision))) {
                server.rehearsal()
                        .run(
                                server::queryRunner,
                                request,
                                decision,
                                backend,
                                () -> session.state(backend),
                                session::maybeUncommitted);
            }
            return decision;
        });
    }

    private boolean answerAgain(ClientRequest request, Backend backend, ResultSink client) {
        if (repeated != null && repeated.needsOnlyTheArchive()) {
            return repeated.answerOn(backend, client);
        }
        leaveTables();
        CachedPlanRead again = repeat(request, backend);
        return again != null && again.answer(client);
    }

    private @Nullable RoutingDecision answerAfresh(ClientRequest request, Backend backend, ResultSink client) {
        release();
        if (!registration.isMarked() && !registration.mark(backend)) {
            backend.abort();
        }
        try {
            RoutingDecision decision = dispatcher.answer(request, backend, client);
            if (releasesLocks && decision != null) {
                registration.releaseMark(backend);
            }
            return decision;
        } finally {
            if (releasesLocks) {
                registration.unmarked();
            }
        }
    }

    /**
     * Uses a cached plan only under the snapshot that the statement was screened with, which is the one that fences
     * see.
     */
    private @Nullable CachedPlanRead repeat(ClientRequest request, Backend backend) {
        CatalogSnapshot catalog = catalogCache.current();
        FencedSession.Running running = fencedSession.running();
        repeated = catalog == null
                        || running == null
                        || !running.decision.catalog().equals(catalog)
                        || !registration.isTrusted()
                ? null
                : CachedPlanRead.of(server.readContext(), session, request, catalog, backend);
        return repeated;
    }

    /** Null unless an event loop can probably answer the statement. If not null, {@link #release} or {@link #answer} must follow. Never blocks. */
    public @Nullable CachedPlanRead quickRead(ClientRequest request, Backend backend) {
        try {
            return !hotRows.isUnfinished() && EventLoopBudget.attempt(() -> repeat(request, backend) != null)
                    ? repeated
                    : null;
        } catch (SqlError | ColdgateException e) {
            // The worker will run into the same error, and report it.
            return null;
        }
    }

    /** The statement has ended, or will start again. */
    public void release() {
        fencedSession.end();
        leaveTables();
    }

    private void leaveTables() {
        hotRows.release();
        dropRepeated();
    }

    private void dropRepeated() {
        if (repeated != null) {
            repeated.close();
            repeated = null;
        }
    }

    /** What the server should prepare for a statement, and what {@link #screenAgain} will need. May block. */
    public record Preparation(RawSql sql, RoutingDecision decision) {}

    public Preparation prepare(RawSql sql, Backend backend) {
        return releasingOnFailure(() -> dispatcher.prepare(sql, backend));
    }

    private <T extends @Nullable Object> T releasingOnFailure(Supplier<T> work) {
        try {
            return work.get();
        } catch (RuntimeException e) {
            release();
            throw e;
        }
    }

    /** The server has finished answering a relayed statement. */
    public void relayed(RoutingDecision decision, boolean succeeded, int status) {
        fencedSession.end();
        dispatcher.relay().relayed(decision, succeeded, status);
    }

    /** The path and cost of the last statement that {@link #answer} or a quick read has dealt with. */
    public LastStatementStatus last() {
        return session.last();
    }

    /** The statement without its values. Never blocks. */
    public String shape(RawSql sql, int status) {
        return StatementShape.of(sql, session.dialect(status));
    }

    /** The id that a {@code KILL} names, or -1. */
    public long killTarget(RawSql sql, RoutingDecision decision, int status) {
        if (!decision.summary().verb().equals("KILL") || sql.length() > 1000) {
            return -1;
        }
        return new Statement(sql, session.dialect(status)).root() instanceof Kill kill
                        && kill.connectionId().unwrapped() instanceof Literal id
                        && id.kind() == Literal.Kind.INTEGER
                        && id.value().length() < 19
                ? Long.parseLong(id.value())
                : -1;
    }

    @Override
    public void close() {
        hotRows.settle();
        release();
        server.fences().remove(fencedSession);
    }
}
