package io.coldgate.flink;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.error.ConfigurationException;
import io.coldgate.gateway.cli.Main;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;

/** The jar's entry point for {@code flink run}: Coldgate's command line, with Flink as the engine. */
public final class FlinkMain {
    private FlinkMain() {}

    public static void main(String[] arguments) {
        StageWorker.loadDriver();
        List<String> words = new ArrayList<>(List.of(arguments));
        if (words.isEmpty() || !List.of("import-export", "validate").contains(words.get(0))) {
            throw new ConfigurationException(
                    "the jar runs `import-export URI` and `validate --against URI`; use ./coldgate for the rest");
        }
        if (words.stream().noneMatch(word -> word.startsWith("--engine"))) {
            words.add(1, "--engine=flink");
        }
        int status = Main.run(
                new PrintWriter(System.out, true, UTF_8),
                new PrintWriter(System.err, true, UTF_8),
                words.toArray(String[]::new));
        if (status != 0) {
            // In application mode this is the JobManager's process, which is not ours to end.
            throw new ColdgateException(
                    "coldgate " + words.get(0) + " ended with status " + status + ", for the reason printed above");
        }
    }
}
