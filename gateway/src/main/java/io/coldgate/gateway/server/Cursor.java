package io.coldgate.gateway.server;

import static java.util.Objects.requireNonNull;

import io.coldgate.gateway.protocol.Results;
import io.coldgate.storage.store.ScratchFile;

/** The rows of a result that the client fetches a few at a time. Like the server, the gateway keeps them on disk. */
final class Cursor implements AutoCloseable {
    private final ScratchFile rows = new ScratchFile();

    void add(byte[] row) {
        rows.add(new Object[] {row});
    }

    /** Sends up to this many rows. Returns false once a fetch has run out of them. */
    boolean fetch(long count, Leg client, int status) {
        boolean enough = count <= rows.remaining();
        for (long sent = 0; sent < count && rows.remaining() > 0; sent++) {
            client.send((byte[]) requireNonNull(rows.next()[0]));
        }
        int flags = status & ~Results.CURSOR_EXISTS & ~Results.LAST_ROW_SENT;
        client.send(Results.eof(0, flags | (enough ? Results.CURSOR_EXISTS : Results.LAST_ROW_SENT)));
        return enough;
    }

    @Override
    public void close() {
        rows.close();
    }
}
