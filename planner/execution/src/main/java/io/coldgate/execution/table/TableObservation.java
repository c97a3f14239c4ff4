package io.coldgate.execution.table;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.table.TableName;
import io.coldgate.jobs.ddl.IdentityCheck;
import java.math.BigDecimal;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An archived table as the server had it at one moment.
 *
 * @param catalogued the catalog's entry for it then
 * @param version the {@link TableObserver}'s when the reading began
 * @param live null if the server has no such table
 * @param otherNames the tables that may have its rows now
 * @param nextAutoIncrement zero if it has no such column
 */
record TableObservation(
        ArchivedTable catalogued,
        long version,
        long nanos,
        @Nullable LiveTable live,
        IdentityCheck.Verdict identity,
        List<TableName> otherNames,
        BigDecimal nextAutoIncrement) {
    boolean fits(TableLayout layout) {
        return SchemaDriftCheck.fits(layout, live);
    }
}
