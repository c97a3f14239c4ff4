package io.coldgate.gateway.server;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.coldgate.gateway.protocol.Results;
import io.coldgate.gateway.protocol.Wire;
import io.coldgate.planner.session.SqlError;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.ByteToMessageDecoder;
import io.netty.handler.ssl.SslHandler;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * One of a connection's two sockets. Its buffer belongs to the event loop. A worker that has been given the connection
 * uses the blocking methods, which go through the loop.
 */
final class Leg extends ChannelInboundHandlerAdapter {
    /** Hears, on the event loop, what happens to a leg. */
    interface Listener {
        /** Returns true if it has taken the buffer, which then bypasses the leg's own. */
        boolean intercept(Leg leg, ByteBuf bytes);

        /** Bytes have arrived, or the leg can be written to again, or no longer. */
        void changed();

        void closed();
    }

    /** Reading stops when this much is waiting and nobody is asking for it. */
    private static final int BACKLOG_BYTES = 256 << 10;

    private static final int WRITE_BYTES = 64 << 10;
    private static final Duration WRITE_TIMEOUT = Duration.ofMinutes(10);

    private final Channel channel;
    private final Listener listener;
    private ByteBuf pending = Unpooled.EMPTY_BUFFER;
    private @Nullable CompletableFuture<List<byte[]>> waiter;
    private int waiterLimit;
    private int readSequence;
    private boolean held;
    private volatile int maxPayloadBytes;

    private final Deque<byte[]> received = new ArrayDeque<>();
    private ByteBuf outgoing = Unpooled.EMPTY_BUFFER;
    private @Nullable ChannelFuture lastWrite;
    private int sequence;

    Leg(Channel channel, Listener listener, int maxPayloadBytes) {
        this.channel = channel;
        this.listener = listener;
        this.maxPayloadBytes = maxPayloadBytes;
        channel.pipeline().addLast(this);
    }

    Channel channel() {
        return channel;
    }

    void limitPayloads(int bytes) {
        maxPayloadBytes = bytes;
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        if (!listener.intercept(this, (ByteBuf) message)) {
            pending = ByteToMessageDecoder.MERGE_CUMULATOR.cumulate(channel.alloc(), pending, (ByteBuf) message);
            serveWaiter();
            listener.changed();
            updateReading();
        }
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        listener.changed();
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        serveWaiter();
        listener.closed();
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        if (!(cause instanceof IOException
                || cause.getCause() instanceof IOException
                || cause instanceof ConnectionLost)) {
            LoggerFactory.getLogger(Leg.class).error("closing a connection after an internal error", cause);
        }
        close();
    }

    /** Closes at once. */
    @SuppressWarnings("FutureReturnValueIgnored")
    void close() {
        channel.close();
    }

    /** Closes once what has been written is on its way. */
    void finish() {
        channel.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(ChannelFutureListener.CLOSE);
    }

    /** Frees the buffer, once nobody will read again. */
    void release() {
        pending.release();
        pending = Unpooled.EMPTY_BUFFER;
    }

    /** Stops reading while the other leg cannot keep up. */
    void hold(boolean hold) {
        held = hold;
        updateReading();
    }

    private void updateReading() {
        channel.config().setAutoRead(!held && (pending.readableBytes() < BACKLOG_BYTES || frameBytes() < 0));
    }

    /** The bytes of the first payload with its headers, or -1 while it is incomplete. */
    private int frameBytes() {
        for (int bytes = 0; pending.isReadable(bytes + Wire.HEADER_BYTES); ) {
            int length = pending.getUnsignedMediumLE(pending.readerIndex() + bytes);
            bytes += Wire.HEADER_BYTES + length;
            if (bytes > maxPayloadBytes) {
                byte[] error = Results.error(new SqlError(
                        1153,
                        "08S01",
                        ("Coldgate: a packet is larger than " + maxPayloadBytes + " bytes").getBytes(US_ASCII)));
                write(pending.getUnsignedByte(pending.readerIndex() + bytes - length - 1) + 1, error);
                throw new ConnectionLost("packet too large");
            }
            if (length < Wire.MAX_PART_BYTES) {
                return pending.isReadable(bytes) ? bytes : -1;
            }
        }
        return -1;
    }

    /** The next complete payload with its headers, which the caller must release; or null. */
    @Nullable
    ByteBuf pollFrame() {
        int bytes = frameBytes();
        if (bytes < 0) {
            return null;
        }
        ByteBuf frame = pending.readRetainedSlice(bytes);
        readSequence =
                frame.getUnsignedByte(3) + (bytes - Wire.HEADER_BYTES) / (Wire.MAX_PART_BYTES + Wire.HEADER_BYTES) + 1;
        if (!pending.isReadable()) {
            release();
        }
        updateReading();
        return frame;
    }

    static byte[] payloadOf(ByteBuf frame) {
        int stride = Wire.MAX_PART_BYTES + Wire.HEADER_BYTES;
        int parts = (frame.readableBytes() - Wire.HEADER_BYTES) / stride + 1;
        byte[] payload = new byte[frame.readableBytes() - parts * Wire.HEADER_BYTES];
        for (int part = 0; part < parts; part++) {
            int start = part * Wire.MAX_PART_BYTES;
            frame.getBytes(
                    part * stride + Wire.HEADER_BYTES,
                    payload,
                    start,
                    Math.min(Wire.MAX_PART_BYTES, payload.length - start));
        }
        return payload;
    }

    /** Writes bytes that have their headers, and releases them. */
    @SuppressWarnings("FutureReturnValueIgnored")
    void write(ByteBuf frames) {
        channel.writeAndFlush(frames, channel.voidPromise());
    }

    void write(int firstSequence, byte[] payload) {
        ByteBuf frames = channel.alloc().buffer(payload.length + Wire.HEADER_BYTES);
        Wire.frame(frames, firstSequence, payload);
        write(frames);
    }

    private void serveWaiter() {
        if (waiter == null) {
            return;
        }
        List<byte[]> payloads = new ArrayList<>();
        for (ByteBuf frame = pollFrame(); frame != null; frame = payloads.size() < waiterLimit ? pollFrame() : null) {
            payloads.add(payloadOf(frame));
            frame.release();
        }
        if (!payloads.isEmpty() || !channel.isActive()) {
            waiter.complete(payloads);
            waiter = null;
        }
    }

    /** Blocks for one payload, and numbers what is sent next as its answer. */
    byte[] receive() {
        byte[] payload = receive(1);
        answer();
        return payload;
    }

    /** Blocks for the next payload of a response, fetching many at a time from the event loop. */
    byte[] receiveOfMany() {
        return receive(Integer.MAX_VALUE);
    }

    private byte[] receive(int limit) {
        if (received.isEmpty()) {
            CompletableFuture<List<byte[]>> payloads = new CompletableFuture<>();
            channel.eventLoop().execute(() -> {
                waiter = payloads;
                waiterLimit = limit;
                try {
                    serveWaiter();
                } catch (ConnectionLost e) {
                    payloads.complete(List.of());
                }
            });
            received.addAll(payloads.join());
        }
        if (received.isEmpty()) {
            throw new ConnectionLost("closed");
        }
        return received.remove();
    }

    /** Numbers what is sent next as the answer to what was last read. */
    void answer() {
        sequence = readSequence;
    }

    /** Starts a new command. */
    void command(byte[] payload) {
        sequence = 0;
        send(payload);
    }

    /** Queues a payload. Blocks while the peer is slow to read. */
    void send(byte[] payload) {
        if (outgoing.capacity() == 0) {
            outgoing = Unpooled.buffer(Math.max(512, payload.length + Wire.HEADER_BYTES));
        }
        sequence = Wire.frame(outgoing, sequence, payload);
        if (outgoing.readableBytes() >= WRITE_BYTES) {
            flush();
        }
    }

    void flush() {
        if (lastWrite != null
                && !channel.eventLoop().inEventLoop()
                && !(lastWrite.awaitUninterruptibly(WRITE_TIMEOUT.toMillis()) && lastWrite.isSuccess())) {
            throw new ConnectionLost("cannot write");
        }
        lastWrite = channel.writeAndFlush(outgoing);
        outgoing = Unpooled.EMPTY_BUFFER;
    }

    /** Sends a payload at once. */
    void say(byte[] payload) {
        send(payload);
        flush();
    }

    /** Blocks for the handshake, whose first bytes may have arrived already. */
    void startTls(SslHandler tls) throws ExecutionException {
        channel.eventLoop().execute(() -> {
            ByteBuf early = pending;
            pending = Unpooled.EMPTY_BUFFER;
            channel.pipeline().addFirst(tls).fireChannelRead(early).fireChannelReadComplete();
        });
        if (!tls.handshakeFuture().awaitUninterruptibly().isSuccess()) {
            throw new ExecutionException(tls.handshakeFuture().cause());
        }
    }

    boolean hasTls() {
        return channel.pipeline().get(SslHandler.class) != null;
    }
}
