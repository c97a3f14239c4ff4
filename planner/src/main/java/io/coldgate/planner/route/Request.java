package io.coldgate.planner.route;

import io.coldgate.planner.session.Parameter;
import io.coldgate.planner.sql.Dialect;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A statement from a client.
 *
 * @param sql raw
 * @param parameters null for the text protocol
 * @param origin null unless it was prepared
 */
public record Request(
        String sql,
        @Nullable Supplier<List<Parameter>> parameters,
        @Nullable Origin origin) {
    /** What was current when a statement was prepared, which is what the server goes by. */
    public record Origin(@Nullable String schema, Dialect dialect) {}

    public static Request of(String sql) {
        return new Request(sql, null, null);
    }
}
