package io.coldgate.bench.rig;

import io.coldgate.archive.catalog.CatalogTables;
import io.coldgate.bench.report.Log;
import io.coldgate.gateway.demo.LocalServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;

/** The data folders and the archive, each made when first needed. Whatever writes gets a copy. */
public final class Datasets {
    /** A small archived history, on which a gateway can warm up without caching any of the measured one. */
    public static final String WARM_SCHEMA = "warm";

    static final String BUCKET = "bucket";
    static final String PREFIX = "archive";

    private static final long WARM_ROWS = 20_000;

    private interface Maker {
        void make(Path folder) throws IOException;
    }

    /** Fills a new server, and its archive. */
    public interface Filler {
        void fill(MariaDb server, Launcher coldgate) throws IOException, SQLException;
    }

    private final Workspace workspace;
    private final boolean compacted;

    /** @param compacted whether the archive has been compacted since its purge */
    public Datasets(Workspace workspace, boolean compacted) {
        this.compacted = compacted;
        this.workspace = workspace;
    }

    /** The history in InnoDB, to be read only. */
    public MariaDb history() throws IOException {
        return new MariaDb(workspace, historyData(), false);
    }

    public MariaDb historyCopy() throws IOException {
        return serveCopy(historyData());
    }

    /** A server with the history's tables, and no row of it. */
    public MariaDb emptyHistory() throws IOException {
        return serveCopy(once("empty", folder -> {
                    try (MariaDb server = MariaDb.create(workspace, folder.resolve("data"))) {
                        server.load("app", "history.sql", 0);
                    }
                })
                .resolve("data"));
    }

    public MariaDb usersCopy() throws IOException {
        return serveCopy(loaded("users", workspace.rows() / 2));
    }

    /** A server whose whole history has moved to {@link #archive}. */
    public MariaDb archivedCopy(String... options) throws IOException {
        return adopting(
                serveCopy(archived().resolve("data"), options),
                archive(),
                Launcher.history("app", workspace.rows()),
                Launcher.history(WARM_SCHEMA, WARM_ROWS));
    }

    /** The gateway's configuration for an {@link #archivedCopy}. */
    public Launcher launcher(MariaDb archived) throws IOException {
        return launcher(archived.port());
    }

    public Launcher launcher(int serverPort) throws IOException {
        return new Launcher(
                workspace, serverPort, Launcher.folder(archive()), Launcher.history("app", workspace.rows()));
    }

    /**
     * A data set that a benchmark defines.
     *
     * @param table its entry in the configuration
     * @param options for the copy's server
     */
    public DatasetCopy copyOf(String name, String table, Filler filler, String... options) throws IOException {
        Path made = once(name, folder -> {
            Path archive = Files.createDirectory(folder.resolve(PREFIX));
            try (MariaDb server = MariaDb.create(workspace, folder.resolve("data"))) {
                filler.fill(server, new Launcher(workspace, server, Launcher.folder(archive), table));
            } catch (SQLException e) {
                throw new IOException("cannot make the data set '" + name + "': " + e.getMessage(), e);
            }
        });
        Path archive = copy(made.resolve(PREFIX), workspace.scratch(PREFIX));
        MariaDb server = serveCopy(made.resolve("data"), options);
        boolean archived = !ParquetFiles.below(archive).isEmpty();
        return new DatasetCopy(workspace, archived ? adopting(server, archive, table) : server, archive, table);
    }

    /** A copy is a clone, on which a gateway takes slower paths until the clone owns its archive. */
    private MariaDb adopting(MariaDb copy, Path archive, String... tables) throws IOException {
        try {
            new Launcher(workspace, copy, Launcher.folder(archive), tables).run("adopt");
            return copy;
        } catch (IOException e) {
            copy.close();
            throw e;
        }
    }

    public ExportGenerator exports() throws IOException {
        return new ExportGenerator(
                workspace.rows(),
                once("exports", folder -> new ExportGenerator(workspace.rows(), folder).write(workspace)));
    }

    public Path innoDbFile() throws IOException {
        return historyData().resolve("app/action_log.ibd");
    }

    public Path keyIndexFile() throws IOException {
        return archived().resolve("data/app/" + CatalogTables.KEYS + ".ibd");
    }

    /** The folder that holds the bucket. */
    Path store() throws IOException {
        return archived().resolve("store");
    }

    public Path archive() throws IOException {
        return store().resolve(BUCKET).resolve(PREFIX);
    }

    /** The part of the archive that holds the measured table. */
    public Path historyFiles() throws IOException {
        return archive().resolve("main/app");
    }

    private Path historyData() throws IOException {
        return loaded("history", workspace.rows());
    }

    private Path loaded(String script, long rows) throws IOException {
        return once(script, folder -> {
                    try (MariaDb server = MariaDb.create(workspace, folder.resolve("data"))) {
                        server.load("app", script + ".sql", rows);
                    }
                })
                .resolve("data");
    }

    private Path archived() throws IOException {
        Path history = historyData();
        return once(compacted ? "compacted" : "archived", folder -> {
            try (MariaDb server = new MariaDb(workspace, copy(history, folder.resolve("data")), false)) {
                server.load(WARM_SCHEMA, "history.sql", WARM_ROWS);
                Launcher coldgate = new Launcher(
                        workspace,
                        server,
                        Launcher.folder(folder.resolve("store").resolve(BUCKET).resolve(PREFIX)),
                        Launcher.history("app", workspace.rows()),
                        Launcher.history(WARM_SCHEMA, WARM_ROWS));
                coldgate.run("archive", "--purge");
                if (compacted) {
                    // The second run deletes the files that the first retired.
                    coldgate.with("compact: {grace: 0s}\n").run("compact");
                    coldgate.run("compact");
                }
                coldgate.run("reclaim");
            }
        });
    }

    private Path once(String name, Maker maker) throws IOException {
        Path folder = workspace.dataset(name);
        Path complete = folder.resolve("complete");
        if (!Files.exists(complete)) {
            Log.progress("making the data set '" + name + "'");
            LocalServer.deleteTree(folder);
            maker.make(Files.createDirectory(folder));
            Files.createFile(complete);
        }
        return folder;
    }

    private MariaDb serveCopy(Path data, String... options) throws IOException {
        return new MariaDb(workspace, copy(data, workspace.scratch("data")), true, options);
    }

    private static Path copy(Path from, Path to) throws IOException {
        ChildProcess.output(List.of("cp", "-a", "--reflink=auto", from.toString(), to.toString()));
        // Or the kernel would write the copy out during a timed turn.
        ChildProcess.output(List.of("sync", "-f", to.toString()));
        return to;
    }
}
