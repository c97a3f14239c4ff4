package io.coldgate.jobs.ddl;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.DdlIntent;
import io.coldgate.archive.catalog.TableCatalog;
import io.coldgate.archive.schema.DirectChangeHints;
import io.coldgate.archive.schema.IdentityCatalog;
import io.coldgate.archive.schema.InnoDbIds;
import io.coldgate.archive.schema.SchemaMismatchException;
import io.coldgate.archive.schema.StatementCounts;
import io.coldgate.archive.schema.TableIdentity;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.LiveTable;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Keeps a table's identity through a statement that may give it other InnoDB ids. The statement is noted in the catalog
 * first, so that gateways do not take it for a direct change, and so that another process can record the new ids if
 * this one dies. Its session must hold the lock of {@link DdlIntent#lockName} from before {@link #begin} until after
 * {@link #end}.
 */
public final class TableRebuilds {
    /** What a statement can have done to the table. */
    public enum RebuildEffect {
        FAILED,
        APPLIED,
        /** It was applied, and may have replaced partitions by others. */
        REPARTITIONED
    }

    private TableRebuilds() {}

    /** Throws a {@link SchemaMismatchException} if the table has had a direct change that the new ids would hide. */
    public static void begin(Shard shard, DbConnection db, ArchivedTable table, long id) {
        new IdentityCheck(shard)
                .require(db, table, DirectChangeHints.NONE, false)
                .run();
        TableIdentity.Rebuild rebuild = new TableIdentity.Rebuild(
                id, StatementCounts.read(db), hasRows(db, table).orElse(null));
        new IdentityCatalog(db, table)
                .update(stored -> stored.withRebuilds(Stream.concat(stored.rebuilds().stream(), Stream.of(rebuild))
                        .toList()));
    }

    /** As {@link #begin}, for a statement that may run on a refused table, since it may be what undoes the direct change. */
    public static boolean beginUnlessRefused(Shard shard, DbConnection db, ArchivedTable table, long id) {
        if (LiveTable.read(db, table.name()).filter(LiveTable::canMoveRows).isEmpty()) {
            return false;
        }
        try {
            begin(shard, db, table, id);
            return true;
        } catch (SchemaMismatchException e) {
            return false;
        }
    }

    /**
     * Records the table as the statement has left it.
     *
     * @return whether the table has other ids now
     */
    public static boolean end(Shard shard, DbConnection db, ArchivedTable known, long id, RebuildEffect outcome) {
        ArchivedTable table = new TableCatalog(db, shard.name()).reload(known).orElse(null);
        if (table == null) {
            return false;
        }
        IdentityCatalog catalog = new IdentityCatalog(db, table);
        TableIdentity before = catalog.read().orElse(null);
        if (before == null) {
            return false;
        }
        Optional<TableIdentity> now = before.rebuilds().stream()
                .filter(rebuild -> outcome != RebuildEffect.FAILED && rebuild.id() == id)
                .findFirst()
                .flatMap(rebuild -> observe(shard, db, table)
                        .filter(found ->
                                before.ids().changedIn(found.ids()).isEmpty() || keptRows(db, table, rebuild, false)))
                .filter(found -> outcome == RebuildEffect.REPARTITIONED
                        || before.definition()
                                .partitioning()
                                .missingFrom(found.definition().partitioning())
                                .isEmpty());
        catalog.update(stored -> now.map(found -> withCatalogOf(stored, found).succeeding(stored, false))
                .orElse(stored)
                .withRebuilds(stored.rebuilds().stream()
                        .filter(rebuild -> rebuild.id() != id)
                        .toList()));
        return now.isPresent() && !before.ids().changedIn(now.get().ids()).isEmpty();
    }

    private static Optional<TableIdentity> observe(Shard shard, DbConnection db, ArchivedTable table) {
        return LiveTable.read(db, table.name())
                .filter(live -> live.canMoveRows() && table.layout().differenceFrom(live) == null)
                .map(live -> TableIdentity.observe(db, shard.server().version(), table, live, InnoDbIds.read(db)));
    }

    /** No statement on the table accounts for a catalog that was reloaded meanwhile. */
    private static TableIdentity withCatalogOf(TableIdentity stored, TableIdentity found) {
        InnoDbIds.Ids ids = found.ids();
        return ids.server().equals(stored.ids().server())
                ? found.withIds(new InnoDbIds.Ids(
                        ids.server(),
                        ids.partitions(),
                        ids.rowVersions(),
                        stored.ids().catalog()))
                : found;
    }

    static boolean mayBeRunning(DbConnection db, TableIdentity.Rebuild rebuild) {
        return db.number("SELECT IS_USED_LOCK(?)", DdlIntent.lockName(rebuild.id())) != 0;
    }

    /**
     * Whether the new ids can be put down to the statement, and not to a direct TRUNCATE at the same time. A TRUNCATE
     * has only a moment in which to run, unless the statement was {@code interrupted} or had to wait for a lock on the
     * table.
     */
    static boolean keptRows(DbConnection db, ArchivedTable table, TableIdentity.Rebuild rebuild, boolean interrupted) {
        boolean truncated = StatementCounts.read(db).truncatedAnySince(rebuild.before());
        Boolean hadRows = rebuild.hadRows();
        boolean emptied = hadRows != null && hadRows && !hasRows(db, table).orElse(true);
        return (interrupted || hadRows == null) ? !truncated && !emptied : !(truncated && emptied);
    }

    /** Empty if the table is locked, as it may be by the very session whose statement this is. */
    private static Optional<Boolean> hasRows(DbConnection db, ArchivedTable table) {
        long wait = db.number("SELECT @@lock_wait_timeout");
        // MySQL has no wait below a second.
        db.update("SET lock_wait_timeout = /*M! 0 */ /*!80000 1 */");
        try {
            return Optional.of(db.number("SELECT 1 FROM " + table.name().sql() + " LIMIT 1") == 1);
        } catch (DatabaseException e) {
            if (!e.contended()) {
                throw e;
            }
            return Optional.empty();
        } finally {
            db.update("SET lock_wait_timeout = " + wait);
        }
    }
}
