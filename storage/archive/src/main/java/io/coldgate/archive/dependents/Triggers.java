package io.coldgate.archive.dependents;

import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.RowInserts;
import io.coldgate.core.table.TableName;
import io.coldgate.sql.stored.TriggerGuard;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;

/** Keeps triggers from firing when a row only changes tier. */
public final class Triggers {
    private Triggers() {}

    /** The table's triggers for INSERT or DELETE that would act on a moving row. */
    public static List<TableName> unguarded(DbConnection db, TableName table, String event) {
        return db
                .list(
                        "SELECT TRIGGER_NAME, ACTION_STATEMENT FROM information_schema.TRIGGERS WHERE EVENT_OBJECT_SCHEMA = ? AND EVENT_OBJECT_TABLE = ? AND EVENT_MANIPULATION = ?",
                        row -> Map.entry(row.getString(1), Objects.requireNonNullElse(row.getString(2), "")),
                        table.schema(),
                        table.name(),
                        event)
                .stream()
                .filter(trigger -> !keepsCopy(trigger.getKey()) && !isGuarded(trigger.getValue()))
                .map(trigger -> new TableName(table.schema(), trigger.getKey()))
                .toList();
    }

    /** As {@link #unguarded}, with one trigger for each of the schema's tables that has any. */
    public static Map<TableName, TableName> firstUnguardedOfEach(DbConnection db, String schema, String event) {
        return db
                .list(
                        "SELECT EVENT_OBJECT_TABLE, TRIGGER_NAME, ACTION_STATEMENT FROM information_schema.TRIGGERS WHERE EVENT_OBJECT_SCHEMA = ? AND EVENT_MANIPULATION = ?",
                        row -> List.of(
                                row.getString(1), row.getString(2), Objects.requireNonNullElse(row.getString(3), "")),
                        schema,
                        event)
                .stream()
                .filter(trigger -> !keepsCopy(trigger.get(1)) && !isGuarded(trigger.get(2)))
                .collect(Collectors.toMap(
                        trigger -> new TableName(schema, trigger.get(0)),
                        trigger -> new TableName(schema, trigger.get(1)),
                        (first, later) -> first));
    }

    /** All of the table's triggers for an event. */
    public static List<String> all(DbConnection db, TableName table, String event) {
        return db.strings(
                "SELECT TRIGGER_NAME FROM information_schema.TRIGGERS WHERE EVENT_OBJECT_SCHEMA = ? AND EVENT_OBJECT_TABLE = ? AND EVENT_MANIPULATION = ?",
                table.schema(),
                table.name(),
                event);
    }

    /** Whether pt-online-schema-change keeps its copy of a table up to date by this trigger, which must see rows move. */
    public static boolean keepsCopy(String name) {
        return name.startsWith("pt_osc_");
    }

    public static String remedy(TableName trigger) {
        return "drop trigger " + trigger + ", or put its whole body inside IF " + RowInserts.MOVING
                + " IS NULL THEN ... END IF";
    }

    static boolean isGuarded(String body) {
        return TriggerGuard.isGuarded(body, RowInserts.MOVING);
    }
}
