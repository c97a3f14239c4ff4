package io.coldgate.gateway.server;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.coldgate.gateway.protocol.Command;
import io.coldgate.gateway.protocol.Execute;
import io.coldgate.gateway.protocol.Wire;
import io.coldgate.planner.route.Passage;
import io.coldgate.planner.route.Request;
import io.coldgate.planner.route.Router;
import io.coldgate.planner.session.Parameter;
import io.coldgate.planner.session.Refusal;
import io.coldgate.planner.session.SqlError;
import io.netty.buffer.Unpooled;
import java.io.ByteArrayOutputStream;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A statement that the client has prepared. The server has it too, under the same id. */
final class ClientStatement {
    /** Long data always goes to the server. This much is also kept, in case the gateway has to run the statement. */
    private static final int MAX_KEPT_LONG_DATA_BYTES = 32 << 20;

    private static final int LONG_DATA_AT = 7;

    private final int id;
    private final String sql;
    private final int parameterCount;
    private final Map<Integer, ByteArrayOutputStream> longData = new HashMap<>();
    private Passage passage;
    private byte[] types = new byte[0];
    private boolean serverLacksTypes;
    private long longDataBytes;
    private @Nullable Cursor cursor;

    ClientStatement(int id, String sql, int parameterCount, Passage passage) {
        this.id = id;
        this.sql = sql;
        this.parameterCount = parameterCount;
        this.passage = passage;
    }

    /** Null if this execution must go to a worker. */
    @Nullable
    Passage screen(Router router, Execute execute) {
        Passage now = router.screenAgain(request(execute), passage);
        passage = now == null ? passage : now;
        return now;
    }

    void addLongData(byte[] payload) {
        longDataBytes += payload.length;
        if (longDataBytes <= MAX_KEPT_LONG_DATA_BYTES && payload.length >= LONG_DATA_AT) {
            longData.computeIfAbsent(
                            Unpooled.wrappedBuffer(payload).getUnsignedShortLE(5),
                            unused -> new ByteArrayOutputStream())
                    .write(payload, LONG_DATA_AT, payload.length - LONG_DATA_AT);
        }
    }

    /** Notes the types, which a client sends only when they change. */
    Execute begin(byte[] payload) {
        closeCursor();
        Execute execute = new Execute(payload, parameterCount);
        byte[] sent = execute.types();
        if (sent != null) {
            types = sent;
            serverLacksTypes = true;
        }
        return execute;
    }

    /** The packet for the server, which may have missed an execution that carried the types. */
    byte[] forServer(Execute execute) {
        byte[] payload = serverLacksTypes && execute.types() == null ? execute.withTypes(types) : execute.payload();
        serverLacksTypes = false;
        forgetLongData();
        return payload;
    }

    /** Parameters are read only if the gateway runs the statement. */
    Request request(Execute execute) {
        return new Request(sql, () -> parameters(execute), passage.origin());
    }

    private List<Parameter> parameters(Execute execute) {
        if (longDataBytes > MAX_KEPT_LONG_DATA_BYTES) {
            throw Refusal.ARGUMENT.of("a statement on an archived table may have at most "
                    + (MAX_KEPT_LONG_DATA_BYTES >> 20) + " MB of streamed parameters");
        }
        try {
            return execute.parameters(types, longData);
        } catch (IndexOutOfBoundsException e) {
            throw new SqlError(1210, "HY000", "Incorrect arguments to mysqld_stmt_execute".getBytes(US_ASCII));
        }
    }

    /** The gateway has run the statement, so the server must drop the long data that it holds. */
    void answered(BorrowedSession session) {
        if (longDataBytes > 0) {
            forgetLongData();
            session.call(Wire.command(Command.RESET_STATEMENT, id));
        }
    }

    boolean hasLongData() {
        return longDataBytes > 0;
    }

    private void forgetLongData() {
        longData.clear();
        longDataBytes = 0;
    }

    @Nullable
    Cursor cursor() {
        return cursor;
    }

    Cursor openCursor() {
        cursor = new Cursor();
        return cursor;
    }

    void closeCursor() {
        if (cursor != null) {
            cursor.close();
            cursor = null;
        }
    }

    void reset() {
        closeCursor();
        forgetLongData();
    }
}
