package io.coldgate.gateway.cli;

import io.coldgate.archive.store.ObjectStore;
import io.coldgate.archive.store.StoreUnavailableException;
import io.coldgate.core.concurrent.Threads;
import io.coldgate.gateway.config.Configuration;
import io.coldgate.gateway.config.ConfigurationFile;
import io.coldgate.gateway.monitor.Monitor;
import io.coldgate.gateway.server.Endpoint;
import io.coldgate.gateway.server.GatewayService;
import io.coldgate.plan.model.Optimisation;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import picocli.CommandLine;

/** {@code coldgate serve}. */
@CommandLine.Command(
        name = "serve",
        description = "Run the gateway.",
        footer = {
            "%nSIGHUP reloads the configuration. SIGTERM or Ctrl-C lets open transactions finish, and a second one stops at once.",
            "%nExample:",
            "  coldgate serve -c /etc/coldgate/coldgate.yaml"
        })
final class ServeCommand extends ConfiguredCommand {
    @Override
    int run(Configuration configuration, ObjectStore store) {

        try (GatewayService service = new GatewayService(configuration, store, EnumSet.allOf(Optimisation.class));
                Monitor monitor = new Monitor(service, configuration.monitor());
                Signals signals = new Signals("HUP", "TERM", "INT")) {
            List<Endpoint> endpoints = service.endpoints();
            for (Endpoint endpoint : endpoints) {
                out().println("listening on " + endpoint.listening() + " for MySQL at "
                        + endpoint.server().address() + (endpoints.size() > 1 ? ", " + endpoint : "")
                        + (endpoint.started() == null ? ", which is down" : ""));
            }
            if (monitor.url() != null) {
                out().println("status page at " + monitor.url());
            }
            try (Scheduler scheduler =
                    configuration.schedule() == null ? null : new Scheduler(this, service::configuration, endpoints)) {
                while (signals.next().equals("HUP")) {
                    service.reload(() -> ConfigurationFile.read(file, System.getenv()));
                }
            }
            service.drain(() -> signals.isWaiting("TERM") || signals.isWaiting("INT"));
        }
        return 0;
    }

    /** Statements that need no archived row must not wait for the store to come back. */
    @Override
    ObjectStore open(Configuration configuration) {
        try {
            return configuration.openStore();
        } catch (StoreUnavailableException e) {
            err().println("coldgate: statements that need archived rows will fail until the store answers: "
                    + e.getMessage());
            return configuration.store().get();
        }
    }

    static void runUntilStopped() {
        Threads.sleep(Duration.ofMillis(Long.MAX_VALUE));
    }
}
