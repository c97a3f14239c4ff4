package io.coldgate.archive.scan;

import io.coldgate.archive.cache.ExtentReader;
import io.coldgate.archive.parquet.Extent;
import io.coldgate.archive.store.ObjectStore;
import io.coldgate.core.concurrent.Threads;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;

/** Reads one file's parts from the store, joining neighbours into one request and sending the requests together. */
final class StoreReader implements ExtentReader {
    /** Reading across a gap this small is cheaper than another request. */
    private static final int REMOTE_GAP_BYTES = 256 << 10;

    private static final int LOCAL_GAP_BYTES = 32 << 10;

    /** The most bytes in wider gaps that one read may fetch, since they take heap and are thrown away. */
    private static final int SPARE_BYTES = 512 << 10;

    /** One request is slower than several for more than this. */
    private static final int MAX_JOINED_BYTES = 2 << 20;

    private final ObjectStore store;
    private final String key;
    private final Executor requests;
    private final ScanStats stats;
    private final Extent index;
    private final long tailStart;
    private byte[] tail = new byte[0];

    /**
     * @param beforeIndex how many bytes before the index to fetch along with it, since the bloom filters are likely to
     *     be among them
     */
    StoreReader(ObjectStore store, String key, Executor requests, ScanStats stats, Extent index, int beforeIndex) {
        this.store = store;
        this.key = key;
        this.requests = requests;
        this.stats = stats;
        this.index = index;
        this.tailStart = Math.max(0, index.offset() - beforeIndex);
    }

    @Override
    public Map<Extent, byte[]> read(Collection<Extent> extents) {
        if (extents.contains(index)) {
            tail = request(tailStart, index.end());
        }
        Map<Extent, byte[]> parts = new ConcurrentHashMap<>();
        List<Extent> wanted = new ArrayList<>();
        for (Extent extent : extents) {
            if (extent.offset() >= tailStart && tail.length > 0) {
                parts.put(extent, extent.cut(tail, tailStart, store.locate(key)));
            } else {
                wanted.add(extent);
            }
        }
        List<List<Extent>> runs = runs(wanted);
        if (runs.size() > 1 && store.isRemote()) {
            runs.stream()
                    .map(run -> CompletableFuture.runAsync(() -> read(run, parts), requests))
                    .toList()
                    .forEach(Threads::await);
        } else {
            runs.forEach(run -> read(run, parts));
        }
        return parts;
    }

    private void read(List<Extent> run, Map<Extent, byte[]> parts) {
        long start = run.get(0).offset();
        byte[] bytes = request(start, run.get(run.size() - 1).end());
        String location = store.locate(key);
        run.forEach(extent -> parts.put(extent, extent.cut(bytes, start, location)));
    }

    private byte[] request(long start, long end) {
        stats.add(ScanStats.Counter.REQUESTS, 1);
        stats.add(ScanStats.Counter.BYTES, end - start);
        return store.read(key, start, Math.toIntExact(end - start));
    }

    private List<List<Extent>> runs(List<Extent> extents) {
        extents.sort(Comparator.comparingLong(Extent::offset));
        long spare = store.isRemote() ? SPARE_BYTES : 0;
        List<List<Extent>> runs = new ArrayList<>();
        long start = 0;
        long end = Long.MIN_VALUE;
        for (Extent extent : extents) {
            long maxGap = Math.max(LOCAL_GAP_BYTES, Math.min(REMOTE_GAP_BYTES, spare));
            if (extent.offset() > end + maxGap || extent.end() > start + MAX_JOINED_BYTES) {
                runs.add(new ArrayList<>());
                start = extent.offset();
            } else if (extent.offset() > end + LOCAL_GAP_BYTES) {
                spare -= extent.offset() - end;
            }
            runs.get(runs.size() - 1).add(extent);
            end = extent.end();
        }
        return runs;
    }
}
