package io.coldgate.execution.function;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.Values;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.execution.stage.JsonTableRows;
import io.coldgate.sql.lexer.RawSql;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A small result that the gateway makes, handed to MySQL so that any SQL can be run over it. */
public final class InlineTable {
    private static final ColumnType TEXT =
            ColumnType.parse("varchar(1024)", "utf8mb4_general_ci").orElseThrow();
    private static final ColumnType NUMBER = ColumnType.of("bigint");
    private static final ColumnType TIME = ColumnType.of("datetime");

    private final List<String> names = new ArrayList<>();
    private final List<ColumnType> types = new ArrayList<>();
    private final JsonTableRows rows;

    /** @param columns names with spaces between; {@code #} before one makes it a number, and {@code @} a time */
    public InlineTable(StatementContext context, long budgetBytes, String subject, String columns) {
        for (String column : columns.split(" ", -1)) {
            types.add(column.startsWith("#") ? NUMBER : column.startsWith("@") ? TIME : TEXT);
            names.add(column.replaceFirst("[#@]", ""));
        }
        rows = new JsonTableRows(
                context,
                types,
                new JsonTableRows.Budget(budgetBytes),
                subject,
                "the shard or the tenant, in the argument of COLDGATE_DIFF or COLDGATE_FILES");
    }

    /** Takes numbers, and text for the rest. */
    public void add(@Nullable Object... values) {
        @Nullable Object[] row = new Object[values.length];
        for (int i = 0; i < row.length; i++) {
            Object value = values[i];
            row[i] = value == null
                    ? null
                    : Values.parse(types.get(i), shortened(value.toString()).getBytes(UTF_8));
        }
        rows.add(row);
    }

    /** A row that is NULL but for these columns. */
    void addSparse(Map<String, ?> values) {
        add(names.stream().map(values::get).toArray());
    }

    private static String shortened(String text) {
        return text.codePointCount(0, text.length()) <= TEXT.precision()
                ? text
                : text.substring(0, text.offsetByCodePoints(0, TEXT.precision() - 3)) + "...";
    }

    /** A query for the rows. */
    public RawSql select() {
        return rows.select(names);
    }
}
