package io.coldgate.plan.page;

import io.coldgate.core.filter.Comparison;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.Column;
import io.coldgate.core.value.ValueOrder;
import io.coldgate.plan.catalog.ArchivedTableInfo;
import io.coldgate.plan.model.TablePlan;
import io.coldgate.sql.lexer.RawSql;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An archived column that a block sorts by. As in MySQL, NULL is the least value.
 *
 * @param sql its name in that block, which may read it through derived tables
 */
public record PageKey(RawSql sql, Column column, ValueOrder order, boolean descending) {
    /** Null unless the gateway sorts the column as the server does, and a literal can name each value exactly. */
    public static @Nullable PageKey of(RawSql sql, Column column, ArchivedTableInfo archive, boolean descending) {
        boolean exact = switch (column.type().family()) {
            case INTEGER, DECIMAL, DATE, DATETIME, TIMESTAMP, TIME, TEXT, BINARY -> true;
            case DOUBLE -> column.type().precision() == 0;
            case FLOAT, BIT, YEAR, ENUM, SET, JSON, GEOMETRY -> false;
        };
        ValueOrder order = exact ? archive.order(column) : null;
        return order == null ? null : new PageKey(sql, column, order, descending);
    }

    public TablePlan.SortKey sortKey() {
        return new TablePlan.SortKey(TablePlan.Term.of(column), descending);
    }

    PageKey reversed() {
        return new PageKey(sql, column, order, !descending);
    }

    /** The rows that sort before those with this value. */
    Filter before(@Nullable Object value) {
        if (value == null) {
            return descending ? new Filter.NullTest(column, false) : Filter.none();
        }
        Filter compared = Filter.compare(column, order, descending ? Comparison.GREATER : Comparison.LESS, value);
        return descending || !column.nullable()
                ? compared
                : Filter.or(List.of(compared, new Filter.NullTest(column, true)));
    }

    Filter equalTo(@Nullable Object value) {
        return value == null
                ? new Filter.NullTest(column, true)
                : Filter.compare(column, order, Comparison.EQUAL, value);
    }
}
