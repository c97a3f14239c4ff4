package io.coldgate.jobs.export;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.rowid.Bitmaps;
import io.coldgate.archive.rowid.RowIdSet;
import io.coldgate.archive.rowid.RowIds;
import io.coldgate.archive.scan.StoredFile;
import io.coldgate.archive.store.DamagedFileException;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.value.ColumnVector;
import io.coldgate.core.value.RowHasher;
import io.coldgate.jobs.compare.Difference;
import io.coldgate.jobs.compare.KeyBuckets;
import io.coldgate.jobs.compare.StageResult;
import io.coldgate.jobs.compare.WorkerMessages;
import io.coldgate.jobs.shuffle.ShuffleStage;
import io.coldgate.jobs.shuffle.SortRecord;
import io.coldgate.jobs.snapshot.ExportException;
import io.coldgate.jobs.snapshot.ExportFile;
import io.coldgate.jobs.snapshot.ExportPage;
import io.coldgate.jobs.snapshot.SnapshotExport;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reduces an export and an archive to each row's key, tenant and hash, and joins the two a bucket at a time. */
final class JoinStage implements ShuffleStage {
    /**
     * A file of the export, or one of the archive.
     *
     * @param served how many of the archive file's first rows have been purged
     * @param dead the ids of its rows that have a tombstone, as a bitmap for each file that they were first copied to
     */
    record Input(
            SnapshotExport.@Nullable Part part, @Nullable ArchiveFile file, int served, Map<Integer, byte[]> dead) {}

    private static final int EXPORTED = 0;
    private static final int SERVED = 1;
    private static final int COPIED = 2;
    private static final int DEAD = 3;

    /** Added to one of those for a row that matches the condition. */
    private static final int MATCHES = 4;

    private final StageContext place;
    private final StageSettings settings;
    private final TableLayout layout;
    private final List<Column> labelColumns;

    JoinStage(StageContext place, StageSettings settings) {
        this.place = place;
        this.settings = settings;
        this.layout = place.layout();
        this.labelColumns = KeyBuckets.labelColumns(layout);
    }

    @Override
    public List<byte[]> boundaries(List<String> inputs, int mostParts) {
        return KeyBuckets.boundaries(Math.min(inputs.size(), mostParts));
    }

    @Override
    public void read(String json, Consumer<SortRecord> records, Consumer<String> results) {
        Input input = WorkerMessages.read(json, Input.class);
        if (input.part() != null) {
            results.accept(StageResult.counting(StageResult.Count.READ, readExport(input.part(), records)));
            return;
        }
        ArchiveFile file = requireNonNull(input.file());
        try {
            StoredFile.follow(place.shard().store(), place.table(), file)
                    .ifPresent(stored -> readArchive(input, file, stored, records));
        } catch (DamagedFileException e) {
            results.accept(StageResult.of(new Difference(
                    Difference.Problem.DAMAGED,
                    null,
                    place.shard().store().locate(place.table().key(file.name())),
                    null,
                    null,
                    file.name())));
        }
        results.accept(StageResult.counting(StageResult.Count.STORED, file.rows()));
    }

    /** A value that its column could not have had counts as NULL, so its row differs from any copy. */
    private long readExport(SnapshotExport.Part part, Consumer<SortRecord> records) {
        ExportFile file = new ExportFile(place.export(), part, layout);
        KeyBuckets buckets = new KeyBuckets(layout, place.shard().orders());
        RowHasher hasher = layout.hasher();

        for (ExportPage page = file.next(); page != null; page = file.next()) {
            BitSet rows = page.matching(place.scope());
            BitSet matching = page.matching(place.condition());
            BitSet nameless = page.unfitIn(layout.key());
            if (nameless.intersects(rows) && nameless.intersects(matching)) {
                throw new ExportException("row " + (page.first() + nameless.nextSetBit(0) + 1) + " of "
                        + file.location() + " has a key that " + layout.name()
                        + " cannot hold; use `coldgate validate` without --against");
            }
            rows.andNot(nameless);
            BitSet spoilt = page.unfitIn(layout.columns());
            ColumnVector[] values = page.vectors(layout.columns());
            ColumnVector[] label = buckets.labelOf(page);
            for (int row = rows.nextSetBit(0); row >= 0; row = rows.nextSetBit(row + 1)) {
                long hash = hasher.hash(values, row);
                records.accept(buckets.of(
                        label, row, EXPORTED + (matching.get(row) ? MATCHES : 0), spoilt.get(row) ? ~hash : hash, 0));
            }
        }
        return file.rows();
    }

    private void readArchive(Input input, ArchiveFile file, StoredFile stored, Consumer<SortRecord> records) {
        RowIdSet.Builder buried = new RowIdSet.Builder();
        input.dead()
                .forEach((first, positions) ->
                        Bitmaps.decode(positions).stream().forEach(position -> buried.add(RowIds.of(first, position))));
        RowIdSet dead = buried.build();
        KeyBuckets buckets = new KeyBuckets(layout, place.shard().orders());
        List<Column> columns = Stream.of(
                        labelColumns.stream(),
                        place.scope().columns(),
                        place.condition().columns())
                .flatMap(Function.identity())
                .toList();
        AtomicInteger position = new AtomicInteger();
        stored.forEachPage(Filter.all(), columns, batch -> {
            BitSet rows = batch.rows();
            int first = position.getAndAdd(rows.length());
            place.scope().retain(batch.page(), rows);
            BitSet matching = (BitSet) rows.clone();
            place.condition().retain(batch.page(), matching);
            ColumnVector[] label = buckets.labelOf(batch.page());
            for (int row = rows.nextSetBit(0); row >= 0; row = rows.nextSetBit(row + 1)) {
                int kind = !dead.isEmpty() && dead.contains(batch.rowId(row))
                        ? DEAD
                        : first + row < input.served() ? SERVED : COPIED;
                records.accept(buckets.of(
                        label, row, kind + (matching.get(row) ? MATCHES : 0), stored.hashAt(first + row), file.id()));
            }
        });
    }

    @Override
    public Reducer reducer(Consumer<String> results) {
        KeyBuckets buckets = new KeyBuckets(layout, place.shard().orders());
        return new KeyBuckets.Join(results, settings.mostListed()) {
            private final KeyBuckets.@Nullable Entry[] byKind = new KeyBuckets.Entry[MATCHES];
            private long departed;

            @Override
            protected void join(List<KeyBuckets.Entry> ofOneKey) {
                Arrays.fill(byKind, null);
                KeyBuckets.Entry repeated = null;
                for (KeyBuckets.Entry entry : ofOneKey) {
                    int kind = entry.kind() % MATCHES;
                    repeated = byKind[kind] != null && kind != DEAD ? entry : repeated;
                    byKind[kind] = entry;
                }
                KeyBuckets.Entry exported = byKind[EXPORTED];
                KeyBuckets.Entry copy = byKind[SERVED] != null ? byKind[SERVED] : byKind[COPIED];
                if (repeated != null) {
                    differ(Difference.Problem.DUPLICATE, repeated, exported, copy);
                } else if (exported != null && copy != null) {
                    if (exported.hash() != copy.hash()) {
                        differ(Difference.Problem.CHANGED, exported, exported, copy);
                    }
                } else if (copy != null && copy.kind() >= MATCHES) {
                    differ(Difference.Problem.EXTRA, copy, null, copy);
                } else if (exported != null && exported.kind() >= MATCHES) {
                    if (byKind[DEAD] == null) {
                        differ(Difference.Problem.MISSING, exported, exported, null);
                    } else {
                        departed++;
                    }
                }
            }

            /** The job puts the file's name in place of its id. */
            private void differ(
                    Difference.Problem problem,
                    KeyBuckets.Entry row,
                    KeyBuckets.@Nullable Entry exported,
                    KeyBuckets.@Nullable Entry copy) {
                report(buckets.describe(
                        row,
                        problem,
                        exported == null ? null : exported.hash(),
                        copy == null ? null : copy.hash(),
                        copy == null ? null : Integer.toString(copy.file())));
            }

            @Override
            public void finish() {
                super.finish();
                results.accept(StageResult.counting(StageResult.Count.DEPARTED, departed));
            }
        };
    }
}
