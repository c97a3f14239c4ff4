package io.coldgate.execution.route;

import io.coldgate.archive.scan.ScanStats;
import io.coldgate.execution.function.InlineTable;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.AdminCommand.ShowStatus;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** What {@code SHOW STATUS LIKE 'Coldgate%'} tells. */
public record LastStatementStatus(
        String path, ScanStats stats, @Nullable ScanStats probe) {
    static final LastStatementStatus RELAYED = new LastStatementStatus("relay", new ScanStats());

    public LastStatementStatus(String path, ScanStats stats) {
        this(path, stats, null);
    }

    /** With the store's traffic for the check of whether the statement could be relayed. */
    LastStatementStatus after(ScanStats probed) {
        return new LastStatementStatus(path, stats, probed);
    }

    /** The pattern if the statement is such a SHOW. */
    static @Nullable RawSql patternOf(Statement sql) {
        return sql.root() instanceof ShowStatus show
                        && !show.global()
                        && show.pattern().value().toLowerCase(Locale.ROOT).startsWith("coldgate")
                ? sql.text(show.pattern())
                : null;
    }

    RawSql select(StatementContext context, RawSql pattern) {
        InlineTable rows = new InlineTable(context, Long.MAX_VALUE, "status", "Variable_name Value");
        rows.add("Coldgate_path", path);
        for (ScanStats.Counter counter : ScanStats.Counter.values()) {
            rows.add(
                    "Coldgate_" + counter.name().toLowerCase(Locale.ROOT),
                    stats.get(counter) + (probe == null ? 0 : probe.get(counter)));
        }
        return RawSql.format(
                "SELECT * FROM (%s) AS coldgate WHERE Variable_name LIKE %s%s",
                rows.select(), pattern, StatementContext.NO_LIMIT);
    }
}
