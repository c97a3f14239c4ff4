package io.coldgate.gateway.e2e.read;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.core.mysql.Sql;
import io.coldgate.core.value.NationalCharsets;
import io.coldgate.gateway.testing.ByteSession;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Servers;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Seeded conditions on strings, sent as bytes in many character sets. One session asks each of an archived table and of a
 * plain copy. {@code -Dseed} and {@code -Dqueries} run others, or more.
 */
@Tag("mysql")
class StringFiltersTest {
    private static final long SEED = Long.getLong("seed", 1);
    private static final int QUERIES = Integer.getInteger("queries", 300);

    /** Expansions, contractions, ignorable characters, padding, wildcards, and trailing bytes that look like a backslash. */
    private static final List<String> PIECES = List.of(
            "a", "a", "A", "á", "ä", "ae", "æ", "s", "ss", "ß", "l", "l·", " ", " ", "\t", "\1", "%", "_", "\\", "!",
            "и", "й", "и\u0306", "e\u0301", "一", "⼀", "表", "😀", "😁", "1");

    private static final Map<String, String> COLLATIONS = new TreeMap<>(Map.of(
            "general", "utf8mb4_general_ci",
            "uca", "utf8mb4_unicode_ci",
            "newest", Servers.isMySql() ? "utf8mb4_0900_ai_ci" : "utf8mb4_uca1400_ai_ci",
            "bin", "utf8mb4_bin",
            "nopad", Servers.isMySql() ? "utf8mb4_0900_bin" : "utf8mb4_general_nopad_ci",
            "narrow", "utf8mb3_general_ci",
            "swedish", "latin1_swedish_ci",
            "german", "latin1_german2_ci",
            "tailored", "utf8mb4_swedish_ci",
            "raw", "binary"));

    private static final Map<String, Charset> CLIENTS = new TreeMap<>(Map.of(
            "utf8mb4",
            UTF_8,
            "utf8mb3",
            UTF_8,
            "binary",
            UTF_8,
            "ascii",
            UTF_8,
            "latin1",
            Charset.forName("windows-1252"),
            "cp1251",
            Charset.forName("windows-1251"),
            "gbk",
            Charset.forName("GBK"),
            "sjis",
            Charset.forName("Shift_JIS")));

    private static final List<String> WORDS = new ArrayList<>();
    private static Installation tables;

    private final Random random = new Random(SEED);
    private final List<String> differences = new ArrayList<>();
    private final List<byte[]> parameters = new ArrayList<>();
    private String client = "utf8mb4";
    private boolean backslashEscapes = true;
    private boolean prepared;

    /** Each file holds a run of sorted words and dates, so that its ranges are narrow. */
    @BeforeAll
    static void archive() {
        Random random = new Random(SEED);
        Stream.generate(() -> IntStream.range(0, random.nextInt(4))
                        .mapToObj(i -> PIECES.get(random.nextInt(PIECES.size())))
                        .collect(joining()))
                .limit(160)
                .sorted(String.CASE_INSENSITIVE_ORDER)
                .forEach(WORDS::add);
        String columns = COLLATIONS.entrySet().stream()
                .map(each -> each.getKey() + " VARCHAR(40) COLLATE `" + each.getValue() + "`")
                .collect(joining(", "));
        String rows = IntStream.range(0, WORDS.size())
                .mapToObj(i -> "(%d, %s%3$s, %3$s, %3$s, %1$d / 4)"
                        .formatted(
                                i,
                                (Sql.string(WORDS.get(i)) + ", ").repeat(COLLATIONS.size()),
                                "'2025-02-24' + INTERVAL %d * 90 MINUTE + INTERVAL %d MICROSECOND"
                                        .formatted(i, i % 3 == 0 ? 500_000 : 0)))
                .collect(joining(", "));
        tables = new Installation("strings");
        tables.source("""
                        CREATE TABLE t (id INT PRIMARY KEY, %s, at DATETIME(1), day DATE, stamp TIMESTAMP NULL, price DECIMAL(6, 2));
                        SET sql_mode = '', time_zone = '+00:00';
                        INSERT INTO t VALUES %s;
                        INSERT INTO t (id, at, day, stamp) VALUES (-2, 0, 0, 0), (-1, '2025-03-00', '2025-00-00', NULL);
                        CREATE TABLE plain LIKE t;
                        INSERT INTO plain SELECT * FROM t;
                        """.formatted(columns, rows))
                .configure("""
                        tables:
                          strings.t: {archive_when: id MOD 16 < 15, lookup: [general, uca, newest, bin, nopad, narrow, swedish, german, tailored, raw], file_rows: 8}
                        """)
                .purge()
                .account("strings_reader", "BY ''", "SELECT ON strings.*");
    }

    @AfterAll
    static void drop() {
        tables.close();
    }

    @Test
    void likeKeepsTheServersRowsInEveryCollation() {
        compare(List.of("utf8mb4"), this::like);
    }

    @Test
    void everyClientCharacterSetKeepsTheServersRows() {
        compare(List.copyOf(CLIENTS.keySet()), () -> switch (random.nextInt(8)) {
            case 0, 1 -> like();
            case 2 ->
                comparison(
                        pick("id", "price"),
                        () -> string(pick("", "0", "-") + random.nextInt(45) + pick("", "", ".25", "x")));
            case 3 -> dates();
            default -> comparison(pick(List.copyOf(COLLATIONS.keySet())), () -> string(pick(WORDS)));
        });
    }

    @Test
    void datesInEverySpellingKeepTheServersRows() {
        compare(List.of("utf8mb4"), this::dates);
    }

    @Test
    void nationalCharacterSetsAreReadAsTheServerReadsThem() {
        Client server = tables.direct();
        for (String charset : NationalCharsets.names()) {
            StringBuilder text = new StringBuilder();
            StringBuilder hex = new StringBuilder();
            for (int code = 0; code <= 0xFFFF; code = code == 0xFF ? 0x8000 : code + 1) {
                String digits = HexFormat.of().toHexDigits((short) code).substring(code > 0xFF ? 0 : 2);
                String character = NationalCharsets.decode(HexFormat.of().parseHex(digits), charset);
                if (character != null && character.length() == 1) {
                    text.append(character);
                    hex.append(digits);
                }
            }
            String theirs = new String(
                    HexFormat.of()
                            .parseHex(server.value(
                                    "SELECT HEX(CONVERT(CAST(x'%s' AS CHAR CHARACTER SET %s) USING utf8mb4))"
                                            .formatted(hex, charset))),
                    UTF_8);
            assertThat(text.length()).as(charset).isGreaterThan(0x90);
            IntStream.range(0, text.length())
                    .filter(i -> i >= theirs.length() || theirs.charAt(i) != text.charAt(i))
                    .limit(12)
                    .forEach(i -> differences.add("%s U+%04X".formatted(charset, (int) text.charAt(i))));
        }
        assertThat(differences).isEmpty();
    }

    private void compare(List<String> clients, Supplier<String> conditions) {
        int pruned = 0;
        int merged = 0;
        try (ByteSession session = new ByteSession(tables.gatewayPort(), "strings_reader", "strings")) {
            String settings = "";
            for (int i = 0; i < QUERIES && differences.size() < 10; i++) {
                if (i % 5 == 0) {
                    client = pick(clients);
                    backslashEscapes = random.nextInt(4) > 0;
                    settings = "SET NAMES %s, character_set_connection = %s, sql_mode = '%s', time_zone = '%s'"
                            .formatted(
                                    client,
                                    random.nextInt(5) > 0 ? client : pick(clients),
                                    backslashEscapes ? "" : "NO_BACKSLASH_ESCAPES",
                                    pick("+00:00", "+05:30", "-08:00"));
                    assertThat(session.ask(settings, List.of())).isEmpty();
                }
                prepared = random.nextInt(3) == 0;
                parameters.clear();
                String rest = " WHERE " + conditions.get() + " ORDER BY id";
                List<String> right = session.ask("SELECT id FROM plain" + rest, parameters);
                List<String> ours = session.ask("SELECT id FROM t" + rest, parameters);
                Map<String, String> status = session.status();
                pruned += status.get("files_pruned_by_range").equals("0") ? 0 : 1;
                merged += status.get("path").equals("merge") ? 1 : 0;
                if (!ours.equals(right)) {
                    differences.add("%s;%s %s by %s: %.60s of %d, not %.60s of %d"
                            .formatted(
                                    settings,
                                    new String(rest.getBytes(ISO_8859_1), CLIENTS.get(client)),
                                    parameters.stream()
                                            .map(HexFormat.of()::formatHex)
                                            .toList(),
                                    status.get("path"),
                                    ours,
                                    ours.size(),
                                    right,
                                    right.size()));
                }
            }
        }
        assertThat(String.join("\n", differences)).as("seed " + SEED).isEmpty();
        assertThat(pruned).isGreaterThan(QUERIES / 6);
        assertThat(merged).isGreaterThan(QUERIES / 10);
    }

    private String pick(String... choices) {
        return pick(List.of(choices));
    }

    private String pick(List<String> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    /** A parameter or a literal, with one char for each byte. */
    private String string(String text) {
        Charset charset = CLIENTS.get(client);
        if (prepared) {
            parameters.add(text.getBytes(charset));
            return "?";
        }
        String escaped = backslashEscapes ? text.replace("\\", "\\\\") : text;
        return switch (random.nextInt(16)) {
            case 0 -> Sql.string("binary", text.getBytes(UTF_8));
            case 1 -> Sql.string("latin1", text.getBytes(ISO_8859_1));
            case 2 -> Sql.string("utf8mb4", text.getBytes(UTF_8));
            case 3 -> "x'" + HexFormat.of().formatHex(text.getBytes(UTF_8)) + "'";
            default ->
                (random.nextInt(10) == 0 ? pick("_binary", "_latin1", "_utf8mb4", "N") : "") + "'"
                        + new String(escaped.getBytes(charset), ISO_8859_1) + "'";
        };
    }

    private String comparison(String column, Supplier<String> constant) {
        return column
                + switch (random.nextInt(8)) {
                    case 0 ->
                        pick(" IN (", " NOT IN (") + constant.get() + ", " + pick("", "", "BINARY ") + constant.get()
                                + ")";
                    case 1 -> pick(" BETWEEN ", " NOT BETWEEN ") + constant.get() + " AND " + constant.get();
                    default -> pick(" = ", " = ", " < ", " <= ", " >= ", " > ", " <> ") + constant.get();
                };
    }

    private String like() {
        String column = pick(List.copyOf(COLLATIONS.keySet()));
        String escape = pick("", "", "", " ESCAPE '!'", " ESCAPE 'a'", backslashEscapes ? " ESCAPE ''" : "");
        StringBuilder pattern = new StringBuilder(pick("", "", "", "", "%"));
        pick(WORDS)
                .codePoints()
                .limit(1 + random.nextInt(3))
                .forEach(c -> pattern.append(
                        random.nextInt(5) == 0
                                ? pick(
                                        "_",
                                        "%",
                                        pick(PIECES),
                                        "\\" + Character.toString(c),
                                        "!" + Character.toString(c))
                                : Character.toString(c)));
        String end = pick("%", "%", "%", "");
        return column
                + pick(" LIKE ", " LIKE ", " LIKE ", " LIKE ", " LIKE BINARY ", " NOT LIKE ")
                + (random.nextInt(5) == 0
                        ? "CONCAT(" + string(pattern.toString()) + ", '" + end + "')"
                        : string(pattern + end))
                + escape;
    }

    private String dates() {
        String column = pick("at", "day", "stamp");
        if (random.nextInt(4) > 0) {
            return comparison(column, () -> string(spelling(time())));
        }
        return column
                + pick(" LIKE ", " LIKE ", " NOT LIKE ")
                + string(time().substring(0, 3 + random.nextInt(17)) + pick("%", "%", "%", "", "_%", "%.5"));
    }

    private String time() {
        return "2025-" + pick("02-25", "02-28", "03-01", "03-02", "03-04") + " "
                + pick("00:00:00", "01:30:00", "09:00:00", "22:30:00", "23:59:59");
    }

    private String spelling(String time) {
        String fraction = pick("", "", ".000", ".5", ".500000", ".4999996", ".999999999");
        return switch (random.nextInt(8)) {
            case 0 ->
                time.substring(0, Integer.parseInt(pick("10", "13", "16"))).replace(" ", pick(" ", "T"));
            case 1 -> time.replaceAll("([- :])0", "$1") + fraction;
            case 2 -> time.replace("-", pick("/", "."));
            case 3 -> time.substring(0, 10).replace("-", "");
            case 4 -> time.replaceAll("[-:]", "").replace(" ", pick("", "T")) + fraction + pick("", "", "Z");
            default ->
                time.replace(" ", pick(" ", "T"))
                        + fraction
                        + pick("", "", "Z", "+00:00", "+09:00", "-03:30", " UTC", " +0200");
        };
    }
}
