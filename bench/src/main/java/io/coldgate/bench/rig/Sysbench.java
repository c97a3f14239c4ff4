package io.coldgate.bench.rig;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** Runs sysbench against {@link #rows} rows of {@code app.sbtest1}. */
public final class Sysbench {
    /** The scripts that come with sysbench. They use the ids from 1 up. */
    public static final Script STOCK = List::of;

    private static final Pattern EVENTS = Pattern.compile("transactions: +\\d+ +\\(([\\d.]+) per sec");
    private static final Pattern P99 = Pattern.compile("99th percentile: +([\\d.]+)");
    private static final long MAX_ROWS = 100_000;

    /** Left out of a p99, which would otherwise be the time of each new connection's first statements. */
    private static final int SETTLING_SECONDS = 1;

    /** Gives the arguments that run a workload. */
    public interface Script {
        List<String> arguments(String workload);
    }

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
    private final long rows;
    private final List<String> prefix;
    private final Script script;

    /** @param prefix words before the command, such as those of {@link Cores#pinned} */
    public Sysbench(BenchContext rig, List<String> prefix, Script script) {
        this.rows = rows(rig);
        this.prefix = prefix;
        this.script = script;
    }

    public static long rows(BenchContext rig) {
        return Math.min(rig.rows(), MAX_ROWS);
    }

    /** How long {@link #p99} runs for a turn of this length. */
    public static long p99Seconds(double seconds) {
        return SETTLING_SECONDS + whole(seconds);
    }

    /** sysbench takes whole seconds, and runs for ever on 0. */
    private static long whole(double seconds) {
        return Math.max(1, Math.round(seconds));
    }

    /** Creates and fills the table of the stock scripts. */
    public void prepare(int port) throws IOException {
        run(port, List.of("oltp_read_write", "prepare"));
    }

    /** Transactions a second. */
    public double rate(int port, Load load, double seconds) throws IOException {
        return measure(EVENTS, port, load, whole(seconds));
    }

    /** The p99 in milliseconds of transactions that arrive at random at this rate. It includes their wait for a thread. */
    public double p99(int port, Load load, int perSecond, double seconds) throws IOException {
        return measure(
                P99,
                port,
                load,
                p99Seconds(seconds),
                "--rate=" + perSecond,
                "--percentile=99",
                "--report-checkpoints=" + SETTLING_SECONDS);
    }

    private double measure(Pattern figure, int port, Load load, long seconds, String... options) throws IOException {
        List<String> arguments = new ArrayList<>(script.arguments(load.workload()));
        arguments.addAll(List.of(options));
        arguments.addAll(List.of(
                "--threads=" + load.threads(),
                "--db-ps-mode=" + (load.prepared() ? "auto" : "disable"),
                "--time=" + seconds,
                "run"));
        String output = run(port, arguments);
        // A checkpoint prints the figures so far, and starts them again.
        return figure.matcher(output)
                .results()
                .reduce((earlier, later) -> later)
                .map(found -> Double.parseDouble(found.group(1)))
                .orElseThrow(() -> new IOException("sysbench gave no figure:\n" + output));
    }

    private String run(int port, List<String> arguments) throws IOException {
        List<String> command = new ArrayList<>(prefix);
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
        command.addAll(arguments);
        return ChildProcess.output(command);
    }
}
