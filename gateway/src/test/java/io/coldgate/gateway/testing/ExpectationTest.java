package io.coldgate.gateway.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ExpectationTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            DO 1                           | 0    | true
            DO 1                           | 1064 | false
            DO 1 -- error 1062             | 1062 | true
            DO 1 -- error 1062             | 1064 | false
            DO 1 -- error 1062             | 0    | false
            DO 1 -- error 1064 on MariaDB  | 1064 | true
            DO 1 -- may fail               | 0    | true
            DO 1 -- may fail               | 1062 | true
            DO 1 -- may fail               | 1064 | false
            DO 1 -- may fail               | 1146 | false
            DO 1 -- error 1054 -- may fail | 1054 | true
            DO 1 -- error 1062 -- may fail | 0    | true
            """)
    void onlyAStatedOutcomeIsAccepted(String line, int error, boolean accepted) {
        Expectation expected = Expectation.of(line);
        assertThat(expected.sql()).isEqualTo("DO 1");
        assertThat(expected.violation(new Answer(error, "", List.of(), List.of()))
                        .isEmpty())
                .isEqualTo(accepted);
    }
}
