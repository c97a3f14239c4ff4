package io.coldgate.gateway.e2e.load;

import static java.util.stream.Collectors.joining;

import io.coldgate.gateway.testing.Client;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** Random fields for a column of every type, among them some that MySQL rounds, respells or refuses. */
final class LoadedValues {
    static final String TABLE = """
            CREATE TABLE kinds (id INT NOT NULL PRIMARY KEY, tiny TINYINT, big BIGINT UNSIGNED, money DECIMAL(10, 2), wide DECIMAL(30, 5),
              single FLOAT, twice DOUBLE, fixed DOUBLE(8, 2), bits BIT(10), yr YEAR, day DATE, moment DATETIME(2), stamp TIMESTAMP(3) NULL, span TIME(1),
              padded CHAR(5), words VARCHAR(6), old VARCHAR(6) CHARACTER SET latin1, cyrillic VARCHAR(6) CHARACTER SET cp1251, raw BINARY(4),
              choice ENUM('one', 'Two', '3'), several SET('a', 'b', 'c'), doc JSON, plain INT NOT NULL DEFAULT 7, sum INT DEFAULT (id + 1),
              doubled DECIMAL(12, 2) AS (money * 2) STORED, shout VARCHAR(20) AS (UPPER(words)) VIRTUAL,
              CONSTRAINT unlucky CHECK (tiny <> 13)) DEFAULT CHARSET = utf8mb4;
            INSERT INTO kinds (id) VALUES (1);
            """;

    /** For each column, fields that MySQL takes, then after {@code !} some that it does not. */
    private static final String FIELDS = """
            tiny 0|-128|127|+5|1.5|-2.5|007!128|13|x
            big 0|18446744073709551615|9223372036854775808|2.49!-1|18446744073709551616
            money 1|-0.00|.5|1.005|-1.005|99999999.99|1.5e-1|12.!99999999.995|1..2
            wide 0.000005|-1234567890123456789012345.12345|3!1e26x
            single 0|1.2345678|-3.4e38|1e-40|16777217|0.1!1e39
            twice 0.1|1e308|-2.2250738585072014e-308|123456789012345678|5e-324!1e309
            fixed 1.005|2.5|-999999.99!1000000
            bits 0|5|1023!1024
            yr 1901|2155|2024!1900
            day 2024-02-29|1000-01-01|9999-12-31|2024-1-5|2024/03/04|20240305|2024-03-06 10:00:00!2023-02-29|2024-13-01
            moment 2024-02-29 23:59:59.995|2024-03-01T01:02:03|2024-03-01|2024-03-01 1:02:03.5|2024-12-31 23:59:59.999!2024-03-01 24:00:01
            stamp 2024-03-31 02:30:00|1970-01-01 05:30:01|2038-01-19 08:44:07|2024-01-01 00:00:00.12351!1969-01-01 00:00:00
            span 10:20:30|-838:59:59|00:00:00.25|-00:00:01.5|1:02!839:00:00
            padded ab   |  ab|åäö✅x||a\\b'"!sixsix
            words ab   ||😀😀😀😀😀😀|a,b|NULL!seventy
            old Größe|€|plain!日本
            cyrillic Привет|a!ü
            raw ab|abcd|é!abcde
            choice one|ONE|two|Two|3!three
            several a|c,a|B,b|!d
            doc {"b": 1, "a":[1.50, "é\\u00e9"], "b": 2}|null|"\\ud83d\\ude00"|1e2|[[]]!{"a": }|[1] 2""";

    private final Random random;
    private final Client twin;
    private final List<String> columns =
            FIELDS.lines().map(line -> line.substring(0, line.indexOf(' '))).toList();

    LoadedValues(Random random, Client twin) {
        this.random = random;
        this.twin = twin;
    }

    String header() {
        return "id," + String.join(",", columns) + "\n";
    }

    List<String> row(int id) {
        List<String> row = new ArrayList<>(List.of(Integer.toString(id)));
        for (String line : FIELDS.split("\n")) {
            String[] choices = line.substring(line.indexOf(' ') + 1)
                    .split("!")[random.nextInt(80) == 0 ? 1 : 0]
                    .split("\\|", -1);
            row.add(random.nextInt(8) == 0 ? null : choices[random.nextInt(choices.length)]);
        }
        return row;
    }

    /** Whether the twin takes the row. A string would be a BIT's bytes, so that alone is sent as a number. */
    boolean insert(List<String> row) {
        twin.run("SET time_zone = '+05:30'");
        String places = columns.stream()
                .map(column -> column.equals("bits") ? "? + 0" : "?")
                .collect(joining(","));
        boolean taken = twin.ask(
                        "INSERT INTO kinds (" + header().strip() + ") VALUES (?," + places + ")", row.toArray())
                .message()
                .isEmpty();
        twin.run("SET time_zone = DEFAULT");
        return taken;
    }

    /** Shows every bit of every value. */
    String query() {
        return "SELECT kinds.*, CAST(single AS DOUBLE), HEX(padded), UNIX_TIMESTAMP(stamp) FROM kinds ORDER BY id";
    }
}
