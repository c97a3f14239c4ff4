package io.coldgate.gateway.testing;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.gateway.demo.LocalServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.ObjectVersion;

/** S3Proxy in a process of its own, on loopback, with one bucket in a folder. */
public final class S3Server implements AutoCloseable {
    public static final String BUCKET = "archive";

    private final int port = LocalServer.freePort();

    private final Process process;
    private final Path bucketFolder;

    S3Server(Path folder) {
        this(folder, "filesystem-nio2");
    }

    /** A further server, whose bucket keeps what is overwritten or deleted. S3Proxy does that only in memory. */
    public static S3Server versioned() {
        S3Server server = new S3Server(Servers.temporaryFolder(), "transient-nio2");
        try (S3Client client = server.client()) {
            client.createBucket(request -> request.bucket(BUCKET));
            client.putBucketVersioning(request ->
                    request.bucket(BUCKET).versioningConfiguration(versioning -> versioning.status("Enabled")));
        }
        return server;
    }

    private S3Server(Path folder, String provider) {
        try {
            bucketFolder = Files.createDirectories(folder.resolve("data").resolve(BUCKET));
            Path properties = Files.writeString(folder.resolve("s3proxy.properties"), """
                    s3proxy.endpoint=http://127.0.0.1:%d
                    s3proxy.authorization=aws-v2-or-v4
                    s3proxy.identity=%s
                    s3proxy.credential=%s
                    jclouds.provider=%s
                    jclouds.identity=unused
                    jclouds.credential=unused
                    jclouds.filesystem.basedir=%s
                    """.formatted(
                            port,
                            System.getenv("AWS_ACCESS_KEY_ID"),
                            System.getenv("AWS_SECRET_ACCESS_KEY"),
                            provider,
                            folder.resolve("data")));
            String classPath = Files.readString(Servers.HOME.resolve("gateway/s3proxy/target/classpath"));
            process = new ProcessBuilder(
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

    public int port() {
        return port;
    }

    /** Whatever is written here is in the bucket. */
    public Path bucketFolder() {
        return bucketFolder;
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

    private S3Client client() {
        return S3Client.builder()
                .endpointOverride(URI.create("http://127.0.0.1:" + port))
                .region(Region.US_EAST_1)
                .forcePathStyle(true)
                .build();
    }

    /** The key of each version, if it has this text. */
    public List<String> versions(String text) {
        try (S3Client client = client()) {
            return client.listObjectVersionsPaginator(request -> request.bucket(BUCKET)).versions().stream()
                    .map(ObjectVersion::key)
                    .filter(key -> key.contains(text))
                    .toList();
        }
    }

    @Override
    public void close() {
        process.destroyForcibly();
    }
}
