package io.coldgate.execution.condition;

import io.coldgate.storage.ConfigurationException;
import io.coldgate.storage.catalog.Job;
import io.coldgate.storage.filter.Filter;
import io.coldgate.storage.job.ExactCondition;
import io.coldgate.storage.job.Shard;
import io.coldgate.storage.table.TableLayout;

/** An {@link ArchiveCondition} for work on exports, which cannot fall back on MySQL. */
public final class ExactConditions implements ExactCondition {
    @Override
    public Filter filter(Shard shard, TableLayout layout, String condition, Job.Cutoff cutoff) {
        ArchiveCondition found = ArchiveCondition.of(shard, layout, condition, cutoff);
        Filter filter = found.filter();
        if (filter == null) {
            throw new ConfigurationException(
                    "an export of " + layout.name() + " cannot be used, because " + found.obstacle()
                            + "; write it like created_at < NOW() - INTERVAL 90 DAY, or use `coldgate archive`");
        }
        return filter;
    }
}
