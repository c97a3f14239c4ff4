package io.coldgate.archive.shard;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.TableCatalog;
import io.coldgate.archive.store.ObjectKeys;
import io.coldgate.archive.store.ObjectStore;
import io.coldgate.core.mysql.Server;
import io.coldgate.core.mysql.ServerSettings;
import io.coldgate.core.table.ValueOrders;
import java.util.List;

/** One MySQL server, its replicas and the store that takes its rows. */
public record Shard(String name, Server server, ValueOrders orders, List<ServerSettings> replicas, ObjectStore store)
        implements AutoCloseable {
    public static Shard connect(
            String name, ServerSettings settings, List<ServerSettings> replicas, ObjectStore store) {
        return on(new Server(settings), name, replicas, store);
    }

    /** Takes over the server's connections. */
    public static Shard on(Server server, String name, List<ServerSettings> replicas, ObjectStore store) {
        return new Shard(name, server, new ValueOrders(server), replicas, store);
    }

    public List<ArchivedTable> tables() {
        return server.call(db -> new TableCatalog(db, name).all());
    }

    /**
     * How a manifest names this database. A clone has another address, and a failover keeps it. A loopback address says
     * nothing, so there the server's own name for its machine counts too.
     */
    public String owner() {
        boolean loopback = server.settings().host().matches("(?i)localhost|127\\..*|::1");
        return server.settings().address()
                + (loopback
                        ? " on "
                                + server.call(db -> db.strings("SELECT @@hostname"))
                                        .get(0)
                        : "");
    }

    /** The key of the folder that holds the folders of a schema's tables. */
    public String folder(String schema) {
        return ObjectKeys.segment(name) + "/" + ObjectKeys.segment(schema) + "/";
    }

    /** Leaves the store open, since shards share it. */
    @Override
    public void close() {
        server.close();
    }
}
