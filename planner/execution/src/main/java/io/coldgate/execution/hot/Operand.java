package io.coldgate.execution.hot;

import io.coldgate.core.table.Column;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.Temporals;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.plan.constant.ClientStrings;
import io.coldgate.plan.constant.Constant;
import io.coldgate.plan.constant.ConstantEvaluator;
import io.coldgate.sql.scan.ParameterizedText;
import io.coldgate.sql.tree.Expression.Placeholder;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Where a template's constant comes from in each run of a statement. */
sealed interface Operand {
    long NOT_PLAIN = -1;

    Constant value(HotStatement statement);

    /** The value if it is plainly an integer that is not negative, or else {@link #NOT_PLAIN}. Cheaper than {@link #value}. */
    default long integer(HotStatement statement) {
        return NOT_PLAIN;
    }

    /** How a string is read, which depends on what it is compared with. */
    enum Strings {
        AS_BYTES,
        /** A simple one compares alike under every character set and sql_mode. */
        IN_ANY_SESSION,
        IN_KNOWN_SESSION
    }

    /** It is the same in every statement of the template. */
    record Known(Constant constant) implements Operand {
        @Override
        public Constant value(HotStatement statement) {
            return constant;
        }
    }

    /** A parameter of a prepared statement. */
    record Bound(Placeholder placeholder, Strings strings) implements Operand {
        @Override
        public Constant value(HotStatement statement) {
            return statement.bound(placeholder, strings);
        }

        @Override
        public long integer(HotStatement statement) {
            return statement.boundInteger(placeholder.index());
        }
    }

    /** A value in the statement's text. */
    record Written(ParameterizedText.Place place, Strings strings) implements Operand {
        @Override
        public Constant value(HotStatement statement) {
            return statement.written(place, strings);
        }

        @Override
        public long integer(HotStatement statement) {
            return place.prefixChars() == 0 ? statement.writtenInteger(place.first()) : NOT_PLAIN;
        }
    }

    /** A call of UNHEX, or of UUID_TO_BIN without its swap. */
    record Unhexed(Operand digits, boolean uuid) implements Operand {
        private static final Pattern BYTES = Pattern.compile("(?:\\p{XDigit}{2})++");
        private static final Pattern UUID = Pattern.compile("\\p{XDigit}{8}(?:-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");

        @Override
        public Constant value(HotStatement statement) {
            return digits.value(statement) instanceof Constant.Text text
                            && (uuid ? UUID : BYTES).matcher(text.value()).matches()
                    ? new Constant.Bytes(HexFormat.of().parseHex(text.value().replace("-", "")))
                    : Constant.Special.OPAQUE;
        }
    }

    /** A call of CONCAT. */
    record Concatenated(List<Operand> strings) implements Operand {
        @Override
        public Constant value(HotStatement statement) {
            List<@Nullable Constant> values = new ArrayList<>();
            strings.forEach(string -> values.add(string.value(statement)));
            return Objects.requireNonNullElse(ClientStrings.concatenated(values), Constant.Special.OPAQUE);
        }
    }

    /** A string after the operator BINARY. */
    record AsBinary(Operand string) implements Operand {
        @Override
        public Constant value(HotStatement statement) {
            return Objects.requireNonNullElse(ClientStrings.binary(string.value(statement)), Constant.Special.OPAQUE);
        }
    }

    /** A time that no clock function of the statement is earlier than. */
    record EarliestNow() implements Operand {
        @Override
        public Constant value(HotStatement statement) {
            return statement.earliestNow();
        }
    }

    /**
     * A time that is no later than another one with an interval added.
     *
     * @param unitMicros the longest that a unit of the interval can be, and negative if the interval is subtracted
     */
    record Shifted(Operand moment, Operand amount, long unitMicros) implements Operand {
        private static final long YEAR_1000 = Temporals.toEpochMicros(Temporals.pack(1000, 1, 1, 0));

        @Override
        public Constant value(HotStatement statement) {
            Constant units = amount.value(statement);
            if (units instanceof Constant.Text text) {
                units = ConstantEvaluator.exact(text.value());
            }
            if (!(moment.value(statement) instanceof Constant.Moment from)
                    || !(units instanceof Constant.Exact count)
                    || count.value().scale() != 0) {
                return Constant.Special.OPAQUE;
            }
            // A unit may be shorter than that, so a step forward counts as none.
            double back = Math.max(0, -count.value().doubleValue() * unitMicros);
            long micros = Temporals.toEpochMicros(from.packed());
            return back > micros - YEAR_1000
                    ? Constant.Special.OPAQUE
                    : new Constant.Moment(Temporals.fromEpochMicros(micros - (long) back));
        }
    }

    /**
     * A value that is inserted into a column. It is OPAQUE unless the column takes it unchanged.
     *
     * @param least of an integer column
     */
    record Inserted(Operand given, Column column, long least, long greatest) implements Operand {
        static Inserted into(Column column, boolean autoIncrement, Operand given) {
            ColumnType type = column.type();
            boolean integer = type.family() == TypeFamily.INTEGER;
            return new Inserted(
                    given,
                    column,
                    autoIncrement ? 1 : 0,
                    integer
                            ? type.greatest()
                                    .min(BigDecimal.valueOf(Long.MAX_VALUE))
                                    .longValueExact()
                            : NOT_PLAIN);
        }

        @Override
        public Constant value(HotStatement statement) {
            ColumnType type = column.type();
            Constant value = given.value(statement);
            boolean unchanged = switch (type.family()) {
                case INTEGER -> integer(statement) != NOT_PLAIN;
                case TEXT ->
                    value instanceof Constant.Text text
                            && text.value().length() <= type.precision()
                            && !text.value().endsWith(" ");
                case BINARY -> value instanceof Constant.Bytes bytes && bytes.value().length == type.precision();
                default -> false;
            };
            return unchanged ? value : Constant.Special.OPAQUE;
        }

        @Override
        public long integer(HotStatement statement) {
            long value = given.integer(statement);
            return value >= least && value <= greatest ? value : NOT_PLAIN;
        }
    }
}
