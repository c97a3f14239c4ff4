package io.coldgate.archive.scan;

import io.coldgate.archive.cache.ArchiveCache;
import io.coldgate.archive.cache.ExtentReader;
import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.parquet.FileIndex;
import io.coldgate.archive.rowid.RowIds;
import io.coldgate.archive.store.DamagedFileException;
import io.coldgate.archive.store.ObjectStore;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.Column;
import io.coldgate.core.value.ColumnVector;
import io.coldgate.core.value.RowHasher;
import io.coldgate.core.value.RowSetDigest;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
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
        return verify(store, table, file, store.get(table.key(file.name())));
    }

    /** As {@link #verify}, following what an erasure left in the file's place. Empty if it left no row. */
    public static Optional<StoredFile> follow(ObjectStore store, ArchivedTable table, ArchiveFile file) {
        byte[] content = store.get(table.key(file.name()));
        Optional<FileRedirect> redirect =
                content == null ? FileRedirect.read(store, table, file.name()) : Optional.empty();
        return redirect.isEmpty()
                ? Optional.of(verify(store, table, file, content))
                : redirect.get().follow(file).flatMap(moved -> follow(store, table, moved));
    }

    /** For an object whose digests nothing records. Its pages are still checked. */
    public static StoredFile unlisted(ObjectStore store, ArchivedTable table, ArchiveFile file) {
        String location = store.locate(table.key(file.name()));
        byte[] content = store.get(table.key(file.name()));
        if (content == null) {
            throw new DamagedFileException(location, "is missing");
        }
        return new StoredFile(table, file, content, location);
    }

    private static StoredFile verify(
            ObjectStore store, ArchivedTable table, ArchiveFile file, byte @Nullable [] content) {
        String location = store.locate(table.key(file.name()));
        if (content == null || RowHasher.hashBytes(content) != file.contentHash()) {
            throw new DamagedFileException(location, content == null ? "is missing" : "is not what was written");
        }
        StoredFile stored = new StoredFile(table, file, content, location);
        if (!new RowSetDigest(
                        stored.ownHashes.length, Arrays.stream(stored.ownHashes).sum())
                .equals(file.sourceDigest())) {
            throw new DamagedFileException(location, "does not hold the rows that were read from MySQL");
        }
        return stored;
    }

    private StoredFile(ArchivedTable table, ArchiveFile file, byte[] content, String location) {
        this.table = table;
        this.file = file;
        source = ExtentReader.fromBytes(content, location);
        index = FileIndex.decode(file.index().cut(content, 0, location));
        ownHashes = hashesOf(ownColumns());
    }

    /** Whether it was rewritten, so that its keys are no longer all those of one range. */
    public boolean hasRowIds() {
        return index.hasRowIds();
    }

    /** The lists of {@link #ownColumns} that have a bloom filter. */
    public List<List<Column>> ownLookups() {
        List<Column> own = ownColumns();
        return index.blooms().stream()
                .map(bloom -> bloom.columns().stream()
                        .flatMap(id -> own.stream().filter(column -> column.id() == id))
                        .toList())
                .toList();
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
        forEachPage(Filter.all(), columns, batch -> {
            ColumnVector[] page = columns.stream().map(batch.page()::values).toArray(ColumnVector[]::new);
            for (int row = 0, rows = batch.rows().length(); row < rows; row++) {
                all.add(hasher.hash(page, row));
            }
        });
        return all.build().toArray();
    }

    /** Hands over each matching row as the values of these columns. */
    public void forEachRow(Filter filter, List<Column> columns, RowBatch.RowSink sink) {
        forEachPage(filter, columns, batch -> batch.forEachRow(columns, sink));
    }

    /** Hands over every page, with the rows of it that match. */
    public void forEachPage(Filter filter, List<Column> columns, Consumer<RowBatch> sink) {
        OpenFile open = new OpenFile(file.name(), index, source, new ArchiveCache(0));
        for (int group = 0; group < index.groupCount(); group++) {
            RowGroupReader reader = new RowGroupReader(open, group, true);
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
                sink.accept(new RowBatch(
                        reader.page(page),
                        rows,
                        RowIds.of(file.id(), page * index.pageRows()),
                        index.hasRowIds() ? reader.page(page).values(RowIds.COLUMN) : null));
            }
        }
    }
}
