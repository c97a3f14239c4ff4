package io.coldgate.bench.work;

import io.coldgate.bench.report.Samples;
import io.coldgate.bench.report.Target;
import io.coldgate.bench.rig.BenchContext;
import io.coldgate.bench.rig.JdbcClient;
import io.coldgate.bench.rig.ResultCheck;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** The bytes of the archive, without and with its key index, beside those of the table's InnoDB file. */
public final class SizeBench {
    private SizeBench() {}

    public static void run(BenchContext rig) throws Exception {
        Path folder = rig.data().historyFiles();
        try (JdbcClient duck = JdbcClient.duckDb(rig.workspace(), "action_log", folder);
                Stream<Path> paths = Files.walk(folder)) {
            ResultCheck.require("rows in the archive", rig.rows(), duck.number("SELECT COUNT(*) FROM action_log"));
            long bytes = paths.filter(Files::isRegularFile)
                    .mapToLong(file -> file.toFile().length())
                    .sum();
            report(rig, "bytes in the store", bytes, new Target("", true, null));
            report(
                    rig,
                    "those, and the key index's InnoDB file",
                    bytes + Files.size(rig.data().keyIndexFile()),
                    Target.smaller(8));
        }
    }

    private static void report(BenchContext rig, String work, long bytes, Target target) throws IOException {
        rig.report()
                .compare(
                        work,
                        "the InnoDB file",
                        "MB",
                        Samples.of(bytes / 1e6),
                        Samples.of(Files.size(rig.data().innoDbFile()) / 1e6),
                        target);
    }
}
