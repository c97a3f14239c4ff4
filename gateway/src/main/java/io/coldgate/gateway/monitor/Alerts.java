package io.coldgate.gateway.monitor;

import io.coldgate.core.table.TableName;
import io.coldgate.gateway.text.HumanNumbers;
import io.coldgate.sql.error.Refusal;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Lists what needs an operator's attention. Problems that make statements fail come first. */
final class Alerts {
    /** For how long a statement that the gateway has refused stays on the page. */
    private static final Duration FAILURES_SHOWN = Duration.ofMinutes(15);

    private static final Pattern PLACEHOLDER = Pattern.compile("%[sd]");

    record Alert(String subject, StatusBadge state) {}

    private final boolean severalShards;
    private final List<Alert> urgent = new ArrayList<>();
    private final List<Alert> others = new ArrayList<>();

    Alerts(boolean severalShards) {
        this.severalShards = severalShards;
    }

    private String on(String shard) {
        return severalShards ? " on " + shard : "";
    }

    void addServer(StatusPage.ServerRow server) {
        urgent.add(new Alert("The " + server.role() + " of shard " + server.shard(), server.state()));
    }

    void addShard(ShardMonitor shard) {
        String name = shard.endpoint().shard();
        // The tables of a lost catalog share one reason.
        Map<Alert, List<TableName>> refused = new LinkedHashMap<>();
        for (ShardMonitor.Refused each : shard.refused()) {
            String where = each.on().equals(shard.endpoint())
                    ? on(name)
                    : " on reader " + each.on().server().address();
            refused.computeIfAbsent(new Alert(where, each.state()), unused -> new ArrayList<>())
                    .add(each.table());
        }
        refused.forEach((alert, tables) -> urgent.add(new Alert(
                (tables.size() == 1 ? "Table " : "Tables ") + PageFormats.names(tables) + alert.subject(),
                alert.state())));
        for (DirectClientMonitor.Client client : shard.directClients()) {
            others.add(new Alert(
                    "Client " + client.user() + "@" + client.host() + on(name), StatusBadge.ofClient(client)));
        }
        String problem = shard.clientsProblem();
        if (problem != null) {
            others.add(new Alert(
                    "The direct clients" + on(name), new StatusBadge(StatusBadge.Tone.WARN, "Unknown", problem)));
        }
    }

    void addStore(ShardMonitors monitors) {
        monitors.storeFailure()
                .ifPresentOrElse(
                        failure -> urgent.add(new Alert("The store", StatusBadge.ofStoreFailure(failure))),
                        () -> monitors.historyProblem()
                                .ifPresent(problem -> others.add(new Alert(
                                        "The store", new StatusBadge(StatusBadge.Tone.WARN, "No history", problem)))));
    }

    /** An error's own text may quote the statement, so the page has its template. */
    void addFailedStatements(MeterRegistry meters) {
        Map<Refusal, Double> lastTimes = new EnumMap<>(Refusal.class);
        for (Gauge gauge : meters.find("coldgate.last.refusal.timestamp").gauges()) {
            String name = String.valueOf(gauge.getId().getTag("name"));
            lastTimes.merge(Refusal.valueOf(name.toUpperCase(Locale.ROOT)), gauge.value(), Math::max);
        }
        lastTimes.forEach((refusal, seconds) -> {
            Instant last = Instant.ofEpochSecond(seconds.longValue());
            if (last.plus(FAILURES_SHOWN).isAfter(Instant.now())) {
                String name = refusal.name().toLowerCase(Locale.ROOT);
                long count = (long) meters.get("coldgate.errors")
                        .tag("name", name)
                        .counter()
                        .count();
                urgent.add(new Alert(
                        "Statements",
                        new StatusBadge(
                                StatusBadge.Tone.WARN,
                                "Failed",
                                "Error " + refusal.code() + " (" + name + ") " + PageFormats.ago(last) + ", "
                                        + HumanNumbers.count(count, "time") + " in all: " + remedy(refusal) + ".")));
            }
        });
    }

    /** A template that ends in a placeholder leaves its remedy to each error. */
    private static String remedy(Refusal refusal) {
        if (refusal == Refusal.CHANGED) {
            return "a table was changed directly on the server; while that stands, the table is listed here with the command that mends it";
        }
        String told =
                "the client was told why, and what to do; deal first with any server, table or store that is listed here";
        String template = PLACEHOLDER.matcher(refusal.template()).replaceAll("…");
        return template.equals("…") ? told : template.endsWith("…") ? template + "; " + told : template;
    }

    void addTable(TableCard card) {
        for (TableCard.Row row : card.shards()) {
            others.add(new Alert("The job of " + card.name() + on(row.shard()), row.job()));
            others.add(new Alert("The validation of " + card.name() + on(row.shard()), row.validation()));
        }
    }

    void addView(StatusPage.ViewRow view) {
        others.add(new Alert("View " + view.name() + on(view.shard()), view.state()));
    }

    List<Alert> list() {
        Comparator<Alert> byTone = Comparator.comparing(alert -> alert.state().tone());
        return Stream.concat(urgent.stream().sorted(byTone), others.stream().sorted(byTone))
                .filter(alert -> alert.state().tone().needsAttention())
                .toList();
    }
}
