package io.coldgate.gateway.e2e.lifecycle;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.archive.catalog.CatalogTables;
import io.coldgate.core.mysql.Sql;
import io.coldgate.core.table.TableName;
import io.coldgate.gateway.protocol.CommandCode;
import io.coldgate.gateway.protocol.WireFormat;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Pair;
import io.coldgate.gateway.testing.RawClient;
import io.coldgate.gateway.testing.Writer;
import io.coldgate.sql.lexer.RawSql;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Quotes, backticks, {@code ../} and markup stay data, in every name and value and through a table's whole life. */
class OddNamesTest {
    private static final String SCHEMA = "../s'`\"?{<b>";
    private static final TableName NAME = new TableName(SCHEMA, "../../t'`\"\\?{d}%s<i>;--");
    private static final String TABLE = NAME.sql();
    private static final String ID = Sql.name("i'd`?");
    private static final String WHO = "w`ho\"/*<u>\\";
    private static final String NOTE = Sql.name("$.n'o\"te[0]%d*/");
    private static final List<String> VALUES = List.of(
            "a'); DROP TABLE x; --", "b\\", "`c`\"?", "../../d", "<script>e</script>", "\"],[\"f\\u0000", "%s$1{g}");

    private Installation app;
    private Pair pair;

    private static String yaml(String text) {
        return "'" + text.replace("'", "''") + "'";
    }

    private static String csv(String text) {
        return '"' + text.replace("\"", "\"\"") + '"';
    }

    private void coldgate(String command, String... more) {
        app.coldgate(Stream.concat(Stream.of(command, TABLE), Stream.of(more)).toArray(String[]::new))
                .succeeded();
        compare();
    }

    private void compare() {
        String who = Sql.name(WHO);
        pair.assertSame("SELECT * FROM " + TABLE + " ORDER BY " + ID
                + "\nSELECT CONCAT(" + who + ", " + NOTE + "), kind FROM " + TABLE
                + "\nSELECT UPPER(" + who + "), MAX(" + NOTE + "), COUNT(*) FROM " + TABLE + " GROUP BY 1"
                + "\nSELECT a." + ID + ", b.kind + 0 FROM " + TABLE + " a JOIN " + TABLE + " b ON a." + who + " = b."
                + NOTE);
        for (String value : VALUES) {
            assertThat(pair.difference("SELECT " + ID + " FROM " + TABLE + " WHERE " + who + " = " + Sql.string(value)))
                    .isEmpty();
        }
    }

    private void both(String sql) {
        assertThat(pair.gateway().rows(sql)).isEqualTo(pair.twin().rows(sql));
        compare();
    }

    @Test
    void throughTheWholeLifeCycle() throws IOException {
        try (Installation installed = new Installation("odd", SCHEMA)) {
            app = installed;
            pair = app.load("DO 0")
                    .configure("tables:\n  " + yaml(TABLE) + ": {archive_when: " + yaml(ID + " <> 20") + ", tenant: "
                            + yaml(WHO) + ", file_rows: 8}\ncompact: {grace: 0s}")
                    .pair(Client.TEXT);
            String create = "CREATE TABLE " + TABLE + " (" + ID + " INT AUTO_INCREMENT PRIMARY KEY, " + Sql.name(WHO)
                    + " VARCHAR(30) NOT NULL, " + NOTE
                    + " VARCHAR(30), kind ENUM('it''s', 'a\\\\b', '<p>`,\")'), UNIQUE KEY " + Sql.name("k`'?") + " ("
                    + Sql.name(WHO) + ", " + NOTE + "))";
            pair.assertSame(create);
            both(IntStream.range(0, 20)
                    .mapToObj(i -> "(NULL, " + Sql.string(VALUES.get(i % 7)) + ", " + Sql.string(VALUES.get(i / 3))
                            + ", " + (1 + i % 3) + ")")
                    .collect(joining(", ", "INSERT INTO " + TABLE + " VALUES ", "")));
            coldgate("check");
            coldgate("archive", "--purge");
            assertThat(app.direct().value("SELECT COUNT(*) FROM " + TABLE)).isEqualTo("1");
            coldgate("validate");
            coldgate("status");
            coldgate("files", "--tenant", VALUES.get(0));
            assertThat(pair.gateway().value("SELECT COLDGATE_VALIDATE(?, ?)", TABLE, VALUES.get(0)))
                    .isEqualTo("0");
            assertThat(pair.gateway().rows("SELECT * FROM coldgate.tables").toString())
                    .contains(NAME.name());

            both("UPDATE " + TABLE + " SET kind = 1 WHERE " + Sql.name(WHO) + " = " + Sql.string(VALUES.get(1)));
            new Writer(pair)
                    .assertSame("INSERT INTO " + TABLE + " VALUES (30, " + Sql.string(VALUES.get(0)) + ", "
                            + Sql.string(VALUES.get(0)) + ", 1) -- error 1062");
            coldgate("compact");
            coldgate("restore", "--tenant", VALUES.get(0));
            coldgate("release", "--tenant", VALUES.get(0));
            load();
            pair.assertSame("ALTER TABLE " + TABLE + " ADD " + Sql.name("n`ew'")
                    + " VARCHAR(30) NOT NULL DEFAULT '''\\\\\"`<a>'");
            pair.twin().run("DELETE FROM " + TABLE + " WHERE " + Sql.name(WHO) + " = " + Sql.string(VALUES.get(2)));
            coldgate("erase", "--tenant", VALUES.get(2), "--yes");
            coldgate("reclaim");
            app.direct().run("DELETE FROM " + CatalogTables.sql(SCHEMA, CatalogTables.TABLES));
            coldgate("rebuild");
            requireObjectsInPlace();
            coldgate("restore");
            assertThat(app.direct().rows("SELECT * FROM " + TABLE + " ORDER BY 1"))
                    .isEqualTo(pair.twin().rows("SELECT * FROM " + TABLE + " ORDER BY 1"));
        }
    }

    @Test
    void namesAndLabelsAboveAsciiInTwoCharacterSets() {
        try (Installation installed = new Installation("accents")) {
            installed.account("accents", "BY ''", "ALL ON accents.*");
            installed
                    .direct()
                    .run(
                            "CREATE TABLE café (numéro INT PRIMARY KEY, né DATE, goût ENUM('sucré', 'âpre'), clé VARCHAR(9) UNIQUE) CHARSET utf8mb4",
                            "INSERT INTO café VALUES (1, '2020-01-01', 'âpre', 'été'), (2, '2020-01-02', 'sucré', 'août'), (3, NULL, 'âpre', 'noël')");
            installed.configure("tables:\n  accents.café: {archive_when: \"numéro < 3 AND clé <> 'ü'\"}");
            List<String> before = answersWithAccents(installed.gatewayPort());
            installed.purge();
            assertThat(installed.direct().value("SELECT COUNT(*) FROM café")).isEqualTo("1");
            assertThat(answersWithAccents(installed.gatewayPort())).isEqualTo(before);
        }
    }

    /** Drivers speak only UTF-8, so this sends the bytes itself. */
    private static List<String> answersWithAccents(int port) {
        List<String> answers = new ArrayList<>();
        for (Charset charset : List.of(UTF_8, ISO_8859_1)) {
            try (RawClient client = new RawClient(port).login("accents", "accents")) {
                assertThat(client.query("SET NAMES " + (charset.equals(UTF_8) ? "utf8mb4" : "latin1"))
                                .answer())
                        .isEqualTo("ok");
                for (String sql : List.of(
                        "SELECT * FROM café ORDER BY numéro",
                        "SELECT goût + 0, CONCAT(clé, 'ß') FROM café AS thé WHERE clé LIKE '%t' OR né IS NULL ORDER BY thé.goût",
                        "SELECT goût, COUNT(*), MAX(né) FROM café GROUP BY goût ORDER BY 1",
                        "SELECT à.ç FROM (SELECT clé AS ç FROM café) AS à JOIN café AS è ON è.clé = à.ç WHERE è.numéro = 1",
                        "BEGIN",
                        "UPDATE café SET clé = CONCAT(clé, 'é') WHERE goût = 'âpre'",
                        "SELECT clé FROM café ORDER BY numéro",
                        "ROLLBACK")) {
                    client.send(WireFormat.command(CommandCode.QUERY, RawSql.fromBytes(sql.getBytes(charset))));
                    answers.add(sql + ": " + rowsOf(client, charset));
                }
            }
        }
        return answers;
    }

    private static List<String> rowsOf(RawClient client, Charset charset) {
        List<String> rows = new ArrayList<>();
        // One EOF packet ends the columns, and another the rows.
        for (int ends = 0; ends < 2; ) {
            byte[] packet = client.read();
            assertThat(RawClient.errorOf(packet)).isEmpty();
            if (ends == 0 && WireFormat.kind(packet) == WireFormat.OK) {
                break;
            } else if (WireFormat.isEof(WireFormat.kind(packet), packet.length)) {
                ends++;
            } else if (ends == 1) {
                rows.add(new String(packet, charset));
            }
        }
        return rows;
    }

    private void load() throws IOException {
        String value = VALUES.get(5);
        Path file = Files.writeString(
                app.file().resolveSibling("it's `a` <file>.csv"),
                csv("i'd`?") + "," + csv(WHO) + "," + csv("$.n'o\"te[0]%d*/") + "\n" + "40," + csv(value) + ","
                        + csv(value + value) + "\n");
        pair.twin()
                .run("INSERT INTO " + TABLE + " VALUES (40, " + Sql.string(value) + ", " + Sql.string(value + value)
                        + ", NULL)");
        coldgate("load", file.toString());
        Files.delete(file);
    }

    private void requireObjectsInPlace() throws IOException {
        Path root = app.file().getParent();
        try (Stream<Path> all = Files.walk(root)) {
            assertThat(all.filter(Files::isRegularFile)
                            .filter(file -> !file.equals(app.file()))
                            .map(file -> root.relativize(file).toString()))
                    .anyMatch(key -> key.endsWith(".parquet"))
                    .allMatch(key -> key.matches("archive/main/[\\w!]+/([\\w!-]+/)?\\w[\\w.-]+"));
        }
    }
}
