package io.coldgate.archive.schema;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.table.TableName;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.Temporals;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.core.value.Values;
import io.coldgate.sql.function.FunctionRegistry;
import io.coldgate.sql.function.SqlFunction;
import io.coldgate.sql.stored.ParsedSql;
import io.coldgate.sql.stored.PrintedList;
import io.coldgate.sql.stored.PrintedTable;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Node;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * How a table's rows are divided among its partitions, as information_schema prints it.
 *
 * @param method empty for a table without partitions
 */
public record Partitioning(
        @JsonProperty("method") String method,
        @JsonProperty("expression") String expression,
        @JsonProperty("partitions") List<Partition> partitions) {
    /**
     * One partition.
     *
     * @param name in lower case
     * @param bound what follows VALUES LESS THAN or VALUES IN
     */
    public record Partition(
            @JsonProperty("name") String name,
            @JsonProperty("bound") String bound) {}

    public static Partitioning read(DbConnection db, TableName table) {
        List<Partitioning> rows = db.list(
                "SELECT PARTITION_METHOD, COALESCE(PARTITION_EXPRESSION, ''), PARTITION_NAME, COALESCE(PARTITION_DESCRIPTION, '')"
                        + " FROM information_schema.PARTITIONS WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ? AND PARTITION_NAME IS NOT NULL"
                        + " ORDER BY PARTITION_ORDINAL_POSITION",
                row -> new Partitioning(
                        row.getString(1),
                        row.getString(2),
                        List.of(new Partition(row.getString(3).toLowerCase(Locale.ROOT), row.getString(4)))),
                table.schema(),
                table.name());
        if (rows.isEmpty()) {
            return new Partitioning("", "", List.of());
        }
        // MariaDB's information_schema gives a DEFAULT partition the bound 0.
        String catchAll = rows.get(0).method.startsWith("LIST")
                ? PrintedTable.defaultPartition(TableDefinition.showCreate(db, table))
                : null;
        return new Partitioning(
                rows.get(0).method,
                rows.get(0).expression,
                rows.stream()
                        .map(row -> row.partitions.get(0))
                        .distinct()
                        .map(part -> catchAll != null && part.name.equals(catchAll.toLowerCase(Locale.ROOT))
                                ? new Partition(part.name, "DEFAULT")
                                : part)
                        .toList());
    }

    /** Whether partitions have bounds. Only then can one be dropped, or Coldgate tell which rows are its. */
    public boolean hasBounds() {
        return method.startsWith("RANGE") || method.startsWith("LIST");
    }

    /** Whether these bounds still mean the same under the table's present partitioning. */
    public boolean comparesWith(Partitioning present) {
        return hasBounds() && method.equals(present.method) && expression.equals(present.expression);
    }

    /** The partitions that may have been dropped since. */
    public Set<String> missingFrom(Partitioning present) {
        Set<String> missing = new TreeSet<>(hasBounds() ? names() : List.of());
        missing.removeAll(present.names());
        return missing;
    }

    private List<String> names() {
        return partitions.stream().map(Partition::name).toList();
    }

    /**
     * An SQL condition for the rows of a partition. The table's present partitioning must be {@linkplain #comparesWith
     * comparable}.
     */
    public String rowsOf(String partition) {
        int index = names().indexOf(partition);
        List<String> bound = boundAt(index);
        if (method.startsWith("RANGE")) {
            return below(bound) + (index == 0 ? "" : " AND NOT " + below(boundAt(index - 1)));
        }
        return bound.contains("DEFAULT")
                ? IntStream.range(0, partitions.size())
                        .filter(other -> other != index)
                        .mapToObj(other -> " AND NOT " + among(boundAt(other)))
                        .collect(joining("", "TRUE", ""))
                : among(bound);
    }

    private List<String> boundAt(int index) {
        return PrintedList.boundValues(partitions.get(index).bound());
    }

    private List<String> operands() {
        return method.endsWith("COLUMNS") ? PrintedList.entries(expression) : List.of("(" + expression + ")");
    }

    /** NULL is below every value. */
    private String below(List<String> bound) {
        List<String> operands = operands();
        String rest = "FALSE";
        for (int i = operands.size() - 1; i >= 0; i--) {
            rest = bound.get(i).equals("MAXVALUE")
                    ? "TRUE"
                    : "(%1$s IS NULL OR %1$s < %2$s OR (%1$s = %2$s AND %3$s))"
                            .formatted(operands.get(i), bound.get(i), rest);
        }
        return rest;
    }

    private String among(List<String> values) {
        List<String> operands = operands();
        return IntStream.range(0, values.size() / operands.size())
                .mapToObj(tuple -> IntStream.range(0, operands.size())
                        .mapToObj(i -> operands.get(i) + " <=> " + values.get(tuple * operands.size() + i))
                        .collect(joining(" AND ")))
                .collect(joining(" OR ", "(", ")"));
    }

    /** Those of these RANGE partitions that certainly begin above every archived row, as one for future rows does. */
    public Set<String> aboveArchive(DbConnection db, Set<String> among, TableLayout layout, ArchivedRowChecks rows) {
        Node operand =
                method.startsWith("RANGE") ? ParsedSql.expression(expression).root() : null;
        String function = null;
        if (operand instanceof Call call && neverFalls(call)) {
            function = call.name();
            operand = call.arguments().get(0);
        }
        Column column = operand instanceof ColumnRef named ? layout.column(named.name()) : null;
        if (column == null
                || !(column.type().isExactNumber() || column.type().family().hasDate())) {
            return Set.of();
        }
        Object highest = rows.highest(column, new Filter.NullTest(column, false));
        String value = highest == null ? "NULL" : valueAt(function, column.type(), highest);
        Set<String> above = new TreeSet<>(among);
        above.removeIf(name -> {
            int index = names().indexOf(name);
            return index <= 0
                    || db.number("SELECT " + value + " < " + boundAt(index - 1).get(0)) == 0;
        });
        return above;
    }

    /** The server gives UNIX_TIMESTAMP only a TIMESTAMP here, which no time zone can reorder. */
    private static boolean neverFalls(Call call) {
        return call.arguments().size() == 1
                && (FunctionRegistry.has(call, SqlFunction.Trait.MONOTONIC) || call.is("UNIX_TIMESTAMP"));
    }

    private static String valueAt(@Nullable String function, ColumnType type, Object value) {
        if (type.family() == TypeFamily.TIMESTAMP) {
            // The server allows no function of a TIMESTAMP here but UNIX_TIMESTAMP.
            return Long.toString((Long) value / Temporals.SECOND);
        }
        String literal = Values.literal(type, value, ZoneOffset.UTC);
        return Objects.requireNonNullElse(function, "")
                + (type.family().hasDate() ? "(CAST(" + literal + " AS DATETIME(6)))" : "(" + literal + ")");
    }
}
