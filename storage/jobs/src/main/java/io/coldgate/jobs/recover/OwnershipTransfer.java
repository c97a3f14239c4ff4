package io.coldgate.jobs.recover;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.Manifest;
import io.coldgate.archive.schema.IdentityCatalog;
import io.coldgate.archive.schema.SchemaMismatchException;
import io.coldgate.archive.shard.Shard;
import io.coldgate.archive.shard.TableFolder;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.jobs.ddl.IdentityCheck;
import io.coldgate.jobs.ownership.CatalogLoss;
import io.coldgate.jobs.ownership.Ownership;
import java.util.Optional;
import java.util.Set;

/** Hands an archive to a database that has taken the place of the one which its manifest names. */
public final class OwnershipTransfer {
    private OwnershipTransfer() {}

    /**
     * Makes this database the owner. The grace period of every object that it does not need starts again.
     *
     * @param restored lets it give up what the archive has gained since this database's catalog
     */
    public static void run(Shard shard, ArchivedTable table, boolean restored) {
        Manifest stored = Ownership.requireInStore(shard, table);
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
            new IdentityCatalog(db, table).recordJobServer();
        }
    }
}
