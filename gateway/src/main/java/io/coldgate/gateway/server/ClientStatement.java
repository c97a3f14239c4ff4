package io.coldgate.gateway.server;

import io.coldgate.core.concurrent.EventLoopBudget;
import io.coldgate.execution.hot.TemplateSlot;
import io.coldgate.execution.route.Router;
import io.coldgate.execution.route.Screening;
import io.coldgate.execution.session.MemoryReservation;
import io.coldgate.execution.statement.ClientRequest;
import io.coldgate.execution.statement.RoutingDecision;
import io.coldgate.gateway.protocol.CommandCode;
import io.coldgate.gateway.protocol.ExecutePacket;
import io.coldgate.gateway.protocol.WireFormat;
import io.coldgate.plan.session.Parameter;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.RawSql;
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

    private static final int MAX_HURRIED_BYTES = 64 << 10;
    private static final int LONG_DATA_AT = 7;

    /** Its buffer doubles as it grows, and is copied when the statement runs. */
    private static final int LONG_DATA_COPIES = 3;

    private final int id;
    private final RawSql sql;
    private final int parameterCount;
    private final Map<Integer, ByteArrayOutputStream> longData = new HashMap<>();
    private final TemplateSlot template = new TemplateSlot();
    private RoutingDecision decision;
    private byte[] types = new byte[0];
    private boolean serverLacksTypes;
    private long longDataBytes;
    private final MemoryReservation.Hold kept;
    private final long ownBytes;
    private long keptLongDataBytes;
    private @Nullable Cursor cursor;

    /** Why the gateway has no copy of the long data. */
    private @Nullable SqlError notKept;

    /** Why the server has not received all of the long data. */
    private @Nullable SqlError notSent;

    /** @param kept the caller has already added {@link #heapBytes} to this for the statement */
    ClientStatement(int id, RawSql sql, int parameterCount, RoutingDecision decision, MemoryReservation.Hold kept) {
        this.id = id;
        this.sql = sql;
        this.parameterCount = parameterCount;
        this.decision = decision;
        this.kept = kept;
        this.ownBytes = heapBytes(sql, decision);
    }

    static long heapBytes(RawSql sql, RoutingDecision decision) {
        return 256 + 2L * sql.length() + decision.summary().heapBytes();
    }

    RawSql sql() {
        return sql;
    }

    /** Whether the packet holds all that later executions depend on. */
    boolean canBegin(byte[] payload) {
        return new ExecutePacket(payload, parameterCount).hasWholeHead();
    }

    /** Null if this execution must go to a worker. */
    @Nullable
    RoutingDecision screen(Router router, ExecutePacket execute, int status) {
        // The server forgets long data once it has used it, and shows a cursor's rows only when they are fetched.
        boolean canRepeat = !execute.wantsCursor() && !hasLongData();
        RoutingDecision now =
                router.screenAgain(request(execute), decision, new Screening(status, canRepeat, template));
        decision = now == null ? decision : now;
        return now;
    }

    void addLongData(byte[] payload) {
        longDataBytes += payload.length;
        if (notKept != null || payload.length < LONG_DATA_AT) {
            return;
        }
        try {
            if (longDataBytes > MAX_KEPT_LONG_DATA_BYTES) {
                throw Refusal.LONG_DATA.of(MAX_KEPT_LONG_DATA_BYTES >> 20);
            }
            long bytes = 128 + (long) LONG_DATA_COPIES * payload.length;
            kept.add(bytes);
            keptLongDataBytes += bytes;
            longData.computeIfAbsent(
                            Unpooled.wrappedBuffer(payload).getUnsignedShortLE(5),
                            unused -> new ByteArrayOutputStream())
                    .write(payload, LONG_DATA_AT, payload.length - LONG_DATA_AT);
        } catch (SqlError e) {
            dropCopy();
            notKept = e;
        }
    }

    /** Long data has no answer, so the next execution gets the refusal. */
    void loseLongData(SqlError refusal) {
        longDataBytes++;
        notSent = refusal;
    }

    @Nullable
    SqlError lostLongData() {
        return notSent;
    }

    /** Notes the types, which a client sends only when they change. */
    ExecutePacket begin(byte[] payload) {
        closeCursor();
        ExecutePacket execute = new ExecutePacket(payload, parameterCount);
        byte[] sent = execute.types();
        if (sent != null) {
            types = sent;
            serverLacksTypes = true;
        }
        return execute;
    }

    /** The packet for the server, which may have missed an execution that carried the types. */
    byte[] forServer(ExecutePacket execute) {
        byte[] payload = serverLacksTypes && execute.types() == null ? execute.withTypes(types) : execute.payload();
        serverLacksTypes = false;
        forgetLongData();
        return payload;
    }

    /** Parameters are read only if the gateway runs the statement. */
    ClientRequest request(ExecutePacket execute) {
        return new ClientRequest(sql, () -> parameters(execute), decision.origin());
    }

    private List<Parameter> parameters(ExecutePacket execute) {
        if (longDataBytes + execute.payload().length > MAX_HURRIED_BYTES) {
            EventLoopBudget.requireTime();
        }
        if (notKept != null) {
            throw notKept;
        }
        try {
            return execute.parameters(types, longData);
        } catch (IndexOutOfBoundsException e) {
            throw Refusal.WRONG_ARGUMENTS.of("mysqld_stmt_execute");
        }
    }

    /** The gateway has run the statement, so the server must drop the long data that it holds. */
    void answered(BorrowedSession session) {
        if (longDataBytes > 0) {
            forgetLongData();
            session.call(WireFormat.command(CommandCode.RESET_STATEMENT, id));
        }
    }

    boolean hasLongData() {
        return longDataBytes > 0;
    }

    private void dropCopy() {
        longData.clear();
        kept.add(-keptLongDataBytes);
        keptLongDataBytes = 0;
    }

    private void forgetLongData() {
        dropCopy();
        longDataBytes = 0;
        notKept = null;
        notSent = null;
    }

    @Nullable
    Cursor cursor() {
        return cursor;
    }

    Cursor openCursor() {
        cursor = new Cursor(kept);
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

    void close() {
        reset();
        kept.add(-ownBytes);
    }
}
