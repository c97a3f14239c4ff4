package io.coldgate.execution.statement;

import io.coldgate.plan.session.Parameter;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.RawSql;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A statement from a client.
 *
 * @param parameters null for the text protocol
 * @param origin null unless it was prepared
 */
public record ClientRequest(
        RawSql sql,
        @Nullable Supplier<List<Parameter>> parameters,
        @Nullable Origin origin) {
    /** The schema and dialect that a statement was prepared under. The server keeps using them for that statement. */
    public record Origin(@Nullable String schema, Dialect dialect) {}

    public static ClientRequest of(RawSql sql) {
        return new ClientRequest(sql, null, null);
    }
}
