package io.coldgate.jobs.recover;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.CatalogTables;
import io.coldgate.archive.scan.DamagedFiles;
import io.coldgate.archive.shard.Shard;
import io.coldgate.archive.shard.TableFolder;
import io.coldgate.archive.store.DamagedFileException;
import io.coldgate.core.table.TableName;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * Finds the tables whose archived rows cannot all be read. It compares each table's folder with the catalog, and reads only
 * the files that a scan has failed on.
 */
public final class FileCheck {
    private FileCheck() {}

    /** What is wrong with each such table, and its remedy. Throws if the store or the server fails. */
    public static Map<TableName, String> problems(Shard shard, List<ArchivedTable> tables, DamagedFiles damaged) {
        Map<TableName, String> problems = new HashMap<>();
        tables.stream()
                .collect(Collectors.groupingBy(table -> table.name().schema()))
                .forEach((schema, ofSchema) -> {
                    Map<Long, Map<String, Long>> served = servedFiles(shard, schema);
                    Map<ArchivedTable, Map<String, String>> suspects = new HashMap<>();
                    for (ArchivedTable table : ofSchema) {
                        Map<String, Long> files = served.getOrDefault(table.id(), Map.of());
                        Map<String, String> unlike =
                                files.isEmpty() ? Map.of() : unlike(TableFolder.list(shard.store(), table), files);
                        if (!unlike.isEmpty()) {
                            suspects.put(table, unlike);
                        }
                        try {
                            damaged.requireIntact(shard.store(), table, files.keySet());
                        } catch (DamagedFileException e) {
                            problems.put(table.name(), String.valueOf(e.getMessage()));
                        }
                    }
                    // A job may have replaced and deleted a file since the catalog was read.
                    Map<Long, Map<String, Long>> stillServed = suspects.isEmpty() ? served : servedFiles(shard, schema);
                    suspects.forEach((table, files) -> {
                        files.keySet()
                                .retainAll(stillServed
                                        .getOrDefault(table.id(), Map.of())
                                        .keySet());
                        files.entrySet().stream()
                                .findFirst()
                                .ifPresent(first -> problems.put(
                                        table.name(),
                                        new DamagedFileException(
                                                                shard.store().locate(table.key(first.getKey())),
                                                                first.getValue())
                                                        .getMessage()
                                                + (files.size() > 1
                                                        ? "; `coldgate validate` lists all " + files.size()
                                                                + " such files"
                                                        : "")));
                    });
                });
        return problems;
    }

    /** What is wrong with each file that the folder lacks or has in another size. */
    private static Map<String, String> unlike(TableFolder folder, Map<String, Long> sizes) {
        Map<String, String> unlike = new TreeMap<>();
        sizes.forEach((name, bytes) -> {
            Long stored = folder.sizes().get(name);
            if (stored == null ? !folder.isForwarded(name) : !stored.equals(bytes)) {
                unlike.put(name, stored == null ? "is missing" : "is not what was written");
            }
        });
        return unlike;
    }

    /** By table id, the size of each file that holds the only copy of some rows. */
    private static Map<Long, Map<String, Long>> servedFiles(Shard shard, String schema) {
        return shard.server().call(db -> {
            CatalogTables.requireNoViews(db, schema);
            Map<Long, Map<String, Long>> files = new HashMap<>();
            db.stream(
                    "SELECT table_id, name, byte_count FROM " + CatalogTables.sql(schema, CatalogTables.FILES)
                            + " WHERE purge_mark > 0 AND state IN ('PURGING', 'PURGED')",
                    row -> files.computeIfAbsent(row.getLong(1), unused -> new HashMap<>())
                            .put(row.getString(2), row.getLong(3)));
            return files;
        });
    }
}
