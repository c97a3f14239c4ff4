package io.coldgate.execution.read;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.stream.Collectors.joining;

import io.coldgate.archive.catalog.ArchiveView;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.CatalogTables;
import io.coldgate.archive.catalog.GuardRow;
import io.coldgate.archive.rowid.RowIdSet;
import io.coldgate.core.concurrent.EventLoopBudget;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.plan.session.SessionState;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.RawSql;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.LongConsumer;

/**
 * Reads a table's guard row and newest tombstones on the client's own session, where they show which rows that
 * session's snapshot lacks.
 */
public final class GuardReader {
    private static final int NOT_LOCKED = 1100;
    private static final int MAX_HURRIED_CHARS = 2000;
    private static final char COUNT_MARK = '#';

    private final StatementContext context;
    private final ArchiveHandle archive;
    private final ArchivedTable table;

    /**
     * What one snapshot shows.
     *
     * @param recent the tombstones that are not settled in it
     */
    public record Position(GuardRow row, RowIdSet recent) {}

    public GuardReader(StatementContext context, ArchiveHandle archive) {
        this.context = context;
        this.archive = archive;
        this.table = archive.table();
    }

    private String guard() {
        return table.catalog(CatalogTables.GUARD);
    }

    private String tombstones() {
        return table.catalog(CatalogTables.TOMBSTONES);
    }

    /**
     * A subquery for the purge position. A snapshot from before the table was registered has no guard row, and gets 0.
     */
    public String purgedTo() {
        return "COALESCE((SELECT purged_to" + from() + "), 0)";
    }

    /** A condition that holds in a snapshot where a row below this id has got a tombstone since the position. */
    public String buriedSince(Position position, long below) {
        long known = position.recent().stream().filter(rowId -> rowId < below).count();
        return "(SELECT COUNT(*) FROM " + tombstones() + " FORCE INDEX (by_epoch) WHERE table_id = " + table.id()
                + " AND epoch >= " + position.row().epoch() + " AND row_id < " + below
                + ") > " + known;
    }

    private String from() {
        return " FROM " + guard() + " WHERE table_id = " + table.id();
    }

    private String positionQuery(String moreItems) {
        return positionItem() + moreItems + positionSource();
    }

    private String positionItem() {
        return "SELECT CAST(CONCAT_WS(',', "
                + String.join(", ", GuardRow.COLUMNS).replace("epoch", guard() + ".epoch") + ", row_id) AS BINARY)";
    }

    /** Under LOCK TABLES a table can have no alias, and be named once. */
    private String positionSource() {
        return " FROM " + guard() + " LEFT JOIN " + tombstones()
                + " FORCE INDEX (by_epoch) ON " + tombstones() + ".table_id = " + table.id() + " AND " + tombstones()
                + ".epoch >= " + guard() + ".epoch WHERE "
                + guard() + ".table_id = " + table.id();
    }

    public Position position() {
        context.requireNotHidden(table.name());
        PositionReader reader = new PositionReader();
        context.stream(encode(positionQuery("") + StatementContext.NO_LIMIT), row -> reader.add(row[0]));
        return reader.position();
    }

    /** The session's own tombstones for rows that were archived after its snapshot, which has this position. */
    public List<Long> thawedBeyond(Position position) {
        if (!position.row().equals(GuardRow.ABSENT)) {
            return position.recent().stream()
                    .filter(rowId -> rowId >= position.row().purgedTo())
                    .boxed()
                    .toList();
        }
        return context
                .rows(encode("SELECT CAST(row_id AS BINARY) FROM " + tombstones() + " WHERE table_id = " + table.id()
                        + StatementContext.NO_LIMIT))
                .stream()
                .map(row -> Long.valueOf(new String(row[0], US_ASCII)))
                .toList();
    }

    /**
     * Whether the session is under LOCK TABLES. Its transaction is then younger than the lock, nobody else has written a
     * tombstone since, and Coldgate's own connections may be unable to read them.
     */
    public boolean isLocked() {
        if (!context.maybeLockedTables()) {
            return false;
        }
        try {
            context.describe(encode("SELECT 1 FROM " + guard() + " AS _coldgate_not_locked"));
            return false;
        } catch (SqlError e) {
            if (e.code() != NOT_LOCKED) {
                throw e;
            }
            return true;
        }
    }

    /** Shares the guard until the transaction ends, and returns its newest state. Starts no snapshot. */
    public GuardRow share() {
        context.requireNotHidden(table.name());
        // Snapshot isolation would end the transaction if any job had touched the guard since its snapshot.
        String newest = context.state().snapshotIsolation() ? "SET STATEMENT innodb_snapshot_isolation = OFF FOR " : "";
        PositionReader reader = new PositionReader();
        context.stream(
                encode(newest + "SELECT CAST(CONCAT_WS(',', " + String.join(", ", GuardRow.COLUMNS) + ") AS BINARY)"
                        + from() + " LIMIT 1 LOCK IN SHARE MODE"),
                row -> reader.add(row[0]));
        return reader.position().row();
    }

    /**
     * READ UNCOMMITTED has no snapshot, and could see half a purge batch or half a thaw. A lone statement is raised to
     * READ COMMITTED. A transaction's level cannot change, so it shares the guard, which holds off jobs until it ends,
     * and thaws are held off for the length of the statement.
     */
    public void shieldFromDirtyReads() {
        if (!context.maybeUncommitted()) {
            return;
        }
        // The answer to this also tells whether a transaction is open.
        share();
        if (!context.inTransaction()) {
            context.overrides()
                    .set(
                            SessionState.isolationVariable(context.dialect().version()),
                            "'READ-COMMITTED'",
                            "'" + context.state().isolation() + "'");
        } else if (!isLocked()) {
            context.hold(table.id(), archive::holdOffThaws);
        }
    }

    /**
     * Reads hot rows and the guard in one statement, so that the two belong together at any isolation level.
     *
     * @param rest what follows the table's name in the query for hot rows
     * @return the archived rows of that statement's snapshot
     */
    public ArchiveView readHot(List<String> expressions, String rest, Consumer<byte[][]> rows) {
        return readUnion(expressions, rest, "", rows, count -> {});
    }

    /**
     * As {@link #readHot}, and the same statement counts all the hot rows that match. Not for a session under LOCK TABLES,
     * because it names the table twice.
     *
     * @param tail what follows the WHERE clause in the query for the rows
     */
    public ArchiveView readHotAndCount(
            List<String> expressions, String where, String tail, Consumer<byte[][]> rows, LongConsumer count) {
        String counting = " UNION ALL (SELECT CAST(CONCAT('" + COUNT_MARK + "', COUNT(*)) AS BINARY)"
                + ", NULL".repeat(expressions.size()) + " FROM " + table.name().sql() + where + ")";
        return readUnion(expressions, where + tail, counting, rows, count);
    }

    private ArchiveView readUnion(
            List<String> expressions, String rest, String counting, Consumer<byte[][]> rows, LongConsumer count) {
        context.requireNotHidden(table.name());
        shieldFromDirtyReads();
        String sql = "(" + positionQuery(", NULL".repeat(expressions.size())) + ") UNION ALL (SELECT NULL"
                + expressions.stream()
                        .map(expression -> ", " + expression + " AS _coldgate_value")
                        .collect(joining())
                + " FROM " + table.name().sql() + rest + ")" + counting + StatementContext.NO_LIMIT;
        PositionReader reader = new PositionReader();
        context.stream(encode(sql), row -> {
            if (row[0] == null) {
                rows.accept(Arrays.copyOfRange(row, 1, row.length));
            } else if (row[0][0] == COUNT_MARK) {
                count.accept(Long.parseLong(new String(row[0], 1, row[0].length - 1, US_ASCII)));
            } else {
                reader.add(row[0]);
            }
        });
        return view(reader.position());
    }

    /** The archived rows at a position: the guard's columns and then the unsettled tombstones, joined by commas. */
    public ArchiveView viewAt(String position) {
        if (position.length() > MAX_HURRIED_CHARS) {
            EventLoopBudget.requireTime();
        }
        PositionReader reader = new PositionReader();
        reader.add(position);
        return view(reader.position());
    }

    private ArchiveView view(Position position) {
        return archive.view(position.row()).without(position.recent()).without(context.superseded(table.id()));
    }

    private RawSql encode(String sql) {
        return context.dialect().encode(sql);
    }

    private final class PositionReader {
        private final RowIdSet.Builder recent = new RowIdSet.Builder();
        private GuardRow row = GuardRow.ABSENT;

        void add(byte[] packed) {
            add(new String(packed, US_ASCII));
        }

        void add(String packed) {
            String[] numbers = packed.split(",", -1);
            long[] values = new long[numbers.length];
            Arrays.setAll(values, i -> Long.parseLong(numbers[i]));
            row = archive.guardFor(GuardRow.of(values));
            for (int i = GuardRow.COLUMNS.size(); i < values.length; i++) {
                recent.add(values[i]);
            }
        }

        Position position() {
            return new Position(row, recent.build());
        }
    }
}
