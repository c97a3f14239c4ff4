package io.coldgate.gateway.cli;

import io.coldgate.archive.shard.Shard;
import io.coldgate.gateway.config.Configuration;
import io.coldgate.gateway.text.HumanNumbers;
import io.coldgate.jobs.restore.Restorer;
import picocli.CommandLine;

/** {@code coldgate restore}. */
@CommandLine.Command(
        name = "restore",
        description = "Bring archived rows back into MySQL, and hold them there. With no option, the whole table.",
        footer = {"%nExamples:", "  coldgate restore app.action_log", "  coldgate restore app.action_log --tenant acme"
        })
final class RestoreCommand extends RowsCommand {
    @Override
    int run(Configuration configuration, Shard shard) {
        return eachFound(shard, known(configuration, shard), table -> {
            requireSoundWhere(shard, table);
            Restorer.Result result = job(configuration, shard, table, context -> Restorer.run(context, selection()));
            out().println(label(shard, table) + ": restored " + HumanNumbers.count(result.rows(), "row")
                    + (result.plain() ? "; it is a plain table" : "")
                    + (result.rows() > 0 ? "; `archive` leaves them in MySQL until `coldgate release`" : ""));
            result(shard, table).put("restored_rows", result.rows()).put("plain", result.plain());
            return 0;
        });
    }
}
