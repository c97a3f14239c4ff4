package io.coldgate.gateway.protocol;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A client's answer to the greeting, or its {@code COM_CHANGE_USER}.
 *
 * @param schema one char for each byte; null for none
 */
public record LoginRequest(
        byte[] payload,
        int capabilities,
        String user,
        @Nullable String schema,
        String plugin) {
    /** The fixed part. Sent alone, it asks for TLS. */
    private static final int FIXED_BYTES = 32;

    public static boolean asksForTls(byte[] payload) {
        return payload.length == FIXED_BYTES && (Unpooled.wrappedBuffer(payload).getIntLE(0) & Capabilities.SSL) != 0;
    }

    public static LoginRequest read(byte[] payload) {
        ByteBuf in = Unpooled.wrappedBuffer(payload);
        int capabilities = in.getIntLE(0);
        String user = WireFormat.readTerminated(in.skipBytes(FIXED_BYTES));
        WireFormat.readBytes(
                in,
                (capabilities & Capabilities.LONG_AUTH_DATA) != 0 ? WireFormat.readLength(in) : in.readUnsignedByte());
        String schema = (capabilities & Capabilities.CONNECT_WITH_DB) != 0 ? WireFormat.readTerminated(in) : "";
        return new LoginRequest(
                payload,
                capabilities,
                user,
                schema.isEmpty() ? null : schema,
                (capabilities & Capabilities.PLUGIN_AUTH) != 0 ? WireFormat.readTerminated(in) : "");
    }

    public static LoginRequest readChangeUser(byte[] payload, int capabilities) {
        ByteBuf in = Unpooled.wrappedBuffer(payload).skipBytes(1);
        String user = WireFormat.readTerminated(in);
        String schema = WireFormat.readTerminated(in.skipBytes(in.readUnsignedByte()));
        return new LoginRequest(
                payload,
                capabilities,
                user,
                schema.isEmpty() ? null : schema,
                in.isReadable(3) ? WireFormat.readTerminated(in.skipBytes(2)) : "");
    }

    /** The packet as the server gets it. */
    public byte[] relayed(boolean tls) {
        byte[] copy = payload.clone();
        Unpooled.wrappedBuffer(copy)
                .setIntLE(0, Capabilities.relayed(capabilities, tls))
                .setZero(FIXED_BYTES - 4, 4);
        return copy;
    }

    public byte[] tlsRequest() {
        return Arrays.copyOf(relayed(true), FIXED_BYTES);
    }
}
