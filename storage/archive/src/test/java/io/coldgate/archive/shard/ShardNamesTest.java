package io.coldgate.archive.shard;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Random;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ShardNamesTest {
    @Test
    void aPatternChoosesWhatTheSameRegularExpressionWould() {
        Random random = new Random(1);
        BiFunction<String, Integer, String> word =
                (letters, most) -> random.ints(1 + random.nextInt(most), 0, letters.length())
                        .mapToObj(i -> letters.substring(i, i + 1))
                        .collect(joining());
        List<String> names =
                Stream.generate(() -> word.apply("ab.", 5)).distinct().limit(60).toList();
        for (int i = 0; i < 2000; i++) {
            String pattern = word.apply("ab.**", 6);
            List<String> expected = names.stream()
                    .filter(name -> name.matches(pattern.replace(".", "\\.").replace("*", ".*")))
                    .toList();
            if (expected.isEmpty()) {
                assertThatThrownBy(() -> ShardNames.choose(names, name -> name, List.of(pattern)))
                        .hasMessageContaining("and 52 more");
            } else {
                assertThat(ShardNames.choose(names, name -> name, List.of(pattern, pattern)))
                        .as(pattern)
                        .isEqualTo(expected);
            }
        }
    }
}
