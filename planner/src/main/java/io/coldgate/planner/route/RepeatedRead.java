package io.coldgate.planner.route;

import io.coldgate.planner.merge.MergeRead;
import io.coldgate.planner.read.Outdated;
import io.coldgate.planner.session.Backend;
import io.coldgate.planner.session.Execution;
import io.coldgate.planner.session.Refusal;
import io.coldgate.planner.session.ResultSink;
import io.coldgate.planner.session.SessionState;
import io.coldgate.planner.session.SqlError;
import java.util.function.Consumer;

/** Answers a read from what {@link Repeats} knows of it. */
final class RepeatedRead {
    private RepeatedRead() {}

    /**
     * Returns false, having sent nothing, if the statement must go the long way. That is so after most errors too, since
     * the server has its own words for them.
     */
    static boolean answer(
            Engine engine,
            SessionTracker session,
            Request request,
            Backend backend,
            ResultSink client,
            Consumer<Knowledge> claim) {
        SessionState state = session.knownState();
        Knowledge knowledge = engine.keeper().current();
        Repeats.Match match =
                state == null || knowledge == null || !session.written().isEmpty() || session.maybeUncommitted()
                        ? null
                        : session.repeats().find(request, state, knowledge);
        if (state == null || knowledge == null || match == null) {
            return false;
        }
        claim.accept(knowledge);
        Repeats.Known known = match.known();
        return knowledge.equals(engine.keeper().current())
                && known.template.archive().table().intent() == null
                && Attempt.run(known.passage, backend, client, claim, sink -> {
                    try (Execution execution = new Execution(
                            backend,
                            state,
                            request.parameters() == null
                                    ? null
                                    : request.parameters().get(),
                            false)) {
                        return run(engine, session, match, execution, sink);
                    }
                });
    }

    private static boolean run(
            Engine engine, SessionTracker session, Repeats.Match match, Execution execution, ResultSink sink) {
        Repeats.Known known = match.known();
        MergeRead read = null;
        try {
            known.template.archive().requireUnchanged();
            read = known.template.bind(engine.reading(), execution, match.sql());
            if (read == null) {
                return false;
            }
            session.setLast(new LastStatement("error", execution.stats()));
            long found = read.runAgain(sink, known.cold);
            known.cold = !read.foundHotRows();
            session.ran(
                    known.passage.mentions(),
                    known.passage.knowledge(),
                    execution.backend().status());
            session.setLast(new LastStatement("merge", execution.stats()));
            session.setFoundRows(found);
            return true;
        } catch (SqlError e) {
            if (e.fatal() || (read != null && read.passedServer())) {
                throw e;
            }
            return false;
        } catch (Outdated e) {
            if (read != null && read.passedServer()) {
                throw Refusal.UNSTABLE.of(e.getMessage());
            }
            return false;
        }
    }
}
