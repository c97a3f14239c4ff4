package io.coldgate.jobs.load.convert;

import io.coldgate.archive.catalog.CatalogTables;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.Column;
import io.coldgate.jobs.PacketLimit;
import io.coldgate.jobs.load.input.BadRow;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Tells the server's errors about one row's values from its other errors, and finds the row and the column that they
 * concern.
 */
public final class RowErrorClassifier {
    /**
     * Errors about a row whose SQLSTATE does not show that: no default, bad text, no partition, CHECK, and a function's
     * bad argument.
     */
    private static final Set<Integer> OF_A_ROW = Set.of(1300, 1364, 1366, 1411, 1526, 3819, 3854, 3988, 4025);

    private static final Pattern QUOTED = Pattern.compile("'([^']+)'|`([^`]+)`");
    /** With much longer statements, each copy is an object so large that it triggers a garbage collection. */
    private static final int STATEMENT_CHARS = 48 << 10;

    /** Is told of a row that the server refuses. */
    public interface Listener {
        void refused(FileRow row, DatabaseException reason);
    }

    private RowErrorClassifier() {}

    public static boolean concernsRow(DatabaseException e) {
        String state = e.getCause() instanceof SQLException cause ? cause.getSQLState() : null;
        return !e.contended()
                && e.code() != 0
                && (OF_A_ROW.contains(e.code()) || (state != null && state.matches("(01|22|23|45)...")));
    }

    /**
     * Runs work on ever smaller groups of rows, until each failure is of a single row. The work must leave nothing
     * behind when it fails.
     */
    public static void isolate(List<FileRow> rows, Consumer<List<FileRow>> work, Listener listener) {
        try {
            work.accept(rows);
        } catch (DatabaseException e) {
            if (!concernsRow(e)) {
                throw e;
            }
            if (rows.size() == 1) {
                listener.refused(rows.get(0), e);
            } else {
                isolate(rows.subList(0, rows.size() / 2), work, listener);
                isolate(rows.subList(rows.size() / 2, rows.size()), work, listener);
            }
        }
    }

    /** Runs INSERT statements of a moderate length. Without a listener, the first refusal is thrown. */
    public static void insert(
            DbConnection db,
            String start,
            List<FileRow> rows,
            BiConsumer<StringBuilder, FileRow> values,
            @Nullable Listener listener) {
        StringBuilder sql = new StringBuilder();
        for (int from = 0, to = 0; from < rows.size(); from = to) {
            sql.setLength(0);
            sql.append(start);
            for (; to < rows.size() && sql.length() < STATEMENT_CHARS + start.length(); to++) {
                values.accept(sql.append(to == from ? "(" : ",("), rows.get(to));
                sql.append(')');
            }
            int count = to - from;
            if (listener == null) {
                db.update(PacketLimit.fitting(db, sql.toString()));
            } else {
                isolate(
                        rows.subList(from, to),
                        some -> {
                            if (some.size() == count) {
                                db.update(PacketLimit.fitting(db, sql.toString()));
                            } else {
                                insert(db, start, some, values, null);
                            }
                        },
                        listener);
            }
        }
    }

    public static BadRow describe(FileSlice slice, FileRow row, DatabaseException refusal) {
        LoadTable target = slice.mapping().target();
        String reason = ColdgateException.reason(refusal)
                .replaceFirst("^Data truncation: ", "")
                .replaceFirst(" at row \\d+$", "")
                .replaceAll(
                        CatalogTables.PREFIX + "(fields|rows)|#sql[\\w-]+",
                        Matcher.quoteReplacement(target.name().name()));
        List<Column> columns = List.of();
        for (MatchResult quoted : QUOTED.matcher(reason.replaceFirst(" REFERENCES .*| failed for .*", ""))
                .results()
                .toList()) {
            String whole = Objects.requireNonNullElse(quoted.group(1), quoted.group(2));
            String name = whole.substring(whole.lastIndexOf('.') + 1);
            List<Column> named = (refusal.code() == 1062
                            ? target.live().uniqueKeys().stream()
                                    .filter(key -> key.name().equals(name))
                                    .flatMap(key -> key.columns().stream())
                            : Stream.of(name))
                    .flatMap(column -> Stream.ofNullable(target.column(column)))
                    .toList();
            columns = named.isEmpty() ? columns : named;
        }
        boolean computing = columns.isEmpty()
                && !row.expressions.isEmpty()
                && slice.mapping().computed().size() == 1;
        return slice.bad(
                row.record(),
                computing ? List.copyOf(slice.mapping().computed()) : columns,
                "MySQL refuses it: " + reason.replaceAll("\\p{Cc}", "?"));
    }
}
