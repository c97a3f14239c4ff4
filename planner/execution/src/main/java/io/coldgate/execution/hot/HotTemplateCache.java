package io.coldgate.execution.hot;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.coldgate.core.table.LiveTable;
import io.coldgate.execution.catalog.CatalogCache;
import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.read.ReadContext;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.sql.lexer.Dialect;
import org.jspecify.annotations.Nullable;

/** The templates that the sessions on one server share. They last as long as their catalog snapshot is the newest. */
public final class HotTemplateCache {
    private static final int MAX_BYTES = 4 << 20;

    /**
     * All that a template depends on, beside the catalog snapshot.
     *
     * @param shape the text without its literals
     * @param dialect null for a template that any session may use
     */
    record Key(
            String shape,
            @Nullable String schema,
            boolean backslashEscapes,
            @Nullable Dialect dialect) {}

    private record Generation(CatalogSnapshot catalog, Cache<Key, HotTemplate> templates) {}

    private final ReadContext readContext;
    private final CatalogCache catalogCache;
    private volatile @Nullable Generation generation;

    public HotTemplateCache(ReadContext readContext, CatalogCache catalogCache) {
        this.readContext = readContext;
        this.catalogCache = catalogCache;
    }

    /** Null if no statement like this has been planned. Never blocks. */
    public @Nullable HotTemplate find(HotStatement statement, CatalogSnapshot catalog, @Nullable TemplateSlot slot) {
        HotTemplate template = slot == null ? null : slot.under(catalog, statement.state());
        if (template != null) {
            return template;
        }
        Key key = statement.key();
        Generation now = generation;
        template = key == null
                ? HotTemplate.NEVER
                : now == null || !now.catalog().equals(catalog)
                        ? null
                        : now.templates().getIfPresent(key);
        if (template == null || !statement.has(template.fixed)) {
            return null;
        }
        if (slot != null) {
            slot.keep(template, catalog, statement.state());
        }
        return template;
    }

    /** Plans and keeps the template of a statement that the classifier has not refused. For a worker. */
    public HotTemplate plan(HotStatement statement, CatalogSnapshot catalog) {
        return keep(statement, catalog, new HotTemplatePlanner(readContext, catalog, statement).plan());
    }

    /** Plans and keeps the template of a {@link FreshInsert} into this table. Never blocks. */
    public HotTemplate planInsert(
            HotStatement statement, CatalogSnapshot catalog, ArchiveHandle archive, LiveTable table) {
        return keep(statement, catalog, new InsertTemplatePlanner(catalog, archive, table).plan(statement));
    }

    private HotTemplate keep(HotStatement statement, CatalogSnapshot catalog, HotTemplate template) {
        Key key = statement.key();
        if (key == null || !catalog.equals(catalogCache.last())) {
            return template;
        }
        Generation now = generationOf(catalog);
        now.templates().put(key, template);
        if (template.facts().portable()) {
            now.templates().put(new Key(key.shape(), key.schema(), key.backslashEscapes(), null), template);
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
        return 600
                + 2 * key.shape().length()
                + 150 * template.operands.size()
                + template.fixed.values().stream()
                        .mapToInt(literal -> 100 + literal.length())
                        .sum();
    }
}
