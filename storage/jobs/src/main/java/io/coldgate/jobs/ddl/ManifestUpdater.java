package io.coldgate.jobs.ddl;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.Manifest;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.jobs.ownership.Ownership;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Brings a table's manifest up to date after DDL, where it can. */
final class ManifestUpdater {
    private static final Logger LOG = LoggerFactory.getLogger(ManifestUpdater.class);

    private final Shard shard;
    private final DbConnection db;

    ManifestUpdater(Shard shard, DbConnection db) {
        this.shard = shard;
        this.db = db;
    }

    void endedWithSchema(ArchivedTable table) {
        update(table, manifest -> {
            manifest.requireOwner(shard.owner());
            manifest.endedAt(db.number("SELECT UNIX_TIMESTAMP()")).write(shard.store(), table);
        });
    }

    /** Marks the manifest as ended. Otherwise its rows would be mistaken for those of a lost catalog. */
    void recordEnd(ArchivedTable table) {
        update(table, manifest -> {
            manifest.requireOwner(shard.owner());
            Manifest.current(db, table, shard.owner())
                    .endedAt(db.number("SELECT UNIX_TIMESTAMP()"))
                    .write(shard.store(), table);
        });
    }

    void checkpoint(ArchivedTable table) {
        update(table, manifest -> {
            Ownership.require(shard, db, table, manifest);
            Manifest.checkpoint(shard.store(), db, table, shard.owner());
        });
    }

    /**
     * A failure is only logged: the catalog is authoritative, and the next job writes the manifest again. A clone must
     * leave the manifest to its owner.
     */
    private void update(ArchivedTable table, Consumer<Manifest> update) {
        try {
            Manifest.read(shard.store(), table).ifPresent(update);
        } catch (ColdgateException e) {
            LOG.warn("the manifest of {} does not show its last change: {}", table.name(), e.getMessage());
        }
    }
}
