package io.coldgate.gateway.server;

import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.error.StackTraces;
import io.coldgate.execution.route.Router;
import io.coldgate.execution.server.KillBroadcaster;
import io.coldgate.execution.session.MemoryReservation;
import io.coldgate.gateway.protocol.ResultPackets;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.error.SqlError;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Lends a connection's two legs to a worker for one command, and turns the work's failure into the command's answer. */
final class WorkerHandoff {
    /** Work on a borrowed session. It returns whatever is left for the event loop to do. */
    interface Work {
        Runnable run(BorrowedSession session);
    }

    static final Runnable NOTHING = () -> {};

    private static final Logger LOG = LoggerFactory.getLogger(WorkerHandoff.class);

    private final ClientConnection connection;
    private final ListenerContext listener;
    private final PacketChannel client;
    private final PacketChannel server;
    private final Router router;
    private final StatementTimer timer;
    private final MemoryReservation.Hold kept;
    private boolean serviceAccount;
    private boolean working;
    private volatile boolean killed;

    WorkerHandoff(
            ClientConnection connection,
            ListenerContext listener,
            PacketChannel client,
            PacketChannel server,
            Router router,
            StatementTimer timer,
            MemoryReservation.Hold kept) {
        this.connection = connection;
        this.listener = listener;
        this.client = client;
        this.server = server;
        this.router = router;
        this.timer = timer;
        this.kept = kept;
    }

    /** Whether a worker has the legs. */
    boolean isWorking() {
        return working;
    }

    /** Coldgate's own account reads whole tables to keep its views, so it has fewer limits. */
    void setServiceAccount(boolean isService) {
        serviceAccount = isService;
    }

    /** Stops the running work. Any thread may call this. */
    void kill() {
        killed = true;
    }

    /** Lends both legs to a worker. An {@link SqlError} from it is the command's answer. */
    void work(Work work) {
        working = true;
        killed = false;
        client.answer();
        KillBroadcaster.Watch elsewhere = router.server().killBroadcaster().watch(connection.id());
        MemoryReservation granted = new MemoryReservation(listener.capacity().memory(), queryLimits());
        BorrowedSession session = borrow(() -> killed || elsewhere.killed(), granted);
        listener.workers().execute(() -> {
            Runnable next = connection::abort;
            try {
                next = attempt(work, session);
            } catch (ConnectionLostException e) {
                LOG.debug("connection {} ended: {}", connection.id(), e.getMessage());
                next = connection::closed;
            } finally {
                granted.close();
                elsewhere.close();
                Runnable then = next;
                client.channel().eventLoop().execute(() -> {
                    working = false;
                    connection.resume(session.status(), then);
                });
            }
        });
    }

    /** The session for work on the event loop, which can read only the answers that the loop has fetched. */
    BorrowedSession withoutWaiting() {
        return borrow(() -> false, MemoryReservation.unlimited());
    }

    private BorrowedSession borrow(BooleanSupplier stopped, MemoryReservation granted) {
        return new BorrowedSession(
                server,
                connection.status(),
                connection.multiStatements(),
                stopped,
                new BorrowedSession.Accounts(granted, kept, timer.cost()));
    }

    private MemoryReservation.Limits queryLimits() {
        MemoryReservation.Limits limits = listener.capacity().limits().query();
        return serviceAccount
                ? new MemoryReservation.Limits(limits.memoryBytes(), Duration.ZERO, 0, limits.nesting())
                : limits;
    }

    /** Does the work on the calling thread, and returns what is left for the event loop. */
    Runnable attempt(Work work, BorrowedSession session) {
        Runnable next = NOTHING;
        try {
            next = work.run(session);
        } catch (SqlError e) {
            sendError(e);
        } catch (ColdgateException e) {
            sendError(Refusal.FAILURE.of(e.getMessage()));
            // Coldgate's account can no longer reach this session's server, so a pool must replace the connection.
            next = connection.database().isReplaced() ? connection::closed : next;
        } catch (ConnectionLostException e) {
            throw e;
        } catch (StackOverflowError e) {
            // The overflow may have come in the middle of an exchange with the server, so the connection is closed.
            sendError(Refusal.TOO_DEEP.of());
            next = connection::closed;
        } catch (RuntimeException | LinkageError e) {
            LOG.error("internal error in connection {}", connection.id(), StackTraces.withoutMessages(e));
            sendError(Refusal.INTERNAL.of(e.getClass().getSimpleName()));
        }
        client.flush();
        return next;
    }

    /** Answers the command with an error, on the event loop. */
    void refuse(SqlError error) {
        client.answer();
        sendError(error);
        client.flush();
    }

    private void sendError(SqlError error) {
        timer.fail(error);
        client.send(ResultPackets.error(error));
    }
}
