package io.coldgate.jobs.ownership;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.coldgate.archive.cache.ArchiveCache;
import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.ArchiveView;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.rowid.RowIdSet;
import io.coldgate.archive.scan.ArchiveScanner;
import io.coldgate.archive.scan.RowBatch;
import io.coldgate.archive.scan.ScanRequest;
import io.coldgate.archive.scan.ScanStats;
import io.coldgate.archive.scan.StoredFile;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.mysql.Sql;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.RowInserts;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.Tuple;
import io.coldgate.core.value.TypeConversion;
import io.coldgate.core.value.Values;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Finds the stored rows whose value of a unique key another row has. */
public final class KeyConflictFinder implements AutoCloseable {
    private static final int LOOKUP_KEYS = 1000;
    private static final int CACHE_BYTES = 16 << 20;

    private record IndexColumns(String index, List<Column> columns) {}

    private record Copy(long rowId, List<Object> values) {}

    private final Shard shard;
    private final DbConnection db;
    private final ArchivedTable table;
    private final List<IndexColumns> keys = new ArrayList<>();
    private final ArchiveScanner scanner;

    /** Other columns may have changed since the manifest, which is dealt with as any direct change is. */
    public KeyConflictFinder(Shard shard, DbConnection db, ArchivedTable table, LiveTable live) {
        this.shard = shard;
        this.db = db;
        this.table = table;
        for (LiveTable.UniqueKey unique : live.uniqueKeys()) {
            List<Column> columns = unique.columns().stream()
                    .flatMap(name -> Stream.ofNullable(table.layout().column(name)))
                    .filter(column -> live.column(column.name())
                            .filter(now -> readsAlike(column.type(), now.type()))
                            .isPresent())
                    .toList();
            if (unique.whole() && columns.size() == unique.columns().size()) {
                keys.add(new IndexColumns(unique.name(), columns));
            }
        }
        if (keys.stream().noneMatch(key -> key.columns().equals(table.layout().key()))) {
            throw new ColdgateException(table.name() + " no longer has the key on "
                    + table.layout().key().stream().map(Column::sql).collect(joining(", "))
                    + " that its archive has; put it back as it was, and run the command again");
        }
        // MariaDB would turn a long IN list into a subquery.
        db.update("SET time_zone = '+00:00' /*M! , in_predicate_conversion_threshold = 0 */");
        this.scanner = new ArchiveScanner(shard.store(), new ArchiveCache(CACHE_BYTES));
    }

    private static boolean readsAlike(ColumnType stored, ColumnType live) {
        TypeConversion conversion = new TypeConversion(stored, live);
        return conversion.supported() && conversion.widens() && conversion.keepsForm();
    }

    /** The file's live rows that share a unique key with a row in MySQL. */
    public RowIdSet byHotRows(StoredFile file, RowIdSet dead) {
        RowIdSet.Builder taken = new RowIdSet.Builder();
        for (IndexColumns key : keys) {
            List<Copy> batch = new ArrayList<>();
            forEachCopy(file, key, dead, copy -> {
                batch.add(copy);
                if (batch.size() == LOOKUP_KEYS) {
                    lookUp(key, batch, taken);
                    batch.clear();
                }
            });
            if (!batch.isEmpty()) {
                lookUp(key, batch, taken);
            }
        }
        return taken.build();
    }

    private void lookUp(IndexColumns key, List<Copy> copies, RowIdSet.Builder taken) {
        Set<Tuple> hot = hotValues(key, copies);
        Set<Tuple> unexplained = new HashSet<>(hot);
        for (Copy copy : hot.isEmpty() ? List.<Copy>of() : copies) {
            Tuple values = shard.orders().comparable(key.columns(), copy.values());
            if (hot.contains(values)) {
                taken.add(copy.rowId());
                unexplained.remove(values);
            }
        }
        // Under some collations only the server can tell which values are equal.
        if (!unexplained.isEmpty()) {
            copies.stream()
                    .filter(copy -> !hotValues(key, List.of(copy)).isEmpty())
                    .forEach(copy -> taken.add(copy.rowId()));
        }
    }

    private Set<Tuple> hotValues(IndexColumns key, List<Copy> copies) {
        List<Column> columns = key.columns();
        Set<Tuple> found = new HashSet<>();
        db.stream(
                columns.stream()
                                .map(column -> column.readExpression() + " AS _coldgate_value")
                                .collect(joining(", ", "SELECT ", " FROM "))
                        + table.name().sql() + " FORCE INDEX (" + Sql.name(key.index()) + ") WHERE "
                        + RowInserts.anyOf(
                                columns, copies.stream().map(Copy::values).toList(), ZoneOffset.UTC),
                row -> {
                    List<Object> values = new ArrayList<>();
                    for (Column column : columns) {
                        values.add(requireNonNull(Values.parse(column.type(), row.getBytes(values.size() + 1))));
                    }
                    found.add(shard.orders().comparable(columns, values));
                });
        return found;
    }

    /** The file's live rows that share a unique key with an earlier row, in these other files or in its own. */
    public RowIdSet byEarlierRows(StoredFile file, List<ArchiveFile> earlier, RowIdSet dead) {
        RowIdSet all = RowIdSet.EMPTY;
        for (IndexColumns key : keys) {
            RowIdSet.Builder taken = new RowIdSet.Builder();
            Map<Tuple, Long> holders = new HashMap<>();
            forEachCopy(file, key, dead.with(all), copy -> {
                if (holders.putIfAbsent(shard.orders().comparable(key.columns(), copy.values()), copy.rowId())
                        != null) {
                    taken.add(copy.rowId());
                }
            });
            RowBatch.RowSink rival = copies(
                    RowIdSet.EMPTY,
                    copy -> Optional.ofNullable(holders.get(shard.orders().comparable(key.columns(), copy.values())))
                            .ifPresent(taken::add));
            scanner.scan(
                    new ScanRequest(
                            table,
                            new ArchiveView(earlier, Long.MAX_VALUE, dead),
                            Filter.all(),
                            key.columns(),
                            new ScanStats()),
                    true,
                    () -> {},
                    batch -> batch.forEachRow(key.columns(), rival));
            all = all.plus(taken.build());
        }
        return all;
    }

    private static void forEachCopy(StoredFile file, IndexColumns key, RowIdSet dead, Consumer<Copy> visitor) {
        file.forEachRow(Filter.all(), key.columns(), copies(dead, visitor));
    }

    /** A key with a NULL in it equals no other. */
    private static RowBatch.RowSink copies(RowIdSet dead, Consumer<Copy> visitor) {
        return (row, rowId) -> {
            if (!dead.contains(rowId) && Stream.of(row).allMatch(Objects::nonNull)) {
                visitor.accept(new Copy(
                        rowId,
                        Stream.of(row).<Object>map(Objects::requireNonNull).toList()));
            }
            return true;
        };
    }

    @Override
    public void close() {
        scanner.close();
    }
}
