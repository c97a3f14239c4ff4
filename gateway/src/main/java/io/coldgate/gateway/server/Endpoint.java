package io.coldgate.gateway.server;

import io.coldgate.gateway.config.Configuration;
import io.coldgate.planner.function.Fleet;
import io.coldgate.planner.route.Engine;
import io.coldgate.storage.Background;
import io.coldgate.storage.ColdgateException;
import io.coldgate.storage.Threads;
import io.coldgate.storage.mysql.DatabaseException;
import io.coldgate.storage.mysql.ServerSettings;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One server that the gateway fronts. It may be down when the gateway starts, and is taken up once it answers. */
public final class Endpoint implements Fleet.Member, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Endpoint.class);
    private static final Duration RETRY_EVERY = Duration.ofSeconds(3);

    private final Configuration.ShardSettings shard;
    private final ServerSettings server;
    private final Function<Endpoint, Engine> starter;
    private final Background.Routine retries =
            new Background.Routine(RETRY_EVERY, () -> started() == null, this::retry);
    private final Map<Long, ClientConnection> sessions = new ConcurrentHashMap<>();
    private final Traffic traffic;
    private volatile Tls tls;
    private volatile InetSocketAddress address;
    private volatile @Nullable Engine engine;
    private @Nullable CompletableFuture<Engine> attempt;
    private @Nullable String logged;
    private boolean closed;

    /** @param starter connects, and hands over the engine and its shard */
    Endpoint(
            Configuration.ShardSettings shard,
            ServerSettings server,
            InetSocketAddress address,
            Tls tls,
            Traffic traffic,
            Function<Endpoint, Engine> starter) {
        this.tls = tls;
        this.traffic = traffic;
        this.shard = shard;
        this.server = server;
        this.address = address;
        this.starter = starter;
    }

    void listen(Gateway gateway) {
        address = gateway.listen(address, this);
    }

    Tls tls() {
        return tls;
    }

    /** For the clients that connect from now on. */
    void setTls(Tls renewed) {
        tls = renewed;
    }

    Traffic traffic() {
        return traffic;
    }

    Map<Long, ClientConnection> sessions() {
        return sessions;
    }

    /** The ids that the server gave the clients that are logged in here. Never blocks. */
    public Set<Long> sessionIds() {
        return Set.copyOf(sessions.keySet());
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

    /** Null while the server has never answered. Never blocks. */
    @Override
    public @Nullable Engine started() {
        return engine;
    }

    /** Connects if need be, and throws if that fails. */
    Engine engine() {
        Engine running = engine;
        return running != null ? running : Threads.await(connect());
    }

    @Override
    public Engine reach() {
        Engine running = engine();
        if (running.keeper().current() == null) {
            // This says at once what is wrong, where the pool would wait for the server to come back.
            running.reading().shard().server().connect().close();
        }
        return running;
    }

    /** Everyone who asks during one attempt shares it, so that a crowd of clients makes one connection. */
    synchronized CompletableFuture<Engine> connect() {
        if (attempt == null || attempt.isCompletedExceptionally()) {
            attempt = CompletableFuture.supplyAsync(() -> adopt(starter.apply(this)), Background::run);
        }
        return attempt;
    }

    private synchronized Engine adopt(Engine fresh) {
        if (closed) {
            stop(fresh);
            throw new ColdgateException("the gateway is stopping; connect again");
        }
        if (logged != null) {
            LOG.info("{} is up", this);
        }
        engine = fresh;
        return fresh;
    }

    /** Keeps trying, so that leases and scheduled jobs do not wait for a client. */
    void retryAfter(RuntimeException failure) {
        log(failure);
        retries.start();
    }

    private void retry() {
        try {
            engine();
        } catch (RuntimeException e) {
            log(e);
        }
    }

    private synchronized void log(RuntimeException failure) {
        // The driver's words for one outage vary.
        String kind =
                failure instanceof DatabaseException e && e.unreachable() ? "" : String.valueOf(failure.getMessage());
        if (!closed && engine == null && !kind.equals(logged)) {
            logged = kind;
            LOG.warn("{} is down, and will be served once it is up: {}", this, failure.getMessage());
        }
    }

    private static void stop(Engine engine) {
        engine.close();
        engine.reading().shard().close();
    }

    @Override
    public void close() {
        retries.close();
        Engine running;
        synchronized (this) {
            closed = true;
            running = engine;
        }
        if (running != null) {
            stop(running);
        }
    }

    @Override
    public String toString() {
        return (server.replica() ? "a reader of shard " : "shard ") + shard.name();
    }
}
