package io.coldgate.gateway.server;

import io.coldgate.execution.route.Confirmation;
import io.coldgate.execution.route.Router;
import io.coldgate.gateway.protocol.PacketDecoder.Packet;
import io.coldgate.gateway.protocol.ResponseTracker;
import io.coldgate.gateway.protocol.ResultPackets;
import io.coldgate.sql.error.SqlError;
import java.util.List;
import java.util.function.Consumer;

/** Relays a statement whose response reaches the client only once it has its {@link Confirmation}. */
final class ProvisionalRelay {
    private final PacketChannel client;
    private final Router router;
    private final ResponseRelay responses;
    private final WorkerHandoff handoff;

    ProvisionalRelay(PacketChannel client, Router router, ResponseRelay responses, WorkerHandoff handoff) {
        this.client = client;
        this.router = router;
        this.responses = responses;
        this.handoff = handoff;
    }

    /**
     * @param then runs once the client has the response
     * @param otherwise must answer the statement if the response is dropped
     */
    void relay(byte[] command, Confirmation confirmation, Consumer<ResponseTracker> then, Runnable otherwise) {
        Runnable again = () -> {
            confirmation.withdraw(responses.tracker().outcome());
            otherwise.run();
        };
        if (confirmation instanceof Confirmation.ByRow byRow) {
            responses.relayIfRow(command, then, byRow::standsWithoutRow, again);
        } else if (confirmation instanceof Confirmation.ByGuard byGuard) {
            responses.askBehind(command, byGuard.query(), answers -> {
                if (!finish(byGuard, answers, then)) {
                    again.run();
                }
            });
        }
    }

    /** Returns false, having sent nothing, if the statement must run again. */
    private boolean finish(Confirmation.ByGuard guard, ResponseRelay.Answers answers, Consumer<ResponseTracker> then) {
        ResponseTracker response = responses.tracker();
        List<Packet> packets = answers.toCommand();
        BorrowedSession session = handoff.withoutWaiting();
        session.answered(answers.toQuery());
        try {
            if (response.failed()) {
                throw ResultPackets.readError(packets.get(packets.size() - 1).payload());
            }
            if (!answers.whole() || !guard.holds(response.outcome(), session)) {
                return false;
            }
        } catch (SqlError e) {
            // Running again would undo a KILL or a timeout, or go on after the server has ended the transaction.
            if (e.fatal()) {
                guard.failed(e);
                router.release();
                handoff.refuse(e);
            }
            return e.fatal();
        }
        client.answer();
        packets.forEach(packet -> client.send(packet.payload()));
        client.flush();
        then.accept(response);
        guard.delivered();
        return true;
    }
}
