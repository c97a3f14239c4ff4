package io.coldgate.gateway.e2e.read;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Pair;
import io.coldgate.gateway.testing.Servers;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** MySQL writes the type of a binary string into a JSON document, and compares by it, so it must be the column's own. */
@Tag("mysql")
class BinaryInJsonTest {
    private static Installation app;
    private static Pair pair;

    @BeforeAll
    static void archive() {
        app = new Installation("tagged").load("""
                CREATE TABLE t (id INT PRIMARY KEY, short VARBINARY(512), wide VARBINARY(40000), over512 VARBINARY(513), fixed BINARY(3), tiny TINYBLOB,
                  body BLOB, medium MEDIUMBLOB, huge LONGBLOB, doc JSON, flag BIT(1), mask BIT(12));
                INSERT INTO t VALUES (1, 'a', 'b', 'b', 'cd', 'e', 'e', 'e', 'e', '"e"', 1, 0x141), (3, 'f', 'g', 'g', 'hij', 'j', 'j', '', 'j', '1', 1, 0x142);
                INSERT INTO t (id) VALUES (2);
                INSERT INTO t (id, short, wide, over512, fixed, tiny, body, medium, huge)
                  SELECT 0, b, b, b, b, b, b, b, b FROM (SELECT 0x00FF80 AS b) bytes;
                """);
        app.configure("tables: {tagged.t: {archive_when: id < 3}}").purge();
        pair = app.pair(Client.TEXT);
    }

    @AfterAll
    static void close() {
        app.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"short", "wide", "over512", "fixed", "tiny", "body", "medium", "huge"})
    void aBinaryColumnKeepsItsType(String column) {
        pair.assertSame("""
                SELECT JSON_ARRAY($, IF(id, $, $)) FROM t WHERE id > 0 ORDER BY id
                SELECT JSON_OBJECT('a', x) FROM (SELECT id, $ AS x FROM t WHERE id > 0) d ORDER BY id
                SELECT JSON_ARRAY(HEX($), TO_BASE64($), LENGTH($)) FROM t ORDER BY id
                SELECT id, doc = $, doc < $, $ <=> doc FROM t ORDER BY id
                """.replace("$", column));
        if (Servers.isMySql()) {
            pair.assertSame("""
                    SELECT CAST($ AS JSON), CAST($ AS JSON) = $ FROM t ORDER BY id
                    SELECT JSON_OBJECTAGG(id, $) FROM t
                    CREATE TEMPORARY TABLE documents AS SELECT CAST($ AS JSON) AS j FROM t WHERE id = 3
                    INSERT INTO documents VALUES (CAST(0x00FF80 AS JSON))
                    SELECT id, j, j = $, $ < j FROM t, documents
                    DROP TEMPORARY TABLE documents
                    """.replace("$", column));
        }
    }

    @Test
    void bitsAndAggregatesKeepTheirTypeOrAreRefused() {
        pair.assertSame("SELECT JSON_ARRAY(MAX(body), MAX(short), HEX(MIN(fixed))) FROM t");
        if (Servers.isMySql()) {
            pair.assertSame("SELECT id FROM t WHERE body IN (SELECT CAST(body AS JSON) FROM t WHERE id = 3)");
            pair.assertSame("SELECT JSON_ARRAY(flag, mask), CAST(mask AS JSON) FROM t ORDER BY id");
            for (String query : List.of(
                    "SELECT JSON_ARRAY(MIN(fixed)) FROM t",
                    "SELECT id FROM t WHERE fixed IN (SELECT doc FROM t)",
                    "SELECT JSON_ARRAY(fixed) FROM t GROUP BY fixed WITH ROLLUP",
                    "SELECT JSON_ARRAY(fixed) FROM (SELECT * FROM t UNION ALL SELECT * FROM t) d")) {
                assertThat(pair.gateway().ask(query).message()).as(query).contains("TO_BASE64() or HEX()");
            }
        }
    }
}
