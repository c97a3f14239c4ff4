package io.coldgate.sql.lexer;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.coldgate.core.mysql.ServerVersion;
import java.util.List;
import org.junit.jupiter.api.Test;

class RawSqlTest {
    private static final Dialect LATIN1 = new Dialect(new ServerVersion(false, 0), "latin1", false, true);
    private static final RawSql NAME = LATIN1.name("café%s");

    @Test
    void partsKeepTheirBytes() {
        RawSql sql = RawSql.format("SELECT %s LIMIT %s", RawSql.join(", ", List.of(NAME, NAME)), 1);
        assertThat(sql.bytes()).isEqualTo("SELECT `café%s`, `café%s` LIMIT 1".getBytes(ISO_8859_1));
        assertThat(LATIN1.decode(sql)).isEqualTo("SELECT `café%s`, `café%s` LIMIT 1");
    }

    @Test
    void textAboveAsciiNeedsADialect() {
        assertThatIllegalArgumentException().isThrownBy(() -> RawSql.of("é"));
        assertThatIllegalArgumentException().isThrownBy(() -> RawSql.format("é %s", 1));
        assertThatIllegalArgumentException().isThrownBy(() -> RawSql.format("%s", "é"));
        assertThatIllegalArgumentException().isThrownBy(() -> RawSql.joining(", ", "é", ""));
        assertThatIllegalArgumentException().isThrownBy(() -> NAME.concat("é"));
    }

    @Test
    void addingItToAStringIsNoticed() {
        assertThatIllegalArgumentException().isThrownBy(() -> RawSql.of("SELECT " + RawSql.of("1")));
    }
}
