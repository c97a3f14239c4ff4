package io.coldgate.plan.prune;

import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.Column;
import io.coldgate.plan.catalog.ArchivedTableInfo;
import io.coldgate.plan.model.TablePlan;
import io.coldgate.plan.session.SessionState;
import io.coldgate.sql.lexer.RawSql;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The archived rows that must be in MySQL before a statement runs. Taking more is harmless to its result.
 *
 * @param columns what {@code test}, {@code residual} and {@code order} use
 * @param test takes a row of those columns
 * @param residual conditions that only MySQL can evaluate, over a table called {@code alias}
 * @param limit how many of the rows are enough, in that order
 * @param oncePerValue whether one row is enough for each value of the columns
 */
public record ReadSet(
        ArchivedTableInfo archive,
        Filter filter,
        List<Column> columns,
        Predicate<@Nullable Object[]> test,
        List<RawSql> residual,
        String alias,
        List<TablePlan.SortKey> order,
        long limit,
        boolean oncePerValue) {
    public static final long EVERY_ROW = Long.MAX_VALUE / 2;

    /** Whether a row that was passed over is wanted after all if another turns out to have left the archive. */
    public boolean takesSome() {
        return limit < EVERY_ROW || oncePerValue;
    }

    /** Whether a column means the same to a residual condition as in its table. */
    public static boolean canBeResidual(Column column, SessionState state) {
        return switch (column.type().family()) {
            case INTEGER, DECIMAL, FLOAT, DOUBLE -> !column.type().zerofill();
            case DATE, DATETIME, TIME, TEXT, JSON, BINARY -> true;
            case TIMESTAMP -> state.zone() != null;
            case BIT, YEAR, ENUM, SET, GEOMETRY -> false;
        };
    }
}
