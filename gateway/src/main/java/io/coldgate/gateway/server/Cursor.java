package io.coldgate.gateway.server;

import io.coldgate.gateway.protocol.Results;
import io.coldgate.planner.session.Refusal;
import io.coldgate.planner.session.SqlError;
import io.coldgate.storage.ColdgateException;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import org.jspecify.annotations.Nullable;

/** The rows of a result that the client fetches a few at a time. Like the server, the gateway keeps them on disk. */
final class Cursor implements AutoCloseable {
    private final FileChannel file;
    private final DataOutputStream out;
    private @Nullable DataInputStream in;
    private long remaining;

    Cursor() {
        try {
            file = FileChannel.open(
                    Files.createTempFile("coldgate-cursor", null),
                    StandardOpenOption.READ,
                    StandardOpenOption.WRITE,
                    StandardOpenOption.DELETE_ON_CLOSE);
        } catch (IOException e) {
            throw failure(e);
        }
        out = new DataOutputStream(new BufferedOutputStream(Channels.newOutputStream(file)));
    }

    void add(byte[] row) {
        try {
            out.writeInt(row.length);
            out.write(row);
            remaining++;
        } catch (IOException e) {
            throw failure(e);
        }
    }

    /** Sends up to this many rows. Returns false once a fetch has run out of them. */
    boolean fetch(long count, Leg client, int status) {
        boolean enough = count <= remaining;
        try {
            if (in == null) {
                out.flush();
                in = new DataInputStream(new BufferedInputStream(Channels.newInputStream(file.position(0))));
            }
            for (long sent = 0; sent < count && remaining > 0; sent++, remaining--) {
                client.send(in.readNBytes(in.readInt()));
            }
        } catch (IOException e) {
            throw failure(e);
        }
        client.send(Results.eof(
                0,
                (status & ~Results.CURSOR_EXISTS & ~Results.LAST_ROW_SENT)
                        | (enough ? Results.CURSOR_EXISTS : Results.LAST_ROW_SENT)));
        return enough;
    }

    private static SqlError failure(IOException cause) {
        return Refusal.FAILURE.of("cannot keep a cursor on disk (" + ColdgateException.reason(cause)
                + "); free space in the gateway's temporary folder");
    }

    @Override
    public void close() {
        try {
            file.close();
        } catch (IOException e) {
            throw failure(e);
        }
    }
}
