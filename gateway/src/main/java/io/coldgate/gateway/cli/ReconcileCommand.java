package io.coldgate.gateway.cli;

import io.coldgate.archive.shard.Shard;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.error.ConfigurationException;
import io.coldgate.core.table.TableName;
import io.coldgate.gateway.config.Configuration;
import io.coldgate.gateway.server.GatewayService;
import io.coldgate.gateway.text.HumanNumbers;
import io.coldgate.gateway.view.ViewChecks;
import io.coldgate.gateway.view.ViewReconciliation;
import io.coldgate.plan.model.Optimisation;
import io.coldgate.plan.view.ViewSettings;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import picocli.CommandLine;

/** {@code coldgate reconcile}. */
@CommandLine.Command(
        name = "reconcile",
        description = "Compare views with their queries, and repair the rows that differ.",
        footer = {"%nExample:", "  coldgate reconcile app.daily_activity"})
final class ReconcileCommand extends ShardsCommand {
    @CommandLine.Parameters(paramLabel = "VIEW", description = "As schema.view (default: all).")
    List<String> names = new ArrayList<>();

    @Override
    List<String> names() {
        return names;
    }

    @Override
    int run(Configuration configuration, Shard shard) {
        List<ViewSettings> views = configuration.views().stream()
                .filter(view -> isChosen(view.name()))
                .toList();
        if (views.isEmpty() || views.size() < Set.copyOf(names).size()) {
            throw new ConfigurationException(
                    names.isEmpty()
                            ? file + " has no views; add one under `views`"
                            : "not all of " + String.join(", ", names) + " are under `views` in " + file
                                    + "; correct the names");
        }
        return each(views, view -> {
            long repaired = reconcile(configuration, shard, view);
            result(shard, view.name()).put("repaired_rows", repaired);
            out().println(label(shard, view.name()) + ": "
                    + (repaired == 0 ? "no differences" : "repaired " + HumanNumbers.count(repaired, "row")));
            return 0;
        });
    }

    /** An erasure is complete only once the views over its table have been reconciled. Prints each. */
    static void afterErasure(Configuration configuration, Shard shard, TableName table, Consumer<String> report) {
        Pattern named = Pattern.compile(
                "(?<![\\w$])" + Pattern.quote(table.name().replace("`", "``")) + "(?![\\w$])",
                Pattern.CASE_INSENSITIVE);
        for (ViewSettings view : configuration.views()) {
            if (named.matcher(view.query()).find()) {
                try {
                    reconcile(configuration, shard, view);
                } catch (ColdgateException e) {
                    throw new ColdgateException(
                            "view " + view.name()
                                    + " may still have erased values, until `coldgate reconcile` succeeds: "
                                    + e.getMessage(),
                            e);
                }
                report.accept("view " + view.name() + " is reconciled");
            }
        }
    }

    /** If no gateway maintains the view, the command starts one of its own until it is done. */
    private static long reconcile(Configuration configuration, Shard shard, ViewSettings view) {
        ViewReconciliation reconciliation = new ViewReconciliation(shard, view);
        if (reconciliation.isMaintained()) {
            return reconciliation.run();
        }
        ViewChecks.requireNone(ViewChecks.blockers(shard, view, configuration.views()));
        Configuration.ShardSettings settings = configuration.shards().stream()
                .filter(each -> each.name().equals(shard.name()))
                .findFirst()
                .orElseThrow();
        try (GatewayService own = new GatewayService(
                configuration.forPrivateGateway(settings), shard.store(), EnumSet.allOf(Optimisation.class))) {
            return reconciliation.run();
        }
    }
}
