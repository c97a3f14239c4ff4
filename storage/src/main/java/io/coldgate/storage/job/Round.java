package io.coldgate.storage.job;

import io.coldgate.storage.Threads;
import io.coldgate.storage.catalog.ArchiveFile;
import io.coldgate.storage.catalog.ArchiveView;
import io.coldgate.storage.catalog.ArchivedTable;
import io.coldgate.storage.catalog.GuardCatalog;
import io.coldgate.storage.catalog.RowSet;
import io.coldgate.storage.filter.Filter;
import io.coldgate.storage.mysql.Database;
import io.coldgate.storage.scan.ArchiveCache;
import io.coldgate.storage.scan.ArchiveScanner;
import io.coldgate.storage.scan.Scan;
import io.coldgate.storage.scan.ScanStats;
import io.coldgate.storage.table.Column;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Files that are admitted one after another, and what the archive holds of their keys. Not thread-safe. */
final class Round implements AutoCloseable {
    private final Shard shard;
    private final ArchivedTable table;
    private final Constraints constraints;
    private final List<Arrival> arrivals;
    private final List<KeyHolders> holders = new ArrayList<>();
    private final ArchiveScanner scanner;

    /** The tombstones since the archive was read, up to {@link #knownEpoch}. */
    private RowSet settled = RowSet.EMPTY;

    private long knownEpoch;

    /** @param others for each unique key, the keys of rows that are in none of the files */
    Round(
            Shard shard,
            Database db,
            ArchivedTable table,
            Constraints constraints,
            List<Arrival> arrivals,
            List<List<KeyPrints>> others) {
        this.shard = shard;
        this.table = table;
        this.constraints = constraints;
        this.arrivals = arrivals;
        this.scanner = new ArchiveScanner(shard.store(), new ArchiveCache(0));
        this.knownEpoch = new GuardCatalog(db, table).read().epoch();
        ArchiveView view = ArchiveView.current(db, table);
        List<CompletableFuture<KeyHolders>> filling = IntStream.range(
                        0, constraints.unique().size())
                .mapToObj(key -> Threads.start("coldgate-keys", () -> {
                    KeyHolders found = new KeyHolders(
                            constraints.unique().get(key),
                            Stream.concat(arrivals.stream().map(Arrival::keys), others.stream())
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

    ArchivedTable table() {
        return table;
    }

    Constraints constraints() {
        return constraints;
    }

    /** With their ids. */
    List<Arrival> arrivals() {
        return arrivals;
    }

    /** For each unique key. */
    List<KeyHolders> holders() {
        return holders;
    }

    /** The rows that have left the archive since it was read. The caller holds the guard, and may have an old snapshot. */
    RowSet dead() {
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
        ArchiveView whole = new ArchiveView(List.of(file), Long.MAX_VALUE, RowSet.EMPTY);
        scanner.scan(
                new Scan(table, whole, Filter.all(), columns, new ScanStats()),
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
