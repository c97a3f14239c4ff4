package io.coldgate.plan.repair;

import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.plan.session.ResultColumn;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.text.Statement;
import java.util.List;

/**
 * Refuses to compare an ENUM or SET with a number where the statement has no expression to rewrite: in USING, in a
 * NATURAL JOIN, and behind the star of a subquery.
 */
record ImplicitComparisons(QueryContext context, QueryBlock block) {
    void check() {
        List<String> using =
                block.tables().stream().flatMap(table -> table.using().stream()).toList();
        int operator = SubqueryComparisons.operatorBefore(context.sql(), block.query());
        boolean starred = operator >= 0 && block.items().stream().anyMatch(context.columns()::isStar);
        if (using.isEmpty() && !block.hasNaturalJoin() && !starred) {
            return;
        }
        for (TableRef table : block.tables()) {
            context.columns().listed(table).forEach((name, origin) -> {
                boolean shared = block.hasNaturalJoin() || using.stream().anyMatch(name::equalsIgnoreCase);
                if ((shared
                                && block.tables().stream()
                                        .anyMatch(other -> !other.equals(table) && mayHoldNumber(other, name)))
                        || (starred && mayHoldNumber(Operands.subjectOf(context.sql(), operator)))) {
                    throw TypeRepairs.refusal(origin.column());
                }
            });
        }
    }

    private boolean mayHoldNumber(TableRef table, String name) {
        Dialect dialect = context.sql().dialect();
        List<ResultColumn> columns = new OperandTypes(context).describe(dialect.name(table.alias()) + ".*", block);
        return columns == null
                || columns.stream()
                        .anyMatch(column -> OperandTypes.isNumber(column.family())
                                && dialect.fromRaw(column.names().get(4)).equalsIgnoreCase(name));
    }

    private boolean mayHoldNumber(Span subject) {
        Statement sql = context.sql();
        Span row = sql.unwrapped(subject);
        int open = row.from() + (sql.is(row.from(), "ROW") ? 1 : 0);
        boolean isRow = sql.is(open, "(") && sql.after(open) == row.to() && !Operands.startsQuery(sql, open);
        return (isRow ? sql.list(sql.inside(open)) : List.of(row))
                .stream()
                        .anyMatch(entry -> new OperandTypes(context)
                                .of(entry)
                                .map(OperandTypes::isNumber)
                                .orElse(true));
    }
}
