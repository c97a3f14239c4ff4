package io.coldgate.plan.repair;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.coldgate.core.mysql.ServerVersion;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.table.TableName;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.ValueOrder;
import io.coldgate.plan.calcite.CalcitePlanner;
import io.coldgate.plan.catalog.ArchivedTableInfo;
import io.coldgate.plan.catalog.CatalogLookup;
import io.coldgate.plan.catalog.DataDictionary;
import io.coldgate.plan.resolve.PlanningContext;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.plan.session.Parameter;
import io.coldgate.plan.session.ResultColumn;
import io.coldgate.plan.session.SessionProbe;
import io.coldgate.plan.session.SessionState;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * The rewrites for MySQL of queries on the archived table {@code t (id, e, z, d)}. In an expected text, {@code #e} is the
 * number of the ENUM {@code e}.
 */
class TypeRepairsTest {
    private static final Dialect MYSQL = Dialect.standard(new ServerVersion(false, 80_400));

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
        Statement sql = new Statement("SELECT " + query, MYSQL);
        SilentServer server = new SilentServer();
        PlanningContext planning = new PlanningContext(server, server, server, new CalcitePlanner(), Set.of());
        Edits edits = new Edits(sql);
        TypeRepairs repairs = new TypeRepairs(QueryContext.of(planning, new QueryStructure(sql, false)), edits);
        repairs.apply(removed -> false);
        repairs.finish();
        return edits.render();
    }

    /** Has the one table, and describes no query, so that every type must come from the binder. */
    private static final class SilentServer implements SessionProbe, CatalogLookup, DataDictionary, ArchivedTableInfo {
        private final List<Column> columns = List.of(
                new Column(0, 0, "id", ColumnType.of("int"), false, false),
                new Column(
                        1,
                        1,
                        "e",
                        ColumnType.parse("enum('b','a')", "utf8mb4_bin").orElseThrow(),
                        true,
                        false),
                new Column(2, 2, "z", ColumnType.of("int(4) unsigned zerofill"), true, false),
                new Column(3, 3, "d", ColumnType.of("date"), false, false));

        @Override
        public SessionState state() {
            return new SessionState(
                    MYSQL,
                    "s",
                    "utf8mb4",
                    null,
                    Set.of(),
                    ZoneOffset.UTC,
                    Long.MAX_VALUE,
                    "REPEATABLE-READ",
                    1 << 24,
                    0,
                    true,
                    false,
                    false);
        }

        @Override
        public @Nullable Parameter parameter(int index) {
            return null;
        }

        @Override
        public List<ResultColumn> describe(String sql) {
            throw new UnsupportedOperationException();
        }

        @Override
        public @Nullable List<ResultColumn> tryDescribe(String sql) {
            return null;
        }

        @Override
        public int evaluate(String sql, BiConsumer<List<ResultColumn>, byte[][]> rows) {
            throw new UnsupportedOperationException();
        }

        @Override
        public void stopClock() {
            throw new UnsupportedOperationException();
        }

        @Override
        public boolean namesIgnoreCase() {
            return false;
        }

        @Override
        public @Nullable ArchivedTableInfo archived(@Nullable TableName name) {
            return name().equals(name) ? this : null;
        }

        @Override
        public @Nullable DependentProgram view(@Nullable TableName name) {
            return null;
        }

        @Override
        public @Nullable DependentProgram routine(TableName name) {
            return null;
        }

        @Override
        public @Nullable ArchivedTableInfo reached(TableName name) {
            return archived(name);
        }

        @Override
        public boolean isStoredFunction(String name) {
            return false;
        }

        @Override
        public boolean watches(String name, boolean writing) {
            return name.equals("t");
        }

        @Override
        public boolean isMaterialized(TableName view) {
            return false;
        }

        @Override
        public boolean defaultDependsOnRow(TableName table, Column column) {
            return false;
        }

        @Override
        public boolean hasJsonCheck(TableName table, Column column) {
            return false;
        }

        @Override
        public TableName name() {
            return new TableName("s", "t");
        }

        @Override
        public TableLayout layout() {
            return new TableLayout(name(), columns, columns.subList(0, 1), null, List.of());
        }

        @Override
        public @Nullable ValueOrder order(Column column) {
            return null;
        }

        @Override
        public LiveTable requireUnchanged() {
            throw new UnsupportedOperationException();
        }
    }
}
