package io.coldgate.gateway.e2e.ddl;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.core.mysql.ServerSettings;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Pair;
import io.coldgate.gateway.testing.Prerequisites;
import io.coldgate.gateway.testing.Program;
import io.coldgate.gateway.testing.Servers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Percona's pt-online-schema-change, which must be run directly on the server and followed by {@code adopt}. */
class OnlineSchemaChangeTest {
    private static final Path TOOL = Path.of("/usr/bin/pt-online-schema-change");

    private static Program alter(int port, String... options) {
        ServerSettings admin = Servers.main().admin();
        return Program.run(new ProcessBuilder(Stream.concat(
                        Stream.of(
                                TOOL.toString(),
                                "--no-version-check",
                                "--recursion-method=none",
                                "--execute",
                                "--alter=MODIFY n BIGINT, ADD flag INT NOT NULL DEFAULT 7",
                                "h=127.0.0.1,P=%d,u=%s,p=%s,D=percona,t=log"
                                        .formatted(port, admin.user(), admin.password())),
                        Stream.of(options))
                .toList()));
    }

    @Test
    void itIsTurnedAwayByTheGatewayAndWorksDirectly() throws IOException {
        Prerequisites.require("percona-toolkit", Files.isExecutable(TOOL));
        try (Installation site = new Installation("percona")
                .load(
                        "CREATE TABLE log (id INT AUTO_INCREMENT PRIMARY KEY, n INT)"
                                + " WITH RECURSIVE s (id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM s WHERE id < 100) SELECT id, id AS n FROM s;")
                .configure("tables:\n  percona.log: {archive_when: id <= 90}\n")
                .purge()) {
            Pair pair = site.pair(Client.TEXT);
            Client direct = site.direct();
            Program refused = alter(site.gatewayPort());
            assertThat(refused.status()).isNotZero();
            assertThat(refused.out() + refused.err())
                    .contains(
                            "run pt-online-schema-change directly on the server",
                            "coldgate adopt percona.log --same-table");
            assertThat(direct.value("SELECT COUNT(*) FROM log")).isEqualTo("10");
            pair.assertSame("SELECT * FROM log");

            // The tool waits between its copy and its swap, so that only its triggers can carry these writes over.
            Path pause = site.file().resolveSibling("pause");
            Path plugin = Files.writeString(site.file().resolveSibling("plugin.pl"), """
                    package pt_online_schema_change_plugin;
                    sub new { bless {}, shift }
                    sub before_swap_tables { open my $file, '>', '%1$s'; close $file; select undef, undef, undef, 0.05 while -e '%1$s' }
                    1;
                    """.formatted(pause));
            CompletableFuture<Program> running =
                    Installation.background(() -> alter(Servers.main().admin().port(), "--plugin=" + plugin));
            try {
                Servers.await("the copy", () -> Files.exists(pause));
                pair.assertSame("""
                        UPDATE log SET n = -1 WHERE id IN (1, 95)
                        DELETE FROM log WHERE id IN (2, 96)
                        INSERT INTO log (n) VALUES (0)
                        SELECT * FROM log
                        """);
            } finally {
                Files.deleteIfExists(pause);
            }
            running.join().succeeded();
            pair.twin().run("ALTER TABLE log MODIFY n BIGINT, ADD flag INT NOT NULL DEFAULT 7");
            Servers.await(
                    "a refusal",
                    () -> pair.gateway().ask("SELECT * FROM log").message().contains("--same-table"));
            site.coldgate("adopt", "log", "--same-table").succeeded();
            Servers.await(
                    "the new table", () -> pair.difference("SELECT * FROM log").isEmpty());
            site.coldgate("validate", "log").succeeded();
        }
    }
}
