package io.coldgate.gateway.cli;

import io.coldgate.core.concurrent.Threads;
import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/** Queues signals until it is closed. Java's only class for that is named by reflection, as the compiler warns of it. */
final class Signals implements AutoCloseable {
    private final BlockingQueue<String> received = new LinkedBlockingQueue<>();
    private final Map<String, Object> replaced = new HashMap<>();

    /** @param names without {@code SIG} */
    Signals(String... names) {
        for (String name : names) {
            Runnable note = () -> received.add(name);
            replaced.put(name, handle(name, note));
        }
    }

    /** Takes a {@link Runnable}, or a handler that this has returned. Returns the one before. */
    private static Object handle(String name, Object action) {
        try {
            Class<?> signal = Class.forName("sun.misc.Signal");
            Class<?> handler = Class.forName("sun.misc.SignalHandler");
            Method handle = signal.getMethod("handle", signal, handler);
            Object installed = action instanceof Runnable task
                    ? java.lang.reflect.Proxy.newProxyInstance(
                            Signals.class.getClassLoader(), new Class<?>[] {handler}, (proxy, method, arguments) -> {
                                if (method.getDeclaringClass().equals(Object.class)) {
                                    return method.invoke(task, arguments);
                                }
                                task.run();
                                return null;
                            })
                    : action;
            return handle.invoke(null, signal.getConstructor(String.class).newInstance(name), installed);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Blocks for the name of the next one. */
    String next() {
        try {
            return received.take();
        } catch (InterruptedException e) {
            throw Threads.interrupted(e);
        }
    }

    boolean isWaiting(String name) {
        return received.contains(name);
    }

    @Override
    public void close() {
        replaced.forEach(Signals::handle);
    }
}
