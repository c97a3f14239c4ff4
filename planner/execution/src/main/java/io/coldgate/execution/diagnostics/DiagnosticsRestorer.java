package io.coldgate.execution.diagnostics;

import static java.util.stream.Collectors.joining;

import io.coldgate.execution.session.Backend;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scan.DiagnosticItem;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.LongStream;

/**
 * Puts values back on the server, for a routine or trigger whose text the gateway cannot rewrite. No statement assigns
 * them, so it runs statements that happen to leave the same: deleting five rows of a temporary table leaves a row count of 5.
 */
public final class DiagnosticsRestorer {
    public static final String TABLE = "_coldgate_row_count";

    private final DiagnosticValues diagnostics;
    private final Backend session;

    public DiagnosticsRestorer(DiagnosticValues diagnostics, Backend session) {
        this.diagnostics = diagnostics;
        this.session = session;
    }

    /** Puts the values back, using a temporary table of this name if it needs one. */
    public void restore(Set<DiagnosticItem> items, RawSql table) {
        if (items.stream().allMatch(diagnostics::isOnServer)) {
            return;
        }
        diagnostics.copy(EnumSet.allOf(DiagnosticItem.class), session);
        if (items.contains(DiagnosticItem.CONDITIONS)
                && diagnostics.conditions().count() > 0) {
            throw Refusal.DIAGNOSTICS.of(
                    "the warnings",
                    "they cannot be handed to this one; read them with SHOW WARNINGS or GET DIAGNOSTICS");
        }
        boolean setsFoundRows = items.contains(DiagnosticItem.FOUND_ROWS);
        long foundRows = setsFoundRows ? diagnostics.foundRows() : 0;
        long rowCount = items.contains(DiagnosticItem.ROW_COUNT) ? diagnostics.rowCount() : 0;
        boolean needsTable = rowCount > 1 || (rowCount == 1 && setsFoundRows);
        diagnostics.overwritten();
        if (needsTable) {
            fill(table, rowCount);
        }
        // On MariaDB only a statement that uses a table, even a derived one, clears the conditions.
        run(RawSql.format(
                "SELECT %s 1 FROM %s LIMIT 0", setsFoundRows ? "SQL_CALC_FOUND_ROWS" : "", numbers(foundRows)));
        if (needsTable) {
            run(RawSql.format("DELETE FROM %s WHERE n >= 0 LIMIT %s", table, rowCount));
        } else if (rowCount == 1) {
            run(RawSql.of("SELECT 1 INTO @_coldgate_unused FROM DUAL LIMIT 1"));
        } else {
            run(RawSql.of("SET @_coldgate_unused = NULL"));
            if (rowCount < 0) {
                run(RawSql.of("SHOW WARNINGS"));
            }
        }
        diagnostics.restored(items);
    }

    /** The table stays, empty, since dropping it would change the count again. */
    private void fill(RawSql table, long rows) {
        try {
            run(RawSql.format("DROP TEMPORARY TABLE IF EXISTS %s", table));
            run(RawSql.format(
                    "CREATE TEMPORARY TABLE %s (n BIGINT PRIMARY KEY) SELECT n FROM %s", table, numbers(rows)));
        } catch (SqlError e) {
            throw e.fatal()
                    ? e
                    : Refusal.DIAGNOSTICS.of(
                            "the row count",
                            "handing it on needs a temporary table (" + e.getMessage()
                                    + "); grant CREATE TEMPORARY TABLES, or use SET @n = ROW_COUNT() and pass that");
        }
    }

    /** A derived table whose column {@code n} has the numbers below {@code count}, made by joining one table of digits for each place. */
    private static String numbers(long count) {
        List<String> digits = new ArrayList<>();
        List<String> terms = new ArrayList<>();
        for (long place = 1; digits.isEmpty() || place < count; place *= 10) {
            String alias = "d" + digits.size();
            digits.add(LongStream.range(0, Math.min(10, count / place + 1))
                    .mapToObj(digit -> "SELECT " + digit + " AS d")
                    .collect(joining(" UNION ALL ", "(", ") AS " + alias)));
            terms.add(place + " * " + alias + ".d");
        }
        return "(SELECT " + String.join(" + ", terms) + " AS n FROM " + String.join(", ", digits)
                + ") AS numbers WHERE n < " + count;
    }

    private void run(RawSql sql) {
        session.query(sql).close();
    }
}
