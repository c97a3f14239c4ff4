package io.coldgate.execution.hot;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.coldgate.execution.catalog.CatalogCache;
import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.read.ReadContext;
import io.coldgate.sql.lexer.Dialect;
import org.jspecify.annotations.Nullable;

/** The templates that the sessions on one server share. They last as long as their catalog snapshot is the newest. */
public final class HotTemplateCache {
    private static final int MAX_BYTES = 4 << 20;
    private static final int MAX_KEY_CHARS = 8 << 10;

    /**
     * All that a template depends on, beside the catalog snapshot.
     *
     * @param text that of a prepared statement, or else the text without its literals
     */
    record Key(String text, boolean prepared, @Nullable String schema, Dialect dialect, String connectionCharset) {}

    private record Generation(CatalogSnapshot catalog, Cache<Key, HotTemplate> templates) {}

    private final ReadContext readContext;
    private final CatalogCache catalogCache;
    private volatile @Nullable Generation generation;

    public HotTemplateCache(ReadContext readContext, CatalogCache catalogCache) {
        this.readContext = readContext;
        this.catalogCache = catalogCache;
    }

    /** Null if no statement like this has been planned. Never blocks. */
    public @Nullable HotTemplate find(HotStatement statement, CatalogSnapshot catalog) {
        if (statement.key().text().length() > MAX_KEY_CHARS) {
            return HotTemplate.NEVER;
        }
        Generation now = generation;
        HotTemplate template = now == null || !now.catalog().equals(catalog)
                ? null
                : now.templates().getIfPresent(statement.key());
        return template != null && statement.has(template.fixed()) ? template : null;
    }

    /** Plans and keeps the template of a statement that the classifier has not refused. For a worker. */
    public HotTemplate plan(HotStatement statement, CatalogSnapshot catalog) {
        HotTemplate template = new HotTemplatePlanner(readContext, catalog, statement).plan();
        if (catalog.equals(catalogCache.last())) {
            generationOf(catalog).templates().put(statement.key(), template);
        }
        return template;
    }

    private synchronized Generation generationOf(CatalogSnapshot catalog) {
        Generation now = generation;
        if (now == null || !now.catalog().equals(catalog)) {
            now = new Generation(
                    catalog,
                    Caffeine.newBuilder()
                            .executor(Runnable::run)
                            .maximumWeight(MAX_BYTES)
                            .weigher(HotTemplateCache::heapBytes)
                            .build());
            generation = now;
        }
        return now;
    }

    private static int heapBytes(Key key, HotTemplate template) {
        return 500
                + 2 * key.text().length()
                + 150 * template.operands().size()
                + template.fixed().values().stream()
                        .mapToInt(literal -> 100 + literal.length())
                        .sum();
    }
}
