package io.coldgate.execution.poll;

import io.coldgate.archive.catalog.ArchivedTable;
import java.util.Set;

/**
 * Whether rows can leave a server's tables without a fence there, and what a gateway may write on it. A fence waits only for
 * the sessions on the job's own server, and a replica need not be read-only.
 *
 * @param readOnly whether the server is read-only, or is configured as a reader
 * @param hasSource whether it may be replicating from another
 * @param foreign the key prefixes of the archives whose jobs last ran on another server
 */
public record ServerRole(boolean readOnly, boolean hasSource, Set<String> foreign) {
    /** Whether every job that can change the server's tables waits for the gateway's sessions. */
    public boolean isFenced() {
        return !readOnly && !hasSource && foreign.isEmpty();
    }

    /** Whether the server takes writes, although the table's catalog comes from its source. */
    public boolean isWritableReplicaOf(ArchivedTable table) {
        return !readOnly && hasSource && foreign.contains(table.prefix());
    }

    /** A replica's catalog must stay as its source wrote it. */
    public boolean mayWriteCatalogOf(ArchivedTable table) {
        return !readOnly && !isWritableReplicaOf(table);
    }
}
