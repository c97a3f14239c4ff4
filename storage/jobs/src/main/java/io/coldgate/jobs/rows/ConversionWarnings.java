package io.coldgate.jobs.rows;

import io.coldgate.core.error.ConfigurationException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.TableName;
import io.coldgate.jobs.Blocker;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Turns conversion warnings into errors. MySQL evaluates a condition even where it cannot convert a value, and says so
 * only in a warning.
 */
public final class ConversionWarnings {
    /** A truncated value, a value that a function cannot take, an overflow of a date, and a wrong date. */
    private static final Set<Integer> CODES = Set.of(1292, 1411, 1441, 1525);

    private static final Pattern ZONED_TIME = Pattern.compile(
            "'(\\d{4}-\\d\\d-\\d\\d)[T ](\\d\\d:\\d\\d:\\d\\d(?:\\.\\d+)?) ?(?:Z|UTC|[+-]\\d\\d(?::?\\d\\d)?)'");

    private ConversionWarnings() {}

    /** The first one that the connection's last statement raised. A zero date is a value like any other. */
    public static Optional<Blocker> first(DbConnection db) {
        return db.list("SHOW WARNINGS", row -> CODES.contains(row.getInt(2)) ? row.getString(3) : "").stream()
                .filter(message -> !message.isEmpty() && !message.contains("'0000-00-00"))
                .findFirst()
                .map(message ->
                        new Blocker("makes MySQL convert a value with a warning (" + message + ")", remedy(message)));
    }

    private static String remedy(String warning) {
        Matcher time = ZONED_TIME.matcher(warning);
        return time.find()
                ? "MySQL ignores the zone, so leave it out: write '" + time.group(1) + " " + time.group(2)
                        + "', or LEFT(column, 19) if a column holds such text"
                : "compare text with quoted text, a date with one like '2024-12-31', and a number of seconds with UNIX_TIMESTAMP(...)";
    }

    /** Throws if the connection's last statement, which evaluated a condition on the table, raised one. */
    static void requireNone(DbConnection db, TableName table) {
        first(db).ifPresent(blocker -> {
            throw new ConfigurationException("the condition on " + table + " " + blocker);
        });
    }
}
