package io.coldgate.storage.scan;

import io.coldgate.storage.ColdgateException;
import io.coldgate.storage.Haste;
import io.coldgate.storage.Threads;
import io.coldgate.storage.catalog.ArchiveFile;
import io.coldgate.storage.catalog.ArchiveView;
import io.coldgate.storage.catalog.ArchivedTable;
import io.coldgate.storage.catalog.FileFinder;
import io.coldgate.storage.catalog.RowSet;
import io.coldgate.storage.filter.Filter;
import io.coldgate.storage.scan.ScanStats.Counter;
import io.coldgate.storage.store.DamagedFileException;
import io.coldgate.storage.store.ObjectStore;
import io.coldgate.storage.store.S3Store;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;

/** Reads the archived rows that match a filter, skipping what it can by file, row group, bloom filter and page. */
public final class ArchiveScanner implements AutoCloseable {
    private static final int FILES_TOGETHER = 32;

    private final ObjectStore store;
    private final ArchiveCache cache;
    private final Semaphore turns;
    private final ExecutorService requests =
            Executors.newFixedThreadPool(S3Store.CONNECTIONS, Threads.daemons("coldgate-read"));
    private final ExecutorService prefetches =
            Executors.newFixedThreadPool(FILES_TOGETHER, Threads.daemons("coldgate-prefetch"));

    public ArchiveScanner(ObjectStore store, ArchiveCache cache) {
        this(store, cache, Integer.MAX_VALUE);
    }

    /** @param scans how many scans may compute at one time; they take turns by row group, and look-ups need no turn */
    public ArchiveScanner(ObjectStore store, ArchiveCache cache, int scans) {
        this.store = store;
        this.cache = cache;
        this.turns = new Semaphore(scans, true);
    }

    /**
     * Hands the consumer each page's matching rows.
     *
     * @param prune false reads every page, for tests that compare
     * @param stillWanted runs between row groups, and throws to cancel
     */
    public void scan(Scan scan, boolean prune, Runnable stillWanted, Scan.Consumer consumer) {
        FileFinder.Found found = scan.view().finder().find(prune ? scan.filter() : Filter.all());
        List<ArchiveFile> candidates = new ArrayList<>(found.files());
        for (ArchiveFile file : candidates) {
            if (file.state() == ArchiveFile.State.SWEPT) {
                throw new ColdgateException(
                        "files of " + scan.table().name()
                                + " that this transaction's snapshot needs were compacted and have been deleted; start a new transaction");
            }
        }
        if (candidates.size() > FILES_TOGETHER) {
            Haste.requireTime();
        }
        candidates.sort(consumer.fileOrder());
        scan.stats().add(Counter.FILES_PRUNED_BY_RANGE, found.outOfRange());
        scan.stats().add(Counter.FILES_PRUNED_BY_BLOOM, found.withoutKey());
        boolean together = prune && candidates.size() > 1 && store.isRemote() && scan.isLookUp() && !Haste.isHurried();
        for (int i = 0; i < candidates.size(); i++) {
            ArchiveFile file = candidates.get(i);
            stillWanted.run();
            if (together && i % FILES_TOGETHER == 0) {
                prefetch(
                        scan, candidates.subList(i, Math.min(candidates.size(), i + FILES_TOGETHER)), consumer.bound());
            }
            if (prune && !consumer.bound().mayMatch(file)) {
                scan.stats().add(Counter.FILES_PRUNED_BY_RANGE, 1);
            } else if (!read(scan, file, prune, stillWanted, consumer)) {
                return;
            }
        }
    }

    /** False if ranges and bloom filters show that no row of these files matches. */
    public boolean mayHold(ArchivedTable table, List<ArchiveFile> files, Filter filter) {
        Scan scan = new Scan(
                table, new ArchiveView(files, Long.MAX_VALUE, RowSet.EMPTY), filter, List.of(), new ScanStats());
        for (ArchiveFile file : files) {
            if (new FileScan(scan, file, true, batch -> true, source(scan, file, cache), cache, 0).hasCandidates()) {
                return true;
            }
        }
        return false;
    }

    private ExtentReader source(Scan scan, ArchiveFile file, ArchiveCache parts) {
        return extents -> {
            Haste.requireTime();
            String key = scan.table().key(file.name());
            ExtentReader reader =
                    ExtentReader.fromStore(store, key, store.isRemote() ? requests : Runnable::run, scan.stats());
            return parts.onDiskBefore(key, reader).read(extents);
        };
    }

    /** Sends the requests for several files at once. One that fails is made again, and dealt with, in its turn. */
    private void prefetch(Scan scan, List<ArchiveFile> files, Filter bound) {
        CompletableFuture.allOf(files.stream()
                        .filter(bound::mayMatch)
                        .map(file -> CompletableFuture.runAsync(
                                () -> new FileScan(scan, file, true, batch -> true, source(scan, file, cache), cache, 0)
                                        .prefetch(),
                                prefetches))
                        .toArray(CompletableFuture<?>[]::new))
                .exceptionally(failure -> null)
                .join();
    }

    /** If an erasure has replaced the file, before or during the scan, goes on in the replacement from the same row. */
    private boolean read(Scan scan, ArchiveFile first, boolean prune, Runnable stillWanted, Scan.Consumer consumer) {
        ArchiveFile file = first;
        ArchiveCache pages = cache;
        for (int start = 0; ; ) {
            FileScan part = null;
            try {
                part = new FileScan(scan, file, prune, consumer, source(scan, file, pages), pages, start);
                return part.run(stillWanted, turns, store.isRemote());
            } catch (DamagedFileException e) {
                if (part != null && part.delivering()) {
                    throw e;
                }
                Forward forward = Forward.read(store, scan.table(), file.name()).orElseThrow(() -> e);
                cache.forget(scan.table().key(file.name()));
                Optional<ArchiveFile> moved = forward.follow(file);
                if (moved.isEmpty()) {
                    return true;
                }
                file = moved.get();
                start = forward.keptOf(part == null ? start : part.nextRow());
                // This catalog does not name the replacement, so nothing would evict it after a further erasure.
                pages = new ArchiveCache(0);
            }
        }
    }

    public ArchiveCache cache() {
        return cache;
    }

    @Override
    public void close() {
        prefetches.shutdownNow();
        requests.shutdownNow();
    }
}
