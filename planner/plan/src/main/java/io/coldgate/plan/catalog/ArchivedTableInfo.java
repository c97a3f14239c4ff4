package io.coldgate.plan.catalog;

import io.coldgate.core.table.Column;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.table.TableName;
import io.coldgate.core.value.ValueOrder;
import org.jspecify.annotations.Nullable;

/** What planning needs to know of an archived table. */
public interface ArchivedTableInfo {
    TableName name();

    TableLayout layout();

    /** Null if only the server can compare the column's values. */
    @Nullable
    ValueOrder order(Column column);

    /** The table's definition on the server. Throws if that no longer fits the {@link #layout}. May block. */
    LiveTable requireUnchanged();
}
