package io.coldgate.plan.repair;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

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
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression;
import java.time.ZoneOffset;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Writes the raw SQL that turns the label of an ENUM or SET back into its number. */
record EnumNumbers(QueryContext context) {
    /** The number that the raw value stands for: an integer on MariaDB, and a double on MySQL. */
    String of(Column column, String value) {
        ColumnType type = column.type();
        if (!type.membersKnown()) {
            throw refusal(column);
        }
        List<String> labels =
                type.members().stream().map(member -> literal(type, member)).toList();
        String number = type.family() == TypeFamily.ENUM
                ? "FIELD(" + value + ", " + String.join(", ", labels) + ")"
                : IntStream.range(0, labels.size())
                        .mapToObj(i -> "(FIND_IN_SET(" + labels.get(i) + ", " + value + ") > 0) << " + i)
                        .collect(joining(" | ", "(", ")"));
        return "(" + number + " + IF(" + value + " IS NULL, NULL, "
                + (context.sql().dialect().version().mariaDb() ? "0" : "0e0") + "))";
    }

    /** Null unless the expression is an ENUM or SET column. */
    @Nullable
    String of(Expression expression) {
        Origin origin = context.columns().resolve(expression);
        return origin != null && origin.isListed()
                ? of(origin.column(), context.sql().text(expression))
                : null;
    }

    /** Null unless the output is an ENUM or SET column. */
    @Nullable
    String of(OutputColumn output) {
        Origin origin = context.columns().originOf(output);
        return origin != null && origin.isListed() ? of(origin.column(), expressionOf(output)) : null;
    }

    /** The raw expression that gives an output. Inside another expression, its name or position would mean something else. */
    String expressionOf(OutputColumn output) {
        Statement sql = context.sql();
        TableColumn starred = output.starred();
        return starred == null
                ? sql.text(output.item().expression())
                : sql.dialect().name(starred.table().alias()) + "."
                        + sql.dialect().name(starred.name());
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
