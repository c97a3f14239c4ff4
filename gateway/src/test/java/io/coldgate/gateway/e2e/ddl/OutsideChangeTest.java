package io.coldgate.gateway.e2e.ddl;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.DdlIntent;
import io.coldgate.archive.catalog.TableCatalog;
import io.coldgate.archive.shard.Shard;
import io.coldgate.archive.store.ObjectStore;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.table.TableName;
import io.coldgate.gateway.config.Configuration;
import io.coldgate.gateway.server.GatewayService;
import io.coldgate.gateway.testing.Answer;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Pair;
import io.coldgate.gateway.testing.Servers;
import io.coldgate.jobs.ddl.TableChanges;
import io.coldgate.plan.model.Optimisation;
import java.math.BigDecimal;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Changes that a gateway did not make itself: on another gateway, on one that died, and directly on the server. */
class OutsideChangeTest {
    private static final List<String> TABLES = List.of("shared", "crashed", "direct", "offline", "gone");

    private static Installation site;
    private static Pair pair;

    @BeforeAll
    static void archive() {
        site = new Installation("outside")
                .load(
                        "CREATE TABLE numbers (n INT PRIMARY KEY); INSERT INTO numbers WITH RECURSIVE s (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 20) SELECT n FROM s;"
                                + TABLES.stream().map("""
                                CREATE TABLE %1$s (id INT AUTO_INCREMENT PRIMARY KEY, a INT, b INT, word VARCHAR(9)) CHARSET utf8mb4;
                                INSERT INTO %1$s SELECT n, n, 1000 - n * 50, IF(n = 2, 'long 😀', 'w') FROM numbers;
                                """::formatted).collect(joining()))
                .configure(TABLES.stream()
                        .map(table -> "  outside." + table + ": {archive_when: id <= 18 OR id > 20}\n")
                        .collect(joining("", "tables:\n", "")))
                .purge();
        jobsAdoptWhatCheckOnlyLooksAt();
        pair = site.pair(Client.TEXT);
    }

    /** Before there is a gateway to do it for them. */
    private static void jobsAdoptWhatCheckOnlyLooksAt() {
        site.load("ALTER TABLE offline MODIFY b BIGINT;");

        site.coldgate("adopt", "offline", "--same-table").succeeded();
        site.load(
                "ALTER TABLE offline ADD ccy CHAR(3) NOT NULL DEFAULT 'EUR' FIRST; INSERT INTO offline VALUES ('USD', 21, 0, 1 << 40, 'w');");
        site.coldgate("check", "offline").succeeded();
        site.coldgate("validate", "offline").succeeded();
        assertThat(catalogued("ccy")).isFalse();
        site.coldgate("archive", "--purge", "offline").succeeded();
        assertThat(catalogued("ccy")).isTrue();
        assertThat(site.direct().value("SELECT COUNT(*) FROM offline")).isEqualTo("2");
    }

    @AfterAll
    static void close() {
        site.close();
    }

    private static boolean catalogued(String column) {
        try (Client direct = site.direct()) {
            return !direct.rows("SELECT 1 FROM _coldgate_columns WHERE name = ?", column)
                    .isEmpty();
        }
    }

    private static void both(Pair sessions, String... statements) {
        sessions.twin().run(statements);
        sessions.gateway().run(statements);
    }

    private static void awaitSame(String query) {
        Servers.await(query, () -> pair.difference(query).isEmpty());
    }

    private static void awaitRefusal(String table, String words) {
        Servers.await(
                words,
                () -> pair.gateway().ask("SELECT * FROM " + table).message().contains(words));
    }

    /** Records an intent as a gateway does. Closing the session that it returns is that gateway's death. */
    private static Client begin(String name, BiFunction<Long, TableLayout, DdlIntent> make) {
        long id = DdlIntent.newId();
        Client session = site.direct();
        session.run("DO GET_LOCK('" + DdlIntent.lockName(id) + "', 0)");
        Configuration configuration = site.configuration();
        try (ObjectStore store = configuration.openStore();
                Shard shard = configuration.shards().get(0).connect(store);
                DbConnection db = shard.server().connect()) {
            ArchivedTable table = new TableCatalog(db, "main")
                    .find(new TableName("outside", name))
                    .orElseThrow();
            new TableChanges(shard, db, () -> {}).begin(Map.of(table, make.apply(id, table.layout())));
        }
        return session;
    }

    private static Client beginAlter(DdlIntent.Kind kind, UnaryOperator<DdlIntent.Planned> change) {
        return begin(
                "crashed",
                (id, layout) -> new DdlIntent(
                        id,
                        kind,
                        "crashed",
                        layout.columns().stream()
                                .map(c -> change.apply(DdlIntent.Planned.of(c.id(), c.name(), c.type(), c.nullable())))
                                .toList(),
                        null,
                        null,
                        BigDecimal.ZERO,
                        false));
    }

    @Test
    void anotherGatewayNeverAnswersFromWhatItKnewBefore() {
        Configuration configuration = site.configuration();
        try (ObjectStore store = configuration.openStore();
                GatewayService service = new GatewayService(configuration, store, EnumSet.allOf(Optimisation.class))) {
            int port = service.address("main").getPort();
            Pair other = new Pair(site.gateway(port, Client.TEXT), site.twin(Client.TEXT));
            Client busy = site.gateway(port, Client.TEXT);
            String sums = "SELECT SUM(a * 1), SUM(b * 1) FROM shared";
            List<String> right = pair.twin().rows(sums).get(0);
            AtomicBoolean stop = new AtomicBoolean();
            CompletableFuture<Set<List<String>>> seen = Installation.background(() -> {
                Set<List<String>> answers = new HashSet<>();
                while (!stop.get()) {
                    answers.addAll(busy.rows(sums));
                }
                return answers;
            });
            try {
                both(other, "START TRANSACTION WITH CONSISTENT SNAPSHOT");
                both(pair, "ALTER TABLE shared RENAME COLUMN a TO b, RENAME COLUMN b TO a");
                other.assertSame("SELECT id, a FROM shared\nCOMMIT");
            } finally {
                stop.set(true);
            }
            assertThat(seen.join()).isNotEmpty().isSubsetOf(Set.of(right, List.of(right.get(1), right.get(0))));

            both(other, "CREATE TABLE fresh LIKE shared", "SELECT * FROM fresh");
            both(pair, "RENAME TABLE shared TO spare, fresh TO shared, spare TO fresh");
            other.assertSame("SELECT * FROM fresh\nSELECT * FROM shared");
        }
    }

    @Test
    void aTransactionThatHoldsUpAnAlterCarriesOn() {
        try (Pair open = site.pair(Client.TEXT)) {
            both(open, "BEGIN", "SELECT COUNT(*) FROM offline");
            CompletableFuture<Answer> alter =
                    Installation.background(() -> site.gateway().ask("ALTER TABLE offline ADD late INT DEFAULT 5"));
            Client direct = site.direct();
            Servers.await(
                    "the ALTER",
                    () -> !direct.rows(
                                    "SELECT 1 FROM information_schema.PROCESSLIST WHERE INFO LIKE 'ALTER TABLE offline ADD%' AND STATE LIKE '%metadata lock%'")
                            .isEmpty());
            open.assertSame("SELECT * FROM offline\nCOMMIT");
            assertThat(alter.join().message()).isEmpty();
        }
        pair.twin().run("ALTER TABLE offline ADD late INT DEFAULT 5");
        pair.assertSame("SELECT * FROM offline");
    }

    @Test
    void rowsWithTombstonesDoNotStandInTheWayOfANarrowerType() {
        String narrow = "ALTER TABLE offline MODIFY word VARCHAR(2) CHARSET latin1, MODIFY b SMALLINT";
        assertThat(pair.gateway().ask(narrow).refused()).isTrue();
        both(pair, "UPDATE offline SET word = 'x', b = 0 WHERE id IN (2, 21)", narrow);
        String queries = "SELECT * FROM offline\nSELECT id FROM offline WHERE word < 'X' AND b >= 0";
        pair.assertSame(queries);
        site.coldgate("validate", "offline").succeeded();
        site.coldgate("compact", "offline").succeeded();
        both(pair, "ALTER TABLE offline MODIFY word TEXT CHARSET utf8mb4", "UPDATE offline SET a = 0 WHERE id = 3");
        pair.assertSame(queries);
    }

    @Test
    void statementsCarryOnDuringAnAlterAndFinishWhatADeadGatewayLeft() {
        UnaryOperator<DdlIntent.Planned> swap = c -> new DdlIntent.Planned(
                c.id(),
                Map.of("a", "b", "b", "a").getOrDefault(c.name(), c.name()),
                c.type(),
                c.collation(),
                c.nullable());
        String alter = "ALTER TABLE crashed RENAME COLUMN a TO b, RENAME COLUMN b TO a";
        CompletableFuture<String> autocommit;
        try (Client dying = beginAlter(DdlIntent.Kind.ALTER, swap)) {
            // This one would see the transaction that holds the table's lock, so it waits for the ALTER instead.
            autocommit = CompletableFuture.supplyAsync(() -> {
                try (Client reader = site.gateway()) {
                    return reader.value("SELECT @@autocommit + 0 FROM crashed WHERE id = 1");
                }
            });
            pair.assertSame("""
                    SELECT a, b FROM crashed
                    UPDATE crashed SET a = a + 1 WHERE id = 4
                    UPDATE crashed SET id = 5 WHERE id = 6 -- error 1062
                    SELECT SUM(a + 0), SUM(b) FROM crashed
                    PREPARE during FROM 'SELECT a, b FROM crashed WHERE id = 2'
                    EXECUTE during
                    SELECT @@autocommit
                    """);
            assertThat(site.direct().rows("SELECT id FROM crashed WHERE id < 18"))
                    .containsExactly(List.of("4"));
            dying.run(alter);
            pair.twin().run(alter);
        }
        assertThat(autocommit.join()).isEqualTo("1");
        pair.assertSame("SELECT a, b FROM crashed");

        beginAlter(DdlIntent.Kind.ALTER, swap).close();
        both(pair, "ALTER TABLE crashed MODIFY a BIGINT");
        pair.assertSame("SELECT a, b FROM crashed");

        String replace = "ALTER TABLE crashed DROP word, ADD word VARCHAR(9)";
        try (Client dying = beginAlter(
                DdlIntent.Kind.REPLACE_COLUMN,
                c -> c.name().equals("word") ? new DdlIntent.Planned(0, "word", c.type(), c.collation(), true) : c)) {
            dying.run(replace);
            pair.twin().run(replace);
        }
        assertThat(pair.gateway().ask("SELECT * FROM crashed").message())
                .contains("was interrupted", "coldgate adopt outside.crashed --finished");
        site.coldgate("adopt", "crashed", "--finished").succeeded();
        pair.assertSame("SELECT * FROM crashed");

        try (Client dying = begin(
                "crashed",
                (id, layout) -> new DdlIntent(
                        id,
                        DdlIntent.Kind.RENAME,
                        "revived",
                        List.of(),
                        null,
                        new DdlIntent.Witness("crashed", false),
                        BigDecimal.ZERO,
                        false))) {
            dying.run("RENAME TABLE crashed TO revived");
            pair.twin().run("RENAME TABLE crashed TO revived");
        }
        awaitSame("SELECT * FROM revived");

        for (boolean ran : List.of(false, true)) {
            try (Client dying = begin(
                    "revived",
                    (id, layout) -> new DdlIntent(
                            id,
                            DdlIntent.Kind.TRUNCATE,
                            "revived",
                            List.of(),
                            null,
                            null,
                            BigDecimal.valueOf(21),
                            true))) {
                if (ran) {
                    dying.run("TRUNCATE revived");
                    pair.twin().run("TRUNCATE revived");
                }
            }
            pair.assertSame("SELECT * FROM revived");
        }
    }

    @Test
    void directChangesAreAdoptedOrExplained() {
        String all = "SELECT * FROM direct";
        site.direct().run("SET GLOBAL read_only = 1");
        try {
            site.load("ALTER TABLE direct ADD flag INT NOT NULL DEFAULT 7;");
            pair.assertSame(all);
            assertThat(catalogued("flag")).isFalse();
        } finally {
            site.direct().run("SET GLOBAL read_only = 0");
        }
        Servers.await("the catalog", () -> catalogued("flag"));

        // As pt-online-schema-change and gh-ost do it.
        site.load("""
                CREATE TABLE ghost LIKE direct; ALTER TABLE ghost MODIFY a DECIMAL(12, 1);
                INSERT INTO ghost SELECT * FROM direct; RENAME TABLE direct TO former, ghost TO direct; DROP TABLE former;
                """);
        awaitRefusal("direct", "--same-table");
        site.coldgate("adopt", "direct", "--same-table").succeeded();
        awaitSame(all);

        site.load("ALTER TABLE direct RENAME COLUMN b TO c, ADD made DATETIME DEFAULT CURRENT_TIMESTAMP;");
        awaitRefusal(
                "direct",
                "column `b` may have been renamed or dropped; run `coldgate adopt outside.direct --renamed b=");
        assertThat(site.coldgate("check", "direct").out()).contains("--renamed b=");
        assertThat(site.coldgate("adopt", "direct", "--renamed", "b=c").err()).contains("--value made=VALUE");
        assertThat(site.coldgate("adopt", "direct", "--renamed", "b=c", "--value", "made=soon")
                        .err())
                .contains("cannot hold soon");
        site.coldgate(
                        "adopt",
                        "direct",
                        "--renamed",
                        "b=c",
                        "--value",
                        "made=" + pair.twin().value("SELECT MAX(made) FROM direct"))
                .succeeded();
        awaitSame(all);

        site.source("ALTER TABLE direct MODIFY c TINYINT;");
        awaitRefusal("direct", "--same-table");
        assertThat(site.coldgate("adopt", "direct", "--same-table").err())
                .contains("archived rows hold values of `c` that tinyint");
        site.load("ALTER TABLE direct MODIFY c INT;");
        site.coldgate("adopt", "direct", "--same-table").succeeded();
        site.load("ALTER TABLE direct DROP made;");
        awaitSame(all);
        Servers.await("the catalog", () -> !catalogued("made"));

        site.load(
                "ALTER TABLE direct RENAME COLUMN c TO flag, CHANGE flag c INT NOT NULL, MODIFY word VARCHAR(9) FIRST;");
        site.coldgate("adopt", "direct", "--renamed", "c=flag", "--renamed", "flag=c")
                .succeeded();
        pair.assertSame(all);
    }

    @Test
    void aTableThatWasRenamedOrEmptiedDirectlyWaitsForTheOperator() {
        site.load("RENAME TABLE gone TO found;");
        assertThat(pair.gateway().ask("SELECT COUNT(*) FROM found").message())
                .contains("outside.gone was changed directly");
        assertThat(pair.gateway().ask("DROP TABLE IF EXISTS gone").message())
                .contains("no longer exists", "--moved-to");
        site.coldgate("adopt", "gone", "--moved-to", "found").succeeded();
        awaitSame("SELECT * FROM found");

        site.source("ALTER TABLE found ENGINE = MyISAM;");
        awaitRefusal("found", "no longer a plain InnoDB table");
        site.source("ALTER TABLE found ENGINE = InnoDB; TRUNCATE found;");
        awaitRefusal("found", "truncated or replaced");
        assertThat(pair.gateway().ask("INSERT INTO found (a) VALUES (1)").refused())
                .isTrue();
        assertThat(pair.gateway().ask("ALTER TABLE found AUTO_INCREMENT = 19").refused())
                .isTrue();
        site.coldgate("adopt", "found", "--discard-archive").succeeded();
        assertThat(pair.gateway().value("SELECT COUNT(*) FROM found")).isEqualTo("0");
    }
}
