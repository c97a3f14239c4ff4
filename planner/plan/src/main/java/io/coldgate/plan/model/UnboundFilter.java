package io.coldgate.plan.model;

import io.coldgate.core.filter.Comparison;
import io.coldgate.core.table.Column;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A WHERE clause with NOT pushed inwards and its constants still to be filled in. */
public sealed interface UnboundFilter {

    /** Whether no part of it is {@link Unknown}. */
    default boolean isKnown() {
        return this instanceof Junction junction
                ? junction.parts().stream().allMatch(UnboundFilter::isKnown)
                : !(this instanceof Unknown);
    }

    /** Whether its unknown parts make it keep every row, whatever its constants are. */
    default boolean keepsAll() {
        if (this instanceof Junction junction && !junction.parts().isEmpty()) {
            return junction.all()
                    ? junction.parts().stream().allMatch(UnboundFilter::keepsAll)
                    : junction.parts().stream().anyMatch(UnboundFilter::keepsAll);
        }
        return this instanceof Unknown;
    }

    /** A part that only the server can evaluate. */
    enum Unknown implements UnboundFilter {
        PART
    }

    /** AND if {@code all}, else OR. */
    record Junction(boolean all, List<UnboundFilter> parts) implements UnboundFilter {}

    /** A column against the constant with this index. */
    record Compared(Column column, Comparison operator, int constant) implements UnboundFilter {}

    /** A column against the pattern with this index. The escape's index is null without an ESCAPE clause. */
    record Like(
            Column column,
            boolean negated,
            int pattern,
            @Nullable Integer escape) implements UnboundFilter {}

    /** Two constants, as in {@code 1 = 1}. */
    record Fixed(int left, Comparison operator, int right) implements UnboundFilter {}

    /** IS NULL or IS NOT NULL. */
    record NullCheck(Column column, boolean isNull) implements UnboundFilter {}
}
