package io.coldgate.gateway.e2e.archive;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.gateway.demo.LocalServer;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Servers;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** What a consumer of a row binlog sees of Coldgate's moves, and what a restart of the server keeps. */
class BinlogTest {
    private static final Pattern TABLE_ID = Pattern.compile("table_id: (\\d+)(?: \\(logged\\.(\\w+)\\))?");

    @Test
    void movesCanBeToldFromClientsWritesAndARestartKeepsTheCounterAboveTheArchive() {
        try (LocalServer server = Servers.withServiceAccount(
                        Servers.start("--log-bin=log", "--binlog-format=ROW", "--server-id=1"));
                Installation app = new Installation(server, "logged")) {
            app.source(
                            "CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, v INT); INSERT INTO t (v) VALUES (1), (2), (3);")
                    .configure("tables: {logged.t: {archive_when: id > 0}}")
                    .purge();
            List<List<String>> purge = transactions(app.direct(), "log.000001");
            assertThat(purge).hasSize(2);
            assertThat(purge.get(0)).containsExactly("Write t");
            assertThat(purge.get(1)).startsWith("Update _coldgate_guard").contains("Delete t");
            assertThat(app.direct().value("SELECT COUNT(*) FROM t")).isEqualTo("0");

            server.restart();
            Client direct = app.direct();
            direct.run("INSERT INTO t (v) VALUES (4)");
            assertThat(direct.value("SELECT LAST_INSERT_ID()")).isEqualTo("4");

            app.coldgate("restore", "t", "--where", "id = 1").succeeded();
            app.gateway().run("UPDATE t SET v = v + 10 WHERE id = 2");
            List<List<String>> later = transactions(direct, "log.000002");
            assertThat(later).hasSize(3);
            assertThat(later.get(1)).startsWith("Update _coldgate_guard").contains("Write t");
            assertThat(later.get(2))
                    .containsSubsequence("Write _coldgate_tombstones", "Write t", "Update t")
                    .doesNotContain("Update _coldgate_guard");
        }
    }

    /** The row events of each transaction that changes the table, as a verb and a table's name. */
    private static List<List<String>> transactions(Client server, String file) {
        List<List<String>> all = new ArrayList<>();
        List<String> events = new ArrayList<>();
        Map<String, String> tables = new HashMap<>();
        for (List<String> event : server.rows("SHOW BINLOG EVENTS IN '" + file + "'")) {
            String type = event.get(2);
            Matcher table = TABLE_ID.matcher(event.get(5));
            if (type.equals("Table_map") && table.find()) {
                tables.put(table.group(1), table.group(2));
            } else if (type.matches("(Write|Update|Delete)_rows.*") && table.find()) {
                events.add(type.substring(0, type.indexOf('_')) + " " + tables.get(table.group(1)));
            } else if (type.equals("Xid")) {
                if (events.stream().anyMatch(change -> change.endsWith(" t"))) {
                    all.add(List.copyOf(events));
                }
                events.clear();
            }
        }
        return all;
    }
}
