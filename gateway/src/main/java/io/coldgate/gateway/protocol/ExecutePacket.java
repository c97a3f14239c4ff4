package io.coldgate.gateway.protocol;

import io.coldgate.plan.session.FieldType;
import io.coldgate.plan.session.Parameter;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A {@code COM_STMT_EXECUTE} packet of a statement with this many parameters. */
public record ExecutePacket(byte[] payload, int count) {
    private static final int BITMAP_AT = 10;
    private static final int UNSIGNED = 0x80;

    public static byte[] of(int statementId, List<Parameter> parameters) {
        return WireFormat.payload(out -> {
            out.writeBytes(WireFormat.command(CommandCode.EXECUTE, statementId))
                    .writeByte(0)
                    .writeIntLE(1);
            if (parameters.isEmpty()) {
                return;
            }
            BitSet nulls = new BitSet();
            IntStream.range(0, parameters.size())
                    .filter(i -> parameters.get(i).value() == null)
                    .forEach(nulls::set);
            out.writeBytes(Arrays.copyOf(nulls.toByteArray(), (parameters.size() + 7) / 8))
                    .writeByte(1);
            parameters.forEach(
                    parameter -> out.writeByte(parameter.type()).writeByte(parameter.unsigned() ? UNSIGNED : 0));
            for (Parameter parameter : parameters) {
                if (parameter.value() != null) {
                    ResultPackets.writeValue(out, parameter.type(), parameter.value());
                }
            }
        });
    }

    public boolean wantsCursor() {
        return (payload[5] & 1) != 0;
    }

    private int flagAt() {
        return BITMAP_AT + (count + 7) / 8;
    }

    /** Whether it reaches at least to the end of the types, if it says that it has them. */
    public boolean hasWholeHead() {
        return count == 0
                ? payload.length >= BITMAP_AT
                : payload.length > flagAt() && (payload[flagAt()] == 0 || types() != null);
    }

    /** Null if the client leaves them as they were at the last execution. */
    public byte @Nullable [] types() {
        return count > 0 && payload.length > flagAt() + 2 * count && payload[flagAt()] != 0
                ? Arrays.copyOfRange(payload, flagAt() + 1, flagAt() + 1 + 2 * count)
                : null;
    }

    /** This packet, which has no types, with types. */
    public byte[] withTypes(byte[] types) {
        return WireFormat.payload(out -> out.writeBytes(payload, 0, flagAt())
                .writeByte(1)
                .writeBytes(types)
                .writeBytes(payload, flagAt() + 1, payload.length - flagAt() - 1));
    }

    /**
     * The bound values.
     *
     * @param streamed the values that came beforehand as long data, by position */
    public List<Parameter> parameters(byte[] types, Map<Integer, ByteArrayOutputStream> streamed) {
        List<Parameter> parameters = new ArrayList<>();
        ByteBuf in = Unpooled.wrappedBuffer(payload)
                .skipBytes(count == 0 ? 0 : flagAt() + 1 + (types() == null ? 0 : types.length));
        for (int i = 0; i < count; i++) {
            boolean marked = (payload[BITMAP_AT + i / 8] >> i % 8 & 1) == 1;
            // Connector/J sends no types while every value that it has bound is NULL.
            boolean untyped = marked && types.length == 0;
            int type = untyped ? FieldType.NULL : types[2 * i] & 0xFF;
            ByteArrayOutputStream longData = streamed.get(i);
            boolean isNull = marked || type == FieldType.NULL;
            parameters.add(new Parameter(
                    type,
                    !untyped && (types[2 * i + 1] & UNSIGNED) != 0,
                    longData != null ? longData.toByteArray() : isNull ? null : ResultPackets.readValue(in, type)));
        }
        return parameters;
    }
}
