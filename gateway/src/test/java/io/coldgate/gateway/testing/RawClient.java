package io.coldgate.gateway.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.gateway.protocol.Capabilities;
import io.coldgate.gateway.protocol.CommandCode;
import io.coldgate.gateway.protocol.ResultPackets;
import io.coldgate.gateway.protocol.WireFormat;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.RawSql;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.List;
import java.util.stream.IntStream;

/** A client that does what no driver would, such as to stop in the middle of a packet. Its account has no password. */
public final class RawClient implements AutoCloseable {
    private static final int CAPABILITIES =
            1 | Capabilities.CONNECT_WITH_DB | Capabilities.PROTOCOL_41 | 1 << 13 | 1 << 15 | Capabilities.PLUGIN_AUTH;
    private static final int UTF8MB4 = 45;

    private final Socket socket = new Socket();
    private final DataInputStream in;

    /** Connects, and reads nothing yet. */
    public RawClient(int port) {
        try {
            socket.setTcpNoDelay(true);
            socket.setSoTimeout(120_000);
            socket.connect(new InetSocketAddress("127.0.0.1", port));
            in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public RawClient login(String user, String schema) {
        assertThat(errorOf(read())).isEmpty();
        write(framed(
                1,
                WireFormat.payload(out -> out.writeIntLE(CAPABILITIES)
                        .writeIntLE(1 << 30)
                        .writeByte(UTF8MB4)
                        .writeZero(23)
                        .writeCharSequence(user + "\0\0" + schema + "\0mysql_native_password\0", UTF_8))));
        byte[] answer = read();
        if (WireFormat.kind(answer) == WireFormat.EOF) {
            write(framed(3, new byte[0]));
            answer = read();
        }
        assertThat(errorOf(answer)).isEmpty();
        return this;
    }

    public static byte[] framed(int sequence, byte[] payload) {
        return WireFormat.payload(out -> WireFormat.frame(out.ensureWritable(payload.length + 64), sequence, payload));
    }

    public void write(byte[] bytes) {
        write(bytes, 0, bytes.length);
    }

    public void write(byte[] bytes, int from, int to) {
        try {
            socket.getOutputStream().write(bytes, from, to - from);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public RawClient send(byte[] command) {
        write(framed(0, command));
        return this;
    }

    public RawClient query(String sql) {
        return send(WireFormat.command(CommandCode.QUERY, RawSql.fromBytes(sql.getBytes(ISO_8859_1))));
    }

    /** One packet's payload. */
    public byte[] read() {
        try {
            byte[] payload = new byte[Integer.reverseBytes(in.readInt()) & WireFormat.MAX_PART_BYTES];
            in.readFully(payload);
            return payload;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The code and message, or empty if the packet is no error. */
    public static String errorOf(byte[] payload) {
        SqlError error = WireFormat.kind(payload) == WireFormat.ERROR ? ResultPackets.readError(payload) : null;
        return error == null ? "" : error.code() + " " + error.getMessage();
    }

    /** Reads a whole answer, and returns {@code ok}, the number of rows and {@code rows}, or the error. */
    public String answer() {
        return answer(read());
    }

    /** @param first what was read of it already */
    public String answer(byte[] first) {
        if (WireFormat.kind(first) == WireFormat.OK) {
            return "ok";
        }
        int rows = -1;
        for (byte[] packet = first; ; packet = read()) {
            if (WireFormat.kind(packet) == WireFormat.ERROR) {
                return errorOf(packet);
            } else if (!WireFormat.isEof(WireFormat.kind(packet), packet.length)) {
                rows += rows < 0 ? 0 : 1;
            } else if (rows >= 0) {
                return rows + " rows";
            } else if ((ResultPackets.readCompletion(packet).status() & ResultPackets.CURSOR_EXISTS) != 0) {
                return "cursor";
            } else {
                rows = 0;
            }
        }
    }

    /** The statement's id. Throws {@link SqlError} if it is refused. */
    public int prepare(String sql) {
        byte[] first = send(WireFormat.command(CommandCode.PREPARE, RawSql.fromBytes(sql.getBytes(ISO_8859_1))))
                .read();
        if (WireFormat.kind(first) == WireFormat.ERROR) {
            throw ResultPackets.readError(first);
        }
        ByteBuf ok = Unpooled.wrappedBuffer(first);
        for (int count : List.of(ok.getUnsignedShortLE(7), ok.getUnsignedShortLE(5))) {
            IntStream.range(0, count + Integer.signum(count)).forEach(unused -> read());
        }
        return ok.getIntLE(1);
    }

    /** Waits until the other side closes, and returns whether it sent nothing before that. */
    public boolean isClosed() {
        try {
            return in.read() < 0;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() {
        try {
            socket.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
