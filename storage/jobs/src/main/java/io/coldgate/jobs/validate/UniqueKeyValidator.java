package io.coldgate.jobs.validate;

import com.dynatrace.hash4j.hashing.HashValue128;
import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.scan.StoredFile;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.value.RowHasher;
import io.coldgate.core.value.Tuple;
import io.coldgate.core.value.Values;
import io.coldgate.jobs.compare.Difference;
import io.coldgate.jobs.rows.SourceTable;
import io.coldgate.jobs.shuffle.LocalShuffle;
import io.coldgate.jobs.shuffle.ShuffleStage;
import io.coldgate.jobs.shuffle.SortRecord;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds rows of either tier that repeat an archived row's value of a unique key. The hashes of all values are sorted
 * through the temporary folder, which brings equal ones together in a heap of fixed size.
 *
 *
 * <p>{@link Validator} itself looks in MySQL for the key that names the rows, and no job archives a value of it twice.
 */
final class UniqueKeyValidator {
    private static final int BATCH_ROWS = 500;
    private static final int BATCH_HEAP_BYTES = 1 << 20;
    /** Sorts a hot row after the archived ones that have its value. */
    private static final long HOT = Long.MAX_VALUE;

    /** @param origin a hot row's hash, or the id of an archived row's file */
    private record Holder(long rowId, long origin, @Nullable Object[] row) {}

    private final Shard shard;
    private final VisibleArchivedRows served;
    private final TableLayout layout;
    private final List<ArchiveFile> files;

    private final List<UniqueKeyHasher> keys;
    /** The columns that a report shows for a row. */
    private final List<Column> shown;

    UniqueKeyValidator(Shard shard, DbConnection db, VisibleArchivedRows served, List<ArchiveFile> files) {
        this.shard = shard;
        this.served = served;
        this.layout = served.layout();
        this.files = files;
        LiveTable live = SourceTable.unchanged(db, layout);
        String rowKey = live.indexOn(layout.key());
        this.keys = live.uniqueKeys().stream()
                .filter(key -> served.purgedTo() > 0 && !key.name().equals(rowKey))
                .flatMap(key -> UniqueKeyHasher.of(shard, db, layout, key).stream())
                .toList();
        this.shown = Stream.concat(layout.key().stream(), Stream.ofNullable(layout.tenant()))
                .toList();
    }

    /**
     * Reports each row that repeats a value.
     *
     * @param eachFile hands over the files. It is called once, even if there is no key to check.
     * @param eachHotRow hands over MySQL's rows
     */
    void check(
            Consumer<BiConsumer<ArchiveFile, StoredFile>> eachFile,
            Consumer<Consumer<@Nullable Object[]>> eachHotRow,
            Consumer<Difference> report) {
        if (keys.isEmpty()) {
            eachFile.accept((file, stored) -> {});
            return;
        }
        List<Column> columns = Stream.concat(shown.stream(), keys.stream().flatMap(UniqueKeyHasher::columns))
                .distinct()
                .toList();
        ShuffleStage stage = new ShuffleStage() {
            @Override
            public List<byte[]> boundaries(List<String> inputs, int mostParts) {
                return List.of();
            }

            @Override
            public void read(String input, Consumer<SortRecord> records, Consumer<String> results) {
                Recorder recorder = new Recorder(records);
                eachFile.accept((file, stored) -> served.forEach(
                        stored, columns, (row, rowId) -> recorder.add(new Holder(rowId, file.id(), row))));
                RowHasher hasher = layout.hasher();
                eachHotRow.accept(row -> recorder.add(new Holder(HOT, hasher.hash(row), row)));
                recorder.flush();
            }

            @Override
            public Reducer reducer(Consumer<String> results) {
                return new DuplicateFinder(report);
            }
        };
        LocalShuffle.modest().run(stage, List.of(layout.name().toString()), result -> {});
    }

    /** Writes a record for each row and key: the key's number, the hash and the row's id, and then what is shown. */
    private final class Recorder {
        private final Consumer<SortRecord> records;
        private final SortRecord record = new SortRecord();
        private final List<Holder> batch = new ArrayList<>();
        private long heapBytes;

        Recorder(Consumer<SortRecord> records) {
            this.records = records;
        }

        void add(Holder holder) {
            batch.add(holder);
            heapBytes += Values.heapBytes(holder.row());
            if (batch.size() == BATCH_ROWS || heapBytes > BATCH_HEAP_BYTES) {
                flush();
            }
        }

        void flush() {
            List<@Nullable Object[]> rows =
                    batch.stream().<@Nullable Object[]>map(Holder::row).toList();
            for (int key = 0; !rows.isEmpty() && key < keys.size(); key++) {
                List<@Nullable HashValue128> hashes = keys.get(key).hash(rows);

                for (int i = 0; i < rows.size(); i++) {
                    HashValue128 hash = hashes.get(i);
                    if (hash != null) {
                        write(key, hash, batch.get(i));
                    }
                }
            }
            batch.clear();
            heapBytes = 0;
        }

        private void write(int key, HashValue128 hash, Holder holder) {
            record.clear()
                    .putLong(hash.getMostSignificantBits())
                    .putLong(hash.getLeastSignificantBits())
                    .putInt(key)
                    .putLong(holder.rowId())
                    .endKey()
                    .putLong(holder.origin());
            for (Column column : shown) {
                record.putValue(holder.row()[column.position()]);
            }
            records.accept(record);
        }
    }

    /**
     * Reports rows that share the value of a unique key. Records arrive sorted by value, with archived rows before
     * hot ones, and each is compared with the first row of that value that is still archived.
     */
    private final class DuplicateFinder implements ShuffleStage.Reducer {
        private static final int VALUE_BYTES = 2 * Long.BYTES + Integer.BYTES;

        private final Consumer<Difference> report;
        private byte[] first = new byte[0];

        DuplicateFinder(Consumer<Difference> report) {
            this.report = report;
        }

        @Override
        public void accept(SortRecord record) {
            byte[] bytes = Arrays.copyOf(record.bytes(), record.length());
            boolean same = first.length > 0 && Arrays.equals(first, 0, VALUE_BYTES, bytes, 0, VALUE_BYTES);
            Holder holder = same ? read(first) : null;
            if (holder == null || holder.rowId() == HOT || !served.stillHas(holder.rowId())) {
                first = bytes;
                return;
            }
            Holder other = read(bytes);
            String key = keys.get(ByteBuffer.wrap(bytes).getInt(2 * Long.BYTES)).name();
            // A row that is there twice repeats every key, and is reported for the one that names it.
            boolean twice = identity(holder).equals(identity(other));
            boolean hot = other.rowId() == HOT;
            if (!twice && (hot || served.stillHas(other.rowId()))) {
                report.accept(Difference.of(
                        Difference.Problem.DUPLICATE,
                        layout,
                        other.row(),
                        hot ? other.origin() : null,
                        null,
                        fileOf(hot ? holder : other),
                        key));
            }
        }

        private Holder read(byte[] record) {
            ByteBuffer in = ByteBuffer.wrap(record).position(VALUE_BYTES);
            Holder holder = new Holder(
                    in.getLong(), in.getLong(), new Object[layout.columns().size()]);
            shown.forEach(column -> holder.row()[column.position()] = SortRecord.getValue(in));
            return holder;
        }

        private Tuple identity(Holder holder) {
            return shard.orders().comparable(layout.key(), layout.keyOf(holder.row()));
        }

        private String fileOf(Holder archived) {
            return files.stream()
                    .filter(file -> file.id() == archived.origin())
                    .findFirst()
                    .orElseThrow()
                    .name();
        }

        @Override
        public void finish() {}
    }
}
