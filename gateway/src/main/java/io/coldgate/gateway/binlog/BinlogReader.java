package io.coldgate.gateway.binlog;

import com.github.shyiko.mysql.binlog.BinaryLogClient;
import com.github.shyiko.mysql.binlog.event.Event;
import com.github.shyiko.mysql.binlog.network.SSLMode;
import com.github.shyiko.mysql.binlog.network.SSLSocketFactory;
import com.github.shyiko.mysql.binlog.network.ServerException;
import io.coldgate.core.concurrent.Threads;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.mysql.ServerSettings;
import io.netty.handler.ssl.JdkSslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import io.netty.handler.ssl.util.InsecureTrustManagerFactory;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.net.SocketException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.logging.Level;
import java.util.logging.Logger;
import javax.net.ssl.SSLSocket;
import org.jspecify.annotations.Nullable;

/** One connection that follows a binlog, on a thread of its own. It does not reconnect: its owner knows where to resume. */
public final class BinlogReader implements AutoCloseable {
    /** The server's binlog no longer has the events after the position, or has different ones. */
    public static final class PositionLost extends ColdgateException {
        private static final long serialVersionUID = 1L;

        public PositionLost(String reason) {
            super("the saved position in the binlog is lost (" + reason + ")");
        }
    }

    private static final int CANNOT_READ_BINLOG = 1236;

    /**
     * Kept in a field, or the logger and its level would be garbage-collected. Failures reach the owner as exceptions.
     */
    private static final Logger LIBRARY_LOG = Logger.getLogger("com.github.shyiko.mysql.binlog");

    static {
        LIBRARY_LOG.setLevel(Level.OFF);
    }

    private final ServerSettings server;
    private final BinaryLogClient client;
    private final TransactionAssembler assembler;
    private final Socket socket = new Socket();
    private final Thread thread = Threads.daemons("coldgate-binlog").newThread(this::read);
    private final AtomicLong events = new AtomicLong();
    private final AtomicReference<@Nullable RuntimeException> failure = new AtomicReference<>();

    public BinlogReader(ServerSettings server, BinlogPosition start, TransactionAssembler.Listener listener) {
        this.server = server;
        this.assembler = new TransactionAssembler(start, listener);
        this.client = new BinaryLogClient(server.host(), server.port(), server.user(), server.password());
        // The server ends an earlier connection that has the same id.
        client.setServerId(ThreadLocalRandom.current().nextLong(1L << 30, 1L << 31));
        client.setKeepAlive(false);
        client.setHeartbeatInterval(5000);
        client.setConnectTimeout(30_000);
        client.setNetWriteTimeout(3600);
        client.setSocketFactory(() -> socket);
        client.setSSLMode(SSLMode.valueOf(server.tls().name()));
        client.setSslSocketFactory(tls(server));
        client.setEventDeserializer(new RawEventDeserializer());
        if (start.gtids() != null) {
            client.setGtidSet(start.gtids());
        } else {
            client.setBinlogFilename(start.file());
            client.setBinlogPosition(start.offset());
        }
        client.registerEventListener(this::accept);
        client.registerLifecycleListener(new BinaryLogClient.AbstractLifecycleListener() {
            @Override
            public void onCommunicationFailure(BinaryLogClient unused, Exception e) {
                fail(explained(e));
            }

            @Override
            public void onEventDeserializationFailure(BinaryLogClient unused, Exception e) {
                fail(new PositionLost("an event cannot be read: " + ColdgateException.reason(e)));
            }
        });
    }

    private static SSLSocketFactory tls(ServerSettings server) {
        return plain -> {
            try {
                SslContextBuilder trust = SslContextBuilder.forClient().sslProvider(SslProvider.JDK);
                if (server.tls() != ServerSettings.Tls.VERIFY_CA
                        && server.tls() != ServerSettings.Tls.VERIFY_IDENTITY) {
                    trust.trustManager(InsecureTrustManagerFactory.INSTANCE);
                } else if (server.tlsCa() != null) {
                    trust.trustManager(server.tlsCa().toFile());
                }
                return (SSLSocket) ((JdkSslContext) trust.build())
                        .context()
                        .getSocketFactory()
                        .createSocket(plain, server.host(), server.port(), true);
            } catch (IOException e) {
                throw new SocketException(ColdgateException.reason(e));
            }
        };
    }

    public void start() {
        thread.start();
    }

    private void read() {
        try {
            client.connect();
        } catch (IOException | RuntimeException e) {
            fail(explained(e));
        } finally {
            fail(explained(new SocketException("the server closed the connection")));
        }
    }

    /** The library would log a listener's exception, and go on with the next event. */
    private void accept(Event event) {
        try {
            if (failure.get() == null) {
                events.incrementAndGet();
                assembler.accept(event);
            }
        } catch (RuntimeException e) {
            fail(
                    e instanceof ColdgateException
                            ? e
                            : new PositionLost("an event cannot be read: " + ColdgateException.reason(e)));
        }
    }

    private RuntimeException explained(Exception cause) {
        return cause instanceof ServerException refused && refused.getErrorCode() == CANNOT_READ_BINLOG
                ? new PositionLost(ColdgateException.reason(cause))
                : new ColdgateException(
                        "cannot read the binlog of " + server.address() + " (" + ColdgateException.reason(cause) + ")",
                        cause);
    }

    private void fail(RuntimeException cause) {
        failure.compareAndSet(null, cause);
    }

    /** The start of the transaction that the listener is being told of. */
    public BinlogPosition position() {
        return assembler.position();
    }

    /** How many events have come. Throws if reading has ended. */
    public long progress() {
        RuntimeException cause = failure.get();
        if (cause != null) {
            throw cause;
        }
        return events.get();
    }

    @Override
    public void close() {
        thread.interrupt();
        try {
            socket.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
