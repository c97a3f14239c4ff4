package io.coldgate.bench.work;

import io.coldgate.bench.rig.JdbcClient;
import io.coldgate.bench.rig.ResultCheck;
import java.sql.SQLException;

/** The ways in which archived rows are looked up. */
enum LookupShape {
    ID("by id", "id = ?"),
    TENANT_AND_ID("by tenant and id", "base_id = ? AND id = ?"),
    UNIQUE_KEY("by unique key", "request_id = ?"),
    LAST_20("of a record's last 20 rows", "base_id = ? AND record_id = ? ORDER BY id DESC LIMIT 20");

    private final String label;
    private final String condition;

    LookupShape(String label, String condition) {
        this.label = label;
        this.condition = condition;
    }

    String label() {
        return "look-up " + label;
    }

    JdbcClient.Timed ask(JdbcClient client, RowKey key) throws SQLException {
        return ask(client, "*", key);
    }

    JdbcClient.Timed ask(JdbcClient client, String columns, RowKey key) throws SQLException {
        String sql = "SELECT " + columns + " FROM action_log WHERE " + condition;
        return switch (this) {
            case ID -> client.timed(sql, key.id());
            case TENANT_AND_ID -> client.timed(sql, key.tenant(), key.id());
            case UNIQUE_KEY -> client.timed(sql, key.request());
            case LAST_20 -> client.timed(sql, key.tenant(), key.record());
        };
    }

    void check(JdbcClient innoDb, String side, RowKey key, JdbcClient.Timed answer) throws SQLException {
        ResultCheck.require(
                side + "'s " + label() + " for " + key, ask(innoDb, key).rows(), answer.rows());
    }
}
