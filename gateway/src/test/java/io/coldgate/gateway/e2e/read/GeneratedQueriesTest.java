package io.coldgate.gateway.e2e.read;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Expectation;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Pair;
import io.coldgate.gateway.testing.QueryGenerator;
import io.coldgate.plan.model.Optimisation;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Seeded random queries over randomly split tables. {@code -Dseed} and {@code -Dqueries} run others, or more. */
@Tag("mysql")
class GeneratedQueriesTest {
    private static final long SEED = Long.getLong("seed", 1);
    private static final int QUERIES = Integer.getInteger("queries", 400);

    @Test
    void everyPathGivesTheTwinsAnswerWithAndWithoutPruning() {
        QueryGenerator generator = new QueryGenerator(SEED);
        try (Installation tables = new Installation("generated")) {
            tables.load(generator.table("a", 150) + generator.table("b", 90) + generator.table("hot", 30))
                    .configure("""
                    tables:
                      generated.a: {archive_when: split, tenant: ci, lookup: [uca, bin, legacy, n, u, amount, day, state], file_rows: 7}
                      generated.b: {archive_when: split, tenant: n, lookup: [ci], file_rows: 25}
                    """)
                    .purge();
            Client usual = tables.gateway();
            Map<String, Client> variants = Map.of(
                    "prepared",
                    tables.gateway(tables.gatewayPort(), Client.BINARY),
                    "never relayed",
                    tables.gateway(
                            tables.serve(store -> store, EnumSet.complementOf(EnumSet.of(Optimisation.HOT_ROWS))),
                            Client.TEXT),
                    "stage only",
                    tables.gateway(
                            tables.serve(
                                    store -> store,
                                    EnumSet.complementOf(EnumSet.of(Optimisation.MERGE, Optimisation.HOT_ROWS))),
                            Client.TEXT),
                    "nothing pruned",
                    tables.gateway(tables.serve(store -> store, EnumSet.of(Optimisation.MERGE)), Client.TEXT));
            Client twin = tables.twin(Client.TEXT);
            Client preparedTwin = tables.twin(Client.BINARY);
            List<String> differences = new ArrayList<>();
            Map<String, Integer> paths = new TreeMap<>();
            long pruned = 0;
            int merged = 0;
            for (int i = 0; i < QUERIES && differences.size() < 10; i++) {
                String query = generator.query();
                new Pair(usual, twin).difference(query + Expectation.MAY_FAIL).ifPresent(differences::add);
                Map<String, String> status = usual.status();
                paths.merge(status.get("path"), 1, Integer::sum);
                if (!status.get("unplanned").equals("0")) {
                    differences.add("no plan: " + query);
                }
                pruned += Long.parseLong(status.get("files_pruned_by_range"))
                        + Long.parseLong(status.get("files_pruned_by_bloom"));
                variants.forEach((name, client) -> new Pair(client, name.equals("prepared") ? preparedTwin : twin)
                        .difference(query + Expectation.MAY_FAIL)
                        .ifPresent(found -> differences.add(name + ": " + found)));
                merged += variants.get("never relayed").path().equals("merge") ? 1 : 0;
            }
            assertThat(String.join("\n", differences)).as("seed " + SEED).isEmpty();
            assertThat(merged).isGreaterThan(QUERIES / 20);
            assertThat(paths.get("stage")).isGreaterThan(QUERIES / 3);
            assertThat(paths.get("relay")).isPositive();
            assertThat(pruned).isGreaterThan(QUERIES);
        }
    }
}
