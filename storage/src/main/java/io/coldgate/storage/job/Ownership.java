package io.coldgate.storage.job;

import io.coldgate.storage.ColdgateException;
import io.coldgate.storage.ConfigurationException;
import io.coldgate.storage.catalog.ArchivedTable;
import io.coldgate.storage.catalog.GuardCatalog;
import io.coldgate.storage.catalog.GuardRow;
import io.coldgate.storage.catalog.Manifest;
import io.coldgate.storage.catalog.TableCatalog;
import io.coldgate.storage.mysql.Database;
import io.coldgate.storage.table.TableName;
import java.util.Optional;

/** Keeps a clone or restore of the database from running jobs on files that another database depends on. */
public final class Ownership {
    private Ownership() {}

    /** The table's live archive, if it has one, which this database must own. Needs the {@link TableLock}. */
    static Optional<ArchivedTable> find(Shard shard, Database db, TableName name) {
        Optional<ArchivedTable> found = new TableCatalog(db, shard.name()).find(name);
        found.ifPresent(table -> manifest(shard, db, table));
        return found.map(table -> TableChanges.caughtUp(shard, db, table));
    }

    /** The manifest, which must name this database. */
    static Manifest manifest(Shard shard, Database db, ArchivedTable table) {
        Manifest manifest = Manifest.read(shard.store(), table).orElseThrow(() -> notInStore(shard, table));
        require(shard, db, table, manifest);
        return manifest;
    }

    static void require(Shard shard, Database db, ArchivedTable table, Manifest manifest) {
        requireOwner(shard, table, manifest);
        GuardRow guard = new GuardCatalog(db, table).read();
        if (manifest.purgedTo() > guard.purgedTo() || manifest.epoch() > guard.epoch()) {
            throw new ColdgateException(
                    "the archive of " + table.name()
                            + " is ahead of this database, which must have been restored; to go on from here, run `coldgate adopt`");
        }
    }

    static void requireOwner(Shard shard, ArchivedTable table, Manifest manifest) {
        if (!manifest.owner().equals(shard.owner())) {
            throw new ColdgateException(
                    "the archive of " + table.name() + " belongs to the database at " + manifest.owner() + ", not "
                            + shard.owner() + "; if this one has taken its place, run `coldgate adopt`");
        }
    }

    static void requireSameLayout(ArchivedTable table, GuardRow guard) {
        if (guard.equals(GuardRow.ABSENT) || guard.layoutVersion() != table.layoutVersion()) {
            throw new ColdgateException(table.name() + " was altered during the job; run the command again");
        }
    }

    /** Makes this database the owner. The grace period of every object that it does not need starts again. */
    public static void adopt(Shard shard, ArchivedTable table) {
        requireInStore(shard, table);
        try (Database db = shard.server().connect()) {
            Manifest.current(db, table, shard.owner()).write(shard.store(), table);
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
