package io.coldgate.archive.keyindex;

import io.coldgate.archive.cache.ArchiveCache;
import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.FileFinder;
import io.coldgate.archive.parquet.BloomFilters;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.mysql.Server;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableLayout;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Tells which files may hold a key whose values are scattered over all of them, so that a look-up need not ask each one's
 * bloom filters. A file that no segment covers may hold any key.
 */
public final class KeyIndex {
    /** With fewer files than this, asking their own bloom filters is as cheap. */
    static final int MIN_FILES = 4;

    private static final int MAX_BUCKETS = 4000;

    /** A look-up of one key fetches this many neighbouring buckets, which cost the server hardly more than one, while the cache has room. */
    private static final int RUN_BUCKETS = 16;

    private final Server server;
    private final ArchiveCache cache;
    private volatile List<KeySegment> segments = List.of();

    public KeyIndex(Server server, ArchiveCache cache) {
        this.server = server;
        this.cache = cache;
    }

    /** Loads any new segments. Old ones stay correct for as long as their buckets can be read. */
    public void keepUp(DbConnection db, ArchivedTable table) {
        KeyCatalog catalog = new KeyCatalog(db, table);
        if (!catalog.ids().equals(segments.stream().map(KeySegment::id).toList())) {
            segments = catalog.segments();
        }
    }

    /** Leaves out the files that certainly have none of the keys that a filter fixes. */
    public FileFinder.Found narrow(ArchivedTable table, FileFinder.Found found, Filter filter) {
        if (found.files().size() < MIN_FILES || segments.isEmpty()) {
            return found;
        }
        Set<Long> possible = new HashSet<>();
        found.files().forEach(file -> possible.add(file.contentHash()));
        Map<KeySegment, long[]> asked = new HashMap<>();
        for (KeySegment segment : segments) {
            long[] hashes = coversAny(segment, possible) ? hashes(segment, table.layout(), filter) : null;
            if (hashes != null) {
                asked.put(segment, hashes);
            }
        }
        Map<KeyCatalog.BucketId, byte[]> buckets = buckets(table, asked);
        asked.forEach((segment, hashes) -> {
            Set<Long> holders = new HashSet<>();
            for (long hash : hashes) {
                byte[] bucket = buckets.get(new KeyCatalog.BucketId(segment.id(), segment.bucketOf(hash)));
                if (bucket == null) {
                    return;
                }
                segment.find(bucket, hash, holders::add);
            }
            for (long file : segment.files()) {
                if (!holders.contains(file)) {
                    possible.remove(file);
                }
            }
        });
        List<ArchiveFile> files = new ArrayList<>(found.files());
        files.removeIf(file -> !possible.contains(file.contentHash()));
        return new FileFinder.Found(files, found.outOfRange(), found.files().size() - files.size());
    }

    private static boolean coversAny(KeySegment segment, Set<Long> files) {
        for (long file : segment.files()) {
            if (files.contains(file)) {
                return true;
            }
        }
        return false;
    }

    /** Null if the filter does not fix the segment's columns, or they have changed since it was made. */
    private static long @Nullable [] hashes(KeySegment segment, TableLayout layout, Filter filter) {
        List<Column> columns = new ArrayList<>();
        List<Collection<Object>> keys = new ArrayList<>();
        for (int id : segment.columns()) {
            Column column = layout.column(id);
            Filter.In pin = column == null ? null : filter.pinning(column);
            if (pin == null
                    || !KeySegment.form(pin.column(), pin.order())
                            .equals(segment.forms().get(columns.size()))) {
                return null;
            }
            columns.add(pin.column());
            keys.add(pin.valuesByKey().keySet());
        }
        return BloomFilters.combinations(columns, keys);
    }

    private Map<KeyCatalog.BucketId, byte[]> buckets(ArchivedTable table, Map<KeySegment, long[]> asked) {
        Map<KeyCatalog.BucketId, byte[]> buckets = new HashMap<>();
        Set<KeyCatalog.BucketId> missing = new HashSet<>();
        String name = table.prefix();
        Function<KeyCatalog.BucketId, ArchiveCache.EntryId> key =
                place -> new ArchiveCache.EntryId(name, place.segment() << Integer.SIZE | place.bucket(), "keys");
        asked.forEach((segment, hashes) -> {
            for (long hash : hashes) {
                KeyCatalog.BucketId place = new KeyCatalog.BucketId(segment.id(), segment.bucketOf(hash));
                byte[] cached = cache.get(key.apply(place), byte[].class);
                if (cached != null) {
                    buckets.put(place, cached);
                } else {
                    missing.add(place);
                }
            }
        });
        if (!missing.isEmpty()) {
            int run = missing.size() <= asked.size() && cache.hasRoom() ? RUN_BUCKETS : 1;
            server.call(db -> new KeyCatalog(db, table)
                            .buckets(missing.stream().limit(MAX_BUCKETS).toList(), run))
                    .forEach((place, content) ->
                            buckets.put(place, cache.put(key.apply(place), KeySegment.padded(content))));
        }
        return buckets;
    }
}
