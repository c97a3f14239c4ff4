package io.coldgate.storage.catalog;

import io.coldgate.storage.mysql.Database;
import io.coldgate.storage.table.InnoDbSize;
import io.coldgate.storage.table.TableName;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * A table's sizes and its last job, added up by the server. Unlike {@link TableStatus} it holds no list of files, so a
 * gateway can read it often.
 *
 * @param hotRows InnoDB's estimate
 * @param everPurged whether rows have left MySQL, so that {@code hotBytes} may include their empty pages
 */
public record TableTotals(
        TableName name,
        long hotRows,
        long hotBytes,
        long copiedRows,
        long archivedRows,
        long files,
        long archiveBytes,
        boolean everPurged,
        @Nullable LastJob lastJob,
        Dead dead) {
    /** The rows of a job's files: all that it has copied, and those that have passed validation. */
    public record LastJob(Job job, long copiedRows, long validatedRows) {}

    /** The tombstones in live files, and the state of the guard in which they were counted. */
    public record Dead(long tableId, long epoch, long unsettled, long rows) {}

    private record Group(ArchiveFile.State state, boolean ofLastJob, long files, long rows, long bytes, long purged) {}

    /** For a table that has no archive. */
    public static TableTotals plain(Database db, TableName name) {
        InnoDbSize size = InnoDbSize.of(db, name);
        return new TableTotals(name, size.rows(), size.bytes(), 0, 0, 0, 0, false, null, new Dead(0, 0, 0, 0));
    }

    /** Takes the count of tombstones from {@code earlier}, if there is no new one. */
    public static TableTotals read(Database db, ArchivedTable table, @Nullable TableTotals earlier) {
        InnoDbSize size = InnoDbSize.of(db, table.name());
        return db.transaction(() -> {
            List<Job> jobs = new JobCatalog(db, table).all();
            Job job = jobs.isEmpty() ? null : jobs.get(jobs.size() - 1);
            List<Group> groups = db.list(
                    "SELECT state, job_id = ?, COUNT(*), SUM(row_count), SUM(byte_count), SUM(purge_mark) FROM "
                            + table.catalog(CatalogTables.FILES)
                            + " WHERE table_id = ? AND state NOT IN ('RETIRED', 'ABANDONED', 'SWEPT') GROUP BY 1, 2",
                    row -> new Group(
                            ArchiveFile.State.valueOf(row.getString(1)),
                            row.getBoolean(2),
                            row.getLong(3),
                            row.getLong(4),
                            row.getLong(5),
                            row.getLong(6)),
                    job == null ? -1 : job.id(),
                    table.id());
            List<Group> ofJob = groups.stream().filter(Group::ofLastJob).toList();
            Dead dead = dead(db, table, earlier == null ? null : earlier.dead());
            return new TableTotals(
                    table.name(),
                    size.rows(),
                    size.bytes(),
                    sum(groups, group -> group.rows() - group.purged()),
                    sum(groups, Group::purged) - dead.rows(),
                    sum(groups, Group::files),
                    sum(groups, Group::bytes),
                    jobs.stream().anyMatch(one -> one.purgedRows() > 0),
                    job == null
                            ? null
                            : new LastJob(
                                    job,
                                    sum(ofJob, Group::rows),
                                    sum(ofJob, group -> group.state() == ArchiveFile.State.COPIED ? 0 : group.rows())),
                    dead);
        });
    }

    private static long sum(List<Group> groups, ToLongFunction<Group> figure) {
        return groups.stream().mapToLong(figure).sum();
    }

    private static Dead dead(Database db, ArchivedTable table, @Nullable Dead earlier) {
        GuardCatalog guard = new GuardCatalog(db, table);
        long epoch = guard.read().epoch();
        long unsettled = guard.unsettled();
        if (earlier != null && earlier.equals(new Dead(table.id(), epoch, unsettled, earlier.rows()))) {
            return earlier;
        }
        Map<Integer, Integer> byFile = new FileCatalog(db, table).countAmong(guard.tombstones());
        if (!byFile.isEmpty()) {
            db.list(
                            "SELECT file_id FROM " + table.catalog(CatalogTables.FILES)
                                    + " WHERE table_id = ? AND state = 'RETIRED'",
                            row -> row.getInt(1),
                            table.id())
                    .forEach(byFile::remove);
        }
        return new Dead(
                table.id(),
                epoch,
                unsettled,
                byFile.values().stream().mapToLong(Integer::longValue).sum());
    }
}
