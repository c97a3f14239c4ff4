package io.coldgate.execution.read;

import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.scan.RowBatch;
import io.coldgate.archive.scan.ScanRequest;
import io.coldgate.archive.store.ExternalSorter;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.Column;
import io.coldgate.execution.session.MemoryReservation;
import io.coldgate.plan.model.Limit;
import io.coldgate.plan.model.SortOrder;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Gives the rows that ORDER BY and LIMIT ask for, in bounded memory. Without an order, rows pass straight through. With
 * one, it keeps only those that can still make the limit, and spills sorted runs to disk if they are many.
 */
public final class TopNSorter implements AutoCloseable {
    private static final long BUFFER_HEAP_BYTES = 24 << 20;
    private static final long LEAST_BUFFER_BYTES = 2 << 20;

    /** A row travels with its keys, so the sorter has nothing else to carry. */
    private static final Object[] NOTHING = {};

    private final SortOrder order;
    private final Limit limit;
    private final Consumer<@Nullable Object[]> output;
    private final ExternalSorter sorter;
    private final MemoryReservation.Hold bufferHeap;
    private final MemoryReservation.Hold runsHeap;
    private @Nullable Object @Nullable [] last;
    private long seen;

    /** @param output may be given rows with further values at their end */
    public TopNSorter(MemoryReservation memory, SortOrder order, Limit limit, Consumer<@Nullable Object[]> output) {
        this.bufferHeap = memory.hold();
        this.runsHeap = memory.hold();
        this.sorter = new ExternalSorter(order::compare);
        this.order = order;
        this.limit = limit;
        this.output = output;
    }

    /** Whether another row could change the result. */
    public boolean wantsMore() {
        return seen < limit.end();
    }

    /** Returns {@link #wantsMore}. */
    public boolean add(@Nullable Object[] row) {
        if (order.isEmpty() || !wantsMore()) {
            return emit(row);
        }
        @Nullable Object[] keyed = order.keyed(row);
        if (last == null || order.compare(keyed, last) < 0) {
            sorter.add(keyed, NOTHING);
        }
        long bytes = sorter.bufferedBytes();
        if (sorter.bufferedRows() / 2 >= limit.end()) {
            trim();
        } else if (bytes > BUFFER_HEAP_BYTES || !bufferHeap.spare(bytes, LEAST_BUFFER_BYTES)) {
            // One row of each run is in the heap while they are merged.
            runsHeap.add(MemoryReservation.SCRATCH_FILE_BYTES + bytes / sorter.bufferedRows());
            sorter.spill();
        }
        return true;
    }

    private void trim() {
        last = sorter.keepFirst((int) limit.end());
    }

    private boolean emit(@Nullable Object[] row) {
        if (wantsMore() && seen++ >= limit.offset()) {
            output.accept(row);
        }
        return wantsMore();
    }

    /** A scan's consumer that prunes whatever cannot make the limit any more. */
    public ScanRequest.Consumer consumer(List<Column> columns, RowBatch.RowSink rows) {
        return new ScanRequest.Consumer() {
            @Override
            public boolean accept(RowBatch batch) {
                return batch.forEachRow(columns, rows);
            }

            @Override
            public Filter bound() {
                if (last == null && limit.end() > 0 && sorter.bufferedRows() >= limit.end()) {
                    trim();
                }
                return last == null ? Filter.all() : order.notAfter(last);
            }

            @Override
            public Comparator<ArchiveFile> fileOrder() {
                return order.fileOrder();
            }
        };
    }

    /** The rows sent and skipped so far, which is what {@code FOUND_ROWS()} counts. */
    public long found() {
        return seen;
    }

    /** Sends the rows that were held back. */
    public void finish() {
        sorter.drain((keyed, nothing) -> emit(keyed));
    }

    @Override
    public void close() {
        bufferHeap.close();
        runsHeap.close();
        sorter.close();
    }
}
