package io.coldgate.gateway.cli;

import io.coldgate.archive.shard.Shard;
import io.coldgate.archive.shard.TableSettings;
import io.coldgate.core.error.ConfigurationException;
import io.coldgate.execution.condition.ConditionCheck;
import io.coldgate.gateway.config.Configuration;
import io.coldgate.jobs.erase.Eraser;
import io.coldgate.jobs.lifecycle.MissingArchive;
import io.coldgate.jobs.rows.RowSelection;
import java.util.List;
import picocli.CommandLine;

/** {@code coldgate expire}. */
@CommandLine.Command(
        name = "expire",
        description = "Erase the rows that match expire_when, without asking.",
        footer = {"%nExample:", "  coldgate expire app.action_log"})
final class ExpireCommand extends TablesCommand {
    @Override
    int run(Configuration configuration, Shard shard) {
        List<TableSettings> expiring = configured(configuration).stream()
                .filter(table -> table.expireWhen() != null)
                .toList();
        if (expiring.isEmpty()) {
            throw new ConfigurationException(
                    "no chosen table has an expire_when in " + file + "; add one, or use `coldgate erase`");
        }
        return each(expiring, table -> {
            MissingArchive.requireErasable(shard, table.name());
            requireNone(table.name(), ConditionCheck.ofExpireWhen(shard, table, configuration.tables()));
            RowSelection expired = new RowSelection(null, table.expireWhen());
            String label = label(shard, table.name());
            Eraser.Counts erased =
                    job(configuration, shard, table.name(), context -> Eraser.run(context, expired, counts -> {}));
            erased.leftOut().forEach(message -> err().println(label + ": " + message));
            out().println(EraseCommand.report(label, erased));
            EraseCommand.fill(result(shard, table.name()), erased);
            if (!erased.isEmpty()) {
                ReconcileCommand.afterErasure(
                        configuration, shard, table.name(), line -> out().println(label + ": " + line));
            }
            return 0;
        });
    }
}
