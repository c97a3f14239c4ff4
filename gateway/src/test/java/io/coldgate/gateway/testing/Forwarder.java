package io.coldgate.gateway.testing;

import io.coldgate.core.concurrent.Threads;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/** A loopback port that leads to one server and then to another, as a database's name does in a failover. */
public final class Forwarder implements AutoCloseable {
    private final ServerSocket listener;
    private final ExecutorService threads = Executors.newCachedThreadPool(Threads.daemons("forwarder"));
    private final ReadWriteLock flow = new ReentrantReadWriteLock();
    private volatile int target;

    public Forwarder(int target) {
        this.target = target;
        try {
            listener = new ServerSocket(0, 128, InetAddress.getLoopbackAddress());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        threads.execute(this::accept);
    }

    public int port() {
        return listener.getLocalPort();
    }

    /** Connections that are open stay where they are. */
    public void moveTo(int port) {
        target = port;
    }

    /** Delivers nothing, in either direction, while the work runs. */
    public void freezeDuring(Runnable work) {
        flow.writeLock().lock();
        try {
            work.run();
        } finally {
            flow.writeLock().unlock();
        }
    }

    private void accept() {
        while (!listener.isClosed()) {
            try {
                Socket client = listener.accept();
                threads.execute(() -> connect(client));
            } catch (IOException closed) {
                return;
            }
        }
    }

    private void connect(Socket client) {
        try (client;
                Socket server = new Socket(InetAddress.getLoopbackAddress(), target)) {
            threads.execute(() -> pump(client, server));
            pump(server, client);
        } catch (IOException refused) {
            // The client sees its connection end, as it would if nothing listened.
        }
    }

    private void pump(Socket from, Socket to) {
        try (from;
                to) {
            to.setTcpNoDelay(true);
            byte[] buffer = new byte[8192];
            for (int length = from.getInputStream().read(buffer);
                    length >= 0;
                    length = from.getInputStream().read(buffer)) {
                flow.readLock().lock();
                flow.readLock().unlock();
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
