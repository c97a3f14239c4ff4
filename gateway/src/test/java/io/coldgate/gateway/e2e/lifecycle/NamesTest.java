package io.coldgate.gateway.e2e.lifecycle;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.mysql.Server;
import io.coldgate.core.table.TableName;
import io.coldgate.gateway.demo.LocalServer;
import io.coldgate.gateway.testing.BinlogServer;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Program;
import io.coldgate.gateway.testing.Servers;
import io.coldgate.jobs.coordination.TableLock;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The life cycle on a server that folds the case of names, and commands that do not find an archive. */
@Tag("mysql")
class NamesTest {
    private static final List<String> ALL =
            List.of("status", "restore", "expire", "compact", "release", "files", "erase --yes --where id=1");
    private static final String ROWS = """
            CREATE TABLE %1$s (id INT PRIMARY KEY, who INT NOT NULL);
            INSERT INTO %1$s WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100) SELECT i, i %% 5 FROM n;
            """;

    @Test
    void everyCommandActsOnTheArchiveHoweverItsNameIsSpelled() throws IOException {
        try (LocalServer server = Servers.withServiceAccount(Servers.start(
                        "--lower-case-table-names=1", "--log-bin=log", "--binlog-format=ROW", "--server-id=1"));
                Installation app = new Installation(server, "App")) {
            server.source("GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO coldgate@'127.0.0.1'");
            app.source(ROWS.formatted("ActionLog") + "CREATE PROCEDURE Report() SELECT COUNT(*) FROM ActionLog;");
            String tables = """
                    tables:
                      App.ActionLog: {archive_when: id <= 90, expire_when: id <= 10, tenant: who, file_rows: 30, acknowledge: [APP.report]}
                    """;
            app.configure(tables);
            assertThat(app.coldgate("check", "ACTIONLOG").succeeded().out()).contains("app.actionlog: ");
            assertThat(app.coldgate("archive", "--purge").succeeded().out()).contains("purged 90");
            app.configure(tables
                    + BinlogServer.views("App.PerWho", "who", "SELECT who, COUNT(*) AS n FROM ACTIONLOG GROUP BY who"));
            Client gateway = app.gateway();
            BinlogServer.awaitFresh(gateway);

            assertThat(app.coldgate("validate", "app.ACTIONLOG").succeeded().out())
                    .contains("clean, 90 stored rows");
            assertThat(app.coldgate("files", "APP.actionLog").succeeded().out()).contains("3 files");
            assertThat(app.coldgate("status").succeeded().out().toLowerCase(Locale.ROOT))
                    .containsOnlyOnce("actionlog");
            assertThat(app.coldgate("expire").succeeded().out()).contains("and 10 archived");
            assertThat(app.coldgate("erase", "App.ActionLog", "--tenant", "1", "--yes")
                            .succeeded()
                            .out())
                    .contains("erased 2 rows in MySQL and 16 archived");
            assertThat(gateway.value("SELECT COUNT(*) FROM ActionLog")).isEqualTo("72");
            assertThat(gateway.value("SELECT SUM(n) FROM PerWho")).isEqualTo("72");
            app.coldgate("reconcile", "app.perwho").succeeded();
            assertThat(app.coldgate("compact", "ActionLog").succeeded().out()).doesNotContain("nothing to compact");
            app.coldgate("reclaim", "App.ACTIONLOG").succeeded();

            Path file = Files.writeString(Servers.temporaryFolder().resolve("rows.csv"), "id,who\n1,7\n200,7\n");
            assertThat(app.coldgate("load", "APP.ActionLog", file.toString())
                            .succeeded()
                            .out())
                    .contains("1 hot + 1 archived");

            try (DbConnection other = app.keep(new Server(server.admin())).connect()) {
                TableLock.take(other, new TableName("app", "actionlog"));
                assertThat(app.coldgate("restore", "App.ActionLog").err()).contains("another job is working");
            }
            assertThat(app.coldgate("restore", "App.ActionLog").succeeded().out())
                    .contains("restored 65 rows");
            assertThat(app.direct().value("SELECT COUNT(*) FROM ActionLog")).isEqualTo("74");
            assertThat(app.coldgate("archive").succeeded().out()).contains("copied 0 rows");
            assertThat(app.coldgate("release", "ACTIONLOG").succeeded().out()).contains("released");

            app.configure(tables + "  app.actionlog: {archive_when: id < 5}\n");
            assertThat(app.coldgate("archive").err()).contains("are one table");
        }
    }

    @Test
    void noCommandSucceedsOnAnArchiveThatItDidNotFind() {
        try (Installation app = new Installation("unfound")) {
            String tables = "tables: {unfound.%s: {archive_when: id <= 90, expire_when: id <= 10}}";
            app.source(ROWS.formatted("t")).configure(tables.formatted("t")).purge();

            app.configure(tables.formatted("T"));
            assertAllFail(app, ALL, "T", "there is no table unfound.T");

            app.source("RENAME TABLE t TO u").configure(tables.formatted("u"));
            assertAllFail(app, ALL, "u", "--moved-to unfound.u");

            app.source("RENAME TABLE u TO t; DELETE FROM _coldgate_tables").configure(tables.formatted("t"));
            assertAllFail(app, List.of("restore", "compact", "release", "files"), "t", "coldgate rebuild");
        }
    }

    private static void assertAllFail(Installation app, List<String> commands, String table, String message) {
        for (String command : commands) {
            Program run = app.coldgate((command + " " + table).split(" "));
            assertThat(run.status()).as(command).isNotZero();
            assertThat(run.err()).as(command).contains(message);
        }
    }
}
