package io.coldgate.gateway.e2e.load;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Pair;
import io.coldgate.gateway.testing.Program;
import io.coldgate.gateway.testing.Servers;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A load leaves both tiers as the twin is left by MySQL's own statements. */
class LoadTest {
    private static final String ORDERS = """
            CREATE TABLE %s (id INT NOT NULL AUTO_INCREMENT PRIMARY KEY, shop VARCHAR(8) NOT NULL, code VARCHAR(20) UNIQUE,
              amount DECIMAL(8, 2), day DATE NOT NULL, version INT, note VARCHAR(30) NOT NULL DEFAULT 'none',
              FOREIGN KEY (shop) REFERENCES shops (shop)) DEFAULT CHARSET = utf8mb4;
            INSERT INTO %1$s (id, shop, code, day) VALUES (1, 'a', 'cold', '2001-01-01'), (2, 'b', 'warm', '2030-01-01');
            """;
    private static final String HEADER = "id,shop,code,amount,day,version,note\n";

    private static Installation app;
    private static Pair pair;
    private static Client direct;

    @BeforeAll
    static void install() {
        app = new Installation("loads")
                .loadHistory(3000)
                .load(
                        "CREATE TABLE shops (shop VARCHAR(8) PRIMARY KEY) DEFAULT CHARSET = utf8mb4; INSERT INTO shops VALUES ('a'), ('b');"
                                + Stream.of("orders", "reports", "odd", "model", "racing")
                                        .map(ORDERS::formatted)
                                        .collect(joining())
                                + LoadedValues.TABLE)
                .source(
                        "DROP VIEW undo_counts; CREATE TABLE own LIKE action_log; INSERT INTO own SELECT * FROM action_log;"
                                + "DELETE FROM action_log WHERE id > 1;")
                .configure("""
                        tables:
                          loads.action_log: {archive_when: created_at < '2025-01-01', tenant: base_id, file_rows: 700}
                          loads.own: {archive_when: id = 1}
                          loads.orders: {archive_when: day < '2020-01-01', tenant: shop}
                          loads.reports: {archive_when: day < '2020-01-01', file_rows: 100}
                          loads.model: {archive_when: day < '2020-01-01', tenant: shop, file_rows: 100}
                          loads.racing: {archive_when: day < '2020-01-01', file_rows: 100}
                          loads.odd: {archive_when: id % 2 = 1}
                          loads.kinds: {archive_when: id < 1000}
                        """)
                .purge();
        pair = app.pair(Client.TEXT);
        direct = app.direct();
    }

    @AfterAll
    static void close() {
        app.close();
    }

    private static String file(String name, String content) {
        try {
            return Files.writeString(app.file().resolveSibling(name), content).toString();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Program load(String table, String content, String... options) {
        String file = file(table + ".csv", content);
        return app.coldgate(Stream.concat(Stream.of("load", table, file), Stream.of(options))
                .toArray(String[]::new));
    }

    private static String csv(List<List<String>> rows) {
        return rows.stream()
                .map(row -> row.stream()
                        .map(cell -> cell == null ? "\\N" : '"' + cell.replace("\"", "\"\"") + '"')
                        .collect(joining(",", "", "\n")))
                .collect(joining());
    }

    private static void assertSame(String table) {
        pair.assertSame("SELECT * FROM " + table + " ORDER BY id");
        assertThat(pair.gateway().value("SELECT COLDGATE_VALIDATE('loads." + table + "')"))
                .isEqualTo("0");
    }

    private static String hot(String table, String condition) {
        return direct.value("SELECT COUNT(*) FROM " + table + " WHERE " + condition);
    }

    @Test
    void historyGoesToTheArchiveAndTheChecksumIsThatOfMySqlsOwnRows() {
        String columns = "id,base_id,record_id,user_id,action,request_id,cost,created_at,payload";
        String rows = csv(pair.twin()
                .rows(Stream.of(columns.split(","))
                        .map(name -> "CAST(" + name + " AS CHAR)")
                        .collect(joining(",", "SELECT ", " FROM action_log ORDER BY id"))));
        assertThat(load("action_log", columns + "\n" + rows).succeeded().out())
                .isEqualTo("loads.action_log: read 3,000 rows = 999 hot + 2,001 archived + 0 rejected\n");
        assertThat(hot("action_log", "TRUE")).isEqualTo("999");
        assertThat(pair.gateway().value("SELECT COLDGATE_CHECKSUM('loads.action_log')"))
                .isEqualTo(pair.gateway().value("SELECT COLDGATE_CHECKSUM('loads.own')"));
        assertSame("action_log");
        Program second = load("action_log", columns + "\n" + rows).succeeded();
        assertThat(second.err()).contains("is loaded already");
        assertThat(second.out()).contains("read 0 rows");
    }

    @Test
    void everyTypeIsStoredAsMySqlStoresIt() {
        LoadedValues values = new LoadedValues(new Random(Long.getLong("seed", 1)), pair.twin());
        List<List<String>> rows =
                IntStream.range(0, 240).mapToObj(i -> values.row(10 + i * 5)).toList();
        String rejects = app.file().resolveSibling("kinds.rejects").toString();
        List<String> refused = rows.stream()
                .filter(row -> !values.insert(row))
                .map(row -> row.get(0))
                .toList();
        Program load = load(
                "kinds",
                values.header() + csv(rows),
                "--round",
                "--decimal-mark",
                ".",
                "--time-zone",
                "+05:30",
                "--rejects",
                rejects);
        assertThat(load.succeeded().out()).contains(" + " + refused.size() + " rejected");
        assertThat(refused).hasSizeBetween(5, 120);
        assertThat(hot("kinds", "id < 1000")).isEqualTo("0");
        pair.assertSame(values.query());
        // A row that comes back is compared with what MySQL makes of it, generated columns included.
        pair.assertSame("UPDATE kinds SET tiny = tiny WHERE id < 1000\n" + values.query());
    }

    @Test
    void aCorrectionReplacesRowsInBothTiersAndMovesThemBetween() {
        load(
                        "orders",
                        HEADER
                                + "10,a,c10,1,2001-01-01,1,x\n11,a,c11,1,2001-01-01,1,x\n12,a,c12,1,2030-01-01,1,x\n13,a,c13,1,2030-01-01,1,x\n")
                .succeeded();
        String fixed =
                "10,b,c10,,2001-01-02,2,y\n11,a,c11,2,2031-01-01,2,y\n12,a,C12,2,2002-01-01,2,y\n13,b,c13,2,2030-01-02,2,y\n";
        assertThat(load("orders", HEADER + fixed).succeeded().out()).contains("2 hot + 2 archived");
        assertThat(direct.rows("SELECT id FROM orders WHERE id BETWEEN 10 AND 13 ORDER BY id"))
                .containsExactly(List.of("11"), List.of("13"));
        assertThat(load("orders", " ID ; Amount\n10;7\n11;8\n").succeeded().out())
                .contains("1 hot + 1 archived");
        assertThat(load("orders", "id,version,note\n10,3,new\n11,2,same\n12,1,old\n13,3,new\n", "--if-newer", "version")
                        .succeeded()
                        .out())
                .contains("2 hot + 2 archived + 0 rejected; 2 changed nothing");
        pair.twin()
                .run(
                        "INSERT INTO orders VALUES (10, 'b', 'c10', 7, '2001-01-02', 3, 'new'), (11, 'a', 'c11', 8, '2031-01-01', 2, 'y'),"
                                + " (12, 'a', 'C12', 2, '2002-01-01', 2, 'y'), (13, 'b', 'c13', 2, '2030-01-02', 3, 'new')");
        assertSame("orders");
    }

    @Test
    void rowsThatBreakAKeyAreRejectedWhicheverTiersTheyMeetIn() throws IOException {
        Path rejects = app.file().resolveSibling("orders.rejects");
        String rows = """
                20,a,COLD,1,2001-01-01,1,x
                21,a,warm,1,2001-01-01,1,x
                22,z,c22,1,2001-01-01,1,x
                23,a,c23,1,2001-01-01,1,x
                24,a,c23,1,2030-01-01,1,x
                25,a,cold,1,2030-01-01,1,x
                26,z,c26,1,2030-01-01,1,x
                27,a,c27,abc,2030-01-01,1,x
                """;
        assertThat(load("orders", HEADER + rows.lines().findFirst().orElseThrow())
                        .err())
                .contains("orders.csv line 2, column code, value 'COLD': another row has it in unique key code");
        assertThat(load("orders", HEADER + rows, "--rejects", rejects.toString())
                        .succeeded()
                        .out())
                .contains("read 8 rows = 1 hot + 0 archived + 7 rejected");
        assertThat(Files.readAllLines(rejects).stream()
                        .skip(1)
                        .map(line -> String.join(" ", List.of(line.split(",")).subList(1, 4))))
                .containsExactly(
                        "2 code COLD",
                        "3 code warm",
                        "4 shop z",
                        "6 code c23",
                        "7 code cold",
                        "8 shop z",
                        "9 amount abc");
        pair.twin().run("INSERT INTO orders VALUES (23, 'a', 'c23', 1, '2001-01-01', 1, 'x')");
        assertSame("orders");
    }

    @Test
    void aFileWithoutIdsGoesOnAfterItsBadRowIsCorrected() {
        String header = "shop,amount,day\n";
        List<String> lines = IntStream.range(0, 450)
                .mapToObj(i -> "a," + i + "," + (i % 3 == 0 ? 2030 : 2001) + "-01-01\n")
                .toList();
        String good = String.join("", lines);
        Program stopped = load("reports", header + good.replace("a,320,", "a,3x0,"));
        assertThat(stopped.status()).isEqualTo(1);
        assertThat(stopped.err()).contains("reports.csv line 322, column amount, value '3x0': it is not a number");
        assertThat(stopped.out()).contains("before it stopped, read 300 rows = 100 hot + 200 archived");
        assertThat(load("reports", header + good.replace("a,7,", "a,8,")).err())
                .contains("the first 301 lines of", "--again");
        assertThat(load("reports", header + good).succeeded().out()).contains("read 150 rows");
        assertThat(load("reports", header + good + "b,450,2001-01-01\n")
                        .succeeded()
                        .out())
                .contains("read 1 row =");
        pair.twin()
                .run(lines.stream()
                        .map(line -> "('" + line.strip().replace(",", "','") + "')")
                        .collect(joining(
                                ",", "INSERT INTO reports (shop, amount, day) VALUES ", ", ('b', 450, '2001-01-01')")));
        // The slices after the bad row had taken ids, as the rows of a statement that fails do.
        pair.assertSame(
                "SELECT shop, amount, day, note FROM reports ORDER BY id\nSELECT * FROM reports WHERE id <= 302 ORDER BY id");
    }

    @Test
    void whenOnlyMySqlCanEvaluateTheConditionRowsGoThereAndStillMeetTheArchive() {
        Program load = load("odd", HEADER + "1,b,cold,5,2001-01-01,1,x\n3,a,c3,1,2001-01-01,1,x\n")
                .succeeded();
        assertThat(load.err()).contains("every row goes to MySQL, because only MySQL can evaluate archive_when");
        assertThat(load.out()).contains("2 hot + 0 archived");
        pair.twin()
                .run(
                        "REPLACE INTO odd VALUES (1, 'b', 'cold', 5, '2001-01-01', 1, 'x'), (3, 'a', 'c3', 1, '2001-01-01', 1, 'x')");
        assertSame("odd");
    }

    @Test
    void randomFilesGiveWhatLoadingRowByRowGives() {
        Random random = new Random(Long.getLong("seed", 1));
        for (int round = 0; round < Integer.getInteger("rounds", 4); round++) {
            boolean versioned = round % 2 == 1;
            List<String> words = new ArrayList<>(List.of(
                    "load",
                    "model",
                    "--rejects",
                    app.file().resolveSibling("model.rejects").toString()));
            words.addAll(versioned ? List.of("--if-newer", "version") : List.of());
            int rejected = 0;
            for (int file = 0; file < 3; file++) {
                List<String> columns = List.of(List.of(
                                "id,shop,code,amount,day,version,note",
                                "id,shop,code,amount,day,version,note",
                                "id,shop,day,version",
                                "id,amount,version")
                        .get(random.nextInt(4))
                        .split(","));
                int hotShare = List.of(0, 3, 50).get(random.nextInt(3));
                List<List<String>> rows = Stream.generate(() -> modelRow(random, columns, hotShare, versioned))
                        .limit(30 + random.nextInt(120))
                        .toList();
                rejected += (int) rows.stream()
                        .filter(row -> !upsertOnTwin(columns, row, versioned))
                        .count();
                words.add(file("model" + round + file + ".csv", String.join(",", columns) + "\n" + csv(rows)));
            }
            assertThat(app.coldgate(words.toArray(String[]::new)).succeeded().out())
                    .contains(" + " + rejected + " rejected");
            assertSame("model");
        }
    }

    private static List<String> modelRow(Random random, List<String> columns, int hotShare, boolean versioned) {
        int id = 10 + random.nextInt(300);
        boolean wrong = !versioned && random.nextInt(25) == 0;
        Map<String, String> cells = Map.of(
                "id", "" + id,
                "shop", wrong && random.nextBoolean() ? "z" : random.nextBoolean() ? "a" : "b",
                "code", wrong ? random.nextBoolean() ? "cold" : "warm" : id + "-" + random.nextInt(3),
                "amount", random.nextInt(1000) + ".50",
                "day", (random.nextInt(100) < hotShare ? 2030 : 2001) + "-01-1" + random.nextInt(10),
                "version", "" + random.nextInt(20),
                "note", "n" + random.nextInt(100));
        return columns.stream().map(cells::get).toList();
    }

    private static boolean upsertOnTwin(List<String> columns, List<String> row, boolean versioned) {
        boolean stored = !pair.twin()
                .rows("SELECT 1 FROM model WHERE id = ?", row.get(0))
                .isEmpty();
        String assignments = columns.stream().map(column -> column + " = ?").collect(joining(", "));
        String sql = !stored
                ? "INSERT INTO model SET " + assignments
                : "UPDATE model SET " + assignments + " WHERE id = " + row.get(0)
                        + (versioned ? " AND IFNULL(version, -1) < " + row.get(columns.indexOf("version")) : "");
        return pair.twin().ask(sql, row.toArray()).message().isEmpty();
    }

    @Test
    @Tag("slow")
    void aReaderSeesEachRowOnceWhileALoadReplacesThemAndMovesThemBetweenTiers() {
        IntFunction<String> file = pass -> IntStream.range(1000, 1600)
                .mapToObj(
                        id -> id + ",a,r" + id + "," + pass + "," + (id % 3 == pass % 3 ? 2030 : 2001) + "-01-01,1,x\n")
                .collect(joining("", HEADER, ""));
        load("racing", file.apply(0)).succeeded();
        CompletableFuture<Boolean> loading = Installation.background(() -> IntStream.rangeClosed(1, 3)
                .allMatch(pass ->
                        load("racing", file.apply(pass)).succeeded().out().contains("200 hot + 400 archived")));
        Client reader = app.gateway();
        while (!loading.isDone()) {
            assertThat(reader.rows("SELECT COUNT(*), SUM(id) FROM racing")).containsExactly(List.of("602", "779703"));
            assertThat(reader.rows("SELECT COUNT(DISTINCT id), SUM(id + 0) FROM racing"))
                    .containsExactly(List.of("602", "779703"));
        }
        assertThat(loading.join()).isTrue();
        assertThat(reader.value("SELECT SUM(amount) FROM racing")).isEqualTo("1800.00");
    }

    @Test
    @Tag("slow")
    void aKilledLoadResumesWithEachRowOnceThoughTheKeyIsAutoIncrement() throws Exception {
        try (Installation own = new Installation("killed_loads")) {
            own.source(
                            "CREATE TABLE events (id INT NOT NULL AUTO_INCREMENT PRIMARY KEY, n INT NOT NULL, day DATE NOT NULL);")
                    .configure("tables: {killed_loads.events: {archive_when: day < '2020-01-01', file_rows: 100}}");
            String file = file(
                    "events.csv",
                    IntStream.range(0, 6000)
                            .mapToObj(i -> i + (i % 4 == 0 ? ",2030" : ",2001") + "-01-01\n")
                            .collect(joining("", "n,day\n", "")));
            Client server = own.direct();
            Process process = Program.coldgateProcess(
                            "512m", "load", "events", file, "-c", own.file().toString())
                    .redirectErrorStream(true)
                    .redirectOutput(own.file().resolveSibling("log").toFile())
                    .start();
            try {
                Servers.await(
                        "the first slices", () -> Integer.parseInt(server.value("SELECT COUNT(*) FROM events")) > 100);
            } finally {
                process.destroyForcibly().waitFor();
            }
            assertThat(own.coldgate("load", "events", file).succeeded().err()).contains("going on after line");
            assertThat(own.gateway().rows("SELECT COUNT(*), COUNT(DISTINCT n), SUM(n) FROM events"))
                    .containsExactly(List.of("6000", "6000", "17997000"));
            assertThat(server.value("SELECT COUNT(*) FROM events")).isEqualTo("1500");
            own.coldgate("validate", "events").succeeded();
        }
    }
}
