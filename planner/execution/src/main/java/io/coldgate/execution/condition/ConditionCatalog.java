package io.coldgate.execution.condition;

import io.coldgate.archive.shard.Shard;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.table.TableName;
import io.coldgate.core.value.ValueOrder;
import io.coldgate.plan.catalog.ArchivedTableInfo;
import io.coldgate.plan.catalog.CatalogLookup;
import io.coldgate.sql.function.FunctionRegistry;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The catalog by which a job's condition is planned. Its one archived table is the job's. */
record ConditionCatalog(Shard shard, TableLayout layout, boolean namesIgnoreCase)
        implements CatalogLookup, ArchivedTableInfo {
    @Override
    public TableName name() {
        return layout.name();
    }

    @Override
    public @Nullable ValueOrder order(Column column) {
        return shard.orders().of(column.type());
    }

    @Override
    public LiveTable requireUnchanged() {
        return shard.server()
                .call(db -> LiveTable.read(db, name()))
                .filter(live -> layout.differenceFrom(live) == null)
                .orElseThrow(() -> new ColdgateException(name() + " no longer has the columns of its archive"));
    }

    @Override
    public @Nullable ArchivedTableInfo archived(@Nullable TableName table) {
        return name().equals(table) ? this : null;
    }

    /** The server evaluates the condition itself, so no view is expanded. */
    @Override
    public @Nullable DependentProgram view(@Nullable TableName name) {
        return null;
    }

    @Override
    public @Nullable DependentProgram routine(TableName name) {
        return null;
    }

    @Override
    public @Nullable ArchivedTableInfo reached(TableName table) {
        return archived(table);
    }

    /** Any function that the registry does not list may be a stored one. */
    @Override
    public boolean isStoredFunction(String name) {
        return FunctionRegistry.find(name.toUpperCase(Locale.ROOT)) == null;
    }

    @Override
    public boolean watches(String lowerCaseName, boolean writing) {
        return name().lowerCase().name().equals(lowerCaseName);
    }
}
