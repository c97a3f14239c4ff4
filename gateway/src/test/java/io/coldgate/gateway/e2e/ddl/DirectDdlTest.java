package io.coldgate.gateway.e2e.ddl;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.archive.catalog.DdlIntent;
import io.coldgate.archive.catalog.TableCatalog;
import io.coldgate.archive.shard.Shard;
import io.coldgate.archive.store.ObjectStore;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.mysql.Sql;
import io.coldgate.core.table.TableName;
import io.coldgate.gateway.config.Configuration;
import io.coldgate.gateway.testing.Answer;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Pair;
import io.coldgate.gateway.testing.Program;
import io.coldgate.gateway.testing.Servers;
import io.coldgate.jobs.ddl.TableRebuilds;
import io.coldgate.plan.model.Optimisation;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** DDL that bypasses the gateway fails closed, whether or not a gateway was running, and has a way out. */
class DirectDdlTest {
    private static final String RANGES =
            " PARTITION BY RANGE (id) (PARTITION p0 VALUES LESS THAN (11), PARTITION `é-1` VALUES LESS THAN (21), PARTITION p2 VALUES LESS THAN (41))";
    private static final String ODD = "É-x#P#表";

    /** MariaDB shows nothing of a replacement within the statement that adds a column. */
    private static final String MASKING = "ALTER TABLE masked DROP b, ADD b INT"
            + (Servers.isMySql() ? "," : "; ALTER TABLE masked") + " ADD extra INT";

    private static final Map<String, String> TABLES = new LinkedHashMap<>();

    static {
        List.of("emptied", "reloaded", "east", "west", "rotated", "optimized", "hidden", "reclaimed", "killed", ODD)
                .forEach(name -> TABLES.put(name, ""));
        List.of("replaced", "masked", "moved", "keyed", "checked", "computed", "counted", "queued")
                .forEach(name -> TABLES.put(name, ""));
        List.of("dropped", "cut", "grown", "called").forEach(name -> TABLES.put(name, RANGES));
        TABLES.put(
                "listed",
                " PARTITION BY LIST (id % 4) (PARTITION kept VALUES IN (0, 1), PARTITION p0 "
                        + (Servers.isMySql() ? "VALUES IN (2, 3, NULL))" : "DEFAULT)"));
    }

    private static Installation site;
    private static Pair pair;
    private static Client direct;

    /** Each table has ids 1 to 30, of which 20 are archived. Some are changed before there is a gateway. */
    @BeforeAll
    static void archive() {
        StringBuilder script = new StringBuilder("""
                CREATE TABLE numbers (n INT PRIMARY KEY)
                WITH RECURSIVE s (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 30) SELECT n FROM s;
                DELIMITER //
                CREATE PROCEDURE perform() BEGIN PREPARE ddl FROM @ddl; EXECUTE ddl; END //
                DELIMITER ;
                """);
        StringBuilder yaml = new StringBuilder("acknowledge: [bypass.perform]\ntables:\n");
        TABLES.forEach((name, partitions) -> {
            script.append("""
                    CREATE TABLE `%1$s` (id INT AUTO_INCREMENT PRIMARY KEY, origin VARCHAR(20), a INT, b INT) CHARSET utf8mb4 %2$s;
                    INSERT INTO `%1$s` SELECT n, '%1$s', n %% 25, n FROM numbers;
                    """.formatted(name, partitions));
            yaml.append("  \"bypass.%s\": {archive_when: id <= 20}\n".formatted(name));
        });
        script.append("ALTER TABLE computed ADD twice INT AS (LENGTH(CONCAT(a, 'it''s')));");
        site = new Installation("bypass")
                .load(script.toString())
                .configure(yaml.toString())
                .purge();
        direct = site.direct();
        awaitNextSecond();
        site.load("""
                TRUNCATE emptied;
                TRUNCATE `%s`;
                RENAME TABLE east TO aside, west TO east, aside TO west;
                ALTER TABLE dropped DROP PARTITION p0;
                ALTER TABLE listed DROP PARTITION p0;
                ALTER TABLE replaced DROP b, ADD b INT;
                %s;
                """.formatted(ODD, MASKING));
        pair = site.pair(Client.TEXT);
    }

    /** MariaDB keeps the time of an ALTER in seconds. */
    private static void awaitNextSecond() {
        String now = direct.value("SELECT NOW()");
        Servers.await("the next second", () -> !direct.value("SELECT NOW()").equals(now));
    }

    @AfterAll
    static void close() {
        site.close();
    }

    private static String all(String table) {
        return "SELECT * FROM " + Sql.name(table);
    }

    private static void awaitSame(String table) {
        Servers.await(table, () -> pair.difference(all(table)).isEmpty());
    }

    /** The gateway, a job, check and validate all refuse the table. */
    private static void awaitRefusal(String table, String words) {
        Servers.await(words, () -> pair.gateway().ask(all(table)).message().contains(words));
        for (String command : List.of("check", "validate", "compact")) {
            Program program = site.coldgate(command, "bypass." + table);
            assertThat(program.status()).as(command).isNotZero();
            assertThat(program.out() + program.err()).as(command).contains(words);
        }
    }

    private static void adopt(String table, String... options) {
        site.coldgate(Stream.concat(Stream.of("adopt", "bypass." + table), Stream.of(options))
                        .toArray(String[]::new))
                .succeeded();
        awaitSame(table);
    }

    private static void both(String... statements) {
        pair.twin().run(statements);
        pair.gateway().run(statements);
    }

    /** MariaDB counts replaced columns for the whole server, so those of other tables must predate this table's record. */
    private static void recordAfresh(String table) {
        both("ALTER TABLE " + table + " COMMENT 'recorded'");
    }

    private static void assertAccepted(String table) {
        site.coldgate("validate", table).succeeded();
        pair.assertSame(all(table));
    }

    @ParameterizedTest
    @ValueSource(strings = {"emptied", ODD})
    void aTruncateWithNoGatewayRunning(String table) {
        assertThat(pair.gateway().ask(all(table)).refused()).isTrue();
        awaitRefusal(table, "--discard-archive");
        adopt(table, "--discard-archive");
    }

    @Test
    void aTruncateAndReload() {
        pair.assertSame(all("reloaded"));
        site.load("TRUNCATE reloaded; INSERT INTO reloaded SELECT n, 'reloaded', n % 25, n FROM numbers WHERE n > 20;");
        awaitRefusal("reloaded", "adopt bypass.reloaded --discard-archive");
        adopt("reloaded", "--discard-archive");
    }

    @Test
    void aSwapIsRefusedUntilItIsUndone() {
        awaitRefusal("east", "renamed to west and replaced");
        awaitRefusal("west", "renamed to east and replaced");
        site.load("RENAME TABLE east TO aside, west TO east, aside TO west;");
        awaitSame("east");
        awaitSame("west");
    }

    @Test
    void aTableThatGaveWayToAnotherIsRefusedUnderBothNames() {
        site.load(
                "CREATE TABLE blank LIKE rotated; ALTER TABLE rotated RENAME rotated_old; ALTER TABLE blank RENAME rotated;");
        awaitRefusal("rotated", "adopt bypass.rotated --moved-to rotated_old");
        assertThat(pair.gateway().ask(all("rotated_old")).message()).contains("--moved-to rotated_old");
        adopt("rotated", "--moved-to", "rotated_old");
        awaitSame("rotated_old");
    }

    @Test
    void aTableThatWasMovedToAnotherSchemaIsRefusedThere() {
        direct.run("CREATE DATABASE bypass_other", "RENAME TABLE moved TO bypass_other.moved");
        try {
            Client later = site.gateway(site.serve(store -> store, EnumSet.allOf(Optimisation.class)), Client.TEXT);
            String count = "SELECT COUNT(*) FROM bypass_other.moved";
            assertThat(later.ask(count).message()).contains("moved to bypass_other.moved");
            Servers.await(
                    "a refusal", () -> pair.gateway().ask(count).message().contains("moved to bypass_other.moved"));
            for (String statement : List.of(
                    "SELECT * FROM bypass_other.moved WHERE id = 3",
                    "DELETE FROM bypass_other.moved WHERE id = 3",
                    "INSERT INTO bypass_other.moved VALUES (3, '', 0, 0)")) {
                assertThat(later.ask(statement).message()).as(statement).contains("moved to bypass_other.moved");
            }
        } finally {
            direct.run("RENAME TABLE bypass_other.moved TO moved", "DROP DATABASE bypass_other");
        }
        awaitSame("moved");
    }

    @ParameterizedTest
    @ValueSource(strings = {"dropped", "listed"})
    void aDroppedPartitionTakesItsArchivedRowsWhenTheOperatorSaysSo(String table) {
        awaitRefusal(table, "adopt bypass." + table + " --discard-partition p0");
        assertThat(site.coldgate("adopt", table, "--discard-partition", "p0,p1,p2")
                        .err())
                .contains("has no RANGE or LIST partition p1");
        adopt(table, "--discard-partition", "P0");
        assertAccepted(table);
    }

    @Test
    void truncatedAndExchangedPartitions() {
        pair.assertSame("UPDATE cut SET a = 0 WHERE id = 12");
        site.load("""
                ALTER TABLE cut TRUNCATE PARTITION `é-1`; INSERT INTO cut VALUES (13, 'again', 0, 0);
                CREATE TABLE spare LIKE cut; ALTER TABLE spare REMOVE PARTITIONING;
                ALTER TABLE cut EXCHANGE PARTITION p0 WITH TABLE spare;
                """);
        Servers.await("both", () -> pair.gateway().ask(all("cut")).message().contains("--discard-partition p0,"));
        assertThat(site.coldgate("adopt", "cut", "--discard-partition", "p0").err())
                .contains("has changed too");
        adopt("cut", "--discard-partition", "p0,é-1");
    }

    @Test
    void aPartitionThatAnAcknowledgedProcedureDropped() {
        pair.assertSame(all("called"));
        both("SET @ddl = 'ALTER TABLE called DROP PARTITION p0'", "CALL perform()");
        assertThat(pair.gateway().ask(all("called")).refused()).isTrue();
        awaitRefusal("called", "--discard-partition p0");
        adopt("called", "--discard-partition", "p0");
    }

    @Test
    void whatCannotHaveTouchedArchivedRowsPasses() {
        site.load("""
                ALTER TABLE grown ADD PARTITION (PARTITION rest VALUES LESS THAN MAXVALUE);
                ALTER TABLE grown REORGANIZE PARTITION p2 INTO (PARTITION p2 VALUES LESS THAN (26), PARTITION p3 VALUES LESS THAN (41));
                """);
        assertAccepted("grown");

        both("ALTER TABLE grown REORGANIZE PARTITION p0, `é-1` INTO (PARTITION early VALUES LESS THAN (21))");
        assertAccepted("grown");
        site.source("ALTER TABLE grown REBUILD PARTITION early;");
        awaitRefusal("grown", "partition early was");
        adopt("grown", "--same-table");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "/*!40000 ALTER TABLE `optimized` DISABLE KEYS */",
                "ALTER TABLE optimized ENABLE KEYS",
                "OPTIMIZE TABLE optimized"
            })
    void aStatementThatWouldKeepItsExclusiveLockWaitsForNobody(String statement) {
        try (Client client = site.gateway()) {
            client.run("LOCK TABLES optimized WRITE");
            boolean refused = !Servers.isMySql() && statement.startsWith("OPTIMIZE");
            assertThat(client.ask(statement).message()).matches(refused ? ".*run UNLOCK TABLES first" : "");
            client.run("UNLOCK TABLES", statement);
        }
        assertAccepted("optimized");
    }

    @Test
    void rebuildsThroughTheGatewayAreRecorded() {
        for (String statement : List.of(
                "OPTIMIZE NO_WRITE_TO_BINLOG TABLE numbers, optimized",
                "ALTER TABLE optimized ENGINE = InnoDB",
                "ALTER TABLE optimized MODIFY a BIGINT",
                "ALTER TABLE optimized DROP b, ADD b INT",
                "LOCK TABLES optimized WRITE\nALTER TABLE optimized FORCE\nUNLOCK TABLES")) {
            for (String line : statement.split("\n")) {
                assertThat(pair.gateway().ask(line).message()).as(line).isEmpty();
                pair.twin().ask(line);
            }
            assertAccepted("optimized");
        }
        Pair prepared = site.pair(Client.BINARY);
        assertThat(prepared.gateway().rows("OPTIMIZE TABLE optimized"))
                .isEqualTo(prepared.twin().rows("OPTIMIZE TABLE optimized"));
        assertAccepted("optimized");
        site.coldgate("reclaim", "reclaimed").succeeded();
        assertAccepted("reclaimed");
        site.source("OPTIMIZE TABLE reclaimed;");
        awaitRefusal("reclaimed", "--same-table");
        adopt("reclaimed", "--same-table");
    }

    @Test
    void noRebuildHidesAnEarlierDirectChange() {
        site.load("TRUNCATE hidden; INSERT INTO hidden VALUES (31, '', 0, 0);");
        pair.gateway().ask("OPTIMIZE TABLE hidden");
        pair.gateway().ask("ALTER TABLE hidden FORCE");
        assertThat(pair.gateway().ask("ALTER TABLE hidden MODIFY a BIGINT").refused())
                .isTrue();
        assertThat(site.coldgate("reclaim", "hidden").err()).contains("--discard-archive");
        awaitRefusal("hidden", "--discard-archive");
    }

    @Test
    void noRebuildHidesADirectChangeThatItWaitedFor() {
        Client locking = site.direct();
        locking.run("LOCK TABLES queued WRITE");
        Client waiting = site.gateway();
        CompletableFuture<Answer> alter = Installation.background(() -> waiting.ask("ALTER TABLE queued FORCE"));
        Servers.await(
                "the ALTER",
                () -> !direct.rows(
                                "SELECT 1 FROM information_schema.PROCESSLIST WHERE INFO = 'ALTER TABLE queued FORCE' AND STATE LIKE '%metadata lock%'")
                        .isEmpty());
        locking.run("TRUNCATE queued", "INSERT INTO queued VALUES (31, '', 0, 0)", "UNLOCK TABLES");
        assertThat(alter.join().message()).isEmpty();
        awaitRefusal("queued", "--discard-archive");
    }

    /** Begins a rebuild as a gateway or reclaim does. Closing the session that it returns is their death. */
    private static Client beginRebuild(String name) {
        long id = DdlIntent.newId();
        Client session = site.direct();
        session.run("DO GET_LOCK('" + DdlIntent.lockName(id) + "', 0)");
        Configuration configuration = site.configuration();
        try (ObjectStore store = configuration.openStore();
                Shard shard = configuration.shards().get(0).connect(store);
                DbConnection db = shard.server().connect()) {
            TableRebuilds.begin(
                    shard,
                    db,
                    new TableCatalog(db, "main")
                            .find(new TableName("bypass", name))
                            .orElseThrow(),
                    id);
        }
        return session;
    }

    @Test
    void aRebuildThatOutlivesItsProcessIsRecordedButNoTruncateAfterIt() {
        try (Client dying = beginRebuild("killed")) {
            dying.run("ALTER TABLE killed FORCE");
            assertAccepted("killed");
        }
        assertAccepted("killed");
        Servers.await(
                "the record",
                () -> pair.difference(all("killed")).isEmpty()
                        && direct.value(
                                        "SELECT JSON_LENGTH(content, '$.rebuilds') FROM _coldgate_identities JOIN _coldgate_tables USING (table_id) WHERE name = 'killed'")
                                .equals("0"));
        try (Client dying = beginRebuild("killed")) {
            dying.run("ALTER TABLE killed FORCE", "TRUNCATE killed", "INSERT INTO killed VALUES (31, '', 0, 0)");
        }
        awaitRefusal("killed", "--discard-archive");
    }

    @ParameterizedTest
    @ValueSource(strings = {"replaced", "masked"})
    void aColumnThatWasReplacedByItsLike(String table) {
        awaitRefusal(table, "may have been replaced by another of the same name");
        adopt(table, "--dropped", "b");
    }

    @Test
    void aNewExpressionForAGeneratedColumn() {
        both("ALTER TABLE computed RENAME COLUMN b TO c");
        site.source("ALTER TABLE computed MODIFY twice INT AS (a * 3);");
        // MySQL rebuilds the table for that.
        awaitRefusal("computed", Servers.isMySql() ? "--same-table" : "generated column `twice`");
        assertThat(site.coldgate("adopt", "computed", "--same-table").err()).contains("generated column `twice`");
        site.source("ALTER TABLE computed MODIFY twice INT AS (LENGTH(CONCAT(a, 'it''s')));");
        adopt("computed", "--same-table");
    }

    @Test
    void aNewUniqueKey() {
        recordAfresh("keyed");
        site.load("ALTER TABLE keyed ADD UNIQUE wider (a, id);");
        assertAccepted("keyed");
        site.source("ALTER TABLE keyed ADD UNIQUE by_a (a);");
        awaitRefusal("keyed", "--unique by_a");
        assertThat(site.coldgate("adopt", "keyed", "--same-table").err()).contains("--unique by_a");
        pair.gateway().run("ALTER TABLE keyed COMMENT 'a plain ALTER passes'");
        site.source("ALTER TABLE keyed DROP KEY by_a;");
        awaitSame("keyed");
        site.load("ALTER TABLE keyed ADD UNIQUE by_b (b);");
        adopt("keyed", "--unique", "by_b");
        pair.assertSame("INSERT INTO keyed VALUES (40, '', 0, 3) -- error 1062");
    }

    @Test
    void aNewCheckIsTriedOnArchivedRows() {
        recordAfresh("checked");
        site.source("ALTER TABLE checked ADD CONSTRAINT late CHECK (b > 20);");
        assertThat(site.coldgate("adopt", "checked", "--same-table").err()).contains("archived rows fail CHECK");
        site.source("ALTER TABLE checked DROP CONSTRAINT late, ADD CHECK (b > 0 AND origin <> 'it''s é');");
        adopt("checked", "--same-table");
    }

    @Test
    void whenAutoIncrementFallsBackOnlyStatementsThatDrawAnIdAreRefused() {
        pair.assertSame("DELETE FROM counted WHERE id > 20");
        recordAfresh("counted");
        site.source("ALTER TABLE counted AUTO_INCREMENT = 1;");
        site.coldgate("adopt", "counted", "--same-table").succeeded();
        Servers.await("a refusal", () -> {
            pair.gateway().run("BEGIN");
            Answer answer = pair.gateway().ask("INSERT INTO counted (a) SELECT 1 FROM numbers WHERE FALSE");
            pair.gateway().run("ROLLBACK");
            return answer.refused();
        });
        for (String insert :
                List.of("INSERT INTO counted (a) VALUES (1)", "REPLACE INTO counted VALUES (0, '', 1, 1)")) {
            assertThat(pair.gateway().ask(insert).message()).as(insert).contains("AUTO_INCREMENT = 21");
        }
        pair.assertSame("""
                SELECT * FROM counted
                SELECT COUNT(DISTINCT a) FROM counted
                DELETE FROM counted WHERE id = 2
                INSERT INTO counted VALUES (2, 'again', 0, 0)
                UPDATE counted SET a = 7 WHERE id = 1
                """);
        pair.gateway().run("ALTER TABLE counted AUTO_INCREMENT = 31");
        pair.assertSame("INSERT INTO counted (a) VALUES (1)\nSELECT * FROM counted");
    }
}
