package io.coldgate.jobs.archive;

import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.JobRecord;
import io.coldgate.archive.parquet.ArchiveFileWriter;
import io.coldgate.archive.shard.Shard;
import io.coldgate.archive.shard.TableSettings;
import io.coldgate.core.concurrent.Threads;
import io.coldgate.core.value.RowBuffer;
import io.coldgate.core.value.RowHasher;
import io.coldgate.jobs.rows.FileBudget;
import io.coldgate.jobs.rows.SourceTable;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Copies the matching rows of a key range into files, one bounded chunk at a time. */
final class Copier {

    /** A chunk normally ends between statements. If rows are so wide that it fills within one, it ends at this size. */
    private static final long MAX_CHUNK_HEAP_BYTES = 68 << 20;

    /** Is told of each step that the copy has finished. */
    interface Checkpoints {
        /** The file is in the store. */
        void written(ArchiveFile file);

        /** No row up to {@code read} is waiting to be written. */
        default void idle(List<Object> covered, List<Object> read) {}

        /** Rows have been read that will be written. */
        default void found() {}

        default void scanned(int rows) {}
    }

    private final Shard shard;
    private final ArchivedTable table;
    private final TableSettings settings;
    private final JobRecord job;
    private final SourceTable source;
    private int nextFileId;
    private long unstorableRows;

    Copier(
            Shard shard,
            ArchivedTable table,
            TableSettings settings,
            JobRecord job,
            SourceTable source,
            int nextFileId) {
        this.shard = shard;
        this.table = table;
        this.settings = settings;
        this.job = job;
        this.source = source;
        this.nextFileId = nextFileId;
    }

    /** How many matching rows were left in MySQL because they cannot be stored exactly. */
    long unstorableRows() {
        return unstorableRows;
    }

    /**
     * Reads the keys in {@code (after, last]}. The first file's range starts at {@code covered}, and each next one's
     * where the one before ends.
     */
    void copy(List<Object> covered, List<Object> after, List<Object> last, Checkpoints checkpoints) {
        Chunk chunk = new Chunk(covered, checkpoints);
        try {
            source.walk(after, last, source.unlessHeld(table, settings.archiveWhen()), "TRUE", chunk);
            chunk.flush();
        } finally {
            // Nothing may reach the store once the job has let go of its lock.
            Optional.ofNullable(chunk.writing)
                    .ifPresent(file -> file.handle((written, failure) -> true).join());
        }
    }

    private final class Chunk implements SourceTable.Visitor {
        private final Checkpoints checkpoints;
        private final RowHasher hasher = table.layout().hasher();
        private RowBuffer rows = table.layout().buffer();
        private @Nullable Object[] lastRow = {};
        private long hashSum;
        private List<Object> covered;
        private long heapBytes;
        private @Nullable CompletableFuture<ArchiveFile> writing;

        Chunk(List<Object> covered, Checkpoints checkpoints) {
            this.covered = covered;
            this.checkpoints = checkpoints;
        }

        @Override
        public void row(@Nullable Object[] values, boolean wanted) {
            rows.add(values);
            lastRow = values;
            hashSum += hasher.hash(values);
            heapBytes += FileBudget.heapBytes(values);
            if (heapBytes >= MAX_CHUNK_HEAP_BYTES || rows.size() >= settings.fileRows()) {
                flush();
            }
        }

        @Override
        public void unstorable() {
            unstorableRows++;
        }

        @Override
        public void windowEnd(List<Object> lastKey, int scanned) {
            if (rows.size() > 0) {
                checkpoints.found();
            }
            if (heapBytes >= FileBudget.HEAP_BYTES) {
                startFile();
            } else if (rows.size() == 0) {
                finishFile();
                checkpoints.idle(covered, lastKey);
            }
            checkpoints.scanned(scanned);
        }

        void flush() {
            startFile();
            finishFile();
        }

        /** Writes the rows on another thread, while the next ones are read. */
        private void startFile() {
            finishFile();
            if (rows.size() == 0) {
                return;
            }
            RowBuffer full = rows;
            List<Object> after = covered;
            List<Object> last = table.layout().keyOf(lastRow);
            long sum = hashSum;
            int id = nextFileId++;
            covered = last;
            rows = table.layout().buffer();
            heapBytes = 0;
            hashSum = 0;
            writing = Threads.start("coldgate-write", () -> write(id, after, last, full, sum));
        }

        private void finishFile() {
            CompletableFuture<ArchiveFile> file = writing;
            writing = null;
            if (file != null) {
                checkpoints.written(Threads.await(file));
            }
        }
    }

    private ArchiveFile write(int id, List<Object> after, List<Object> lastKey, RowBuffer rows, long hashSum) {
        ArchiveFileWriter.Written written = ArchiveFileWriter.write(table.layout(), shard.orders()::of, rows);
        ArchiveFile file = new ArchiveFile(
                id,
                job.id(),
                ArchiveFile.newName(id),
                ArchiveFile.State.COPIED,
                rows.size(),
                written.content().length,
                0,
                after,
                lastKey,
                hashSum,
                RowHasher.hashBytes(written.content()),
                written.index(),
                written.ranges(),
                0,
                0);
        shard.store().put(table.key(file.name()), written.content());
        return file;
    }
}
