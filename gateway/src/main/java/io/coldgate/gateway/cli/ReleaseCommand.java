package io.coldgate.gateway.cli;

import io.coldgate.archive.shard.Shard;
import io.coldgate.gateway.config.Configuration;
import io.coldgate.jobs.lifecycle.TableHold;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;

/** {@code coldgate release}. */
@CommandLine.Command(
        name = "release",
        description = "Let restored rows be archived again.",
        footer = {"%nExample:", "  coldgate release app.action_log --tenant acme"})
final class ReleaseCommand extends TablesCommand {
    @CommandLine.Option(names = "--tenant", paramLabel = "T", description = "Only this tenant, as `status` shows it.")
    @Nullable
    String tenant;

    @Override
    long heapBytesPerShard() {
        return 0;
    }

    @Override
    int run(Configuration configuration, Shard shard) {
        return eachFound(shard, known(configuration, shard), table -> {
            boolean released = TableHold.release(shard, table, tenant);
            out().println(label(shard, table) + (released ? ": released" : ": no such hold"));
            result(shard, table).put("released", released);
            return 0;
        });
    }
}
