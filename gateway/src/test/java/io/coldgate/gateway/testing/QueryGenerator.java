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

    private String word() {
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

    private String pick(String... choices) {
        return choices[random.nextInt(choices.length)];
    }

    private String pick(List<String> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    private String comparison(String table) {
        int kind = random.nextInt(10);
        String column = table + (kind < 4 ? pick(NUMBERS) : kind < 7 ? pick(TEXT) : kind < 9 ? pick(TIMES) : "state");
        Supplier<String> constant = () -> kind < 4
                ? number()
                : kind < 7
                        ? pick(word(), word(), word(), word(), "42", "LOWER(" + word() + ")")
                        : kind < 9
                                ? pick(
                                        time(),
                                        date(),
                                        "DATE " + date(),
                                        date() + " + INTERVAL 1 DAY",
                                        "'2024-02-01 12:30:00.04'")
                                : pick("'z'", "'A'", "'ab '", "'q'");
        return switch (random.nextInt(12)) {
            case 0 -> column + pick(" IS NULL", " IS NOT NULL");
            case 1 -> column + pick(" IN (", " NOT IN (") + constant.get() + ", " + constant.get() + ")";
            case 2 -> column + pick(" BETWEEN ", " NOT BETWEEN ") + constant.get() + " AND " + constant.get();
            case 3 -> constant.get() + " " + pick(OPERATORS) + " " + column;
            case 4 ->
                pick(
                        "CAST(" + column + " AS CHAR) LIKE '%a%'",
                        table + "uca COLLATE utf8mb4_bin = " + word(),
                        table + "bin COLLATE utf8mb4_general_ci = " + word(),
                        table + "ci = BINARY " + word());
            default -> column + " " + pick(OPERATORS) + " " + constant.get();
        };
    }

    private String condition(int depth, String... tables) {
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

    /** A query over archived tables {@code a} and {@code b} and hot table {@code hot}, whose answer SQL fixes. */
    public String query() {
        String join = pick(" JOIN ", " LEFT JOIN ", " RIGHT JOIN ") + pick("b", "hot") + " y ON x."
                + pick("n = y.n", "ci = y.ci", "id = y.id");
        return switch (random.nextInt(11)) {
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
            default ->
                "SELECT id FROM a WHERE " + condition(1, "") + pick(" UNION ", " UNION ALL ") + "SELECT n FROM b WHERE "
                        + condition(1, "");
        };
    }
}
