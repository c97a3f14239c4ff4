package io.coldgate.execution.merge;

import io.coldgate.archive.catalog.ArchiveView;
import io.coldgate.archive.scan.RowBatch;
import io.coldgate.archive.scan.ScanRequest;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.Column;
import io.coldgate.execution.read.MeteredScanner;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.execution.table.ArchiveHandle;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;

/** The archive's part of one merged read: the rows that match its filter there. */
record ArchivedRows(MeteredScanner scanner, StatementContext context, ArchiveHandle archive, Filter filter) {
    void run(ArchiveView view, List<Column> columns, ScanRequest.Consumer consumer) {
        scanner.scan(context, new ScanRequest(archive.table(), view, filter, columns, context.stats()), consumer);
    }

    ArchivedRows narrowed(Filter more) {
        return new ArchivedRows(scanner, context, archive, Filter.and(List.of(more, filter)));
    }

    /** Reads the filter's columns at most. */
    long count(ArchiveView view) {
        AtomicLong total = new AtomicLong();
        run(view, List.of(), new ScanRequest.Consumer() {
            @Override
            public boolean accept(RowBatch batch) {
                total.addAndGet(batch.rows().cardinality());
                return true;
            }

            @Override
            public boolean mayWait() {
                return false;
            }

            @Override
            public LongConsumer counter() {
                return total::addAndGet;
            }
        });
        return total.get();
    }
}
