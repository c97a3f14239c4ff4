package io.coldgate.plan.constant;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.coldgate.core.value.Charsets;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.NationalCharsets;
import io.coldgate.core.value.TypeFamily;
import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;

/** The value of a constant operand, with as much of its type as decides how MySQL compares it. */
public sealed interface Constant {
    /** SQL NULL, or a value that Coldgate cannot compare. */
    enum Special implements Constant {
        NULL,
        OPAQUE
    }

    /** An integer or decimal. */
    record Exact(BigDecimal value) implements Constant {}

    /**
     * A character string.
     *
     * @param collation null for a string that gives way to a column's collation, as a literal does */
    record Text(String value, String charset, @Nullable String collation) implements Constant {
        /** The string in its own character set. */
        public byte[] bytes() {
            return Charsets.fromUtf8(value.getBytes(UTF_8), charset);
        }

        /** Whether the server compares it with such a column in the column's collation. */
        public boolean takesCollationOf(ColumnType type) {
            return (collation == null || collation.equals(type.collation()))
                    && value.codePoints().allMatch(c -> Charsets.canHold(type.charset(), c));
        }
    }

    /**
     * A string that is not ASCII, in {@code binary} or another character set that is not held as UTF-8. It gives way to a
     * column's collation, as a literal does.
     */
    record Encoded(byte[] bytes, String charset) implements Constant {
        /** What it is to a column of this type, which takes binary bytes to be in its own character set. */
        public Constant readAs(ColumnType type) {
            boolean binary = charset.equals("binary");
            String text = binary ? Charsets.decode(bytes, type.charset()) : NationalCharsets.decode(bytes, charset);
            if (type.family() == TypeFamily.BINARY && (binary || text != null)) {
                return new Bytes(bytes);
            }
            return text != null && type.family().hasCollation() ? new Text(text, "utf8mb4", null) : Special.OPAQUE;
        }
    }

    /** A binary string that may be compared with text byte by byte. A hexadecimal literal may also be read as a number. */
    record Bytes(byte[] value) implements Constant {}

    /** A DATE or DATETIME, packed by {@code Temporals}. */
    record Moment(long packed) implements Constant {}
}
