package io.coldgate.execution.diagnostics;

import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.plan.catalog.ProgramDiagnosticReads;
import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.scan.DiagnosticItem;
import io.coldgate.sql.scan.StatementSummary;
import java.util.EnumSet;
import java.util.Set;
import java.util.function.Predicate;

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

    static DiagnosticEffects of(StatementSummary statement, CatalogSnapshot knowledge) {
        return new DiagnosticEffects(
                statement.isDiagnostic() && statement.verb().equals("GET"),
                onFoundRows(statement, knowledge),
                onConditions(statement, knowledge));
    }

    static DiagnosticEffects ofPreparing(StatementSummary statement, CatalogSnapshot knowledge) {
        return new DiagnosticEffects(true, DiagnosticEffects.OnFoundRows.KEEPS, onConditions(statement, knowledge));
    }

    private static DiagnosticEffects.OnFoundRows onFoundRows(StatementSummary statement, CatalogSnapshot knowledge) {
        String verb = statement.verb();
        if (statement.rest() >= 0 || verb.equals("CALL")) {
            return statement.has("SELECT") || verb.equals("CALL")
                    ? DiagnosticEffects.OnFoundRows.SETS_WITH_ROWS
                    : DiagnosticEffects.OnFoundRows.MAY_SET;
        }
        if (statement.isDiagnostic()) {
            return statement.calls().isEmpty()
                    ? DiagnosticEffects.OnFoundRows.KEEPS
                    : DiagnosticEffects.OnFoundRows.SETS;
        }
        if (QUERIES.contains(verb) || statement.listsTables() || (INSERTS.contains(verb) && statement.has("SELECT"))) {
            return DiagnosticEffects.OnFoundRows.SETS;
        }
        boolean changesOneTable = statement.tables().size() == 1
                && !knowledge
                        .inheritedReads()
                        .hasTriggerOn(statement.tables().iterator().next().name());
        if (verb.equals("UPDATE")
                && changesOneTable
                && !statement.dialect().version().mariaDb()) {
            // MySQL leaves the number of rows that matched.
            return DiagnosticEffects.OnFoundRows.SETS;
        }
        boolean findsNoRows = FIND_NO_ROWS.contains(verb)
                || (changesOneTable && (INSERTS.contains(verb) || verb.equals("DELETE") || verb.equals("UPDATE")));
        return findsNoRows && !statement.has("SELECT") && !callsStoredFunction(statement, knowledge)
                ? DiagnosticEffects.OnFoundRows.KEEPS
                : DiagnosticEffects.OnFoundRows.MAY_SET;
    }

    private static DiagnosticEffects.OnConditions onConditions(StatementSummary statement, CatalogSnapshot knowledge) {
        if (statement.verb().equals("CALL")
                && statement.rest() < 0
                && statement.dialect().version().mariaDb()) {
            return DiagnosticEffects.OnConditions.MAY_CLEAR;
        }
        boolean keeps = statement.isDiagnostic()
                || (statement.dialect().version().mariaDb()
                        && statement.rest() < 0
                        && NEED_NO_TABLE.contains(statement.verb())
                        && !statement.readsTables()
                        && !callsStoredFunction(statement, knowledge));
        return keeps ? DiagnosticEffects.OnConditions.KEEPS_UNLESS_IT_RAISES : DiagnosticEffects.OnConditions.CLEARS;
    }

    private static boolean callsStoredFunction(StatementSummary statement, CatalogSnapshot knowledge) {
        for (StatementSummary.Name call : statement.calls()) {
            if (knowledge.isStoredFunction(call.name())) {
                return true;
            }
        }
        return false;
    }

    /** What the statement's own text reads. */
    static Set<DiagnosticItem> readsDirectly(StatementSummary statement) {
        if (!statement.reads().contains(DiagnosticItem.CONDITIONS)
                || statement.isDiagnostic()
                || !clearsBeforeItReads(statement)) {
            return statement.reads();
        }
        Set<DiagnosticItem> reads = EnumSet.copyOf(statement.reads());
        reads.remove(DiagnosticItem.CONDITIONS);
        return reads;
    }

    /** On MariaDB, {@code @@warning_count} is 0 in a statement that uses a table. */
    static boolean clearsBeforeItReads(StatementSummary statement) {
        return statement.dialect().version().mariaDb()
                && statement.rest() < 0
                && (statement.readsTables() || statement.writes());
    }

    /** What its views, routines and triggers read. */
    static Set<DiagnosticItem> readsInPrograms(StatementSummary statement, CatalogSnapshot knowledge) {
        ProgramDiagnosticReads inherited = knowledge.inheritedReads();
        boolean reportsRowCount = callsOnMySql(statement, inherited::isEmptyProcedure);
        if ((inherited.isEmpty() && !reportsRowCount)
                || (RUN_NO_PROGRAM.contains(statement.verb()) && !statement.has("SELECT") && statement.rest() < 0)
                || statement.definesProgram()) {
            return Set.of();
        }
        Set<DiagnosticItem> reads = EnumSet.noneOf(DiagnosticItem.class);
        statement.tablesAndCalls().forEach(name -> inherited.addThoseOf(name.name(), statement.writes(), reads));
        if (!statement.dialect().version().mariaDb()) {
            // MySQL clears the conditions at the start of a CALL.
            reads.remove(DiagnosticItem.CONDITIONS);
        }
        if (reportsRowCount) {
            reads.add(DiagnosticItem.ROW_COUNT);
        }
        return reads;
    }

    /** On MySQL, a CALL whose procedure runs no statement reports the previous statement's row count as its own. */
    static boolean mayReportRowCount(StatementSummary statement, CatalogSnapshot knowledge) {
        return callsOnMySql(statement, knowledge.inheritedReads()::mayBeIdle);
    }

    private static boolean callsOnMySql(StatementSummary statement, Predicate<String> procedure) {
        return statement.verb().equals("CALL")
                && !statement.dialect().version().mariaDb()
                && statement.calls().stream().anyMatch(call -> procedure.test(call.name()));
    }
}
