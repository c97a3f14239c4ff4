package io.coldgate.execution.hot;

import io.coldgate.sql.function.FunctionRegistry;
import io.coldgate.sql.function.SqlFunction;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.VariableAssignment;
import io.coldgate.sql.tree.Opaque;
import io.coldgate.sql.tree.Query;
import io.coldgate.sql.tree.Query.Select;

/** What the syntax of a statement shows about running it on trial, or in a session whose settings are not known. */
record StatementTraits(Statement statement, RawSql typed) {
    /** An aggregate gives a row for no rows, and one in a subquery can belong to the block around it. */
    boolean aggregates() {
        return statement
                .root()
                .anyMatch(node ->
                        FunctionRegistry.callsAggregate(node) || (node instanceof Select select && select.rollup()));
    }

    /** Whether a run that changes no row leaves nothing behind but its diagnostics and its locks. */
    boolean isRepeatable() {
        return !statement
                .root()
                .anyMatch(node -> node instanceof Opaque
                        || node instanceof VariableAssignment
                        || (node instanceof Query query
                                && (query.tail().into() != null || query.tail().procedure() != null))
                        || (node instanceof Call call && !isStable(call)));
    }

    private static boolean isStable(Call call) {
        SqlFunction.Volatility volatility = FunctionRegistry.volatility(call);
        return volatility == SqlFunction.Volatility.IMMUTABLE || volatility == SqlFunction.Volatility.CLOCK;
    }

    /** The lexer tells of each statement whether its tokens depend on the session. This is about what they mean. */
    boolean parsesAlikeInEveryMode() {
        Dialect own = statement.dialect();
        Dialect opposite = new Dialect(
                own.version(),
                own.charset(),
                own.ansiQuotes(),
                own.backslashEscapes(),
                !own.pipesAsConcat(),
                !own.highNotPrecedence());
        return !statement.root().has(Opaque.class) && statement.root().equals(new Statement(typed, opposite).root());
    }
}
