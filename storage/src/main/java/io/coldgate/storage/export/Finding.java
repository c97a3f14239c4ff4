package io.coldgate.storage.export;

import io.coldgate.storage.catalog.ArchiveFile;
import io.coldgate.storage.job.Difference;
import org.jspecify.annotations.Nullable;

/** One result of a stage: a file that was written, a difference, or something to count. */
public record Finding(@Nullable ArchiveFile file, @Nullable Difference difference, Count count, long amount) {
    /** What the amount is of. */
    public enum Count {
        /** Rows of the export, matching or not. */
        READ,
        /** Those that were to be written. */
        TAKEN,
        /** Those that may match, but cannot be stored exactly. */
        UNFIT,
        WRITTEN,
        /** Rows of archive files. */
        STORED,
        /** Keys that were compared. */
        JOINED,
        /** Rows of the export whose only copy has a tombstone. */
        DEPARTED,
        DIFFERENT
    }

    static String counting(Count count, long amount) {
        return Messages.write(new Finding(null, null, count, amount));
    }

    static String of(Difference difference) {
        return Messages.write(new Finding(null, difference, Count.DIFFERENT, 1));
    }

    static String of(ArchiveFile file) {
        return Messages.write(new Finding(file, null, Count.WRITTEN, file.rows()));
    }
}
