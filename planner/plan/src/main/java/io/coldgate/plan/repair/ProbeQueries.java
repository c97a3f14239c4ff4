package io.coldgate.plan.repair;

import io.coldgate.plan.bind.TableColumn;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Query.WithQuery;

/** Writes the queries that ask the server about a part of the client's statement, over the original tables. */
final class ProbeQueries {
    private ProbeQueries() {}

    /** Puts the statement's outermost WITH before a query that may need it. */
    static RawSql withCtes(Statement sql, RawSql query) {
        return sql.root() instanceof WithQuery root ? RawSql.format("%s %s", sql.text(root.with()), query) : query;
    }

    static RawSql selecting(Statement sql, TableColumn column) {
        return RawSql.format(
                "SELECT %s FROM %s",
                sql.dialect().name(column.name()), sql.text(column.table().node()));
    }
}
