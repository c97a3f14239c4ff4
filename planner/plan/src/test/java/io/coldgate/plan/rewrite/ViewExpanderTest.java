package io.coldgate.plan.rewrite;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.archive.dependents.StoredProgram;
import io.coldgate.core.mysql.ServerVersion;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.table.TableName;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.ValueOrder;
import io.coldgate.plan.catalog.ArchivedTableInfo;
import io.coldgate.plan.catalog.CatalogLookup;
import io.coldgate.plan.catalog.DataDictionary;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.text.Statement;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The rewrites of queries on the archived table {@code s.t (id, a, b)} and the view {@code s.v} of it. */
class ViewExpanderTest {
    private static final Dialect DIALECT = Dialect.standard(new ServerVersion(true, 101_108));

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            TABLE t ORDER BY a                                          | SELECT * FROM t ORDER BY a
            SELECT s.t.a, s.t.*, s.u.a FROM t, u                        | SELECT t.a, t.*, s.u.a FROM t, u
            SELECT _rowid FROM t                                        | SELECT t.id AS _rowid FROM t
            SELECT a FROM v                                             | SELECT a FROM s.t AS v WHERE (v.b > 0)
            SELECT * FROM (TABLE t) d JOIN u                            | SELECT * FROM s.t AS d JOIN u
            SELECT a FROM (SELECT a FROM t WHERE b) d WHERE a OR 1      | SELECT a FROM s.t AS d WHERE (a OR 1) AND (d.b)
            SELECT SUM(x) n FROM (SELECT a + 1 x FROM t) d              | SELECT SUM((d.a + 1)) n FROM s.t AS d
            SELECT MAX(CONVERT(date, DATE)) n FROM (SELECT a date FROM t) d | SELECT MAX(CONVERT(d.a, DATE)) n FROM s.t AS d
            WITH c (x) AS (SELECT a FROM t) SELECT DISTINCT x FROM c    | WITH c (x) AS (SELECT 1) SELECT DISTINCT c.a AS x FROM s.t AS c
            """)
    void rewrites(String query, String expected) {
        assertThat(withoutLayout(expand(query))).isEqualTo(withoutLayout(expected));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT a AS _rowid FROM t ORDER BY _rowid",
                "SELECT a FROM (SELECT a FROM t LIMIT 1) d",
                "SELECT a FROM (SELECT DISTINCT a FROM t) d",
                "SELECT a FROM (SELECT a FROM t WHERE RAND() < 0.5) d",
                "SELECT a FROM (SELECT a FROM t WHERE b IN (SELECT 1)) d",
                "SELECT a FROM (SELECT a FROM t WHERE b IS STRANGE) d",
                "SELECT a AS b FROM (SELECT a FROM t) d GROUP BY b",
                "SELECT x FROM (SELECT a + 1 x FROM t) d",
                "SELECT SUM(x) FROM (SELECT stored(a) x FROM t) d",
                "SELECT SUM(x) FROM u LEFT JOIN (SELECT 1 x FROM t) d ON TRUE",
                "SELECT x, COUNT(*) FROM (SELECT IFNULL(a, 0) x FROM t) d",
                "SELECT COUNT(*) FROM (SELECT 1 x FROM t) d GROUP BY x",
                "SELECT JSON_ARRAYAGG(x) FROM (SELECT a > 1 x FROM t) d",
                "SELECT MAX(x->'$.a') FROM (SELECT CONCAT(a) x FROM t) d",
                "SELECT SUM(x), (SELECT x) FROM (SELECT a x FROM t) d"
            })
    void leavesAlone(String query) {
        assertThat(expand(query)).isEqualTo(query);
    }

    private static String withoutLayout(String sql) {
        return sql.replace(" ", "").replace("`", "");
    }

    private static String expand(String query) {
        OneTable catalog = new OneTable();
        Statement sql = ViewExpander.withoutTableStatements(new Statement(query, DIALECT));
        return new ViewExpander(catalog, catalog, "s")
                .unfold(new QueryStructure(sql, false))
                .sql()
                .text();
    }

    private static final class OneTable
            implements CatalogLookup, CatalogLookup.DependentProgram, ArchivedTableInfo, DataDictionary {
        private final List<Column> columns = IntStream.range(0, 3)
                .mapToObj(i -> new Column(i, i, List.of("id", "a", "b").get(i), ColumnType.of("int"), i > 0, false))
                .toList();

        @Override
        public TableName name() {
            return new TableName("s", "t");
        }

        @Override
        public TableLayout layout() {
            return new TableLayout(name(), columns, columns.subList(0, 1), null, List.of());
        }

        @Override
        public ValueOrder order(Column column) {
            return ValueOrder.Natural.SIGNED;
        }

        @Override
        public LiveTable requireUnchanged() {
            List<LiveTable.UniqueKey> keys =
                    List.of(new LiveTable.UniqueKey("PRIMARY", List.of("id"), true, List.of(0)));
            return new LiveTable(
                    name(),
                    "BASE TABLE",
                    "InnoDB",
                    columns,
                    List.of(),
                    keys,
                    Map.of(),
                    Set.of(),
                    Map.of(),
                    Set.of(),
                    null);
        }

        @Override
        public StoredProgram program() {
            String body = "select `s`.`t`.`a` AS `a` from `s`.`t` where `s`.`t`.`b` > 0";
            return new StoredProgram(StoredProgram.Kind.VIEW, new TableName("s", "v"), body, null, null);
        }

        @Override
        public ArchivedTableInfo archive() {
            return this;
        }

        @Override
        public boolean namesIgnoreCase() {
            return false;
        }

        @Override
        public ArchivedTableInfo archived(TableName name) {
            return name().equals(name) ? this : null;
        }

        @Override
        public DependentProgram view(TableName name) {
            return program().name().equals(name) ? this : null;
        }

        @Override
        public DependentProgram routine(TableName name) {
            return null;
        }

        @Override
        public ArchivedTableInfo reached(TableName name) {
            return view(name) != null ? this : archived(name);
        }

        @Override
        public boolean isStoredFunction(String name) {
            return name.equals("stored");
        }

        @Override
        public boolean watches(String name, boolean writing) {
            return reached(new TableName("s", name)) != null;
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
    }
}
