package io.coldgate.gateway.server;

import io.coldgate.core.error.StackTraces;
import io.coldgate.gateway.protocol.PacketDecoder;
import io.coldgate.gateway.protocol.PacketDecoder.Packet;
import io.coldgate.gateway.protocol.WireFormat;
import io.coldgate.sql.error.Refusal;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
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
 * One of a connection's two sockets, or legs. Its buffer belongs to the event loop. A worker that has borrowed the
 * connection uses the blocking methods, which go through the loop.
 */
final class PacketChannel extends ChannelInboundHandlerAdapter {
    /** Is told, on the event loop, what happens to a socket. */
    interface Listener {
        /** Returns true if it has taken the buffer, which then bypasses the leg's own. */
        boolean intercept(PacketChannel leg, ByteBuf bytes);

        /** Bytes have arrived, or the socket's writability has changed. */
        void changed();

        void closed();
    }

    private static final int MAX_LOGIN_BYTES = 128 << 10;
    private static final int BATCH_PACKETS = 2048;
    private static final int WRITE_BYTES = 64 << 10;
    private static final Duration WRITE_TIMEOUT = Duration.ofMinutes(10);

    private final Channel channel;
    private final Listener listener;
    private final PacketDecoder decoder;
    private final int backlogBytes;
    private @Nullable CompletableFuture<List<Packet>> waiter;
    private boolean loggingIn;
    private int readSequence;
    private boolean held;
    private boolean released;

    private final Deque<Packet> received = new ArrayDeque<>();
    private ByteBuf outgoing = Unpooled.EMPTY_BUFFER;
    private @Nullable ChannelFuture lastWrite;
    private int sequence;

    /** @param backlogBytes reading stops when this much is waiting and nobody is asking for it */
    PacketChannel(Channel channel, Listener listener, PacketDecoder decoder, int backlogBytes) {
        this.channel = channel;
        this.listener = listener;
        this.decoder = decoder;
        this.backlogBytes = backlogBytes;
        channel.pipeline().addLast(this);
    }

    Channel channel() {
        return channel;
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        if (released) {
            ((ByteBuf) message).release();
        } else if (!listener.intercept(this, (ByteBuf) message)) {
            decoder.add(channel.alloc(), (ByteBuf) message);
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
                || cause instanceof ConnectionLostException)) {
            LoggerFactory.getLogger(PacketChannel.class)
                    .error("closing a connection after an internal error", StackTraces.withoutMessages(cause));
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
        released = true;
        decoder.takeRest().release();
    }

    /** Stops reading while the other socket cannot keep up, or starts again. */
    void pauseReading(boolean hold) {
        held = hold;
        updateReading();
    }

    private void updateReading() {
        channel.config().setAutoRead(!held && !decoder.hasBacklog(backlogBytes));
    }

    /** The next complete packet, or null. */
    @Nullable
    Packet poll() {
        Packet packet = decoder.poll();
        if (packet != null) {
            readSequence = packet.next();
        }
        updateReading();
        return packet;
    }

    /** Releases the memory of the packets that were polled, which must no longer be in use. */
    void releasePolled() {
        decoder.releasePolled();
    }

    /** Writes bytes that have their headers, and releases them. */
    @SuppressWarnings("FutureReturnValueIgnored")
    void write(ByteBuf frames) {
        channel.writeAndFlush(frames, channel.voidPromise());
    }

    void write(int firstSequence, byte[] payload) {
        ByteBuf frames = channel.alloc().buffer(framedBytes(payload));
        WireFormat.frame(frames, firstSequence, payload);
        write(frames);
    }

    private static int framedBytes(byte[] payload) {
        return payload.length + (payload.length / WireFormat.MAX_PART_BYTES + 1) * WireFormat.HEADER_BYTES;
    }

    private void serveWaiter() {
        if (waiter == null) {
            return;
        }
        decoder.releasePolled();
        List<Packet> packets = new ArrayList<>();
        if (loggingIn && decoder.announcedBytes() > MAX_LOGIN_BYTES) {
            // Whatever sent this does not speak the protocol, and may never send the rest.
            readSequence = 2;
            packets.add(new Packet(new byte[0], 1, readSequence, Refusal.LOGIN_SIZE.of(MAX_LOGIN_BYTES)));
        } else {
            for (Packet packet = poll();
                    packet != null;
                    packet = loggingIn || packets.size() == BATCH_PACKETS ? null : poll()) {
                packets.add(packet);
            }
        }
        if (!packets.isEmpty() || !channel.isActive()) {
            waiter.complete(packets);
            waiter = null;
        }
    }

    /** Blocks for one payload of a login, and numbers what is sent next as its answer. */
    byte[] receive() {
        Packet packet = receive(true);
        answer();
        if (packet.refusal() != null) {
            throw packet.refusal();
        }
        return packet.payload();
    }

    /** Blocks for the next packet of a response, fetching many at a time from the event loop. */
    Packet receiveBuffered() {
        return receive(false);
    }

    private Packet receive(boolean ofLogin) {
        if (received.isEmpty()) {
            CompletableFuture<List<Packet>> packets = new CompletableFuture<>();
            channel.eventLoop().execute(() -> {
                waiter = packets;
                loggingIn = ofLogin;
                serveWaiter();
            });
            received.addAll(packets.join());
        }
        if (received.isEmpty()) {
            throw new ConnectionLostException("closed");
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
            outgoing = Unpooled.buffer(Math.max(512, framedBytes(payload)));
        }
        sequence = WireFormat.frame(outgoing, sequence, payload);
        if (outgoing.readableBytes() >= WRITE_BYTES) {
            flush();
        }
    }

    void flush() {
        if (lastWrite != null
                && !channel.eventLoop().inEventLoop()
                && !(lastWrite.awaitUninterruptibly(WRITE_TIMEOUT.toMillis()) && lastWrite.isSuccess())) {
            throw new ConnectionLostException("cannot write");
        }
        lastWrite = channel.writeAndFlush(outgoing);
        outgoing = Unpooled.EMPTY_BUFFER;
    }

    /** Sends a payload at once. */
    void sendNow(byte[] payload) {
        send(payload);
        flush();
    }

    /** Blocks for the handshake, whose first bytes may have arrived already. */
    void startTls(SslHandler tls) throws ExecutionException {
        channel.eventLoop().execute(() -> {
            ByteBuf early = decoder.takeRest();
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
