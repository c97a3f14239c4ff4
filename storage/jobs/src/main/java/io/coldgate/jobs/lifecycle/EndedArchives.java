package io.coldgate.jobs.lifecycle;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.CatalogTables;
import io.coldgate.archive.catalog.Manifest;
import io.coldgate.archive.catalog.TableCatalog;
import io.coldgate.archive.shard.Shard;
import io.coldgate.archive.shard.TableFolder;
import io.coldgate.archive.store.ObjectKeys;
import io.coldgate.core.json.Json;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.table.TableName;
import io.coldgate.jobs.ownership.Ownership;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The folders of tables that were dropped, truncated or fully restored, which older backups still read. The record of
 * each moves from the catalog to its manifest, so that a schema's catalog can be dropped.
 */
public final class EndedArchives {
    private static final int DELETE_ROWS = 10_000;

    /** A folder that no live table has. */
    public record Ended(ArchivedTable table, Manifest manifest) {}

    private final Shard shard;
    private final DbConnection db;
    private final TableCatalog catalog;

    public EndedArchives(Shard shard, DbConnection db) {
        this.shard = shard;
        this.db = db;
        this.catalog = new TableCatalog(db, shard.name());
    }

    /** The names of the tables that have an archive of this database's, live or ended. */
    public static List<TableName> allNames(Shard shard) {
        String owner = shard.owner();
        try (DbConnection db = shard.server().connect()) {
            EndedArchives archives = new EndedArchives(shard, db);
            return Stream.of(
                            archives.catalog.all().stream(),
                            archives.catalog.dropped().stream().map(TableCatalog.Dropped::table),
                            archives.everywhere()
                                    .filter(ended -> ended.manifest().owner().equals(owner))
                                    .map(Ended::table))
                    .flatMap(Function.identity())
                    .map(ArchivedTable::name)
                    .distinct()
                    .toList();
        }
    }

    /** Makes this database the owner of the chosen ended archives, and returns their tables' names. A lost one has not ended. */
    public static List<TableName> adopt(Shard shard, Predicate<TableName> chosen) {
        String owner = shard.owner();
        try (DbConnection db = shard.server().connect()) {
            List<Ended> foreign = new EndedArchives(shard, db)
                    .everywhere()
                    .filter(ended -> chosen.test(ended.table().name())
                            && !ended.manifest().owner().equals(owner))
                    .filter(ended ->
                            LostArchive.of(shard, db, ended.table().name()).isEmpty())
                    .toList();
            foreign.forEach(ended -> ended.manifest().withOwner(owner).write(shard.store(), ended.table()));
            return foreign.stream().map(ended -> ended.table().name()).toList();
        }
    }

    private Stream<Ended> everywhere() {
        String root = ObjectKeys.segment(shard.name()) + "/";
        return shard.store().folders(root).stream().flatMap(schema -> in(root + schema + "/", name -> false).stream());
    }

    /** @param needed the names for which a manifest that cannot be read is an error */
    private List<Ended> in(String schemaFolder, Predicate<TableName> needed) {
        Set<String> live = catalog.all().stream().map(ArchivedTable::prefix).collect(Collectors.toSet());
        List<Ended> found = new ArrayList<>();
        for (String folder : shard.store().folders(schemaFolder)) {
            String prefix = schemaFolder + folder + "/";
            try {
                if (!live.contains(prefix)) {
                    Manifest.read(shard.store(), prefix + Manifest.NAME)
                            .map(manifest -> new Ended(manifest.describe(shard.name(), folder), manifest))
                            .filter(ended -> ended.table().prefix().equals(prefix))
                            .ifPresent(found::add);
                }
            } catch (Json.Unreadable e) {
                if (needed.test(LostArchive.namedFor(schemaFolder, folder))) {
                    throw e;
                }
            }
        }
        return found;
    }

    /** Whoever owns them. The caller holds the name's job lock. */
    public List<Ended> named(TableName name) {
        handOver(name);
        return in(shard.folder(name.schema()), name::equals).stream()
                .filter(ended -> ended.table().name().equals(name))
                .toList();
    }

    /**
     * Those of the schema's other names that could be this table's, from before a rename: they have its key, and it has
     * most of their columns. Nothing records the renaming of a table that has no live archive.
     */
    public List<Ended> resembling(TableLayout table) {
        Function<TableLayout, List<String>> key = layout -> layout.key().stream()
                .map(column -> column.name().toLowerCase(Locale.ROOT))
                .toList();
        return in(shard.folder(table.name().schema()), name -> true).stream()
                .filter(ended -> {
                    TableLayout other = ended.table().layout();
                    long shared = other.columns().stream()
                            .filter(column -> table.column(column.name()) != null)
                            .count();
                    return !other.name().equals(table.name())
                            && key.apply(other).equals(key.apply(table))
                            && 2 * shared > other.columns().size();
                })
                .toList();
    }

    /** Records the end of this name's dropped archives in their manifests, and takes them out of the catalog. */
    void handOver(TableName name) {
        for (TableCatalog.Dropped dropped : catalog.dropped()) {
            ArchivedTable table = dropped.table();
            if (!table.name().equals(name)) {
                continue;
            }
            Manifest stored = Manifest.read(shard.store(), table).orElseThrow(() -> Ownership.notInStore(shard, table));
            if (stored.ended() == 0) {
                // A clone that drops its copy of a table ends nothing for the owner. It keeps the entry, or the archive
                // would seem lost.
                if (!stored.owner().equals(shard.owner())) {
                    continue;
                }
                long ended =
                        db.number("SELECT UNIX_TIMESTAMP()") - dropped.age().toSeconds();
                Manifest.current(db, table, shard.owner()).endedAt(ended).write(shard.store(), table);
            }
            for (String part : CatalogTables.OF_EACH_TABLE) {
                String delete = "DELETE FROM " + table.catalog(part) + " WHERE table_id = " + table.id() + " LIMIT "
                        + DELETE_ROWS;
                long deleted;
                do {
                    deleted = db.update(delete);
                } while (deleted == DELETE_ROWS);
            }
        }
    }

    /** A folder that the catalog merely lacks is kept: the catalog may have been lost, and the files be the only copy. */
    public SweepResult sweep(TableName name, Duration grace) {
        SweepResult total = SweepResult.NOTHING;
        for (Ended ended : named(name)) {
            if (ended.manifest().ended() == 0 || !ended.manifest().owner().equals(shard.owner())) {
                continue;
            }
            TableFolder folder = TableFolder.list(shard.store(), ended.table());
            Set<String> names = folder.sizes().keySet();
            boolean due =
                    db.number("SELECT UNIX_TIMESTAMP()") - ended.manifest().ended() >= grace.toSeconds();
            if (due) {
                names.forEach(folder::delete);
                removeManifest(ended, folder);
            }
            total = total.plus(SweepResult.of(folder.sizes(), names, due ? names : Set.of()));
        }
        return total;
    }

    /** While the bucket keeps old versions of the files, an empty manifest stays, so that an erasure still finds them. */
    private void removeManifest(Ended ended, TableFolder folder) {
        if (folder.withOldVersions().stream().allMatch(Manifest.NAME::equals)) {
            shard.store().delete(ended.table().key(Manifest.NAME));
            shard.store().deleteOldVersions(ended.table().key(Manifest.NAME));
        } else if (!ended.manifest().files().isEmpty()) {
            ended.manifest().withFiles(List.of()).write(shard.store(), ended.table());
        }
    }
}
