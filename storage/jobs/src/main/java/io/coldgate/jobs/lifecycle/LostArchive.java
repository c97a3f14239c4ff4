package io.coldgate.jobs.lifecycle;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.CatalogRepair;
import io.coldgate.archive.catalog.Manifest;
import io.coldgate.archive.catalog.TableCatalog;
import io.coldgate.archive.shard.Shard;
import io.coldgate.archive.store.ObjectKeys;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.json.Json;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.TableName;
import io.coldgate.core.value.RowHasher;
import io.coldgate.jobs.coordination.CatalogLock;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** A folder that may hold the only copy of a table's rows, and that the database's catalog does not know. */
public record LostArchive(ArchivedTable table, Manifest manifest) {
    /** What users are told while a table is in this state. */
    public static String problem(TableName name) {
        return "the store has archived rows of " + name
                + " that this database's catalog does not know; run `coldgate rebuild " + name
                + "`, or `coldgate adopt " + name
                + " --discard-archive` if they are another database's or the table is complete without them";
    }

    /** The tables of every schema that have rows in the store, by key prefix, leaving out the known prefixes. */
    public static Map<String, TableName> besides(Shard shard, Set<String> known) {
        String root = ObjectKeys.segment(shard.name()) + "/";
        Map<String, TableName> found = new TreeMap<>();
        shard.store().folders(root).forEach(schema -> found.putAll(in(shard, root + schema + "/", known)));
        return found;
    }

    private static Map<String, TableName> in(Shard shard, String schemaFolder, Set<String> known) {
        Map<String, TableName> found = new TreeMap<>();
        for (String folder : shard.store().folders(schemaFolder)) {
            String prefix = schemaFolder + folder + "/";
            if (!known.contains(prefix)) {
                tableWithRows(shard, schemaFolder, folder)
                        .filter(name -> shard.folder(name.schema()).equals(schemaFolder))
                        .ifPresent(name -> found.put(prefix, name));
            }
        }
        return found;
    }

    /** A manifest that cannot be read counts against the table that its folder is named for, and no other. */
    private static Optional<TableName> tableWithRows(Shard shard, String schemaFolder, String folder) {
        try {
            return Manifest.head(shard.store(), schemaFolder + folder + "/")
                    .filter(Manifest.Head::hasRows)
                    .map(Manifest.Head::table);
        } catch (Json.Unreadable e) {
            return Optional.of(namedFor(schemaFolder, folder));
        }
    }

    static TableName namedFor(String schemaFolder, String folder) {
        return new TableName(
                ObjectKeys.name(schemaFolder.substring(schemaFolder.indexOf('/') + 1)),
                ObjectKeys.name(folder.replaceFirst("-\\p{XDigit}+$", "")));
    }

    /** A folder's name ends with its table's id. */
    private static ArchivedTable describe(Shard shard, String folder, Manifest manifest) {
        String hex = folder.substring(folder.lastIndexOf('-') + 1);
        long id = hex.matches("[0-7]?\\p{XDigit}{1,15}")
                ? Long.parseLong(hex, 16)
                : RowHasher.hashBytes(folder.getBytes(UTF_8)) >>> 1;
        return new ArchivedTable(
                shard.name(),
                id,
                folder,
                manifest.describe(shard.name(), folder).layout(),
                true,
                0,
                manifest.lastColumnId(),
                null);
    }

    /**
     * The lost archives of one name, the latest first. If the catalog has an archive for the table, none is lost: any
     * other folder was made after the backup that the database was restored from.
     */
    public static List<LostArchive> of(Shard shard, DbConnection db, TableName name) {
        TableCatalog catalog = new TableCatalog(db, shard.name());
        List<ArchivedTable> live = catalog.inSchema(name.schema());
        if (live.stream().anyMatch(table -> table.name().equals(name))) {
            return List.of();
        }
        Set<String> known = new HashSet<>(catalog.endedIn(name.schema()));
        live.forEach(table -> known.add(table.prefix()));
        String schemaFolder = shard.folder(name.schema());
        return in(shard, schemaFolder, known).entrySet().stream()
                .filter(found -> found.getValue().equals(name))
                .map(Map.Entry::getKey)
                .flatMap(prefix -> Manifest.read(shard.store(), prefix + Manifest.NAME)
                        .map(manifest -> new LostArchive(
                                describe(shard, prefix.substring(schemaFolder.length(), prefix.length() - 1), manifest),
                                manifest))
                        .stream())
                .sorted(Comparator.comparingLong(lost -> -lost.manifest.completeTo()))
                .toList();
    }

    public static void requireNone(Shard shard, DbConnection db, TableName name) {
        if (!of(shard, db, name).isEmpty()) {
            throw new ColdgateException(problem(name));
        }
    }

    /** Ends the archive for its owner. Any other database only notes in its own catalog that it has no use for it. */
    public void discard(Shard shard, DbConnection db) {
        if (manifest.owner().equals(shard.owner())) {
            manifest.endedAt(db.number("SELECT UNIX_TIMESTAMP()")).write(shard.store(), table);
            return;
        }
        CatalogRepair repair = new CatalogRepair(db, shard.name(), table.name().schema());
        CatalogLock.holding(shard, table.name().schema(), () -> {
            repair.createTables();
            repair.clear(table);
            repair.publishEnded(table);
        });
    }
}
