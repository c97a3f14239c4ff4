package io.coldgate.storage.scan;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.coldgate.storage.Sized;
import org.jspecify.annotations.Nullable;

/** Indexes, bloom filters and decoded pages within one byte budget. Files never change, so nothing goes stale. */
public final class ArchiveCache {
    /** @param form empty, or what stands in for a page's values: its stored bytes, or its keys under some order */
    public record Key(String file, long offset, String form) {}

    private final Cache<Key, Object> entries;

    public ArchiveCache(long budgetBytes) {
        entries = Caffeine.newBuilder()
                .maximumWeight(budgetBytes)
                .executor(Runnable::run)
                .weigher(ArchiveCache::weigh)
                .build();
    }

    private static int weigh(Key key, Object entry) {
        return entry instanceof Sized sized ? sized.heapBytes() : 128 + ((byte[]) entry).length;
    }

    public <T> @Nullable T get(Key key, Class<T> type) {
        return type.cast(entries.getIfPresent(key));
    }

    /** Takes bytes, or what is {@link Sized}. */
    public <T> T put(Key key, T entry) {
        entries.put(key, entry);
        return entry;
    }

    public long usedBytes() {
        entries.cleanUp();
        return entries.policy().eviction().orElseThrow().weightedSize().orElseThrow();
    }

    /** Drops everything of the objects whose keys start so. */
    public void forget(String prefix) {
        entries.asMap().keySet().removeIf(key -> key.file().startsWith(prefix));
    }
}
