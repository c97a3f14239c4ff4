package io.coldgate.execution.read;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.coldgate.core.value.HeapSized;
import io.coldgate.execution.catalog.CatalogSnapshot;
import org.jspecify.annotations.Nullable;

/** The plans that all sessions on one server share. They last until one is stored under another catalog snapshot. */
public final class SharedPlanCache {
    private static final int MAX_BYTES = 8 << 20;

    private record Generation(CatalogSnapshot catalog, Cache<Object, HeapSized> plans) {}

    private volatile @Nullable Generation generation;

    /** Never blocks. */
    public <T extends HeapSized> @Nullable T get(CatalogSnapshot catalog, Object key, Class<T> type) {
        Generation now = generation;
        return now == null || !now.catalog().equals(catalog)
                ? null
                : type.cast(now.plans().getIfPresent(key));
    }

    public synchronized void put(CatalogSnapshot catalog, Object key, HeapSized plan) {
        Generation now = generation;
        if (now == null || !now.catalog().equals(catalog)) {
            now = new Generation(
                    catalog,
                    Caffeine.newBuilder()
                            .executor(Runnable::run)
                            .maximumWeight(MAX_BYTES)
                            .<Object, HeapSized>weigher((unused, entry) -> entry.heapBytes())
                            .build());
            generation = now;
        }
        now.plans().put(key, plan);
    }
}
