package io.coldgate.execution.condition;

import io.coldgate.archive.shard.Shard;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.TableLayout;
import io.coldgate.execution.read.ServerDictionary;
import io.coldgate.jobs.JobContext;
import io.coldgate.plan.calcite.CalcitePlanner;
import io.coldgate.plan.model.Optimisation;
import io.coldgate.plan.prune.FilterPushdown;
import io.coldgate.plan.resolve.PlanningContext;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.text.Statement;
import java.util.Set;

/** Turns the condition of a restore or an erasure into a filter, as the gateway does with a client's WHERE. */
public final class ConditionPruner implements JobContext.Pruner {
    private final CalcitePlanner planner = new CalcitePlanner();

    @Override
    public Filter filter(Shard shard, DbConnection db, TableLayout layout, String condition) {
        ConditionCheck.requireFits(shard, db, layout, condition);
        JobSession session = new JobSession(db, shard.server().version());
        ConditionCatalog catalog =
                new ConditionCatalog(shard, layout, db.number("SELECT @@lower_case_table_names") != 0);
        Dialect dialect = session.state().dialect();
        String query = "SELECT 1 FROM " + layout.name().sql() + " WHERE (" + condition + "\n)";
        QueryStructure structure;
        try {
            structure = new QueryStructure(new Statement(dialect.encode(query), dialect), catalog.namesIgnoreCase());
        } catch (SqlError unreadable) {
            return Filter.all();
        }
        PlanningContext planning = new PlanningContext(
                session, catalog, new ServerDictionary(shard.server()), planner, Set.of(Optimisation.PRUNING));
        TableRef table = structure.blocks().get(0).tables().get(0);
        return Filter.and(new FilterPushdown(QueryContext.of(planning, structure), table).filters());
    }
}
