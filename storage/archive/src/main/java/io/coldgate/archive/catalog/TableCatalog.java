package io.coldgate.archive.catalog;

import static io.coldgate.archive.catalog.CatalogTables.COLUMNS;
import static io.coldgate.archive.catalog.CatalogTables.GUARD;
import static io.coldgate.archive.catalog.CatalogTables.TABLES;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.type.TypeReference;
import io.coldgate.archive.store.ObjectKeys;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.json.Json;
import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.table.TableName;
import io.coldgate.core.value.ColumnType;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Which tables are archived, and their columns. */
public final class TableCatalog {
    private record Row(
            long id,
            String name,
            int version,
            String folder,
            String keyColumns,
            int tenant,
            boolean announced,
            int lastColumnId,
            @Nullable String intent,
            @Nullable Long layoutVersion) {}

    private record ColumnRow(
            long tableId,
            int id,
            int position,
            String name,
            String type,
            @Nullable String collation,
            boolean nullable,
            boolean invisible,
            @Nullable String initial) {}

    private final DbConnection db;
    private final String shard;

    public TableCatalog(DbConnection db, String shard) {
        this.db = db;
        this.shard = shard;
    }

    /** The tables of every schema on the server. */
    public List<ArchivedTable> all() {
        return CatalogTables.schemas(db).stream()
                .flatMap(schema -> inSchema(schema).stream())
                .toList();
    }

    public Optional<ArchivedTable> find(TableName name) {
        return inSchema(name.schema()).stream()
                .filter(table -> table.name().equals(name))
                .findFirst();
    }

    /** An archive that has ended, and how long ago. Its files are still in the store. */
    public record Dropped(ArchivedTable table, Duration age) {}

    public List<Dropped> dropped() {
        return CatalogTables.schemas(db).stream()
                .flatMap(schema -> select(schema, "dropped_at IS NOT NULL").stream())
                .map(table -> new Dropped(
                        table,
                        Duration.ofSeconds(db.number(
                                "SELECT TIMESTAMPDIFF(SECOND, dropped_at, UTC_TIMESTAMP()) FROM "
                                        + table.catalog(TABLES) + " WHERE table_id = ?",
                                table.id()))))
                .toList();
    }

    /** Ends an archive: from now on the table, if there is one of its name, is a plain one. Takes the guard. */
    public void drop(ArchivedTable table) {
        db.inTransaction(() -> {
            GuardCatalog guard = new GuardCatalog(db, table);
            guard.lock();
            guard.layoutChanged();
            end(table);
        });
    }

    /** As {@link #drop}, for when a recorded intent has already told gateways to check the table. */
    public void end(ArchivedTable table) {
        db.update(
                "UPDATE " + table.catalog(TABLES)
                        + " SET announced = FALSE, dropped_at = UTC_TIMESTAMP() WHERE table_id = ?",
                table.id());
    }

    /** The table under whatever name it has now. Empty if its archive has ended. */
    public Optional<ArchivedTable> reload(ArchivedTable table) {
        return select(table.name().schema(), "dropped_at IS NULL AND table_id = " + table.id()).stream()
                .findFirst();
    }

    public List<ArchivedTable> inSchema(String schema) {
        return select(schema, "dropped_at IS NULL");
    }

    /** The key prefixes of the schema's archives that have ended and are still listed. */
    public List<String> endedIn(String schema) {
        return select(schema, "dropped_at IS NOT NULL").stream()
                .map(ArchivedTable::prefix)
                .toList();
    }

    /** Takes three queries, however many tables there are. */
    private List<ArchivedTable> select(String schema, String condition) {
        ExistingCatalogTables parts = ExistingCatalogTables.read(db, schema);
        if (!parts.exist()) {
            return List.of();
        }
        parts.requireAll();
        String tables = CatalogTables.sql(schema, TABLES);
        return db.transaction(() -> {
            List<Row> rows = db.list(
                    "SELECT table_id, name, format_version, folder, key_columns, tenant_column, announced, last_column_id, intent, layout_version FROM "
                            + tables + " LEFT JOIN " + CatalogTables.sql(schema, GUARD) + " USING (table_id) WHERE "
                            + condition + " ORDER BY name",
                    row -> new Row(
                            row.getLong(1),
                            row.getString(2),
                            row.getInt(3),
                            row.getString(4),
                            row.getString(5),
                            row.getInt(6),
                            row.getBoolean(7),
                            row.getInt(8),
                            row.getString(9),
                            row.getObject(10, Long.class)));
            rows.forEach(row -> requireKnownFormat(schema, row));
            Map<Long, List<ColumnRow>> columns = db
                    .list(
                            "SELECT table_id, column_id, position, name, type, collation_name, nullable, invisible, initial FROM "
                                    + CatalogTables.sql(schema, COLUMNS) + " WHERE table_id IN (SELECT table_id FROM "
                                    + tables + " WHERE " + condition + ") ORDER BY position",
                            row -> new ColumnRow(
                                    row.getLong(1),
                                    row.getInt(2),
                                    row.getInt(3),
                                    row.getString(4),
                                    row.getString(5),
                                    row.getString(6),
                                    row.getBoolean(7),
                                    row.getBoolean(8),
                                    row.getString(9)))
                    .stream()
                    .collect(groupingBy(ColumnRow::tableId));
            return rows.stream()
                    .map(row -> load(schema, row, columns.getOrDefault(row.id(), List.of())))
                    .toList();
        });
    }

    private static void requireKnownFormat(String schema, Row table) {
        if (table.version() < 1 || table.version() > CatalogTables.FORMAT_VERSION) {
            throw new ColdgateException("the catalog of " + new TableName(schema, table.name()) + " has format version "
                    + table.version() + "; upgrade Coldgate");
        }
    }

    /** Whether the row of this id can be read, with its columns and its guard. */
    boolean isIntact(String schema, long id) {
        try {
            return !select(schema, "table_id = " + id).isEmpty();
        } catch (DatabaseException e) {
            throw e;
        } catch (ColdgateException e) {
            return false;
        }
    }

    private ArchivedTable load(String schema, Row table, List<ColumnRow> described) {
        TableName name = new TableName(schema, table.name());
        ArchivedTable.checked(name, table.folder());
        Supplier<ColdgateException> damaged = () -> new ColdgateException(
                "the catalog of " + name + " does not describe its columns; " + ExistingCatalogTables.REMEDY);
        List<Column> columns = described.stream()
                .map(column -> new Column(
                        column.id(),
                        column.position(),
                        column.name(),
                        ColumnType.parse(column.type(), column.collation()).orElseThrow(damaged),
                        column.nullable(),
                        column.invisible(),
                        column.initial()))
                .toList();
        List<Column> key = Stream.of(table.keyColumns().split(","))
                .map(id -> columns.stream()
                        .filter(column -> id.equals(Integer.toString(column.id())))
                        .findFirst()
                        .orElseThrow(damaged))
                .toList();
        Column tenant = columns.stream()
                .filter(column -> column.id() == table.tenant())
                .findFirst()
                .orElse(null);
        Long layoutVersion = table.layoutVersion();
        if (layoutVersion == null && table.announced()) {
            throw new ColdgateException(
                    "the catalog of " + name + " has lost its guard row; " + ExistingCatalogTables.REMEDY);
        }
        return new ArchivedTable(
                shard,
                table.id(),
                table.folder(),
                new TableLayout(name, columns, key, tenant, List.of()),
                table.announced(),
                layoutVersion == null ? 0 : layoutVersion,
                table.lastColumnId(),
                table.intent() == null
                        ? null
                        : Json.read(
                                table.intent().getBytes(UTF_8),
                                new TypeReference<DdlIntent>() {},
                                "a change in the catalog"));
    }

    /** Gives an id and a folder to a table that is not in the catalog yet. */
    public ArchivedTable draft(TableLayout layout) {
        long id = new java.security.SecureRandom().nextLong() >>> 1;
        String name = ObjectKeys.segment(layout.name().name());
        return new ArchivedTable(
                shard,
                id,
                name.substring(0, Math.min(name.length(), 200)) + "-" + Long.toHexString(id),
                layout,
                false,
                0);
    }

    public void register(ArchivedTable table) {
        CatalogTables.create(db, table.name().schema());
        db.inTransaction(() -> {
            insert(table);
            db.update("INSERT INTO " + table.catalog(GUARD) + " VALUES (?, 0, FALSE, 1, 0, 0)", table.id());
        });
    }

    /** Part of the caller's transaction. */
    void insert(ArchivedTable table) {
        db.update(
                "INSERT INTO " + table.catalog(TABLES) + " VALUES (?, ?, ?, ?, ?, NULL, FALSE, NULL, 0, NULL, NULL)",
                table.id(),
                table.name().name(),
                CatalogTables.FORMAT_VERSION,
                table.folder(),
                table.layout().key().stream()
                        .map(column -> Integer.toString(column.id()))
                        .collect(joining(",")));
        insertColumns(table);
    }

    private void insertColumns(ArchivedTable table) {
        for (Column column : table.layout().columns()) {
            db.update(
                    "INSERT INTO " + table.catalog(COLUMNS) + " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    table.id(),
                    column.id(),
                    column.position(),
                    column.name(),
                    column.type().declared(),
                    column.type().collation(),
                    column.nullable(),
                    column.invisible(),
                    column.initial());
        }
    }

    /** Stores the table's name and columns. Part of the caller's transaction. */
    public void saveLayout(ArchivedTable table) {
        db.update(
                "UPDATE " + table.catalog(TABLES) + " SET name = ?, last_column_id = ? WHERE table_id = ?",
                table.name().name(),
                table.lastColumnId(),
                table.id());
        db.update("DELETE FROM " + table.catalog(COLUMNS) + " WHERE table_id = ?", table.id());
        insertColumns(table);
        saveTenant(table);
    }

    public void saveIntent(ArchivedTable table, DdlIntent intent) {
        db.update(
                "UPDATE " + table.catalog(TABLES) + " SET intent_id = ?, intent = ? WHERE table_id = ?",
                intent.id(),
                Json.text(intent),
                table.id());
    }

    /** Clears the table's intent. Returns false if someone else has already done so. */
    public boolean clearIntent(ArchivedTable table) {
        return db.update(
                        "UPDATE " + table.catalog(TABLES)
                                + " SET intent_id = NULL, intent = NULL WHERE table_id = ? AND intent_id = ?",
                        table.id(),
                        requireNonNull(table.intent()).id())
                == 1;
    }

    public void saveTenant(ArchivedTable table) {
        Column tenant = table.layout().tenant();
        db.update(
                "UPDATE " + table.catalog(TABLES) + " SET tenant_column = ? WHERE table_id = ?",
                tenant == null ? null : tenant.id(),
                table.id());
    }

    /** Tells gateways whether to answer for the table. No row may be purged until a fence shows that they do. */
    public void announce(ArchivedTable table, boolean announced) {
        db.update("UPDATE " + table.catalog(TABLES) + " SET announced = ? WHERE table_id = ?", announced, table.id());
    }

    /** Drops a table from the catalog, unless a row of it has been purged. */
    public boolean forgetIfUnpurged(ArchivedTable table) {
        return db.transaction(() -> {
            if (db.number(
                            "SELECT purged_to FROM " + table.catalog(GUARD) + " WHERE table_id = ? FOR UPDATE",
                            table.id())
                    > 0) {
                return false;
            }
            for (String part :
                    List.of(TABLES, COLUMNS, GUARD, CatalogTables.FILES, CatalogTables.JOBS, CatalogTables.IMPORTS)) {
                db.update("DELETE FROM " + table.catalog(part) + " WHERE table_id = ?", table.id());
            }
            return true;
        });
    }
}
