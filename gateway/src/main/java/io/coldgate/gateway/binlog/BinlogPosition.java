package io.coldgate.gateway.binlog;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.mysql.ServerVersion;
import org.jspecify.annotations.Nullable;

/**
 * The start of a transaction in a binlog.
 *
 * @param gtids the transactions before it, which count in place of the file and offset; null where GTIDs are off
 */
public record BinlogPosition(
        @JsonProperty("mariaDb") boolean mariaDb,
        @JsonProperty("file") String file,
        @JsonProperty("offset") long offset,
        @JsonProperty("gtids") @Nullable String gtids) {
    /** The binlog's end. */
    public static BinlogPosition current(DbConnection db, ServerVersion version) {
        String gtids = db.strings(
                        version.mariaDb()
                                ? "SELECT @@gtid_binlog_pos"
                                : "SELECT IF(@@gtid_mode = 'ON', @@gtid_executed, '')")
                .get(0)
                .replace("\n", "");
        return db.list(
                        statusQuery(version),
                        row -> new BinlogPosition(
                                version.mariaDb(), row.getString(1), row.getLong(2), gtids.isEmpty() ? null : gtids))
                .get(0);
    }

    static String statusQuery(ServerVersion version) {
        return version.mariaDb() || version.number() < 80_200 ? "SHOW MASTER STATUS" : "SHOW BINARY LOG STATUS";
    }
}
