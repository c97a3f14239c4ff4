package io.coldgate.archive.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.value.RowHasher;
import java.util.List;

/** What the gateways found when they rehearsed reads of one table, added up by statement shape. */
public final class RehearsalCatalog {
    /** How a rehearsed answer compared with MySQL's. */
    public enum Verdict {
        SAME,
        /** The same rows in another order. */
        REORDERED,
        DIFFERENT,
        REFUSED,
        /** Not compared: it took too long. */
        TOO_SLOW,
        /** Not compared: its rows have changed since the copy, or were changing. */
        CHANGED
    }

    /**
     * Some rehearsals of one shape with one verdict.
     *
     * @param mysqlMicros the total time of the runs on MySQL alone
     * @param gatewayMicros the total time of the runs through the archive
     * @param detail the detail of the last run
     */
    public record Tally(String shape, Verdict verdict, long runs, long mysqlMicros, long gatewayMicros, String detail) {
        public Tally plus(Tally later) {
            return new Tally(
                    shape,
                    verdict,
                    runs + later.runs,
                    mysqlMicros + later.mysqlMicros,
                    gatewayMicros + later.gatewayMicros,
                    later.detail);
        }
    }

    /** A tally, and when in UTC it last grew. */
    public record Entry(Tally tally, String lastAt) {}

    private final DbConnection db;
    private final ArchivedTable table;
    private final String name;

    public RehearsalCatalog(DbConnection db, ArchivedTable table) {
        this.db = db;
        this.table = table;
        this.name = table.catalog(CatalogTables.REHEARSALS);
    }

    public void add(Tally tally) {
        db.update(
                "INSERT INTO " + name
                        + " VALUES (?, ?, ?, ?, ?, ?, ?, ?, UTC_TIMESTAMP()) ON DUPLICATE KEY UPDATE runs = runs + ?,"
                        + " mysql_micros = mysql_micros + ?, gateway_micros = gateway_micros + ?, detail = ?, last_at = UTC_TIMESTAMP()",
                table.id(),
                RowHasher.hashBytes(tally.shape().getBytes(UTF_8)),
                tally.verdict().name(),
                tally.shape(),
                tally.runs(),
                tally.mysqlMicros(),
                tally.gatewayMicros(),
                tally.detail(),
                tally.runs(),
                tally.mysqlMicros(),
                tally.gatewayMicros(),
                tally.detail());
    }

    public List<Entry> all() {
        return db.list(
                "SELECT shape, verdict, runs, mysql_micros, gateway_micros, detail, CAST(last_at AS CHAR) FROM " + name
                        + " WHERE table_id = ? ORDER BY shape_hash, verdict",
                row -> new Entry(
                        new Tally(
                                row.getString(1),
                                Verdict.valueOf(row.getString(2)),
                                row.getLong(3),
                                row.getLong(4),
                                row.getLong(5),
                                row.getString(6)),
                        row.getString(7)),
                table.id());
    }
}
