package io.coldgate.gateway.e2e.security;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.GatewayProcess;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Servers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class PasswordRotationTest {
    @Test
    void sighupTakesTheNewPasswordFromItsFile() throws IOException {
        try (Installation app = new Installation("rotated")) {
            app.source("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1), (2), (3);")
                    .configure("monitor: off\ntables: {rotated.t: {archive_when: id < 3}}")
                    .purge();
            app.account(
                    "rotating", "BY PASSWORD", "SELECT, SHOW VIEW, TRIGGER, EVENT, PROCESS ON *.*", "ALL ON rotated.*");
            Path secret = Files.writeString(app.file().resolveSibling("secret"), "rotating\n");
            Files.writeString(
                    app.file(),
                    Files.readString(app.file())
                            .replace(
                                    "user: coldgate, password: " + Servers.SERVICE_PASSWORD,
                                    "user: rotating, password_file: secret"));
            GatewayProcess gateway = app.keep(new GatewayProcess(app.file(), "256m"));
            Client client = app.gateway(gateway.port(), Client.TEXT);
            Client direct = app.direct();
            assertThat(client.value("SELECT COUNT(*) FROM t")).isEqualTo("3");

            direct.run("ALTER USER rotating@'127.0.0.1' IDENTIFIED BY 'the new one'");
            Servers.await("the old password's refusal", () -> {
                direct.rows("SELECT id FROM information_schema.PROCESSLIST WHERE user = 'rotating'")
                        .forEach(row -> direct.ask("KILL " + row.get(0)));
                return client.ask("SELECT COUNT(*) FROM t").refused();
            });
            Files.writeString(secret, "the new one\n");

            assertThat(gateway.reload()).contains("was reloaded");
            Servers.await(
                    "the archive",
                    () -> client.ask("SELECT COUNT(*) FROM t").rows().equals(List.of(List.of("3"))));
            assertThat(gateway.log()).doesNotContain("the new one");
        }
    }
}
