package io.coldgate.execution.route;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.CatalogTables;
import io.coldgate.archive.catalog.GuardRow;
import io.coldgate.archive.scan.ArchiveScanner;
import io.coldgate.archive.scan.ScanStats;
import io.coldgate.core.concurrent.EventLoopBudget;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.execution.diagnostics.CommandOutcome;
import io.coldgate.execution.diagnostics.DiagnosticsArea;
import io.coldgate.execution.hot.AssumedTime;
import io.coldgate.execution.hot.TemplateRun;
import io.coldgate.execution.session.Backend;
import io.coldgate.execution.session.Reply;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.execution.table.StaleCatalogException;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.RawSql;
import java.util.Arrays;
import java.util.List;
import java.util.StringJoiner;

/**
 * Confirms a read on a replica, where no fence keeps a purge from arriving during it, or one that rests on an
 * {@link AssumedTime}. The guards are read after the statement, so they are at least as new as its snapshot. It stands if
 * the files of their epochs cannot match.
 */
final class GuardConfirmation implements Confirmation.ByGuard {
    private final TemplateRun run;
    private final ArchiveScanner scanner;
    private final DiagnosticsArea diagnostics;
    private final Runnable release;
    private long foundRows;
    private boolean guardsRead;

    /** @param release ends the statement's use of its tables */
    GuardConfirmation(TemplateRun run, ArchiveScanner scanner, DiagnosticsArea diagnostics, Runnable release) {
        this.run = run;
        this.scanner = scanner;
        this.diagnostics = diagnostics;
        this.release = release;
    }

    /** It also reads the statement's FOUND_ROWS(), which it overwrites. */
    @Override
    public RawSql query() {
        StringJoiner items = new StringJoiner(", ", "SELECT ", "").add("CAST(FOUND_ROWS() AS BINARY)");
        StringJoiner guards = new StringJoiner(", ", " FROM ", "");
        StringJoiner ids = new StringJoiner(" AND ", " WHERE ", " LIMIT 1");
        List<ArchiveHandle> archives = run.template().archives();
        for (int i = 0; i < archives.size(); i++) {
            ArchivedTable table = archives.get(i).table();
            String alias = "g" + i;
            GuardRow.COLUMNS.forEach(column -> items.add("CAST(" + alias + "." + column + " AS BINARY)"));
            guards.add(table.catalog(CatalogTables.GUARD) + " AS " + alias);
            ids.add(alias + ".table_id = " + table.id());
        }
        AssumedTime time = run.statement().time();
        if (time != null) {
            ids.add(time.holds());
        }
        return run.statement().state().dialect().encode(items.toString() + guards + ids);
    }

    /** The query has cleared the statement's warnings, so a statement that had some must run again. */
    @Override
    public boolean holds(CommandOutcome outcome, Backend session) {
        byte[][] row;
        try (Reply reply = session.query(query())) {
            row = reply.nextRow();
        }
        if (row == null || outcome.warnings() > 0) {
            return false;
        }
        guardsRead = true;
        long[] values = Arrays.stream(row)
                .mapToLong(cell -> Long.parseLong(new String(cell, US_ASCII)))
                .toArray();
        foundRows = values[0];
        try {
            return EventLoopBudget.attempt(() -> isRuledOutAt(values));
        } catch (ColdgateException | StaleCatalogException e) {
            // The other paths will find the same, and deal with it.
            return false;
        }
    }

    private boolean isRuledOutAt(long[] values) {
        int from = 1;
        for (ArchiveHandle archive : run.template().archives()) {
            int to = from + GuardRow.COLUMNS.size();
            // This ends the attempt if the cached files are older than the guard.
            archive.stateAt(archive.guardFor(GuardRow.of(Arrays.copyOfRange(values, from, to))));
            from = to;
        }
        return run.isOutOfRange() || run.isRuledOut(scanner, new ScanStats());
    }

    @Override
    public void delivered() {
        diagnostics.repeated(foundRows);
    }

    @Override
    public void failed(SqlError error) {
        diagnostics.repeating();
        diagnostics.failed(error);
    }

    @Override
    public void withdraw(CommandOutcome dropped) {
        if (!guardsRead) {
            run.template().recent().couldNotBeHeld();
        }
        diagnostics.repeating();
        release.run();
    }
}
