package io.coldgate.bench;

import io.coldgate.bench.report.Log;
import io.coldgate.bench.report.Report;
import io.coldgate.bench.rig.BenchContext;
import io.coldgate.bench.rig.Datasets;
import io.coldgate.bench.rig.Hardware;
import io.coldgate.bench.rig.IdleSpinner;
import io.coldgate.bench.rig.PeerProgram;
import io.coldgate.bench.rig.Rounds;
import io.coldgate.bench.rig.Variants;
import io.coldgate.bench.rig.Workspace;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;

/** The command behind {@code scripts/bench}. */
@CommandLine.Command(name = "scripts/bench", description = "Run Coldgate beside its peers, and print the ratios.")
public final class Bench implements Callable<Integer> {
    private static final int MIN_ROWS = 10_000;
    private static final int MAX_ROUNDS = 100;
    private static final double NOTABLE_THEFT = 0.05;

    @CommandLine.Option(
            names = "--only",
            split = ",",
            paramLabel = "NAME",
            description = "Of: ${COMPLETION-CANDIDATES}.")
    List<Suite> only = new ArrayList<>();

    @CommandLine.Option(names = "--rows", description = "Rows of history. Default: ${DEFAULT-VALUE}.")
    long rows = 2_000_000;

    @CommandLine.Option(names = "--rounds", description = "Turns of each side. Default: ${DEFAULT-VALUE}.")
    int rounds = 3;

    @CommandLine.Option(names = "--seconds", description = "Length of a turn. Default: ${DEFAULT-VALUE}.")
    double seconds = 2;

    @CommandLine.Option(
            names = "--warmup",
            description = "Untimed seconds of each workload. Default: ${DEFAULT-VALUE}.")
    double warmup = 10;

    @CommandLine.Option(
            names = "--delays",
            split = ",",
            paramLabel = "MS",
            defaultValue = "0,1",
            description = "Added to each round trip to the server, for hot rows, pages and look-ups. Default: 0,1.")
    List<Integer> delays = new ArrayList<>();

    @CommandLine.Option(
            names = "--sizes",
            split = ",",
            paramLabel = "TIMES",
            defaultValue = "1,10",
            description = "Multiples of --rows, for pages. Default: 1,10.")
    List<Integer> sizes = new ArrayList<>();

    @CommandLine.Option(
            names = "--protocols",
            split = ",",
            paramLabel = "NAME",
            defaultValue = "prepared,text",
            description = "How statements on hot rows are sent. Default: prepared,text.")
    List<Variants.Protocol> protocols = new ArrayList<>();

    @CommandLine.Option(
            names = "--awake",
            description = "Keep the cores from halting, for a virtual machine on a busy host.")
    boolean awake;

    @CommandLine.Option(names = "--compacted", description = "Read an archive that has been compacted.")
    boolean compacted;

    @CommandLine.Option(names = "--keep", paramLabel = "DIR", description = "Keep the loaded data and the logs here.")
    @Nullable
    Path keep;

    @CommandLine.Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help.")
    boolean help;

    public static void main(String[] arguments) {
        System.exit(new CommandLine(new Bench())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .execute(arguments));
    }

    @Override
    public Integer call() throws IOException {
        if (rows < MIN_ROWS || rounds < 1 || rounds > MAX_ROUNDS || !(seconds > 0) || !(warmup >= 0)) {
            System.err.printf(
                    "bench: needs --rows of %d or more, --rounds of 1 to %d, --seconds above 0 and --warmup of 0 or more%n",
                    MIN_ROWS, MAX_ROUNDS);
            return CommandLine.ExitCode.USAGE;
        }
        if (delays.stream().anyMatch(delay -> delay < 0)
                || sizes.stream().anyMatch(size -> size < 1 || size > Variants.LARGEST_SIZE)) {
            System.err.printf("bench: needs --delays of 0 or more, and --sizes of 1 to %d%n", Variants.LARGEST_SIZE);
            return CommandLine.ExitCode.USAGE;
        }
        Variants variants = new Variants(
                delays,
                sizes.stream().distinct().sorted().toList(),
                protocols.stream().distinct().toList());
        Workspace workspace = new Workspace(keep, rows);
        Report report = new Report();
        BenchContext rig = new BenchContext(
                workspace, new Datasets(workspace, compacted), new Rounds(rounds, seconds, warmup), variants, report);
        boolean failed = false;
        try (IdleSpinner unused =
                new IdleSpinner(workspace, awake ? Runtime.getRuntime().availableProcessors() : 0)) {
            for (Suite suite : only.isEmpty() ? List.of(Suite.values()) : only) {
                failed |= !run(suite, rig);
            }
        }
        System.out.printf(
                Locale.ROOT,
                "%s%n%,d rows; rounds: %d, of %s s, after %s s%s%s. JAVA_OPTS: %s. %s%n",
                report.markdown(),
                rows,
                rounds,
                seconds,
                warmup,
                awake ? "; awake" : "",
                compacted ? "; compacted" : "",
                System.getenv().getOrDefault("JAVA_OPTS", "none"),
                Hardware.describe());
        return failed ? CommandLine.ExitCode.SOFTWARE : CommandLine.ExitCode.OK;
    }

    private static boolean run(Suite suite, BenchContext rig) {
        Log.progress("== " + suite);
        Report own = new Report();
        try {
            Hardware.Ticks before = Hardware.ticks();
            suite.run(new BenchContext(rig.workspace(), rig.data(), rig.rounds(), rig.variants(), own));
            double stolen = Hardware.ticks().stolenShareSince(before);
            if (stolen > NOTABLE_THEFT) {
                own.note(
                        suite.toString(),
                        String.format(
                                Locale.ROOT, "**disturbed**: the host took %.0f%% of the cores' time", 100 * stolen));
            }
            rig.report().addAll(own);
            return true;
        } catch (PeerProgram.Missing e) {
            Log.progress("skipped: " + e.getMessage());
            rig.report().note(suite.toString(), "**skipped**: " + e.getMessage());
            return true;
        } catch (Exception e) {
            // Figures beside a wrong answer mean nothing, so the benchmark's other rows are dropped.
            Log.progress(suite + " failed: " + e);
            rig.report().note(suite.toString(), "**FAILED**: see standard error");
            return false;
        }
    }
}
