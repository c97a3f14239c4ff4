package io.coldgate.gateway.cli;

import io.coldgate.archive.shard.Shard;
import io.coldgate.archive.store.ObjectStore;
import io.coldgate.core.error.ConfigurationException;
import io.coldgate.core.table.TableName;
import io.coldgate.execution.condition.ConditionCheck;
import io.coldgate.gateway.config.Configuration;
import io.coldgate.jobs.rows.RowSelection;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;

/** A command that takes one table, and perhaps some of its rows. */
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
abstract class RowsCommand extends ShardsCommand {
    @CommandLine.Parameters(paramLabel = "TABLE", description = "As schema.table.")
    String name;

    @CommandLine.Option(
            names = "--tenant",
            paramLabel = "T",
            description = "The rows with this value in the tenant column.")
    @Nullable
    String tenant;

    @CommandLine.Option(
            names = "--where",
            paramLabel = "CONDITION",
            description = "The rows that match this, as you would write it after WHERE.")
    @Nullable
    String where;

    @Override
    List<String> names() {
        return List.of(name);
    }

    @Override
    int run(Configuration configuration, ObjectStore store) {
        if (tenant != null && where != null) {
            throw new ConfigurationException(
                    "--tenant and --where cannot be combined; put the tenant in the condition");
        }
        // An unset shell variable must not choose rows.
        if ((tenant != null && tenant.isEmpty()) || (where != null && where.isBlank())) {
            throw new ConfigurationException((where == null ? "--tenant" : "--where") + " is empty; give it a value");
        }
        return super.run(configuration, store);
    }

    RowSelection selection() {
        return new RowSelection(tenant, where == null ? null : where.replaceFirst("\\s*;\\s*$", ""));
    }

    void requireSoundWhere(Shard shard, TableName table) {
        String condition = selection().where();
        if (condition != null) {
            requireNone(table, ConditionCheck.ofWhere(shard, table, condition));
        }
    }
}
