package io.coldgate.archive.keyindex;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.type.TypeReference;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.CatalogTables;
import io.coldgate.core.json.Json;
import io.coldgate.core.mysql.DbConnection;
import java.util.Collection;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * The rows of one table's key index. A segment's description is written after its buckets and deleted before them, and
 * a reader that misses a bucket goes by the files' own bloom filters.
 */
final class KeyCatalog {
    private static final int STATEMENT_CHARS = 512 << 10;

    /** Names a bucket. */
    record BucketId(long segment, int bucket) {}

    private final DbConnection db;
    private final ArchivedTable table;
    private final String from;

    KeyCatalog(DbConnection db, ArchivedTable table) {
        this.db = db;
        this.table = table;
        this.from = " FROM " + table.catalog(CatalogTables.KEYS) + " WHERE table_id = " + table.id();
    }

    /** Descriptions are the buckets of segment 0, numbered by the segment that they describe. */
    List<Long> ids() {
        return db.list("SELECT bucket" + from + " AND segment = 0 ORDER BY bucket", row -> row.getLong(1));
    }

    List<KeySegment> segments() {
        return db.list(
                "SELECT content" + from + " AND segment = 0 ORDER BY bucket",
                row -> Json.read(row.getBytes(1), new TypeReference<KeySegment>() {}, "the key index in the catalog"));
    }

    /** @param run how many buckets to fetch around each */
    Map<BucketId, byte[]> buckets(Collection<BucketId> places, int run) {
        Map<BucketId, byte[]> found = new HashMap<>();
        db.stream(
                places.stream()
                        .map(place -> "segment = " + place.segment() + " AND bucket BETWEEN "
                                + place.bucket() / run * run + " AND " + (place.bucket() / run * run + run - 1))
                        .collect(joining(" OR ", "SELECT segment, bucket, content" + from + " AND (", ")")),
                row -> found.put(new BucketId(row.getLong(1), row.getInt(2)), row.getBytes(3)));
        return found;
    }

    void add(KeySegment segment, long[] entries, int count) {
        StringBuilder rows = new StringBuilder();
        AtomicInteger bucket = new AtomicInteger();
        segment.encode(entries, count, content -> {
            append(rows, segment.id(), bucket.getAndIncrement(), content);
            if (rows.length() > STATEMENT_CHARS) {
                insert(rows);
            }
        });
        append(rows, 0, segment.id(), Json.bytes(segment));
        insert(rows);
    }

    private void append(StringBuilder rows, long segment, long bucket, byte[] content) {
        rows.append(rows.isEmpty() ? "(" : ",(")
                .append(table.id() + "," + segment + "," + bucket + ",x'")
                .append(HexFormat.of().formatHex(content))
                .append("')");
    }

    private void insert(StringBuilder rows) {
        db.update("INSERT INTO " + table.catalog(CatalogTables.KEYS) + " VALUES " + rows);
        rows.setLength(0);
    }

    /** Deletes every other segment, and what a killed job left of one. */
    void keepOnly(Set<Long> ids) {
        for (long id : db.list("SELECT DISTINCT segment" + from + " AND segment > 0", row -> row.getLong(1))) {
            if (!ids.contains(id)) {
                db.update("DELETE" + from + " AND segment = 0 AND bucket = " + id);
                db.update("DELETE" + from + " AND segment = " + id);
            }
        }
    }
}
