package io.coldgate.archive.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.core.type.TypeReference;
import io.coldgate.archive.rowid.Bitmaps;
import io.coldgate.archive.rowid.RowIdSet;
import io.coldgate.archive.rowid.RowIds;
import io.coldgate.archive.store.DamagedFileException;
import io.coldgate.archive.store.ObjectStore;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.json.FormatVersion;
import io.coldgate.core.json.Json;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.table.TableName;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.Temporals;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The store's own description of a table's folder. It is a checkpoint of the catalog, names the one database that may
 * run jobs on the folder, and says when each unused object may be deleted. Times are seconds since 1970 by that
 * database's clock.
 *
 * @param owner the configured address of that database
 * @param moved whether rows may have left MySQL; a job says so here before it moves the first
 * @param key column ids
 * @param tenant a column id
 * @param tombstones by file id, each a Roaring bitmap of positions in its portable form
 * @param unused for each retired, abandoned or orphaned object, by name, when it was first known to be unused
 * @param completeTo the tombstones include every delete from before this moment
 * @param ended when the table was dropped, truncated or fully restored; 0 if it has not been
 */
public record Manifest(
        @JsonProperty("version") int version,
        @JsonProperty("owner") String owner,
        @JsonProperty("table") TableName table,
        @JsonProperty("moved") boolean moved,
        @JsonProperty("ended") long ended,
        @JsonProperty("columns") List<ColumnEntry> columns,
        @JsonProperty("lastColumnId") int lastColumnId,
        @JsonProperty("key") List<Integer> key,
        @JsonProperty("tenant") @Nullable Integer tenant,
        @JsonProperty("purgedTo") long purgedTo,
        @JsonProperty("epoch") long epoch,
        @JsonProperty("filesVersion") long filesVersion,
        @JsonProperty("files") List<ArchiveFile> files,
        @JsonProperty("tombstones") Map<Integer, byte[]> tombstones,
        @JsonProperty("completeTo") long completeTo,
        @JsonProperty("unused") Map<String, Long> unused) {
    public static final int VERSION = 1;
    public static final String NAME = "manifest.json";
    private static final int HEAD_BYTES = 2048;

    /** A column as the catalog has it. */
    public record ColumnEntry(
            @JsonProperty("id") int id,
            @JsonProperty("name") String name,
            @JsonProperty("type") String type,
            @JsonProperty("collation") @Nullable String collation,
            @JsonProperty("nullable") boolean nullable,
            @JsonProperty("invisible") boolean invisible,
            @JsonProperty("initial") @Nullable String initial) {
        static ColumnEntry of(Column c) {
            return new ColumnEntry(
                    c.id(),
                    c.name(),
                    c.type().declared(),
                    c.type().collation(),
                    c.nullable(),
                    c.invisible(),
                    c.initial());
        }

        Column at(int position) {
            return new Column(
                    id, position, name, ColumnType.parse(type, collation).orElseThrow(), nullable, invisible, initial);
        }
    }

    public static Optional<Manifest> read(ObjectStore store, ArchivedTable table) {
        return read(store, table.key(NAME));
    }

    public static Optional<Manifest> read(ObjectStore store, String key) {
        return Optional.ofNullable(store.get(key))
                .map(json -> parse(json, new TypeReference<Manifest>() {}, store.locate(key)));
    }

    private static <T> T parse(byte[] json, TypeReference<T> type, String location) {
        FormatVersion.require(VERSION, json, location);
        return Json.read(json, type, location);
    }

    /** The first manifest, written before the catalog knows the table. */
    public static void create(ObjectStore store, ArchivedTable table, String owner) {
        of(table, owner, GuardRow.ABSENT, List.of(), RowIdSet.EMPTY, 0).write(store, table);
    }

    /** Writes the catalog's current state to the manifest. */
    public static void checkpoint(ObjectStore store, DbConnection db, ArchivedTable table, String owner) {
        current(db, table, owner)
                .withUnused(read(store, table).map(Manifest::unused).orElse(Map.of()))
                .replace(store, table);
    }

    /** What the catalog says now, with nothing due for deletion. */
    public static Manifest current(DbConnection db, ArchivedTable table, String owner) {
        GuardCatalog guard = new GuardCatalog(db, table);
        return db.transaction(() -> {
            long now = db.number("SELECT UNIX_TIMESTAMP()");
            List<ArchiveFile> files = new FileCatalog(db, table).all();
            // A row that was deleted after its copy gets its tombstone only when the purge comes to it.
            long completeTo = new JobCatalog(db, table)
                    .open()
                    .filter(job -> job.state() == JobRecord.State.PURGING)
                    .map(job -> Math.min(now, job.cutoff().epochMicros() / Temporals.SECOND))
                    .orElse(now);
            return of(table, owner, guard.read(), files, guard.tombstones(), completeTo);
        });
    }

    private static Manifest of(
            ArchivedTable table,
            String owner,
            GuardRow guard,
            List<ArchiveFile> files,
            RowIdSet dead,
            long completeTo) {
        TableLayout layout = table.layout();
        return new Manifest(
                VERSION,
                owner,
                table.name(),
                guard.purgedTo() > 0 || files.stream().anyMatch(ArchiveFile::moving),
                0,
                layout.columns().stream().map(ColumnEntry::of).toList(),
                table.lastColumnId(),
                layout.key().stream().map(Column::id).toList(),
                layout.tenant() == null ? null : layout.tenant().id(),
                guard.purgedTo(),
                guard.epoch(),
                guard.filesVersion(),
                files,
                Bitmaps.encode(dead),
                completeTo,
                Map.of());
    }

    public void write(ObjectStore store, ArchivedTable archive) {
        store.put(archive.key(NAME), Json.bytes(this));
    }

    /** As {@link #write}, for a job during which another database may have adopted the archive. */
    public void replace(ObjectStore store, ArchivedTable archive) {
        head(store, archive.prefix()).ifPresent(stored -> stored.requireOwner(owner));
        write(store, archive);
    }

    public void requireOwner(String database) {
        new Head(version, owner, table, moved, ended).requireOwner(database);
    }

    public Manifest withUnused(Map<String, Long> since) {
        return with(owner, files, since, ended);
    }

    public Manifest withFiles(List<ArchiveFile> changed) {
        return with(owner, changed, unused, ended);
    }

    public Manifest withOwner(String changed) {
        return with(changed, files, unused, ended);
    }

    public Manifest endedAt(long time) {
        return with(owner, files, unused, time);
    }

    private Manifest with(String newOwner, List<ArchiveFile> newFiles, Map<String, Long> newUnused, long newEnded) {
        return new Manifest(
                version,
                newOwner,
                table,
                moved,
                newEnded,
                columns,
                lastColumnId,
                key,
                tenant,
                purgedTo,
                epoch,
                filesVersion,
                newFiles,
                tombstones,
                completeTo,
                new TreeMap<>(newUnused));
    }

    /** Describes the table in this folder from the manifest alone, for when no catalog has it any more. */
    public ArchivedTable describe(String shard, String folder) {
        Map<Integer, Column> byId = new LinkedHashMap<>();
        columns.forEach(column -> byId.put(column.id(), column.at(byId.size())));
        TableLayout layout = new TableLayout(
                table,
                List.copyOf(byId.values()),
                key.stream().<Column>map(id -> requireNonNull(byId.get(id))).toList(),
                tenant == null ? null : byId.get(tenant),
                List.of());
        return new ArchivedTable(shard, 0, folder, layout, false, 0);
    }

    /** The fields at the start of a manifest, before its columns. */
    public record Head(
            @JsonProperty("version") int version,
            @JsonProperty("owner") String owner,
            @JsonProperty("table") TableName table,
            @JsonProperty("moved") boolean moved,
            @JsonProperty("ended") long ended) {
        /** Whether the folder may hold rows that are not in MySQL. */
        public boolean hasRows() {
            return moved && ended == 0;
        }

        void requireOwner(String database) {
            if (!owner.equals(database)) {
                throw new ColdgateException("the archive of " + table + " belongs to the database at " + owner
                        + ", not " + database + "; if this one has taken its place, run `coldgate adopt`");
            }
        }
    }

    /** Reads only the manifest's start. */
    public static Optional<Head> head(ObjectStore store, String prefix) {
        String key = prefix + NAME;
        byte[] start;
        try {
            start = store.read(key, 0, HEAD_BYTES);
        } catch (DamagedFileException missingOrShorter) {
            start = store.get(key);
        }
        return Optional.ofNullable(start)
                .map(bytes -> new String(bytes, UTF_8)
                        .replaceFirst("(?s),\\s*\"columns\".*", "}")
                        .getBytes(UTF_8))
                .map(json -> parse(json, new TypeReference<Head>() {}, store.locate(key)));
    }

    public RowIdSet dead() {
        RowIdSet.Builder dead = new RowIdSet.Builder();
        tombstones.forEach((file, positions) ->
                Bitmaps.decode(positions).stream().forEach(position -> dead.add(RowIds.of(file, position))));
        return dead.build();
    }
}
