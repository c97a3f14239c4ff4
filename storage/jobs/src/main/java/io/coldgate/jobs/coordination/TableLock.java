package io.coldgate.jobs.coordination;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.coldgate.archive.catalog.CatalogUpgrade;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.TableName;
import io.coldgate.core.value.RowHasher;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The lock that lets one job at a time work on a table. The server releases it when the connection ends. */
public final class TableLock {
    private TableLock() {}

    /**
     * Takes the lock for a job's connection, or throws. Jobs work on the current format alone, so this also upgrades
     * the catalog.
     */
    public static void take(DbConnection db, TableName table) {
        if (!tryTake(db, table, 2)) {
            throw new ColdgateException("another job is working on " + table + " (MySQL connection "
                    + db.number("SELECT IS_USED_LOCK(?)", name(table)) + "); wait for it to end");
        }
        CatalogUpgrade.run(db, table.schema());
    }

    /** Releases the lock, so that another connection of the same job can take it. */
    public static void release(DbConnection db, TableName table) {
        db.number("SELECT RELEASE_LOCK(?)", name(table));
    }

    public static boolean tryTake(DbConnection db, TableName table, int waitSeconds) {
        db.update("SET wait_timeout = 2147483");
        return db.number("SELECT GET_LOCK(?, ?)", name(table), waitSeconds) == 1;
    }

    private static String name(TableName table) {
        return "coldgate " + Long.toHexString(RowHasher.hashBytes(table.sql().getBytes(UTF_8)));
    }

    /** Those of the tables that some job is working on, in one query. */
    public static Set<TableName> taken(DbConnection db, List<TableName> tables) {
        String flags = db.strings(
                        "SELECT CONCAT(''" + ", IS_USED_LOCK(?) IS NOT NULL".repeat(tables.size()) + ")",
                        tables.stream().map(TableLock::name).toArray())
                .get(0);
        return IntStream.range(0, tables.size())
                .filter(i -> flags.charAt(i) == '1')
                .mapToObj(tables::get)
                .collect(Collectors.toSet());
    }

    /** Whether some job is working on the table. */
    public static boolean isTaken(DbConnection db, TableName table) {
        return db.number("SELECT IS_USED_LOCK(?)", name(table)) != 0;
    }
}
