package io.coldgate.planner.route;

import io.coldgate.planner.function.Table;
import io.coldgate.planner.session.Execution;
import io.coldgate.planner.sql.Statement;
import io.coldgate.planner.sql.Token;
import io.coldgate.storage.scan.ScanStats;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** What {@code SHOW STATUS LIKE 'Coldgate%'} tells. */
public record LastStatement(String path, ScanStats stats) {
    static final LastStatement RELAYED = new LastStatement("relay", new ScanStats());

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

    String select(Execution execution, String pattern) {
        Table rows = new Table(execution, Long.MAX_VALUE, "status", "Variable_name Value");
        rows.add("Coldgate_path", path);
        for (ScanStats.Counter counter : ScanStats.Counter.values()) {
            rows.add("Coldgate_" + counter.name().toLowerCase(Locale.ROOT), stats.get(counter));
        }
        return "SELECT * FROM (" + rows.select() + ") AS coldgate WHERE Variable_name LIKE " + pattern
                + Execution.NO_LIMIT;
    }
}
