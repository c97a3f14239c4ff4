package io.coldgate.sql.tree;

import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.tree.Expression.Keyword;
import io.coldgate.sql.tree.Query.LimitClause;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A statement that reads the warnings or the row count that the previous one left. */
public interface DiagnosticCommand extends Node {
    /**
     * SHOW WARNINGS or SHOW ERRORS.
     *
     * @param counts whether it has {@code COUNT(*)}
     */
    record ShowConditions(
            Span span,
            boolean errorsOnly,
            boolean counts,
            @Nullable LimitClause limit) implements DiagnosticCommand {
        @Override
        public List<Node> children() {
            return Children.of(limit);
        }
    }

    /**
     * {@code GET [CURRENT] DIAGNOSTICS [CONDITION number] target = ITEM, ...}.
     *
     * @param condition null if it asks about the statement as a whole
     */
    record GetDiagnostics(Span span, @Nullable Expression condition, List<DiagnosticAssignment> assignments)
            implements DiagnosticCommand {
        @Override
        public List<Node> children() {
            return Children.of(condition, assignments);
        }
    }

    /** {@code target = ITEM}, where the item is a word such as ROW_COUNT or MESSAGE_TEXT. */
    record DiagnosticAssignment(Span span, Expression target, Keyword item) implements Node {
        @Override
        public List<Node> children() {
            return List.of(target, item);
        }
    }
}
