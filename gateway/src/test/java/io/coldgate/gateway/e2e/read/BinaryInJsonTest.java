package io.coldgate.gateway.e2e.read;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Pair;
import io.coldgate.gateway.testing.Servers;
import java.util.List;
import org.junit.jupiter.api.Test;

/** MySQL writes the type of a binary string into a JSON document, so the type must be the column's own. */
class BinaryInJsonTest {
    @Test
    void aBinaryColumnKeepsItsTypeTagOrIsRefused() {
        try (Installation app = new Installation("tagged")) {
            app.load("""
                    CREATE TABLE t (id INT PRIMARY KEY, short VARBINARY(9), wide VARBINARY(40000), fixed BINARY(2), body BLOB, flag BIT(1), mask BIT(12));
                    INSERT INTO t VALUES (1, 'a', 'b', 'cd', 'e', 1, 0x141), (2, NULL, NULL, NULL, NULL, NULL, NULL), (3, 'f', 'g', 'hi', 'j', 1, 0x142);
                    """);
            app.configure("tables: {tagged.t: {archive_when: id < 3}}").purge();
            Pair pair = app.pair(Client.TEXT);
            pair.assertSame("""
                    SELECT JSON_ARRAY(short, wide) FROM t ORDER BY id
                    SELECT JSON_OBJECT('a', x) FROM (SELECT id, wide AS x FROM t) d ORDER BY id
                    SELECT JSON_ARRAY(HEX(fixed), TO_BASE64(body), LENGTH(body), CONVERT(body USING utf8mb4)) FROM t ORDER BY id
                    """);
            if (Servers.isMySql()) {
                for (String value : List.of("JSON_ARRAY(fixed)", "JSON_ARRAY(body)", "CAST(body AS JSON)")) {
                    assertThat(pair.gateway().ask("SELECT " + value + " FROM t").message())
                            .contains("TO_BASE64() or HEX()");
                }
                pair.assertSame("""
                        SELECT CAST(short AS JSON), CAST(wide AS JSON) FROM t ORDER BY id
                        SELECT JSON_ARRAY(flag, mask), CAST(mask AS JSON) FROM t ORDER BY id
                        """);
            }
        }
    }
}
