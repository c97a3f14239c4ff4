package io.coldgate.execution.route;

import io.coldgate.core.concurrent.EventLoopBudget;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.LiveTable;
import io.coldgate.execution.fence.FencedSession;
import io.coldgate.execution.hot.FreshInsert;
import io.coldgate.execution.hot.HotStatement;
import io.coldgate.execution.hot.HotTemplate;
import io.coldgate.execution.read.ReadContext;
import io.coldgate.execution.server.ServerContext;
import io.coldgate.execution.statement.ClientRequest;
import io.coldgate.execution.statement.RoutingDecision;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.execution.table.LayoutRefCount;
import io.coldgate.execution.write.PlainInsertKeys;
import io.coldgate.plan.constant.Constant;
import io.coldgate.plan.model.Optimisation;
import io.coldgate.plan.prune.FilterBinder;
import io.coldgate.plan.session.SessionState;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.scan.StatementSummary;
import io.coldgate.sql.text.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Clears the statements of one session that can meet no archived row, and no row that awaits its purge. A cleared
 * statement is relayed unchanged. It does not read the guard, so the table's next fence waits for it.
 */
final class HotRowCheck {
    /** A longer statement would hold up the event loop's other connections. */
    private static final int MAX_SCREENED_CHARS = 8 << 10;

    /** A longer statement is not worth the memory of its copy. */
    private static final int MAX_TEMPLATE_CHARS = 1 << 20;

    private static final Set<String> TEMPLATE_VERBS = Keywords.of("SELECT WITH UPDATE DELETE");

    /**
     * A statement that has been cleared.
     *
     * @param written the tables whose rows it may change or lock
     * @param keepsSession whether it is certain to leave the session's settings alone
     */
    record Cleared(List<ArchiveHandle> written, boolean keepsSession) {}

    private final ServerContext server;
    private final ReadContext readContext;
    private final SessionTracker session;
    private final FencedSession fencedSession;
    private final BooleanSupplier registered;
    private final List<LayoutRefCount> entered = new ArrayList<>();
    private @Nullable Cleared cleared;
    private @Nullable SessionState ordinaryState;

    /** The statement that the event loop could not check to the end, for lack of time or of something in the cache. */
    private @Nullable RoutingDecision unfinished;

    /** Whether a file may hold a match for the client's current command, which a worker need not find out again. */
    private boolean mayMatch;

    /** @param registered whether fences are sure to wait for the session */
    HotRowCheck(ServerContext server, SessionTracker session, FencedSession fencedSession, BooleanSupplier registered) {
        this.server = server;
        this.readContext = server.readContext();
        this.session = session;
        this.fencedSession = fencedSession;
        this.registered = registered;
    }

    /** The client has sent another command. */
    void nextCommand() {
        unfinished = null;
        mayMatch = false;
    }

    /** Whether the statement may be relayed. Never blocks. */
    boolean screen(ClientRequest request, RoutingDecision decision) {
        if (request.sql().length() > MAX_SCREENED_CHARS) {
            return false;
        }
        unfinished = decision;
        return EventLoopBudget.attempt(() -> {
            boolean clear = check(request, decision, false);
            unfinished = null;
            return clear;
        });
    }

    boolean isUnfinished() {
        return unfinished != null;
    }

    /** Finishes what {@link #screen} could not, and returns the decision if the statement may be relayed. May block. */
    @Nullable
    RoutingDecision finish(ClientRequest request) {
        RoutingDecision decision = unfinished;
        unfinished = null;
        return decision != null && check(request, decision, false) ? decision : null;
    }

    /** As {@link #screen}, for a read or write that the classifier has not refused. It plans it if need be. May block. */
    boolean clear(ClientRequest request, RoutingDecision decision) {
        boolean clear = !mayMatch && check(request, decision, true);
        // The next call may be for another statement of a script.
        mayMatch = false;
        return clear;
    }

    boolean isCleared() {
        return cleared != null;
    }

    /**
     * Makes fences wait for a statement that was not cleared, if it inserts. One that leaves its keys to AUTO_INCREMENT is
     * relayed without a check, and a load must not admit an id that it has drawn.
     */
    void noteInserts(RoutingDecision decision) {
        StatementSummary summary = decision.summary();
        if (summary.has("INSERT") || summary.has("LOAD")) {
            fencedSession.beginUnguarded(summary.watched().stream()
                    .flatMap(name -> Stream.ofNullable(decision.catalog().archived(name.in(decision.schema()))))
                    .toList());
        }
    }

    private boolean check(ClientRequest request, RoutingDecision decision, boolean mayPlan) {
        release();
        String verb = decision.summary().verb();
        boolean inserts = verb.equals("INSERT");
        SessionState state = session.knownState();
        if (state == null || !(inserts || TEMPLATE_VERBS.contains(verb)) || !isCandidate(request, decision, state)) {
            return false;
        }
        try {
            cleared = inserts ? checkInsert(request, decision, state) : checkRows(request, decision, state, mayPlan);
        } catch (ColdgateException | SqlError e) {
            // The other paths will run into the same error, and report it.
            cleared = null;
        } finally {
            if (cleared == null) {
                release();
            }
        }
        return cleared != null;
    }

    /** A job cannot wait for the sessions on a replica. */
    private boolean isCandidate(ClientRequest request, RoutingDecision decision, SessionState state) {
        StatementSummary summary = decision.summary();
        return summary.rest() < 0
                && summary.hintedSetting() == null
                && !server.catalogCache().isReadOnly()
                && registered.getAsBoolean()
                && isReadIn(state.dialect(), request, summary)
                && Objects.equals(decision.schema(), state.schema())
                && !InterceptRules.isRewritten(summary, decision.catalog(), decision.schema(), session);
    }

    /** The server parsed a prepared statement in the dialect of that moment. Another's summary may rest on a guess. */
    private static boolean isReadIn(Dialect dialect, ClientRequest request, StatementSummary summary) {
        return summary.dialect().equals(dialect)
                || (request.origin() == null
                        && !summary.dependsOnDialect()
                        && summary.dialect().backslashEscapes() == dialect.backslashEscapes());
    }

    private @Nullable Cleared checkInsert(ClientRequest request, RoutingDecision decision, SessionState state) {
        ArchiveHandle archive = readContext.uses(Optimisation.FRESH_INSERTS) ? FreshInsert.target(decision) : null;
        if (archive == null) {
            return null;
        }
        List<ArchiveHandle> archives = List.of(archive);
        long version = pendingVersion(archives);
        LiveTable live = archive.enterIfSteady(entered);
        if (live == null) {
            return null;
        }
        archive.requireFreshIds(live);
        archive.pendingFiles();
        List<Filter> keys = PlainInsertKeys.of(
                readContext,
                decision.catalog(),
                live,
                new Statement(request.sql(), state.dialect()),
                state,
                request.parameters() == null ? null : request.parameters().get(),
                session.maybeForcedId());
        if (keys == null) {
            return null;
        }
        for (Filter key : keys) {
            // A key is checked against the newest rows, whatever the transaction's snapshot is.
            if (mayHold(archive, key, Long.MAX_VALUE)) {
                return null;
            }
        }
        return holdFences(archives, version) ? new Cleared(archives, false) : null;
    }

    private @Nullable Cleared checkRows(
            ClientRequest request, RoutingDecision decision, SessionState state, boolean mayPlan) {
        if (!suitsTemplates(state) || request.sql().length() > MAX_TEMPLATE_CHARS) {
            return null;
        }
        HotStatement statement = new HotStatement(request, state);
        HotTemplate template = server.hotTemplates().find(statement, decision.catalog());
        if (template == null && mayPlan) {
            template = server.hotTemplates().plan(statement, decision.catalog());
        }
        if (template == null || template.isNever()) {
            return null;
        }
        for (ArchiveHandle archive : template.archives()) {
            // A row that the transaction has thawed can hide the version in its snapshot, as SupersededRows finds out.
            if (template.query() && session.mayHaveThawed(archive)) {
                return null;
            }
            if (mayPlan && archive.table().intent() == null) {
                archive.requireUnchanged();
            }
        }
        long version = pendingVersion(template.archives());
        List<Constant> constants = template.constants(statement);
        boolean locks = decision.summary().writes() || decision.summary().takesSharedLocks();
        for (HotTemplate.Use use : template.uses()) {
            if (!isHot(use, constants, state, locks)) {
                return null;
            }
        }
        return holdFences(template.archives(), version)
                ? new Cleared(locks ? template.archives() : List.of(), template.keepsSession())
                : null;
    }

    /**
     * Makes the tables' next fences wait for the statement. Returns false if one may have passed during the check, which
     * holds up no fence because it can wait for the store.
     */
    private boolean holdFences(List<ArchiveHandle> archives, long versionBeforeCheck) {
        fencedSession.beginUnguarded(archives);
        return pendingVersion(archives) == versionBeforeCheck;
    }

    private static long pendingVersion(List<ArchiveHandle> archives) {
        long sum = 0;
        for (ArchiveHandle archive : archives) {
            sum += archive.pendingVersion();
        }
        return sum;
    }

    /** Compares by identity, to spare most statements the tests. */
    @SuppressWarnings("ReferenceEquality")
    private boolean suitsTemplates(SessionState state) {
        if (state != ordinaryState
                && readContext.uses(Optimisation.HOT_ROWS)
                && readContext.uses(Optimisation.PRUNING)
                && state.ordinaryMode()
                && !state.sqlMode().contains("ORACLE")) {
            ordinaryState = state;
        }
        return state == ordinaryState;
    }

    private boolean isHot(HotTemplate.Use use, List<Constant> constants, SessionState state, boolean locks) {
        ArchiveHandle archive = use.archive();
        LiveTable live = archive.enterIfSteady(entered);
        if (live == null || use.mayChangeKey(live)) {
            return false;
        }
        archive.pendingFiles();
        Filter filter = new FilterBinder(archive::order, state.zone())
                .bind(use.filter(), constants)
                .filter();
        long since =
                session.epochsBeforeTransaction().getOrDefault(archive.table().id(), 0L);
        // Under snapshot isolation, locking a row that was erased after the snapshot must fail.
        return !mayHold(archive, filter, since)
                && !(locks && state.snapshotIsolation() && archive.mayHaveErasedSince(since));
    }

    private boolean mayHold(ArchiveHandle archive, Filter filter, long sinceEpoch) {
        mayMatch = archive.mayHold(filter, sinceEpoch, readContext.scanner());
        return mayMatch;
    }

    /** The statement has ended, or will start again. Returns null unless it was cleared. */
    @Nullable
    Cleared release() {
        Cleared ended = cleared;
        cleared = null;
        fencedSession.endUnguarded();
        for (int i = 0; i < entered.size(); i++) {
            entered.get(i).leave();
        }
        entered.clear();
        return ended;
    }
}
