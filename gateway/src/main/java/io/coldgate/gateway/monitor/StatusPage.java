package io.coldgate.gateway.monitor;

import com.github.mustachejava.DefaultMustacheFactory;
import com.github.mustachejava.Mustache;
import io.coldgate.gateway.cli.Figures;
import io.coldgate.gateway.server.Endpoint;
import io.coldgate.gateway.server.Service;
import io.coldgate.planner.view.ViewStatus;
import io.coldgate.storage.job.Estimate;
import io.coldgate.storage.table.TableName;
import java.io.StringWriter;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.UnaryOperator;

/** Fills {@code status.html}. The template escapes every value, and the page runs no script. */
final class StatusPage {
    private static final Duration MAX_AGE = Duration.ofSeconds(2);
    private static final int MAX_ALERTS = 8;

    record Alert(String subject, State state) {}

    record Panel(String title, List<Rate> rates) {}

    record ViewRow(String name, String shard, State state, String changes, String reconciled) {}

    record ServerRow(String shard, String role, String address, String listening, State state) {}

    private final Mustache template = new DefaultMustacheFactory().compile("status.html");
    private final Service service;
    private final Survey survey;
    private final Instant started = Instant.now();

    StatusPage(Service service, Survey survey) {
        this.service = service;
        this.survey = survey;
    }

    String render() {
        List<ShardWatch> shards = survey.refresh(MAX_AGE, MAX_AGE);
        List<TableFigures> tables =
                shards.stream().flatMap(shard -> shard.tables().stream()).toList();
        Map<TableName, List<TableFigures>> byName = new TreeMap<>(Comparator.comparing(TableName::sql));
        tables.forEach(table -> byName.computeIfAbsent(table.totals().name(), unused -> new ArrayList<>())
                .add(table));
        List<TableCard> cards = byName.entrySet().stream()
                .map(table -> TableCard.of(table.getKey(), table.getValue()))
                .toList();
        List<ServerRow> servers = service.endpoints().stream()
                .map(endpoint -> server(endpoint, shards))
                .toList();
        List<ViewRow> views =
                service.views().statuses().stream().map(StatusPage::view).toList();
        List<Alert> alerts = alerts(shards, servers, cards, views);
        long missing = shards.stream()
                .filter(shard -> shard.tables().isEmpty() && (shard.pending() || shard.problem() != null))
                .count();

        Map<String, Object> page = new HashMap<>();
        page.put("overall", overall(alerts));
        page.put("now", Wording.minute(Instant.now()));
        page.put("started", Wording.minute(started));
        page.put("alerts", alerts.subList(0, Math.min(MAX_ALERTS, alerts.size())));
        page.put("moreAlerts", alerts.size() > MAX_ALERTS ? Figures.count(alerts.size() - MAX_ALERTS) : "");
        page.put("totals", cards.size() > 1 ? TableCard.figures(tables) : List.of());
        page.put("without", missing == 0 ? "" : Figures.count(missing, "shard"));
        page.put("severalShards", shards.size() > 1);
        page.put("tables", cards);
        page.put("hasViews", !views.isEmpty());
        page.put("views", views);
        page.put(
                "servers",
                servers.stream()
                        .sorted(Comparator.comparing(server -> server.state().tone()))
                        .toList());
        page.put(
                "panels",
                List.of(
                        new Panel("Statements by path", Rate.ofPaths(service.meters())),
                        new Panel("Skipped by pruning", Rate.ofPruning(service.scanned())),
                        new Panel("Cache hits", Rate.ofCaches(service.scanner().cache()))));
        page.put("rdsPrice", Estimate.RDS_PRICE);
        page.put("s3Price", Estimate.S3_PRICE);
        return template.execute(new StringWriter(), page).toString();
    }

    private State overall(List<Alert> alerts) {
        if (service.draining()) {
            return new State(State.Tone.WARN, "Stopping", "");
        }
        return alerts.isEmpty()
                ? new State(State.Tone.GOOD, "Serving", "")
                : new State(
                        alerts.get(0).state().tone(),
                        alerts.size() + (alerts.size() == 1 ? " thing needs" : " things need") + " attention",
                        "");
    }

    private static List<Alert> alerts(
            List<ShardWatch> shards, List<ServerRow> servers, List<TableCard> cards, List<ViewRow> views) {
        UnaryOperator<String> on = shard -> shards.size() > 1 ? " on " + shard : "";
        List<Alert> alerts = new ArrayList<>();
        servers.forEach(server ->
                alerts.add(new Alert("The " + server.role() + " of shard " + server.shard(), server.state())));
        shards.forEach(shard -> Survey.lost(shard.endpoint()).values().stream()
                .distinct()
                .forEach(problem -> alerts.add(new Alert(
                        "The catalog" + on.apply(shard.endpoint().shard()),
                        new State(State.Tone.BAD, "Refusing statements", problem)))));
        // The shards share the store, so one of them speaks for all.
        shards.stream()
                .map(ShardWatch::storeProblem)
                .filter(Objects::nonNull)
                .findFirst()
                .ifPresent(problem ->
                        alerts.add(new Alert("The store", new State(State.Tone.WARN, "No history", problem))));
        for (TableCard card : cards) {
            for (TableCard.Row row : card.shards()) {
                alerts.add(new Alert("The job of " + card.name() + on.apply(row.shard()), row.job()));
                alerts.add(new Alert("The validation of " + card.name() + on.apply(row.shard()), row.validation()));
            }
        }
        views.forEach(view -> alerts.add(new Alert("View " + view.name() + on.apply(view.shard()), view.state())));
        return alerts.stream()
                .filter(alert -> alert.state().tone().needsAttention())
                .sorted(Comparator.comparing(alert -> alert.state().tone()))
                .toList();
    }

    private static ServerRow server(Endpoint endpoint, List<ShardWatch> shards) {
        String problem = shards.stream()
                .filter(shard -> shard.endpoint().equals(endpoint))
                .findFirst()
                .map(ShardWatch::problem)
                .orElse("");
        State state = !Survey.isUp(endpoint)
                ? new State(State.Tone.BAD, "Down", problem)
                : problem.isEmpty()
                        ? new State(State.Tone.GOOD, "Up", "")
                        : new State(State.Tone.WARN, "No figures", problem);
        return new ServerRow(
                endpoint.shard(),
                endpoint.server().replica() ? "reader" : "writer",
                endpoint.server().address(),
                endpoint.listening(),
                state);
    }

    private static ViewRow view(ViewStatus view) {
        return new ViewRow(
                view.name().toString(),
                view.shard(),
                State.ofView(view),
                Figures.count(view.changes()),
                view.reconciledAt() == null
                        ? "never"
                        : Wording.ago(Wording.instant(view.reconciledAt())) + "; "
                                + Figures.count(view.repairedRows(), "row") + " repaired in all");
    }
}
