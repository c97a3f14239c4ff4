package io.coldgate.execution.diagnostics;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.coldgate.execution.session.Backend;
import io.coldgate.execution.session.Completion;
import io.coldgate.execution.session.Reply;
import io.coldgate.execution.session.ResultSink;
import io.coldgate.plan.session.FieldType;
import io.coldgate.plan.session.ResultColumn;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.DiagnosticCommand.DiagnosticAssignment;
import io.coldgate.sql.tree.DiagnosticCommand.GetDiagnostics;
import io.coldgate.sql.tree.DiagnosticCommand.ShowConditions;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Keyword;
import io.coldgate.sql.tree.Expression.Literal;
import io.coldgate.sql.tree.Expression.Variable;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Opaque;
import io.coldgate.sql.tree.Query.LimitClause;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/** Answers {@code SHOW WARNINGS}, {@code SHOW ERRORS} or {@code GET DIAGNOSTICS} from the gateway's copy of the values. */
public final class DiagnosticStatement {
    private static final int SYNTAX_ERROR = 1064;

    private final Statement sql;
    private final DiagnosticValues diagnostics;
    private final Backend session;
    private final boolean binary;

    /** The session must be an {@link ObservedBackend}, since the queries here overwrite values on the server too. */
    public DiagnosticStatement(Statement sql, DiagnosticValues diagnostics, Backend session, boolean binary) {
        this.sql = sql;
        this.diagnostics = diagnostics;
        this.session = session;
        this.binary = binary;
    }

    public void answer(ResultSink client) {
        Node root = sql.root();
        if (root instanceof ShowConditions show) {
            show(show, client);
        } else if (root instanceof GetDiagnostics get) {
            get(get, client);
        } else {
            requireValidSyntax();
            throw unsupported(
                    root instanceof Opaque opaque
                            ? opaque.near()
                            : sql.dialect().decode(sql.text()));
        }
    }

    /** A statement that is simply wrong gets the server's own error. Preparing it runs nothing. */
    private void requireValidSyntax() {
        try {
            session.describe(sql.text());
        } catch (SqlError e) {
            if (e.fatal() || e.code() == SYNTAX_ERROR) {
                throw e;
            }
        }
    }

    private void show(ShowConditions show, ResultSink client) {
        DiagnosticConditions conditions = diagnostics.conditions();
        boolean errors = show.errorsOnly();
        LimitClause limit = show.limit();
        long offset = limit == null || limit.offset() == null ? 0 : integer(limit.offset());
        long count = limit == null || limit.count() == null ? Long.MAX_VALUE : integer(limit.count());
        List<ResultColumn> columns;
        // The server checks the syntax, and describes the columns.
        try (Reply reply = session.query(sql.text())) {
            columns = reply.columns();
        }
        client.columns(columns);
        if (show.counts()) {
            client.row(new byte[][] {cell(errors ? conditions.errorCount() : conditions.count(), columns.get(0))});
            diagnostics.setFoundRows(1);
        } else {
            conditions.listed().stream()
                    .filter(condition -> !errors || condition.level().equals(DiagnosticConditions.ERROR))
                    .skip(offset)
                    .limit(count)
                    .forEach(condition -> client.row(new byte[][] {
                        condition.level().getBytes(US_ASCII),
                        cell(condition.code(), columns.get(1)),
                        condition.message()
                    }));
        }
        diagnostics.setRowCount(-1);
        client.end(new Completion(0, 0, session.status(), 0, new byte[0]));
    }

    private long integer(Expression number) {
        if (!(number instanceof Literal literal) || literal.kind() != Literal.Kind.INTEGER) {
            throw unsupported(number);
        }
        return literal.value().length() < 19 ? Long.parseLong(literal.value()) : Long.MAX_VALUE;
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
    private void get(GetDiagnostics get, ResultSink client) {
        Expression position = get.condition();
        int raised = 0;
        if (position == null) {
            assign(get, this::statementItem);
        } else {
            List<DiagnosticConditions.Condition> listed =
                    diagnostics.conditions().listed();
            String number = position instanceof Variable
                    ? DiagnosticConditions.select(
                                    session,
                                    Stream.of(RawSql.format("CAST(COALESCE(%s, 0) AS SIGNED)", sql.text(position))))
                            .get(0)
                    : Long.toString(integer(position));
            long index = Long.parseLong(number) - 1;
            if (index >= 0 && index < listed.size()) {
                assign(get, item -> conditionItem(item, listed.get((int) index)));
            } else {
                // The server too adds this error to the list, and lets the statement succeed.
                diagnostics.setConditions(diagnostics.conditions().plusError(Refusal.CONDITION_NUMBER.of()));
                diagnostics.setRowCount(-1);
                raised = 1;
            }
        }
        client.end(new Completion(0, 0, session.status(), raised, new byte[0]));
    }

    private void assign(GetDiagnostics get, Function<Keyword, String> value) {
        List<RawSql> assignments = new ArrayList<>();
        for (DiagnosticAssignment assignment : get.assignments()) {
            if (!(assignment.target() instanceof Variable variable) || variable.system()) {
                throw unsupported(assignment.target());
            }
            assignments.add(RawSql.format("%s = %s", sql.text(variable), value.apply(assignment.item())));
        }
        session.query(RawSql.format("SET %s", RawSql.join(", ", assignments))).close();
    }

    private String statementItem(Keyword item) {
        return switch (item.word()) {
            case "NUMBER" -> "CAST(" + diagnostics.conditions().listed().size() + " AS UNSIGNED)";
            case "ROW_COUNT" -> Long.toString(diagnostics.rowCount());
            default -> throw unsupported(item);
        };
    }

    private String conditionItem(Keyword item, DiagnosticConditions.Condition condition) {
        return switch (item.word()) {
            case "MYSQL_ERRNO" -> "CAST(" + condition.code() + " AS UNSIGNED)";
            case "RETURNED_SQLSTATE" -> text(condition.sqlState().getBytes(US_ASCII), "ascii");
            case "MESSAGE_TEXT" ->
                text(
                        condition.message(),
                        DiagnosticConditions.select(
                                        session, Stream.of(RawSql.of("COALESCE(@@character_set_results, 'utf8mb4')")))
                                .get(0));
            default -> throw unsupported(item);
        };
    }

    private static String text(byte[] bytes, String charset) {
        return "CONVERT(_" + charset + " x'" + HexFormat.of().formatHex(bytes) + "' USING utf8mb4)";
    }

    private RuntimeException unsupported(Node node) {
        return unsupported(sql.dialect().decode(sql.text(node)));
    }

    private static RuntimeException unsupported(String syntax) {
        return Refusal.DIAGNOSTICS.of(
                "the warnings and the row count",
                "the gateway's copy cannot be read with '" + syntax + "'; use SHOW WARNINGS or ROW_COUNT()");
    }
}
