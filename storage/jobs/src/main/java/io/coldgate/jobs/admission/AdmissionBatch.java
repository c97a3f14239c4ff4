package io.coldgate.jobs.admission;

import io.coldgate.archive.cache.ArchiveCache;
import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.ArchiveView;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.GuardCatalog;
import io.coldgate.archive.rowid.RowIdSet;
import io.coldgate.archive.scan.ArchiveScanner;
import io.coldgate.archive.scan.ScanRequest;
import io.coldgate.archive.scan.ScanStats;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.concurrent.Threads;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.Column;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Files that are admitted one after another, and what the archive holds of their keys. Not thread-safe. */
public final class AdmissionBatch implements AutoCloseable {
    private final Shard shard;
    private final ArchivedTable table;
    private final TableConstraints constraints;
    private final List<IncomingFile> incomingFiles;
    private final List<ArchivedKeyLookup> holders = new ArrayList<>();
    private final ArchiveScanner scanner;

    /** The tombstones since the archive was read, up to {@link #knownEpoch}. */
    private RowIdSet settled = RowIdSet.EMPTY;

    private long knownEpoch;

    /** @param others for each unique key, the keys of rows that are in none of the files */
    AdmissionBatch(
            Shard shard,
            DbConnection db,
            ArchivedTable table,
            TableConstraints constraints,
            List<IncomingFile> incomingFiles,
            List<List<KeyHashes>> others) {
        this.shard = shard;
        this.table = table;
        this.constraints = constraints;
        this.incomingFiles = incomingFiles;
        this.scanner = new ArchiveScanner(shard.store(), new ArchiveCache(0));
        this.knownEpoch = new GuardCatalog(db, table).read().epoch();
        ArchiveView view = ArchiveView.current(db, table);
        List<CompletableFuture<ArchivedKeyLookup>> filling = IntStream.range(
                        0, constraints.unique().size())
                .mapToObj(key -> Threads.start("coldgate-keys", () -> {
                    ArchivedKeyLookup found = new ArchivedKeyLookup(
                            constraints.unique().get(key),
                            Stream.concat(incomingFiles.stream().map(IncomingFile::keys), others.stream())
                                    .map(keys -> keys.get(key))
                                    .toList());
                    found.fill(scanner, table, view);
                    return found;
                }))
                .toList();
        try {
            filling.forEach(found -> holders.add(Threads.await(found)));
        } catch (RuntimeException e) {
            scanner.close();
            throw e;
        }
    }

    Shard shard() {
        return shard;
    }

    public ArchivedTable table() {
        return table;
    }

    public TableConstraints constraints() {
        return constraints;
    }

    /** The files, with their ids in the catalog. */
    public List<IncomingFile> incomingFiles() {
        return incomingFiles;
    }

    /** For each unique key, the archived rows that hold the batch's values. */
    public List<ArchivedKeyLookup> holders() {
        return holders;
    }

    /** The rows that have left the archive since it was read. The caller holds the guard, and may have an old snapshot. */
    RowIdSet dead() {
        return shard.server().call(db -> {
            GuardCatalog guard = new GuardCatalog(db, table);
            long epoch = guard.read().epoch();
            settled = settled.plus(guard.tombstones(knownEpoch, epoch));
            knownEpoch = epoch;
            return settled.with(guard.tombstones(knownEpoch, Long.MAX_VALUE));
        });
    }

    /** Each row of a file, in its order, with these columns at their positions and the others null. */
    List<@Nullable Object[]> rowsOf(ArchiveFile file, List<Column> columns) {
        List<@Nullable Object[]> rows = new ArrayList<>();
        ArchiveView whole = new ArchiveView(List.of(file), Long.MAX_VALUE, RowIdSet.EMPTY);
        scanner.scan(
                new ScanRequest(table, whole, Filter.all(), columns, new ScanStats()),
                true,
                () -> {},
                batch -> batch.forEachRow(columns, (values, rowId) -> {
                    @Nullable Object[] row = new Object[table.layout().columns().size()];
                    for (int i = 0; i < values.length; i++) {
                        row[columns.get(i).position()] = values[i];
                    }
                    return rows.add(row);
                }));
        return rows;
    }

    @Override
    public void close() {
        scanner.close();
    }
}
