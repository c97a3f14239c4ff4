package io.coldgate.archive.dependents;

import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.mysql.Sql;
import io.coldgate.core.table.TableName;
import io.coldgate.sql.stored.BodySearch;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A view, routine, trigger or event.
 *
 * @param body empty if the account may not read it
 * @param table the table that a trigger is on
 * @param event INSERT, UPDATE or DELETE for a trigger
 */
public record StoredProgram(
        Kind kind,
        TableName name,
        String body,
        @Nullable TableName table,
        @Nullable String event) {
    /** The kinds of stored SQL. */
    public enum Kind {
        VIEW,
        FUNCTION,
        PROCEDURE,
        TRIGGER,
        EVENT
    }

    /** Whether the body may name the object. It errs towards yes: the word counts in strings and comments too. */
    public boolean mentions(TableName other) {
        if (kind == Kind.VIEW) {
            // The server stores a view with every table qualified; a function of the view's own schema may not be.
            String text = body.toLowerCase(Locale.ROOT);
            TableName wanted = other.lowerCase();
            return text.contains(wanted.sql()) || text.contains(Sql.name(wanted.name()) + "(");
        }
        return hasWord(other.name()) && (name.schema().equalsIgnoreCase(other.schema()) || hasWord(other.schema()));
    }

    /** False for a trigger or event, which the server runs unasked. */
    public boolean usedByName() {
        return kind != Kind.TRIGGER && kind != Kind.EVENT;
    }

    /** For a view or routine: whether the server still has it as it was read. */
    public boolean unchanged(DbConnection db) {
        String query = kind == Kind.VIEW
                ? "SELECT COALESCE(VIEW_DEFINITION, '') FROM information_schema.VIEWS WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ?"
                : "SELECT COALESCE(ROUTINE_DEFINITION, '') FROM information_schema.ROUTINES WHERE ROUTINE_SCHEMA = ? AND ROUTINE_NAME = ?";
        return db.strings(query, name.schema(), name.name()).contains(body);
    }

    /** Whether it builds statements at run time, so that its body does not show what it reads. */
    public boolean dynamic() {
        return kind != Kind.VIEW && (hasWord("PREPARE") || hasWord("EXECUTE"));
    }

    public boolean hasWord(String word) {
        return BodySearch.hasWord(body, word);
    }

    @Override
    public String toString() {
        return kind.name().toLowerCase(Locale.ROOT) + " " + name;
    }

    /** Whether a trigger may set a column of the new row: by SET, by INTO, or as a procedure's argument. */
    public boolean sets(String column) {
        return BodySearch.setsNew(body, column);
    }
}
