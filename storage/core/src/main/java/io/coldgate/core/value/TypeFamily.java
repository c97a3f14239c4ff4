package io.coldgate.core.value;

/**
 * The kinds of MySQL value, and how each is held in memory: as a {@code Long}, or as a {@code byte[]} where
 * {@link ColumnType#heldAsBytes} says so. SQL NULL is Java's null.
 */
public enum TypeFamily {
    /** An unsigned value keeps its 64 bits. */
    INTEGER,
    /** The unscaled value; past 18 digits, as big-endian two's complement of a fixed length. */
    DECIMAL,
    /** The bits of the value widened to a double. */
    FLOAT,
    /** The bits of the value. */
    DOUBLE,
    BIT,
    YEAR,
    /** Packed by {@link Temporals}, so that zero and partial dates keep their place in the order. */
    DATE,
    /** Packed like {@link #DATE}. */
    DATETIME,
    /** Microseconds since the epoch; 0 is the zero timestamp, as in MySQL. */
    TIMESTAMP,
    /** Signed microseconds. */
    TIME,
    /** The column's bytes, except that latin1 is held as UTF-8. */
    TEXT,
    /** The member's label, held like {@link #TEXT}. */
    ENUM,
    /** The members' labels with commas between, held like {@link #TEXT}. */
    SET,
    /** MySQL's binary JSON as the server prints it. MariaDB's JSON is {@link #TEXT}. */
    JSON,
    BINARY,
    /** The server's own form: SRID, then well-known binary. */
    GEOMETRY;

    public boolean hasCollation() {
        return this == TEXT || this == ENUM || this == SET;
    }

    public boolean hasDate() {
        return this == DATE || this == DATETIME || this == TIMESTAMP;
    }
}
