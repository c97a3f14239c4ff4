package io.coldgate.execution.route;

import io.coldgate.archive.scan.ScanStats;
import io.coldgate.core.concurrent.EventLoopBudget;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.LiveTable;
import io.coldgate.execution.diagnostics.CommandOutcome;
import io.coldgate.execution.fence.FencedSession;
import io.coldgate.execution.hot.AssumedTime;
import io.coldgate.execution.hot.FreshInsert;
import io.coldgate.execution.hot.HotStatement;
import io.coldgate.execution.hot.HotTemplate;
import io.coldgate.execution.hot.RecentRuns;
import io.coldgate.execution.hot.TemplateRun;
import io.coldgate.execution.read.ReadContext;
import io.coldgate.execution.server.ServerContext;
import io.coldgate.execution.session.Backend;
import io.coldgate.execution.statement.ClientRequest;
import io.coldgate.execution.statement.RoutingDecision;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.execution.table.LayoutRefCount;
import io.coldgate.execution.write.PlainInsertKeys;
import io.coldgate.plan.model.Optimisation;
import io.coldgate.plan.session.SessionState;
import io.coldgate.sql.error.SqlError;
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
 *
 * <p>The event loop may also relay a statement on trial, which counts as cleared once it has its {@link Confirmation}.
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

    /** Who is checking, and so what the check may do. */
    private enum Stage {
        ON_EVENT_LOOP,
        /** On the event loop again, after a probe that needed something which is not cached. */
        WITHOUT_PROBING,
        ON_WORKER,
        /** On a worker, after the classifier has not refused the statement. */
        PLANNING
    }

    private final ServerContext server;
    private final ReadContext readContext;
    private final SessionTracker session;
    private final FencedSession fencedSession;
    private final BooleanSupplier registered;
    private final TemplateSessions sessions;
    private final TrialRules trials;
    private final List<LayoutRefCount> entered = new ArrayList<>();
    private ScanStats probed = new ScanStats();
    private @Nullable Cleared cleared;
    private @Nullable Confirmation confirmation;

    /** Null on a worker, which relays nothing on trial. */
    private @Nullable Screening screening;

    /** The statement that the event loop could not check to the end, for lack of time or of something in the cache. */
    private @Nullable RoutingDecision unfinished;

    /** Whether the current command could ask MySQL first, in place of a probe that did not end. */
    private boolean couldAskFirst;

    /** The runs of the last statement's template, if its probe could not rule out the archive. */
    private @Nullable RecentRuns unsettled;

    /** Whether a file may hold a match for the client's current command, which a worker need not find out again. */
    private boolean mayMatch;

    /** @param registered whether fences are sure to wait for the session */
    HotRowCheck(ServerContext server, SessionTracker session, FencedSession fencedSession, BooleanSupplier registered) {
        this.server = server;
        this.readContext = server.readContext();
        this.session = session;
        this.fencedSession = fencedSession;
        this.registered = registered;
        this.sessions = new TemplateSessions(readContext, session);
        this.trials = new TrialRules(readContext, session);
    }

    /** The client has sent another command. */
    void nextCommand() {
        settle();
        unfinished = null;
        confirmation = null;
        session.setProbeCost(null);
        couldAskFirst = false;
        mayMatch = false;
    }

    /** A probe also fails for a thawed row, and where too many files are in range. The path that followed it has found out. */
    void settle() {
        if (unsettled != null) {
            LastStatementStatus last = session.last();
            if (last.path().equals("error") || last.stats().get(ScanStats.Counter.ARCHIVED_ROWS) > 0) {
                unsettled.mayBeArchived();
            } else {
                unsettled.wasHot();
            }
            unsettled = null;
        }
    }

    /** Whether the statement may be relayed, perhaps only on trial. Never blocks. */
    boolean screen(ClientRequest request, RoutingDecision decision, Screening how) {
        if (request.sql().length() > MAX_SCREENED_CHARS) {
            return false;
        }
        screening = how;
        try {
            return attempt(request, decision, Stage.ON_EVENT_LOOP)
                    || (unfinished != null && couldAskFirst && attempt(request, decision, Stage.WITHOUT_PROBING));
        } finally {
            screening = null;
        }
    }

    private boolean attempt(ClientRequest request, RoutingDecision decision, Stage stage) {
        unfinished = decision;
        return EventLoopBudget.attempt(() -> {
            boolean clear = check(request, decision, stage);
            unfinished = null;
            return clear;
        });
    }

    /** Null unless {@link #screen} has let the statement be relayed on trial. */
    @Nullable
    Confirmation confirmation() {
        return confirmation;
    }

    boolean isUnfinished() {
        return unfinished != null;
    }

    /** Finishes what {@link #screen} could not, and returns the decision if the statement may be relayed. May block. */
    @Nullable
    RoutingDecision finish(ClientRequest request, Backend backend) {
        RoutingDecision decision = unfinished;
        unfinished = null;
        return decision != null && checkOnWorker(request, decision, Stage.ON_WORKER, backend) ? decision : null;
    }

    /** As {@link #screen}, for a read or write that the classifier has not refused. It plans it if need be. May block. */
    boolean clear(ClientRequest request, RoutingDecision decision, Backend backend) {
        boolean clear = !mayMatch && checkOnWorker(request, decision, Stage.PLANNING, backend);
        // The next call may be for another statement of a script.
        mayMatch = false;
        return clear;
    }

    /** Only a worker's check can go to the store, and the command is charged with that. */
    private boolean checkOnWorker(ClientRequest request, RoutingDecision decision, Stage stage, Backend backend) {
        probed = new ScanStats();
        boolean clear = check(request, decision, stage);
        if (probed.get(ScanStats.Counter.REQUESTS) > 0) {
            ScanStats traffic = new ScanStats(backend.cost());
            traffic.add(ScanStats.Counter.REQUESTS, probed.get(ScanStats.Counter.REQUESTS));
            traffic.add(ScanStats.Counter.BYTES, probed.get(ScanStats.Counter.BYTES));
            session.setProbeCost(traffic);
        }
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

    private boolean check(ClientRequest request, RoutingDecision decision, Stage stage) {
        release();
        StatementSummary summary = decision.summary();
        boolean inserts = summary.verb().equals("INSERT");
        boolean replica = server.catalogCache().mayBeReplica();
        if (!(inserts || TEMPLATE_VERBS.contains(summary.verb()))
                || (replica && TrialRules.locks(summary))
                || !isCandidate(decision)) {
            return false;
        }
        try {
            cleared = inserts ? checkInsert(request, decision) : checkRows(request, decision, stage, replica);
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

    private boolean isCandidate(RoutingDecision decision) {
        StatementSummary summary = decision.summary();
        return summary.rest() < 0
                && summary.hintedSetting() == null
                && registered.getAsBoolean()
                && session.schemaKnown()
                && Objects.equals(decision.schema(), session.schema())
                && !InterceptRules.isRewritten(summary, decision.catalog(), decision.schema(), session);
    }

    private @Nullable HotStatement statementOf(ClientRequest request, RoutingDecision decision) {
        return request.sql().length() > MAX_TEMPLATE_CHARS ? null : sessions.statement(request, decision);
    }

    private @Nullable HotTemplate find(HotStatement statement, RoutingDecision decision) {
        return server.hotTemplates().find(statement, decision.catalog(), screening == null ? null : screening.slot());
    }

    private @Nullable Cleared checkInsert(ClientRequest request, RoutingDecision decision) {
        if (!readContext.uses(Optimisation.FRESH_INSERTS)) {
            return null;
        }
        HotStatement statement = session.maybeForcedId() ? null : statementOf(request, decision);
        HotTemplate template = statement == null ? null : find(statement, decision);
        if (statement != null && template != null && !template.isNever()) {
            long version = pendingVersion(template.archives());
            TemplateRun run = new TemplateRun(template, statement, session.epochsBeforeTransaction());
            if (run.enter(entered) && (run.isOutOfRange() || run.isRuledOut(readContext.scanner(), probed))) {
                return holdFences(template, version, true);
            }
        }
        return checkInsertedKeys(request, decision, template == null ? statement : null);
    }

    /** Parses the statement, and works out its keys in full. It also makes the template of an {@code unplanned} one. */
    private @Nullable Cleared checkInsertedKeys(
            ClientRequest request, RoutingDecision decision, @Nullable HotStatement unplanned) {
        SessionState state = sessions.knownStateFor(request, decision);
        ArchiveHandle archive = state == null ? null : FreshInsert.target(decision);
        if (state == null || archive == null) {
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
        if (unplanned != null) {
            server.hotTemplates().planInsert(unplanned, decision.catalog(), archive, live);
        }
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
            mayMatch = archive.mayHold(key, Long.MAX_VALUE, readContext.scanner(), probed);
            if (mayMatch) {
                return null;
            }
        }
        return holdFences(archives, version) ? new Cleared(archives, false) : null;
    }

    private @Nullable Cleared checkRows(ClientRequest request, RoutingDecision decision, Stage stage, boolean replica) {
        HotStatement statement = statementOf(request, decision);
        HotTemplate template = statement == null ? null : find(statement, decision);
        if (statement != null && template == null && stage == Stage.PLANNING && statement.isStateKnown()) {
            template = server.hotTemplates().plan(statement, decision.catalog());
        }
        if (statement == null || template == null || template.isNever()) {
            return null;
        }
        for (int i = 0; i < template.archives().size(); i++) {
            ArchiveHandle archive = template.archives().get(i);
            // A row that the transaction has thawed can hide the version in its snapshot, as SupersededRows finds out.
            if (template.facts().query() && session.mayHaveThawed(archive)) {
                return null;
            }
            if (archive.isGuardRequested() && mayLock(statement, decision)) {
                return null;
            }
            if (stage == Stage.PLANNING && archive.table().intent() == null) {
                archive.requireUnchanged();
            }
        }
        long version = pendingVersion(template.archives());
        TemplateRun run = new TemplateRun(template, statement, session.epochsBeforeTransaction());
        if (!run.enter(entered) || !mayRelay(run, decision, stage, replica, version)) {
            return null;
        }
        boolean locks = TrialRules.locks(decision.summary());
        // Under snapshot isolation, locking a row that was erased after the snapshot must fail.
        return locks && statement.state().snapshotIsolation() && run.mayHaveMissedErasure()
                ? null
                : holdFences(template, version, locks);
    }

    private static boolean mayLock(HotStatement statement, RoutingDecision decision) {
        return TrialRules.locks(decision.summary())
                || !statement.isStateKnown()
                || statement.state().isolation().equals("SERIALIZABLE");
    }

    /** Whether a read that only its bound on NOW() clears goes on trial, to be confirmed by the session's own time. */
    private boolean isRecent(TemplateRun run, RoutingDecision decision) {
        if (!run.statement().usesClock()
                || TrialRules.locks(decision.summary())
                || !TrialRules.mayRunTwice(run, decision)) {
            return false;
        }
        run.assume(AssumedTime.now());
        if (run.isOutOfRange() && trials.mayAskGuards(run, screening)) {
            confirmation = new GuardConfirmation(run, readContext.scanner(), session.diagnostics(), this::release);
            return true;
        }
        run.assume(null);
        return false;
    }

    private boolean mayRelay(TemplateRun run, RoutingDecision decision, Stage stage, boolean replica, long version) {
        boolean outOfRange = run.isOutOfRange();
        if (outOfRange ? !replica : isRecent(run, decision)) {
            return true;
        }
        if (replica) {
            return mayRelayOnReplica(run, decision, stage, outOfRange);
        }
        if (asksFirst(run, decision, stage)) {
            confirmation = new RowConfirmation(
                    run,
                    decision,
                    () -> probe(run) && pendingVersion(run.template().archives()) == version);
            return true;
        }
        return probe(run);
    }

    /** No job waits for a replica's sessions, so a read there is always on trial. A worker only fills the caches for the next. */
    private boolean mayRelayOnReplica(TemplateRun run, RoutingDecision decision, Stage stage, boolean outOfRange) {
        if (!TrialRules.mayRunTwice(run, decision)) {
            return false;
        }
        if (!outOfRange && !asksFirst(run, decision, stage) && !probe(run)) {
            return false;
        }
        if (trials.mayAskFirst(run, decision, screening)) {
            confirmation = new RowConfirmation(run, decision, () -> false);
        } else if (trials.mayAskGuards(run, screening)) {
            confirmation = new GuardConfirmation(run, readContext.scanner(), session.diagnostics(), this::release);
        }
        return confirmation != null;
    }

    /** Whether asking MySQL is likely to be cheaper than a probe. A row that may be archived is never worth the round trip. */
    private boolean asksFirst(TemplateRun run, RoutingDecision decision, Stage stage) {
        RecentRuns recent = run.template().recent();
        couldAskFirst = recent.lastWasHot() && trials.mayAskFirst(run, decision, screening);
        if (!couldAskFirst || !(stage == Stage.WITHOUT_PROBING || recent.areMostlyHot())) {
            return false;
        }
        recent.wasHot();
        return true;
    }

    private boolean probe(TemplateRun run) {
        if (run.isRuledOut(readContext.scanner(), probed)) {
            run.template().recent().wasHot();
            return true;
        }
        unsettled = run.template().recent();
        mayMatch = run.statement().isStateKnown();
        return false;
    }

    private @Nullable Cleared holdFences(HotTemplate template, long versionBeforeCheck, boolean locks) {
        return holdFences(template.archives(), versionBeforeCheck)
                ? new Cleared(
                        locks ? template.archives() : List.of(),
                        template.facts().keepsSession())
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
        for (int i = 0; i < archives.size(); i++) {
            sum += archives.get(i).pendingVersion();
        }
        return sum;
    }

    /** The statement has ended, or will start again. Returns null unless it was cleared. */
    @Nullable
    Cleared release() {
        Cleared ended = cleared;
        cleared = null;
        confirmation = null;
        fencedSession.endUnguarded();
        for (int i = 0; i < entered.size(); i++) {
            entered.get(i).leave();
        }
        entered.clear();
        return ended;
    }

    private final class RowConfirmation implements Confirmation.ByRow {
        private final TemplateRun run;
        private final RoutingDecision decision;
        private final BooleanSupplier notArchived;

        RowConfirmation(TemplateRun run, RoutingDecision decision, BooleanSupplier notArchived) {
            this.run = run;
            this.decision = decision;
            this.notArchived = notArchived;
        }

        @Override
        public boolean standsWithoutRow() {
            try {
                return EventLoopBudget.attempt(notArchived);
            } catch (ColdgateException | SqlError e) {
                // The other paths will run into the same error, and report it.
                return false;
            }
        }

        @Override
        public void withdraw(CommandOutcome dropped) {
            run.template().recent().mayBeArchived();
            unsettled = null;
            if (run.template().facts().query()) {
                session.diagnostics().repeating();
            } else {
                session.diagnostics().relayed(decision, dropped);
            }
            release();
        }
    }
}
