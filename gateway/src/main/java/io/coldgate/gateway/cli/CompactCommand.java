package io.coldgate.gateway.cli;

import io.coldgate.archive.shard.Shard;
import io.coldgate.gateway.config.Configuration;
import io.coldgate.gateway.text.HumanNumbers;
import io.coldgate.jobs.compact.Compactor;
import io.coldgate.jobs.lifecycle.SweepResult;
import picocli.CommandLine;

/** {@code coldgate compact}. */
@CommandLine.Command(
        name = "compact",
        description =
                "Merge small files, gather each tenant's rows and drop deleted ones. Then delete the files whose grace period has passed.",
        footer = {"%nExample:", "  coldgate compact app.action_log"})
final class CompactCommand extends TablesCommand {
    @CommandLine.Option(
            names = "--all",
            description = "Leave no dead row and no old layout in any file, for other programs to read them.")
    boolean all;

    @Override
    int run(Configuration configuration, Shard shard) {
        return eachFound(shard, known(configuration, shard), table -> {
            Compactor.Result result =
                    job(configuration, shard, table, context -> Compactor.run(context, configuration.grace(), all));
            String label = label(shard, table) + ": ";
            out().println(label
                    + (result.filesRead() == 0
                            ? "nothing to compact"
                            : "rewrote " + HumanNumbers.count(result.filesRead(), "file") + " as "
                                    + HumanNumbers.count(result.filesWritten()) + ", dropping "
                                    + HumanNumbers.count(result.droppedRows(), "deleted row")));
            SweepResult sweep = result.swept();
            result(shard, table)
                    .put("files_read", result.filesRead())
                    .put("files_written", result.filesWritten())
                    .put("dropped_rows", result.droppedRows())
                    .put("deleted_objects", sweep.deleted())
                    .put("deleted_bytes", sweep.deletedBytes())
                    .put("waiting_objects", sweep.waiting())
                    .put("waiting_bytes", sweep.waitingBytes());
            if (sweep.deleted() > 0) {
                out().println(label + "deleted " + HumanNumbers.count(sweep.deleted(), "unused object") + " ("
                        + HumanNumbers.bytes(sweep.deletedBytes()) + ")");
            }
            if (sweep.waiting() > 0) {
                out().println(label + "keeping " + HumanNumbers.count(sweep.waiting(), "unused object") + " ("
                        + HumanNumbers.bytes(sweep.waitingBytes()) + ") for backups until compact.grace has passed");
            }
            return 0;
        });
    }
}
