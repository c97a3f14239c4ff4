package io.coldgate.gateway.cli;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.TableTotals;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.gateway.config.Configuration;
import io.coldgate.gateway.text.HumanNumbers;
import io.coldgate.jobs.compact.Reclaimer;
import java.util.List;
import picocli.CommandLine;

/** {@code coldgate reclaim}. */
@CommandLine.Command(
        name = "reclaim",
        description = "Rebuild purged tables online, so that their free pages go back to the disk.",
        footer = {"%nExample:", "  coldgate reclaim app.action_log"})
final class ReclaimCommand extends TablesCommand {
    @Override
    long heapBytesPerShard() {
        return 0;
    }

    @Override
    int run(Configuration configuration, Shard shard) {
        List<ArchivedTable> tables = archived(shard);
        if (tables.isEmpty()) {
            throw new ColdgateException("nothing has been archived on "
                    + shard.server().settings().address() + "; run `coldgate archive --purge` first");
        }
        return each(tables, table -> {
            long purgedRows =
                    shard.server().call(db -> TableTotals.read(db, table, null)).purgedRows();
            Reclaimer.Result result = job(
                    configuration,
                    shard,
                    table.name(),
                    context -> recordingSizes(
                            shard,
                            table.name(),
                            () -> Reclaimer.run(shard, table.name(), context.pace(), context.progress())));
            keepNotes(shard, table.name(), notes -> notes.saveReclaim(table, purgedRows));
            out().println(label(shard, table.name()) + ": " + HumanNumbers.bytes(result.bytesBefore()) + " before, "
                    + HumanNumbers.bytes(result.bytesAfter()) + " after, "
                    + HumanNumbers.bytes(Math.max(0, result.bytesBefore() - result.bytesAfter())) + " reclaimed");
            result(shard, table.name())
                    .put("bytes_before", result.bytesBefore())
                    .put("bytes_after", result.bytesAfter());
            return 0;
        });
    }
}
