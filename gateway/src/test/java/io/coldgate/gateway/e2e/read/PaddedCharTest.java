package io.coldgate.gateway.e2e.read;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Pair;
import org.junit.jupiter.api.Test;

/** What a CHAR equals depends on the sql_mode, which the gateway does not know just after a SET. */
class PaddedCharTest {
    @Test
    void aHexLiteralFindsAnArchivedRowByItsPadding() {
        try (Installation app = new Installation("padded").load("""
                CREATE TABLE t (id INT PRIMARY KEY, c CHAR(6) COLLATE utf8mb4_nopad_bin UNIQUE);
                INSERT INTO t VALUES (1, 'abc'), (2, 'b');
                """)) {
            app.configure("tables: {padded.t: {archive_when: id = 1}}").purge();
            try (Pair pair = app.pair("")) {
                pair.assertSame("SELECT id FROM t WHERE c = x'7a'\nSELECT id FROM t WHERE c = x'7a'");
                pair.assertSame("SET sql_mode = 'PAD_CHAR_TO_FULL_LENGTH'");
                assertThat(pair.gateway().value("SELECT id FROM t WHERE c = x'616263202020'"))
                        .isEqualTo("1");
            }
        }
    }
}
