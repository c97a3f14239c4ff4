package io.coldgate.archive.dependents;

import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.TableName;
import io.coldgate.sql.stored.ProgramSummary;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A view, routine, trigger or event. It is not a record, so that it can keep the summary of its body. */
public final class StoredProgram {
    /** The kinds of stored SQL. */
    public enum Kind {
        VIEW,
        FUNCTION,
        PROCEDURE,
        TRIGGER,
        EVENT
    }

    private final Kind kind;
    private final TableName name;
    private final String body;
    private final @Nullable TableName table;
    private final @Nullable String event;
    private volatile @Nullable ProgramSummary summary;

    public StoredProgram(Kind kind, TableName name, String body, @Nullable TableName table, @Nullable String event) {
        this.kind = kind;
        this.name = name;
        this.body = body;
        this.table = table;
        this.event = event;
    }

    public Kind kind() {
        return kind;
    }

    public TableName name() {
        return name;
    }

    /** Empty if the account may not read it. */
    public String body() {
        return body;
    }

    /** The table that a trigger is on. */
    public @Nullable TableName table() {
        return table;
    }

    /** INSERT, UPDATE or DELETE for a trigger. */
    public @Nullable String event() {
        return event;
    }

    private ProgramSummary summary() {
        ProgramSummary known = summary;
        if (known == null) {
            known = new ProgramSummary(body);
            summary = known;
        }
        return known;
    }

    /** Whether the body may name the object. It errs towards yes: the name counts in strings and unknown syntax too. */
    public boolean mentions(TableName other) {
        if (kind == Kind.VIEW) {
            return summary().viewMayUse(other);
        }
        return summary().mayName(other.name())
                && (name.schema().equalsIgnoreCase(other.schema()) || summary().mayName(other.schema()));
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
        return kind != Kind.VIEW && summary().mayBuildSql();
    }

    /** Whether it may run a statement that fires the triggers for INSERT, UPDATE or DELETE. */
    public boolean mayWrite(String triggerEvent) {
        return summary().mayWrite(triggerEvent);
    }

    /** Whether a trigger may set a column of the new row: by SET, by INTO, or as a procedure's argument. */
    public boolean sets(String column) {
        return summary().maySetNew(column);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof StoredProgram that
                && kind == that.kind
                && name.equals(that.name)
                && body.equals(that.body)
                && Objects.equals(table, that.table)
                && Objects.equals(event, that.event);
    }

    @Override
    public int hashCode() {
        return Objects.hash(kind, name, body);
    }

    @Override
    public String toString() {
        return kind.name().toLowerCase(Locale.ROOT) + " " + name;
    }
}
