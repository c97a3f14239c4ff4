package io.coldgate.storage.job;

import io.coldgate.storage.catalog.ArchiveFile;
import io.coldgate.storage.catalog.ArchivedTable;
import io.coldgate.storage.catalog.RowIds;
import io.coldgate.storage.catalog.RowSet;
import io.coldgate.storage.filter.Filter;
import io.coldgate.storage.parquet.ArchiveFileWriter;
import io.coldgate.storage.scan.StoredFile;
import io.coldgate.storage.store.DamagedFileException;
import io.coldgate.storage.table.Column;
import io.coldgate.storage.table.TableLayout;
import io.coldgate.storage.value.Digest;
import io.coldgate.storage.value.RowHasher;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A file that carries its rows' ids, in the store and read back from it.
 *
 * @param digest of the rows that were read back, ids included
 */
record RewrittenFile(ArchiveFile file, RowSet rowIds, Digest digest) {
    /** These columns, then the row id. */
    static List<Column> withId(List<Column> columns) {
        return Stream.concat(columns.stream(), Stream.of(RowIds.columnAt(columns.size())))
                .toList();
    }

    static @Nullable Object[] withId(@Nullable Object[] row, long rowId) {
        @Nullable Object[] longer = Arrays.copyOf(row, row.length + 1);
        longer[row.length] = rowId;
        return longer;
    }

    static RowHasher hasher(List<Column> columns) {
        return new RowHasher(withId(columns).stream().map(Column::type).toList());
    }

    /**
     * Writes a purged file that no epoch has yet.
     *
     * @param rows sorted, each {@linkplain #withId with its id}; emptied, to make room for reading back
     */
    static RewrittenFile write(
            Shard shard, ArchivedTable table, TableLayout layout, int id, List<@Nullable Object[]> rows) {
        RowHasher hasher = hasher(layout.columns());
        Digest meant =
                new Digest(rows.size(), rows.stream().mapToLong(hasher::hash).sum());
        ArchiveFile file = put(shard, table, layout, id, rows);
        rows.clear();
        Digest.Builder found = new Digest.Builder();
        RowSet.Builder rowIds = new RowSet.Builder();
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
