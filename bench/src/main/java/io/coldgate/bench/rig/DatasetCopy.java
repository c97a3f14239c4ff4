package io.coldgate.bench.rig;

import io.coldgate.gateway.demo.LocalServer;
import java.io.IOException;
import java.nio.file.Path;

/**
 * A running server and its archive, both of which may be changed.
 *
 * @param table the entry in the configuration with which the data set was made
 */
public record DatasetCopy(Workspace workspace, MariaDb server, Path archive, String table) implements AutoCloseable {
    public Launcher launcher(Link link) throws IOException {
        return new Launcher(workspace, link.port(), Launcher.folder(archive), table);
    }

    @Override
    public void close() {
        server.close();
        LocalServer.deleteTree(archive);
    }
}
