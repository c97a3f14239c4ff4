package io.coldgate.sql.tree;

import io.coldgate.core.table.TableName;
import io.coldgate.sql.lexer.Span;
import org.jspecify.annotations.Nullable;

/** The name of a table, a view or a stored program, as it was written. */
public record Identifier(Span span, @Nullable String schema, String name) implements Node {
    /** Null if it names no schema and the session has none. */
    public @Nullable TableName in(@Nullable String currentSchema) {
        String resolved = schema != null ? schema : currentSchema;
        return resolved == null ? null : new TableName(resolved, name);
    }

    /** As {@link #in}, but without a schema it is in one that cannot exist, since the server will reject it. */
    public TableName resolve(@Nullable String currentSchema) {
        return new TableName(schema != null ? schema : currentSchema != null ? currentSchema : "", name);
    }
}
