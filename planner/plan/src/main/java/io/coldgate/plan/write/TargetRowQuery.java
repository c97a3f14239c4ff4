package io.coldgate.plan.write;

import static java.util.Objects.requireNonNull;

import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.tree.Dml.Searched;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Query.OrderKey;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * SQL that chooses at least the rows that an UPDATE or DELETE changes.
 *
 * @param limit ORDER BY and LIMIT, or nothing
 * @param exact whether it chooses no others
 */
public record TargetRowQuery(RawSql where, RawSql limit, boolean exact) {
    /**
     * Null if the rows cannot be chosen beforehand.
     *
     * @param deciding columns that make a LIMIT pick the same values each time, if it is ordered by them all
     */
    public static @Nullable TargetRowQuery of(WriteStatement write, WriteVolatility volatility, List<String> deciding) {
        Searched statement = requireNonNull(write.searched());
        if (volatility.isRandom(statement.tables())
                || (statement.with() != null && volatility.isRandom(statement.with()))) {
            return null;
        }
        List<Expression> conjuncts =
                statement.where() == null ? List.of() : statement.where().conjuncts();
        List<Expression> steady =
                conjuncts.stream().filter(each -> !volatility.isRandom(each)).toList();
        boolean random =
                steady.size() < conjuncts.size() || statement.orderBy().stream().anyMatch(volatility::isRandom);
        boolean limited = statement.limit() != null
                && !random
                && !write.ignore()
                && sortedColumns(statement).containsAll(deciding);
        return new TargetRowQuery(
                steady.stream()
                        .map(conjunct -> RawSql.format(" AND (%s)", write.sql().text(conjunct)))
                        .collect(RawSql.joining("", "TRUE", "")),
                limited ? write.orderAndLimit() : RawSql.EMPTY,
                !random && (limited || statement.limit() == null));
    }

    private static Set<String> sortedColumns(Searched statement) {
        Set<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        for (OrderKey key : statement.orderBy()) {
            if (key.expression().unwrapped() instanceof ColumnRef column) {
                names.add(column.name());
            }
        }
        return names;
    }

    public TargetRowQuery unlimited() {
        return new TargetRowQuery(where, RawSql.EMPTY, exact && limit.isEmpty());
    }
}
