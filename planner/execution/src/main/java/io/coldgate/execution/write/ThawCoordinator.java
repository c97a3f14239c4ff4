package io.coldgate.execution.write;

import static java.util.Objects.requireNonNull;

import io.coldgate.core.table.Column;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.TableName;
import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.read.ReadContext;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.plan.catalog.ArchivedTableInfo;
import io.coldgate.plan.prune.JoinKeys;
import io.coldgate.plan.prune.ReadSet;
import io.coldgate.plan.prune.ReadSetAnalyzer;
import io.coldgate.plan.rewrite.ViewExpander;
import io.coldgate.plan.write.WriteStatement;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Brings back into MySQL every archived row that one write or locking read can change, read or collide with. */
final class ThawCoordinator {
    private final ReadContext reading;
    private final StatementContext execution;
    private final CatalogSnapshot knowledge;
    private final WriteStatement outline;
    private final Statement sql;
    private final StatementTransaction enclosure;
    private final Edits edits;
    private final PhantomCheck phantoms;
    private final OrphanCheck orphans;
    private final LockingProbes probes;
    private final UniqueKeyValues newKeys;
    private final AffectedRowQueries changedRows;
    private final @Nullable String schema;
    private final Map<ArchiveHandle, Thaw> thaws = new LinkedHashMap<>();
    private final List<Supplier<List<ReadSet>>> secondLooks = new ArrayList<>();
    private final Set<TableName> changed = new HashSet<>();
    private final Map<TableName, Set<String>> events = new HashMap<>();
    private final Set<ArchiveHandle> readInSnapshot = new HashSet<>();
    private @Nullable ReplacedParentRows replaced;

    /** @param edits takes the changes that the statement needs */
    ThawCoordinator(
            ReadContext reading,
            StatementContext execution,
            CatalogSnapshot knowledge,
            WriteStatement outline,
            StatementTransaction enclosure,
            Edits edits,
            boolean forcedId) {
        this.reading = reading;
        this.execution = execution;
        this.knowledge = knowledge;
        this.outline = outline;
        this.sql = outline.sql();
        this.enclosure = enclosure;
        this.schema = execution.state().schema();
        this.edits = edits;
        this.orphans = new OrphanCheck(reading, execution, knowledge);
        this.phantoms = new PhantomCheck(reading, execution, knowledge, enclosure, outline);
        this.probes = new LockingProbes(execution, knowledge, outline, phantoms);
        this.changedRows = new AffectedRowQueries(reading, execution, outline, probes, phantoms);
        this.newKeys = new UniqueKeyValues(
                reading,
                execution,
                knowledge,
                outline,
                probes,
                new AssignedValues(execution, probes, sql, edits, enclosure),
                forcedId);
    }

    /** The tables whose guards it has shared. */
    Set<ArchiveHandle> archives() {
        return thaws.keySet();
    }

    /** Those of them that a locking read also has in a subquery that does not lock. */
    Set<ArchiveHandle> readInSnapshot() {
        return readInSnapshot;
    }

    /** The trigger events that the statement may cause, by table or view. */
    Map<TableName, Set<String>> events() {
        return events;
    }

    OrphanCheck orphans() {
        return orphans;
    }

    boolean hasEffects() {
        return probes.isVolatile(sql.all());
    }

    /** Whether running the statement again, after a rollback, would leave no trace of the first time. */
    boolean canRepeat() {
        return !hasEffects() && outline.kind() != WriteStatement.Kind.CREATE && !phantoms.haveTriggers(changed);
    }

    /** @param missed what earlier runs of the statement turned out to need */
    void run(Collection<ReadSet> missed) {
        Map<QueryStructure, QueryStructure> readings = new LinkedHashMap<>();
        for (String text : outline.readings()) {
            QueryStructure typed = probes.structure(text);
            readings.put(typed, new ViewExpander(reading.planning(execution, knowledge)).unfold(typed));
        }
        TableName target = outline.inserts() ? outline.target(schema) : null;
        if (wantsGapLocks(List.copyOf(readings.values()), target)) {
            enclosure.preferGapLocks();
        }
        if (target != null) {
            changed.add(target);
            events.put(
                    target,
                    outline.kind() == WriteStatement.Kind.REPLACE
                            ? Set.of("INSERT", "DELETE")
                            : outline.assignments().isEmpty() ? Set.of("INSERT") : Set.of("INSERT", "UPDATE"));
            if (outline.kind() == WriteStatement.Kind.REPLACE
                    || !outline.assignments().isEmpty()) {
                phantoms.mayChange(target);
            }
        }
        readings.forEach(this::reach);
        missed.forEach(this::take);
        if (target != null) {
            insertedKeys(target);
            replacedParent(target);
        }
        phantoms.apply(edits, probes, () -> archives().iterator().next().name());
        if (!secondLooks.isEmpty()
                || phantoms.canFail()
                || changedRows.needsCheck()
                || (replaced != null && phantoms.arePossible())) {
            enclosure.mark();
        }
    }

    /** Gap locks hold up other writers, so they are asked for only where a phantom could make the statement fail. */
    private boolean wantsGapLocks(List<QueryStructure> readings, @Nullable TableName target) {
        long tables = readings.stream().flatMap(QueryStructure::tables).count();
        if (!outline.tables().isEmpty()) {
            List<QueryBlock> blocks = readings.get(0).blocks();
            return tables > 1 && (blocks.size() > 1 || blocks.get(0).hasOuterJoin());
        }
        return tables > 1
                || (target != null
                        && ((tables > 0 && knowledge.archived(target) != null)
                                || hasChildren(target, replacedColumns())));
    }

    private void reach(QueryStructure typed, QueryStructure unfolded) {
        List<TableRef> outermost = outline.tables().isEmpty()
                ? List.of()
                : typed.root().blocks().get(0).tables();
        outermost.stream()
                .flatMap(table -> Stream.ofNullable(table.table(schema)))
                .forEach(table -> {
                    changed.add(table);
                    phantoms.mayChange(table);
                });
        if (!outermost.isEmpty()) {
            phantoms.choosesBy(unfolded, schema);
        }
        ReadSetAnalyzer needs = new ReadSetAnalyzer(reading.planning(execution, knowledge), unfolded);
        needs.archives().values().forEach(this::thaw);
        JoinKeyCheck joins = new JoinKeyCheck(execution, knowledge, outline, phantoms, typed, unfolded);
        needs.inOrder().forEach(table -> read(needs, joins, table));
        joins.apply(edits);
        if (outline.kind() == WriteStatement.Kind.UPDATE) {
            updatedKeys(typed, unfolded, needs);
        }
        outermost.forEach(this::changedParent);
    }

    /**
     * After the statement: false if it may have met one of the {@link PhantomCheck} without the archived rows for it.
     *
     * @param missed takes those rows, where they are known
     */
    boolean stillComplete(Collection<ReadSet> missed) {
        List<ReadSet> lacking = secondLooks.stream()
                .flatMap(look -> look.get().stream())
                .filter(wanted -> !thaw(wanted.archive()).hasTaken(wanted))
                .toList();
        missed.addAll(lacking);
        return lacking.isEmpty() && changedRows.areDeleted() && (replaced == null || replaced.wereAllFollowed());
    }

    private Thaw thaw(ArchivedTableInfo table) {
        ArchiveHandle archive = knowledge.handleOf(table);
        archive.requireUnchanged();
        return thaws.computeIfAbsent(archive, unused -> new Thaw(reading, execution, enclosure, archive, orphans));
    }

    private void take(ReadSet wanted) {
        thaw(wanted.archive()).take(wanted, false);
    }

    private void read(ReadSetAnalyzer needs, JoinKeyCheck joins, TableRef table) {
        boolean locking = outline.kind() == WriteStatement.Kind.LOCKING_READ;
        boolean skipLocked = locking && sql.all().indexes().anyMatch(i -> sql.is(i, "SKIP") && sql.is(i + 1, "LOCKED"));
        boolean inSnapshot = locking && !table.block().has(QueryBlock.Clause.OTHER);
        // A locking read may take its keys from an older snapshot, or must not wait for them.
        boolean joinable = outline.assignments().stream().noneMatch(outline::seesEarlierAssignment)
                && !(locking
                        && (skipLocked
                                || sql.all()
                                                .indexes()
                                                .filter(i -> sql.is(i, "SELECT"))
                                                .count()
                                        > 1));
        Supplier<@Nullable JoinKeys> joinKeys = () -> joinable
                ? needs.joinKeys(
                        table, joins::isChanged, keys -> joins.protection(table, keys) != JoinKeyCheck.Protection.NONE)
                : null;
        JoinKeys keys = joinKeys.get();
        ReadSet wanted = needs.of(table, keys);
        thaw(wanted.archive()).take(wanted, skipLocked && !inSnapshot);
        if (keys != null && joins.protect(table, keys)) {
            secondLooks.add(() -> List.of(needs.of(table, joinKeys.get())));
        }
        if (inSnapshot) {
            readInSnapshot.add(knowledge.handleOf(wanted.archive()));
        }
    }

    private void updatedKeys(QueryStructure typed, QueryStructure unfolded, ReadSetAnalyzer needs) {
        Map<TableRef, Map<Column, WriteStatement.Assignment>> assigned = new LinkedHashMap<>();
        for (int i = 0; i < outline.assignments().size(); i++) {
            WriteStatement.Assignment assignment = outline.assignments().get(i);
            ReadSetAnalyzer.Place place = needs.selected(i);
            if (place != null) {
                Map<Column, WriteStatement.Assignment> ofTable =
                        assigned.computeIfAbsent(place.table(), unused -> new HashMap<>());
                if (!newKeys.keeps(assignment)) {
                    ofTable.put(place.column(), assignment);
                }
            }
        }
        assigned.forEach((table, columns) -> {
            ArchiveHandle archive =
                    knowledge.handleOf(requireNonNull(needs.archives().get(table)));
            boolean named = typed.root().blocks().get(0).tables().stream()
                    .anyMatch(own ->
                            own.alias().equals(table.alias()) && archive.equals(knowledge.archived(own.table(schema))));
            LiveTable live = archive.requireUnchanged();
            UpdateTargets tables = new UpdateTargets(reading, execution, knowledge, outline, probes);
            Set<LockedTargetRows> recheck = new HashSet<>();
            holders(
                            archive,
                            newKeys.updated(
                                    live,
                                    named ? table.alias() : null,
                                    columns,
                                    values -> changedRows.values(
                                            tables.describe(
                                                    unfolded,
                                                    table,
                                                    live,
                                                    archive.layout().key(),
                                                    named,
                                                    columns,
                                                    phantoms.arePossible()),
                                            values,
                                            recheck::add)))
                    .forEach(this::take);
            recheck.forEach(rows ->
                    secondLooks.add(() -> holders(archive, newKeys.stored(live, columns.keySet(), rows))));
        });
    }

    private void insertedKeys(TableName target) {
        ArchiveHandle archive = knowledge.archived(target);
        if (archive == null) {
            if (knowledge.view(target) != null) {
                throw Refusal.VIEW.of(target, "cannot be inserted into; insert into the table");
            }
            return;
        }
        LiveTable live = archive.requireUnchanged();
        Supplier<List<ReadSet>> holders = () -> holders(
                archive,
                Stream.concat(newKeys.inserted(live).stream(), newKeys.upserted(live).stream())
                        .toList());
        if (!outline.query().isEmpty()) {
            thaw(archive);
            if (phantoms.arePossible()) {
                secondLooks.add(holders);
            }
        }
        holders.get().forEach(this::take);
    }

    /** With the row that holds a key back in the table, MySQL itself raises the error, replaces, updates or ignores. */
    private List<ReadSet> holders(ArchiveHandle archive, List<UniqueKeyValues.Key> keys) {
        return keys.stream()
                .filter(key -> !key.match().isEmpty())
                .map(key -> Optional.ofNullable(key.match().wanted(archive, false))
                        .orElseThrow(
                                () -> phantoms.refusal(archive.name(), Refusal.KEY.of(key.name(), archive.name()))))
                .toList();
    }

    private void changedParent(TableRef table) {
        TableName name = table.table(schema);

        List<String> updated = outline.assignments().stream()
                .filter(each -> each.target().qualifier() == null
                        || table.alias().equalsIgnoreCase(each.target().qualifier()))
                .map(this::changedBy)
                .toList();
        if (name != null) {
            if (outline.deletesFrom(table.alias()) || !updated.isEmpty()) {
                events.put(name, Set.of(outline.kind().name()));
            }
            children(
                    name,
                    outline.deletesFrom(table.alias()) ? null : updated,
                    columns -> changedRows.parents(table, name, columns));
        }
    }

    private void replacedParent(TableName target) {
        if (hasChildren(target, replacedColumns())) {
            LiveTable live = reading.shard()
                    .server()
                    .call(db -> LiveTable.read(db, target))
                    .orElseThrow();
            replaced = new ReplacedParentRows(reading, execution, phantoms, newKeys, live);
            children(target, replacedColumns(), replaced);
        }
    }

    /** What an INSERT sets in a row that has one of its keys. Null for REPLACE, which deletes the row. */
    private @Nullable List<String> replacedColumns() {
        return outline.kind() == WriteStatement.Kind.REPLACE
                ? null
                : outline.assignments().stream().map(this::changedBy).toList();
    }

    /** One that keeps its column names none, and still fires the triggers. */
    private String changedBy(WriteStatement.Assignment assignment) {
        return newKeys.keeps(assignment) ? "" : assignment.target().name();
    }

    private boolean hasChildren(TableName parent, @Nullable List<String> updated) {
        return execution.state().foreignKeyChecks()
                && !ForeignKeyChildren.setOff(knowledge, parent, updated).isEmpty();
    }

    private void children(TableName parent, @Nullable List<String> updated, ForeignKeyChildren.Parents rows) {
        if (hasChildren(parent, updated)) {
            knowledge.archivesBelow(parent).forEach(this::thaw);
            new ForeignKeyChildren(reading, execution, knowledge, probes, phantoms, this::take)
                    .follow(parent, updated, rows);
        }
    }
}
