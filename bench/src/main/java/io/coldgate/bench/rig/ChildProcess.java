package io.coldgate.bench.rig;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.coldgate.core.concurrent.Threads;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** A process that the harness started, with its output in a file. */
public final class ChildProcess implements AutoCloseable {
    private static final Set<ChildProcess> RUNNING = ConcurrentHashMap.newKeySet();
    private static final int PATIENCE_SECONDS = 300;
    private static final int SHOWN_CHARS = 2000;

    private static boolean stopping;

    private final Process process;
    private final String program;
    private final Path log;

    public ChildProcess(ProcessBuilder command, Path log) throws IOException {
        this.program = command.command().get(0);
        this.log = log;
        synchronized (ChildProcess.class) {
            if (stopping) {
                throw new IOException("the run was interrupted");
            }
            process = command.redirectErrorStream(true)
                    .redirectOutput(log.toFile())
                    .start();
            RUNNING.add(this);
        }
    }

    /** Runs a program that must succeed. */
    public static String output(List<String> command) throws IOException {
        return output(new ProcessBuilder(command));
    }

    public static String output(ProcessBuilder command) throws IOException {
        Path log = Files.createTempFile("coldgate-bench", ".log");
        try (ChildProcess child = new ChildProcess(command, log)) {
            return child.finish(0);
        } finally {
            Files.delete(log);
        }
    }

    /** Waits for the end, and returns the output. */
    public String finish(int expectedStatus) throws IOException {
        int status = process.onExit().join().exitValue();
        if (status != expectedStatus) {
            throw failure("ended with status " + status);
        }
        return text();
    }

    /** Waits until a server is ready. One that never is, is stopped. */
    public void await(BooleanSupplier ready) throws IOException {
        BooleanSupplier patient = Rounds.lasting(PATIENCE_SECONDS);
        while (!ready.getAsBoolean()) {
            if (!isAlive() || !patient.getAsBoolean()) {
                close();
                throw failure("did not start");
            }
            Threads.sleep(Duration.ofMillis(50));
        }
    }

    public void awaitPort(int port) throws IOException {
        await(() -> {
            try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
                return socket.isConnected();
            } catch (IOException e) {
                return false;
            }
        });
    }

    public boolean isAlive() {
        return process.isAlive();
    }

    public long pid() {
        return process.pid();
    }

    private String text() throws IOException {
        return new String(Files.readAllBytes(log), UTF_8);
    }

    private IOException failure(String what) throws IOException {
        String text = text();
        return new IOException(program + " " + what + ":\n" + text.substring(Math.max(0, text.length() - SHOWN_CHARS)));
    }

    static synchronized void stopAll() {
        stopping = true;
        RUNNING.forEach(ChildProcess::close);
    }

    /** Asks first, so that MariaDB leaves a clean folder and a JVM writes its flight recording. */
    @Override
    public void close() {
        process.destroy();
        process.onExit()
                .completeOnTimeout(process, PATIENCE_SECONDS, TimeUnit.SECONDS)
                .join();
        process.destroyForcibly().onExit().join();
        RUNNING.remove(this);
    }
}
