package io.coldgate.execution.read;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.stream.Collectors.joining;

import io.coldgate.archive.catalog.ArchiveView;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.CatalogTables;
import io.coldgate.archive.catalog.GuardRow;
import io.coldgate.archive.rowid.RowIdSet;
import io.coldgate.core.concurrent.EventLoopBudget;
import io.coldgate.core.table.Column;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.plan.session.SessionState;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.RawSql;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Reads a table's guard row and newest tombstones on the client's own session, where they show which rows that
 * session's snapshot lacks.
 */
public final class GuardReader {
    private static final int NOT_LOCKED = 1100;
    private static final int MAX_HURRIED_TOMBSTONES = 64;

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
        shieldFromDirtyReads();
        String sql = "(" + positionQuery(", NULL".repeat(expressions.size())) + ") UNION ALL (SELECT NULL"
                + expressions.stream()
                        .map(expression -> ", " + expression + " AS _coldgate_value")
                        .collect(joining())
                + " FROM " + table.name().sql() + rest + ")" + StatementContext.NO_LIMIT;
        PositionReader reader = new PositionReader();
        context.stream(encode(sql), row -> {
            if (row[0] == null) {
                rows.accept(Arrays.copyOfRange(row, 1, row.length));
            } else {
                reader.add(row[0]);
            }
        });
        return view(reader.position());
    }

    /**
     * Makes the query for {@link #readIfNoneHot} from a WHERE clause.
     *
     * @param columns named so that the server checks their grants
     */
    public Function<String, RawSql> anyHotQuery(List<Column> columns) {
        StringJoiner exists = new StringJoiner(
                ", ", ", EXISTS (SELECT ", " FROM " + table.name().sql());
        columns.forEach(column -> exists.add(column.sql()));
        RawSql start = encode(positionItem() + exists);
        RawSql end = encode(")" + positionSource() + StatementContext.NO_LIMIT);
        Dialect dialect = context.dialect();
        return where -> start.concat(dialect.encode(where)).concat(end);
    }

    /**
     * As {@link #readHot} where no hot row matches, in half of the server's time. Null if one does.
     *
     * @return the position as text, which is equal for equal positions
     */
    public @Nullable List<String> readIfNoneHot(RawSql query) {
        shieldFromDirtyReads();
        List<byte[][]> rows = context.rows(query);
        List<String> position = new ArrayList<>();
        rows.forEach(row -> position.add(new String(row[0], US_ASCII)));
        return rows.isEmpty() || rows.get(0)[1][0] != '0' ? null : position;
    }

    /** The archived rows at a position that {@link #readIfNoneHot} has given. */
    public ArchiveView viewAt(List<String> position) {
        if (position.size() > MAX_HURRIED_TOMBSTONES) {
            EventLoopBudget.requireTime();
        }
        PositionReader reader = new PositionReader();
        position.forEach(reader::add);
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
            if (values.length > GuardRow.COLUMNS.size()) {
                recent.add(values[values.length - 1]);
            }
        }

        Position position() {
            return new Position(row, recent.build());
        }
    }
}
