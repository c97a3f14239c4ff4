package io.coldgate.gateway.server;

import static java.util.Objects.requireNonNull;

import io.coldgate.execution.session.Backend;
import io.coldgate.execution.session.Completion;
import io.coldgate.execution.session.MemoryReservation;
import io.coldgate.execution.session.ResultSink;
import io.coldgate.gateway.protocol.ResultPackets;
import io.coldgate.gateway.protocol.WireFormat;
import io.coldgate.plan.session.ResultColumn;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Sends results to the client, or keeps their rows in a cursor for it to fetch. */
final class ClientResult implements ResultSink {
    /** A row is in memory twice: while it is encoded, and in the output buffer. */
    private static final int ROW_COPIES = 2;

    /** A longer result can fill the buffers of both legs, which it keeps for as long as the client is slow. */
    private static final int SHORT_RESULT_BYTES = 32 << 10;

    private static final int BUFFER_BYTES = 640 << 10;

    private final PacketChannel client;
    private final MemoryReservation.Hold rowHeap;
    private final Backend session;
    private final boolean binary;
    private final @Nullable Cursor cursor;
    private List<ResultColumn> columns = List.of();
    private byte @Nullable [] last;
    private long sentBytes;

    ClientResult(PacketChannel client, Backend session, boolean binary, @Nullable Cursor cursor) {
        this.client = client;
        this.session = session;
        this.rowHeap = session.memory().hold();
        this.binary = binary;
        this.cursor = cursor;
    }

    @Override
    public void columns(List<ResultColumn> described) {
        columns = described;
        if (cursor == null) {
            sendColumns();
            client.send(ResultPackets.eof(0, session.status()));
        }
    }

    private void sendColumns() {
        client.send(WireFormat.payload(out -> WireFormat.writeLength(out, columns.size())));
        columns.forEach(column -> client.send(ResultPackets.column(column)));
    }

    @Override
    public void row(byte[] @Nullable [] cells) {
        session.checkWanted();
        long bytes = 0;
        for (byte[] cell : cells) {
            bytes += cell == null ? 0 : cell.length;
        }
        sentBytes += bytes + cells.length;
        rowHeap.atLeast(ROW_COPIES * bytes + (sentBytes > SHORT_RESULT_BYTES ? BUFFER_BYTES : 0));
        byte[] row = ResultPackets.row(cells, columns, binary);
        if (cursor == null) {
            client.send(row);
        } else {
            cursor.add(row);
        }
    }

    @Override
    public void end(Completion completion) {
        boolean opensCursor = cursor != null && !columns.isEmpty();
        if (opensCursor) {
            sendColumns();
        }
        byte[] packet = columns.isEmpty()
                ? ResultPackets.ok(completion)
                : ResultPackets.eof(
                        completion.warnings(), completion.status() | (opensCursor ? ResultPackets.CURSOR_EXISTS : 0));
        columns = List.of();
        if ((completion.status() & Completion.MORE_RESULTS) != 0) {
            client.send(packet);
        } else {
            last = packet;
        }
    }

    /** Sends the final packet, which is kept back until nothing can fail any more. */
    void finish() {
        client.send(requireNonNull(last));
    }
}
