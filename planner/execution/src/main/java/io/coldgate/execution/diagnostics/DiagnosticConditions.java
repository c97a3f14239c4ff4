package io.coldgate.execution.diagnostics;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import io.coldgate.execution.session.Backend;
import io.coldgate.execution.session.Reply;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.RawSql;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A statement's notes, warnings and errors.
 *
 * @param listed at most {@code max_error_count} of them
 * @param count {@code @@warning_count}, which includes the errors and those that are not listed
 * @param errorCount {@code @@error_count}
 */
public record DiagnosticConditions(List<Condition> listed, long count, long errorCount) {
    public static final DiagnosticConditions NONE = new DiagnosticConditions(List.of(), 0, 0);

    static final String ERROR = "Error";

    /** One of them, with its message in the session's result character set. */
    public record Condition(String level, int code, String sqlState, byte[] message) {}

    /** @param foundRows read in passing, since copying the conditions changes it */
    record Copy(DiagnosticConditions conditions, long foundRows) {}

    /** Copies them from the server. On MySQL that clears them there. */
    static Copy read(Backend session) {
        List<byte[][]> rows = new ArrayList<>();
        try (Reply reply = session.query(RawSql.of("SHOW WARNINGS LIMIT 65535"))) {
            for (byte[][] row = reply.nextRow(); row != null; row = reply.nextRow()) {
                rows.add(row);
            }
        }
        List<Integer> codes =
                rows.stream().map(row -> Integer.parseInt(ascii(row[1]))).toList();
        List<Integer> distinct = codes.stream().distinct().toList();
        // SHOW WARNINGS leaves out the SQL state, which goes with the code.
        for (int i = 0; i < distinct.size(); i++) {
            session.query(RawSql.format(
                            "GET DIAGNOSTICS CONDITION %s @_coldgate_state_%s = RETURNED_SQLSTATE",
                            codes.indexOf(distinct.get(i)) + 1, i))
                    .close();
        }
        session.query(RawSql.of("SET @_coldgate_warnings = @@warning_count, @_coldgate_errors = @@error_count"))
                .close();
        List<String> values = select(
                session,
                Stream.concat(
                        Stream.of(
                                RawSql.of("@_coldgate_warnings"),
                                RawSql.of("@_coldgate_errors"),
                                RawSql.of("FOUND_ROWS()")),
                        IntStream.range(0, distinct.size()).mapToObj(i -> RawSql.format("@_coldgate_state_%s", i))));
        DiagnosticConditions conditions = new DiagnosticConditions(
                IntStream.range(0, rows.size())
                        .mapToObj(i -> new Condition(
                                ascii(rows.get(i)[0]),
                                codes.get(i),
                                values.get(3 + distinct.indexOf(codes.get(i))),
                                rows.get(i)[2]))
                        .toList(),
                Long.parseLong(values.get(0)),
                Long.parseLong(values.get(1)));
        return new Copy(conditions, Long.parseLong(values.get(2)));
    }

    /** The values of expressions that give ASCII text or numbers. */
    static List<String> select(Backend session, Stream<RawSql> expressions) {
        try (Reply reply = session.query(expressions
                .map(value -> RawSql.format("CAST(%s AS BINARY)", value))
                .collect(RawSql.joining(", ", "SELECT ", " LIMIT 1")))) {
            return Stream.of(requireNonNull(reply.nextRow()))
                    .map(DiagnosticConditions::ascii)
                    .toList();
        }
    }

    /** Results may be in a character set of two or four bytes. */
    private static String ascii(byte[] cell) {
        return new String(cell, US_ASCII).replace("\0", "");
    }

    /** Whether there is one condition, with this ASCII message. */
    boolean isOnly(String message) {
        return listed.size() == 1 && ascii(listed.get(0).message()).equals(message);
    }

    public DiagnosticConditions plusError(SqlError error) {
        return plus(ERROR, error);
    }

    public DiagnosticConditions plusWarning(SqlError warning) {
        return plus("Warning", warning);
    }

    private DiagnosticConditions plus(String level, SqlError condition) {
        return new DiagnosticConditions(
                Stream.concat(
                                listed.stream(),
                                Stream.of(
                                        new Condition(level, condition.code(), condition.sqlState(), condition.text())))
                        .toList(),
                count + 1,
                errorCount + (level.equals(ERROR) ? 1 : 0));
    }
}
