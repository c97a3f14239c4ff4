package io.coldgate.execution.page;

import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.ArchiveState;
import io.coldgate.archive.catalog.CatalogTables;
import io.coldgate.archive.catalog.FileTree;
import io.coldgate.core.filter.ValueRange;
import io.coldgate.core.table.Column;
import io.coldgate.core.value.ValueOrder;
import io.coldgate.execution.table.ArchiveHandle;

/**
 * What the gateway knows of a column's archived values without asking the server.
 *
 * @param guard SQL that is true in a snapshot whose archived rows are all among those known
 */
record ArchivedRange(ValueRange values, String guard) {
    static ArchivedRange of(ArchiveHandle archive, Column column, ValueOrder order) {
        ArchiveState state = archive.knownState();
        FileTree tree = state.tree();
        ValueRange values = tree == null ? ValueRange.EMPTY : tree.range(column, order);
        for (ArchiveFile file : state.files()) {
            if (file.state() != ArchiveFile.State.SWEPT) {
                values = values.union(file.of(column, order), order);
            }
        }
        return new ArchivedRange(
                values,
                "EXISTS (SELECT 1 FROM " + archive.table().catalog(CatalogTables.GUARD) + " WHERE table_id = "
                        + archive.table().id() + " AND purged_to <= " + state.end() + " AND files_version = "
                        + state.guard().filesVersion() + " AND layout_version <= "
                        + archive.table().layoutVersion() + ")");
    }
}
