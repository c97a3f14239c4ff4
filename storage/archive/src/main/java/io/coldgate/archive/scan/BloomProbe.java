package io.coldgate.archive.scan;

import io.coldgate.archive.cache.ArchiveCache;
import io.coldgate.archive.parquet.BloomFilters;
import io.coldgate.archive.parquet.Extent;
import io.coldgate.archive.parquet.FileIndex;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.TypeConversion;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Asks a file's bloom filters which pages certainly hold no row that matches a filter. */
final class BloomProbe {

    private final OpenFile file;
    private final FileIndex index;
    private final TableLayout layout;

    BloomProbe(OpenFile file, TableLayout layout) {
        this.file = file;
        this.index = file.index();
        this.layout = layout;
    }

    /** Clears the pages that cannot match. */
    void retain(Filter filter, BitSet pages) {
        if (filter instanceof Filter.Or or) {
            BitSet any = new BitSet();
            for (Filter part : or.parts()) {
                BitSet some = (BitSet) pages.clone();
                retain(part, some);
                any.or(some);
            }
            pages.and(any);
            return;
        }
        for (FileIndex.BloomEntry bloom : index.blooms()) {
            long[] hashes = pages.isEmpty() ? null : hashes(bloom, filter);
            if (hashes != null) {
                probe(bloom, hashes, pages);
            }
        }
        if (filter instanceof Filter.And and) {
            for (Filter part : and.parts()) {
                if (part instanceof Filter.Or) {
                    retain(part, pages);
                }
            }
        }
    }

    /** The hashes of all the keys that a matching row could have, or null if the filter does not fix them. */
    private long @Nullable [] hashes(FileIndex.BloomEntry bloom, Filter filter) {
        List<Column> columns = new ArrayList<>();
        List<Collection<Object>> keys = new ArrayList<>();
        for (int i = 0; i < bloom.columns().size(); i++) {
            Column column = layout.column(bloom.columns().get(i));
            Filter.In pin = column == null ? null : filter.pinning(column);
            FileIndex.ColumnEntry entry = pin == null ? null : index.entry(pin.column());
            if (pin == null || entry == null) {
                return null;
            }
            ColumnType today = pin.column().type();
            ColumnType stored = entry.conversionTo(today).from();
            boolean numbers = today.isExactNumber() && stored.isExactNumber();
            if (!numbers && !pin.order().name().equals(bloom.orders().get(i))) {
                return null;
            }
            // A number is hashed as the file stored it, and one that its old type could not hold is not there.
            TypeConversion back = new TypeConversion(today, stored);
            keys.add(
                    numbers && !back.changesNothing()
                            ? pin.valuesByKey().keySet().stream()
                                    .flatMap(key -> Stream.ofNullable(back.exact(key)))
                                    .toList()
                            : pin.valuesByKey().keySet());
            columns.add(new Column(pin.column().id(), i, entry.name(), stored, true, false));
        }
        return BloomFilters.combinations(columns, keys);
    }

    private void probe(FileIndex.BloomEntry bloom, long[] hashes, BitSet pages) {
        byte[][] filters = new byte[index.groupCount()][];
        List<Extent> missing = new ArrayList<>();
        int size = index.groupPages();
        for (int page = pages.nextSetBit(0); page >= 0; page = pages.nextSetBit((page / size + 1) * size)) {
            byte[] bits = file.cache().get(key(bloom.groups().get(page / size)), byte[].class);
            if (bits == null) {
                missing.add(bloom.groups().get(page / size));
            } else {
                filters[page / size] = bits;
            }
        }
        if (!missing.isEmpty()) {
            file.source()
                    .read(missing)
                    .forEach((extent, bits) -> filters[bloom.groups().indexOf(extent)] =
                            file.cache().put(key(extent), bits));
        }
        for (int page = pages.nextSetBit(0); page >= 0; page = pages.nextSetBit((page / size + 1) * size)) {
            byte[] bits = filters[page / size];
            int first = page / size * size;
            int count = Math.min(size, index.pageCount() - first);
            int own = bits.length - count * bloom.pageBytes();
            if (!BloomFilters.mayHoldAny(bits, 0, own, hashes)) {
                pages.clear(first, first + count);
                continue;
            }
            for (int i = 0; bloom.pageBytes() > 0 && i < count; i++) {
                if (!BloomFilters.mayHoldAny(bits, own + i * bloom.pageBytes(), bloom.pageBytes(), hashes)) {
                    pages.clear(first + i);
                }
            }
        }
    }

    private ArchiveCache.EntryId key(Extent extent) {
        return file.key(extent, "");
    }
}
