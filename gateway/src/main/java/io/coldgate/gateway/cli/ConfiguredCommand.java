package io.coldgate.gateway.cli;

import io.coldgate.archive.parquet.NativeLibraries;
import io.coldgate.archive.store.ObjectStore;
import io.coldgate.gateway.config.Configuration;
import io.coldgate.gateway.config.ConfigurationFile;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import picocli.CommandLine;

/** A command that reads the configuration file and opens the archive. */
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
abstract class ConfiguredCommand implements Callable<Integer> {
    @CommandLine.Spec
    CommandLine.Model.CommandSpec spec;

    @CommandLine.Option(
            names = {"-c", "--config"},
            paramLabel = "FILE",
            defaultValue = "coldgate.yaml",
            description = "The configuration (default: ${DEFAULT-VALUE}).")
    Path file;

    /** Returns the exit status. */
    abstract int run(Configuration configuration, ObjectStore store);

    @Override
    public Integer call() {
        Configuration configuration = ConfigurationFile.read(file, System.getenv());
        NativeLibraries.loadZstd();
        try (ObjectStore store = open(configuration)) {
            return run(configuration, store);
        }
    }

    ObjectStore open(Configuration configuration) {
        return configuration.openStore();
    }

    PrintWriter out() {
        return spec.commandLine().getOut();
    }

    PrintWriter err() {
        return spec.commandLine().getErr();
    }
}
