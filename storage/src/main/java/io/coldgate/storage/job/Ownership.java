package io.coldgate.storage.job;

import io.coldgate.storage.ColdgateException;
import io.coldgate.storage.ConfigurationException;
import io.coldgate.storage.catalog.ArchivedTable;
import io.coldgate.storage.catalog.FileCatalog;
import io.coldgate.storage.catalog.Manifest;
import io.coldgate.storage.mysql.Database;

/** Keeps a clone or restore of the database from running jobs on files that another database depends on. */
public final class Ownership {
    private Ownership() {}

    static void require(Shard shard, Database db, ArchivedTable table, Manifest manifest) {
        if (!manifest.owner().equals(shard.owner())) {
            throw new ColdgateException(
                    "the archive of " + table.name() + " belongs to the database at " + manifest.owner() + ", not "
                            + shard.owner() + "; if this one has taken its place, run `coldgate adopt`");
        }
        if (manifest.purgedTo() > new FileCatalog(db, table).purgedTo()) {
            throw new ColdgateException(
                    "the archive of " + table.name()
                            + " is ahead of this database, which must have been restored; to go on from here, run `coldgate adopt`");
        }
    }

    /** Makes this database the owner. Files that only the former owner knew stay in the store. */
    public static void adopt(Shard shard, ArchivedTable table) {
        requireInStore(shard, table);
        try (Database db = shard.server().connect()) {
            Manifest.checkpoint(shard.store(), db, table, shard.owner());
        }
    }

    /** Tells a wrong setting from damage. */
    static void requireInStore(Shard shard, ArchivedTable table) {
        if (Manifest.read(shard.store(), table).isEmpty()) {
            throw notInStore(shard, table);
        }
    }

    static ConfigurationException notInStore(Shard shard, ArchivedTable table) {
        return new ConfigurationException(
                "the archive of " + table.name() + " is not at " + shard.store().locate(table.key("manifest.json"))
                        + "; put back the `archive` setting, shard name and schema name that it was made with");
    }
}
