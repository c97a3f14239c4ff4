package io.coldgate.gateway.protocol;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;

/**
 * The server's first packet.
 *
 * @param capabilitiesAt where the lower half of the capabilities is
 */
public record HandshakePacket(byte[] payload, long connectionId, int capabilities, int capabilitiesAt, byte[] nonce) {
    public static HandshakePacket read(byte[] payload) {
        ByteBuf in = Unpooled.wrappedBuffer(payload).skipBytes(1);
        WireFormat.readTerminated(in);
        long id = in.readUnsignedIntLE();
        byte[] nonce = new byte[20];
        in.readBytes(nonce, 0, 8).skipBytes(1);
        int at = in.readerIndex();
        in.getBytes(at + 18, nonce, 8, 12);
        return new HandshakePacket(
                payload, id, in.getUnsignedShortLE(at) | in.getUnsignedShortLE(at + 5) << 16, at, nonce);
    }

    public boolean offersTls() {
        return (capabilities & Capabilities.SSL) != 0;
    }

    /** The packet as the client gets it: the same id and nonce, without MariaDB's extensions. */
    public byte[] relayed(boolean tls) {
        byte[] copy = payload.clone();
        int offered = Capabilities.relayed(capabilities, tls);
        Unpooled.wrappedBuffer(copy)
                .setShortLE(capabilitiesAt, offered)
                .setShortLE(capabilitiesAt + 5, offered >>> 16)
                .setZero(capabilitiesAt + 14, 4);
        return copy;
    }
}
