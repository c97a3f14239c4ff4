package io.coldgate.gateway.e2e.load;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.archive.store.ObjectStore;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Program;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Files as people save them, loaded into tables that are not archived. */
class LoadFilesTest {
    private static final String CLEAN = "id,name,amount,day\n1,Zoë,1234.50,2024-03-04\n2,\"a, \"\"b\"\"\",,\n";
    private static final List<List<String>> ROWS =
            List.of(List.of("1", "Zoë", "1234.50", "2024-03-04"), List.of("2", "a, \"b\"", "none", "none"));

    private static Installation app;
    private static Client direct;

    @BeforeAll
    static void install() {
        app = new Installation("load_files").source("""
                        CREATE TABLE people (id INT PRIMARY KEY, name VARCHAR(10), amount DECIMAL(8, 2), day DATE) DEFAULT CHARSET = utf8mb4;
                        CREATE TABLE log (line TEXT, seen INT);
                CREATE TABLE tokens (token CHAR(36) PRIMARY KEY, n INT);
                CREATE TABLE tally (id INT AUTO_INCREMENT PRIMARY KEY, n INT);
                        CREATE TRIGGER counting BEFORE INSERT ON log FOR EACH ROW SET NEW.seen = (SELECT COUNT(*) FROM people);
                        """).configure("");
        direct = app.direct();
    }

    @AfterAll
    static void close() {
        app.close();
    }

    @BeforeEach
    void empty() {
        direct.run("DELETE FROM people");
        direct.run("DELETE FROM tally");
    }

    private static String saved(String name, String content) throws IOException {
        Path file = app.file().resolveSibling(name);
        Files.createDirectories(file.getParent());
        return Files.writeString(file, content).toString();
    }

    private static String tally() {
        return direct.value("SELECT GROUP_CONCAT(n ORDER BY n) FROM tally");
    }

    @Test
    void rowsWithAnEmptyIdAreNotDoubledByOtherOptionsOrACorrection() throws IOException {
        String file = saved("tally.csv", "id,n\n,1\n50,2\n");
        app.coldgate("load", "tally", file).succeeded();
        saved("tally.csv", "id,n\n,1\n50,2\n60,3\n");
        app.coldgate("load", "tally", file, "--null", "n/a").succeeded();
        saved("tally.csv", "id,n\n,1\n50,7\n60,3\n");
        assertThat(app.coldgate("load", "tally", file).err()).contains("have changed since", "--again");
        assertThat(tally()).isEqualTo("1,2,3");
    }

    @Test
    void aFileWithoutTheKeyIsNotDoubledByBeingSavedAnew() throws IOException {
        String file = saved("tally.csv", "n\n1\n2\n");
        app.coldgate("load", "tally", file).succeeded();
        for (String content : List.of("n\r\n1\r\n2\r\n", "n\n7\n2\n")) {
            saved("tally.csv", content);
            assertThat(app.coldgate("load", "tally", file).err()).contains("have changed since", "--again");
        }
        assertThat(app.coldgate("load", "tally", saved("a/t.csv", "n\n3\n"), saved("b/t.csv", "n\n3\n4\n"))
                        .err())
                .contains("have the same name and first row");
        assertThat(tally()).isEqualTo("1,2");
    }

    @Test
    void rowsWithAGeneratedKeyAreNotDoubledByOtherOptions() throws IOException {
        String file = saved("tokens.csv", "n\n1\n2\n");
        app.coldgate("load", "tokens", file, "--set", "token=UUID()").succeeded();
        app.coldgate("load", "tokens", file, "--set", "token=UUID()", "--null", "n/a")
                .succeeded();
        assertThat(direct.value("SELECT COUNT(*) FROM tokens")).isEqualTo("2");
    }

    @Test
    void aLoadWithAgainResumesLikeAnyOther() throws IOException {
        String[] words = {"load", "tally", saved("one.csv", "n\n1\n"), saved("two.csv", "n\nx\n"), "--again"};
        assertThat(app.coldgate(words).status()).isEqualTo(1);
        saved("two.csv", "n\n2\n");
        app.coldgate(words).succeeded();
        assertThat(tally()).isEqualTo("1,2");
        app.coldgate(words).succeeded();
        assertThat(tally()).isEqualTo("1,1,2,2");
    }

    @Test
    void aLastLineWithoutABreakMayBeCorrectedOrFollowed() throws IOException {
        app.coldgate("load", "tally", saved("tally.csv", "id,n\n1,1\n2,2")).succeeded();
        app.coldgate("load", "tally", saved("tally.csv", "id,n\n1,1\n2,25")).succeeded();
        assertThat(tally()).isEqualTo("1,25");
        assertThat(app.coldgate("load", "tally", saved("tally.csv", "id,n\n1,1\n2,25\n3,x"))
                        .err())
                .contains("going on after line 3", "line 4, column n");
    }

    private static Program load(byte[] content, String... options) throws IOException {
        Path file = Files.write(app.file().resolveSibling("people.csv"), content);
        return app.coldgate(Stream.concat(Stream.of("load", "people", file.toString()), Stream.of(options))
                .toArray(String[]::new));
    }

    private static List<List<String>> people() {
        return direct.rows("SELECT id, name, IFNULL(amount, 'none'), IFNULL(day, 'none') FROM people ORDER BY id");
    }

    private static byte[] gzip(String... members) throws IOException {
        ByteArrayOutputStream all = new ByteArrayOutputStream();
        for (String member : members) {
            try (OutputStream out = new GZIPOutputStream(all)) {
                out.write(member.getBytes(UTF_8));
            }
        }
        return all.toByteArray();
    }

    private static Object[] form(Object content, String... options) {
        return new Object[] {content instanceof String text ? text.getBytes(UTF_8) : content, options};
    }

    static Stream<Object[]> sameRows() throws IOException {
        return Stream.of(
                form("\uFEFF" + CLEAN.replace("\n", "\r\n")),
                form(CLEAN.replace("\n", "\r").stripTrailing()),
                form(CLEAN.getBytes(StandardCharsets.UTF_16)),
                form(CLEAN.getBytes(ISO_8859_1), "--encoding", "latin1"),
                form(gzip(CLEAN.substring(0, 30), CLEAN.substring(30))),
                form("Report on \"people\nname\n\n" + CLEAN.replace("\n2", "\n\n,,,\n  \n2") + "\n\n"),
                form(
                        " Day ;AMOUNT;Name;id;\n04.03.2024;1.234,5;Zoë;1;\n;;\"a, \"\"b\"\"\";2;\n",
                        "--date-format",
                        "%d.%m.%Y",
                        "--decimal-mark",
                        ","),
                form("id, name, amount, day\n1, Zoë, \"1,234.50\", 4 Mar 2024\n2, \"a, \"\"b\"\"\", NULL, \n"),
                form("1\tZoë\t1234.5\t2024-03-04T00:00:00\n2\ta, \"b\"\t\\N\t\\N\n", "--columns", "id,name,amount,day"),
                form("id name    amount  day\n 1 Zoë      1234.5 2024-03-04\n 2 a, \"b\"\n", "--widths", "3,8,8,10"),
                form(
                        "No.,name,cents,day,extra\n1,Zoë,123450,2024-03-04,x\n2,\"a, \"\"b\"\"\",,,y\n",
                        "--map",
                        "no.=id",
                        "--ignore",
                        "extra",
                        "--set",
                        "amount=@cents / 100"));
    }

    @ParameterizedTest
    @MethodSource
    void sameRows(byte[] content, String[] options) throws IOException {
        assertThat(load(content, options).succeeded().out()).contains("read 2 rows = 2 hot + 0 archived + 0 rejected");
        assertThat(people()).isEqualTo(ROWS);
    }

    static Stream<Object[]> refused() throws IOException {
        byte[] zipped = gzip(CLEAN);
        return Stream.of(
                form(
                        CLEAN.replace("2024-03-04", "03/04/2024"),
                        "line 2, column day, value '03/04/2024': the day or the month may come first",
                        "--date-format"),
                form("id;amount\n1;12,5\n", "line 2, column amount, value '12,5'", "--decimal-mark"),
                form("id;amount\n1.000;1\n", "column id, value '1.000'", "--decimal-mark"),
                form(CLEAN.getBytes(ISO_8859_1), "line 2, column name", "--encoding"),
                form(CLEAN.getBytes(StandardCharsets.UTF_16LE), "--encoding"),
                form("id,name,amount\n1,\"two\nlines\",1\n2,x,0.5001\n", "line 4, column amount", "--round"),
                form("id,amount\n1,$5\n", "remove the unit"),
                form("id,day\n1,45355\n", "a spreadsheet's day number"),
                form("id,name\n1,eleven long\n", "its length is 11, and varchar(10) holds 10"),
                form("id,name\n1.23457E+11,x\n", "spreadsheet"),
                form("id,name\n,x\n", "an empty cell is NULL, and the column is NOT NULL"),
                form("id,name\n1,x,y\n", "line 2, row '1,x,y': it has 3 fields and should have 2"),
                form("id,name\n1,\"x\"y\n2,z\n", "line 2", "text follows a closing quote"),
                form("id,name\n1,\"x\n2,z\n", "line 2: a quote opens and never closes"),
                form("id,name\n1," + "x".repeat(9 << 20) + "\n", "line 2: the record is longer than the limit of 8 MB"),
                form("id,nmae\n1,x\n", "has a field 'nmae'", "--map", "--ignore"),
                form("1,x\n", "--columns"),
                form("name\nx\n", "has no field for id"),
                form(Arrays.copyOf(zipped, zipped.length - 9), "check that the file is whole"));
    }

    @ParameterizedTest(name = "{index}")
    @MethodSource
    void refused(byte[] content, String[] words) throws IOException {
        Program load = load(content);
        assertThat(load.status()).isEqualTo(1);
        assertThat(load.err()).contains("people.csv").contains(words).hasLineCount(1);
        assertThat(people()).isEmpty();
    }

    @Test
    void anAccountantsNegativesAndWideDigitsAreNumbers() throws IOException {
        load("id,amount\n1,(20.25)\n2,20.25-\n3,－２０．２５\n4,−20.25\n".getBytes(UTF_8))
                .succeeded();
        assertThat(direct.value("SELECT COUNT(*) FROM people WHERE amount = -20.25"))
                .isEqualTo("4");
    }

    @Test
    void fieldsStayTextInStatementsAndExpressions() throws IOException {
        load("id,a b\n1,'); \\\n".getBytes(UTF_8), "--set", "name=CONCAT(@`a b`, '@x', id)")
                .succeeded();
        assertThat(direct.value("SELECT name FROM people")).isEqualTo("'); \\@x1");
        load("id\n1\n".getBytes(UTF_8), "--source-column", "name").succeeded();
        assertThat(direct.value("SELECT name FROM people")).isEqualTo("people.csv");
    }

    @Test
    void aTableWithoutAKeyGetsEachFileOnceAndItsTriggerFires() throws IOException {
        String file = Files.writeString(app.file().resolveSibling("log.csv"), "line\nsame\nsame\n")
                .toString();
        app.coldgate("load", "log", file, file).succeeded();
        app.coldgate("load", "log", file).succeeded();
        assertThat(direct.rows("SELECT * FROM log")).containsExactly(List.of("same", "0"), List.of("same", "0"));
        app.coldgate("load", "log", file, "--again").succeeded();
        assertThat(direct.value("SELECT COUNT(*) FROM log")).isEqualTo("4");
    }

    @Test
    void theLastRowOfAKeyWinsAcrossFilesThatLoadAtOnce() throws IOException {
        List<String> words = new ArrayList<>(List.of("load", "people"));
        for (int file = 0; file < 6; file++) {
            String name = "," + "file" + file + "\n";
            // Each file shares its last key with the next one's first.
            String rows = IntStream.rangeClosed(file * 500, file * 500 + 500)
                    .mapToObj(id -> id + name)
                    .collect(joining());
            words.add(Files.writeString(app.file().resolveSibling(file + ".csv"), "id,name\n" + rows)
                    .toString());
        }
        assertThat(app.coldgate(words.toArray(String[]::new)).succeeded().out())
                .contains("read 3,006 rows = 3,006 hot");
        assertThat(direct.rows("SELECT COUNT(*), SUM(name = CONCAT('file', LEAST(id DIV 500, 5))) FROM people"))
                .containsExactly(List.of("3001", "3001"));
    }

    @Test
    @Tag("slow")
    void objectsInS3LoadLikeFiles() throws IOException {
        try (Installation own = new Installation("load_s3").onS3()) {
            own.source("CREATE TABLE t (id INT PRIMARY KEY, word VARCHAR(32));").configure("");
            String rows = IntStream.range(0, 40_000)
                    .mapToObj(id -> id + ","
                            + UUID.nameUUIDFromBytes(("" + id).getBytes(UTF_8))
                                    .toString()
                                    .substring(4) + "\n")
                    .collect(joining());
            try (ObjectStore store = own.configuration().openStore()) {
                store.put("in/a.csv.gz", gzip("id,word\n" + rows));
                store.put("in/b.csv", "id,word\n7,later\n".getBytes(UTF_8));
                assertThat(own.coldgate("load", "t", store.locate("in/"))
                                .succeeded()
                                .out())
                        .contains("read 40,001 rows");
                assertThat(own.coldgate("load", "t", store.locate("in/b.csv"))
                                .succeeded()
                                .err())
                        .contains("is loaded already");
                assertThat(own.coldgate("load", "t", store.locate("in/c.csv")).err())
                        .contains("there is no object at");
            }
            assertThat(own.direct().rows("SELECT COUNT(*), SUM(word = 'later') FROM t"))
                    .containsExactly(List.of("40000", "1"));
        }
    }
}
