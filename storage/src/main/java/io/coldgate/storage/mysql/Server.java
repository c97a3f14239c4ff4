package io.coldgate.storage.mysql;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import io.coldgate.storage.Background;
import io.coldgate.storage.Haste;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Properties;
import java.util.function.Function;

/** Connections to one server as Coldgate's own account. Clients' statements never run on these. */
public final class Server implements AutoCloseable {
    /** Names the connections in {@code performance_schema.session_connect_attrs}. */
    private static final String ATTRIBUTES = "program_name:coldgate";

    /** Overrides each server default that could change or cut a value, or hide a row. */
    private static final String SESSION =
            "SET sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION,ALLOW_INVALID_DATES',"
                    + " sql_select_limit = 18446744073709551615, sql_safe_updates = 0, sql_auto_is_null = 0, autocommit = 1,"
                    + " completion_type = 'NO_CHAIN', net_write_timeout = 600";

    private final ServerSettings settings;
    private final Properties properties = new Properties();
    private final HikariDataSource pool;
    private final ServerVersion version;
    private final Lifeline lifeline = new Lifeline(this::answers);

    /** Connects at once, so that a wrong address or password is reported before any work starts. */
    public Server(ServerSettings settings) {
        this.settings = settings;
        properties.setProperty("user", settings.user());
        properties.setProperty("password", settings.password());
        properties.setProperty("sslMode", settings.tls().name());
        // Without TLS, caching_sha2_password needs the server's key, which nothing can then vouch for.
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
        try (Database db = connect()) {
            version = ServerVersion.parse(db.strings("SELECT VERSION()").get(0));
        }
        HikariConfig config = new HikariConfig();
        config.setJdbcUrl(url());
        config.setDataSourceProperties(properties);
        config.addDataSourceProperty("socketTimeout", "60000");
        config.setConnectionInitSql(SESSION);
        config.setTransactionIsolation("TRANSACTION_REPEATABLE_READ");
        config.setMinimumIdle(0);
        config.setMaximumPoolSize(8);
        config.setConnectionTimeout(5000);
        config.setInitializationFailTimeout(-1);
        // A gateway may have hundreds of pools, so they share a thread, on which a keep-alive could block.
        config.setScheduledExecutor(Background.timer());
        config.setKeepaliveTime(0);
        config.setIdleTimeout(30_000);
        pool = new HikariDataSource(config);
    }

    private String url() {
        return "jdbc:mysql://" + settings.address() + "/";
    }

    public ServerSettings settings() {
        return settings;
    }

    public ServerVersion version() {
        return version;
    }

    /** A connection of the caller's own, for long work or changed session settings. */
    public Database connect() {
        Haste.requireTime();
        try {
            Connection connection = DriverManager.getConnection(url(), properties);
            try (Statement statement = connection.createStatement()) {
                statement.execute(SESSION);
                connection.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
                connection.setNetworkTimeout(Runnable::run, 0);
            } catch (SQLException e) {
                connection.close();
                throw e;
            }
            lifeline.watch(connection);
            return new Database(settings, connection);
        } catch (SQLException e) {
            throw new DatabaseException(settings, e);
        }
    }

    /** Does short work on a pooled connection. */
    public <T> T call(Function<Database, T> work) {
        Haste.requireTime();
        try (Database db = new Database(settings, pool.getConnection())) {
            return work.apply(db);
        } catch (SQLException e) {
            throw new DatabaseException(settings, e);
        }
    }

    /** A refusal is an answer too. The pool may merely be busy, so a new connection has the last word. */
    private boolean answers() {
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
