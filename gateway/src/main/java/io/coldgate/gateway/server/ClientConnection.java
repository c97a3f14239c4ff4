package io.coldgate.gateway.server;

import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.error.StackTraces;
import io.coldgate.core.mysql.Server;
import io.coldgate.core.mysql.ServerSettings;
import io.coldgate.execution.fence.SessionRegistration;
import io.coldgate.execution.route.Router;
import io.coldgate.execution.server.KillBroadcaster;
import io.coldgate.execution.session.Backend;
import io.coldgate.execution.session.Completion;
import io.coldgate.execution.session.MemoryReservation;
import io.coldgate.gateway.protocol.CommandCode;
import io.coldgate.gateway.protocol.PacketDecoder;
import io.coldgate.gateway.protocol.PacketDecoder.Packet;
import io.coldgate.gateway.protocol.ResponseTracker;
import io.coldgate.gateway.protocol.ResultPackets;
import io.coldgate.gateway.protocol.WireFormat;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.RawSql;
import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.util.concurrent.ScheduledFuture;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A client and its MySQL session, both on one event loop. Their two sockets are called legs. The connection does one
 * command at a time: either it relays the bytes, or it lends both legs to a worker. {@link CommandHandler} decides
 * which.
 */
final class ClientConnection implements PacketChannel.Listener {
    /** Work on a borrowed session. It returns whatever is left for the event loop to do. */
    interface Work {
        Runnable run(BorrowedSession session);
    }

    /** A query of the gateway's own that the event loop waits for. */
    private static final class PendingQuery {
        private final List<Packet> answer = new ArrayList<>();
        private final Consumer<List<Packet>> then;
        private boolean complete;

        PendingQuery(Consumer<List<Packet>> then) {
            this.then = then;
        }
    }

    static final Runnable NOTHING = () -> {};

    private static final Logger LOG = LoggerFactory.getLogger(ClientConnection.class);
    private static final int SERVER_BACKLOG_BYTES = 256 << 10;

    private final ListenerContext listener;
    private final PacketChannel client;
    private final PacketChannel server;
    private final LoginRelay login;
    private final Router router;
    private final CommandHandler commands;
    private final StatementTimer timer;

    /** The memory for packets, and for what the session keeps between statements. */
    private final MemoryReservation reservation;

    private final MemoryReservation.Hold kept;
    private final ResponseTracker tracker = new ResponseTracker();
    private @Nullable Consumer<ResponseTracker> awaitingResponse;
    private @Nullable PendingQuery pendingQuery;
    private @Nullable ScheduledFuture<?> loginTimeout;
    private boolean serviceAccount;
    private boolean working;
    private boolean pumping;
    private boolean closed;
    private volatile boolean killed;

    private ClientConnection(ListenerContext listener, Channel clientChannel, Channel serverChannel) {
        this.listener = listener;
        Capacity capacity = listener.capacity();
        this.reservation = new MemoryReservation(capacity.memory(), MemoryReservation.Limits.NONE);
        this.kept = reservation.hold();
        this.client = new PacketChannel(
                clientChannel,
                this,
                new PacketDecoder(() -> capacity.limits().packetBytes(), reservation.hold()),
                PacketDecoder.FREE_BYTES);
        // No server sends more than a gigabyte.
        this.server = new PacketChannel(
                serverChannel, this, new PacketDecoder(() -> 1 << 30, reservation.hold()), SERVER_BACKLOG_BYTES);
        this.login = new LoginRelay(client, server, listener.tls(), this::attachToServer);
        this.router = listener.endpoint().newRouter();
        this.timer = new StatementTimer(listener, login, sql -> router.shape(sql, tracker.status()));
        this.commands = new CommandHandler(this, client, server, login, router, timer, kept);
    }

    /** Connects to the server for a new client. Neither socket is read until both are there. */
    static void open(ListenerContext listener, Channel client) {
        ServerSettings target = listener.endpoint().server();
        // Looking up a name blocks, so it is not done on the event loop.
        listener.workers()
                .execute(() -> new Bootstrap()
                        .group(client.eventLoop())
                        .channel(client.getClass())
                        .option(ChannelOption.AUTO_READ, false)
                        .option(ChannelOption.SO_KEEPALIVE, true)
                        .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, 5000)
                        .handler(new ChannelInboundHandlerAdapter())
                        .connect(new InetSocketAddress(target.host(), target.port()))
                        .addListener((ChannelFuture connected) -> {
                            if (connected.isSuccess()) {
                                new ClientConnection(listener, client, connected.channel()).start();
                            } else {
                                ProtocolServer.refuse(
                                        client,
                                        listener.traffic(),
                                        Refusal.FAILURE.of("cannot reach MySQL at " + target.address()
                                                + "; check that it is running"));
                            }
                        }));
    }

    private void start() {
        client.pauseReading(false);
        server.pauseReading(false);
        authenticate(login::first, () -> listener.endpoint().sessions().put(key(login.connectionId()), this));
    }

    private Endpoint.SessionKey key(long connectionId) {
        return new Endpoint.SessionKey(database().run(), connectionId);
    }

    private Server database() {
        return router.server().readContext().shard().server();
    }

    /**
     * Finds which server the session has reached. After a failover it may be another one, whose own catalog must then
     * route the session.
     */
    private void attachToServer(Backend session) {
        if (!router.register(session)) {
            listener.endpoint()
                    .move(
                            router,
                            SessionRegistration.runOf(session),
                            ((InetSocketAddress) server.channel().remoteAddress()).getAddress());
            if (!router.register(session)) {
                throw new ColdgateException("the server is changing; connect again");
            }
        }
    }

    /**
     * A failed login ends the connection. So does a failed change of user, after which it is not known whose session
     * this is.
     */
    void authenticate(Supplier<LoginRelay.Accepted> exchange, Runnable then) {
        Duration limit = listener.capacity().limits().loginTime();
        ScheduledFuture<?> timeout = client.channel()
                .eventLoop()
                .schedule(
                        () -> closeWithError(2, Refusal.LOGIN_TIME.of(limit.toSeconds())),
                        limit.toMillis(),
                        TimeUnit.MILLISECONDS);
        loginTimeout = timeout;
        work(session -> {
            try {
                LoginRelay.Accepted accepted = exchange.get();
                return () -> {
                    timeout.cancel(false);
                    tracker.setStatus(accepted.status());
                    serviceAccount = accepted.request()
                            .user()
                            .equals(listener.endpoint().server().user());
                    timer.setCounted(!serviceAccount);
                    commands.loggedIn(accepted.request());
                    then.run();
                };
            } catch (SqlError | ColdgateException e) {
                SqlError error = e instanceof SqlError refused ? refused : Refusal.FAILURE.of(e.getMessage());
                listener.traffic().sent(error);
                client.sendNow(
                        login.connectionId() == 0 ? ResultPackets.earlyError(error) : ResultPackets.error(error));
                throw new ConnectionLostException("login refused");
            }
        });
    }

    /** Sends an error that no command has asked for, and closes the connection. */
    private void closeWithError(int sequence, SqlError error) {
        listener.traffic().sent(error);
        client.write(sequence, ResultPackets.error(error));
        client.finish();
        closed();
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

    /** Makes the connection check whether the gateway is draining. Any thread may call this. */
    void checkDraining() {
        client.channel().eventLoop().execute(this::changed);
    }

    int status() {
        return tracker.status();
    }

    /** Stops whatever the gateway is doing for the session with this id. */
    void kill(long connectionId) {
        if (connectionId <= 0) {
            return;
        }
        ClientConnection victim = listener.endpoint().sessions().get(key(connectionId));
        if (victim != null) {
            victim.killed = true;
        } else {
            router.server().killBroadcaster().announce(connectionId);
        }
    }

    /** Passes the server's response to a command on to the client, then calls back. */
    void relayResponse(int command, Consumer<ResponseTracker> then) {
        tracker.begin(command);
        awaitingResponse = then;
    }

    /** The session for work on the event loop, which can read only what {@link #ask} has fetched. */
    BorrowedSession withoutWaiting() {
        return borrow(() -> false, MemoryReservation.unlimited());
    }

    private BorrowedSession borrow(BooleanSupplier stopped, MemoryReservation granted) {
        return new BorrowedSession(
                server,
                tracker.status(),
                commands.multiStatements(),
                stopped,
                new BorrowedSession.Accounts(granted, kept, timer.cost()));
    }

    /** Coldgate's own account reads whole tables to keep its views. */
    private MemoryReservation.Limits queryLimits() {
        MemoryReservation.Limits limits = listener.capacity().limits().query();
        return serviceAccount
                ? new MemoryReservation.Limits(limits.memoryBytes(), Duration.ZERO, 0, limits.nesting())
                : limits;
    }

    /**
     * Sends a query, and then does work on the event loop as {@link #work} would on a worker.
     *
     * @param ended runs unless the work leaves something to do
     */
    void ask(RawSql sql, BorrowedSession session, Work work, Runnable ended) {
        client.answer();
        tracker.begin(CommandCode.QUERY);
        pendingQuery = new PendingQuery(answer -> {
            session.answered(answer);
            Runnable next = attempt(work, session);
            (next.equals(NOTHING) ? ended : next).run();
        });

        server.write(0, WireFormat.command(CommandCode.QUERY, sql));
    }

    private void collect(PendingQuery asked) {
        for (Packet packet = server.poll(); packet != null; packet = server.poll()) {
            asked.answer.add(packet);
        }
        if (asked.complete) {
            pendingQuery = null;
            asked.then.accept(asked.answer);
        }
    }

    /** Lends both legs to a worker. An {@link SqlError} from it is the command's answer. */
    void work(Work work) {
        working = true;
        killed = false;
        client.answer();
        KillBroadcaster.Watch elsewhere = router.server().killBroadcaster().watch(login.connectionId());
        MemoryReservation granted = new MemoryReservation(listener.capacity().memory(), queryLimits());
        BorrowedSession session = borrow(() -> killed || elsewhere.killed(), granted);
        listener.workers().execute(() -> {
            Runnable next = this::abort;
            try {
                next = attempt(work, session);
            } catch (ConnectionLostException e) {
                LOG.debug("connection {} ended: {}", login.connectionId(), e.getMessage());
                next = this::closed;
            } finally {
                granted.close();
                elsewhere.close();
                Runnable then = next;
                client.channel().eventLoop().execute(() -> resume(session.status(), then));
            }
        });
    }

    private Runnable attempt(Work work, BorrowedSession session) {
        Runnable next = NOTHING;
        try {
            next = work.run(session);
        } catch (SqlError e) {
            sendError(e);
        } catch (ColdgateException e) {
            sendError(Refusal.FAILURE.of(e.getMessage()));
            // Coldgate's account can no longer reach this session's server, so a pool must replace the connection.
            next = database().isReplaced() ? this::closed : next;
        } catch (ConnectionLostException e) {
            throw e;
        } catch (StackOverflowError e) {
            // The overflow may have come in the middle of an exchange with the server, so the connection is closed.
            sendError(Refusal.TOO_DEEP.of());
            next = this::closed;
        } catch (RuntimeException | LinkageError e) {
            LOG.error("internal error in connection {}", login.connectionId(), StackTraces.withoutMessages(e));
            sendError(Refusal.INTERNAL.of(e.getClass().getSimpleName()));
        }
        client.flush();
        return next;
    }

    private void resume(int status, Runnable then) {
        working = false;
        tracker.setStatus(status);
        if (!closed) {
            then.run();
        }
        if (closed || !client.channel().isActive() || !server.channel().isActive()) {
            closed();
        } else {
            changed();
        }
    }

    @Override
    public boolean intercept(PacketChannel leg, ByteBuf bytes) {
        if (leg.equals(client) || working) {
            return false;
        }
        if (pendingQuery != null) {
            pendingQuery.complete = tracker.feed(bytes);
            return false;
        }
        Consumer<ResponseTracker> then = awaitingResponse;
        boolean complete = then != null && tracker.feed(bytes);
        client.write(bytes);
        if (then != null && complete) {
            awaitingResponse = null;
            then.accept(tracker);
        }
        changed();
        return true;
    }

    /** Applies back-pressure both ways, and starts the next command if there is one and the last has ended. */
    @Override
    public void changed() {
        if (pumping || closed) {
            return;
        }
        pumping = true;
        try {
            if (pendingQuery != null) {
                collect(pendingQuery);
            }
            while (!working
                    && !closed
                    && pendingQuery == null
                    && (awaitingResponse == null || tracker.wantsFile())
                    && server.channel().isWritable()
                    && client.channel().isWritable()) {
                client.releasePolled();
                server.releasePolled();
                if (listener.capacity().draining() && isIdle()) {
                    server.write(0, new byte[] {CommandCode.QUIT});
                    closeWithError(1, Refusal.STOPPING.of());
                    return;
                }
                Packet packet = client.poll();
                if (packet == null) {
                    break;
                } else if (tracker.wantsFile()) {
                    relayFile(packet);
                } else {
                    commands.dispatch(packet);
                }
            }
            server.pauseReading(!working && !client.channel().isWritable());
        } catch (RuntimeException e) {
            client.channel().pipeline().fireExceptionCaught(e);
        } finally {
            pumping = false;
        }
    }

    /** Whether closing the connection would lose the client nothing but the session. */
    private boolean isIdle() {
        return awaitingResponse == null
                && (tracker.status() & (Completion.IN_TRANSACTION | ResultPackets.CURSOR_EXISTS)) == 0
                && !commands.hasCursor();
    }

    private void relayFile(Packet part) {
        if (part.refusal() != null) {
            // Only closing the connection makes the server roll back the part of the file that it has loaded.
            closeWithError(part.next(), part.refusal());
            return;
        }
        if (part.payload().length == 0) {
            tracker.fileSent();
        }
        server.write(part.sequence(), part.payload());
    }

    private void abort() {
        client.close();
        closed();
    }

    @Override
    public void closed() {
        closed = true;
        server.close();
        // A worker that is running still gets to read the server's last packets, and to pass them on.
        if (!working) {
            client.finish();
            client.release();
            server.release();
            commands.close();
            reservation.close();
            timer.end(TrafficMetrics.OTHER, false);
            if (loginTimeout != null) {
                loginTimeout.cancel(false);
            }
            listener.endpoint().sessions().remove(key(login.connectionId()), this);
        }
    }
}
