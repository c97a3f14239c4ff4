package io.coldgate.gateway.e2e.security;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.gateway.demo.LocalServer;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Dumps;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Servers;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** An account that can write one schema's catalog gets nothing of another's, and none of its SQL is run. */
class ForgedCatalogTest {
    private static final String TABLES =
            "tables: {own.t: {archive_when: id < 3, tenant: who}, far.t: {archive_when: id < 3}}\ncompact: {grace: 0s}";
    private static Installation app;
    private static Client owner;
    private static Client admin;
    private static Client gateway;
    private static String backup;
    private static Map<Path, ByteBuffer> ownObjects;
    private static Map<Path, ByteBuffer> farObjects;

    @BeforeAll
    static void install() {
        app = new Installation("own", "far").source("""
CREATE TABLE t (id INT PRIMARY KEY, who VARCHAR(20));
CREATE TABLE far.t LIKE t;
INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c');
INSERT INTO far.t VALUES (1, 'secret'), (2, 'secret'), (3, 'secret');
CREATE TABLE far.calls (who VARCHAR(200)) ENGINE = MyISAM;
DELIMITER //
CREATE FUNCTION canary() RETURNS INT SQL SECURITY INVOKER MODIFIES SQL DATA BEGIN INSERT INTO far.calls VALUES (USER()); RETURN 0; END//
DELIMITER ;
GRANT EXECUTE ON own.* TO coldgate@'127.0.0.1';
""").configure(TABLES).purge();
        app.account("keeper", "BY PASSWORD", "ALL ON own.*");
        owner = app.keep(
                new Client(Servers.main().admin().port(), "own", "keeper", "keeper", "allowMultiQueries=true"));
        admin = app.direct();
        gateway = app.gatewayAs("keeper", Client.TEXT);
        backup = Dumps.of(Servers.main(), "own", "--add-drop-table");
        ownObjects = objects("own");
        farObjects = objects("far");
    }

    @AfterAll
    static void close() {
        app.close();
    }

    private static Map<Path, ByteBuffer> objects(String schema) {
        Map<Path, ByteBuffer> objects = new HashMap<>();
        try (Stream<Path> all = Files.walk(app.file().resolveSibling("archive/main/" + schema))) {
            for (Path file : all.filter(path -> path.toString().matches(".*(\\.parquet|manifest\\.json)"))
                    .toList()) {
                objects.put(file, ByteBuffer.wrap(Files.readAllBytes(file)));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return objects;
    }

    @AfterEach
    void restore() throws IOException {
        app.source("TRUNCATE far.calls;\n" + backup);
        LocalServer.deleteTree(app.file().resolveSibling("archive/main/own"));
        for (Map.Entry<Path, ByteBuffer> object : ownObjects.entrySet()) {
            Files.createDirectories(object.getKey().getParent());
            Files.write(object.getKey(), object.getValue().array());
        }
    }

    @Test
    void theCanaryShowsACallByTheServiceAccount() {
        app.keep(new Client(Servers.main().admin().port(), "own", "coldgate", Servers.SERVICE_PASSWORD, ""))
                .run("SELECT 1 FROM t WHERE id > {x canary()=1}");
        assertThat(admin.value("SELECT who FROM far.calls")).startsWith("coldgate");
    }

    /** FOLDER and FILE stand for the other schema's, whose entry the table has been given but for its name. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "UPDATE _coldgate_tables SET folder = '../far/FOLDER'; UPDATE _coldgate_files SET name = 'FILE', ENTRY",
                "UPDATE _coldgate_tables SET folder = '../far/FOLDER', dropped_at = '2000-01-01'",
                "UPDATE _coldgate_tables SET folder = '../far/FOLDER'; DELETE FROM _coldgate_guard",
                "UPDATE _coldgate_files SET name = '../../far/FOLDER/FILE', ENTRY",
                "UPDATE _coldgate_files SET name = '../../far/FOLDER/FILE', state = 'RETIRED', retired = 1",
                "UPDATE _coldgate_tables SET name = 't` WHERE canary() UNION SELECT * FROM far.`t'",
                "UPDATE _coldgate_columns SET name = 'who`, canary(), `who' WHERE name = 'who'",
                "UPDATE _coldgate_columns SET type = 'enum(''a'') DEFAULT (canary())' WHERE name = 'who'",
                "UPDATE _coldgate_columns SET collation_name = 'utf8mb4 x''61'' OR canary() -- _bin' WHERE name = 'who'",
                "UPDATE _coldgate_jobs SET state = 'COPYING', archive_when = 'canary()'",
                "UPDATE _coldgate_jobs SET state = 'COPYING', covered_key = '[{\"x canary()\":1}]', checkpoint_key = covered_key",
                "UPDATE _coldgate_files SET after_key = '[{\"x canary()\":1}]'",
                "INSERT INTO _coldgate_holds SELECT table_id, 2, 'x', 'a'' OR canary() OR ''' FROM _coldgate_tables",
                "UPDATE _coldgate_tables SET intent_id = 1, intent = '{\"id\":1,\"kind\":\"TRUNCATE\",\"name\":\"t\",\"columns\":[],\"counter\":0,\"hadRows\":true}';"
                        + " DROP TABLE t; CREATE SQL SECURITY INVOKER VIEW t AS SELECT canary() AS id FROM _coldgate_columns WHERE canary()",
                "RENAME TABLE _coldgate_guard TO guard; CREATE SQL SECURITY INVOKER VIEW _coldgate_guard AS SELECT * FROM guard WHERE NOT canary()"
            })
    void aForgedEntry(String forgery) {
        List<String> far = admin.rows(
                        "SELECT folder, f.name, CONCAT('byte_count = ', byte_count, ', hash_sum = ', hash_sum, ', content_hash = ', content_hash, ', index_offset = ', index_offset,"
                                + " ', index_length = ', index_length, ', index_checksum = ', index_checksum) FROM far._coldgate_tables JOIN far._coldgate_files f USING (table_id)")
                .get(0);
        owner.run("UPDATE _coldgate_guard SET layout_version = layout_version + 1 + FLOOR(RAND() * 1000000); "
                + forgery.replace("FOLDER", far.get(0))
                        .replace("FILE", far.get(1))
                        .replace("ENTRY", far.get(2)));
        try {
            // The status tables have the gateway read the catalog again.
            List<Object> seen = new ArrayList<>(List.of(gateway.ask("SELECT * FROM coldgate.tables")));
            for (String sql :
                    List.of("SELECT * FROM t", "SELECT CONCAT(who) FROM t", "SELECT * FROM COLDGATE_DIFF('own.t')")) {
                seen.add(gateway.ask(sql));
            }
            for (String command : List.of(
                    "validate own.t",
                    "archive own.t",
                    "erase own.t --where who='none' --yes",
                    "restore own.t --tenant a",
                    "release own.t --tenant b",
                    "compact own.t",
                    "rebuild own.t")) {
                seen.add(app.coldgate(command.split(" ", -1)));
            }
            assertThat(seen.toString()).doesNotContain("secret");
            assertThat(admin.rows("SELECT * FROM far.calls WHERE who LIKE 'coldgate%'"))
                    .isEmpty();
            assertThat(objects("far")).isEqualTo(farObjects);
            assertThat(app.gateway().value("SELECT COUNT(*) FROM far.t")).isEqualTo("3");
        } finally {
            admin.rows("SHOW FULL TABLES WHERE Table_type = 'VIEW'")
                    .forEach(view -> admin.run("DROP VIEW " + view.get(0)));
        }
    }
}
