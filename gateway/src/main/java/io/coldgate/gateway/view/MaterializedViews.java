package io.coldgate.gateway.view;

import io.coldgate.archive.shard.Shard;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.error.ConfigurationException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.mysql.Server;
import io.coldgate.core.table.TableName;
import io.coldgate.execution.function.Fleet;
import io.coldgate.execution.view.ViewDirectory;
import io.coldgate.execution.view.ViewStatus;
import io.coldgate.jobs.compare.Difference;
import io.coldgate.plan.view.ViewSettings;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.ToDoubleFunction;
import org.slf4j.LoggerFactory;

/** A gateway's materialised views, on all its shards. */
public final class MaterializedViews implements ViewDirectory, AutoCloseable {
    private static final Duration LONGEST_STOP = Duration.ofSeconds(3);

    private final Fleet fleet;
    private final MeterRegistry registry;
    private final List<Meter> meters = new ArrayList<>();
    private volatile List<ViewSettings> views = List.of();
    private volatile List<ViewMaintainer> maintainers = List.of();

    public MaterializedViews(Fleet fleet, MeterRegistry registry) {
        this.fleet = fleet;
        this.registry = registry;
    }

    /**
     * Maintains these views from now on, once the gateway is listening. If one is refused, it throws a
     * {@link ConfigurationException} and changes nothing.
     */
    public synchronized void maintain(List<ViewSettings> wanted) {
        List<Fleet.Member> shards = fleet.writers();
        if (wanted.equals(views)
                && maintainers.stream()
                        .map(ViewMaintainer::shard)
                        .distinct()
                        .toList()
                        .equals(shards)) {
            return;
        }
        wanted.stream().filter(view -> !views.contains(view)).forEach(view -> requireAccepted(view, wanted));
        close();
        List<TableName> names = wanted.stream().map(ViewSettings::name).toList();
        views = wanted;
        maintainers = shards.stream()
                .flatMap(shard -> wanted.stream().map(view -> new ViewMaintainer(shard, view, names)))
                .toList();
        maintainers.forEach(this::measure);
        maintainers.forEach(ViewMaintainer::start);
        fleet.setViews(this);
    }

    /**
     * A view that only some shards refuse is failing on those, as it is where a setting or a privilege is missing. So is one
     * that has been built as it stands, so that a change to its tables does not keep the gateway from starting.
     */
    private void requireAccepted(ViewSettings view, List<ViewSettings> all) {
        ConfigurationException refusal = null;
        for (Fleet.Member shard : fleet.writers().stream()
                .filter(member -> member.started() != null)
                .toList()) {
            try {
                Server server = shard.reach().readContext().shard().server();
                try (DbConnection db = ViewConnections.direct(server, view)) {
                    if (new ViewStateStore(view)
                            .read(db, shard.shard())
                            .filter(saved -> saved.sameSettings() && saved.answered() > 0)
                            .isEmpty()) {
                        ViewChecks.plan(db, server, view, all);
                    }
                }
                return;
            } catch (ConfigurationException e) {
                refusal = e;
            } catch (ColdgateException e) {
                LoggerFactory.getLogger(MaterializedViews.class).debug("its maintainer will report this", e);
            }
        }
        if (refusal != null) {
            throw refusal;
        }
    }

    private void measure(ViewMaintainer maintainer) {
        Tags tags = Tags.of(
                "shard",
                maintainer.shard().shard(),
                "view",
                maintainer.view().name().toString());
        meters.add(Gauge.builder(
                        "coldgate.view.lag",
                        maintainer,
                        each -> Optional.ofNullable(each.status().lagMillis())
                                .map(millis -> millis / 1000.0)
                                .orElse(Double.POSITIVE_INFINITY))
                .baseUnit("seconds")
                .description("Every commit that is older than this is in the view")
                .tags(tags)
                .register(registry));
        meters.add(Gauge.builder(
                        "coldgate.view.failing",
                        maintainer,
                        each -> each.status().problem() == null ? 0 : 1)
                .description("1 while coldgate.views shows a problem")
                .tags(tags)
                .register(registry));
        count(maintainer, tags, "changes", "Changed rows that the binlog has brought", ViewStatus::changes);
        count(maintainer, tags, "refreshed.keys", "Keys that were computed again for them", ViewStatus::refreshedKeys);
        count(maintainer, tags, "reconciles", "Passes over all keys that have ended", ViewStatus::reconciles);
        count(maintainer, tags, "repaired.rows", "Rows that those passes have changed", ViewStatus::repairedRows);
    }

    private void count(
            ViewMaintainer maintainer, Tags tags, String name, String description, ToDoubleFunction<ViewStatus> value) {
        meters.add(
                FunctionCounter.builder("coldgate.view." + name, maintainer, each -> value.applyAsDouble(each.status()))
                        .description(description)
                        .tags(tags)
                        .register(registry));
    }

    /** Each view on each shard, as last read. Never blocks. */
    public List<ViewStatus> statuses() {
        return maintainers.stream().map(ViewMaintainer::status).toList();
    }

    @Override
    public List<ViewSettings> views() {
        return views;
    }

    private ViewMaintainer maintainer(String shard, ViewSettings view) {
        return maintainers.stream()
                .filter(each ->
                        each.shard().shard().equals(shard) && each.view().equals(view))
                .findFirst()
                .orElseThrow(() -> new ColdgateException("view " + view.name() + " is being defined anew; try again"));
    }

    @Override
    public ViewStatus status(Shard shard, ViewSettings view) {
        return shard.server().call(maintainer(shard.name(), view)::read);
    }

    @Override
    public void compare(String shard, ViewSettings view, Runnable stillWanted, Consumer<Difference> report) {
        ViewMaintainer maintainer = maintainer(shard, view);
        Server server = maintainer.shard().reach().readContext().shard().server();
        try (ViewConnections connections = ViewConnections.open(
                maintainer.shard(),
                maintainer.shard().reach().readContext().shard().server(),
                view)) {
            new ViewValidator(
                            connections,
                            maintainer,
                            ViewChecks.plan(connections.direct(), server, view, views),
                            stillWanted)
                    .run(report);
        }
    }

    /** Lets other gateways take the views over. */
    @Override
    public synchronized void close() {
        long deadline = System.nanoTime() + LONGEST_STOP.toNanos();
        maintainers.forEach(ViewMaintainer::close);
        maintainers.forEach(maintainer -> maintainer.awaitEnd(deadline));
        meters.forEach(registry::remove);
        meters.clear();
    }
}
