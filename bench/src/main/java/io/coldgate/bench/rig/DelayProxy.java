package io.coldgate.bench.rig;

import io.coldgate.core.concurrent.Threads;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;

/** Holds back each request on its way to a local port. A request is what a client sends between two replies. */
public final class DelayProxy implements AutoCloseable {
    private final ServerSocket listener = new ServerSocket(0, 128, InetAddress.getLoopbackAddress());
    private final ExecutorService threads = Executors.newCachedThreadPool(Threads.daemons("delay"));
    private final AtomicLong requests = new AtomicLong();
    private final int target;
    private volatile Duration delay;

    public DelayProxy(int target, Duration delay) throws IOException {
        this.target = target;
        this.delay = delay;
        threads.execute(this::accept);
    }

    public int port() {
        return listener.getLocalPort();
    }

    void setDelay(Duration time) {
        delay = time;
    }

    long requests() {
        return requests.get();
    }

    private void accept() {
        try {
            while (true) {
                Socket client = listener.accept();
                Socket server = new Socket(InetAddress.getLoopbackAddress(), target);
                AtomicBoolean answered = new AtomicBoolean(true);
                threads.execute(() -> pump(server, client, () -> answered.set(true)));
                threads.execute(() -> pump(client, server, () -> {
                    if (answered.getAndSet(false)) {
                        requests.incrementAndGet();
                        Threads.sleep(delay);
                    }
                }));
            }
        } catch (IOException e) {
            if (!listener.isClosed()) {
                throw new UncheckedIOException(e);
            }
        }
    }

    private static void pump(Socket from, Socket to, Runnable beforeWrite) {
        byte[] buffer = new byte[64 << 10];
        try (from;
                to) {
            to.setTcpNoDelay(true);
            for (int length; (length = from.getInputStream().read(buffer)) > 0; ) {
                beforeWrite.run();
                to.getOutputStream().write(buffer, 0, length);
            }
        } catch (IOException closed) {
            // Either direction's end closes both sockets under the other.
        }
    }

    @Override
    public void close() throws IOException {
        listener.close();
    }
}
