package io.coldgate.gateway.monitor;

import static java.util.stream.Collectors.joining;

import com.github.mustachejava.DefaultMustacheFactory;
import com.github.mustachejava.Mustache;
import io.coldgate.core.table.TableName;
import io.coldgate.execution.view.ViewStatus;
import io.coldgate.gateway.server.Endpoint;
import io.coldgate.gateway.server.GatewayService;
import io.coldgate.gateway.text.HumanNumbers;
import io.coldgate.jobs.stats.ArchiveEstimate;
import java.io.StringWriter;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Fills {@code status.html}. The template escapes every value, and the page runs no script. */
final class StatusPage {
    private static final int MAX_ALERTS = 8;

    record ClientRow(String account, String server, String connections, StatusBadge state) {}

    record Panel(String title, List<RatioBar> rates) {}

    record ViewRow(String name, String shard, StatusBadge state, String changes, String reconciled) {}

    record ServerRow(String shard, String role, String address, String listening, StatusBadge state) {}

    private final Mustache template = new DefaultMustacheFactory().compile("status.html");
    private final GatewayService service;
    private final ShardMonitors monitors;
    private final Duration maxAge;
    private final Instant started = Instant.now();

    StatusPage(GatewayService service, ShardMonitors monitors, Duration maxAge) {
        this.service = service;
        this.monitors = monitors;
        this.maxAge = maxAge;
    }

    String render() {
        List<ShardMonitor> shards = monitors.refresh(maxAge, maxAge);
        List<TableReport> tables =
                shards.stream().flatMap(shard -> shard.tables().stream()).toList();
        Map<TableName, List<TableReport>> byName = new TreeMap<>(Comparator.comparing(TableName::sql));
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
        List<ClientRow> clients = shards.stream()
                .flatMap(shard -> shard.directClients().stream())
                .map(client -> new ClientRow(
                        client.user() + "@" + client.host(),
                        client.server(),
                        HumanNumbers.count(client.connections()),
                        StatusBadge.ofClient(client)))
                .toList();
        List<Alerts.Alert> alerts = alerts(shards, servers, cards, views);
        List<StatusBadge> overall = overall(alerts);
        long missing = shards.stream()
                .filter(shard -> shard.tables().isEmpty() && (shard.pending() || shard.problem() != null))
                .count();

        Map<String, Object> page = new HashMap<>();
        page.put("overall", overall);
        page.put("title", overall.stream().map(StatusBadge::label).collect(joining("; ")));
        page.put("now", PageFormats.minute(Instant.now()));
        page.put("started", PageFormats.minute(started));
        page.put("alerts", alerts.subList(0, Math.min(MAX_ALERTS, alerts.size())));
        page.put("moreAlerts", alerts.size() > MAX_ALERTS ? HumanNumbers.count(alerts.size() - MAX_ALERTS) : "");
        page.put("totals", cards.size() > 1 ? TableCard.figures(tables) : List.of());
        page.put("without", missing == 0 ? "" : HumanNumbers.count(missing, "shard"));
        page.put("laterAlerts", alerts.subList(Math.min(MAX_ALERTS, alerts.size()), alerts.size()));
        page.put("hasClients", !clients.isEmpty());
        page.put("clients", clients);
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
                        new Panel("Statements by path", RatioBar.ofPaths(service.meters())),
                        new Panel("Skipped by pruning", RatioBar.ofPruning(service.scanned())),
                        new Panel(
                                "Cache hits",
                                RatioBar.ofCaches(service.scanner().cache()))));
        page.put("rdsPrice", ArchiveEstimate.RDS_PRICE);
        page.put("s3Price", ArchiveEstimate.S3_PRICE);
        return template.execute(new StringWriter(), page).toString();
    }

    /** "Serving" means that every table can be read and written, so it waits until that has been checked. */
    private List<StatusBadge> overall(List<Alerts.Alert> alerts) {
        if (service.draining()) {
            return List.of(new StatusBadge(StatusBadge.Tone.WARN, "Stopping", ""));
        }
        boolean broken = alerts.stream().anyMatch(alert -> alert.state().tone() == StatusBadge.Tone.BAD);
        List<StatusBadge> states = new ArrayList<>();
        if (!broken) {
            states.add(
                    monitors.checked()
                            ? new StatusBadge(StatusBadge.Tone.GOOD, "Serving", "")
                            : new StatusBadge(StatusBadge.Tone.BUSY, "Checking", ""));
        }
        if (!alerts.isEmpty()) {
            states.add(new StatusBadge(
                    broken ? StatusBadge.Tone.BAD : StatusBadge.Tone.WARN,
                    alerts.size() + (alerts.size() == 1 ? " thing needs" : " things need") + " attention",
                    ""));
        }
        return states;
    }

    private List<Alerts.Alert> alerts(
            List<ShardMonitor> shards, List<ServerRow> servers, List<TableCard> cards, List<ViewRow> views) {
        Alerts alerts = new Alerts(shards.size() > 1);
        servers.forEach(alerts::addServer);
        shards.forEach(alerts::addShard);
        alerts.addStore(monitors);
        alerts.addFailedStatements(service.meters());
        cards.forEach(alerts::addTable);
        views.forEach(alerts::addView);
        return alerts.list();
    }

    private static ServerRow server(Endpoint endpoint, List<ShardMonitor> shards) {
        Optional<ShardMonitor> watch = shards.stream()
                .filter(shard -> shard.endpoint().equals(endpoint))
                .findFirst();
        String problem = watch.map(ShardMonitor::problem).orElse("");
        StatusBadge state;
        if (!ShardMonitors.isUp(endpoint)) {
            state = new StatusBadge(StatusBadge.Tone.BAD, "Down", problem);
        } else if (!problem.isEmpty()) {
            state = new StatusBadge(StatusBadge.Tone.WARN, "No figures", problem);
        } else {
            state = watch.filter(ShardMonitor::readOnly).isPresent()
                    ? StatusBadge.READ_ONLY
                    : new StatusBadge(StatusBadge.Tone.GOOD, "Up", "");
        }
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
                StatusBadge.ofView(view),
                HumanNumbers.count(view.changes()),
                view.reconciledAt() == null
                        ? "never"
                        : PageFormats.ago(PageFormats.instant(view.reconciledAt())) + "; "
                                + HumanNumbers.count(view.repairedRows(), "row") + " repaired in all");
    }
}
