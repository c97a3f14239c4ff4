package io.coldgate.archive.catalog;

import static io.coldgate.archive.catalog.CatalogTables.JOBS;

import io.coldgate.core.json.Json;
import io.coldgate.core.mysql.DbConnection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One table's jobs and their checkpoints. */
public final class JobCatalog {
    private static final String COLUMNS =
            "job_id, state, archive_when, cutoff_micros, zone_seconds, covered_key, checkpoint_key, paused, CAST(started_at AS CHAR), CAST(updated_at AS CHAR), purged_rows, kept_rows";

    private final DbConnection db;
    private final ArchivedTable table;

    public JobCatalog(DbConnection db, ArchivedTable table) {
        this.db = db;
        this.table = table;
    }

    public List<JobRecord> all() {
        return db.list(
                "SELECT " + COLUMNS + " FROM " + table.catalog(JOBS) + " WHERE table_id = ? ORDER BY job_id",
                JobCatalog::job,
                table.id());
    }

    /** A table's last job, and the rows that all its jobs have purged. */
    record Summary(JobRecord last, long purgedRows) {}

    /** @param ofTables a WHERE clause on {@code table_id}; the result is keyed by that id */
    static Map<Long, Summary> summaries(DbConnection db, String schema, String ofTables) {
        String jobs = CatalogTables.sql(schema, JOBS);
        return db
                .list(
                        "SELECT " + COLUMNS + ", table_id, all_purged FROM " + jobs
                                + " JOIN (SELECT table_id, MAX(job_id) AS job_id, SUM(purged_rows) AS all_purged FROM "
                                + jobs + ofTables + " GROUP BY table_id) newest USING (table_id, job_id)",
                        row -> Map.entry(row.getLong("table_id"), new Summary(job(row), row.getLong("all_purged"))))
                .stream()
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
    }

    private static JobRecord job(ResultSet row) throws SQLException {
        return new JobRecord(
                row.getInt(1),
                JobRecord.State.valueOf(row.getString(2)),
                row.getString(3),
                new JobRecord.Cutoff(row.getLong(4), ZoneOffset.ofTotalSeconds(row.getInt(5))),
                StoredKeys.parse(row.getBytes(6)),
                StoredKeys.parse(row.getBytes(7)),
                row.getString(8),
                row.getString(9),
                row.getString(10),
                row.getLong(11),
                row.getLong(12));
    }

    /** At most one job is open at a time. */
    public Optional<JobRecord> open() {
        return all().stream().filter(job -> job.state().open()).findFirst();
    }

    public void start(String archiveWhen, JobRecord.Cutoff cutoff) {
        long id = db.number("SELECT MAX(job_id) FROM " + table.catalog(JOBS) + " WHERE table_id = ?", table.id()) + 1;
        db.update(
                "INSERT INTO " + table.catalog(JOBS)
                        + " VALUES (?, ?, 'COPYING', ?, ?, ?, '[]', '[]', NULL, UTC_TIMESTAMP(), UTC_TIMESTAMP(), 0, 0)",
                table.id(),
                id,
                archiveWhen,
                cutoff.epochMicros(),
                cutoff.zone().getTotalSeconds());
    }

    /** Adds one finished job as a placeholder for the jobs of a lost catalog. */
    void addPlaceholder(int id, long purgedRows) {
        db.update(
                "INSERT INTO " + table.catalog(JOBS)
                        + " VALUES (?, ?, 'DONE', '', UNIX_TIMESTAMP() * 1000000, 0, '[]', '[]', NULL, UTC_TIMESTAMP(), UTC_TIMESTAMP(), ?, 0)",
                table.id(),
                id,
                purgedRows);
    }

    /** Reopens a finished copy under a later cutoff. */
    public void extend(JobRecord job, JobRecord.Cutoff cutoff) {
        set(
                job,
                "state = 'COPYING', checkpoint_key = covered_key, cutoff_micros = ?, zone_seconds = ?",
                cutoff.epochMicros(),
                cutoff.zone().getTotalSeconds());
    }

    public void checkpoint(JobRecord job, List<Object> covered, List<Object> read) {
        set(job, "covered_key = ?, checkpoint_key = ?", Json.text(covered), Json.text(read));
    }

    /** As {@link FileCatalog#relink}, for when the replaced file was the last. */
    public void relink(JobRecord job, ArchiveFile replaced, List<Object> end) {
        set(job, "covered_key = IF(covered_key = ?, ?, covered_key)", Json.text(replaced.lastKey()), Json.text(end));
    }

    public void setState(JobRecord job, JobRecord.State state) {
        set(job, "state = ?, paused = NULL", state.name());
    }

    public void setPaused(JobRecord job, @Nullable String reason) {
        set(job, "paused = ?", reason);
    }

    private void set(JobRecord job, String assignments, @Nullable Object... arguments) {
        db.update(
                "UPDATE " + table.catalog(JOBS) + " SET " + assignments
                        + ", updated_at = UTC_TIMESTAMP() WHERE table_id = " + table.id() + " AND job_id = " + job.id(),
                arguments);
    }
}
