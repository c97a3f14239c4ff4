package io.coldgate.gateway.view;

import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.mysql.Server;
import io.coldgate.core.mysql.ServerSettings;
import io.coldgate.core.table.Column;
import io.coldgate.execution.function.Fleet;
import io.coldgate.execution.view.ViewConnection;
import io.coldgate.plan.view.ViewSettings;
import java.util.Collection;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The two connections of one worker, both of Coldgate's own account.
 *
 * @param direct writes the view, and holds the temporary tables
 * @param gateway reads the sources as any client does, so it sees both tiers
 * @param front where {@code gateway} came from. It stays open, or it would log in anew for each check that the server answers.
 */
record ViewConnections(
        DbConnection direct, DbConnection gateway, @Nullable Server front) implements AutoCloseable {
    private static final int STATEMENT_CHARS = 256 << 10;

    ViewConnections(DbConnection direct, DbConnection gateway) {
        this(direct, gateway, null);
    }

    static DbConnection direct(Server server, ViewSettings view) {
        DbConnection db = entered(server, view);
        // Clients' reads queue behind a RENAME that waits.
        db.update("SET lock_wait_timeout = 1");
        db.update("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED");
        return db;
    }

    private static DbConnection entered(Server server, ViewSettings view) {
        DbConnection db = server.connect();
        try {
            ViewConnection.enter(db, view);
            return db;
        } catch (RuntimeException e) {
            db.close();
            throw e;
        }
    }

    static ViewConnections open(Fleet.Member shard, Server server, ViewSettings view) {
        DbConnection direct = direct(server, view);
        Server front = null;
        try {
            front = new Server(front(shard));
            return new ViewConnections(direct, entered(front, view), front);
        } catch (RuntimeException e) {
            try (direct;
                    Server opened = front) {
                throw e;
            }
        }
    }

    /**
     * Settings for a connection to the gateway itself, within the machine. It asks for TLS because the gateway's
     * connection to the server follows the client's choice.
     */
    private static ServerSettings front(Fleet.Member shard) {
        ServerSettings server = shard.server();
        String address = shard.listening();
        int colon = address.lastIndexOf(':');
        return new ServerSettings(
                server.setting(),
                address.substring(0, colon).replaceFirst("^[0.:]+$", "127.0.0.1"),
                Integer.parseInt(address.substring(colon + 1)),
                server.user(),
                server.credentials(),
                server.tls() == ServerSettings.Tls.DISABLED ? server.tls() : ServerSettings.Tls.PREFERRED,
                null,
                false);
    }

    /** Replaces the rows of a temporary table with rows from the binlog, given as their literals. */
    void refill(String table, List<Column> columns, Collection<List<String>> rows) {
        direct.update("TRUNCATE TABLE " + table);
        // IGNORE lets in what a lenient session has stored, such as an ENUM's invalid value.
        insert("INSERT IGNORE INTO " + table + " (" + ViewTable.list(columns, "") + ")", rows::forEach);
    }

    /**
     * Inserts rows in statements of bounded length.
     *
     * @param start the statement, up to VALUES
     * @param rows hands over each row, as its literals
     */
    void insert(String start, Consumer<Consumer<List<String>>> rows) {
        StringBuilder values = new StringBuilder();
        Runnable flush = () -> {
            if (!values.isEmpty()) {
                direct.update(start + " VALUES " + values);
                values.setLength(0);
            }
        };
        rows.accept(row -> {
            values.append(values.isEmpty() ? "(" : ",(")
                    .append(String.join(",", row))
                    .append(')');
            if (values.length() > STATEMENT_CHARS) {
                flush.run();
            }
        });
        flush.run();
    }

    @Override
    public void close() {
        try (direct;
                front) {
            gateway.close();
        }
    }
}
