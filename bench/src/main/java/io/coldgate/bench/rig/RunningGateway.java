package io.coldgate.bench.rig;

import io.coldgate.bench.report.Report;
import io.coldgate.bench.report.Samples;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.regex.Pattern;

/** A running {@code coldgate serve}. */
public record RunningGateway(ChildProcess process, int port, Path gcLog) implements AutoCloseable {
    /** G1's remark and clean-up pauses are left out: they do not empty the young generation. */
    private static final Pattern COLLECTION = Pattern.compile("Pause (?:Young|Full).*->(\\d+)M\\(");

    private static final Pattern FULL_COLLECTION = Pattern.compile("Pause Full.*->(\\d+)M\\(");

    public JdbcClient connect() throws SQLException {
        return JdbcClient.mysql(port);
    }

    /** What a full collection leaves. */
    public int liveHeapMiB() throws IOException {
        ChildProcess.output(List.of(
                Path.of(System.getProperty("java.home"), "bin", "jcmd").toString(),
                Long.toString(process.pid()),
                "GC.run"));
        return FULL_COLLECTION
                .matcher(Files.readString(gcLog))
                .results()
                .reduce((earlier, later) -> later)
                .map(collection -> Integer.parseInt(collection.group(1)))
                .orElseThrow();
    }

    public void reportHeap(Report report, String work) throws IOException {
        String label = "gateway's peak heap after GC: " + work;
        COLLECTION
                .matcher(Files.readString(gcLog))
                .results()
                .mapToInt(collection -> Integer.parseInt(collection.group(1)))
                .max()
                .ifPresentOrElse(
                        peak -> report.figure(label, "MiB", Samples.of(peak)),
                        () -> report.note(label, "no collection logged"));
    }

    @Override
    public void close() {
        process.close();
    }
}
