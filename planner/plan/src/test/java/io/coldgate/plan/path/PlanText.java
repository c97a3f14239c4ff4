package io.coldgate.plan.path;

import static java.util.stream.Collectors.joining;

import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.Column;
import io.coldgate.core.value.Values;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.plan.testing.FakeSchema;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.tree.Opaque;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Prints what the planner decides for a statement. */
final class PlanText {
    private PlanText() {}

    static List<String> of(FakeSchema schema, String sql) {
        try {
            QueryContext query = schema.expand(sql);
            MergePlan merge = MergePlan.of(query);
            MergePlan.Selection selection = merge == null ? null : merge.bind(query.session(), query.sql());
            return selection == null
                    ? staged(query)
                    : List.of("merge", merge.block().tables().get(0).alias() + ": " + text(selection.filter()));
        } catch (SqlError e) {
            return List.of("refused: " + Objects.requireNonNull(e.refusal(), e.getMessage()));
        }
    }

    private static List<String> staged(QueryContext query) {
        StagePlan plan = new StagePlan(query);
        String failure = query.plan().failure();
        List<String> lines = new ArrayList<>();
        // A mistyped statement must not pass for one that the planner is careful with.
        lines.add("stage" + (query.sql().root().has(Opaque.class) ? ", with unknown syntax" : "")
                + (failure == null ? "" : ", without a plan because " + failure));
        plan.tables()
                .forEach(each ->
                        lines.add(each.table().alias() + ": " + text(Filter.and(each.filters())) + text(each.rows())));
        lines.add(plan.rewrite((table, instants) -> RawSql.of("{" + table.alias() + "}"))
                .chars()
                .replace("`", "")
                .replaceAll("\\s+", " ")
                .strip());
        return lines;
    }

    static String text(Filter filter) {
        return filter.equals(Filter.all())
                ? "every row"
                : filter.sql((column, value) -> (column.type().isExactNumber() ? "%s" : "'%s'")
                                .formatted(Values.display(column.type(), value)))
                        .replace("`", "");
    }

    private static String text(StagedTablePlan.Rows rows) {
        if (rows instanceof StagedTablePlan.Folded folded) {
            return folded.aggregates().keys().keySet().stream()
                    .map(Column::name)
                    .sorted()
                    .collect(joining(", ", "; folded by (", ")"));
        }
        StagedTablePlan.Plain plain = (StagedTablePlan.Plain) rows;
        return plain.limit() == null
                ? ""
                : "; first " + plain.limit() + plain.order().sql().replace("`", "");
    }
}
