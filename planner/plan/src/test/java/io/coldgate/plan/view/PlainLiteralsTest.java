package io.coldgate.plan.view;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PlainLiteralsTest {
    @ParameterizedTest
    @ValueSource(strings = {"0", "-12.50", "1E+30", "x''", "x'00ff'", "''", "'it''s'", "'a\\\\'", "'\\0'", "'\u65e5'"})
    void aValueIsOneLiteral(String text) {
        assertThat(PlainLiterals.isOne(text)).isTrue();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "", "a", "NULL", "1 OR 1", "1;", "1 -- ", "1/*!*/", "+1", "(1)", "'", "'a", "'a\\'", "'a' 'b'", "x'g'",
                "x'", "-'a'"
            })
    void anythingElseIsNot(String text) {
        assertThat(PlainLiterals.isOne(text)).isFalse();
    }
}
