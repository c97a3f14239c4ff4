package io.coldgate.jobs.compare;

import static java.util.Objects.requireNonNull;

import com.dynatrace.hash4j.hashing.Hasher64;
import com.dynatrace.hash4j.hashing.Hashing;
import io.coldgate.archive.parquet.ArchiveFileWriter;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.table.ValueOrders;
import io.coldgate.core.value.ColumnVector;
import io.coldgate.core.value.ValueOrder;
import io.coldgate.core.value.Values;
import io.coldgate.jobs.shuffle.ShuffleStage;
import io.coldgate.jobs.shuffle.SortRecord;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Makes sort records that start with a hash of a row's key, so that equal keys meet whatever their tenant, and buckets
 * fill evenly. Each record carries a label that names its row in reports.
 */
public final class KeyBuckets {
    private static final Hasher64 SPREAD = Hashing.xxh3_64();

    private final TableLayout layout;
    private final List<ValueOrder> orders;
    private final List<Column> labelColumns;
    private final SortRecord record = new SortRecord();

    public KeyBuckets(TableLayout layout, ValueOrders known) {
        this.layout = layout;
        this.labelColumns = labelColumns(layout);
        this.orders = layout.key().stream()
                .map(column -> ArchiveFileWriter.sortOrder(column.type(), known.of(column.type())))
                .toList();
    }

    public static List<byte[]> boundaries(int buckets) {
        return IntStream.range(1, buckets)
                .mapToObj(bucket -> ByteBuffer.allocate(Integer.BYTES)
                        .putInt((int) (((long) bucket << Integer.SIZE) / buckets))
                        .array())
                .toList();
    }

    /** The columns of a label: the key's, and then the tenant. */
    public static List<Column> labelColumns(TableLayout layout) {
        return Stream.concat(layout.key().stream(), Stream.ofNullable(layout.tenant()))
                .toList();
    }

    /** The vectors of a label, for one row that is in no page. */
    public ColumnVector[] labelOf(@Nullable Object[] row) {
        return labelColumns.stream()
                .map(column -> {
                    ColumnVector one = new ColumnVector(1, column.type().heldAsBytes());
                    Optional.ofNullable(row[column.position()]).ifPresent(value -> one.set(0, value));
                    return one;
                })
                .toArray(ColumnVector[]::new);
    }

    public ColumnVector[] labelOf(Filter.Page page) {
        return labelColumns.stream().map(page::values).toArray(ColumnVector[]::new);
    }

    /** The record of one row, which the next call overwrites. */
    public SortRecord of(ColumnVector[] label, int row, int kind, long hash, int file) {
        record.clear().putInt(0);
        for (int i = 0; i < orders.size(); i++) {
            record.putOrdered(orders.get(i), label[i], row);
        }
        ByteBuffer.wrap(record.bytes()).putInt((int) SPREAD.hashBytesToLong(record.bytes(), 0, record.length()));
        record.endKey().putInt(kind).putLong(hash).putInt(file);
        for (ColumnVector values : label) {
            record.putValue(values, row);
        }
        return record;
    }

    /** The fields of a sort record, decoded. */
    public record Entry(int kind, long hash, int file, ByteBuffer label) {
        static Entry of(SortRecord record) {
            ByteBuffer value = ByteBuffer.wrap(Arrays.copyOfRange(record.bytes(), record.keyLength(), record.length()));
            return new Entry(value.getInt(), value.getLong(), value.getInt(), value);
        }
    }

    public Difference describe(
            Entry row,
            Difference.Problem problem,
            @Nullable Long sourceHash,
            @Nullable Long archiveHash,
            @Nullable String file) {
        ByteBuffer label = row.label().duplicate();
        List<Object> key = layout.key().stream()
                .<Object>map(column -> requireNonNull(SortRecord.getValue(label)))
                .toList();
        Column tenant = layout.tenant();
        Object value = tenant == null ? null : SortRecord.getValue(label);
        return new Difference(
                problem,
                tenant == null || value == null ? null : Values.display(tenant.type(), value),
                layout.displayKey(key),
                sourceHash,
                archiveHash,
                file);
    }

    /** Reads the sorted records and gathers those with the same key, so that a subclass can compare them. */
    public abstract static class Join implements ShuffleStage.Reducer {
        private static final int PROGRESS_KEYS = 1 << 17;

        /** How many entries of one kind are kept for a key. Two are enough to show that the key is repeated. */
        private static final int MOST_OF_A_KIND = 2;

        private final List<Entry> entries = new ArrayList<>();
        private final Consumer<String> results;
        private final long mostListed;
        private byte[] key = new byte[0];
        private long joined;
        private long different;

        public Join(Consumer<String> results, long mostListed) {
            this.results = results;
            this.mostListed = mostListed;
        }

        protected abstract void join(List<Entry> ofOneKey);

        public final void report(Difference difference) {
            if (different++ < mostListed) {
                results.accept(StageResult.of(difference));
            }
        }

        @Override
        public final void accept(SortRecord record) {
            if (!record.startsWith(key, record.keyLength())) {
                endKey();
                key = record.key();
            }
            Entry entry = Entry.of(record);
            if (entries.size() < MOST_OF_A_KIND
                    || entries.stream()
                                    .filter(other -> other.kind() == entry.kind())
                                    .count()
                            < MOST_OF_A_KIND) {
                entries.add(entry);
            }
        }

        private void endKey() {
            if (!entries.isEmpty()) {
                join(entries);
                entries.clear();
                if (++joined % PROGRESS_KEYS == 0) {
                    results.accept(StageResult.counting(StageResult.Count.JOINED, PROGRESS_KEYS));
                }
            }
        }

        @Override
        public void finish() {
            endKey();
            results.accept(StageResult.counting(StageResult.Count.JOINED, joined % PROGRESS_KEYS));
            results.accept(StageResult.counting(StageResult.Count.DIFFERENT, Math.max(0, different - mostListed)));
        }
    }
}
