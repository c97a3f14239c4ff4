package io.coldgate.bench.micro;

import static java.util.Objects.requireNonNull;

import io.coldgate.plan.calcite.CalcitePlanner;
import io.coldgate.plan.calcite.QueryShape;
import io.coldgate.plan.model.TablePlan;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.text.Statement;
import org.openjdk.jmh.annotations.Benchmark;

/** Finding the plan of a shape that has been seen before. */
public class PlanCaching extends Micro {
    private final CalcitePlanner planner = new CalcitePlanner();
    private final QueryShape shape = shape();

    private static QueryShape shape() {
        Statement sql = new Statement(SampleHistory.QUERY, SampleHistory.DIALECT);
        return requireNonNull(QueryShape.ofBlock(
                sql, requireNonNull(new QueryStructure(sql, false).root().only()), SampleHistory.LAYOUT));
    }

    @Benchmark
    public TablePlan fromShape() {
        return requireNonNull(planner.plan(SampleHistory.LAYOUT, shape));
    }

    @Benchmark
    public TablePlan fromText() {
        return requireNonNull(planner.plan(SampleHistory.LAYOUT, shape()));
    }
}
