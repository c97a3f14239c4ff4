package io.coldgate.archive.store;

import io.coldgate.core.error.ColdgateException;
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
import org.jspecify.annotations.Nullable;

/** Rows on disk, written and then read once. Only this user can open the file, and it does not outlive the process. */
public final class ScratchFile implements AutoCloseable {
    private final FileChannel channel;
    private final DataOutputStream out;
    private @Nullable DataInputStream in;
    private long remaining;

    public ScratchFile() {
        channel = open();
        out = new DataOutputStream(new BufferedOutputStream(Channels.newOutputStream(channel)));
    }

    /** An empty file of this kind, for other content than rows. */
    public static FileChannel open() {
        try {
            return FileChannel.open(
                    Files.createTempFile("coldgate", null),
                    StandardOpenOption.READ,
                    StandardOpenOption.WRITE,
                    StandardOpenOption.DELETE_ON_CLOSE);
        } catch (IOException e) {
            throw failure(e);
        }
    }

    /** Takes a row of {@code Long}, {@code BigDecimal}, {@code byte[]} and null. */
    public void add(@Nullable Object[] row) {
        try {
            out.writeInt(row.length);
            for (Object value : row) {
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
            remaining++;
        } catch (IOException e) {
            throw failure(e);
        }
    }

    /** The rows that have not been read yet. */
    public long remaining() {
        return remaining;
    }

    /** The next row. Nothing can be added after the first call. */
    public @Nullable Object[] next() {
        try {
            if (in == null) {
                out.flush();
                in = new DataInputStream(new BufferedInputStream(Channels.newInputStream(channel.position(0))));
            }
            @Nullable Object[] row = new Object[in.readInt()];
            for (int i = 0; i < row.length; i++) {
                row[i] = switch (in.readByte()) {
                    case 'l' -> in.readLong();
                    case 'd' -> new BigDecimal(in.readUTF());
                    case 'b' -> in.readNBytes(in.readInt());
                    default -> null;
                };
            }
            remaining--;
            return row;
        } catch (IOException e) {
            throw failure(e);
        }
    }

    /** The error for a temporary file that cannot be written or read. */
    public static ColdgateException failure(IOException cause) {
        return new ColdgateException(
                "cannot keep rows on disk in " + System.getProperty("java.io.tmpdir") + " ("
                        + ColdgateException.reason(cause)
                        + "); free space there, name another folder with JAVA_OPTS=-Djava.io.tmpdir=FOLDER, or for a query add a LIMIT",
                cause);
    }

    @Override
    public void close() {
        close(channel);
    }

    /** Closes, and so deletes, a file from {@link #open}. */
    public static void close(FileChannel file) {
        try {
            file.close();
        } catch (IOException e) {
            throw failure(e);
        }
    }
}
