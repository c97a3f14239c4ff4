package io.coldgate.gateway.e2e.archive;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.archive.shard.Shard;
import io.coldgate.archive.shard.TableSettings;
import io.coldgate.execution.condition.ConditionCheck;
import io.coldgate.gateway.config.Configuration;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Jobs;
import io.coldgate.gateway.testing.Program;
import io.coldgate.gateway.testing.Servers;
import io.coldgate.gateway.testing.Snapshot;
import io.coldgate.jobs.Blocker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Conditions that MySQL accepts, but that cannot mean what they say. */
@Tag("mysql")
class ConditionsTest {
    private static final String SECONDS_AGAINST_DATE = "clock < NOW() - INTERVAL 90 DAY";
    private static Installation app;
    private static Shard shard;

    @BeforeAll
    static void install() {
        app = new Installation("meant").source("""
                CREATE TABLE digit (i INT PRIMARY KEY);
                INSERT INTO digit VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9);
                CREATE TABLE history (id INT PRIMARY KEY, clock INT, millis BIGINT, day_key INT, at DATETIME, day DATE, span TIME,
                  iso VARCHAR(20), british VARCHAR(20), code VARCHAR(9), post_id INT, raw BINARY(2), ym INT, opt VARCHAR(20));
                INSERT INTO history SELECT i + 1, UNIX_TIMESTAMP(t), UNIX_TIMESTAMP(t) * 1000, DATE(t) + 0, t, DATE(t), TIME(t), t,
                    DATE_FORMAT(t, '%d/%m/%Y'), IF(i = 700, 'n/a', i), i % 10, 'ab', EXTRACT(YEAR_MONTH FROM t), IF(i % 7 = 0, '', t)
                  FROM (SELECT a.i * 1000 + b.i * 100 + c.i * 10 + d.i AS i, NOW() - INTERVAL b.i * 30 DAY AS t
                    FROM digit a, digit b, digit c, digit d WHERE a.i < 2) AS n;
                CREATE TABLE post (id INT PRIMARY KEY, at DATETIME);
                INSERT INTO post SELECT i, '2020-01-01' FROM digit;
                CREATE VIEW old_post AS SELECT id FROM post;
                CREATE TABLE cold (id INT PRIMARY KEY, clock INT, code VARCHAR(9));
                INSERT INTO cold SELECT i, UNIX_TIMESTAMP(), IF(i = 7, 'n/a', i) FROM digit;
                CREATE TABLE ended LIKE cold;
                INSERT INTO ended SELECT * FROM cold;
                """);
        app.configure("tables: {meant.cold: {archive_when: 'TRUE'}, meant.ended: {archive_when: 'TRUE'}}")
                .purge();
        Configuration configuration = app.configuration();
        shard = app.keep(configuration.shards().get(0).connect(app.keep(configuration.openStore())));
    }

    @AfterAll
    static void close() {
        app.close();
    }

    private static void configure(String archiveWhen, String expireWhen) {
        app.configure("""
                tables:
                  meant.history: {archive_when: "%s", expire_when: "%s"}
                  meant.post: {archive_when: id < 5}
                  meant.cold: {archive_when: 'TRUE'}
                """.formatted(archiveWhen, expireWhen));
    }

    private static List<Blocker> blockers(String condition) {
        configure(condition, "FALSE");
        List<TableSettings> tables = app.configuration().tables();
        return ConditionCheck.ofArchiveWhen(shard, tables.get(0), tables);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            clock < NOW() - INTERVAL 90 DAY                            | UNIX_TIMESTAMP(NOW() - INTERVAL 90 DAY)
            id > 0 AND NOT (CURDATE() <= history.`clock`)              | UNIX_TIMESTAMP(CURDATE())
            millis NOT BETWEEN NOW() - INTERVAL 1 DAY AND NOW()        | * 1000
            clock < '2024-01-01'                                       | UNIX_TIMESTAMP('2024-01-01')
            clock IN (1, DATE '2024-01-01')                            | UNIX_TIMESTAMP
            (id, clock) < (5, NOW())                                   | UNIX_TIMESTAMP
            CASE WHEN id > 5 THEN clock ELSE 0 END < NOW()             | UNIX_TIMESTAMP
            day_key < NOW()                                            | DATE(NOW())
            at < UNIX_TIMESTAMP() - 86400                              | FROM_UNIXTIME
            at < 1700000000                                            | FROM_UNIXTIME(1700000000)
            at < 2024-01-01                                            | in quotes
            day < CURDATE() - 90                                       | in quotes
            NOW() - at > 86400                                         | TIMESTAMPDIFF
            span < NOW()                                               | time of day
            at < '01/02/03'                                            | 2024-12-31
            british < NOW()                                            | STR_TO_DATE
            british < '2024-01-01'                                     | STR_TO_DATE
            millis < UNIX_TIMESTAMP() - 86400                          | milliseconds
            clock < UNIX_TIMESTAMP(NOW() - INTERVAL 90 DAY) * 1000     | milliseconds
            clock < 1700000000000                                      | milliseconds
            clock / 1000 < UNIX_TIMESTAMP() - 86400                    | thousands of seconds
            clock < NOW() + 0                                          | YYYYMMDDhhmmss
            UNIX_TIMESTAMP() - millis > 86400                          | milliseconds
            FROM_UNIXTIME(millis) < NOW()                              | to seconds
            DATEDIFF(NOW(), clock) > 90                                | with a warning
            british = 5                                                | with a warning
            id < '10k'                                                 | with a warning
            at <> NULL                                                 | IS NULL
            at < @cutoff                                               | IS NULL
            id NOT IN (1, NULL)                                        | IS NULL
            EXISTS (SELECT 1 FROM digit d WHERE d.i = post_id AND clock < NOW()) | UNIX_TIMESTAMP
            at < (SELECT MAX(i) FROM digit)                            | the number
            post_id IN (SELECT id FROM post WHERE at < NOW())          | archived rows of meant.post
            post_id IN (SELECT id FROM old_post)                       | archived rows of meant.post
            NOT EXISTS (SELECT 1 FROM digit JOIN meant.cold c ON i = c.id) | archived rows of meant.cold
            id NOT IN (SELECT MAX(id) FROM history GROUP BY post_id)   | archived rows of meant.history
            id > (SELECT MAX(id) - 100 FROM history)                   | archived rows of meant.history
            NOT (id < (SELECT MAX(id) FROM history))                   | archived rows of meant.history
            id < (SELECT MAX(id) FROM history) IS NOT TRUE             | archived rows of meant.history
            id < (SELECT MAX(id) FROM history) XOR id > 5              | archived rows of meant.history
            id < (SELECT MIN(id) + 100 FROM history)                   | archived rows of meant.history
            id < (SELECT MAX(id) * -1 FROM history)                    | archived rows of meant.history
            id < 5000 - (SELECT MAX(id) FROM history)                  | archived rows of meant.history
            id < (SELECT MAX(id) - COUNT(*) FROM history)              | archived rows of meant.history
            id < (SELECT MAX(code) FROM history)                       | archived rows of meant.history
            id < (SELECT MAX(id) FROM history WHERE id > (SELECT AVG(id) FROM history)) | archived rows of meant.history
            0 < clock < UNIX_TIMESTAMP() - 86400 * 90                  | join them with AND
            id > 0 AND '2020-01-01' <= at <= '2021-01-01'              | join them with AND
            ym < DATE_FORMAT(NOW() - INTERVAL 1 YEAR, '%Y%m%d')        | months as YYYYMM
            ym < 20240101                                              | same digits
            ym < UNIX_TIMESTAMP() - 86400                              | months as YYYYMM
            YEAR(at) < UNIX_TIMESTAMP()                                | whose values are years
            YEAR(at) + 2 < UNIX_TIMESTAMP()                            | whose values are years
            EXTRACT(YEAR FROM at) < 20240101                           | whose values are years
            DATE_FORMAT(at, '%Y') < UNIX_TIMESTAMP()                   | whose values are years
            clock > YEAR(NOW()) - 2                                    | whose values are years
            UNIX_TIMESTAMP() - YEAR(at) > 86400                        | whose values are years
            YEAR(at) < TO_DAYS(NOW()) - 90                             | days since the year 0
            TO_DAYS(at) < 20240101                                     | days since the year 0
            clock < TO_SECONDS(NOW())                                  | seconds since the year 0
            YEARWEEK(at) < CURDATE() + 0                               | weeks as YYYYWW
            MONTH(at) < YEAR(NOW())                                    | parts of a date
            id > 0 AND INTERVAL 1 DAY + at < NOW()                     | cannot be checked
            ym < NOW()                                                 | EXTRACT(YEAR_MONTH FROM NOW())
            opt < NOW() - INTERVAL 90 DAY                              | rule such values out
            opt <> '' OR opt < NOW()                                   | rule such values out
            id < 0 AND british < '2024-01-01'                          | STR_TO_DATE
            at < '2026-01-01T00:00:00Z'                                | write '2026-01-01 00:00:00'
            """)
    void isBlocked(String condition, String hint) {
        assertThat(blockers(condition)).singleElement().asString().contains(hint);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            at < NOW() - INTERVAL 90 DAY AND day < CURRENT_DATE - INTERVAL 1 + 2 MONTH
            (INTERVAL 1 DAY + at) < DATE_FORMAT(NOW(), '%Y-%m-01') OR at = '0000-00-00 00:00:00'
            clock < UNIX_TIMESTAMP(NOW() - INTERVAL 90 DAY) AND clock BETWEEN 1 AND 1700000000
            millis < (UNIX_TIMESTAMP() - 15 * 86400) * 1000 AND millis < UNIX_TIMESTAMP() * 1000 - 1296000000
            FROM_UNIXTIME(millis / 1000) < NOW() AND UNIX_TIMESTAMP() - clock > 86400
            day_key < CURDATE() - INTERVAL 90 DAY AND day_key < DATE_FORMAT(NOW(), '%Y%m%d') AND day_key < CURDATE() + 0
            day < 20240101 AND at > 0 AND at < '2024/1/1' AND span < '12:00:00' AND YEAR(at) < YEAR(NOW()) - 2
            iso < NOW() AND iso < '2024-01-01' AND STR_TO_DATE(british, '%d/%m/%Y') < CURDATE()
            TIMESTAMPDIFF(DAY, at, NOW()) > 90 AND DATEDIFF(NOW(), day) - 1 > 5 AND COALESCE(at, day) < NOW()
            id < '10' AND id IN (1, NULL) AND at <=> NULL AND raw = 0x6162 AND code <> 'post' -- SELECT 1 FROM post
            post_id IN (SELECT i FROM digit AS post WHERE post.i < 5) AND id < 2147483647
            opt <> '' AND opt < NOW() - INTERVAL 90 DAY
            id < 0 OR (opt = '' OR opt < NOW()) AND id > 5
            id < 0 AND opt <> '' AND opt < NOW()
            ym < DATE_FORMAT(NOW(), '%Y%m') AND ym < 202401 AND id + 200000 < 20240101 AND (id < 5) = (post_id < 5)
            YEAR(at) * 100 + MONTH(at) < 202401 AND YEAR(NOW()) - YEAR(at) > 2 AND YEAR(at) < DATE_FORMAT(NOW(), '%Y')
            TO_DAYS(at) < TO_DAYS(NOW()) - 90 AND TO_DAYS(at) < 739000 AND YEARWEEK(at) < 202401 AND MONTH(at) <> MONTH(NOW())
            TO_SECONDS(at) - 62167219200 < UNIX_TIMESTAMP() AND clock < UNIX_TIMESTAMP() - SECOND(at)
            DATEDIFF(NOW(), at) > DAY(NOW()) AND at < {d '2024-01-01'}
            id < (SELECT MAX(id) - 100 FROM history)
            post_id = 1 OR (SELECT MAX(at) FROM meant.history) - INTERVAL 30 DAY >= at AND id > 0
            id < (SELECT MAX(h.id) FROM history h WHERE h.post_id = history.post_id) AND id < 3
            """)
    void isAccepted(String condition) {
        app.direct().run("SET sql_mode = ''", "SELECT COUNT(*) FROM history WHERE " + condition);
        assertThat(blockers(condition)).isEmpty();
    }

    @Test
    void everyCommandThatTakesAConditionRefusesIt() throws IOException {
        configure(SECONDS_AGAINST_DATE, SECONDS_AGAINST_DATE);
        Path folder = Servers.temporaryFolder();
        String export = new Snapshot(folder.resolve("export"), app.direct())
                .table("history", 2000)
                .uri();
        String file = Files.writeString(folder.resolve("rows.csv"), "id,clock\n5000,1\n")
                .toString();
        for (List<String> command : List.of(
                List.of("check", "history"),
                List.of("archive", "history", "--purge"),
                List.of("expire", "history"),
                List.of("erase", "history", "--yes", "--where", SECONDS_AGAINST_DATE),
                List.of("restore", "cold", "--where", SECONDS_AGAINST_DATE),
                List.of("load", "history", file),
                List.of("import-export", export, "history"))) {
            assertRefused("UNIX_TIMESTAMP(NOW() - INTERVAL 90 DAY)", command.toArray(String[]::new));
        }
        assertThat(app.direct().value("SELECT COUNT(*) FROM history")).isEqualTo("2000");
    }

    @Test
    void theNewestRowsCanBeKept() {
        app.source("CREATE TABLE recent (id INT PRIMARY KEY); INSERT INTO recent SELECT i FROM digit");
        app.configure("""
                tables:
                  meant.recent:
                    archive_when: id <= (SELECT MAX(id) - 3 FROM recent)
                    expire_when: id <= (SELECT MAX(id) - 8 FROM recent)
                """);
        app.coldgate("archive", "recent", "--purge").succeeded();
        app.coldgate("expire", "recent").succeeded();
        assertRefused(
                "archived rows of meant.recent",
                "erase",
                "recent",
                "--yes",
                "--where",
                "id < (SELECT MAX(id) FROM recent)");

        assertThat(app.direct().value("SELECT GROUP_CONCAT(id ORDER BY id) FROM recent"))
                .isEqualTo("7,8,9");
        assertThat(app.gateway().value("SELECT COUNT(*) FROM recent")).isEqualTo("8");
    }

    @Test
    void aValueAnywhereInTheTableThatNeedsAConversionStopsTheJob() {
        configure("code = 0", "code = 0");
        assertRefused("'n/a'", "archive", "history", "--purge");
        assertRefused("'n/a'", "expire", "history");
        assertRefused("'n/a'", "erase", "cold", "--yes", "--where", "code = 0");

        assertThat(app.direct().value("SELECT COUNT(*) FROM history")).isEqualTo("2000");
        assertThat(app.gateway().value("SELECT COUNT(*) FROM cold")).isEqualTo("10");
    }

    @Test
    void aTableWithNoRowInMySqlIsJudgedByItsArchive() {
        configure("FALSE", "FALSE");
        assertRefused("milliseconds", "erase", "cold", "--yes", "--where", "clock < UNIX_TIMESTAMP() * 1000");

        app.gateway().run("DROP TABLE ended");
        String folder = Jobs.objects(app, "ended", ".parquet")
                .get(0)
                .getParent()
                .getFileName()
                .toString();
        assertRefused("UNIX_TIMESTAMP", "erase", "ended", "--ended", folder, "--yes", "--where", SECONDS_AGAINST_DATE);
        assertThat(Jobs.inFiles(app, "ended", "SELECT COUNT(*) FROM %s")).isEqualTo(10);
    }

    @Test
    void aComputedColumnOfALoadCannotReadAnArchivedTable() throws IOException {
        configure("FALSE", "FALSE");
        String file = Files.writeString(Servers.temporaryFolder().resolve("rows.csv"), "id,c\n5000,3\n")
                .toString();
        assertRefused(
                "archived rows of meant.cold",
                "load",
                "history",
                file,
                "--set",
                "post_id=(SELECT id FROM cold WHERE code = @c)");
    }

    private static void assertRefused(String hint, String... command) {
        Program run = app.coldgate(command);
        assertThat(run.status()).as(command[0]).isNotZero();
        assertThat(run.out() + run.err()).as(command[0]).contains(hint);
    }
}
