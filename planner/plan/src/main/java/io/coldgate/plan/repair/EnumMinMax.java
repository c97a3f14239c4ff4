package io.coldgate.plan.repair;

import static java.util.Objects.requireNonNull;

import io.coldgate.plan.resolve.ColumnResolver;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryBlock.Clause;
import io.coldgate.sql.text.Statement;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** MIN and MAX of an ENUM or SET, which have the column's order and number only when read from a temporary table. */
public final class EnumMinMax {
    private EnumMinMax() {}

    /** The aggregate MIN or MAX whose whole argument is the value, or null. */
    static @Nullable Span callAround(Statement sql, Span value) {
        Span argument = Operands.widened(sql, value);
        int open = argument.from() - (sql.get(argument.from() - 1).in(Set.of("DISTINCT", "ALL")) ? 2 : 1);
        boolean whole = sql.is(open, "(") && sql.is(argument.to(), ")");
        return whole && sql.get(open - 1).in(Set.of("MIN", "MAX")) && !sql.is(argument.to() + 1, "OVER")
                ? new Span(open - 1, argument.to() + 1)
                : null;
    }

    /** Refuses to take the number of an extreme unless every plan has stored it by then. */
    static void requireStored(QueryContext context, ColumnResolver.Origin origin, Span use, ValueUsage usage) {
        QueryBlock block = origin.extremeOf();
        if (block == null) {
            return;
        }
        Statement sql = context.sql();
        // A condition on a derived table may be moved into it, ahead of the temporary table.
        boolean stored =
                (block.span().contains(use.from()) || block.query().outerOrder().contains(use.from()))
                        ? usage.kind() == ValueUsage.Kind.SORTED
                                && sql.list(block.clause(Clause.ORDER)).stream()
                                        .anyMatch(key -> sql.unwrapped(sql.withoutDirection(key))
                                                .equals(use))
                        : !isInCondition(context, use);
        if (!stored || sql.has(block.clause(Clause.GROUP), Set.of("ROLLUP"))) {
            throw Refusal.TYPE_USE.of(
                    origin.column().type().family(),
                    origin.column().name(),
                    "take MIN or MAX of CONCAT(%1$s) for labels or of %1$s + 0 for numbers"
                            .formatted(origin.column().name()));
        }
    }

    private static boolean isInCondition(QueryContext context, Span use) {
        QueryBlock block = requireNonNull(context.structure().blockAt(use.from()));
        return Stream.of(Clause.FROM, Clause.WHERE, Clause.HAVING)
                .anyMatch(clause -> block.clause(clause).contains(use.from()));
    }
}
