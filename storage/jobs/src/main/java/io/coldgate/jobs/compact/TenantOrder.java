package io.coldgate.jobs.compact;

import io.coldgate.archive.parquet.ArchiveFileWriter;
import io.coldgate.archive.store.ExternalSorter;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.ValueOrder;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The order of the rows in a file: by tenant, and then by key. */
final class TenantOrder {
    /** Takes the rows in order. */
    interface Sink {
        /** Takes a row, and whether the one before had another tenant. */
        void accept(@Nullable Object[] row, boolean newTenant);
    }

    private final boolean hasTenant;
    private final List<Column> columns;
    private final List<ValueOrder> orders;

    TenantOrder(TableLayout layout, Function<ColumnType, @Nullable ValueOrder> known) {
        this.hasTenant = layout.tenant() != null;
        this.columns = layout.sortColumns();
        this.orders = columns.stream()
                .map(column -> ArchiveFileWriter.sortOrder(column.type(), known.apply(column.type())))
                .toList();
    }

    /** Sorts the rows that the source gives, with about {@code runHeapBytes} of them in memory at a time. */
    void sort(Consumer<Consumer<@Nullable Object[]>> source, long runHeapBytes, Sink sink) {
        try (ExternalSorter sorter = new ExternalSorter((left, right) -> compare(left, right, columns.size()))) {
            source.accept(row -> {
                sorter.add(keysOf(row), row);
                if (sorter.bufferedBytes() >= runHeapBytes) {
                    sorter.spill();
                }
            });
            // The sink needs the memory for the rows of a file.
            sorter.spill();
            AtomicReference<@Nullable Object @Nullable []> previous = new AtomicReference<>();
            sorter.drain((keys, row) -> {
                @Nullable Object @Nullable [] before = previous.getAndSet(keys);
                sink.accept(row, hasTenant && before != null && compare(before, keys, 1) != 0);
                return true;
            });
        }
    }

    private @Nullable Object[] keysOf(@Nullable Object[] row) {
        @Nullable Object[] keys = new Object[columns.size()];
        for (int i = 0; i < keys.length; i++) {
            Object value = row[columns.get(i).position()];
            keys[i] = value == null ? null : orders.get(i).key(value);
        }
        return keys;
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
}
