package io.coldgate.gateway.faults;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Servers;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/** A Coldgate command in a process of its own, which can be killed at a step or at any moment. */
final class Child {
    private final Process process;
    private final int chosenStep;
    private final Consumer<Child> atStep;
    private final AtomicInteger steps = new AtomicInteger();
    private final CompletableFuture<Boolean> connected = new CompletableFuture<>();
    private final CompletableFuture<String> output;
    private volatile boolean listening;

    /** @param chosenStep from 1, where it waits for {@code atStep}; 0 for none */
    Child(List<String> command, int chosenStep, Consumer<Child> atStep) {
        this.chosenStep = chosenStep;
        this.atStep = atStep;
        try {
            process = new ProcessBuilder(command).redirectErrorStream(true).start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        Runtime.getRuntime().addShutdownHook(new Thread(process::destroyForcibly));
        output = Installation.background(this::follow);
    }

    private String follow() {
        StringBuilder text = new StringBuilder();
        try (BufferedReader lines = process.inputReader(UTF_8)) {
            for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                if (line.endsWith(SteppedMain.CONNECTED)) {
                    connected.complete(true);
                } else if (!line.endsWith(SteppedMain.STEP)) {
                    text.append(line).append('\n');
                    listening |= line.startsWith("listening on");
                } else if (step()) {
                    process.getOutputStream().write(0);
                    process.getOutputStream().flush();
                }
            }
        } catch (IOException e) {
            text.append("(its output was cut off)");
        }
        connected.complete(false);
        return text.toString();
    }

    /** Counts a step, and returns whether the process lives on. */
    boolean step() {
        if (steps.incrementAndGet() == chosenStep) {
            atStep.accept(this);
        }
        return process.isAlive();
    }

    void awaitConnection() {
        connected.join();
    }

    void awaitListening() {
        Servers.await("the gateway", () -> listening || !process.isAlive());
        assertThat(listening).withFailMessage(this::output).isTrue();
    }

    /** As {@code kill -9}. */
    void kill() {
        process.toHandle().destroyForcibly();
        process.onExit().join();
    }

    /** Waits for its end. */
    boolean wasKilled() {
        return status() == 128 + 9;
    }

    int status() {
        return process.onExit().orTimeout(5, TimeUnit.MINUTES).join().exitValue();
    }

    String output() {
        return output.join();
    }

    long pid() {
        return process.pid();
    }
}
