package io.coldgate.plan.aggregate;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.core.mysql.ServerVersion;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression.ColumnRef;
import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TimeBucketTest {
    private static final Dialect DIALECT = new Dialect(new ServerVersion(true, 101_100), "utf8mb4", false, true);

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            exact       | t
            exact       | SECOND(t)
            exact       | COALESCE(t, 0)
            exact       | DATE(COALESCE(t, 0))
            exact       | other.DATE(t)
            exact       | DATEDIFF(NOW(), t)
            PT24H       | DATEDIFF(t, NOW())
            PT24H       | DATE((+t))
            PT24H       | WEEK(t, 3)
            PT1H        | HOUR(t)
            PT1M        | MINUTE(t)
            PT24H       | CAST(t AS DATE)
            PT24H       | CONVERT(t, DATE)
            exact       | CAST(t AS CHAR)
            PT24H       | EXTRACT(YEAR_MONTH FROM t)
            exact       | EXTRACT(DAY_SECOND FROM t)
            PT24H       | DATE_FORMAT(t, '%Y-%m')
            PT24H       | DATE_FORMAT(t, '%%s')
            PT1H        | DATE_FORMAT(t, '%d %H:00')
            PT1M        | DATE_FORMAT(t, '%H:' '%i')
            exact       | DATE_FORMAT(t, '%T')
            exact       | DATE_FORMAT(t, pattern)
            exact       | t + INTERVAL 1 DAY
            PT24H       | DATE(t + INTERVAL 1 MONTH)
            PT1H        | DATE(t + INTERVAL 1 DAY - INTERVAL 2 HOUR)
            exact       | DATE(t + INTERVAL 1 SECOND)
            exact       | DATE(t + 1)
            PT1M        | DATE(DATE_SUB(t, INTERVAL 5 MINUTE))
            exact       | DATE(ADDDATE(t, 1))
            PT15M zoned | DATE(CONVERT_TZ(t, '+00:00', 'Asia/Kathmandu'))
            PT1M zoned  | DATE(CONVERT_TZ(t, '+00:00', '+05:07'))
            PT1M zoned  | DATE(CONVERT_TZ(t, 'UTC', zone))
            PT5M zoned  | UNIX_TIMESTAMP(t) DIV 600 * 600
            PT15M zoned | FLOOR(UNIX_TIMESTAMP(t) / 3600)
            exact       | ROUND(UNIX_TIMESTAMP(t) / 3600)
            exact       | 2 * UNIX_TIMESTAMP(t) DIV 600
            exact       | UNIX_TIMESTAMP(t) DIV 600 ^ 1
            exact       | 600 DIV UNIX_TIMESTAMP(t)
            exact       | UNIX_TIMESTAMP(t) DIV 0
            """)
    void aTimeIsRoundedNoFurtherThanItsExpressionAllows(String expected, String expression) {
        Statement sql = Statement.ofExpression(RawSql.of(expression), DIALECT);
        ColumnRef time = sql.root().all(ColumnRef.class).stream()
                .filter(name -> name.name().equals("t"))
                .findFirst()
                .orElseThrow();
        TimeBucket bucket = TimeBucket.of(sql, time);
        assertThat(
                        bucket.micros() == 1
                                ? "exact"
                                : Duration.ofNanos(bucket.micros() * 1000) + (bucket.zoned() ? " zoned" : ""))
                .isEqualTo(expected);
    }
}
