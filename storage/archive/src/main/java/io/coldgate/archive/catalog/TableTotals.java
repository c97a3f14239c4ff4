package io.coldgate.archive.catalog;

import static java.util.stream.Collectors.joining;

import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.InnoDbSize;
import io.coldgate.core.table.TableName;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A table's sizes and its last job, added up by the server. Unlike {@link TableStatus} it holds no list of files, so a
 * gateway can read it often.
 *
 * @param hotRows InnoDB's estimate
 * @param purgedRows by all jobs
 */
public record TableTotals(
        TableName name,
        long hotRows,
        long hotBytes,
        long copiedRows,
        long archivedRows,
        long files,
        long archiveBytes,
        long purgedRows,
        @Nullable LastJob lastJob,
        TombstoneCount dead) {
    /** The rows of a job's files: all that it has copied, and those that have passed validation. */
    public record LastJob(JobRecord job, long copiedRows, long validatedRows) {}

    /** How many tombstones the live files have, and the guard's state when they were counted. */
    public record TombstoneCount(long tableId, long epoch, long unsettled, long rows) {}

    private record Group(
            long tableId, ArchiveFile.State state, boolean ofLastJob, long files, long rows, long bytes, long purged) {}

    /**
     * A guard's epoch and its newest tombstones. If neither has changed, an earlier count of all tombstones still
     * holds.
     */
    private record Guard(long epoch, long unsettled, boolean anyTombstone) {}

    /** Whether rows have left MySQL, so that {@code hotBytes} may include their empty pages. */
    public boolean everPurged() {
        return purgedRows > 0;
    }

    /** For a table that has no archive. */
    public static TableTotals plain(DbConnection db, TableName name) {
        return plain(name, InnoDbSize.of(db, name));
    }

    public static TableTotals plain(TableName name, InnoDbSize size) {
        return new TableTotals(name, size.rows(), size.bytes(), 0, 0, 0, 0, 0, null, new TombstoneCount(0, 0, 0, 0));
    }

    /** Reuses the count of tombstones in {@code earlier} if no tombstone has been added since. */
    public static TableTotals read(DbConnection db, ArchivedTable table, @Nullable TableTotals earlier) {
        InnoDbSize size = InnoDbSize.of(db, table.name());
        return readAll(db, List.of(table), name -> size, name -> earlier).get(0);
    }

    /** As {@link #read}, for tables of one schema. Only those with new tombstones cost queries of their own. */
    public static List<TableTotals> readAll(
            DbConnection db,
            List<ArchivedTable> tables,
            Function<TableName, InnoDbSize> sizes,
            Function<TableName, @Nullable TableTotals> earlier) {
        String schema = tables.get(0).name().schema();
        String ofTables = tables.stream()
                .map(table -> Long.toString(table.id()))
                .collect(joining(",", " WHERE table_id IN (", ")"));
        return db.transaction(() -> {
            Map<Long, JobCatalog.Summary> jobs = JobCatalog.summaries(db, schema, ofTables);
            Map<Long, List<Group>> groups = groups(db, schema, ofTables);
            Map<Long, Guard> guards = guards(db, schema, ofTables);
            return tables.stream()
                    .map(table -> of(
                            table.name(),
                            sizes.apply(table.name()),
                            jobs.get(table.id()),
                            groups.getOrDefault(table.id(), List.of()),
                            dead(
                                    db,
                                    table,
                                    guards.getOrDefault(table.id(), new Guard(0, 0, false)),
                                    earlier.apply(table.name()))))
                    .toList();
        });
    }

    private static TableTotals of(
            TableName name,
            InnoDbSize size,
            JobCatalog.@Nullable Summary jobs,
            List<Group> groups,
            TombstoneCount dead) {
        List<Group> ofJob = groups.stream().filter(Group::ofLastJob).toList();
        return new TableTotals(
                name,
                size.rows(),
                size.bytes(),
                sum(groups, group -> group.rows() - group.purged()),
                sum(groups, Group::purged) - dead.rows(),
                sum(groups, Group::files),
                sum(groups, Group::bytes),
                jobs == null ? 0 : jobs.purgedRows(),
                jobs == null
                        ? null
                        : new LastJob(
                                jobs.last(),
                                sum(ofJob, Group::rows),
                                sum(ofJob, group -> group.state() == ArchiveFile.State.COPIED ? 0 : group.rows())),
                dead);
    }

    private static long sum(List<Group> groups, ToLongFunction<Group> figure) {
        return groups.stream().mapToLong(figure).sum();
    }

    private static Map<Long, List<Group>> groups(DbConnection db, String schema, String ofTables) {
        return db
                .list(
                        "SELECT table_id, state, job_id = last_job, COUNT(*), SUM(row_count), SUM(byte_count), SUM(purge_mark) FROM "
                                + CatalogTables.sql(schema, CatalogTables.FILES)
                                + " LEFT JOIN (SELECT table_id, MAX(job_id) AS last_job FROM "
                                + CatalogTables.sql(schema, CatalogTables.JOBS) + ofTables
                                + " GROUP BY table_id) newest USING (table_id)"
                                + ofTables + " AND state NOT IN ('RETIRED', 'ABANDONED', 'SWEPT') GROUP BY 1, 2, 3",
                        row -> new Group(
                                row.getLong(1),
                                ArchiveFile.State.valueOf(row.getString(2)),
                                row.getBoolean(3),
                                row.getLong(4),
                                row.getLong(5),
                                row.getLong(6),
                                row.getLong(7)))
                .stream()
                .collect(Collectors.groupingBy(Group::tableId));
    }

    private static Map<Long, Guard> guards(DbConnection db, String schema, String ofTables) {
        String tombstones = CatalogTables.sql(schema, CatalogTables.TOMBSTONES) + " t WHERE t.table_id = g.table_id";
        return db
                .list(
                        "SELECT table_id, epoch, (SELECT COUNT(*) FROM " + tombstones
                                + " AND t.epoch >= g.epoch), EXISTS (SELECT 1 FROM " + tombstones + ") FROM "
                                + CatalogTables.sql(schema, CatalogTables.GUARD) + " g" + ofTables,
                        row -> Map.entry(row.getLong(1), new Guard(row.getLong(2), row.getLong(3), row.getBoolean(4))))
                .stream()
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
    }

    private static TombstoneCount dead(
            DbConnection db, ArchivedTable table, Guard guard, @Nullable TableTotals earlier) {
        TombstoneCount unchanged = new TombstoneCount(
                table.id(),
                guard.epoch(),
                guard.unsettled(),
                earlier == null || !guard.anyTombstone() ? 0 : earlier.dead().rows());
        if (!guard.anyTombstone() || (earlier != null && earlier.dead().equals(unchanged))) {
            return unchanged;
        }
        Map<Integer, Integer> byFile = new FileCatalog(db, table).countAmong(new GuardCatalog(db, table).tombstones());
        db.list(
                        "SELECT file_id FROM " + table.catalog(CatalogTables.FILES)
                                + " WHERE table_id = ? AND state = 'RETIRED'",
                        row -> row.getInt(1),
                        table.id())
                .forEach(byFile::remove);
        return new TombstoneCount(
                table.id(),
                guard.epoch(),
                guard.unsettled(),
                byFile.values().stream().mapToLong(Integer::longValue).sum());
    }
}
