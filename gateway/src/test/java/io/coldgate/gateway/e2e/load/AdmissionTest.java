package io.coldgate.gateway.e2e.load;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.JobRecord;
import io.coldgate.archive.store.DamagedFileException;
import io.coldgate.core.value.Temporals;
import io.coldgate.execution.condition.ArchiveCondition;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Jobs;
import io.coldgate.gateway.testing.Pair;
import io.coldgate.gateway.testing.WatchedStore;
import io.coldgate.jobs.Progress;
import io.coldgate.jobs.admission.Admission;
import io.coldgate.jobs.admission.Admission.Policy;
import io.coldgate.jobs.admission.Admission.RowCounts;
import io.coldgate.jobs.archive.Preflight;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Rows that never were in MySQL come to count as archived, and the twin gets them by INSERT. */
class AdmissionTest {
    private static final String TABLE = """
            CREATE TABLE %s (id INT NOT NULL AUTO_INCREMENT PRIMARY KEY, shop VARCHAR(8) NOT NULL, code VARCHAR(20) UNIQUE,
              day DATE NOT NULL DEFAULT '2001-01-01', FOREIGN KEY (shop) REFERENCES shops (shop)) DEFAULT CHARSET = utf8mb4;
            """;
    private static final Admission.Listener NOBODY = (db, file, outcome) -> {};

    private static Installation app;
    private static Pair pair;

    @BeforeAll
    static void install() {
        app = new Installation("admission")
                .load(
                        "CREATE TABLE shops (shop VARCHAR(8) PRIMARY KEY) DEFAULT CHARSET = utf8mb4; INSERT INTO shops VALUES ('a'), ('b');"
                                + TABLE.formatted("sales")
                                + "INSERT INTO sales (id, shop, code) VALUES (1, 'a', 'one'), (2, 'b', 'two'), (3, 'a', 'three');")
                .configure("tables: {admission.sales: {archive_when: id <= 2, tenant: shop}}");
        pair = app.pair(Client.TEXT);
        app.coldgate("archive").succeeded();
        // The table has a copy that awaits its purge, and no archived row.
        assertThat(admit(Policy.KEEP, List.<Object[]>of(row(10, "b", "ten"), row(11, "a", "eleven")))
                        .admitted())
                .isEqualTo(2);
        pair.twin().run("INSERT INTO sales (id, shop, code) VALUES (10, 'b', 'ten'), (11, 'a', 'eleven')");
    }

    @AfterAll
    static void close() {
        app.close();
    }

    @AfterEach
    void bothServersAgree() {
        pair.assertSame(
                "SELECT * FROM sales ORDER BY id\nSELECT LOWER(shop), GROUP_CONCAT(id ORDER BY id) FROM sales GROUP BY 1");
        app.coldgate("validate").succeeded();
    }

    private static Object[] row(long id, String shop, String code) {
        return new Object[] {
            id, shop.getBytes(UTF_8), code == null ? null : code.getBytes(UTF_8), Temporals.pack(2001, 1, 1, 0)
        };
    }

    private static <T> T with(Function<Admission, T> work) {
        return Jobs.run(app, "sales", new WatchedStore(), Progress.SILENT, context -> {
            try (Admission admission = Admission.open(
                    context, Preflight.run(context.shard(), context.settings()).layout())) {
                return work.apply(admission);
            }
        });
    }

    @SafeVarargs
    private static RowCounts admit(Policy policy, List<Object[]>... files) {
        return with(admission -> admission.admit(
                Stream.of(files)
                        .map(rows -> admission.write(new ArrayList<>(rows)))
                        .toList(),
                policy,
                NOBODY));
    }

    @Test
    void keepLeavesTheRowsOfBothTiersAndTheFirstOfAKey() {
        RowCounts outcome = admit(
                Policy.KEEP,
                List.of(
                        row(3, "b", "x"),
                        row(10, "a", "y"),
                        row(20, "a", null),
                        row(21, "A", null),
                        row(22, "a", "TEN"),
                        row(23, "a", "Three"),
                        row(24, "z", "z")),
                List.of(row(20, "b", "later"), row(25, "b", "later")));
        assertThat(outcome).isEqualTo(new RowCounts(3, 0, 3, 2, 1));
        pair.twin()
                .run("INSERT INTO sales (id, shop, code) VALUES (20, 'a', NULL), (21, 'A', NULL), (25, 'b', 'later')");
    }

    @Test
    void replaceTakesThePlaceOfRowsInBothTiers() {
        RowCounts outcome = admit(
                Policy.REPLACE,
                List.of(row(1, "b", "uno"), row(11, "b", "eleven"), row(30, "a", "first")),
                List.of(row(30, "b", "second"), row(31, "b", "first"), row(32, "b", "one")));
        assertThat(outcome).isEqualTo(new RowCounts(6, 3, 0, 0, 0));
        pair.twin()
                .run(
                        "REPLACE INTO sales (id, shop, code) VALUES (1, 'b', 'uno'), (11, 'b', 'eleven'), (30, 'b', 'second'), (31, 'b', 'first'), (32, 'b', 'one')");
        assertThat(app.direct().rows("SELECT id FROM sales WHERE id = 1")).isEmpty();
    }

    @Test
    void aKilledAdmissionGoesOnWithTheSameFilesAndAnOlderSnapshotSeesNone() {
        Client early = app.gateway();
        early.run("START TRANSACTION WITH CONSISTENT SNAPSHOT");
        List<ArchiveFile> files = with(admission -> LongStream.of(40, 41)
                .mapToObj(id -> admission.write(new ArrayList<>(List.<Object[]>of(row(id, "a", null)))))
                .toList());
        assertThatThrownBy(() -> with(admission -> admission.admit(files, Policy.KEEP, (db, file, outcome) -> {
                    if (file.name().equals(files.get(1).name())) {
                        throw new Jobs.Killed();
                    }
                })))
                .isInstanceOf(Jobs.Killed.class);
        String theirs = "SELECT id FROM sales WHERE id IN (40, 41)";
        assertThat(pair.gateway().rows(theirs)).containsExactly(List.of("40"));
        RowCounts again = with(admission -> admission.admit(files, Policy.KEEP, NOBODY));
        assertThat(again).isEqualTo(new RowCounts(1, 0, 0, 0, 0));
        assertThat(early.rows(theirs)).isEmpty();
        early.run("COMMIT");
        pair.twin().run("INSERT INTO sales (id, shop) VALUES (40, 'a'), (41, 'a')");
    }

    @Test
    void aDamagedFileIsRefused() {
        assertThatThrownBy(() -> with(admission -> {
                    ArchiveFile file = admission.write(new ArrayList<>(List.<Object[]>of(row(50, "a", null))));
                    return admission.admit(
                            List.of(file.storedAs(
                                    file.name(),
                                    1,
                                    file.bytes(),
                                    file.hashSum() + 1,
                                    file.contentHash(),
                                    file.index(),
                                    file.ranges())),
                            Policy.KEEP,
                            NOBODY);
                }))
                .isInstanceOf(DamagedFileException.class);
    }

    @Test
    @Tag("slow")
    void otherJobsAndWritesWorkOnAdmittedRows() {
        admit(
                Policy.KEEP,
                List.of(row(1000, "a", "k0"), row(1001, "a", "k1"), row(1002, "b", "k2"), row(1003, "b", "k3")));
        pair.twin()
                .run(
                        "INSERT INTO sales (id, shop, code) VALUES (1000, 'a', 'k0'), (1001, 'a', 'k1'), (1002, 'b', 'k2'), (1003, 'b', 'k3')");
        pair.assertSame("""
                INSERT INTO sales (shop) VALUES ('a')
                INSERT INTO sales (shop, code) VALUES ('a', 'K1') -- error 1062
                UPDATE sales SET code = 'changed' WHERE id = 1000
                """);
        app.coldgate("restore", "sales", "--where", "id = 1001").succeeded();
        app.coldgate("erase", "sales", "--where", "id = 1002", "--yes").succeeded();
        pair.twin().run("DELETE FROM sales WHERE id = 1002");
        app.coldgate("archive", "--purge").succeeded();
        app.coldgate("compact").succeeded();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "day < TIMESTAMP '2020-03-04 10:00:00' AND shop IN ('a') | `day` <= '2020-03-04' AND `shop` = _utf8mb4 x'61'",
                "day >= NOW() - INTERVAL 1 DAY | `day` > '2025-06-14'",
                "TRUE | TRUE",
                "id > 0 AND id % 2 = 0 | only MySQL can evaluate archive_when: `id % 2 = 0` is not a comparison of columns with constants"
            })
    void aConditionBecomesAnExactFilterOrSaysWhyNot(String condition, String expected) {
        ArchiveCondition found = Jobs.run(
                app,
                "sales",
                new WatchedStore(),
                Progress.SILENT,
                context -> ArchiveCondition.of(
                        context.shard(),
                        Preflight.run(context.shard(), context.settings()).layout(),
                        condition,
                        new JobRecord.Cutoff(1_750_000_000 * Temporals.SECOND, ZoneOffset.UTC)));
        assertThat(found.filter() == null ? found.obstacle() : found.filter().sql(ZoneOffset.UTC))
                .isEqualTo(expected);
    }
}
