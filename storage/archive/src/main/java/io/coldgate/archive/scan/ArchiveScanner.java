package io.coldgate.archive.scan;

import io.coldgate.archive.cache.ArchiveCache;
import io.coldgate.archive.cache.ExtentReader;
import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.ArchiveView;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.FileFinder;
import io.coldgate.archive.parquet.Extent;
import io.coldgate.archive.rowid.RowIdSet;
import io.coldgate.archive.scan.ScanStats.Counter;
import io.coldgate.archive.store.DamagedFileException;
import io.coldgate.archive.store.ObjectStore;
import io.coldgate.archive.store.S3Store;
import io.coldgate.core.concurrent.EventLoopBudget;
import io.coldgate.core.concurrent.Threads;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.filter.Filter;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** Reads the archived rows that match a filter, skipping what it can by file, row group, bloom filter and page. */
public final class ArchiveScanner implements AutoCloseable {
    private static final int FILES_TOGETHER = 32;
    private static final int MAX_FILTER_BYTES = 1 << 20;

    private final ObjectStore store;
    private final ArchiveCache cache;
    private final Semaphore permits;
    private final DamagedFiles damaged = new DamagedFiles();
    private final ExecutorService requests =
            Executors.newFixedThreadPool(S3Store.CONNECTIONS, Threads.daemons("coldgate-read"));
    private final ExecutorService prefetches =
            Executors.newFixedThreadPool(FILES_TOGETHER, Threads.daemons("coldgate-prefetch"));

    public ArchiveScanner(ObjectStore store, ArchiveCache cache) {
        this(store, cache, Integer.MAX_VALUE);
    }

    /**
     * @param scans how many scans may compute at one time. A scan takes a permit for each row group, and a look-up
     *     needs none.
     */
    public ArchiveScanner(ObjectStore store, ArchiveCache cache, int scans) {
        this.store = store;
        this.cache = cache;
        this.permits = new Semaphore(scans, true);
    }

    /**
     * Hands the consumer each page's matching rows.
     *
     * @param prune false reads every page, for tests that compare
     * @param stillWanted runs between row groups, and throws to cancel
     */
    public void scan(ScanRequest scan, boolean prune, Runnable stillWanted, ScanRequest.Consumer consumer) {
        // A consumer that has its first rows from elsewhere may rule out every file before any is listed.
        FileFinder.Found found =
                scan.view().finder().find(prune ? Filter.and(List.of(scan.filter(), consumer.bound())) : Filter.all());
        List<ArchiveFile> candidates = new ArrayList<>(found.files());
        for (ArchiveFile file : candidates) {
            if (file.state() == ArchiveFile.State.SWEPT) {
                throw new ColdgateException(
                        "files of " + scan.table().name()
                                + " that this transaction's snapshot needs were compacted and have been deleted; start a new transaction");
            }
        }

        LongConsumer total = prune ? consumer.counter() : null;
        RangeCounter counter = total == null ? null : new RangeCounter(scan, total);
        if (counter != null) {
            candidates.removeIf(file -> countWhole(scan, file, counter));
        }
        candidates.sort(consumer.fileOrder());
        scan.stats().add(Counter.FILES_PRUNED_BY_RANGE, found.outOfRange());
        scan.stats().add(Counter.FILES_PRUNED_BY_BLOOM, found.withoutKey());
        Opener opener = new Opener(scan, candidates.size());
        // A scan that may end early reads its first file before it asks for others.
        int together = prune && candidates.size() > 1 && store.isRemote() && !EventLoopBudget.isHurried()
                ? (scan.isLookUp() ? 0 : 1)
                : Integer.MAX_VALUE;
        for (int i = 0; i < candidates.size(); i++) {
            ArchiveFile file = candidates.get(i);
            stillWanted.run();
            EventLoopBudget.requireLittleTime();
            if (i == together) {
                together = Math.min(candidates.size(), i + FILES_TOGETHER);
                prefetch(opener, candidates.subList(i, together), consumer.bound(), FileScan::prefetch);
            }
            if (prune && !consumer.bound().mayMatch(file)) {
                scan.stats().add(Counter.FILES_PRUNED_BY_RANGE, 1);
                continue;
            }
            try {
                if (!read(opener, file, prune, stillWanted, consumer, counter)) {
                    return;
                }
            } catch (DamagedFileException e) {
                damaged.add(scan.table(), file);
                throw e;
            }
        }
    }

    /** Returns false if the file must be read to be counted. */
    private static boolean countWhole(ScanRequest scan, ArchiveFile file, RangeCounter counter) {
        EventLoopBudget.requireLittleTime();
        long rows = counter.rowsOf(file);
        if (rows >= 0) {
            counter.add(rows);
            scan.stats().add(Counter.FILES_PRUNED_BY_RANGE, 1);
        }
        return rows >= 0;
    }

    /** False if ranges and bloom filters show that no row of these files matches. */
    public boolean mayHold(ArchivedTable table, List<ArchiveFile> files, Filter filter, ScanStats stats) {
        for (ArchiveFile file : files) {
            if (RangeCounter.allMatch(filter, file)) {
                return true;
            }
        }
        ScanRequest scan = new ScanRequest(
                table, new ArchiveView(files, Long.MAX_VALUE, RowIdSet.EMPTY), filter, List.of(), stats);
        Opener opener = new Opener(scan, files.size());
        if (files.size() > 1 && scan.isLookUp() && store.isRemote() && !EventLoopBudget.isHurried()) {
            prefetch(opener, files, Filter.all(), FileScan::hasCandidates);
        }
        for (ArchiveFile file : files) {
            EventLoopBudget.requireLittleTime();
            if (opener.probing(file).hasCandidates()) {
                return true;
            }
        }
        return false;
    }

    /** Opens the files of one scan. */
    private final class Opener {
        private final ScanRequest scan;
        private final String prefix;
        private final int files;

        Opener(ScanRequest scan, int files) {
            this.scan = scan;
            this.prefix = scan.table().prefix();
            this.files = files;
        }

        FileScan probing(ArchiveFile file) {
            return new FileScan(scan, file, true, batch -> true, open(file, cache), 0, null);
        }

        OpenFile open(ArchiveFile file, ArchiveCache parts) {
            return OpenFile.of(
                    prefix + file.name(),
                    file.index(),
                    new ExtentReader() {
                        private @Nullable ExtentReader reader;

                        @Override
                        public Map<Extent, byte[]> read(Collection<Extent> extents) {
                            EventLoopBudget.requireTime();
                            if (reader == null) {
                                String key = scan.table().key(file.name());
                                reader = parts.withDiskCache(
                                        key,
                                        new StoreReader(
                                                store, key, requests, scan.stats(), file.index(), filterBytes(file)));
                            }
                            return reader.read(extents);
                        }
                    },
                    parts);
        }

        /** Bloom filters take two or three bytes a row for each key. The tenant's are small, and come last. */
        private int filterBytes(ArchiveFile file) {
            return !store.isRemote() || !scan.isLookUp()
                    ? 0
                    : (int) Math.min(MAX_FILTER_BYTES, files <= 2 ? 6L * file.rows() : file.rows() / 8);
        }
    }

    /**
     * Sends the requests for several files at once. Failures are ignored here: the scan repeats the request when it
     * reaches that file.
     */
    private void prefetch(Opener opener, List<ArchiveFile> files, Filter bound, Consumer<FileScan> reads) {
        CompletableFuture.allOf(files.stream()
                        .filter(bound::mayMatch)
                        .map(file -> CompletableFuture.runAsync(() -> reads.accept(opener.probing(file)), prefetches))
                        .toArray(CompletableFuture<?>[]::new))
                .exceptionally(failure -> null)
                .join();
    }

    /**
     * Scans one file. If an erasure has replaced it, before or during the scan, this continues in the replacement from
     * the same row.
     */
    private boolean read(
            Opener opener,
            ArchiveFile first,
            boolean prune,
            Runnable stillWanted,
            ScanRequest.Consumer consumer,
            @Nullable RangeCounter counter) {
        ScanRequest scan = opener.scan;
        ArchiveFile file = first;
        ArchiveCache pages = cache;
        for (int start = 0; ; ) {
            FileScan part = null;
            try {
                part = new FileScan(scan, file, prune, consumer, opener.open(file, pages), start, counter);
                return part.run(stillWanted, permits, store.isRemote());
            } catch (DamagedFileException e) {
                if (part != null && part.delivering()) {
                    throw e;
                }
                FileRedirect redirect =
                        FileRedirect.read(store, scan.table(), file.name()).orElseThrow(() -> e);
                cache.forget(scan.table().key(file.name()));
                Optional<ArchiveFile> moved = redirect.follow(file);
                if (moved.isEmpty()) {
                    return true;
                }
                file = moved.get();
                start = redirect.keptOf(part == null ? start : part.nextRow());
                // This catalog does not name the replacement, so nothing would evict it after a further erasure.
                pages = new ArchiveCache(0);
            }
        }
    }

    public ObjectStore store() {
        return store;
    }

    public DamagedFiles damaged() {
        return damaged;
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
