package io.coldgate.gateway.testing;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.gateway.demo.LocalServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;

/** S3Proxy in a process of its own, on loopback, with one bucket in a folder. */
public final class S3Server {
    public static final String BUCKET = "archive";

    private final int port = LocalServer.freePort();

    S3Server(Path folder) {
        try {
            Files.createDirectories(folder.resolve("data").resolve(BUCKET));
            Path properties = Files.writeString(folder.resolve("s3proxy.properties"), """
                    s3proxy.endpoint=http://127.0.0.1:%d
                    s3proxy.authorization=aws-v2-or-v4
                    s3proxy.identity=%s
                    s3proxy.credential=%s
                    jclouds.provider=filesystem-nio2
                    jclouds.identity=unused
                    jclouds.credential=unused
                    jclouds.filesystem.basedir=%s
                    """.formatted(
                            port,
                            System.getenv("AWS_ACCESS_KEY_ID"),
                            System.getenv("AWS_SECRET_ACCESS_KEY"),
                            folder.resolve("data")));
            String classPath = Files.readString(Servers.HOME.resolve("gateway/s3proxy/target/classpath"));
            Process process = new ProcessBuilder(
                            Program.JAVA,
                            "-Xmx256m",
                            "-XX:TieredStopAtLevel=1",
                            "-cp",
                            classPath,
                            "org.gaul.s3proxy.Main",
                            "--properties",
                            properties.toString())
                    .redirectErrorStream(true)
                    .redirectOutput(folder.resolve("log").toFile())
                    .start();
            Runtime.getRuntime().addShutdownHook(new Thread(process::destroyForcibly));
            Servers.await("S3Proxy", () -> !process.isAlive() || accepts());
            assertThat(process.isAlive())
                    .as(Files.readString(folder.resolve("log")))
                    .isTrue();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private boolean accepts() {
        try (Socket socket = new Socket("127.0.0.1", port)) {
            return socket.isConnected();
        } catch (IOException e) {
            return false;
        }
    }

    /** The lines of a configuration file that put the archive under this prefix. */
    public String configuration(String bucket, String prefix) {
        return "archive: s3://%s/%s\ns3: {endpoint: 'http://127.0.0.1:%d', region: us-east-1, path_style: true}"
                .formatted(bucket, prefix, port);
    }
}
