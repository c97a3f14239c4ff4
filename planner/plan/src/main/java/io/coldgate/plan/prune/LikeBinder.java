package io.coldgate.plan.prune;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.coldgate.core.filter.Comparison;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.filter.LikeMatcher;
import io.coldgate.core.filter.LikePattern;
import io.coldgate.core.table.Column;
import io.coldgate.core.value.Charsets;
import io.coldgate.core.value.Collation;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.Temporals;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.core.value.ValueOrder;
import io.coldgate.plan.constant.Constant;
import io.coldgate.plan.constant.DateString;
import io.coldgate.plan.prune.FilterBinder.Bound;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Turns a column's LIKE and its constants into a filter. */
final class LikeBinder {
    private static final Pattern DATE_PREFIX = Pattern.compile("([1-8]\\d{3})(?:-(0[1-9]|1[0-2])(?:-(\\d\\d))?)?");

    private final Column column;
    private final ValueOrder order;
    private final @Nullable ZoneOffset zone;
    private final boolean negated;

    LikeBinder(Column column, ValueOrder order, @Nullable ZoneOffset zone, boolean negated) {
        this.column = column;
        this.order = order;
        this.zone = zone;
        this.negated = negated;
    }

    /** @param escape null without an ESCAPE clause */
    Bound bind(Constant pattern, @Nullable Constant escape) {
        String named = escape == null ? "" : escape instanceof Constant.Text given ? given.value() : null;
        String text = characters(pattern);
        if (text == null
                || named == null
                || (escape != null && named.length() != 1)
                || named.chars().anyMatch(c -> c == '%' || c == '_' || c >= 0x80)) {
            return Bound.UNKNOWN;
        }
        // Whether a backslash escapes by default depends on the server, its sql_mode and the character set. So may NUL.
        List<Bound> readings = (named.isEmpty() ? IntStream.of(LikePattern.NO_ESCAPE, '\\', 0) : named.chars())
                .mapToObj(character -> LikePattern.parse(text, character))
                .distinct()
                .map(reading -> bind(reading, pattern instanceof Constant.Bytes))
                .toList();
        return readings.size() == 1
                ? readings.get(0)
                : new Bound(Filter.or(readings.stream().map(Bound::filter).toList()), false);
    }

    /** The pattern as the column's type reads it. For a binary column, each character is one byte. */
    private @Nullable String characters(Constant pattern) {
        ColumnType type = column.type();
        if (type.family() == TypeFamily.BINARY) {
            return pattern instanceof Constant.Bytes bytes
                    ? new String(bytes.value(), ISO_8859_1)
                    : pattern instanceof Constant.Text text ? new String(text.bytes(), ISO_8859_1) : null;
        }
        if (pattern instanceof Constant.Bytes bytes) {
            return Charsets.decode(bytes.value(), type.family().hasCollation() ? type.charset() : "ascii");
        }
        return pattern instanceof Constant.Text text && (type.family().hasDate() || text.takesCollationOf(type))
                ? text.value()
                : null;
    }

    private Bound bind(LikePattern pattern, boolean binary) {
        TypeFamily family = column.type().family();
        if (family == TypeFamily.BINARY) {
            return matching(LikeMatcher.ofBytes(pattern), true);
        }
        if (family.hasDate()) {
            return dates(pattern);
        }
        return order instanceof Collation collation ? text(pattern, collation, binary) : Bound.UNKNOWN;
    }

    /** Against a binary pattern the server may match bytes. Equal bytes are equal in every collation, but {@code _} is one byte. */
    private Bound text(LikePattern pattern, Collation collation, boolean binary) {
        LikePattern wider =
                pattern.map(c -> c < 0 ? binary ? LikePattern.ANY : c : collation.weighsAlone(c) ? c : LikePattern.ONE);
        int[] characters = wider.characters();
        Bound matching = matching(
                LikeMatcher.ofText(wider, collation),
                !binary
                        && wider.equals(pattern)
                        && Arrays.stream(characters).allMatch(collation::likeComparesWeightsOf));
        if (negated || wider.hasWildcard()) {
            return matching;
        }
        // The equality can use bloom filters and the key index.
        byte[] whole = new String(characters, 0, characters.length).getBytes(UTF_8);
        return new Bound(
                Filter.and(List.of(Filter.compare(column, order, Comparison.EQUAL, whole), matching.filter())),
                matching.exact());
    }

    /** A date is matched in the connection's collation. All collations agree on the characters that a date is printed in. */
    private Bound dates(LikePattern pattern) {
        if (!Arrays.stream(pattern.characters()).allMatch(c -> "0123456789-: .".indexOf(c) >= 0)) {
            return Bound.UNKNOWN;
        }
        if (zone != null || column.type().family() != TypeFamily.TIMESTAMP) {
            return matching(LikeMatcher.ofDates(pattern, column.type(), zone == null ? ZoneOffset.UTC : zone), true);
        }
        int[] prefix = pattern.prefix();
        Matcher date = DATE_PREFIX.matcher(new String(prefix, 0, prefix.length));
        if (negated || !date.lookingAt()) {
            return Bound.UNKNOWN;
        }
        int days = date.group(2) == null ? 366 : date.group(3) == null ? 31 : 1;
        DateString start = DateString.parse(date.group() + "-01".repeat(days == 1 ? 0 : days == 31 ? 1 : 2), null);
        if (start == null) {
            return Bound.UNKNOWN;
        }
        long end = Temporals.fromEpochMicros(Temporals.toEpochMicros(start.earliest()) + days * Temporals.DAY);
        return new DateBinder(column, order, null).between(Comparison.EQUAL, start.earliest(), end);
    }

    /** @param exact false if the matcher may accept more than the server does */
    private Bound matching(LikeMatcher matcher, boolean exact) {
        return negated && !exact ? Bound.UNKNOWN : new Bound(new Filter.Like(column, order, matcher, negated), exact);
    }
}
