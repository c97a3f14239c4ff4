package io.coldgate.execution.hot;

import io.coldgate.core.table.LiveTable;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.plan.constant.Constant;
import io.coldgate.plan.model.UnboundFilter;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.tree.Expression.Placeholder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What decides whether a SELECT, UPDATE or DELETE can meet an archived row. It holds for every statement with the same
 * {@link HotTemplateCache.Key} and the same fixed literals.
 *
 * @param archives the tables of the uses, each once
 * @param operands where the constants come from, by their indexes in the filters
 * @param fixed the literals that the filters may depend on other than as constants
 * @param query whether it changes no row, though it may lock some
 * @param keepsSession whether it is certain to fire no trigger that could change the session's settings
 */
public record HotTemplate(
        List<Use> uses,
        List<ArchiveHandle> archives,
        List<Operand> operands,
        Map<Span, String> fixed,
        boolean query,
        boolean keepsSession) {
    /** For statements that can never be relayed. */
    static final HotTemplate NEVER = new HotTemplate(List.of(), List.of(), List.of(), Map.of(), false, false);

    /**
     * One use of an archived table.
     *
     * @param filter keeps at least the rows that can matter to the statement
     * @param assigned the columns that an UPDATE or its triggers may set there
     */
    public record Use(ArchiveHandle archive, UnboundFilter filter, Set<String> assigned) {
        /** Whether a row may get new values of a unique key, which an archived row could already have. */
        public boolean mayChangeKey(LiveTable table) {
            if (assigned.isEmpty()) {
                return false;
            }
            for (LiveTable.UniqueKey key : table.uniqueKeys()) {
                if (!key.whole()) {
                    return true;
                }
                for (String column : key.columns()) {
                    if (assigned.contains(column)
                            || table.stampedOnUpdate().contains(column)
                            || table.generatedColumns().contains(column)) {
                        return true;
                    }
                }
            }
            return false;
        }
    }

    /** Where a constant comes from. */
    sealed interface Operand {
        /** It is the same in every statement of the template. */
        record Known(Constant value) implements Operand {}

        /** A parameter of a prepared statement. */
        record Bound(Placeholder placeholder) implements Operand {}

        /** A literal that differs from one statement to the next. */
        record Written(Span span) implements Operand {}
    }

    public boolean isNever() {
        return uses.isEmpty();
    }

    /** The values to bind the filters with. */
    public List<Constant> constants(HotStatement statement) {
        List<Constant> values = new ArrayList<>(operands.size());
        for (Operand operand : operands) {
            if (operand instanceof Operand.Known known) {
                values.add(known.value());
            } else if (operand instanceof Operand.Bound bound) {
                values.add(statement.value(bound.placeholder()));
            } else {
                values.add(statement.valueAt(((Operand.Written) operand).span()));
            }
        }
        return values;
    }
}
