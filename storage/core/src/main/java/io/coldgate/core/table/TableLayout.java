package io.coldgate.core.table;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.value.RowBuffer;
import io.coldgate.core.value.RowHasher;
import io.coldgate.core.value.Values;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A table as the archive holds it.
 *
 * @param key the primary key, or a unique key without NULLs that stands in for it
 * @param tenant leads the sort order
 * @param lookups the column lists that get a bloom filter
 */
public record TableLayout(
        TableName name,
        List<Column> columns,
        List<Column> key,
        @Nullable Column tenant,
        List<List<Column>> lookups) {
    public @Nullable Column column(String columnName) {
        for (Column column : columns) {
            if (column.name().equalsIgnoreCase(columnName)) {
                return column;
            }
        }
        return null;
    }

    public @Nullable Column column(int id) {
        for (Column column : columns) {
            if (column.id() == id) {
                return column;
            }
        }
        return null;
    }

    public TableLayout named(TableName other) {
        return new TableLayout(other, columns, key, tenant, lookups);
    }

    /** This layout with another's tenant and look-up columns, where it has columns of those names. */
    public TableLayout sortedLike(TableLayout other) {
        List<List<Column>> own = other.lookups.stream()
                .filter(lookup -> lookup.stream().allMatch(part -> column(part.name()) != null))
                .map(lookup -> lookup.stream()
                        .<Column>map(part -> requireNonNull(column(part.name())))
                        .toList())
                .toList();
        return new TableLayout(name, columns, key, other.tenant == null ? null : column(other.tenant.name()), own);
    }

    public List<Column> sortColumns() {
        return Stream.concat(Stream.ofNullable(tenant), key.stream()).distinct().toList();
    }

    public RowHasher hasher() {
        return new RowHasher(columns.stream().map(Column::type).toList());
    }

    public RowBuffer buffer() {
        return new RowBuffer(columns.stream().map(Column::type).toList());
    }

    /** The values of a row's key. */
    public List<Object> keyOf(@Nullable Object[] row) {
        return key.stream()
                .<Object>map(column -> requireNonNull(row[column.position()]))
                .toList();
    }

    public String displayKey(List<Object> values) {
        return IntStream.range(0, key.size())
                .mapToObj(i -> Values.display(key.get(i).type(), values.get(i)))
                .collect(joining(", "));
    }

    /** How the live table differs from this, or null if its columns are the same. */
    public @Nullable String differenceFrom(LiveTable live) {
        if (!live.unsupportedColumns().isEmpty()) {
            return "it now has column " + live.unsupportedColumns().get(0);
        }
        for (int i = 0; i < Math.max(columns.size(), live.columns().size()); i++) {
            String was = i < columns.size() ? describe(columns.get(i)) : "nothing";
            String is = i < live.columns().size() ? describe(live.columns().get(i)) : "nothing";
            if (!was.equals(is)) {
                return "column " + (i + 1) + " was " + was + " and is now " + is;
            }
        }
        List<String> keyNames = key.stream().map(Column::name).toList();
        return live.uniqueKeys().stream().anyMatch(unique -> unique.columns().equals(keyNames))
                ? null
                : "its key on " + keyNames + " is gone";
    }

    /** The other tables of this schema that have the same columns, except the {@code known} ones. */
    public List<LiveTable> lookalikes(DbConnection db, Predicate<TableName> known) {
        return db
                .strings(
                        "SELECT TABLE_NAME FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = ? AND COLUMN_NAME = ? AND ORDINAL_POSITION = ?",
                        name.schema(),
                        columns.get(columns.size() - 1).name(),
                        columns.size())
                .stream()
                .map(other -> new TableName(name.schema(), other))
                .filter(known.negate())
                .flatMap(other -> LiveTable.read(db, other).stream())
                .filter(other -> differenceFrom(other) == null)
                .toList();
    }

    private static String describe(Column column) {
        String collation = column.type().collation();
        return column.sql() + " " + column.type().declared()
                + (collation == null ? "" : " COLLATE " + column.type().collationName())
                + (column.nullable() ? "" : " NOT NULL")
                + (column.invisible() ? " INVISIBLE" : "");
    }
}
