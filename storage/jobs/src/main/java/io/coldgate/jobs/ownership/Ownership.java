package io.coldgate.jobs.ownership;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.GuardRow;
import io.coldgate.archive.catalog.Manifest;
import io.coldgate.archive.catalog.TableCatalog;
import io.coldgate.archive.schema.SchemaMismatchException;
import io.coldgate.archive.shard.Shard;
import io.coldgate.archive.shard.TableFolder;
import io.coldgate.archive.store.ObjectKeys;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.error.ConfigurationException;
import io.coldgate.core.json.Json;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.TableName;
import io.coldgate.jobs.ddl.IdentityCheck;
import io.coldgate.jobs.ddl.TableChanges;
import java.util.Optional;
import java.util.Set;

/** Keeps a clone or restore of the database from running jobs on files that another database depends on. */
public final class Ownership {
    private Ownership() {}

    /** The table's live archive, if it has one, which this database must own. Needs the {@link TableLock}. */
    public static Optional<ArchivedTable> find(Shard shard, DbConnection db, TableName name) {
        Optional<ArchivedTable> found = new TableCatalog(db, shard.name()).find(name);
        found.ifPresent(table -> manifest(shard, db, table));
        return found.map(table -> TableChanges.caughtUp(shard, db, table));
    }

    /** The manifest, which must name this database. */
    public static Manifest manifest(Shard shard, DbConnection db, ArchivedTable table) {
        Manifest manifest = requireInStore(shard, table);
        require(shard, db, table, manifest);
        return manifest;
    }

    public static void require(Shard shard, DbConnection db, ArchivedTable table, Manifest manifest) {
        manifest.requireOwner(shard.owner());
        if (CatalogLoss.of(db, table, manifest) != CatalogLoss.NONE) {
            throw new ColdgateException(CatalogLoss.problem(table.name()));
        }
    }

    /** Keeps a clone from beginning an archive among its original's, which would take that for its own lost one. */
    public static void requireShard(Shard shard) {
        String owner = shard.owner();
        String root = ObjectKeys.segment(shard.name()) + "/";
        String other = null;
        for (String schema : shard.store().folders(root)) {
            for (String folder : shard.store().folders(root + schema + "/")) {
                try {
                    other = Manifest.head(shard.store(), root + schema + "/" + folder + "/")
                            .map(Manifest.Head::owner)
                            .orElse(other);
                } catch (Json.Unreadable e) {
                    continue;
                }
                if (owner.equals(other)) {
                    return;
                }
            }
        }
        if (other != null) {
            throw new ColdgateException(
                    "shard " + shard.name() + " of this store belongs to the database at " + other + ", not " + owner
                            + "; give this one an `archive` of its own, or if it has taken that one's place, run `coldgate adopt`");
        }
    }

    public static void requireSameLayout(ArchivedTable table, GuardRow guard) {
        if (guard.equals(GuardRow.ABSENT) || guard.layoutVersion() != table.layoutVersion()) {
            throw new ColdgateException(table.name() + " was altered during the job; run the command again");
        }
    }

    /**
     * Makes this database the owner. The grace period of every object that it does not need starts again.
     *
     * @param restored lets it give up what the archive has gained since this database's catalog
     */
    public static void adopt(Shard shard, ArchivedTable table, boolean restored) {
        Manifest stored = requireInStore(shard, table);
        try (DbConnection db = shard.server().connect()) {
            IdentityCheck identity = new IdentityCheck(shard);
            Optional<SchemaMismatchException> reloaded = identity.ofCatalog(db, table);
            if (!restored && reloaded.isPresent()) {
                throw reloaded.get();
            }
            if (!restored && CatalogLoss.of(db, table, stored) != CatalogLoss.NONE) {
                throw new ColdgateException(CatalogLoss.problem(table.name()));
            }
            Manifest current = Manifest.current(db, table, shard.owner());
            TableFolder folder = TableFolder.list(shard.store(), table);
            Set<String> lostToBoth = folder.missing(stored.files());
            for (String name : folder.missing(current.files())) {
                if (!lostToBoth.contains(name)) {
                    throw new ColdgateException("the catalog of " + table.name() + " needs "
                            + shard.store().locate(table.key(name))
                            + ", which is gone; put it back from an object version, or take the archive as it is now with `coldgate rebuild "
                            + table.name() + " --trust-store`");
                }
            }
            identity.vouchForCatalog(db, table);
            current.write(shard.store(), table);
        }
    }

    /** Tells a wrong setting from damage. */
    public static Manifest requireInStore(Shard shard, ArchivedTable table) {
        return Manifest.read(shard.store(), table).orElseThrow(() -> notInStore(shard, table));
    }

    public static ConfigurationException notInStore(Shard shard, ArchivedTable table) {
        return new ConfigurationException(
                "the archive of " + table.name() + " is not at " + shard.store().locate(table.key("manifest.json"))
                        + "; put back the `archive` setting, shard name and schema name that it was made with");
    }
}
