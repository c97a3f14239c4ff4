package io.coldgate.archive.scan;

import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.store.ObjectStore;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Remembers the files that a scan has found missing or damaged, until they are found intact again. */
public final class DamagedFiles {
    private final Map<String, Map<String, ArchiveFile>> byFolder = new ConcurrentHashMap<>();

    void add(ArchivedTable table, ArchiveFile file) {
        byFolder.computeIfAbsent(table.prefix(), unused -> new ConcurrentHashMap<>())
                .put(file.name(), file);
    }

    public boolean anyOf(ArchivedTable table) {
        return !byFolder.getOrDefault(table.prefix(), Map.of()).isEmpty();
    }

    /**
     * Reads the table's damaged files again, and throws {@link DamagedFileException} for the first that still is.
     *
     * @param needed the names of the files that the table has now
     */
    public void requireIntact(ObjectStore store, ArchivedTable table, Set<String> needed) {
        Map<String, ArchiveFile> files = byFolder.getOrDefault(table.prefix(), Map.of());
        for (ArchiveFile file : List.copyOf(files.values())) {
            if (needed.contains(file.name())) {
                StoredFile.follow(store, table, file);
            }
            files.remove(file.name());
        }
    }
}
