package io.coldgate.jobs.ddl;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.FileCatalog;
import io.coldgate.archive.catalog.TableCatalog;
import io.coldgate.archive.schema.ArchivedRowChecks;
import io.coldgate.archive.schema.DirectChangeHints;
import io.coldgate.archive.schema.IdentityCatalog;
import io.coldgate.archive.schema.InnoDbIds;
import io.coldgate.archive.schema.SchemaMismatchException;
import io.coldgate.archive.schema.TableIdentity;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.InnoDbSize;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.TableName;
import java.math.BigDecimal;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Compares a table with its recorded {@link TableIdentity}, to notice DDL that bypassed the gateway. InnoDB's ids
 * belong to one server. On any other, such as a replica, an instance of this class remembers the ids that it saw first
 * and compares with those.
 */
public final class IdentityCheck {
    /**
     * The result of comparing a table with its recorded identity.
     *
     * @param mismatch why its statements must fail
     * @param rowsIn the table that has its rows now, if that is another
     * @param unrecorded whether {@link #record} has anything to write
     * @param provisional whether the verdict may change without further DDL
     */
    public record Verdict(
            @Nullable SchemaMismatchException mismatch,
            @Nullable TableName rowsIn,
            boolean unrecorded,
            boolean provisional) {}

    /** @param next what the catalog should hold */
    private record Assessment(
            @Nullable TableIdentity stored,
            @Nullable TableIdentity next,
            TableIdentity.@Nullable DirectChange finding) {}

    /** A server's own ids for the table, while the catalog holds another server's. */
    private record LocalIds(long revision, InnoDbIds.Ids recorded, InnoDbIds.Ids local) {}

    private final Shard shard;
    private final Map<Long, LocalIds> localIds = new ConcurrentHashMap<>();

    public IdentityCheck(Shard shard) {
        this.shard = shard;
    }

    /**
     * Writes nothing. A table that is missing or has other columns is judged by its ids alone, and one with an intent passes.
     *
     * @param ids may be out of date
     */
    public Verdict verdict(DbConnection db, ArchivedTable table, InnoDbIds ids) {
        if (table.intent() != null) {
            return new Verdict(null, null, false, true);
        }
        Assessment found = confirmed(db, table, ids, DirectChangeHints.NONE, false);
        TableIdentity.DirectChange finding = found.finding();
        TableIdentity stored = found.stored();
        return new Verdict(
                finding == null ? null : finding.about(table.name()),
                finding == null ? null : finding.rowsIn(),
                !Objects.equals(stored, found.next()),
                finding != null || (stored != null && !stored.rebuilds().isEmpty()));
    }

    /** In one query, those tables of a schema that have other ids than this server recorded, or a recorded finding. */
    public static List<ArchivedTable> suspects(DbConnection db, List<ArchivedTable> tablesOfOneSchema, InnoDbIds ids) {
        if (tablesOfOneSchema.isEmpty()) {
            return List.of();
        }
        Map<Long, TableIdentity> recorded =
                IdentityCatalog.inSchema(db, tablesOfOneSchema.get(0).name().schema());
        return tablesOfOneSchema.stream()
                .filter(table -> {
                    TableIdentity stored = recorded.get(table.id());
                    InnoDbIds.Ids now = ids.of(table.name());
                    return stored != null
                            && (stored.finding() != null
                                    || (stored.ids().server().equals(now.server())
                                            && !stored.ids().equals(now)));
                })
                .toList();
    }

    /** Records a first identity, a harmless change, or a change that replicas must refuse too. Needs no lock. */
    public void record(DbConnection db, ArchivedTable known) {
        new TableCatalog(db, shard.name())
                .reload(known)
                .filter(table -> table.intent() == null)
                .ifPresent(table ->
                        save(db, table, confirmed(db, table, InnoDbIds.read(db), DirectChangeHints.NONE, false)));
    }

    /**
     * Throws unless the archived rows belong to the table.
     *
     * @param table with the name and the columns that it has now
     * @param moved whether the operator has given that name
     * @return records the table as it was found
     */
    Runnable require(DbConnection db, ArchivedTable table, DirectChangeHints hints, boolean moved) {
        Assessment found = confirmed(db, table, InnoDbIds.read(db), hints, moved);
        if (found.finding() != null) {
            throw found.finding().about(table.name());
        }
        return () -> save(db, table, found);
    }

    private static void save(DbConnection db, ArchivedTable table, Assessment found) {
        TableIdentity next = found.next();
        IdentityCatalog catalog = new IdentityCatalog(db, table);
        TableIdentity assessed = found.stored();
        if (next != null && assessed == null) {
            catalog.add(next);
        } else if (next != null && assessed != null && !next.equals(assessed)) {
            catalog.update(stored -> stored.withFinding(null).equals(assessed.withFinding(null)) ? next : stored);
        }
    }

    /** Ids that were read before the record may predate a rebuild that it includes, or follow one that has just begun. */
    private Assessment confirmed(
            DbConnection db, ArchivedTable table, InnoDbIds ids, DirectChangeHints hints, boolean moved) {
        IdentityCatalog catalog = new IdentityCatalog(db, table);
        TableIdentity stored = catalog.read().orElse(null);
        InnoDbIds current = stored == null || isCurrent(table, stored, ids) ? ids : InnoDbIds.read(db);
        Assessment found = assess(db, table, stored, current, hints, moved);
        return found.finding() == null || catalog.read().equals(Optional.ofNullable(stored))
                ? found
                : confirmed(db, table, current, hints, moved);
    }

    /** Whether the ids are those that the record leads one to expect, or the first that this has seen of another server. */
    private boolean isCurrent(ArchivedTable table, TableIdentity stored, InnoDbIds ids) {
        InnoDbIds.Ids now = ids.of(table.name());
        LocalIds seen = localIds.get(table.id());
        if (now.server().equals(stored.ids().server())) {
            return now.equals(stored.ids());
        }
        return seen == null
                ? stored.revision() > 0
                        || stored.ids().partitions().keySet().stream().allMatch(now::predatesCatalog)
                : seen.equals(new LocalIds(stored.revision(), stored.ids(), now));
    }

    private Assessment assess(
            DbConnection db,
            ArchivedTable table,
            @Nullable TableIdentity stored,
            InnoDbIds ids,
            DirectChangeHints hints,
            boolean moved) {
        LiveTable live =
                LiveTable.read(db, table.name()).filter(LiveTable::canMoveRows).orElse(null);
        TableIdentity now = live == null || table.layout().differenceFrom(live) != null
                ? null
                : TableIdentity.observe(db, shard.server().version(), table, live, ids);
        boolean told = moved || !hints.equals(DirectChangeHints.NONE);
        if (stored == null) {
            TableIdentity.DirectChange finding =
                    now == null || told ? null : ofCounter(db, table, requireNonNull(live));
            return new Assessment(null, finding == null ? now : null, finding);
        }
        if (stored.rebuilds().stream().anyMatch(rebuild -> TableRebuilds.mayBeRunning(db, rebuild))) {
            return new Assessment(stored, stored, null);
        }
        boolean rebuilt = live != null && wasRebuilt(db, table, stored, ids.of(table.name()));
        IdComparison byIds = new IdComparison(shard, db, table, withLocalIds(table, stored, ids), ids);
        TableIdentity.DirectChange finding = byIds.ofCatalog();
        if (finding == null && new FileCatalog(db, table).purgedTo() > 0) {
            finding = hints.sameTable() ? null : byIds.ofTable(rebuilt || (told && byIds.changedWhole()));
            if (finding == null && now != null && !rebuilt) {
                DefinitionComparison definition =
                        new DefinitionComparison(shard, db, table, requireNonNull(live), stored, now);
                boolean sameIds = stored.ids().server().equals(now.ids().server()) && byIds.comparable();
                finding = definition
                        .ofGeneratedColumns()
                        .or(() -> told
                                        || byIds.comparable()
                                        || stored.ids().changedIn(now.ids()).isEmpty()
                                ? Optional.empty()
                                : Optional.ofNullable(ofCounter(db, table, live)))
                        .or(() -> sameIds && !told ? definition.ofReplacedColumns() : Optional.empty())
                        .or(() -> definition.ofUniqueKeys(hints.uniqueKeys()))
                        .or(definition::ofChecks)
                        .orElse(null);
            }
        }
        if (finding != null) {
            // A table that is missing is refused on every server, with a message of its own.
            return live == null && finding.rowsIn() == null && !finding.ofCatalog()
                    ? new Assessment(stored, stored, null)
                    : new Assessment(stored, stored.withRebuilds(List.of()).withFinding(finding), finding);
        }
        boolean same = now == null || (!told && stored.describes(now));
        return new Assessment(stored, same ? stored : requireNonNull(now).succeeding(stored, told), null);
    }

    /** Where there are no ids to compare, a TRUNCATE still shows in AUTO_INCREMENT, which dumps and replicas keep. */
    private TableIdentity.@Nullable DirectChange ofCounter(DbConnection db, ArchivedTable table, LiveTable live) {
        if (live.autoIncrementColumn() == null || !table.announced()) {
            return null;
        }
        BigDecimal next = InnoDbSize.of(db, table.name()).nextAutoIncrement();
        try (ArchivedRowChecks rows = new ArchivedRowChecks(db, shard.store(), table, () -> {})) {
            return rows.counterFrom(live, next).compareTo(next) > 0
                    ? TableIdentity.DirectChange.replaced(table.name(), null)
                    : null;
        }
    }

    /**
     * Whether an interrupted statement of Coldgate's explains the table's new ids. Only the server that ran it can
     * tell.
     */
    private static boolean wasRebuilt(DbConnection db, ArchivedTable table, TableIdentity stored, InnoDbIds.Ids now) {
        return !stored.rebuilds().isEmpty()
                && (!stored.ids().server().equals(now.server())
                        || stored.ids().changedIn(now).isEmpty()
                        || stored.rebuilds().stream()
                                .allMatch(rebuild -> TableRebuilds.keptRows(db, table, rebuild, true)));
    }

    /**
     * The stored identity, with this server's own ids in place of another server's, if they were seen under the same
     * revision before.
     */
    private TableIdentity withLocalIds(ArchivedTable table, TableIdentity stored, InnoDbIds ids) {
        InnoDbIds.Ids now = ids.of(table.name());
        if (now.server().equals(stored.ids().server()) || !stored.rebuilds().isEmpty()) {
            localIds.remove(table.id());
            return stored;
        }
        LocalIds seen = localIds.get(table.id());
        if (seen != null
                && seen.equals(new LocalIds(stored.revision(), stored.ids(), seen.local()))
                && seen.local().server().equals(now.server())) {
            return seen.local().equals(now) ? stored : stored.withIds(seen.local());
        }
        if (!now.partitions().isEmpty()) {
            localIds.put(table.id(), new LocalIds(stored.revision(), stored.ids(), now));
        }
        return stored;
    }

    /** Whether this server has given the table other ids than it recorded. */
    static boolean hasOtherIds(DbConnection db, ArchivedTable table) {
        InnoDbIds.Ids now = InnoDbIds.read(db).of(table.name());
        return new IdentityCatalog(db, table)
                .read()
                .map(TableIdentity::ids)
                .filter(was -> was.server().equals(now.server()) && Collections.disjoint(was.ofTable(), now.ofTable()))
                .isPresent();
    }

    /** Why the table's catalog cannot be trusted, if it was replaced without the table. */
    public Optional<SchemaMismatchException> ofCatalog(DbConnection db, ArchivedTable table) {
        return new IdentityCatalog(db, table)
                .read()
                .map(stored -> new IdComparison(shard, db, table, stored, InnoDbIds.read(db)).ofCatalog())
                .map(finding -> finding.about(table.name()));
    }

    /**
     * Records that rows of the catalog were put back. Its ids are forgotten, so it counts as reloaded.
     *
     * @param earlier what an earlier call returned, whose record the rest of the dump may have overwritten
     * @return the identity's revision, or null if an operator has vouched for the catalog since that call
     */
    public static @Nullable Long distrustCatalog(DbConnection db, ArchivedTable table, @Nullable Long earlier) {
        IdentityCatalog catalog = new IdentityCatalog(db, table);
        long found = catalog.read().map(TableIdentity::revision).orElse(0L);
        long revision = earlier == null ? found : earlier;
        catalog.update(stored -> {
            InnoDbIds.Ids ids = stored.ids();
            List<Long> none = Collections.nCopies(ids.catalog().size(), 0L);
            return stored.revision() > revision
                    ? stored
                    : stored.withIds(new InnoDbIds.Ids(ids.server(), ids.partitions(), ids.rowVersions(), none))
                            .withRevision(revision)
                            .withFinding(IdComparison.reloadedAlone(table.name()));
        });
        return found > revision ? null : revision;
    }

    /** Records the operator's assurance that the catalog and the table are from the same moment. */
    public void vouchForCatalog(DbConnection db, ArchivedTable table) {
        InnoDbIds ids = InnoDbIds.read(db);
        InnoDbIds.Ids now = ids.of(table.name());
        new IdentityCatalog(db, table).update(stored -> {
            IdComparison byIds = new IdComparison(shard, db, table, stored, ids);
            InnoDbIds.Ids was = byIds.comparable() ? stored.ids() : now;
            TableIdentity.DirectChange finding = stored.finding();
            return byIds.ofCatalog() == null
                    ? stored
                    : stored.withIds(
                                    new InnoDbIds.Ids(now.server(), was.partitions(), was.rowVersions(), now.catalog()))
                            .withRevision(stored.revision() + 1)
                            .withFinding(finding != null && finding.ofCatalog() ? null : finding);
        });
    }
}
