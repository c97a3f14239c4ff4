package io.coldgate.execution.read;

import io.coldgate.core.value.ColumnVector;
import java.util.Arrays;
import java.util.BitSet;
import java.util.function.LongUnaryOperator;

/** Numbers the distinct keys of one page, so that a group is looked up once a page and not once a row. */
final class PageGroupIds {
    private static final long MIXER = 0x9E3779B97F4A7C15L;

    /** The page's matching rows, and the slot of each. */
    final int[] rows;

    final int[] slots;

    /** The first row of each slot. */
    private final int[] firsts;

    private int count;

    PageGroupIds(BitSet matching) {
        rows = new int[matching.cardinality()];
        for (int i = 0, row = matching.nextSetBit(0); row >= 0; ) {
            for (int end = matching.nextClearBit(row); row < end; row++) {
                rows[i++] = row;
            }
            row = matching.nextSetBit(row);
        }
        slots = new int[rows.length];
        firsts = new int[rows.length];
        count = Math.min(1, rows.length);
        Arrays.fill(firsts, 0, count, matching.nextSetBit(0));
    }

    int count() {
        return count;
    }

    int firstRow(int slot) {
        return firsts[slot];
    }

    /**
     * Splits the slots by a further column.
     *
     * @param coarsen gives the same number for values that belong together, and leaves strings' codes alone
     */
    void splitBy(ColumnVector key, LongUnaryOperator coarsen) {
        if (!key.hasCodes()) {
            Arrays.setAll(slots, i -> i);
            System.arraycopy(rows, 0, firsts, 0, rows.length);
            count = rows.length;
            return;
        }
        if (count == 1 && key.ofBytes()) {
            splitByCodes(key);
            return;
        }
        int bits = Integer.SIZE - Integer.numberOfLeadingZeros(rows.length);
        char[] table = new char[1 << bits];
        long[] codes = new long[rows.length];
        int[] parents = new int[rows.length];
        count = 0;
        for (int i = 0; i < rows.length; i++) {
            boolean isNull = key.isNull(rows[i]);
            long code = isNull ? 0 : coarsen.applyAsLong(key.codeAt(rows[i]));
            int parent = isNull ? ~slots[i] : slots[i];
            int place = (int) (((code + parent * MIXER) * MIXER) >>> (Long.SIZE - bits));
            while (table[place] != 0 && (codes[table[place] - 1] != code || parents[table[place] - 1] != parent)) {
                place = (place + 1) & (table.length - 1);
            }
            if (table[place] == 0) {
                codes[count] = code;
                parents[count] = parent;
                firsts[count++] = rows[i];
                table[place] = (char) count;
            }
            slots[i] = table[place] - 1;
        }
    }

    /** A page's strings are numbered from 0, so their codes need no hashing. */
    private void splitByCodes(ColumnVector key) {
        // The last place is NULL's.
        char[] table = new char[key.size() + 1];
        int found = 0;
        for (int i = 0; i < rows.length; i++) {
            int place = key.isNull(rows[i]) ? key.size() : (int) key.codeAt(rows[i]);
            if (table[place] == 0) {
                firsts[found++] = rows[i];
                table[place] = (char) found;
            }
            slots[i] = table[place] - 1;
        }
        count = found;
    }
}
