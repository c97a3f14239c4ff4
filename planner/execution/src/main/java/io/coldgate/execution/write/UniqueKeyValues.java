package io.coldgate.execution.write;

import static java.util.Objects.requireNonNull;

import io.coldgate.core.mysql.Sql;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.read.ReadContext;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.plan.constant.Constant;
import io.coldgate.plan.write.AssignmentCast;
import io.coldgate.plan.write.WriteStatement;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.text.ColumnName;
import io.coldgate.sql.text.Statement;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The values that a statement may give to a table's unique keys. */
final class UniqueKeyValues {
    private final ReadContext reading;
    private final StatementContext execution;
    private final CatalogSnapshot knowledge;
    private final WriteStatement outline;
    private final Statement sql;
    private final LockingProbes probes;
    private final AssignedValues written;
    private final boolean forcedId;
    private final boolean lenient;

    /** A key, and the values that it may get. */
    record Key(String name, KeyMatcher match) {}

    /** @param forcedId whether {@code SET insert_id} has chosen the next AUTO_INCREMENT value */
    UniqueKeyValues(
            ReadContext reading,
            StatementContext execution,
            CatalogSnapshot knowledge,
            WriteStatement outline,
            LockingProbes probes,
            AssignedValues written,
            boolean forcedId) {
        this.reading = reading;
        this.execution = execution;
        this.knowledge = knowledge;
        this.outline = outline;
        this.sql = outline.sql();
        this.probes = probes;
        this.written = written;
        this.forcedId = forcedId;
        this.lenient = outline.ignore()
                || Collections.disjoint(
                        execution.state().sqlMode(), Set.of("STRICT_TRANS_TABLES", "STRICT_ALL_TABLES"));
    }

    /** For the rows of an INSERT or REPLACE. */
    List<Key> inserted(LiveTable table) {
        requireFreshIds(table);
        return table.uniqueKeys().stream()
                .map(key -> key(table, key, inserted(table, columnsOf(table, key))))
                .toList();
    }

    /** Where AUTO_INCREMENT has fallen back into archived ids, only rows that bring their own id may be inserted. */
    private void requireFreshIds(LiveTable table) {
        ArchiveHandle archive = knowledge.archived(table.name());
        String id = table.autoIncrementColumn();
        if (archive == null || id == null) {
            return;
        }
        try {
            archive.requireFreshIds();
        } catch (SqlError e) {
            List<List<Constant>> ids = inserted(table, List.of(column(table, id).orElseThrow()));
            if (ids.isEmpty() || ids.stream().anyMatch(row -> row.get(0) instanceof Constant.Special)) {
                throw e;
            }
        }
    }

    private List<List<Constant>> inserted(LiveTable table, List<Column> columns) {
        List<String> named = outline.columns() != null
                ? outline.columns()
                : table.columns().stream()
                        .filter(column -> !column.invisible())
                        .map(Column::name)
                        .toList();
        named.stream().filter(name -> table.column(name).isEmpty()).findFirst().ifPresent(name -> {
            throw Refusal.SYNTAX.of(name);
        });
        List<Integer> positions = columns.stream()
                .map(column -> IntStream.range(0, named.size())
                        .filter(i -> named.get(i).equalsIgnoreCase(column.name()))
                        .findFirst()
                        .orElse(-1))
                .toList();
        if (IntStream.range(0, columns.size())
                .anyMatch(part -> positions.get(part) < 0 && isCounted(table, columns.get(part)))) {
            return List.of();
        }
        List<Integer> given = IntStream.range(0, columns.size())
                .filter(part -> positions.get(part) >= 0)
                .boxed()
                .toList();
        List<List<Constant>> selected = outline.query().isEmpty()
                ? List.of()
                : selected(
                        table,
                        isUndisturbed(table, named),
                        named.size(),
                        given.stream().map(columns::get).toList(),
                        given.stream().map(positions::get).toList());
        List<List<Constant>> byColumn = new ArrayList<>();
        for (int part = 0; part < columns.size(); part++) {
            Column column = columns.get(part);
            int position = positions.get(part);
            int among = given.indexOf(part);
            List<@Nullable Span> spans = new ArrayList<>(Collections.nCopies(selected.size(), null));
            outline.rows().forEach(row -> spans.add(position >= 0 && position < row.size() ? row.get(position) : null));
            List<Constant> values = among >= 0 && !selected.isEmpty()
                    ? selected.stream().map(row -> row.get(among)).toList()
                    : written.of(table, column, spans, true);
            byColumn.add(values.stream()
                    .map(value -> asStored(table, column, value, "INSERT"))
                    .toList());
        }
        return IntStream.range(0, selected.size() + outline.rows().size())
                .mapToObj(
                        row -> byColumn.stream().map(values -> values.get(row)).toList())
                .toList();
    }

    private List<List<Constant>> selected(
            LiveTable target, boolean undisturbed, int width, List<Column> columns, List<Integer> positions) {
        if (sql.has(outline.query(), Keywords.CLOCK)) {
            execution.stopClock();
        }
        String query = columns.isEmpty() ? null : probes.selectedRows(target, undisturbed, width, positions);
        List<List<Constant>> rows = query == null ? null : probes.values(query, width, columns, positions);
        return rows != null ? rows : List.of(Collections.nCopies(columns.size(), Constant.Special.OPAQUE));
    }

    /**
     * Whether an upsert that selects from its own table alone would select each of the same keys again afterwards. It
     * does if the columns that it sets are in no key, and feed only columns that are in none.
     */
    private boolean isUndisturbed(LiveTable table, List<String> named) {
        QueryStructure query = probes.structure(sql.text(outline.query()));
        if (outline.kind() != WriteStatement.Kind.INSERT
                || outline.assignments().isEmpty()
                || query.blocks().size() != 1) {
            return false;
        }
        QueryBlock block = query.blocks().get(0);
        if (block.tables().size() != 1
                || !table.name()
                        .equals(block.tables().get(0).table(execution.state().schema()))
                || query.aggregates(block)
                || query.sql().has(query.sql().all(), Set.of("GROUP", "HAVING", "LIMIT", "FETCH", "OVER"))) {
            return false;
        }
        Set<String> keyed = table.uniqueKeys().stream()
                .flatMap(key -> key.columns().stream())
                .collect(Collectors.toCollection(() -> new TreeSet<>(String.CASE_INSENSITIVE_ORDER)));
        List<String> changed = Stream.of(
                        outline.assignments().stream()
                                .filter(each -> !keeps(each))
                                .map(each -> each.target().name()),
                        table.stampedOnUpdate().stream(),
                        table.generatedColumns().stream(),
                        table.columns().stream()
                                .map(Column::name)
                                .filter(name -> knowledge.triggerSets(table.name(), "UPDATE", name)))
                .flatMap(Function.identity())
                .toList();
        List<Span> items =
                block.items().stream().map(QueryBlock.Item::expression).toList();
        Statement text = query.sql();
        if (items.stream().anyMatch(item -> text.is(item.to() - 1, "*"))
                && (items.size() > 1 || outline.columns() != null)) {
            return false;
        }
        List<Span> deciding = new ArrayList<>(List.of(block.clause(QueryBlock.Clause.WHERE)));
        IntStream.range(0, Math.min(items.size(), named.size()))
                .filter(i -> keyed.contains(named.get(i)))
                .forEach(i -> deciding.add(items.get(i)));
        return changed.stream().noneMatch(keyed::contains)
                && deciding.stream()
                        .flatMapToInt(Span::indexes)
                        .noneMatch(
                                i -> text.get(i).isName() && changed.stream().anyMatch(text.name(i)::equalsIgnoreCase));
    }

    /** Whether the server's counter gives the column a value that no archived row has. */
    private boolean isCounted(LiveTable table, Column column) {
        return column.name().equals(table.autoIncrementColumn())
                && !forcedId
                && !knowledge.triggerSets(table.name(), "INSERT", column.name());
    }

    /** A value that is certain to be new counts as NULL, which repeats no key. */
    private Constant asStored(LiveTable table, Column column, Constant value, String event) {
        if (table.generatedColumns().contains(column.name())
                || knowledge.triggerSets(table.name(), event, column.name())) {
            return Constant.Special.OPAQUE;
        }
        if (event.equals("INSERT") && column.name().equals(table.autoIncrementColumn())) {
            boolean zero = !execution.state().sqlMode().contains("NO_AUTO_VALUE_ON_ZERO")
                    && AssignmentCast.of(column, value).equals(List.of(new Constant.Exact(BigDecimal.ZERO)));
            return value != Constant.Special.NULL && !zero
                    ? value
                    : isCounted(table, column) ? Constant.Special.NULL : Constant.Special.OPAQUE;
        }
        boolean replaced = value == Constant.Special.NULL
                && !column.nullable()
                && (lenient || column.type().family() == TypeFamily.TIMESTAMP);
        return replaced ? AssignmentCast.implicitDefault(column) : value;
    }

    /** For ON DUPLICATE KEY UPDATE. A part that it leaves alone is that of whichever row was met. */
    List<Key> upserted(LiveTable table) {
        Map<Column, WriteStatement.Assignment> assigned = new HashMap<>();
        outline.assignments().stream()
                .filter(each -> !keeps(each))
                .forEach(each -> column(table, each.target().name()).ifPresent(column -> assigned.put(column, each)));
        List<Key> keys = new ArrayList<>();
        for (LiveTable.UniqueKey key : outline.assignments().isEmpty()
                ? List.<LiveTable.UniqueKey>of()
                : changedKeys(table, assigned.keySet())) {
            List<Column> columns = columnsOf(table, key);
            boolean alone = columns.stream().filter(assigned::containsKey).count() == 1;
            List<Column> copied = columns.stream()
                    .filter(column -> Optional.ofNullable(assigned.get(column))
                            .filter(each -> alone
                                    ? keepsOrCopies(each.target(), each.value())
                                    : copies(each.target(), each.value()))
                            .isPresent())
                    .toList();
            // With one unique key, the row that was met has the inserted key already.
            boolean same = table.uniqueKeys().size() == 1
                    && !copied.isEmpty()
                    && columns.stream().allMatch(column -> copied.contains(column) || !assigned.containsKey(column));
            if (!same && !(key.whole() && copied.equals(columns))) {
                List<Constant> fixed = columns.stream()
                        .map(column -> assigned.containsKey(column) && !copied.contains(column)
                                ? constant(table, column, requireNonNull(assigned.get(column)))
                                : Constant.Special.OPAQUE)
                        .toList();
                keys.add(key(
                        table,
                        key,
                        inserted(table, copied).stream()
                                .map(row -> IntStream.range(0, columns.size())
                                        .mapToObj(part -> copied.contains(columns.get(part))
                                                ? row.get(copied.indexOf(columns.get(part)))
                                                : fixed.get(part))
                                        .toList())
                                .toList()));
            }
        }
        return keys;
    }

    /** {@code c = c} or {@code c = LAST_INSERT_ID(c)}. */
    boolean keeps(WriteStatement.Assignment assignment) {
        return keeps(assignment.target(), assignment.value());
    }

    private boolean keeps(ColumnName target, Span value) {
        ColumnName name =
                ColumnName.of(sql, isCall(value, Set.of("LAST_INSERT_ID")) ? sql.inside(value.from() + 1) : value);
        return name != null
                && name.name().equalsIgnoreCase(target.name())
                && (outline.inserts()
                        ? name.qualifier() == null || isTarget(name.qualifier())
                        : Objects.equals(name.qualifier(), target.qualifier()));
    }

    /** {@code VALUES(c)}, or {@code new.c} with a row alias. */
    private boolean copies(ColumnName target, Span value) {
        boolean call = value.size() == 4 && isCall(value, Set.of("VALUES", "VALUE"));
        boolean aliased = value.size() == 3
                && sql.is(value.from() + 1, ".")
                && outline.query().isEmpty()
                && !isTarget(sql.name(value.from()));
        return (call || aliased) && sql.name(value.from() + 2).equalsIgnoreCase(target.name());
    }

    /** As in {@code COALESCE(VALUES(c), c)}. */
    private boolean keepsOrCopies(ColumnName target, Span value) {
        return keeps(target, value)
                || copies(target, value)
                || (isCall(value, Set.of("IF", "IFNULL", "COALESCE", "GREATEST", "LEAST"))
                        && sql.list(sql.inside(value.from() + 1)).stream()
                                .skip(sql.is(value.from(), "IF") ? 1 : 0)
                                .allMatch(choice -> keepsOrCopies(target, choice)));
    }

    private boolean isCall(Span value, Set<String> functions) {
        return sql.get(value.from()).in(functions)
                && sql.is(value.from() + 1, "(")
                && sql.after(value.from() + 1) == value.to();
    }

    private boolean isTarget(@Nullable String table) {
        return sql.name(outline.targets().get(0).to() - 1).equals(table);
    }

    private Constant constant(LiveTable table, Column column, WriteStatement.Assignment assignment) {
        // Outside an INSERT, VALUES() is NULL.
        return sql.has(assignment.value(), Set.of("VALUES", "VALUE"))
                ? Constant.Special.OPAQUE
                : asStored(
                        table,
                        column,
                        written.of(table, column, Collections.singletonList(assignment.value()), false)
                                .get(0),
                        "UPDATE");
    }

    /**
     * For an UPDATE whose rows are all in MySQL by now.
     *
     * @param alias what the statement calls the table, or null if it goes through a view
     * @param query gives a query, raw, for some expressions over the changed rows, or null if there is none
     */
    List<Key> updated(
            LiveTable table,
            @Nullable String alias,
            Map<Column, WriteStatement.Assignment> assigned,
            Function<List<String>, @Nullable String> query) {
        List<Key> keys = new ArrayList<>();
        for (LiveTable.UniqueKey key : changedKeys(table, assigned.keySet())) {
            List<Column> columns = columnsOf(table, key);
            List<Constant> fixed = new ArrayList<>();
            Map<Column, String> asked = new LinkedHashMap<>();
            for (Column column : columns) {
                WriteStatement.Assignment assignment = assigned.get(column);
                fixed.add(
                        assignment != null
                                ? constant(table, column, assignment)
                                : table.stampedOnUpdate().contains(column.name())
                                        ? written.now(column)
                                        : Constant.Special.OPAQUE);
                if (fixed.get(fixed.size() - 1) != Constant.Special.OPAQUE) {
                    continue;
                }
                if (assignment != null
                        && !probes.isVolatile(assignment.value())
                        && !outline.seesEarlierAssignment(assignment)) {
                    asked.put(column, sql.text(assignment.value()));
                } else if (assignment == null && alias != null) {
                    asked.put(
                            column,
                            sql.dialect().name(alias) + "." + sql.dialect().name(column.name()));
                }
            }
            List<Column> probed = List.copyOf(asked.keySet());
            List<List<Constant>> rows =
                    probed.isEmpty() ? null : probes.values(query.apply(List.copyOf(asked.values())), probed);
            keys.add(key(
                    table,
                    key,
                    rows == null
                            ? List.of(fixed)
                            : rows.stream()
                                    .map(row -> IntStream.range(0, columns.size())
                                            .mapToObj(part -> probed.contains(columns.get(part))
                                                    ? asStored(
                                                            table,
                                                            columns.get(part),
                                                            row.get(probed.indexOf(columns.get(part))),
                                                            "UPDATE")
                                                    : fixed.get(part))
                                            .toList())
                                    .toList()));
        }
        return keys;
    }

    /** After an UPDATE: the keys that it has given these rows. */
    List<Key> stored(LiveTable table, Set<Column> assigned, LockedTargetRows rows) {
        return changedKeys(table, assigned).stream()
                .map(key -> {
                    List<Column> columns = columnsOf(table, key);
                    List<List<Constant>> values =
                            columns.isEmpty() ? null : probes.values(rows.select(key.columns()), columns);
                    return key(
                            table,
                            key,
                            values != null
                                    ? values
                                    : List.of(Collections.nCopies(columns.size(), Constant.Special.OPAQUE)));
                })
                .toList();
    }

    private List<LiveTable.UniqueKey> changedKeys(LiveTable table, Set<Column> assigned) {
        Set<String> changed = assigned.stream().map(Column::name).collect(Collectors.toCollection(HashSet::new));
        changed.addAll(table.stampedOnUpdate());
        table.columns().stream()
                .map(Column::name)
                .filter(name -> knowledge.triggerSets(table.name(), "UPDATE", name))
                .forEach(changed::add);
        return table.uniqueKeys().stream()
                .filter(key -> !Collections.disjoint(key.columns(), changed)
                        || changed.stream().anyMatch(column -> mayBeComputedFrom(table, key, column)))
                .toList();
    }

    private static boolean mayBeComputedFrom(LiveTable table, LiveTable.UniqueKey key, String column) {
        return key.columns().isEmpty()
                || key.columns().stream()
                        .filter(table.generatedColumns()::contains)
                        .map(table.virtualColumns()::get)
                        .anyMatch(expression -> expression == null
                                || expression.contains(Sql.name(column))
                                || table.generatedColumns().stream()
                                        .map(Sql::name)
                                        .anyMatch(expression::contains));
    }

    /** With the id that the archive knows it by. */
    private Optional<Column> column(LiveTable table, String name) {
        ArchiveHandle archive = knowledge.archived(table.name());
        return archive == null
                ? table.column(name)
                : Optional.ofNullable(archive.layout().column(name));
    }

    private List<Column> columnsOf(LiveTable table, LiveTable.UniqueKey key) {
        return key.columns().stream()
                .map(name -> column(table, name).orElseThrow(() -> Refusal.KEY.of(key.name(), table.name())))
                .toList();
    }

    private Key key(LiveTable table, LiveTable.UniqueKey key, List<List<Constant>> values) {
        return new Key(
                key.name(),
                new KeyMatcher(reading, execution.state(), columnsOf(table, key), key.prefixes(), values, lenient));
    }
}
