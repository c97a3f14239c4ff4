package io.coldgate.gateway.e2e.write;

import java.util.Random;

/** Seeded statements for each of the paths that avoid the archive. Every page is in a total order, so it has one answer. */
final class RacingStatements {
    static final int ROWS = 600;

    /** No statement reads {@code touched}, so changing it thaws a row and leaves every answer as it was. */
    static final String SCHEMA = """
            CREATE TABLE owner (id INT PRIMARY KEY, name VARCHAR(9) NOT NULL);
            INSERT INTO owner VALUES (0, 'ann'), (1, 'bob'), (2, 'amy'), (3, 'cat'), (4, 'al');
            CREATE TABLE item (
                id INT PRIMARY KEY, owner INT NOT NULL, code VARCHAR(12) NOT NULL UNIQUE, at INT NOT NULL,
                n INT NOT NULL, touched INT NOT NULL DEFAULT 0, KEY (at));
            INSERT INTO item WITH RECURSIVE s (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s WHERE i < 600)
                SELECT i, i % 5, CONCAT(i * 7919 % 1000, '-', i), i + 40 * (i % 3), i % 7, 0 FROM s;
            """;

    private static final String COLUMNS = "id, owner, code, at, n";
    private final Random random;

    /** Jobs move the rows around this id, so most statements are aimed there. */
    private volatile int frontier;

    RacingStatements(Random random) {
        this.random = random;
    }

    void aimAt(int id) {
        frontier = id;
    }

    /** Loaded rows have ids below 0, and are among the newest by {@code at}. */
    private int id() {
        return switch (random.nextInt(6)) {
            case 0 -> 1 + random.nextInt(ROWS);
            case 1 -> -random.nextInt(12);
            default -> frontier - 40 + random.nextInt(60);
        };
    }

    /** Scattered, so that the files' ranges rule out no code. */
    static String code(int id) {
        return Math.abs(id) * 7919 % 1000 + "-" + id;
    }

    private String byKey(int id) {
        return random.nextBoolean() ? "id = " + id : "code = '" + code(id) + "'";
    }

    String read() {
        int id = id();
        int limit = 1 + random.nextInt(30);
        String newest = pick("i.at DESC, i.id DESC", "i.id DESC", "i.at, i.id", "i.id");
        String page = " ORDER BY " + newest + " LIMIT " + limit;
        String from = pick("", " AND i.id > " + id, " AND i.id < " + id);
        return switch (random.nextInt(16)) {
            case 0, 1, 2 -> "SELECT " + COLUMNS + " FROM item WHERE " + byKey(id);
            case 3 -> "SELECT COUNT(*), SUM(n) FROM item WHERE id BETWEEN " + id + " AND " + (id + limit);
            case 4 ->
                "SELECT o.name, i.n FROM item i JOIN owner o ON o.id = i.owner WHERE i.id " + pick("= ", "> ") + id;
            case 5 ->
                "SELECT i.id, i.n, o.name FROM item i JOIN owner o ON o.id = i.owner WHERE o.name LIKE 'a%'" + from
                        + page;
            case 6 -> "SELECT i.id, o.name FROM item i LEFT JOIN owner o ON o.id = i.n WHERE TRUE" + from + page;
            case 7 -> "SELECT DISTINCT i.at FROM item i WHERE TRUE" + from + " ORDER BY i.at DESC LIMIT " + limit;
            case 8 ->
                "SELECT i.id, i.n + 1 FROM item i WHERE i.code LIKE '" + pick("%", "") + random.nextInt(10) + "%'"
                        + from + page;
            case 9 -> "SELECT EXISTS (SELECT 1 FROM item WHERE " + pick(byKey(id), "id <= " + id + " AND n = 6") + ")";
            case 10 -> "SELECT i.id FROM item i WHERE EXISTS (SELECT 1 FROM owner o WHERE o.id = i.n)" + from + page;
            case 11 -> "SELECT COUNT(*) FROM item i JOIN owner o ON o.id = i.owner WHERE o.name <> 'bob'" + from;
            case 12 -> "SELECT COUNT(*) FROM item i WHERE TRUE" + from;
            case 13 -> "SELECT " + COLUMNS + " FROM item i" + page + " OFFSET " + (ROWS - Math.max(id, 0));
            case 14 ->
                "SELECT i.id, o.name FROM item i JOIN owner o ON o.id = i.owner" + page + " OFFSET " + Math.max(id, 0);
            default -> "SELECT " + pick("MAX(at) + 1", "MIN(id) - 1") + " FROM item i WHERE TRUE" + from;
        };
    }

    /** Leaves alone the loaded rows, and those of {@link #thaw}. */
    String write() {
        int id = Math.max(1, id()) | 1;
        return switch (random.nextInt(6)) {
            case 0, 1, 2 -> "UPDATE item SET n = (n + 1) % 7 WHERE " + byKey(id);
            case 3 -> "SELECT " + COLUMNS + " FROM item WHERE " + byKey(id) + " FOR UPDATE";
            case 4 -> "DELETE FROM item WHERE " + byKey(id);
            default -> "INSERT INTO item (%s) VALUES (%d, 1, '%s', %2$d, 0)".formatted(COLUMNS, id, code(id));
        };
    }

    /** Changes exactly one row, which only it does. Takes its own generator, since it runs on another thread. */
    String thaw(Random own) {
        int id = 2 * (frontier / 2 - own.nextInt(30));
        return "UPDATE item SET touched = touched + 1 WHERE "
                + (own.nextBoolean() ? "id = " + id : "code = '" + code(id) + "'");
    }

    private String pick(String... choices) {
        return choices[random.nextInt(choices.length)];
    }
}
