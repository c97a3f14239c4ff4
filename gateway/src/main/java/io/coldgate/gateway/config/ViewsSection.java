package io.coldgate.gateway.config;

import io.coldgate.archive.catalog.CatalogTables;
import io.coldgate.core.table.TableName;
import io.coldgate.plan.view.ViewSettings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Reads the {@code views} of a configuration. */
final class ViewsSection {
    private ViewsSection() {}

    static List<ViewSettings> read(Setting root) {
        Set<TableName> taken = new HashSet<>();
        root.get("tables")
                .entries()
                .keySet()
                .forEach(table ->
                        TableName.parse(table).map(TableName::lowerCase).ifPresent(taken::add));
        List<ViewSettings> views = new ArrayList<>();
        root.get("views").entries().forEach((key, view) -> {
            view.allowing("query", "key", "reconcile_every");
            TableName name = TableName.parse(key)
                    .filter(parsed -> !parsed.lowerCase().name().startsWith(CatalogTables.PREFIX))
                    .orElseThrow(() -> view.error("write the name of the table to make, as schema.name"));
            if (!taken.add(name.lowerCase())) {
                throw view.error("is also the name of a table or another view in this file; choose another");
            }
            List<String> columns = view.get("key").list().stream()
                    .map(column -> column.text("a column's name"))
                    .toList();
            if (columns.isEmpty()) {
                throw view.get("key")
                        .error("is missing; list the query's columns that name a row, such as [base_id, day]");
            }
            views.add(new ViewSettings(
                    name,
                    view.get("query").text("SELECT base_id, COUNT(*) AS n FROM action_log GROUP BY base_id"),
                    columns,
                    view.get("reconcile_every").duration(Duration.ofDays(1))));
        });
        return views;
    }
}
