package io.coldgate.storage.catalog;

import com.fasterxml.jackson.core.type.TypeReference;
import io.coldgate.storage.ColdgateException;
import io.coldgate.storage.Json;
import io.coldgate.storage.mysql.Database;
import io.coldgate.storage.store.ObjectStore;
import io.coldgate.storage.table.Column;
import io.coldgate.storage.table.TableName;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The store's own description of a table's folder: a checkpoint of the catalog, and the name of the one database that
 * may run jobs on it.
 *
 * @param owner the configured address of that database
 * @param key column ids
 * @param tombstones by file id, each a Roaring bitmap of positions in its portable form
 */
public record Manifest(
        int version,
        String owner,
        TableName table,
        List<ColumnEntry> columns,
        int lastColumnId,
        List<Integer> key,
        long purgedTo,
        List<ArchiveFile> files,
        Map<Integer, byte[]> tombstones) {
    public static final int VERSION = 1;

    private static final String NAME = "manifest.json";

    /** A column as the catalog has it. */
    public record ColumnEntry(
            int id,
            String name,
            String type,
            @Nullable String collation,
            boolean nullable,
            boolean invisible,
            @Nullable String initial) {}

    public static Optional<Manifest> read(ObjectStore store, ArchivedTable table) {
        String location = store.locate(table.key(NAME));
        Optional<Manifest> found = Optional.ofNullable(store.get(table.key(NAME)))
                .map(json -> Json.read(json, new TypeReference<Manifest>() {}, location));
        if (found.isPresent() && found.get().version != VERSION) {
            throw new ColdgateException(location + " has format version " + found.get().version + "; upgrade Coldgate");
        }
        return found;
    }

    /** The first manifest, written before the catalog knows the table. */
    public static void create(ObjectStore store, ArchivedTable table, String owner) {
        store.put(table.key(NAME), Json.bytes(of(table, owner, 0, List.of(), Map.of())));
    }

    public static void checkpoint(ObjectStore store, Database db, ArchivedTable table, String owner) {
        FileCatalog catalog = new FileCatalog(db, table);
        Manifest manifest = db.transaction(() -> {
            Map<Integer, byte[]> tombstones = new TreeMap<>();
            RowSet dead = new GuardCatalog(db, table).tombstones();
            dead.files().forEach(fileId -> {
                org.roaringbitmap.RoaringBitmap positions = dead.positionsIn(fileId);
                ByteBuffer portable = ByteBuffer.allocate(positions.serializedSizeInBytes());
                positions.serialize(portable);
                tombstones.put(fileId, portable.array());
            });
            return of(table, owner, catalog.purgedTo(), catalog.all(), tombstones);
        });
        store.put(table.key(NAME), Json.bytes(manifest));
    }

    private static Manifest of(
            ArchivedTable table,
            String owner,
            long purgedTo,
            List<ArchiveFile> files,
            Map<Integer, byte[]> tombstones) {
        List<ColumnEntry> columns = table.layout().columns().stream()
                .map(c -> new ColumnEntry(
                        c.id(),
                        c.name(),
                        c.type().declared(),
                        c.type().collation(),
                        c.nullable(),
                        c.invisible(),
                        c.initial()))
                .toList();
        return new Manifest(
                VERSION,
                owner,
                table.name(),
                columns,
                table.lastColumnId(),
                table.layout().key().stream().map(Column::id).toList(),
                purgedTo,
                files,
                tombstones);
    }
}
