package io.coldgate.gateway.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.gateway.cli.Main;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** What a command printed, and how it ended. */
public record Program(int status, String out, String err) {
    public static final String JAVA =
            Path.of(System.getProperty("java.home"), "bin", "java").toString();

    /** Runs a Coldgate command in this process. */
    public static Program coldgate(StringWriter err, String... arguments) {
        StringWriter out = new StringWriter();
        int status = Main.run(new PrintWriter(out, true), new PrintWriter(err, true), arguments);
        return new Program(status, out.toString(), err.toString());
    }

    /** A Coldgate command for a process of its own, with this heap. */
    public static ProcessBuilder coldgateProcess(String heap, String... arguments) {
        List<String> java = List.of(
                JAVA,
                "-Xmx" + heap,
                "-XX:+ExitOnOutOfMemoryError",
                "-cp",
                System.getProperty("java.class.path"),
                Main.class.getName());
        return new ProcessBuilder(
                Stream.concat(java.stream(), Stream.of(arguments)).toList());
    }

    public static Program run(ProcessBuilder command) {
        try {
            Path folder = Servers.temporaryFolder();
            Process process = command.redirectOutput(folder.resolve("out").toFile())
                    .redirectError(folder.resolve("err").toFile())
                    .start();
            process.getOutputStream().close();
            return new Program(
                    process.onExit().join().exitValue(),
                    Files.readString(folder.resolve("out"), ISO_8859_1),
                    Files.readString(folder.resolve("err"), ISO_8859_1));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public Program succeeded() {
        assertThat(status).as(out + err).isZero();
        return this;
    }
}
