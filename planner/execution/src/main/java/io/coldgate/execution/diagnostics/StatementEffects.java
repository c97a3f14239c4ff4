package io.coldgate.execution.diagnostics;

import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.plan.catalog.ProgramDiagnosticReads;
import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.scan.DiagnosticItem;
import io.coldgate.sql.scan.StatementSummary;
import java.util.EnumSet;
import java.util.Set;

/** Tells from a statement's words what it reads of the previous statement's values, and what it does to them. */
final class StatementEffects {
    private static final Set<String> QUERIES = Keywords.of("SELECT WITH TABLE VALUES");
    private static final Set<String> INSERTS = Keywords.of("INSERT REPLACE");
    private static final Set<String> FIND_NO_ROWS =
            Keywords.of("SET BEGIN START COMMIT ROLLBACK SAVEPOINT RELEASE LOCK UNLOCK PREPARE DEALLOCATE GET");
    private static final Set<String> NEED_NO_TABLE =
            Keywords.of("SELECT SET DO BEGIN START COMMIT ROLLBACK SAVEPOINT RELEASE UNLOCK DEALLOCATE USE");
    private static final Set<String> RUN_NO_PROGRAM = Keywords.of("CREATE ALTER DROP GRANT REVOKE SHOW");

    private StatementEffects() {}

    static DiagnosticEffects of(StatementSummary summary, CatalogSnapshot catalog) {
        return new DiagnosticEffects(
                summary.isDiagnostic() && summary.verb().equals("GET"),
                onFoundRows(summary, catalog),
                onConditions(summary, catalog));
    }

    static DiagnosticEffects ofPreparing(StatementSummary summary, CatalogSnapshot catalog) {
        return new DiagnosticEffects(true, DiagnosticEffects.OnFoundRows.KEEPS, onConditions(summary, catalog));
    }

    private static DiagnosticEffects.OnFoundRows onFoundRows(StatementSummary summary, CatalogSnapshot catalog) {
        String verb = summary.verb();
        if (summary.rest() >= 0 || verb.equals("CALL")) {
            return summary.has("SELECT") || verb.equals("CALL")
                    ? DiagnosticEffects.OnFoundRows.SETS_WITH_ROWS
                    : DiagnosticEffects.OnFoundRows.MAY_SET;
        }
        if (verb.equals("EXECUTE")) {
            return DiagnosticEffects.OnFoundRows.SETS_WITH_ROWS;
        }
        if (summary.isDiagnostic()) {
            return summary.calls().isEmpty() ? DiagnosticEffects.OnFoundRows.KEEPS : DiagnosticEffects.OnFoundRows.SETS;
        }
        if (QUERIES.contains(verb) || summary.listsTables() || (INSERTS.contains(verb) && summary.has("SELECT"))) {
            return DiagnosticEffects.OnFoundRows.SETS;
        }
        boolean changesOneTable = summary.tables().size() == 1
                && !catalog.inheritedReads()
                        .hasTriggerOn(summary.tables().iterator().next().name());
        if (verb.equals("UPDATE")
                && changesOneTable
                && !summary.dialect().version().mariaDb()) {
            // MySQL leaves the number of rows that matched.
            return DiagnosticEffects.OnFoundRows.SETS;
        }
        boolean findsNoRows = FIND_NO_ROWS.contains(verb)
                || (changesOneTable && (INSERTS.contains(verb) || verb.equals("DELETE") || verb.equals("UPDATE")));
        return findsNoRows && !summary.has("SELECT") && !callsStoredFunction(summary, catalog)
                ? DiagnosticEffects.OnFoundRows.KEEPS
                : DiagnosticEffects.OnFoundRows.MAY_SET;
    }

    private static DiagnosticEffects.OnConditions onConditions(StatementSummary summary, CatalogSnapshot catalog) {
        if (summary.verb().equals("CALL")
                && summary.rest() < 0
                && summary.dialect().version().mariaDb()) {
            return DiagnosticEffects.OnConditions.MAY_CLEAR;
        }
        boolean keeps = summary.isDiagnostic()
                || (summary.dialect().version().mariaDb()
                        && summary.rest() < 0
                        && NEED_NO_TABLE.contains(summary.verb())
                        && !summary.readsTables()
                        && !callsStoredFunction(summary, catalog));
        return keeps ? DiagnosticEffects.OnConditions.KEEPS_UNLESS_IT_RAISES : DiagnosticEffects.OnConditions.CLEARS;
    }

    private static boolean callsStoredFunction(StatementSummary summary, CatalogSnapshot catalog) {
        for (StatementSummary.Name call : summary.calls()) {
            if (catalog.isStoredFunction(call.name())) {
                return true;
            }
        }
        return false;
    }

    /** What the statement's own text reads. */
    static Set<DiagnosticItem> readsDirectly(StatementSummary summary) {
        if (!summary.reads().contains(DiagnosticItem.CONDITIONS)
                || summary.isDiagnostic()
                || !clearsBeforeItReads(summary)) {
            return summary.reads();
        }
        Set<DiagnosticItem> reads = EnumSet.copyOf(summary.reads());
        reads.remove(DiagnosticItem.CONDITIONS);
        return reads;
    }

    /** On MariaDB, {@code @@warning_count} is 0 in a statement that uses a table. */
    static boolean clearsBeforeItReads(StatementSummary summary) {
        return summary.dialect().version().mariaDb()
                && summary.rest() < 0
                && (summary.readsTables() || summary.writes());
    }

    /** What its views, routines and triggers read. */
    static Set<DiagnosticItem> readsInPrograms(StatementSummary summary, CatalogSnapshot catalog) {
        ProgramDiagnosticReads inherited = catalog.inheritedReads();
        boolean reportsRowCount = mayReportRowCount(summary, inherited);
        if ((inherited.isEmpty() && !reportsRowCount)
                || (RUN_NO_PROGRAM.contains(summary.verb()) && !summary.has("SELECT") && summary.rest() < 0)
                || summary.definesProgram()) {
            return Set.of();
        }
        Set<DiagnosticItem> reads = EnumSet.noneOf(DiagnosticItem.class);
        summary.tablesAndCalls().forEach(name -> inherited.addThoseOf(name.name(), summary.writes(), reads));
        if (!summary.dialect().version().mariaDb()) {
            // MySQL clears the conditions at the start of a CALL.
            reads.remove(DiagnosticItem.CONDITIONS);
        }
        if (reportsRowCount) {
            reads.add(DiagnosticItem.ROW_COUNT);
        }
        return reads;
    }

    /** On MySQL, a CALL whose procedure runs no statement reports the previous statement's row count as its own. */
    private static boolean mayReportRowCount(StatementSummary summary, ProgramDiagnosticReads programs) {
        return summary.verb().equals("CALL")
                && !summary.dialect().version().mariaDb()
                && summary.calls().stream().anyMatch(call -> programs.mayBeIdle(call.name()));
    }
}
