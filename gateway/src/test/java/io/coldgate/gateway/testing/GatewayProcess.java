package io.coldgate.gateway.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** {@code coldgate serve} in a process of its own, which ends if it runs out of heap. */
public final class GatewayProcess implements AutoCloseable {
    private static final Pattern LISTENING = Pattern.compile("listening on 127.0.0.1:(\\d+) ");

    private static final Pattern STATUS_PAGE = Pattern.compile("status page at (http://127.0.0.1:\\d+)\\D");

    private final Path log = Servers.temporaryFolder().resolve("log");
    private final Process process;
    private final int port;

    public GatewayProcess(Path configuration, String heap) {
        ProcessBuilder command = Program.coldgateProcess(heap, "serve", "-c", configuration.toString());
        command.command(new ArrayList<>(command.command()));
        command.command().add(1, "-XX:TieredStopAtLevel=1");
        // Tests that were started under nohup would pass on its deafness to SIGHUP.
        command.command().addAll(0, List.of("env", "--default-signal=HUP"));
        try {
            process = command.redirectErrorStream(true)
                    .redirectOutput(log.toFile())
                    .start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        Servers.await("the gateway", () -> LISTENING.matcher(log()).find() || !process.isAlive());
        Matcher listening = LISTENING.matcher(log());
        assertThat(listening.find()).as(log()).isTrue();
        port = Integer.parseInt(listening.group(1));
    }

    public int port() {
        return port;
    }

    public Process process() {
        return process;
    }

    /** All that it has printed. */
    public String log() {
        try {
            return Files.readString(log, ISO_8859_1);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** What Prometheus would be given. */
    public String metrics() {
        Servers.await("the status page", () -> STATUS_PAGE.matcher(log()).find());
        String page =
                STATUS_PAGE.matcher(log()).results().findFirst().orElseThrow().group(1);
        try (InputStream in = URI.create(page + "/metrics").toURL().openStream()) {
            return new String(in.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Sends SIGHUP, and returns what is logged of it. */
    public String reload() {
        int before = log().length();
        Program.run(new ProcessBuilder("sh", "-c", "kill -HUP " + process.pid()))
                .succeeded();
        Supplier<Optional<String>> outcome = () -> log().substring(before)
                .lines()
                .filter(line -> line.contains("the configuration was"))
                .findFirst();
        Servers.await("the reload", () -> outcome.get().isPresent());
        return outcome.get().orElseThrow();
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
