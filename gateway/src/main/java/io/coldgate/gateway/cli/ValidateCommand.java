package io.coldgate.gateway.cli;

import io.coldgate.gateway.config.Configuration;
import io.coldgate.storage.ColdgateException;
import io.coldgate.storage.catalog.ArchivedTable;
import io.coldgate.storage.filter.Filter;
import io.coldgate.storage.job.Shard;
import io.coldgate.storage.job.TableSettings;
import io.coldgate.storage.job.Validator;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import picocli.CommandLine;

/** {@code coldgate validate}. */
@CommandLine.Command(
        name = "validate",
        description = "Compare the archive with MySQL, and each file with the digest taken when it was copied.")
final class ValidateCommand extends TablesCommand {
    private static final int MAX_SHOWN = 50;

    @Override
    int run(Configuration configuration, Shard shard) {
        List<ArchivedTable> tables = archived(shard);
        if (tables.isEmpty()) {
            throw new ColdgateException("nothing has been archived on "
                    + shard.server().settings().address() + "; run `coldgate archive` first");
        }
        return each(tables, table -> {
            String label = label(shard, table.name());
            String condition = configuration.tables().stream()
                    .filter(settings -> settings.name().equals(table.name()))
                    .map(TableSettings::archiveWhen)
                    .findFirst()
                    .orElse(null);
            AtomicLong differences = new AtomicLong();
            long rows;
            try (ConsoleProgress progress = new ConsoleProgress(err(), label)) {
                rows = Validator.validate(shard, table, condition, Filter.all(), progress, difference -> {
                    if (differences.incrementAndGet() <= MAX_SHOWN) {
                        out().println(label + ": " + difference.problem().label() + ": " + difference.key()
                                + (difference.tenant() == null ? "" : " (tenant " + difference.tenant() + ")"));
                    }
                });
            }
            out().println(label + ": "
                    + (differences.get() == 0 ? "clean" : Figures.count(differences.get(), "difference")) + ", "
                    + Figures.count(rows, "stored row") + " checked"
                    + (differences.get() > MAX_SHOWN
                            ? "; SELECT * FROM COLDGATE_DIFF('" + table.name() + "')"
                                    + (severalShards() ? " on that shard" : "") + " lists them all"
                            : ""));
            return differences.get() > 0 ? Main.FAILED : 0;
        });
    }
}
