package io.coldgate.plan.session;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.coldgate.core.value.TypeFamily;
import io.coldgate.sql.lexer.RawSql;
import java.util.List;

/**
 * A result's column as the server describes it.
 *
 * @param names catalog, schema, table, original table, name, original name
 */
public record ResultColumn(List<RawSql> names, int charset, long length, int type, int flags, int decimals) {
    public static final int NOT_NULL = 1;
    public static final int UNSIGNED = 32;
    public static final int ZEROFILL = 64;
    public static final int ENUM = 256;
    public static final int SET = 2048;
    public static final int BINARY_CHARSET = 63;

    /** The {@link #names} of a column that comes from no table. */
    public static List<RawSql> namesOfExpression(RawSql name) {
        return List.of(RawSql.of("def"), RawSql.EMPTY, RawSql.EMPTY, RawSql.EMPTY, name, RawSql.EMPTY);
    }

    public boolean has(int flag) {
        return (flags & flag) != 0;
    }

    public TypeFamily family() {
        return FieldType.family(type);
    }

    /** Whether it is a table's column rather than an expression. */
    public boolean stored() {
        return !names.get(5).isEmpty();
    }

    public ResultColumn named(ResultColumn other) {
        return new ResultColumn(other.names, charset, length, type, flags, decimals);
    }

    /** A number's text with the leading zeros that ZEROFILL asks for. */
    public byte[] zeroFilled(byte[] digits) {
        if (!has(ZEROFILL) || digits.length >= length) {
            return digits;
        }
        return ("0".repeat((int) length - digits.length) + new String(digits, US_ASCII)).getBytes(US_ASCII);
    }
}
