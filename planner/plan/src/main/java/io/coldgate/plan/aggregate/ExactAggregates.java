package io.coldgate.plan.aggregate;

import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.plan.catalog.ArchivedTableInfo;
import io.coldgate.plan.model.TablePlan;
import io.coldgate.plan.model.TablePlan.Operation;
import java.util.Set;

/** Lists the aggregates that the gateway may compute itself. */
public final class ExactAggregates {
    private ExactAggregates() {}

    /** Whether the gateway's result for this aggregate is certain to be MySQL's. */
    public static boolean supports(TablePlan.Term term, ArchivedTableInfo archive) {
        if (term.operation() == Operation.COUNT) {
            return true;
        }
        ColumnType type = term.source().type();
        boolean number =
                (type.family() == TypeFamily.INTEGER || type.family() == TypeFamily.DECIMAL) && !type.zerofill();
        if (term.operation() == Operation.SUM || term.operation() == Operation.AVG) {
            // The server's sum has 22 more digits than the column, within a limit of 65.
            return number && (type.family() == TypeFamily.INTEGER || type.precision() <= 43) && type.scale() <= 26;
        }
        boolean ordered = type.family().hasDate()
                || Set.of(TypeFamily.TIME, TypeFamily.TEXT, TypeFamily.BINARY).contains(type.family());
        return number || (ordered && archive.order(term.source()) != null);
    }
}
