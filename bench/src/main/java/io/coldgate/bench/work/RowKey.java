package io.coldgate.bench.work;

import io.coldgate.bench.rig.JdbcClient;
import java.sql.SQLException;
import java.util.List;
import java.util.Random;

/** The values by which one row of history can be looked up. */
record RowKey(long id, String tenant, int record, String request) {
    /** Any row, each as likely as another. */
    static RowKey random(JdbcClient innoDb, Random random, long rows) throws SQLException {
        long id = 1 + random.nextLong(rows);
        List<String> row = innoDb.rows("SELECT base_id, record_id, request_id FROM action_log WHERE id = ?", id)
                .get(0);
        return new RowKey(id, row.get(0), Integer.parseInt(row.get(1)), row.get(2));
    }
}
