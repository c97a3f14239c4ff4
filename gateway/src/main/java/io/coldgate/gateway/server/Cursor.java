package io.coldgate.gateway.server;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.store.ScratchFile;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.execution.session.MemoryReservation;
import io.coldgate.gateway.protocol.ResultPackets;

/** The rows of a result that the client fetches a few at a time. Like the server, the gateway keeps them on disk. */
final class Cursor implements AutoCloseable {
    private final MemoryReservation.Hold kept;
    private final ScratchFile rows;
    private int largestBytes;

    Cursor(MemoryReservation.Hold kept) {
        this.kept = kept;
        kept.add(MemoryReservation.SCRATCH_FILE_BYTES);
        try {
            rows = new ScratchFile();
        } catch (ColdgateException e) {
            kept.add(-MemoryReservation.SCRATCH_FILE_BYTES);
            throw e;
        }
    }

    void add(byte[] row) {
        largestBytes = Math.max(largestBytes, row.length);
        rows.add(new Object[] {row});
    }

    /** Sends up to this many rows. Returns false once a fetch has run out of them. */
    boolean fetch(long count, PacketChannel client, int status, MemoryReservation reservation) {
        reservation.hold().set(3L * largestBytes);
        boolean enough = count <= rows.remaining();
        for (long sent = 0; sent < count && rows.remaining() > 0; sent++) {
            client.send((byte[]) requireNonNull(rows.next()[0]));
        }
        int flags = status & ~ResultPackets.CURSOR_EXISTS & ~ResultPackets.LAST_ROW_SENT;
        client.send(ResultPackets.eof(0, flags | (enough ? ResultPackets.CURSOR_EXISTS : ResultPackets.LAST_ROW_SENT)));
        return enough;
    }

    @Override
    public void close() {
        kept.add(-MemoryReservation.SCRATCH_FILE_BYTES);
        rows.close();
    }
}
