package io.coldgate.core.mysql;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.mysql.cj.jdbc.JdbcConnection;
import com.mysql.cj.jdbc.MysqlDataSource;
import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import io.coldgate.core.concurrent.EventLoopBudget;
import io.coldgate.core.concurrent.PeriodicTasks;
import io.coldgate.core.error.ColdgateException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Properties;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Connections to one {@linkplain ServerRun run} of one server, as Coldgate's own account. Clients' statements never run
 * on these. Connecting fails after a restart or a failover, so no work starts in one history of the data and ends in
 * another.
 */
public final class Server implements AutoCloseable {
    /** Names the connections in {@code performance_schema.session_connect_attrs}. */
    private static final String ATTRIBUTES = "program_name:coldgate";

    /** Overrides each server default that could change or cut a value, or hide a row. */
    private static final String SESSION =
            "SET sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION,ALLOW_INVALID_DATES',"
                    + " sql_select_limit = 18446744073709551615, sql_safe_updates = 0, sql_auto_is_null = 0, autocommit = 1,"
                    + " completion_type = 'NO_CHAIN', net_write_timeout = 600";

    /** A write that waits for a backup's lock must give its connection back. */
    private static final String POOLED_SESSION = SESSION + ", lock_wait_timeout = 30";

    private static final int SHORT_WORK_MILLIS = 60_000;

    private final ServerSettings settings;
    private final Properties properties = new Properties();
    private final HikariDataSource pool;
    private final ServerVersion version;
    private final ServerRun run;
    private final InetAddress address;
    private final ConnectionWatchdog watchdog = new ConnectionWatchdog(this::responds);
    private volatile boolean replaced;
    private volatile boolean poolFailing;

    /** Connects at once, so that a wrong address or password is reported before any work starts. */
    public Server(ServerSettings settings) {
        this(settings, null);
    }

    /** @param at one of the addresses that the host name has or has had; null for any that it has now */
    public Server(ServerSettings settings, @Nullable InetAddress at) {
        this.settings = settings;
        properties.setProperty("user", settings.user());
        properties.setProperty("sslMode", settings.tls().name());
        // Without TLS, caching_sha2_password needs the server's public key, which the driver must then accept
        // unverified.
        properties.setProperty(
                "allowPublicKeyRetrieval", Boolean.toString(settings.tls() == ServerSettings.Tls.DISABLED));
        properties.setProperty("connectTimeout", "5000");
        properties.setProperty("socketTimeout", "10000");
        // The session has that time limit already, which the driver would set and reset around each streamed result.
        properties.setProperty("netTimeoutForStreamingResults", "0");
        properties.setProperty("characterEncoding", "UTF-8");
        properties.setProperty("connectionAttributes", ATTRIBUTES);
        properties.setProperty("jdbcCompliantTruncation", "false");
        properties.setProperty("maxAllowedPacket", Integer.toString(1 << 30));
        if (settings.tlsCa() != null) {
            properties.putAll(Certificates.driverProperties(settings.tlsCa()));
        }
        if (at != null) {
            pin(properties, at);
        }
        try (Connection first = logIn(settings, properties)) {
            version = ServerVersion.parse(text(first, "SELECT VERSION()"));
            run = new ServerRun(text(first, ServerRun.QUERY));
            address = ((InetSocketAddress)
                            first.unwrap(JdbcConnection.class).getSession().getRemoteSocketAddress())
                    .getAddress();
        } catch (SQLException e) {
            throw new DatabaseException(settings, e);
        }
        pin(properties, address);
        HikariConfig config = new HikariConfig();
        config.setDataSource(new PooledConnections());
        config.setMinimumIdle(0);
        config.setMaximumPoolSize(8);
        config.setConnectionTimeout(5000);
        config.setInitializationFailTimeout(-1);
        // A gateway may have hundreds of pools, so they share a thread, on which a keep-alive could block.
        config.setScheduledExecutor(PeriodicTasks.timer());
        config.setKeepaliveTime(0);
        config.setIdleTimeout(30_000);
        pool = new HikariDataSource(config);
    }

    private static void pin(Properties properties, InetAddress address) {
        properties.setProperty("socketFactory", PinnedSocketFactory.class.getName());
        properties.setProperty(PinnedSocketFactory.ADDRESS, address.getHostAddress());
    }

    private static Connection logIn(ServerSettings settings, Properties properties) throws SQLException {
        Properties login = new Properties();
        login.putAll(properties);
        login.setProperty("password", settings.password());
        return DriverManager.getConnection("jdbc:mysql://" + settings.address() + "/", login);
    }

    private static String text(Connection connection, String query) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery(query)) {
            row.next();
            return new String(row.getBytes(1), UTF_8);
        }
    }

    /** @param timeoutMillis how long the server may be silent; 0 for no limit */
    private Connection open(String session, int timeoutMillis) throws SQLException {
        Connection connection = logIn(settings, properties);
        try (Statement statement = connection.createStatement()) {
            replaced = !run.equals(new ServerRun(text(connection, ServerRun.QUERY)));
            if (replaced) {
                throw new SQLException("it has restarted, or another server has taken its address", "08S01");
            }
            // With it, a transaction that reads a row and then locks it would fail if the row has changed.
            statement.execute(session + (version.hasSnapshotIsolation() ? ", innodb_snapshot_isolation = OFF" : ""));
            connection.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
            connection.setNetworkTimeout(Runnable::run, timeoutMillis);
            return connection;
        } catch (SQLException e) {
            connection.close();
            throw e;
        }
    }

    private final class PooledConnections extends MysqlDataSource {
        private static final long serialVersionUID = 1L;

        @Override
        public Connection getConnection() throws SQLException {
            try {
                Connection connection = open(POOLED_SESSION, SHORT_WORK_MILLIS);
                poolFailing = false;
                return connection;
            } catch (SQLException e) {
                poolFailing = true;
                throw e;
            } catch (ColdgateException e) {
                poolFailing = true;
                throw new SQLException(e.getMessage(), "28000", e);
            }
        }
    }

    public ServerSettings settings() {
        return settings;
    }

    public ServerVersion version() {
        return version;
    }

    public ServerRun run() {
        return run;
    }

    /** Where connections go, even after the host name has moved to another server. */
    public InetAddress address() {
        return address;
    }

    /** Whether the last attempt to connect found another run at the address. */
    public boolean isReplaced() {
        return replaced;
    }

    /** Keeps one pooled connection open, so that short work goes on while the server takes no new ones. */
    public void keepOneConnection() {
        pool.getHikariConfigMXBean().setMinimumIdle(1);
    }

    /** A connection of the caller's own, for long work or changed session settings. */
    public DbConnection connect() {
        EventLoopBudget.requireTime();
        try {
            Connection connection = open(SESSION, 0);
            watchdog.watch(connection);
            return new DbConnection(settings, connection);
        } catch (SQLException e) {
            throw new DatabaseException(settings, e);
        }
    }

    /** A connection of the caller's own, for short work that must not queue for the pool. */
    public DbConnection connectForShortWork() {
        EventLoopBudget.requireTime();
        try {
            return new DbConnection(settings, open(SESSION, SHORT_WORK_MILLIS));
        } catch (SQLException e) {
            throw new DatabaseException(settings, e);
        }
    }

    /** Does short work on a pooled connection. */
    public <T> T call(Function<DbConnection, T> work) {
        EventLoopBudget.requireTime();
        try (DbConnection db = new DbConnection(settings, borrow())) {
            return work.apply(db);
        } catch (SQLException e) {
            throw new DatabaseException(settings, e);
        }
    }

    /** A pool that cannot connect tries again only every few seconds, and keeps its callers waiting meanwhile. */
    private Connection borrow() throws SQLException {
        return poolFailing && !pool.isClosed() && pool.getHikariPoolMXBean().getTotalConnections() == 0
                ? open(POOLED_SESSION, SHORT_WORK_MILLIS)
                : pool.getConnection();
    }

    /**
     * Whether the server responds; an error counts as a response. The pool may merely be busy, so a new connection
     * decides.
     */
    private boolean responds() {
        try {
            return call(db -> db.number("SELECT 1")) == 1;
        } catch (DatabaseException busy) {
            try {
                connect().close();
                return true;
            } catch (DatabaseException e) {
                return !e.unreachable() || e.code() != 0;
            }
        }
    }

    @Override
    public void close() {
        pool.close();
    }
}
