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
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A whole file, read back from the store and never from a cache. Validation and the purge trust nothing else. */
public final class StoredFile {
    private final ArchivedTable table;
    private final ArchiveFile file;
    private final ExtentReader source;
    private final FileIndex index;
    private final long[] ownHashes;
    private long @Nullable [] hashes;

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
        ownHashes = hashesOf(ownColumns());
        Digest digest = new Digest(ownHashes.length, Arrays.stream(ownHashes).sum());
        if (!digest.equals(file.sourceDigest())) {
            throw new DamagedFileException(location, "does not hold the rows that were read from MySQL");
        }
    }

    /** The table's columns as the file holds them, which its digest covers. Row ids are not among them. */
    public List<Column> ownColumns() {
        return index.ownColumns();
    }

    /** A row's hash under today's columns. */
    public long hashAt(int position) {
        if (hashes == null) {
            List<Column> today = table.layout().columns();
            Function<List<Column>, List<Object>> form = columns -> columns.stream()
                    .<Object>map(column -> List.of(column.id(), column.type()))
                    .toList();
            hashes = form.apply(today).equals(form.apply(ownColumns())) ? ownHashes : hashesOf(today);
        }
        return hashes[position];
    }

    private long[] hashesOf(List<Column> columns) {
        RowHasher hasher = new RowHasher(columns.stream().map(Column::type).toList());
        java.util.stream.LongStream.Builder all = java.util.stream.LongStream.builder();
        forEachRow(Filter.all(), columns, (row, rowId) -> {
            all.add(hasher.hash(row));
            return true;
        });
        return all.build().toArray();
    }

    /** Hands over each matching row as the values of these columns. */
    public void forEachRow(Filter filter, List<Column> columns, Batch.RowSink sink) {
        ArchiveCache none = new ArchiveCache(0);
        for (int group = 0; group < index.groupCount(); group++) {
            RowGroupReader reader = new RowGroupReader(table.key(file.name()), index, group, source, none);
            List<Integer> pages = index.pagesOf(group).boxed().toList();
            reader.fetch(
                    Stream.of(
                                    filter.columns(),
                                    columns.stream(),
                                    Stream.ofNullable(index.hasRowIds() ? RowIds.COLUMN : null))
                            .flatMap(Function.identity())
                            .distinct()
                            .toList(),
                    pages);
            for (int page : pages) {
                BitSet rows = new BitSet();
                rows.set(0, index.rowsIn(page));
                filter.retain(reader.page(page), rows);
                new Batch(
                                reader.page(page),
                                rows,
                                RowIds.of(file.id(), page * index.pageRows()),
                                index.hasRowIds() ? reader.page(page).values(RowIds.COLUMN) : null)
                        .forEachRow(columns, sink);
            }
        }
    }
}
