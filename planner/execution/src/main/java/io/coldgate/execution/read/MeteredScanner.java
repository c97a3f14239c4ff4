package io.coldgate.execution.read;

import io.coldgate.archive.scan.ArchiveScanner;
import io.coldgate.archive.scan.ScanRequest;
import io.coldgate.execution.session.MemoryReservation;
import io.coldgate.execution.session.StatementContext;

/** Scans the archive for a statement, within that statement's limits of memory and time. */
public final class MeteredScanner {
    private final ArchiveScanner scanner;
    private final boolean pruning;

    MeteredScanner(ArchiveScanner scanner, boolean pruning) {
        this.scanner = scanner;
        this.pruning = pruning;
    }

    public void scan(StatementContext context, ScanRequest scan, ScanRequest.Consumer consumer) {
        MemoryReservation memory = context.memory();
        // The memory of the largest row group stays reserved to the end, so that a new statement is refused rather than
        // a scan that is under way.
        try (MemoryReservation.Hold pages = memory.hold()) {
            scanner.scan(
                    scan.metered((storedBytes, heapBytes) -> {
                        memory.scanned(storedBytes);
                        pages.atLeast(heapBytes);
                    }),
                    pruning,
                    () -> {
                        context.checkWanted();
                        memory.checkTime();
                    },
                    consumer);
        }
    }
}
