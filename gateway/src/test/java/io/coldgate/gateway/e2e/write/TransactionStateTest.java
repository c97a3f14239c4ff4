package io.coldgate.gateway.e2e.write;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Pair;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Stored programs must never see the transaction that the gateway puts around a lone write. */
class TransactionStateTest {
    private static final String CONTENTS =
            "SELECT * FROM t\nSELECT * FROM stamped\nSELECT * FROM log\nSELECT * FROM relay";

    private static Installation app;

    @BeforeAll
    static void archive() {
        app = new Installation("lone")
                .load("""
                        CREATE TABLE t (id INT PRIMARY KEY, n INT);
                        INSERT INTO t VALUES (1, 7), (2, 7), (3, 7), (4, 7);
                        CREATE TABLE stamped LIKE t;
                        INSERT INTO stamped SELECT * FROM t;
                        CREATE TABLE log (n INT);
                        CREATE TABLE relay (n INT);
                        CREATE FUNCTION mode_now() RETURNS INT NO SQL RETURN @@session.autocommit;
                        CREATE FUNCTION indirect() RETURNS INT NO SQL RETURN mode_now();
                        CREATE FUNCTION harmless() RETURNS INT NO SQL RETURN 5;
                        CREATE VIEW modes AS SELECT indirect() AS n;
                        CREATE VIEW renamed AS SELECT id AS number, n FROM stamped;
                        CREATE TRIGGER stamp BEFORE UPDATE ON stamped FOR EACH ROW SET NEW.n = @@autocommit;
                        CREATE TRIGGER logged BEFORE INSERT ON log FOR EACH ROW SET NEW.n = mode_now();
                        CREATE TRIGGER relayed AFTER INSERT ON relay FOR EACH ROW INSERT INTO log VALUES (0);
                        """)
                .configure("tables: {lone.t: {archive_when: id < 4}, lone.stamped: {archive_when: id < 4}}")
                .purge();
    }

    @AfterAll
    static void close() {
        app.close();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "UPDATE stamped SET n = 9 WHERE id = 1",
                "UPDATE renamed SET n = 9 WHERE number = 1",
                "INSERT INTO stamped VALUES (1, 9) ON DUPLICATE KEY UPDATE n = 9",
                "UPDATE t SET n = indirect() WHERE id = 1",
                "UPDATE t SET n = (SELECT n FROM modes) WHERE id = 1",
                "INSERT INTO relay SELECT n FROM t WHERE id = 1",
                "SELECT mode_now() FROM t WHERE id = 1 FOR UPDATE"
            })
    void aWriteThatReachesAReaderIsRefusedAloneAndWorksInATransaction(String write) {
        try (Pair pair = app.pair("")) {
            assertThat(pair.gateway().ask(write).message()).contains("@@autocommit", "in a transaction");
            pair.assertSame(CONTENTS + "\nBEGIN\n" + write + "\n" + CONTENTS + "\nROLLBACK");
        }
    }

    @Test
    void aWriteThatReachesNoReaderWorksAlone() {
        try (Pair pair = app.pair("")) {
            pair.assertSameBy("write", """
                    DELETE FROM stamped WHERE id = 2
                    UPDATE t SET n = harmless() WHERE id = 2
                    UPDATE t SET n = (SELECT n + 1 FROM stamped WHERE id = 3) WHERE id = 3
                    UPDATE t JOIN stamped s USING (id) SET t.n = s.n + 2 WHERE t.id = 3""");
            pair.assertSame("INSERT INTO relay VALUES (1)\n" + CONTENTS);
        }
    }
}
