package io.coldgate.gateway.view;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.mysql.Server;
import io.coldgate.core.table.TableName;
import io.coldgate.execution.view.ViewConnection;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Servers;
import io.coldgate.plan.view.KeyChunks;
import io.coldgate.plan.view.KeyLookupPath;
import io.coldgate.plan.view.KeyScope;
import io.coldgate.plan.view.ViewPlan;
import io.coldgate.plan.view.ViewSettings;
import io.coldgate.sql.function.FunctionRegistry;
import io.coldgate.sql.function.SqlFunction;
import java.time.Duration;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The range that a refresh adds for a key made of a time must leave out none of the key's rows. */
@Tag("mysql")
class PeriodsTest {
    private static Installation app;
    private static Server server;

    @BeforeAll
    static void start() {
        String times = Stream.concat(
                        IntStream.range(0, 400)
                                .mapToObj(i -> LocalDateTime.of(2019, 12, 20, 0, 0)
                                        .plusMinutes(i * 270L)
                                        .toString()),
                        Stream.of(
                                "2020-01-31 23:59:59.999",
                                "2020-03-00",
                                "2020-00-00",
                                "2020-02-31",
                                "0000-00-00",
                                "2021-01-01"))
                .collect(joining("'), ('", "('", "'), (NULL)"));
        app = new Installation("timed")
                .source("SET sql_mode = 'ALLOW_INVALID_DATES'; CREATE TABLE t (at DATETIME(3)); INSERT INTO t VALUES "
                        + times);
        server = app.keep(new Server(Servers.main().admin()));
    }

    @AfterAll
    static void stop() {
        app.close();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            true  | DATE(at) AS a
            true  | CAST(at AS DATE) AS a, HOUR(at) AS b
            true  | YEAR(at) AS a, MONTH(at) AS b
            true  | YEAR(at) AS a, DAY(at) AS b
            true  | LAST_DAY(at) AS a
            true  | EXTRACT(YEAR_MONTH FROM at) AS a
            true  | YEARWEEK(at, 3) AS a
            true  | DATE_FORMAT(at, '%d/%m/%Y') AS a
            true  | DATE(CONVERT_TZ(at, '+00:00', '-11:00')) AS a
            true  | DATE_FORMAT(CONVERT_TZ(at, '+00:00', '+13:00'), '%Y-%m') AS a
            false | YEAR(CONVERT_TZ(at, '+00:00', '+13:00')) AS a, MONTH(at) AS b
            false | DATE_FORMAT(at, '%Y%c%e') AS a
            false | MONTH(at) AS a
            """)
    void theKeysOfARowKeepAllTheirRows(boolean ranged, String key) {
        ViewSettings view = countBy(key);
        try (ViewConnections connections =
                new ViewConnections(ViewConnections.direct(server, view), ViewConnections.direct(server, view))) {
            DbConnection db = connections.direct();
            ViewPlan plan = new ViewPlan(new ViewConnection(db), server.version(), view, List.of());
            TableName table = new ViewTable(plan).prepare(db, () -> {});
            RecomputedRows rows = new RecomputedRows(connections, plan);
            rows.load(KeyScope.ALL);
            rows.writeTo(table, KeyScope.ALL);
            KeyLookupPath route = plan.watches().iterator().next().routes().get(0);
            AffectedKeyFinder finder = new AffectedKeyFinder(connections);
            for (String time : List.of(
                    "'2020-01-31 23:59:59.999'",
                    "'2020-01-01 04:30:00'",
                    "'2020-03-01'",
                    "'2020-03-00'",
                    "'2020-02-31'",
                    "NULL")) {
                KeyScope scope =
                        route.scopes(finder.keys(route, Set.of(List.of(time)))).get(0);
                rows.load(scope);

                assertThat(rows.differencesFrom(table, scope)).as(time).isEmpty();
                if (time.startsWith("'2020-01")) {
                    assertThat(db.number("SELECT COUNT(*) FROM " + table.sql() + " AS v WHERE " + scope.on("v")))
                            .isOne();
                    assertThat(plan.select(scope).contains("`at` >= ")).isEqualTo(ranged);
                }
            }
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "DATE(at) AS a",
                "CAST(at AS DATE) AS a",
                "YEAR(at) AS a, MONTH(at) AS b",
                "EXTRACT(YEAR_MONTH FROM at) AS a",
                "DATE_FORMAT(at, '%Y-%m') AS a",
                "DATE_FORMAT(at, '%Y/%m/%d %H h') AS a"
            })
    void chunksOfPeriodsHaveEachKeyOnce(String key) {
        ViewSettings view = countBy(key);
        try (ViewConnections connections =
                new ViewConnections(ViewConnections.direct(server, view), ViewConnections.direct(server, view))) {
            DbConnection db = connections.direct();
            ViewPlan plan = new ViewPlan(new ViewConnection(db), server.version(), view, List.of());
            TableName table = new ViewTable(plan).prepare(db, () -> {});
            RecomputedRows rows = new RecomputedRows(connections, plan);
            rows.load(KeyScope.ALL);
            rows.writeTo(table, KeyScope.ALL);
            KeyChunks chunks = plan.chunks();
            List<Long> counted = new ArrayList<>();
            String after = null;
            do {
                String bound = db.list(chunks.boundQuery(after, 9), row -> row.getBytes(1)).stream()
                        .findFirst()
                        .map(chunks::bound)
                        .orElse(null);
                KeyScope scope = chunks.between(after, bound);
                rows.load(scope);

                assertThat(rows.differencesFrom(table, scope)).as(bound).isEmpty();
                counted.add(
                        db.number("SELECT COALESCE(SUM(n), 0) FROM " + table.sql() + " AS v WHERE " + scope.on("v")));
                after = bound;
            } while (after != null);

            assertThat(counted).hasSizeGreaterThan(2);
            assertThat(counted.stream().mapToLong(Long::longValue).sum())
                    .isEqualTo(db.number("SELECT COUNT(*) FROM t"));
        }
    }

    @Test
    void theMonotonicDateFunctionsAreThoseThatNeverFall() {
        for (String name : List.of("DATE", "YEAR", "LAST_DAY", "TO_DAYS", "TO_SECONDS", "YEARWEEK", "MONTH", "DAY")) {
            long falls = server.call(db -> db.number(
                    "SELECT COUNT(*) FROM timed.t a JOIN timed.t b ON a.at < b.at WHERE (%1$s(a.at) <= %1$s(b.at)) IS NOT TRUE"
                            .formatted(name)));
            assertThat(FunctionRegistry.find(name).has(SqlFunction.Trait.MONOTONIC))
                    .as(name)
                    .isEqualTo(falls == 0);
        }
    }

    private static ViewSettings countBy(String key) {
        List<String> names = key.endsWith("b") ? List.of("a", "b") : List.of("a");
        return new ViewSettings(
                new TableName("timed", "v"),
                "SELECT " + key + ", COUNT(*) AS n FROM t GROUP BY " + String.join(", ", names),
                names,
                Duration.ZERO);
    }
}
