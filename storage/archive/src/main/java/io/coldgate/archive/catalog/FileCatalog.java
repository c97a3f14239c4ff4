package io.coldgate.archive.catalog;

import static io.coldgate.archive.catalog.CatalogTables.FILES;
import static io.coldgate.archive.catalog.CatalogTables.GUARD;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.type.TypeReference;
import io.coldgate.archive.parquet.Extent;
import io.coldgate.archive.rowid.Bitmaps;
import io.coldgate.archive.rowid.RowIdSet;
import io.coldgate.archive.rowid.RowIds;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.filter.ColumnRange;
import io.coldgate.core.json.Json;
import io.coldgate.core.mysql.DbConnection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** One table's files, how far they are purged, and their tombstones. */
public final class FileCatalog {
    private static final int FILES_AT_ONCE = 2000;

    private final DbConnection db;
    private final ArchivedTable table;
    private final String ofTable;

    public FileCatalog(DbConnection db, ArchivedTable table) {
        this.db = db;
        this.table = table;
        this.ofTable = " WHERE table_id = " + table.id();
    }

    public List<ArchiveFile> all() {
        FileLists.requireRoom(db, table);
        return select(" AND state <> 'SWEPT' ORDER BY file_id");
    }

    public Set<Integer> ids() {
        return new HashSet<>(db.list("SELECT file_id FROM " + table.catalog(FILES) + ofTable, row -> row.getInt(1)));
    }

    public List<ArchiveFile> inState(ArchiveFile.State state) {
        return select(" AND state = '" + state + "' ORDER BY file_id");
    }

    /** The original (not compacted) files with ids in this range whose purge has begun. */
    List<ArchiveFile> purgedBetween(int firstId, int lastId) {
        return select(" AND file_id BETWEEN " + firstId + " AND " + lastId
                + " AND born = 0 AND state IN ('PURGING', 'PURGED', 'RETIRED')");
    }

    /** The next files that a purge has taken on. */
    List<ArchiveFile> purgingAfter(int fileId, int limit) {
        return limit == 0
                ? List.of()
                : select(" AND file_id > " + fileId + " AND state IN ('PURGING', 'ADMITTING') ORDER BY file_id LIMIT "
                        + limit);
    }

    /** Whether the files are too many for a gateway to list in its heap. */
    public boolean isLarge() {
        return db.number("SELECT 1 FROM " + table.catalog(FILES) + ofTable + " LIMIT 1 OFFSET "
                        + ArchiveState.MAX_LISTED)
                == 1;
    }

    /**
     * Visits, in id order, the files of {@link #purgedBetween} up to this id, and all files that a compaction has put
     * in use.
     */
    void forEachRead(int lastId, Consumer<ArchiveFile> visitor) {
        for (int after = -1; ; ) {
            List<ArchiveFile> some = select(" AND file_id > " + after + " AND (born > 0 OR file_id <= " + lastId
                    + " AND state IN ('PURGING', 'PURGED', 'RETIRED')) ORDER BY file_id LIMIT " + FILES_AT_ONCE);
            some.forEach(visitor);
            if (some.size() < FILES_AT_ONCE) {
                return;
            }
            after = some.get(some.size() - 1).id();
        }
    }

    /** The files whose rows a job may be about to archive. */
    public List<ArchiveFile> pending() {
        return select(" AND state IN ('VALIDATED', 'PURGING', 'ADMITTING') ORDER BY file_id");
    }

    private List<ArchiveFile> select(String rest) {
        return db.list(
                "SELECT file_id, job_id, name, state, row_count, byte_count, purge_mark, after_key, last_key, hash_sum, content_hash,"
                        + " index_offset, index_length, index_checksum, ranges, born, retired FROM "
                        + table.catalog(FILES) + ofTable
                        + rest,
                row -> new ArchiveFile(
                        row.getInt(1),
                        row.getInt(2),
                        row.getString(3),
                        ArchiveFile.State.valueOf(row.getString(4)),
                        row.getInt(5),
                        row.getLong(6),
                        row.getInt(7),
                        StoredKeys.parse(row.getBytes(8)),
                        StoredKeys.parse(row.getBytes(9)),
                        row.getLong(10),
                        row.getLong(11),
                        new Extent(row.getLong(12), row.getInt(13), row.getInt(14)),
                        Json.read(
                                row.getBytes(15),
                                new TypeReference<Map<Integer, ColumnRange>>() {},
                                "a file's ranges in the catalog"),
                        row.getLong(16),
                        row.getLong(17)));
    }

    /** An unused file id. It is also past the ids of deleted files, which live on in the row ids of compacted ones. */
    public int nextId() {
        return Math.max(
                        (int) db.number("SELECT MAX(file_id) FROM " + table.catalog(FILES) + ofTable),
                        RowIds.file(purgedTo()))
                + 1;
    }

    public void add(ArchiveFile file) {
        add(file, null);
    }

    public void addCompacted(ArchiveFile file, RowIdSet rowIds, long epoch) {
        add(file.visibleFrom(epoch), rowIds);
    }

    /** Adds a file, with its row ids if it was rewritten. */
    public void add(ArchiveFile file, @Nullable RowIdSet rowIds) {
        db.update(
                "INSERT INTO " + table.catalog(FILES)
                        + " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                table.id(),
                file.id(),
                file.jobId(),
                file.name(),
                file.state().name(),
                file.rows(),
                file.bytes(),
                file.purgeMark(),
                Json.text(file.afterKey()),
                Json.text(file.lastKey()),
                file.hashSum(),
                file.contentHash(),
                file.index().offset(),
                file.index().length(),
                file.index().checksum(),
                Json.text(file.ranges()),
                file.firstEpoch(),
                file.retiredEpoch(),
                rowIds == null ? null : Json.text(Bitmaps.encode(rowIds)));
    }

    public void retire(List<ArchiveFile> files, long epoch) {
        db.update("UPDATE " + table.catalog(FILES) + " SET state = 'RETIRED', retired = " + epoch + ofTable
                + among(files));
    }

    /**
     * Removes the entries of files that are about to be deleted. A snapshot that would still read one gets an error
     * from then on.
     */
    public void remove(List<ArchiveFile> files) {
        long horizon = Stream.concat(files.stream(), inState(ArchiveFile.State.SWEPT).stream())
                .mapToLong(ArchiveFile::retiredEpoch)
                .max()
                .orElse(0);
        db.update("DELETE FROM " + table.catalog(FILES) + ofTable + among(files));
        if (horizon > 0) {
            db.update("DELETE FROM " + table.catalog(FILES) + ofTable + " AND file_id = 0");
            add(new ArchiveFile(
                    0,
                    0,
                    "swept",
                    ArchiveFile.State.SWEPT,
                    1,
                    0,
                    0,
                    List.of(),
                    List.of(),
                    0,
                    0,
                    new Extent(0, 0, 0),
                    Map.of(),
                    1,
                    horizon));
        }
    }

    /** Removes a file's entry and the copies of its last key, which may be the key of an erased row. */
    public void erase(ArchiveFile file) {
        db.update("DELETE FROM " + table.catalog(FILES) + ofTable + among(List.of(file)));
        db.update(
                "UPDATE " + table.catalog(FILES) + " SET after_key = '[]'" + ofTable
                        + " AND after_key = ? AND state IN ('PURGED', 'RETIRED', 'ABANDONED')",
                Json.text(file.lastKey()));
        db.update("UPDATE " + table.catalog(CatalogTables.JOBS) + " SET covered_key = '[]', checkpoint_key = '[]'"
                + ofTable + " AND state IN ('DONE', 'ABANDONED')");
    }

    private static String among(List<ArchiveFile> files) {
        return files.stream().map(file -> Integer.toString(file.id())).collect(joining(",", " AND file_id IN (", ")"));
    }

    /** Receives a row's id and a file that holds the row. */
    public interface RowLocationSink {
        void accept(int fileId, long rowId);
    }

    /** Finds which purged or retired files hold these rows, without reading the store. */
    public void forEachAmong(RowIdSet rows, RowLocationSink placed) {
        if (rows.isEmpty()) {
            return;
        }
        db.stream("SELECT file_id, row_ids FROM " + table.catalog(FILES) + ofTable + " AND purge_mark > 0", row -> {
            int fileId = row.getInt(1);
            byte[] rowIds = row.getBytes(2);
            if (rowIds == null) {
                rows.positionsIn(fileId).stream()
                        .forEach(position -> placed.accept(fileId, RowIds.of(fileId, position)));
            } else {
                Json.read(rowIds, new TypeReference<Map<Integer, byte[]>>() {}, "a file's row ids in the catalog")
                        .forEach((first, held) ->
                                RoaringBitmap.and(Bitmaps.decode(held), rows.positionsIn(first)).stream()
                                        .forEach(position -> placed.accept(fileId, RowIds.of(first, position))));
            }
        });
    }

    /** How many of these rows each file holds, by file id. */
    public Map<Integer, Integer> countAmong(RowIdSet rows) {
        Map<Integer, Integer> counts = new HashMap<>();
        forEachAmong(rows, (fileId, rowId) -> counts.merge(fileId, 1, Integer::sum));
        return counts;
    }

    public List<Long> withoutTombstone(List<Long> rowIds) {
        Set<Long> dead = rowIds.isEmpty()
                ? Set.of()
                : new HashSet<>(db.list(
                        rowIds.stream()
                                .map(Object::toString)
                                .collect(joining(
                                        ",",
                                        "SELECT row_id FROM " + table.catalog(CatalogTables.TOMBSTONES) + ofTable
                                                + " AND row_id IN (",
                                        ")")),
                        row -> row.getLong(1)));
        return rowIds.stream().filter(rowId -> !dead.contains(rowId)).toList();
    }

    public void setState(ArchiveFile file, ArchiveFile.State state) {
        db.update(
                "UPDATE " + table.catalog(FILES) + " SET state = ?" + ofTable + " AND file_id = ? AND purge_mark = 0",
                state.name(),
                file.id());
    }

    /** Moves every file that has no purged row from one state to another. */
    public void moveAll(ArchiveFile.State from, ArchiveFile.State to) {
        db.update(
                "UPDATE " + table.catalog(FILES) + " SET state = ?" + ofTable + " AND state = ? AND purge_mark = 0",
                to.name(),
                from.name());
    }

    /** Makes the range that followed a replaced file start where the replacement ends. */
    public void relink(ArchiveFile replaced, List<Object> end) {
        db.update(
                "UPDATE " + table.catalog(FILES) + " SET after_key = ?" + ofTable + " AND job_id = ? AND after_key = ?",
                Json.text(end),
                replaced.jobId(),
                Json.text(replaced.lastKey()));
    }

    /** Every row with a lower {@linkplain RowIds id} is served from the archive, unless it has a tombstone. */
    public long purgedTo() {
        return db.number("SELECT purged_to FROM " + table.catalog(GUARD) + ofTable);
    }

    public void setPurging(boolean purging) {
        db.update("UPDATE " + table.catalog(GUARD) + " SET purging = ?" + ofTable, purging);
    }

    /** Takes the guard and the file's row until the transaction ends, and returns the file's purge mark. */
    public int lockForPurge(ArchiveFile file) {
        long purgedTo = db.number("SELECT purged_to FROM " + table.catalog(GUARD) + ofTable + " FOR UPDATE");
        List<Integer> marks = db.list(
                "SELECT purge_mark FROM " + table.catalog(FILES) + ofTable
                        + " AND file_id = ? AND name = ? AND state IN ('PURGING', 'PURGED') FOR UPDATE",
                row -> row.getInt(1),
                file.id(),
                file.name());
        if (marks.isEmpty() || marks.get(0) != file.rowsBelow(purgedTo)) {
            throw new ColdgateException(
                    "the catalog of " + table.name() + " changed under the purge; run the command again");
        }
        return marks.get(0);
    }

    /**
     * Records the rows from {@code start} up to {@code mark} as archived, and gives tombstones to those at the {@code
     * kept} positions. Call {@link #lockForPurge} first.
     */
    public void advance(ArchiveFile file, int start, int mark, List<Integer> kept) {
        new GuardCatalog(db, table)
                .advance(
                        RowIds.of(file.id(), mark),
                        kept.stream()
                                .map(position -> RowIds.of(file.id(), position))
                                .toList());
        db.update(
                "UPDATE " + table.catalog(FILES) + " SET purge_mark = ?, state = ?" + ofTable + " AND file_id = ?",
                mark,
                mark == file.rows() ? "PURGED" : "PURGING",
                file.id());
        db.update(
                "UPDATE " + table.catalog(CatalogTables.JOBS)
                        + " SET purged_rows = purged_rows + ?, kept_rows = kept_rows + ?" + ofTable + " AND job_id = ?",
                mark - start - kept.size(),
                kept.size(),
                file.jobId());
    }
}
