package io.coldgate.execution.ddl;

import io.coldgate.archive.shard.Shard;
import io.coldgate.execution.catalog.CatalogCache;
import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.fence.FencedSession;
import io.coldgate.execution.table.HeldTableLocks;

/** What DDL on one client's session needs of the gateway. */
public record DdlContext(Shard shard, CatalogCache catalogCache, FencedSession session) {
    /**
     * Declares that the running statement no longer relies on any earlier snapshot. Without this, the fence that the
     * statement raises would wait for the statement itself.
     */
    void moveOn(CatalogSnapshot newer) {
        HeldTableLocks.releaseLayouts();
        session.moveOn(newer);
    }
}
