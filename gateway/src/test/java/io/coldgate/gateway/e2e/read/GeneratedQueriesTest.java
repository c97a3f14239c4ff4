package io.coldgate.gateway.e2e.read;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Expectation;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.PageGenerator;
import io.coldgate.gateway.testing.Pair;
import io.coldgate.gateway.testing.QueryGenerator;
import io.coldgate.plan.model.Optimisation;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Seeded random queries over randomly split tables. {@code -Dseed} and {@code -Dqueries} run others, or more. */
@Tag("mysql")
class GeneratedQueriesTest {
    private static final long SEED = Long.getLong("seed", 1);
    private static final int QUERIES = Integer.getInteger("queries", 400);
    private static final int MAX_DIFFERENCES = 10;

    private static Installation tables;

    @BeforeAll
    static void archive() {
        QueryGenerator generator = new QueryGenerator(SEED);
        tables = new Installation("generated");
        tables.load(generator.table("a", 150)
                        + generator.table("b", 90)
                        + generator.table("hot", 30)
                        + generator.table("log", 400))
                .configure("""
                        tables:
                          generated.a: {archive_when: split, tenant: ci, lookup: [uca, bin, legacy, n, u, amount, day, state], file_rows: 7}
                          generated.b: {archive_when: split, tenant: n, lookup: [ci], file_rows: 25}
                          generated.log: {archive_when: id <= 370, file_rows: 60}
                        """)
                .purge();
    }

    @AfterAll
    static void drop() {
        tables.close();
    }

    private static Pair without(Optimisation first, Optimisation... rest) {
        return with(EnumSet.complementOf(EnumSet.of(first, rest)));
    }

    private static Pair with(EnumSet<Optimisation> optimisations) {
        return new Pair(
                tables.gateway(tables.serve(store -> store, optimisations), Client.TEXT), tables.twin(Client.TEXT));
    }

    @Test
    void everyPathGivesTheTwinsAnswerWithAndWithoutPruning() {
        QueryGenerator generator = new QueryGenerator(SEED);
        Pair usual = tables.pair(Client.TEXT);
        Pair neverRelayed = without(Optimisation.HOT_ROWS);
        Map<String, Pair> variants = Map.of(
                "prepared", tables.pair(Client.BINARY),
                "never relayed", neverRelayed,
                "stage only", without(Optimisation.MERGE, Optimisation.HOT_ROWS),
                "nothing pruned", with(EnumSet.of(Optimisation.MERGE)));
        List<String> differences = new ArrayList<>();
        Map<String, Integer> paths = new TreeMap<>();
        long pruned = 0;
        int merged = 0;
        for (int i = 0; i < QUERIES && differences.size() < MAX_DIFFERENCES; i++) {
            String query = generator.query();
            usual.difference(query + Expectation.MAY_FAIL).ifPresent(differences::add);
            Map<String, String> status = usual.gateway().status();
            paths.merge(status.get("path"), 1, Integer::sum);
            if (!status.get("unplanned").equals("0")) {
                differences.add("no plan: " + query);
            }
            pruned += Long.parseLong(status.get("files_pruned_by_range"))
                    + Long.parseLong(status.get("files_pruned_by_bloom"));
            variants.forEach((name, pair) -> pair.difference(query + Expectation.MAY_FAIL)
                    .ifPresent(found -> differences.add(name + ": " + found)));
            merged += neverRelayed.gateway().path().equals("merge") ? 1 : 0;
        }
        assertThat(String.join("\n", differences)).as("seed " + SEED).isEmpty();
        assertThat(merged).isGreaterThan(QUERIES / 20);
        assertThat(paths.get("stage")).isGreaterThan(QUERIES / 3);
        assertThat(paths.get("relay")).isPositive();
        assertThat(pruned).isGreaterThan(QUERIES);
    }

    @Test
    void firstPagesAreTheTwinsWithAndWithoutStoppingEarly() {
        PageGenerator generator = new PageGenerator(SEED);
        Map<String, Pair> variants = Map.of(
                "usual", tables.pair(Client.TEXT),
                "prepared", tables.pair(Client.BINARY),
                "every row read", without(Optimisation.TOP_ROWS));
        List<String> differences = new ArrayList<>();
        for (int i = 0; i < QUERIES / 2 && differences.size() < MAX_DIFFERENCES; i++) {
            List<String> statements = generator.statements();
            variants.forEach((name, pair) -> statements.stream()
                    .flatMap(statement -> pair.difference(statement).stream())
                    .findFirst()
                    .ifPresent(found -> differences.add(name + ": "
                            + (found.startsWith(statements.get(0)) ? "" : statements.get(0) + "; ") + found)));
        }
        assertThat(String.join("\n", differences)).as("seed " + SEED).isEmpty();
    }
}
