package io.coldgate.storage.job;

import static java.util.Objects.requireNonNull;

import io.coldgate.storage.load.BadRow;
import io.coldgate.storage.load.FileRow;
import io.coldgate.storage.load.Slice;
import io.coldgate.storage.store.ScratchFile;
import java.util.BitSet;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A slice that is converted and awaits its transaction. Its text and rows wait on disk. */
final class LoadedSlice implements AutoCloseable {
    /**
     * The slice's history rows.
     *
     * @param records each entry's place in the slice
     * @param bases for each entry, the archived row that it was merged with; empty if the file does not merge
     * @param older the entries that repeat a newer stored row
     * @param numbered the entries whose key the load chose
     */
    record History(Arrival arrival, int[] records, long[] bases, BitSet older, BitSet numbered) {}

    private final Slice slice;
    private final int read;
    private final List<BadRow> bad;
    private final @Nullable History history;
    private final List<KeyPrints> hotKeys;
    private final int hotCount;
    private final ScratchFile rows = new ScratchFile();
    private final ScratchFile text = new ScratchFile();
    private @Nullable Slice whole;

    /**
     * @param read how many records were not blank
     * @param hotKeys for each unique key; empty if there is no archive to check them against
     * @param spare the history rows, if they might have to go to MySQL after all
     */
    LoadedSlice(
            Slice slice,
            int read,
            List<BadRow> bad,
            List<FileRow> hot,
            List<KeyPrints> hotKeys,
            @Nullable History history,
            List<FileRow> spare) {
        this.slice = slice.withText(new byte[0]);
        this.read = read;
        this.bad = bad;
        this.history = history;
        this.hotKeys = hotKeys;
        this.hotCount = hot.size();
        text.add(new Object[] {slice.text()});
        hot.forEach(row -> row.save(rows));
        spare.forEach(row -> row.save(rows));
    }

    /** How many of the first slices were merged with archived rows that no slice before them in the wave replaces. */
    static int independent(List<LoadedSlice> wave, Constraints constraints) {
        List<LoadedSlice> archiving =
                wave.stream().filter(slice -> slice.history != null).toList();
        if (archiving.stream().skip(1).noneMatch(slice -> slice.slice.binding().merges())) {
            return wave.size();
        }
        List<KeyPrints> keys = archiving.stream()
                .map(slice -> requireNonNull(slice.history).arrival().keys().get(0))
                .toList();
        KeyHolders holders = new KeyHolders(constraints.unique().get(0), keys);
        for (int block = 1; block < keys.size(); block++) {
            boolean merges = archiving.get(block).slice.binding().merges();
            for (int entry = 0; merges && entry < keys.get(block).size(); entry++) {
                if (KeyHolders.blockOf(holders.slot(keys.get(block), entry)) < block) {
                    return wave.indexOf(archiving.get(block));
                }
            }
        }
        return wave.size();
    }

    /** Without its text. */
    Slice slice() {
        return slice;
    }

    Slice withText() {
        if (whole == null) {
            whole = slice.withText((byte[]) requireNonNull(text.next()[0]));
        }
        return whole;
    }

    int read() {
        return read;
    }

    /** Those that the conversion found. */
    List<BadRow> bad() {
        return bad;
    }

    @Nullable
    History history() {
        return history;
    }

    List<KeyPrints> hotKeys() {
        return hotKeys;
    }

    int hotCount() {
        return hotCount;
    }

    /** Can be called once. */
    List<FileRow> hotRows() {
        return Stream.generate(() -> FileRow.load(rows)).limit(hotCount).toList();
    }

    /** By entry. Can be called once, after {@link #hotRows}. */
    List<FileRow> historyRows() {
        return Stream.generate(() -> FileRow.load(rows)).limit(rows.remaining()).toList();
    }

    @Override
    public void close() {
        whole = null;
        try (rows) {
            text.close();
        }
    }
}
