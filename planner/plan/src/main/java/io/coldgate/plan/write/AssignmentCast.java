package io.coldgate.plan.write;

import io.coldgate.core.table.Column;
import io.coldgate.core.value.ColumnType;
import io.coldgate.plan.constant.Constant;
import io.coldgate.plan.constant.ConstantEvaluator;
import io.coldgate.sql.lexer.RawSql;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What a column may end up holding when a value is written to it. */
public final class AssignmentCast {
    private static final Pattern NUMBER = Pattern.compile("\\s*([+-]?(?:\\d+\\.?\\d*|\\.\\d+)(?:[eE][+-]?0*(\\d+))?)");

    private AssignmentCast() {}

    /** The expression as a value of a kind that {@link #of} knows for this column. */
    public static RawSql cast(Column column, RawSql expression) {
        return switch (column.type().family()) {
            case INTEGER, DECIMAL -> RawSql.format("CAST(%s AS DECIMAL(65, 30))", expression);
            case DATE, DATETIME, TIMESTAMP -> RawSql.format("CAST(%s AS DATETIME(6))", expression);
            case TEXT ->
                RawSql.format(
                        "CONVERT(CONVERT(%s USING %s) USING utf8mb4)",
                        expression, column.type().charset());
            case BINARY -> RawSql.format("CAST(%s AS BINARY)", expression);
            default -> RawSql.format("CONCAT(%s)", expression);
        };
    }

    /** One value, or both neighbours of one that is rounded. Empty if only the server can tell. */
    public static List<Constant> of(Column column, Constant written) {
        ColumnType type = column.type();
        Constant value = written instanceof Constant.Encoded encoded ? encoded.readAs(type) : written;
        return switch (type.family()) {
            case INTEGER, DECIMAL ->
                number(value).stream()
                        .flatMap(number -> Stream.of(RoundingMode.FLOOR, RoundingMode.CEILING)
                                .map(mode -> number.setScale(type.scale(), mode)))
                        .distinct()
                        .<Constant>map(Constant.Exact::new)
                        .toList();
            case DATE, DATETIME, TIMESTAMP ->
                Stream.of(value instanceof Constant.Text text ? ConstantEvaluator.moment(text.value()) : value)
                        .filter(Constant.Moment.class::isInstance)
                        .toList();
            case TEXT ->
                text(value)
                        .map(text -> cut(text, type.precision()))
                        .map(text -> type.declared().startsWith("char") ? text.replaceFirst(" +$", "") : text)
                        .stream()
                        .map(AssignmentCast::string)
                        .toList();
            // Digits may have been a number, which picks a member by its place.
            case ENUM ->
                type.members().stream()
                        .filter(member -> value instanceof Constant.Text text
                                && member.equalsIgnoreCase(text.value())
                                && !NUMBER.matcher(member).matches())
                        .map(AssignmentCast::string)
                        .toList();
            case BINARY ->
                bytes(value)
                        .map(bytes -> type.declared().startsWith("binary")
                                        || (type.precision() > 0 && bytes.length > type.precision())
                                ? Arrays.copyOf(bytes, type.precision())
                                : bytes)
                        .stream()
                        .<Constant>map(Constant.Bytes::new)
                        .toList();
            default -> List.of();
        };
    }

    /** What a NOT NULL column gets in place of NULL, where that is not an error. */
    public static Constant implicitDefault(Column column) {
        return switch (column.type().family()) {
            case INTEGER, DECIMAL, TEXT, BINARY -> string("");
            default -> Constant.Special.OPAQUE;
        };
    }

    public static Constant string(String text) {
        return new Constant.Text(text, "utf8mb4", null);
    }

    /** The first characters; all of them for a length of 0. */
    public static String cut(String text, int length) {
        return length == 0 || text.codePointCount(0, text.length()) <= length
                ? text
                : text.substring(0, text.offsetByCodePoints(0, length));
    }

    /** A string counts as far as it looks like a number. */
    private static Optional<BigDecimal> number(Constant value) {
        if (value instanceof Constant.Text text) {
            Matcher number = NUMBER.matcher(text.value());
            return !number.lookingAt()
                    ? Optional.of(BigDecimal.ZERO)
                    : number.group(2) != null && number.group(2).length() > 2
                            ? Optional.empty()
                            : Optional.of(new BigDecimal(number.group(1)));
        }
        return value instanceof Constant.Exact exact ? Optional.of(exact.value()) : Optional.empty();
    }

    private static Optional<String> text(Constant value) {
        return value instanceof Constant.Text text
                ? Optional.of(text.value())
                : value instanceof Constant.Exact number
                        ? Optional.of(number.value().toPlainString())
                        : Optional.empty();
    }

    private static Optional<byte[]> bytes(Constant value) {
        return value instanceof Constant.Bytes bytes
                ? Optional.of(bytes.value())
                : value instanceof Constant.Text text ? Optional.of(text.bytes()) : Optional.empty();
    }
}
