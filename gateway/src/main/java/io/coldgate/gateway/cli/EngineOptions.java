package io.coldgate.gateway.cli;

import io.coldgate.archive.store.StoreLocation;
import io.coldgate.core.error.ConfigurationException;
import io.coldgate.gateway.config.Configuration;
import io.coldgate.gateway.config.Parallelism;
import io.coldgate.jobs.shuffle.LocalShuffle;
import io.coldgate.jobs.shuffle.Shuffle;
import io.coldgate.jobs.snapshot.ShardExports;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import picocli.CommandLine;

/** Where the work on an export runs. */
final class EngineOptions {
    private static final String LOCAL = "local";

    @CommandLine.Option(
            names = "--engine",
            paramLabel = "NAME",
            description = "What reads and sorts the export: local (the default) or flink.")
    String name = LOCAL;

    @CommandLine.Option(names = "-D", paramLabel = "KEY=VALUE", description = "A setting of Flink's.")
    Map<String, String> settings = new LinkedHashMap<>();

    boolean isDefault() {
        return name.equals(LOCAL) && settings.isEmpty();
    }

    /** When Flink holds the rows, a shard needs heap only for its list of files. */
    long heapBytesPerShard() {
        return isDefault() ? Parallelism.JOB_HEAP_BYTES : Parallelism.JOB_HEAP_BYTES / 4;
    }

    Shuffle open() {
        if (isDefault()) {
            return new LocalShuffle();
        }
        if (!name.equals("flink")) {
            throw new ConfigurationException(
                    name.equals(LOCAL)
                            ? "-D is for Flink's settings; add --engine flink"
                            : "there is no engine '" + name + "'; write local or flink");
        }
        return java.util.ServiceLoader.load(Shuffle.Provider.class, EngineOptions.class.getClassLoader()).stream()
                .map(java.util.ServiceLoader.Provider::get)
                .filter(provider -> provider.name().equals(name))
                .findFirst()
                .orElseThrow(
                        () -> new ConfigurationException(
                                "Flink is not on this class path; run the command through ./coldgate, or its jar with `flink run`"))
                .open(settings);
    }

    /** Each shard's export, for an address that was typed or a name under {@code exports}. */
    static ShardExports exports(Configuration configuration, String address, int chosenShards) {
        StoreLocation location = Optional.ofNullable(configuration.exports().get(address))
                .or(() -> StoreLocation.parse(address, Path.of(""), configuration.s3()))
                .orElseThrow(() -> new ConfigurationException("'" + address + "' " + StoreLocation.UNKNOWN));
        return new ShardExports(location, configuration.shards().size() > 1, chosenShards == 1);
    }
}
