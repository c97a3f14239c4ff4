package io.coldgate.plan.path;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.core.filter.Filter;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.plan.testing.FakeSchema;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.tree.Opaque;
import io.trino.tpch.TpchColumn;
import io.trino.tpch.TpchTable;
import java.io.IOException;
import java.io.InputStream;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** TPC-H's queries, with {@code orders} and {@code lineitem} archived. */
class TpchPlansTest {
    private static final FakeSchema SCHEMA = schema();

    private static FakeSchema schema() {
        FakeSchema schema = new FakeSchema(FakeSchema.MYSQL);
        for (TpchTable<?> table : TpchTable.getTables()) {
            String create = table.getColumns().stream()
                    .map(TpchPlansTest::definition)
                    .collect(joining(", ", "CREATE TABLE " + table.getTableName() + " (", ")"));
            if (table == TpchTable.ORDERS || table == TpchTable.LINE_ITEM) {
                schema.withArchivedTable(create);
            } else {
                schema.withHotTable(create);
            }
        }
        return schema;
    }

    private static String definition(TpchColumn<?> column) {
        String type = switch (column.getType().getBase()) {
            case IDENTIFIER -> "BIGINT";
            case INTEGER -> "INT";
            case DATE -> "DATE";
            case DOUBLE -> "DECIMAL(15, 2)";
            case VARCHAR -> "VARCHAR(200)";
        };
        boolean key = Set.of("o_orderkey", "l_orderkey", "l_linenumber").contains(column.getColumnName());
        return column.getColumnName() + " " + type + (key ? " PRIMARY KEY" : " NOT NULL");
    }

    /** The library spells them for Trino, which has typed decimal literals. Query 15's view becomes a CTE. */
    private static QueryContext query(int number) throws IOException {
        try (InputStream file = TpchTable.class.getResourceAsStream("queries/q" + number + ".sql")) {
            return SCHEMA.expand(new String(file.readAllBytes(), UTF_8)
                    .replaceAll("decimal '(.*?)'", "$1")
                    .replaceAll("(?s)CREATE OR REPLACE VIEW (\\w+) AS(.*?);", "WITH $1 AS ($2)")
                    .replace(";", ""));
        }
    }

    static IntStream numbers() {
        return IntStream.rangeClosed(1, 22);
    }

    @ParameterizedTest
    @MethodSource("numbers")
    void hasAPlan(int number) throws IOException {
        QueryContext query = query(number);
        assertThat(query.sql().root().all(Opaque.class)).isEmpty();
        assertThat(query.plan().failure()).isNull();
        assertThat(new StagePlan(query)
                        .rewrite((table, instants) -> RawSql.of("staged"))
                        .chars())
                .doesNotContainPattern("(FROM|JOIN|,)\\s+(orders|lineitem)\\b");
    }

    /** A bound such as {@code DATE '1994-01-01' + INTERVAL '1' YEAR} is missing, because only a server evaluates it. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            3  | orders   | o_orderdate < '1995-03-15'
            3  | lineitem | l_shipdate > '1995-03-15'
            4  | orders   | o_orderdate >= '1993-07-01'
            4  | lineitem | every row
            6  | lineitem | l_shipdate >= '1994-01-01' AND l_quantity < 24.00
            7  | lineitem | l_shipdate >= '1995-01-01' AND l_shipdate <= '1996-12-31'
            8  | orders   | o_orderdate >= '1995-01-01' AND o_orderdate <= '1996-12-31'
            10 | lineitem | l_returnflag = 'R'
            12 | lineitem | l_shipmode IN ('MAIL', 'SHIP') AND l_receiptdate >= '1994-01-01'
            13 | orders   | every row
            15 | lineitem | l_shipdate >= '1996-01-01'
            21 | orders   | o_orderstatus = 'F'
            """)
    void pushesItsFilter(int number, String table, String filter) throws IOException {
        assertThat(new StagePlan(query(number)).tables())
                .filteredOn(each -> each.table().alias().equals(table))
                .extracting(each -> PlanText.text(Filter.and(each.filters())))
                .containsExactly(filter);
    }
}
