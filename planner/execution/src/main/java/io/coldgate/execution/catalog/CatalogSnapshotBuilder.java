package io.coldgate.execution.catalog;

import io.coldgate.archive.catalog.BlockedName;
import io.coldgate.archive.dependents.ServerObjects;
import io.coldgate.archive.dependents.TableDependents;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.TableName;
import io.coldgate.execution.poll.CatalogReader;
import io.coldgate.execution.poll.DictionaryCache;
import io.coldgate.execution.poll.ServerRole;
import io.coldgate.execution.table.ArchiveHandle;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Builds a {@link CatalogSnapshot} from what a poll has read. Only {@link #configure} is thread-safe. */
final class CatalogSnapshotBuilder {
    /** Everything that a snapshot depends on, apart from the server's views, routines and keys. */
    private record Inputs(
            List<ArchiveHandle> tables,
            List<ArchiveHandle> announced,
            Set<LostCatalogDetector.Loss> lost,
            Set<BlockedName> held,
            Set<TableName> unfenced,
            Set<TableName> polledBeforeWrites) {}

    private final DictionaryCache dictionary;
    private final LostCatalogDetector losses;
    private final Function<BlockedName, RuntimeException> awaitRelease;
    private final Consumer<TableName> requireUnpurged;
    private final boolean namesIgnoreCase;
    private final Map<TableName, TableDependents> dependents = new HashMap<>();
    private volatile Set<TableName> configured = Set.of();
    private volatile Set<TableName> trusted = Set.of();
    private ServerObjects objects = DictionaryCache.NO_OBJECTS;
    private @Nullable Inputs inputs;
    private @Nullable CatalogSnapshot catalog;
    private long generation;
    private boolean simulating;

    CatalogSnapshotBuilder(
            DictionaryCache dictionary,
            LostCatalogDetector losses,
            Function<BlockedName, RuntimeException> awaitRelease,
            Consumer<TableName> requireUnpurged,
            boolean namesIgnoreCase) {
        this.dictionary = dictionary;
        this.losses = losses;
        this.awaitRelease = awaitRelease;
        this.requireUnpurged = requireUnpurged;
        this.namesIgnoreCase = namesIgnoreCase;
    }

    /**
     * Returns whether views and routines may lead elsewhere now.
     *
     * @param acknowledged the routines with dynamic SQL that the operator has vouched for
     */
    boolean configure(Set<TableName> tables, Set<TableName> acknowledged) {
        boolean changed = !acknowledged.equals(trusted);
        configured = tables;
        trusted = acknowledged;
        return changed;
    }

    /**
     * Returns the previous snapshot itself if nothing has changed, because sessions cache their plans by its identity.
     *
     * @param fenced whether there is a new fence, which must not be answered from old views and routines
     * @param afresh whether to work everything out again
     */
    CatalogSnapshot build(
            DbConnection db,
            List<ArchiveHandle> tables,
            Set<BlockedName> held,
            CatalogReader.Catalogs read,
            ServerRole role,
            boolean fenced,
            boolean afresh) {
        List<ArchiveHandle> announced =
                tables.stream().filter(archive -> archive.table().announced()).toList();
        Set<TableName> unfenced = new HashSet<>();
        if (!role.isFenced()) {
            unfenced.addAll(configured);
            tables.forEach(archive -> unfenced.add(archive.name()));
            announced.forEach(archive -> unfenced.remove(archive.name()));
        }
        Inputs now =
                new Inputs(tables, announced, losses.current(), held, unfenced, role.readOnly() ? Set.of() : unfenced);
        boolean same = now.equals(inputs);
        boolean needed = !announced.isEmpty() || !now.lost().isEmpty() || !unfenced.isEmpty() || simulating;
        ServerObjects current = dictionary.readObjects(db, needed, fenced || afresh || !same);
        if (afresh || !current.equals(objects)) {
            objects = current;
            dependents.clear();
        } else if (catalog != null && same && (generation == dictionary.generation() || read.sharesStorage())) {
            return catalog;
        }
        generation = dictionary.generation();
        inputs = now;
        catalog = new CatalogSnapshot(
                tables,
                objects,
                namesIgnoreCase,
                this::dependentsOf,
                unfenced,
                new BlockedNames(
                        now.lost(),
                        losses::refusal,
                        held,
                        awaitRelease,
                        now.polledBeforeWrites(),
                        requireUnpurged,
                        this::dependentsOf));
        return catalog;
    }

    /** Makes polls read views and routines even while nothing is archived. Returns true the first time. */
    boolean startSimulating() {
        boolean starts = !simulating;
        simulating = true;
        return starts;
    }

    /** The snapshot that there would be if the catalog held these tables. */
    CatalogSnapshot simulate(List<ArchiveHandle> tables) {
        return new CatalogSnapshot(tables, objects, namesIgnoreCase, this::dependentsOf, Set.of(), BlockedNames.NONE);
    }

    private TableDependents dependentsOf(TableName table) {
        return dependents.computeIfAbsent(table, unused -> new TableDependents(objects, table, trusted));
    }
}
