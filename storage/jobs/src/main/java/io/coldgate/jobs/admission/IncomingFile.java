package io.coldgate.jobs.admission;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.parquet.ArchiveFileWriter;
import io.coldgate.archive.rowid.RowIds;
import io.coldgate.archive.scan.StoredFile;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.table.ValueOrders;
import io.coldgate.core.value.RowBuffer;
import io.coldgate.core.value.RowHasher;
import io.coldgate.core.value.ValueOrder;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * A file that has been read back from the store, and whose rows await {@link Admission}. Its entries are its rows in
 * the order in which they arrived, which decides between those that share a key.
 *
 * @param keys the hashes of the rows' values, for each unique key
 * @param positions each entry's position in the file
 * @param sample a row with the file's highest AUTO_INCREMENT value
 */
public record IncomingFile(
        ArchiveFile file,
        List<KeyHashes> keys,
        int[] positions,
        @Nullable Object[] sample) {
    /** Reads back a file that someone else wrote. */
    static IncomingFile read(
            Shard shard,
            ArchivedTable table,
            TableConstraints constraints,
            @Nullable Column counted,
            ArchiveFile file) {
        StoredFile stored = StoredFile.verify(shard.store(), table, file);
        if (stored.hasRowIds() || file.rows() > ArchivedKeyLookup.MAX_BLOCK_ROWS) {
            throw new IllegalArgumentException(file.name() + " has row ids, or too many rows");
        }
        Keys keys = new Keys(constraints, counted);
        stored.forEachRow(Filter.all(), table.layout().columns(), (row, rowId) -> {
            keys.add(row);
            return true;
        });
        return new IncomingFile(
                file, keys.hashes(), IntStream.range(0, file.rows()).toArray(), keys.sample);
    }

    /** Collects rows in the order in which they arrive. */
    public static final class Builder {
        private final Shard shard;
        private final Keys keys;
        private final RowHasher hasher;
        private final Comparator<@Nullable Object[]> byKey;
        private final LongStream.Builder hashes = LongStream.builder();
        private final TableLayout layout;
        private RowBuffer rows;
        private @Nullable Object[] last = new Object[0];
        private boolean sorted = true;

        Builder(Shard shard, TableLayout layout, TableConstraints constraints, @Nullable Column counted) {
            this.shard = shard;
            this.layout = layout;
            this.keys = new Keys(constraints, counted);
            this.hasher = layout.hasher();
            this.byKey = byKey(shard.orders(), layout);
            this.rows = layout.buffer();
        }

        public void add(@Nullable Object[] row) {
            keys.add(row);
            hashes.add(hasher.hash(row));
            sorted = sorted && (last.length == 0 || byKey.compare(last, row) <= 0);
            last = row;
            rows.add(row);
        }

        /** For each unique key. No row can be added afterwards. */
        public List<KeyHashes> keys() {
            return keys.hashes();
        }

        /**
         * Writes the rows, of which there must be at least one, to a new object. The builder cannot be used afterwards.
         */
        ArchiveFile write(ArchivedTable table) {
            return write(table, hashes.build().sum());
        }

        private ArchiveFile write(ArchivedTable table, long hashSum) {
            int count = rows.size();
            if (!sorted) {
                sort();
            }
            ArchiveFileWriter.Written written = ArchiveFileWriter.write(table.layout(), shard.orders()::of, rows);
            rows = layout.buffer();
            ArchiveFile file = new ArchiveFile(
                    0,
                    0,
                    ArchiveFile.newName(0),
                    ArchiveFile.State.ADMITTING,
                    count,
                    written.content().length,
                    0,
                    List.of(),
                    List.of(),
                    hashSum,
                    RowHasher.hashBytes(written.content()),
                    written.index(),
                    written.ranges(),
                    0,
                    0);
            shard.store().put(table.key(file.name()), written.content());
            return file;
        }

        private void sort() {
            RowBuffer unsorted = rows;
            List<Column> columns = layout.columns();
            rows = layout.buffer();
            IntStream.range(0, unsorted.size())
                    .mapToObj(place -> Map.entry(place, valuesOf(unsorted, place, layout.key())))
                    .sorted(Map.Entry.comparingByValue(byKey))
                    .forEachOrdered(entry -> rows.add(valuesOf(unsorted, entry.getKey(), columns)));
        }

        private @Nullable Object[] valuesOf(RowBuffer buffer, int place, List<Column> columns) {
            @Nullable Object[] row = new Object[layout.columns().size()];
            columns.forEach(column -> row[column.position()] = buffer.get(column.position(), place));
            return row;
        }

        /** As {@link #write}, and reads the object back. */
        IncomingFile writeAndVerify(ArchivedTable table) {
            long[] all = hashes.build().toArray();
            ArchiveFile file = write(table, LongStream.of(all).sum());
            return new IncomingFile(
                    file, keys(), positions(all, StoredFile.verify(shard.store(), table, file)), keys.sample);
        }
    }

    private static Comparator<@Nullable Object[]> byKey(ValueOrders known, TableLayout layout) {
        List<Column> key = layout.key();
        List<ValueOrder> orders = key.stream()
                .map(column -> ArchiveFileWriter.sortOrder(column.type(), known.of(column.type())))
                .toList();
        return (left, right) -> {
            int result = 0;
            for (int i = 0; i < key.size() && result == 0; i++) {
                Object a = requireNonNull(left[key.get(i).position()]);
                Object b = requireNonNull(right[key.get(i).position()]);
                ValueOrder order = orders.get(i);
                result = Objects.deepEquals(a, b) ? 0 : order.compare(order.key(a), order.key(b));
            }
            return result;
        };
    }

    /** Finds each row in the sorted file by its hash. Equal rows take one place each. */
    private static int[] positions(long[] hashes, StoredFile stored) {
        int mask = Integer.highestOneBit(hashes.length) * 4 - 1;
        int[] firstOfHash = new int[mask + 1];
        int[] next = new int[hashes.length];
        for (int position = hashes.length - 1; position >= 0; position--) {
            int bucket = (int) stored.hashAt(position) & mask;
            next[position] = firstOfHash[bucket];
            firstOfHash[bucket] = position + 1;
        }
        int[] positions = new int[hashes.length];
        for (int entry = 0; entry < hashes.length; entry++) {
            int bucket = (int) hashes[entry] & mask;
            int before = -1;
            int position = firstOfHash[bucket] - 1;
            for (; stored.hashAt(position) != hashes[entry]; position = next[position] - 1) {
                before = position;
            }
            if (before < 0) {
                firstOfHash[bucket] = next[position];
            } else {
                next[before] = next[position];
            }
            positions[entry] = position;
        }
        return positions;
    }

    /** This file under its id in the catalog. */
    IncomingFile numbered(int id) {
        return new IncomingFile(file.numbered(id, 0, ArchiveFile.State.ADMITTING), keys, positions, sample);
    }

    long rowId(int entry) {
        return RowIds.of(file.id(), positions[entry]);
    }

    private static final class Keys {
        private final List<KeyHashes> keys;
        private final @Nullable Column counted;
        private @Nullable Object[] sample = new Object[0];

        Keys(TableConstraints constraints, @Nullable Column counted) {
            this.counted = counted;
            this.keys = constraints.unique().stream().map(KeyHashes::new).toList();
        }

        List<KeyHashes> hashes() {
            return keys.stream().map(KeyHashes::trimmed).toList();
        }

        void add(@Nullable Object[] row) {
            for (KeyHashes key : keys) {
                key.add(row);
            }
            if (sample.length == 0 || (counted != null && AutoIncrement.isAbove(counted, row, sample))) {
                sample = row;
            }
        }
    }
}
