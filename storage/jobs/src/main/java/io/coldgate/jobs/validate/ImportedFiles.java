package io.coldgate.jobs.validate;

import static java.util.stream.Collectors.joining;

import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.FileCatalog;
import io.coldgate.archive.catalog.HoldCatalog;
import io.coldgate.archive.catalog.JobRecord;
import io.coldgate.archive.catalog.Manifest;
import io.coldgate.archive.scan.StoredFile;
import io.coldgate.archive.shard.Shard;
import io.coldgate.archive.store.DamagedFileException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.RowInserts;
import io.coldgate.core.value.Tuple;
import io.coldgate.jobs.Progress;
import io.coldgate.jobs.rows.SourceTable;
import java.time.ZoneOffset;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What {@code archive} does differently for files that came from an export, and so cover no range of keys. */
public final class ImportedFiles {
    private static final int LOOKUP_KEYS = 1000;

    private ImportedFiles() {}

    /** Whether a job's files were imported. A copy would have set the job's covered key with its first file. */
    static boolean areOf(JobRecord job, List<ArchiveFile> files) {
        return job.coveredKey().isEmpty() && files.stream().anyMatch(file -> file.jobId() == job.id());
    }

    /** Reads each new file back. MySQL is not asked, as the purge compares each row. */
    public static void validate(Shard shard, DbConnection db, ArchivedTable table, Progress progress) {
        FileCatalog catalog = new FileCatalog(db, table);
        List<ArchiveFile> unproven = catalog.inState(ArchiveFile.State.COPIED);
        progress.phase(
                "validate", unproven.stream().mapToLong(ArchiveFile::rows).sum());
        for (ArchiveFile file : unproven) {
            try {
                StoredFile.verify(shard.store(), table, file);
                catalog.setState(file, ArchiveFile.State.VALIDATED);
            } catch (DamagedFileException e) {
                progress.note(file.name()
                        + " is damaged or missing; its rows are copied from MySQL once the import is purged");
                catalog.setState(file, ArchiveFile.State.ABANDONED);
            }
            progress.advance(file.rows());
        }
        progress.end();
        Manifest.checkpoint(shard.store(), db, table, shard.owner());
    }

    /** Visits the rows in MySQL that have these keys. */
    static void find(SourceTable source, List<List<Object>> keys, Consumer<@Nullable Object[]> visitor) {
        for (int start = 0; start < keys.size(); start += LOOKUP_KEYS) {
            source.find(keys.subList(start, Math.min(keys.size(), start + LOOKUP_KEYS)))
                    .forEach(visitor);
        }
    }

    /**
     * The positions of the keys whose rows a restore holds in MySQL. The copy leaves those out, and an export does not.
     *
     * @param db a session in this zone
     */
    public static BitSet held(DbConnection db, ArchivedTable table, List<List<Object>> keys, ZoneOffset zone) {
        String notHeld = new HoldCatalog(db, table).andNotHeld();
        List<Column> columns = table.layout().key();
        Set<Tuple> held = new HashSet<>();
        for (int start = 0; !notHeld.isEmpty() && start < keys.size(); start += LOOKUP_KEYS) {
            db.stream(
                    columns.stream()
                                    .map(column -> column.readExpression() + " AS _coldgate_value")
                                    .collect(joining(", ", "SELECT ", " FROM "))
                            + table.name().sql() + " WHERE "
                            + RowInserts.anyOf(
                                    columns, keys.subList(start, Math.min(keys.size(), start + LOOKUP_KEYS)), zone)
                            + " AND NOT (TRUE" + notHeld + ")",
                    row -> {
                        byte[][] cells = new byte[columns.size()][];
                        for (int i = 0; i < cells.length; i++) {
                            cells[i] = row.getBytes(i + 1);
                        }
                        held.add(new Tuple(Column.parseRow(columns, cells)));
                    });
        }
        BitSet positions = new BitSet();
        for (int position = 0; !held.isEmpty() && position < keys.size(); position++) {
            positions.set(position, held.contains(new Tuple(keys.get(position).toArray())));
        }
        return positions;
    }
}
