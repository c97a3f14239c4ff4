package io.coldgate.plan.page;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.plan.testing.FakeSchema;
import io.coldgate.sql.tree.Query.Select;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FirstRowsFinderTest {
    private final FakeSchema schema = new FakeSchema(FakeSchema.MYSQL)
            .withArchivedTable("CREATE TABLE a (id INT PRIMARY KEY, k INT, x INT, f FLOAT, state ENUM('new', 'done'))")
            .withArchivedTable("CREATE TABLE b (id INT PRIMARY KEY, k INT, big INT UNSIGNED)")
            .withHotTable("CREATE TABLE hot (id INT PRIMARY KEY, k INT, h INT)");

    private static String text(FirstRows block) {
        return block.kind() + " " + block.table().alias()
                + block.keys().stream()
                        .map(key -> " " + (key.descending() ? "-" : "+")
                                + key.column().name())
                        .collect(joining())
                + " " + block.limit().end()
                + block.followers().entrySet().stream()
                        .map(each -> " with " + each.getKey().alias() + "."
                                + each.getValue().following().name())
                        .collect(joining());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            SELECT * FROM a JOIN hot USING (k) ORDER BY a.x DESC, a.id, h LIMIT 5, 20      | PAGE a -x +id 25
            SELECT a.x AS y, h FROM hot, a ORDER BY y, h, a.id LIMIT 3                     | PAGE a +x 3
            SELECT x FROM a ORDER BY 1, f LIMIT 3                                          | PAGE a +x 3
            SELECT DISTINCT x, h FROM a, hot ORDER BY x, a.id LIMIT 3                      | PAGE a +x 3
            SELECT COUNT(*) FROM a, hot GROUP BY a.id ORDER BY x LIMIT 3                   | PAGE a +x 3
            SELECT * FROM (SELECT x AS y, h FROM a, hot) d ORDER BY y LIMIT 3              | PAGE a +x 3
            SELECT 1 FROM a LEFT JOIN b ON b.k = a.id ORDER BY a.id LIMIT 3                | PAGE a +id 3 with b.k
            SELECT (SELECT COUNT(*) FROM b WHERE k = a.id) FROM a ORDER BY a.id LIMIT 3    | PAGE a +id 3 with b.k
            SELECT 1 FROM a JOIN b ON b.big = a.id ORDER BY a.id LIMIT 3                   | PAGE a +id 3
            SELECT 1 FROM a JOIN b ON b.k = a.id OR b.k = 1 ORDER BY a.id LIMIT 3          | PAGE a +id 3
            SELECT 1 FROM a, b LEFT JOIN hot ON b.k = a.id ORDER BY a.id LIMIT 3           | PAGE a +id 3
            SELECT MAX(x) - MIN(id) FROM a                                                 | EXTREME a -x 1, EXTREME a +id 1
            SELECT h FROM hot WHERE EXISTS (SELECT * FROM a WHERE x > 1 LIMIT 9)           | ANY a 1
            SELECT 1 FROM a, hot LIMIT 100                                                 | ANY a 100
            SELECT x + 1 FROM a LIMIT 100                                                  | UNORDERED a 100
            SELECT 1 FROM a JOIN b USING (k) LIMIT 1                                       | ANY a 1, ANY b 1
            SELECT 1 FROM a JOIN b USING (k) ORDER BY a.x LIMIT 3                          | PAGE a +x 3 with b.k
            SELECT 1 FROM a WHERE id IN (SELECT k FROM b) ORDER BY x LIMIT 3               | PAGE a +x 3 with b.k
            SELECT 1 FROM a WHERE id NOT IN (SELECT k FROM b) ORDER BY x LIMIT 3           | PAGE a +x 3
            SELECT 1 FROM (SELECT id FROM a ORDER BY x LIMIT 3) p LEFT JOIN b ON b.k = p.id | PAGE a +x 3 with b.k
            SELECT 1 FROM b LEFT JOIN (SELECT id FROM a ORDER BY x LIMIT 3) p ON b.k = p.id | PAGE a +x 3
            SELECT x FROM a, hot LIMIT 100                                                 |
            SELECT x FROM a, hot ORDER BY h, x LIMIT 3                                     |
            SELECT x FROM a ORDER BY state LIMIT 3                                         |
            SELECT x FROM hot LEFT JOIN a USING (k) ORDER BY x LIMIT 3                     |
            SELECT DISTINCT h FROM a, hot ORDER BY x LIMIT 3                               |
            SELECT x FROM a GROUP BY k ORDER BY x LIMIT 3                                  |
            SELECT k FROM a GROUP BY k HAVING COUNT(*) > 1 ORDER BY k LIMIT 3              |
            SELECT k FROM a GROUP BY k WITH ROLLUP ORDER BY k LIMIT 3                      |
            SELECT SUM(x) OVER () FROM a ORDER BY x LIMIT 3                                |
            SELECT (SELECT SUM(a.x)) FROM a ORDER BY x LIMIT 3                             |
            SELECT @n := x FROM a ORDER BY x LIMIT 3                                       |
            SELECT * FROM (SELECT x FROM a, hot ORDER BY h) d LIMIT 3                      |
            SELECT * FROM (SELECT k, SUM(x) FROM a GROUP BY k) d ORDER BY k LIMIT 3        |
            SELECT (SELECT x FROM a WHERE k = h ORDER BY x LIMIT 1) FROM hot               |
            SELECT MAX(x), k FROM a                                                        |
            SELECT MAX(x) + COUNT(*) FROM a                                                |
            SELECT EXISTS (SELECT 1 FROM a LIMIT 5, 1)                                     |
            """)
    void findsTheBlocksThatFirstRowsDecide(String sql, String expected) {
        QueryContext query = schema.expand(sql);

        assertThat(FirstRowsFinder.find(query).stream()
                        .map(FirstRowsFinderTest::text)
                        .collect(joining(", ")))
                .isEqualTo(expected == null ? "" : expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            SELECT COUNT(*) FROM a ORDER BY x DESC, 1                         | 0
            SELECT COUNT(*) FROM (SELECT k FROM a, hot ORDER BY x) d          | 0
            SELECT h FROM hot WHERE k IN (SELECT k FROM a ORDER BY x)         | 0
            SELECT COUNT(*) FROM a GROUP BY k ORDER BY x                      | 1
            SELECT COUNT(*) FROM (SELECT k FROM a ORDER BY x LIMIT 3) d       | 1
            SELECT GROUP_CONCAT(k) FROM (SELECT k FROM a ORDER BY x) d        | 1
            SELECT * FROM (SELECT k FROM a ORDER BY x) d                      | 1
            SELECT 1 FROM a ORDER BY COUNT(*)                                 | 1
            """)
    void dropsAnOrderOnlyIfItCannotMatter(String sql, int keysLeft) {
        QueryContext query = schema.expand(sql);

        assertThat(IdleOrderRemover.apply(query.structure(), query.volatility()).root().all(Select.class).stream()
                        .flatMap(select -> select.orderBy().stream()))
                .hasSize(keysLeft);
    }
}
