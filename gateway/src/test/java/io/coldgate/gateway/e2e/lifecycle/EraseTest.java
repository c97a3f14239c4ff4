package io.coldgate.gateway.e2e.lifecycle;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.archive.cache.ArchiveCache;
import io.coldgate.archive.catalog.ArchiveView;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.rowid.RowIds;
import io.coldgate.archive.scan.ArchiveScanner;
import io.coldgate.archive.scan.ScanRequest;
import io.coldgate.archive.scan.ScanStats;
import io.coldgate.archive.store.ObjectStore;
import io.coldgate.core.filter.Filter;
import io.coldgate.gateway.config.Configuration;
import io.coldgate.gateway.server.GatewayService;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Jobs;
import io.coldgate.gateway.testing.Pair;
import io.coldgate.gateway.testing.Program;
import io.coldgate.gateway.testing.S3Server;
import io.coldgate.gateway.testing.WatchedStore;
import io.coldgate.jobs.Progress;
import io.coldgate.jobs.compact.Compactor;
import io.coldgate.jobs.erase.Eraser;
import io.coldgate.jobs.rows.RowSelection;
import io.coldgate.plan.model.Optimisation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Erasure and expiry. DuckDB, which ignores the catalog, says what the files still hold. */
class EraseTest {
    private static final String TABLES = """
            tables:
              erased.action_log: {archive_when: id <= 1600, tenant: base_id, file_rows: 400}
              erased.killed: {archive_when: id <= 1600, file_rows: 800}
              erased.raced: {archive_when: id <= 1600}
              erased.expired: {archive_when: id <= 1600, file_rows: 200, expire_when: "created_at < NOW() - INTERVAL %d SECOND"}
              erased.long_one: {archive_when: id > 0}
              erased.changed: {archive_when: id > 0, tenant: who, file_rows: 3}
              erased.soft: {archive_when: id > 0 AND NOT hot, file_rows: 2}
              erased.narrowed: {archive_when: id > 0, tenant: u}
              erased.owners: {archive_when: id < 0, expire_when: id = 1}
              erased.pets: {archive_when: id > 0}
              erased.grown: {archive_when: id > 0, expire_when: gone = 1}
              erased.before: {archive_when: n > 0}
              erased.after: {archive_when: n < 0}
              erased.held: {archive_when: id > 0, tenant: holder}
            """;
    private static Installation app;
    private static Installation versioned;
    private static S3Server s3;

    @BeforeAll
    static void install() {
        versioned = new Installation("erased_s3");
        CompletableFuture<Installation> purged = Installation.background(() -> {
            s3 = versioned.keep(S3Server.versioned());
            return versioned
                    .onS3(s3)
                    .source(
                            "CREATE TABLE t (id INT PRIMARY KEY, who VARCHAR(9)); INSERT INTO t VALUES (1, 'ann'), (2, 'bob'), (3, 'ann'), (4, 'cy');")
                    .configure("tables: {erased_s3.t: {archive_when: id > 0, tenant: who, file_rows: 2}}")
                    .purge();
        });
        app = new Installation("erased")
                .loadHistory(2000)
                .load(
                        Jobs.copies("killed", "raced", "expired")
                                + "CREATE TABLE long_one (id INT PRIMARY KEY) SELECT (a.id - 1) * 2000 + b.id AS id FROM action_log a, action_log b WHERE a.id <= 20;")
                .load("""
    CREATE TABLE changed (id INT PRIMARY KEY, who VARCHAR(9), note VARCHAR(20), amount DECIMAL(6, 2), state ENUM('old', 'new'));
    INSERT INTO changed VALUES (1, 'ann', 'a', 1.5, 'new'), (2, 'bob', 'b', 2.5, 'new'), (3, 'cy', 'c', 9999, 'old'), (4, 'ann', 'd', 4, 'new'), (5, 'di', 'e', 5, 'new');
    """)
                .source("""
    CREATE TABLE soft (id INT PRIMARY KEY, del INT NOT NULL DEFAULT 0, hot BOOL NOT NULL DEFAULT 0);
    INSERT INTO soft (id) VALUES (1), (2), (3), (4), (5), (6);
    CREATE TABLE narrowed (id INT PRIMARY KEY, u INT, v INT);
    INSERT INTO narrowed VALUES (1, 300, 1), (2, 301, 1), (3, 3, NULL), (4, 4, 1);
    CREATE TABLE owners (id INT PRIMARY KEY);
    CREATE TABLE homes (id INT PRIMARY KEY, owner INT);
    CREATE TABLE pets (id INT PRIMARY KEY, home INT, CONSTRAINT lives_in FOREIGN KEY (home) REFERENCES homes (id) ON DELETE CASCADE);
    INSERT INTO owners VALUES (1), (2); INSERT INTO homes VALUES (1, 1), (2, 2); INSERT INTO pets VALUES (1, 1), (2, 2);
    CREATE TABLE grown (id INT PRIMARY KEY, a INT, b INT); INSERT INTO grown VALUES (1, 1, 1), (2, 2, 2);
    CREATE TABLE `before` (n INT PRIMARY KEY, who INT); INSERT INTO `before` VALUES (1, 7), (2, 8);
    CREATE TABLE `after` (n INT PRIMARY KEY);
    CREATE TABLE held (id INT, at DATETIME, holder VARCHAR(9), PRIMARY KEY (id, at));
    INSERT INTO held VALUES (10, '2020-01-01', 'ann'), (20, '2020-01-01', 'bob');
    """);
        long age = Long.parseLong(app.direct().value("SELECT TIMESTAMPDIFF(SECOND, '2023-06-01 06:00', NOW())"));
        app.configure(TABLES.formatted(age)).purge();
        purged.join();
    }

    @AfterAll
    static void close() {
        app.close();
        versioned.close();
    }

    private static void onBoth(Consumer<Pair> work) {
        onGateway(gateway -> work.accept(new Pair(gateway, app.twin(""))));
    }

    private static void write(String... statements) {
        onGateway(gateway -> gateway.run(statements));
    }

    private static void onGateway(Consumer<Client> work) {
        Configuration configuration = app.configuration();
        try (ObjectStore store = configuration.openStore();
                GatewayService service = new GatewayService(configuration, store, EnumSet.allOf(Optimisation.class));
                Client gateway = app.gateway(service.address("main").getPort(), "")) {
            work.accept(gateway);
        }
    }

    private static void assertSame(String script) {
        onBoth(pair -> pair.assertSame(script));
    }

    private static Eraser.Counts erase(String table, String condition, WatchedStore store) {
        return Jobs.run(
                app,
                table,
                store,
                Progress.SILENT,
                job -> Eraser.run(job, new RowSelection(null, condition), counts -> {}));
    }

    @Test
    void aTenantLeavesEveryObjectAndAnOlderBackupStillReadsTheRest() throws IOException {
        String tenant = app.twin("").value("SELECT base_id FROM action_log GROUP BY 1 ORDER BY COUNT(*) DESC LIMIT 1");
        String count = "SELECT COUNT(*) FROM %s WHERE base_id = '" + tenant + "'";
        List<String> catalog = List.of("_coldgate_guard", "_coldgate_files", "_coldgate_tombstones", "_coldgate_jobs");
        String ofTable = " WHERE table_id = (SELECT table_id FROM _coldgate_tables WHERE name = 'action_log');";
        app.source(catalog.stream()
                .map(part -> "CREATE TABLE backup" + part + " SELECT * FROM " + part + ofTable)
                .collect(joining()));
        app.coldgate("compact", "action_log").succeeded();
        Path first = Jobs.objects(app, "action_log", ".parquet").get(0);
        Files.copy(first, first.resolveSibling("00000099-0123456789abcdef.parquet"));
        Path partial = Files.copy(first, first.resolveSibling(".123.partial"));
        String settings = Files.readString(app.file());
        Files.writeString(app.file(), settings.replaceFirst("id <= 1600", "id <= 1800"));
        app.coldgate("archive", "action_log").succeeded();
        Files.writeString(app.file(), settings);
        long stored = Jobs.inFiles(app, "action_log", "SELECT COUNT(*) FROM %s");
        long copies = Jobs.inFiles(app, "action_log", count);
        String hot = app.direct().value(count.formatted("action_log"));

        assertThat(app.coldgate("erase", "action_log", "--yes").err()).contains("add --tenant or --where");
        Program unasked = app.coldgate("erase", "action_log", "--tenant", tenant);
        assertThat(unasked.out()).contains("found " + hot + " rows in MySQL", copies + " stored rows");
        assertThat(unasked.err()).contains("add --yes");
        assertThat(unasked.status()).isEqualTo(2);
        assertThat(Jobs.inFiles(app, "action_log", count)).isEqualTo(copies);

        assertThat(app.coldgate("erase", "action_log", "--tenant", tenant, "--yes")
                        .succeeded()
                        .err())
                .contains("giving up the archive job");
        app.twin("").run("DELETE FROM action_log WHERE base_id = '" + tenant + "'");
        assertThat(Jobs.inFiles(app, "action_log", count)).isZero();
        assertThat(Jobs.inFiles(app, "action_log", "SELECT COUNT(*) FROM %s")).isEqualTo(stored - copies);
        assertThat(partial).doesNotExist();
        assertSame(Jobs.queries("action_log"));
        app.coldgate("validate", "action_log").succeeded();

        erase("action_log", "record_id < 20", new WatchedStore());
        app.twin("").run("DELETE FROM action_log WHERE record_id < 20");
        app.source(catalog.stream()
                .map(part ->
                        "DELETE FROM " + part + ofTable + "INSERT INTO " + part + " SELECT * FROM backup" + part + ";")
                .collect(joining()));
        assertSame(Jobs.queries("action_log"));
        assertThat(app.coldgate("compact", "action_log").err()).contains("coldgate adopt");
        app.coldgate("adopt", "--restored", "action_log").succeeded();
        app.coldgate("validate", "action_log").succeeded();
        Jobs.run(app, "action_log", new WatchedStore(), Progress.SILENT, job -> Compactor.run(job, Duration.ZERO));
        assertSame(Jobs.queries("action_log"));
    }

    @Test
    void killedAtEachStepItKeepsEveryOtherRowAndFinishesWhenRunAgain() {
        int step = 0;
        for (boolean killed = true; killed; ) {
            String condition = "id % 20 = " + ++step;
            try {
                erase("killed", condition, Jobs.dyingAt(step));
                killed = false;
            } catch (Jobs.Killed e) {
                app.twin("").run("DELETE FROM killed WHERE " + condition);
                assertSame("SELECT COUNT(*), SUM(id), SUM(cost) FROM killed");
                erase("killed", condition, new WatchedStore());
            }
            assertThat(Jobs.inFiles(app, "killed", "SELECT COUNT(*) FROM %s WHERE id %% 20 = " + step))
                    .isZero();
            // A kill leaves an orphan, which would add steps to every later round.
            Jobs.run(app, "killed", new WatchedStore(), Progress.SILENT, job -> Compactor.run(job, Duration.ZERO));
        }
        assertThat(step).isBetween(7, 19);
        app.coldgate("validate", "killed").succeeded();
    }

    @Test
    void aRowThatIsBeingThawedDoesNotSurvive() {
        Client writer = app.direct();
        String tableId = writer.value("SELECT table_id FROM _coldgate_tables WHERE name = 'raced'");
        writer.run("BEGIN");
        String epoch =
                writer.value("SELECT epoch FROM _coldgate_guard WHERE table_id = " + tableId + " LOCK IN SHARE MODE");
        writer.run(
                "INSERT INTO _coldgate_tombstones VALUES (" + tableId + ", " + RowIds.of(1, 4) + ", " + epoch + ", 0)",
                "INSERT INTO raced VALUES (5, 'x', 1, 1, 'undo', 'thawed', 1, NOW(), NULL)");
        Progress committing = new Progress() {
            @Override
            public void note(String message) {
                writer.run("COMMIT");
            }
        };
        Eraser.Counts erased = Jobs.run(
                app,
                "raced",
                new WatchedStore(),
                committing,
                job -> Eraser.run(job, new RowSelection(null, "id <= 10"), counts -> {}));
        assertThat(erased).isEqualTo(new Eraser.Counts(1, 9, 10, 1, List.of()));
        app.twin("").run("DELETE FROM raced WHERE id <= 10");
        assertSame(Jobs.queries("raced"));
    }

    @Test
    void expiryReadsOnlyTheFilesThatItsConditionReaches() {
        List<String> later = Jobs.objects(app, "expired", ".parquet").stream()
                .skip(2)
                .map(path -> path.getFileName().toString())
                .toList();
        Set<String> read = ConcurrentHashMap.newKeySet();
        WatchedStore store = new WatchedStore();
        store.beforeRead(key -> read.add(key.substring(key.lastIndexOf('/') + 1)));
        String condition = app.configuration().tables().get(3).expireWhen();
        long expired = Long.parseLong(app.twin("").value("DELETE FROM expired WHERE " + condition));
        assertThat(expired).isBetween(201L, 399L);
        assertThat(erase("expired", condition, store)).isEqualTo(new Eraser.Counts(0, expired, expired, 2, List.of()));
        assertThat(read).doesNotContainAnyElementsOf(later);
        assertThat(app.coldgate("expire", "expired").succeeded().out()).contains("erased.expired: nothing to erase");
        assertSame(Jobs.queries("expired"));
    }

    @Test
    void aScanThatMeetsAnErasureGoesOnFromTheSameRow() {
        List<Long> seen = new ArrayList<>();
        Jobs.run(app, "long_one", new WatchedStore(), Progress.SILENT, job -> {
            ArchivedTable table = job.shard().tables().stream()
                    .filter(one -> one.name().equals(job.table()))
                    .findFirst()
                    .orElseThrow();
            ArchiveView view = job.shard().server().call(db -> ArchiveView.current(db, table));
            try (ArchiveScanner scanner = new ArchiveScanner(job.shard().store(), new ArchiveCache(1 << 20))) {
                scanner.scan(
                        new ScanRequest(
                                table, view, Filter.all(), table.layout().columns(), new ScanStats()),
                        true,
                        () -> {},
                        batch -> {
                            if (seen.isEmpty()) {
                                erase("long_one", "id BETWEEN 100 AND 199 OR id = 39000", new WatchedStore());
                            }
                            return batch.forEachRow(table.layout().columns(), (row, rowId) -> seen.add((Long) row[0]));
                        });
            }
            return true;
        });
        assertThat(seen)
                .isEqualTo(java.util.stream.LongStream.rangeClosed(1, 40_000)
                        .filter(id -> id != 39_000)
                        .boxed()
                        .toList());
    }

    @Test
    void filesFromBeforeSchemaChangesAndFromBeforeATruncateAreErasedToo() throws IOException {
        onBoth(
                pair -> Stream.of(pair.gateway(), pair.twin())
                        .forEach(
                                client -> client.run(
                                        "DELETE FROM changed WHERE id = 3",
                                        "ALTER TABLE changed DROP note, CHANGE amount total DECIMAL(10, 4), ADD ccy CHAR(3) NOT NULL DEFAULT 'EUR', MODIFY state ENUM('new', 'newer')")));
        assertThat(erase("changed", "ccy = 'EUR' AND total = 2.5", new WatchedStore())
                        .archivedRows())
                .isOne();
        app.twin("").run("DELETE FROM changed WHERE id = 2");
        assertThat(Jobs.inFiles(app, "changed", "SELECT COUNT(note) FROM %s"))
                .as("for older backups")
                .isEqualTo(4);
        assertThat(app.coldgate("compact", "changed").succeeded().out()).contains("dropping 1 deleted row");
        assertSame("SELECT * FROM changed ORDER BY id\nTRUNCATE changed");

        app.coldgate("compact", "changed").succeeded();
        Path manifest = Jobs.objects(app, "changed", "manifest.json").get(0);
        Files.writeString(manifest, Files.readString(manifest).replaceFirst("127.0.0.1:\\d+", "former:3306"));
        assertThat(app.coldgate("erase", "changed", "--tenant", "ann", "--yes").err())
                .contains("coldgate adopt");
        app.coldgate("adopt", "--restored", "changed").succeeded();
        assertThat(erase("changed", "who = 'ann' AND ccy = 'EUR'", new WatchedStore())
                        .copies())
                .isEqualTo(4);
        assertThat(Jobs.inFiles(app, "changed", "SELECT COUNT(*) FROM %s WHERE who = 'ann'"))
                .isZero();
        assertThat(Jobs.inFiles(app, "changed", "SELECT COUNT(*) FROM %s WHERE who = 'di'"))
                .isEqualTo(2);
    }

    private static long stored(String table, String condition) {
        return Jobs.inFiles(app, table, "SELECT COUNT(*) FROM %s WHERE " + condition);
    }

    @Test
    void earlierStatesOfARowThatWasUpdatedToMatchGoTooEvenAfterKills() throws IOException {
        Path first = Jobs.objects(app, "soft", ".parquet").get(0);
        Files.copy(first, first.resolveSibling("00000099-0123456789abcdef.parquet"));
        write("UPDATE soft SET del = 1, hot = 1 WHERE id = 1", "UPDATE soft SET del = 1 WHERE id IN (3, 5)");
        app.coldgate("archive", "--purge", "soft").succeeded();
        write("UPDATE soft SET del = 2 WHERE id = 5");
        app.coldgate("archive", "--purge", "soft").succeeded();
        assertThat(stored("soft", "id IN (1, 3)")).isEqualTo(4);

        int kills = 0;
        for (boolean killed = true; killed; ) {
            try {
                erase("soft", "del = 1", Jobs.dyingAt(kills + 1));
                killed = false;
            } catch (Jobs.Killed e) {
                kills += 3;
            }
        }
        assertThat(kills).isGreaterThan(3);
        assertThat(stored("soft", "id IN (1, 3) OR del = 1")).isZero();
        onGateway(gateway -> assertThat(gateway.value("SELECT GROUP_CONCAT(id, ':', del ORDER BY id) FROM soft"))
                .isEqualTo("2:0,4:0,5:2,6:0"));
        app.coldgate("validate", "soft").succeeded();
    }

    @Test
    void aDeadRowIsFoundByAValueThatItsColumnCanNoLongerHold() {
        write("DELETE FROM narrowed WHERE id < 4", "ALTER TABLE narrowed MODIFY u TINYINT, MODIFY v INT NOT NULL");
        app.coldgate("erase", "narrowed", "--tenant", "300", "--yes").succeeded();
        assertThat(Jobs.inFiles(app, "narrowed", "SELECT SUM(id) FROM %s")).isEqualTo(2 + 3 + 4);
        erase("narrowed", "v IS NULL", new WatchedStore());
        assertThat(Jobs.inFiles(app, "narrowed", "SELECT SUM(id) FROM %s")).isEqualTo(2 + 4);
    }

    @Test
    void aParentOfArchivedRowsIsRefusedUntilItIsDeletedThroughTheGateway() {
        app.source("ALTER TABLE homes ADD FOREIGN KEY (owner) REFERENCES owners (id) ON DELETE CASCADE;");
        for (Program refused : List.of(
                app.coldgate("expire", "owners"), app.coldgate("erase", "owners", "--where", "id = 1", "--yes"))) {
            assertThat(refused.err()).contains("erased.pets by foreign key lives_in", "through the gateway");
            assertThat(refused.status()).isOne();
        }
        assertThat(app.direct().value("SELECT COUNT(*) FROM homes")).isEqualTo("2");
        write("DELETE FROM owners WHERE id = 1");
        app.coldgate("expire", "owners").succeeded();
    }

    private static String endedFolder(String table) {
        return Jobs.objects(app, table, "manifest.json")
                .get(0)
                .getParent()
                .getFileName()
                .toString();
    }

    @Test
    void anEndedArchiveWithoutTheColumnIsNamedAndDoesNotStopTheRest() {
        write(
                "TRUNCATE grown",
                "ALTER TABLE grown ADD gone INT",
                "INSERT INTO grown VALUES (1, 0, 0, 1), (2, 0, 0, 2)");
        String remedy = "coldgate erase erased.grown --ended " + endedFolder("grown");
        assertThat(app.coldgate("expire", "grown").succeeded().err()).contains("was not searched", remedy);
        Program erase = app.coldgate("erase", "grown", "--where", "gone = 2", "--yes");
        assertThat(erase.status()).isOne();
        assertThat(erase.out()).contains("left out 1 ended archive").doesNotContain("found none");
        assertThat(app.direct().value("SELECT COUNT(*) FROM grown")).isEqualTo("0");
        assertThat(stored("grown", "TRUE"))
                .as("other rows that had the same keys")
                .isEqualTo(2);

        app.source("INSERT INTO grown VALUES (3, 1, 1, 0);");
        app.coldgate("erase", "grown", "--ended", endedFolder("grown"), "--where", "a = 1", "--yes")
                .succeeded();
        assertThat(stored("grown", "TRUE")).isOne();
        assertThat(app.direct().value("SELECT COUNT(*) FROM grown")).isEqualTo("1");
    }

    @Test
    void anEndedArchiveFromBeforeARenameIsNamedWhileItHoldsAMatch() {
        write("TRUNCATE `before`", "DROP TABLE `after`", "RENAME TABLE `before` TO `after`");
        Supplier<Program> erase = () -> app.coldgate("erase", "after", "--where", "who = 7", "--yes");
        Program first = erase.get();
        assertThat(first.status()).isOne();
        assertThat(first.err()).contains("coldgate erase erased.before --ended " + endedFolder("before"));
        app.coldgate("erase", "erased.before", "--ended", endedFolder("before"), "--where", "who = 7", "--yes")
                .succeeded();
        assertThat(Jobs.inFiles(app, "before", "SELECT SUM(who) FROM %s")).isEqualTo(8);
        erase.get().succeeded();
    }

    @Test
    void aHoldGoesWithItsTenantInAnySpellingAndOutlastsAChangeOfType() {
        app.coldgate("restore", "held", "--tenant", "Ann").succeeded();
        app.coldgate("restore", "held", "--where", "id = 20").succeeded();
        app.coldgate("erase", "held", "--tenant", "ANN", "--yes").succeeded();
        assertThat(app.direct().value("SELECT COUNT(label) FROM _coldgate_holds"))
                .isEqualTo("0");
        write("ALTER TABLE held MODIFY id INT(6) ZEROFILL, MODIFY at DATETIME(3)");
        assertThat(app.coldgate("archive", "held").succeeded().out()).contains("copied 0 rows");
    }

    @Test
    void oldVersionsOnS3AndAGatewaysCachedPagesGoToo() {
        versioned.coldgate("compact", "t").succeeded();
        try (ObjectStore store = versioned.configuration().openStore();
                GatewayService service =
                        new GatewayService(versioned.configuration(), store, EnumSet.allOf(Optimisation.class))) {
            Client old = versioned.gateway(service.address("main").getPort(), "");
            old.run("START TRANSACTION WITH CONSISTENT SNAPSHOT");
            assertThat(old.value("SELECT GROUP_CONCAT(who ORDER BY id) FROM t")).isEqualTo("ann,bob,ann,cy");
            List<String> before = s3.versions("erased_s3/");
            assertThat(before.stream().filter(key -> key.endsWith("manifest.json")))
                    .hasSizeGreaterThan(1);

            Program erase =
                    versioned.coldgate("erase", "t", "--tenant", "ANN", "--yes").succeeded();
            assertThat(erase.out()).contains("erased 0 rows in MySQL and 2 archived, with 4 stored rows in 3 objects");
            List<String> after = s3.versions("erased_s3/");
            assertThat(after).doesNotHaveDuplicates();
            assertThat(after.stream().filter(key -> key.endsWith(".parquet") && before.contains(key)))
                    .hasSize(1);
            assertThat(old.value("SELECT GROUP_CONCAT(who ORDER BY id) FROM t")).isEqualTo("bob,cy");
        }
    }
}
