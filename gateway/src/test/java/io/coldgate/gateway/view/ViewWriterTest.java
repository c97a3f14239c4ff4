package io.coldgate.gateway.view;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.mysql.Server;
import io.coldgate.core.table.TableName;
import io.coldgate.execution.view.ViewConnection;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Servers;
import io.coldgate.plan.view.KeyScope;
import io.coldgate.plan.view.ViewPlan;
import io.coldgate.plan.view.ViewSettings;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Refreshes that overtake each other, one step at a time. */
class ViewWriterTest {
    @Test
    void anOlderRefreshOrTermReplacesNothingOfANewerOne() {
        ViewSettings view =
                new ViewSettings(new TableName("raced", "v"), "SELECT k, n FROM t", List.of("k"), Duration.ZERO);
        try (Installation app = new Installation("raced")) {
            app.source("CREATE TABLE t (k INT PRIMARY KEY, n INT); INSERT INTO t VALUES (1, 1), (2, 1), (3, 1)");
            Server server = app.keep(new Server(Servers.main().admin()));
            ViewConnections sweep = app.keep(
                    new ViewConnections(ViewConnections.direct(server, view), ViewConnections.direct(server, view)));
            ViewConnections stream = app.keep(
                    new ViewConnections(ViewConnections.direct(server, view), ViewConnections.direct(server, view)));
            DbConnection db = stream.direct();
            ViewPlan plan = new ViewPlan(new ViewConnection(db), server.version(), view, List.of());
            ViewStateStore stateStore = new ViewStateStore(view);
            stateStore.beginTerm(db);
            ViewTable table = new ViewTable(plan);
            ViewWriter writer = new ViewWriter(stateStore, table, view.name(), table.prepare(db, () -> {}));
            writer.publish(db);
            RecomputedRows slow = new RecomputedRows(sweep, plan);
            RecomputedRows quick = new RecomputedRows(stream, plan);
            KeyScope some = plan.watches()
                    .iterator()
                    .next()
                    .routes()
                    .get(0)
                    .scopes(List.of(List.of("1"), List.of("2"), List.of("4")))
                    .get(0);
            Client direct = app.direct();

            long older = writer.draw();
            slow.load(KeyScope.ALL);
            direct.run("UPDATE t SET n = 2 WHERE k = 1", "DELETE FROM t WHERE k = 2", "INSERT INTO t VALUES (4, 2)");
            writer.refresh(db, quick, some);
            writer.write(sweep.direct(), slow, KeyScope.ALL, older);

            assertThat(direct.rows("SELECT * FROM v ORDER BY k")).isEqualTo(direct.rows("SELECT * FROM t ORDER BY k"));

            direct.run("RENAME TABLE v TO aside", "CREATE TABLE v SELECT 9 AS k, 9 AS n");

            assertThatThrownBy(() -> writer.refresh(db, quick, KeyScope.ALL))
                    .hasMessageContaining("another table has taken the name");
            assertThat(direct.rows("SELECT * FROM v")).containsExactly(List.of("9", "9"));

            direct.run("DROP TABLE v", "RENAME TABLE aside TO v");
            new ViewStateStore(view).beginTerm(db);
            direct.run("DELETE FROM t");

            assertThatThrownBy(() -> writer.refresh(db, quick, KeyScope.ALL))
                    .hasMessageContaining("another gateway has taken over");
            assertThat(direct.value("SELECT COUNT(*) FROM v")).isEqualTo("3");
        }
    }
}
