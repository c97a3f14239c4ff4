package io.coldgate.storage.scan;

import io.coldgate.storage.catalog.ArchiveFile;
import io.coldgate.storage.catalog.ArchivedTable;
import io.coldgate.storage.catalog.RowIds;
import io.coldgate.storage.filter.Filter;
import io.coldgate.storage.parquet.FileIndex;
import io.coldgate.storage.store.DamagedFileException;
import io.coldgate.storage.store.ObjectStore;
import io.coldgate.storage.table.Column;
import io.coldgate.storage.value.Digest;
import io.coldgate.storage.value.RowHasher;
import java.util.BitSet;
import java.util.List;
import java.util.stream.Stream;

/** A whole file, read back from the store and never from a cache. Validation and the purge trust nothing else. */
public final class StoredFile {
    private final ArchivedTable table;
    private final ArchiveFile file;
    private final ExtentReader source;
    private final FileIndex index;
    private final long[] hashes;

    /** Throws {@link DamagedFileException} unless the file holds exactly the rows that were read from MySQL. */
    public static StoredFile verify(ObjectStore store, ArchivedTable table, ArchiveFile file) {
        return new StoredFile(store, table, file);
    }

    private StoredFile(ObjectStore store, ArchivedTable table, ArchiveFile file) {
        this.table = table;
        this.file = file;
        String location = store.locate(table.key(file.name()));
        byte[] content = store.get(table.key(file.name()));
        if (content == null || RowHasher.hashBytes(content) != file.contentHash()) {
            throw new DamagedFileException(location, content == null ? "is missing" : "is not what was written");
        }
        source = ExtentReader.fromBytes(content, location);
        index = FileIndex.decode(file.index().cut(content, 0, location));
        hashes = new long[index.rows()];
        RowHasher hasher = table.layout().hasher();
        Digest.Builder digest = new Digest.Builder();
        forEachRow(Filter.all(), table.layout().columns(), (row, rowId) -> {
            hashes[RowIds.position(rowId)] = hasher.hash(row);
            digest.add(hashes[RowIds.position(rowId)]);
            return true;
        });
        if (!digest.build().equals(file.sourceDigest())) {
            throw new DamagedFileException(location, "does not hold the rows that were read from MySQL");
        }
    }

    public long hashAt(int position) {
        return hashes[position];
    }

    /** Hands over each matching row as the values of these columns. */
    public void forEachRow(Filter filter, List<Column> columns, Batch.RowSink sink) {
        ArchiveCache none = new ArchiveCache(0);
        for (int group = 0; group < index.groupCount(); group++) {
            RowGroupReader reader = new RowGroupReader(table.key(file.name()), index, group, source, none);
            List<Integer> pages = index.pagesOf(group).boxed().toList();
            reader.fetch(
                    Stream.concat(filter.columns(), columns.stream()).distinct().toList(), pages);
            for (int page : pages) {
                BitSet rows = new BitSet();
                rows.set(0, index.rowsIn(page));
                filter.retain(reader.page(page), rows);
                new Batch(reader.page(page), rows, RowIds.of(file.id(), page * index.pageRows()))
                        .forEachRow(columns, sink);
            }
        }
    }
}
