package io.coldgate.plan.resolve;

import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryBlock.Clause;
import io.coldgate.sql.text.ColumnName;
import io.coldgate.sql.text.Statement;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Tells where an ENUM or SET column may keep its type on its way through an aggregation. */
public final class EnumPropagation {
    private EnumPropagation() {}

    /** The column name that the expression is the MIN or MAX of, or null. */
    static @Nullable ColumnName minMaxArgument(Statement sql, Span expression) {
        Span call = sql.unwrapped(expression);
        if (!sql.get(call.from()).in(Set.of("MIN", "MAX"))
                || !sql.isCall(call.from())
                || sql.after(call.from() + 1) != call.to()) {
            return null;
        }
        int first = call.from() + 2;
        return ColumnName.of(
                sql, new Span(first + (sql.get(first).in(Set.of("DISTINCT", "ALL")) ? 1 : 0), call.to() - 1));
    }

    /** Whether the block's rollup makes a plain string of this ENUM or SET. MariaDB's spares one that can be NULL. */
    public static boolean leavesLabel(Statement sql, QueryBlock block, ColumnResolver.Origin origin) {
        boolean nullable = origin.column().nullable()
                || origin.table().leftJoined()
                || (block.hasRightJoin()
                        && !origin.table()
                                .equals(block.tables().get(block.tables().size() - 1)));
        return rollsUp(sql, block)
                && !origin.column().type().members().isEmpty()
                && !(nullable && sql.dialect().version().mariaDb());
    }

    public static boolean rollsUp(Statement sql, QueryBlock block) {
        Span clause = block.clause(Clause.GROUP);
        return (sql.is(clause.from(), "ROLLUP") && sql.isCall(clause.from()))
                || (sql.is(clause.to() - 2, "WITH") && sql.is(clause.to() - 1, "ROLLUP"));
    }
}
