package io.coldgate.execution.diagnostics;

import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.lexer.Token;
import io.coldgate.sql.scan.DiagnosticItem;
import io.coldgate.sql.scan.StatementSummary;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import java.util.Locale;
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
        return fillIn(sql, call -> ANY_BIGINT);
    }

    private Edits fillIn(Statement sql, Function<Span, String> ofSameType) {
        Edits edits = new Edits(sql);
        for (int i = 0; !equals(NONE) && i < sql.all().to(); i++) {
            Token token = sql.get(i);
            DiagnosticItem item = StatementSummary.itemReadBy(sql.get(i - 1), token, sql.get(i + 1));
            Long number = item == null ? null : number(item, token);
            boolean variable = item == DiagnosticItem.CONDITIONS;
            if (number != null && (variable || sql.is(i + 2, ")"))) {
                Span call = new Span(i, variable ? i + 1 : i + 3);
                // MySQL does not prepare a statement that names one of the variables.
                edits.replace(
                        call,
                        "CAST(" + number + " + 0 * " + (variable ? ANY_BIGINT : ofSameType.apply(call))
                                + (variable ? " AS UNSIGNED)" : " AS SIGNED)"));
            }
        }
        return edits;
    }

    private @Nullable Long number(DiagnosticItem item, Token token) {
        if (item != DiagnosticItem.CONDITIONS) {
            return item == DiagnosticItem.ROW_COUNT ? rowCount : foundRows;
        }
        if (conditions == null) {
            return null;
        }
        return token.text().toLowerCase(Locale.ROOT).contains("error") ? conditions.errorCount() : conditions.count();
    }
}
