package io.coldgate.archive.schema;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.DdlIntent;
import io.coldgate.core.error.ConfigurationException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.mysql.ServerVersion;
import io.coldgate.core.mysql.Sql;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.TypeConversion;
import io.coldgate.core.value.TypeFamily;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** Works out a table's next layout from the table as it is on the server. Throws {@link SchemaMismatchException}, and writes nothing. */
public final class LayoutChange {
    private final DbConnection db;
    private final ArchivedTable table;
    private final TableLayout old;
    private final LiveTable live;
    private final ArchivedRowChecks rows;
    private final InitialValues initials;

    /** For each current column, by position, the archived column that it corresponds to. */
    private final Map<Integer, Column> origins = new TreeMap<>();

    public LayoutChange(
            DbConnection db, ServerVersion version, ArchivedTable table, LiveTable live, ArchivedRowChecks rows) {
        this.db = db;
        this.table = table;
        this.old = table.layout();
        this.live = live;
        this.rows = rows;
        this.initials = new InitialValues(db, live, version.mariaDb());
        if (!live.unsupportedColumns().isEmpty()) {
            throw undo("column " + live.unsupportedColumns().get(0) + " cannot be stored without loss");
        }
    }

    /** After a statement that came through a gateway. */
    public TableLayout following(DdlIntent intent) {
        Map<Integer, DdlIntent.Planned> checked = new HashMap<>();
        for (DdlIntent.Planned planned : intent.columns()) {
            Column now = live.column(planned.name())
                    .orElseThrow(() -> new SchemaMismatchException(
                            live.name(),
                            "column " + Sql.name(planned.name()) + " is not where an interrupted ALTER put it",
                            "run `coldgate adopt " + old.name()
                                    + " --unfinished`, and then say what has become of each column"));
            old.columns().stream()
                    .filter(column -> column.id() == planned.id())
                    .forEach(column -> origins.put(now.position(), column));
            checked.put(now.position(), planned);
        }
        return build(
                checked,
                (column, key) -> checked.containsKey(column.position())
                        ? initials.byDefinition(column, intent.clock())
                        : initials.confirmedByFirstRow(column, key));
    }

    /** After a change that was made directly on the server. */
    public TableLayout adopting(DirectChangeHints hints) {
        Set<Column> told = new HashSet<>();
        hints.dropped().forEach(name -> told.add(archived(name)));
        hints.renamed().forEach((was, is) -> {
            if (!told.add(archived(was)) || origins.put(present(is).position(), archived(was)) != null) {
                throw new ConfigurationException(was + " or " + is + " is named twice; say one thing of each column");
            }
        });
        List<Column> vanished = new ArrayList<>();
        for (Column column :
                old.columns().stream().filter(column -> !told.contains(column)).toList()) {
            live.column(column.name())
                    .filter(now -> !origins.containsKey(now.position()))
                    .ifPresentOrElse(now -> origins.put(now.position(), column), () -> vanished.add(column));
        }
        Map<Integer, String> values = new HashMap<>();
        hints.values().forEach((name, value) -> {
            if (origins.containsKey(present(name).position())) {
                throw new ConfigurationException(name + " is not a new column of " + live.name()
                        + "; leave out its --value, or add --dropped " + name);
            }
            values.put(present(name).position(), value);
        });
        if (!hints.byName()) {
            requireUnambiguous(vanished, !told.isEmpty());
        }
        requireSameInputs();
        return build(
                Map.of(),
                (column, key) -> values.containsKey(column.position())
                                && !live.generatedColumns().contains(column.name())
                        ? InitialValues.typed(column, requireNonNull(values.get(column.position())))
                        : initials.confirmedByFirstRow(column, key));
    }

    private void requireSameInputs() {
        GeneratedColumns generated = new GeneratedColumns(
                db, live, name -> origins.containsKey(present(name).position()));
        for (Column column : live.columns()) {
            Column origin = origins.get(column.position());
            if (generated.use(column.name())
                    && (origin == null || !GeneratedColumns.computeAlike(origin.type(), column.type()))) {
                throw undo(GeneratedColumns.obstacle(column.name()));
            }
        }
    }

    private Column archived(String name) {
        return Optional.ofNullable(old.column(name))
                .orElseThrow(() -> new ConfigurationException(
                        "the archive of " + old.name() + " has no column " + name + "; correct the name"));
    }

    private Column present(String name) {
        return live.column(name)
                .orElseThrow(() ->
                        new ConfigurationException(live.name() + " has no column " + name + "; correct the name"));
    }

    /** A rename keeps a column's place, so it looks like a drop beside an addition, or like columns that have moved. */
    private void requireUnambiguous(List<Column> vanished, boolean told) {
        String adopt = "`coldgate adopt " + old.name();
        List<Column> added = live.columns().stream()
                .filter(column -> !origins.containsKey(column.position()))
                .toList();
        List<Integer> order = origins.values().stream().map(Column::position).toList();
        boolean moved = !order.equals(order.stream().sorted().toList());
        boolean retyped = origins.entrySet().stream()
                .anyMatch(origin -> !conversionAt(origin.getKey()).changesNothing());
        if (!vanished.isEmpty() && (!added.isEmpty() || moved || retyped)) {
            String name = vanished.get(0).name();
            throw new SchemaMismatchException(
                    old.name(),
                    "column " + Sql.name(name) + " may have been renamed or dropped",
                    "run " + adopt + " --renamed " + name + "="
                            + (added.size() == 1 ? added.get(0).name() : "NEW") + "`, or the same with --dropped "
                            + name);
        }
        Optional<Column> displaced = origins.keySet().stream()
                .filter(position -> mayBeRenamed(position, moved))
                .map(position -> requireNonNull(origins.get(position)))
                .findFirst();
        if (displaced.isPresent() && !told) {
            String name = displaced.get().name();
            throw new SchemaMismatchException(
                    old.name(),
                    "column " + Sql.name(name) + " may have been moved or renamed",
                    "run " + adopt
                            + " --by-name` if it was moved, or the same with --renamed OLD=NEW for each column that was renamed");
        }
    }

    /** Whether a column of the same type stands where this one stood, and could be the same under another name. */
    private boolean mayBeRenamed(int position, boolean moved) {
        Column origin = requireNonNull(origins.get(position));
        int was = origin.position();
        if (was == position
                || was >= live.columns().size()
                || !new TypeConversion(origin.type(), live.columns().get(was).type()).changesNothing()) {
            return false;
        }
        // A column that takes over a name is usually added last, or for the sake of another type.
        return moved
                || (!origins.containsKey(was)
                        && (position == live.columns().size() - 1
                                || !conversionAt(position).changesNothing()));
    }

    private TypeConversion conversionAt(int position) {
        return new TypeConversion(
                requireNonNull(origins.get(position)).type(),
                live.columns().get(position).type());
    }

    private TableLayout build(
            Map<Integer, DdlIntent.Planned> checked, BiFunction<Column, List<Column>, @Nullable Object> initial) {
        Map<Integer, Column> kept = new HashMap<>();
        origins.forEach((position, origin) ->
                kept.put(origin.id(), continued(origin, live.columns().get(position), checked.get(position))));
        List<Column> key = old.key().stream()
                .map(part -> keyPart(part, kept.get(part.id())))
                .toList();
        List<String> keyNames = key.stream().map(Column::name).toList();
        if (live.uniqueKeys().stream()
                .noneMatch(unique -> unique.whole() && unique.columns().equals(keyNames))) {
            throw undo("its unique key on " + String.join(", ", keyNames) + " is gone");
        }
        List<Column> columns = new ArrayList<>();
        int lastId = table.lastColumnId();
        for (Column column : live.columns()) {
            Column origin = origins.get(column.position());
            columns.add(
                    origin != null
                            ? requireNonNull(kept.get(origin.id()))
                            : column.as(++lastId, initial.apply(column, key)));
        }
        return new TableLayout(
                live.name(),
                columns,
                key,
                old.tenant() == null ? null : kept.get(old.tenant().id()),
                List.of());
    }

    private Column keyPart(Column was, @Nullable Column now) {
        String obstacle = now == null ? keyObstacle(was, null, false) : keyObstacle(was, now.type(), now.nullable());
        if (obstacle != null) {
            throw undo(obstacle);
        }
        return requireNonNull(now);
    }

    /**
     * Why a column of the archive's key cannot take this definition, or null if it can.
     *
     * @param type null if the column is dropped
     */
    public static @Nullable String keyObstacle(Column column, @Nullable ColumnType type, boolean nullable) {
        // The catalog holds keys as values of the column.
        boolean fits = type != null
                && !nullable
                && type.family() != TypeFamily.ENUM
                && new TypeConversion(column.type(), type).supported()
                && new TypeConversion(column.type(), type).keepsForm();
        return fits
                ? null
                : column.sql()
                        + " is in the key that names archived rows, so it must stay NOT NULL and of its kind of type";
    }

    private Column continued(Column origin, Column now, DdlIntent.@Nullable Planned planned) {
        boolean checked = planned != null
                && (now.nullable() || !planned.nullable())
                && ColumnType.parse(planned.type(), planned.collation())
                        .map(type -> new TypeConversion(type, now.type()))
                        .filter(TypeConversion::widens)
                        .isPresent();
        String obstacle = checked ? null : rows.obstacle(origin, now.type(), now.nullable());
        if (obstacle != null) {
            throw undo(obstacle);
        }
        Object initial = origin.initialValue();
        TypeConversion conversion = new TypeConversion(origin.type(), now.type());
        // A value that does not fit has passed the check only because no live row shows it.
        return now.as(origin.id(), initial == null || conversion.keepsPages() ? initial : conversion.exact(initial));
    }

    private SchemaMismatchException undo(String problem) {
        return new SchemaMismatchException(
                old.name(),
                problem,
                "undo that change there, and run `coldgate restore " + old.name() + "` before making it again");
    }
}
