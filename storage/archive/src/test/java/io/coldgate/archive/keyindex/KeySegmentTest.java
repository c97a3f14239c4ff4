package io.coldgate.archive.keyindex;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class KeySegmentTest {
    @ParameterizedTest
    @CsvSource({"1, 1, 1", "3, 700, 700", "15, 60000, 60000", "256, 40000, 40000", "9, 90000, 20", "64, 5000, 300"})
    void everyKeyIsFoundInItsFilesAndFewOthersAre(int files, int rows, int distinct) {
        Random random = new Random(rows);
        KeySegment segment = new KeySegment(
                1,
                List.of(),
                List.of(),
                rows,
                LongStream.range(100, 100 + files).toArray());
        long[] keys = LongStream.concat(LongStream.of(-1, 0, Long.MIN_VALUE), random.longs())
                .limit(distinct)
                .toArray();
        Map<Long, Set<Long>> holders = new HashMap<>();
        long[] entries = new long[rows];
        for (int i = 0; i < rows; i++) {
            int file = random.nextInt(files);
            entries[i] = segment.entry(keys[i % distinct], file);
            holders.computeIfAbsent(keys[i % distinct], unused -> new HashSet<>())
                    .add(100L + file);
        }
        List<byte[]> buckets = new ArrayList<>();
        segment.encode(entries, rows, bucket -> buckets.add(KeySegment.padded(bucket)));

        holders.forEach((key, expected) -> {
            Set<Long> found = new HashSet<>();
            segment.find(buckets.get(segment.bucketOf(key)), key, found::add);
            assertThat(found.containsAll(expected)).as("key " + key).isTrue();
        });
        Set<Long> mistaken = new HashSet<>();
        random.longs(10_000)
                .forEach(key -> segment.find(buckets.get(segment.bucketOf(key)), key, file -> mistaken.add(key)));
        assertThat(mistaken.size()).isLessThan(130);
    }
}
