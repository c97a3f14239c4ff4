package io.coldgate.plan.repair;

import io.coldgate.core.value.TypeFamily;
import io.coldgate.plan.bind.TableColumn;
import io.coldgate.plan.bind.TableColumns;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Row;
import java.util.List;

/**
 * Refuses to compare an ENUM or SET with a number where the statement has no expression to rewrite: in USING, in a
 * NATURAL JOIN, and behind the star of a subquery.
 */
record ImplicitComparisons(QueryContext context, QueryBlock block) {
    void check() {
        List<String> using =
                block.tables().stream().flatMap(table -> table.using().stream()).toList();
        SubqueryComparison starred = block.hasStar() ? SubqueryComparison.around(context.sql(), block.query()) : null;
        if (using.isEmpty() && !block.hasNaturalJoin() && starred == null) {
            return;
        }
        for (TableRef table : block.tables()) {
            context.columns().listed(table).forEach((name, origin) -> {
                boolean shared = block.hasNaturalJoin() || using.stream().anyMatch(name::equalsIgnoreCase);
                if ((shared
                                && block.tables().stream()
                                        .anyMatch(other -> !other.equals(table) && mayHoldNumber(other, name)))
                        || (starred != null && mayHoldNumber(starred.subject()))) {
                    throw EnumNumbers.refusal(origin.column());
                }
            });
        }
    }

    private boolean mayHoldNumber(TableRef table, String name) {
        TableColumns tables = context.names().tables();
        TableColumn column = tables.find(table, name);
        if (column == null) {
            // No columns are known of a table that the server would not describe.
            return tables.of(table).isEmpty();
        }
        TypeFamily family = context.types().of(column);
        if (family == null) {
            Dialect dialect = context.sql().dialect();
            family = new OperandTypes(context)
                    .describe(RawSql.format("%s.%s", dialect.name(table.alias()), dialect.name(name)), block);
        }
        return family == null || OperandTypes.isNumber(family);
    }

    private boolean mayHoldNumber(Expression subject) {
        List<Expression> entries = subject.unwrapped() instanceof Row row ? row.items() : List.of(subject);
        return entries.stream()
                .anyMatch(entry -> new OperandTypes(context)
                        .of(entry)
                        .map(OperandTypes::isNumber)
                        .orElse(true));
    }
}
