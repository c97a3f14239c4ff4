package io.coldgate.plan.repair;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.plan.testing.FakeSchema;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.text.Edits;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * The rewrites for MySQL of queries on the archived table {@code t (id, e, z, d, v, b)}. In an expected text, {@code #e} is the
 * number of the ENUM {@code e}.
 */
class TypeRepairsTest {
    private static final FakeSchema SCHEMA = new FakeSchema(FakeSchema.MYSQL).withArchivedTable("""
            CREATE TABLE t (id INT PRIMARY KEY, e ENUM('b', 'a') COLLATE utf8mb4_bin, z INT(4) UNSIGNED ZEROFILL, d DATE NOT NULL, v VARBINARY(9), b BLOB, f BINARY(4))""");

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            e + 1, e = 'a', e = id + 1 FROM t      | #e + 1, e = 'a', #e = id + 1 FROM t
            IF(id, e, 'a') + 1 FROM t              | IF(id, #e, 'a') + 1 FROM t
            GREATEST(e, 1) FROM t                  | GREATEST(e, 1) FROM t
            e AS x FROM t ORDER BY x DESC, 1       | e AS x FROM t ORDER BY #e DESC, #e
            * FROM t ORDER BY 1, 2                 | * FROM t ORDER BY 1, #t.e
            GROUP_CONCAT(DISTINCT id, e) FROM t    | GROUP_CONCAT(DISTINCT id, e ORDER BY 1, #e) FROM t
            e FROM t GROUP BY e                    | e FROM t GROUP BY e
            e FROM t GROUP BY e WITH ROLLUP ORDER BY e | e FROM t GROUP BY e WITH ROLLUP ORDER BY e
            e FROM t GROUP BY 1 WITH ROLLUP LIMIT 2 | e FROM t GROUP BY M0, #e, 1, M1 WITH ROLLUP HAVING GROUPING(M0) = GROUPING(M1) LIMIT 2
            e FROM t GROUP BY ROLLUP (e)           | e FROM t GROUP BY ROLLUP (M0, #e, e, M1) HAVING GROUPING(M0) = GROUPING(M1)
            id FROM t GROUP BY id, e WITH ROLLUP HAVING id OR 1 | id FROM t GROUP BY id, M0, #e, e, M1 WITH ROLLUP HAVING (id OR 1) AND GROUPING(M0) = GROUPING(M1)
            CONCAT(z), HEX(z), z + 1 FROM t        | CONCAT(LPAD(z, GREATEST(4, LENGTH(z)), '0')), HEX(z), z + 1 FROM t
            JSON_ARRAY(v), CAST(v AS JSON) FROM t  | JSON_ARRAY(v), CAST(v AS JSON) FROM t
            JSON_OBJECT('a', (b)), CAST(b AS JSON) FROM t | JSON_OBJECT('a', (b)), CAST(b AS JSON) FROM t
            b, JSON_ARRAY(HEX(b), b = 1) FROM t    | b, JSON_ARRAY(HEX(b), b = 1) FROM t
            JSON_ARRAY(CAST(b AS CHAR)) FROM t     | JSON_ARRAY(CAST(b AS CHAR)) FROM t
            JSON_ARRAY(CONVERT(b USING ascii)) FROM t | JSON_ARRAY(CONVERT(b USING ascii)) FROM t
            d IS NULL FROM t WHERE d IS NULL       | d IS NULL FROM t WHERE (d IS NULL OR d + 0 = 0)
            id FROM t WHERE NOT d IS NULL          | id FROM t WHERE NOT d IS NULL
            """)
    void rewrites(String query, String expected) {
        String spelledOut = expected.replaceAll("#([\\w.]+)", "(FIELD($1, x'62', x'61') + IF($1 IS NULL, NULL, 0e0))")
                .replaceAll("M(\\d)", "CONCAT('_coldgate_marker$1')");
        assertThat(withoutLayout(repair(query))).isEqualTo(withoutLayout("SELECT " + spelledOut));
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', quoteCharacter = '"', textBlock = """
            ENUM column e     ; id FROM t WHERE e IN (1, 'a')
            ENUM column e     ; id FROM t WHERE e = @unknown
            ENUM column e     ; id FROM t WHERE e = (BINARY 'a' | BINARY 'b')
            ENUM column e     ; id FROM t WHERE e = JSON_VALUE('1', '$' RETURNING SIGNED)
            ENUM column e     ; id FROM t WHERE e IS STRANGE
            ENUM column e     ; MAX(e) + 1 FROM t GROUP BY id
            ZEROFILL column z ; JSON_ARRAY(z) FROM t
            column f          ; JSON_ARRAY((SELECT MAX(f) FROM t))
            column f          ; JSON_ARRAYAGG(f) FROM (SELECT * FROM t UNION SELECT * FROM t) u
            STRANGE           ; id FROM t WHERE d IS NULL AND id IS STRANGE
            WITH ROLLUP LIMIT ; a.e FROM t a, t b GROUP BY a.e WITH ROLLUP LIMIT 1
            DEFAULT(id)       ; DEFAULT(a.id) FROM t a LEFT JOIN t b ON TRUE
            """)
    void refuses(String message, String query) {
        assertThatThrownBy(() -> repair(query)).isInstanceOf(SqlError.class).hasMessageContaining(message);
    }

    private static String withoutLayout(String sql) {
        return sql.replace(" ", "").replace("`", "").replace("_utf8mb4", "").replace("COLLATEutf8mb4_bin", "");
    }

    private static String repair(String query) {
        QueryContext context = SCHEMA.bind("SELECT " + query);
        Edits edits = new Edits(context.sql());
        TypeRepairs repairs = new TypeRepairs(context, edits);
        repairs.apply(removed -> false);
        repairs.finish();
        return edits.render().chars();
    }
}
