package io.coldgate.planner.route;

import io.coldgate.planner.merge.MergeRead;
import io.coldgate.planner.merge.MergeTemplate;
import io.coldgate.planner.read.Outdated;
import io.coldgate.planner.session.Backend;
import io.coldgate.planner.session.Completion;
import io.coldgate.planner.session.Execution;
import io.coldgate.planner.session.Refusal;
import io.coldgate.planner.session.ResultColumn;
import io.coldgate.planner.session.ResultSink;
import io.coldgate.planner.session.SessionState;
import io.coldgate.planner.session.SqlError;
import io.coldgate.storage.Haste;
import io.coldgate.storage.parquet.PageDecoder;
import io.coldgate.storage.scan.ScanStats;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Answers a read from what {@link Repeats} knows of it. Where a method returns false it has sent nothing, and the statement
 * must go the long way. That is so after most errors too, since the server has its own words for them.
 */
public final class RepeatedRead {
    private static final int MAX_QUICK_PAGES = 4;

    private final SessionTracker session;
    private final Repeats.Known known;
    private final Execution execution;
    private final MergeRead read;
    private final List<TableUse> entered;

    private RepeatedRead(
            SessionTracker session, Repeats.Known known, Execution execution, MergeRead read, List<TableUse> entered) {
        this.session = session;
        this.known = known;
        this.execution = execution;
        this.read = read;
        this.entered = entered;
    }

    /**
     * Null unless the session has run a statement like this. Otherwise the caller must {@link #close} it.
     *
     * @param knowledge current, and claimed
     */
    static @Nullable RepeatedRead of(
            Engine engine, SessionTracker session, Request request, Knowledge knowledge, Backend backend) {
        SessionState state = session.knownState();
        Repeats.Match match = state == null || !session.written().isEmpty() || session.maybeUncommitted()
                ? null
                : session.repeats().find(request, state, knowledge);
        if (state == null || match == null || (Haste.isHurried() && !match.known().quick)) {
            return null;
        }
        Execution execution = new Execution(
                backend,
                state,
                request.parameters() == null ? null : request.parameters().get(),
                false);
        MergeTemplate template = match.known().template;
        MergeRead read = template.bind(engine.reading(), execution, match.sql());
        List<TableUse> entered = new ArrayList<>();
        return read == null || template.archive().enterIfSteady(entered) == null
                ? null
                : new RepeatedRead(session, match.known(), execution, read, entered);
    }

    /** The one query that a quick read makes, raw. */
    public String query() {
        return read.coldQuery();
    }

    /** For an event loop, once the session has the answer to {@link #query} at hand. */
    public boolean answerQuickly(ResultSink client) {
        List<Runnable> held = new ArrayList<>();
        known.quick = false;
        boolean answered = Haste.attempt(() -> answer(new ResultSink() {
            @Override
            public void columns(List<ResultColumn> columns) {
                held.add(() -> client.columns(columns));
            }

            @Override
            public void row(byte[] @Nullable [] cells) {
                held.add(() -> client.row(cells));
            }

            @Override
            public void end(Completion completion) {
                held.add(() -> client.end(completion));
            }
        }));
        if (answered) {
            held.forEach(Runnable::run);
        }
        return answered;
    }

    boolean answer(ResultSink client) {
        try {
            session.setLast(new LastStatement("error", execution.stats()));
            long found = read.runAgain(client, known.cold);
            known.cold = !read.foundHotRows();
            known.quick = known.cold
                    && known.template.plan().groups() == null
                    && found <= PageDecoder.MAX_PICKED_ROWS
                    && execution.stats().get(ScanStats.Counter.REQUESTS) == 0
                    && execution.stats().get(ScanStats.Counter.PAGES_READ) <= MAX_QUICK_PAGES;
            session.ran(
                    known.passage.mentions(),
                    known.passage.knowledge(),
                    execution.backend().status());
            session.setLast(new LastStatement("merge", execution.stats()));
            session.setFoundRows(found);
            return true;
        } catch (SqlError e) {
            if (e.fatal() || read.passedServer()) {
                throw e;
            }
            return false;
        } catch (Outdated e) {
            if (read.passedServer()) {
                throw Refusal.UNSTABLE.of(e.getMessage());
            }
            return false;
        }
    }

    /** Its execution has set nothing on the session, which never is at READ UNCOMMITTED here. */
    void close() {
        entered.forEach(TableUse::leave);
        entered.clear();
    }
}
