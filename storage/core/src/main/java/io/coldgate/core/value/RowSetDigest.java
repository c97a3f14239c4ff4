package io.coldgate.core.value;

import java.util.HexFormat;

/** A summary of a set of rows that ignores their order. A sum, unlike XOR, does not lose a row that appears twice. */
public record RowSetDigest(long rows, long hashSum) {
    public static final RowSetDigest EMPTY = new RowSetDigest(0, 0);

    /** Adds up row hashes. */
    public static final class Builder {
        private long rows;
        private long hashSum;

        public void add(long rowHash) {
            rows++;
            hashSum += rowHash;
        }

        public RowSetDigest build() {
            return new RowSetDigest(rows, hashSum);
        }
    }

    public RowSetDigest plus(RowSetDigest other) {
        return new RowSetDigest(rows + other.rows, hashSum + other.hashSum);
    }

    public String toHex() {
        return HexFormat.of().toHexDigits(rows) + HexFormat.of().toHexDigits(hashSum);
    }
}
