package io.coldgate.bench.rig;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.store.S3Store;
import io.coldgate.bench.report.Samples;
import io.coldgate.gateway.demo.LocalServer;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Properties;

/** The archive as a distant bucket: S3Proxy behind a {@link DelayProxy}. */
public final class SlowS3 implements AutoCloseable {
    public static final Duration DELAY = Duration.ofMillis(30);
    private static final int WARM_REQUESTS = 300;

    private final ChildProcess process;
    private final DelayProxy proxy;
    private final S3Store store;
    private final String key;

    public SlowS3(Workspace workspace, Datasets data) throws IOException {
        int port = LocalServer.freePort();
        Properties settings = new Properties();
        settings.putAll(Map.of(
                "s3proxy.endpoint",
                "http://127.0.0.1:" + port,
                "s3proxy.authorization",
                "aws-v2-or-v4",
                "s3proxy.identity",
                requireNonNull(System.getenv("AWS_ACCESS_KEY_ID")),
                "s3proxy.credential",
                requireNonNull(System.getenv("AWS_SECRET_ACCESS_KEY")),
                "jclouds.provider",
                "filesystem-nio2",
                "jclouds.identity",
                "unused",
                "jclouds.credential",
                "unused",
                "jclouds.filesystem.basedir",
                data.store().toString()));
        Path file = workspace.scratch("s3proxy.properties");
        try (OutputStream out = Files.newOutputStream(file)) {
            settings.store(out, null);
        }
        // Unconfigured, it logs every step of every request.
        Path quiet = Files.writeString(
                workspace.scratch("logback.xml"), "<configuration><root level='OFF'/></configuration>");
        process = new ChildProcess(
                new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Xmx256m",
                        "-XX:TieredStopAtLevel=1",
                        "-Dlogback.configurationFile=" + quiet,
                        "-cp",
                        Files.readString(Workspace.HOME.resolve("gateway/s3proxy/target/classpath")),
                        "org.gaul.s3proxy.Main",
                        "--properties",
                        file.toString()),
                workspace.log("s3proxy"));
        process.awaitPort(port);
        key = data.archive()
                .relativize(ParquetFiles.below(data.historyFiles()).get(0))
                .toString();
        try (S3Store direct = storeAt(port)) {
            for (int i = 0; i < WARM_REQUESTS; i++) {
                direct.read(key, 0, 1);
            }
        }
        proxy = new DelayProxy(port, DELAY);
        store = storeAt(proxy.port());
    }

    private static S3Store storeAt(int port) {
        return new S3Store(
                Datasets.BUCKET,
                Datasets.PREFIX + "/",
                new S3Store.Settings(URI.create("http://127.0.0.1:" + port), "us-east-1", true));
    }

    /** The lines that point a gateway here. */
    public String configuration() {
        return "archive: s3://%s/%s\ns3: {endpoint: 'http://127.0.0.1:%d', region: us-east-1, path_style: true}"
                .formatted(Datasets.BUCKET, Datasets.PREFIX, proxy.port());
    }

    public void setDelay(Duration time) {
        proxy.setDelay(time);
    }

    public long requests() {
        return proxy.requests();
    }

    /** The median time of a one-byte read. */
    public double roundTripMillis() throws Exception {
        Samples times = new Samples();
        while (times.count() < 5) {
            times.add(1000 * Rounds.secondsOf(() -> store.read(key, 0, 1)));
        }
        return times.median();
    }

    @Override
    public void close() throws IOException {
        store.close();
        proxy.close();
        process.close();
    }
}
