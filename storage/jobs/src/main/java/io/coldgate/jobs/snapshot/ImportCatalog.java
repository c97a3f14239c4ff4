package io.coldgate.jobs.snapshot;

import static io.coldgate.archive.catalog.CatalogTables.IMPORTS;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.core.type.TypeReference;
import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.CatalogTables;
import io.coldgate.archive.catalog.JobRecord;
import io.coldgate.core.json.Json;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.mysql.Sql;
import java.time.ZoneOffset;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiFunction;

/**
 * Records which files of which exports a table has imported. An import goes in rounds, and each is recorded when its
 * files are in the store: a line for the round, one for each file that it read, and one for each that it wrote and that
 * is not visible yet.
 */
public final class ImportCatalog {
    /**
     * The first line of a round.
     *
     * @param export its {@linkplain SnapshotExport#id id}
     * @param jobId the job that took its files, if they are to be purged
     * @param unfitRows rows that it left in MySQL
     */
    public record Header(
            @JsonProperty("export") String export,
            @JsonProperty("archiveWhen") String archiveWhen,
            @JsonProperty("alreadyDeleted") boolean alreadyDeleted,
            @JsonProperty("cutoffMicros") long cutoffMicros,
            @JsonProperty("zoneSeconds") int zoneSeconds,
            @JsonProperty("layoutVersion") long layoutVersion,
            @JsonProperty("unfitRows") long unfitRows,
            @JsonProperty("jobId") int jobId) {
        public JobRecord.Cutoff cutoff() {
            return new JobRecord.Cutoff(cutoffMicros, ZoneOffset.ofTotalSeconds(zoneSeconds));
        }
    }

    /** What the archive has after the last file that an import served at once, unless clients have deleted or changed rows. */
    public record Tally(
            @JsonProperty("purgedTo") long purgedTo,
            @JsonProperty("rows") long rows,
            @JsonProperty("tombstones") long tombstones) {}

    private static final int INSERT_CHARS = 256 << 10;

    private final DbConnection db;
    private final ArchivedTable table;
    private final String ofTable;

    public ImportCatalog(DbConnection db, ArchivedTable table) {
        this.db = db;
        this.table = table;
        this.ofTable = table.catalog(IMPORTS) + " WHERE table_id = " + table.id();
    }

    /** By the round's number. */
    public NavigableMap<Integer, Header> rounds() {
        NavigableMap<Integer, Header> rounds = new TreeMap<>();
        db.stream(
                "SELECT round_id, content FROM " + ofTable + " AND kind = 'round'",
                row -> rounds.put(row.getInt(1), read(row.getBytes(2), new TypeReference<Header>() {})));
        return rounds;
    }

    public List<SnapshotExport.Part> parts(int round) {
        return lines(round, "part", new TypeReference<SnapshotExport.Part>() {});
    }

    /** The round's files that are not visible yet. */
    public List<ArchiveFile> files(int round) {
        return lines(round, "file", new TypeReference<ArchiveFile>() {});
    }

    private <T> List<T> lines(int round, String kind, TypeReference<T> type) {
        return db.list(
                "SELECT content FROM " + ofTable + " AND round_id = ? AND kind = ? ORDER BY name",
                row -> read(row.getBytes(1), type),
                round,
                kind);
    }

    private static <T> T read(byte[] json, TypeReference<T> type) {
        return Json.read(json, type, "an import in the catalog");
    }

    /** Returns the round's number. */
    public int add(Header header, List<SnapshotExport.Part> parts, List<ArchiveFile> files) {
        int round = (int) db.number("SELECT MAX(round_id) FROM " + ofTable) + 1;
        db.inTransaction(() -> {
            insert(round, "round", List.of(header), (line, unused) -> "");
            insert(round, "part", parts, (line, unused) -> number(line));
            insert(round, "file", files, (line, file) -> number(line) + " " + file.name());
        });
        return round;
    }

    private static String number(int line) {
        return String.format(Locale.ROOT, "%08d", line);
    }

    private <T> void insert(int round, String kind, List<T> lines, BiFunction<Integer, T, String> name) {
        StringBuilder values = new StringBuilder();
        for (int line = 0; line < lines.size(); line++) {
            values.append(values.isEmpty() ? "(" : ",(")
                    .append(table.id() + "," + round + "," + Sql.string(kind) + ","
                            + Sql.string(name.apply(line, lines.get(line))) + ","
                            + Sql.string(Json.text(lines.get(line))) + ")");
            if (values.length() > INSERT_CHARS || line == lines.size() - 1) {
                db.update("INSERT INTO " + table.catalog(IMPORTS) + " VALUES " + values);
                values.setLength(0);
            }
        }
    }

    /** Records that a job has the round's files. Part of the transaction that gives them to it. */
    public void handOver(int round, Header was, int jobId) {
        db.update("DELETE FROM " + ofTable + " AND round_id = ? AND kind IN ('round', 'file')", round);
        insert(
                round,
                "round",
                List.of(new Header(
                        was.export(),
                        was.archiveWhen(),
                        was.alreadyDeleted(),
                        was.cutoffMicros(),
                        was.zoneSeconds(),
                        was.layoutVersion(),
                        was.unfitRows(),
                        jobId)),
                (line, unused) -> "");
    }

    /** Records that a file was admitted, at this time in seconds since 1970. Part of the transaction that admits it. */
    public void admitted(int round, String export, ArchiveFile file, long at) {
        db.update(
                "REPLACE INTO " + table.catalog(IMPORTS) + " VALUES (?, ?, 'served', ?, ?)",
                table.id(),
                round,
                export,
                Long.toString(at));
        db.update(
                "DELETE FROM " + ofTable + " AND round_id = ? AND kind = 'file' AND SUBSTRING_INDEX(name, ' ', -1) = ?",
                round,
                file.name());
    }

    /** When each round last had a file served at once, forgotten ones too. Format 1 kept no time, so it could be any. */
    public Map<Integer, Long> servedAt() {
        Map<Integer, Long> times = new HashMap<>();
        db.stream(
                "SELECT round_id, content FROM " + ofTable + " AND kind = 'served'",
                row -> times.put(row.getInt(1), row.getString(2).isEmpty() ? Long.MAX_VALUE : row.getLong(2)));
        return times;
    }

    public Optional<Tally> tally() {
        return lines(0, "tally", new TypeReference<Tally>() {}).stream().findFirst();
    }

    public void saveTally(Tally tally) {
        db.update(
                "REPLACE INTO " + table.catalog(IMPORTS) + " VALUES (?, 0, 'tally', '', ?)",
                table.id(),
                Json.text(tally));
    }

    public long tombstoneCount() {
        return db.number(
                "SELECT COUNT(*) FROM " + table.catalog(CatalogTables.TOMBSTONES) + " WHERE table_id = " + table.id());
    }

    /** Its files are read again by the next import. */
    public void forget(int round) {
        db.update("DELETE FROM " + ofTable + " AND round_id = ? AND kind <> 'served'", round);
    }

    /** Forgets the rounds that have files which do not count yet. */
    public void forgetUnfinished() {
        db.list("SELECT DISTINCT round_id FROM " + ofTable + " AND kind = 'file'", row -> row.getInt(1))
                .forEach(this::forget);
    }
}
