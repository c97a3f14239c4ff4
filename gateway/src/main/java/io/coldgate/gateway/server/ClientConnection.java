package io.coldgate.gateway.server;

import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.mysql.Server;
import io.coldgate.core.mysql.ServerSettings;
import io.coldgate.execution.fence.SessionRegistration;
import io.coldgate.execution.route.Router;
import io.coldgate.execution.session.Backend;
import io.coldgate.execution.session.Completion;
import io.coldgate.execution.session.MemoryReservation;
import io.coldgate.gateway.protocol.CommandCode;
import io.coldgate.gateway.protocol.PacketDecoder;
import io.coldgate.gateway.protocol.PacketDecoder.Packet;
import io.coldgate.gateway.protocol.ResponseTracker;
import io.coldgate.gateway.protocol.ResultPackets;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.error.SqlError;
import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.util.concurrent.ScheduledFuture;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A client and its MySQL session, both on one event loop. Their two sockets are called legs. The connection does one
 * command at a time: either {@link ResponseRelay} relays the bytes, or {@link WorkerHandoff} lends both legs to a worker.
 * {@link CommandHandler} decides which.
 */
final class ClientConnection implements PacketChannel.Listener {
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

    private final ResponseRelay responses;
    private final ResponseTracker tracker;
    private final WorkerHandoff handoff;
    private @Nullable ScheduledFuture<?> loginTimeout;
    private boolean pumping;
    private boolean closed;

    private ClientConnection(ListenerContext listener, Channel clientChannel, Channel serverChannel) {
        this.listener = listener;
        Capacity capacity = listener.capacity();
        this.reservation = new MemoryReservation(capacity.memory(), MemoryReservation.Limits.NONE);
        MemoryReservation.Hold kept = reservation.hold();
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
        this.responses = new ResponseRelay(client, server);
        this.tracker = responses.tracker();
        this.timer = new StatementTimer(listener, login, sql -> router.shape(sql, tracker.status()));
        this.handoff = new WorkerHandoff(this, listener, client, server, router, timer, kept);
        this.commands = new CommandHandler(this, client, server, login, router, timer, kept, responses, handoff);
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

    Server database() {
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
        handoff.work(session -> {
            try {
                LoginRelay.Accepted accepted = exchange.get();
                return () -> {
                    timeout.cancel(false);
                    tracker.setStatus(accepted.status());
                    boolean serviceAccount = accepted.request()
                            .user()
                            .equals(listener.endpoint().server().user());
                    handoff.setServiceAccount(serviceAccount);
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

    /** Makes the connection check whether the gateway is draining. Any thread may call this. */
    void checkDraining() {
        client.channel().eventLoop().execute(this::changed);
    }

    long id() {
        return login.connectionId();
    }

    boolean multiStatements() {
        return commands.multiStatements();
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
            victim.handoff.kill();
        } else {
            router.server().killBroadcaster().announce(connectionId);
        }
    }

    /** A worker has given the legs back, with these status flags and what is left to do. */
    void resume(int status, Runnable then) {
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
        if (leg.equals(client) || handoff.isWorking() || !responses.intercept(bytes)) {
            return false;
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
            responses.collect();
            while (!handoff.isWorking()
                    && !closed
                    && (!responses.isWaiting() || tracker.wantsFile())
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
            server.pauseReading(!handoff.isWorking() && !client.channel().isWritable());
        } catch (RuntimeException e) {
            client.channel().pipeline().fireExceptionCaught(e);
        } finally {
            pumping = false;
        }
    }

    /** Whether closing the connection would lose the client nothing but the session. */
    private boolean isIdle() {
        return !responses.isWaiting()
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

    void abort() {
        client.close();
        closed();
    }

    @Override
    public void closed() {
        closed = true;
        server.close();
        // A worker that is running still gets to read the server's last packets, and to pass them on.
        if (!handoff.isWorking()) {
            responses.release();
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
