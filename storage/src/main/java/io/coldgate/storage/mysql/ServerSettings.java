package io.coldgate.storage.mysql;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Where a server is, and Coldgate's own account on it.
 *
 * @param setting where the configuration says so, for messages
 * @param replica whether Coldgate must write nothing there, whatever the server would allow
 */
public record ServerSettings(
        String setting,
        String host,
        int port,
        String user,
        String password,
        Tls tls,
        @Nullable Path tlsCa,
        boolean replica) {
    /** As the {@code mysql} program's {@code --ssl-mode}. */
    public enum Tls {
        DISABLED,
        PREFERRED,
        REQUIRED,
        VERIFY_CA,
        VERIFY_IDENTITY
    }

    public ServerSettings(String setting, String host, int port, String user, String password) {
        this(setting, host, port, user, password, Tls.PREFERRED, null, false);
    }

    public String address() {
        return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
    }

    @Override
    public String toString() {
        return user + "@" + address();
    }
}
