package io.coldgate.execution.write;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.stream.Collectors.joining;

import io.coldgate.core.table.TableName;
import io.coldgate.execution.session.Reply;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.plan.write.RowChoice;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The rows of one table that an UPDATE or DELETE would change now, listed by a key and locked.
 *
 * <p>Only a key tells them from {@linkplain PhantomCheck phantoms}. A value that the statement computes may differ from one evaluation to
 * the next, and a condition on it would pass over rows that were there all along.
 */
final class LockedTargetRows {
    private final StatementContext context;
    private final Key key;
    private final String packed;
    private final List<byte[][]> rows;

    /**
     * Columns that identify rows.
     *
     * @param columns their names in the table
     * @param expressions raw SQL for each in the statement
     */
    record Key(TableName table, List<String> columns, List<String> expressions) {}

    private LockedTargetRows(StatementContext context, Key key, String packed, List<byte[][]> rows) {
        this.context = context;
        this.key = key;
        this.packed = packed;
        this.rows = rows;
    }

    /** Null if there are too many to name in a statement. */
    static @Nullable LockedTargetRows list(StatementContext context, LockingProbes probes, RowChoice choice, Key key) {
        String packed = packed(key.expressions());
        List<String> items = Stream.concat(
                        Stream.of(packed),
                        key.expressions().stream()
                                .flatMap(part -> Stream.of("CHARSET(" + part + ")", "(" + part + ")"))
                                .map(part -> "CAST(" + part + " AS BINARY)"))
                .toList();
        List<byte[][]> rows = new ArrayList<>();
        long bytes = 0;
        try (Reply reply = context.run("SELECT DISTINCT * FROM (" + probes.select(items, choice) + ") AS chosen LIMIT "
                + (LockingProbes.MAX_ROWS + 1))) {
            for (byte[][] row = reply.nextRow(); row != null; row = reply.nextRow()) {
                bytes += 4L * row[0].length + 8 + 16L * key.expressions().size();
                if (bytes <= context.state().maxPacketBytes()) {
                    rows.add(row);
                }
            }
        }
        return rows.size() > LockingProbes.MAX_ROWS || bytes > context.state().maxPacketBytes()
                ? null
                : new LockedTargetRows(context, key, packed, rows);
    }

    /** Bytes that compare alike whatever the types and collations, and are never NULL. */
    static String packed(List<String> expressions) {
        return expressions.stream()
                .map(expression -> "QUOTE(CAST((" + expression + ") AS BINARY))")
                .collect(joining(", ", "CAST(CONCAT_WS(x'2C', ", ") AS BINARY)"));
    }

    /** Raw SQL, for the statement, that is true of any other row. */
    String isOther() {
        return packed + " NOT IN " + listed(rows);
    }

    private static String listed(List<byte[][]> rows) {
        return Stream.concat(Stream.of("x'00'"), rows.stream().map(row -> hex(row[0])))
                .collect(joining(", ", "(", ")"));
    }

    private static String hex(byte[] bytes) {
        return "x'" + HexFormat.of().formatHex(bytes) + "'";
    }

    /** Whether {@link #select} finds them all. It does not where a key's text loses digits, as a FLOAT's can. */
    boolean canBeFound() {
        return found() == whole().size();
    }

    boolean areGone() {
        return found() == 0;
    }

    private int found() {
        String count = "SELECT CAST(COUNT(DISTINCT " + packed(names(key.columns())) + ") AS BINARY)" + from()
                + " LIMIT 1 LOCK IN SHARE MODE";
        return Integer.parseInt(new String(context.rows(count).get(0)[0], US_ASCII));
    }

    /** A query, raw, for some columns of these rows as they are by then. */
    String select(List<String> columns) {
        List<String> names = names(columns);
        return IntStream.range(0, names.size())
                        .mapToObj(i -> names.get(i) + " AS _coldgate_" + i)
                        .collect(joining(", ", "SELECT ", ""))
                + from() + " LOCK IN SHARE MODE";
    }

    /** The lists of plain values let the server use an index. */
    private String from() {
        List<String> names = names(key.columns());
        List<byte[][]> whole = whole();
        String condition = whole.isEmpty()
                ? "FALSE"
                : IntStream.range(0, names.size())
                                .mapToObj(part -> whole.stream()
                                        .map(row -> literal(row[2 * part + 1], row[2 * part + 2]))
                                        .distinct()
                                        .collect(joining(", ", names.get(part) + " IN (", ") AND ")))
                                .collect(joining())
                        + packed(names) + " IN " + listed(whole);
        return " FROM " + context.dialect().toRaw(key.table().sql()) + " WHERE " + condition;
    }

    private static String literal(byte[] charset, byte[] value) {
        return "_" + new String(charset, US_ASCII) + " " + hex(value);
    }

    /** Without those that an outer join has filled with NULL. */
    private List<byte[][]> whole() {
        return rows.stream()
                .filter(row -> Stream.of(row).allMatch(cell -> cell != null))
                .toList();
    }

    private List<String> names(List<String> columns) {
        return columns.stream().map(context.dialect()::name).toList();
    }
}
