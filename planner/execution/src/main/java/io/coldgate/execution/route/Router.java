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
import io.coldgate.plan.summary.StatementSummary;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.StatementShape;
import io.coldgate.sql.lexer.Token;
import io.coldgate.sql.text.Statement;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Decides each statement's way for one client connection. {@link #screen} runs on the event loop and lets nearly
 * everything through; what it holds back goes to {@link #answer} on a thread that may block. One call runs at a time.
 */
public final class Router implements AutoCloseable {
    private final FencedSession relayed = new FencedSession();
    private ServerContext engine;
    private CatalogCache keeper;
    private SessionRegistration enrolment;
    private SessionTracker session;
    private Dispatcher dispatcher;
    private @Nullable CachedPlanRead repeated;
    private boolean sampled;
    private boolean releasesLocks;

    /** @param engine that of the server which the session is likeliest to be on */
    public Router(ServerContext engine) {
        this.engine = engine;
        this.keeper = engine.keeper();
        this.enrolment = engine.register(relayed);
        this.session = new SessionTracker(engine.version(), keeper);
        this.dispatcher = new Dispatcher(engine, session, relayed, enrolment);
    }

    public ServerContext engine() {
        return engine;
    }

    /** For a session that has just logged in. Returns false if it is not on the engine's server. May block. */
    public boolean enrol(Backend backend) {
        enrolment.unmarked();
        return enrolment.mark(backend);
    }

    /** Takes the engine of the server that the session has turned out to be on, before its first statement. */
    public void moveTo(ServerContext other) {
        engine.fences().remove(relayed);
        engine = other;
        keeper = other.keeper();
        enrolment = other.register(relayed);
        reset();
    }

    /** The server has put the session back to its defaults. */
    public void reset() {
        session = new SessionTracker(engine.version(), keeper);
        dispatcher = new Dispatcher(engine, session, relayed, enrolment);
    }

    /** The server has released all of the session's locks, as it does at a reset. */
    public void locksReleased() {
        enrolment.unmarked();
    }

    public DiagnosticsArea diagnostics() {
        return session.diagnostics();
    }

    /**
     * The client has logged in to a schema, or changed to one.
     *
     * @param name raw, or null if there is none or it is not known */
    public void schemaChosen(@Nullable String name) {
        session.schemaChosen(name);
    }

    /** Null if the statement must go to {@link #answer}. Never blocks. */
    public @Nullable RoutingDecision screen(String sql, int status) {
        dropRepeated();
        CatalogSnapshot knowledge = keeper.last();
        return screen(
                ClientRequest.of(sql),
                new RoutingDecision(
                        new StatementSummary(sql, session.dialect(status), knowledge, true),
                        knowledge,
                        session.schema(),
                        false),
                session.schemaKnown());
    }

    /** As {@link #screen}, for a statement that is to be prepared, whose schema must be remembered. */
    public @Nullable RoutingDecision screenForPrepare(String sql, int status) {
        CatalogSnapshot knowledge = keeper.last();
        if (!session.schemaKnown()) {
            return null;
        }
        StatementSummary mentions = new StatementSummary(sql, session.dialect(status), knowledge, true);
        return BuiltinRewriter.isUsedBy(mentions) || (mentions.dependsOnDialect() && !session.dialectKnown())
                ? null
                : new RoutingDecision(mentions, knowledge, session.schema(), false);
    }

    /** As {@link #screen}, for a prepared statement, which is read again only when the knowledge has changed. */
    public @Nullable RoutingDecision screenAgain(ClientRequest request, RoutingDecision earlier) {
        dropRepeated();
        CatalogSnapshot knowledge = keeper.last();
        return screen(
                request,
                knowledge.equals(earlier.knowledge())
                        ? earlier
                        : new RoutingDecision(
                                new StatementSummary(
                                        request.sql(), earlier.mentions().dialect(), knowledge, true),
                                knowledge,
                                earlier.schema(),
                                false),
                true);
    }

    private @Nullable RoutingDecision screen(ClientRequest request, RoutingDecision passage, boolean schemaKnown) {
        StatementSummary mentions = passage.mentions();
        relayed.begin(request.sql(), passage);
        releasesLocks = mentions.calls("RELEASE_ALL_LOCKS");
        if (dispatcher.snapshot().mayBeOlderThan(passage.knowledge())
                || !enrolment.isTrusted()
                || releasesLocks
                || !passage.knowledge().equals(keeper.last())) {
            sampled = false;
            return null;
        }
        boolean doubtful = mentions.dependsOnDialect() && !session.dialectKnown();
        boolean named = passage.knowledge().isAllHot() || (!doubtful && arePlain(passage, schemaKnown));
        boolean unchanged = named
                && (!InterceptRules.concerns(passage, session)
                        || EventLoopBudget.attempt(() -> dispatcher.inserts().clear(request, passage)));
        sampled = unchanged && engine.rehearsal().samples(request.sql(), passage);
        return unchanged && !sampled ? passage : null;
    }

    private boolean arePlain(RoutingDecision passage, boolean schemaKnown) {
        StatementSummary mentions = passage.mentions();
        if (!keeper.reachable()) {
            mentions.setPlain(false);
            if (!keeper.lookups().areConfirmed()) {
                return false;
            }
        }
        mentions.setPlain(mentions.plain()
                || (arePlain(mentions.tables(), passage, schemaKnown)
                        && arePlain(mentions.calls(), passage, schemaKnown)));
        return mentions.plain();
    }

    private boolean arePlain(Set<StatementSummary.Name> names, RoutingDecision passage, boolean schemaKnown) {
        for (StatementSummary.Name name : names) {
            if (!(schemaKnown || name.schema() != null) || !isPlain(name.in(passage.schema()), passage.knowledge())) {
                return false;
            }
        }
        return true;
    }

    /** A view or routine may have been replaced, so it is looked at each time. */
    private boolean isPlain(@Nullable TableName name, CatalogSnapshot knowledge) {
        return name == null || (keeper.checked().contains(name) && !knowledge.knowsProgram(name));
    }

    /**
     * Answers a statement, or throws {@link SqlError} or {@link ColdgateException}. May block.
     *
     * @return null once it has answered, or leave to relay the statement after all
     */
    public @Nullable RoutingDecision answer(ClientRequest request, Backend backend, ResultSink client) {
        return releasingOnFailure(() -> {
            boolean chosen = sampled;
            sampled = false;
            RoutingDecision passage = enrolment.isTrusted() && answerAgain(request, backend, client)
                    ? null
                    : answerAfresh(request, backend, client);
            if (passage == null) {
                release();
            } else if (chosen || engine.rehearsal().samples(request.sql(), passage)) {
                engine.rehearsal()
                        .run(
                                engine::queryRunner,
                                request,
                                passage,
                                backend,
                                () -> session.state(backend),
                                session::maybeUncommitted);
            }
            return passage;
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
        if (!enrolment.isMarked() && !enrolment.mark(backend)) {
            backend.abort();
        }
        try {
            RoutingDecision passage = dispatcher.answer(request, backend, client);
            if (releasesLocks && passage != null) {
                enrolment.releaseMark(backend);
            }
            return passage;
        } finally {
            if (releasesLocks) {
                enrolment.unmarked();
            }
        }
    }

    /** Goes by the knowledge that the statement was screened under, which fences can see. */
    private @Nullable CachedPlanRead repeat(ClientRequest request, Backend backend) {
        CatalogSnapshot knowledge = keeper.current();
        FencedSession.Running running = relayed.running();
        repeated = knowledge == null
                        || running == null
                        || !running.passage.knowledge().equals(knowledge)
                        || !enrolment.isTrusted()
                ? null
                : CachedPlanRead.of(engine.reading(), session, request, knowledge, backend);
        return repeated;
    }

    /** Null unless an event loop can probably answer the statement. If not null, {@link #release} or {@link #answer} must follow. Never blocks. */
    public @Nullable CachedPlanRead quickRead(ClientRequest request, Backend backend) {
        try {
            return EventLoopBudget.attempt(() -> repeat(request, backend) != null) ? repeated : null;
        } catch (SqlError | ColdgateException e) {
            // A worker meets it again, and reports it.
            return null;
        }
    }

    /** The statement has ended, or will start again. */
    public void release() {
        relayed.end();
        leaveTables();
    }

    private void leaveTables() {
        dispatcher.inserts().release();
        dropRepeated();
    }

    private void dropRepeated() {
        if (repeated != null) {
            repeated.close();
            repeated = null;
        }
    }

    /** What the server should prepare for a statement, and what {@link #screenAgain} will need. May block. */
    public record Preparation(String sql, RoutingDecision passage) {}

    public Preparation prepare(String sql, Backend backend) {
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
    public void relayed(RoutingDecision passage, boolean succeeded, int status) {
        relayed.end();
        dispatcher.relay().relayed(passage, succeeded, status);
    }

    /** The path and cost of the last statement that {@link #answer} or a quick read has dealt with. */
    public LastStatementStatus last() {
        return session.last();
    }

    /** The statement without its values. Never blocks. */
    public String shape(String sql, int status) {
        return StatementShape.of(sql, session.dialect(status));
    }

    /** The id that a {@code KILL} names, or -1. */
    public long killTarget(String sql, RoutingDecision passage, int status) {
        if (!passage.mentions().verb().equals("KILL") || sql.length() > 1000) {
            return -1;
        }
        Statement kill = new Statement(sql, session.dialect(status));
        Token last = kill.get(kill.all().to() - 1);
        return last.isInteger() && last.text().length() < 19 && !kill.has(kill.all(), Set.of("ID"))
                ? Long.parseLong(last.text())
                : -1;
    }

    @Override
    public void close() {
        release();
        engine.fences().remove(relayed);
    }
}
