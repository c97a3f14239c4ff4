package io.coldgate.plan.repair;

import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableName;
import io.coldgate.plan.resolve.ColumnResolver;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scope.QueryBlock;

/** {@code DEFAULT(column)} belongs to the table's definition, which a derived table in its place does not have. */
final class DefaultCalls {
    private DefaultCalls() {}

    /** A subquery that asks the table itself. The outer join gives it a row even if no hot row is left. */
    static RawSql of(QueryContext context, ColumnResolver.Origin origin) {
        TableName table = context.archive(origin.table()).name();
        Column column = origin.column();
        // On MySQL, a NOT NULL column's default is NULL in a row that an outer join has padded. MySQL itself rejects
        // the call for a default that depends on the row.
        boolean varies = context.sql().dialect().version().mariaDb()
                ? context.planning().dictionary().defaultDependsOnRow(table, column)
                : !column.nullable() && context.structure().blocks().stream().anyMatch(QueryBlock::hasOuterJoin);
        if (varies) {
            throw Refusal.SYNTAX.of("DEFAULT(" + column.name() + ")");
        }
        return context.sql()
                .dialect()
                .encode(
                        "(SELECT DEFAULT(d.%1$s) FROM (SELECT t.%1$s FROM (SELECT 1) AS one LEFT JOIN %2$s AS t ON FALSE LIMIT 1) AS d)"
                                .formatted(column.sql(), table.sql()));
    }
}
