package io.coldgate.sql.scan;

/** What the scan of a statement asks the catalog. Names are in lower case, and no method blocks. */
public interface WatchedNames {
    /**
     * Whether a name, in any schema, may lead to archived rows.
     *
     * @param writing also counts the tables whose triggers or foreign keys lead there
     */
    boolean watches(String name, boolean writing);

    /** Whether the gateway guards a table of this name whatever is archived, as it does its own catalog. */
    boolean isReserved(String name);
}
