package io.coldgate.archive.catalog;

import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.mysql.DbConnection;

/** Keeps a list of all of a table's files from exhausting the heap. */
final class FileLists {
    private static final int BYTES_PER_FILE = 2048;

    private FileLists() {}

    /** Throws if the list would take more than half of the heap. */
    static void requireRoom(DbConnection db, ArchivedTable table) {
        long most = Runtime.getRuntime().maxMemory() / 2 / BYTES_PER_FILE;
        if (db.number(
                        "SELECT 1 FROM " + table.catalog(CatalogTables.FILES) + " WHERE table_id = ? LIMIT 1 OFFSET "
                                + most,
                        table.id())
                == 1) {
            throw new ColdgateException(table.name() + " has more than " + most
                    + " files, which is too many to list in this heap; give it 4 KB a file, as with JAVA_OPTS=-Xmx4g");
        }
    }
}
