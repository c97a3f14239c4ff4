package io.coldgate.bench.micro;

import static java.util.Objects.requireNonNull;

import io.coldgate.plan.bind.ExpressionTypes;
import io.coldgate.plan.bind.NameBinder;
import io.coldgate.plan.bind.TableColumns;
import io.coldgate.plan.bind.VolatilityCheck;
import io.coldgate.plan.calcite.CalcitePlanner;
import io.coldgate.plan.calcite.StatementPlan;
import io.coldgate.plan.model.TablePlan;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.text.Statement;
import org.openjdk.jmh.annotations.Benchmark;

/** Finding the plan of a shape that has been seen before. */
public class PlanCaching extends Micro {
    private final CalcitePlanner planner = new CalcitePlanner();
    private final QueryStructure parsed = parse();

    private static QueryStructure parse() {
        return new QueryStructure(new Statement(RawSql.of(SampleHistory.QUERY), SampleHistory.DIALECT), false);
    }

    private TablePlan plan(QueryStructure query) {
        NameBinder names =
                new NameBinder(query, new TableColumns(query, table -> SampleHistory.LAYOUT, null, sql -> null));
        VolatilityCheck volatility = new VolatilityCheck(query.sql().root(), name -> false);
        return requireNonNull(
                new StatementPlan(planner, query, names, new ExpressionTypes(query, names), volatility).tablePlan());
    }

    @Benchmark
    public TablePlan fromTree() {
        return plan(parsed);
    }

    @Benchmark
    public TablePlan fromText() {
        return plan(parse());
    }
}
