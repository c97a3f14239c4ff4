package io.coldgate.plan.catalog;

import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableName;

/** Facts about definitions that few statements need, and that are therefore looked up on demand. Calls block. */
public interface DataDictionary {
    /** Whether the view was created with {@code ALGORITHM=TEMPTABLE}. */
    boolean isMaterialized(TableName view);

    /** Whether the column's default reads another column, or is drawn anew for each row. */
    boolean defaultDependsOnRow(TableName table, Column column);

    /** Whether the column has the check that makes a LONGTEXT a JSON column on MariaDB. */
    boolean hasJsonCheck(TableName table, Column column);
}
