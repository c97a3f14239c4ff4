package io.coldgate.execution.table;

import io.coldgate.core.table.TableName;
import io.coldgate.execution.poll.ServerRole;

/** What the tracking of tables needs from whoever polls the catalog. */
public interface CatalogPolling {
    /** Whether the last poll is recent enough for a statement on an archived table. Never blocks. */
    boolean isCurrent();

    /** Polls unless the last poll {@link #isCurrent}. Throws if the catalog cannot be read. */
    void requireCurrent();

    /** Returns after a poll that began after this call. Throws if the catalog cannot be read. */
    void pollNow();

    /** Whether the catalog could be read a moment ago. Never blocks. */
    boolean reachable();

    /** As of the last poll. Never blocks. */
    ServerRole role();

    /** Whether statements have already used the name as that of a plain table. Never blocks. */
    boolean isPlainName(TableName name);
}
