package io.coldgate.gateway.e2e.read;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Pair;
import io.coldgate.gateway.testing.Servers;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The plans of merged reads serve every session, and each session still gets its own answers and errors. */
@Tag("mysql")
class SharedPlansTest {
    private static Installation app;
    private static Client older;

    @BeforeAll
    static void archive() {
        app = new Installation("plans").load("""
                CREATE TABLE item (
                  id INT PRIMARY KEY, epoch INT NOT NULL, name VARCHAR(9), secret INT, KEY (epoch)
                ) DEFAULT CHARSET = utf8mb4;
                INSERT INTO item WITH RECURSIVE n AS (SELECT 1 i UNION ALL SELECT i + 1 FROM n WHERE i < 300)
                  SELECT i, i DIV 10, CONCAT('é', i), i * 7 FROM n;
                CREATE TABLE buried (PRIMARY KEY (id)) SELECT * FROM item;
                CREATE TABLE deep (PRIMARY KEY (id)) SELECT 300 * b.id + a.id AS id, a.secret FROM item a JOIN item b ON b.id <= 3;
                CREATE TABLE hidden (PRIMARY KEY (id)) SELECT id, name FROM item;
                """).configure("""
                tables:
                  plans.item: {archive_when: id <= 255}
                  plans.buried: {archive_when: id <= 255}
                  plans.deep: {archive_when: id <= 1100}
                  plans.hidden: {archive_when: id <= 255}
                """);
        older = app.gateway();
        older.run("CREATE TEMPORARY TABLE hidden (id INT, name VARCHAR(200))");
        app.purge();
    }

    @AfterAll
    static void close() {
        app.close();
    }

    private static long status(Client client, String name) {
        return Long.parseLong(
                client.rows("SHOW SESSION STATUS LIKE '" + name + "'").get(0).get(1));
    }

    /** Any DDL on the server renews the plans, and other tests run DDL, so the counts are awaited. */
    @ParameterizedTest
    @ValueSource(strings = {Client.TEXT, Client.BINARY})
    void aNewConnectionPreparesNothingButItsOwnStatement(String options) {
        Servers.await("a first look-up with a shared plan", () -> {
            try (Pair first = app.pair(options);
                    Pair second = app.pair(options)) {
                assertThat(first.difference("SELECT * FROM item WHERE id = ?", 5))
                        .isEmpty();
                boolean shared = preparesOfLookUp(second.gateway()) == preparesOfLookUp(second.twin());
                assertThat(second.difference("SELECT * FROM item WHERE id = ?", 7))
                        .isEmpty();
                assertThat(second.gateway().path()).isEqualTo("merge");
                return shared;
            }
        });
    }

    private static long preparesOfLookUp(Client client) {
        long before = status(client, "Com_stmt_prepare");
        assertThat(client.rows("SELECT * FROM item WHERE id = ?", 6)).hasSize(1);
        return status(client, "Com_stmt_prepare") - before;
    }

    /** The width and the case sensitivity of the last column, which show its length and collation. */
    private static String definition(Client client, String sql) throws SQLException {
        try (PreparedStatement statement = client.jdbc().prepareStatement(sql);
                ResultSet result = statement.executeQuery()) {
            ResultSetMetaData columns = result.getMetaData();
            int last = columns.getColumnCount();
            return columns.getColumnDisplaySize(last) + " " + columns.isCaseSensitive(last);
        }
    }

    private static void assertSameDefinition(Pair pair, String sql) throws SQLException {
        assertThat(definition(pair.gateway(), sql)).isEqualTo(definition(pair.twin(), sql));
    }

    @Test
    void mixedShapesTakeOneQueryEach() {
        Pair pair = app.pair("");
        List<String> shapes = IntStream.range(0, 20)
                .boxed()
                .flatMap(alias -> Stream.of(
                        "SELECT id AS a" + alias + " FROM item WHERE id = %d",
                        "SELECT COUNT(*) AS a" + alias + " FROM item WHERE epoch = %d"))
                .collect(Collectors.toCollection(ArrayList::new));
        shapes.add("SELECT * FROM item WHERE epoch = 3 AND name IS NOT NULL ORDER BY id DESC LIMIT %d");
        shapes.add("SELECT id, name FROM item WHERE epoch = %d ORDER BY 1");
        shapes.add("SELECT id, name FROM item WHERE epoch = %d ORDER BY 2");
        Random random = new Random(1);
        Servers.await("a round of look-ups that are only probed", () -> {
            long prepared = status(pair.gateway(), "Com_stmt_prepare");
            long statements = status(pair.gateway(), "Com_select");
            shapes.forEach(shape -> pair.assertSame(shape.formatted(1 + random.nextInt(24))));
            return status(pair.gateway(), "Com_stmt_prepare") == prepared
                    && status(pair.gateway(), "Com_select") - statements == shapes.size();
        });
    }

    @Test
    void aLookUpMayFindHotRowsOrNoneInAnyOrder() {
        Pair pair = app.pair("");
        for (int epoch : List.of(1, 2, 25, 3, 25, 25, 25, 4, 99, 5, 28, 6)) {
            pair.assertSame("SELECT * FROM item WHERE epoch = " + epoch);
            pair.assertSame("SELECT COUNT(*), MAX(name), AVG(secret) FROM item WHERE epoch = " + epoch);
            pair.assertSame("SELECT secret, COUNT(*) FROM item WHERE epoch = " + epoch + " GROUP BY secret");
            pair.assertSame("SELECT SQL_CALC_FOUND_ROWS id FROM item WHERE epoch = " + epoch + " ORDER BY id LIMIT 2");
            pair.assertSame("SELECT FOUND_ROWS()");
        }
    }

    @Test
    void theLimitIsReadAfresh() {
        app.pair("").assertSame("""
                SELECT id FROM item WHERE id > 9 ORDER BY id LIMIT 2, 3
                SELECT id FROM item WHERE id > 9 ORDER BY id LIMIT 244, 4
                SELECT id FROM item WHERE id > 9 ORDER BY id LIMIT 1, 0
                SELECT id FROM item WHERE id > 9 ORDER BY id LIMIT 1, 1.5 -- error 1064
                SELECT id FROM item WHERE id > 9 ORDER BY id LIMIT 1e1, 2 -- error 1064
                SELECT id FROM item WHERE id > 9 ORDER BY id LIMIT 240, 18446744073709551615
                SELECT id FROM item WHERE id > 9 ORDER BY id LIMIT 3 OFFSET 2
                SELECT id FROM item WHERE id > 9 ORDER BY id LIMIT 2 OFFSET 30
                """);
    }

    @Test
    void unsettledTombstonesAreFoundEvenIfTheirListIsCutShort() {
        Pair reader = app.pair("");
        Pair writer = app.pair("");
        reader.assertSame("SET group_concat_max_len = 40");
        for (int id = 1; id <= 8; id++) {
            for (int run = 0; run < 3; run++) {
                reader.assertSame("SELECT * FROM buried WHERE id = " + id);
            }
            writer.assertSame("DELETE FROM buried WHERE id = " + id);
            reader.assertSame("SELECT * FROM buried WHERE id = " + id + "\nSHOW WARNINGS");
        }
        // This settles them.
        app.source("UPDATE _coldgate_guard SET epoch = epoch + 1");
        for (int id = 5; id <= 12; id++) {
            reader.assertSame("SELECT * FROM buried WHERE id = " + id);
        }
        writer.assertSame("DELETE FROM buried WHERE id = 12");
        reader.assertSame("SELECT * FROM buried WHERE id = 12");
    }

    /** The server's time for a look-up goes into parsing and planning, so the query's length stands for its cost. */
    @Test
    void aLookUpSendsOneShortQuery() {
        Client client = app.gateway();
        Servers.await("a look-up on the event loop", () -> {
            long received = status(client, "Bytes_received");
            long queries = status(client, "Com_select");
            assertThat(client.rows("SELECT * FROM item WHERE id = 9")).hasSize(1);
            return status(client, "Com_select") - queries == 1 && status(client, "Bytes_received") - received < 520;
        });
    }

    @Test
    void eachAccountNeedsItsOwnGrants() {
        String[] catalog = {"SELECT ON plans._coldgate_guard", "SELECT ON plans._coldgate_tombstones"};
        app.account(
                "narrow",
                "BY PASSWORD",
                "SELECT (id, name) ON plans.item",
                "SELECT (id) ON plans.deep",
                catalog[0],
                catalog[1]);
        Client admin = app.gateway();
        Client narrow = app.gatewayAs("narrow", "");
        for (int run = 0; run < 3; run++) {
            for (String sql : List.of(
                    "SELECT * FROM item WHERE id = 5",
                    "SELECT secret FROM item WHERE id = 5",
                    "SELECT id FROM item WHERE secret = 35",
                    "SELECT id FROM item WHERE id = 5 ORDER BY secret",
                    "SELECT id FROM item WHERE id = 5 OR secret = NULL",
                    "SELECT id FROM item WHERE id < 5 OR secret = NULL",
                    "SELECT id, secret FROM deep ORDER BY id LIMIT 600, 2",
                    "SELECT COUNT(epoch) FROM item")) {
                assertThat(admin.rows(sql)).isNotEmpty();
                assertThat(narrow.ask(sql).error()).as(sql).isIn(1142, 1143);
            }
            assertThat(narrow.rows("SELECT name FROM item WHERE id = 7")).containsExactly(List.of("é7"));
            assertThat(narrow.rows("SHOW WARNINGS")).isEmpty();
        }
    }

    @Test
    void otherSettingsGetTheirOwnColumnDefinitions() throws SQLException {
        Pair pair = app.pair("");
        for (String setting : List.of(
                "NAMES utf8mb4 COLLATE utf8mb4_general_ci",
                "NAMES utf8mb4 COLLATE utf8mb4_bin",
                "NAMES latin1",
                "character_set_results = NULL",
                "character_set_results = binary",
                "NAMES utf8mb4, div_precision_increment = 2",
                "div_precision_increment = 7")) {
            pair.assertSame("SET " + setting);
            for (int run = 0; run < 2; run++) {
                pair.assertSame("SELECT name FROM item WHERE id = 8\nSELECT AVG(secret) FROM item WHERE id < 8");
                assertSameDefinition(pair, "SELECT name FROM item WHERE id = 8");
            }
        }
    }

    /** The gateway refuses such a table now, but this one is older than the archive. */
    @Test
    void aTemporaryTableIsNeverTakenForTheArchivedOneThatItHides() throws SQLException {
        Client renamer = app.gateway();
        renamer.rows("SELECT * FROM hidden WHERE id = 3");
        renamer.run("CREATE TEMPORARY TABLE other (id INT PRIMARY KEY, name VARCHAR(200))");
        renamer.rows("SELECT * FROM hidden WHERE id = 3");
        renamer.run("ALTER TABLE other RENAME TO hidden");

        for (Client client : List.of(older, renamer)) {
            for (String sql : List.of(
                    "SELECT * FROM hidden WHERE id = 4",
                    "SELECT UPPER(name) FROM hidden",
                    "DELETE FROM hidden WHERE id = 5")) {
                assertThatThrownBy(() -> client.run(sql)).hasMessageContaining("a temporary table that hides");
            }
            client.run("DROP TEMPORARY TABLE hidden");
            assertThat(client.rows("SELECT * FROM hidden WHERE id = 5")).hasSize(1);
        }
        assertSameDefinition(app.pair(""), "SELECT * FROM hidden WHERE id = 5");
    }
}
