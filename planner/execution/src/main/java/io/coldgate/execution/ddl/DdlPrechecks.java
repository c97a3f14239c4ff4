package io.coldgate.execution.ddl;

import io.coldgate.archive.catalog.CatalogTables;
import io.coldgate.archive.catalog.DdlIntent;
import io.coldgate.core.mysql.Server;
import io.coldgate.core.table.LiveTable;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.RawSql;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Asks the client's session, with statements that change nothing, whether it could run some DDL at all. */
final class DdlPrechecks {
    private static final int SYNTAX_ERROR = 1064;
    private static final int NOT_LOCKED = 1100;
    private static final Set<Integer> NO_SUCH_COLUMN_OR_TABLE = Set.of(1090, 1091, 1146);

    private final Server server;
    private final StatementContext context;

    DdlPrechecks(Server server, StatementContext context) {
        this.server = server;
        this.context = context;
    }

    /** Whether a temporary table has the archived table's name in this session. */
    boolean isHidden(ArchiveHandle archive) {
        return context.isTemporary(archive.name());
    }

    void requireSyntax(RawSql typed) {
        try {
            context.describe(typed);
        } catch (SqlError e) {
            if (e.fatal() || e.code() == SYNTAX_ERROR) {
                throw e;
            }
        }
    }

    /** The session would hold the guard, which the change must take. */
    void requireUnlocked(ArchiveHandle archive) {
        if (hasLockedTables(archive)) {
            throw Refusal.SCHEMA_CHANGE.of(archive.name(), "the session has locked tables; run UNLOCK TABLES first");
        }
    }

    /** LOCK TABLES never includes this table of the archive's catalog, so the session can then not read it. */
    boolean hasLockedTables(ArchiveHandle archive) {
        SqlError error = attemptFails(context.dialect()
                .encode("SELECT 1 FROM " + archive.table().catalog(CatalogTables.TABLES) + " LIMIT 0"));
        return error != null && error.code() == NOT_LOCKED;
    }

    /**
     * An account that may not make a change must not hold up the table or learn of its rows. This fails either way, after
     * the server has checked the privilege and, as for any DDL, committed the session's transaction.
     */
    void requireAlter(ArchiveHandle archive) {
        SqlError error = attemptFails(
                naming("ALTER TABLE ", archive, " DROP COLUMN " + CatalogTables.PREFIX + DdlIntent.newId()));
        if (error != null && !NO_SUCH_COLUMN_OR_TABLE.contains(error.code())) {
            throw error;
        }
    }

    /** As {@link #requireAlter}. A table is not a view, so nothing is dropped. */
    void requireDrop(ArchiveHandle archive) {
        boolean view = server.call(db -> LiveTable.read(db, archive.name()))
                .filter(live -> live.kind().equals("VIEW"))
                .isPresent();
        SqlError error = view ? null : attemptFails(naming("DROP VIEW ", archive, ""));
        if (error != null && error.denied()) {
            throw error;
        }
    }

    private @Nullable SqlError attemptFails(RawSql sql) {
        try {
            context.backend().query(sql).close();
            return null;
        } catch (SqlError e) {
            if (e.fatal()) {
                throw e;
            }
            return e;
        }
    }

    private RawSql naming(String before, ArchiveHandle archive, String after) {
        return context.dialect().encode(before + archive.name().sql() + after);
    }
}
