package io.coldgate.jobs.ddl;

import static java.util.stream.Collectors.joining;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.CatalogTables;
import io.coldgate.archive.schema.ArchivedRowChecks;
import io.coldgate.archive.schema.InnoDbIds;
import io.coldgate.archive.schema.Partitioning;
import io.coldgate.archive.schema.StatementCounts;
import io.coldgate.archive.schema.TableIdentity;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.TableName;
import io.coldgate.jobs.ownership.CatalogLoss;
import java.util.Collections;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Tells from InnoDB's ids whether a table or its catalog has been replaced since its identity was recorded. */
final class IdComparison {
    private final Shard shard;
    private final DbConnection db;
    private final ArchivedTable table;
    private final TableIdentity recorded;
    private final InnoDbIds all;
    private final InnoDbIds.Ids was;
    private final InnoDbIds.Ids now;
    private final String adopt;

    /** @param table under the name that it is taken to have now */
    IdComparison(Shard shard, DbConnection db, ArchivedTable table, TableIdentity recorded, InnoDbIds all) {
        this.shard = shard;
        this.db = db;
        this.table = table;
        this.recorded = recorded;
        this.all = all;
        this.was = recorded.ids();
        this.now = all.of(table.name());
        this.adopt = "`coldgate adopt " + table.name();
    }

    private boolean sameServer() {
        return was.server().equals(now.server());
    }

    /** Whether the table and all of its catalog have new ids. */
    private boolean renewedTogether() {
        return Collections.disjoint(was.catalog(), now.catalog())
                && Collections.disjoint(was.ofTable(), now.ofTable())
                && all.holderOf(was.ofTable()).isEmpty();
    }

    /** Whether the recorded ids can be compared with the present ones. */
    boolean comparable() {
        return sameServer() && !(renewedTogether() && dumpWasLoaded());
    }

    private boolean dumpWasLoaded() {
        return StatementCounts.read(db)
                .loadedSince(recorded.trace().counters(), was.catalog().size() + 1);
    }

    boolean changedWhole() {
        return was.changedIn(now).size() == was.partitions().size();
    }

    TableIdentity.@Nullable DirectChange ofCatalog() {
        if (!sameServer()) {
            TableIdentity.DirectChange finding = recorded.finding();
            if (finding != null && finding.ofCatalog()) {
                return finding;
            }
            return reloadedElsewhere() ? reloadedAlone(table.name()) : null;
        }
        // A catalog from before a rebuild of the table has other ids for it too. That rebuild wrote the manifest.
        boolean alone = renewedTogether()
                ? now.partitions().keySet().stream().allMatch(now::predatesCatalog)
                        && CatalogLoss.isBehindOwnManifest(shard, db, table)
                : !was.catalog().equals(now.catalog());
        return alone ? reloadedAlone(table.name()) : null;
    }

    /**
     * Whether this server has the catalog from a dump that is newer than the table, and the recorded server had not. A whole
     * dump creates tables in the order of their names, so it does the same to a table whose name comes first.
     */
    private boolean reloadedElsewhere() {
        return !now.hasOriginalCatalog()
                && now.predatesCatalog()
                && (was.hasOriginalCatalog() || !was.predatesCatalog())
                && table.name().name().compareTo(CatalogTables.COLUMNS) > 0;
    }

    static TableIdentity.DirectChange reloadedAlone(TableName table) {
        return new TableIdentity.DirectChange(
                "its catalog was reloaded or rebuilt without it",
                "run `coldgate rebuild " + table + " --trust-store`, or `coldgate adopt " + table
                        + " --restored` if the two are of the same moment",
                null,
                true);
    }

    /** The partitions that may have lost their rows, except those that cannot hold an archived row. */
    Set<String> changedPartitions(boolean rebuilt) {
        Partitioning before = recorded.definition().partitioning();
        Set<String> changed =
                new TreeSet<>(rebuilt ? Set.of() : comparable() ? was.changedIn(now) : renewedElsewhere());
        if (before.hasBounds() && (!changed.isEmpty() || rebuilt || !comparable())) {
            Partitioning present = Partitioning.read(db, table.name());
            changed.addAll(before.missingFrom(present));
            if (!changed.isEmpty() && before.comparesWith(present)) {
                try (ArchivedRowChecks rows = new ArchivedRowChecks(db, shard.store(), table, () -> {})) {
                    changed.removeAll(before.aboveArchive(db, changed, table.layout(), rows));
                }
            }
        }
        return changed;
    }

    /**
     * A replica gives out other ids than its source, but in the same order. So a table that was older than the catalog
     * there, and is younger here, has been created anew.
     */
    private Set<String> renewedElsewhere() {
        if (recorded.revision() > 0 || !was.hasOriginalCatalog() || !now.hasOriginalCatalog()) {
            return Set.of();
        }
        return was.partitions().keySet().stream()
                .filter(partition -> was.predatesCatalog(partition) && !now.predatesCatalog(partition))
                .collect(Collectors.toSet());
    }

    /**
     * Null if the table has its rows still.
     *
     * @param rebuilt whether a rebuild of the whole table is accounted for
     */
    TableIdentity.@Nullable DirectChange ofTable(boolean rebuilt) {
        TableIdentity.DirectChange earlier = recorded.finding();
        if (!comparable() && earlier != null && !earlier.ofCatalog() && !rebuilt) {
            return earlier;
        }

        TableName holder =
                comparable() && changedWhole() ? all.holderOf(was.ofTable()).orElse(null) : null;
        if (holder != null) {
            return TableIdentity.DirectChange.replaced(table.name(), holder);
        }
        Set<String> changed = changedPartitions(rebuilt);
        if (changed.isEmpty()) {
            return null;
        }
        if (changed.size() == was.partitions().size()) {
            return TableIdentity.DirectChange.replaced(table.name(), null);
        }
        String problem = "partition " + changed.iterator().next()
                + (changed.size() > 1 ? " and " + (changed.size() - 1) + " more were" : " was")
                + " dropped, truncated, exchanged or rebuilt";
        return new TableIdentity.DirectChange(
                problem,
                changed.stream().allMatch(this::canDiscard)
                        ? "run " + adopt + " --discard-partition "
                                + changed.stream().limit(8).collect(joining(","))
                                + "` if the archived rows go too, or the same with --same-table if they stay"
                        : "run " + adopt + " --same-table`, and then DELETE any archived rows that should have gone");
    }

    /**
     * Whether the archived rows of a partition can be discarded. They are found by the partition's recorded bounds,
     * so it must have some. It must also have been emptied as a whole: a subpartition that still has its InnoDB id
     * has kept its rows.
     */
    boolean canDiscard(String partition) {
        Partitioning before = recorded.definition().partitioning();
        return before.hasBounds()
                && was.partitions().containsKey(partition)
                && (!comparable() || Collections.disjoint(was.partitions().get(partition), now.ofTable()));
    }
}
