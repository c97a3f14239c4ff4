package io.coldgate.core.mysql;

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
        Credentials credentials,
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

    public ServerSettings(
            String setting,
            String host,
            int port,
            String user,
            String password,
            Tls tls,
            @Nullable Path tlsCa,
            boolean replica) {
        this(setting, host, port, user, new Password(password), tls, tlsCa, replica);
    }

    /** Call this for each new connection: a password may have been replaced, and an IAM token expires. */
    public String password() {
        return credentials.current();
    }

    /** Takes the password of the same server in a configuration that was read later. */
    public void takePasswordOf(ServerSettings reloaded) {
        if (credentials instanceof Password password) {
            password.replace(reloaded.password());
        }
    }

    public String address() {
        return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
    }

    @Override
    public String toString() {
        return user + "@" + address();
    }
}
