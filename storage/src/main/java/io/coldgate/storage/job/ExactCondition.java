package io.coldgate.storage.job;

import io.coldgate.storage.catalog.Job;
import io.coldgate.storage.filter.Filter;
import io.coldgate.storage.table.TableLayout;

/** Turns {@code archive_when} into a filter, for rows that MySQL does not see. */
public interface ExactCondition {
    /** Keeps exactly the rows that match at the cutoff. Throws, naming the part, if only MySQL can tell which do. */
    Filter filter(Shard shard, TableLayout layout, String condition, Job.Cutoff cutoff);
}
