package io.coldgate.gateway.protocol;

import io.coldgate.execution.session.MemoryReservation;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.error.SqlError;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.ByteToMessageDecoder;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Joins a socket's bytes into payloads. A large payload counts against the shared memory as it arrives. One that is too
 * large, or for which there is no memory, is read to its end and dropped, so that its sender can be answered and the
 * connection stays in step.
 */
public final class PacketDecoder {
    /**
     * One payload.
     *
     * @param payload only its start, if it was dropped
     * @param sequence of its first part
     * @param next the sequence number that follows its last part
     * @param refusal why it was dropped, if it was
     */
    public record Packet(
            byte[] payload,
            int sequence,
            int next,
            @Nullable SqlError refusal) {}

    /** A packet up to this size is always accepted, and does not count against the shared memory. */
    public static final int FREE_BYTES = 64 << 10;

    /** How much of a dropped packet is kept. */
    public static final int HEAD_BYTES = 16 << 10;

    /** How many times a payload may be in memory: as bytes, as text, and as its longest token. */
    private static final long COPIES = 3;

    private final IntSupplier maxPayloadBytes;
    private final MemoryReservation.Hold heap;
    private ByteBuf pending = Unpooled.EMPTY_BUFFER;
    private long takenBytes;
    private long arrivedBytes;

    private @Nullable Packet dropped;
    private int unskippedBytes;
    private boolean morePartsToSkip;

    public PacketDecoder(IntSupplier maxPayloadBytes, MemoryReservation.Hold heap) {
        this.maxPayloadBytes = maxPayloadBytes;
        this.heap = heap;
    }

    /** Takes ownership of the buffer. */
    public void add(ByteBufAllocator allocator, ByteBuf bytes) {
        pending = ByteToMessageDecoder.MERGE_CUMULATOR.cumulate(allocator, pending.discardSomeReadBytes(), bytes);
        examine();
    }

    /** Whether at least this many bytes are waiting, and they start with a whole packet. */
    public boolean hasBacklog(int bytes) {
        return pending.readableBytes() >= bytes && (dropped != null || isComplete(announcedBytes()));
    }

    /** The size of the first payload, as far as its headers have come. */
    public long announcedBytes() {
        long bytes = 0;
        for (long at = 0;
                at + WireFormat.HEADER_BYTES <= pending.readableBytes();
                at += WireFormat.HEADER_BYTES + WireFormat.MAX_PART_BYTES) {
            int length = pending.getUnsignedMediumLE(pending.readerIndex() + (int) at);
            bytes += length;
            if (length < WireFormat.MAX_PART_BYTES) {
                break;
            }
        }
        return bytes;
    }

    private boolean isComplete(long payloadBytes) {
        return pending.readableBytes()
                >= payloadBytes + (payloadBytes / WireFormat.MAX_PART_BYTES + 1) * WireFormat.HEADER_BYTES;
    }

    private void examine() {
        if (dropped == null && pending.readableBytes() > FREE_BYTES) {
            long announced = announcedBytes();
            try {
                if (announced > maxPayloadBytes.getAsInt()) {
                    throw Refusal.PACKET_SIZE.of(maxPayloadBytes.getAsInt());
                }
                hold(takenBytes, announced > FREE_BYTES ? Math.min(announced, pending.readableBytes()) : 0);
            } catch (SqlError refusal) {
                int at = pending.readerIndex();
                byte[] head = ByteBufUtil.getBytes(pending, at + WireFormat.HEADER_BYTES, HEAD_BYTES);
                dropped = new Packet(head, pending.getUnsignedByte(at + 3), 0, refusal);
                morePartsToSkip = true;
                hold(takenBytes, 0);
            }
        }
        if (dropped != null) {
            dropped = skip(dropped);
            freeIfEmpty();
        }
    }

    private Packet skip(Packet packet) {
        int next = packet.next();
        while (true) {
            int count = Math.min(unskippedBytes, pending.readableBytes());
            pending.skipBytes(count);
            unskippedBytes -= count;
            if (unskippedBytes > 0 || !morePartsToSkip || !pending.isReadable(WireFormat.HEADER_BYTES)) {
                return new Packet(packet.payload(), packet.sequence(), next, packet.refusal());
            }
            unskippedBytes = pending.readUnsignedMediumLE();
            morePartsToSkip = unskippedBytes == WireFormat.MAX_PART_BYTES;
            next = pending.readUnsignedByte() + 1;
        }
    }

    private void hold(long taken, long arrived) {
        heap.set(COPIES * (taken + arrived));
        takenBytes = taken;
        arrivedBytes = arrived;
    }

    /**
     * The next packet, or null while it is incomplete. A large one counts against memory until {@link #releasePolled}.
     */
    public @Nullable Packet poll() {
        examine();
        if (dropped != null) {
            Packet packet = unskippedBytes > 0 || morePartsToSkip ? null : dropped;
            dropped = packet == null ? dropped : null;
            return packet;
        }
        long bytes = announcedBytes();
        if (!isComplete(bytes)) {
            return null;
        }
        byte[] payload = new byte[(int) bytes];
        int sequence = pending.getUnsignedByte(pending.readerIndex() + 3);
        int next = 0;
        for (int start = 0, length = WireFormat.MAX_PART_BYTES; length == WireFormat.MAX_PART_BYTES; start += length) {
            length = pending.readUnsignedMediumLE();
            next = pending.readUnsignedByte() + 1;
            pending.readBytes(payload, start, length);
        }
        if (bytes > FREE_BYTES) {
            hold(takenBytes + bytes, 0);
            if (pending.isReadable()) {
                ByteBuf large = pending;
                pending = large.alloc().buffer(large.readableBytes()).writeBytes(large);
                large.release();
            }
        }
        freeIfEmpty();
        return new Packet(payload, sequence, next, null);
    }

    /** Releases the memory of the packets that were polled, which must no longer be in use. */
    public void releasePolled() {
        if (takenBytes > 0) {
            hold(0, arrivedBytes);
        }
    }

    private void freeIfEmpty() {
        if (!pending.isReadable()) {
            takeRest().release();
        }
    }

    /** Hands over the bytes that have not been decoded, for the caller to release. */
    public ByteBuf takeRest() {
        ByteBuf rest = pending;
        pending = Unpooled.EMPTY_BUFFER;
        return rest;
    }
}
