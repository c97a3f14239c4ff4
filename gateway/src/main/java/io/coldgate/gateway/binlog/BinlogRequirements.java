package io.coldgate.gateway.binlog;

import static java.util.stream.Collectors.joining;

import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.mysql.ServerVersion;
import io.coldgate.jobs.Blocker;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Checks the server settings that a binlog needs to show every changed row, in the order of the commits. */
public final class BinlogRequirements {
    /** The required values. A server that lacks one of these variables always behaves as required. */
    private static final List<Map.Entry<String, String>> SETTINGS = List.of(
            Map.entry("log_bin", "ON"),
            Map.entry("binlog_format", "ROW"),
            Map.entry("binlog_row_image", "FULL"),
            Map.entry("binlog_row_value_options", ""),
            Map.entry("binlog_order_commits", "ON"),
            Map.entry("log_bin_compress", "OFF"));

    private BinlogRequirements() {}

    public static List<String> privileges(ServerVersion version) {
        return List.of("REPLICATION SLAVE", version.mariaDb() ? "BINLOG MONITOR" : "REPLICATION CLIENT");
    }

    public static List<Blocker> settings(DbConnection db) {
        List<Map.Entry<String, String>> needed = new ArrayList<>(SETTINGS);
        // MySQL logs what it replicates by default, and has neither of these counts. MariaDB does not.
        if (db
                        .list(
                                "SHOW GLOBAL STATUS WHERE Variable_name IN ('Slaves_running', 'wsrep_cluster_size')",
                                row -> row.getLong(2))
                        .stream()
                        .reduce(Long::sum)
                        .orElse(1L)
                > 0) {
            needed.add(Map.entry("log_slave_updates", "ON"));
        }
        Map<String, String> actual = new HashMap<>();
        db.stream(
                needed.stream()
                        .map(Map.Entry::getKey)
                        .collect(joining("', '", "SHOW GLOBAL VARIABLES WHERE Variable_name IN ('", "')")),
                row -> actual.put(row.getString(1), row.getString(2)));
        return needed.stream()
                .filter(wanted ->
                        !actual.getOrDefault(wanted.getKey(), wanted.getValue()).equalsIgnoreCase(wanted.getValue()))
                .map(wanted -> new Blocker(
                        wanted.getKey() + " is " + actual.get(wanted.getKey()),
                        wanted.getKey().equals("log_bin")
                                ? "start the server with log_bin; on RDS, turn automated backups on; on Aurora, set binlog_format = ROW in the DB cluster parameter group and reboot the writer"
                                : "set " + wanted.getKey() + " = '" + wanted.getValue()
                                        + "' in the server's configuration or parameter group"))
                .toList();
    }

    /** Those of the schemas that the server leaves out of its binlog. */
    public static List<Blocker> filters(DbConnection db, ServerVersion version, Collection<String> schemas) {
        List<Blocker> blockers = new ArrayList<>();
        db.stream(BinlogPosition.statusQuery(version), row -> {
            String only = row.getString("Binlog_Do_DB");
            List<String> listed = List.of((only.isEmpty() ? row.getString("Binlog_Ignore_DB") : only).split(",", -1));
            schemas.stream()
                    .filter(schema -> listed.contains(schema) == only.isEmpty())
                    .forEach(schema -> blockers.add(new Blocker(
                            "schema " + schema + " is left out of the binlog",
                            "change binlog_do_db or binlog_ignore_db")));
        });
        return blockers;
    }
}
