package io.coldgate.sql.parser;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.lexer.Tokens;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.testing.Dialects;
import io.coldgate.sql.testing.TreeInvariants;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Opaque;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** The longest and deepest statements are parsed, and their trees walked, on a stack of 1 MB. */
class ParserLimitsTest {
    /** Far more than any bound on a tree's height. {@code -Dlinks} sets it. */
    private static final int LINKS = Integer.getInteger("links", 5000);

    private static final int DEPTH = Tokens.MAX_DEPTH;

    /** The servers allow no more levels of queries. */
    private static final int QUERY_DEPTH = 63;

    private static String nest(String before, String inner, String after, int levels) {
        return before.repeat(levels) + inner + after.repeat(levels);
    }

    static Stream<Arguments> ordinary() {
        return Stream.of(
                arguments("AND", "SELECT a" + " AND NOT b + 1 = c".repeat(LINKS / 4)),
                arguments("OR", "SELECT a" + " OR b LIKE c AND d".repeat(LINKS / 4)),
                arguments("WHEN", "SELECT CASE" + " WHEN a = 1 THEN -b".repeat(LINKS / 4) + " END"),
                arguments("IN", "SELECT a IN (0" + ", -1".repeat(LINKS) + ")"),
                arguments("UNION", "SELECT 1" + " UNION SELECT 1".repeat(LINKS)),
                arguments(
                        "CTEs",
                        "WITH c AS (SELECT 1)"
                                + IntStream.range(0, LINKS / 5)
                                        .mapToObj(i -> ", c" + i + " AS (WITH d AS (SELECT 1) SELECT 1)")
                                        .collect(Collectors.joining())
                                + " SELECT 1"),
                arguments("sum", "SELECT a" + " + -b * COALESCE(c, 0)".repeat(300)),
                arguments("joins", "SELECT 1 FROM t" + " LEFT JOIN u ON a = b".repeat(60)),
                arguments("parentheses", "SELECT " + nest("(", "a", ")", DEPTH)),
                arguments("sum in a view", "SELECT " + nest("(", "a", " + b)", DEPTH)),
                arguments("sum to the right", "SELECT " + nest("a + (", "a", ")", DEPTH)),
                arguments("OR to the right", "SELECT " + nest("a = 1 OR (", "a", ")", DEPTH)),
                arguments("calls", "SELECT " + nest("IF(a = 1, b, ", "a", ")", DEPTH)),
                arguments("ELSE", "SELECT " + nest("CASE WHEN a THEN b ELSE ", "a", " END", DEPTH)),
                arguments("nested queries", nest("(", "SELECT 1", ")", DEPTH)),
                arguments("nested tables", "SELECT 1 FROM " + nest("(", "t", ")", DEPTH)),
                arguments("derived tables", nest("SELECT a FROM (", "SELECT 1", ") t", QUERY_DEPTH)),
                arguments("subqueries", nest("SELECT a FROM t WHERE b AND a IN (", "SELECT 1", ")", QUERY_DEPTH)));
    }

    /** The last argument says whether the unknown part is an expression, so that the query around it is not refused. */
    static Stream<Arguments> excessive() {
        String list = "a" + ", a".repeat(LINKS);
        return Stream.of(
                arguments("NOT", "SELECT " + "NOT ".repeat(LINKS) + "a", true),
                arguments("minus", "SELECT " + "- ".repeat(LINKS) + "a", true),
                arguments("plus", "SELECT a" + " + a".repeat(LINKS), true),
                arguments("equals", "SELECT a" + " = a".repeat(LINKS), true),
                arguments("COLLATE", "SELECT a" + " COLLATE c".repeat(LINKS), true),
                arguments("assignments", "SELECT " + "@a := ".repeat(LINKS) + "1", true),
                arguments("intervals", "SELECT " + "INTERVAL 1 DAY + ".repeat(LINKS) + "a", true),
                arguments("CASE", "SELECT " + nest("CASE ", "a", " WHEN 1 THEN 1 END", LINKS / 3), true),
                arguments(
                        "CASE after operators",
                        "SELECT " + nest("CASE WHEN a OR a XOR a AND a = a | ", "a", " THEN 1 END", LINKS / 8),
                        true),
                arguments("braces", "SELECT " + nest("{fn ", "a", "}", LINKS), true),
                arguments("sums in sums", "SELECT " + nest("(", "a", " + a".repeat(LINKS / DEPTH) + ")", DEPTH), true),
                arguments("unknown in parentheses", "SELECT " + nest("(", list, " ? ?)", DEPTH), true),
                arguments("unknown in calls", "SELECT " + nest("f(", list, " ? ?)", DEPTH), true),
                arguments("unknown in casts", "SELECT " + nest("CAST(", list, " ? ?)", DEPTH), true),
                arguments("unknown around subqueries", nest("SELECT (", "SELECT " + list, ") ? ?", QUERY_DEPTH), true),
                arguments("unknown in windows", "SELECT " + nest("f() OVER (ORDER BY ", list, " ASC ?)", DEPTH), true),
                arguments("unknown queries", nest("SELECT 1 FROM (", "SELECT " + list, ") t ? ?", DEPTH), false),
                arguments("scalar subqueries", nest("SELECT (", "SELECT 1", ")", DEPTH), false),
                arguments("derived tables", nest("SELECT a FROM (", "SELECT 1", ") t", DEPTH), false),
                arguments("CTEs", nest("WITH c AS (", "SELECT 1", ") SELECT 1", DEPTH), false),
                arguments("unclosed", "SELECT " + "(SELECT ".repeat(DEPTH) + list, false),
                arguments(
                        "subqueries in operators",
                        nest("SELECT NOT a OR - - (", "SELECT 1", ") + 1 + 1", DEPTH),
                        false),
                arguments("joins", "SELECT 1 FROM t" + " JOIN t".repeat(LINKS), false),
                arguments("commas", "SELECT 1 FROM " + list, false),
                arguments(
                        "joins in joins",
                        "SELECT 1 FROM " + nest("(", "t", ", t".repeat(LINKS / DEPTH) + ")", DEPTH),
                        false),
                arguments(
                        "joins in derived tables",
                        nest("SELECT 1 FROM (", "SELECT 1", ") t" + ", t".repeat(LINKS / DEPTH), DEPTH),
                        false),
                arguments("outer join braces", "SELECT 1 FROM " + nest("{OJ ", "t", "}", LINKS), false),
                arguments("SET STATEMENT", "SET STATEMENT a = 1 FOR ".repeat(LINKS / 3) + "SELECT 1", false));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("ordinary")
    void aLongStatementIsUnderstood(String name, String sql) throws Exception {
        Statement statement = parseAndWalk(sql);
        assertThat(statement.root().has(Opaque.class)).as(name).isFalse();
        assertThat(isRefused(statement)).as(name).isFalse();
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("excessive")
    void whatIsTooDeepIsOpaque(String name, String sql, boolean expression) throws Exception {
        Statement statement = parseAndWalk(sql);
        assertThat(statement.root().has(Opaque.class)).as(name).isTrue();
        assertThat(isRefused(statement)).as(name).isEqualTo(!expression);
    }

    @Test
    void aStatementBeyondTheLimitsIsRefused() {
        for (String sql : List.of(nest("(", "1", ")", DEPTH + 1), ",".repeat(Tokens.MAX_TOKENS + 1))) {
            assertThatThrownBy(() -> new Tokens(RawSql.of(sql), Dialects.MYSQL))
                    .isInstanceOfSatisfying(
                            SqlError.class, e -> assertThat(e.refusal()).isEqualTo(Refusal.STATEMENT_SIZE));
        }
    }

    private static Statement parseAndWalk(String sql) throws Exception {
        return onSmallStack(() -> {
            Statement statement = new Statement(RawSql.of(sql), Dialects.MARIADB);
            Tokens tokens = new Tokens(RawSql.of(sql), Dialects.MARIADB);
            Node again = Parser.parseStatement(tokens);
            TreeInvariants.check(tokens, again);
            assertThat(statement.root().equals(again)).isTrue();
            assertThat(statement.root().hashCode()).isEqualTo(again.hashCode());
            List<Node> nodes = statement.root().all(Node.class);
            assertThat(nodes.stream()
                            .filter(node -> statement.parent(node) == null)
                            .count())
                    .isOne();
            return statement;
        });
    }

    private static boolean isRefused(Statement statement) throws Exception {
        return onSmallStack(() -> {
            try {
                return new QueryStructure(statement, false).blocks().isEmpty();
            } catch (SqlError e) {
                assertThat(e.refusal()).isEqualTo(Refusal.SYNTAX);
                return true;
            }
        });
    }

    private static <T> T onSmallStack(Supplier<T> work) throws InterruptedException, ExecutionException {
        FutureTask<T> task = new FutureTask<>(work::get);
        new Thread(null, task, "parser", 1 << 20).start();
        return task.get();
    }
}
