package io.coldgate.execution.diagnostics;

import static java.util.Objects.requireNonNull;

import io.coldgate.execution.session.Backend;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scan.DiagnosticItem;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The values that a client's last statement left, and which of them the server still has. Coldgate's own queries run on the
 * same session and overwrite the server's. A value that is neither on the server nor copied here is lost, and reading it is
 * refused.
 */
public final class DiagnosticValues {
    private static final List<String> VERBS_WITHOUT_ROWS = List.of("SET ", "COMMIT ", "ROLLBACK ", "SAVEPOINT ");
    private static final String MARKER = "Coldgate holds these warnings";

    private final boolean mariaDb;
    private long rowCount;
    /** What {@code ROW_COUNT()} would say on the server. It starts at -1, since the gateway runs a query at login. */
    private long serverRowCount = -1;

    private @Nullable Long foundRows;
    private boolean foundRowsOnServer = true;
    private @Nullable DiagnosticConditions conditions = DiagnosticConditions.NONE;
    private boolean conditionsOnServer = true;

    /**
     * Whether the server holds a marker warning in place of the conditions. If a later statement clears the marker, it
     * would have cleared the conditions too.
     */
    private boolean marked;

    public DiagnosticValues(boolean mariaDb) {
        this.mariaDb = mariaDb;
    }

    /** A copy to go back to after the server's values have been overwritten. */
    public DiagnosticValues copyOffServer() {
        DiagnosticValues copy = new DiagnosticValues(mariaDb);
        copy.rowCount = rowCount;
        copy.foundRows = foundRows;
        copy.conditions = marked ? null : conditions;
        copy.overwritten();
        return copy;
    }

    /** Notes that queries of Coldgate's own have overwritten all of the server's values, or are about to. */
    public void overwritten() {
        serverRowCount = Long.MIN_VALUE;
        foundRowsOnServer = false;
        conditionsOnServer = false;
        loseMarker();
    }

    private void loseMarker() {
        conditions = marked ? null : conditions;
        marked = false;
    }

    /** Whether only the gateway has the conditions, so that it could not tell if a statement cleared them. */
    public boolean needsMarker() {
        return !conditionsOnServer && !marked && conditions != null && conditions.count() > 0;
    }

    /** Leaves the marker on the server, before a statement that may or may not clear the conditions. */
    public void mark(Backend session) {
        if (needsMarker()) {
            session.query(RawSql.of("SIGNAL SQLSTATE '01000' SET MESSAGE_TEXT = '" + MARKER + "'"))
                    .close();
            serverRowCount = 0;
            marked = true;
        }
    }

    public boolean isOnServer(DiagnosticItem item) {
        return switch (item) {
            case ROW_COUNT -> rowCount == serverRowCount;
            case FOUND_ROWS -> foundRowsOnServer;
            case CONDITIONS -> conditionsOnServer;
        };
    }

    public long rowCount() {
        return rowCount;
    }

    /** Call {@link #copy} first. */
    public long foundRows() {
        if (foundRows == null) {
            throw Refusal.FOUND_ROWS.of();
        }
        return foundRows;
    }

    /** Call {@link #copy} first. */
    public DiagnosticConditions conditions() {
        if (conditions == null) {
            throw Refusal.DIAGNOSTICS.of("the warnings", "they are no longer known");
        }
        return conditions;
    }

    /** Copies from the server those of these values that only it has. */
    public void copy(Set<DiagnosticItem> items, Backend session) {
        if (marked) {
            DiagnosticConditions held = conditions;
            conditions = null;
            conditionsOnServer = true;
            marked = false;
            copy(Set.of(DiagnosticItem.CONDITIONS), session);
            setConditions(conditions().isOnly(MARKER) ? requireNonNull(held) : conditions());
        }
        boolean copiesConditions =
                items.contains(DiagnosticItem.CONDITIONS) && conditions == null && conditionsOnServer;
        boolean copiesFoundRows = (copiesConditions || items.contains(DiagnosticItem.FOUND_ROWS))
                && foundRows == null
                && foundRowsOnServer;
        if (!copiesConditions && !copiesFoundRows) {
            return;
        }
        boolean conditionsStay = conditionsOnServer && mariaDb;
        // If a query fails, the server's values are gone all the same.
        overwritten();
        if (copiesConditions) {
            DiagnosticConditions.Copy copy = DiagnosticConditions.read(session);
            conditions = copy.conditions();
            foundRows = copiesFoundRows ? (Long) copy.foundRows() : foundRows;
        } else {
            foundRows = Long.parseLong(DiagnosticConditions.select(session, Stream.of(RawSql.of("FOUND_ROWS()")))
                    .get(0));
        }
        serverRowCount = -1;
        conditionsOnServer = conditionsStay;
    }

    /**
     * Copies the values that a query of Coldgate's own is about to overwrite.
     *
     * @param wanted the values that are still needed afterwards
     */
    public void beforeOwnQuery(RawSql sql, Set<DiagnosticItem> wanted, Backend session) {
        // Coldgate wrote this text itself, so its keywords are in upper case.
        boolean keepsFoundRows = VERBS_WITHOUT_ROWS.stream().anyMatch(sql.chars()::startsWith)
                && !sql.chars().contains("SELECT");
        boolean keepsConditions = mariaDb
                && (keepsFoundRows
                        || (sql.chars().startsWith("SELECT ") && !sql.chars().contains("FROM")));
        if (!keepsConditions && wanted.contains(DiagnosticItem.CONDITIONS)) {
            copy(Set.of(DiagnosticItem.CONDITIONS), session);
        }
        if (!keepsFoundRows && wanted.contains(DiagnosticItem.FOUND_ROWS)) {
            copy(Set.of(DiagnosticItem.FOUND_ROWS), session);
        }
        foundRowsOnServer &= keepsFoundRows;
        if (!keepsConditions) {
            loseMarker();
        }
        // Clearing an empty list changes nothing.
        conditionsOnServer &= keepsConditions || DiagnosticConditions.NONE.equals(conditions);
    }

    public void afterOwnQuery(CommandOutcome outcome) {
        serverRowCount = outcome.rowCount();
        conditionsOnServer &= !outcome.raisedConditions();
        if (outcome.raisedConditions()) {
            loseMarker();
        }
    }

    public void afterOwnPrepare(int warnings) {
        conditionsOnServer &= warnings == 0;
    }

    /** Takes as the conditions those that the server raises when it parses the statement, such as for deprecated syntax. */
    public void takeWarningsOfParsing(RawSql sql, Backend session) {
        overwritten();
        session.describe(sql);
        conditions = DiagnosticConditions.read(session).conditions();
    }

    /** The server has run the client's statement. */
    public void ran(DiagnosticEffects effects, CommandOutcome outcome) {
        if (!effects.keepsRowCount() || outcome.raisedConditions()) {
            rowCount = effects.keepsRowCount() ? -1 : outcome.rowCount();
            serverRowCount = rowCount;
        }
        if (effects.foundRows() != DiagnosticEffects.OnFoundRows.KEEPS) {
            foundRowsOnServer |= !outcome.failed()
                    && (effects.foundRows() == DiagnosticEffects.OnFoundRows.SETS
                            || (effects.foundRows() == DiagnosticEffects.OnFoundRows.SETS_WITH_ROWS
                                    && outcome.returnedRows()));
            // A query that fails leaves the earlier count.
            foundRows =
                    outcome.failed() && effects.foundRows() == DiagnosticEffects.OnFoundRows.SETS ? foundRows : null;
        }
        if (effects.conditions() == DiagnosticEffects.OnConditions.CLEARS || outcome.raisedConditions()) {
            conditions = outcome.raisedConditions() ? null : DiagnosticConditions.NONE;
            conditionsOnServer = true;
            marked = false;
        } else if (effects.conditions() == DiagnosticEffects.OnConditions.MAY_CLEAR
                && !marked
                && !DiagnosticConditions.NONE.equals(conditions)) {
            conditions = null;
        }
    }

    /** The gateway has ended the client's statement itself. */
    public void answered(DiagnosticEffects effects, CommandOutcome outcome) {
        ran(effects, outcome);
        overwritten();
    }

    /** The client gets an error that the server did not give for its statement. */
    public void refused(SqlError error) {
        rowCount = -1;
        setConditions(DiagnosticConditions.NONE.plusError(error));
    }

    public void setRowCount(long rows) {
        rowCount = rows;
    }

    public void setFoundRows(long rows) {
        foundRows = rows;
        foundRowsOnServer = false;
    }

    public void setConditions(DiagnosticConditions raised) {
        conditions = raised;
        marked = false;
        conditionsOnServer = false;
    }

    /** {@link DiagnosticsRestorer} has put these back. */
    void restored(Set<DiagnosticItem> items) {
        serverRowCount = items.contains(DiagnosticItem.ROW_COUNT) ? rowCount : serverRowCount;
        foundRowsOnServer = items.contains(DiagnosticItem.FOUND_ROWS);
        conditionsOnServer = items.contains(DiagnosticItem.CONDITIONS);
    }
}
