package io.coldgate.gateway.cli;

import io.coldgate.gateway.config.Configuration;
import io.coldgate.storage.job.Ownership;
import io.coldgate.storage.job.Shard;
import picocli.CommandLine;

/** {@code coldgate adopt}. */
@CommandLine.Command(
        name = "adopt",
        description =
                "Let this database run jobs on the archive, after a restore or a change of address. The former owner no longer can.")
final class AdoptCommand extends TablesCommand {
    @Override
    int run(Configuration configuration, Shard shard) {
        return each(archived(shard), table -> {
            Ownership.adopt(shard, table);
            out().println(label(shard, table.name()) + ": now owned by "
                    + shard.server().settings().address());
            return 0;
        });
    }
}
