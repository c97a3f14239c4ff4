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
import io.coldgate.plan.write.Assignments;
import io.coldgate.plan.write.WriteStatement;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.tree.Dml.Assignment;
import io.coldgate.sql.tree.Query.LockClause;
import io.coldgate.sql.tree.Query.Select;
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
    private final ReadContext readContext;
    private final StatementContext context;
    private final CatalogSnapshot catalog;
    private final WriteStatement write;
    private final StatementTransaction transaction;
    private final Edits edits;
    private final PhantomCheck phantoms;
    private final OrphanCheck orphans;
    private final LockingProbes probes;
    private final Assignments assignments;
    private final InsertKeyValues insertKeys;
    private final UpdateKeyValues updateKeys;
    private final AffectedRowQueries changedRows;
    private final @Nullable String schema;
    private final Map<ArchiveHandle, Thaw> thaws = new LinkedHashMap<>();
    private final List<Supplier<List<ReadSet>>> rechecks = new ArrayList<>();
    private final Set<TableName> changed = new HashSet<>();
    private final Map<TableName, Set<String>> events = new HashMap<>();
    private final Set<ArchiveHandle> readInSnapshot = new HashSet<>();
    private @Nullable ReplacedParentRows replaced;

    /** @param edits takes the changes that the statement needs */
    ThawCoordinator(
            ReadContext readContext,
            StatementContext context,
            CatalogSnapshot catalog,
            WriteStatement write,
            StatementTransaction transaction,
            Edits edits,
            boolean forcedId) {
        this.readContext = readContext;
        this.context = context;
        this.catalog = catalog;
        this.write = write;
        this.transaction = transaction;
        this.schema = context.state().schema();
        this.edits = edits;
        this.orphans = new OrphanCheck(readContext.shard(), context, catalog);
        this.phantoms = new PhantomCheck(readContext, context, catalog, transaction, write);
        this.probes = new LockingProbes(context, catalog, write, phantoms);
        this.changedRows = new AffectedRowQueries(readContext, context, write, probes, phantoms);
        this.assignments = new Assignments(write);
        AssignedValues values = new AssignedValues(context, probes, write.sql(), edits, transaction);
        UniqueKeys keys = new UniqueKeys(readContext.shard(), context.state(), catalog, write, values, forcedId);
        this.insertKeys = new InsertKeyValues(context, catalog, write, probes, values, keys);
        this.updateKeys = new UpdateKeyValues(write, probes, values, keys);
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
        return probes.volatility().isVolatile();
    }

    /** Whether running the statement again, after a rollback, would leave no trace of the first time. */
    boolean canRepeat() {
        return !hasEffects() && write.kind() != WriteStatement.Kind.CREATE && !phantoms.haveTriggers(changed);
    }

    /** @param missed what earlier runs of the statement turned out to need */
    void run(Collection<ReadSet> missed) {
        Map<QueryStructure, QueryStructure> queries = new LinkedHashMap<>();
        for (RawSql text : write.impliedQueries()) {
            QueryStructure typed = probes.structure(text);
            queries.put(typed, new ViewExpander(readContext.planning(context, catalog)).unfold(typed));
        }
        TableName target = write.target(schema);
        if (wantsGapLocks(List.copyOf(queries.values()), target)) {
            transaction.preferGapLocks();
        }
        if (target != null) {
            changed.add(target);
            events.put(
                    target,
                    write.kind() == WriteStatement.Kind.REPLACE
                            ? Set.of("INSERT", "DELETE")
                            : write.assignments().isEmpty() ? Set.of("INSERT") : Set.of("INSERT", "UPDATE"));
            if (write.kind() == WriteStatement.Kind.REPLACE
                    || !write.assignments().isEmpty()) {
                phantoms.mayChange(target);
            }
        }
        queries.forEach(this::thawQueriedRows);
        missed.forEach(this::take);
        if (target != null) {
            thawInsertedKeys(target);
            thawChildrenOfReplaced(target);
        }
        phantoms.apply(edits, probes, () -> archives().iterator().next().name());
        if (!rechecks.isEmpty()
                || phantoms.canFail()
                || changedRows.needsCheck()
                || (replaced != null && phantoms.arePossible())) {
            transaction.mark();
        }
    }

    /** Gap locks hold up other writers, so they are asked for only where a phantom could make the statement fail. */
    private boolean wantsGapLocks(List<QueryStructure> queries, @Nullable TableName target) {
        long tables = queries.stream().flatMap(QueryStructure::tables).count();
        if (write.searched() != null) {
            List<QueryBlock> blocks = queries.get(0).blocks();
            return tables > 1 && (blocks.size() > 1 || blocks.get(0).hasOuterJoin());
        }
        return tables > 1
                || (target != null
                        && ((tables > 0 && catalog.archived(target) != null)
                                || hasChildren(target, replacedColumns())));
    }

    private void thawQueriedRows(QueryStructure typed, QueryStructure expanded) {
        List<TableRef> outermost = write.searched() == null
                ? List.of()
                : typed.root().blocks().get(0).tables();
        outermost.stream()
                .flatMap(table -> Stream.ofNullable(table.table(schema)))
                .forEach(table -> {
                    changed.add(table);
                    phantoms.mayChange(table);
                });
        if (!outermost.isEmpty()) {
            phantoms.choosesBy(expanded, schema);
        }
        ReadSetAnalyzer analyzer = new ReadSetAnalyzer(readContext.planning(context, catalog), expanded);
        analyzer.archives().values().forEach(this::thaw);
        JoinKeyCheck joins = new JoinKeyCheck(context, catalog, write, phantoms, typed, expanded);
        analyzer.inOrder().forEach(table -> thawTableRows(analyzer, joins, table));
        joins.apply(edits);
        if (write.kind() == WriteStatement.Kind.UPDATE) {
            thawUpdatedKeys(typed, expanded, analyzer);
        }
        outermost.forEach(this::thawChildrenOfChanged);
    }

    /**
     * After the statement: false if it may have met a {@linkplain PhantomCheck phantom} whose archived rows were not thawed.
     *
     * @param missed takes those rows, where they are known
     */
    boolean stillComplete(Collection<ReadSet> missed) {
        List<ReadSet> lacking = rechecks.stream()
                .flatMap(recheck -> recheck.get().stream())
                .filter(wanted -> !thaw(wanted.archive()).hasTaken(wanted))
                .toList();
        missed.addAll(lacking);
        return lacking.isEmpty()
                && changedRows.areDeleted()
                && (replaced == null || replaced.wereAllFollowed())
                && phantoms.readLocks().usedExpectedKeys();
    }

    private Thaw thaw(ArchivedTableInfo table) {
        ArchiveHandle archive = catalog.handleOf(table);
        archive.requireUnchanged();
        return thaws.computeIfAbsent(archive, unused -> new Thaw(readContext, context, transaction, archive, orphans));
    }

    private void take(ReadSet wanted) {
        thaw(wanted.archive()).take(wanted, false);
    }

    private void thawTableRows(ReadSetAnalyzer analyzer, JoinKeyCheck joins, TableRef table) {
        boolean locking = write.kind() == WriteStatement.Kind.LOCKING_READ;
        boolean skipLocked = write.locksWith("SKIP LOCKED");
        boolean inSnapshot = locking && table.block().select().tail().locks().isEmpty();
        // A locking read with several blocks may take its keys from an older snapshot. SKIP LOCKED must not wait for
        // keys.
        boolean joinable = write.assignments().stream().noneMatch(assignments::seesEarlier)
                && !skipLocked
                && !(locking && write.node().all(Select.class).size() > 1);
        Supplier<@Nullable JoinKeys> joinKeys = () -> joinable
                ? analyzer.joinKeys(
                        table, joins::isChanged, keys -> joins.protection(table, keys) != JoinKeyCheck.Protection.NONE)
                : null;
        JoinKeys keys = joinKeys.get();
        ReadSet wanted = analyzer.of(table, keys);
        // Another shared read locks the rows that it thaws exclusively, so a shared read that skipped those would lose
        // them.
        boolean exclusive = write.node().all(LockClause.class).stream().allMatch(LockClause::exclusive);
        thaw(wanted.archive()).take(wanted, skipLocked && exclusive && !inSnapshot);
        if (keys != null && joins.protect(table, keys)) {
            rechecks.add(() -> List.of(analyzer.of(table, joinKeys.get())));
        }
        if (inSnapshot) {
            readInSnapshot.add(catalog.handleOf(wanted.archive()));
        }
    }

    private void thawUpdatedKeys(QueryStructure typed, QueryStructure expanded, ReadSetAnalyzer analyzer) {
        Map<TableRef, Map<Column, Assignment>> assigned = new LinkedHashMap<>();
        for (int i = 0; i < write.assignments().size(); i++) {
            Assignment assignment = write.assignments().get(i);
            ReadSetAnalyzer.Place place = analyzer.selected(i);
            if (place != null) {
                Map<Column, Assignment> ofTable = assigned.computeIfAbsent(place.table(), unused -> new HashMap<>());
                if (!assignments.keeps(assignment)) {
                    ofTable.put(place.column(), assignment);
                }
            }
        }
        assigned.forEach((table, columns) -> {
            ArchiveHandle archive =
                    catalog.handleOf(requireNonNull(analyzer.archives().get(table)));
            boolean named = typed.root().blocks().get(0).tables().stream()
                    .anyMatch(own ->
                            own.alias().equals(table.alias()) && archive.equals(catalog.archived(own.table(schema))));
            LiveTable live = archive.requireUnchanged();
            UpdateTargets tables = new UpdateTargets(readContext, context, catalog, write, probes);
            Set<LockedTargetRows> uncertain = new HashSet<>();
            UpdateKeyValues.Probe probe = (expressions, values) -> changedRows.values(
                    tables.describe(
                            expanded, table, live, archive.layout().key(), named, columns, phantoms.arePossible()),
                    expressions,
                    values,
                    uncertain::add);
            holders(archive, updateKeys.updated(live, named ? table.alias() : null, columns, probe))
                    .forEach(this::take);
            uncertain.forEach(rows ->
                    rechecks.add(() -> holders(archive, updateKeys.stored(live, columns.keySet(), rows))));
        });
    }

    private void thawInsertedKeys(TableName target) {
        ArchiveHandle archive = catalog.archived(target);
        if (archive == null) {
            if (catalog.view(target) != null) {
                throw Refusal.VIEW.of(target, "cannot be inserted into; insert into the table");
            }
            return;
        }
        LiveTable live = archive.requireUnchanged();
        Supplier<List<ReadSet>> holders = () -> holders(
                archive,
                Stream.concat(insertKeys.inserted(live).stream(), insertKeys.upserted(live).stream())
                        .toList());
        if (write.query() != null) {
            thaw(archive);
            if (phantoms.arePossible()) {
                rechecks.add(holders);
            }
        }
        holders.get().forEach(this::take);
    }

    /** With the row that holds a key back in the table, MySQL itself raises the error, replaces, updates or ignores. */
    private List<ReadSet> holders(ArchiveHandle archive, List<KeyValues> keys) {
        return keys.stream()
                .filter(key -> !key.matcher().isEmpty())
                .map(key -> Optional.ofNullable(key.matcher().wanted(archive, false))
                        .orElseThrow(
                                () -> phantoms.refusal(archive.name(), Refusal.KEY.of(key.name(), archive.name()))))
                .toList();
    }

    private void thawChildrenOfChanged(TableRef table) {
        TableName name = table.table(schema);
        List<String> updated = write.assignments().stream()
                .filter(each -> each.target().table() == null
                        || table.alias().equalsIgnoreCase(each.target().table()))
                .map(this::changedBy)
                .toList();
        if (name != null) {
            if (write.deletesFrom(table.alias()) || !updated.isEmpty()) {
                events.put(name, Set.of(write.kind().name()));
            }
            thawChildren(
                    name,
                    write.deletesFrom(table.alias()) ? null : updated,
                    columns -> changedRows.parents(table, name, columns));
        }
    }

    private void thawChildrenOfReplaced(TableName target) {
        if (hasChildren(target, replacedColumns())) {
            LiveTable live = readContext
                    .shard()
                    .server()
                    .call(db -> LiveTable.read(db, target))
                    .orElseThrow();
            replaced = new ReplacedParentRows(readContext.shard(), context, phantoms, insertKeys, live);
            thawChildren(target, replacedColumns(), replaced);
        }
    }

    /** What an INSERT sets in a row that has one of its keys. Null for REPLACE, which deletes the row. */
    private @Nullable List<String> replacedColumns() {
        return write.kind() == WriteStatement.Kind.REPLACE
                ? null
                : write.assignments().stream().map(this::changedBy).toList();
    }

    /** The column that an assignment changes. One that keeps its value gives an empty name, since it still fires triggers. */
    private String changedBy(Assignment assignment) {
        return assignments.keeps(assignment) ? "" : assignment.target().name();
    }

    private boolean hasChildren(TableName parent, @Nullable List<String> updated) {
        return context.state().foreignKeyChecks()
                && !ForeignKeyChildren.triggeredKeys(catalog, parent, updated).isEmpty();
    }

    private void thawChildren(TableName parent, @Nullable List<String> updated, ForeignKeyChildren.Parents rows) {
        if (hasChildren(parent, updated)) {
            catalog.archivesBelow(parent).forEach(this::thaw);
            new ForeignKeyChildren(readContext, context, catalog, probes, phantoms, this::take)
                    .follow(parent, updated, rows);
        }
    }
}
