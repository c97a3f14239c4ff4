package io.coldgate.jobs.admission;

import io.coldgate.archive.catalog.ArchiveView;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.scan.ArchiveScanner;
import io.coldgate.archive.scan.RowBatch;
import io.coldgate.archive.scan.ScanRequest;
import io.coldgate.archive.scan.ScanStats;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.Column;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A hash table from the values that some new rows have in a unique key to the archived rows that hold them. Equal
 * values share a slot. One pass over the archive's columns of that key fills it. Not thread-safe.
 */
public final class ArchivedKeyLookup {
    public static final long NOBODY = 0;
    static final int NO_SLOT = -1;

    /** An entry of the hash table is the number of its block, then its index in that block. */
    static final int MAX_BLOCKS = 1000;

    private static final int PLACE_BITS = 21;
    private static final int PLACE = (1 << PLACE_BITS) - 1;

    static final int MAX_BLOCK_ROWS = PLACE;

    private final KeyConstraint key;
    private final List<KeyHashes> blocks;
    private final int[] table;
    private final long[][] holders;

    /** The entries whose value an earlier one has. Any other is its own slot, which spares a look-up. */
    private final BitSet[] repeats;

    private final KeyHashes probe;

    public ArchivedKeyLookup(KeyConstraint key, List<KeyHashes> blocks) {
        this.key = key;
        this.blocks = blocks;
        this.probe = new KeyHashes(key);
        this.holders = blocks.stream().map(block -> new long[block.size()]).toArray(long[][]::new);
        this.repeats = blocks.stream().map(block -> new BitSet()).toArray(BitSet[]::new);
        int entries = blocks.stream().mapToInt(KeyHashes::size).sum();
        this.table = new int[entries + entries / 2 + 1];
        Arrays.fill(table, NO_SLOT);
        for (int block = 0; block < blocks.size(); block++) {
            KeyHashes keyHashes = blocks.get(block);
            for (int entry = 0; entry < keyHashes.size(); entry++) {
                int at = keyHashes.high(entry) == 0 ? -1 : locate(keyHashes, entry);
                if (at >= 0 && table[at] == NO_SLOT) {
                    table[at] = (block << PLACE_BITS) | entry;
                } else {
                    repeats[block].set(entry);
                }
            }
        }
    }

    private int locate(KeyHashes keyHashes, int entry) {
        long high = keyHashes.high(entry);
        long low = keyHashes.low(entry);
        int at = (int) ((((low * 0x9E3779B97F4A7C15L) >>> 32) * table.length) >>> 32);
        for (; table[at] != NO_SLOT; at = at + 1 == table.length ? 0 : at + 1) {
            KeyHashes block = blocks.get(table[at] >>> PLACE_BITS);
            if (block.low(table[at] & PLACE) == low && block.high(table[at] & PLACE) == high) {
                break;
            }
        }
        return at;
    }

    /** The slot of each entry of one of the blocks; {@link #NO_SLOT} for a NULL. */
    public int[] slots(KeyHashes keyHashes) {
        int block = blocks.indexOf(keyHashes);
        int[] slots = new int[keyHashes.size()];
        Arrays.setAll(
                slots, entry -> repeats[block].get(entry) ? slot(keyHashes, entry) : (block << PLACE_BITS) | entry);
        return slots;
    }

    private int slot(KeyHashes keyHashes, int entry) {
        return keyHashes.high(entry) == 0 ? NO_SLOT : table[locate(keyHashes, entry)];
    }

    /** {@link #NO_SLOT} for a NULL, or a value that no new row has. */
    public int slot(@Nullable Object[] row) {
        return slot(probe.only(row), 0);
    }

    /** Whether one of the blocks shares a value with a block before {@code firstOther}. */
    public boolean sharesValueWithEarlier(KeyHashes keyHashes, int firstOther) {
        return IntStream.of(slots(keyHashes)).anyMatch(slot -> slot != NO_SLOT && slot >>> PLACE_BITS < firstOther);
    }

    /** The id of the archived row that holds the slot's value. That row may have got a tombstone since. */
    public long holder(int slot) {
        return slot == NO_SLOT ? NOBODY : holders[slot >>> PLACE_BITS][slot & PLACE];
    }

    void setHolder(int slot, long rowId) {
        if (slot != NO_SLOT) {
            holders[slot >>> PLACE_BITS][slot & PLACE] = rowId;
        }
    }

    void fill(ArchiveScanner scanner, ArchivedTable archived, ArchiveView view) {
        Filter any = Filter.or(blocks.stream().map(KeyHashes::filter).toList());
        boolean few = blocks.stream().allMatch(KeyHashes::listed)
                && blocks.stream().mapToInt(KeyHashes::size).sum() <= KeyHashes.FEW;
        List<Column> columns = key.columns();
        @Nullable Object[] row = new Object[archived.layout().columns().size()];
        ScanRequest scan = new ScanRequest(archived, view, few ? any : Filter.all(), columns, new ScanStats());
        scanner.scan(scan, true, () -> {}, new ScanRequest.Consumer() {
            @Override
            public boolean accept(RowBatch batch) {
                return batch.forEachRow(columns, (values, rowId) -> {
                    for (int i = 0; i < values.length; i++) {
                        row[columns.get(i).position()] = values[i];
                    }
                    setHolder(slot(row), rowId);
                    return true;
                });
            }

            @Override
            public Filter bound() {
                return any;
            }
        });
    }
}
