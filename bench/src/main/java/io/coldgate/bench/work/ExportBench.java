package io.coldgate.bench.work;

import io.coldgate.bench.report.Samples;
import io.coldgate.bench.report.Target;
import io.coldgate.bench.rig.BenchContext;
import io.coldgate.bench.rig.EmptyFleet;
import io.coldgate.bench.rig.ExportGenerator;
import io.coldgate.bench.rig.JdbcClient;
import io.coldgate.bench.rig.ParquetFiles;
import io.coldgate.bench.rig.ResultCheck;
import io.coldgate.gateway.demo.LocalServer;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** {@code import-export} and {@code validate --against} beside the same sort and the same join in DuckDB. */
public final class ExportBench {
    private static final String UNIT = "rows/core-s";
    private static final Pattern IMPORTED = Pattern.compile("imported ([\\d,]+) row");
    private static final String EXPORTED = "(SELECT * REPLACE (id::UBIGINT AS id) FROM read_parquet(%s))";
    private static final String SORT =
            "COPY (SELECT * FROM %s WHERE %s ORDER BY base_id, id) TO %s (FORMAT parquet, COMPRESSION zstd, ROW_GROUPS_PER_FILE 2)";
    private static final String JOIN = """
            SELECT CASE WHEN stored.id IS NULL THEN 'missing' WHEN source.id IS NULL THEN 'extra' ELSE 'changed' END || ': ' || coalesce(source.id, stored.id),
                   coalesce(source.base_id, stored.base_id)
            FROM (SELECT base_id, id, hash(*COLUMNS(*)) AS digest FROM %s WHERE %s) AS source
            FULL JOIN (SELECT base_id, id, hash(*COLUMNS(*)) AS digest FROM read_parquet(%s)) AS stored ON source.id = stored.id
            WHERE source.digest IS DISTINCT FROM stored.digest
            """;

    private final BenchContext rig;
    private final ExportGenerator exports;
    private final EmptyFleet fleet;
    private final String engine;
    private final Set<Long> importedRows = new HashSet<>();

    private ExportBench(BenchContext rig, EmptyFleet fleet, String engine) throws IOException {
        this.rig = rig;
        this.exports = rig.data().exports();
        this.fleet = fleet;
        this.engine = "--engine=" + engine;
    }

    public static void run(BenchContext rig, String engine) throws Exception {
        try (EmptyFleet fleet = new EmptyFleet(rig.workspace())) {
            ExportBench bench = new ExportBench(rig, fleet, engine);
            // The launcher builds the engine now, and not inside a timed command.
            fleet.run(0, "import-export", bench.engine, "--help");
            boolean local = engine.equals("local");
            String on = local ? "" : ", on Flink";
            Target target = local ? Target.throughput(0.5) : Target.NONE;
            List<Samples> sorts = rig.rounds()
                    .alternate("import", seconds -> bench.importAll(), seconds -> bench.inDuckDb(bench::sort));
            ResultCheck.require("the different counts of imported rows", 1, bench.importedRows.size());
            rig.report()
                    .compare(
                            "import an export of " + bench.exports.files() + " files" + on,
                            "DuckDB's sort to Parquet",
                            UNIT,
                            sorts.get(0),
                            sorts.get(1),
                            target);
            List<Samples> joins = rig.rounds()
                    .alternate(
                            "validate --against", seconds -> bench.validate(), seconds -> bench.inDuckDb(bench::join));
            rig.report()
                    .compare(
                            "validate against it" + on, "DuckDB's hash join", UNIT, joins.get(0), joins.get(1), target);
            if (local) {
                rig.report()
                        .figure("the export", "bytes/row", Samples.of(bytes(bench.exports.untouched()) / rig.rows()));
                rig.report()
                        .figure(
                                "its archive",
                                "bytes/row",
                                Samples.of(bytes(fleet.archive())
                                        / bench.importedRows.iterator().next()));
            }
        }
    }

    private static double bytes(Path folder) throws IOException {
        return ParquetFiles.below(folder).stream()
                .mapToDouble(file -> file.toFile().length())
                .sum();
    }

    private double importAll() throws Exception {
        fleet.reset();
        EmptyFleet.Run run =
                fleet.run(0, "import-export", engine, exports.untouched().toString());
        importedRows.add(IMPORTED.matcher(run.output())
                .results()
                .mapToLong(found -> Long.parseLong(found.group(1).replace(",", "")))
                .sum());
        return rig.rows() / run.cpuSeconds();
    }

    private double validate() throws IOException {
        EmptyFleet.Run run =
                fleet.run(1, "validate", engine, "--against", exports.planted().toString());
        for (String shard : ExportGenerator.SHARDS) {
            ResultCheck.require(
                    "the differences on " + shard,
                    exports.differences(shard),
                    Pattern.compile(shard + ": app.action_log: (\\w+: \\d+) \\(tenant")
                            .matcher(run.output())
                            .results()
                            .map(found -> found.group(1))
                            .collect(Collectors.toSet()));
        }
        return rig.rows() / run.cpuSeconds();
    }

    private interface DuckWork {
        void run(java.sql.Statement duck) throws SQLException;
    }

    /** DuckDB runs in this process, which does nothing else meanwhile. */
    private double inDuckDb(DuckWork work) throws SQLException {
        try (Connection duck = JdbcClient.offlineDuckDb(rig.workspace());
                java.sql.Statement statement = duck.createStatement()) {
            statement.execute("SET memory_limit = '1GiB'");
            Duration before = ownTime();
            work.run(statement);
            return rig.rows() * 1e9 / ownTime().minus(before).toNanos();
        }
    }

    private static Duration ownTime() {
        return ProcessHandle.current().info().totalCpuDuration().orElseThrow();
    }

    private static String filesIn(Path folder) {
        return JdbcClient.literal(folder.resolve("**/*.parquet"));
    }

    private void sort(java.sql.Statement duck) throws SQLException {
        long rows = 0;
        for (String shard : ExportGenerator.SHARDS) {
            Path sorted = rig.workspace().scratch("sorted");
            rows += duck.executeUpdate(SORT.formatted(
                    EXPORTED.formatted(filesIn(exports.untouched().resolve(shard))),
                    EmptyFleet.CONDITION,
                    JdbcClient.literal(sorted)));
            LocalServer.deleteTree(sorted);
        }
        importedRows.add(rows);
    }

    private void join(java.sql.Statement duck) throws SQLException {
        for (String shard : ExportGenerator.SHARDS) {
            Set<String> found = new HashSet<>();
            try (ResultSet rows = duck.executeQuery(JOIN.formatted(
                    EXPORTED.formatted(filesIn(exports.planted().resolve(shard))),
                    EmptyFleet.CONDITION,
                    filesIn(fleet.archive().resolve(shard))))) {
                while (rows.next()) {
                    found.add(rows.getString(1));
                }
            }
            ResultCheck.require("DuckDB's differences on " + shard, exports.differences(shard), found);
        }
    }
}
