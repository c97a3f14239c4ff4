package io.coldgate.gateway.server;

import static java.util.Objects.requireNonNull;

import io.coldgate.core.concurrent.PeriodicTasks;
import io.coldgate.core.concurrent.Threads;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.core.mysql.Server;
import io.coldgate.core.mysql.ServerRun;
import io.coldgate.core.mysql.ServerSettings;
import io.coldgate.execution.function.Fleet;
import io.coldgate.execution.route.Router;
import io.coldgate.execution.server.ServerContext;
import io.coldgate.gateway.config.Configuration;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One database address that the gateway stands in front of. It may be down when the gateway starts, and is served once
 * it answers. Each run of a server at that address gets a {@link ServerContext} of its own, which lasts while it is the
 * newest or has sessions.
 */
public final class Endpoint implements Fleet.Member, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Endpoint.class);
    private static final Duration LOOK_EVERY = Duration.ofSeconds(1);
    private static final Duration PROBE_EVERY = Duration.ofSeconds(10);

    /** Two servers may give out the same id. */
    record SessionKey(ServerRun run, long connectionId) {}

    private final Configuration.ShardSettings shard;
    private final ServerSettings server;
    private final Function<Server, ServerContext> starter;
    private final PeriodicTasks.Routine looks = new PeriodicTasks.Routine(LOOK_EVERY, this::look);
    private final Map<SessionKey, ClientConnection> sessions = new ConcurrentHashMap<>();
    private final Map<ServerRun, ServerContext> serverContexts = new ConcurrentHashMap<>();

    /** Held while a context starts, so that many clients at once start only one. */
    private final Object starting = new Object();

    private final TrafficMetrics traffic;
    private volatile TlsContexts tls;
    private volatile InetSocketAddress address;
    private volatile @Nullable ServerContext serverContext;
    private @Nullable CompletableFuture<ServerContext> attempt;
    private @Nullable String logged;
    private boolean closed;
    private long probedNanos = System.nanoTime();

    /** @param starter makes a context, which takes over the connections */
    Endpoint(
            Configuration.ShardSettings shard,
            ServerSettings server,
            InetSocketAddress address,
            TlsContexts tls,
            TrafficMetrics traffic,
            Function<Server, ServerContext> starter) {
        this.tls = tls;
        this.traffic = traffic;
        this.shard = shard;
        this.server = server;
        this.address = address;
        this.starter = starter;
    }

    void listen(ProtocolServer gateway) {
        address = gateway.listen(address, this);
    }

    TlsContexts tls() {
        return tls;
    }

    /** For the clients that connect from now on. */
    void setTls(TlsContexts renewed) {
        tls = renewed;
    }

    TrafficMetrics traffic() {
        return traffic;
    }

    Map<SessionKey, ClientConnection> sessions() {
        return sessions;
    }

    @Override
    public String shard() {
        return shard.name();
    }

    @Override
    public ServerSettings server() {
        return server;
    }

    public InetSocketAddress address() {
        return address;
    }

    @Override
    public String listening() {
        return address.getHostString() + ":" + address.getPort();
    }

    @Override
    public boolean isOperator(String account) {
        return shard.operators().contains(account);
    }

    /** The context of the server that the address led to last. Null until one has answered. Never blocks. */
    @Override
    public @Nullable ServerContext started() {
        return serverContext;
    }

    /** Connects if need be, and throws if that fails. */
    ServerContext serverContext() {
        ServerContext running = serverContext;
        return running != null ? running : Threads.await(connect());
    }

    /** The newest context, and those of former servers that still have sessions. */
    List<ServerContext> serverContexts() {
        return List.copyOf(serverContexts.values());
    }

    @Override
    public ServerContext reach() {
        ServerContext running = serverContext();
        // Connecting says at once what is wrong, where the pool would wait for the server to come back.
        return running.catalogCache().reachable() && !databaseOf(running).isReplaced()
                ? running
                : Threads.await(connect());
    }

    /** Finds the server that the address leads to now. Everyone who asks during one attempt shares it. */
    synchronized CompletableFuture<ServerContext> connect() {
        if (attempt == null || attempt.isDone()) {
            attempt = CompletableFuture.supplyAsync(() -> contextOf(new Server(server)), PeriodicTasks::run);
        }
        return attempt;
    }

    /** For a client that is about to log in. The endpoint must have {@linkplain #started started}. */
    synchronized Router newRouter() {
        return new Router(requireNonNull(serverContext));
    }

    /** Gives a session the context of the server that it has reached at this IP address. May block. */
    void move(Router router, ServerRun run, InetAddress at) {
        synchronized (starting) {
            ServerContext known = serverContexts.get(run);
            router.moveTo(known != null ? adopt(known) : contextOf(new Server(server, at)));
        }
    }

    private ServerContext contextOf(Server connected) {
        synchronized (starting) {
            ServerContext known = serverContexts.get(connected.run());
            if (known != null) {
                connected.close();
            }
            return adopt(known != null ? known : starter.apply(connected));
        }
    }

    private synchronized ServerContext adopt(ServerContext fresh) {
        if (closed) {
            stop(fresh);
            throw new ColdgateException("the gateway is stopping; connect again");
        }
        boolean isNew = serverContexts.put(databaseOf(fresh).run(), fresh) == null;
        if (isNew && serverContext != null) {
            LOG.info("{} has restarted or is another server now, and its catalog has been read afresh", this);
        } else if (isNew && logged != null) {
            LOG.info("{} is up", this);
        }
        serverContext = fresh;
        return fresh;
    }

    private static Server databaseOf(ServerContext serverContext) {
        return serverContext.readContext().shard().server();
    }

    /**
     * Watches where the address leads from now on, so that scheduled jobs and views need not wait for a client to find
     * a new server.
     */
    void follow(@Nullable RuntimeException firstFailure) {
        if (firstFailure != null) {
            log(firstFailure);
        }
        looks.start();
    }

    private void look() {
        try {
            if (mayHaveMoved()) {
                probedNanos = System.nanoTime();
                Threads.await(connect());
            }
        } catch (RuntimeException e) {
            log(e);
        }
        retireUnused();
    }

    private boolean mayHaveMoved() {
        ServerContext newest = serverContext;
        if (newest == null || databaseOf(newest).isReplaced()) {
            return true;
        }
        // One name may stand for many readers in turn, each as good as the other.
        if (server.replica() && newest.catalogCache().reachable()) {
            return false;
        }
        // Behind a proxy the name does not change, and only a new connection shows where it leads.
        return !hasAddress(databaseOf(newest).address())
                || (newest.catalogCache().mayBeReplica() && System.nanoTime() - probedNanos > PROBE_EVERY.toNanos());
    }

    private boolean hasAddress(InetAddress wanted) {
        try {
            return List.of(InetAddress.getAllByName(server.host())).contains(wanted);
        } catch (UnknownHostException e) {
            // If the name does not resolve, there is no other server to move to.
            return true;
        }
    }

    private void retireUnused() {
        List<ServerContext> unused;
        synchronized (starting) {
            synchronized (this) {
                unused = serverContexts.values().stream()
                        .filter(other ->
                                !other.equals(serverContext) && !other.fences().hasSessions())
                        .toList();
                serverContexts.values().removeAll(unused);
            }
        }
        unused.forEach(Endpoint::stop);
    }

    private synchronized void log(RuntimeException failure) {
        // The driver's message varies within one outage, so it is not compared.
        String kind =
                failure instanceof DatabaseException e && e.unreachable() ? "" : String.valueOf(failure.getMessage());
        if (!closed && serverContext == null && !kind.equals(logged)) {
            logged = kind;
            LOG.warn("{} is down, and will be served once it is up: {}", this, failure.getMessage());
        }
    }

    private static void stop(ServerContext serverContext) {
        serverContext.close();
        serverContext.readContext().shard().close();
    }

    @Override
    public void close() {
        looks.close();
        synchronized (this) {
            closed = true;
        }
        serverContexts().forEach(Endpoint::stop);
    }

    @Override
    public String toString() {
        return (server.replica() ? "a reader of shard " : "shard ") + shard.name();
    }
}
