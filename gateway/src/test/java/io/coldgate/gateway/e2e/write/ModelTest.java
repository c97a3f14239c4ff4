package io.coldgate.gateway.e2e.write;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Expectation;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Pair;
import io.coldgate.gateway.testing.Program;
import io.coldgate.gateway.testing.Writer;
import io.coldgate.plan.model.Optimisation;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Seeded writes, transactions, schema changes and jobs, in any order, never differ from the twin. One session writes,
 * while another keeps an old snapshot open. {@code -Dseed} and {@code -Dsteps} give other and longer runs.
 */
@Tag("mysql")
class ModelTest {
    private static final long SEED = Long.getLong("seed", 1);
    private static final int STEPS = Integer.getInteger("steps", 700);
    private static final String SCHEMA = """
            CREATE TABLE owner (id INT PRIMARY KEY);
            INSERT INTO owner VALUES (0), (1), (2), (3), (4), (5), (6), (7);
            CREATE TABLE item (
              id INT AUTO_INCREMENT PRIMARY KEY, owner INT, code VARCHAR(8) UNIQUE, n INT NOT NULL DEFAULT 0,
              state ENUM('b', 'c', 'a') NOT NULL DEFAULT 'c',
              FOREIGN KEY (owner) REFERENCES owner (id) ON DELETE SET NULL ON UPDATE CASCADE);
            INSERT INTO item WITH RECURSIVE s (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s WHERE i < 300)
              SELECT i, i % 8, CONCAT('k', i), i % 10, 1 + i % 3 FROM s;
            """;

    private final Random random = new Random(SEED);
    private final Random lookUps = new Random(SEED + 1);
    private final Random pages = new Random(SEED + 2);
    private final List<String> history = new ArrayList<>();
    private final List<String> added = new ArrayList<>();
    private final List<String> members = new ArrayList<>(List.of("'b'", "'c'", "'a'"));
    private Installation app;
    private Writer writer;
    private Pair reader;
    private String amount = "n";
    private boolean writing;
    private boolean saved;
    private int archivedSteps;
    private int relayedSteps;

    @Test
    void nothingDiffersFromTheTwin() {
        try (Installation installation = new Installation("model").load(SCHEMA)) {
            app = installation;
            archive(true);
            writer = new Writer(app.pair(SEED % 2 == 0 ? Client.BINARY : Client.TEXT));
            reader = new Pair(
                    app.gateway(app.serve(store -> store, EnumSet.allOf(Optimisation.class)), ""), app.twin(""));
            for (int step = 0; step < STEPS; step++) {
                step();
            }
            endTransaction();
            check(writer.pair(), "SELECT * FROM item");
            app.coldgate("restore", "item").succeeded();
            check(reader, "SELECT * FROM item");
            check(new Pair(app.direct(), app.twin("")), "SELECT * FROM item");
            assertThat(archivedSteps).as("reads that met archived rows").isGreaterThan(STEPS / 20);
            assertThat(relayedSteps).as("reads of hot rows that were relayed").isGreaterThan(STEPS / 50);
        }
    }

    private void step() {
        int choice = random.nextInt(100);
        if (choice < 48) {
            write(randomWrite() + Expectation.MAY_FAIL);
        } else if (choice < 64) {
            check(writer.pair(), randomRead());
            archivedSteps += writer.pair().gateway().counter("archived_rows") > 0 ? 1 : 0;
            check(writer.pair(), randomPage());
        } else if (choice < 78) {
            check(reader, randomRead());
            check(reader, randomPage());
            for (int i = 0; i < 4; i++) {
                check(reader, randomLookUp());
                relayedSteps += reader.gateway().path().equals("relay") ? 1 : 0;
            }
        } else if (choice < 81) {
            check(reader, pick("BEGIN", "BEGIN", "COMMIT"));
        } else if (choice < 91) {
            String sql =
                    writing ? pick("SAVEPOINT s", "ROLLBACK TO s", "ROLLBACK TO s", "COMMIT", "ROLLBACK") : "BEGIN";
            write(sql.equals("ROLLBACK TO s") && !saved ? sql + " -- error 1305" : sql);
            writing = !sql.equals("COMMIT") && !sql.equals("ROLLBACK");
            saved = writing && (saved || sql.equals("SAVEPOINT s"));
        } else {
            endTransaction();
            if (choice < 94) {
                check(reader, "COMMIT");
                check(writer.pair(), randomChange());
            } else {
                job();
            }
            check(reader, "SELECT * FROM item");
        }
    }

    private void job() {
        switch (random.nextInt(8)) {
            case 0 -> archive(false);
            case 1, 2, 3 -> archive(true);
            case 4, 5 -> run("compact");
            case 6 -> run("restore", "item", "--tenant", Integer.toString(random.nextInt(8)));
            default -> {
                run("restore", "item", "--where", condition());
                run("release", "item");
            }
        }
    }

    private void archive(boolean purge) {
        app.configure(
                "purge: {batch_rows: 40}\ntables:\n  model.item: {archive_when: id %% 7 <> %d, tenant: owner, file_rows: %d}\n"
                        .formatted(random.nextInt(7), 40 + random.nextInt(200)));
        run(purge ? new String[] {"archive", "--purge"} : new String[] {"archive"});
    }

    private void run(String... command) {
        history.add("coldgate " + String.join(" ", command));
        Program program = app.coldgate(command);
        assertThat(program.status()).as(() -> lately() + program.err()).isZero();
    }

    private void endTransaction() {
        write(pick("COMMIT", "ROLLBACK"));
        writing = false;
        saved = false;
    }

    private String randomWrite() {
        String row = "(" + pick("NULL", id(), id()) + ", " + random.nextInt(9) + ", " + code() + ")";
        String insert = "INTO item (id, owner, code) VALUES " + row;
        return switch (random.nextInt(14)) {
            case 0, 1 -> "UPDATE item SET " + amount + " = " + amount + " + 1 WHERE " + condition();
            case 2 ->
                "UPDATE item SET state = " + pick(members) + ", owner = " + random.nextInt(8) + " WHERE " + condition()
                        + " ORDER BY id DESC LIMIT 3";
            case 3 ->
                "UPDATE item SET " + pick("code = " + code(), "id = " + id(), "id = id + 1") + " WHERE id = " + id();
            case 4 -> "DELETE FROM item WHERE " + condition() + " ORDER BY id LIMIT 2";
            case 5, 6 -> "INSERT " + pick("", "IGNORE ") + insert + pick("", ", (" + id() + ", 1, " + code() + ")");
            case 7 -> "REPLACE " + insert;
            case 8 ->
                "INSERT " + insert + " ON DUPLICATE KEY UPDATE "
                        + pick(amount + " = " + amount + " + 5", "code = " + code());
            case 9 ->
                "INSERT IGNORE INTO item (id, code) SELECT id + " + id() + ", CONCAT('k', id * 2) FROM item WHERE id = "
                        + id();
            case 10 -> "SELECT * FROM item WHERE " + condition() + pick(" FOR UPDATE", " LOCK IN SHARE MODE");
            case 11 ->
                "UPDATE item i JOIN owner o ON o.id = i.owner SET i." + amount + " = 0 WHERE o.id = "
                        + random.nextInt(8) + " AND i.id < " + id();
            case 12 ->
                random.nextInt(4) == 0
                        ? "DELETE FROM owner WHERE id = " + random.nextInt(9)
                        : "INSERT INTO owner VALUES (" + random.nextInt(9) + ")";
            default ->
                "UPDATE item SET " + (added.isEmpty() ? amount : pick(added)) + " = " + random.nextInt(9)
                        + " WHERE id = " + id();
        };
    }

    private String randomRead() {
        return pick(
                "SELECT * FROM item",
                "SELECT * FROM item WHERE " + condition(),
                "SELECT state, COUNT(*), SUM(" + amount + ") FROM item GROUP BY state ORDER BY state",
                "SELECT o.id, COUNT(i.id), MAX(i.code) FROM owner o LEFT JOIN item i ON i.owner = o.id GROUP BY o.id",
                "SELECT id + 0, code FROM item ORDER BY " + amount + " DESC, id LIMIT 9",
                "SELECT id FROM item WHERE " + (added.isEmpty() ? amount : pick(added)) + " = " + random.nextInt(9));
    }

    /** Whether it can be relayed changes as jobs and writes move its rows between the tiers. */
    private String randomLookUp() {
        String condition = List.of("id = %d", "code = 'k%d'", "id > %d").get(lookUps.nextInt(3));
        return "SELECT * FROM item WHERE " + condition.formatted(1 + lookUps.nextInt(400));
    }

    /** Which tier a page's rows are in changes too, and the writer's transaction may have thawed or deleted some. */
    private String randomPage() {
        String joined = " FROM item i JOIN owner o ON o.id = i.owner";
        String page = " ORDER BY i.id" + (pages.nextBoolean() ? " DESC" : "") + " LIMIT " + (1 + pages.nextInt(20));
        List<String> choices = List.of(
                "SELECT i.id, i.code, o.id" + joined + " WHERE o.id % 3 <> " + pages.nextInt(3) + page,
                "SELECT i.id, i.state" + joined + page + " OFFSET " + pages.nextInt(300),
                "SELECT DISTINCT i.owner FROM item i ORDER BY i.owner DESC LIMIT " + (1 + pages.nextInt(4)),
                "SELECT i.id FROM item i WHERE i.code LIKE '%" + pages.nextInt(10) + "'" + page,
                "SELECT i.id FROM item i WHERE i.code LIKE 'k" + pages.nextInt(40) + "%'" + page,
                "SELECT i.id FROM item i WHERE EXISTS (SELECT 1 FROM owner o WHERE o.id = i." + amount + ")" + page,
                "SELECT EXISTS (SELECT 1 FROM item WHERE id < " + pages.nextInt(30) + " AND owner = 3)",
                "SELECT COUNT(*)" + joined + " WHERE i.id > " + pages.nextInt(400));
        return choices.get(pages.nextInt(choices.size()));
    }

    private String randomChange() {
        String name = "c" + random.nextInt(3);
        String column = added.isEmpty() ? amount : pick(added);
        switch (random.nextInt(6)) {
            case 0, 1 -> {
                if (added.remove(name)) {
                    return "ALTER TABLE item DROP COLUMN " + name;
                }
                added.add(name);
                return "ALTER TABLE item ADD " + name + " SMALLINT "
                        + pick("NULL", "NOT NULL DEFAULT " + random.nextInt(9)) + pick("", " FIRST", " AFTER code");
            }
            case 2 -> {
                String was = amount;
                amount = was.equals("n") ? "m" : "n";
                return "ALTER TABLE item CHANGE " + was + " " + amount + " BIGINT NOT NULL DEFAULT 0";
            }
            case 3 -> {
                members.add("'m" + members.size() + "'");
                Collections.shuffle(members, random);
                return "ALTER TABLE item MODIFY state ENUM(" + String.join(", ", members) + ") NOT NULL DEFAULT 'c'";
            }
            case 4 -> {
                return "ALTER TABLE item ALTER " + column + " SET DEFAULT " + random.nextInt(9);
            }
            default -> {
                return pick(
                        "ALTER TABLE item MODIFY id BIGINT NOT NULL AUTO_INCREMENT",
                        "ALTER TABLE item MODIFY code VARCHAR(20)",
                        "ALTER TABLE item ADD INDEX (" + amount + ")");
            }
        }
    }

    private String condition() {
        int from = random.nextInt(320);
        return pick(
                "id = " + id(),
                "code = " + code(),
                "id BETWEEN " + from + " AND " + (from + 6),
                "owner = " + random.nextInt(8) + " AND state = " + pick(members) + " AND id > " + from,
                "id % 40 = " + random.nextInt(40) + " AND " + amount + " < 6");
    }

    private String id() {
        return Integer.toString(1 + random.nextInt(400));
    }

    private String code() {
        return pick("'k", "'K") + id() + "'";
    }

    private String pick(String... choices) {
        return pick(List.of(choices));
    }

    private String pick(List<String> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    private void write(String sql) {
        history.add(sql);
        assertThat(writer.difference(sql)).as(this::lately).isEmpty();
    }

    private void check(Pair pair, String sql) {
        history.add((pair.equals(reader) ? "reader: " : "") + sql);
        assertThat(pair.difference(sql)).as(this::lately).isEmpty();
    }

    private String lately() {
        return "seed " + SEED + ", after:\n"
                + String.join("\n", history.subList(Math.max(0, history.size() - 25), history.size())) + "\n";
    }
}
