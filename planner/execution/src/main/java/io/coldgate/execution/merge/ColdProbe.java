package io.coldgate.execution.merge;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.stream.Collectors.joining;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.CatalogTables;
import io.coldgate.archive.catalog.GuardRow;
import io.coldgate.core.filter.Filter;
import io.coldgate.execution.session.Backend;
import io.coldgate.execution.session.Reply;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.plan.path.MergePlan;
import io.coldgate.plan.session.SessionState;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.RawSql;
import java.util.BitSet;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * The cheapest query that tells a look-up the guard's position, and that no hot row matches. It joins the table to the
 * guard's row, which costs the server little more than the look-up itself would. It has one row, whatever the tables hold.
 *
 * <p>It needs the grants that the statement does. For {@code *} it has the table's columns as well, so that a new one
 * is noticed.
 */
public final class ColdProbe {
    private static final int EPOCH = GuardRow.COLUMNS.indexOf("epoch");

    /**
     * What the server said.
     *
     * @param position null if a hot row matches, or the query could not tell
     * @param tombstones whether the next query should list the unsettled tombstones
     */
    public record Answer(@Nullable String position, boolean tombstones) {}

    private final RawSql checking;
    private final RawSql listing;
    private final RawSql end;
    private final int width;

    ColdProbe(ArchiveHandle archive, MergePlan plan, Dialect dialect) {
        ArchivedTable table = archive.table();
        String ofTable = " WHERE table_id=" + table.id();
        String tombstones = " FROM " + table.catalog(CatalogTables.TOMBSTONES);
        boolean star = plan.block().hasStar();
        // A row that matches has a value in the column that the filter pins, which is among these.
        String before = plan.named().stream()
                        .map(column -> "a." + column.sql() + " IS NULL")
                        .collect(joining(" AND ", "SELECT IF(", ",CONCAT_WS(',',g."))
                + String.join(",g.", GuardRow.COLUMNS) + ",";
        String after = "),NULL) p" + (star ? ",a.*" : "") + " FROM " + table.catalog(CatalogTables.GUARD)
                + " g LEFT JOIN " + table.name().sql() + " a ON ";
        // The server finds this maximum with one step in an index. Listing the tombstones costs it half as much again.
        this.checking = dialect.encode(before + "(SELECT MAX(epoch)" + tombstones + ofTable + ")" + after);
        this.listing = dialect.encode(before + "(SELECT GROUP_CONCAT(row_id)" + tombstones + " FORCE INDEX (by_epoch)"
                + ofTable + " AND epoch>=g.epoch)" + after);
        this.end = RawSql.of(" WHERE g.table_id=" + table.id() + " LIMIT 1");
        this.width = 1
                + (star
                        ? (int) archive.layout().columns().stream()
                                .filter(column -> !column.invisible())
                                .count()
                        : 0);
    }

    /** Null unless the filter is a look-up. */
    @Nullable
    RawSql query(Filter filter, SessionState state, boolean listsTombstones) {
        List<Filter> parts = filter instanceof Filter.And and ? and.parts() : List.of(filter);
        if (!isLookUp(parts)) {
            return null;
        }
        StringJoiner on = new StringJoiner(" AND a.", "a.", "");
        parts.forEach(part -> on.add(part.sql(state.zoneOrUtc())));
        return (listsTombstones ? listing : checking)
                .concat(state.dialect().encode(on.toString()))
                .concat(end);
    }

    /**
     * Whether each part tests a column, and some pin one that no other part tests. Given {@code x = 1 AND x = 2} to join
     * by, MariaDB would read the whole table.
     */
    private static boolean isLookUp(List<Filter> parts) {
        BitSet tested = new BitSet();
        BitSet pinned = new BitSet();
        for (Filter part : parts) {
            if (!(part instanceof Filter.In || part instanceof Filter.Compare || part instanceof Filter.NullTest)) {
                return false;
            }
            int column = ((Filter.ColumnTest) part).column().position();
            if ((part instanceof Filter.In ? tested : pinned).get(column)) {
                return false;
            }
            tested.set(column);
            pinned.set(column, part instanceof Filter.In);
        }
        return !pinned.isEmpty();
    }

    Answer ask(Backend backend, RawSql query, boolean listsTombstones) {
        try (Reply reply = backend.query(query)) {
            byte[][] row = reply.nextRow();
            // A snapshot from before the archive has no guard row.
            if (row == null || row[0] == null || row.length != width || reply.nextRow() != null) {
                return new Answer(null, listsTombstones);
            }
            String text = new String(row[0], US_ASCII);
            String[] numbers = text.split(",", -1);
            // GROUP_CONCAT warns when it cuts its list short.
            if (reply.completion().warnings() > 0) {
                return new Answer(null, listsTombstones);
            }
            if (listsTombstones || numbers.length == GuardRow.COLUMNS.size()) {
                return new Answer(text, numbers.length > GuardRow.COLUMNS.size());
            }
            boolean settled = Long.parseLong(numbers[GuardRow.COLUMNS.size()]) < Long.parseLong(numbers[EPOCH]);
            return new Answer(settled ? text.substring(0, text.lastIndexOf(',')) : null, !settled);
        }
    }
}
