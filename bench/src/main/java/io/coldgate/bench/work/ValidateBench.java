package io.coldgate.bench.work;

import static java.util.stream.Collectors.joining;

import io.coldgate.bench.report.Samples;
import io.coldgate.bench.report.Target;
import io.coldgate.bench.rig.BenchContext;
import io.coldgate.bench.rig.ChildProcess;
import io.coldgate.bench.rig.JdbcClient;
import io.coldgate.bench.rig.Launcher;
import io.coldgate.bench.rig.MariaDb;
import io.coldgate.bench.rig.ResultCheck;
import io.coldgate.bench.rig.Rounds;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** {@code coldgate validate} beside a hash join in DuckDB of the same table and the same files. */
public final class ValidateBench {
    private static final String JOIN = """
            SELECT COUNT(*)
            FROM (SELECT id, hash(%1$s) AS digest
                  FROM read_csv(%2$s, delim = '\t', quote = '', escape = '', nullstr = 'NULL', header = false,
                                auto_detect = false, columns = {%3$s})) AS source
            FULL JOIN (SELECT id, hash(%1$s) AS digest FROM action_log) AS stored USING (id)
            WHERE source.digest IS DISTINCT FROM stored.digest
            """;

    private final Samples joinSeconds = new Samples();
    private final BenchContext rig;
    private final JdbcClient direct;
    private final JdbcClient duck;

    private ValidateBench(BenchContext rig, JdbcClient direct, JdbcClient duck) {
        this.rig = rig;
        this.direct = direct;
        this.duck = duck;
    }

    public static void run(BenchContext rig) throws Exception {
        Path archive = rig.workspace().scratch("archive");
        try (MariaDb server = rig.data().historyCopy();
                JdbcClient direct = server.connect()) {
            Launcher coldgate = new Launcher(
                    rig.workspace(), server, Launcher.folder(archive), Launcher.history("app", rig.rows()));
            coldgate.run("archive");
            // With one row changed, a side that compared nothing cannot pass.
            direct.execute("UPDATE action_log SET record_id = record_id + 1 WHERE id = ?", rig.rows());
            try (JdbcClient duck = JdbcClient.duckDb(rig.workspace(), "action_log", archive)) {
                ValidateBench bench = new ValidateBench(rig, direct, duck);
                List<Samples> times = rig.rounds()
                        .alternate(
                                "validate",
                                seconds -> Rounds.secondsOf(() -> validate(coldgate)),
                                seconds -> bench.exportAndJoin());
                rig.report()
                        .compare(
                                "validate",
                                "export, then DuckDB's hash join",
                                "s",
                                times.get(0),
                                times.get(1),
                                Target.time(2));
                rig.report()
                        .compare(
                                "validate",
                                "that join without the export",
                                "s",
                                times.get(0),
                                bench.joinSeconds,
                                Target.NONE);
            }
        }
    }

    private static void validate(Launcher coldgate) throws IOException {
        try (ChildProcess command = coldgate.start("validate")) {
            String output = command.finish(1);
            if (!output.contains(": 1 difference,")) {
                throw new IllegalStateException("validate should have found one difference:\n" + output);
            }
        }
    }

    private double exportAndJoin() throws Exception {
        Path export = rig.workspace().scratch("source.tsv");
        List<List<String>> columns = duck.rows("DESCRIBE action_log");
        String join = JOIN.formatted(
                columns.stream().map(column -> '"' + column.get(0) + '"').collect(joining(", ")),
                JdbcClient.literal(export),
                columns.stream()
                        .map(column -> "'" + column.get(0) + "': '" + column.get(1) + "'")
                        .collect(joining(", ")));
        double exporting = Rounds.secondsOf(() -> direct.execute(
                "SELECT * FROM action_log INTO OUTFILE " + JdbcClient.literal(export) + " FIELDS ESCAPED BY ''"));
        double joined =
                Rounds.secondsOf(() -> ResultCheck.require("DuckDB's count of differences", 1L, duck.number(join)));
        Files.delete(export);
        joinSeconds.add(joined);
        return exporting + joined;
    }
}
