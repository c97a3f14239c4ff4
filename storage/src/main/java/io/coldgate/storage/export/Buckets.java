package io.coldgate.storage.export;

import static java.util.Objects.requireNonNull;

import com.dynatrace.hash4j.hashing.Hasher64;
import com.dynatrace.hash4j.hashing.Hashing;
import io.coldgate.storage.filter.Filter;
import io.coldgate.storage.job.Difference;
import io.coldgate.storage.parquet.ArchiveFileWriter;
import io.coldgate.storage.shuffle.SortRecord;
import io.coldgate.storage.shuffle.Stage;
import io.coldgate.storage.table.Column;
import io.coldgate.storage.table.TableLayout;
import io.coldgate.storage.value.Order;
import io.coldgate.storage.value.Orders;
import io.coldgate.storage.value.Values;
import io.coldgate.storage.value.Vector;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Records that lead with a hash of a row's key, so that equal keys meet whatever their tenant, and buckets fill evenly. */
final class Buckets {
    private static final Hasher64 SPREAD = Hashing.xxh3_64();

    private final TableLayout layout;
    private final List<Order> orders;
    private final List<Column> labelColumns;
    private final SortRecord record = new SortRecord();

    Buckets(TableLayout layout, Orders known) {
        this.layout = layout;
        this.labelColumns = labelColumns(layout);
        this.orders = layout.key().stream()
                .map(column -> ArchiveFileWriter.sortOrder(column.type(), known.of(column.type())))
                .toList();
    }

    static List<byte[]> boundaries(int buckets) {
        return IntStream.range(1, buckets)
                .mapToObj(bucket -> ByteBuffer.allocate(Integer.BYTES)
                        .putInt((int) (((long) bucket << Integer.SIZE) / buckets))
                        .array())
                .toList();
    }

    /** The columns of a label: the key's, and then the tenant. */
    static List<Column> labelColumns(TableLayout layout) {
        return Stream.concat(layout.key().stream(), Stream.ofNullable(layout.tenant()))
                .toList();
    }

    /** The vectors of a label, for one row that is in no page. */
    Vector[] labelOf(@Nullable Object[] row) {
        return labelColumns.stream()
                .map(column -> {
                    Vector one = new Vector(1, column.type().heldAsBytes());
                    Optional.ofNullable(row[column.position()]).ifPresent(value -> one.set(0, value));
                    return one;
                })
                .toArray(Vector[]::new);
    }

    Vector[] labelOf(Filter.Page page) {
        return labelColumns.stream().map(page::values).toArray(Vector[]::new);
    }

    /** The record of one row, which the next call overwrites. */
    SortRecord of(Vector[] label, int row, int kind, long hash, int file) {
        record.clear().putInt(0);
        for (int i = 0; i < orders.size(); i++) {
            record.putOrdered(orders.get(i), label[i], row);
        }
        ByteBuffer.wrap(record.bytes()).putInt((int) SPREAD.hashBytesToLong(record.bytes(), 0, record.length()));
        record.endKey().putInt(kind).putLong(hash).putInt(file);
        for (Vector values : label) {
            record.putValue(values, row);
        }
        return record;
    }

    /** A record as it was made. */
    record Entry(int kind, long hash, int file, ByteBuffer label) {
        static Entry of(SortRecord record) {
            ByteBuffer value = ByteBuffer.wrap(Arrays.copyOfRange(record.bytes(), record.keyLength(), record.length()));
            return new Entry(value.getInt(), value.getLong(), value.getInt(), value);
        }
    }

    Difference describe(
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

    /** Takes the entries of one key at a time. */
    abstract static class Join implements Stage.Reducer {
        private static final int PROGRESS_KEYS = 1 << 17;

        /** Enough to tell that a key is repeated, however often it is. */
        private static final int MOST_OF_A_KIND = 2;

        private final List<Entry> entries = new ArrayList<>();
        private final Consumer<String> results;
        private final long mostListed;
        private byte[] key = new byte[0];
        private long joined;
        private long different;

        Join(Consumer<String> results, long mostListed) {
            this.results = results;
            this.mostListed = mostListed;
        }

        protected abstract void join(List<Entry> ofOneKey);

        final void report(Difference difference) {
            if (different++ < mostListed) {
                results.accept(Finding.of(difference));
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
                    results.accept(Finding.counting(Finding.Count.JOINED, PROGRESS_KEYS));
                }
            }
        }

        @Override
        public void finish() {
            endKey();
            results.accept(Finding.counting(Finding.Count.JOINED, joined % PROGRESS_KEYS));
            results.accept(Finding.counting(Finding.Count.DIFFERENT, Math.max(0, different - mostListed)));
        }
    }
}
