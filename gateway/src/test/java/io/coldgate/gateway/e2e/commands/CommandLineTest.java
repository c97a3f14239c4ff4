package io.coldgate.gateway.e2e.commands;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.gateway.demo.LocalServer;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Program;
import io.coldgate.gateway.testing.Servers;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each mistake gives one line that names the cause and the fix, with the right exit status, and loses nothing. */
class CommandLineTest {
    private static final String TABLES = "tables: {mistakes.t: {archive_when: id > 0}}";

    private Installation app;

    @BeforeEach
    void install() {
        app = new Installation("mistakes")
                .source("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1), (2);")
                .configure(TABLES);
    }

    @AfterEach
    void close() {
        app.close();
    }

    private void edit(String pattern, String replacement) throws IOException {
        Files.writeString(app.file(), Files.readString(app.file()).replaceFirst(pattern, replacement));
    }

    private void assertOneLine(Program run, int status, String... words) {
        assertThat(run.err())
                .hasLineCount(1)
                .startsWith("coldgate: ")
                .contains(words)
                .doesNotContain(Servers.SERVICE_PASSWORD);
        assertThat(run.status()).isEqualTo(status);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            port: \\d+         | port: CLOSED             | 1 | cannot reach MySQL at 127.0.0.1   | shards.main
            password: [^}]*    | password: wrong          | 1 | refused the login                 | check user and password
            mistakes.t         | mistakes.nothing         | 2 | there is no table mistakes.nothing | correct its name
            id > 0             | idd > 0                  | 2 | idd                               | archive_when
            id > 0             | id > 0) OR (id < 0       | 2 | MySQL rejects the archive_when    | after WHERE
            id > 0             | id > 0, tenant: nobody   | 2 | has no column nobody              | the columns are id
            archive_when       | archive_if               | 2 | archive_if: is not a setting      | archive_when
            ./archive          | ./coldgate.yaml/archive  | 2 | is not a folder                   | `archive` setting
            """)
    void aWrongSetting(String pattern, String replacement, int status, String cause, String fix) throws IOException {
        edit(pattern, replacement.replace("CLOSED", Integer.toString(LocalServer.freePort())));
        for (String[] command : List.of(new String[] {"check"}, new String[] {"archive", "--purge"})) {
            assertOneLine(app.coldgate(command), status, cause, fix);
        }
        assertThat(app.direct().value("SELECT COUNT(*) FROM t")).isEqualTo("2");
    }

    @Test
    void aMissingBucketOrAnUnreachableStoreInAProcessOfItsOwn() throws IOException {
        edit("archive: .*", Servers.s3().configuration("no-such-bucket", "p"));
        Supplier<Program> archive = () -> Program.run(Program.coldgateProcess(
                "512m", "archive", "--purge", "-c", app.file().toString()));
        assertOneLine(archive.get(), 2, "the bucket no-such-bucket does not exist", "create it");
        edit("http://127.0.0.1:\\d+", "http://127.0.0.1:" + LocalServer.freePort());
        assertOneLine(archive.get(), 1, "cannot list s3://no-such-bucket/p/", "s3.endpoint");
        assertThat(app.direct().value("SELECT COUNT(*) FROM t")).isEqualTo("2");
    }

    @Test
    void wrongUsageAndABusyPort() throws IOException {
        assertThat(app.coldgate("archive", "--purje").status()).isEqualTo(2);
        assertOneLine(app.coldgate("archive", "other"), 2, "other is not under `tables`");
        assertOneLine(app.coldgate("validate"), 1, "run `coldgate archive` first");
        assertOneLine(
                Program.coldgate(new StringWriter(), "status", "-c", "absent.yaml"),
                2,
                "there is no configuration file absent.yaml");
        edit("127.0.0.1:0", "127.0.0.1:" + app.gatewayPort());
        assertOneLine(app.coldgate("serve"), 2, "cannot listen on 127.0.0.1", "change `listen`");
    }

    @Test
    void anotherStoreAnotherOwnerOrARestoredCatalogRunsNoJob() throws IOException {
        app.purge();
        edit("./archive", "./elsewhere");
        for (String command : List.of("check", "archive", "validate")) {
            assertOneLine(app.coldgate(command), 2, "the archive of mistakes.t is not at", "put back");
        }
        app.configure(TABLES);

        Path manifest = app.parquetFiles().get(0).resolveSibling("manifest.json");
        String ours = Files.readString(manifest);
        Files.writeString(manifest, ours.replaceFirst("127.0.0.1:\\d+", "production:3306"));
        assertOneLine(app.coldgate("archive"), 1, "belongs to the database at production:3306", "coldgate adopt");
        assertThat(app.gateway().value("SELECT SUM(id) FROM t")).isEqualTo("3");
        Files.writeString(manifest, ours.replaceFirst("\"purgedTo\":\\d+", "\"purgedTo\":99999999999"));
        assertOneLine(app.coldgate("archive"), 1, "is ahead of this database", "coldgate adopt");
        app.coldgate("adopt", "--restored").succeeded();
        app.coldgate("archive").succeeded();
    }
}
