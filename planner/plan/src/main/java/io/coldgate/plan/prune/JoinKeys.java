package io.coldgate.plan.prune;

import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.Column;
import io.coldgate.core.value.Values;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.tree.Node;
import java.time.ZoneOffset;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Prunes an archived table by the few keys of a hot table that it is joined to.
 *
 * @param source null if the keys are those of the table's own rows in MySQL, so that no archived row has one
 */
public record JoinKeys(Filter filter, @Nullable Source source) {
    /**
     * Where the keys come from.
     *
     * @param column the archived table's column that must equal one of them
     * @param table the hot table; null for a subquery
     * @param node that table or subquery
     * @param key SQL for a key
     * @param rows SQL, from FROM to the end of WHERE, for the rows that have the keys
     * @param complete whether the filter lists every key, which it does not if the column cannot hold one
     */
    public record Source(
            Column column, @Nullable TableRef table, Node node, RawSql key, RawSql rows, boolean complete) {}

    /** For a read. */
    public static @Nullable JoinKeys find(QueryContext context, TableRef table, Filter known) {
        return new JoinKeySearch(context, table, known, null, unused -> false).find(keys -> true);
    }

    /**
     * For a write, which reads the newest keys and locks them.
     *
     * @param thawed the uses of archived tables whose rows are back in MySQL, as far as the statement needs them
     * @param changed whether the statement changes a table, whose rows are then locked exclusively at once
     */
    static @Nullable JoinKeys findLocking(
            QueryContext context,
            TableRef table,
            Filter known,
            Set<TableRef> thawed,
            Predicate<TableRef> changed,
            Predicate<JoinKeys> usable) {
        return new JoinKeySearch(context, table, known, thawed, changed).find(usable);
    }

    /** SQL that is true if the expression has a value that is not one of the keys. */
    public RawSql lack(RawSql expression) {
        return filter instanceof Filter.In in
                ? in.valuesByKey().values().stream()
                        .map(value -> RawSql.of(Values.literal(in.column().type(), value, ZoneOffset.UTC)))
                        .collect(RawSql.joining(", ", expression.concat(" NOT IN ("), ")"))
                : expression.concat(" IS NOT NULL");
    }

    /** SQL that is true if the hot table has a further key by the time that the statement runs. */
    public RawSql stale() {
        return source == null
                ? RawSql.of("FALSE")
                : RawSql.format("EXISTS (SELECT 1 %s AND %s)", source.rows(), lack(source.key()));
    }
}
