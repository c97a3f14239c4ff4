package io.coldgate.planner.read;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.stream.Collectors.joining;

import io.coldgate.planner.route.Archive;
import io.coldgate.planner.session.Completion;
import io.coldgate.planner.session.Execution;
import io.coldgate.planner.session.SessionState;
import io.coldgate.storage.catalog.CatalogTables;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;

/** Reads a table's guard row on the client's own session, where it shows which rows that session's snapshot lacks. */
public final class Guard {
    private final Execution execution;
    private final Archive archive;

    /**
     * What the guard row says.
     *
     * @param purging whether a purge has begun and not ended */
    public record Position(long purgedTo, boolean purging) {}

    public Guard(Execution execution, Archive archive) {
        this.execution = execution;
        this.archive = archive;
    }

    /** A subquery. A snapshot from before the table was registered has no guard row, and no purged row either. */
    public String purgedTo() {
        return "COALESCE((SELECT purged_to" + from() + "), 0)";
    }

    private String from() {
        return " FROM " + archive.table().catalog(CatalogTables.GUARD) + " WHERE table_id = "
                + archive.table().id();
    }

    public Position position() {
        List<byte[][]> rows =
                execution.rows(execution.dialect().toRaw("SELECT purged_to, purging" + from() + " LIMIT 1"));
        return rows.isEmpty()
                ? new Position(0, false)
                : new Position(number(rows.get(0)[0]), number(rows.get(0)[1]) != 0);
    }

    /**
     * READ UNCOMMITTED has no snapshot, and could see half a purge batch. A lone statement is raised to READ COMMITTED.
     * A transaction's level cannot change, so it shares the guard, which holds off the purge until it ends.
     */
    public void shieldFromDirtyReads() {
        if (!execution.maybeUncommitted()) {
            return;
        }
        // The answer to this also tells whether a transaction is open.
        execution.rows(execution.dialect().toRaw("SELECT 1" + from() + " LIMIT 1 LOCK IN SHARE MODE"));
        if ((execution.backend().status() & Completion.IN_TRANSACTION) == 0) {
            execution.set(
                    SessionState.isolationVariable(execution.dialect().version()),
                    "'READ-COMMITTED'",
                    "'" + execution.state().isolation() + "'");
        }
    }

    /**
     * Reads hot rows and the guard in one statement, so that the two belong together at any isolation level.
     *
     * @param rest what follows the table's name in the query for hot rows
     * @return how far the purge had come in that statement's snapshot
     */
    public long readHot(List<String> expressions, String rest, Consumer<byte[][]> rows) {
        shieldFromDirtyReads();
        String sql = "(SELECT " + purgedTo() + ", NULL".repeat(expressions.size()) + ") UNION ALL (SELECT NULL"
                + expressions.stream()
                        .map(expression -> ", " + expression + " AS _coldgate_value")
                        .collect(joining())
                + " FROM " + archive.name().sql() + rest + ")" + Execution.NO_LIMIT;
        long[] purgedTo = {-1};
        execution.stream(execution.dialect().toRaw(sql), row -> {
            if (row[0] == null) {
                rows.accept(Arrays.copyOfRange(row, 1, row.length));
            } else {
                purgedTo[0] = number(row[0]);
            }
        });
        return purgedTo[0];
    }

    private static long number(byte[] text) {
        return Long.parseLong(new String(text, US_ASCII));
    }
}
