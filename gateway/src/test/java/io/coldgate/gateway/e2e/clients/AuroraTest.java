package io.coldgate.gateway.e2e.clients;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Statements that only RDS and Aurora understand, as far as another server can show what the gateway does with them. */
class AuroraTest {
    /** A syntax error, or on MySQL 8.4 that its own bulk load is not available. */
    private static final List<Integer> SERVERS_ERRORS = List.of(1064, 1290);

    private static Installation app;

    @BeforeAll
    static void install() {
        app = new Installation("aurora").source("""
                CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, v INT);
                INSERT INTO t (v) VALUES (1), (2), (3);
                CREATE TABLE mysql.rds_topology (id INT PRIMARY KEY, endpoint VARCHAR(99), port INT);
                INSERT INTO mysql.rds_topology VALUES (1, 'instance-1.example.com', 3306);
                """);
        app.keep(() -> app.source("DROP TABLE mysql.rds_topology;"));
        app.configure("tables: {aurora.t: {archive_when: id < 3}}").purge();
    }

    @AfterAll
    static void close() {
        app.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"DATA FROM S3", "DATA FROM S3 PREFIX", "DATA FROM S3 MANIFEST", "XML FROM S3 FILE"})
    void aLoadFromS3ReachesTheServerUnlessItCouldRepeatAKey(String source) {
        Client client = app.gateway();
        String load = "LOAD " + source + " 's3://bucket/key' INTO TABLE t ";

        assertThat(client.ask(load + "(v)").error()).isIn(SERVERS_ERRORS);
        assertThat(client.ask(load + "(id, v)").message()).contains("could repeat a key");
    }

    @Test
    void aDriverIsNotToldTheInstancesAddresses() {
        Client client = app.gateway();
        for (String columns : List.of("id, endpoint, port", "*", "endpoint AS host")) {
            assertThat(client.ask("SELECT " + columns + " FROM mysql.rds_topology")
                            .message())
                    .contains("wrapperDialect=mysql");
        }
        assertThat(client.value("SELECT port FROM mysql.rds_topology WHERE endpoint LIKE 'instance-1%'"))
                .isEqualTo("3306");
    }
}
