package io.coldgate.sql.testing;

import io.coldgate.core.mysql.ServerVersion;
import io.coldgate.sql.lexer.Dialect;

/** The dialects of sessions with the default settings. */
public final class Dialects {
    public static final Dialect MYSQL = new Dialect(new ServerVersion(false, 80_402), "utf8mb4", false, true);
    public static final Dialect MARIADB = new Dialect(new ServerVersion(true, 101_119), "utf8mb4", false, true);

    private Dialects() {}

    /** The same, under an {@code sql_mode} that may change the operators. */
    public static Dialect inMode(Dialect dialect, String mode) {
        return new Dialect(
                dialect.version(),
                dialect.charset(),
                dialect.ansiQuotes(),
                dialect.backslashEscapes(),
                mode.contains("PIPES_AS_CONCAT"),
                mode.contains("HIGH_NOT_PRECEDENCE"));
    }
}
