package io.coldgate.jobs.lifecycle;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.FileCatalog;
import io.coldgate.archive.catalog.TableCatalog;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.error.ConfigurationException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.TableName;

/** Stops a command from treating a table as unarchived when it has merely failed to find the table's archive. */
public final class MissingArchive {
    private MissingArchive() {}

    /** Throws unless the catalog has the table's archive, live or ended, or the table is a plain one. */
    public static void requireAccountedFor(Shard shard, TableName name) {
        require(shard, name, false);
    }

    /** As {@link #requireAccountedFor}, for an erasure, which also reaches an archive that only the store knows. */
    public static void requireErasable(Shard shard, TableName name) {
        require(shard, name, true);
    }

    private static void require(Shard shard, TableName name, boolean storeSuffices) {
        try (DbConnection db = shard.server().connect()) {
            TableCatalog catalog = new TableCatalog(db, shard.name());
            if (catalog.find(name).isPresent()
                    || (storeSuffices && !LostArchive.of(shard, db, name).isEmpty())) {
                return;
            }
            LostArchive.requireNone(shard, db, name);
            LiveTable live = LiveTable.read(db, name).orElse(null);
            if (live == null) {
                if (!EndedArchives.allNames(shard).contains(name)) {
                    throw new ConfigurationException("there is no table " + name + " on "
                            + shard.server().settings().address() + ", and no archive of it; correct the name");
                }
                return;
            }
            for (ArchivedTable archived : catalog.all()) {
                if (archived.layout().differenceFrom(live) == null
                        && new FileCatalog(db, archived).purgedTo() > 0
                        && LiveTable.read(db, archived.name()).isEmpty()) {
                    throw new ColdgateException(name + " has no archive, but has the columns of " + archived.name()
                            + ", which has one and is gone; run `coldgate adopt " + archived.name() + " --moved-to "
                            + name + "` if it was renamed, or with --discard-archive if it was dropped");
                }
            }
        }
    }
}
