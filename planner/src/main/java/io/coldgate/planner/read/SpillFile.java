package io.coldgate.planner.read;

import io.coldgate.storage.ColdgateException;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A run of rows in a temporary file that only this user can read, and that does not outlive the process. */
final class SpillFile implements Iterator<@Nullable Object[]>, AutoCloseable {
    private final FileChannel channel;
    private final DataInputStream in;
    private final int width;
    private int remaining;

    SpillFile(List<@Nullable Object[]> rows) {
        width = rows.get(0).length;
        remaining = rows.size();
        try {
            channel = FileChannel.open(
                    Files.createTempFile("coldgate-sort", null),
                    StandardOpenOption.READ,
                    StandardOpenOption.WRITE,
                    StandardOpenOption.DELETE_ON_CLOSE);
            in = new DataInputStream(new BufferedInputStream(Channels.newInputStream(channel)));
        } catch (IOException e) {
            throw failure(e);
        }
        try {
            DataOutputStream out =
                    new DataOutputStream(new BufferedOutputStream(Channels.newOutputStream(channel), 1 << 16));
            for (@Nullable Object[] row : rows) {
                for (Object value : row) {
                    write(out, value);
                }
            }
            out.flush();
            channel.position(0);
        } catch (IOException e) {
            close();
            throw failure(e);
        }
    }

    private static void write(DataOutputStream out, @Nullable Object value) throws IOException {
        out.write(value == null ? '0' : value instanceof Long ? 'l' : value instanceof BigDecimal ? 'd' : 'b');
        if (value instanceof Long number) {
            out.writeLong(number);
        } else if (value instanceof BigDecimal number) {
            out.writeUTF(number.toString());
        } else if (value instanceof byte[] bytes) {
            out.writeInt(bytes.length);
            out.write(bytes);
        }
    }

    @Override
    public boolean hasNext() {
        return remaining > 0;
    }

    @Override
    public @Nullable Object[] next() {
        remaining--;
        @Nullable Object[] row = new Object[width];
        try {
            for (int i = 0; i < width; i++) {
                row[i] = switch (in.readByte()) {
                    case 'l' -> in.readLong();
                    case 'd' -> new BigDecimal(in.readUTF());
                    case 'b' -> in.readNBytes(in.readInt());
                    default -> null;
                };
            }
        } catch (IOException e) {
            throw failure(e);
        }
        return row;
    }

    private static ColdgateException failure(IOException cause) {
        return new ColdgateException(
                "cannot sort on disk (" + ColdgateException.reason(cause)
                        + "); free space in the gateway's temporary folder, or add a LIMIT",
                cause);
    }

    @Override
    public void close() {
        try {
            channel.close();
        } catch (IOException e) {
            throw failure(e);
        }
    }
}
