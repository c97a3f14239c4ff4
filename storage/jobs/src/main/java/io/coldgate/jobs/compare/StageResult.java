package io.coldgate.jobs.compare;

import io.coldgate.archive.catalog.ArchiveFile;
import org.jspecify.annotations.Nullable;

/** One result of a stage: a file that was written, a difference, or something to count. */
public record StageResult(
        @Nullable ArchiveFile file, @Nullable Difference difference, Count count, long amount) {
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

    public static String counting(Count count, long amount) {
        return WorkerMessages.write(new StageResult(null, null, count, amount));
    }

    public static String of(Difference difference) {
        return WorkerMessages.write(new StageResult(null, difference, Count.DIFFERENT, 1));
    }

    public static String of(ArchiveFile file) {
        return WorkerMessages.write(new StageResult(file, null, Count.WRITTEN, file.rows()));
    }
}
