package io.coldgate.storage.scan;

import io.coldgate.storage.Threads;
import io.coldgate.storage.parquet.Extent;
import io.coldgate.storage.store.ObjectStore;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.stream.Collectors;

/** Fetches checked parts of one file. */
interface ExtentReader {
    Map<Extent, byte[]> read(Collection<Extent> extents);

    /** Reads from the store, joining neighbours into one request and sending the requests together. */
    static ExtentReader fromStore(ObjectStore store, String key, Executor requests, ScanStats stats) {
        return extents -> {
            Map<Extent, byte[]> parts = new ConcurrentHashMap<>();
            List<List<Extent>> runs = runs(extents);
            List<CompletableFuture<Void>> pending = runs.stream()
                    .map(run -> CompletableFuture.runAsync(
                            () -> {
                                long start = run.get(0).offset();
                                int length =
                                        Math.toIntExact(run.get(run.size() - 1).end() - start);
                                stats.add(ScanStats.Counter.REQUESTS, 1);
                                stats.add(ScanStats.Counter.BYTES, length);
                                byte[] bytes = store.read(key, start, length);
                                run.forEach(extent -> parts.put(extent, extent.cut(bytes, start, store.locate(key))));
                            },
                            runs.size() == 1 ? Runnable::run : requests))
                    .toList();
            pending.forEach(Threads::await);
            return parts;
        };
    }

    static ExtentReader fromBytes(byte[] file, String location) {
        return extents -> extents.stream()
                .distinct()
                .collect(Collectors.toMap(extent -> extent, extent -> extent.cut(file, 0, location)));
    }

    private static List<List<Extent>> runs(Collection<Extent> extents) {
        // Reading across a gap this small is cheaper than another request.
        int maxGap = 64 << 10;
        List<List<Extent>> runs = new ArrayList<>();
        long end = Long.MIN_VALUE;
        for (Extent extent : extents.stream()
                .distinct()
                .sorted(Comparator.comparingLong(Extent::offset))
                .toList()) {
            if (extent.offset() > end + maxGap) {
                runs.add(new ArrayList<>());
            }
            runs.get(runs.size() - 1).add(extent);
            end = extent.end();
        }
        return runs;
    }
}
