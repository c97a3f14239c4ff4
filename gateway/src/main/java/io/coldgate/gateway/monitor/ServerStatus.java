package io.coldgate.gateway.monitor;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.CatalogTables;
import io.coldgate.archive.catalog.TableTotals;
import io.coldgate.archive.dependents.Triggers;
import io.coldgate.archive.shard.TableSettings;
import io.coldgate.core.table.InnoDbSize;
import io.coldgate.core.table.TableName;
import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.server.ServerContext;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.jobs.coordination.TableLock;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a shard's server reports about its archived and configured tables. Reading it takes a few queries for each
 * schema, and more only for a table whose tombstones have changed.
 *
 * @param refusals why a table cannot be read or written, where the server's definitions show it
 */
record ServerStatus(Map<TableName, Table> tables, Map<TableName, StatusBadge> refusals, boolean readOnly) {
    static final ServerStatus NONE = new ServerStatus(Map.of(), Map.of(), false);

    /** @param working whether some job holds the table's lock */
    record Table(@Nullable ArchivedTable archive, TableTotals totals, boolean working) {}

    /** The configured tables are as the server spells them. */
    static ServerStatus of(ServerContext serverContext, List<TableSettings> configured, ServerStatus earlier) {

        // A table that may have been renamed is in the catalog under further names, after its own.
        Set<String> folders = new HashSet<>();
        CatalogSnapshot snapshot = serverContext.catalogCache().last();
        List<ArchivedTable> archives = snapshot.tables().stream()
                .map(ArchiveHandle::table)
                .filter(table -> folders.add(table.prefix()))
                .toList();
        Set<TableName> names = new LinkedHashSet<>();
        Stream.concat(
                        archives.stream().map(ArchivedTable::name),
                        configured.stream().map(TableSettings::name))
                .forEach(names::add);
        names.removeAll(serverContext.catalogCache().lost().keySet());
        return serverContext.readContext().shard().server().call(db -> {
            List<TableName> all = List.copyOf(names);
            // A job holds the lock from before its first step until after its last, so one that ends now is not
            // called interrupted.
            Set<TableName> working = new HashSet<>(TableLock.taken(db, all));
            Map<TableName, TableTotals> totals = new HashMap<>();
            Map<TableName, StatusBadge> refusals = new HashMap<>();
            all.forEach(name -> snapshot.refusedWritesTo(name).stream()
                    .findFirst()
                    .ifPresent(reach -> refusals.put(name, StatusBadge.ofRefusedWrite(reach))));
            Map<TableName, ArchivedTable> byName = new HashMap<>();
            archives.forEach(table -> byName.put(table.name(), table));
            all.stream().collect(Collectors.groupingBy(TableName::schema)).forEach((schema, ofSchema) -> {
                Map<TableName, InnoDbSize> sizes = InnoDbSize.ofEach(db, schema, ofSchema);
                for (TableName name : ofSchema) {
                    InnoDbSize size = sizes.get(name);
                    if (size != null) {
                        totals.put(name, TableTotals.plain(name, size));
                    } else if (!byName.containsKey(name)) {
                        refusals.put(name, StatusBadge.MISSING_TABLE);
                    }
                }
                List<ArchivedTable> archived = ofSchema.stream()
                        .flatMap(name -> Stream.ofNullable(byName.get(name)))
                        .toList();
                if (!archived.isEmpty()) {
                    CatalogTables.requireNoViews(db, schema);
                    TableTotals.readAll(
                                    db, archived, name -> sizes.getOrDefault(name, InnoDbSize.NONE), earlier::totalsOf)
                            .forEach(table -> totals.put(table.name(), table));
                    Triggers.firstUnguardedOfEach(db, schema, "INSERT").forEach((table, trigger) -> {
                        TableTotals its = totals.get(table);
                        if (its != null && its.archivedRows() > 0) {
                            refusals.put(table, StatusBadge.ofInsertTrigger(trigger));
                        }
                    });
                }
            });
            working.addAll(TableLock.taken(db, all));
            Map<TableName, Table> tables = new HashMap<>();
            totals.forEach((name, its) -> tables.put(name, new Table(byName.get(name), its, working.contains(name))));
            return new ServerStatus(tables, refusals, db.isReadOnly());
        });
    }

    private @Nullable TableTotals totalsOf(TableName name) {
        Table table = tables.get(name);
        return table == null ? null : table.totals();
    }

    /** Those that have rows outside MySQL, or are about to. */
    List<ArchivedTable> served() {
        return tables.values().stream()
                .flatMap(table -> Stream.ofNullable(table.archive()))
                .filter(ArchivedTable::announced)
                .toList();
    }
}
