package io.coldgate.bench.work;

import io.coldgate.bench.rig.JdbcClient;
import io.coldgate.bench.rig.ResultCheck;
import io.coldgate.bench.rig.Rounds;
import java.sql.SQLException;
import java.util.HexFormat;
import java.util.Random;
import java.util.function.BooleanSupplier;

/** Adds rows of history, one to a transaction, each with a new random unique key. */
final class Inserter {
    private final JdbcClient client;
    private final String table;
    private final String sql;
    private final Random random = new Random(1);
    private long inserted;

    Inserter(JdbcClient client, String table) {
        this.client = client;
        this.table = table;
        sql = "INSERT INTO " + table + " (base_id, record_id, user_id, action, request_id, cost, created_at, payload)"
                + " VALUES ('appcfcd208495d565', ?, 7, 'update', ?, 1.25, '2026-01-01 00:00:00', '{\"new\": \"Done\"}')";
    }

    void insert() throws SQLException {
        byte[] key = new byte[16];
        random.nextBytes(key);
        insert(HexFormat.of().formatHex(key));
    }

    void insert(String requestId) throws SQLException {
        client.execute(sql, random.nextInt(200), requestId);
        inserted++;
    }

    double perSecond(double seconds) throws Exception {
        long before = inserted;
        BooleanSupplier going = Rounds.lasting(seconds);
        double taken = Rounds.secondsOf(() -> {
            do {
                insert();
            } while (going.getAsBoolean());
        });
        return (inserted - before) / taken;
    }

    /** Requires that the server holds every acknowledged row beside these others. */
    void check(JdbcClient direct, long otherRows) throws SQLException {
        ResultCheck.require("rows in " + table, otherRows + inserted, direct.number("SELECT COUNT(*) FROM " + table));
    }
}
