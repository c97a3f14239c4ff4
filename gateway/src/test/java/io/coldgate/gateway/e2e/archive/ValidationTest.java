package io.coldgate.gateway.e2e.archive;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.core.value.RowSetDigest;
import io.coldgate.gateway.testing.Answer;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Program;
import io.coldgate.gateway.testing.Servers;
import io.coldgate.plan.model.Optimisation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The SQL functions, and each kind of difference that validation must find. */
@Tag("mysql")
class ValidationTest {
    private static final String EDGE_COLUMNS =
            "id, flag, padded, big, ubig, wide, f, d, mask, y, day, span, moment, stamp, ci, uca, bin, legacy, fixed, bytes, state, tags, doc, place, year, `two words`, doubled";

    private Installation app;
    private Client client;
    private Client direct;

    @BeforeEach
    void copy() {
        app = new Installation("proof")
                .source("SET @rows = 3000;" + Servers.resource("history.sql") + Servers.resource("edge_values.sql"))
                .configure("""
                tables:
                  proof.action_log: {archive_when: created_at < '2025-07-01', tenant: base_id, file_rows: 1000}
                  proof.edge_values: {archive_when: 'TRUE'}
                """);
        app.coldgate("archive").succeeded();
        client = app.gateway();
        direct = app.direct();
    }

    @AfterEach
    void close() {
        app.close();
    }

    private List<String> diff(String arguments) {
        return client
                .rows("SELECT CONCAT(problem, ' ', `key`) FROM COLDGATE_DIFF(" + arguments + ") ORDER BY 1")
                .stream()
                .map(row -> row.get(0))
                .toList();
    }

    @Test
    void theSmallestChangeToEachTypeIsReportedWithItsKey() {
        direct.run("SET sql_mode = ''", "CREATE TABLE saved AS SELECT * FROM edge_values");
        for (String change : List.of(
                "flag = 8",
                "padded = 43",
                "big = big + 1",
                "ubig = ubig - 1",
                "wide = wide - 0.000000000000000000000000000001",
                "f = 7.6543217",
                "d = 1.0000000000000002e308",
                "mask = 0x12A1",
                "y = 1902",
                "day = '1000-01-02'",
                "span = '-838:59:58.9'",
                "moment = moment + INTERVAL 1 MICROSECOND",
                "stamp = stamp + INTERVAL 1000 MICROSECOND",
                "ci = 'renée'",
                "uca = 'Strasse'",
                "bin = 'K9'",
                "legacy = _latin1 0x80819DE8",
                "fixed = 0x00FF0001",
                "bytes = 0xFE00C328",
                "state = 'paid'",
                "tags = 'x,b'",
                "doc = JSON_SET(doc, '$.a[0]', 2)",
                "place = POINT(1.5, -3)",
                "year = NULL",
                "`two words` = 'a  b'")) {
            String column = change.substring(0, change.indexOf(" ="));
            direct.run("UPDATE edge_values SET " + change + " WHERE id = 1");
            assertThat(diff("'proof.edge_values'")).as(change).containsExactly("changed 1");
            direct.run("UPDATE edge_values e JOIN saved s USING (id) SET e." + column + " = s." + column
                    + " WHERE id = 1");
        }
        assertThat(client.value("SELECT COLDGATE_VALIDATE('proof.edge_values')"))
                .isEqualTo("0");
    }

    @Test
    void droppedAddedAndChangedRowsAreReportedAndThenCopiedAgain() {
        String tenant = direct.value("SELECT base_id FROM action_log WHERE id = 1500");
        String before = client.value(
                "SELECT COLDGATE_ROW_HASH(id, base_id, record_id, user_id, action, request_id, cost, created_at, payload) FROM action_log WHERE id = 1500");
        direct.run(
                "DELETE FROM action_log WHERE id = 7",
                "UPDATE action_log SET record_id = -1 WHERE id = 1500",
                "UPDATE action_log SET created_at = '2020-01-01' WHERE id = 2999",
                "INSERT INTO action_log (id, base_id, record_id, action, request_id, created_at) VALUES (9000, 'x', 1, 'undo', 'old', '2020-01-01'), (9001, 'x', 1, 'undo', 'new', NOW())");
        assertThat(diff("'proof.action_log'"))
                .containsExactly("changed 1500", "extra 7", "missing 2999", "missing 9000");
        assertThat(client.rows(
                        "SELECT shard, tenant, archive_hash, source_hash <> archive_hash FROM COLDGATE_DIFF('action_log', '"
                                + tenant.toUpperCase(Locale.ROOT) + "') d WHERE d.key = '1500'"))
                .containsExactly(List.of("main", tenant, before, "1"));
        assertThat(
                        client.rows(
                                "SELECT COLDGATE_VALIDATE('proof.action_log'), COLDGATE_VALIDATE('proof.action_log', 'x') AS x"))
                .containsExactly(List.of("4", "1"));
        Program validate = app.coldgate("validate");
        assertThat(validate.status()).isEqualTo(1);
        assertThat(validate.out())
                .contains(
                        "changed: 1500 (tenant " + tenant + ")",
                        "proof.action_log: 4 differences",
                        "proof.edge_values: clean");

        assertThat(app.coldgate("archive").succeeded().err())
                .contains("no longer matches MySQL; copying its rows again");
        app.coldgate("validate").succeeded();
    }

    @Test
    void aLiveTableStaysCleanBecauseTheCutoffStandsStill() {
        direct.run(
                "CREATE TABLE live (id INT PRIMARY KEY, at DATETIME(6))", "INSERT INTO live VALUES (1, '2020-01-01')");
        app.configure("tables: {proof.live: {archive_when: at < NOW(6)}}")
                .coldgate("archive")
                .succeeded();
        direct.run("INSERT INTO live VALUES (0, NOW(6)), (2, NOW(6))");
        assertThat(app.coldgate("validate", "live").succeeded().out()).contains("clean, 1 stored row checked");
    }

    @Test
    void afterAPurgeDamageAndDuplicatesAreFoundAndTheChecksumIsUnchanged() throws IOException {
        String checksums =
                "SELECT COLDGATE_CHECKSUM('proof.action_log'), COLDGATE_CHECKSUM('proof.edge_values'), COLDGATE_CHECKSUM('proof.action_log', 'appcfcd208495d565')";
        String hashes = "SELECT id, COLDGATE_ROW_HASH(" + EDGE_COLUMNS + ") FROM edge_values WHERE id > 2 ORDER BY id";
        List<List<String>> checksumsBefore = client.rows(checksums);
        List<List<String>> hashesBefore = client.rows(hashes);
        long sum = client.rows(hashes.replace("id > 2", "TRUE")).stream()
                .mapToLong(row -> Long.parseLong(row.get(1)))
                .sum();
        assertThat(checksumsBefore.get(0))
                .doesNotHaveDuplicates()
                .element(1)
                .isEqualTo(new RowSetDigest(10, sum).toHex());
        app.purge();
        assertThat(client.rows(checksums)).isEqualTo(checksumsBefore);
        assertThat(client.rows(hashes)).isEqualTo(hashesBefore);
        assertThat(diff("'proof.action_log'")).isEmpty();

        direct.run(
                "INSERT INTO action_log (id, base_id, record_id, action, request_id, created_at) VALUES (2001, 'x', 1, 'undo', 'again', NOW())");
        assertThat(client.rows(checksums)).isNotEqualTo(checksumsBefore);
        Path flipped = app.parquetFiles().get(0);
        byte[] content = Files.readAllBytes(flipped);
        content[200] ^= 1;
        Files.write(flipped, content);
        Path gone = app.parquetFiles().get(1);
        Files.delete(gone);
        assertThat(diff("'proof.action_log'"))
                .containsExactly("damaged " + flipped, "damaged " + gone, "duplicate 2001");
        Client fresh = app.gateway(app.serve(store -> store, EnumSet.allOf(Optimisation.class)), Client.TEXT);
        assertThat(fresh.ask("SELECT * FROM action_log WHERE id <= 1000").message())
                .contains(flipped + " is damaged");
        assertThat(fresh.ask("SELECT * FROM action_log WHERE id = 1500").message())
                .contains(gone + " is missing");
    }

    @ParameterizedTest
    @ValueSource(strings = {Client.TEXT, Client.BINARY})
    void theHashFunctionsWorkOverAnyRows(String protocol) {
        Client session = app.gateway(app.gatewayPort(), protocol);
        // StarRocks's published results, and libxxhash's for the rest.
        Answer known = session.ask(
                "SELECT XX_HASH3_64('hello'), xx_hash3_64('hello', ?) AS two, XX_HASH3_64('é中😀'), XX_HASH3_64(REPEAT('a', 1025)), XX_HASH3_64(''), XX_HASH3_64('a', NULL)",
                "world");
        assertThat(known.rows())
                .containsExactly(Arrays.asList(
                        "-7685981735718036227",
                        "7001965798170371843",
                        "4379160081168966570",
                        "-3140588195531611670",
                        "3244421341483603138",
                        null));
        assertThat(known.columns()).startsWith("XX_HASH3_64('hello') BIGINT scale 0", "two BIGINT scale 0");
        assertThat(session.rows("SELECT *, XX_HASH3_64(name) FROM bases ORDER BY base_id LIMIT 5"))
                .hasSize(5)
                .allSatisfy(
                        row -> assertThat(row.get(3)).isEqualTo(session.value("SELECT XX_HASH3_64(?)", row.get(1))));
        assertThat(session.rows("""
                SELECT COLDGATE_ROW_HASH(NULL), COLDGATE_ROW_HASH(''), COLDGATE_ROW_HASH('NULL'), COLDGATE_ROW_HASH(NULL, 'k'), COLDGATE_ROW_HASH('k', NULL), COLDGATE_ROW_HASH(x'FE'),
                  COLDGATE_ROW_HASH(x'FF'), COLDGATE_ROW_HASH('a', 'bc'), COLDGATE_ROW_HASH('ab', 'c'), COLDGATE_ROW_HASH(1), COLDGATE_ROW_HASH('1'), COLDGATE_ROW_HASH(0e0)""").get(0)).doesNotContainNull().doesNotHaveDuplicates();
        assertThat(session.ask("SELECT name FROM bases WHERE XX_HASH3_64(name) > 0")
                        .message())
                .contains("can only be a whole entry in the select list");
        assertThat(session.ask("SELECT XX_HASH3_64(name) h FROM bases ORDER BY h")
                        .message())
                .contains("cannot be sorted");
        assertThat(session.value("SELECT COLDGATE_VALIDATE(?)", "proof.action_log"))
                .isEqualTo("0");
        assertThat(session.rows("SELECT * FROM COLDGATE_DIFF(?)", "proof.action_log"))
                .isEmpty();
    }

    @Test
    void theStatusTablesAndFunctionsNeedSelectOnTheTable() {
        assertThat(
                        client.rows(
                                "SELECT table_name, state, copied_rows, archived_rows, files, tenant FROM coldgate.tables ORDER BY 1"))
                .containsExactly(
                        List.of("action_log", "validated", "2497", "0", "3", "base_id"),
                        Arrays.asList("edge_values", "validated", "10", "0", "1", null));
        assertThat(
                        client.rows(
                                "SELECT f.location, j.archive_when FROM coldgate.files f JOIN coldgate.jobs j USING (table_name, job_id) WHERE f.row_count = 10"))
                .containsExactly(List.of(app.parquetFiles().get(3).toString(), "TRUE"));
        assertThat(app.coldgate("status").succeeded().out())
                .containsPattern("proof.action_log .* 2,497 rows +0 rows +3, .* validated");

        app.account("partial", "BY PASSWORD", "SELECT ON proof.edge_values", "SELECT (id) ON proof.action_log");
        Client partial = app.gatewayAs("partial", "");
        assertThat(partial.value("SELECT COLDGATE_VALIDATE('proof.edge_values')"))
                .isEqualTo("0");
        for (String call : List.of(
                "COLDGATE_VALIDATE('proof.action_log')",
                "COLDGATE_CHECKSUM('proof.action_log')",
                "* FROM COLDGATE_DIFF('proof.action_log')")) {
            assertThat(partial.ask("SELECT " + call).error()).as(call).isIn(1142, 1143);
        }
        assertThat(partial.rows("SELECT DISTINCT table_name FROM coldgate.files"))
                .containsExactly(List.of("edge_values"));
        assertThat(client.ask("SELECT COLDGATE_VALIDATE('proof.bases')").message())
                .contains("has not been copied");
    }
}
