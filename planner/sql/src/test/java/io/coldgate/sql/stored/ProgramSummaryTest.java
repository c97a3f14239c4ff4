package io.coldgate.sql.stored;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.core.table.TableName;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProgramSummaryTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            true  | DECLARE c CURSOR FOR SELECT 1 FROM shop.ORDERS
            true  | IF EXISTS (TABLE orders) THEN DO 1; END IF
            true  | DECLARE EXIT HANDLER FOR 1062 DELETE FROM `orders`
            true  | RETURN orders(1)
            true  | CALL orders.in_a_package()
            true  | CALL run('SELECT 1 FROM\\norders')
            true  | DELETE FROM "orders"
            true  | DECLARE r ROW TYPE OF orders
            true  | ALTER TABLE t EXCHANGE PARTITION p WITH TABLE orders
            true  | AS BEGIN DELETE FROM orders; END
            true  | DO 1; /*!80000 DELETE FROM orders */
            true  | SET @a = ''', @b = 1; DELETE FROM orders; SET @c = '''
            true  | SET @a = 'x' # '; DELETE FROM orders
            false | DELETE FROM old_orders /* not orders */
            false | BEGIN DECLARE orders INT; SELECT t.orders INTO orders FROM t; END
            """)
    void findsTheObjectsThatABodyMayUse(boolean uses, String body) {
        assertThat(new ProgramSummary(body).mayName("orders")).isEqualTo(uses);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            [INSERT]                 | INSERT INTO t VALUES (REPLACE(a, b, c))
            [INSERT, UPDATE]         | INSERT INTO t VALUES (1) ON DUPLICATE KEY UPDATE a = 1
            [INSERT, UPDATE, DELETE] | REPLACE INTO t VALUES (1)
            [UPDATE, DELETE]         | WHILE a DO UPDATE t SET a = 1; DELETE FROM t; END WHILE
            [DELETE]                 | EXECUTE IMMEDIATE 'delete from t'
            [UPDATE]                 | UPDATE t FOR PORTION OF p FROM a TO b SET c = 1
            []                       | SELECT INSERT(a, 1, 2, b) FROM t FOR UPDATE
            """)
    void findsTheWritesThatABodyMayRun(String events, String body) {
        assertThat(Stream.of("INSERT", "UPDATE", "DELETE")
                        .filter(new ProgramSummary(body)::mayWrite)
                        .toList()
                        .toString())
                .isEqualTo(events);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            true  | BEGIN PREPARE s FROM @q; END
            true  | IF a THEN EXECUTE s; END IF
            true  | SET STATEMENT a = 1 FOR EXECUTE IMMEDIATE @q
            true  | SET @a = 'it's'; EXECUTE s
            false | SELECT t.execute FROM t -- prepare the report
            """)
    void findsDynamicSql(boolean dynamic, String body) {
        assertThat(new ProgramSummary(body).mayBuildSql()).isEqualTo(dynamic);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            true  | select 1 AS `a` from (`other`.`t` join `Shop`.`Orders`)
            true  | select `orders`(1) AS `a`
            true  | select 'it's' AS `a` from `shop`.`orders`
            false | select 'orders' AS `orders` from `other`.`orders`
            """)
    void findsTheObjectsThatAViewMayUse(boolean uses, String query) {
        assertThat(new ProgramSummary(query).viewMayUse(new TableName("shop", "orders")))
                .isEqualTo(uses);
    }

    @Test
    void aBodyThatIsTooLargeToParseIsSearchedAsText() {
        ProgramSummary summary =
                new ProgramSummary("DELETE FROM orders WHERE " + "(".repeat(300) + "NEW.id" + ")".repeat(300));
        assertThat(summary.mayName("orders")).isTrue();
        assertThat(summary.mayWrite("DELETE")).isTrue();
        assertThat(summary.maySetNew("id")).isTrue();
        assertThat(summary.mayName("other")).isFalse();
    }
}
