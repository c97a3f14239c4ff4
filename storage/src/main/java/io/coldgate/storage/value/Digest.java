package io.coldgate.storage.value;

import java.util.HexFormat;

/** A summary of a set of rows that ignores their order. A sum, unlike XOR, does not lose a row that appears twice. */
public record Digest(long rows, long hashSum) {
    public static final Digest EMPTY = new Digest(0, 0);

    /** Adds up row hashes. */
    public static final class Builder {
        private long rows;
        private long hashSum;

        public void add(long rowHash) {
            rows++;
            hashSum += rowHash;
        }

        public Digest build() {
            return new Digest(rows, hashSum);
        }
    }

    public Digest plus(Digest other) {
        return new Digest(rows + other.rows, hashSum + other.hashSum);
    }

    public String toHex() {
        return HexFormat.of().toHexDigits(rows) + HexFormat.of().toHexDigits(hashSum);
    }
}
