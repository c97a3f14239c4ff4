package io.coldgate.gateway.cli;

import io.coldgate.gateway.config.Configuration;
import io.coldgate.gateway.server.Service;
import io.coldgate.planner.read.Optimisation;
import io.coldgate.storage.Threads;
import io.coldgate.storage.store.ObjectStore;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.EnumSet;
import picocli.CommandLine;

/** {@code coldgate serve}. */
@CommandLine.Command(name = "serve", description = "Run the gateway.")
final class ServeCommand extends ConfiguredCommand {
    @Override
    int run(Configuration configuration, ObjectStore store) {
        try (Service service = new Service(configuration, store, EnumSet.allOf(Optimisation.class))) {
            for (Configuration.ShardSettings shard : configuration.shards()) {
                InetSocketAddress address = service.address(shard.name());
                out().println("listening on " + address.getHostString() + ":" + address.getPort() + " for MySQL at "
                        + shard.server().address());
            }
            try (Scheduler scheduler = new Scheduler(this, configuration, store)) {
                scheduler.start();
                runUntilStopped();
            }
        }
        return 0;
    }

    static void runUntilStopped() {
        Threads.sleep(Duration.ofMillis(Long.MAX_VALUE));
    }
}
