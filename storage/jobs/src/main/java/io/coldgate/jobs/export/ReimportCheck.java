package io.coldgate.jobs.export;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.type.TypeReference;
import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.FileCatalog;
import io.coldgate.archive.catalog.TableStatus;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.json.Json;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.TableName;
import io.coldgate.core.value.RowHasher;
import io.coldgate.jobs.admission.Admission;
import io.coldgate.jobs.snapshot.ExportException;
import io.coldgate.jobs.snapshot.ImportCatalog;
import io.coldgate.jobs.snapshot.SnapshotExport;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Keeps an import with {@code --already-deleted} from bringing back a row that an earlier one served, and that a client
 * has deleted since.
 *
 * <p>Any snapshot from before the earlier import may hold such a row, whatever its export is called. Nothing records the
 * keys of deleted rows once their copies are compacted away, so the catalog keeps a tally instead: how many rows the
 * archive would have if none had been deleted. A table whose archive has ended has no catalog, so the time of its last
 * such import is in the store too.
 */
final class ReimportCheck {
    private static final long UNKNOWN = -1;

    private final Shard shard;
    private final DbConnection db;
    private final TableName name;
    private final SnapshotExport export;

    /** Whether the export may hold rows of an earlier import, and the operator has not accepted that. */
    private final boolean overlaps;

    /** The archived rows, provided that none has been deleted or changed since the first import. */
    private long rows;

    private long tombstones;

    /**
     * Throws if the export could bring a deleted row back.
     *
     * @param table null if the catalog does not have it
     * @param ownRounds those that this import has written in earlier runs
     */
    ReimportCheck(
            Shard shard,
            DbConnection db,
            TableName name,
            @Nullable ArchivedTable table,
            ExportImporter.Request request,
            Set<Integer> ownRounds) {
        this.shard = shard;
        this.db = db;
        this.name = name;
        this.export = request.export();
        Map<Integer, Long> served = table == null ? Map.of() : new ImportCatalog(db, table).servedAt();
        Long noted = noted();
        boolean mayHoldServed = served.isEmpty()
                ? noted != null && predates(noted)
                : served.entrySet().stream()
                        .anyMatch(round -> !ownRounds.contains(round.getKey()) && predates(round.getValue()));
        this.overlaps = mayHoldServed && !request.again();
        if (table != null) {
            db.inTransaction(() -> {
                rows = TableStatus.read(db, table).archivedRows();
                tombstones = new ImportCatalog(db, table).tombstoneCount();
            });
        }
        boolean intact = (table == null || served.isEmpty()) ? noted == null : isIntact(table);
        rows = intact ? rows : UNKNOWN;
        if (overlaps && !intact) {
            throw refusal();
        }
    }

    private boolean predates(long epochSecond) {
        return export.snapshot().getEpochSecond() <= epochSecond;
    }

    /**
     * Whether no imported row has been deleted or changed. Rows that were archived later could make up for deleted
     * ones, so the tally is trusted only until there are any. An import of catalog format 1 left no tally, and there
     * any tombstone or compaction counts as a deletion.
     */
    private boolean isIntact(ArchivedTable table) {
        FileCatalog files = new FileCatalog(db, table);
        return new ImportCatalog(db, table)
                .tally()
                .map(tally -> tally.rows() == rows && tally.purgedTo() == files.purgedTo())
                .orElseGet(() -> tombstones == 0
                        && files.all().stream()
                                .allMatch(file -> file.firstEpoch() == 0
                                        && file.state() != ArchiveFile.State.RETIRED
                                        && file.state() != ArchiveFile.State.SWEPT));
    }

    private ExportException refusal() {
        return new ExportException(
                export + " may hold rows that an earlier import put into " + name
                        + ", and would bring back any that were deleted since; export a newer snapshot, or accept that with --again");
    }

    /**
     * Admits the files, and keeps the tally in their transactions.
     *
     * @param listener is given the time to record for each file's round
     */
    Admission.RowCounts admit(Admission admission, List<ArchiveFile> files, LongFunction<Admission.Listener> listener) {
        ArchivedTable table = admission.table();
        // The snapshot's clock may be ahead of the server's.
        long now =
                Math.max(db.number("SELECT UNIX_TIMESTAMP()"), export.snapshot().getEpochSecond());
        Admission.Listener inner = listener.apply(now);
        new ImportCatalog(db, table)
                .saveTally(new ImportCatalog.Tally(new FileCatalog(db, table).purgedTo(), rows, tombstones));
        Admission.RowCounts total = admission.admitDistinct(files, (switching, file, outcome) -> {
            ImportCatalog catalog = new ImportCatalog(switching, table);
            ImportCatalog.Tally before = catalog.tally().orElseThrow();
            ImportCatalog.Tally after = new ImportCatalog.Tally(
                    new FileCatalog(switching, table).purgedTo(),
                    before.rows() == UNKNOWN ? UNKNOWN : before.rows() + outcome.admitted(),
                    before.tombstones() + file.rows() - outcome.admitted());
            // Clients may have deleted rows while the export was being read.
            if (overlaps && catalog.tombstoneCount() != after.tombstones()) {
                throw refusal();
            }
            catalog.saveTally(after);
            inner.admitting(switching, file, outcome);
        });
        shard.store().put(key(), Json.bytes(now));
        return total;
    }

    private @Nullable Long noted() {
        byte[] json = shard.store().get(key());
        return json == null
                ? null
                : Json.read(json, new TypeReference<Long>() {}, shard.store().locate(key()));
    }

    private String key() {
        return shard.folder(name.schema()) + "imported-"
                + Long.toHexString(RowHasher.hashBytes(name.name().getBytes(UTF_8))) + ".json";
    }
}
