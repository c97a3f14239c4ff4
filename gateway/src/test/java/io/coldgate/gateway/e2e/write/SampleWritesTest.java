package io.coldgate.gateway.e2e.write;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Sakila;
import io.coldgate.gateway.testing.Servers;
import io.coldgate.gateway.testing.Writer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The sample writes and schema changes, one after another, against the twin. */
@Tag("mysql")
class SampleWritesTest {
    @ParameterizedTest
    @CsvSource({"REPEATABLE READ, 1", "READ COMMITTED, 1", "READ COMMITTED, 0"})
    void everyStatementGivesTheTwinsAnswer(String level, int autocommit) {
        try (Installation app = new Installation("app", "sakila").loadHistory(20_000)) {
            String script = Servers.resource("queries/writes.sql");
            String tables =
                    "tables:\n  app.action_log: {archive_when: created_at < '2025-07-01', tenant: base_id, file_rows: 6000}\n";
            if (Sakila.available()) {
                app.load(Sakila.script());
                tables +=
                        "  sakila.payment: {archive_when: payment_date < '2005-08-01', acknowledge: [sakila.rewards_report, sakila.get_customer_balance]}\n";
            } else {
                script = script.substring(0, script.indexOf("USE sakila"));
            }
            app.configure(tables).purge();

            new Writer(app.pair(""))
                    .assertSame("SET SESSION TRANSACTION ISOLATION LEVEL %s\nSET autocommit = %d\n%s\nCOMMIT"
                            .formatted(level, autocommit, script));

            assertThat(Long.parseLong(
                            app.direct().value("SELECT COUNT(*) FROM action_log WHERE created_at < '2025-07-01'")))
                    .isBetween(5L, 500L);
            app.coldgate("validate").succeeded();
        }
    }
}
