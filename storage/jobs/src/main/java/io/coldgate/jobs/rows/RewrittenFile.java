package io.coldgate.jobs.rows;

import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.parquet.ArchiveFileWriter;
import io.coldgate.archive.rowid.RowIdSet;
import io.coldgate.archive.rowid.RowIds;
import io.coldgate.archive.scan.StoredFile;
import io.coldgate.archive.shard.Shard;
import io.coldgate.archive.store.DamagedFileException;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.value.RowHasher;
import io.coldgate.core.value.RowSetDigest;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A file that carries its rows' ids, in the store and read back from it.
 *
 * @param digest of the rows that were read back, ids included
 */
public record RewrittenFile(ArchiveFile file, RowIdSet rowIds, RowSetDigest digest) {
    /** These columns, then the row id. */
    static List<Column> withId(List<Column> columns) {
        return Stream.concat(columns.stream(), Stream.of(RowIds.columnAt(columns.size())))
                .toList();
    }

    public static @Nullable Object[] withId(@Nullable Object[] row, long rowId) {
        @Nullable Object[] longer = Arrays.copyOf(row, row.length + 1);
        longer[row.length] = rowId;
        return longer;
    }

    public static RowHasher hasher(List<Column> columns) {
        return new RowHasher(withId(columns).stream().map(Column::type).toList());
    }

    /**
     * Writes a purged file that is not visible in any epoch yet.
     *
     * @param rows sorted, each {@linkplain #withId with its id}; emptied, to make room for reading back
     */
    public static RewrittenFile write(
            Shard shard, ArchivedTable table, TableLayout layout, int id, List<@Nullable Object[]> rows) {
        RowHasher hasher = hasher(layout.columns());
        RowSetDigest meant = new RowSetDigest(
                rows.size(), rows.stream().mapToLong(hasher::hash).sum());
        ArchiveFile file = put(shard, table, layout, id, rows);
        rows.clear();
        RowSetDigest.Builder found = new RowSetDigest.Builder();
        RowIdSet.Builder rowIds = new RowIdSet.Builder();
        StoredFile.verify(shard.store(), table, file).forEachRow(Filter.all(), layout.columns(), (row, rowId) -> {
            found.add(hasher.hash(withId(row, rowId)));
            rowIds.add(rowId);
            return true;
        });
        if (!found.build().equals(meant)) {
            throw new DamagedFileException(
                    shard.store().locate(table.key(file.name())), "does not hold the rows that were written");
        }
        return new RewrittenFile(file, rowIds.build(), found.build());
    }

    private static ArchiveFile put(
            Shard shard, ArchivedTable table, TableLayout layout, int id, List<@Nullable Object[]> rows) {
        TableLayout stored = new TableLayout(
                layout.name(), withId(layout.columns()), layout.key(), layout.tenant(), layout.lookups());
        ArchiveFileWriter.Written written = ArchiveFileWriter.write(stored, shard.orders()::of, rows);
        ArchiveFile file = new ArchiveFile(
                id,
                0,
                ArchiveFile.newName(id),
                ArchiveFile.State.PURGED,
                rows.size(),
                written.content().length,
                rows.size(),
                List.of(),
                List.of(),
                rows.stream().mapToLong(layout.hasher()::hash).sum(),
                RowHasher.hashBytes(written.content()),
                written.index(),
                written.ranges(),
                0,
                0);
        shard.store().put(table.key(file.name()), written.content());
        return file;
    }
}
