package io.coldgate.bench.micro;

import static java.util.Objects.requireNonNull;

import io.coldgate.planner.plan.Plan;
import io.coldgate.planner.plan.Planner;
import io.coldgate.planner.plan.Shape;
import io.coldgate.planner.sql.Statement;
import io.coldgate.planner.sql.Structure;
import org.openjdk.jmh.annotations.Benchmark;

/** Finding the plan of a shape that has been seen before. */
public class PlanCache extends Micro {
    private final Planner planner = new Planner();
    private final Shape shape = shape();

    private static Shape shape() {
        Statement sql = new Statement(SampleHistory.QUERY, SampleHistory.DIALECT);
        return requireNonNull(Shape.ofBlock(
                sql, requireNonNull(new Structure(sql, false).root().only()), SampleHistory.LAYOUT));
    }

    @Benchmark
    public Plan fromShape() {
        return requireNonNull(planner.plan(SampleHistory.LAYOUT, shape));
    }

    @Benchmark
    public Plan fromText() {
        return requireNonNull(planner.plan(SampleHistory.LAYOUT, shape()));
    }
}
