package io.coldgate.jobs.ddl;

import static java.util.stream.Collectors.joining;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.FileCatalog;
import io.coldgate.archive.catalog.GuardCatalog;
import io.coldgate.archive.schema.IdentityCatalog;
import io.coldgate.archive.schema.InnoDbIds;
import io.coldgate.archive.schema.Partitioning;
import io.coldgate.archive.schema.TableIdentity;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.error.ConfigurationException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.jobs.Batches;
import io.coldgate.jobs.JobContext;
import io.coldgate.jobs.coordination.Backoff;
import io.coldgate.jobs.coordination.Throttle;
import io.coldgate.jobs.ownership.Ownership;
import io.coldgate.jobs.rows.MatchingRows;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicLong;

/** Deletes the archived rows of partitions that were dropped, truncated or exchanged directly on the server. */
public final class PartitionDiscard {
    private PartitionDiscard() {}

    /**
     * Returns how many rows it deleted. Needs the {@link TableLock}. The table stays refused until it is adopted, so this
     * can be run again after a kill.
     *
     * @param othersStay whether the archived rows of any other changed partition are to be kept
     */
    public static long run(
            JobContext context, DbConnection db, ArchivedTable table, Set<String> typed, boolean othersStay) {
        Shard shard = context.shard();
        Ownership.manifest(shard, db, table);
        TableIdentity recorded = new IdentityCatalog(db, table)
                .read()
                .orElseThrow(() -> new ConfigurationException("the partitions that " + table.name()
                        + " had are not known; DELETE their archived rows through the gateway"));
        Set<String> names = new TreeSet<>();
        typed.forEach(name -> names.add(name.toLowerCase(Locale.ROOT)));
        requireChanged(
                new IdComparison(shard, db, table, recorded, InnoDbIds.read(db)), recorded, table, names, othersStay);
        Partitioning partitioning = recorded.definition().partitioning();
        if (!partitioning.comparesWith(Partitioning.read(db, table.name()))) {
            throw new ConfigurationException(
                    table.name()
                            + " is partitioned in another way now; run the command with --same-table alone, and DELETE the rows through the gateway");
        }
        String condition = names.stream().map(partitioning::rowsOf).collect(joining(") OR (", "(", ")"));
        GuardCatalog guard = new GuardCatalog(db, table);
        FileCatalog files = new FileCatalog(db, table);
        Backoff backoff = new Backoff(db, context, "discarding");
        AtomicLong discarded = new AtomicLong();
        try (Throttle throttle = new Throttle(shard, context.pace())) {
            new MatchingRows(context.shard(), context.pruner(), db, table, condition).forEachFile(rows -> {
                Batches.of(
                        rows,
                        context.pace().batchRows(),
                        batch -> discarded.addAndGet(backoff.throttled(throttle, () -> {
                            Ownership.requireSameLayout(table, guard.lock());
                            List<Long> alive = files.withoutTombstone(batch);
                            guard.settle(alive);
                            return alive.size();
                        })));
                return true;
            });
        }
        return discarded.get();
    }

    private static void requireChanged(
            IdComparison ids, TableIdentity recorded, ArchivedTable table, Set<String> names, boolean othersStay) {
        TableIdentity.DirectChange catalog = ids.ofCatalog();
        if (catalog != null) {
            throw catalog.about(table.name());
        }
        Set<String> changed = ids.changedPartitions(false);
        // After a failover, only the former primary's finding shows that a partition was truncated.
        boolean foundElsewhere = !ids.comparable() && recorded.finding() != null;
        for (String name : names) {
            if (!(changed.contains(name) || foundElsewhere) || !ids.canDiscard(name)) {
                throw new ConfigurationException(table.name() + " has no RANGE or LIST partition " + name
                        + " that was dropped, truncated or exchanged; `coldgate check` names those that were");
            }
        }
        changed.removeAll(names);
        if (!changed.isEmpty() && !othersStay) {
            throw new ConfigurationException("partition " + String.join(", ", changed) + " of " + table.name()
                    + " has changed too; name it as well, or add --same-table if its archived rows stay");
        }
    }
}
