package io.coldgate.gateway.e2e.read;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.core.mysql.Server;
import io.coldgate.core.table.ValueOrders;
import io.coldgate.core.value.Charsets;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.ValueOrder;
import io.coldgate.core.value.Values;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Servers;
import java.math.BigDecimal;
import java.time.ZoneOffset;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Seeded values against the server: how they compare, how they print, and how they add up. */
@Tag("mysql")
class ValuesTest {
    private static final int[] ALPHABET = "aAbcChHlLsSzZ09 \t\0_-áÅæßñŸ€·\u0301\u00a0\u00adйИเก한在😀😃"
            .codePoints()
            .toArray();

    static Stream<String> collations() {
        Stream<String> own = Servers.isMySql()
                ? Stream.of("utf8mb4_0900_ai_ci", "utf8mb4_0900_bin")
                : Stream.of("utf8mb4_uca1400_ai_ci", "utf8mb4_general_nopad_ci");
        return Stream.concat(
                own,
                Stream.of(
                        "utf8mb4_general_ci",
                        "utf8mb4_unicode_ci",
                        "utf8mb4_unicode_520_ci",
                        "utf8mb4_bin",
                        "utf8mb3_general_ci",
                        "utf8mb4_turkish_ci",
                        "latin1_swedish_ci",
                        "latin1_german2_ci",
                        "ascii_general_ci"));
    }

    @ParameterizedTest
    @MethodSource("collations")
    void keysCompareAsTheServerDoes(String collation) {
        ColumnType type = ColumnType.parse("varchar(9)", collation).orElseThrow();
        Random random = new Random(collation.hashCode());
        int[] alphabet = IntStream.of(ALPHABET)
                .filter(c -> Charsets.canHold(type.charset(), c))
                .toArray();
        List<byte[]> words = Stream.generate(() -> random.ints(random.nextInt(4), 0, alphabet.length)
                        .mapToObj(i -> Character.toString(alphabet[i]))
                        .collect(joining())
                        .getBytes(UTF_8))
                .limit(150)
                .toList();
        String all = IntStream.range(0, words.size())
                .mapToObj(i -> "SELECT " + i + " AS i, " + Values.literal(type, words.get(i), ZoneOffset.UTC)
                        + " COLLATE " + collation + " AS w")
                .collect(joining(" UNION ALL "));
        try (Server server = new Server(Servers.main().admin())) {
            ValueOrder order = new ValueOrders(server).of(type);
            List<Object> keys = words.stream().map(order::key).toList();
            List<int[]> pairs = server.call(db ->
                    db.list("WITH w AS (" + all + ") SELECT a.i, b.i, STRCMP(a.w, b.w) FROM w a, w b", row ->
                            new int[] {row.getInt(1), row.getInt(2), row.getInt(3)}));
            assertThat(pairs).hasSize(150 * 150);
            for (int[] pair : pairs) {
                String shown = HexFormat.of().formatHex(words.get(pair[0])) + " against "
                        + HexFormat.of().formatHex(words.get(pair[1]));
                assertThat(Integer.signum(order.compare(keys.get(pair[0]), keys.get(pair[1]))))
                        .as(shown)
                        .isEqualTo(pair[2]);
                assertThat(Objects.deepEquals(keys.get(pair[0]), keys.get(pair[1])))
                        .as(shown)
                        .isEqualTo(pair[2] == 0);
            }
        }
    }

    @Test
    void aCollationWithContractionsOrLevelsIsLeftToTheServer() {
        try (Server server = new Server(Servers.main().admin())) {
            for (String collation :
                    List.of("utf8mb4_czech_ci", Servers.isMySql() ? "utf8mb4_0900_as_cs" : "utf8mb4_uca1400_as_cs")) {
                assertThat(new ValueOrders(server)
                                .of(ColumnType.parse("varchar(9)", collation).orElseThrow()))
                        .as(collation)
                        .isNull();
            }
        }
    }

    @Test
    void numbersPrintAndAverageAsOnTheServer() {
        Random random = new Random(5);
        String rows = IntStream.range(0, 1500)
                .mapToObj(i -> {
                    double size = Math.pow(10, random.nextInt(41) - 20);
                    double wide = i % 3 == 0
                            ? Math.scalb(1.0, random.nextInt(2090) - 1074)
                            : i % 3 == 1 ? random.nextGaussian() * size : random.nextInt(100) * size;
                    float narrow = (float) (i % 2 == 0 ? random.nextGaussian() * size : random.nextInt(3_000_000) * 5);
                    return "(%d, %s, %s, %s, %d, %s)"
                            .formatted(
                                    i,
                                    wide,
                                    (double) narrow,
                                    BigDecimal.valueOf(random.nextInt(), 5),
                                    random.nextLong(),
                                    BigDecimal.valueOf(random.nextInt(999_999), 3));
                })
                .collect(joining(","));
        try (Installation numbers = new Installation("numbers")) {
            numbers.load("""
                    CREATE TABLE t (id INT PRIMARY KEY, d DOUBLE, f FLOAT, fine DECIMAL(12, 5), big BIGINT, cut FLOAT(9, 3), grp INT AS (id % 200) STORED,
                      sjis VARCHAR(4) CHARACTER SET sjis DEFAULT '在庫', odd ENUM('', 'x') DEFAULT '', hidden INT INVISIBLE DEFAULT 7);
                    INSERT INTO t (id, d, f, fine, big, cut) VALUES\s""" + rows + "; UPDATE IGNORE t SET odd = 'none' WHERE id = 1;")
                    .configure("tables: {numbers.t: {archive_when: id % 5 > 0}}")
                    .purge();
            for (String protocol : List.of(Client.TEXT, Client.BINARY)) {
                numbers.pair(protocol)
                        .assertSameBy(
                                "merge",
                                "SELECT id, d, f, hidden FROM t\nSELECT grp, AVG(fine), AVG(big), SUM(big) FROM t GROUP BY grp");
                numbers.pair(protocol)
                        .assertSame(
                                "SELECT id + 0, d, f, cut, HEX(sjis) FROM t\nSELECT * FROM t\nSELECT grp + 0, AVG(fine), AVG(big), SUM(big) FROM t GROUP BY 1");
            }
        }
    }
}
