package io.coldgate.bench.work;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;

import io.coldgate.bench.report.Samples;
import io.coldgate.bench.report.Target;
import io.coldgate.bench.rig.BenchContext;
import io.coldgate.bench.rig.ChildProcess;
import io.coldgate.bench.rig.JdbcClient;
import io.coldgate.bench.rig.Launcher;
import io.coldgate.bench.rig.MariaDb;
import io.coldgate.bench.rig.ParquetFiles;
import io.coldgate.bench.rig.PeerProgram;
import io.coldgate.bench.rig.ResultCheck;
import io.coldgate.bench.rig.Rounds;
import io.coldgate.gateway.demo.LocalServer;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;

/** The copy of a whole table to Parquet. */
public final class CopyBench {
    private CopyBench() {}

    public static void history(BenchContext rig) throws Exception {
        String mydumper = PeerProgram.MYDUMPER.locate();
        try (MariaDb server = rig.data().historyCopy()) {
            server.warm("action_log");
            String totals = "COUNT(*), SUM(id), SUM(cost), MAX(created_at), MAX(request_id), COUNT(payload)";
            String work = "copy (read, sort, write)";
            List<Samples> times = rig.rounds()
                    .alternate(
                            work,
                            seconds -> copy(rig, server, "action_log", Launcher.history("app", rig.rows()), totals),
                            seconds -> dump(rig, server, mydumper));
            rig.report().compare(work, "mydumper", "s", times.get(0), times.get(1), Target.time(1.5));
        }
    }

    public static void users(BenchContext rig) throws Exception {
        try (MariaDb server = rig.data().usersCopy();
                JdbcClient direct = server.connect()) {
            long bytes = direct.number(direct.rows("SHOW COLUMNS FROM users").stream()
                    .map(column -> "LENGTH(" + column.get(0) + ")")
                    .collect(joining(" + ", "SELECT SUM(", ") FROM users")));
            String totals = "COUNT(*), SUM(id), SUM(age), SUM(LENGTH(address)), MAX(email)";
            String work = "copy of the 17-column `users` table";
            List<Samples> rates = rig.rounds()
                    .alternate(
                            work,
                            seconds -> bytes
                                    / 1e6
                                    / copy(rig, server, "users", "app.users: {archive_when: id > 0}", totals));
            rig.report().figure(work, "MB/s", rates.get(0));
        }
    }

    /** Seconds from the command's start until it wrote its last file. It goes on to validate, which is not the copy. */
    private static double copy(BenchContext rig, MariaDb server, String table, String entry, String totals)
            throws Exception {
        Path archive = rig.workspace().scratch("archive");
        Launcher coldgate = new Launcher(rig.workspace(), server, Launcher.folder(archive), entry);
        long startMillis = System.currentTimeMillis();
        coldgate.run("archive");
        long endMillis = ParquetFiles.below(archive).stream()
                .mapToLong(file -> file.toFile().lastModified())
                .max()
                .orElseThrow();
        try (JdbcClient direct = server.connect();
                JdbcClient duck = JdbcClient.duckDb(rig.workspace(), table, archive)) {
            String sql = "SELECT " + totals + " FROM " + table;
            ResultCheck.require("the totals of the copy", direct.rows(sql), duck.rows(sql));
            for (List<String> catalog : direct.rows("SHOW TABLES LIKE '\\_coldgate%'")) {
                direct.execute("DROP TABLE " + catalog.get(0));
            }
        }
        LocalServer.deleteTree(archive);
        return (endMillis - startMillis) / 1e3;
    }

    private static double dump(BenchContext rig, MariaDb server, String mydumper) throws Exception {
        Path folder = rig.workspace().scratch("dump");
        Path noDefaults = Files.writeString(rig.workspace().scratch("my.cnf"), "[client]\n");
        double seconds = Rounds.secondsOf(() -> ChildProcess.output(List.of(
                mydumper,
                "--defaults-file=" + noDefaults,
                "--host=127.0.0.1",
                "--port=" + server.port(),
                "--user=" + MariaDb.USER,
                "--password=" + MariaDb.PASSWORD,
                "--database=app",
                "--tables-list=action_log",
                "--no-schemas",
                "--threads=2",
                // Without chunks, one table is one thread's work.
                "--rows=" + rig.rows() / 16,
                "--compress",
                "--outputdir=" + folder)));
        ResultCheck.require("rows in the dump", rig.rows(), dumpedRows(folder));
        LocalServer.deleteTree(folder);
        return seconds;
    }

    private static long dumpedRows(Path folder) throws IOException {
        try (Stream<Path> files = Files.list(folder)) {
            return files.filter(file -> file.toString().endsWith(".sql.gz")).toList().parallelStream()
                    .mapToLong(CopyBench::rowsIn)
                    .sum();
        }
    }

    private static long rowsIn(Path dump) {
        try (BufferedReader text = new BufferedReader(
                new InputStreamReader(new GZIPInputStream(Files.newInputStream(dump), 1 << 16), ISO_8859_1))) {
            return text.lines()
                    .filter(line -> line.startsWith("(") || line.startsWith(",("))
                    .count();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
