package io.coldgate.jobs.rows;

import static java.util.stream.Collectors.joining;

import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.mysql.ServerVersion;
import io.coldgate.core.mysql.Sql;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.value.Tuple;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Locks and deletes rows, and fails at once if a client holds a lock on one. A transaction that waits while it holds locks can
 * deadlock, and InnoDB then rolls back the smaller one, which is the client's.
 *
 * <p>A delete also locks the row's entry in each secondary index, where a client's scan may have locked it first. MariaDB can be
 * told not to wait for that. MySQL cannot, so there the entries are locked beforehand.
 */
public final class NoWaitRows {
    /** @param column null for an expression */
    private record IndexPart(String index, @Nullable String column, boolean unique) {}

    private final DbConnection db;
    private final TableLayout layout;
    private final SourceTable source;
    private final boolean mariaDb;
    private final boolean readsCommitted;

    /** @param db the connection of {@code source} */
    public NoWaitRows(DbConnection db, ServerVersion version, TableLayout layout, SourceTable source) {
        this.db = db;
        this.layout = layout;
        this.source = source;
        this.mariaDb = version.mariaDb();
        this.readsCommitted = !mariaDb && db.number("SELECT @@log_bin AND @@binlog_format = 'STATEMENT'") == 0;
    }

    /** Precedes each transaction. At REPEATABLE READ, locking index entries would hold up inserts into the gaps beside them. */
    public void chooseIsolation() {
        if (readsCommitted) {
            db.update("SET TRANSACTION ISOLATION LEVEL READ COMMITTED");
        }
    }

    /** As {@link SourceTable#lock}. */
    public Map<Tuple, Long> lock(List<List<Object>> keys) {
        return source.lock(keys, " NOWAIT");
    }

    /** The rows must have been {@linkplain #lock locked}. */
    public long delete(List<List<Object>> keys) {
        if (keys.isEmpty()) {
            return 0;
        }
        if (!mariaDb) {
            secondaryIndexes().forEach(parts -> lockEntries(parts, keys));
            return source.delete(keys);
        }
        return write(db, () -> source.delete(keys));
    }

    /** Runs writes that fail at once on a client's lock, where the server allows that. MySQL's wait for a second. */
    public static <T> T write(DbConnection db, Supplier<T> writes) {
        db.update("SET @coldgate_wait = @@innodb_lock_wait_timeout /*M! , innodb_lock_wait_timeout = 0 */");
        try {
            return writes.get();
        } finally {
            db.update("SET innodb_lock_wait_timeout = @coldgate_wait");
        }
    }

    /** What ends a query that shares its rows' locks, and fails at once if it cannot. */
    public static String sharing(ServerVersion version) {
        return version.mariaDb() ? " LOCK IN SHARE MODE NOWAIT" : " FOR SHARE NOWAIT";
    }

    /** Leaves out the indexes in which a row cannot be looked up by its columns. */
    private List<List<IndexPart>> secondaryIndexes() {
        return db
                .list(
                        "SELECT INDEX_NAME, COLUMN_NAME, NON_UNIQUE = 0 FROM information_schema.STATISTICS WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ?"
                                + " AND INDEX_NAME <> 'PRIMARY' AND INDEX_TYPE = 'BTREE' AND IS_VISIBLE = 'YES' ORDER BY INDEX_NAME, SEQ_IN_INDEX",
                        row -> new IndexPart(row.getString(1), row.getString(2), row.getBoolean(3)),
                        layout.name().schema(),
                        layout.name().name())
                .stream()
                .collect(Collectors.groupingBy(IndexPart::index, LinkedHashMap::new, Collectors.toList()))
                .values()
                .stream()
                .filter(parts -> parts.stream().allMatch(part -> part.column() != null))
                .toList();
    }

    /**
     * An ordinary index ends with the primary key, so each look-up finds one entry. The optimizer does not extend a unique
     * one, where a look-up of NULL would read every NULL, so those entries are left out.
     */
    private void lockEntries(List<IndexPart> parts, List<List<Object>> keys) {
        List<String> columns = Stream.concat(
                        parts.stream()
                                .flatMap(part -> Stream.ofNullable(part.column()))
                                .map(Sql::name),
                        layout.key().stream().map(Column::sql))
                .distinct()
                .toList();
        String equals = parts.get(0).unique() ? " = " : " <=> ";
        db.number("SELECT /*+ SET_VAR(optimizer_switch = 'use_index_extensions=on') */ COUNT(*) FROM ("
                + source.selectByKey(String.join(", ", columns), keys) + ") batch STRAIGHT_JOIN "
                + layout.name().sql() + " entry FORCE INDEX ("
                + Sql.name(parts.get(0).index()) + ") ON "
                + columns.stream()
                        .map(column -> "entry." + column + equals + "batch." + column)
                        .collect(joining(" AND "))
                + " FOR UPDATE OF entry NOWAIT");
    }
}
