package io.coldgate.execution.write;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.stream.Collectors.joining;

import io.coldgate.core.table.TableName;
import io.coldgate.execution.session.Reply;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.plan.write.TargetRowQuery;
import io.coldgate.sql.lexer.RawSql;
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
    private final TargetKey key;
    private final RawSql packed;
    private final List<byte[][]> rows;

    /**
     * Columns that identify rows.
     *
     * @param columns their names in the table
     * @param expressions SQL for each in the statement
     */
    record TargetKey(TableName table, List<String> columns, List<RawSql> expressions) {}

    private LockedTargetRows(StatementContext context, TargetKey key, RawSql packed, List<byte[][]> rows) {
        this.context = context;
        this.key = key;
        this.packed = packed;
        this.rows = rows;
    }

    /** Null if there are too many to name in a statement. */
    static @Nullable LockedTargetRows list(
            StatementContext context, LockingProbes probes, TargetRowQuery choice, TargetKey key) {
        RawSql packed = packed(key.expressions());
        List<RawSql> items = Stream.concat(
                        Stream.of(packed),
                        key.expressions().stream()
                                .flatMap(part ->
                                        Stream.of(RawSql.format("CHARSET(%s)", part), RawSql.format("(%s)", part)))
                                .map(part -> RawSql.format("CAST(%s AS BINARY)", part)))
                .toList();
        List<byte[][]> rows = new ArrayList<>();
        long bytes = 0;
        try (Reply reply = context.run(RawSql.format(
                "SELECT DISTINCT * FROM (%s) AS chosen LIMIT %s",
                probes.select(items, choice), LockingProbes.MAX_ROWS + 1))) {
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
    static RawSql packed(List<RawSql> expressions) {
        return expressions.stream()
                .map(expression -> RawSql.format("QUOTE(CAST((%s) AS BINARY))", expression))
                .collect(RawSql.joining(", ", "CAST(CONCAT_WS(x'2C', ", ") AS BINARY)"));
    }

    /** SQL, for the statement, that is true of any other row. */
    RawSql isOther() {
        return RawSql.format("%s NOT IN %s", packed, listed(rows));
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
        RawSql count = RawSql.format(
                "SELECT CAST(COUNT(DISTINCT %s) AS BINARY)%s LIMIT 1 LOCK IN SHARE MODE",
                packed(names(key.columns())), from());
        return Integer.parseInt(new String(context.rows(count).get(0)[0], US_ASCII));
    }

    /** A query for some columns of these rows as they are by then. */
    RawSql select(List<String> columns) {
        List<RawSql> names = names(columns);
        return RawSql.format(
                "%s%s LOCK IN SHARE MODE",
                IntStream.range(0, names.size())
                        .mapToObj(i -> RawSql.format("%s AS _coldgate_%s", names.get(i), i))
                        .collect(RawSql.joining(", ", "SELECT ", "")),
                from());
    }

    /** The lists of plain values let the server use an index. */
    private RawSql from() {
        List<RawSql> names = names(key.columns());
        List<byte[][]> whole = whole();
        RawSql condition = whole.isEmpty()
                ? RawSql.of("FALSE")
                : RawSql.format(
                        "%s%s IN %s",
                        IntStream.range(0, names.size())
                                .mapToObj(part -> whole.stream()
                                        .map(row -> literal(row[2 * part + 1], row[2 * part + 2]))
                                        .distinct()
                                        .collect(RawSql.joining(
                                                ", ", names.get(part).concat(" IN ("), ") AND ")))
                                .collect(RawSql.joining()),
                        packed(names),
                        listed(whole));
        return RawSql.format(
                " FROM %s WHERE %s", context.dialect().encode(key.table().sql()), condition);
    }

    private static RawSql literal(byte[] charset, byte[] value) {
        return RawSql.format("_%s %s", new String(charset, US_ASCII), hex(value));
    }

    /** Without those that an outer join has filled with NULL. */
    private List<byte[][]> whole() {
        return rows.stream()
                .filter(row -> Stream.of(row).allMatch(cell -> cell != null))
                .toList();
    }

    private List<RawSql> names(List<String> columns) {
        return columns.stream().map(context.dialect()::name).toList();
    }
}
