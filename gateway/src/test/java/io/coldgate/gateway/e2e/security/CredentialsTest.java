package io.coldgate.gateway.e2e.security;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.coldgate.core.error.ConfigurationException;
import io.coldgate.core.mysql.Server;
import io.coldgate.core.mysql.ServerSettings;
import io.coldgate.gateway.binlog.BinlogPosition;
import io.coldgate.gateway.binlog.BinlogReader;
import io.coldgate.gateway.config.Configuration;
import io.coldgate.gateway.config.ConfigurationFile;
import io.coldgate.gateway.testing.Servers;
import io.coldgate.gateway.testing.TokenServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** How Coldgate's own account logs in. */
class CredentialsTest {
    @TempDir
    Path folder;

    private Configuration read(String shard) throws IOException {
        return ConfigurationFile.read(
                Files.writeString(
                        folder.resolve("coldgate.yaml"),
                        "archive: ./archive\nshards: {main: {user: coldgate, " + shard + "}}"),
                Map.of());
    }

    private static Stream<ServerSettings> servers(Configuration configuration) {
        Configuration.ShardSettings shard = configuration.shards().get(0);
        return Stream.of(
                        Stream.of(shard.server()),
                        shard.replicas().stream(),
                        shard.readers().stream().map(Configuration.Reader::server))
                .flatMap(servers -> servers);
    }

    @ParameterizedTest
    @ValueSource(strings = {" a b ", " a b \n", " a b \r\n", "\uFEFF a b \n\n"})
    void aPasswordFileKeepsItsSpacesAndLosesItsLineBreak(String content) throws IOException {
        Files.writeString(folder.resolve("secret"), content);
        assertThat(servers(read("host: db, password_file: secret")).map(ServerSettings::password))
                .containsExactly(" a b ");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            password_file: absent                       | cannot read
            password_file: empty                        | is empty
            password: a, password_file: empty           | has password and password_file; keep one
            iam_region: true, tls: required             | is not an AWS region
            iam_region: eu-west-1                       | needs TLS
            iam_region: eu-west-1, tls: required, replicas: [{host: r, tls: disabled}] | replicas.1: IAM authentication needs TLS
            """)
    void aMistakeIsNamed(String settings, String message) throws IOException {
        Files.writeString(folder.resolve("empty"), "\n");
        assertThatThrownBy(() -> read("host: db, " + settings))
                .isInstanceOf(ConfigurationException.class)
                .hasMessageContaining(message);
    }

    @Test
    void eachReloadReachesTheServersThatAreInUse() throws IOException {
        String shard = "host: db, password: %s, replicas: [{host: r1, listen: 3407}, {host: r2, password: own-%1$s}]";
        Configuration first = read(shard.formatted("a"));
        Configuration running = first;
        for (String password : List.of("b", "c")) {
            Configuration fresh = read(shard.formatted(password));
            assertThat(running.fixed().changedIn(fresh.fixed())).isEmpty();
            running = running.reloadedFrom(fresh);
            assertThat(servers(first).map(ServerSettings::password))
                    .containsExactly(password, password, "own-" + password, password);
        }
    }

    @Test
    void aReplicaGetsATokenForItsOwnAddress() throws Exception {
        List<ServerSettings> servers = servers(
                        read(
                                "host: db.example.com, iam_region: eu-west-1, tls: required, replicas: [{host: r.example.com, port: 3316}]"))
                .toList();
        assertSigned(servers.get(0).password(), "db.example.com:3306");
        assertSigned(servers.get(1).password(), "r.example.com:3316");
    }

    @Test
    void aWorkerIsSentThePasswordOrSignsItsOwnTokens() throws Exception {
        ObjectMapper json = new ObjectMapper();
        String password = json.writeValueAsString(
                read("host: db, password: secret").shards().get(0).server());
        String iam = json.writeValueAsString(read("host: db, iam_region: eu-west-1, tls: required")
                .shards()
                .get(0)
                .server());

        assertThat(json.readValue(password, ServerSettings.class).password()).isEqualTo("secret");
        assertThat(iam).doesNotContain("X-Amz");
        assertSigned(json.readValue(iam, ServerSettings.class).password(), "db:3306");
    }

    @Test
    void theDriverAndTheBinlogReaderSendTheTokenAsRdsAsksForIt() throws Exception {
        try (TokenServer rds = new TokenServer()) {
            ServerSettings settings = read("host: 127.0.0.1, port: " + rds.port()
                            + ", iam_region: eu-west-1, tls: required")
                    .shards()
                    .get(0)
                    .server();
            assertThatThrownBy(() -> new Server(settings)).hasMessageContaining("refused the login");
            try (BinlogReader reader =
                    new BinlogReader(settings, new BinlogPosition(false, "log.000001", 4, null), null)) {
                reader.start();
                Servers.await("the binlog reader's login", () -> rds.tokens().size() == 2);
            }
            for (String token : rds.tokens()) {
                assertSigned(token, "127.0.0.1:" + rds.port());
            }
        }
    }

    /** Checks a token by Signature Version 4, with the tests' static credentials. */
    private static void assertSigned(String token, String address) throws GeneralSecurityException {
        assertThat(token).startsWith(address + "/?").contains("Action=connect", "DBUser=coldgate");
        // The SDK reads its clock twice, and rounds down.
        assertThat(token).containsPattern("X-Amz-Expires=(900|899)&");
        String query = Stream.of(token.substring(token.indexOf('?') + 1).split("&"))
                .filter(part -> !part.startsWith("X-Amz-Signature="))
                .sorted()
                .collect(Collectors.joining("&"));
        String time = token.replaceFirst(".*X-Amz-Date=(\\w+).*", "$1");
        List<String> scope = List.of(time.substring(0, 8), "eu-west-1", "rds-db", "aws4_request");
        String request = String.join("\n", "GET", "/", query, "host:" + address, "", "host", sha256(""));
        byte[] key = ("AWS4" + System.getenv("AWS_SECRET_ACCESS_KEY")).getBytes(UTF_8);
        for (String part : scope) {
            key = hmac(key, part);
        }
        byte[] signature =
                hmac(key, String.join("\n", "AWS4-HMAC-SHA256", time, String.join("/", scope), sha256(request)));
        assertThat(token).contains("X-Amz-Signature=" + HexFormat.of().formatHex(signature));
    }

    private static String sha256(String text) throws GeneralSecurityException {
        return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(text.getBytes(UTF_8)));
    }

    private static byte[] hmac(byte[] key, String text) throws GeneralSecurityException {
        Mac mac = Mac.getInstance("HmacSHA256");
        mac.init(new SecretKeySpec(key, "HmacSHA256"));
        return mac.doFinal(text.getBytes(UTF_8));
    }
}
