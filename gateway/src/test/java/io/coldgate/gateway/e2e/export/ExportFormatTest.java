package io.coldgate.gateway.e2e.export;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.archive.store.FolderStore;
import io.coldgate.core.mysql.ServerSettings;
import io.coldgate.core.table.TableLayout;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Jobs;
import io.coldgate.gateway.testing.Prerequisites;
import io.coldgate.gateway.testing.Program;
import io.coldgate.gateway.testing.S3Server;
import io.coldgate.gateway.testing.Servers;
import io.coldgate.gateway.testing.Snapshot;
import io.coldgate.gateway.testing.WatchedStore;
import io.coldgate.jobs.Progress;
import io.coldgate.jobs.archive.Preflight;
import io.coldgate.jobs.snapshot.ExportException;
import io.coldgate.jobs.snapshot.ExportFile;
import io.coldgate.jobs.snapshot.ExportPage;
import io.coldgate.jobs.snapshot.SnapshotExport;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What an export may look like, and what is refused. A validation against MySQL proves each import exact. */
class ExportFormatTest {
    private static final Path REAL = Servers.HOME.resolve("../shared/data/rds-export");
    private static final Path EXPORTS = Servers.temporaryFolder();
    private static final AtomicInteger TASKS = new AtomicInteger();

    private static Installation app;
    private static Client direct;
    private static CompletableFuture<Installation> real;

    @BeforeAll
    static void start() {
        real = Installation.background(ExportFormatTest::importReal);
        app = new Installation("formats")
                .source(Servers.resource("edge_values.sql"))
                .source("""
                CREATE TABLE `more types` (id VARCHAR(9) COLLATE utf8mb4_general_ci PRIMARY KEY, ut TINYINT UNSIGNED, s SMALLINT, us SMALLINT UNSIGNED, m MEDIUMINT,
                  um MEDIUMINT UNSIGNED, d9 DECIMAL(9, 9), d18 DECIMAL(18, 2), d38 DECIMAL(38, 10), one BIT(1), all64 BIT(64), c CHAR(5), t TEXT, vb VARBINARY(5),
                  u16 VARCHAR(5) CHARACTER SET utf16, mb3 VARCHAR(2) CHARACTER SET utf8mb3, needed DATETIME NOT NULL) DEFAULT CHARSET = utf8mb4;
                SET sql_mode = '';
                INSERT INTO `more types` VALUES
                  ('é', 255, -32768, 65535, -8388608, 16777215, -0.999999999, 9999999999999999.99, -9999999999999999999999999999.9999999999, 1, 0xFFFFFFFFFFFFFFFE,
                   'a b', REPEAT('在', 9000), 0x00FF00, '在😀', '在庫', '0001-01-01'),
                  ('F', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, '', '', '', '', '', '1969-12-31 23:59:59'),
                  ('zero', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, '', '', '', '', '', '0000-00-00');
                CREATE TABLE plain (id INT PRIMARY KEY, price DECIMAL(6, 2), note VARCHAR(20));
                INSERT INTO plain VALUES (1, 1.5, 'one'), (2, 2.5, 'two'), (3, NULL, 'three');
                CREATE TABLE ancient (id INT PRIMARY KEY, at DATETIME(6), body LONGBLOB);
                CREATE TABLE other LIKE plain; INSERT INTO other SELECT * FROM plain;
                """);
        direct = app.direct();
    }

    @BeforeEach
    void configure() {
        app.configure("tables:\n"
                + Stream.of("edge_values", "more types", "plain", "other", "ancient")
                        .map(table -> "  formats." + table + ": {archive_when: TRUE}\n")
                        .collect(joining()));
    }

    @AfterAll
    static void stop() {
        app.close();
        Optional.ofNullable(real.join()).ifPresent(Installation::close);
    }

    private static Snapshot export() {
        return new Snapshot(EXPORTS.resolve("task" + TASKS.incrementAndGet()), direct);
    }

    private static Installation importReal() {
        if (!Files.isDirectory(REAL)) {
            return null;
        }
        try {
            Servers.main().source("DROP DATABASE IF EXISTS test");
            Installation tpcc = new Installation("test").source(Files.readString(REAL.resolve("schema.sql")));
            tpcc.configure("tables:\n"
                    + Stream.of(
                                    "customer",
                                    "district",
                                    "item",
                                    "new_order",
                                    "order_line",
                                    "orders",
                                    "stock",
                                    "warehouse")
                            .map(table -> "  test." + table + ": {archive_when: TRUE}\n")
                            .collect(joining()));
            tpcc.coldgate(
                            "import-export",
                            "--already-deleted",
                            REAL.resolve("ci").toString(),
                            "customer")
                    .succeeded();
            return tpcc;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Test
    void theRealExportImportsAndReadsBack() {
        Installation tpcc = real.join();
        Prerequisites.require(REAL.toString(), tpcc != null);
        Client client = tpcc.gateway();
        assertThat(client.value("SELECT SUM(c_id) FROM customer")).isEqualTo("210");
        assertThat(client.value("SELECT c_since FROM customer WHERE c_id = 20")).isEqualTo("2020-09-10 12:17:16");
        assertThat(tpcc.coldgate(
                                "import-export",
                                REAL.toString(),
                                "district",
                                "item",
                                "new_order",
                                "order_line",
                                "orders",
                                "stock",
                                "warehouse")
                        .succeeded()
                        .out()
                        .replaceAll("(?m)^.*imported (\\d+).*\\n", "$1 "))
                .isEqualTo("10 100 100 100 100 50 1 ");
        assertThat(tpcc.coldgate("validate", "--against", REAL.resolve("ci/").toString())
                        .succeeded()
                        .out()
                        .lines())
                .hasSize(8)
                .allMatch(line -> line.contains("clean"));
        String sum = "SELECT SUM(ol_amount) * 100 + SUM(LENGTH(ol_dist_info)) FROM ";
        assertThat(Jobs.inFiles(tpcc, "order_line", sum + "%s"))
                .isEqualTo(Jobs.inFiles(
                        tpcc, "order_line", sum + "'" + REAL.resolve("ci/test/test.order_line") + "/*.parquet'"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "COMPRESSION gzip",
                "COMPRESSION snappy, DICTIONARY_SIZE_LIMIT 0",
                "COMPRESSION zstd, PARQUET_VERSION v2"
            })
    void everyTypeArrivesExactlyButForZeroDates(String options) {
        Snapshot snapshot =
                export().writtenWith(options).table("edge_values", 4).table("more types", 2);
        assertThat(app.coldgate("import-export", snapshot.uri(), "edge_values", "more types")
                        .succeeded()
                        .out())
                .contains("imported 10 rows", "imported 2 rows", "1 row left in MySQL");
        assertThat(app.coldgate("validate", "edge_values", "more types")
                        .out()
                        .lines()
                        .filter(line -> !line.contains("checked")))
                .containsExactly("formats.edge_values: changed: 0", "formats.more types: missing: zero");
        app.coldgate("validate", "edge_values", "--against", snapshot.uri()).succeeded();
    }

    @Test
    void daysOnSparksOldCalendarKeepTheirNames() {
        direct.run(
                "TRUNCATE ancient",
                "INSERT INTO ancient VALUES (1, '1000-01-01 12:00:00.5', ''), (2, '1582-10-15', '')");
        Snapshot julian = export().writtenWith("KV_METADATA {'org.apache.spark.legacyDateTime': ''}")
                .table("ancient", "(SELECT id, at + INTERVAL IF(id = 1, 5, 0) DAY AS at, body FROM ancient) t", 9);
        assertThat(app.coldgate("import-export", julian.uri(), "ancient")
                        .succeeded()
                        .out())
                .contains("imported 2 rows");
        app.coldgate("validate", "ancient").succeeded();
    }

    @Test
    @Tag("slow")
    void aLargeFileIsReadAPartAtATime() {
        direct.run("TRUNCATE ancient");
        IntStream.range(0, 20)
                .forEach(id ->
                        direct.run("INSERT INTO ancient VALUES (%d, NULL, REPEAT(MD5(%1$d), 30000))".formatted(id)));
        Snapshot large = export().writtenWith("COMPRESSION uncompressed, DICTIONARY_SIZE_LIMIT 0")
                .table("ancient", 99);
        assertThat(large.parts().get(0).toFile().length()).isGreaterThan(16 << 20);
        assertThat(app.coldgate("import-export", large.uri(), "ancient")
                        .succeeded()
                        .out())
                .contains("imported 20 rows");
        app.coldgate("validate", "ancient").succeeded();
    }

    @Test
    void rowsThatMySqlNoLongerHasNeedAnAcknowledgementAndValuesThatFit() {
        Snapshot snapshot = export().table("edge_values", 4).table("more types", 2);
        Program doubtful = app.coldgate(
                "import-export", "--already-deleted", "--acknowledge", "time", snapshot.uri(), "edge_values");
        assertThat(doubtful.status()).isEqualTo(2);
        assertThat(doubtful.err())
                .contains("`mask` bit(16)", "in latin1")
                .doesNotContain("`span`")
                .containsPattern("--acknowledge bit,boolean,charset,date,float,geometry,(json,)?time,timestamp");
        assertThat(app.coldgate(
                                "import-export",
                                "--already-deleted",
                                "--acknowledge",
                                "bit,charset",
                                snapshot.uri(),
                                "more types")
                        .err())
                .contains("has a value that column `needed` datetime NOT NULL cannot hold");
        assertThat(direct.value("SELECT MAX(purged_to) FROM _coldgate_guard")).isEqualTo("0");
    }

    private static void assertRefused(Snapshot snapshot, String... words) {
        Program refused = app.coldgate("import-export", snapshot.uri(), "plain");
        assertThat(refused.status()).as(refused.out()).isNotZero();
        assertThat(refused.err()).contains(words).hasLineCount(1);
    }

    @Test
    void anExportThatIsNotWholeOrDoesNotFitIsRefusedByName() throws IOException {
        assertRefused(
                export().table("plain", 1).edit("\"COMPLETE\"", "\"IN_PROGRESS\""), "is not finished", "IN_PROGRESS");
        assertRefused(export().table("other", 1), "formats.plain is not in the export", "formats.formats.other");
        assertRefused(
                export().table("plain", 1)
                        .edit(
                                "(?s).*perTableStatus.*",
                                "{\"perTableStatus\": [{\"target\": \"formats.formats.plain\", \"warningMessage\": {\"skippedTables\": \"too wide\"}}]}"),
                "skipped formats.plain",
                "too wide");
        assertRefused(export().table("plain", 1).edit("(numberOfPartitions\":)1", "$13"), "only 1 of the 3 partitions");
        assertRefused(
                export().table("plain", 1).edit("\"note\"", "\"remark\""),
                "the table has no column `remark`",
                "the export has no column `note`");
        assertRefused(export().table("plain", 1).edit("\"int\"", "\"bigint\""), "column `id` was bigint");
        assertRefused(
                export().table("plain", 1)
                        .edit("]}$", ", {\"target\": \"formats.formats.plain\", \"status\": \"FAILED\"}]}"),
                "skipped formats.plain",
                "FAILED");
        assertRefused(export().takenAt("yesterday").table("plain", 1), "has no snapshotTime");
        assertRefused(export().table("plain", 1).edit("}$", ""), "is not JSON");

        Snapshot unmarked = export().table("plain", 1).files("plain", "plain WHERE id = 1", 1, 10);
        Files.delete(unmarked.folderOf("plain").resolve("10/_SUCCESS"));
        assertRefused(unmarked, "formats.plain/10/_SUCCESS is missing");
        Files.delete(
                unmarked.folder().resolve("export_info_" + unmarked.folder().getFileName() + ".json"));
        assertRefused(unmarked, "has no export_info_*.json");
        assertRefused(export(), "is not a folder");
        assertThat(app.coldgate("import-export", EXPORTS.toString()).err()).contains("holds several exports");
        assertThat(app.coldgate("import-export", "https://example.com/x").status())
                .isEqualTo(2);

        app.configure("tables: {formats.plain: {archive_when: 'id > 0 AND CRC32(note) % 2 = 0'}}");
        assertRefused(export().table("plain", 1), "only MySQL can evaluate", "CRC32(note) % 2 = 0");
        configure();
        Snapshot rescaled = export().table("plain", 1);
        direct.run("ALTER TABLE plain MODIFY price DECIMAL(7, 3)");
        assertRefused(rescaled, "of scale 2 cannot be read as column `price` decimal(7,3)");

        Snapshot old = export().takenAt("Sep 10, 2020 6:50:05\u202fAM").table("plain", 1);
        app.coldgate("erase", "plain", "--where", "id = 99", "--yes").succeeded();
        assertRefused(old, "older than the last erase of formats.plain");
        assertThat(
                        direct.value(
                                "SELECT COUNT(*) FROM _coldgate_files JOIN _coldgate_tables t USING (table_id) WHERE t.name = 'plain'"))
                .isEqualTo("0");
    }

    /** Whatever byte is wrong, the file is either refused by name or read to its end. */
    @Test
    void aDamagedFileNeverEndsInAnInternalError() throws IOException {
        Path file = export().table("more types", 9).parts().get(0);
        byte[] whole = Files.readAllBytes(file);
        TableLayout layout = Jobs.run(
                app,
                "more types",
                new WatchedStore(),
                Progress.SILENT,
                context -> Preflight.run(context.shard(), context.settings()).layout());
        Random random = new Random(1);
        int refused = 0;
        for (int trial = 0; trial < 400; trial++) {
            byte[] damaged = Arrays.copyOf(whole, trial % 10 == 0 ? 1 + random.nextInt(whole.length) : whole.length);
            damaged[random.nextInt(damaged.length)] ^= (byte) (1 << random.nextInt(8));
            Files.write(file, damaged);
            try {
                ExportFile reader = new ExportFile(
                        new FolderStore(file.getParent()),
                        new SnapshotExport.Part(file.getFileName().toString(), damaged.length),
                        layout);
                assertThat(Stream.generate(reader::next)
                                .takeWhile(Objects::nonNull)
                                .mapToInt(ExportPage::rows)
                                .sum())
                        .isEqualTo(3);
            } catch (ExportException e) {
                assertThat(e).hasMessageContaining(file.toString());
                refused++;
            }
        }
        assertThat(refused).isGreaterThan(200);
    }

    @Test
    void anExportOnS3IsListedPageByPage() throws IOException {
        S3Server s3 = Servers.s3();
        Snapshot snapshot = new Snapshot(s3.bucketFolder().resolve("exports/paged"), direct).table("other", 1);
        for (int i = 0; i < 1000; i++) {
            Files.createFile(snapshot.folderOf("other").resolve("1/._copy" + i + ".parquet"));
        }
        app.configure(
                s3.configuration("", "").replaceFirst(".*\n", "") + "\ntables: {formats.other: {archive_when: TRUE}}");
        assertThat(app.coldgate("import-export", "s3://" + S3Server.BUCKET + "/exports")
                        .succeeded()
                        .out())
                .contains("read 3 files, imported 3 rows");
        app.coldgate("validate", "other").succeeded();
        assertThat(app.coldgate("validate", "other", "--against", "s3://absent/exports")
                        .err())
                .contains("the bucket absent does not exist; correct the export's address");
    }

    @Test
    void eachShardGetsItsOwnExportAndValidationResumesAShardAtATime() throws IOException {
        try (Installation fleet =
                new Installation("fleet_exports").load("CREATE TABLE t (id INT PRIMARY KEY, tenant INT);")) {
            Path exports = Servers.temporaryFolder();
            StringBuilder yaml = new StringBuilder(
                    "listen: 127.0.0.1:0\narchive: ./archive\ndirect_clients: [admin]\ntables: {fleet_exports.t: {archive_when: id < 40, tenant: tenant}}\nshards:\n");
            for (String shard : List.of("a", "b")) {
                ServerSettings server = (shard.equals("a") ? Servers.main() : Servers.twin()).admin();
                Client client = shard.equals("a") ? fleet.direct() : fleet.twin("");
                client.run(IntStream.range(0, 50)
                        .mapToObj(id -> "(" + id + ", " + (int) shard.charAt(0) + ")")
                        .collect(joining(",", "INSERT INTO t VALUES ", "")));
                new Snapshot(exports.resolve("dec-" + shard), client).table("t", 20);
                yaml.append("  %s: {host: 127.0.0.1, port: %d, user: %s, password: '%s'}\n"
                        .formatted(shard, server.port(), server.user(), server.password()));
            }
            Snapshot.write(fleet.file(), yaml.toString());
            String each = exports + "/dec-{shard}";
            assertThat(fleet.coldgate("import-export", exports + "/dec-a").err())
                    .contains("say which with --shard");
            assertThat(fleet.coldgate("import-export", exports + "/dec-a", "--shard", "b")
                            .err())
                    .contains("seems to be another shard's", "50 have keys that other rows have");
            assertThat(fleet.coldgate("import-export", each).succeeded().out())
                    .contains(
                            "a: fleet_exports.t: read 3 files, imported 40 rows",
                            "b: fleet_exports.t: read 3 files, imported 40 rows");
            fleet.twin("").run("CREATE TABLE kept AS SELECT * FROM t", "DELETE FROM t");
            assertThat(fleet.coldgate("import-export", exports + "/dec-a", "--shard", "b")
                            .err())
                    .contains("has been imported into shard a");
            fleet.twin("").run("INSERT INTO t SELECT * FROM kept");

            Files.move(exports.resolve("dec-b"), exports.resolve("b"));
            assertThat(fleet.coldgate("validate", "--against", each).out())
                    .contains("a: fleet_exports.t: clean", "left out: b")
                    .doesNotContain("not read again");
            fleet.coldgate("validate", "--against", exports.toString(), "--shard", "b")
                    .succeeded();
            Files.move(exports.resolve("b"), exports.resolve("dec-b"));
            assertThat(fleet.coldgate("validate", "--against", each).succeeded().out())
                    .contains("a: fleet_exports.t: not read again")
                    .doesNotContain("b: fleet_exports.t: not read again");
            assertThat(fleet.coldgate("validate", "--against", each).succeeded().out())
                    .doesNotContain("not read again");

            Snapshot.write(
                    fleet.file(),
                    yaml.toString().replace("tables: {", "tables: {fleet_exports.u: {archive_when: TRUE}, "));
            Program partial = fleet.coldgate("validate", "--against", each);
            assertThat(partial.status()).isEqualTo(1);
            assertThat(partial.err()).contains("a: fleet_exports.u: not compared, as it has no archive");
            assertThat(partial.out()).contains("done on 0 of 2 shards");
            assertThat(fleet.coldgate("validate", "--shard", "b").succeeded().err())
                    .contains("b: fleet_exports.u: not compared");
            Snapshot.write(fleet.file(), yaml.toString());

            // A checkpoint does not outlive a file of the archive.
            Files.move(exports.resolve("dec-b"), exports.resolve("b"));
            assertThat(fleet.coldgate("validate", "--against", each).out()).contains("a: fleet_exports.t: clean");
            for (Path file : fleet.parquetFiles()) {
                Files.delete(file);
            }
            assertThat(fleet.coldgate("validate", "--against", each).out()).contains("a: fleet_exports.t: damaged");
        }
    }
}
