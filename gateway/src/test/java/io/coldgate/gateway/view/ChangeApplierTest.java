package io.coldgate.gateway.view;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.mysql.Server;
import io.coldgate.core.table.TableName;
import io.coldgate.execution.view.ViewConnection;
import io.coldgate.gateway.binlog.BinlogPosition;
import io.coldgate.gateway.testing.BinlogServer;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.plan.view.KeyScope;
import io.coldgate.plan.view.ViewPlan;
import io.coldgate.plan.view.ViewSettings;
import java.time.Duration;
import java.time.LocalDate;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Rounds of upkeep, one at a time, with writes placed between their steps. The tests count the queries on the source. */
@Tag("mysql")
class ChangeApplierTest {
    private static final String TOTALS = """
            SELECT k, DATE(at) AS day, COUNT(*) AS n, COUNT(cost) AS priced, SUM(x.cost * 2) AS cost, MIN(at) AS first,
              MAX(x.cost) AS dearest, SUM(at IS NULL) AS undated FROM t AS x WHERE id > 0 GROUP BY k, day""";

    private static Installation app;
    private static Server server;
    private static Client direct;
    private static int lastId;
    private static int views;

    @BeforeAll
    static void start() {
        app = new Installation(BinlogServer.server(), "applied").source("""
                CREATE TABLE t (id INT PRIMARY KEY, k VARCHAR(9) COLLATE utf8mb4_general_ci, at DATETIME NOT NULL,
                  cost DECIMAL(8, 2), f DOUBLE, twice INT AS (id * 2) VIRTUAL);
                CREATE TABLE mood (id INT PRIMARY KEY, k INT, sign ENUM('ok', '👎') CHARACTER SET utf8mb4, word ENUM('a', 'b'), doc JSON);
                CREATE TABLE plain (id INT) ENGINE = MyISAM""");
        server = app.keep(new Server(BinlogServer.server().admin()));
        direct = app.direct();
        direct.run("SET sql_mode = ''");
    }

    @AfterAll
    static void stop() {
        app.close();
    }

    private static String row(String key, String at, String cost) {
        return "(%d, %s, '%s', %s)".formatted(++lastId, key, at, cost);
    }

    private static void insert(String... rows) {
        direct.run("INSERT INTO t (id, k, at, cost) VALUES " + String.join(", ", rows));
    }

    private static void insertInto(String key) {
        insert(row("'" + key + "'", "2026-01-01 12:00:00", "1.25"));
    }

    @Test
    void insertsReadNothingOfTheSourceAndTakeFewStatements() {
        insert(row("'old'", "2026-01-01 12:00:00", "NULL"), row("'dear'", "2026-01-01 12:00:00", "5"));
        try (Upkeep view = new Upkeep()) {
            insert(
                    row("'OLD '", "2026-01-01 01:00:00", "2.50"),
                    row("'dear'", "2026-01-01 23:59:59", "NULL"),
                    row("NULL", "2026-01-01", "-1"),
                    row("'zero'", "0000-00-00", "NULL"),
                    "(-1, 'filtered', '2026-01-01', 1)");
            assertThat(view.sourceQueriesOfRound()).isZero();
            view.assertRight();

            insert(IntStream.range(0, 3000)
                    .mapToObj(i -> row(i % 1000 == 0 ? "NULL" : "'k" + i % 1000 + "'", "2026-01-01", i + ".01"))
                    .toArray(String[]::new));
            long statements = status(view.connections.direct(), "Questions");
            assertThat(view.sourceQueriesOfRound()).isZero();
            assertThat(status(view.connections.direct(), "Questions") - statements)
                    .isLessThan(40);
            view.assertRight();
        } finally {
            direct.run("DELETE FROM t");
        }
    }

    @Test
    void aRowThatARecomputedKeyHasSeenEarlyIsNotAddedAgain() {
        insertInto("early");
        try (Upkeep view = new Upkeep()) {
            insertInto("early");
            direct.run("UPDATE t SET cost = 7 WHERE k = 'early'");
            view.round(() -> insertInto("EARLY"));
            view.assertRight();
            view.round();
            view.assertRight();
        }
    }

    @Test
    void aKeyThatGetsRowsInEveryRoundSettles() {
        insertInto("busy");
        try (Upkeep view = new Upkeep()) {
            direct.run("UPDATE t SET cost = 7 WHERE k = 'busy'");
            view.round(() -> insertInto("busy"));
            view.round(() -> insertInto("busy"));
            view.round(() -> insertInto("busy"));
            assertThat(view.sourceQueriesOfRound()).isZero();
            view.assertRight();
        }
    }

    @Test
    void rowsThatASweepHasSeenAreNotAddedAgain() {
        try (Upkeep view = new Upkeep()) {
            AtomicBoolean sweeping = new AtomicBoolean(true);
            view.applier.noteSweep(sweeping::get);
            view.round();
            view.round();
            insertInto("swept");
            view.sweep();
            sweeping.set(false);
            view.round();
            view.assertRight();
        }
    }

    @Test
    void rowsThatAreReadAgainInANewTermAreNotAddedAgain() {
        BinlogPosition earlier = server.call(db -> BinlogPosition.current(db, server.version()));
        insertInto("again");
        try (Upkeep view = new Upkeep(earlier)) {
            view.assertRight();
        }
    }

    @Test
    void rowsStayRightWhenARoundComputesVeryManyKeys() {
        try (Upkeep view = new Upkeep()) {
            insert(IntStream.range(0, 2200)
                    .mapToObj(i -> row("'m" + i + "'", LocalDate.ofEpochDay(i).toString(), "1"))
                    .toArray(String[]::new));
            direct.run("UPDATE t SET cost = 2 WHERE k LIKE 'm%'");
            view.round(() -> insert(row("'m0'", "1970-01-01", "3")));
            view.round();
            view.assertRight();
        } finally {
            direct.run("DELETE FROM t");
        }
    }

    @Test
    void anInsertThatIsLoggedAndRolledBackIsNotAdded() {
        try (Upkeep view = new Upkeep()) {
            // A write to a table without transactions makes the server keep in its log what it rolls back.
            direct.run("BEGIN");
            insertInto("undone");
            direct.run("SAVEPOINT s", "INSERT INTO plain VALUES (1)");
            insertInto("undone");
            direct.run("ROLLBACK TO s", "COMMIT");
            view.round();
            view.assertRight();
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            true  | SELECT k, COUNT(*) AS n FROM applied.t WHERE cost > 1 GROUP BY 1
            true  | SELECT id DIV 10 AS k, (SUM(cost)) AS n, MAX(DISTINCT id) AS m FROM t GROUP BY id DIV 10
            false | SELECT k, COUNT(DISTINCT cost) AS n FROM t GROUP BY k
            false | SELECT k, AVG(cost) AS n FROM t GROUP BY k
            false | SELECT k, SUM(cost / 3) AS n FROM t GROUP BY k
            false | SELECT k, SUM(f) AS n FROM t GROUP BY k
            false | SELECT k, SUM(twice) AS n FROM t GROUP BY k
            false | SELECT k, SUM(cost) + 1 AS n FROM t GROUP BY k
            false | SELECT id AS k, MAX(t.k) AS n FROM t GROUP BY id
            false | SELECT k, COUNT(*) AS n FROM t GROUP BY k HAVING n > 1
            false | SELECT k, COUNT(*) AS n FROM t GROUP BY k, at
            false | SELECT k, COUNT(applied.t.cost) AS n FROM t GROUP BY k
            false | SELECT a.k, COUNT(*) AS n FROM t a JOIN t b USING (id) GROUP BY a.k
            false | SELECT k, COUNT(*) AS n FROM t WHERE EXISTS (SELECT 1 FROM t b WHERE b.k = t.k) GROUP BY k
            false | SELECT id AS k, cost FROM t
            true  | SELECT k, SUM(word = 'b') AS n FROM mood GROUP BY k
            false | SELECT k, SUM(sign <> 'ok') AS n FROM mood GROUP BY k
            false | SELECT k, SUM(JSON_LENGTH(JSON_ARRAY(doc), '$[0]')) AS n FROM mood GROUP BY k
            """)
    void onlyExactTotalsOfOneTableAreAdditive(boolean additive, String query) {
        ViewSettings view = new ViewSettings(new TableName("applied", "v"), query, List.of("k"), Duration.ZERO);
        try (DbConnection db = ViewConnections.direct(server, view)) {
            assertThat(new ViewPlan(new ViewConnection(db), server.version(), view, List.of()).additive() != null)
                    .isEqualTo(additive);
        }
    }

    private static long status(DbConnection db, String counter) {
        return db.list("SHOW SESSION STATUS LIKE '" + counter + "'", row -> row.getLong(2))
                .get(0);
    }

    /** A view of {@link #TOTALS} that has been built, and has had its first round. */
    private static final class Upkeep implements AutoCloseable {
        private final ViewSettings view =
                new ViewSettings(new TableName("applied", "v" + ++views), TOTALS, List.of("k", "day"), Duration.ZERO);
        private final ViewConnections connections = connect();
        private final ViewPlan plan =
                new ViewPlan(new ViewConnection(connections.direct()), server.version(), view, List.of());
        private final ViewWriter writer;
        private final ChangeApplier applier;
        private final ChangeFeed feed;

        Upkeep() {
            this(server.call(db -> BinlogPosition.current(db, server.version())));
        }

        Upkeep(BinlogPosition start) {
            ViewStateStore stateStore = new ViewStateStore(view);
            stateStore.beginTerm(connections.direct());
            ViewTable table = new ViewTable(plan);
            writer = new ViewWriter(stateStore, table, view.name(), table.prepare(connections.direct(), () -> {}));
            sweep();
            writer.publish(connections.direct());
            applier = new ChangeApplier(connections, plan, stateStore, writer);
            feed = new ChangeFeed(server, plan, start, null);
            round();
        }

        private ViewConnections connect() {
            return new ViewConnections(ViewConnections.direct(server, view), ViewConnections.direct(server, view));
        }

        void sweep() {
            try (ViewConnections own = connect()) {
                writer.refresh(own.direct(), new RecomputedRows(own, plan), KeyScope.ALL);
            }
        }

        void round() {
            round(() -> {});
        }

        /** @param write runs after the round's heartbeats, and before it reads any key */
        void round(Runnable write) {
            AtomicBoolean written = new AtomicBoolean();
            assertThat(applier.round(feed, () -> {
                        if (!written.getAndSet(true)) {
                            write.run();
                        }
                    }))
                    .isTrue();
        }

        long sourceQueriesOfRound() {
            long before = status(connections.gateway(), "Com_select");
            round();
            return status(connections.gateway(), "Com_select") - before;
        }

        void assertRight() {
            try (ViewConnections own = connect()) {
                RecomputedRows rows = new RecomputedRows(own, plan);
                rows.load(KeyScope.ALL);
                assertThat(rows.differencesFrom(view.name(), KeyScope.ALL)).isEmpty();
            }
        }

        @Override
        public void close() {
            feed.close();
            connections.close();
        }
    }
}
