package io.coldgate.archive.schema;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.coldgate.archive.catalog.CatalogTables;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.mysql.ServerVersion;
import io.coldgate.core.table.TableName;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The ids of all of a server's InnoDB tables and partitions. An id follows its rows through RENAME and EXCHANGE PARTITION.
 * TRUNCATE and every rebuild give a new one, which is higher than all before. Reading them needs PROCESS.
 */
public final class InnoDbIds {
    /** The catalog tables that say which rows are archived, in the order in which Coldgate creates them. */
    private static final List<String> CATALOG = List.of(
            CatalogTables.COLUMNS,
            CatalogTables.GUARD,
            CatalogTables.FILES,
            CatalogTables.TOMBSTONES,
            CatalogTables.TABLES);

    /** Schema, table, partition and subpartition. A {@code #} within a name is encoded. */
    private static final Pattern NAME = Pattern.compile("(?i)([^/]+)/([^#]+)(?:#p#([^#]+)(?:#sp#[^#]+)?)?");

    /**
     * MariaDB has no UUID that stays with its data, so the time when its system tables were made stands in. Each server
     * skips the other's comment.
     */
    private static final String SERVER = """
            SELECT VERSION(), @@lower_case_table_names, /*!80000 @@server_uuid */
            /*M! CONCAT_WS(' ', @@server_id, @@port, @@datadir, (SELECT UNIX_TIMESTAMP(CREATE_TIME)
                FROM information_schema.TABLES WHERE TABLE_SCHEMA = 'mysql' AND TABLE_NAME = 'db')) */,
            /*!80000 0 */ /*M! (SELECT VARIABLE_VALUE FROM information_schema.GLOBAL_STATUS
                WHERE VARIABLE_NAME = 'INNODB_INSTANT_ALTER_COLUMN') */""";

    /**
     * The ids of one table, and of its schema's catalog.
     *
     * @param server tells the server that gave them out from its replicas and copies
     * @param partitions by name in lower case, with an id for each subpartition; a table without partitions has the name ""
     * @param rowVersions on MySQL, how many ALTERs have added or dropped a column since the table was last rebuilt
     * @param catalog 0 for a catalog table that is missing
     */
    public record Ids(
            @JsonProperty("server") String server,
            @JsonProperty("partitions") Map<String, List<Long>> partitions,
            @JsonProperty("rowVersions") long rowVersions,
            @JsonProperty("catalog") List<Long> catalog) {
        public List<Long> ofTable() {
            return partitions.values().stream().flatMap(List::stream).toList();
        }

        /** The partitions that are gone, or have other ids, in {@code later}. */
        public Set<String> changedIn(Ids later) {
            Set<String> changed = new TreeSet<>(partitions.keySet());
            changed.removeIf(name -> Objects.equals(partitions.get(name), later.partitions.get(name)));
            return changed;
        }

        /** Whether the catalog tables were created here by Coldgate or through the binlog. A dump has another order. */
        public boolean hasOriginalCatalog() {
            return catalog.equals(catalog.stream().sorted().toList());
        }

        /** Whether the whole table has kept its ids since before the catalog was created. */
        public boolean predatesCatalog() {
            return !partitions.isEmpty() && partitions.keySet().stream().allMatch(this::predatesCatalog);
        }

        /** Whether a partition, or the table of the name "", has kept its ids since before the catalog was created. */
        public boolean predatesCatalog(String partition) {
            return partitions.getOrDefault(partition, List.of()).stream().allMatch(id -> id < Collections.min(catalog));
        }
    }

    private record Source(ServerVersion version, boolean ignoresCase, String server, long instantAlters) {}

    private final Source source;
    private final Map<TableName, Map<String, List<Long>>> tables = new HashMap<>();
    private final Map<TableName, Long> rowVersions = new HashMap<>();
    private final NavigableMap<Long, Integer> columns = new TreeMap<>();

    private InnoDbIds(Source source) {
        this.source = source;
    }

    private static Source sourceOf(DbConnection db) {
        return db.list(
                        SERVER,
                        row -> new Source(
                                ServerVersion.parse(row.getString(1)),
                                row.getInt(2) != 0,
                                row.getString(3),
                                row.getLong(4)))
                .get(0);
    }

    /** As {@link #server()}, without reading any id. */
    static String server(DbConnection db) {
        return sourceOf(db).server();
    }

    /** Tells the server from its replicas and copies. It outlasts a restart. */
    public String server() {
        return source.server();
    }

    public static InnoDbIds read(DbConnection db) {
        Source source = sourceOf(db);
        ServerVersion version = source.version();
        InnoDbIds ids = new InnoDbIds(source);
        db.stream(
                // Before 8.0.29, MySQL rebuilds a table to drop a column.
                "SELECT NAME, TABLE_ID, N_COLS, "
                        + (version.mariaDb() || version.number() < 80_029 ? "0" : "TOTAL_ROW_VERSIONS")
                        + " FROM information_schema." + (version.mariaDb() ? "INNODB_SYS_TABLES" : "INNODB_TABLES")
                        + " ORDER BY TABLE_ID",
                row -> ids.add(row.getString(1), row.getLong(2), row.getInt(3), row.getLong(4)));
        return ids;
    }

    private void add(String encoded, long id, int columnCount, long versions) {
        Matcher parts = NAME.matcher(encoded);
        if (parts.matches()) {
            TableName name =
                    key(new TableName(InnoDbFileNames.decode(parts.group(1)), InnoDbFileNames.decode(parts.group(2))));
            String partition = parts.group(3) == null ? "" : InnoDbFileNames.decode(parts.group(3));
            tables.computeIfAbsent(name, unused -> new TreeMap<>())
                    .computeIfAbsent(partition.toLowerCase(Locale.ROOT), unused -> new ArrayList<>())
                    .add(id);
            rowVersions.merge(name, versions, Math::max);
            columns.put(id, columnCount);
        }
    }

    private TableName key(TableName name) {
        return source.ignoresCase() ? name.lowerCase() : name;
    }

    /** A table that InnoDB does not have has no partitions. */
    public Ids of(TableName name) {
        return new Ids(
                source.server(),
                partitionsOf(name),
                rowVersions.getOrDefault(key(name), 0L),
                CATALOG.stream()
                        .map(part -> partitionsOf(new TableName(name.schema(), part))
                                .getOrDefault("", List.of(0L))
                                .get(0))
                        .toList());
    }

    private Map<String, List<Long>> partitionsOf(TableName name) {
        return tables.getOrDefault(key(name), Map.of());
    }

    /** How often MariaDB has added, dropped or moved columns without a rebuild since it started. */
    public long instantAlters() {
        return source.instantAlters();
    }

    ColumnCounts columnCounts(TableName name) {
        return ColumnCounts.of(columns, of(name).ofTable(), columns.isEmpty() ? 0 : columns.lastKey());
    }

    /** How many instant changes the server's columns account for since an archived table's identity was recorded. */
    public int columnChangesSince(TableIdentity recorded) {
        return recorded.columns().changesIn(columns, recorded.ids().ofTable());
    }

    /** The table that now has all of these ids. */
    public Optional<TableName> holderOf(List<Long> ids) {
        return tables.keySet().stream()
                .filter(name -> !ids.isEmpty() && of(name).ofTable().containsAll(ids))
                .findFirst();
    }
}
