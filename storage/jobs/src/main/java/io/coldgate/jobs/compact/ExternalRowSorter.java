package io.coldgate.jobs.compact;

import io.coldgate.archive.parquet.ArchiveFileWriter;
import io.coldgate.archive.store.ScratchFile;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.ValueOrder;
import io.coldgate.core.value.Values;
import java.util.ArrayList;
import java.util.List;
import java.util.PriorityQueue;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Sorts any number of rows by tenant and key, in runs on disk. Each row can be taken once. */
final class ExternalRowSorter implements AutoCloseable {
    static final long RUN_HEAP_BYTES = 48 << 20;

    private record Entry(@Nullable Object[] keys, @Nullable Object[] row) {}

    /** Only a run's next keys are in memory, so that many runs of wide rows fit. */
    private record Head(@Nullable Object[] keys, ScratchFile run) {}

    /** Takes the rows in order. */
    interface Sink {
        /** Takes a row, and whether the one before had another tenant. */
        void accept(@Nullable Object[] row, boolean newTenant);
    }

    private final TableLayout layout;
    private final List<Column> columns;
    private final List<ValueOrder> orders;
    private final List<Entry> buffer = new ArrayList<>();
    private final List<ScratchFile> runs = new ArrayList<>();
    private final long runHeapBytes;
    private long heapBytes;

    ExternalRowSorter(TableLayout layout, Function<ColumnType, @Nullable ValueOrder> known, long runHeapBytes) {
        this.runHeapBytes = runHeapBytes;
        this.layout = layout;
        this.columns = layout.sortColumns();
        this.orders = columns.stream()
                .map(column -> ArchiveFileWriter.sortOrder(column.type(), known.apply(column.type())))
                .toList();
    }

    void add(@Nullable Object[] row) {
        @Nullable Object[] keys = new Object[columns.size()];
        for (int i = 0; i < keys.length; i++) {
            Object value = row[columns.get(i).position()];
            keys[i] = value == null ? null : orders.get(i).key(value);
        }
        buffer.add(new Entry(keys, row));
        heapBytes += Values.heapBytes(keys) + Values.heapBytes(row);
        if (heapBytes >= runHeapBytes) {
            spill();
        }
    }

    private void spill() {
        if (buffer.isEmpty()) {
            return;
        }
        buffer.sort((left, right) -> compare(left.keys(), right.keys(), columns.size()));
        ScratchFile run = new ScratchFile();
        runs.add(run);
        for (Entry entry : buffer) {
            run.add(entry.keys());
            run.add(entry.row());
        }
        buffer.clear();
        heapBytes = 0;
    }

    void drain(Sink sink) {
        spill();
        PriorityQueue<Head> heads =
                new PriorityQueue<>((left, right) -> compare(left.keys(), right.keys(), columns.size()));
        runs.forEach(run -> heads.add(new Head(run.next(), run)));
        Head last = null;
        while (!heads.isEmpty()) {
            Head head = heads.remove();
            sink.accept(
                    head.run().next(),
                    layout.tenant() != null && last != null && compare(last.keys(), head.keys(), 1) != 0);
            last = head;
            if (head.run().remaining() > 0) {
                heads.add(new Head(head.run().next(), head.run()));
            }
        }
    }

    private int compare(@Nullable Object[] left, @Nullable Object[] right, int parts) {
        for (int i = 0; i < parts; i++) {
            Object a = left[i];
            Object b = right[i];
            int result = a == null || b == null
                    ? Boolean.compare(a != null, b != null)
                    : orders.get(i).compare(a, b);
            if (result != 0) {
                return result;
            }
        }
        return 0;
    }

    @Override
    public void close() {
        runs.forEach(ScratchFile::close);
    }
}
