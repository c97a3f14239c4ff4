package io.coldgate.gateway.e2e.load;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.gateway.demo.LocalServer;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Program;
import io.coldgate.gateway.testing.Servers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Files that MySQL, spreadsheets and other programs write, loaded beside the server's own LOAD DATA. */
@Tag("mysql")
class LoadDataTest {
    private static final String COLUMNS = "id,a,raw,bits,amount,day,b";
    private static final List<String> PIECES = List.of(
            "\\", "\\N", "N", "NULL", "\"", "\"\"", ",", ";", "\t", "\n", "\r", "\r\n", "\0", "\032", " ", "'", "n",
            "0", "é", "😀");

    private static LocalServer server;
    private static Installation app;
    private static Client direct;
    private static Path folder;
    private static int files;

    @BeforeAll
    static void install() {
        folder = Servers.temporaryFolder();
        // By default MySQL writes no file for a query.
        server = Servers.withServiceAccount(Servers.start("--secure-file-priv=" + folder));
        app = new Installation(server, "load_data").source("""
                        CREATE TABLE source (id INT PRIMARY KEY, a VARCHAR(40), raw VARBINARY(8), bits BIT(12), amount DECIMAL(20, 2),
                          day DATE, b TEXT) DEFAULT CHARSET = utf8mb4;
                        CREATE TABLE theirs LIKE source;
                        CREATE TABLE ours LIKE source;
                        CREATE TABLE words (a VARCHAR(40)) DEFAULT CHARSET = utf8mb4;
                        CREATE TABLE parts (item VARCHAR(30), note VARCHAR(30));
                        """).configure("");
        direct = app.gateway(server.admin().port(), "allowLoadLocalInfile=true");
    }

    @AfterAll
    static void close() {
        app.close();
        server.close();
    }

    @BeforeEach
    void empty() {
        Stream.of("source", "theirs", "ours", "words", "parts").forEach(table -> direct.run("DELETE FROM " + table));
    }

    private static String text(Random random) {
        return random.nextInt(8) == 0
                ? null
                : random.ints(random.nextInt(5), 0, PIECES.size())
                        .mapToObj(PIECES::get)
                        .collect(joining());
    }

    private static Path saved(String content) throws IOException {
        return Files.writeString(folder.resolve(++files + ".txt"), content);
    }

    private static Path outfile(String query, String clauses) {
        Path file = folder.resolve("out" + ++files + ".txt");
        direct.run(query + " INTO OUTFILE '" + file + "' " + clauses);
        return file;
    }

    private static Program load(String table, Path file, String options) {
        return app.coldgate(Stream.concat(
                        Stream.of("load", table, file.toString()),
                        Stream.of(options.split(" ")).filter(word -> !word.isEmpty()))
                .toArray(String[]::new));
    }

    private static List<List<String>> rows(String table) {
        return direct.rows("SELECT id, HEX(a), HEX(raw), bits + 0, amount, day, HEX(b) FROM " + table + " ORDER BY id");
    }

    private static void loadData(Path file, String clauses, String columns) {
        direct.run("LOAD DATA LOCAL INFILE '" + file + "' INTO TABLE theirs CHARACTER SET utf8mb4 " + clauses + " ("
                + columns + ")");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            1 | ~~                                                                          | ~~
            2 | LINES TERMINATED BY '\\r\\n'                                                | ~~
            3 | FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '"'                         | ~~
            4 | FIELDS TERMINATED BY ';' ENCLOSED BY '"' LINES TERMINATED BY '\\r\\n'       | ~~
            5 | FIELDS TERMINATED BY ','                                                    | --no-quotes
            6 | FIELDS ENCLOSED BY '"'                                                      | --quotes
            """)
    void randomRowsComeBackFromAnOutfile(long seed, String clauses, String options) throws SQLException {
        Random random = new Random(seed);
        direct.run("START TRANSACTION");
        for (int id = 1; id <= 200; id++) {
            String raw = text(random);
            direct.rows(
                    "INSERT INTO source VALUES (?, ?, LEFT(?, 8), ?, ? / 100, '2020-01-01' + INTERVAL ? DAY, ?)",
                    id,
                    text(random),
                    raw == null ? null : raw.getBytes(ISO_8859_1),
                    // The server does not escape a BIT's bytes, so LOAD DATA too fails on a delimiter in them.
                    "1\0 N".charAt(random.nextInt(4)) + 256 * random.nextInt(8),
                    random.nextBoolean() ? null : random.nextInt(),
                    random.nextBoolean() ? null : id,
                    text(random));
        }
        direct.run("COMMIT");
        Path file = outfile("SELECT * FROM source", clauses);

        load("ours", file, "--escapes --columns " + COLUMNS + " " + options).succeeded();
        assertThat(rows("ours")).isEqualTo(rows("source"));

        direct.run("DELETE FROM ours");
        Program unaware = load("ours", file, "--columns " + COLUMNS + " " + options);
        assertThat(unaware.err()).contains("--escapes");
        assertThat(rows("ours")).isEmpty();
    }

    /** Covers what no server writes, such as stray quotes and needless escapes. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            1 | ~\t~ | ~~
            2 | ,    | FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '"'
            """)
    void randomEscapesMeanWhatTheyDoToLoadData(long seed, String delimiter, String clauses) throws IOException {
        Random random = new Random(seed);
        List<String> pieces = List.of(
                "\\\\",
                "\\N",
                "NULL",
                "\\n",
                "\\t",
                "\\r",
                "\\0",
                "\\Z",
                "\\b",
                "\\x",
                "\\\"",
                "\\\n",
                "\\" + delimiter,
                "x\"\"y",
                "x\"y",
                "é",
                " ");
        Supplier<String> field = () -> {
            String body = random.ints(random.nextInt(4), 0, pieces.size())
                    .mapToObj(pieces::get)
                    .collect(joining());
            return random.nextBoolean() ? body : '"' + body + '"';
        };
        Path file = saved(IntStream.rangeClosed(1, 400)
                .mapToObj(id -> id + delimiter + field.get() + delimiter + field.get() + "\n")
                .collect(joining("", "id" + delimiter + "a" + delimiter + "b\n", "")));
        loadData(file, clauses + " IGNORE 1 LINES", "id, a, b");
        load("ours", file, "--escapes").succeeded();
        assertThat(rows("ours")).hasSize(400).isEqualTo(rows("theirs"));
    }

    static Stream<Object[]> storesWhatLoadDataDoes() {
        String csv = "FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '\"'";
        return Stream.of(
                new Object[] {"1,\"NULL\",NULL\n", "id,a,b", "--null NULL", csv, "--null NULL"},
                new Object[] {"1\tD:\\\\logs\t\\N\n", "id,a,b", "--escapes", "", "--escapes"},
                new Object[] {"1,\"D:\\\\logs\"\n", "id,a", "--escapes", csv, "--escapes"},
                new Object[] {"1,\"say \\\"hi\\\" now\"\n", "id,a", "--escapes", csv, "--escapes"},
                new Object[] {"1,\"a\\\"\"\n", "id,a", "--escapes", csv, "--escapes"},
                new Object[] {"1\tC:\\new\n", "id,a", "--no-escapes", "FIELDS ESCAPED BY ''", "--no-escapes"},
                new Object[] {"1,C:\\new,\\\\host\\share\n", "id,a,b", "", csv + " ESCAPED BY ''", ""},
                new Object[] {"1,\"{\"\"a\"\": \"\"x\\\\y\"\"}\"\n", "id,b", "", csv + " ESCAPED BY ''", ""},
                new Object[] {"1.00E+05,1.5E2\n2e0,9.9999E+10\n", "id,amount", "", csv, ""});
    }

    /** @param named what the refusal names if the options are left out; empty if there is none */
    @ParameterizedTest
    @MethodSource
    void storesWhatLoadDataDoes(String content, String columns, String options, String clauses, String named)
            throws IOException {
        Path file = saved(content);
        if (!named.isEmpty()) {
            assertThat(load("ours", file, "--columns " + columns).err()).contains(named);
            assertThat(rows("ours")).isEmpty();
        }
        loadData(file, clauses, columns);
        load("ours", file, "--columns " + columns + " " + options).succeeded();
        assertThat(rows("ours")).isNotEmpty().isEqualTo(rows("theirs"));
    }

    @Test
    void anOutfileOfOneColumnKeepsItsEmptyRowsAndCommas() {
        direct.run("INSERT INTO parts (item) VALUES ('a,b'), (''), (NULL), ('\"x\"'), ('NULL')");
        load("words", outfile("SELECT item FROM parts", ""), "--escapes --columns a")
                .succeeded();
        assertThat(direct.rows("SELECT * FROM words")).isEqualTo(direct.rows("SELECT item FROM parts"));
    }

    @Test
    void quotesAroundEveryValueBetweenTabsMustBeExplained() throws IOException {
        assertThat(load("ours", saved("1\t\"x\"\n2\t\\N\n"), "--escapes --columns id,a")
                        .err())
                .contains("--quotes", "--no-quotes");
        load("ours", saved("\"id\"\t\"a\"\n1\t\"x\"\n"), "--escapes").succeeded();
        assertThat(direct.value("SELECT a FROM ours")).isEqualTo("x");
    }

    @Test
    void quotesBesideMySqlsNullBetweenTabsMustBeExplained() throws IOException {
        Path file = saved("1\t\"hello\"\n2\t\\N\n3\tplain\n");
        assertThat(load("ours", file, "--columns id,a").err()).contains("--quotes", "--no-quotes");
        load("ours", file, "--columns id,a --no-quotes").succeeded();
        loadData(file, "", "id, a");
        assertThat(direct.rows("SELECT id, a FROM ours ORDER BY id"))
                .isEqualTo(direct.rows("SELECT id, a FROM theirs ORDER BY id"));

        load("ours", saved("4\t\"hello\"\n5\t\\N\n"), "--columns id,a --quotes").succeeded();
        assertThat(direct.value("SELECT a FROM ours WHERE id = 4")).isEqualTo("hello");
    }

    @Test
    void aHeaderMayHaveLineBreaks() throws IOException {
        Path file = saved("item,\"note\n(free text, optional)\"\nbolt,x\n");
        assertThat(load("parts", file, "").err()).contains("has no such column", "--map");
        app.coldgate("load", "parts", file.toString(), "--map", "note (free text, optional)=note")
                .succeeded();
        assertThat(direct.rows("SELECT * FROM parts")).containsExactly(List.of("bolt", "x"));
    }

    @Test
    void datesAreReadInTheOnlyOrderThatReadsThemAll() throws IOException {
        String ambiguous = IntStream.rangeClosed(10, 30_000)
                .mapToObj(id -> id + ",03/04/2023\n")
                .collect(joining());
        load("ours", saved("id,day\n" + ambiguous + "1,15/01/2023\n2,20/02/2023\n"), "")
                .succeeded();
        assertThat(direct.value("SELECT GROUP_CONCAT(DISTINCT day ORDER BY day) FROM ours"))
                .isEqualTo("2023-01-15,2023-02-20,2023-04-03");

        direct.run("DELETE FROM ours");
        assertThat(load("ours", saved("id,day\n1,15/01/2023\n2,01/15/2023\n"), "")
                        .err())
                .contains("--date-format");
        assertThat(load("ours", saved("id,day\n1,15/01/23\n"), "").err()).contains("--date-format");
        load("ours", saved("id,day\n1,3.4.2023\n2,1.15.2023 00:00\n"), "").succeeded();
        assertThat(direct.value("SELECT GROUP_CONCAT(day ORDER BY id) FROM ours"))
                .isEqualTo("2023-03-04,2023-01-15");
    }

    @Test
    void aChangedFileDoesNotReplaceTheRowsOfALaterOneThatIsLoaded() throws IOException {
        Path first = saved("id,a\n1,first\n2,first\n");
        String[] words = {
            "load", "ours", first.toString(), saved("id,a\n1,second\n").toString()
        };
        app.coldgate(words).succeeded();
        Files.writeString(first, "id,a\n1,first\n2,mended\n");
        assertThat(app.coldgate(words).err()).contains("would replace rows of", "--again");
        app.coldgate(Stream.concat(Stream.of(words), Stream.of("--again")).toArray(String[]::new))
                .succeeded();
        assertThat(direct.value("SELECT GROUP_CONCAT(a ORDER BY id) FROM ours")).isEqualTo("second,mended");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            by_function | --set token=new_token()            |
            by_column   | --set spare=UUID() --set token=spare |
            by_trigger  | --set token=n                      | CREATE TRIGGER naming BEFORE INSERT ON by_trigger FOR EACH ROW SET NEW.token = UUID()
            """)
    void rowsWhoseKeysAreMadeUpAreNotDoubled(String table, String options, String trigger) throws IOException {
        direct.run(
                "CREATE TABLE " + table + " (token CHAR(36) PRIMARY KEY, spare CHAR(36), n INT)",
                "CREATE FUNCTION IF NOT EXISTS new_token() RETURNS CHAR(36) NO SQL RETURN UUID()",
                "GRANT EXECUTE ON FUNCTION new_token TO coldgate@'127.0.0.1'",
                trigger == null ? "DO 0" : trigger);
        Path file = saved("n\n1\n2\n");
        load(table, file, options).succeeded();
        load(table, file, options + " --round").succeeded();
        assertThat(direct.value("SELECT COUNT(*) FROM " + table)).isEqualTo("2");
    }

    @Test
    void theMarksOfCatalogFormatOneStillCount() throws IOException {
        Path file = saved("id,a\n1,x\n");
        load("ours", file, "").succeeded();
        direct.run(
                "UPDATE _coldgate_loads SET options_hash = 8916597612300984602", "UPDATE ours SET a = 'changed since'");
        assertThat(load("ours", file, "--no-escapes").succeeded().err()).contains("is loaded already");
    }
}
