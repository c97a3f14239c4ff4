package io.coldgate.gateway.testing;

import java.util.List;

/**
 * Makes the statements that need only their first rows, or a count, from a seed. They read the tables of
 * {@link QueryGenerator}, and {@code log}, whose highest ids are hot. SQL fixes the answer of each.
 */
public final class PageGenerator {
    /**
     * A FROM and a WHERE clause, in which the first table is {@code x}.
     *
     * @param other the alias of the last table
     * @param ids columns that tell all the rows apart
     */
    private record Rows(String sql, String other, List<String> ids) {}

    private final QueryGenerator parts;

    public PageGenerator(long seed) {
        parts = new QueryGenerator(seed);
    }

    /** Statements to run in turn on one session. */
    public List<String> statements() {
        Rows rows = rows();
        return switch (parts.below(14)) {
            case 0, 1 -> List.of(distinctPage("", rows));
            case 2 -> List.of(existence(rows));
            case 3 -> List.of(extreme(rows));
            case 4, 5 -> List.of(count(rows));
            case 6 ->
                List.of(
                        pick(page("SQL_CALC_FOUND_ROWS ", rows), distinctPage("SQL_CALC_FOUND_ROWS ", rows)),
                        "SELECT FOUND_ROWS()");
            case 7 -> List.of(nestedPage(rows));
            case 8 -> List.of(foldedPage(rows));
            default -> List.of(page("", rows));
        };
    }

    private String pick(String... choices) {
        return parts.pick(choices);
    }

    private Rows rows() {
        String first = " FROM " + pick("log", "log", "log", "a", "a", "(SELECT * FROM log WHERE n <> 2)") + " x";
        String second = pick(" JOIN ", parts.joinKind()) + pick("hot", "hot", "b", "log") + " y";
        String on = pick(parts.on("x", "y"), parts.on("y", "x"), " ON y.id = x.n + 11", " ON y.n = x.n");
        return switch (parts.below(7)) {
            case 0, 1 -> new Rows(first + where("x"), "x", List.of("x.id"));
            case 2 ->
                new Rows(
                        first + second + on + parts.joinKind() + pick("hot", "a") + " z" + parts.on(pick("x", "y"), "z")
                                + where("z"),
                        "z",
                        List.of("x.id", "y.id", "z.id"));
            default -> new Rows(first + second + on + where("y"), "y", List.of("x.id", "y.id"));
        };
    }

    private String where(String other) {
        return pick(
                "",
                " WHERE " + parts.condition(0, "x.", other + "."),
                " WHERE " + parts.nullTest("x.n", other + ".n"),
                " WHERE " + serverCondition(other),
                " WHERE " + serverCondition(other) + pick(" AND ", " OR ") + parts.condition(0, "x."));
    }

    /** The gateway cannot evaluate these. Some keep so few rows that a page is full late, or never. */
    private String serverCondition(String other) {
        return pick(
                "x.id MOD " + (2 + parts.below(60)) + " = 1",
                "x.ci LIKE '%b%'",
                "CONCAT(x.ci, " + other + ".ci) REGEXP 'a.*b'",
                "x.id + 0 < " + parts.below(40),
                "MONTH(x.at) = 2",
                "x.n > " + other + ".amount",
                "x.n " + pick("", "NOT ") + "IN (SELECT n FROM " + pick("hot", "b") + " WHERE id < 6)",
                pick("", "NOT ") + "EXISTS (SELECT 1 FROM " + pick("hot", "b", "log") + " s WHERE s.id = x.n)");
    }

    private String direction() {
        return pick("", " DESC", " DESC");
    }

    private String order(Rows rows) {
        String column = pick("x.", "x.", "x.", rows.other() + ".")
                + pick("at", "at", "day", "stamp", "n", "u", "amount", "ci", "uca", "bin", "legacy", "state");
        String leading =
                pick("", "", column + direction() + ", ", column + direction() + ", ", pick("x.n + 1, ", "x.split, "));
        return " ORDER BY " + leading
                + String.join(
                        ", ", rows.ids().stream().map(id -> id + direction()).toList());
    }

    private String limit() {
        int count = Integer.parseInt(pick("1", "3", "3", "10", "10", "20", "45", "0"));
        return " LIMIT "
                + pick("" + count, "" + count, parts.below(30) + ", " + count, count + " OFFSET " + parts.below(420));
    }

    private String page(String options, Rows rows) {
        String columns = pick(
                "x.*",
                "x.id, " + rows.other() + ".ci AS other",
                "x.id, CONCAT(x.ci, '-', " + rows.other() + ".n) AS label, x.amount * 2",
                "x.id AS n, x.n AS id",
                "x.id, (SELECT COUNT(*) FROM " + pick("hot", "b") + " s WHERE s.n = x.n) AS related",
                "DISTINCT " + String.join(", ", rows.ids()));
        return "SELECT " + options + columns + rows.sql()
                + (columns.startsWith("DISTINCT")
                        ? " ORDER BY " + String.join(direction() + ", ", rows.ids())
                        : order(rows))
                + limit();
    }

    /** No text is selected, since DISTINCT may keep either of two strings that are equal in their collation. */
    private String distinctPage(String options, Rows rows) {
        String first = "x." + pick("id", "id", "n", "day", "at", "amount");
        String second = pick("x.state", "x.n DIV 4", rows.other() + ".n", rows.other() + ".id");
        return "SELECT " + options + "DISTINCT " + first + " AS p, " + second + " AS q" + rows.sql() + " ORDER BY "
                + pick(first, "p", "1") + direction() + ", q" + direction() + limit();
    }

    /** Each of these needs rows beyond those that it returns. */
    private String foldedPage(Rows rows) {
        return pick(
                "SELECT x.id, COUNT(*), MAX(" + rows.other() + ".n)" + rows.sql() + " GROUP BY x.id"
                        + pick("", " HAVING COUNT(*) > 1") + " ORDER BY x.id" + direction() + limit(),
                "SELECT x.n, COUNT(*)" + rows.sql() + " GROUP BY x.n ORDER BY x.n" + direction() + limit(),
                "SELECT x.id, " + pick("COUNT(*) OVER ()", "RANK() OVER (ORDER BY x.id)") + rows.sql() + order(rows)
                        + limit(),
                "SELECT x.id, x.n + 1 AS k" + rows.sql() + " HAVING k > 3 ORDER BY x.id" + direction() + limit());
    }

    private String nestedPage(Rows rows) {
        String page = "(SELECT x.id, x.n" + rows.sql() + order(rows) + limit() + ")";
        return pick(
                "SELECT d.id, s.ci FROM " + page + " d" + parts.joinKind() + pick("log", "hot") + " s ON s.id = d.id",
                "SELECT * FROM " + page + " d WHERE " + parts.nullTest("n"),
                page + " UNION ALL (SELECT id, n FROM b ORDER BY id DESC LIMIT 2)",
                "WITH w AS " + page + " SELECT id, (SELECT MAX(n) FROM w) FROM w",
                "SELECT h.id, (SELECT x.id FROM log x WHERE x.n = h.n ORDER BY x.id DESC LIMIT 1) FROM hot h");
    }

    private String existence(Rows rows) {
        return pick(
                "SELECT " + pick("", "NOT ") + "EXISTS (SELECT " + pick("1", "x.*") + rows.sql() + pick("", " LIMIT 1")
                        + ")",
                "SELECT id FROM hot h WHERE id < 4 AND EXISTS (SELECT 1" + rows.sql() + ")",
                "SELECT 1 AS one" + rows.sql() + limit(),
                "SELECT COUNT(*) FROM (SELECT " + pick("x.id", "DISTINCT x.n") + rows.sql() + limit() + ") d");
    }

    private String extreme(Rows rows) {
        String column = pick("x.", "x.", rows.other() + ".") + pick("id", "id", "n", "amount");
        String time = "x." + pick("at", "day", "stamp");
        String value = pick(
                "COALESCE(MAX(" + column + "), 0) + 1",
                "MIN(" + column + ") - 1",
                "MAX(" + column + ") - MIN(" + column + ")",
                "MAX(" + column + ") * 2, DATE(MIN(" + time + "))",
                "UNIX_TIMESTAMP(MAX(" + time + "))",
                "MAX(-" + column + ") + 1",
                "MAX(" + column + ") + COUNT(*)",
                "CONCAT(MAX(x.state), '')");
        return parts.below(4) > 0
                ? "SELECT " + value + rows.sql()
                : "SELECT id FROM log WHERE id > (SELECT " + pick("MAX", "MIN") + "(x.id) - 3" + rows.sql()
                        + ") ORDER BY id LIMIT 5";
    }

    private String count(Rows rows) {
        return pick(
                "SELECT COUNT(*)" + rows.sql(),
                "SELECT COUNT(*)" + rows.sql() + " ORDER BY x.at DESC" + pick("", " LIMIT 1", " LIMIT 1, 1"),
                "SELECT COUNT(" + pick("", "DISTINCT ") + pick("x.id", rows.other() + ".n") + ")" + rows.sql(),
                "SELECT COUNT(*) FROM (SELECT " + pick("x.*", "1 AS one", "DISTINCT x.id", "DISTINCT x.ci") + rows.sql()
                        + ") d",
                "SELECT COUNT(*) FROM (SELECT x.id, x.ci" + rows.sql() + order(rows) + pick("", limit()) + ") d",
                "SELECT COUNT(*) FROM (SELECT x.n" + rows.sql() + " GROUP BY x.n) d");
    }
}
