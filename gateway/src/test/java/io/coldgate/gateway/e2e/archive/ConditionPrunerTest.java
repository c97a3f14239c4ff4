package io.coldgate.gateway.e2e.archive;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.archive.catalog.JobRecord;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.TableLayout;
import io.coldgate.execution.condition.ConditionPruner;
import io.coldgate.gateway.config.Configuration;
import io.coldgate.gateway.testing.Installation;
import java.time.ZoneOffset;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The filter by which an erasure or a restore prunes must keep every row that its condition does. */
@Tag("mysql")
class ConditionPrunerTest {
    private static Installation app;
    private static Shard shard;
    private static TableLayout layout;

    @BeforeAll
    static void install() {
        app = new Installation("pruned").source("""
                CREATE TABLE digit (id INT PRIMARY KEY);
                INSERT INTO digit VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9);
                CREATE TABLE t (id INT PRIMARY KEY, n INT, at TIMESTAMP NULL, word VARCHAR(9) COLLATE utf8mb4_general_ci, raw VARBINARY(2));
                INSERT INTO t SELECT id, NULLIF(id, 0), FROM_UNIXTIME(1700000000 - id * 3600), ELT(id % 3 + 1, 'a', 'A', 'b'), CHAR(id) FROM digit;
                CREATE TABLE twin LIKE t;
                INSERT INTO twin SELECT * FROM t;
                """);
        app.configure("tables: {pruned.t: {archive_when: 'TRUE'}}").purge();
        Configuration configuration = app.configuration();
        shard = app.keep(configuration.shards().get(0).connect(app.keep(configuration.openStore())));
        layout = shard.tables().get(0).layout();
    }

    @AfterAll
    static void close() {
        app.close();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            3  | id < 3
            3  | t.id IN (1, 1 + 1, ABS(-3)) -- a comment
            2  | NOT (n > 2)
            0  | n = NULLIF(1, 1)
            4  | at > NOW() - INTERVAL 4 HOUR
            7  | word = _utf8mb4 x'61'
            7  | word = 'A'
            1  | raw = x'03'
            10 | word = 'a' COLLATE utf8mb4_bin
            10 | id > 1 / 3 * 3
            10 | id < 3 OR id % 2 = 0
            5  | id < 5 AND id % 2 = 0
            10 | EXISTS (SELECT 1 FROM digit WHERE id = 5)
            10 | (@x := id) >= 0 AND id = @x
            """)
    void keepsTheMatchingRows(long kept, String condition) {
        ZoneOffset zone = ZoneOffset.ofHours(2);
        try (DbConnection db = shard.server().connect()) {
            db.update("USE pruned");
            new JobRecord.Cutoff(1_700_000_000_000_000L, zone).stopClockOf(db);
            String filter =
                    new ConditionPruner().filter(shard, db, layout, condition).sql(zone);

            assertThat(db.number(
                            "SELECT COUNT(*) FROM twin t WHERE (" + filter + ") IS NOT TRUE AND (" + condition + "\n)"))
                    .isZero();
            assertThat(db.number("SELECT COUNT(*) FROM twin WHERE " + filter)).isEqualTo(kept);
        }
    }
}
