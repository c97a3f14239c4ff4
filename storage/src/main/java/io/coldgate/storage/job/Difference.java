package io.coldgate.storage.job;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * One way in which the archive and MySQL disagree.
 *
 * @param key the row's key; for a damaged file, the file's address
 * @param file the name of the file whose range holds the row, if one does
 */
public record Difference(
        Problem problem,
        @Nullable String tenant,
        String key,
        @Nullable Long sourceHash,
        @Nullable Long archiveHash,
        @Nullable String file) {
    /** What is wrong. */
    public enum Problem {
        /** MySQL has a row that matches the condition, and the copy lacks it. */
        MISSING,
        /** The copy has a row that MySQL no longer has. */
        EXTRA,
        CHANGED,
        /** A purged row's key is in MySQL again. */
        DUPLICATE,
        /** The file is gone, or is not what was written. */
        DAMAGED;

        public String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }
}
