package io.coldgate.jobs.compare;

import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.value.Values;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * One way in which the archive and MySQL disagree.
 *
 * @param key the row's key; for a damaged file, the file's address
 * @param file the name of the file whose range holds the row, if one does
 * @param constraint the unique or foreign key that the row breaks; null for the key that names it, or none
 */
public record Difference(
        Problem problem,
        @Nullable String tenant,
        String key,
        @Nullable Long sourceHash,
        @Nullable Long archiveHash,
        @Nullable String file,
        @Nullable String constraint) {
    public Difference(
            Problem problem,
            @Nullable String tenant,
            String key,
            @Nullable Long sourceHash,
            @Nullable Long archiveHash,
            @Nullable String file) {
        this(problem, tenant, key, sourceHash, archiveHash, file, null);
    }

    /** For a row that has at least its key and its tenant. */
    public static Difference of(
            Problem problem,
            TableLayout layout,
            @Nullable Object[] row,
            @Nullable Long sourceHash,
            @Nullable Long archiveHash,
            @Nullable String file,
            @Nullable String constraint) {
        Column tenant = layout.tenant();
        return new Difference(
                problem,
                tenant == null || row[tenant.position()] == null
                        ? null
                        : Values.display(tenant.type(), row[tenant.position()]),
                layout.displayKey(layout.keyOf(row)),
                sourceHash,
                archiveHash,
                file,
                constraint);
    }

    /** What is wrong. */
    public enum Problem {
        /** MySQL has a row that matches the condition, and the copy lacks it. */
        MISSING,
        /** The copy has a row that MySQL no longer has. */
        EXTRA,
        CHANGED,
        /** Another row has an archived row's value of a unique key. */
        DUPLICATE,
        /** A foreign key of an archived row has no parent. */
        ORPHAN,
        /** The file is gone, or is not what was written. */
        DAMAGED;

        public String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }
}
