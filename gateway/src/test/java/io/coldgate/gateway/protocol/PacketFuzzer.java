package io.coldgate.gateway.protocol;

import static java.util.Objects.requireNonNullElse;

import com.code_intelligence.jazzer.api.FuzzedDataProvider;
import io.coldgate.execution.session.MemoryPool;
import io.coldgate.execution.session.MemoryReservation;
import io.coldgate.gateway.protocol.PacketDecoder.Packet;
import io.coldgate.plan.session.Parameter;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.Unpooled;
import io.netty.buffer.UnpooledByteBufAllocator;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntSupplier;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Jazzer's target for all that reads a client's bytes, and for the tracker of the server's. */
public final class PacketFuzzer {
    private static final ByteBufAllocator HEAP = new UnpooledByteBufAllocator(false, true);

    private PacketFuzzer() {}

    public static void fuzzerTestOneInput(FuzzedDataProvider data) {
        switch (data.consumeInt(0, 4)) {
            case 0 -> {
                List<Integer> sizes = IntStream.range(0, data.consumeInt(1, 4))
                        .mapToObj(i -> data.consumeInt(0, data.consumeBoolean() ? 150_000 : 10))
                        .toList();
                checkRoundTrip(
                        sizes,
                        data.consumeInt(PacketDecoder.FREE_BYTES, 200_000),
                        data.consumeInt(0, 1 << 20),
                        () -> data.remainingBytes() == 0 ? 50_000 : data.consumeInt(1, 70_000));
            }
            case 1 -> anyBytes(data.consumeInt(1, 20), data.consumeRemainingAsBytes());
            case 2 -> login(data.consumeRemainingAsBytes());
            case 3 -> execute(data.consumeInt(0, 9), data.consumeRemainingAsBytes());
            default -> response(data.consumeInt(0, 31), data.consumeInt(1, 20), data.consumeRemainingAsBytes());
        }
    }

    /** However the bytes are cut, each payload comes out whole or is refused, in order, and all memory is given back. */
    static void checkRoundTrip(List<Integer> sizes, int maxPayloadBytes, long memoryBytes, IntSupplier cuts) {
        MemoryPool memory = new MemoryPool(() -> memoryBytes);
        PacketDecoder decoder = new PacketDecoder(
                () -> maxPayloadBytes, new MemoryReservation(memory, MemoryReservation.Limits.NONE).hold());
        ByteBuf stream =
                Unpooled.buffer(sizes.stream().mapToInt(size -> size + 16).sum());
        Deque<Packet> sent = new ArrayDeque<>();
        for (int size : sizes) {
            byte[] payload = new byte[size];
            for (int i = 0; i < size; i += 1 + i / 64) {
                payload[i] = (byte) (i + size);
            }
            sent.add(new Packet(payload, sent.size(), WireFormat.frame(stream, sent.size(), payload), null));
        }
        while (stream.isReadable()) {
            int length = Math.min(cuts.getAsInt(), stream.readableBytes());
            decoder.add(HEAP, HEAP.buffer(length).writeBytes(stream, length));
            for (Packet packet = decoder.poll(); packet != null; packet = decoder.poll()) {
                Packet expected = sent.remove();
                int size = expected.payload().length;
                boolean dropped = packet.refusal() != null;
                require(packet.sequence() == expected.sequence() && packet.next() == expected.next());
                require(Arrays.equals(
                        packet.payload(),
                        Arrays.copyOf(expected.payload(), dropped ? PacketDecoder.HEAD_BYTES : size)));
                require(
                        dropped
                                ? size > maxPayloadBytes || (size > PacketDecoder.FREE_BYTES && 4L * size > memoryBytes)
                                : size <= maxPayloadBytes);
                require(memory.reservedBytes() <= memoryBytes);
                decoder.releasePolled();
            }
        }
        require(sent.isEmpty()
                && memory.reservedBytes() == 0
                && !decoder.takeRest().isReadable());
    }

    /** What is decoded and what is left add up to the input. */
    private static void anyBytes(int cut, byte[] bytes) {
        PacketDecoder decoder =
                new PacketDecoder(() -> 1 << 20, MemoryReservation.unlimited().hold());
        ByteBuf again = Unpooled.buffer();
        for (int at = 0; at < bytes.length; at += cut) {
            decoder.add(HEAP, HEAP.buffer().writeBytes(bytes, at, Math.min(cut, bytes.length - at)));
            for (Packet packet = decoder.poll(); packet != null; packet = decoder.poll()) {
                WireFormat.frame(again, packet.sequence(), packet.payload());
            }
        }
        require(again.writeBytes(decoder.takeRest()).equals(Unpooled.wrappedBuffer(bytes)));
    }

    private static void login(byte[] payload) {
        LoginRequest.asksForTls(payload);
        unlessMalformed(() -> LoginRequest.readChangeUser(payload, 0));
        unlessMalformed(() -> LoginRequest.read(payload))
                .ifPresent(request ->
                        require(LoginRequest.read(request.relayed(true)).user().equals(request.user())));
    }

    private static void execute(int count, byte[] payload) {
        ExecutePacket execute = new ExecutePacket(payload, count);
        if (!execute.hasWholeHead()) {
            return;
        }
        execute.wantsCursor();
        byte[] types = requireNonNullElse(execute.types(), new byte[2 * count]);
        if (count > 0 && execute.types() == null) {
            require(Arrays.equals(new ExecutePacket(execute.withTypes(types), count).types(), types));
        }
        unlessMalformed(() -> execute.parameters(types, Map.of())).ifPresent(parameters -> {
            List<Parameter> again =
                    new ExecutePacket(ExecutePacket.of(1, parameters), count).parameters(types, Map.of());
            require(IntStream.range(0, count)
                    .allMatch(i -> Arrays.equals(
                            again.get(i).value(), parameters.get(i).value())));
        });
    }

    /** Where a response ends does not depend on how it is cut. */
    private static void response(int command, int cut, byte[] bytes) {
        ResponseTracker whole = new ResponseTracker();
        ResponseTracker pieces = new ResponseTracker();
        whole.begin(command);
        pieces.begin(command);
        boolean complete = false;
        for (int at = 0; at < bytes.length; at += cut) {
            complete = pieces.feed(Unpooled.wrappedBuffer(bytes, at, Math.min(cut, bytes.length - at)));
        }
        require(whole.feed(Unpooled.wrappedBuffer(bytes)) == complete && whole.status() == pieces.status());
    }

    /** The gateway answers this one exception with the server's own error. */
    private static <T> Optional<T> unlessMalformed(Supplier<T> reader) {
        try {
            return Optional.of(reader.get());
        } catch (IndexOutOfBoundsException e) {
            return Optional.empty();
        }
    }

    private static void require(boolean condition) {
        if (!condition) {
            throw new AssertionError();
        }
    }
}
