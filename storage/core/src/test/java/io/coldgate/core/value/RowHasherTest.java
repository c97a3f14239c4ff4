package io.coldgate.core.value;

import static org.assertj.core.api.Assertions.assertThat;

import com.dynatrace.hash4j.hashing.Hashing;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** The hash against the layout that the storage format describes, written out the slow way. */
class RowHasherTest {
    @Test
    void itIsTheHashOfTheDocumentedBytes() {
        Random random = new Random(2);
        ColumnType decimal = ColumnType.of("decimal(18,4)");
        RowHasher hasher = new RowHasher(List.of(
                ColumnType.of("blob"), decimal, ColumnType.of("blob"), ColumnType.of("blob"), ColumnType.of("int")));
        for (int round = 0; round < 3000; round++) {
            long unscaled = (random.nextLong() >> (14 + random.nextInt(50))) * (round % 3 == 0 ? 1000 : 1);
            BigDecimal number = BigDecimal.valueOf(unscaled, 4).stripTrailingZeros();
            byte[] digits = number.unscaledValue().toByteArray();
            byte[] text = new byte
                    [round % 2 == 0
                            ? random.nextInt(40)
                            : round % 5 == 0 ? 4000 + random.nextInt(120) : random.nextInt(9000)];
            random.nextBytes(text);
            ByteBuffer bytes = ByteBuffer.allocate(30_000).order(ByteOrder.LITTLE_ENDIAN);
            bytes.put((byte) 's').putInt(text.length).put(text);
            bytes.put((byte) 'n').putInt(number.scale()).putInt(digits.length).put(digits);
            bytes.put((byte) 's').putInt(text.length).put(text);
            bytes.put((byte) 's').putInt(text.length).put(text).put((byte) '0');

            assertThat(hasher.hash(new Object[] {text, unscaled, text, text, null}))
                    .isEqualTo(Hashing.xxh3_64().hashBytesToLong(bytes.array(), 0, bytes.position()));
        }
    }
}
