package io.coldgate.archive.catalog;

import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.InnoDbSize;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Where a table's rows are.
 *
 * @param hotRows InnoDB's estimate
 * @param hotBytes data and indexes, as InnoDB last measured them
 * @param tombstones the number in each file, by file id
 */
public record TableStatus(
        ArchivedTable table,
        long hotRows,
        long hotBytes,
        List<ArchiveFile> files,
        Map<Integer, Integer> tombstones,
        List<JobRecord> jobs,
        HoldCatalog.Summary holds) {
    public static TableStatus read(DbConnection db, ArchivedTable table) {
        FileCatalog catalog = new FileCatalog(db, table);
        InnoDbSize size = InnoDbSize.of(db, table.name());
        return db.transaction(() -> new TableStatus(
                table,
                size.rows(),
                size.bytes(),
                catalog.all(),
                catalog.countAmong(new GuardCatalog(db, table).tombstones()),
                new JobCatalog(db, table).all(),
                new HoldCatalog(db, table).summary()));
    }

    public List<ArchiveFile> liveFiles() {
        return files.stream().filter(ArchiveFile::inUse).toList();
    }

    /** Rows of the file that are served from the archive. */
    public int archivedRows(ArchiveFile file) {
        return file.inUse() ? file.purgeMark() - tombstonesIn(file) : 0;
    }

    public int tombstonesIn(ArchiveFile file) {
        return tombstones.getOrDefault(file.id(), 0);
    }

    public long archivedRows() {
        return files.stream().mapToLong(this::archivedRows).sum();
    }

    /** Rows that are in a file and still served from MySQL, awaiting the purge. */
    public long copiedRows() {
        return liveFiles().stream()
                .mapToLong(file -> file.rows() - file.purgeMark())
                .sum();
    }

    public long archiveBytes() {
        return liveFiles().stream().mapToLong(ArchiveFile::bytes).sum();
    }

    public Optional<JobRecord> lastJob() {
        return jobs.isEmpty() ? Optional.empty() : Optional.of(jobs.get(jobs.size() - 1));
    }
}
