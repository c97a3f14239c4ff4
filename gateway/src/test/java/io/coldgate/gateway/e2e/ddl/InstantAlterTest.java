package io.coldgate.gateway.e2e.ddl;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.gateway.demo.LocalServer;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Pair;
import io.coldgate.gateway.testing.Servers;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A direct ALTER that keeps a table's ids is told from one that replaced a column, whatever the rows hold. */
class InstantAlterTest {
    private static final List<String> TABLES = List.of("added", "indexed", "commented", "counted");

    /** Only archived rows have a value in the last column. */
    private static Installation install(String schema) {
        return install(Servers.main(), schema);
    }

    private static Installation install(LocalServer server, String schema) {
        Installation site = new Installation(server, schema)
                .load(TABLES.stream().map("""
                        CREATE TABLE %1$s (id INT AUTO_INCREMENT PRIMARY KEY, done_at DATE);
                        INSERT INTO %1$s VALUES (1, '2020-01-01'), (2, '2020-01-02'), (3, NULL);
                        """::formatted).collect(joining())
                        + "CREATE TABLE other (id INT PRIMARY KEY, n INT);")
                .configure(TABLES.stream()
                        .map(table -> "  %s.%s: {archive_when: id <= 2}\n".formatted(schema, table))
                        .collect(joining("", "tables:\n", "")))
                .purge();
        // MariaDB keeps the time of an ALTER in seconds.
        Client direct = site.direct();
        String now = direct.value("SELECT NOW()");
        Servers.await("the next second", () -> !direct.value("SELECT NOW()").equals(now));
        return site;
    }

    @Test
    void harmlessChangesPassBesideThoseOfOtherTables() {
        try (Installation site = install("harmless")) {
            site.load("""
                    ALTER TABLE other ADD x INT, ADD y INT;
                    ALTER TABLE added ADD note INT;
                    ALTER TABLE indexed ADD INDEX (done_at);
                    ALTER TABLE commented COMMENT 'done';
                    ALTER TABLE counted AUTO_INCREMENT = 50;
                    """);
            Pair pair = site.pair(Client.TEXT);
            for (String table : TABLES) {
                pair.assertSame("SELECT * FROM " + table);
            }
        }
    }

    @Test
    void aRunningGatewayRulesOutWhatHappenedToOtherTablesEarlier() {
        try (Installation site = install("earlier")) {
            Pair pair = site.pair(Client.TEXT);
            Client direct = site.direct();
            site.load("ALTER TABLE other DROP n, ADD n INT;");
            String outdated = """
                    SELECT 1 FROM _coldgate_identities, information_schema.GLOBAL_STATUS
                    WHERE VARIABLE_NAME = 'INNODB_INSTANT_ALTER_COLUMN' AND VARIABLE_VALUE <> JSON_VALUE(content, '$.trace.counters.instantAlters') + 0""";
            Servers.await(
                    "the records",
                    () -> Servers.isMySql() || direct.rows(outdated).isEmpty());
            site.load("ALTER TABLE indexed ADD INDEX (done_at);");
            site.coldgate("validate", "indexed").succeeded();
            pair.assertSame("SELECT * FROM indexed");
        }
    }

    @Test
    void anotherTablesNewColumnsDoNotAccountForAReplacement() {
        try (Installation site = install("masked")) {
            site.load("ALTER TABLE other ADD x INT, ADD y INT; ALTER TABLE indexed DROP done_at, ADD done_at DATE;");
            assertThat(site.gateway().ask("SELECT * FROM indexed").message()).contains("may have been replaced");
        }
    }

    @Test
    void itsOwnNewColumnsDoNotAccountForAReplacement() {
        try (Installation site = install("widened")) {
            site.load("ALTER TABLE indexed DROP done_at, ADD done_at DATE; ALTER TABLE indexed ADD x INT, ADD y INT;");
            assertThat(site.gateway().ask("SELECT * FROM indexed").message()).contains("may have been replaced");
        }
    }

    @Test
    void aRestartAndAnotherChangeDoNotHideAReplacement() {
        try (LocalServer server = Servers.withServiceAccount(Servers.start());
                Installation site = install(server, "restarted")) {
            site.source("ALTER TABLE indexed DROP done_at, ADD done_at DATE;");
            Client direct = site.direct();
            Servers.await(
                    "a start time that differs",
                    () -> direct.rows("SHOW GLOBAL STATUS WHERE Variable_name = 'Uptime' AND Value < 3")
                            .isEmpty());
            server.stop();
            server.restart();
            site.source("ALTER TABLE indexed ADD INDEX (done_at);");
            assertThat(site.gateway().ask("SELECT * FROM indexed").message()).contains("may have been replaced");
        }
    }

    @Test
    void aReplacedColumnIsRefusedThoughItWasFilledAndIndexed() {
        try (Installation site = install("refilled")) {
            site.load("""
                    ALTER TABLE indexed DROP done_at;
                    ALTER TABLE indexed ADD done_at DATE;
                    UPDATE indexed SET done_at = '2021-01-01' WHERE id = 3;
                    ALTER TABLE indexed ADD INDEX (done_at);
                    """);
            Pair pair = site.pair(Client.TEXT);
            assertThat(pair.gateway().ask("SELECT * FROM indexed").message())
                    .containsSubsequence("may have been replaced", "--same-table", "--dropped");
            site.coldgate("adopt", "indexed", "--dropped", "done_at", "--value", "done_at=NULL")
                    .succeeded();
            Servers.await(
                    "the answer", () -> pair.difference("SELECT * FROM indexed").isEmpty());
        }
    }
}
