package io.coldgate.jobs.lifecycle;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.Manifest;
import io.coldgate.archive.catalog.TableCatalog;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.TableLayout;
import io.coldgate.jobs.Progress;
import io.coldgate.jobs.coordination.CatalogLock;
import io.coldgate.jobs.coordination.TableLock;
import io.coldgate.jobs.ddl.IdentityCheck;
import io.coldgate.jobs.ddl.TableChanges;
import io.coldgate.jobs.ownership.Ownership;
import java.util.Optional;

/** Begins a table's archive, or takes up the one that it has. */
public final class ArchiveRegistrar {
    private ArchiveRegistrar() {}

    /** Starts afresh if an earlier copy no longer fits the table and none of its rows was purged. Needs the {@link TableLock}. */
    public static ArchivedTable register(Shard shard, DbConnection db, TableLayout layout, Progress progress) {
        TableCatalog catalog = new TableCatalog(db, shard.name());
        ArchivedTable table = catalog.find(layout.name()).orElse(null);
        if (table != null) {
            Optional<Manifest> manifest = Manifest.read(shard.store(), table);
            if (manifest.isPresent()) {
                Ownership.require(shard, db, table, manifest.get());
            }
            boolean changed = table.layout()
                            .differenceFrom(LiveTable.read(db, layout.name()).orElseThrow())
                    != null;
            if ((changed || manifest.isEmpty()) && catalog.forgetIfUnpurged(table)) {
                progress.note((changed ? "the table has changed" : "the earlier copy is not in this store")
                        + ", and nothing was purged, so the copy starts again");
                if (manifest.isPresent()) {
                    manifest.get().endedAt(db.number("SELECT UNIX_TIMESTAMP()")).write(shard.store(), table);
                }
                table = null;
            } else if (manifest.isEmpty()) {
                throw Ownership.notInStore(shard, table);
            } else {
                table = TableChanges.caughtUp(shard, db, table);
                table = table.withLayout(table.layout().sortedLike(layout));
            }
        }
        if (table == null) {
            LostArchive.requireNone(shard, db, layout.name());
            Ownership.requireShard(shard);
            table = catalog.draft(layout);
            Manifest.create(shard.store(), table, shard.owner());
            ArchivedTable draft = table;
            CatalogLock.holding(shard, layout.name().schema(), () -> catalog.register(draft));
            new IdentityCheck(shard).record(db, table);
        }
        catalog.saveTenant(table);
        return table;
    }
}
