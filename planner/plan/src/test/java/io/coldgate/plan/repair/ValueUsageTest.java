package io.coldgate.plan.repair;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.core.mysql.ServerVersion;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression.ColumnRef;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each case gives the usage of the column {@code v}, and then the operands that it is compared with. */
class ValueUsageTest {
    private static String usage(String query, boolean mariaDb) {
        Statement sql = new Statement(
                RawSql.of("SELECT " + query),
                new Dialect(new ServerVersion(mariaDb, mariaDb ? 101_100 : 80_400), "utf8mb4", false, true));
        ColumnRef value = sql.root().all(ColumnRef.class).stream()
                .filter(name -> name.name().equals("v"))
                .findFirst()
                .orElseThrow();
        ValueUsage usage = ValueUsage.of(new QueryStructure(sql, false), value);
        return usage.kind()
                + usage.others().stream()
                        .map(other -> " " + sql.text(other).chars())
                        .collect(joining());
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', quoteCharacter = '"', textBlock = """
            KEPT               ; (+v) FROM t
            KEPT               ; COALESCE(v, 1) + 1 FROM t
            KEPT               ; v IS NOT NULL FROM t
            KEPT               ; RANK() OVER (PARTITION BY v) FROM t
            KEPT               ; (SELECT v FROM t) + 1
            SORTED             ; RANK() OVER (ORDER BY v) FROM t
            SORTED             ; GROUP_CONCAT(a ORDER BY v DESC SEPARATOR '') FROM t
            SORTED             ; a FROM t GROUP BY a ORDER BY (v)
            GROUPED            ; a FROM t GROUP BY a, v WITH ROLLUP
            NUMBER             ; -v FROM t
            NUMBER             ; a = v + 1 FROM t
            NUMBER             ; v IS TRUE FROM t
            NUMBER             ; a + INTERVAL v DAY FROM t
            NUMBER             ; CAST(v AS REAL) FROM t
            NUMBER             ; LPAD(a, v, a) FROM t
            NUMBER             ; IF(v, a, b) FROM t
            NUMBER             ; CASE WHEN v THEN a END FROM t
            NUMBER             ; a FROM t WHERE v
            NUMBER             ; a FROM t JOIN u ON v
            NUMBER             ; a FROM t HAVING a OR NOT v
            STRING             ; BINARY v FROM t
            STRING             ; a NOT LIKE v FROM t
            STRING             ; v COLLATE utf8mb4_bin FROM t
            STRING             ; CONVERT(v USING latin1) FROM t
            STRING             ; POSITION(v IN a) FROM t
            STRING             ; TRIM(LEADING v FROM a) FROM t
            STRING             ; WEIGHT_STRING(v AS CHAR(4)) FROM t
            STRING             ; @a := v FROM t
            JSON_VALUE         ; JSON_SET(a, '$.b', v) FROM t
            JSON_VALUE         ; v MEMBER OF (a) FROM t
            EXTREME a 1        ; GREATEST(a, v, 1) FROM t
            COMPARED a + 1     ; a + 1 <=> v FROM t
            COMPARED a 2       ; a NOT BETWEEN v AND 2 FROM t
            COMPARED 1 'b'     ; v IN (1, 'b') FROM t
            COMPARED a         ; a IN (v, 'b') FROM t
            COMPARED 1 2       ; CASE v WHEN 1 THEN a WHEN 2 THEN b END FROM t
            COMPARED a         ; CASE a WHEN v THEN b END FROM t
            COMPARED 2         ; (a, v) = ROW(1, 2) FROM t
            COMPARED a         ; a NOT IN (SELECT v FROM t) FROM u
            COMPARED b         ; (a, b) IN (SELECT 1, v FROM t) FROM u
            COMPARED c         ; a FROM t WHERE (a, v) IN (SELECT b, c FROM u)
            COMPARED_BY_PLAN c ; a FROM t WHERE (a, v) NOT IN (SELECT b, c FROM u)
            COMPARED_BY_PLAN c ; a FROM t WHERE (a, v) IN (SELECT b, c FROM u) OR a
            COMPARED_BY_PLAN c ; a FROM t WHERE (a, v) IN (SELECT b, c FROM u GROUP BY b, c)
            COMPARED_BY_PLAN c ; STRAIGHT_JOIN a FROM t WHERE (a, v) IN (SELECT b, c FROM u)
            COMPARED_BY_PLAN a ; a > ANY (SELECT v FROM t) FROM u
            COMPARED_BY_PLAN a ; a IN (SELECT v FROM t UNION SELECT 1) FROM u
            UNKNOWN            ; (a, v) = (SELECT * FROM u) FROM t
            UNKNOWN            ; CAST(v AS DATE) FROM t
            UNKNOWN            ; SUBSTRING(a FROM v) FROM t
            UNKNOWN            ; other.CONCAT(v) FROM t
            UNKNOWN            ; CONCAT(v AT LOCAL) FROM t
            """)
    void bothServersAgree(String expected, String query) {
        assertThat(usage(query, true)).isEqualTo(expected);
        assertThat(usage(query, false)).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', quoteCharacter = '"', textBlock = """
            KEPT         ; NUMBER     ; IF(a, v, b) + 1 FROM t
            KEPT         ; STRING     ; CONCAT(CASE WHEN a THEN v END) FROM t
            KEPT         ; KEPT       ; HEX(IF(a, v, b)) FROM t
            KEPT         ; KEPT       ; a FROM t ORDER BY IF(a, v, b)
            KEPT         ; COMPARED 2 ; CASE WHEN a THEN b ELSE v END = 2 FROM t
            KEPT         ; NUMBER     ; (SELECT v) + 1 FROM t
            COMPARED 'a' ; UNKNOWN    ; NULLIF(v, 'a') + 1 FROM t
            COMPARED 1 3 ; KEPT       ; (v, a) IN ((1, 2), (3, 4)) FROM t
            """)
    void theServersDiffer(String onMariaDb, String onMySql, String query) {
        assertThat(usage(query, true)).isEqualTo(onMariaDb);
        assertThat(usage(query, false)).isEqualTo(onMySql);
    }
}
