package io.coldgate.archive.schema;

import com.fasterxml.jackson.core.type.TypeReference;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.CatalogTables;
import io.coldgate.core.json.Json;
import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.core.mysql.DbConnection;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/** One table's {@link TableIdentity} in the catalog. A catalog of format 1 has no place for it. */
public final class IdentityCatalog {
    private final DbConnection db;
    private final ArchivedTable table;
    private final String identities;

    public IdentityCatalog(DbConnection db, ArchivedTable table) {
        this.db = db;
        this.table = table;
        this.identities = table.catalog(CatalogTables.IDENTITIES);
    }

    /** Empty if none has been recorded yet. */
    public Optional<TableIdentity> read() {
        return select("");
    }

    /** Those of a whole schema, by table id. */
    public static Map<Long, TableIdentity> inSchema(DbConnection db, String schema) {
        return select(db, schema, "");
    }

    private Optional<TableIdentity> select(String locking) {
        return select(db, table.name().schema(), " WHERE table_id = " + table.id() + locking).values().stream()
                .findFirst();
    }

    private static Map<Long, TableIdentity> select(DbConnection db, String schema, String rest) {
        String identities = CatalogTables.sql(schema, CatalogTables.IDENTITIES);
        try {
            return db
                    .list(
                            "SELECT table_id, content FROM " + identities + rest,
                            row -> Map.entry(row.getLong(1), row.getBytes(2)))
                    .stream()
                    .collect(Collectors.toMap(
                            Map.Entry::getKey,
                            row -> Json.read(row.getValue(), new TypeReference<TableIdentity>() {}, identities)));
        } catch (DatabaseException e) {
            if (e.missingTable()) {
                return Map.of();
            }
            throw e;
        }
    }

    /** Does nothing if an identity has been recorded. */
    public void add(TableIdentity identity) {
        try {
            db.update("INSERT IGNORE INTO " + identities + " VALUES (?, ?)", table.id(), Json.text(identity));
        } catch (DatabaseException e) {
            if (!e.missingTable()) {
                throw e;
            }
        }
    }

    /** Makes this server the {@link TableIdentity#jobServer}. Returns whether that was another. */
    public boolean recordJobServer() {
        String here = InnoDbIds.server(db);
        boolean moved =
                read().filter(stored -> !stored.jobServer().equals(here)).isPresent();
        if (moved) {
            update(stored -> stored.withJobServer(here));
        }
        return moved;
    }

    /** Does nothing unless an identity has been recorded. */
    public void update(UnaryOperator<TableIdentity> change) {
        db.inTransaction(() -> select(" FOR UPDATE")
                .ifPresent(stored -> db.update(
                        "UPDATE " + identities + " SET content = ? WHERE table_id = ?",
                        Json.text(change.apply(stored)),
                        table.id())));
    }
}
