package io.coldgate.sql.lexer;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.Arrays;
import java.util.Collection;
import java.util.stream.Collector;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * SQL, or a part of it, as bytes in a session's character set. It is not decoded, so that binary literals pass through
 * unharmed.
 *
 * <p>A {@code String} that is given to this class must be ASCII, which is the same in every character set that a client
 * can use. Other text gets in through {@link Dialect#encode} and out through {@link Dialect#decode}.
 */
public final class RawSql {
    public static final RawSql EMPTY = new RawSql("");

    private final String chars;

    RawSql(String chars) {
        this.chars = chars;
    }

    public static RawSql of(String ascii) {
        return new RawSql(requireAscii(ascii));
    }

    public static RawSql fromBytes(byte[] bytes) {
        return fromBytes(bytes, 0, bytes.length);
    }

    public static RawSql fromBytes(byte[] bytes, int offset, int length) {
        return new RawSql(new String(bytes, offset, length, ISO_8859_1));
    }

    /** As {@link String#format} with {@code %s}. Each argument is a {@code RawSql}, or prints as ASCII. */
    @SuppressWarnings("AnnotateFormatMethod")
    public static RawSql format(String template, Object... arguments) {
        return new RawSql(requireAscii(template)
                .formatted(Arrays.stream(arguments).map(RawSql::charsOf).toArray()));
    }

    public static RawSql join(String separator, Collection<RawSql> parts) {
        return parts.stream().collect(joining(separator));
    }

    public static Collector<RawSql, ?, RawSql> joining() {
        return joining("");
    }

    public static Collector<RawSql, ?, RawSql> joining(String separator) {
        return joining(separator, "", "");
    }

    /** The prefix and the suffix are as the arguments of {@link #format}. */
    public static Collector<RawSql, ?, RawSql> joining(String separator, Object prefix, Object suffix) {
        return Collectors.collectingAndThen(
                Collectors.mapping(
                        RawSql::chars, Collectors.joining(requireAscii(separator), charsOf(prefix), charsOf(suffix))),
                RawSql::new);
    }

    public RawSql concat(RawSql other) {
        return new RawSql(chars.concat(other.chars));
    }

    public RawSql concat(String ascii) {
        return concat(of(ascii));
    }

    public RawSql substring(int from) {
        return substring(from, length());
    }

    public RawSql substring(int from, int to) {
        return new RawSql(chars.substring(from, to));
    }

    /** In bytes. */
    public int length() {
        return chars.length();
    }

    public boolean isEmpty() {
        return chars.isEmpty();
    }

    public byte[] bytes() {
        return chars.getBytes(ISO_8859_1);
    }

    /** One char for each byte, with no copy, for searching and sending. Only its ASCII can be read as text. */
    public String chars() {
        return chars;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof RawSql sql && chars.equals(sql.chars);
    }

    @Override
    public int hashCode() {
        return chars.hashCode();
    }

    /** Neither ASCII nor valid SQL, so that a statement that was built with {@code +} fails at once. */
    @Override
    public String toString() {
        return "«undecoded SQL: " + chars + "»";
    }

    private static String charsOf(Object part) {
        return part instanceof RawSql sql ? sql.chars : requireAscii(part.toString());
    }

    private static String requireAscii(String text) {
        if (!Dialect.isAscii(text)) {
            // The text may hold a client's values, so the message leaves it out.
            throw new IllegalArgumentException("SQL that is not ASCII must be encoded by a Dialect");
        }
        return text;
    }

    /** Puts SQL together from many parts. */
    public static final class Builder {
        private final StringBuilder chars = new StringBuilder();

        public Builder append(RawSql sql) {
            chars.append(sql.chars);
            return this;
        }

        public Builder append(String ascii) {
            chars.append(requireAscii(ascii));
            return this;
        }

        public RawSql build() {
            return new RawSql(chars.toString());
        }
    }
}
