package io.coldgate.bench.rig;

import io.coldgate.gateway.demo.LocalServer;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** The folder of a run: data sets, logs, and scratch space that ends with the run. */
public final class Workspace {
    public static final Path HOME = Path.of(System.getProperty("coldgate.home", "."));

    private final Path root;
    private final long rows;
    private final FileLock lock;
    private final AtomicInteger names = new AtomicInteger();

    /** A null {@code keep} gives a temporary folder. */
    public Workspace(@Nullable Path keep, long rows) throws IOException {
        this.rows = rows;
        root = keep == null
                ? Files.createTempDirectory("coldgate-bench")
                : Files.createDirectories(keep.toAbsolutePath().resolve("rows-" + rows));
        lock = FileChannel.open(root.resolve("lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE)
                .tryLock();
        if (lock == null) {
            throw new IOException("another run is using " + root);
        }
        for (String folder : List.of("scratch", "logs")) {
            LocalServer.deleteTree(root.resolve(folder));
            Files.createDirectory(root.resolve(folder));
        }
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            ChildProcess.stopAll();
            LocalServer.deleteTree(keep == null ? root : root.resolve("scratch"));
        }));
    }

    public long rows() {
        return rows;
    }

    Path dataset(String name) {
        return root.resolve(name);
    }

    /** A path at which nothing exists yet. */
    public Path scratch(String name) {
        return root.resolve("scratch").resolve(names.incrementAndGet() + "-" + name);
    }

    public Path log(String name) {
        return root.resolve("logs").resolve(names.incrementAndGet() + "-" + name + ".log");
    }
}
