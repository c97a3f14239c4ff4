package io.coldgate.gateway.e2e.read;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A staged string compares as its column does, whatever it is compared with. */
@Tag("mysql")
class StagedStringsTest {
    @Test
    void aColumnKeepsItsCoercibilityAndItsPadding() {
        try (Installation app = new Installation("stagedstrings")) {
            app.load("""
                    CREATE TABLE n (
                      id INT PRIMARY KEY, plain VARCHAR(9) CHARACTER SET ascii, exact CHAR(9) CHARACTER SET ascii COLLATE ascii_bin,
                      east VARCHAR(9) CHARACTER SET latin2 COLLATE latin2_czech_cs, wide TEXT CHARACTER SET utf16, b4 BINARY(4), b8 BINARY(8));
                    INSERT INTO n VALUES (1, 'a', 'a', 'a', 'a', 'abcd', 'abcd'), (2, 'A', 'A', 'Ž', 'Ž', 'x', 'x'),
                      (3, 'a ', 'a ', 'a ', 'a ', '', ''), (4, NULL, NULL, NULL, NULL, NULL, NULL), (9, 'b', 'b', 'b', 'b', 'b', 'b');
                    CREATE TABLE w (v VARCHAR(9) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin, b8 BINARY(8));
                    INSERT INTO w VALUES ('a', 'x'), ('Ž', 'y');
                    """)
                    .configure("tables: {stagedstrings.n: {archive_when: id < 9}}")
                    .purge()
                    .pair(Client.TEXT)
                    .assertSame("""
                            SELECT id, CONCAT(plain), COERCIBILITY(plain), COLLATION(exact), COLLATION(east), HEX(wide) FROM n
                            SELECT id + 0 FROM n WHERE plain = BINARY 'a'
                            SELECT id + 0 FROM n WHERE plain LIKE BINARY 'a'
                            SELECT id + 0 FROM n WHERE UPPER(plain) = 'a' OR LOWER(exact) = 'A'
                            SELECT id + 0 FROM n WHERE east = 'a' COLLATE utf8mb4_bin
                            SELECT id + 0 FROM n WHERE wide LIKE BINARY '%a'
                            SELECT id FROM n JOIN w ON n.plain = w.v
                            SELECT id FROM n JOIN w ON n.east = w.v
                            SELECT b8 FROM n UNION SELECT b8 FROM w
                            DELETE FROM n WHERE CONCAT(plain) = BINARY 'A'
                            UPDATE n SET id = id + 10 WHERE REVERSE(east) = 'a'
                            SELECT * FROM n
                            """);
            for (String other : List.of("n", "w", "c")) {
                assertThatThrownBy(() -> app.gateway()
                                .rows("WITH c AS (SELECT * FROM w) SELECT b4 FROM n UNION SELECT b8 FROM " + other))
                        .hasMessageContaining("BINARY column b4");
            }
        }
    }
}
