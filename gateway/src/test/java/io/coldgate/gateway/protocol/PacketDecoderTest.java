package io.coldgate.gateway.protocol;

import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class PacketDecoderTest {
    @Test
    void payloadsAroundTheSizeOfAPartAreJoinedOrDroppedWhole() {
        int part = WireFormat.MAX_PART_BYTES;
        Random random = new Random(1);
        List<Integer> sizes = List.of(part - 1, 0, part, 5, part + 1, 1, 2 * part, 7);
        PacketFuzzer.checkRoundTrip(sizes, part + 1, Long.MAX_VALUE, () -> 1 + random.nextInt(8 << 20));
        PacketFuzzer.checkRoundTrip(sizes, 2 * part, 1 << 20, () -> part + 5);
    }
}
