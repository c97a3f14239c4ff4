package io.coldgate.jobs.rows;

import io.coldgate.archive.catalog.JobRecord;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.TableLayout;

/** Turns {@code archive_when} into a filter, for rows that MySQL does not see. */
public interface ConditionCompiler {
    /** Keeps exactly the rows that match at the cutoff. Throws, naming the part, if only MySQL can tell which do. */
    Filter filter(Shard shard, TableLayout layout, String condition, JobRecord.Cutoff cutoff);
}
