package io.coldgate.plan.calcite;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.core.filter.Filter;
import io.coldgate.plan.prune.FilterPushdown;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.plan.testing.FakeSchema;
import io.coldgate.sql.scope.TableRef;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StatementPlanTest {
    private final FakeSchema schema = new FakeSchema(FakeSchema.MYSQL)
            .withArchivedTable("CREATE TABLE a (id INT PRIMARY KEY, x INT, name VARCHAR(9))")
            .withArchivedTable("CREATE TABLE b (id INT PRIMARY KEY, y INT)");

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            id FROM a WHERE x = 1 AND name = 'p' LIMIT 1  | id FROM a WHERE x = 20 AND name = 'q' LIMIT 5, 10
            id FROM a WHERE x IN (1)                      | id FROM a WHERE x IN (2, 3, 4)
            id FROM a WHERE x = 1                         | t.id AS n FROM a t WHERE t.x > ?
            x + 1, CONCAT(name, 'p') FROM a               | x + 2, CONCAT(name, 'q') FROM a
            x FROM a GROUP BY x HAVING COUNT(*) > 1       | x FROM a GROUP BY x HAVING COUNT(*) > 2
            x FROM a WHERE x IN (SELECT y FROM b WHERE id = 1) | x FROM a WHERE x IN (SELECT y FROM b WHERE id = 2)
            """)
    void statementsThatDifferInValuesShareAPlan(String one, String other) {
        assertThat(planOf(one).failure()).isNull();
        assertThat(planOf(other)).isSameAs(planOf(one));
    }

    @Test
    void aConditionThatKeepsPaddedRowsHasAPlanOfItsOwn() {
        String join = "x FROM a LEFT JOIN b USING (id) WHERE ";
        assertThat(planOf(join + "y IS NULL").scans())
                .isNotEqualTo(planOf(join + "y = 1").scans());
    }

    @Test
    void aSharedPlanTakesEachStatementsOwnValues() {
        for (int value = 1; value <= 2; value++) {
            assertThat(filterOfLastTable(schema.bind("SELECT x FROM a LEFT JOIN b ON y = " + value)))
                    .isEqualTo("`y` = " + value);
        }
    }

    @Test
    void theServersLargestJoinHasAPlan() {
        QueryContext query = schema.bind("SELECT 1 FROM a"
                + repeat(60, i -> " LEFT JOIN b t%1$d ON t%1$d.id = x AND t%1$d.y = %1$d".formatted(i), ""));
        assertThat(filterOfLastTable(query)).isEqualTo("`y` = 59");
    }

    @Test
    void aStatementThatIsTooLargeToPlanKeepsItsOwnFilter() {
        String rows = " FROM b WHERE y = 1";
        Map.of(
                        "SELECT " + repeat(5000, i -> "y", ", ") + rows,
                        "it has too many operators and operands",
                        "SELECT y" + rows + " ORDER BY " + repeat(2000, i -> "y + " + i, ", "),
                        "it has too many operators and operands",
                        repeat(501, i -> "SELECT y" + rows, " UNION "),
                        "it reads more than 500 tables",
                        "SELECT 1 FROM a, b WHERE y = 1 AND " + repeat(5000, i -> "x <> " + i, " AND "),
                        "it has too many operators and operands")
                .forEach((sql, reason) -> {
                    QueryContext query = schema.bind(sql);
                    assertThat(query.plan().failure()).isEqualTo(reason);
                    assertThat(filterOfLastTable(query)).isEqualTo("`y` = 1");
                });
    }

    private static String repeat(int times, IntFunction<String> part, String separator) {
        return IntStream.range(0, times).mapToObj(part).collect(joining(separator));
    }

    private static String filterOfLastTable(QueryContext query) {
        TableRef last =
                query.structure().tables().reduce((earlier, later) -> later).orElseThrow();
        return Filter.and(new FilterPushdown(query, last).filters()).sql((column, value) -> value.toString());
    }

    private ShapePlan planOf(String select) {
        QueryContext query = schema.bind("SELECT " + select);
        return query.planning()
                .planner()
                .plan(new QueryNormalizer(query.structure(), query.names(), query.types(), query.volatility()).shape());
    }
}
