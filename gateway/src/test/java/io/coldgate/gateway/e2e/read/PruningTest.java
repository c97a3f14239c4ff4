package io.coldgate.gateway.e2e.read;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.gateway.testing.ByteSession;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Pair;
import java.nio.charset.Charset;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Counts what a condition leaves to be read. Ids 1 to 200 are archived, twenty to a file, and 201 to 220 are hot. */
@Tag("mysql")
class PruningTest {
    private static Installation app;

    @BeforeAll
    static void archive() {
        app = new Installation("pruning");
        app.load("""
                        CREATE TABLE page (id INT PRIMARY KEY, owner INT, title VARCHAR(20), raw VARBINARY(20), at DATETIME,
                          stamp TIMESTAMP NULL) DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_general_ci;
                        INSERT INTO page (id) VALUES %s;
                        UPDATE page SET owner = id MOD 50, title = CONCAT('Я_', LPAD(id, 3, '0')), raw = title,
                          at = '2024-12-31' + INTERVAL id DAY, stamp = at;
                        UPDATE page SET title = IF(id = 1, 'yes', 'yes ') WHERE id IN (1, 2);
                        CREATE TABLE revision LIKE page;
                        INSERT INTO revision SELECT * FROM page;
                        CREATE TABLE owner (id INT PRIMARY KEY, name VARCHAR(20));
                        INSERT INTO owner SELECT id, CONCAT('owner ', id) FROM page WHERE id < 50;
                        CREATE VIEW owned AS SELECT p.id, p.title, o.name AS author FROM page p JOIN owner o ON o.id = p.owner;
                        CREATE VIEW history AS SELECT id, at, title FROM page UNION ALL SELECT id, at, title FROM revision;
                        """.formatted(IntStream.rangeClosed(1, 220)
                        .mapToObj(id -> "(" + id + ")")
                        .collect(joining(","))))
                .configure("""
                        tables:
                          pruning.page: {archive_when: id <= 200, lookup: [title], file_rows: 20}
                          pruning.revision: {archive_when: id <= 200, file_rows: 20}
                        """)
                .purge()
                .account("pruning_reader", "BY ''", "SELECT ON pruning.*");
    }

    @AfterAll
    static void drop() {
        app.close();
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', quoteCharacter = '"', textBlock = """
            merge; 1; 10; SELECT id FROM page WHERE raw LIKE 'Я!_05%' ESCAPE '!'
            merge; 2; 10; SELECT id FROM page WHERE title LIKE CONCAT('я!_05', '%') ESCAPE '!'
            stage; 2; 10; SELECT id FROM page WHERE title LIKE BINARY 'Я\\_05%'
            merge; 10; 2; SELECT id FROM page WHERE title LIKE '%77%'
            merge; 2; 31; SELECT COUNT(*) FROM page WHERE at LIKE '2025-01%'
            merge; 1; 1; SELECT id FROM page WHERE at = '2025-02-01T00:00'
            stage; 1; 3; SELECT id FROM page WHERE at BETWEEN '2025-02-01T00:00:00.000Z' AND '2025-02-03T00:00:00.000Z'
            stage; 2; 2; SELECT r.title FROM page p JOIN revision r ON r.id = p.id WHERE p.id = 3
            stage; 2; 6; SELECT r.title FROM page p LEFT JOIN revision r USING (at) WHERE p.at < '2025-01-04'
            stage; 2; 2; SELECT * FROM history WHERE at = '2025-02-01'
            stage; 10; 4; SELECT * FROM owned WHERE author = 'owner 7'
            """)
    void onlyTheRowsThatMatterAreRead(String path, long mostFiles, long rows, String query) {
        try (Pair pair = app.pair(Client.TEXT)) {
            pair.assertSameBy(path, query);
            assertThat(pair.gateway().counter("files_read")).isBetween(1L, mostFiles);
            assertThat(pair.gateway().counter("archived_rows")).isEqualTo(rows);
        }
    }

    @Test
    void aConditionThatRulesOutTheArchiveIsRelayed() {
        for (String options : List.of(Client.TEXT, Client.BINARY)) {
            try (Pair pair = app.pair(options)) {
                pair.assertSameBy("merge", "SELECT id FROM page WHERE title LIKE 'я!_11%' ESCAPE '!'");
                pair.assertSameBy("relay", """
                        SELECT id FROM page WHERE title LIKE 'я!_21%' ESCAPE '!'
                        SELECT id FROM page WHERE title LIKE CONCAT('я!_21', '%') ESCAPE '!'
                        SELECT id FROM page WHERE title LIKE BINARY 'Я!_21%' ESCAPE '!'
                        SELECT id FROM page WHERE at LIKE '2025-08%'
                        SELECT id FROM page WHERE at > '2025-08-01T00:00:00Z'
                        SELECT r.title FROM page p JOIN revision r ON r.id = p.id WHERE p.id = 210
                        """);
                pair.assertSameBy("merge", "SELECT id FROM page WHERE title LIKE 'я!_2%' ESCAPE '!'");
                assertThat(pair.difference("SELECT id FROM page WHERE at LIKE CONCAT(?, '%')", "2025-08"))
                        .isEmpty();
                assertThat(pair.gateway().path()).isEqualTo("relay");
            }
        }
    }

    @Test
    void likeIsNotAppliedToTheRowsOfAGroup() {
        try (Pair pair = app.pair(Client.TEXT)) {
            String count = pair.gateway()
                    .value("SELECT COUNT(*) FROM page GROUP BY title HAVING MIN(id) = 1 AND title NOT LIKE 'я%'");
            assertThat(count).isEqualTo("2");
            assertThat(pair.gateway().counter("archived_rows")).isEqualTo(200);
        }
    }

    @ParameterizedTest
    @CsvSource({"binary, UTF-8, merge", "utf8mb3, UTF-8, merge", "cp1251, windows-1251, stage", "gbk, GBK, stage"})
    void aClientsCharacterSetPrunesAsUtf8mb4Does(String names, Charset charset, String archivedPath) {
        try (ByteSession session = new ByteSession(app.gatewayPort(), "pruning_reader", "pruning")) {
            session.ask("SET NAMES " + names, List.of());
            for (Map.Entry<String, String> row :
                    Map.of("050", archivedPath, "210", "relay").entrySet()) {
                String id = row.getKey();
                Map<String, String> values =
                        Map.of("title", "я_" + id, "id", id, "at", id.equals("050") ? "2025-02-19" : "20250729");
                values.forEach((column, value) -> {
                    byte[] bytes = value.getBytes(charset);
                    String query = "SELECT id FROM page WHERE " + column + " = ";
                    assertFindsOne(
                            session, query + "'" + new String(bytes, ISO_8859_1) + "'", List.of(), row.getValue());
                    assertFindsOne(session, query + "?", List.of(bytes), row.getValue());
                });
            }
        }
    }

    private static void assertFindsOne(ByteSession session, String query, List<byte[]> parameters, String path) {
        assertThat(session.ask(query, parameters))
                .as(query)
                .singleElement()
                .asString()
                .doesNotStartWith("error");
        Map<String, String> status = session.status();
        assertThat(status.get("path")).as(query).isEqualTo(path);
        assertThat(Long.parseLong(status.get("files_read"))).as(query).isLessThanOrEqualTo(2);
    }
}
