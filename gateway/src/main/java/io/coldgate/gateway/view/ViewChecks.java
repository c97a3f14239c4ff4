package io.coldgate.gateway.view;

import static java.util.stream.Collectors.joining;

import io.coldgate.archive.shard.Shard;
import io.coldgate.archive.shard.TableNameResolver;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.error.ConfigurationException;
import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.mysql.Server;
import io.coldgate.core.table.TableName;
import io.coldgate.execution.view.ViewConnection;
import io.coldgate.gateway.binlog.BinlogRequirements;
import io.coldgate.jobs.Blocker;
import io.coldgate.jobs.access.Grants;
import io.coldgate.plan.view.ViewDependency;
import io.coldgate.plan.view.ViewPlan;
import io.coldgate.plan.view.ViewSettings;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Finds whatever keeps a view from being maintained on a server. */
public final class ViewChecks {
    private static final List<String> ON_SCHEMA =
            List.of("CREATE", "INSERT", "UPDATE", "DELETE", "CREATE TEMPORARY TABLES", "ALTER", "DROP");

    private ViewChecks() {}

    /** For one of {@code all} the configuration's views. */
    public static List<Blocker> blockers(Shard shard, ViewSettings view, List<ViewSettings> all) {
        Server server = shard.server();
        List<Blocker> grants = server.call(db -> grants(db, server, view));
        List<Blocker> blockers = new ArrayList<>(server.call(BinlogRequirements::settings));
        blockers.addAll(grants);
        try (DbConnection db = ViewConnections.direct(server, view)) {
            ViewPlan plan = plan(db, server, view, all);
            blockers.addAll(grants.isEmpty() ? filters(db, server, plan) : List.of());
        } catch (ConfigurationException e) {
            blockers.add(new Blocker(
                    String.valueOf(e.getMessage()),
                    "correct its entry under `views`; docs/views.md says what a view can be"));
        } catch (DatabaseException e) {
            if (!e.denied() || grants.isEmpty()) {
                throw e;
            }
        }
        return blockers;
    }

    /** Throws a {@link ConfigurationException} if the view is refused. */
    static ViewPlan plan(DbConnection db, Server server, ViewSettings view, List<ViewSettings> all) {
        ViewPlan plan = new ViewPlan(
                new ViewConnection(db),
                server.version(),
                view,
                all.stream().map(ViewSettings::name).toList());
        ViewTable table = new ViewTable(plan);
        table.requireOwn(db);
        table.requirePossible(db);
        return plan;
    }

    static List<Blocker> grants(DbConnection db, Server server, ViewSettings view) {
        return Grants.missing(
                db,
                TableNameResolver.of(server).resolve(view.name()).schema(),
                BinlogRequirements.privileges(server.version()),
                ON_SCHEMA);
    }

    static List<Blocker> filters(DbConnection db, Server server, ViewPlan plan) {
        return BinlogRequirements.filters(
                db,
                server.version(),
                Stream.concat(
                                Stream.of(plan.settings().name()),
                                plan.watches().stream().map(ViewDependency::table))
                        .map(TableName::schema)
                        .distinct()
                        .toList());
    }

    public static void requireNone(List<Blocker> blockers) {
        if (!blockers.isEmpty()) {
            throw new ColdgateException(blockers.stream().map(Blocker::toString).collect(joining(". ")));
        }
    }
}
