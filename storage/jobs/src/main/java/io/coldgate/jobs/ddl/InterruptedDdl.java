package io.coldgate.jobs.ddl;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.DdlIntent;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.InnoDbSize;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.TableName;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Tells from a table's present state whether a DDL statement took effect, when no process saw it end. */
final class InterruptedDdl {
    private InterruptedDdl() {}

    /** Throws if the table does not show it either way. */
    static boolean tookEffect(DbConnection db, ArchivedTable table, DdlIntent intent) {

        DdlIntent.Witness listener = intent.witness();
        if (listener != null) {
            return LiveTable.read(db, new TableName(table.name().schema(), listener.table()))
                            .isPresent()
                    == listener.existsAfter();
        }
        LiveTable live =
                LiveTable.read(db, table.name()).filter(LiveTable::canMoveRows).orElse(null);
        if (live != null && intent.kind() == DdlIntent.Kind.TRUNCATE) {
            // After a failover the ids say nothing. Where MySQL held no row, it may then count as not having run.
            return !hasHotRows(db, table)
                    && (intent.hadRows()
                            || IdentityCheck.hasOtherIds(db, table)
                            || InnoDbSize.of(db, table.name())
                                            .nextAutoIncrement()
                                            .compareTo(intent.counter())
                                    < 0);
        }
        if (live != null && intent.kind() != DdlIntent.Kind.RENAME) {
            Set<String> names = lowerCase(live.columns().stream().map(Column::name));
            boolean differs = table.layout().differenceFrom(live) != null;
            if (differs && names.equals(lowerCase(intent.columns().stream().map(DdlIntent.Planned::name)))) {
                return true;
            }
            if (intent.kind() == DdlIntent.Kind.ALTER
                    && names.equals(lowerCase(table.layout().columns().stream().map(Column::name)))) {
                return false;
            }
        }
        throw new ColdgateException("a change to " + table.name()
                + " was interrupted, and the table does not show whether it was made; look, then run `coldgate adopt "
                + table.name() + " --finished`, or the same with --unfinished");
    }

    static boolean hasHotRows(DbConnection db, ArchivedTable table) {
        return db.number("SELECT 1 FROM " + table.name().sql() + " LIMIT 1") == 1;
    }

    private static Set<String> lowerCase(Stream<String> names) {
        return names.map(name -> name.toLowerCase(Locale.ROOT)).collect(Collectors.toSet());
    }
}
