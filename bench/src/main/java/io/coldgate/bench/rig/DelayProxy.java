package io.coldgate.bench.rig;

import io.coldgate.core.concurrent.Threads;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Delays all that clients send to a local port, as distance does: bytes go on a fixed time after they came, so pipelined
 * commands share one delay. Replies and the TCP handshake are not delayed.
 */
public final class DelayProxy implements AutoCloseable {
    private static final int BUFFER_BYTES = 64 << 10;

    /** What one read gave. A chunk without bytes ends the stream. */
    private record Chunk(byte[] bytes, long dueNanos) {}

    private final ServerSocket listener = new ServerSocket(0, 128, InetAddress.getLoopbackAddress());
    private final ExecutorService threads = Executors.newCachedThreadPool(Threads.daemons("delay"));
    private final AtomicLong requests = new AtomicLong();
    private final int target;
    private volatile long delayNanos;

    public DelayProxy(int target, Duration delay) throws IOException {
        this.target = target;
        this.delayNanos = delay.toNanos();
        threads.execute(this::accept);
    }

    public int port() {
        return listener.getLocalPort();
    }

    Duration delay() {
        return Duration.ofNanos(delayNanos);
    }

    void setDelay(Duration time) {
        delayNanos = time.toNanos();
    }

    /** A request is what a client sends between two replies. */
    long requests() {
        return requests.get();
    }

    private void accept() {
        try {
            while (true) {
                Socket client = listener.accept();
                Socket server = new Socket(InetAddress.getLoopbackAddress(), target);
                client.setTcpNoDelay(true);
                server.setTcpNoDelay(true);
                AtomicBoolean answered = new AtomicBoolean(true);
                BlockingQueue<Chunk> underWay = new LinkedBlockingQueue<>();
                threads.execute(() -> receive(client, underWay, answered));
                threads.execute(() -> deliver(underWay, server));
                threads.execute(() -> reply(server, client, answered));
            }
        } catch (IOException e) {
            if (!listener.isClosed()) {
                throw new UncheckedIOException(e);
            }
        }
    }

    private void receive(Socket client, BlockingQueue<Chunk> underWay, AtomicBoolean answered) {
        byte[] buffer = new byte[BUFFER_BYTES];
        try {
            for (int length; (length = client.getInputStream().read(buffer)) > 0; ) {
                if (answered.getAndSet(false)) {
                    requests.incrementAndGet();
                }
                underWay.add(new Chunk(Arrays.copyOf(buffer, length), System.nanoTime() + delayNanos));
            }
        } catch (IOException closed) {
            // The server's end has closed this socket.
        } finally {
            underWay.add(new Chunk(new byte[0], 0));
        }
    }

    private static void deliver(BlockingQueue<Chunk> underWay, Socket server) {
        try (server) {
            for (Chunk chunk = underWay.take(); chunk.bytes().length > 0; chunk = underWay.take()) {
                PacedLatency.parkUntil(chunk.dueNanos());
                server.getOutputStream().write(chunk.bytes());
            }
        } catch (IOException closed) {
            // The thread that reads replies sees the same end, and closes the client's socket.
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private static void reply(Socket server, Socket client, AtomicBoolean answered) {
        byte[] buffer = new byte[BUFFER_BYTES];
        try (server;
                client) {
            for (int length; (length = server.getInputStream().read(buffer)) > 0; ) {
                answered.set(true);
                client.getOutputStream().write(buffer, 0, length);
            }
        } catch (IOException closed) {
            // The client's end has closed the server's socket.
        }
    }

    @Override
    public void close() throws IOException {
        listener.close();
    }
}
