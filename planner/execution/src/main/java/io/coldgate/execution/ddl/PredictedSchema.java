package io.coldgate.execution.ddl;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.coldgate.archive.catalog.DdlIntent;
import io.coldgate.archive.schema.ArchivedRowChecks;
import io.coldgate.archive.schema.GeneratedColumns;
import io.coldgate.archive.schema.InitialValues;
import io.coldgate.archive.schema.LayoutChange;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.mysql.Sql;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.table.TableName;
import io.coldgate.core.value.Charsets;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.TypeConversion;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.plan.ddl.ColumnSpec;
import io.coldgate.plan.ddl.DefaultCollations;
import io.coldgate.plan.ddl.PredictedType;
import io.coldgate.plan.ddl.TableAlteration;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.ColumnRef;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The table as a {@link TableAlteration} is expected to leave it, and whether its archived rows can go along. The catalog
 * follows the table that the server really makes, and checks again wherever that is narrower than expected.
 */
public final class PredictedSchema {
    /** The settings of the client's session that change what a definition means. */
    public record Session(
            boolean realIsFloat, boolean implicitTimestamps, boolean checksForeignKeys, boolean rejectsZeroDates) {}

    /**
     * A column afterwards.
     *
     * @param origin null for a new one
     */
    private record Expected(
            @Nullable Column origin,
            String name,
            ColumnType type,
            boolean nullable,
            @Nullable ColumnSpec definition) {
        boolean comparesAlike() {
            return origin == null || new TypeConversion(origin.type(), type).comparesAlike();
        }

        boolean continues(String was) {
            return origin != null && origin.name().equalsIgnoreCase(was);
        }
    }

    private final DbConnection db;
    private final TableAlteration alteration;
    private final TableLayout layout;
    private final LiveTable live;
    private final Session session;
    private final DefaultCollations defaults;
    private final List<Expected> expected = new ArrayList<>();

    /** Throws if the statement could not be followed whatever the rows are. */
    public PredictedSchema(
            DbConnection db, TableAlteration alteration, TableLayout layout, LiveTable live, Session session) {
        this.db = db;
        this.alteration = alteration;
        this.layout = layout;
        this.live = live;
        this.session = session;
        this.defaults = new DefaultCollations(new ServerCollations(db, layout.name()));
        defaults.setTable(alteration.charset, alteration.collation);
        for (Column column : layout.columns()) {
            if (!has(alteration.droppedColumns, column.name())) {
                expected.add(alteration.columns.stream()
                        .filter(clause -> column.name().equalsIgnoreCase(clause.was()))
                        .reduce((earlier, later) -> later.definition() != null ? later : earlier)
                        .map(clause -> expect(column, clause))
                        .orElseGet(() -> new Expected(
                                column, column.name(), converted(column.type(), true), column.nullable(), null)));
            }
        }
        for (TableAlteration.ColumnClause clause : alteration.columns) {
            if (clause.was() == null && !(clause.ifAbsent() && named(clause.name()) != null)) {
                expected.add(expect(null, clause));
                if (has(alteration.newDefaults, clause.name())
                        || alteration.columns.stream()
                                .anyMatch(other -> clause.name().equalsIgnoreCase(other.was())
                                        && layout.column(clause.name()) == null)) {
                    throw Refusal.SCHEMA_CHANGE.of(
                            layout.name(),
                            "it both adds and changes " + Sql.name(clause.name()) + "; use two statements");
                }
            }
        }
    }

    /** Whether the statement is right whatever the archive holds, and changes nothing that the catalog knows. */
    public static boolean isPlain(TableAlteration alteration, LiveTable live) {
        if (alteration.obstacle != null) {
            throw needsRestore(live.name(), alteration.obstacle);
        }
        // Writes go by unique keys, and by the defaults of their columns.
        boolean keys = live.uniqueKeys().stream()
                .anyMatch(key -> has(alteration.droppedKeys, key.name())
                        || key.columns().stream().anyMatch(part -> has(alteration.newDefaults, part)));
        return !keys
                && !changesColumns(alteration)
                && alteration.uniqueKeys.isEmpty()
                && alteration.foreignKeys.isEmpty()
                && alteration.checks.isEmpty()
                && alteration.counter() == null
                && alteration.newName().equals(alteration.table());
    }

    private static boolean changesColumns(TableAlteration alteration) {
        return !alteration.columns.isEmpty() || !alteration.droppedColumns.isEmpty() || alteration.converts;
    }

    public static SqlError needsRestore(TableName table, String cause) {
        return Refusal.SCHEMA_CHANGE.of(table, cause + "; run `coldgate restore " + table + "` first");
    }

    private SqlError refusal(String cause) {
        return needsRestore(layout.name(), cause);
    }

    private Expected expect(@Nullable Column origin, TableAlteration.ColumnClause clause) {
        ColumnSpec definition = clause.definition();
        if (definition == null) {
            return new Expected(
                    origin, clause.name(), converted(requireNonNull(origin).type(), true), origin.nullable(), null);
        }
        ColumnType type = definition
                .type(defaults, session.realIsFloat())
                .orElseThrow(() -> refusal("the type of " + Sql.name(clause.name()) + " cannot be archived"));
        boolean inPrimaryKey = definition.primary()
                || (origin != null
                        && !has(alteration.droppedKeys, "PRIMARY")
                        && live.uniqueKeys().stream()
                                .anyMatch(key -> key.name().equals("PRIMARY")
                                        && key.columns().contains(origin.name())));
        boolean nullable = !inPrimaryKey
                && definition.nullable(type.family() != TypeFamily.TIMESTAMP || !session.implicitTimestamps());
        return new Expected(origin, clause.name(), converted(type, false), nullable, definition);
    }

    /** CONVERT TO makes a TEXT type that the statement does not name as large as it takes to hold as many characters. */
    private ColumnType converted(ColumnType type, boolean grows) {
        if (!alteration.converts || !type.family().hasCollation()) {
            return type;
        }
        String collation = defaults.collation(null, null, false);
        if (collation.equals("binary")) {
            throw refusal("archived text cannot be converted to binary strings");
        }
        String declared =
                grows && type.family() == TypeFamily.TEXT && type.declared().endsWith("text")
                        ? PredictedType.sized(
                                "text",
                                type.maxLength()
                                        / defaults.widestCharacter(type.charset())
                                        * defaults.widestCharacter(Charsets.ofCollation(collation)))
                        : type.declared();
        return ColumnType.parse(declared, collation).orElseThrow();
    }

    private static boolean has(List<String> names, String name) {
        return names.stream().anyMatch(name::equalsIgnoreCase);
    }

    private @Nullable Expected named(String name) {
        return expected.stream()
                .filter(next -> next.name().equalsIgnoreCase(name))
                .findFirst()
                .orElse(null);
    }

    private @Nullable Expected continuing(String was) {
        return expected.stream().filter(next -> next.continues(was)).findFirst().orElse(null);
    }

    public List<DdlIntent.Planned> columns() {
        return expected.stream()
                .map(next -> DdlIntent.Planned.of(
                        next.origin() == null ? 0 : next.origin().id(), next.name(), next.type(), next.nullable()))
                .toList();
    }

    /** Whether a name passes to another column, and yet the table could look afterwards as it does now. */
    public boolean mayNotShow() {
        boolean sameNames = expected.size() == layout.columns().size()
                && expected.stream().allMatch(next -> layout.column(next.name()) != null);
        return sameNames
                && expected.stream().anyMatch(next -> !next.continues(next.name()))
                && expected.stream()
                        .anyMatch(next -> next.origin() == null
                                || (next.definition() != null
                                        && next.definition().moved()));
    }

    public boolean readsClock() {
        return expected.stream()
                .anyMatch(next -> next.origin() == null && next.type().family().hasDate());
    }

    /**
     * Throws unless the archived rows can go along.
     *
     * @param hotRows whether MySQL has rows of its own to try a new column's value on
     * @return the conditions that no row may fail, over the table as it is now
     */
    public List<RawSql> check(ArchivedRowChecks rows, boolean hotRows) {
        for (Column part : layout.key()) {
            Expected next = continuing(part.name());
            String obstacle = next == null
                    ? LayoutChange.keyObstacle(part, null, false)
                    : LayoutChange.keyObstacle(part, next.type(), next.nullable());
            if (obstacle != null) {
                throw refusal(obstacle);
            }
        }
        for (Expected next : expected) {
            if (next.origin() == null) {
                checkNew(next, requireNonNull(next.definition()), hotRows);
            } else {
                checkChanged(next, next.origin(), rows);
            }
        }
        checkGenerated();
        checkUniqueKeys(rows);
        Stream.concat(
                        alteration.foreignKeys.stream(),
                        defined(ColumnSpec::references).map(next -> List.of(next.name())))
                .filter(parts -> session.checksForeignKeys() && !anyAllNull(expectedOf(parts), rows))
                .findFirst()
                .ifPresent(parts -> {
                    throw refusal("archived rows may have no parent under the new foreign key on "
                            + String.join(", ", parts));
                });
        return conditions(hotRows);
    }

    private Stream<Expected> defined(Predicate<ColumnSpec> test) {
        return expected.stream().filter(next -> next.definition() != null && test.test(next.definition()));
    }

    private void checkNew(Expected column, ColumnSpec definition, boolean hotRows) {
        String name = Sql.name(column.name());
        TypeFamily family = column.type().family();
        if (definition.computed() || definition.autoIncrement()) {
            throw refusal("the server would have to compute " + name + " for each archived row");
        }
        boolean unknown = switch (definition.filling()) {
            case NULL, LITERAL -> false;
            case CLOCK -> family != TypeFamily.DATETIME && family != TypeFamily.TIMESTAMP;
            case EXPRESSION -> true;
            case NONE ->
                !column.nullable()
                        && (definition.checksJson()
                                || InitialValues.implicit(column.type()) == null
                                || (family.hasDate() && session.rejectsZeroDates() && !hotRows));
        };
        if (unknown) {
            throw Refusal.SCHEMA_CHANGE.of(
                    layout.name(),
                    "archived rows could not be given their value of " + name
                            + " exactly; add it as NULL or with a literal default, and set any other default afterwards");
        }
    }

    private void checkChanged(Expected column, Column origin, ArchivedRowChecks rows) {
        ColumnSpec definition = column.definition();
        if (definition != null
                && (definition.computed()
                        || (definition.autoIncrement() && !origin.name().equals(live.autoIncrementColumn())))) {
            throw refusal("the server would have to compute " + origin.sql() + " for each archived row");
        }
        String obstacle = rows.obstacle(origin, column.type(), column.nullable());
        if (obstacle != null) {
            throw refusal(obstacle);
        }
    }

    private void checkGenerated() {
        GeneratedColumns generated = new GeneratedColumns(db, live, name -> continuing(name) != null);
        for (Column input : layout.columns()) {
            Expected next = continuing(input.name());
            Expected namesake = named(input.name());
            // The server itself refuses to drop an input whose name no other column takes.
            boolean replaced = namesake != null && !namesake.continues(input.name());
            boolean retyped = next != null && !GeneratedColumns.computeAlike(input.type(), next.type());
            if ((replaced || retyped) && generated.use(input.name())) {
                throw refusal(GeneratedColumns.obstacle(input.name()));
            }
        }
    }

    private void checkUniqueKeys(ArchivedRowChecks rows) {
        List<TableAlteration.AddedUniqueKey> keys = new ArrayList<>(alteration.uniqueKeys);
        defined(ColumnSpec::unique)
                .forEach(next -> keys.add(new TableAlteration.AddedUniqueKey(
                        List.of(next.name()),
                        List.of(),
                        requireNonNull(next.definition()).primary())));
        List<List<String>> whole = new ArrayList<>(keys.stream()
                .filter(key -> key.prefixes().isEmpty())
                .map(TableAlteration.AddedUniqueKey::parts)
                .toList());
        for (LiveTable.UniqueKey key : live.uniqueKeys()) {
            List<Expected> left = key.columns().stream()
                    .flatMap(part -> Stream.ofNullable(continuing(part)))
                    .toList();
            List<String> names = left.stream().map(Expected::name).toList();
            if (has(alteration.droppedKeys, key.name())
                    || (left.isEmpty() && !key.columns().isEmpty())) {
                continue;
            }
            if (key.whole()) {
                whole.add(names);
            }
            // An expression in a key may use any column.
            boolean expression = !key.whole() && key.prefixes().stream().allMatch(length -> length == 0);
            if (left.size() < key.columns().size()
                    || !left.stream().allMatch(this::keepsDistinct)
                    || (expression && !expected.stream().allMatch(Expected::comparesAlike))) {
                keys.add(new TableAlteration.AddedUniqueKey(
                        key.whole() ? names : List.of(), key.whole() ? List.of() : names, false));
            }
        }
        List<Expected> own = layout.key().stream()
                .<Expected>map(part -> requireNonNull(continuing(part.name())))
                .toList();
        if (whole.stream().noneMatch(parts -> expectedOf(parts).equals(own))) {
            throw refusal("archived rows are named by the unique key on "
                    + own.stream().map(Expected::name).collect(joining(", ")) + ", which must stay");
        }
        keys.forEach(key -> checkUnique(key, rows));
    }

    /** The archive's own key must keep its order too, since jobs go by ranges of it. */
    private boolean keepsDistinct(Expected column) {
        Column origin = column.origin();
        return origin == null
                || column.comparesAlike()
                || (!layout.key().contains(origin) && new TypeConversion(origin.type(), column.type()).becomesBinary());
    }

    private void checkUnique(TableAlteration.AddedUniqueKey key, ArchivedRowChecks rows) {
        List<String> names =
                Stream.concat(key.parts().stream(), key.prefixes().stream()).toList();
        List<Expected> all = expectedOf(names);
        if (all.size() < names.size()) {
            // The server will say which column it does not have.
            return;
        }
        if (key.primary()
                && all.stream()
                        .anyMatch(part -> part.nullable()
                                && (part.origin() == null || part.origin().nullable()))) {
            throw Refusal.SCHEMA_CHANGE.of(
                    layout.name(),
                    "archived rows may hold NULL in the new primary key; make its columns NOT NULL first");
        }
        List<Expected> parts = expectedOf(key.parts());
        boolean implied = live.uniqueKeys().stream()
                .filter(LiveTable.UniqueKey::whole)
                .anyMatch(old -> old.columns().stream()
                        .allMatch(was -> parts.stream().anyMatch(part -> part.continues(was) && keepsDistinct(part))));
        if (!implied && !anyAllNull(all, rows)) {
            throw refusal("archived rows may repeat a value of the unique key on "
                    + (names.isEmpty() ? "an expression" : String.join(", ", names)));
        }
    }

    private List<Expected> expectedOf(List<String> names) {
        return names.stream().flatMap(name -> Stream.ofNullable(named(name))).toList();
    }

    private static boolean anyAllNull(List<Expected> parts, ArchivedRowChecks rows) {
        return parts.stream()
                .anyMatch(part -> part.origin() != null
                        ? part.origin().nullable() && rows.allNull(part.origin())
                        : part.nullable() && requireNonNull(part.definition()).fillsWithNull());
    }

    private List<RawSql> conditions(boolean hotRows) {
        Statement sql = alteration.sql;
        List<RawSql> conditions = new ArrayList<>();
        for (Expression check : Stream.concat(
                        alteration.checks.stream(),
                        defined(definition -> true)
                                .flatMap(next -> requireNonNull(next.definition()).checks().stream()))
                .toList()) {
            List<Expected> used = expectedOf(
                    check.all(ColumnRef.class).stream().map(ColumnRef::name).toList());
            // Every row has the same values in new columns, so the server's own rows can stand for all.
            if (hotRows && used.stream().allMatch(next -> next.origin() == null)) {
                continue;
            }
            if (used.stream()
                    .anyMatch(next ->
                            !next.continues(next.name()) || next.definition() != null || !next.comparesAlike())) {
                throw Refusal.SCHEMA_CHANGE.of(
                        layout.name(),
                        "its CHECK cannot be tried on archived rows while it changes their columns; add the CHECK in a statement of its own");
            }
            conditions.add(sql.text(check));
        }
        defined(ColumnSpec::checksJson)
                .flatMap(next -> Stream.ofNullable(next.origin()))
                .filter(origin -> db.number(
                                "SELECT COUNT(*) FROM information_schema.CHECK_CONSTRAINTS WHERE CONSTRAINT_SCHEMA = ? AND TABLE_NAME = ? AND CHECK_CLAUSE = ?",
                                layout.name().schema(),
                                layout.name().name(),
                                "json_valid(" + origin.sql() + ")")
                        == 0)
                .forEach(origin -> conditions.add(
                        RawSql.format("JSON_VALID(%s)", sql.dialect().name(origin.name()))));
        return conditions;
    }
}
