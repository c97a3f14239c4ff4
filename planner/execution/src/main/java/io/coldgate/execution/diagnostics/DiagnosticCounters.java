package io.coldgate.execution.diagnostics;

import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scan.DiagnosticItem;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.Variable;
import io.coldgate.sql.tree.Node;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** What {@code FOUND_ROWS()}, {@code ROW_COUNT()} and {@code @@warning_count} should say. A null is left to the server. */
public record DiagnosticCounters(
        @Nullable Long foundRows,
        @Nullable Long rowCount,
        @Nullable DiagnosticConditions conditions) {
    public static final DiagnosticCounters NONE = new DiagnosticCounters(null, null, null);

    private static final String ANY_BIGINT = Long.toString(Long.MAX_VALUE);

    /** Puts the numbers in place. A function's call stays beside its number, for its type and any warning that it raises. */
    public Edits fillIn(Statement sql) {
        return fillIn(sql, sql::text);
    }

    /** As {@link #fillIn}, with constants of the same type, from which a write's rows and keys can be known beforehand. */
    public Edits fillInConstants(Statement sql) {
        return fillIn(sql, call -> RawSql.of(ANY_BIGINT));
    }

    private Edits fillIn(Statement sql, Function<Node, RawSql> ofSameType) {
        Edits edits = new Edits(sql);
        if (equals(NONE)) {
            return edits;
        }
        for (Call call : sql.root().all(Call.class)) {
            DiagnosticItem item = call.arguments().isEmpty() ? DiagnosticItem.ofFunction(call.builtinName()) : null;
            Long number = item == null ? null : item == DiagnosticItem.ROW_COUNT ? rowCount : foundRows;
            if (number != null) {
                edits.replace(call, RawSql.format("CAST(%s + 0 * %s AS SIGNED)", number, ofSameType.apply(call)));
            }
        }
        for (Variable variable : sql.root().all(Variable.class)) {
            if (conditions != null && variable.system() && DiagnosticItem.ofVariable(variable.name()) != null) {
                long number = variable.name().equals("error_count") ? conditions.errorCount() : conditions.count();
                // MySQL does not prepare a statement that names one of the variables, so the name must go.
                edits.replace(variable, RawSql.format("CAST(%s + 0 * %s AS UNSIGNED)", number, ANY_BIGINT));
            }
        }
        return edits;
    }
}
