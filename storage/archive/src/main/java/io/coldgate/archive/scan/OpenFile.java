package io.coldgate.archive.scan;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.cache.ArchiveCache;
import io.coldgate.archive.cache.ExtentReader;
import io.coldgate.archive.parquet.Extent;
import io.coldgate.archive.parquet.FileIndex;
import io.coldgate.core.value.HeapSized;
import java.util.List;

/**
 * A file's index, and a reader for its other parts.
 *
 * @param name the file's name in the cache's keys
 */
record OpenFile(String name, FileIndex index, ExtentReader source, ArchiveCache cache) {
    /**
     * Holds the one instance of the name that all of the file's cache keys share, which makes them quick to compare.
     */
    private record Cached(String name, FileIndex index) implements HeapSized {
        @Override
        public int heapBytes() {
            return index.heapBytes();
        }
    }

    static OpenFile of(String name, Extent index, ExtentReader source, ArchiveCache cache) {
        ArchiveCache.EntryId key = new ArchiveCache.EntryId(name, index.offset(), "");
        Cached known = cache.get(key, Cached.class);
        if (known == null) {
            known = cache.put(
                    key,
                    new Cached(
                            name,
                            FileIndex.decode(
                                    requireNonNull(source.read(List.of(index)).get(index)))));
        }
        return new OpenFile(known.name, known.index, source, cache);
    }

    ArchiveCache.EntryId key(Extent extent, String form) {
        return new ArchiveCache.EntryId(name, extent.offset(), form);
    }
}
