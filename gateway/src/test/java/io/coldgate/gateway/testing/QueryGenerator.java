package io.coldgate.gateway.testing;

import static java.util.stream.Collectors.joining;

import java.math.BigDecimal;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Makes two tables of awkward values, and queries over them, from a seed. */
public final class QueryGenerator {
    private static final List<String> WORDS = List.of(
            "a", "A", "a ", "á", "ab", "Ab", "b", "B ", "ß", "ss", "42", "042", "4x", "", "a\\t", "z", "Ÿ", "€");
    private static final List<String> TEXT = List.of("ci", "uca", "bin", "legacy");
    private static final List<String> NUMBERS = List.of("id", "n", "u", "amount");
    private static final List<String> TIMES = List.of("at", "day", "stamp");
    private static final List<String> OPERATORS = List.of("=", "=", "<>", "<", "<=", ">", ">=", "<=>");
    /** It has more digits than any column. */
    private static final String FINER_TIME = "'2024-02-01 12:30:00.04'";

    private final Random random;

    public QueryGenerator(long seed) {
        random = new Random(seed);
    }

    /** {@code split} says which rows to archive. It is random, so the tiers interleave. */
    public String table(String name, int rows) {
        return """
                CREATE TABLE %s (id INT PRIMARY KEY, split BOOL NOT NULL, n SMALLINT, u BIGINT UNSIGNED, amount DECIMAL(8, 2),
                  ci VARCHAR(8), uca VARCHAR(8) COLLATE utf8mb4_unicode_ci, bin VARCHAR(8) COLLATE utf8mb4_bin,
                  legacy VARCHAR(8) CHARACTER SET latin1, state ENUM('z', 'a', 'ab'), at DATETIME(1), day DATE,
                  stamp TIMESTAMP NULL) DEFAULT CHARSET = utf8mb4;
                INSERT INTO %1$s VALUES %s;
                """.formatted(
                        name, IntStream.rangeClosed(1, rows).mapToObj(this::row).collect(joining(",")));
    }

    int below(int bound) {
        return random.nextInt(bound);
    }

    private String row(int id) {
        Stream<String> values = Stream.of(
                Integer.toString(random.nextInt(21) - 10),
                pick("0", "3", "9223372036854775808", "18446744073709551615"),
                decimal(),
                word(),
                word(),
                word(),
                word(),
                pick("'z'", "'a'", "'ab'"),
                time(),
                date(),
                "'" + time().substring(1, 20) + "'");
        return "(" + id + ", " + (random.nextInt(4) > 0) + ", "
                + values.map(value -> random.nextInt(8) == 0 ? "NULL" : value).collect(joining(", ")) + ")";
    }

    String word() {
        return "'" + pick(WORDS) + "'";
    }

    private String decimal() {
        return BigDecimal.valueOf(random.nextInt(41) * 25L - 500, 2).toPlainString();
    }

    private String date() {
        return "'2024-0" + (1 + random.nextInt(3)) + "-0" + (1 + random.nextInt(3)) + "'";
    }

    private String time() {
        return date().substring(0, 11) + pick(" 00:00:00", " 12:30:00", " 23:59:59.5") + "'";
    }

    private String respeltTime() {
        String time = time();
        return pick(
                time.replace(' ', 'T'),
                time.replace("-0", "-"),
                time.replace('-', '/'),
                time.substring(0, 17) + "'",
                time.replaceAll("[- :]", ""),
                date().replace("-", ""),
                date().replaceAll("[-']", ""));
    }

    private String introducedWord() {
        return pick("_utf8mb4", "_binary", "_latin1", "N") + pick("'a'", "'Ab'", "'b '", "'42'");
    }

    private String like(String column, boolean dated) {
        String start = dated ? date().substring(1, 3 + random.nextInt(9)) : pick(WORDS);
        return column
                + pick(" LIKE ", " LIKE ", " LIKE ", " NOT LIKE ")
                + pick(
                                "'%s%%'",
                                "'%s%%'",
                                "'%s'",
                                "'%s_'",
                                "'%s%%b'",
                                "CONCAT('%s', '%%')",
                                "BINARY '%s%%'",
                                "'|%s%%' ESCAPE '|'")
                        .formatted(start);
    }

    private String number() {
        return pick(
                Integer.toString(random.nextInt(21) - 10),
                Integer.toString(random.nextInt(150)),
                decimal(),
                "'3'",
                "2e0",
                "9223372036854775808",
                "70000",
                "1 + 2",
                "NULL");
    }

    String pick(String... choices) {
        return choices[random.nextInt(choices.length)];
    }

    private String pick(List<String> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    private String comparison(String table) {
        if (random.nextInt(16) == 0) {
            return table
                    + pick("uca COLLATE utf8mb4_bin = ", "bin COLLATE utf8mb4_general_ci = ", "ci = BINARY ")
                    + word();
        }
        int kind = random.nextInt(10);
        return comparison(table, kind < 4 ? pick(NUMBERS) : kind < 7 ? pick(TEXT) : kind < 9 ? pick(TIMES) : "state");
    }

    private String constantFor(String name) {
        if (NUMBERS.contains(name)) {
            return number();
        } else if (TEXT.contains(name)) {
            return pick(word(), word(), word(), word(), "42", "LOWER(" + word() + ")", introducedWord());
        } else if (TIMES.contains(name)) {
            return pick(time(), date(), "DATE " + date(), date() + " + INTERVAL 1 DAY", FINER_TIME, respeltTime());
        }
        return pick("'z'", "'A'", "'ab '", "'q'");
    }

    private String comparison(String table, String name) {
        String column = table + name;
        Supplier<String> constant = () -> constantFor(name);
        return switch (random.nextInt(12)) {
            case 0 -> column + pick(" IS NULL", " IS NOT NULL");
            case 1 -> column + pick(" IN (", " NOT IN (") + constant.get() + ", " + constant.get() + ")";
            case 2 -> column + pick(" BETWEEN ", " NOT BETWEEN ") + constant.get() + " AND " + constant.get();
            case 3 -> compared(constant.get(), pick(OPERATORS), column);
            case 5 -> NUMBERS.contains(name) ? column + " = " + number() : like(column, TIMES.contains(name));
            case 4 -> "CAST(" + column + " AS CHAR) LIKE '%a%'";
            default -> compared(column, pick(OPERATORS), constant.get());
        };
    }

    /** MySQL rounds a time to the column's digits only if it looks it up in an index, so equality depends on its plan. */
    private static String compared(String left, String operator, String right) {
        boolean dependsOnPlan = (left.equals(FINER_TIME) || right.equals(FINER_TIME))
                && List.of("=", "<=>", "<>").contains(operator);
        return left + " " + (dependsOnPlan ? ">=" : operator) + " " + right;
    }

    String condition(int depth, String... tables) {
        return switch (depth == 0 ? 0 : random.nextInt(6)) {
            case 1, 2 -> condition(depth - 1, tables) + " AND " + condition(depth - 1, tables);
            case 3 -> "(" + condition(depth - 1, tables) + " OR " + condition(depth - 1, tables) + ")";
            case 4 -> "NOT (" + condition(depth - 1, tables) + ")";
            default -> comparison(pick(tables));
        };
    }

    private String page(String... unique) {
        return " ORDER BY " + pick(pick(NUMBERS), pick(TEXT), pick(TIMES), "state") + pick("", " DESC") + ", "
                + String.join(", ", unique) + pick("", " LIMIT 7", " LIMIT 3, 5");
    }

    private String aggregates(String table) {
        return Stream.generate(() -> pick(
                                "COUNT(*)",
                                "COUNT(%sci)",
                                "SUM(%samount)",
                                "SUM(%su)",
                                "AVG(%sn)",
                                "AVG(%samount)",
                                "MIN(%sat)",
                                "MAX(%su)",
                                "MAX(%sstamp)",
                                "MIN(%sday)")
                        .formatted(table))
                .limit(3)
                .collect(joining(", "));
    }

    String joinKind() {
        return pick(" JOIN ", " LEFT JOIN ", " LEFT JOIN ", " RIGHT JOIN ");
    }

    /** A condition on a small integer. About half of these hold for NULL, and so for a row that a join has padded. */
    String nullTest(String... columns) {
        return pick(
                        "%1$s IS NULL",
                        "%1$s IS NOT NULL",
                        "%1$s > %3$d",
                        "NOT %1$s <=> %3$d",
                        "COALESCE(%1$s, %3$d) = %3$d",
                        "%1$s NOT BETWEEN %3$d AND 7",
                        "%3$d NOT BETWEEN %1$s AND 0",
                        "%1$s NOT IN (%3$d, 1)",
                        "(%1$s > %3$d) IS NOT TRUE",
                        "(%1$s < %3$d OR %2$s IS NULL)",
                        "(%1$s < %3$d OR %2$s > 2)",
                        "NOT (%1$s > %3$d AND %2$s < 5)",
                        "(%1$s, %2$s) > (%3$d, 0)",
                        "%1$s > ALL (SELECT n FROM hot WHERE id < %3$d)",
                        "%3$d > 0")
                .formatted(pick(columns), pick(columns), random.nextInt(11) - 3);
    }

    String on(String left, String right) {
        return " ON " + left + pick(".id = ", ".n = ") + right + ".id"
                + pick(
                        "",
                        " AND " + nullTest(left + ".n", right + ".n"),
                        " AND " + condition(0, left + ".", right + "."));
    }

    private String nestedJoins() {
        String third = pick("a z", "hot z");
        String from = random.nextBoolean()
                ? "a x" + joinKind() + "b y" + on("x", "y") + joinKind() + third + on(pick("x", "y"), "z")
                : "a x" + joinKind() + "(b y" + joinKind() + third + on("y", "z") + ")" + on("x", pick("y", "z"));
        return "SELECT x.id, y.id, z.id FROM " + from + " WHERE " + nullTest("x.n", "y.n", "z.n")
                + pick("", " AND " + nullTest("y.n", "z.n"));
    }

    private String sharedColumns() {
        String join = random.nextBoolean()
                ? joinKind() + "b y USING (id, n)"
                : " NATURAL" + joinKind() + "(SELECT id, n FROM b WHERE " + condition(0, "") + ") y";
        return "SELECT id, x.id, y.id FROM a x" + join + " WHERE " + nullTest("n", "x.n", "y.n");
    }

    /** A query with the integer columns {@code p} and {@code q}. */
    private String pairs() {
        return pick(
                "SELECT id AS p, n AS q FROM b WHERE " + condition(0, ""),
                "SELECT DISTINCT n AS p, id MOD 3 AS q FROM b",
                "SELECT n AS p, id AS q FROM b ORDER BY id DESC LIMIT 40",
                "SELECT n AS p, COUNT(*) AS q FROM a GROUP BY n",
                "SELECT n AS p, MIN(id) AS q FROM a GROUP BY n",
                "SELECT n AS p, ROW_NUMBER() OVER (ORDER BY id) AS q FROM b",
                "SELECT id AS p, COALESCE(n, 0) AS q FROM b",
                "SELECT id AS p, n AS q FROM a UNION SELECT n, id FROM b",
                "SELECT id AS p, n AS q FROM a UNION ALL SELECT id, n FROM " + pick("b", "hot"),
                "SELECT i.n AS p, j.n AS q FROM a i" + joinKind() + "b j" + on("i", "j"));
    }

    private String derivedTable() {
        return random.nextBoolean()
                ? "SELECT p, q FROM (" + pairs() + ") d WHERE " + nullTest("p", "q")
                : "SELECT x.id, p, q FROM " + pick("a", "hot") + " x" + joinKind() + "(" + pairs() + ") d ON x.id = p"
                        + pick("", " AND " + nullTest("x.n", "q")) + " WHERE " + nullTest("x.n", "p", "q");
    }

    private String commonTable() {
        return "WITH w " + pick("", "(q, p) ") + "AS (" + pairs() + ") "
                + pick(
                        "SELECT x.p, y.q FROM w x" + joinKind() + "w y ON x.p = y.q WHERE " + nullTest("x.q", "y.p"),
                        "SELECT p, q FROM w WHERE " + nullTest("p") + " UNION ALL SELECT p, q FROM w WHERE "
                                + nullTest("q"),
                        "SELECT p, q FROM w WHERE " + nullTest("p", "q") + " AND q < (SELECT MAX(q) FROM w)");
    }

    private String having() {
        return pick(
                "SELECT n, COUNT(*) AS c FROM a GROUP BY n HAVING " + nullTest("n", "c"),
                "SELECT n AS k, MAX(id) AS id FROM a GROUP BY k HAVING " + nullTest("k", "id"),
                "SELECT id AS n, n AS id FROM a HAVING " + nullTest("n", "id"),
                "SELECT n AS k, MAX(id) AS n FROM a GROUP BY 1 HAVING " + nullTest("n"),
                "SELECT n, COUNT(*) FROM a GROUP BY n WITH ROLLUP HAVING COUNT(*) > 5",
                "SELECT y.n, COUNT(*) FROM a x" + joinKind() + "b y ON x.id = y.id GROUP BY " + pick("n", "y.n", "1")
                        + " HAVING n > " + random.nextInt(5));
    }

    /** The inner table hides the outer one's columns, unless they are qualified. */
    private String correlated() {
        String rows = " FROM " + pick("b", "hot") + " y WHERE y.id = x.id AND " + condition(1, "", "x.");
        return pick(
                "SELECT id FROM a x WHERE " + pick("", "NOT ") + "EXISTS (SELECT 1" + rows + ")",
                "SELECT id, (SELECT COUNT(*)" + rows + ") FROM a x WHERE " + condition(0, ""));
    }

    /** The server refuses to mix two collations of one character set, unless one is binary. */
    private List<String> compatibleColumns() {
        return List.of(NUMBERS, List.of(pick("ci", "uca"), "bin", "legacy"), TIMES)
                .get(random.nextInt(3));
    }

    /** The two sides of the equality may differ in type or collation, which can change what the condition means. */
    private String equalColumns() {
        List<String> kind = compatibleColumns();
        String ours = pick(kind);
        String theirs = pick(ours, ours, pick(kind));
        String condition = comparison("y.", theirs);
        return "SELECT x.id, y.id FROM a x" + joinKind() + pick("b", "hot") + " y ON x." + ours + " = y." + theirs
                + pick(" AND ", " WHERE ") + condition;
    }

    private String filteredUnion() {
        List<String> kind = compatibleColumns();
        String first = pick(kind);
        String branch = "SELECT id AS k, " + first + " FROM a";
        return "SELECT k FROM (" + pick(branch, "(" + branch + " ORDER BY id LIMIT 60)") + " UNION ALL SELECT id, "
                + pick(first, first, pick(kind)) + " FROM " + pick("b", "hot") + ") d WHERE " + comparison("", first);
    }

    /** A query over archived tables {@code a} and {@code b} and hot table {@code hot}, whose answer SQL fixes. */
    public String query() {
        String join = pick(" JOIN ", " LEFT JOIN ", " RIGHT JOIN ") + pick("b", "hot") + " y ON x."
                + pick("n = y.n", "ci = y.ci", "id = y.id");
        return switch (random.nextInt(19)) {
            case 0, 1 -> "SELECT * FROM a WHERE " + condition(2, "") + pick("", page("id"));
            case 2 -> "SELECT id, CONCAT(ci, n), amount / 3 FROM a WHERE " + condition(1, "") + page("id");
            case 3 ->
                "SELECT " + aggregates("") + " FROM a WHERE " + condition(1, "")
                        + pick("", " GROUP BY " + pick(TEXT), " GROUP BY state, n");
            case 4 ->
                "SELECT " + pick("MONTH(at)", "DATE(stamp)", "HOUR(at)", "n DIV 3", "state") + " AS k, "
                        + aggregates("") + ", SUM(n > 0) FROM a WHERE " + condition(1, "") + " GROUP BY k"
                        + pick("", " ORDER BY k");
            case 5, 6 ->
                "SELECT x.id, y.id FROM a x" + join + pick("", " AND " + condition(0, "x.", "y.")) + " WHERE "
                        + condition(1, "x.", "y.");
            case 7 ->
                "SELECT y.state, " + aggregates(pick("x.", "y.")) + " FROM a x" + join + " AND "
                        + condition(0, "x.", "y.") + " GROUP BY y.state";
            case 8 ->
                "SELECT id FROM " + pick("hot", "a") + " x WHERE " + condition(0, "x.") + " AND "
                        + pick(
                                "n IN (SELECT n FROM b WHERE ",
                                "n NOT IN (SELECT n FROM b WHERE ",
                                "EXISTS (SELECT * FROM b WHERE b.n = x.n AND ",
                                "NOT EXISTS (SELECT 1 FROM b WHERE b.ci = x.ci AND ")
                        + condition(1, "") + ")";
            case 9 ->
                "SELECT id, state FROM (SELECT * FROM a WHERE " + condition(0, "") + pick("", page("id")) + ") x WHERE "
                        + condition(1, "", "x.") + page("id");
            case 10 -> nestedJoins();
            case 11 -> derivedTable();
            case 12 -> commonTable();
            case 13 -> having();
            case 16, 17 -> equalColumns();
            case 18 -> filteredUnion();
            case 14 -> random.nextBoolean() ? sharedColumns() : correlated();
            default ->
                "SELECT id FROM a WHERE " + condition(1, "") + pick(" UNION ", " UNION ALL ") + "SELECT n FROM b WHERE "
                        + condition(1, "");
        };
    }
}
