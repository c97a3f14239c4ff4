package io.coldgate.archive.scan;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.cache.ArchiveCache;
import io.coldgate.archive.parquet.Extent;
import io.coldgate.archive.parquet.FileIndex;
import io.coldgate.archive.parquet.PageDecoder;
import io.coldgate.archive.parquet.PageSearch;
import io.coldgate.archive.parquet.StoredPage;
import io.coldgate.core.concurrent.EventLoopBudget;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.Column;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.ColumnVector;
import io.coldgate.core.value.TypeConversion;
import io.coldgate.core.value.ValueOrder;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The pages of one row group: fetched in as few requests as possible, and decoded when first used. */
final class RowGroupReader {
    private static final String AS_STORED = "stored";

    private final OpenFile file;
    private final FileIndex index;
    private final int group;

    private final ArchiveCache cache;
    private final boolean sparse;
    private final IdentityHashMap<Extent, StoredPage> fetched = new IdentityHashMap<>();

    /** Keeps the pages that the cache might evict between {@link #fetch} and their use. */
    private final IdentityHashMap<Extent, ColumnVector> decoded = new IdentityHashMap<>(8);

    private ScanRequest.Meter meter = ScanRequest.Meter.NONE;
    private long heapBytes;

    /** @param sparse whether few rows are wanted, so that pages are cached only as stored, in a fraction of the room */
    RowGroupReader(OpenFile file, int group, boolean sparse) {
        this.sparse = sparse;
        this.file = file;
        this.index = file.index();
        this.group = group;
        this.cache = file.cache();
    }

    RowGroupReader metered(ScanRequest.Meter by) {
        meter = by;
        return this;
    }

    long heapBytes() {
        return heapBytes;
    }

    private void use(long storedBytes, long moreHeapBytes) {
        heapBytes += moreHeapBytes;
        meter.using(storedBytes, heapBytes);
    }

    /** Makes these pages of these columns available. */
    void fetch(Collection<Column> columns, List<Integer> pages) {
        List<Extent> missing = missing(columns, pages);
        if (!missing.isEmpty()) {
            loadTogether(Map.of(this, missing));
        }
    }

    /** What {@link #fetch} would have to read. */
    List<Extent> missing(Collection<Column> columns, List<Integer> pages) {

        List<Extent> missing = new ArrayList<>();
        for (Column column : columns) {
            FileIndex.ColumnEntry entry = index.entry(column);
            if (entry == null) {
                continue;
            }
            findMissing(entry.values(), pages, missing);
            if (entry.literals() != null) {
                findMissing(entry.literals(), pages, missing);
            }
        }
        return missing;
    }

    /** Reads what several row groups of one file are {@link #missing}, in one round of requests. */
    static void loadTogether(Map<RowGroupReader, List<Extent>> missing) {
        List<Extent> all = new ArrayList<>();
        missing.values().forEach(all::addAll);
        if (all.isEmpty()) {
            return;
        }
        EventLoopBudget.requireTime();
        RowGroupReader any = missing.keySet().iterator().next();
        long size = Extent.bytesOf(all);
        // The parts are copied out of the store's responses, so for a moment they take twice their size.
        any.meter.using(size, any.heapBytes + 2 * size);
        Map<Extent, byte[]> read = any.file.source().read(all);
        missing.forEach((reader, own) -> own.forEach(extent -> reader.take(extent, requireNonNull(read.get(extent)))));
    }

    private void take(Extent extent, byte[] bytes) {
        heapBytes += bytes.length;
        fetched.put(extent, cache.put(file.key(extent, AS_STORED), StoredPage.of(bytes)));
    }

    private void findMissing(FileIndex.Chunks chunks, List<Integer> pages, List<Extent> missing) {
        boolean undecoded = false;
        for (int page : pages) {
            Extent extent = chunks.pages().get(page);
            // A sparse read looks for the stored page first, and a full read for the decoded one, since that is what
            // each caches.
            if (decoded.containsKey(extent) || (!(sparse && isFetched(extent)) && isDecoded(extent))) {
                continue;
            }
            undecoded = true;
            if (sparse ? !fetched.containsKey(extent) : !isFetched(extent)) {
                missing.add(extent);
            }
        }
        Extent dictionary = chunks.dictionaries().get(group);
        if (undecoded && dictionary != null && !isDecoded(dictionary) && !isFetched(dictionary)) {
            missing.add(dictionary);
        }
    }

    private boolean isFetched(Extent extent) {
        if (fetched.containsKey(extent)) {
            return true;
        }
        StoredPage cached = cache.get(file.key(extent, AS_STORED), StoredPage.class);
        if (cached != null) {
            use(extent.length(), extent.length());
            fetched.put(extent, cached);
        }
        return cached != null;
    }

    private boolean isDecoded(Extent extent) {
        if (decoded.containsKey(extent)) {
            return true;
        }
        ColumnVector cached = cache.get(file.key(extent, ""), ColumnVector.class);
        if (cached != null) {
            use(extent.length(), cached.ownHeapBytes());
            decoded.put(extent, cached);
        }
        return cached != null;
    }

    Filter.Page page(int page) {
        return new Filter.Page() {
            @Override
            public ColumnVector values(Column column) {
                FileIndex.ColumnEntry entry = index.entry(column);
                if (entry == null) {
                    return filled(column, index.rowsIn(page));
                }
                TypeConversion conversion = entry.conversionTo(column.type());
                return conversion.keepsPages()
                        ? stored(entry, conversion.from(), page)
                        : derived(
                                entry,
                                page,
                                form(conversion),
                                () -> conversion.page(stored(entry, conversion.from(), page)));
            }

            @Override
            public ColumnVector keys(Column column, ValueOrder order) {
                FileIndex.ColumnEntry entry = index.entry(column);
                if (order instanceof ValueOrder.Natural || entry == null) {
                    return order.keys(values(column));
                }
                return derived(
                        entry,
                        page,
                        order.name() + form(entry.conversionTo(column.type())),
                        () -> order.keys(values(column)));
            }

            @Override
            public void retainKey(Column column, ValueOrder order, Object key, BitSet rows) {
                PageSearch search = sparse ? search(column, page) : null;
                if (search == null) {
                    Filter.Page.super.retainKey(column, order, key, rows);
                } else {
                    search.retainKey(order, key, rows);
                }
            }
        };
    }

    /** Null unless the column's values are in one page, as today's type holds them, and that has not been decoded. */
    private @Nullable PageSearch search(Column column, int page) {
        EventLoopBudget.requireLittleTime();
        FileIndex.ColumnEntry entry = index.entry(column);
        StoredPage stored = entry == null || entry.literals() != null
                ? null
                : fetched.get(entry.values().pages().get(page));
        if (entry == null || stored == null) {
            return null;
        }
        TypeConversion conversion = entry.conversionTo(column.type());
        return conversion.keepsPages()
                ? new PageSearch(
                        conversion.from(), stored, dictionary(entry.values(), new PageDecoder(conversion.from())))
                : null;
    }

    /** A few rows of a page, as a page of their own. */
    Filter.Page picked(int page, int[] rows) {
        return new Filter.Page() {
            @Override
            public ColumnVector values(Column column) {
                PageSearch search = search(column, page);
                return search == null ? page(page).values(column).select(rows) : search.pick(rows);
            }

            @Override
            public ColumnVector keys(Column column, ValueOrder order) {
                return order.keys(values(column));
            }
        };
    }

    private static ColumnVector filled(Column column, int rows) {
        ColumnVector values = new ColumnVector(rows, column.type().heldAsBytes());
        Object initial = column.initialValue();
        for (int row = 0; initial != null && row < rows; row++) {
            values.set(row, initial);
        }
        return values;
    }

    /** Statements from before and after a change of type share the cache. */
    private static String form(TypeConversion conversion) {
        return conversion.changesNothing()
                ? ""
                : " as " + conversion.to().declared() + " " + conversion.to().collationName();
    }

    private ColumnVector derived(FileIndex.ColumnEntry entry, int page, String form, Supplier<ColumnVector> make) {
        ArchiveCache.EntryId key = file.key(entry.values().pages().get(page), form);
        ColumnVector cached = cache.get(key, ColumnVector.class);
        return cached != null ? cached : sparse ? make.get() : cache.put(key, make.get());
    }

    private ColumnVector stored(FileIndex.ColumnEntry entry, ColumnType type, int page) {
        ColumnVector values = decode(entry.values(), page, new PageDecoder(type));
        return entry.literals() == null
                ? values
                : PageDecoder.withLiterals(values, decode(entry.literals(), page, PageDecoder.ofLiterals()));
    }

    private @Nullable ColumnVector dictionary(FileIndex.Chunks chunks, PageDecoder decoder) {
        Extent extent = chunks.dictionaries().get(group);
        return extent == null ? null : decode(extent, true, stored -> decoder.all(stored, null));
    }

    private ColumnVector decode(FileIndex.Chunks chunks, int page, PageDecoder decoder) {
        return decode(chunks.pages().get(page), !sparse, stored -> decoder.all(stored, dictionary(chunks, decoder)));
    }

    private ColumnVector decode(Extent extent, boolean keep, Function<StoredPage, ColumnVector> decoder) {
        ColumnVector values = decoded.get(extent);
        if (values == null) {
            EventLoopBudget.requireLittleTime();
            values = decoder.apply(requireNonNull(fetched.remove(extent)));
            use(0, (long) values.ownHeapBytes() - extent.length());

            if (keep) {
                cache.put(file.key(extent, ""), values);
            }
            decoded.put(extent, values);
        }
        return values;
    }
}
