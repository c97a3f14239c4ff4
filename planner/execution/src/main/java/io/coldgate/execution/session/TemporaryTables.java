package io.coldgate.execution.session;

import io.coldgate.core.table.TableName;
import io.coldgate.sql.error.Refusal;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Keeps a session's temporary table from being taken for the archived table of the same name, which it hides. Such a table
 * can be older than the archive, or come from a rename or a stored program. Its grants say nothing of the archived rows.
 */
public final class TemporaryTables {
    private final Set<TableName> notHidden = new HashSet<>();
    private boolean possible;

    /** The session has run a statement that may have made one. */
    public void mayHaveBeenCreated() {
        possible = true;
        notHidden.clear();
    }

    public void mayHaveBeenRenamed() {
        notHidden.clear();
    }

    /** False if only the server can tell. */
    public boolean areKnownNotToHide(TableName table) {
        return !possible || notHidden.contains(table);
    }

    void requireNotToHide(TableName table, Predicate<TableName> isTemporary) {
        if (!areKnownNotToHide(table)) {
            if (isTemporary.test(table)) {
                throw Refusal.SESSION_SETTING.of("a temporary table that hides " + table + "; rename or drop that");
            }
            notHidden.add(table);
        }
    }
}
