package io.coldgate.bench.work;

import static java.util.Objects.requireNonNull;

import io.coldgate.bench.report.Target;
import io.coldgate.bench.rig.BenchContext;
import io.coldgate.bench.rig.DatasetCopy;
import io.coldgate.bench.rig.JdbcClient;
import io.coldgate.bench.rig.MariaDb;
import io.coldgate.bench.rig.ResultCheck;
import io.coldgate.bench.rig.RunningGateway;
import io.coldgate.bench.rig.Sysbench;
import io.coldgate.bench.rig.Sysbench.Load;
import io.coldgate.bench.rig.Variants;
import io.coldgate.bench.rig.Workspace;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** A table {@code sbtest1} with hot rows, which sysbench uses, and old rows, which it never asks for. */
public enum HotTable {
    /** The stock scripts use the ids from 1 up, so old rows have negative ones. */
    INTEGER_KEYS("hot rows", "id < 0", 0.9) {
        @Override
        void create(BenchContext rig, MariaDb server) throws IOException {
            new Sysbench(rig, List.of(), Sysbench.STOCK).prepare(server.port());
        }

        @Override
        String oldRows(String sequence, long hotRows) {
            return "SELECT -CAST(seq AS SIGNED), k, c, pad FROM " + sequence
                    + " STRAIGHT_JOIN sbtest1 ON id = 1 + seq % " + hotRows;
        }

        @Override
        Sysbench.Script script(Workspace workspace, MariaDb server) {
            return Sysbench.STOCK;
        }
    },

    /** Hot and old keys are mixed evenly, so no range of keys tells them apart. There is one row for each second. */
    UUID_KEYS("hot rows with UUID keys", "created_at < '2026-01-01 00:00:00'", 0.8) {
        @Override
        void create(BenchContext rig, MariaDb server) throws SQLException {
            try (JdbcClient direct = server.connect()) {
                direct.execute("""
                        CREATE TABLE sbtest1 (id CHAR(36) PRIMARY KEY, k INT NOT NULL, c CHAR(120) NOT NULL,
                          pad CHAR(60) NOT NULL, created_at DATETIME NOT NULL, KEY (k), KEY (created_at))
                        DEFAULT CHARSET = utf8mb4""");
                direct.execute(
                        "INSERT INTO sbtest1 " + rows("seq_0_to_" + (Sysbench.rows(rig) - 1), "CAST(seq AS SIGNED)"));
            }
        }

        @Override
        String oldRows(String sequence, long hotRows) {
            return rows(sequence, "-CAST(seq AS SIGNED)");
        }

        private String rows(String sequence, String second) {
            return """
                    SELECT INSERT(INSERT(INSERT(INSERT(MD5(n), 9, 0, '-'), 14, 0, '-'), 19, 0, '-'), 24, 0, '-'),
                      CRC32(n) %% 100000, LEFT(SHA2(n, 512), 119), LEFT(SHA2(n, 256), 59),
                      TIMESTAMP '2026-01-01 00:00:00' + INTERVAL n SECOND
                    FROM (SELECT %s AS n FROM %s) numbers""".formatted(second, sequence);
        }

        @Override
        Sysbench.Script script(Workspace workspace, MariaDb server) throws IOException, SQLException {
            Path script = workspace.scratch("uuid.lua");
            Path keys = workspace.scratch("keys");
            try (InputStream text = requireNonNull(HotTable.class.getResourceAsStream("/uuid.lua"));
                    JdbcClient direct = server.connect()) {
                Files.copy(text, script);
                Files.write(
                        keys,
                        direct.rows("SELECT id FROM sbtest1 ORDER BY created_at").stream()
                                .map(row -> row.get(0))
                                .toList());
            }
            return workload -> List.of(script.toString(), "--workload=" + workload, "--keys=" + keys);
        }
    };

    static final int ARCHIVED_PER_HOT_ROW = 3;

    private static final int THREADS = 8;
    private static final int SAMPLED_ROWS = 100;

    private final String label;
    private final String isOld;
    private final double leastRatio;

    HotTable(String label, String isOld, double leastRatio) {
        this.label = label;
        this.isOld = isOld;
        this.leastRatio = leastRatio;
    }

    /** Creates the table with its hot rows. */
    abstract void create(BenchContext rig, MariaDb server) throws IOException, SQLException;

    /** A query for an old row for each number of a sequence table. */
    abstract String oldRows(String sequence, long hotRows);

    /** The server must hold no old row. */
    abstract Sysbench.Script script(Workspace workspace, MariaDb server) throws IOException, SQLException;

    static List<Load> loads(BenchContext rig) {
        return Stream.of("oltp_point_select", "oltp_read_only", "oltp_update_non_index", "oltp_read_write")
                .flatMap(workload -> rig.variants().protocols().stream()
                        .map(protocol -> new Load(workload, THREADS, protocol == Variants.Protocol.PREPARED)))
                .toList();
    }

    String label() {
        return label;
    }

    Target target() {
        return Target.throughput(leastRatio);
    }

    /** The table with three quarters of its rows archived. */
    DatasetCopy archived(BenchContext rig) throws IOException {
        return copy(rig, "sbtest1", ARCHIVED_PER_HOT_ROW * Sysbench.rows(rig));
    }

    /** The hot rows alone. Another table has an archive, so that the gateway has a catalog to poll. */
    DatasetCopy unarchived(BenchContext rig) throws IOException {
        return copy(rig, "other", SAMPLED_ROWS);
    }

    private DatasetCopy copy(BenchContext rig, String archivedTable, long oldRows) throws IOException {
        return rig.data()
                .copyOf(
                        name().toLowerCase(Locale.ROOT) + "-" + archivedTable,
                        "app." + archivedTable + ": {archive_when: " + isOld + "}",
                        (server, coldgate) -> {
                            create(rig, server);
                            try (JdbcClient direct = server.connect()) {
                                direct.execute("CREATE TABLE IF NOT EXISTS other LIKE sbtest1");
                                addOldRows(rig, direct, archivedTable, 0, oldRows);
                            }
                            coldgate.run("archive", "--purge");
                        });
    }

    /** @param earlier how many old rows the table has been given before */
    void addOldRows(BenchContext rig, JdbcClient direct, String table, long earlier, long count) throws SQLException {
        String sequence = "seq_" + (earlier + 1) + "_to_" + (earlier + count);
        direct.execute("INSERT INTO " + table + " " + oldRows(sequence, Sysbench.rows(rig)));
    }

    boolean hasOldRows(JdbcClient direct) throws SQLException {
        return !direct.rows("SELECT 1 FROM sbtest1 WHERE " + isOld + " LIMIT 1").isEmpty();
    }

    /** sysbench ignores the values that it reads, so both tiers are also read once. */
    void check(MariaDb server, RunningGateway gateway, long archivedRows) throws SQLException {
        try (JdbcClient direct = server.connect();
                JdbcClient proxied = gateway.connect()) {
            List<List<String>> hot = direct.rows("SELECT * FROM sbtest1 ORDER BY id");
            ResultCheck.require(
                    "the hash of the hot rows",
                    hot.hashCode(),
                    proxied.rows("SELECT * FROM sbtest1 WHERE NOT (" + isOld + ") ORDER BY id")
                            .hashCode());
            ResultCheck.require(
                    "the number of archived rows",
                    archivedRows,
                    proxied.number("SELECT COUNT(*) FROM sbtest1 WHERE " + isOld));
            List<List<String>> sample = new ArrayList<>(hot.subList(0, SAMPLED_ROWS));
            sample.addAll(proxied.rows("SELECT * FROM sbtest1 WHERE " + isOld + " LIMIT " + SAMPLED_ROWS));
            for (List<String> row : sample) {
                ResultCheck.require(
                        "a row by its key",
                        List.of(row),
                        proxied.rows("SELECT * FROM sbtest1 WHERE id = ?", row.get(0)));
            }
        }
    }
}
