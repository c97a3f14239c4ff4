package io.coldgate.plan.repair;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.coldgate.core.table.Column;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.core.value.Values;
import io.coldgate.plan.bind.OutputColumn;
import io.coldgate.plan.bind.TableColumn;
import io.coldgate.plan.resolve.ColumnResolver.Origin;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression;
import java.time.ZoneOffset;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Writes the SQL that turns the label of an ENUM or SET back into its number. */
record EnumNumbers(QueryContext context) {
    /** The number that the value stands for: an integer on MariaDB, and a double on MySQL. */
    RawSql of(Column column, RawSql value) {
        ColumnType type = column.type();
        if (!type.membersKnown()) {
            throw refusal(column);
        }
        List<String> labels =
                type.members().stream().map(member -> literal(type, member)).toList();
        RawSql number = type.family() == TypeFamily.ENUM
                ? RawSql.format("FIELD(%s, %s)", value, String.join(", ", labels))
                : IntStream.range(0, labels.size())
                        .mapToObj(i -> RawSql.format("(FIND_IN_SET(%s, %s) > 0) << %s", labels.get(i), value, i))
                        .collect(RawSql.joining(" | ", "(", ")"));
        return RawSql.format(
                "(%s + IF(%s IS NULL, NULL, %s))",
                number, value, context.sql().dialect().version().mariaDb() ? "0" : "0e0");
    }

    /** Null unless the expression is an ENUM or SET column. */
    @Nullable
    RawSql of(Expression expression) {
        Origin origin = context.columns().resolve(expression);
        return origin != null && origin.isListed()
                ? of(origin.column(), context.sql().text(expression))
                : null;
    }

    /** Null unless the output is an ENUM or SET column. */
    @Nullable
    RawSql of(OutputColumn output) {
        Origin origin = context.columns().originOf(output);
        return origin != null && origin.isListed() ? of(origin.column(), expressionOf(output)) : null;
    }

    /** The expression that gives an output. Inside another expression, its name or position would mean something else. */
    RawSql expressionOf(OutputColumn output) {
        Statement sql = context.sql();
        TableColumn starred = output.starred();
        return starred == null
                ? sql.text(output.item().expression())
                : RawSql.format(
                        "%s.%s",
                        sql.dialect().name(starred.table().alias()),
                        sql.dialect().name(starred.name()));
    }

    static String literal(ColumnType type, String label) {
        return Values.literal(type, label.getBytes(UTF_8), ZoneOffset.UTC);
    }

    /** For a use that could mean either the label or the number. */
    static SqlError refusal(Column column) {
        String name = column.name();
        return Refusal.TYPE_USE.of(
                column.type().family(),
                name,
                "write CONCAT(" + name + ") for its label"
                        + (column.type().membersKnown() ? " or " + name + " + 0 for its number" : ""));
    }
}
