package io.coldgate.sql.scope;

import io.coldgate.core.table.TableName;
import io.coldgate.sql.lexer.Span;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An entry of a FROM clause. */
public final class TableRef {
    final QueryBlock block;
    Span span = Span.EMPTY;
    Span nameSpan = Span.EMPTY;

    @Nullable
    String schema;

    @Nullable
    String name;

    String alias = "";

    @Nullable
    QueryExpression query;

    boolean partitioned;
    boolean leftJoined;
    Span on = Span.EMPTY;
    List<String> using = List.of();

    TableRef(QueryBlock block) {
        this.block = block;
    }

    public QueryBlock block() {
        return block;
    }

    /** All of it: name, alias and index hints. */
    public Span span() {
        return span;
    }

    /** Its name, or a table function's call. */
    public Span nameSpan() {
        return nameSpan;
    }

    /** The table or view that it names; null for a derived table, a CTE or a table function. */
    public @Nullable TableName table(@Nullable String currentSchema) {
        String in = schema != null ? schema : currentSchema;
        return name == null || in == null || query != null ? null : new TableName(in, name);
    }

    /** What qualifies its columns: its alias, or else its name. */
    public String alias() {
        return alias;
    }

    /** The derived table or CTE. */
    public @Nullable QueryExpression query() {
        return query;
    }

    public boolean partitioned() {
        return partitioned;
    }

    public boolean leftJoined() {
        return leftJoined;
    }

    public Span on() {
        return on;
    }

    public List<String> using() {
        return using;
    }
}
