package io.coldgate.storage.scan;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.coldgate.storage.parquet.FileIndex;
import io.coldgate.storage.value.Vector;
import org.jspecify.annotations.Nullable;

/** Indexes, bloom filters and decoded pages within one byte budget. Files never change, so nothing goes stale. */
public final class ArchiveCache {
    /** @param form empty, or what stands in for a page's values: its stored bytes, or its keys under some order */
    record Key(String file, long offset, String form) {}

    private final Cache<Key, Object> entries;

    public ArchiveCache(long budgetBytes) {
        entries = Caffeine.newBuilder()
                .maximumWeight(budgetBytes)
                .executor(Runnable::run)
                .weigher(ArchiveCache::weigh)
                .build();
    }

    private static int weigh(Key key, Object entry) {
        if (entry instanceof Vector page) {
            return page.heapBytes();
        }
        return entry instanceof FileIndex index ? index.heapBytes() : 128 + ((byte[]) entry).length;
    }

    <T> @Nullable T get(Key key, Class<T> type) {
        return type.cast(entries.getIfPresent(key));
    }

    <T> T put(Key key, T entry) {
        entries.put(key, entry);
        return entry;
    }

    public long usedBytes() {
        entries.cleanUp();
        return entries.policy().eviction().orElseThrow().weightedSize().orElseThrow();
    }

    /** Drops everything of the object with this key. */
    public void forget(String file) {
        entries.asMap().keySet().removeIf(key -> key.file().equals(file));
    }
}
