package io.coldgate.gateway.testing;

import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A statement, and how it must end on the twin. Without this, a mistyped statement would pass a comparison by failing on
 * both sides.
 *
 * <p>A statement must succeed unless its line ends in one of these comments, which are not sent to the server:
 *
 * <ul>
 *   <li>{@code -- error 1062}: it must fail with that code.
 *   <li>{@code -- error 1064 on MariaDB}: the same, for a statement that is there because MySQL accepts it.
 *   <li>{@code -- may fail}: it may succeed, or fail because of the rows that it meets. This can follow either of the others.
 * </ul>
 *
 * <p>The codes are MariaDB's, and are checked only there. On MySQL the gateway must still give the twin's error.
 *
 * @param error zero if none is stated
 */
public record Expectation(String sql, int error, boolean mayFail) {
    /** For the end of a statement that is generated, or that runs in a random order. */
    public static final String MAY_FAIL = " -- may fail";

    private static final Pattern STATED = Pattern.compile(" -- error (\\d+)(?: on MariaDB)?$");

    /** A null, a duplicate, too many rows, a value that does not fit, or a foreign key. */
    private static final Set<Integer> DATA_ERRORS =
            Set.of(1048, 1062, 1242, 1264, 1265, 1292, 1365, 1366, 1406, 1451, 1452, 1690);

    public static Expectation of(String line) {
        boolean mayFail = line.endsWith(MAY_FAIL);
        String rest = mayFail ? line.substring(0, line.length() - MAY_FAIL.length()) : line;
        Matcher stated = STATED.matcher(rest);
        return stated.find()
                ? new Expectation(rest.substring(0, stated.start()), Integer.parseInt(stated.group(1)), mayFail)
                : new Expectation(rest, 0, mayFail);
    }

    /** How the twin's answer departs from what was stated; empty if it does not. */
    public Optional<String> violation(Answer twin) {
        if (twin.error() == error || (mayFail && (twin.error() == 0 || DATA_ERRORS.contains(twin.error())))) {
            return Optional.empty();
        }
        String outcome = twin.error() == 0 ? "succeeded" : "gave error " + twin.error() + " " + twin.message();
        return Optional.of("both sides " + outcome + ", but the statement expects " + (error == 0 ? "none" : error));
    }
}
