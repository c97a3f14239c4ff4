package io.coldgate.storage.job;

import io.coldgate.storage.catalog.ArchiveFile;
import io.coldgate.storage.catalog.ArchivedTable;
import io.coldgate.storage.parquet.ArchiveFileWriter;
import io.coldgate.storage.value.RowHasher;
import io.coldgate.storage.value.Values;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Writes rows that come sorted by tenant and key as full files, cut between tenants where that leaves one half full. */
public final class TenantFiles {
    private final Shard shard;
    private final ArchivedTable table;
    private final int fileRows;

    private final Consumer<ArchiveFile> written;
    private final List<@Nullable Object[]> rows = new ArrayList<>();
    private long heapBytes;
    private long hashSum;

    /** Where the last tenant starts, and the sum of the hashes before it. */
    private int tenantStart;

    private long hashSumBefore;

    /** The files have no key range, and no id until a catalog takes them. */
    public TenantFiles(Shard shard, ArchivedTable table, int fileRows, Consumer<ArchiveFile> written) {
        this.shard = shard;
        this.table = table;
        this.fileRows = fileRows;

        this.written = written;
    }

    public static boolean canHold(@Nullable Object[] row) {
        return Values.heapBytes(row) <= SourceTable.MAX_ROW_BYTES;
    }

    public static double shareOfFile(@Nullable Object[] row, int fileRows) {
        return Math.max(1.0 / fileRows, (double) Copier.heapBytes(row) / Copier.CHUNK_HEAP_BYTES);
    }

    /** Takes a row with its hash as it was read. */
    public void add(@Nullable Object[] row, long hash, boolean newTenant) {
        if (newTenant) {
            tenantStart = rows.size();
            hashSumBefore = hashSum;
        }
        if (rows.size() >= fileRows || heapBytes >= Copier.CHUNK_HEAP_BYTES) {
            boolean between = tenantStart * 2 >= rows.size();
            write(between ? tenantStart : rows.size(), between ? hashSumBefore : hashSum);
        }
        rows.add(row);
        heapBytes += Copier.heapBytes(row);
        hashSum += hash;
    }

    public void finish() {
        if (!rows.isEmpty()) {
            write(rows.size(), hashSum);
        }
    }

    private void write(int count, long sum) {
        ArchiveFileWriter.Written content =
                ArchiveFileWriter.write(table.layout(), shard.orders()::of, rows.subList(0, count));
        rows.subList(0, count).clear();
        ArchiveFile file = new ArchiveFile(
                0,
                0,
                ArchiveFile.newName(0),
                ArchiveFile.State.COPIED,
                count,
                content.content().length,
                0,
                List.of(),
                List.of(),
                sum,
                RowHasher.hashBytes(content.content()),
                content.index(),
                content.ranges(),
                0,
                0);
        shard.store().put(table.key(file.name()), content.content());
        heapBytes = rows.stream().mapToLong(Copier::heapBytes).sum();
        hashSum -= sum;
        tenantStart = 0;
        written.accept(file);
    }
}
