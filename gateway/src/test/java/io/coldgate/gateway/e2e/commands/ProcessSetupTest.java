package io.coldgate.gateway.e2e.commands;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.gateway.cli.Main;
import io.coldgate.gateway.demo.LocalServer;
import io.coldgate.gateway.testing.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a command needs of its process. */
class ProcessSetupTest {
    @TempDir
    Path folder;

    @Test
    void aTemporaryFolderThatCannotHoldALibraryStopsTheStart() throws IOException {
        Path file = Files.writeString(
                folder.resolve("coldgate.yaml"),
                "archive: ./archive\nshards: {main: {host: 127.0.0.1, port: " + LocalServer.freePort()
                        + ", user: coldgate}}\nlisten: 127.0.0.1:0\nmonitor: off");
        List<String> command = new ArrayList<>(
                Program.coldgateProcess("256m", "serve", "-c", file.toString()).command());
        command.add(1, "-Djava.io.tmpdir=" + folder.resolve("absent"));
        command.addAll(0, List.of("timeout", "60"));

        Program serve = Program.run(new ProcessBuilder(command));

        assertThat(serve.status()).isEqualTo(1);
        assertThat(serve.err())
                .contains("cannot load the zstd library through " + folder.resolve("absent"), "noexec")
                .doesNotContain("\tat ");
    }

    /** Prints for how many seconds Java's resolver caches a name, once the command has ended. */
    static final class CacheProbe {
        public static void main(String[] arguments) {
            Runtime.getRuntime().addShutdownHook(new Thread(() -> {
                try {
                    System.err.print(Class.forName("sun.net.InetAddressCachePolicy")
                            .getMethod("get")
                            .invoke(null));
                } catch (ReflectiveOperationException e) {
                    throw new IllegalStateException(e);
                }
            }));
            Main.main(new String[] {"--help"});
        }
    }

    @Test
    void aServersNameIsCachedForFiveSeconds() {
        Program probe = Program.run(new ProcessBuilder(
                Program.JAVA,
                "--add-exports=java.base/sun.net=ALL-UNNAMED",
                "-cp",
                System.getProperty("java.class.path"),
                CacheProbe.class.getName()));
        assertThat(probe.succeeded().err()).isEqualTo("5");
    }
}
