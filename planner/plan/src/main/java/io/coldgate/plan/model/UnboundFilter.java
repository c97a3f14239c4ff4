package io.coldgate.plan.model;

import io.coldgate.core.filter.Comparison;
import io.coldgate.core.table.Column;
import java.util.List;

/** A WHERE clause with NOT pushed inwards and its constants still to be filled in. */
public sealed interface UnboundFilter {

    /** AND if {@code all}, else OR. */
    record Junction(boolean all, List<UnboundFilter> parts) implements UnboundFilter {}

    /** A column against the constant with this index. */
    record Compared(Column column, Comparison operator, int constant) implements UnboundFilter {}

    /** Two constants, as in {@code 1 = 1}. */
    record Fixed(int left, Comparison operator, int right) implements UnboundFilter {}

    /** IS NULL or IS NOT NULL. */
    record NullCheck(Column column, boolean isNull) implements UnboundFilter {}
}
