package io.coldgate.planner.write;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.coldgate.planner.session.Backend;
import io.coldgate.planner.session.Completion;
import io.coldgate.planner.session.FieldType;
import io.coldgate.planner.session.Refusal;
import io.coldgate.planner.session.Reply;
import io.coldgate.planner.session.ResultColumn;
import io.coldgate.planner.session.ResultSink;
import io.coldgate.planner.session.SqlError;
import io.coldgate.planner.sql.Statement;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;

/**
 * What a write left in the session for the next statement to ask, and the gateway's own statements have since cleared.
 *
 * @param warnings as {@code SHOW WARNINGS} gave them over the text protocol, under {@code columns}
 */
public record Aftermath(long rowCount, List<ResultColumn> columns, List<byte[][]> warnings) {
    static Aftermath read(Backend backend, long rowCount, boolean warned) {
        List<byte[][]> warnings = new ArrayList<>();
        if (!warned) {
            return new Aftermath(rowCount, List.of(), warnings);
        }
        try (Reply reply = backend.query("SHOW WARNINGS")) {
            for (byte[][] row = reply.nextRow(); row != null; row = reply.nextRow()) {
                warnings.add(row);
            }
            return new Aftermath(rowCount, reply.columns(), warnings);
        }
    }

    /** The server's warnings about a query, and then the gateway's own. */
    public static Aftermath ofRead(Backend backend, List<String> own) {
        Aftermath aftermath = read(backend, -1, true);
        for (String message : own) {
            SqlError warning = Refusal.FAILURE.of(message);
            aftermath.warnings.add(new byte[][] {
                "Warning".getBytes(US_ASCII), Integer.toString(warning.code()).getBytes(US_ASCII), warning.text()
            });
        }
        return aftermath;
    }

    /** Answers {@code SHOW WARNINGS [LIMIT [offset,] count]}. */
    public void showWarnings(Statement sql, ResultSink client, boolean binary, int status) {
        long[] limit = sql.all()
                .indexes()
                .mapToObj(sql::get)
                .filter(token -> token.isInteger() && token.text().length() < 19)
                .mapToLong(token -> Long.parseLong(token.text()))
                .toArray();
        client.columns(columns);
        for (byte[][] warning : warnings.stream()
                .skip(limit.length == 2 ? limit[0] : 0)
                .limit(limit.length == 0 ? Long.MAX_VALUE : limit[limit.length - 1])
                .toList()) {
            byte[][] cells = warning.clone();
            if (binary) {
                cells[1] = ByteBuffer.allocate(
                                FieldType.binaryWidth(columns.get(1).type()))
                        .order(ByteOrder.LITTLE_ENDIAN)
                        .putShort((short) Integer.parseInt(new String(cells[1], US_ASCII)))
                        .array();
            }
            client.row(cells);
        }
        client.end(new Completion(0, 0, status, 0, new byte[0]));
    }
}
