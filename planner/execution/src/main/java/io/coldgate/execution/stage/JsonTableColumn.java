package io.coldgate.execution.stage;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;

import com.fasterxml.jackson.core.JsonGenerator;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.core.value.Values;
import io.coldgate.plan.session.SessionState;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** How values of one type travel to MySQL in JSON, and come out of {@code JSON_TABLE} as they were. */
final class JsonTableColumn {
    private static final int MAX_VARCHAR = 1024;
    private static final Map<String, Integer> BLOB_BYTES =
            Map.of("tinyblob", 0xFF, "blob", 0xFFFF, "mediumblob", 0xFFFFFF);

    private final ColumnType type;
    private final int index;
    private final boolean mariaDb;
    private final @Nullable ZoneOffset zone;
    private final String name;

    JsonTableColumn(ColumnType type, int index, SessionState state) {
        this.type = type;
        this.index = index;
        this.mariaDb = state.dialect().version().mariaDb();
        this.zone = state.zone();
        this.name = "j.c" + index;
    }

    /** MariaDB fills a BIT from a JSON string's bytes. Each value goes as a small document that can hold any byte. */
    private boolean bitAsBytes() {
        return type.family() == TypeFamily.BIT && mariaDb;
    }

    /** Only the server knows the rules of the session's zone. */
    private boolean asInstant() {
        return type.family() == TypeFamily.TIMESTAMP && zone == null;
    }

    private boolean asHex() {
        return bitAsBytes()
                || (type.heldAsBytes()
                        && type.family() != TypeFamily.DECIMAL
                        && (!type.heldAsUtf8() || type.charset().equals("ascii")));
    }

    void write(JsonGenerator json, @Nullable Object value) throws IOException {
        if (bitAsBytes()) {
            json.writeString(HexFormat.of().formatHex(bitDocument((Long) value)));
        } else if (value == null) {
            json.writeNull();
        } else if (value instanceof byte[] held && type.family() != TypeFamily.DECIMAL) {
            byte[] bytes =
                    type.family() == TypeFamily.ENUM && Arrays.equals(held, Values.INVALID_MEMBER.getBytes(US_ASCII))
                            ? new byte[0]
                            : held;
            if (asHex()) {
                json.writeString(HexFormat.of().formatHex(bytes));
            } else {
                json.writeUTF8String(bytes, 0, bytes.length);
            }
        } else if (asInstant()) {
            json.writeString(BigDecimal.valueOf((Long) value, 6).toPlainString());
        } else if (type.family() == TypeFamily.INTEGER || type.family() == TypeFamily.BIT) {
            json.writeNumber(Values.text(type, value, ZoneOffset.UTC));
        } else {
            json.writeString(
                    type.family() == TypeFamily.YEAR && value.equals(0L)
                            ? "0000"
                            : Values.text(type, value, zone == null ? ZoneOffset.UTC : zone));
        }
    }

    private byte[] bitDocument(@Nullable Long bits) {
        StringBuilder text = new StringBuilder();
        for (int shift = (type.precision() - 1) / 8 * 8; bits != null && shift >= 0; shift -= 8) {
            int b = (int) (bits >>> shift) & 0xFF;
            text.append(
                    b < ' ' || b == '"' || b == '\\' || b == 0x7F
                            ? String.format(Locale.ROOT, "\\u%04x", b)
                            : String.valueOf((char) b));
        }
        return (bits == null ? "[null]" : "[\"" + text + "\"]").getBytes(ISO_8859_1);
    }

    /** Its entry in {@code COLUMNS (...)}. Without ERROR ON ERROR, MySQL makes NULL of what does not fit. */
    String definition() {
        return "c" + index + " " + carrier() + " PATH _ascii'$[" + index + "]' ERROR ON ERROR"
                + (asHex() && type.collation() != null
                        ? ", t" + index + " CHAR(1)" + collated() + " PATH _ascii'$.none'"
                        : "");
    }

    private String collated() {
        return " CHARACTER SET " + type.charset() + " COLLATE " + type.collation();
    }

    private String carrier() {
        if (asHex()) {
            boolean small = bitAsBytes()
                    || (type.family() == TypeFamily.BINARY
                            && type.precision() > 0
                            && type.precision() <= MAX_VARCHAR / 2);
            return (small ? "VARCHAR(" + MAX_VARCHAR + ")" : "LONGTEXT") + " CHARACTER SET ascii";
        }
        return switch (type.family()) {
            case ENUM ->
                "VARCHAR("
                        + type.members().stream().mapToInt(String::length).max().orElse(0) + ")" + collated();
            case SET -> "TEXT" + collated();
            // MySQL's JSON_TABLE keeps the bits beyond a whole byte among other columns' NULL marks.
            case BIT -> "BIT(" + (type.precision() + 7) / 8 * 8 + ")";
            case TEXT -> type.declared() + collated();
            case JSON -> "LONGTEXT CHARACTER SET utf8mb4";
            default -> asInstant() ? "DECIMAL(20, 6)" : type.declared().replace(" zerofill", "");
        };
    }

    /** What the value needs after {@code JSON_TABLE(...) AS j} to regain its type. */
    String join() {
        String document = bitAsBytes()
                ? "CONVERT(UNHEX(" + name + ") USING latin1)"
                : !asInstant()
                        ? null
                        : "CONVERT(JSON_ARRAY(IF(" + name + " = 0, '0000-00-00 00:00:00', CAST(FROM_UNIXTIME(" + name
                                + ") AS CHAR))) USING utf8mb4)";
        return document == null
                ? ""
                : " JOIN JSON_TABLE(" + document + ", _ascii'$[*]' COLUMNS (v " + type.declared()
                        + " PATH _ascii'$' ERROR ON ERROR)) AS j" + index;
    }

    /** A condition that holds unless the value was one of two instants with the same wall-clock time. */
    @Nullable
    String survived() {
        return asInstant()
                ? "COALESCE(" + name + " = 0 OR UNIX_TIMESTAMP(j" + index + ".v) = " + name + ", TRUE)"
                : null;
    }

    String expression() {
        if (bitAsBytes() || asInstant()) {
            return "j" + index + ".v";
        }
        if (asHex()) {
            String bytes = "UNHEX(" + name + ")";
            Integer blobBytes = mariaDb ? null : BLOB_BYTES.get(type.declared());
            if (blobBytes != null) {
                // The length keeps the UNION from widening the column to LONGBLOB. MySQL writes a BLOB's type into
                // JSON.
                return "LEFT(" + bytes + ", " + blobBytes + ")";
            }
            // A column that is always NULL lends its collation. COLLATE would override the other side of a comparison.
            return type.collation() == null ? bytes : "COALESCE(" + bytes + ", j.t" + index + ")";
        }
        return type.family() == TypeFamily.JSON ? "CAST(" + name + " AS JSON)" : name;
    }
}
