package io.coldgate.jobs.load;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.type.TypeReference;
import io.coldgate.archive.store.ScratchFile;
import io.coldgate.core.json.Json;
import io.coldgate.jobs.admission.ArchivedKeyLookup;
import io.coldgate.jobs.admission.IncomingFile;
import io.coldgate.jobs.admission.KeyConstraint;
import io.coldgate.jobs.admission.KeyHashes;
import io.coldgate.jobs.admission.TableConstraints;
import io.coldgate.jobs.load.convert.FileRow;
import io.coldgate.jobs.load.convert.FileSlice;
import io.coldgate.jobs.load.input.BadRow;
import java.io.ByteArrayOutputStream;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A slice that is converted and awaits its transaction. Its text and rows wait on disk. */
final class ConvertedSlice implements AutoCloseable {
    /**
     * The slice's history rows.
     *
     * @param records each entry's place in the slice
     * @param bases for each entry, the archived row that it was merged with; empty if the file does not merge
     * @param older the records that repeat a newer stored row
     * @param numbered the records whose key is not from the file, and so must be new
     */
    record History(IncomingFile file, int[] records, long[] bases, BitSet older, BitSet numbered) {}

    private static final int PIECE_BYTES = 64 << 10;

    private final FileSlice slice;

    private final List<KeyHashes> hotKeys;
    private final ScratchFile rows = new ScratchFile();
    private final ScratchFile text = new ScratchFile();
    private final ScratchFile bad = new ScratchFile();
    private int badCount;
    private int hotCount;
    private boolean numbered;
    private @Nullable History history;
    private @Nullable FileSlice whole;

    /** @param keys those that hot rows must be checked against the archive by */
    ConvertedSlice(FileSlice slice, List<KeyConstraint> keys) {
        this.slice = slice.withText(new byte[0]);
        this.hotKeys = keys.stream().map(KeyHashes::new).toList();
        // In pieces, because a channel's stream keeps the last array that it wrote.
        for (int start = 0; start < slice.text().length; start += PIECE_BYTES) {
            text.add(new Object[] {
                Arrays.copyOfRange(slice.text(), start, Math.min(slice.text().length, start + PIECE_BYTES))
            });
        }
    }

    void addHot(FileRow row) {
        row.save(rows);
        hotCount++;
        for (KeyHashes keyHashes : hotKeys) {
            keyHashes.add(row.values());
        }
    }

    /** Keeps the history rows, which might have to go to MySQL after all. Call this after the hot rows are added. */
    void keepSpare(List<FileRow> spare) {
        spare.forEach(row -> row.save(rows));
    }

    void setNumbered() {
        numbered = true;
    }

    /** Whether a row leaves its key to AUTO_INCREMENT, and so would be new each time that it is loaded. */
    boolean numbered() {
        return numbered;
    }

    void setHistory(History written) {
        history = written;
    }

    /**
     * How many slices, from the first on, were merged only with archived rows that no earlier slice of the wave
     * replaces. The rest must be converted again.
     */
    static int independent(List<ConvertedSlice> wave, TableConstraints constraints) {
        List<ConvertedSlice> archiving =
                wave.stream().filter(slice -> slice.history != null).toList();
        if (archiving.stream().skip(1).noneMatch(slice -> slice.slice.mapping().merges())) {
            return wave.size();
        }
        List<KeyHashes> keys = archiving.stream()
                .map(slice -> requireNonNull(slice.history).file().keys().get(0))
                .toList();
        ArchivedKeyLookup holders = new ArchivedKeyLookup(constraints.unique().get(0), keys);
        for (int block = 1; block < keys.size(); block++) {
            if (archiving.get(block).slice.mapping().merges()
                    && holders.sharesValueWithEarlier(keys.get(block), block)) {
                return wave.indexOf(archiving.get(block));
            }
        }
        return wave.size();
    }

    /** Without its text. */
    FileSlice slice() {
        return slice;
    }

    FileSlice withText() {
        if (whole == null) {
            ByteArrayOutputStream pieces = new ByteArrayOutputStream(slice.starts()[slice.size()]);
            while (text.remaining() > 0) {
                pieces.writeBytes((byte[]) requireNonNull(text.next()[0]));
            }
            whole = slice.withText(pieces.toByteArray());
        }
        return whole;
    }

    /** How many records were not blank. */
    int read() {
        return hotCount + badCount + (history == null ? 0 : history.records().length);
    }

    void addBad(BadRow row) {
        bad.add(new Object[] {Json.bytes(row)});
        badCount++;
    }

    /** Those that the conversion found. Can be called once. */
    List<BadRow> badRows() {
        return Stream.generate(() -> Json.read(
                        (byte[]) requireNonNull(bad.next()[0]), new TypeReference<BadRow>() {}, "a rejected row"))
                .limit(badCount)
                .toList();
    }

    @Nullable
    History history() {
        return history;
    }

    List<KeyHashes> hotKeys() {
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
        try (rows;
                bad) {
            text.close();
        }
    }
}
