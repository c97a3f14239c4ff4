package io.coldgate.jobs.export;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.shard.Shard;
import io.coldgate.archive.store.ObjectStore;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.TableLayout;

/**
 * What the stages of one table work with.
 *
 * @param export the store that is rooted at the export's folder
 * @param condition {@code archive_when}
 * @param scope the rows to compare
 */
public record StageContext(Shard shard, ArchivedTable table, ObjectStore export, Filter condition, Filter scope) {
    TableLayout layout() {
        return table.layout();
    }
}
