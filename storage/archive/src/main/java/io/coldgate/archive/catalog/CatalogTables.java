package io.coldgate.archive.catalog;

import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.TableName;
import java.util.List;
import java.util.Map;

/** The tables that hold a schema's catalog. They live beside the archived tables, so grants and backups cover them. */
public final class CatalogTables {
    public static final int FORMAT_VERSION = 2;

    public static final String PREFIX = "_coldgate_";
    public static final String TABLES = PREFIX + "tables";
    public static final String COLUMNS = PREFIX + "columns";
    public static final String GUARD = PREFIX + "guard";
    public static final String FILES = PREFIX + "files";
    public static final String TOMBSTONES = PREFIX + "tombstones";
    public static final String JOBS = PREFIX + "jobs";
    public static final String IMPORTS = PREFIX + "imports";
    public static final String HOLDS = PREFIX + "holds";
    public static final String FENCES = PREFIX + "fences";
    public static final String IDENTITIES = PREFIX + "identities";
    public static final String KEYS = PREFIX + "keys";
    public static final String REHEARSALS = PREFIX + "rehearsals";

    /** The catalog tables that have a {@code table_id}, in the order in which a table's rows are deleted from them. */
    public static final List<String> OF_EACH_TABLE = List.of(
            REHEARSALS, KEYS, IDENTITIES, FENCES, TOMBSTONES, HOLDS, IMPORTS, FILES, JOBS, GUARD, TABLES, COLUMNS);

    /** {@link #TABLES} is made last: where it exists, the rest do. */
    private static final List<Map.Entry<String, String>> DEFINITIONS = List.of(
            Map.entry(COLUMNS, """
                    table_id BIGINT NOT NULL, column_id INT NOT NULL, position INT NOT NULL, name VARCHAR(64) NOT NULL,
                    type MEDIUMTEXT NOT NULL, collation_name VARCHAR(64), nullable BOOL NOT NULL, invisible BOOL NOT NULL, initial MEDIUMTEXT,
                    PRIMARY KEY (table_id, column_id)"""),
            Map.entry(GUARD, """
                    table_id BIGINT NOT NULL PRIMARY KEY, purged_to BIGINT NOT NULL, purging BOOL NOT NULL,
                    epoch BIGINT NOT NULL, files_version BIGINT NOT NULL, layout_version BIGINT NOT NULL"""),
            Map.entry(FILES, """
                    table_id BIGINT NOT NULL, file_id INT NOT NULL, job_id INT NOT NULL, name VARCHAR(64) NOT NULL,
                    state VARCHAR(16) NOT NULL, row_count INT NOT NULL, byte_count BIGINT NOT NULL,
                    purge_mark INT NOT NULL, after_key TEXT NOT NULL, last_key TEXT NOT NULL, hash_sum BIGINT NOT NULL,
                    content_hash BIGINT NOT NULL, index_offset BIGINT NOT NULL, index_length INT NOT NULL,
                    index_checksum INT NOT NULL, ranges MEDIUMTEXT NOT NULL, born BIGINT NOT NULL, retired BIGINT NOT NULL,
                    row_ids MEDIUMTEXT, PRIMARY KEY (table_id, file_id)"""),
            Map.entry(HOLDS, """
                    table_id BIGINT NOT NULL, column_id INT NOT NULL, digest BINARY(16) NOT NULL, label TEXT,
                    PRIMARY KEY (table_id, column_id, digest)"""),
            Map.entry(IMPORTS, """
                    table_id BIGINT NOT NULL, round_id INT NOT NULL, kind VARCHAR(8) NOT NULL, name VARCHAR(80) NOT NULL,
                    content MEDIUMTEXT NOT NULL, PRIMARY KEY (table_id, kind, round_id, name)"""),
            Map.entry(TOMBSTONES, """
                    table_id BIGINT NOT NULL, row_id BIGINT NOT NULL, epoch BIGINT NOT NULL, writer BIGINT NOT NULL,
                    PRIMARY KEY (table_id, row_id), KEY by_epoch (table_id, epoch)"""),
            Map.entry(JOBS, """
                    table_id BIGINT NOT NULL, job_id INT NOT NULL, state VARCHAR(16) NOT NULL, archive_when TEXT NOT NULL,
                    cutoff_micros BIGINT NOT NULL, zone_seconds INT NOT NULL, covered_key TEXT NOT NULL,
                    checkpoint_key TEXT NOT NULL, paused TEXT, started_at DATETIME NOT NULL, updated_at DATETIME NOT NULL,
                    purged_rows BIGINT NOT NULL, kept_rows BIGINT NOT NULL, PRIMARY KEY (table_id, job_id)"""),
            Map.entry(KEYS, """
                    table_id BIGINT NOT NULL, segment BIGINT NOT NULL, bucket INT NOT NULL, content MEDIUMBLOB NOT NULL,
                    PRIMARY KEY (table_id, segment, bucket)"""),
            Map.entry(REHEARSALS, """
                    table_id BIGINT NOT NULL, shape_hash BIGINT NOT NULL, verdict VARCHAR(16) NOT NULL, shape TEXT NOT NULL,
                    runs BIGINT NOT NULL, mysql_micros BIGINT NOT NULL, gateway_micros BIGINT NOT NULL, detail TEXT NOT NULL,
                    last_at DATETIME NOT NULL, PRIMARY KEY (table_id, shape_hash, verdict)"""),
            Map.entry(IDENTITIES, "table_id BIGINT NOT NULL PRIMARY KEY, content MEDIUMTEXT NOT NULL"),
            Map.entry(FENCES, """
                    fence_id BIGINT NOT NULL, position INT NOT NULL, table_id BIGINT NOT NULL, held_schema VARCHAR(64),
                    held_name VARCHAR(64), held_reads BOOL, PRIMARY KEY (fence_id, position)"""),
            Map.entry(TABLES, """
                    table_id BIGINT NOT NULL PRIMARY KEY, name VARCHAR(64) NOT NULL, format_version INT NOT NULL,
                    folder VARCHAR(255) NOT NULL, key_columns VARCHAR(255) NOT NULL, tenant_column INT,
                    announced BOOL NOT NULL, dropped_at DATETIME,
                    last_column_id INT NOT NULL, intent_id BIGINT, intent MEDIUMTEXT"""));

    private CatalogTables() {}

    public static String sql(String schema, String table) {
        return new TableName(schema, table).sql();
    }

    /** Every schema that has a catalog. */
    public static List<String> schemas(DbConnection db) {
        return db.strings(
                "SELECT TABLE_SCHEMA FROM information_schema.TABLES WHERE TABLE_NAME = '" + TABLES + "' ORDER BY 1");
    }

    /** Throws if a view has the name of a catalog table, since Coldgate's account would run whatever it selects. */
    public static void requireNoViews(DbConnection db, String schema) {
        ExistingCatalogTables.read(db, schema);
    }

    static void create(DbConnection db, String schema) {
        for (Map.Entry<String, String> table : DEFINITIONS) {
            db.update("CREATE TABLE IF NOT EXISTS " + sql(schema, table.getKey()) + " (" + table.getValue()
                    + ") ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin");
        }
    }

    public static boolean anyIn(DbConnection db, String schema) {
        return db
                .strings(
                        "SELECT TABLE_NAME FROM information_schema.TABLES WHERE TABLE_SCHEMA = ? AND TABLE_NAME LIKE '_coldgate%'",
                        schema)
                .stream()
                .anyMatch(name ->
                        DEFINITIONS.stream().anyMatch(table -> table.getKey().equals(name)));
    }

    /** In the reverse order of {@link #create}. */
    public static void drop(DbConnection db, String schema) {
        for (int i = DEFINITIONS.size() - 1; i >= 0; i--) {
            db.update("DROP TABLE IF EXISTS " + sql(schema, DEFINITIONS.get(i).getKey()));
        }
    }
}
