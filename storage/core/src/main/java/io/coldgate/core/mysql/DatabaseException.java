package io.coldgate.core.mysql;

import io.coldgate.core.error.ColdgateException;
import java.security.GeneralSecurityException;
import java.sql.SQLException;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/** A statement of Coldgate's own failed. */
public final class DatabaseException extends ColdgateException {
    private static final long serialVersionUID = 1L;
    private static final Set<Integer> DENIED = Set.of(1044, 1142, 1143, 1227);
    private static final Set<Integer> CONTENDED = Set.of(1205, 1213, 3572);

    private static final Set<Integer> LOGIN_REFUSED = Set.of(1045, 1698, 1130);

    private static final Set<Integer> QUOTING = Set.of(1064, 1300, 1366, 1411, 1525, 1977, 3854);

    private final int code;
    private final boolean unreachable;

    DatabaseException(ServerSettings server, SQLException cause) {
        super(describe(server, cause), cause);
        this.code = cause.getErrorCode();
        this.unreachable = isDisconnected(cause) && !isUntrustedCertificate(cause);
    }

    /** Whether the statement lost a wait for a lock, so that its transaction may be tried again. */
    public boolean contended() {
        return CONTENDED.contains(code);
    }

    public boolean missingTable() {
        return code == 1146 || code == 1049;
    }

    public boolean denied() {
        return DENIED.contains(code);
    }

    /** Whether the server is down or takes no connections, which may pass by itself. */
    public boolean unreachable() {
        return unreachable;
    }

    private static boolean isDisconnected(SQLException cause) {
        return !LOGIN_REFUSED.contains(cause.getErrorCode())
                && (cause.getSQLState() == null || cause.getSQLState().startsWith("08"));
    }

    /** A certificate that is not trusted will not become so by waiting. */
    private static boolean isUntrustedCertificate(SQLException cause) {
        return Stream.<Throwable>iterate(cause, Objects::nonNull, Throwable::getCause)
                .anyMatch(GeneralSecurityException.class::isInstance);
    }

    public int code() {
        return code;
    }

    /** These messages may end up in a log. Classes 22 and 23 are those of bad data and of broken constraints. */
    private static boolean quotesValues(SQLException cause) {
        return String.valueOf(cause.getSQLState()).matches("2[23].*") || QUOTING.contains(cause.getErrorCode());
    }

    private static String describe(ServerSettings server, SQLException cause) {
        String reason = reason(cause);
        if (LOGIN_REFUSED.contains(cause.getErrorCode())) {
            return "MySQL at " + server.address() + " refused the login (" + reason
                    + "); check user and password under " + server.setting();
        }
        if (isDisconnected(cause)) {
            return "cannot reach MySQL at " + server.address() + " (" + reason
                    + "); check that it is running, and host, port and tls under " + server.setting();
        }
        return "MySQL at " + server.address() + " answered: "
                + (quotesValues(cause) ? reason.replaceFirst("'.*'|'.*", "'...'") : reason)
                + (DENIED.contains(cause.getErrorCode()) ? "; `coldgate check` shows the grants needed" : "");
    }
}
