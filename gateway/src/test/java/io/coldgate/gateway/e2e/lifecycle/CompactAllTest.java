package io.coldgate.gateway.e2e.lifecycle;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Jobs;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What another program finds in the files that {@code coldgate files} lists after {@code compact --all}. */
class CompactAllTest {
    @Test
    void theListedFilesHoldExactlyTheArchivedRowsUnderTodaysColumns() {
        try (Installation app = new Installation("leaving")) {
            String tables =
                    "tables: {leaving.t: {archive_when: id <= %d, file_rows: 25000}}\npurge: {batch_rows: 10000}";
            app.source("""
                            CREATE TABLE digit (i INT);
                            INSERT INTO digit VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9);
                            CREATE TABLE t (id INT PRIMARY KEY, note CHAR(64), junk INT);
                            INSERT INTO t SELECT n, SHA2(n, 256), 0 FROM (SELECT 1 + a.i + 10 * b.i + 100 * c.i + 1000 * d.i + 10000 * e.i AS n
                              FROM digit a, digit b, digit c, digit d, digit e) AS numbers;
                            INSERT INTO t VALUES (200000, 'hot', 0);
                            """).configure(tables.formatted(100_000)).purge();
            Client gateway = app.gateway();
            gateway.run("DELETE FROM t WHERE id % 15 = 0 AND id <= 75000");
            // A copy that awaits its purge is listed too.
            app.configure(tables.formatted(200_000)).coldgate("archive").succeeded();

            assertThat(app.coldgate("compact", "--all").succeeded().out()).contains("dropping 5,000 deleted rows");
            assertThat(listed(app, "SELECT COUNT(*) FROM %s")).isEqualTo(95_000);
            assertThat(listed(app, "SELECT SUM(id) FROM %s"))
                    .hasToString(gateway.value("SELECT SUM(id) FROM t WHERE id <= 100000"));
            assertThat(app.coldgate("compact", "--all").succeeded().out()).contains("nothing to compact");

            gateway.run("ALTER TABLE t RENAME COLUMN note TO remark");
            app.coldgate("compact", "--all").succeeded();
            assertThat(listed(app, "SELECT COUNT(remark) FROM %s")).isEqualTo(95_000);

            gateway.run("ALTER TABLE t DROP junk, ADD size INT NOT NULL DEFAULT 2");
            app.coldgate("compact", "--all").succeeded();
            assertThat(listed(app, "SELECT SUM(size) FROM %s")).isEqualTo(190_000);
            assertThat(listed(app, "SELECT COUNT(*) FROM (DESCRIBE SELECT * FROM %s) WHERE column_name = 'junk'"))
                    .isZero();
            app.coldgate("validate").succeeded();
        }
    }

    /** DuckDB reads the files without matching their columns by name, so it fails if they differ. */
    private static long listed(Installation app, String query) {
        String files = Stream.of(app.coldgate("files").succeeded().out().split("\\s+"))
                .filter(word -> word.endsWith(".parquet"))
                .collect(joining("','", "read_parquet(['", "'])"));
        return Jobs.inDuckDb(query.formatted(files));
    }
}
