package io.coldgate.execution.route;

import io.coldgate.archive.scan.ScanStats;
import io.coldgate.core.mysql.ServerVersion;
import io.coldgate.execution.catalog.CatalogCache;
import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.diagnostics.DiagnosticsArea;
import io.coldgate.execution.session.Backend;
import io.coldgate.execution.session.Completion;
import io.coldgate.execution.session.SessionStateReader;
import io.coldgate.execution.session.TemporaryTables;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.execution.write.WriteExecutor;
import io.coldgate.plan.session.SessionState;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.scan.StatementSummary;
import java.util.Collections;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What the gateway knows of one session without asking it. It never parses a SET: a statement that could have changed
 * something makes it forget, and the server is asked when the answer is next needed.
 */
public final class SessionTracker {
    private static final Set<String> KEEPS_STATE = Keywords.of("SELECT BEGIN START COMMIT ROLLBACK SHOW");
    private static final Set<String> WRITES = Keywords.of("INSERT UPDATE DELETE REPLACE");
    private static final Set<String> DEFINES = Keywords.of("CREATE ALTER DROP RENAME");
    private static final Set<String> CHANGES_DIALECT = Keywords.of("SET CALL EXECUTE");
    private static final Set<String> DEFINITIONS =
            Keywords.of("VIEW TRIGGER FUNCTION PROCEDURE EVENT REFERENCES FOREIGN RENAME");

    private final ServerVersion version;
    private final CatalogCache catalogCache;
    private final SessionPlanCache planCache = new SessionPlanCache();
    private final DiagnosticsArea diagnostics;
    private final TemporaryTables temporaryTables = new TemporaryTables();
    private @Nullable SessionState state;
    private @Nullable Dialect dialect;
    private @Nullable String schema;
    private boolean schemaKnown;
    private boolean maybeUncommitted;
    private boolean maybeForcedId;
    private boolean maybeLowered;
    private boolean maybeLockedTables;
    private boolean wasInTransaction;
    private Map<Long, Long> epochsBeforeTransaction;

    private final Set<ArchiveHandle> written = new HashSet<>();
    private final Set<Long> thawedTableIds = new HashSet<>();
    private @Nullable ScanStats probeCost;
    private LastStatementStatus last = LastStatementStatus.RELAYED;

    SessionTracker(ServerVersion version, CatalogCache catalogCache) {
        this.version = version;
        this.catalogCache = catalogCache;
        this.epochsBeforeTransaction = catalogCache.published().epochs();
        this.diagnostics = new DiagnosticsArea(version.mariaDb());
    }

    /** @param name one char for each byte; its character set is not known yet, so only an ASCII one is kept */
    void schemaChosen(@Nullable String name) {
        state = null;
        schema = name;
        schemaKnown = name != null && Dialect.isAscii(name);
    }

    boolean schemaKnown() {
        return schemaKnown;
    }

    @Nullable
    String schema() {
        return schemaKnown ? schema : null;
    }

    boolean dialectKnown() {
        return dialect != null;
    }

    /** The session's dialect, or else the likeliest. The status flags always tell how backslashes are read. */
    Dialect dialect(int status) {
        return dialect != null
                ? dialect
                : new Dialect(version, "utf8mb4", false, (status & Completion.NO_BACKSLASH_ESCAPES) == 0);
    }

    /** Null if the server would have to be asked. */
    @Nullable
    SessionState knownState() {
        return state;
    }

    SessionPlanCache planCache() {
        return planCache;
    }

    public SessionState state(Backend backend) {
        if (state == null) {
            state = SessionStateReader.read(backend, version);
            dialect = state.dialect();
            schema = state.schema();
            schemaKnown = true;
            maybeUncommitted |= state.isolation().equals("READ-UNCOMMITTED");
        }
        return state;
    }

    /** Whether {@code SET insert_id} may have chosen the next AUTO_INCREMENT value. */
    boolean maybeForcedId() {
        return maybeForcedId;
    }

    public boolean maybeUncommitted() {
        return maybeUncommitted;
    }

    /** Whether {@code SET TRANSACTION} may have given a transaction another level than the session's. */
    boolean maybeLowered() {
        return maybeLowered;
    }

    /** Takes note of a LOCK TABLES that has locked an archived table. */
    void lockedTables() {
        maybeLockedTables = true;
    }

    /** Whether such a lock may still be in force. */
    boolean maybeLockedTables() {
        return maybeLockedTables;
    }

    TemporaryTables temporaryTables() {
        return temporaryTables;
    }

    DiagnosticsArea diagnostics() {
        return diagnostics;
    }

    /** The tables' epochs, by id, at some time when the session had no transaction yet. */
    Map<Long, Long> epochsBeforeTransaction() {
        return epochsBeforeTransaction;
    }

    /** The archived tables that the open transaction may have changed. */
    Set<ArchiveHandle> written() {
        return written;
    }

    /** Follows {@link #ran}. */
    void wrote(WriteExecutor.CompletedWrite outcome, int status) {

        if ((status & Completion.IN_TRANSACTION) != 0) {
            written.addAll(outcome.archives());
            outcome.archives()
                    .forEach(archive -> thawedTableIds.add(archive.table().id()));
        }
    }

    /** Whether the open transaction has taken the write path for the table. */
    boolean mayHaveThawed(ArchiveHandle archive) {
        return !thawedTableIds.isEmpty()
                && thawedTableIds.contains(archive.table().id());
    }

    LastStatementStatus last() {
        return last;
    }

    /** Counts what a check for hot rows has read as part of the current command, until this is called with null. */
    void setProbeCost(@Nullable ScanStats cost) {
        probeCost = cost;
    }

    void setLast(LastStatementStatus statement) {
        last = probeCost == null ? statement : statement.after(probeCost);
    }

    /**
     * Takes note of a statement that MySQL has run, or has tried to.
     *
     * @param succeeded false if that is not known
     * @param keepsSession whether its plan has shown that it runs no trigger or stored function
     */
    void ran(StatementSummary statement, CatalogSnapshot catalog, int status, boolean succeeded, boolean keepsSession) {
        maybeForcedId |= statement.mayForceId();
        boolean several = statement.rest() >= 0;
        String verb = statement.verb();
        boolean inTransaction = (status & Completion.IN_TRANSACTION) != 0;
        // After either of these, the next transaction has the session's isolation level, which a variable shows.
        boolean setsSession = !several && !inTransaction && statement.has("ISOLATION") && statement.has("SESSION");
        boolean ends =
                !several && wasInTransaction && !inTransaction && (verb.equals("COMMIT") || verb.equals("ROLLBACK"));
        maybeLowered = !(setsSession && verb.equals("SET"))
                && !ends
                && (maybeLowered || statement.has("ISOLATION") || statement.setsIsolation());
        maybeLockedTables &= !verb.equals("UNLOCK");
        wasInTransaction = inTransaction;

        if (!inTransaction) {
            written.clear();
            thawedTableIds.clear();
        }
        // An error carries no status, so without autocommit a failed statement may have begun a transaction unseen.
        if (!inTransaction && (succeeded || (status & Completion.AUTOCOMMIT) != 0)) {
            epochsBeforeTransaction = catalogCache.published().epochs();
        }
        // A write can change the session only through a trigger or a function.
        boolean plainWrite = WRITES.contains(verb) && !catalog.archived().isEmpty() && !catalog.hasTriggers();
        boolean callsFunction = !statement.calls().isEmpty()
                && statement.calls().stream().anyMatch(call -> catalog.isStoredFunction(call.name()));
        // Before any table is archived, the gateway does not know the server's triggers.
        if (statement.has("TEMPORARY")
                || statement.has("EXECUTE")
                || verb.equals("CALL")
                || several
                || callsFunction
                || (WRITES.contains(verb) && !plainWrite && !keepsSession)) {
            temporaryTables.mayHaveBeenCreated();
        } else if (statement.has("RENAME")) {
            temporaryTables.mayHaveBeenRenamed();
        }
        if (several || !(KEEPS_STATE.contains(verb) || plainWrite || keepsSession) || callsFunction) {
            state = null;
        }
        if (several || CHANGES_DIALECT.contains(verb)) {
            dialect = null;
            // No variable shows the level that SET TRANSACTION gave one transaction, or that an open one began with.

            maybeUncommitted = statement.mayLowerIsolation()
                    || ((statement.has("ISOLATION") || statement.setsIsolation()) && inTransaction)
                    || (maybeUncommitted && !setsSession);
        }
        if (verb.equals("USE") || (several && statement.has("USE")) || statement.dropsSchema()) {
            schemaKnown = false;
        }

        if ((several || DEFINES.contains(verb))
                && !Collections.disjoint(statement.words(), DEFINITIONS)
                && !catalog.archived().isEmpty()) {
            catalogCache.objectsChanged();
        }
    }
}
