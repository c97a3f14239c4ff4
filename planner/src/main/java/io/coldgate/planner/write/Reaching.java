package io.coldgate.planner.write;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.coldgate.planner.read.Reading;
import io.coldgate.planner.route.Archive;
import io.coldgate.planner.route.Knowledge;
import io.coldgate.planner.route.Unfolding;
import io.coldgate.planner.session.Execution;
import io.coldgate.planner.session.Refusal;
import io.coldgate.planner.sql.Block;
import io.coldgate.planner.sql.Edits;
import io.coldgate.planner.sql.Statement;
import io.coldgate.planner.sql.Structure;
import io.coldgate.planner.sql.TableRef;
import io.coldgate.planner.stage.Needs;
import io.coldgate.planner.stage.Wanted;
import io.coldgate.storage.filter.Filter;
import io.coldgate.storage.mysql.Sql;
import io.coldgate.storage.table.Column;
import io.coldgate.storage.table.LiveTable;
import io.coldgate.storage.table.TableName;
import io.coldgate.storage.value.Family;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Brings back into MySQL every archived row that one write or locking read can change, read or collide with. */
final class Reaching {
    private final Reading reading;
    private final Execution execution;
    private final Knowledge knowledge;
    private final Outline outline;
    private final Statement sql;
    private final Enclosure enclosure;
    private final Probes probes;
    private final NewKeys newKeys;
    private final @Nullable String schema;
    private final Map<Archive, Thaw> thaws = new LinkedHashMap<>();
    private final List<Runnable> restingOnHotRows = new ArrayList<>();
    private final Set<Archive> readInSnapshot = new HashSet<>();

    /** @param edits takes the changes that the statement needs */
    Reaching(
            Reading reading,
            Execution execution,
            Knowledge knowledge,
            Outline outline,
            Enclosure enclosure,
            Edits edits,
            boolean forcedId) {
        this.reading = reading;
        this.execution = execution;
        this.knowledge = knowledge;
        this.outline = outline;
        this.sql = outline.sql();
        this.enclosure = enclosure;
        this.schema = execution.state().schema();
        this.probes = new Probes(execution, knowledge, outline);
        this.newKeys = new NewKeys(
                reading,
                execution,
                knowledge,
                outline,
                probes,
                new WrittenValues(execution, probes, sql, edits, enclosure),
                forcedId);
    }

    /** The tables whose guards it has shared. */
    Set<Archive> archives() {
        return thaws.keySet();
    }

    /** Those of them that a locking read also has in a subquery that does not lock. */
    Set<Archive> readInSnapshot() {
        return readInSnapshot;
    }

    boolean hasEffects() {
        return probes.isVolatile(sql.all());
    }

    void run() {
        for (String text : outline.readings()) {
            Structure typed = new Structure(
                    Unfolding.withoutTableStatements(new Statement(text, sql.dialect())), knowledge.namesIgnoreCase());
            Needs needs =
                    new Needs(reading, execution, knowledge, new Unfolding(reading, knowledge, schema).unfold(typed));
            needs.archives().values().forEach(this::thaw);
            needs.inOrder().forEach(table -> read(needs, table));
            if (outline.kind() == Outline.Kind.UPDATE) {
                updatedKeys(typed, needs);
            }
            if (outline.kind() == Outline.Kind.UPDATE || outline.kind() == Outline.Kind.DELETE) {
                typed.root().blocks().get(0).tables().forEach(this::changedParent);
            }
        }
        TableName target = outline.inserts() ? outline.target(schema) : null;
        if (target != null) {
            insertedKeys(target);
            replacedParent(target);
        }
    }

    /**
     * Below REPEATABLE READ a lock does not keep new rows out, so the statement may have met a hot row that came after
     * its archived partners were chosen. Returns false if there may have been one.
     */
    boolean stillComplete() {
        long before = thaws.values().stream().mapToLong(Thaw::thawed).sum();
        if (execution.maybeUnrepeatable()) {
            restingOnHotRows.forEach(Runnable::run);
        }
        return thaws.values().stream().mapToLong(Thaw::thawed).sum() == before;
    }

    private Thaw thaw(Archive archive) {
        archive.requireUnchanged();
        return thaws.computeIfAbsent(archive, unused -> new Thaw(reading, execution, enclosure, archive));
    }

    private void take(Wanted wanted) {
        thaw(wanted.archive()).take(wanted, false);
    }

    private void read(Needs needs, TableRef table) {
        boolean locking = outline.kind() == Outline.Kind.LOCKING_READ;
        boolean skipLocked = locking && sql.all().indexes().anyMatch(i -> sql.is(i, "SKIP") && sql.is(i + 1, "LOCKED"));
        boolean inSnapshot = locking && !table.block().has(Block.Clause.OTHER);
        // A locking read may take its keys from an older snapshot, or must not wait for them.
        boolean joinable = outline.assignments().stream().noneMatch(outline::seesEarlierAssignment)
                && !(locking
                        && (skipLocked
                                || sql.all()
                                                .indexes()
                                                .filter(i -> sql.is(i, "SELECT"))
                                                .count()
                                        > 1));
        Runnable step = () -> {
            Wanted wanted = needs.of(table, joinable);
            thaw(wanted.archive()).take(wanted, skipLocked && !inSnapshot);
        };
        step.run();
        if (needs.joined()) {
            restingOnHotRows.add(step);
        }
        if (inSnapshot) {
            readInSnapshot.add(needs.archives().get(table));
        }
    }

    private void updatedKeys(Structure typed, Needs needs) {
        Map<TableRef, Map<Column, Outline.Assignment>> assigned = new LinkedHashMap<>();
        for (int i = 0; i < outline.assignments().size(); i++) {
            Outline.Assignment assignment = outline.assignments().get(i);
            Needs.Place place = needs.selected(i);
            if (place != null) {
                Map<Column, Outline.Assignment> ofTable =
                        assigned.computeIfAbsent(place.table(), unused -> new HashMap<>());
                if (!newKeys.keeps(assignment)) {
                    ofTable.put(place.column(), assignment);
                }
            }
        }
        assigned.forEach((table, columns) -> {
            Archive archive = requireNonNull(needs.archives().get(table));
            boolean named = typed.root().blocks().get(0).tables().stream()
                    .anyMatch(own ->
                            own.alias().equals(table.alias()) && archive.equals(knowledge.archived(own.table(schema))));
            collide(
                    archive,
                    newKeys.updated(
                            archive.requireUnchanged(),
                            named ? table.alias() : null,
                            columns,
                            archive.layout().key()));
        });
    }

    private void insertedKeys(TableName target) {
        Archive archive = knowledge.archived(target);
        if (archive == null) {
            if (knowledge.view(target) != null) {
                throw Refusal.VIEW.of(target, "cannot be inserted into; insert into the table");
            }
            return;
        }
        LiveTable live = archive.requireUnchanged();
        Runnable step = () -> {
            collide(archive, newKeys.inserted(live));
            collide(archive, newKeys.upserted(live));
        };
        if (!outline.query().isEmpty()) {
            thaw(archive);
            restingOnHotRows.add(step);
        }
        step.run();
    }

    /** With the row that holds a key back in the table, MySQL itself raises the error, replaces, updates or ignores. */
    private void collide(Archive archive, List<NewKeys.Key> keys) {
        for (NewKeys.Key key : keys) {
            if (!key.match().isEmpty()) {
                take(Optional.ofNullable(key.match().wanted(archive, false))
                        .orElseThrow(() -> Refusal.KEY.of(key.name(), archive.name())));
            }
        }
    }

    private void changedParent(TableRef table) {
        TableName name = table.table(schema);
        boolean deleted = outline.kind() == Outline.Kind.DELETE
                && (outline.targets().isEmpty()
                        || outline.targets().stream()
                                .anyMatch(target -> target.indexes()
                                        .anyMatch(i -> sql.name(i).equalsIgnoreCase(table.alias()))));
        List<String> updated = outline.assignments().stream()
                .filter(each -> each.target().qualifier() == null
                        || table.alias().equalsIgnoreCase(each.target().qualifier()))
                .map(this::changedBy)
                .toList();
        if (name != null) {
            children(
                    name,
                    deleted ? null : updated,
                    columns -> probes.changedRows(
                            columns.stream()
                                    .map(column -> sql.dialect().name(table.alias()) + "."
                                            + sql.dialect().name(column))
                                    .toList(),
                            columns));
        }
    }

    /** REPLACE deletes the rows that it meets, and ON DUPLICATE KEY UPDATE may rekey them. */
    private void replacedParent(TableName target) {
        List<String> updated = outline.kind() == Outline.Kind.REPLACE
                ? null
                : outline.assignments().stream().map(this::changedBy).toList();
        children(target, updated, columns -> {
            LiveTable live = reading.shard()
                    .server()
                    .call(db -> LiveTable.read(db, target))
                    .orElseThrow();
            Filter met = Filter.or(newKeys.inserted(live).stream()
                    .map(key -> key.match().filter())
                    .toList());
            boolean zoned = execution.state().zone() == null
                    && met.columns().anyMatch(column -> column.type().family() == Family.TIMESTAMP);
            return met.equals(Filter.all()) || zoned
                    ? null
                    : sql.dialect()
                            .toRaw(IntStream.range(0, columns.size())
                                            .mapToObj(i -> Sql.name(columns.get(i)) + " AS _coldgate_" + i)
                                            .collect(joining(", ", "SELECT ", " FROM "))
                                    + target.sql() + " WHERE "
                                    + met.sql(execution.state().zoneOrUtc()) + " FOR UPDATE");
        });
    }

    /** One that keeps its column names none, and still fires the triggers. */
    private String changedBy(Outline.Assignment assignment) {
        return newKeys.keeps(assignment) ? "" : assignment.target().name();
    }

    private void children(TableName parent, @Nullable List<String> updated, Children.ChangedRows rows) {
        if (execution.state().foreignKeyChecks()
                && !Children.setOff(knowledge, parent, updated).isEmpty()) {
            knowledge.archivesBelow(parent).forEach(this::thaw);
            new Children(reading, execution, knowledge, probes, this::take).follow(parent, updated, rows);
        }
    }
}
