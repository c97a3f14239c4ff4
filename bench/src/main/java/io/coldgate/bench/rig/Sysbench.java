package io.coldgate.bench.rig;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Runs sysbench on the one core, against the ids from 1 to {@link #rows} of {@code app.sbtest1}. */
public final class Sysbench {
    private static final Pattern EVENTS = Pattern.compile("transactions: +\\d+ +\\(([\\d.]+) per sec");
    private static final long MAX_ROWS = 100_000;

    /**
     * One way to run it.
     *
     * @param prepared as sysbench has it by default; otherwise the gateway must lex every statement
     */
    public record Load(String workload, int threads, boolean prepared) {
        public String label() {
            return workload + ", " + threads + (threads == 1 ? " thread" : " threads") + (prepared ? "" : ", as text");
        }
    }

    private final String program = PeerProgram.SYSBENCH.locate();
    private final Cores cores;
    private final long rows;

    public Sysbench(BenchContext rig, Cores cores) {
        this.cores = cores;
        this.rows = Math.min(rig.rows(), MAX_ROWS);
    }

    public long rows() {
        return rows;
    }

    /** Creates and fills the table. */
    public void prepare(int port) throws IOException {
        run(port, "oltp_read_write", "prepare");
    }

    /** Transactions a second. */
    public double rate(int port, Load load, double seconds) throws IOException {
        // sysbench takes whole seconds, and runs for ever on 0.
        String output = run(
                port,
                "--threads=" + load.threads(),
                "--db-ps-mode=" + (load.prepared() ? "auto" : "disable"),
                "--time=" + Math.max(1, Math.round(seconds)),
                load.workload(),
                "run");
        Matcher rate = EVENTS.matcher(output);
        if (!rate.find()) {
            throw new IOException("sysbench gave no rate:\n" + output);
        }
        return Double.parseDouble(rate.group(1));
    }

    private String run(int port, String... arguments) throws IOException {
        List<String> command = new ArrayList<>(cores.pinned());
        command.addAll(List.of(
                program,
                "--db-driver=mysql",
                "--mysql-host=127.0.0.1",
                "--mysql-port=" + port,
                "--mysql-user=" + MariaDb.USER,
                "--mysql-password=" + MariaDb.PASSWORD,
                "--mysql-db=app",
                "--rand-type=uniform",
                "--table-size=" + rows));
        command.addAll(List.of(arguments));
        return ChildProcess.output(command);
    }
}
