package io.coldgate.plan.catalog;

import io.coldgate.archive.catalog.CatalogTables;
import io.coldgate.archive.dependents.StoredProgram;
import io.coldgate.core.table.TableName;
import io.coldgate.sql.scan.WatchedNames;
import org.jspecify.annotations.Nullable;

/** Tells which names lead to archived tables, as of one moment. No method blocks. */
public interface CatalogLookup extends WatchedNames {
    /** A view or routine that uses an archived table, directly or through others. */
    interface DependentProgram {
        StoredProgram program();

        ArchivedTableInfo archive();
    }

    boolean namesIgnoreCase();

    /** Null unless the name is that of an archived table. */
    @Nullable
    ArchivedTableInfo archived(@Nullable TableName name);

    /** Null unless the name is that of a view over an archived table. */
    @Nullable
    DependentProgram view(@Nullable TableName name);

    /** Null unless the name is that of a function or procedure that may use an archived table. */
    @Nullable
    DependentProgram routine(TableName name);

    /** The archived table that a name leads to, as a table or as a view. */
    @Nullable
    ArchivedTableInfo reached(TableName name);

    /** Whether some schema has a stored function of this name. */
    boolean isStoredFunction(String name);

    @Override
    default boolean isReserved(String name) {
        return name.startsWith(CatalogTables.PREFIX) || RdsTopologyTables.hasName(name);
    }
}
