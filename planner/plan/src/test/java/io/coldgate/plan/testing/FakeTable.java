package io.coldgate.plan.testing;

import io.coldgate.core.table.Column;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.table.TableName;
import io.coldgate.core.table.ValueOrders;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.ValueOrder;
import io.coldgate.plan.catalog.ArchivedTableInfo;
import io.coldgate.plan.ddl.ColumnSpec;
import io.coldgate.plan.ddl.DefaultCollations;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.ColumnDefinition;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A table as its CREATE TABLE defines it. Its primary key is made of the columns that are declared PRIMARY KEY. */
record FakeTable(TableLayout layout) implements ArchivedTableInfo {
    /** It compares bytes and does not pad, so its order needs no server. */
    private static final String COLLATION = "utf8mb4_0900_bin";

    static FakeTable of(TableName name, Statement create) {
        List<Column> columns = new ArrayList<>();
        List<Column> key = new ArrayList<>();
        for (ColumnDefinition definition : create.root().all(ColumnDefinition.class)) {
            ColumnSpec spec = new ColumnSpec(definition, create.dialect());
            ColumnType type = spec.type(new DefaultCollations(new FakeCollations(COLLATION)), false)
                    .orElseThrow();
            if (type.zerofill()) {
                // A predicted type leaves out the display width.
                type = ColumnType.of(create.typed(definition.type()).chars().toLowerCase(Locale.ROOT));
            }
            Column column = new Column(
                    columns.size(),
                    columns.size(),
                    definition.name(),
                    type,
                    spec.nullable(!spec.primary()),
                    definition.is("INVISIBLE"));
            columns.add(column);
            if (spec.primary()) {
                key.add(column);
            }
        }
        return new FakeTable(new TableLayout(name, columns, key, null, List.of()));
    }

    @Override
    public TableName name() {
        return layout.name();
    }

    @Override
    public @Nullable ValueOrder order(Column column) {
        ColumnType type = column.type();
        return switch (type.family()) {
            case INTEGER, BIT, DECIMAL -> ValueOrders.ofNumber(type);
            case YEAR, DATE, DATETIME, TIMESTAMP, TIME -> ValueOrder.Natural.SIGNED;
            case BINARY -> ValueOrder.Natural.BYTES;
            case TEXT, ENUM -> COLLATION.equals(type.collation()) ? ValueOrder.Natural.BYTES : null;
            case FLOAT, DOUBLE, SET, JSON, GEOMETRY -> null;
        };
    }

    @Override
    public LiveTable requireUnchanged() {
        List<String> key = layout.key().stream().map(Column::name).toList();
        LiveTable.UniqueKey primary = new LiveTable.UniqueKey("PRIMARY", key, true, Collections.nCopies(key.size(), 0));
        return new LiveTable(
                name(),
                "BASE TABLE",
                "InnoDB",
                layout.columns(),
                List.of(),
                List.of(primary),
                Map.of(),
                Set.of(),
                Map.of(),
                Set.of(),
                null);
    }
}
