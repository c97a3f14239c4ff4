package io.coldgate.execution.route;

import io.coldgate.archive.scan.ScanStats;
import io.coldgate.execution.function.InlineTable;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.sql.lexer.Token;
import io.coldgate.sql.text.Statement;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** What {@code SHOW STATUS LIKE 'Coldgate%'} tells. */
public record LastStatementStatus(String path, ScanStats stats) {
    static final LastStatementStatus RELAYED = new LastStatementStatus("relay", new ScanStats());

    /** The pattern, raw, if the statement is such a SHOW. */
    static @Nullable String patternOf(Statement sql) {
        int status = sql.is(1, "SESSION") || sql.is(1, "LOCAL") ? 2 : 1;
        Token pattern = sql.get(status + 2);
        boolean ours = sql.is(0, "SHOW")
                && sql.is(status, "STATUS")
                && sql.is(status + 1, "LIKE")
                && sql.all().size() == status + 3
                && pattern.kind() == Token.Kind.STRING
                && pattern.text().regionMatches(true, 1, "coldgate", 0, 8);
        return ours ? pattern.text() : null;
    }

    String select(StatementContext context, String pattern) {
        InlineTable rows = new InlineTable(context, Long.MAX_VALUE, "status", "Variable_name Value");
        rows.add("Coldgate_path", path);
        for (ScanStats.Counter counter : ScanStats.Counter.values()) {
            rows.add("Coldgate_" + counter.name().toLowerCase(Locale.ROOT), stats.get(counter));
        }
        return "SELECT * FROM (" + rows.select() + ") AS coldgate WHERE Variable_name LIKE " + pattern
                + StatementContext.NO_LIMIT;
    }
}
