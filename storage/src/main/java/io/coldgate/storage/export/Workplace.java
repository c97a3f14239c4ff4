package io.coldgate.storage.export;

import io.coldgate.storage.catalog.ArchivedTable;
import io.coldgate.storage.filter.Filter;
import io.coldgate.storage.job.Shard;
import io.coldgate.storage.store.ObjectStore;
import io.coldgate.storage.table.TableLayout;

/**
 * What the stages of one table work with.
 *
 * @param export the store that is rooted at the export's folder
 * @param condition {@code archive_when}
 * @param scope the rows to compare
 */
public record Workplace(Shard shard, ArchivedTable table, ObjectStore export, Filter condition, Filter scope) {
    TableLayout layout() {
        return table.layout();
    }
}
