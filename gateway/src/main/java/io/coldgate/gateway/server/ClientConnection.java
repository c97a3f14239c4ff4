package io.coldgate.gateway.server;

import io.coldgate.gateway.protocol.Command;
import io.coldgate.gateway.protocol.ResponseTracker;
import io.coldgate.gateway.protocol.Results;
import io.coldgate.gateway.protocol.Wire;
import io.coldgate.planner.route.Kills;
import io.coldgate.planner.route.Router;
import io.coldgate.planner.session.Refusal;
import io.coldgate.planner.session.SqlError;
import io.coldgate.storage.ColdgateException;
import io.coldgate.storage.mysql.ServerSettings;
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
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A client and its MySQL session, both on one event loop. It does one command at a time: either it relays the bytes, or
 * it lends both legs to a worker. {@link Commands} decides which.
 */
final class ClientConnection implements Leg.Listener {
    /** What a worker leaves for the event loop to do. */
    interface Work {
        Runnable run(BorrowedSession session);
    }

    /** A query of the gateway's own that the event loop waits for. */
    private static final class Question {
        private final List<byte[]> answer = new ArrayList<>();
        private final Consumer<List<byte[]>> then;
        private boolean complete;

        Question(Consumer<List<byte[]>> then) {
            this.then = then;
        }
    }

    static final Runnable NOTHING = () -> {};

    private static final Logger LOG = LoggerFactory.getLogger(ClientConnection.class);
    private static final Duration LOGIN_TIMEOUT = Duration.ofSeconds(30);
    private static final int MAX_LOGIN_BYTES = 128 << 10;
    private static final int MAX_COMMAND_BYTES = 128 << 20;

    private final Listener listener;
    private final Leg client;
    private final Leg server;
    private final Login login;
    private final Commands commands;
    private final ResponseTracker tracker = new ResponseTracker();
    private @Nullable Consumer<ResponseTracker> awaitingResponse;
    private @Nullable Question question;
    private boolean working;
    private boolean pumping;
    private boolean closed;
    private volatile boolean killed;

    private ClientConnection(Listener listener, Channel clientChannel, Channel serverChannel) {
        this.listener = listener;
        this.client = new Leg(clientChannel, this, MAX_LOGIN_BYTES);
        this.server = new Leg(serverChannel, this, Integer.MAX_VALUE - Wire.MAX_PART_BYTES * 2);
        this.login = new Login(
                client,
                server,
                listener.tls(),
                listener.engine().reading().shard().server());
        this.commands = new Commands(this, client, server, login, new Router(listener.engine()));
    }

    /** Connects to the server for a new client. Neither socket is read until both are there. */
    static void open(Listener listener, Channel client) {
        ServerSettings target = listener.engine().reading().shard().server().settings();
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
                                Gateway.refuse(
                                        client,
                                        "cannot reach MySQL at " + target.address() + "; check that it is running");
                            }
                        }));
    }

    private void start() {
        ScheduledFuture<?> timeout =
                client.channel().eventLoop().schedule(this::abort, LOGIN_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS);
        client.hold(false);
        server.hold(false);
        authenticate(login::first, () -> {
            timeout.cancel(false);
            client.limitPayloads(MAX_COMMAND_BYTES);
            listener.sessions().put(login.connectionId(), this);
        });
    }

    /** A failed login ends the connection, a failed change of user too: whose session it then is, is not known. */
    void authenticate(Supplier<Login.Accepted> exchange, Runnable then) {
        work(session -> {
            try {
                Login.Accepted accepted = exchange.get();
                return () -> {
                    tracker.setStatus(accepted.status());
                    commands.loggedIn(accepted.request());
                    then.run();
                };
            } catch (SqlError | ColdgateException e) {
                SqlError error = e instanceof SqlError refused ? refused : Refusal.FAILURE.of(e.getMessage());
                client.say(login.connectionId() == 0 ? Results.earlyError(error) : Results.error(error));
                throw new ConnectionLost("login refused");
            }
        });
    }

    int status() {
        return tracker.status();
    }

    /** Stops whatever the gateway is doing for the session with this id. */
    void kill(long connectionId) {
        if (connectionId <= 0) {
            return;
        }
        ClientConnection victim = listener.sessions().get(connectionId);
        if (victim != null) {
            victim.killed = true;
        } else {
            listener.engine().kills().announce(connectionId);
        }
    }

    /** Passes the server's response to a command on to the client, then calls back. */
    void relayResponse(int command, Consumer<ResponseTracker> then) {
        tracker.begin(command);
        awaitingResponse = then;
    }

    /** The session for work on the event loop, which can read only what {@link #ask} has fetched. */
    BorrowedSession withoutWaiting() {
        return new BorrowedSession(server, tracker.status(), commands.multiStatements(), () -> false);
    }

    /** Sends a query, and then does work on the event loop as {@link #work} would on a worker. */
    void ask(String sql, BorrowedSession session, Work work, Runnable always) {
        client.answer();
        tracker.begin(Command.QUERY);
        question = new Question(answer -> {
            session.answered(answer);
            Runnable next;
            try {
                next = attempt(work, session);
            } finally {
                always.run();
            }
            next.run();
        });
        server.write(0, Wire.command(Command.QUERY, sql));
    }

    private void collect(Question asked) {
        for (ByteBuf frame = server.pollFrame(); frame != null; frame = server.pollFrame()) {
            asked.answer.add(Leg.payloadOf(frame));
            frame.release();
        }
        if (asked.complete) {
            question = null;
            asked.then.accept(asked.answer);
        }
    }

    /** Lends both legs to a worker. An {@link SqlError} from it is the command's answer. */
    void work(Work work) {
        working = true;
        killed = false;
        client.answer();
        Kills.Watch elsewhere = listener.engine().kills().watch(login.connectionId());
        BorrowedSession session = new BorrowedSession(
                server, tracker.status(), commands.multiStatements(), () -> killed || elsewhere.killed());
        listener.workers().execute(() -> {
            Runnable next = this::abort;
            try {
                next = attempt(work, session);
            } catch (ConnectionLost e) {
                LOG.debug("connection {} ended: {}", login.connectionId(), e.getMessage());
                next = this::closed;
            } finally {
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
            client.send(Results.error(e));
        } catch (ColdgateException e) {
            client.send(Results.error(Refusal.FAILURE.of(e.getMessage())));
        } catch (ConnectionLost e) {
            throw e;
        } catch (RuntimeException e) {
            LOG.error("internal error in connection {}", login.connectionId(), e);
            client.send(Results.error(Refusal.FAILURE.of(
                    "internal error (" + e.getClass().getSimpleName() + "); the gateway's log has the details")));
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
    public boolean intercept(Leg leg, ByteBuf bytes) {
        if (leg.equals(client) || working) {
            return false;
        }
        if (question != null) {
            question.complete = tracker.feed(bytes);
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
            if (question != null) {
                collect(question);
            }
            while (!working
                    && question == null
                    && (awaitingResponse == null || tracker.wantsFile())
                    && server.channel().isWritable()
                    && client.channel().isWritable()) {
                ByteBuf frame = client.pollFrame();
                if (frame == null) {
                    break;
                }
                if (!tracker.wantsFile()) {
                    commands.dispatch(frame);
                } else {
                    if (frame.readableBytes() == Wire.HEADER_BYTES) {
                        tracker.fileSent();
                    }
                    server.write(frame);
                }
            }
            server.hold(!working && !client.channel().isWritable());
        } catch (RuntimeException e) {
            client.channel().pipeline().fireExceptionCaught(e);
        } finally {
            pumping = false;
        }
    }

    private void abort() {
        client.close();
        closed();
    }

    @Override
    public void closed() {
        closed = true;
        server.close();
        // A worker still gets to read the server's last words, and to pass them on.
        if (!working) {
            client.finish();
            client.release();
            server.release();
            commands.close();
            listener.sessions().remove(login.connectionId(), this);
        }
    }
}
