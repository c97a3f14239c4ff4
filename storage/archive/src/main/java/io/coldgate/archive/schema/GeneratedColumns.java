package io.coldgate.archive.schema;

import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.mysql.Sql;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.TypeConversion;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** What a table's generated columns are computed from. The archive holds their values, and cannot compute them again. */
public final class GeneratedColumns {

    private final List<String> expressions;

    /** @param counts tells, by name, whether a generated column has archived values that must stay correct */
    public GeneratedColumns(DbConnection db, LiveTable live, Predicate<String> counts) {
        this.expressions = expressions(db, live).entrySet().stream()
                .filter(column -> counts.test(column.getKey()))
                .map(column -> column.getValue().toLowerCase(Locale.ROOT))
                .toList();
    }

    /** By the name of each generated column. */
    static Map<String, String> expressions(DbConnection db, LiveTable live) {
        return live.generatedColumns().isEmpty()
                ? Map.of()
                : db
                        .list(
                                "SELECT COLUMN_NAME, GENERATION_EXPRESSION FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ? AND GENERATION_EXPRESSION <> ''",
                                row -> Map.entry(row.getString(1), row.getString(2)),
                                live.name().schema(),
                                live.name().name())
                        .stream()
                        .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
    }

    public boolean use(String column) {
        String quoted = Sql.name(column).toLowerCase(Locale.ROOT);
        return expressions.stream().anyMatch(expression -> expression.contains(quoted));
    }

    /** Whether any expression gives the same result for a value that both types hold. */
    public static boolean computeAlike(ColumnType from, ColumnType to) {
        if (new TypeConversion(from, to).changesNothing()) {
            return true;
        }
        if (from.family() != to.family() || !from.collationName().equals(to.collationName())) {
            return false;
        }
        boolean sameDigits =
                from.scale() == to.scale() && from.unsigned() == to.unsigned() && !from.zerofill() && !to.zerofill();
        return switch (from.family()) {
            case INTEGER, DECIMAL, DATE, DATETIME, TIMESTAMP, TIME -> sameDigits;
            case FLOAT, DOUBLE, BIT -> sameDigits && from.precision() == to.precision();
            case ENUM, SET -> from.members().equals(to.members());
            case TEXT, BINARY, YEAR, JSON, GEOMETRY -> true;
        };
    }

    public static String obstacle(String column) {
        return "a generated column would have to be computed again from " + Sql.name(column) + " for each archived row";
    }
}
