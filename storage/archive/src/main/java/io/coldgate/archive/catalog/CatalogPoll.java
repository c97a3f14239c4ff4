package io.coldgate.archive.catalog;

import static java.util.stream.Collectors.joining;

import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.TableName;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * One poll of a schema's catalog: all that a gateway needs to tell what has changed there. The catalogs of a whole
 * server are polled in one query. It leaves out the tombstones, which a client's {@code LOCK TABLES} may have locked.
 *
 * @param tables by id, without those whose archive has ended
 * @param fences for each fence's id, the id of its table
 * @param held the names that are blocked by fences whose statements are still running
 */
public record CatalogPoll(Map<Long, Table> tables, Map<Long, Long> fences, Set<BlockedName> held) {
    /**
     * One archived table. Each string is a fingerprint, which changes whenever its subject does.
     *
     * @param definition the fingerprint of the {@link ArchivedTable} and its identity
     * @param keyIndex the fingerprint of the key index's segments
     * @param job the fingerprint of the last archive job
     * @param guardRequested whether a job wants every locking statement to share the guard
     */
    public record Table(String definition, GuardRow guard, String keyIndex, String job, boolean guardRequested) {}

    /**
     * The polls, in the order of the catalogs, and the server's role.
     *
     * @param hasSource whether the server replicates from another; on MySQL, also if that is only set up
     * @param hadSource whether MariaDB has had a source set up since it started, which it shows even after a reset.
     *     Asked only while there is no catalog, since a catalog says where jobs run.
     */
    public record Result(
            List<CatalogPoll> polls, boolean readOnly, boolean sharesStorage, boolean hasSource, boolean hadSource) {}

    /** Followed by a fence's id, this names the lock of a fence that blocks names. */
    public static final String LOCK = "coldgate holding ";

    /** Followed by a table's id, this names the lock by which a job asks that locking statements share the guard. */
    public static final String GUARD_REQUEST = "coldgate guard ";

    /** An SQL condition that holds for a fence which blocks names, once its statement's connection has ended. */
    public static final String ABANDONED = "IS_FREE_LOCK(CONCAT('" + LOCK + "', fence_id))";

    /**
     * These need no privilege but SELECT. MySQL lists its channels even while the Performance Schema is off. MariaDB counts
     * its running appliers, and the nodes of a Galera cluster.
     */
    private static final String SOURCES =
            "(SELECT COUNT(*) FROM /*!80000 performance_schema.replication_connection_configuration */"
                    + " /*M! information_schema.GLOBAL_STATUS WHERE VARIABLE_NAME IN"
                    + " ('SLAVES_RUNNING', 'WSREP_CLUSTER_SIZE') AND VARIABLE_VALUE <> '0' */)";

    private static final String HEARTBEATS = "(SELECT /*!80000 0 */ /*M! COUNT(*) FROM information_schema.GLOBAL_STATUS"
            + " WHERE VARIABLE_NAME = 'SLAVE_HEARTBEAT_PERIOD' AND VARIABLE_VALUE > 0 */)";

    private static final int SERVER = -1;
    private static final String FENCE = "fence";

    public static Result read(DbConnection db, List<ExistingCatalogTables> catalogs) {
        List<CatalogPoll> polls = catalogs.stream()
                .map(unused -> new CatalogPoll(new HashMap<>(), new HashMap<>(), new HashSet<>()))
                .toList();
        List<Boolean> server = new ArrayList<>();
        String query = "SELECT " + SERVER + ", 0, '', '', '', " + DbConnection.READ_ONLY + ", @@innodb_read_only, "
                + SOURCES + ", " + (catalogs.isEmpty() ? HEARTBEATS : "0") + ", 0, 0"
                + IntStream.range(0, catalogs.size())
                        .mapToObj(i -> select(i, catalogs.get(i)))
                        .collect(joining());
        db.list(query, row -> {
            if (row.getInt(1) == SERVER) {
                return server.addAll(
                        List.of(row.getLong(6) != 0, row.getLong(7) != 0, row.getLong(8) != 0, row.getLong(9) != 0));
            }
            CatalogPoll poll = polls.get(row.getInt(1));
            if (FENCE.equals(row.getString(3))) {
                poll.fences.put(row.getLong(6), row.getLong(2));
                if (row.getString(4) != null && row.getString(5) != null) {
                    poll.held.add(
                            new BlockedName(new TableName(row.getString(4), row.getString(5)), row.getLong(7) != 0));
                }
            } else {
                GuardRow guard = new GuardRow(
                        row.getLong(6), row.getLong(7) != 0, row.getLong(8), row.getLong(9), row.getLong(10));
                poll.tables.put(
                        row.getLong(2),
                        new Table(row.getString(3), guard, row.getString(4), row.getString(5), row.getLong(11) != 0));
            }
            return true;
        });
        return new Result(polls, server.get(0), server.get(1), server.get(2), server.get(3));
    }

    private static String select(int index, ExistingCatalogTables parts) {
        String schema = parts.schema();
        String ofTable = " x WHERE x.table_id = t.table_id";
        String identity = parts.names().contains(CatalogTables.IDENTITIES)
                ? "(SELECT CRC32(content) FROM " + CatalogTables.sql(schema, CatalogTables.IDENTITIES) + ofTable + ")"
                : "0";
        return " UNION ALL SELECT " + index + ", t.table_id,"
                + " CONCAT_WS(' ', HEX(t.name), t.format_version, CRC32(t.folder), CRC32(t.key_columns), t.announced,"
                + " t.last_column_id, COALESCE(t.tenant_column, 0), COALESCE(t.intent_id, 0), g.layout_version, "
                + identity + "),"
                + " (SELECT CONCAT_WS(' ', COUNT(*), SUM(bucket)) FROM " + CatalogTables.sql(schema, CatalogTables.KEYS)
                + ofTable + " AND segment = 0),"
                + " COALESCE((SELECT CONCAT_WS(' ', job_id, CRC32(state), cutoff_micros) FROM "
                + CatalogTables.sql(schema, CatalogTables.JOBS) + ofTable + " ORDER BY job_id DESC LIMIT 1), ''),"
                + GuardRow.COLUMNS.stream().map(column -> " g." + column).collect(joining(","))
                + ", IS_USED_LOCK(CONCAT('" + GUARD_REQUEST + "', t.table_id)) IS NOT NULL" + " FROM "
                + CatalogTables.sql(schema, CatalogTables.TABLES) + " t LEFT JOIN "
                + CatalogTables.sql(schema, CatalogTables.GUARD) + " g USING (table_id) WHERE t.dropped_at IS NULL"
                + (parts.names().contains(CatalogTables.FENCES)
                        ? " UNION ALL SELECT " + index + ", table_id, '" + FENCE
                                + "', held_schema, held_name, fence_id, held_reads, 0, 0, 0, 0 FROM "
                                + CatalogTables.sql(schema, CatalogTables.FENCES) + " WHERE held_name IS NULL OR NOT "
                                + ABANDONED
                        : "");
    }

    /** Whether the tables' names, columns and intents are as they were at an earlier poll. */
    public boolean definesAs(CatalogPoll earlier) {
        return tables.size() == earlier.tables.size()
                && tables.entrySet().stream().allMatch(table -> {
                    Table before = earlier.tables.get(table.getKey());
                    return before != null
                            && before.definition().equals(table.getValue().definition());
                });
    }
}
