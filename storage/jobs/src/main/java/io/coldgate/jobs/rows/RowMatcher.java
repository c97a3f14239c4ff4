package io.coldgate.jobs.rows;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.coldgate.archive.cache.ArchiveCache;
import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.ArchiveView;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.CatalogTables;
import io.coldgate.archive.catalog.JobRecord;
import io.coldgate.archive.rowid.RowIdSet;
import io.coldgate.archive.rowid.RowIds;
import io.coldgate.archive.scan.ArchiveScanner;
import io.coldgate.archive.scan.ScanRequest;
import io.coldgate.archive.scan.ScanStats;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.error.ConfigurationException;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.mysql.Sql;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.RowInserts;
import io.coldgate.core.table.TableName;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.core.value.Values;
import io.coldgate.jobs.JobContext;
import io.coldgate.jobs.PacketLimit;
import io.coldgate.jobs.access.Grants;
import io.coldgate.sql.stored.NameScanner;
import java.math.BigDecimal;
import java.time.ZoneOffset;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;

/**
 * Finds the archived rows that match a condition. MySQL decides: the rows that pruning leaves go through a temporary
 * table of the columns that the condition names.
 */
public final class RowMatcher implements AutoCloseable {
    public static final String AS_WHERE = "write it as you would after WHERE";

    private static final int STATEMENT_CHARS = 1 << 20;

    private final DbConnection db;
    private final ArchiveScanner scanner;
    private final ArchivedTable table;
    private final String condition;
    private final ZoneOffset zone;
    private final List<Column> columns;
    private final String scratch;
    private final Filter filter;
    private final StringBuilder pending = new StringBuilder();

    /** @param live whether the table in MySQL has these columns */
    public RowMatcher(
            Shard shard,
            JobContext.Pruner pruner,
            ArchivedTable table,
            boolean live,
            String condition,
            JobRecord.Cutoff cutoff) {
        this.table = table;
        this.condition = condition;
        this.zone = cutoff.zone();
        Set<String> named = NameScanner.names(condition, shard.server().version());
        this.columns = table.layout().columns().stream()
                .filter(column -> named.contains(column.name()))
                .toList();
        this.scratch = table.catalog(CatalogTables.PREFIX + "match");
        this.db = shard.server().connect();
        try {
            db.update("USE " + Sql.name(table.name().schema()));
            db.update(
                    "SET sql_mode = " + RowInserts.SETTINGS.get("sql_mode") + ", time_zone = ?, timestamp = ?",
                    offset(),
                    BigDecimal.valueOf(cutoff.epochMicros(), 6));
            createScratch(live);
            requireValid(
                    db,
                    table.name(),
                    scratch + " AS " + Sql.name(table.name().name()),
                    condition,
                    live ? AS_WHERE : "name only columns that its ended archive " + table.folder() + " has");
            this.filter = pruner.filter(shard, db, table.layout(), condition);
        } catch (RuntimeException e) {
            db.close();
            throw e;
        }
        this.scanner = new ArchiveScanner(shard.store(), new ArchiveCache(0));
    }

    private String offset() {
        return zone.getTotalSeconds() == 0 ? "+00:00" : zone.getId();
    }

    private void createScratch(boolean live) {
        String id = RowIds.COLUMN.sql();
        // The server's own copy also keeps the labels that information_schema cannot print.
        String definition = live
                ? " (" + id + " BIGINT PRIMARY KEY) ENGINE = InnoDB SELECT 0 AS " + id
                        + columns.stream().map(column -> ", " + column.sql()).collect(joining()) + " FROM "
                        + table.name().sql() + " LIMIT 0"
                : columns.stream()
                        .map(column -> ", " + column.sql() + " " + declaration(column))
                        .collect(joining("", " (" + id + " BIGINT PRIMARY KEY", ") ENGINE = InnoDB"));
        try {
            db.update("CREATE TEMPORARY TABLE " + scratch + definition);
        } catch (DatabaseException e) {
            throw e.denied()
                    ? Grants.needed(db, "CREATE TEMPORARY TABLES", table.name().schema())
                    : e;
        }
    }

    /** Built from the type's parts, because the stored text could be anything. */
    private static String declaration(Column column) {
        ColumnType type = column.type();
        String name = type.family() == TypeFamily.ENUM || type.family() == TypeFamily.SET
                ? type.members().stream()
                        .map(member ->
                                "x'" + HexFormat.of().formatHex(Values.columnBytes(type, member.getBytes(UTF_8))) + "'")
                        .collect(joining(",", type.family() + "(", ")"))
                : type.declared().replaceFirst("(?<=[ )]).*", "")
                        + (type.declared().contains("unsigned") ? " UNSIGNED" : "")
                        + (type.zerofill() ? " ZEROFILL" : "");
        return name
                + (type.collation() == null ? "" : " COLLATE " + Sql.name(type.collation()))
                + (column.nullable() ? " NULL" : " NOT NULL");
    }

    /**
     * Throws unless MySQL accepts the condition. It is also tried without parentheses, since one such as {@code a) OR
     * (b} would escape them.
     */
    public static void requireValid(DbConnection db, TableName name, String from, String condition, String remedy) {
        try {
            for (String form : List.of(condition + "\n", SourceTable.enclosed(condition))) {
                db.strings("SELECT 1 FROM " + from + " WHERE " + form + " LIMIT 0");
            }
        } catch (DatabaseException e) {
            if (e.denied() || e.code() == 0) {
                throw e;
            }
            throw new ConfigurationException(
                    "MySQL rejects the condition on " + name + " (" + ColdgateException.reason(e) + "); " + remedy);
        }
    }

    /** Those that the condition names. */
    public List<Column> columns() {
        return columns;
    }

    public Filter filter() {
        return filter;
    }

    /** The matching rows among all that the file holds, including dead ones. */
    public RowIdSet matches(ArchiveFile file) {
        RowIdSet.Builder found = new RowIdSet.Builder();
        ArchiveView view = new ArchiveView(List.of(file), Long.MAX_VALUE, RowIdSet.EMPTY);
        scanner.scan(
                new ScanRequest(table, view, filter, columns, new ScanStats()),
                true,
                () -> {},
                batch -> batch.forEachRow(columns, (row, rowId) -> {
                    StringBuilder values = new StringBuilder("(").append(rowId);
                    for (int i = 0; i < row.length; i++) {
                        // Only a dead row can be like this, and the scratch table would refuse or change it.
                        if (row[i] == null && !columns.get(i).nullable()) {
                            return true;
                        }
                        values.append(',')
                                .append(RowInserts.literal(columns.get(i).type(), row[i]));
                    }
                    if (pending.length() + values.length() > STATEMENT_CHARS) {
                        evaluate(found);
                    }
                    pending.append(pending.isEmpty() ? "" : ",").append(values).append(')');
                    return true;
                }));
        evaluate(found);
        return found.build();
    }

    private void evaluate(RowIdSet.Builder found) {
        if (pending.isEmpty()) {
            return;
        }
        db.update("SET time_zone = '+00:00'");
        db.update(PacketLimit.fitting(
                db,
                "INSERT INTO " + scratch + " (" + RowIds.COLUMN.sql()
                        + columns.stream().map(column -> ", " + column.sql()).collect(joining()) + ") VALUES "
                        + pending));
        pending.setLength(0);
        db.update("SET time_zone = ?", offset());
        db.stream(
                "SELECT " + RowIds.COLUMN.sql() + " FROM " + scratch + " AS "
                        + Sql.name(table.name().name()) + " WHERE " + SourceTable.enclosed(condition),
                row -> found.add(row.getLong(1)));
        ConversionWarnings.requireNone(db, table.name());
        db.update("TRUNCATE TABLE " + scratch);
    }

    @Override
    public void close() {
        scanner.close();
        db.close();
    }
}
