package io.coldgate.gateway.e2e.clients;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.coldgate.gateway.config.Configuration;
import io.coldgate.gateway.demo.LocalServer;
import io.coldgate.gateway.server.GatewayService;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Program;
import io.coldgate.gateway.testing.Servers;
import io.coldgate.plan.model.Optimisation;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.Base64;
import java.util.EnumSet;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Logins with and without TLS on each leg, against a server that offers it. */
@Tag("mysql")
class LoginTest {
    private static final String PLUGIN = Servers.isMySql() ? "WITH caching_sha2_password BY PASSWORD" : "BY PASSWORD";

    private static Path keys;
    private static LocalServer server;
    private static Installation app;

    @BeforeAll
    static void start() throws Exception {
        keys = Servers.temporaryFolder();
        for (String name : List.of("server", "other")) {
            Path store = keys.resolve(name + ".p12");
            Program.run(new ProcessBuilder(
                            Program.JAVA.replaceFirst("java$", "keytool"),
                            "-genkeypair",
                            "-alias",
                            "key",
                            "-keyalg",
                            "RSA",
                            "-dname",
                            "CN=" + name,
                            "-ext",
                            "san=ip:127.0.0.1",
                            "-keystore",
                            store.toString(),
                            "-storepass",
                            "secret"))
                    .succeeded();
            java.security.KeyStore pair = java.security.KeyStore.getInstance(store.toFile(), "secret".toCharArray());
            writePem(name + ".pem", "CERTIFICATE", pair.getCertificate("key").getEncoded());
            writePem(
                    name + ".key",
                    "PRIVATE KEY",
                    pair.getKey("key", "secret".toCharArray()).getEncoded());
        }
        server = Servers.withServiceAccount(
                Servers.start("--ssl-cert=" + keys.resolve("server.pem"), "--ssl-key=" + keys.resolve("server.key")));
        app = new Installation(server, "secure")
                .source("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1), (2);")
                .configure("tables: {secure.t: {archive_when: id = 1}}")
                .purge();
        app.account("usual", PLUGIN, "SELECT ON secure.*");
        app.account("second", PLUGIN, "USAGE ON *.*", "INSERT ON secure.*");
        app.account(
                "older",
                Servers.isMySql() ? "WITH mysql_native_password BY PASSWORD" : "BY PASSWORD",
                "SELECT ON secure.*");
        app.account("strict", PLUGIN + " REQUIRE SSL", "SELECT ON secure.*");
    }

    private static void writePem(String file, String label, byte[] content) throws IOException {
        Files.writeString(
                keys.resolve(file),
                "-----BEGIN %1$s-----\n%2$s\n-----END %1$s-----\n"
                        .formatted(
                                label,
                                Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(content)));
    }

    @AfterAll
    static void close() {
        app.close();
        server.close();
    }

    private static int gateway(String shardSettings, String rest) {
        return app.configure(shardSettings, rest).serve(store -> store, EnumSet.allOf(Optimisation.class));
    }

    private static Client login(int port, String user, String options) {
        return app.keep(new Client(port, "secure", user, user, options + "&allowPublicKeyRetrieval=true"));
    }

    @ParameterizedTest
    @CsvSource({
        "DISABLED, preferred, false",
        "REQUIRED, preferred, true",
        "DISABLED, required, true",
        "REQUIRED, disabled, false"
    })
    void eachMixOfLegsLogsInWithAColdAndAWarmCache(String clientMode, String shardMode, boolean serverLegHasTls)
            throws SQLException {
        int port = gateway("tls: " + shardMode, "");
        app.direct().run("FLUSH PRIVILEGES");
        for (String user : List.of("usual", "usual", "older")) {
            Client client = login(port, user, "sslMode=" + clientMode);
            assertThat(client.rows("SHOW SESSION STATUS LIKE 'Ssl_cipher'")
                            .get(0)
                            .get(1)
                            .isEmpty())
                    .isNotEqualTo(serverLegHasTls);
            for (int size : new int[] {16_340, 16_384, 1 << 20}) {
                assertThat(client.value("SELECT SUM(id) FROM t /* " + "x".repeat(size) + " */"))
                        .isEqualTo("3");
            }
        }
        assertThatThrownBy(() -> new Client(
                        port, "secure", "usual", "wrong", "allowPublicKeyRetrieval=true&sslMode=" + clientMode))
                .hasMessageContaining("Access denied for user 'usual'");

        Client changing = login(port, "usual", "sslMode=" + clientMode);
        changing.jdbc().unwrap(com.mysql.cj.jdbc.JdbcConnection.class).changeUser("second", "second");
        assertThat(changing.value("SELECT CURRENT_USER()")).startsWith("second@");
        assertThat(changing.ask("SELECT * FROM t").error()).isEqualTo(1142);
    }

    @Test
    void anAccountThatNeedsTlsNeedsItToTheGatewayToo() {
        for (String shardMode : List.of("preferred", "required")) {
            int port = gateway("tls: " + shardMode, "");
            assertThat(login(port, "strict", "sslMode=REQUIRED").value("SELECT SUM(id) FROM t"))
                    .isEqualTo("3");
            assertThatThrownBy(() -> login(port, "strict", "sslMode=DISABLED"))
                    .hasMessageContaining(
                            shardMode.equals("required") ? "connect to the gateway with TLS" : "Access denied");
        }
    }

    @Test
    void anAccountBoundToTheServersOwnAddressCannotLogInFromAnother() {
        int port = gateway("", "");
        assertThatThrownBy(() -> login(port, "usual", "localSocketAddress=127.0.0.2"))
                .hasMessageContaining("may log in from the server's own machine only");
        app.source("CREATE USER anywhere@'%' IDENTIFIED BY 'anywhere'; GRANT SELECT ON secure.* TO anywhere@'%';");
        assertThat(login(port, "anywhere", "localSocketAddress=127.0.0.2").value("SELECT SUM(id) FROM t"))
                .isEqualTo("3");
    }

    @Test
    void certificatesAreVerifiedOnBothLegs() {
        int port = gateway(
                "tls_ca: " + keys.resolve("server.pem"),
                "tls: {certificate: %s, key: %s}".formatted(keys.resolve("other.pem"), keys.resolve("other.key")));

        assertThat(login(port, "usual", trusting("other")).value("SELECT SUM(id) FROM t"))
                .isEqualTo("3");
        assertThatThrownBy(() -> login(port, "usual", trusting("server")))
                .hasMessageContaining("Communications link failure");
        assertThatThrownBy(() -> gateway("tls_ca: " + keys.resolve("other.pem"), ""))
                .hasMessageContaining("cannot reach MySQL");
    }

    private static String trusting(String name) {
        return "sslMode=VERIFY_IDENTITY&trustCertificateKeyStoreType=PKCS12&trustCertificateKeyStorePassword=secret&trustCertificateKeyStoreUrl="
                + keys.resolve(name + ".p12").toUri();
    }

    @Test
    void aReloadTakesARenewedCertificateAndKeepsTheSessions() throws IOException {
        Path certificate = Files.copy(keys.resolve("other.pem"), keys.resolve("own.pem"));
        Path key = Files.copy(keys.resolve("other.key"), keys.resolve("own.key"));
        Configuration configuration = app.configure("tls: {certificate: %s, key: %s}".formatted(certificate, key))
                .configuration();
        GatewayService service = app.keep(new GatewayService(
                configuration, app.keep(configuration.openStore()), EnumSet.allOf(Optimisation.class)));
        int port = service.address("main").getPort();
        Client earlier = login(port, "usual", trusting("other"));

        Files.write(certificate, Files.readAllBytes(keys.resolve("server.pem")));
        Files.write(key, Files.readAllBytes(keys.resolve("server.key")));
        assertThat(service.reload(app::configuration)).isTrue();
        assertThat(login(port, "usual", trusting("server")).value("SELECT SUM(id) FROM t"))
                .isEqualTo("3");
        assertThat(earlier.value("SELECT SUM(id) FROM t")).isEqualTo("3");
    }

    @Test
    void aClientThatSendsNonsenseGetsAnErrorAndOthersCarryOn() throws IOException {
        int port = gateway("", "");
        for (byte[] nonsense : List.of(new byte[] {2, 0, 0, 1, 7, 7}, "GET / HTTP/1.1\r\n\r\n".getBytes(US_ASCII))) {
            try (Socket socket = new Socket("127.0.0.1", port)) {
                socket.getOutputStream().write(nonsense);
                assertThat(new String(socket.getInputStream().readAllBytes(), ISO_8859_1))
                        .containsAnyOf("Bad handshake", "a packet is larger than");
            }
        }
        assertThat(login(port, "usual", "").value("SELECT SUM(id) FROM t")).isEqualTo("3");
    }
}
