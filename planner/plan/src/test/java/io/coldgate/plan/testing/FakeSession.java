package io.coldgate.plan.testing;

import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableName;
import io.coldgate.plan.session.FieldType;
import io.coldgate.plan.session.Parameter;
import io.coldgate.plan.session.ResultColumn;
import io.coldgate.plan.session.SessionProbe;
import io.coldgate.plan.session.SessionState;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Expression.Star;
import io.coldgate.sql.tree.Query.Select;
import io.coldgate.sql.tree.TableExpression.NamedTable;
import java.nio.charset.StandardCharsets;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A session that can list a table's columns, and rejects every other query. */
record FakeSession(Dialect dialect, Function<TableName, @Nullable FakeTable> tables) implements SessionProbe {
    @Override
    public SessionState state() {
        return new SessionState(
                dialect,
                FakeSchema.NAME,
                "utf8mb4",
                "utf8mb4",
                Set.of(),
                ZoneOffset.UTC,
                Long.MAX_VALUE,
                "REPEATABLE-READ",
                1 << 24,
                0,
                true,
                false,
                false,
                null);
    }

    @Override
    public @Nullable Parameter parameter(int index) {
        return null;
    }

    @Override
    public List<ResultColumn> describe(RawSql sql) {
        List<ResultColumn> columns = tryDescribe(sql);
        if (columns == null) {
            throw rejection(sql.chars());
        }
        return columns;
    }

    @Override
    public @Nullable List<ResultColumn> tryDescribe(RawSql sql) {
        if (!(new Statement(sql, dialect).root() instanceof Select select
                && select.from() instanceof NamedTable from
                && select.items().size() == 1)) {
            return null;
        }
        FakeTable table = tables.apply(from.name().in(FakeSchema.NAME));
        if (table == null) {
            return null;
        }
        Expression item = select.items().get(0).expression();
        List<ResultColumn> columns = table.layout().columns().stream()
                .filter(column -> item instanceof ColumnRef name
                        ? name.name().equalsIgnoreCase(column.name())
                        : item instanceof Star && !column.invisible())
                .map(column -> described(table.name(), column))
                .toList();
        return columns.isEmpty() ? null : columns;
    }

    private static ResultColumn described(TableName table, Column column) {
        int type = IntStream.rangeClosed(0, FieldType.GEOMETRY)
                .filter(code -> FieldType.family(code) == column.type().family() && code != FieldType.NULL)
                .findFirst()
                .orElse(FieldType.STRING);
        return new ResultColumn(
                Stream.of("def", table.schema(), table.name(), table.name(), column.name(), column.name())
                        .map(RawSql::of)
                        .toList(),
                0,
                column.type().precision(),
                type,
                0,
                column.type().scale());
    }

    @Override
    public int evaluate(RawSql sql, BiConsumer<List<ResultColumn>, byte[][]> rows) {
        throw rejection(sql.chars());
    }

    private static SqlError rejection(String sql) {
        return new SqlError(1105, "HY000", ("only a server can answer " + sql).getBytes(StandardCharsets.UTF_8));
    }

    @Override
    public void stopClock() {
        // This session evaluates nothing, so it has no clock.
    }
}
