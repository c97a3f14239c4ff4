package io.coldgate.plan.repair;

import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.text.Statement;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The entries of {@code (a, b)}, {@code ROW(a, b)} and {@code (SELECT a, b ...)}, which are compared pair by pair. */
final class RowOperands {
    private RowOperands() {}

    /** The row that this parenthesis opens, or null if it opens a call, a list for IN or a single value. */
    static @Nullable Span rowAt(Statement sql, int open) {
        if (open < 0 || sql.list(sql.inside(open)).size() < 2) {
            return null;
        }
        boolean named = sql.is(open - 1, "ROW");
        return named || !(sql.isCall(open - 1) || sql.is(open - 1, "IN"))
                ? new Span(named ? open - 1 : open, sql.after(open))
                : null;
    }

    /** Each row's entry at the position. Null if one of them cannot be found. */
    static @Nullable List<Span> entries(QueryStructure structure, List<Span> rows, int position) {
        Statement sql = structure.sql();
        List<Span> found = new ArrayList<>();
        for (Span typed : rows) {
            Span row = sql.unwrapped(typed);
            int open = row.from() + (sql.is(row.from(), "ROW") ? 1 : 0);
            if (row.isEmpty() || !sql.is(open, "(") || sql.after(open) != row.to()) {
                return null;
            }
            QueryBlock block = sql.is(open + 1, "SELECT") ? structure.blockAt(open + 1) : null;
            for (List<Span> entries : block == null
                    ? List.of(sql.list(sql.inside(open)))
                    : block.query().blocks().stream().map(RowOperands::items).toList()) {
                if (position >= entries.size() || entries.stream().anyMatch(entry -> sql.is(entry.to() - 1, "*"))) {
                    return null;
                }
                found.add(entries.get(position));
            }
        }
        return found;
    }

    static List<Span> items(QueryBlock block) {
        return block.items().stream().map(QueryBlock.Item::expression).toList();
    }
}
