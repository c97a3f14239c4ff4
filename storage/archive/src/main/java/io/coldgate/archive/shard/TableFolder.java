package io.coldgate.archive.shard;

import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.Manifest;
import io.coldgate.archive.scan.FileRedirect;
import io.coldgate.archive.store.ObjectStore;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;

/**
 * The objects in a table's folder that Coldgate wrote, apart from the manifest. Anyone else's are never touched.
 *
 * @param sizes by name
 */
public record TableFolder(ObjectStore store, ArchivedTable table, Map<String, Long> sizes) {
    private static final String FILE = "\\d{8,10}-\\p{XDigit}{16}\\.parquet";

    /** A folder store that was killed in mid-write leaves one of these. */
    private static final String PARTIAL = "\\.\\d+\\.partial";

    public static TableFolder list(ObjectStore store, ArchivedTable table) {
        Map<String, Long> sizes = new TreeMap<>(store.list(folderKey(table)));
        sizes.keySet().removeIf(name -> !isOurs(name));
        return new TableFolder(store, table, sizes);
    }

    /** Derives the folder from an object's key, so that it gets the same checks. */
    private static String folderKey(ArchivedTable table) {
        String manifest = table.key(Manifest.NAME);
        return manifest.substring(0, manifest.length() - Manifest.NAME.length());
    }

    private static boolean isOurs(String name) {
        return isFile(name) || isPartial(name) || name.matches(FILE + Pattern.quote(FileRedirect.SUFFIX));
    }

    public static boolean isFile(String name) {
        return name.matches(FILE);
    }

    public static boolean isPartial(String name) {
        return name.matches(PARTIAL);
    }

    public boolean isForwarded(String name) {
        return sizes.containsKey(name + FileRedirect.SUFFIX);
    }

    /** The names of the files that are in use, and of whatever an erasure has put in their place. */
    public Set<String> neededBy(List<ArchiveFile> files) {
        Set<String> needed = new HashSet<>();
        for (ArchiveFile file : files) {
            String name = file.inUse() ? file.name() : null;
            while (name != null && needed.add(name) && isForwarded(name)) {
                needed.add(name + FileRedirect.SUFFIX);
                name = FileRedirect.read(store, table, name)
                        .map(FileRedirect::target)
                        .map(FileRedirect.Target::name)
                        .orElse(null);
            }
        }
        return needed;
    }

    /** The names of the objects that are needed for the only copy of some rows, and are not there. */
    public Set<String> missing(List<ArchiveFile> files) {
        Set<String> names =
                neededBy(files.stream().filter(file -> file.purgeMark() > 0).toList());
        names.removeIf(name -> sizes.containsKey(name) || isForwarded(name));
        return names;
    }

    /** Includes the manifest. */
    public List<String> withOldVersions() {
        return store.withOldVersions(folderKey(table)).stream()
                .filter(name -> isOurs(name) || name.equals(Manifest.NAME))
                .toList();
    }

    public void delete(String name) {
        if (isOurs(name)) {
            store.delete(folderKey(table) + name);
        }
    }
}
