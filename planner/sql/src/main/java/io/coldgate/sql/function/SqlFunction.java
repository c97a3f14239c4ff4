package io.coldgate.sql.function;

import io.coldgate.core.value.TypeFamily;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What Coldgate knows of one built-in function.
 *
 * @param result the family of its result, or null where that depends on the arguments or the server. MariaDB describes
 *     JSON as text.
 * @param arguments how it reads each argument; the last entry holds for all further ones
 */
public record SqlFunction(
        String name,
        Kind kind,
        Volatility volatility,
        @Nullable TypeFamily result,
        List<ArgumentUse> arguments,
        Set<Trait> traits) {
    /** How many rows a call sees. */
    public enum Kind {
        SCALAR,
        /** It is a window function where OVER follows it. */
        AGGREGATE,
        WINDOW
    }

    /** What the result depends on beside the arguments, from the least to the most. */
    public enum Volatility {
        /** Nothing but settings such as the time zone. */
        IMMUTABLE,
        /** The time at which the statement started. */
        CLOCK,
        /** The account, the connection or an earlier statement. It holds still within one statement. */
        SESSION,
        /** Two calls in one statement can differ, or a call has an effect. */
        VOLATILE
    }

    /** How an argument is read, as far as that differs between an ENUM and the string that stands for it. */
    public enum ArgumentUse {
        /** Counted, tested for NULL or passed on. */
        KEPT,
        NUMBER,
        STRING,
        /** Compared with the other arguments for equality. */
        COMPARED,
        /** Compared with the other arguments to find the greatest or the least. */
        EXTREME,
        /** Returned as it is, so that whatever takes the result decides. */
        RETURNED,
        GROUPED,
        JSON_VALUE,
        UNKNOWN
    }

    /** Further facts. */
    public enum Trait {
        /**
         * The result never falls as the first argument, a number or a date, rises while the others stay the same. That
         * must hold for dates such as 2020-02-31 and 2020-03-00 too, so TO_DAYS and LAST_DAY do not have this trait.
         */
        MONOTONIC,
        /** It gives a part of a date or time that comes round again, such as the month. */
        CYCLIC,
        /** Valid dates with the same result are in the same year. */
        TELLS_YEAR,
        /** Valid dates with the same result have the same month of the year. */
        TELLS_MONTH,
        /** Valid dates with the same result are less than a week apart. */
        TELLS_WEEK,
        /** Valid dates with the same result have the same day of the month. */
        TELLS_DAY,
        /** Times with the same result have the same hour of the day. */
        TELLS_HOUR,
        /** Two connections of one account, to one schema, can get different results. */
        PER_CONNECTION,
        /** No two calls give the same result. */
        NEVER_REPEATS,
        /** It keeps only a part or a short digest of its first argument, so that different UUIDs can give one result. */
        SHORTENS,
        /** Schemas use it to store a UUID, its first argument, in another form. */
        RESPELLS_UUID,
        /** Its result is one of its arguments, other than one that it reads as a {@link ArgumentUse#NUMBER}. */
        PICKS_ARGUMENT,
        /** The session's time zone can change the result. */
        USES_TIME_ZONE,
        /** It treats a zero date, or text that spells one, differently under NO_ZERO_DATE and its kin. */
        CHECKS_DATES,
        /** It reads a DECIMAL first argument as a decimal, and not as a double or an integer. */
        READS_DECIMAL,
        /** Of a date and time, it reads only the date. */
        READS_DAY,
        /** Of a date and time, it reads nothing finer than the hour. */
        READS_HOUR,
        /** Of a date and time, it reads nothing finer than the minute. */
        READS_MINUTE,
        /** It adds its second argument, an interval or a number of days, to its first, or subtracts it. */
        SHIFTS_DATE
    }

    public ArgumentUse useOf(int position) {
        return arguments.get(Math.min(position, arguments.size() - 1));
    }

    public boolean has(Trait trait) {
        return traits.contains(trait);
    }
}
