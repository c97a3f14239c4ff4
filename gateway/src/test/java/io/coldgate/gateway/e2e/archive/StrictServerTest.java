package io.coldgate.gateway.e2e.archive;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.gateway.demo.LocalServer;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Servers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A server that demands a primary key of every table, and on MariaDB has snapshot isolation. */
class StrictServerTest {
    @Test
    void everyTableThatColdgateMakesHasAPrimaryKey() throws IOException {
        try (LocalServer server =
                        Servers.withServiceAccount(Servers.start("--log-bin", "--server-id=1", "--binlog-format=ROW"));
                Installation app = new Installation(server, "strict")) {
            app.source(
                            Servers.isMySql()
                                    ? "SET GLOBAL sql_require_primary_key = ON;"
                                    : "SET GLOBAL innodb_force_primary_key = ON, GLOBAL innodb_snapshot_isolation = ON;")
                    .source("""
                            GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO coldgate@'127.0.0.1';
                            CREATE TABLE t (id INT PRIMARY KEY, team INT, n INT DEFAULT (1 + 1), twice INT AS (n * 2));
                            INSERT INTO t (id, team) WITH RECURSIVE s (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s WHERE i < 100) SELECT i, i % 2 FROM s;
                            """)
                    .configure("""
                            tables:
                              strict.t: {archive_when: id <= 90 OR id > 1000}
                            views:
                              strict.teams: {query: 'SELECT team, COUNT(*) AS members FROM strict.t GROUP BY team', key: [team]}
                            """)
                    .purge();
            assertThat(app.direct()
                            .ask("CREATE TEMPORARY TABLE keyless (n INT) ENGINE = InnoDB")
                            .message())
                    .containsIgnoringCase("primary key");

            app.coldgate("restore", "t", "--where", "id <= 10").succeeded();
            app.coldgate("erase", "t", "--where", "id BETWEEN 11 AND 20", "--yes")
                    .succeeded();
            Path file = Files.writeString(Servers.temporaryFolder().resolve("rows.csv"), "id,team\n1001,1\n1002,1\n");
            app.coldgate("load", "t", file.toString(), "--set", "n=team + 1").succeeded();

            Client gateway = app.gateway();
            gateway.run("ALTER TABLE t ADD COLUMN extra DATE NOT NULL DEFAULT '2020-01-01'");
            assertThat(app.direct().value("SELECT COUNT(*) FROM t WHERE id <= 90"))
                    .isEqualTo("10");
            assertThat(gateway.value("SELECT COUNT(*) FROM t")).isEqualTo("92");
            Servers.await(
                    "the view",
                    () -> gateway.ask("SELECT * FROM teams ORDER BY team")
                            .rows()
                            .equals(List.of(List.of("0", "45"), List.of("1", "47"))));
            assertThat(gateway.value("SELECT COLDGATE_VALIDATE('strict.teams')"))
                    .isEqualTo("0");
        }
    }
}
