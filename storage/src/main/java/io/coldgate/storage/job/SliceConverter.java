package io.coldgate.storage.job;

import static java.util.Objects.requireNonNull;

import io.coldgate.storage.catalog.ArchiveView;
import io.coldgate.storage.catalog.ArchivedTable;
import io.coldgate.storage.catalog.RowSet;
import io.coldgate.storage.filter.Filter;
import io.coldgate.storage.load.BadRow;
import io.coldgate.storage.load.Binding;
import io.coldgate.storage.load.FileRow;
import io.coldgate.storage.load.LoadTable;
import io.coldgate.storage.load.Rejects;
import io.coldgate.storage.load.Slice;
import io.coldgate.storage.load.SliceReader;
import io.coldgate.storage.load.WholeRows;
import io.coldgate.storage.load.Workbench;
import io.coldgate.storage.scan.ArchiveCache;
import io.coldgate.storage.scan.ArchiveScanner;
import io.coldgate.storage.scan.Scan;
import io.coldgate.storage.scan.ScanStats;
import io.coldgate.storage.table.Column;
import io.coldgate.storage.value.Order;
import io.coldgate.storage.value.Tuple;
import io.coldgate.storage.value.Values;
import io.coldgate.storage.value.Vector;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Converts the slices of one wave, decides each row's tier, and writes the history rows to a file that does not count yet. */
final class SliceConverter implements AutoCloseable {
    private final JobContext context;
    private final LoadPlan plan;
    private final LoadTable target;
    private final Rejects rejects;
    private final @Nullable ArchivedTable archived;
    private final ArchiveView view;
    private final ArchiveScanner scanner;

    /** Ends when the last slice that was begun has its ids, which go out in the order of the rows. */
    private CompletableFuture<Boolean> numbered = CompletableFuture.completedFuture(true);

    /** The lowest id that is above those that the wave's rows have so far. */
    private volatile BigDecimal freeId = BigDecimal.ONE;

    SliceConverter(JobContext context, LoadPlan plan, Rejects rejects) {
        this.context = context;
        this.plan = plan;
        this.target = plan.target();
        this.rejects = rejects;
        this.archived = plan.archived().orElse(null);
        this.view = archived == null
                ? new ArchiveView(List.of(), 0, RowSet.EMPTY)
                : ArchiveView.current(plan.db(), archived);
        this.scanner = new ArchiveScanner(context.shard().store(), new ArchiveCache(0));
    }

    /** The work for the next slice, which may run on any thread. */
    Function<Workbench, LoadedSlice> task(Slice slice) {
        CompletableFuture<Boolean> before = numbered;
        CompletableFuture<Boolean> own = new CompletableFuture<>();
        numbered = before.thenCombine(own, (earlier, mine) -> true);
        return bench -> {
            try {
                bench.db()
                        .update(
                                "SET timestamp = ?",
                                BigDecimal.valueOf(plan.cutoff().epochMicros(), 6));
                return new Work(slice, bench, before, own).run();
            } finally {
                own.complete(true);
            }
        };
    }

    private synchronized void passed(BigDecimal id) {
        freeId = freeId.max(id.add(BigDecimal.ONE));
    }

    @Override
    public void close() {
        scanner.close();
    }

    private final class Work {
        private final Slice slice;
        private final Binding file;
        private final Workbench bench;
        private final CompletableFuture<Boolean> earlierIds;
        private final CompletableFuture<Boolean> ownIds;
        private final List<BadRow> bad = new ArrayList<>();
        private final Map<FileRow, @Nullable Object[]> stored = new HashMap<>();
        private final Map<FileRow, Long> bases = new HashMap<>();
        private final Set<FileRow> kept = new HashSet<>();
        private final Set<FileRow> older = new HashSet<>();
        private final BitSet newIds = new BitSet();
        private final List<FileRow> rows;
        private final int read;

        Work(Slice slice, Workbench bench, CompletableFuture<Boolean> earlierIds, CompletableFuture<Boolean> ownIds) {
            this.slice = slice;
            this.file = slice.binding();
            this.bench = bench;
            this.earlierIds = earlierIds;
            this.ownIds = ownIds;
            this.rows = SliceReader.read(slice, bad::add);
            this.read = rows.size() + bad.size();
        }

        LoadedSlice run() {
            Admission admission = plan.admission();
            Filter history = plan.history();
            if (admission == null || (history == null && archived == null)) {
                convert(file.computed().isEmpty() ? List.of() : rows);
                return new LoadedSlice(slice, read, bad, rows, List.of(), null, List.of());
            }
            List<Constraint> keys = admission.constraints().unique();
            WholeRows completion = new WholeRows(file, bench);
            List<Column> deciding = Stream.concat(
                            keys.stream().flatMap(key -> key.columns().stream()),
                            history == null ? Stream.empty() : history.columns())
                    .distinct()
                    .toList();
            Column counted = target.counted();
            boolean needsIds = history != null
                    && counted != null
                    && rows.stream().anyMatch(row -> row.values()[counted.position()] == null);
            // Values that decide nothing need no conversion if their row goes to MySQL.
            convert(
                    file.merges() || needsIds || completion.addsValues()
                            ? rows
                            : rows.stream()
                                    .filter(row -> row.awaitsServer(deciding))
                                    .toList());
            if (history != null && file.merges()) {
                findStored(keys.get(0));
            }
            if (history != null || !file.given().containsAll(deciding)) {
                completion.complete(rows, stored, kept);
            }
            if (history != null && counted != null) {
                number(admission, counted);
            }
            ownIds.complete(true);
            List<FileRow> cold = history == null ? new ArrayList<>() : historyRows(history, keys);
            Set<FileRow> refused = convert(cold);
            cold.removeAll(refused);
            return finish(admission, cold);
        }

        /** Also stops the load, if it has come to that. */
        private Set<FileRow> convert(List<FileRow> some) {
            Set<FileRow> refused = bench.convert(slice, some, bad::add);
            rows.removeAll(refused);
            rejects.permit(bad);
            return refused;
        }

        private @Nullable Tuple keyOf(Constraint key, @Nullable Object[] row) {
            List<Object> values = key.valuesIn(row);
            return values == null ? null : context.shard().orders().comparable(key.columns(), values);
        }

        /** Finds the archived row that each updates. One in MySQL comes to light when the slice commits. */
        private void findStored(Constraint key) {
            Map<Tuple, List<FileRow>> byKey = new HashMap<>();
            for (FileRow row : rows) {
                Tuple name = keyOf(key, row.values());
                List<FileRow> same =
                        name == null ? new ArrayList<>() : byKey.computeIfAbsent(name, unused -> new ArrayList<>(1));
                if (!same.isEmpty() && !isNewer(row, same.get(same.size() - 1).values())) {
                    row.repeat(same.get(same.size() - 1));
                    older.add(row);
                }
                same.add(row);
            }
            if (archived == null) {
                return;
            }
            List<Column> columns = target.columns();
            Filter filter = key.anyOf(
                    rows.stream().<@Nullable Object[]>map(FileRow::values).toList());
            scanner.scan(
                    new Scan(archived, view, filter, columns, new ScanStats()),
                    true,
                    () -> {},
                    batch -> batch.forEachRow(columns, (old, rowId) -> {
                        for (FileRow row : byKey.getOrDefault(keyOf(key, old), List.of())) {
                            stored.put(row, old);
                            bases.put(row, rowId);
                            if (!isNewer(row, old)) {
                                kept.add(row);
                                older.add(row);
                            }
                        }
                        return true;
                    }));
        }

        private boolean isNewer(FileRow row, @Nullable Object[] other) {
            Column version = file.version();
            if (version == null) {
                return true;
            }
            Order order = requireNonNull(context.shard().orders().of(version.type()));
            Object own = row.values()[version.position()];
            Object theirs = other[version.position()];
            return own != null && (theirs == null || order.compare(order.key(own), order.key(theirs)) > 0);
        }

        private void number(Admission admission, Column counted) {
            List<FileRow> unnumbered = new ArrayList<>();
            @Nullable Object[] highest = new Object[target.columns().size()];
            for (FileRow row : rows) {
                @Nullable Object[] whole = row.whole();
                if (whole != null && whole[counted.position()] == null) {
                    unnumbered.add(row);
                }
                highest = AutoIncrement.isAbove(counted, row.values(), highest) ? row.values() : highest;
            }
            Object top = highest[counted.position()];
            earlierIds.join();
            passed(top == null ? BigDecimal.ZERO : Values.toDecimal(counted.type(), top));
            if (unnumbered.isEmpty()) {
                return;
            }
            long id = admission
                    .counter()
                    .reserve(
                            admission.table(),
                            unnumbered.size(),
                            freeId,
                            requireNonNull(unnumbered.get(0).whole()))
                    .longValue();
            for (FileRow row : unnumbered) {
                row.values()[counted.position()] = id;
                requireNonNull(row.whole())[counted.position()] = id++;
                newIds.set(row.record(), target.key().contains(counted));
            }
        }

        private List<FileRow> historyRows(Filter history, List<Constraint> keys) {
            List<FileRow> known =
                    rows.stream().filter(row -> row.whole() != null).toList();
            BitSet matching = new BitSet();
            matching.set(0, known.size());
            history.retain(new Rows(known), matching);
            List<FileRow> cold = new ArrayList<>();
            IntStream.range(0, known.size())
                    .filter(i -> matching.get(i) || (!kept.isEmpty() && kept.contains(known.get(i))))
                    .forEach(i -> cold.add(known.get(i)));
            return cold.isEmpty() || cold.size() == rows.size() ? cold : withoutOvertaken(cold, keys);
        }

        /** A slice's hot rows are stored first, so a history row that shares a key with a later one must go with them. */
        private List<FileRow> withoutOvertaken(List<FileRow> cold, List<Constraint> keys) {
            Set<FileRow> staying = new HashSet<>(cold);
            Set<Map.Entry<String, Tuple>> later = new HashSet<>();
            for (int i = rows.size() - 1; i >= 0; i--) {
                FileRow row = rows.get(i);
                List<Map.Entry<String, Tuple>> own = keys.stream()
                        .flatMap(key -> Stream.ofNullable(keyOf(key, row.values()))
                                .map(values -> Map.entry(key.name(), values)))
                        .toList();
                if (!staying.contains(row) || own.stream().anyMatch(later::contains)) {
                    staying.remove(row);
                    later.addAll(own);
                }
            }
            cold.retainAll(staying);
            return cold;
        }

        private List<FileRow> without(List<FileRow> cold) {
            BitSet records = new BitSet();
            cold.forEach(row -> records.set(row.record()));
            return rows.stream().filter(row -> !records.get(row.record())).toList();
        }

        private LoadedSlice finish(Admission admission, List<FileRow> cold) {
            List<FileRow> hot = without(cold);
            List<KeyPrints> hotKeys = admission.constraints().unique().stream()
                    .map(key -> new KeyPrints(key, hot.size()))
                    .toList();
            hotKeys.forEach(prints -> hot.forEach(row -> prints.add(row.values())));
            if (cold.isEmpty()) {
                return new LoadedSlice(slice, read, bad, hot, hotKeys, null, List.of());
            }
            int[] records = cold.stream().mapToInt(FileRow::record).toArray();
            long[] merged = file.merges()
                    ? cold.stream()
                            .mapToLong(row -> bases.getOrDefault(row, KeyHolders.NOBODY))
                            .toArray()
                    : new long[0];
            BitSet olderEntries = new BitSet();
            BitSet numberedEntries = new BitSet();
            List<@Nullable Object[]> wholeRows = new ArrayList<>(cold.size());
            for (int entry = 0; entry < records.length; entry++) {
                olderEntries.set(entry, !older.isEmpty() && older.contains(cold.get(entry)));
                numberedEntries.set(entry, !file.keyed() || newIds.get(records[entry]));
                wholeRows.add(requireNonNull(cold.get(entry).whole()));
            }
            List<FileRow> spare = file.merges() ? List.copyOf(cold) : List.of();
            cold.clear();
            rows.clear();
            return new LoadedSlice(
                    slice,
                    read,
                    bad,
                    hot,
                    hotKeys,
                    new LoadedSlice.History(
                            admission.arrive(wholeRows), records, merged, olderEntries, numberedEntries),
                    spare);
        }
    }

    /** Whole rows, as a filter reads them. */
    private record Rows(List<FileRow> rows) implements Filter.Page {
        @Override
        public Vector values(Column column) {
            Vector values = new Vector(rows.size(), column.type().heldAsBytes());
            for (int i = 0; i < rows.size(); i++) {
                Object value = requireNonNull(rows.get(i).whole())[column.position()];
                if (value != null) {
                    values.set(i, value);
                }
            }
            return values;
        }

        @Override
        public Vector keys(Column column, Order order) {
            return order.keys(values(column));
        }
    }
}
