package io.coldgate.jobs.admission;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.FileCatalog;
import io.coldgate.archive.catalog.GuardCatalog;
import io.coldgate.archive.catalog.GuardRow;
import io.coldgate.archive.rowid.RowIdSet;
import io.coldgate.archive.rowid.RowIds;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.mysql.Sql;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.RowInserts;
import io.coldgate.core.table.ValueOrders;
import io.coldgate.core.value.Tuple;
import io.coldgate.core.value.Values;
import io.coldgate.jobs.coordination.GuardRequest;
import io.coldgate.jobs.ownership.Ownership;
import io.coldgate.jobs.rows.NoWaitRows;
import io.coldgate.jobs.rows.PurgeSafetyCheck;
import io.coldgate.jobs.rows.SourceTable;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The transaction that checks incoming files' keys and makes their rows visible. It may be tried again after a
 * rollback.
 */
public final class AdmissionTransaction {
    /** In place of a row id, for a row that is in MySQL. */
    static final long IN_MYSQL = -1;

    private static final int BATCH_ROWS = 2000;
    private static final Admission.RowCounts NEW = new Admission.RowCounts(1, 0, 0, 0, 0);
    private static final Admission.RowCounts REPLACING = new Admission.RowCounts(1, 1, 0, 0, 0);
    private static final Admission.RowCounts KEPT = new Admission.RowCounts(0, 0, 1, 0, 0);
    private static final Admission.RowCounts CONFLICTING = new Admission.RowCounts(0, 0, 0, 1, 0);
    private static final Admission.RowCounts ORPHANED = new Admission.RowCounts(0, 0, 0, 0, 1);

    /** Decides what happens to an incoming row whose key a stored row already has. */
    public interface ConflictPolicy {
        /** Whether the entry replaces the row with this id. */
        boolean replaces(int entry, long holder);

        /** Whether the entry is to be admitted at all. */
        default boolean wanted(int entry) {
            return true;
        }

        /** Is called for an entry whose keys no stored row has. */
        default void noConflict(int entry) {}

        /** Is called for an entry that is left out for breaking a unique or foreign key. */
        default void breaks(int entry, KeyConstraint key, boolean unique) {}
    }

    /** A row in MySQL, by its key. */
    private record HotRow(List<Object> key, int slot) {}

    private final AdmissionBatch batch;
    private final IncomingFile incomingFile;
    private final ArchivedTable table;
    private final List<KeyConstraint> keys;

    /** For each unique key, the conditions that find every row in MySQL that may have one of the file's values. */
    private final List<List<String>> probes = new ArrayList<>();

    /** For each foreign key, the positions of the file's rows by their value. */
    private final List<Map<List<Object>, List<Integer>>> children = new ArrayList<>();

    /** For each unique key, the holders of the entries' values before the first attempt. */
    private final long[][] before;

    private final int[][] slots;

    public AdmissionTransaction(AdmissionBatch batch, IncomingFile incomingFile) {
        this.batch = batch;
        this.incomingFile = incomingFile;
        this.table = batch.table();
        this.keys = batch.constraints().unique();
        this.slots = new int[keys.size()][];
        this.before = new long[keys.size()][];
        for (int key = 0; key < keys.size(); key++) {
            ArchivedKeyLookup holders = batch.holders().get(key);
            KeyHashes keyHashes = incomingFile.keys().get(key);
            slots[key] = holders.slots(keyHashes);
            before[key] = IntStream.of(slots[key]).mapToLong(holders::holder).toArray();
            probes.add(batch.shard().server().call(probing(key)));
        }
        for (TableConstraints.Reference reference : batch.constraints().references()) {
            children.add(byValue(reference.child()));
        }
    }

    /** A range costs as much as MySQL has rows in it, which for history is usually none. Otherwise keys are listed. */
    private Function<DbConnection, List<String>> probing(int index) {
        KeyConstraint key = keys.get(index);
        KeyHashes keyHashes = incomingFile.keys().get(index);
        String range = keyHashes.filter().sql(ZoneOffset.UTC);
        return db -> {
            // The session's zone shifts a TIMESTAMP's range, which does not matter to an estimate.
            if (db.number("SELECT COUNT(*) FROM (SELECT 1" + from(key) + range + " LIMIT " + keyHashes.size()
                            + ") AS some_rows")
                    < keyHashes.size()) {
                return List.of(range);
            }
            List<List<Object>> values = batch.rowsOf(incomingFile.file(), key.columns()).stream()
                    .flatMap(row -> Stream.ofNullable(key.valuesIn(row)))
                    .toList();
            return batches(values)
                    .map(some -> RowInserts.anyOf(key.columns(), some, ZoneOffset.UTC))
                    .toList();
        };
    }

    private String from(KeyConstraint key) {
        return " FROM " + table.name().sql() + " FORCE INDEX (" + Sql.name(key.name()) + ") WHERE ";
    }

    private Map<List<Object>, List<Integer>> byValue(KeyConstraint key) {
        Map<Tuple, List<Integer>> positions = new HashMap<>();
        Map<List<Object>, List<Integer>> byValue = new LinkedHashMap<>();
        List<@Nullable Object[]> rows = batch.rowsOf(incomingFile.file(), key.columns());
        for (int position = 0; position < rows.size(); position++) {
            List<Object> values = key.valuesIn(rows.get(position));
            if (values != null) {
                positions
                        .computeIfAbsent(new Tuple(values.toArray()), unused -> {
                            List<Integer> same = new ArrayList<>();
                            byValue.put(values, same);
                            return same;
                        })
                        .add(position);
            }
        }
        return byValue;
    }

    /** Part of the caller's transaction. */
    public Admission.RowCounts apply(DbConnection db, ConflictPolicy conflicts) {
        for (int key = 0; key < keys.size(); key++) {
            for (int entry = 0; entry < slots[key].length; entry++) {
                batch.holders().get(key).setHolder(slots[key][entry], before[key][entry]);
            }
        }
        String zone = db.strings("SELECT @@time_zone").get(0);
        // MariaDB would turn a long IN list into a subquery, and lock rows outside it.
        db.update("SET time_zone = '+00:00', foreign_key_checks = 0, " + RowInserts.MOVING
                + " = 1 /*M! , in_predicate_conversion_threshold = 0 */");
        try {
            GuardRow locked = new GuardCatalog(db, table).lock();
            Ownership.requireSameLayout(table, locked);
            if (locked.purgedTo() > RowIds.of(incomingFile.file().id(), 0)) {
                throw new ColdgateException(
                        "the catalog of " + table.name() + " changed under the job; run the command again");
            }
            return new Attempt(db, conflicts, batch.dead()).run();
        } finally {
            db.update("SET time_zone = ?, foreign_key_checks = 1, " + RowInserts.MOVING + " = NULL", zone);
        }
    }

    private static <T> Stream<List<T>> batches(List<T> all) {
        return IntStream.iterate(0, start -> start < all.size(), start -> start + BATCH_ROWS)
                .mapToObj(start -> all.subList(start, Math.min(all.size(), start + BATCH_ROWS)));
    }

    private final class Attempt {
        private final DbConnection db;
        private final ConflictPolicy conflicts;
        private final RowIdSet dead;
        private final GuardRequest guardRequest;

        /** For each unique key, by slot. */
        private final List<Map<Integer, HotRow>> hot = new ArrayList<>();

        private final Map<Integer, KeyConstraint> orphans = new HashMap<>();
        private final Set<Long> buried = new HashSet<>();
        private final Map<Integer, List<Object>> deleted = new LinkedHashMap<>();

        Attempt(DbConnection db, ConflictPolicy conflicts, RowIdSet dead) {
            this.db = db;
            this.conflicts = conflicts;
            this.dead = dead;
            this.guardRequest = new GuardRequest(db, table);
        }

        Admission.RowCounts run() {
            IntStream.range(0, keys.size()).forEach(key -> hot.add(guardRequest.makeIfLost(() -> lockHotRows(key))));
            IntStream.range(0, children.size()).forEach(this::findOrphans);
            // From here on no DDL can change the table before the commit.
            SourceTable.unchanged(db, table.layout());
            Admission.RowCounts total = Admission.RowCounts.NOTHING;
            for (int entry = 0; entry < incomingFile.positions().length; entry++) {
                Admission.RowCounts one = decide(entry);
                total = total.plus(one);
                if (one.admitted() == 0) {
                    buried.add(incomingFile.rowId(entry));
                }
            }
            write();
            return total;
        }

        private Map<Integer, HotRow> lockHotRows(int index) {
            KeyConstraint key = keys.get(index);
            List<Column> columns = Stream.concat(key.columns().stream(), keys.get(0).columns().stream())
                    .distinct()
                    .toList();
            String select = columns.stream()
                    .map(column -> column.readExpression() + " AS _coldgate_value")
                    .collect(joining(", ", "SELECT ", from(key)));
            String locking = NoWaitRows.sharing(batch.shard().server().version());
            Map<Integer, HotRow> found = new HashMap<>();
            for (String condition : probes.get(index)) {
                db.stream(select + condition + locking, result -> {
                    @Nullable Object[] row = new Object[table.layout().columns().size()];
                    for (int i = 0; i < columns.size(); i++) {
                        row[columns.get(i).position()] =
                                Values.parse(columns.get(i).type(), result.getBytes(i + 1));
                    }
                    int slot = batch.holders().get(index).slot(row);
                    if (slot != ArchivedKeyLookup.NO_SLOT) {
                        found.put(
                                slot,
                                new HotRow(
                                        table.layout().keyOf(row),
                                        batch.holders().get(0).slot(row)));
                    }
                });
            }
            return found;
        }

        /**
         * Finds the rows without a parent. The lock keeps the parents until the commit, and after that gateways protect
         * them.
         */
        private void findOrphans(int index) {
            TableConstraints.Reference reference =
                    batch.constraints().references().get(index);
            List<Column> own = reference.child().columns();
            List<Column> theirs = IntStream.range(0, own.size())
                    .mapToObj(i -> new Column(
                            0, i, reference.parentColumns().get(i), own.get(i).type(), true, false))
                    .toList();
            String select = theirs.stream()
                    .map(column -> column.readExpression() + " AS _coldgate_value")
                    .collect(joining(
                            ", ", "SELECT ", " FROM " + reference.parent().sql() + " WHERE "));
            ValueOrders orders = batch.shard().orders();
            Set<Tuple> parents = new HashSet<>();
            batches(List.copyOf(children.get(index).keySet()))
                    .forEach(some -> db.stream(
                            select + RowInserts.anyOf(theirs, some, ZoneOffset.UTC) + " LOCK IN SHARE MODE", result -> {
                                List<Object> values = new ArrayList<>();
                                for (int i = 0; i < own.size(); i++) {
                                    values.add(requireNonNull(
                                            Values.parse(own.get(i).type(), result.getBytes(i + 1))));
                                }
                                parents.add(orders.comparable(own, values));
                            }));
            children.get(index).forEach((values, positions) -> {
                if (!parents.contains(orders.comparable(own, values))) {
                    positions.forEach(position -> orphans.put(position, reference.child()));
                }
            });
        }

        private Admission.RowCounts decide(int entry) {
            if (!conflicts.wanted(entry)) {
                return KEPT;
            }
            long archived = archivedHolder(0, entry);
            HotRow inMySql = hotHolder(0, entry);
            boolean taken = inMySql != null || archived != ArchivedKeyLookup.NOBODY;
            if (!taken) {
                conflicts.noConflict(entry);
            } else if (!conflicts.replaces(entry, inMySql != null ? IN_MYSQL : archived)) {
                return KEPT;
            }
            for (int key = 1; key < keys.size(); key++) {
                long holder = archivedHolder(key, entry);
                HotRow other = hotHolder(key, entry);
                if ((holder != ArchivedKeyLookup.NOBODY && holder != archived)
                        || (other != null && other.slot() != slots[0][entry])) {
                    conflicts.breaks(entry, keys.get(key), true);
                    return CONFLICTING;
                }
            }
            KeyConstraint broken =
                    orphans.isEmpty() ? null : orphans.get(incomingFile.positions()[entry]);
            if (broken != null) {
                conflicts.breaks(entry, broken, false);
                return ORPHANED;
            }
            if (archived != ArchivedKeyLookup.NOBODY) {
                buried.add(archived);
            }
            if (inMySql != null) {
                deleted.put(inMySql.slot(), inMySql.key());
            }
            for (int key = 0; key < keys.size(); key++) {
                batch.holders().get(key).setHolder(slots[key][entry], incomingFile.rowId(entry));
            }
            return taken ? REPLACING : NEW;
        }

        private long archivedHolder(int key, int entry) {
            long holder = batch.holders().get(key).holder(slots[key][entry]);
            return holder == ArchivedKeyLookup.NOBODY || dead.contains(holder) || buried.contains(holder)
                    ? ArchivedKeyLookup.NOBODY
                    : holder;
        }

        private @Nullable HotRow hotHolder(int key, int entry) {
            HotRow row = hot.get(key).isEmpty() ? null : hot.get(key).get(slots[key][entry]);
            return row == null || deleted.containsKey(row.slot()) ? null : row;
        }

        /** The catalog is written first, so that a binlog reader can tell a move between tiers by its first event. */
        private void write() {
            ArchiveFile file = incomingFile.file();
            FileCatalog files = new FileCatalog(db, table);
            files.advance(file, 0, file.rows(), List.of());
            batches(buried.stream().sorted().toList()).forEach(new GuardCatalog(db, table)::settle);
            if (!deleted.isEmpty()) {
                new PurgeSafetyCheck(db, table.layout()).requireNone();
                batches(List.copyOf(deleted.values())).forEach(some -> guardRequest.makeIfLost(() -> delete(some)));
            }
        }

        private long delete(List<List<Object>> hotKeys) {
            String rows = from(keys.get(0)) + RowInserts.anyOf(table.layout().key(), hotKeys, ZoneOffset.UTC);
            // MySQL's DELETE would wait for a client that shares a row's lock.
            db.number("SELECT COUNT(*)" + rows + " FOR UPDATE NOWAIT");
            return NoWaitRows.write(
                    db,
                    () -> db.update("DELETE /* coldgate load */ " + table.name().sql() + rows));
        }
    }
}
