package io.coldgate.jobs.shuffle;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.coldgate.core.value.ValueOrder;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The sort, against Java's own on the same values. */
class LocalShuffleTest {
    private static final Comparator<Object[]> EXPECTED = Comparator.<Object[], Object>comparing(
                    row -> row[0], Comparator.nullsFirst(ValueOrder.Natural.BYTES))
            .thenComparing(row -> row[1], ValueOrder.Natural.SIGNED)
            .thenComparing(row -> row[2], ValueOrder.Natural.UNSIGNED)
            .thenComparing(row -> row[3], ValueOrder.Natural.WIDE_DECIMAL);
    private static final List<ValueOrder> ORDERS = List.of(
            ValueOrder.Natural.BYTES,
            ValueOrder.Natural.SIGNED,
            ValueOrder.Natural.UNSIGNED,
            ValueOrder.Natural.WIDE_DECIMAL);

    /** Each input is the seed of some rows. */
    private static class Sorting implements ShuffleStage {
        final Map<byte[], List<Object[]>> parts =
                new java.util.concurrent.ConcurrentSkipListMap<>(Arrays::compareUnsigned);

        @Override
        public List<byte[]> boundaries(List<String> inputs, int mostParts) {
            return List.of(new byte[] {1}, new byte[] {1, 1}, new byte[] {1, 1}, new byte[] {2});
        }

        @Override
        public void read(String input, Consumer<SortRecord> records, Consumer<String> results) {
            SortRecord record = new SortRecord();
            for (Object[] row : rows(input)) {
                record.clear();
                IntStream.range(0, ORDERS.size()).forEach(i -> record.putOrdered(ORDERS.get(i), row[i]));
                record.endKey();
                Stream.of(row).forEach(record::putValue);
                records.accept(record);
            }
            results.accept(input);
        }

        @Override
        public Reducer reducer(Consumer<String> results) {
            List<Object[]> rows = new ArrayList<>();
            return new Reducer() {
                @Override
                public void accept(SortRecord record) {
                    if (rows.isEmpty()) {
                        parts.put(record.key(), rows);
                    }
                    ByteBuffer value = record.value();
                    rows.add(IntStream.rangeClosed(0, ORDERS.size())
                            .mapToObj(i -> SortRecord.getValue(value))
                            .toArray());
                }

                @Override
                public void finish() {
                    results.accept("end");
                }
            };
        }
    }

    /** Keys that share long starts, end in zeros and repeat; and now and then a value larger than any buffer. */
    private static List<Object[]> rows(String seed) {
        Random random = new Random(Long.parseLong(seed));
        long[] numbers = {Long.MIN_VALUE, -1, 0, 1, 256, Long.MAX_VALUE};
        byte[] letters = {0, 0, 1, -1};
        return Stream.generate(() -> {
                    byte[] text = new byte[random.nextInt(20)];
                    for (int i = random.nextBoolean() ? 0 : 7; i < text.length; i++) {
                        text[i] = letters[random.nextInt(letters.length)];
                    }
                    byte[] filler = new byte
                            [text.length == 19 && text[18] == 1 && text[17] == 1 && text[16] == 1
                                    ? 300_000
                                    : text.length];
                    Arrays.fill(filler, (byte) text.length);
                    boolean missing = random.nextInt(30) == 0;
                    return new Object[] {
                        missing ? null : text,
                        numbers[random.nextInt(numbers.length)],
                        numbers[random.nextInt(numbers.length)],
                        new byte[] {letters[random.nextInt(letters.length)], letters[random.nextInt(letters.length)]},
                        missing ? null : filler
                    };
                })
                .limit(500)
                .toList();
    }

    @ParameterizedTest
    @CsvSource({"1, 10000000, 256", "3, 20000, 256", "2, 3000, 3"})
    void recordsComeOutInOrderHoweverOftenTheyAreSpilledAndMerged(int workers, int bufferBytes, int fanIn) {
        List<String> inputs = IntStream.range(0, 20).mapToObj(Integer::toString).toList();
        Sorting stage = new Sorting();
        List<String> results = new ArrayList<>();
        new LocalShuffle(workers, bufferBytes, fanIn).run(stage, inputs, results::add);

        Object[] expected = inputs.stream()
                .flatMap(input -> rows(input).stream())
                .sorted(EXPECTED)
                .toArray();
        assertThat(Arrays.deepEquals(
                        stage.parts.values().stream().flatMap(List::stream).toArray(), expected))
                .isTrue();
        assertThat(stage.parts).hasSize(3);
        assertThat(results).containsAll(inputs).hasSize(inputs.size() + 5);
    }

    @Test
    void aWorkersFailureIsThrownAndNothingIsReduced() {
        Sorting stage = new Sorting();
        assertThatThrownBy(
                        () -> new LocalShuffle(2, 3000, 3).run(stage, List.of("1", "2", "no seed", "3"), result -> {}))
                .isInstanceOf(NumberFormatException.class);
        assertThat(stage.parts).isEmpty();
    }
}
