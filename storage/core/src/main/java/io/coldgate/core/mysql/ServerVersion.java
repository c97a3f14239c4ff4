package io.coldgate.core.mysql;

import io.coldgate.core.error.ColdgateException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A server's kind and version.
 *
 * @param number as in executable comments: 80402 is 8.4.2 */
public record ServerVersion(boolean mariaDb, int number) {
    private static final Pattern NUMBER = Pattern.compile("(?:5\\.5\\.5-)?(\\d+)\\.(\\d+)\\.(\\d+)");

    public static ServerVersion parse(String version) {
        Matcher parts = NUMBER.matcher(version);
        if (!parts.lookingAt()) {
            throw new ColdgateException(
                    "the server calls itself '" + version + "', which is neither MySQL nor MariaDB");
        }
        return new ServerVersion(
                version.contains("MariaDB"),
                Integer.parseInt(parts.group(1)) * 10_000
                        + Integer.parseInt(parts.group(2)) * 100
                        + Integer.parseInt(parts.group(3)));
    }

    /** Older servers lack JSON_TABLE, or ask for a write privilege to take a shared lock. */
    public boolean supported() {
        return number >= (mariaDb ? 100_600 : 80_022);
    }

    /** Whether it has {@code innodb_snapshot_isolation}, which each series of MariaDB gained in a patch release. */
    public boolean hasSnapshotIsolation() {
        int first = switch (number / 100) {
            case 1006 -> 100_618;
            case 1011 -> 101_108;
            case 1100 -> 110_006;
            case 1101 -> 110_105;
            case 1102 -> 110_204;
            default -> 110_402;
        };
        return mariaDb && number >= first;
    }

    /** Older servers set AUTO_INCREMENT to the highest remaining id at each restart. */
    public boolean keepsAutoIncrement() {
        return number >= (mariaDb ? 100_204 : 80_000);
    }
}
