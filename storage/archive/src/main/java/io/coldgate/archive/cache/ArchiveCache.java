package io.coldgate.archive.cache;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.stats.CacheStats;
import io.coldgate.archive.store.ScratchFile;
import io.coldgate.core.value.HeapSized;
import org.jspecify.annotations.Nullable;

/** Indexes, bloom filters and decoded pages within one byte budget. Files never change, so nothing goes stale. */
public final class ArchiveCache {
    /**
     * Names a part of a file.
     *
     * @param form empty for a page's decoded values; otherwise it names another form of the page, such as its stored
     *     bytes or its sort keys
     */
    public record EntryId(String file, long offset, String form) {
        // A look-up hashes dozens of keys, and a record's generated methods take several times as long as these.
        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof EntryId key
                    && offset == key.offset
                    && file.equals(key.file)
                    && form.equals(key.form);
        }

        @Override
        public int hashCode() {
            return (file.hashCode() * 31 + form.hashCode()) * 31 + Long.hashCode(offset);
        }
    }

    /** How full one cache is, and how often it has had what it was asked for. */
    public record Usage(long usedBytes, long limitBytes, long hits, long misses) {}

    private final Cache<EntryId, Object> entries;

    private final @Nullable DiskCache disk;

    public ArchiveCache(long budgetBytes) {
        this(budgetBytes, 0);
    }

    /** @param diskBytes for parts of remote files, in the temporary folder */
    public ArchiveCache(long budgetBytes, long diskBytes) {
        disk = diskBytes == 0 ? null : new DiskCache(ScratchFile.open(), diskBytes);
        entries = Caffeine.newBuilder()
                .maximumWeight(budgetBytes)
                .executor(Runnable::run)
                .recordStats()
                .weigher(ArchiveCache::weigh)
                .build();
    }

    private static int weigh(EntryId key, Object entry) {
        return entry instanceof HeapSized sized ? sized.heapBytes() : 128 + ((byte[]) entry).length;
    }

    public <T> @Nullable T get(EntryId key, Class<T> type) {
        return type.cast(entries.getIfPresent(key));
    }

    /** The entry must be a {@code byte[]} or {@link HeapSized}. */
    public <T> T put(EntryId key, T entry) {
        entries.put(key, entry);
        return entry;
    }

    public ExtentReader withDiskCache(String file, ExtentReader store) {
        return disk == null ? store : disk.inFrontOf(file, store);
    }

    public long usedBytes() {
        entries.cleanUp();
        return entries.policy().eviction().orElseThrow().weightedSize().orElseThrow();
    }

    /** Whether a new entry is unlikely to evict another. */
    public boolean hasRoom() {
        Usage usage = memoryUsage();
        return usage.usedBytes() < usage.limitBytes() / 8 * 7;
    }

    public Usage memoryUsage() {
        CacheStats stats = entries.stats();
        return new Usage(
                usedBytes(),
                entries.policy().eviction().orElseThrow().getMaximum(),
                stats.hitCount(),
                stats.missCount());
    }

    /** Null if there is no disk cache. */
    public @Nullable Usage diskUsage() {
        return disk == null ? null : disk.usage();
    }

    /** Evicts every entry of the objects whose keys start with this prefix. */
    public void forget(String prefix) {
        entries.asMap().keySet().removeIf(key -> key.file().startsWith(prefix));
        if (disk != null) {
            disk.forget(prefix);
        }
    }
}
