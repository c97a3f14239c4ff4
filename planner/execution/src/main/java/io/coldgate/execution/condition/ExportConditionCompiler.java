package io.coldgate.execution.condition;

import io.coldgate.archive.catalog.JobRecord;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.error.ConfigurationException;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.TableLayout;
import io.coldgate.jobs.rows.ConditionCompiler;

/** An {@link ArchiveCondition} for work on exports, which cannot fall back on MySQL. */
public final class ExportConditionCompiler implements ConditionCompiler {
    @Override
    public Filter filter(Shard shard, TableLayout layout, String condition, JobRecord.Cutoff cutoff) {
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
