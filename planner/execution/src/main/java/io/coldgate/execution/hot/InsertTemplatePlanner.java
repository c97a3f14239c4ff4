package io.coldgate.execution.hot;

import io.coldgate.core.table.Column;
import io.coldgate.core.table.LiveTable;
import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.plan.model.UnboundFilter;
import io.coldgate.plan.write.WriteStatement;
import io.coldgate.sql.scan.ParameterizedText;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Dml.Insert;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Opaque;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Makes the template of an INSERT of one row. It has a filter for each unique key, from the parts that the statement
 * writes out. Defaults, conversions and further rows are left to {@code PlainInsertKeys}.
 */
record InsertTemplatePlanner(CatalogSnapshot catalog, ArchiveHandle archive, LiveTable table) {
    HotTemplate plan(HotStatement statement) {
        ParameterizedText text = statement.parse();
        Statement sql = text.statement();
        if (!(sql.root() instanceof Insert insert)
                || insert.anyMatch(node -> node instanceof Opaque
                        || (node instanceof Call call && catalog.isStoredFunction(call.name())))) {
            return HotTemplate.NEVER;
        }
        WriteStatement write = WriteStatement.of(sql);
        List<String> named = write.insertedColumns(table);
        if (write.rows().size() != 1
                || write.rows().get(0).size() != named.size()
                || named.stream().anyMatch(name -> table.column(name).isEmpty())) {
            return HotTemplate.NEVER;
        }
        OperandPlanner operands = new OperandPlanner(text);
        List<HotTemplate.Use> uses = new ArrayList<>();
        for (LiveTable.UniqueKey key : table.uniqueKeys()) {
            if (!key.whole() || key.columns().stream().anyMatch(this::isComputed)) {
                return HotTemplate.NEVER;
            }
            String id = table.autoIncrementColumn();
            // AUTO_INCREMENT gives a value that no archived row has.
            if (id == null || !key.columns().contains(id) || named.stream().anyMatch(id::equalsIgnoreCase)) {
                UnboundFilter filter = filterOf(key, named, write.rows().get(0), operands);
                uses.add(new HotTemplate.Use(archive, filter, operands.lowerBounds(filter, archive), Set.of()));
            }
        }
        return new HotTemplate(
                List.of(archive),
                uses,
                operands.operands(),
                Map.of(),
                table,
                new HotTemplate.Facts(
                        false,
                        true,
                        !catalog.inheritedReads().hasTriggerOn(table.name().name()),
                        false,
                        false,
                        new StatementTraits(sql, statement.sql()).parsesAlikeInEveryMode()));
    }

    private boolean isComputed(String column) {
        return table.generatedColumns().contains(column) || catalog.triggerSets(table.name(), "INSERT", column);
    }

    private UnboundFilter filterOf(
            LiveTable.UniqueKey key, List<String> named, List<Expression> row, OperandPlanner operands) {
        List<UnboundFilter> parts = new ArrayList<>();
        for (int i = 0; i < named.size(); i++) {
            Column column = table.column(named.get(i)).orElseThrow();
            if (key.columns().contains(column.name())) {
                parts.add(operands.inserted(column, column.name().equals(table.autoIncrementColumn()), row.get(i)));
            }
        }
        return parts.size() == 1 ? parts.get(0) : new UnboundFilter.Junction(true, parts);
    }
}
