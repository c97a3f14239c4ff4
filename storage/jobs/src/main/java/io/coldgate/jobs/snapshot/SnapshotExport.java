package io.coldgate.jobs.snapshot;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.coldgate.archive.store.ObjectStore;
import io.coldgate.archive.store.StoreLocation;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.error.ConfigurationException;
import io.coldgate.core.json.Json;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.table.TableName;
import io.coldgate.core.value.RowHasher;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/** A finished RDS or Aurora snapshot export: what its JSON files say, and where each table's Parquet is. */
public final class SnapshotExport implements AutoCloseable {
    /** A Parquet file, named by its key below the export's folder. */
    public record Part(
            @JsonProperty("name") String name,
            @JsonProperty("bytes") long bytes) {}

    private static final ObjectMapper JSON = new ObjectMapper();
    private static final DateTimeFormatter TIME = DateTimeFormatter.ofPattern("MMM d, yyyy[,] h:mm:ss a", Locale.US);
    private static final String MARKER = "_SUCCESS";
    private static final String COMPLETE = "COMPLETE";
    private static final int MAX_JSON_BYTES = 32 << 20;
    private static final int NAMES_SHOWN = 5;

    private final StoreLocation location;
    private final ObjectStore store;
    private final JsonNode info;
    private final Instant snapshot;
    private final Map<String, List<JsonNode>> tables = new TreeMap<>();

    private SnapshotExport(StoreLocation location, ObjectStore store, Map<String, Long> objects, String infoName) {
        this.location = location;
        this.store = store;
        this.info = json(infoName, objects);
        if (!info.path("status").asText().equals(COMPLETE)) {
            throw new ExportException(this + " is not finished: " + infoName + " has status '"
                    + info.path("status").asText() + "'; wait for the task, or export again");
        }
        try {
            // The file names no zone. Newer Java puts a narrow space before AM.
            snapshot = LocalDateTime.parse(info.path("snapshotTime").asText().replace('\u202f', ' '), TIME)
                    .toInstant(ZoneOffset.UTC);
        } catch (DateTimeParseException e) {
            throw new ExportException(store.locate(infoName)
                    + " has no snapshotTime such as 'Sep 10, 2020 6:50:05 AM'; use the file as RDS wrote it");
        }
        for (String name : named("export_tables_info_", objects)) {
            json(name, objects)
                    .path("perTableStatus")
                    .forEach(
                            entry -> tables.computeIfAbsent(entry.path("target").asText(), unused -> new ArrayList<>())
                                    .add(entry));
        }
        if (tables.isEmpty()) {
            throw new ExportException(
                    this + " has no export_tables_info_*.json that lists a table; copy the whole export");
        }
    }

    /** Opens the export that is in this folder, or alone in a folder below it. */
    public static SnapshotExport open(StoreLocation location) {
        ObjectStore store = location.open();
        boolean kept = false;
        try {
            Map<String, Long> objects = topOf(location, store);
            List<String> infos = named("export_info_", objects);
            if (infos.isEmpty()) {
                return open(location.child(onlyExportBelow(location, store, objects)));
            }
            if (infos.size() > 1) {
                throw new ExportException(
                        location + " mixes several exports (" + some(infos) + "); give each a folder of its own");
            }
            SnapshotExport export = new SnapshotExport(location, store, objects, infos.get(0));
            kept = true;
            return export;
        } finally {
            if (!kept) {
                store.close();
            }
        }
    }

    /** The folders in this one. Empty if an export lies directly in it. */
    static Optional<List<String>> foldersUnlessAt(StoreLocation location) {
        try (ObjectStore store = location.open()) {
            return named("export_info_", topOf(location, store)).isEmpty()
                    ? Optional.of(store.folders(""))
                    : Optional.empty();
        }
    }

    private static Map<String, Long> topOf(StoreLocation location, ObjectStore store) {
        if (location.bucket() == null && !Files.isDirectory(Path.of(location.path()))) {
            throw new ConfigurationException(location + " is not a folder; name the one that holds export_info_*.json");
        }
        try {
            return store.list("");
        } catch (ConfigurationException e) {
            throw new ConfigurationException(
                    "the bucket " + location.bucket() + " does not exist; correct the export's address");
        }
    }

    private static String onlyExportBelow(StoreLocation location, ObjectStore store, Map<String, Long> objects) {
        List<String> folders = store.folders("");
        List<String> exports = folders.stream()
                .filter(folder ->
                        !named("export_info_", store.list(folder + "/")).isEmpty())
                .toList();
        if (exports.size() > 1) {
            throw new ConfigurationException(
                    location + " holds several exports (" + some(exports) + "); name one of them");
        }
        if (exports.isEmpty()) {
            throw folders.isEmpty() && objects.isEmpty()
                    ? new ConfigurationException(
                            "there is nothing at " + location + "; name the folder that holds export_info_*.json")
                    : new ExportException(
                            location
                                    + " has no export_info_*.json, so it is an unfinished export or none; wait for the task, or name the folder that holds that file");
        }
        return exports.get(0);
    }

    private static List<String> named(String start, Map<String, Long> objects) {
        return objects.keySet().stream()
                .filter(name -> name.startsWith(start) && name.endsWith(".json"))
                .sorted()
                .toList();
    }

    private static String some(Collection<String> names) {
        return names.stream().limit(NAMES_SHOWN).collect(joining(", ")) + (names.size() > NAMES_SHOWN ? ", ..." : "");
    }

    private JsonNode json(String name, Map<String, Long> objects) {
        if (objects.getOrDefault(name, 0L) > MAX_JSON_BYTES) {
            throw new ExportException(store.locate(name) + " is larger than " + (MAX_JSON_BYTES >> 20)
                    + " MB; export fewer tables at a time");
        }
        try {
            return JSON.readTree(Objects.requireNonNullElse(store.get(name), new byte[0]));
        } catch (IOException e) {
            throw new ExportException(
                    store.locate(name) + " is not JSON (" + ColdgateException.reason(e) + "); copy it again");
        }
    }

    public StoreLocation location() {
        return location;
    }

    public ObjectStore store() {
        return store;
    }

    /** When the snapshot was taken, to the second. */
    public Instant snapshot() {
        return snapshot;
    }

    /** The same wherever the export is copied to. */
    public String id() {
        return HexFormat.of()
                .toHexDigits(RowHasher.hashBytes(Json.bytes(List.of(
                        info.path("exportTaskIdentifier").asText(),
                        info.path("sourceArn").asText(),
                        snapshot.getEpochSecond()))));
    }

    /** A table's files, in the order that they were written. Throws unless the export has all of it, with these columns. */
    public List<Part> partsOf(TableLayout layout) {
        String target = layout.name().schema() + "." + layout.name();
        ExportSchema.requireSame(
                this,
                layout,
                entryOf(layout.name(), target).path("schemaMetadata").path("originalTypeMappings"));
        tables.keySet().stream()
                .filter(other -> !other.equals(target) && inPath(other).equals(inPath(target)))
                .findFirst()
                .ifPresent(other -> {
                    throw new ExportException(
                            this + " keeps " + layout.name() + " and " + other + " in one folder; export them apart");
                });
        String folder =
                inPath(layout.name().schema()) + "/" + inPath(layout.name().toString()) + "/";
        Map<String, Boolean> marked = new TreeMap<>();
        List<Part> parts = new ArrayList<>();
        walk(folder, marked, parts);
        // The marker is in each batch's folder, or else once in the table's.
        boolean once = marked.getOrDefault(folder, false) && Collections.frequency(marked.values(), true) == 1;
        marked.forEach((name, has) -> {
            if (!has && !once) {
                throw new ExportException(store.locate(name + MARKER) + " is missing, so the export of " + layout.name()
                        + " is unfinished or partly copied; copy all of it, or export again");
            }
        });
        return parts;
    }

    private JsonNode entryOf(TableName table, String target) {
        List<JsonNode> entries = tables.get(target);
        if (entries == null) {
            throw new ExportException(
                    table + " is not in " + this + ", which has " + some(tables.keySet())
                            + "; RDS skips a table that has a space or one of ,;={}() in a column's name; name the tables to work on, or export again");
        }
        JsonNode entry = entries.stream()
                .filter(one -> one.has("schemaMetadata"))
                .findFirst()
                .orElse(entries.get(0));
        // Further entries may hold only a warning. Each that has a status must be complete.
        entries.stream()
                .filter(one -> one.equals(entry) || one.has("status"))
                .forEach(one -> requireComplete(table, one, entries));
        return entry;
    }

    private void requireComplete(TableName table, JsonNode entry, List<JsonNode> entries) {
        String status = entry.path("status").asText("");
        if (!status.equals(COMPLETE)) {
            String warning = entries.stream()
                    .filter(one -> one.has("warningMessage"))
                    .map(one -> " " + one.get("warningMessage"))
                    .collect(joining());
            throw new ExportException(this + " skipped " + table + ", or did not finish it (status '" + status + "'"
                    + warning + "); export it again, or use `coldgate archive`");
        }
        JsonNode partitions = entry.path("tableStatistics").path("partitioningInfo");
        long all = partitions.path("numberOfPartitions").asLong();
        long done = partitions.path("numberOfCompletedPartitions").asLong(all);
        if (done < all) {
            throw new ExportException(this + " finished only " + done + " of the " + all + " partitions of " + table
                    + "; export it again");
        }
    }

    private static String inPath(String name) {
        return name.replaceAll("[\\\\`\" ]", "_");
    }

    /** Notes for each folder that holds files, or nothing at all, whether it has a marker. */
    private void walk(String folder, Map<String, Boolean> marked, List<Part> parts) {
        Map<String, Long> objects = store.list(folder);
        List<String> files = visible(objects.keySet())
                .filter(name -> name.endsWith(".parquet"))
                .sorted()
                .toList();
        List<String> batches = visible(store.folders(folder))
                .sorted(Comparator.comparingInt(String::length).thenComparing(Comparator.naturalOrder()))
                .toList();
        if (!files.isEmpty() || batches.isEmpty() || objects.containsKey(MARKER)) {
            marked.put(folder, objects.containsKey(MARKER));
        }
        files.forEach(name -> parts.add(new Part(folder + name, requireNonNull(objects.get(name)))));
        batches.forEach(batch -> walk(folder + batch + "/", marked, parts));
    }

    /** Spark's own rule, which also passes over what a desktop leaves in a folder. */
    private static Stream<String> visible(Collection<String> names) {
        return names.stream().filter(name -> !name.isEmpty() && !name.startsWith(".") && !name.startsWith("_"));
    }

    @Override
    public String toString() {
        return "the export at " + location;
    }

    @Override
    public void close() {
        store.close();
    }
}
