package io.coldgate.jobs.rows;

import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.parquet.ArchiveFileWriter;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.value.RowBuffer;
import io.coldgate.core.value.RowHasher;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Writes rows that come sorted by tenant and key as full files. A file that is nearly full ends at the next change of
 * tenant.
 */
public final class TenantFileWriter {

    private static final double NEARLY_FULL = 0.85;

    private final Shard shard;
    private final ArchivedTable table;
    private final int fileRows;
    private final Consumer<ArchiveFile> written;
    private RowBuffer rows;
    private long heapBytes;
    private long hashSum;

    /** The files have no key range, and no id until a catalog takes them. */
    public TenantFileWriter(Shard shard, ArchivedTable table, int fileRows, Consumer<ArchiveFile> written) {
        this.shard = shard;
        this.table = table;
        this.fileRows = fileRows;
        this.written = written;
        this.rows = table.layout().buffer();
    }

    public static double shareOfFile(@Nullable Object[] row, int fileRows) {
        return Math.max(1.0 / fileRows, (double) FileBudget.heapBytes(row) / FileBudget.HEAP_BYTES);
    }

    /** Takes a row's values, and its hash as it was read. */
    public void add(@Nullable Object[] row, long hash, boolean newTenant) {
        double limit = newTenant ? NEARLY_FULL : 1;
        if (rows.size() >= limit * fileRows || heapBytes >= limit * FileBudget.HEAP_BYTES) {
            finish();
        }
        rows.add(row);
        heapBytes += FileBudget.heapBytes(row);
        hashSum += hash;
    }

    /** Writes the rows that are waiting. */
    public void finish() {
        if (rows.size() == 0) {
            return;
        }
        ArchiveFileWriter.Written content = ArchiveFileWriter.write(table.layout(), shard.orders()::of, rows);
        ArchiveFile file = new ArchiveFile(
                0,
                0,
                ArchiveFile.newName(0),
                ArchiveFile.State.COPIED,
                rows.size(),
                content.content().length,
                0,
                List.of(),
                List.of(),
                hashSum,
                RowHasher.hashBytes(content.content()),
                content.index(),
                content.ranges(),
                0,
                0);
        rows = table.layout().buffer();
        heapBytes = 0;
        hashSum = 0;
        shard.store().put(table.key(file.name()), content.content());
        written.accept(file);
    }
}
