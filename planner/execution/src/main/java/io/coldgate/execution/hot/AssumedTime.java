package io.coldgate.execution.hot;

import io.coldgate.core.value.Temporals;
import io.coldgate.plan.constant.Constant;
import java.util.concurrent.TimeUnit;

/**
 * A time that a session's NOW() and its kin are probably past. It comes from the gateway's clock, which decides nothing: a
 * statement that rests on it stands only once the session itself has confirmed it.
 */
public record AssumedTime(long epochMicros) {
    /** One day allows for the session's time zone, and the other for what UTC_TIMESTAMP() and summer time take off that. */
    public static AssumedTime now() {
        return new AssumedTime(TimeUnit.MILLISECONDS.toMicros(System.currentTimeMillis()) - 2 * Temporals.DAY);
    }

    Constant earliest() {
        return new Constant.Moment(Temporals.fromEpochMicros(epochMicros));
    }

    /** SQL that is true in a session whose times are all later. */
    public String holds() {
        return "NOW() > '" + Temporals.formatDateTime(Temporals.fromEpochMicros(epochMicros + Temporals.DAY), 0) + "'";
    }
}
