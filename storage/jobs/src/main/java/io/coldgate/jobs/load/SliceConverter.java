package io.coldgate.jobs.load;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.cache.ArchiveCache;
import io.coldgate.archive.catalog.ArchiveView;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.rowid.RowIdSet;
import io.coldgate.archive.scan.ArchiveScanner;
import io.coldgate.archive.scan.ScanRequest;
import io.coldgate.archive.scan.ScanStats;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.Column;
import io.coldgate.core.value.ColumnVector;
import io.coldgate.core.value.Tuple;
import io.coldgate.core.value.ValueOrder;
import io.coldgate.core.value.Values;
import io.coldgate.jobs.admission.Admission;
import io.coldgate.jobs.admission.ArchivedKeyLookup;
import io.coldgate.jobs.admission.AutoIncrement;
import io.coldgate.jobs.admission.IncomingFile;
import io.coldgate.jobs.admission.KeyConstraint;
import io.coldgate.jobs.admission.KeyHashes;
import io.coldgate.jobs.load.convert.FieldMapping;
import io.coldgate.jobs.load.convert.FileRow;
import io.coldgate.jobs.load.convert.FileSlice;
import io.coldgate.jobs.load.convert.LoadTable;
import io.coldgate.jobs.load.convert.RowCompleter;
import io.coldgate.jobs.load.convert.ServerConverter;
import io.coldgate.jobs.load.convert.SliceReader;
import io.coldgate.jobs.load.input.BadRow;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Converts the slices of one wave, decides each row's tier, and writes the history rows to a file that is not visible
 * yet.
 */
final class SliceConverter implements AutoCloseable {
    /** Batches this small are collected as young garbage, which costs almost nothing. */
    private static final int BATCH_ROWS = 4096;

    private final Shard shard;
    private final LoadPlan plan;
    private final LoadTable target;
    private final RejectFile rejects;
    private final @Nullable ArchivedTable archived;
    private final ArchiveView view;
    private final ArchiveScanner scanner;

    /** The highest id in the files so far, once each slice that was begun has its own. Ids go out in the order of rows. */
    private CompletableFuture<BigDecimal> numbered = CompletableFuture.completedFuture(BigDecimal.ZERO);

    SliceConverter(Shard shard, LoadPlan plan, RejectFile rejects) {
        this.shard = shard;
        this.plan = plan;
        this.target = plan.target();
        this.rejects = rejects;
        this.archived = plan.archived().orElse(null);
        this.view = archived == null
                ? new ArchiveView(List.of(), 0, RowIdSet.EMPTY)
                : ArchiveView.current(plan.db(), archived);
        this.scanner = new ArchiveScanner(shard.store(), new ArchiveCache(0));
    }

    /** The work for the next slice, which may run on any thread. */
    Function<ServerConverter, ConvertedSlice> task(FileSlice slice) {
        CompletableFuture<BigDecimal> before = numbered;
        CompletableFuture<BigDecimal> own = new CompletableFuture<>();
        numbered = before.thenCombine(own, BigDecimal::max);
        return bench -> {
            try {
                bench.db()
                        .update(
                                "SET timestamp = ?",
                                BigDecimal.valueOf(plan.cutoff().epochMicros(), 6));
                boolean independent = plan.history() == null || !slice.mapping().merges();
                ConvertedSlice inBatches = independent ? new Work(slice, bench, before, own).run(BATCH_ROWS) : null;
                return inBatches != null
                        ? inBatches
                        : requireNonNull(new Work(slice, bench, before, own).run(slice.size()));
            } finally {
                own.complete(BigDecimal.ZERO);
            }
        };
    }

    @Override
    public void close() {
        scanner.close();
    }

    private final class Work {
        private final FileSlice slice;
        private final FieldMapping file;
        private final ServerConverter bench;
        private final CompletableFuture<BigDecimal> earlierIds;
        private final CompletableFuture<BigDecimal> ownIds;
        private final @Nullable Filter history = plan.history();
        private final @Nullable Column counted = history == null ? null : target.autoIncrementColumn();
        private final List<KeyConstraint> keys;
        private final ConvertedSlice result;
        private final RowCompleter completer;
        private final IncomingFile.@Nullable Builder cold;
        private final IntStream.Builder coldRecords = IntStream.builder();
        private final List<BadRow> bad = new ArrayList<>();
        private final List<FileRow> spare = new ArrayList<>();
        private final Map<FileRow, @Nullable Object[]> stored = new HashMap<>();
        private final Map<FileRow, Long> bases = new HashMap<>();
        private final Set<FileRow> kept = new HashSet<>();

        /** The record numbers of the rows that are no newer than the stored row with their key. */
        private final BitSet older = new BitSet();

        private final BitSet newKeys = new BitSet();
        private @Nullable Object[] highest = new Object[target.columns().size()];

        Work(
                FileSlice slice,
                ServerConverter bench,
                CompletableFuture<BigDecimal> earlierIds,
                CompletableFuture<BigDecimal> ownIds) {
            this.slice = slice;
            this.file = slice.mapping();
            this.bench = bench;
            this.earlierIds = earlierIds;
            this.ownIds = ownIds;
            this.keys = history == null && archived == null
                    ? List.of()
                    : admission().constraints().unique();
            this.cold = history == null ? null : admission().newFile();
            this.completer = new RowCompleter(file, bench);
            this.result = new ConvertedSlice(slice, keys);
        }

        private Admission admission() {
            return requireNonNull(plan.admission());
        }

        /** Null if it turns out that the slice's rows must be seen all at once. */
        @Nullable
        ConvertedSlice run(int batchRows) {
            boolean atOnce = batchRows >= slice.size();
            boolean done = false;
            try {
                SliceReader reader = new SliceReader(slice, bad::add);
                for (int from = 0; from < slice.size(); from += batchRows) {
                    List<FileRow> rows = reader.read(from, Math.min(slice.size(), from + batchRows));
                    boolean needsIds =
                            counted != null && rows.stream().anyMatch(row -> row.values()[counted.position()] == null);
                    if (needsIds && !atOnce) {
                        return null;
                    }
                    add(rows, needsIds, atOnce);
                }
                if (!atOnce && tiersShareKeys()) {
                    return null;
                }
                ownIds.complete(highestId());
                finish();
                done = true;
                return result;
            } finally {
                if (!done) {
                    result.close();
                }
            }
        }

        private void add(List<FileRow> rows, boolean needsIds, boolean atOnce) {
            List<Column> deciding = Stream.concat(
                            keys.stream().flatMap(key -> key.columns().stream()),
                            history == null ? Stream.empty() : history.columns())
                    .distinct()
                    .toList();
            boolean completing = history != null || !file.given().containsAll(deciding);
            // Values that decide nothing need no conversion if their row goes to MySQL.
            convert(
                    rows,
                    completing && (file.merges() || needsIds || completer.addsValues())
                            ? rows
                            : rows.stream()
                                    .filter(row -> row.awaitsServer(deciding))
                                    .toList());
            Column id = target.autoIncrementColumn();
            if (id != null
                    && target.key().contains(id)
                    && rows.stream().anyMatch(row -> row.values()[id.position()] == null)) {
                result.setNumbered();
            }
            if (history != null && file.merges()) {
                findStored(rows);
            }
            if (completing) {
                completer.complete(rows, stored, kept);
            }
            if (counted != null) {
                number(rows, counted);
            }
            List<FileRow> old = history == null ? new ArrayList<>() : matching(rows, history);
            if (atOnce && !old.isEmpty() && old.size() < rows.size()) {
                demoteSuperseded(rows, old);
            }
            old.removeAll(convert(rows, old));
            int next = 0;
            for (FileRow row : rows) {
                if (next == old.size() || old.get(next).record() != row.record()) {
                    result.addHot(row);
                    continue;
                }
                next++;
                requireNonNull(cold).add(requireNonNull(row.whole()));
                coldRecords.add(row.record());
            }
            spare.addAll(file.merges() ? old : List.of());
        }

        /**
         * Converts some of the rows on the server. Those that MySQL refuses are removed from the rows, and returned.
         * Throws if bad rows are not allowed.
         */
        private Set<FileRow> convert(List<FileRow> rows, List<FileRow> some) {
            Set<FileRow> refused = bench.convert(slice, some, bad::add);
            rows.removeAll(refused);
            rejects.permit(bad);
            bad.forEach(result::addBad);
            bad.clear();
            return refused;
        }

        private @Nullable Tuple keyOf(KeyConstraint key, @Nullable Object[] row) {
            List<Object> values = key.valuesIn(row);
            return values == null ? null : shard.orders().comparable(key.columns(), values);
        }

        /**
         * Finds the archived row that each of these rows updates. A row in MySQL is found only when the slice
         * commits.
         */
        private void findStored(List<FileRow> rows) {
            KeyConstraint key = keys.get(0);
            Map<Tuple, List<FileRow>> byKey = new HashMap<>();
            for (FileRow row : rows) {
                Tuple name = keyOf(key, row.values());
                List<FileRow> same =
                        name == null ? new ArrayList<>() : byKey.computeIfAbsent(name, unused -> new ArrayList<>(1));
                if (!same.isEmpty() && !isNewer(row, same.get(same.size() - 1).values())) {
                    row.repeat(same.get(same.size() - 1));
                    older.set(row.record());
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
                    new ScanRequest(archived, view, filter, columns, new ScanStats()),
                    true,
                    () -> {},
                    batch -> batch.forEachRow(columns, (old, rowId) -> {
                        for (FileRow row : byKey.getOrDefault(keyOf(key, old), List.of())) {
                            stored.put(row, old);
                            bases.put(row, rowId);
                            if (!isNewer(row, old)) {
                                kept.add(row);
                                older.set(row.record());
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
            ValueOrder order = requireNonNull(shard.orders().of(version.type()));
            Object own = row.values()[version.position()];
            Object theirs = other[version.position()];
            return own != null && (theirs == null || order.compare(order.key(own), order.key(theirs)) > 0);
        }

        private void number(List<FileRow> rows, Column column) {
            List<FileRow> unnumbered = new ArrayList<>();
            for (FileRow row : rows) {
                @Nullable Object[] whole = row.whole();
                if (whole != null && whole[column.position()] == null) {
                    unnumbered.add(row);
                }
                highest = AutoIncrement.isAbove(column, row.values(), highest) ? row.values() : highest;
            }
            if (unnumbered.isEmpty()) {
                return;
            }
            BigDecimal free = earlierIds.join().max(highestId()).add(BigDecimal.ONE);
            long id = admission()
                    .counter()
                    .reserve(
                            admission().table(),
                            unnumbered.size(),
                            free,
                            requireNonNull(unnumbered.get(0).whole()))
                    .longValue();
            ownIds.complete(highestId());
            for (FileRow row : unnumbered) {
                row.values()[column.position()] = id;
                requireNonNull(row.whole())[column.position()] = id++;
                newKeys.set(row.record(), target.key().contains(column));
            }
        }

        private BigDecimal highestId() {
            Object id = counted == null ? null : highest[counted.position()];
            return counted == null || id == null ? BigDecimal.ZERO : Values.toDecimal(counted.type(), id);
        }

        /**
         * The rows that belong in the archive: those that match the filter, and those that are no newer than the
         * archived row with their key. That archived row stays as it is, whatever the filter says.
         */
        private List<FileRow> matching(List<FileRow> rows, Filter filter) {
            List<FileRow> known =
                    rows.stream().filter(row -> row.whole() != null).toList();
            BitSet matching = new BitSet();
            matching.set(0, known.size());
            filter.retain(new Page(known), matching);
            return IntStream.range(0, known.size())
                    .filter(i -> matching.get(i) || (!kept.isEmpty() && kept.contains(known.get(i))))
                    .mapToObj(known::get)
                    .collect(Collectors.toCollection(ArrayList::new));
        }

        private boolean tiersShareKeys() {
            return cold != null
                    && result.hotCount() > 0
                    && IntStream.range(0, keys.size()).anyMatch(key -> {
                        KeyHashes old = cold.keys().get(key);
                        KeyHashes hot = result.hotKeys().get(key);
                        return old.size() > 0
                                && new ArchivedKeyLookup(keys.get(key), List.of(old, hot))
                                        .sharesValueWithEarlier(hot, 1);
                    });
        }

        /** A slice's hot rows are stored first, so a history row that shares a key with a later one must go with them. */
        private void demoteSuperseded(List<FileRow> rows, List<FileRow> old) {
            Set<FileRow> staying = new HashSet<>(old);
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
            old.retainAll(staying);
        }

        private void finish() {
            result.hotKeys().forEach(KeyHashes::trimmed);
            int[] records = coldRecords.build().toArray();
            if (records.length == 0) {
                return;
            }
            if (!file.keyed()) {
                newKeys.set(0, slice.size());
            }
            long[] merged = spare.stream()
                    .mapToLong(row -> bases.getOrDefault(row, ArchivedKeyLookup.NOBODY))
                    .toArray();
            result.keepSpare(spare);
            Stream.of(spare, kept, stored.keySet(), bases.keySet()).forEach(Collection::clear);
            result.setHistory(new ConvertedSlice.History(
                    admission().writeAndVerify(requireNonNull(cold)), records, merged, older, newKeys));
        }
    }

    /** Whole rows, as a filter reads them. */
    private record Page(List<FileRow> rows) implements Filter.Page {
        @Override
        public ColumnVector values(Column column) {
            ColumnVector values = new ColumnVector(rows.size(), column.type().heldAsBytes());
            for (int i = 0; i < rows.size(); i++) {
                Object value = requireNonNull(rows.get(i).whole())[column.position()];
                if (value != null) {
                    values.set(i, value);
                }
            }
            return values;
        }

        @Override
        public ColumnVector keys(Column column, ValueOrder order) {
            return order.keys(values(column));
        }
    }
}
