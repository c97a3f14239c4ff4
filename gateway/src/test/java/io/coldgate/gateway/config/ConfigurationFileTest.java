package io.coldgate.gateway.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.coldgate.core.error.ConfigurationException;
import io.coldgate.core.mysql.ServerSettings;
import io.coldgate.gateway.testing.Servers;
import io.coldgate.jobs.coordination.ScheduleLock;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ConfigurationFileTest {
    private static final String CLEAN = """
            archive: ./archive
            shards:
              main: {host: db.internal, user: coldgate, password: "${SECRET}"}
            tables:
              app.action_log:
                archive_when: created_at < NOW() - INTERVAL 90 DAY   # a comment
                lookup: [request_id]
            """;

    @TempDir
    Path folder;

    private Configuration read(String text) throws IOException {
        return ConfigurationFile.read(
                Files.writeString(folder.resolve("coldgate.yaml"), text), Map.of("SECRET", "p$w\\d"));
    }

    @Test
    void theDefaultsAreLoopbackAndAFolderBesideTheFile() throws IOException {
        Configuration configuration = read(CLEAN);
        assertThat(configuration.shards().get(0).listen()).isEqualTo(new InetSocketAddress("127.0.0.1", 3307));
        assertThat(configuration.shards().get(0).server())
                .usingRecursiveComparison()
                .isEqualTo(new ServerSettings("shards.main", "db.internal", 3306, "coldgate", "p$w\\d"));
        assertThat(configuration.store().get().locate("k"))
                .isEqualTo(folder.resolve("archive/k").toString());
        assertThat(configuration.tables().get(0).archiveWhen()).isEqualTo("created_at < NOW() - INTERVAL 90 DAY");
        assertThat(configuration.schedule()).isNull();
        assertThat(configuration.tables().get(0).expireWhen()).isNull();
        assertThat(configuration.grace()).isGreaterThan(Duration.ofDays(35));
        assertThat(configuration.toString()).doesNotContain("p$w");
    }

    @Test
    void aFileAsPeopleSaveItReadsTheSame() throws IOException {
        for (String variant : List.of(
                "\uFEFF" + CLEAN,
                CLEAN.replace("\n", "\r\n"),
                "---\n" + CLEAN + "\n\n",
                CLEAN.replace("[request_id]", "request_id"),
                CLEAN.replace("DAY ", "DAY; "),
                CLEAN.replace("app.action_log", "'`app`.`action_log`'"))) {
            assertThat(read(variant).tables()).as(variant).isEqualTo(read(CLEAN).tables());
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"007", "1e3", "no", "0x1F", "1_000", "1.10"})
    void aPasswordStaysAsItWasTyped(String password) throws IOException {
        assertThat(read(CLEAN.replace("\"${SECRET}\"", password))
                        .shards()
                        .get(0)
                        .server()
                        .password())
                .isEqualTo(password);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            SECRET         | UNSET                    | :3: shards.main.password: the environment variable UNSET is not set
            lookup         | lookups                  | :7: tables.app.action_log.lookups: is not a setting
            lookup         | archive_when             | :7: tables.app.action_log.archive_when: is set twice
            lookup         | expire_when              | expire_when: expected one value
            password:      | password:hunter2, x:     | shards.main.password:...: is not a setting
            password:      | password: hun,ter2, x:   | shards.main....: is not a setting
            app.action_log | action_log               | write the name with its schema
            created_at     | !deleted AND created_at  | starts with ! or *
            created_at     | `created_at`             | put quotes around
            db.internal    | "db.internal:3306"       | give the port in `port`
            ./archive      | s3a://bucket             | neither a folder here nor s3://
            ./archive      | ~~                       | archive: is missing
            user:          | port: 99999, user:       | not a whole number from 1 to 65535
            """)
    void aMistakeNamesItsLineAndItsFix(String from, String to, String message) {
        assertThatThrownBy(() -> read(CLEAN.replace(from, to)))
                .isInstanceOf(ConfigurationException.class)
                .hasMessageContaining(message)
                .message()
                .hasLineCount(1);
    }

    @Test
    void eachShardAndReaderHasItsOwnAddressAndOperators() throws IOException {
        String shards = """
                archive: ./archive
                operators: [dba, "'ops'@'10.0.%'", Report@DB.internal]
                shards:
                  a: {host: one, user: coldgate, replicas: [{host: r1}, {host: r2, listen: 3407}]}
                  b: {host: two, user: coldgate, listen: 3308, operators: []}
                """;
        List<Configuration.ShardSettings> read = read(shards).shards();
        assertThat(read.get(0).operators()).containsExactlyInAnyOrder("dba@%", "ops@10.0.%", "Report@db.internal");
        assertThat(read.get(1).operators()).isEmpty();
        assertThat(read.get(0).replicas()).hasSize(2);
        assertThat(read.get(0).readers())
                .containsExactly(new Configuration.Reader(
                        read.get(0).replicas().get(1), new InetSocketAddress("127.0.0.1", 3407)));

        assertThatThrownBy(() -> read(shards.replace("listen: 3308, ", "")))
                .hasMessageContaining(":5: shards.b: would listen where shards.a does");
        assertThatThrownBy(() -> read(shards.replace("3308", "3407")))
                .hasMessageContaining("where shards.a.replicas.2 does");
        assertThatThrownBy(() -> read(shards.replace("two", "ONE")))
                .hasMessageContaining("has the host and port of shard a");
    }

    @Test
    void theExampleForComposeIsValid() {
        Configuration compose = ConfigurationFile.read(
                Servers.HOME.resolve("docker/coldgate.yaml"), Map.of("COLDGATE_PASSWORD", "secret"));
        assertThat(compose.shards().get(0).server().address()).isEqualTo("mysql:3306");
    }

    @Test
    void lengthsOfTimeNeedTheirUnit() throws IOException {
        Configuration configuration = read(CLEAN + "compact: {grace: 90 d}\nschedule:\n  every: 30m\n  at: 02:10");
        assertThat(configuration.grace()).isEqualTo(Duration.ofDays(90));
        assertThat(configuration.schedule())
                .isEqualTo(new ScheduleLock.Schedule(Duration.ofMinutes(30), Duration.ofMinutes(130), false));
        for (String wrong : List.of("compact: {grace: 40}", "schedule: {every: 0h}", "schedule: {at: '24:00'}")) {
            assertThatThrownBy(() -> read(CLEAN + wrong))
                    .isInstanceOf(ConfigurationException.class)
                    .hasMessageContaining(":8: ");
        }
    }
}
