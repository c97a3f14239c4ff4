package io.coldgate.jobs.ownership;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.GuardRow;
import io.coldgate.archive.catalog.Manifest;
import io.coldgate.archive.shard.Shard;
import io.coldgate.archive.store.ObjectKeys;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.error.ConfigurationException;
import io.coldgate.core.json.Json;
import io.coldgate.core.mysql.DbConnection;

/** Keeps a clone or restore of the database from running jobs on files that another database depends on. */
public final class Ownership {
    private Ownership() {}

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

    /**
     * Stops a clone from beginning an archive in its original's shard. The original would mistake that archive for a
     * lost one of its own.
     */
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

    /** Reads the manifest. If there is none, reports a wrong setting and not damage. */
    public static Manifest requireInStore(Shard shard, ArchivedTable table) {
        return Manifest.read(shard.store(), table).orElseThrow(() -> notInStore(shard, table));
    }

    public static ConfigurationException notInStore(Shard shard, ArchivedTable table) {
        return new ConfigurationException(
                "the archive of " + table.name() + " is not at " + shard.store().locate(table.key("manifest.json"))
                        + "; put back the `archive` setting, shard name and schema name that it was made with");
    }
}
