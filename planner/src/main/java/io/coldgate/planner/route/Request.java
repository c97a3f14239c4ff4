package io.coldgate.planner.route;

import io.coldgate.planner.session.Parameter;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A statement from a client.
 *
 * @param sql raw
 * @param parameters null for the text protocol
 * @param preparedIn the schema that was current when it was prepared, if it was
 */
public record Request(
        String sql,
        @Nullable Supplier<List<Parameter>> parameters,
        @Nullable String preparedIn) {
    public static Request of(String sql) {
        return new Request(sql, null, null);
    }
}
