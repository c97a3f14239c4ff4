package io.coldgate.execution.diagnostics;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.coldgate.execution.session.Backend;
import io.coldgate.execution.session.Completion;
import io.coldgate.execution.session.Reply;
import io.coldgate.execution.session.ResultSink;
import io.coldgate.plan.session.FieldType;
import io.coldgate.plan.session.ResultColumn;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.lexer.Token;
import io.coldgate.sql.text.Statement;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/** Answers {@code SHOW WARNINGS}, {@code SHOW ERRORS} or {@code GET DIAGNOSTICS} from the gateway's copy of the values. */
public final class DiagnosticStatement {
    private final Statement sql;
    private final DiagnosticValues diagnostics;
    private final Backend session;
    private final boolean binary;

    /** The session must be a {@link ObservedBackend}, since the queries here overwrite values on the server too. */
    public DiagnosticStatement(Statement sql, DiagnosticValues diagnostics, Backend session, boolean binary) {
        this.sql = sql;
        this.diagnostics = diagnostics;
        this.session = session;
        this.binary = binary;
    }

    public void answer(ResultSink client) {
        if (sql.is(0, "SHOW")) {
            show(client);
        } else {
            get(client);
        }
    }

    private void show(ResultSink client) {
        DiagnosticConditions conditions = diagnostics.conditions();
        boolean errors = sql.has(sql.all(), Set.of("ERRORS"));
        long[] limit = limit();
        List<ResultColumn> columns;
        // The server checks the syntax, and describes the columns.
        try (Reply reply = session.query(sql.text(sql.all()))) {
            columns = reply.columns();
        }
        client.columns(columns);
        if (sql.is(1, "COUNT")) {
            client.row(new byte[][] {cell(errors ? conditions.errorCount() : conditions.count(), columns.get(0))});
            diagnostics.setFoundRows(1);
        } else {
            conditions.listed().stream()
                    .filter(condition -> !errors || condition.level().equals(DiagnosticConditions.ERROR))
                    .skip(limit.length == 2 ? limit[0] : 0)
                    .limit(limit.length == 0 ? Long.MAX_VALUE : limit[limit.length - 1])
                    .forEach(condition -> client.row(new byte[][] {
                        condition.level().getBytes(US_ASCII),
                        cell(condition.code(), columns.get(1)),
                        condition.message()
                    }));
        }
        diagnostics.setRowCount(-1);
        client.end(new Completion(0, 0, session.status(), 0, new byte[0]));
    }

    /** No number, a count, or an offset and a count. */
    private long[] limit() {
        int start = sql.find(sql.all(), Set.of("LIMIT")) + 1;
        long[] numbers = sql.all()
                .indexes()
                .filter(i -> i >= start && !sql.is(i, ",") && !sql.is(i, "OFFSET"))
                .mapToLong(i -> integer(sql.get(i)))
                .toArray();
        return numbers.length == 2 && sql.is(start + 1, "OFFSET") ? new long[] {numbers[1], numbers[0]} : numbers;
    }

    private long integer(Token token) {
        if (!token.isInteger()) {
            throw unsupported(token);
        }
        return token.text().length() < 19 ? Long.parseLong(token.text()) : Long.MAX_VALUE;
    }

    private byte[] cell(long number, ResultColumn column) {
        return binary
                ? Arrays.copyOf(
                        ByteBuffer.allocate(Long.BYTES)
                                .order(ByteOrder.LITTLE_ENDIAN)
                                .putLong(number)
                                .array(),
                        FieldType.binaryWidth(column.type()))
                : Long.toString(number).getBytes(US_ASCII);
    }

    /** {@code GET [CURRENT] DIAGNOSTICS [CONDITION n] @variable = ITEM, ...} becomes a SET of those variables. */
    private void get(ResultSink client) {
        int next = sql.is(1, "CURRENT") ? 3 : 2;
        int raised = 0;
        if (!sql.is(next, "CONDITION")) {
            assign(next, this::statementItem);
        } else {
            List<DiagnosticConditions.Condition> listed =
                    diagnostics.conditions().listed();
            Token position = sql.get(next + 1);
            String number = position.kind() == Token.Kind.VARIABLE
                    ? DiagnosticConditions.select(
                                    session, Stream.of("CAST(COALESCE(" + position.text() + ", 0) AS SIGNED)"))
                            .get(0)
                    : Long.toString(integer(position));
            long index = Long.parseLong(number) - 1;
            if (index >= 0 && index < listed.size()) {
                assign(next + 2, item -> conditionItem(item, listed.get((int) index)));
            } else {
                // The server too adds this error to the list, and lets the statement succeed.
                diagnostics.setConditions(diagnostics.conditions().plusError(Refusal.CONDITION_NUMBER.of()));
                diagnostics.setRowCount(-1);
                raised = 1;
            }
        }
        client.end(new Completion(0, 0, session.status(), raised, new byte[0]));
    }

    private void assign(int start, Function<Token, String> value) {
        List<String> assignments = new ArrayList<>();
        for (Span assignment : sql.list(new Span(start, sql.all().to()))) {
            Token variable = sql.get(assignment.from());
            if (assignment.size() != 3
                    || variable.kind() != Token.Kind.VARIABLE
                    || variable.text().startsWith("@@")
                    || !sql.is(assignment.from() + 1, "=")) {
                throw unsupported(variable);
            }
            assignments.add(variable.text() + " = " + value.apply(sql.get(assignment.from() + 2)));
        }
        session.query("SET " + String.join(", ", assignments)).close();
    }

    private String statementItem(Token item) {
        return switch (item.keyword()) {
            case "NUMBER" -> "CAST(" + diagnostics.conditions().listed().size() + " AS UNSIGNED)";
            case "ROW_COUNT" -> Long.toString(diagnostics.rowCount());
            default -> throw unsupported(item);
        };
    }

    private String conditionItem(Token item, DiagnosticConditions.Condition condition) {
        return switch (item.keyword()) {
            case "MYSQL_ERRNO" -> "CAST(" + condition.code() + " AS UNSIGNED)";
            case "RETURNED_SQLSTATE" -> text(condition.sqlState().getBytes(US_ASCII), "ascii");
            case "MESSAGE_TEXT" ->
                text(
                        condition.message(),
                        DiagnosticConditions.select(session, Stream.of("COALESCE(@@character_set_results, 'utf8mb4')"))
                                .get(0));
            default -> throw unsupported(item);
        };
    }

    private static String text(byte[] bytes, String charset) {
        return "CONVERT(_" + charset + " x'" + HexFormat.of().formatHex(bytes) + "' USING utf8mb4)";
    }

    private RuntimeException unsupported(Token token) {
        return Refusal.DIAGNOSTICS.of(
                "the warnings and the row count",
                "the gateway's copy cannot be read with '" + sql.dialect().fromRaw(token.text())
                        + "'; use SHOW WARNINGS or ROW_COUNT()");
    }
}
