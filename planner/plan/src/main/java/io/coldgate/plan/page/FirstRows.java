package io.coldgate.plan.page;

import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.Column;
import io.coldgate.core.value.ValueOrder;
import io.coldgate.plan.model.Limit;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.tree.Query.Select;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A block whose result the first rows of one archived table decide. Leave out that table's later rows, and the block
 * loses only later rows of its own. So if it still {@linkplain #isFull is full}, its result is right.
 *
 * @param keys the order in which the table's rows are taken; none if any will do
 * @param distinctOn if the block folds rows, some columns of which each combination gives it at least one row
 * @param followers other archived tables, whose rows matter only beside the rows that they are joined to
 */
public record FirstRows(
        Kind kind,
        QueryBlock block,
        TableRef table,
        List<PageKey> keys,
        Limit limit,
        List<RawSql> distinctOn,
        Map<TableRef, Link> followers) {

    /** A column of the table, and the column of a follower that must equal it. */
    public record Link(Column leading, Column following, ValueOrder order) {}

    /** Why the first rows are enough. */
    public enum Kind {
        /** ORDER BY with LIMIT. */
        PAGE,
        /** MIN or MAX, which is the first value other than NULL. */
        EXTREME,
        /** LIMIT without an order. Its pages should follow each other, so rows are taken in the archive's order. */
        UNORDERED,
        /** EXISTS, or a LIMIT that cannot be a page, for which hot rows do as well as any. */
        ANY
    }

    public FirstRows withLimit(Limit other) {
        return new FirstRows(kind, block, table, keys, other, distinctOn, followers);
    }

    FirstRows withoutFollowers(Set<TableRef> tables) {
        Map<TableRef, Link> kept = new LinkedHashMap<>(followers);
        kept.keySet().removeAll(tables);
        return new FirstRows(kind, block, table, keys, limit, distinctOn, kept);
    }

    /** The rows that can come first. MIN and MAX pass over NULL. */
    public Filter counted() {
        return kind == Kind.EXTREME ? new Filter.NullTest(keys.get(0).column(), false) : Filter.all();
    }

    /** The rows that the block reads, from FROM to the end of WHERE, as they are after the edits. */
    private RawSql source(Edits edits, RawSql condition) {
        Select select = block.select();
        return RawSql.format(
                "FROM %s WHERE %s%s",
                edits.render(Objects.requireNonNull(select.from())),
                select.where() == null ? RawSql.EMPTY : RawSql.format("(%s) AND ", edits.render(select.where())),
                condition);
    }

    /**
     * SQL that is true if the block's rows that meet a condition are enough for its limit.
     *
     * @param sorted whether to look for them in the block's own order, in which an index may find them sooner
     */
    public RawSql isFull(Edits edits, RawSql condition, boolean sorted) {
        RawSql order = sorted && !keys.isEmpty() && distinctOn.isEmpty()
                ? RawSql.format(" ORDER BY %s%s", keys.get(0).sql(), keys.get(0).descending() ? " DESC" : "")
                : RawSql.EMPTY;
        return RawSql.format(
                "((SELECT COUNT(*) FROM (%s %s%s LIMIT %s) AS _coldgate_first) = %4$s)",
                RowCountQuery.selectOnceEach(distinctOn), source(edits, condition), order, limit.end());
    }

    /** The name that the block has for one of the keys. */
    public RawSql nameOf(Column column) {
        return keys.stream()
                .filter(key -> key.column().equals(column))
                .findFirst()
                .orElseThrow()
                .sql();
    }

    /** The first key as a follower has it, or null if the follower is joined by another column. */
    public @Nullable PageKey firstKeyOf(TableRef follower) {
        Link link = followers.get(follower);
        return link == null || !link.leading().equals(keys.get(0).column())
                ? null
                : new PageKey(
                        keys.get(0).sql(),
                        link.following(),
                        link.order(),
                        keys.get(0).descending());
    }
}
