package io.coldgate.plan.constant;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.coldgate.core.value.Charsets;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.tree.Expression.Literal;
import java.io.ByteArrayOutputStream;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads the strings that a client sends, by the server's rules for character sets. Null means that only the server can tell. */
public final class ClientStrings {
    /** In every other character set, the bytes below 0x80 are ASCII. */
    private static final Set<String> NOT_ASCII = Set.of("swe7", "ucs2", "utf16", "utf16le", "utf32", "filename");

    private ClientStrings() {}

    /** A string without an introducer, which the server converts to the connection's character set. */
    static @Nullable Constant sent(byte[] bytes, String client, String connection) {
        boolean unchanged = client.equals(connection)
                || (Charsets.isAscii(bytes)
                        && !NOT_ASCII.contains(client)
                        && (Charsets.heldAsUtf8(connection) || connection.equals("binary")));
        return unchanged ? of(bytes, connection) : null;
    }

    /** @param converts whether the client's character set is not the connection's */
    static @Nullable Constant introduced(Literal literal, String charset, boolean converts) {
        byte[] bytes = literal.kind() == Literal.Kind.HEX
                ? hex(literal)
                : literal.value().getBytes(ISO_8859_1);
        Constant value = bytes == null ? null : of(bytes, Charsets.canonical(charset));
        // Of strings that follow each other, the server converts all but the first.
        boolean partlyConverted =
                converts && literal.kind() == Literal.Kind.STRING && !Dialect.isAscii(literal.value());
        return partlyConverted && value != Constant.Special.OPAQUE ? null : value;
    }

    static byte @Nullable [] hex(Literal literal) {
        String digits = literal.value();
        return digits.length() % 2 == 0 && digits.chars().allMatch(HexFormat::isHexDigit)
                ? HexFormat.of().parseHex(digits)
                : null;
    }

    /** A string in this character set that gives way to a column's collation. */
    static Constant of(byte[] bytes, String charset) {
        if (NOT_ASCII.contains(charset)) {
            return Constant.Special.OPAQUE;
        }
        if (!Charsets.heldAsUtf8(charset)) {
            return Charsets.isAscii(bytes)
                    ? new Constant.Text(new String(bytes, ISO_8859_1), charset, null)
                    : new Constant.Encoded(bytes, charset);
        }
        String value = Charsets.decode(bytes, charset);
        return value == null ? Constant.Special.OPAQUE : new Constant.Text(value, charset, null);
    }

    /** What {@code BINARY} makes of a string. */
    public static @Nullable Constant binary(@Nullable Constant string) {
        byte[] bytes = bytesOf(string);
        return bytes == null ? null : new Constant.Bytes(bytes);
    }

    /** What CONCAT makes of strings that are all in one character set. */
    public static @Nullable Constant concatenated(List<@Nullable Constant> strings) {
        if (strings.contains(Constant.Special.OPAQUE)) {
            return Constant.Special.OPAQUE;
        }
        String charset = strings.isEmpty() ? null : charsetOf(strings.get(0));
        ByteArrayOutputStream all = new ByteArrayOutputStream();
        for (Constant string : strings) {
            byte[] bytes = bytesOf(string);
            if (bytes == null || charset == null || !charset.equals(charsetOf(string))) {
                return null;
            }
            all.writeBytes(bytes);
        }
        return charset == null ? null : of(all.toByteArray(), charset);
    }

    private static @Nullable String charsetOf(@Nullable Constant string) {
        return string instanceof Constant.Text text
                ? text.charset()
                : string instanceof Constant.Encoded encoded ? encoded.charset() : null;
    }

    private static byte @Nullable [] bytesOf(@Nullable Constant string) {
        return string instanceof Constant.Text text
                ? text.bytes()
                : string instanceof Constant.Encoded encoded ? encoded.bytes() : null;
    }
}
