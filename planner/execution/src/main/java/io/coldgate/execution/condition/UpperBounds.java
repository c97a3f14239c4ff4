package io.coldgate.execution.condition;

import io.coldgate.execution.condition.ConditionOperands.Kind;
import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.lexer.Token;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.text.ColumnName;
import io.coldgate.sql.text.Statement;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Finds the subqueries of a job's condition that bound a value from above, as in {@code id < (SELECT MAX(id) - 100 FROM t)}.
 * A maximum over some of the rows is no higher than over all, so unseen rows can only make fewer rows match.
 */
final class UpperBounds {
    /** Months and years are left out: they map several days to one, and so can turn the order of two times round. */
    private static final Set<String> OFFSET_WORDS = Keywords.of("+ - * / ( ) INTERVAL SECOND MINUTE HOUR DAY WEEK");

    private final QueryStructure structure;
    private final Statement sql;
    private final ConditionOperands operands;

    private UpperBounds(QueryStructure structure, ConditionOperands operands) {
        this.structure = structure;
        this.sql = structure.sql();
        this.operands = operands;
    }

    static List<QueryBlock> in(QueryStructure structure, ConditionOperands operands) {
        UpperBounds bounds = new UpperBounds(structure, operands);
        return operands.terms().stream()
                .flatMap(term -> bounds.higherSide(term.span()).flatMap(bounds::maximum).stream())
                .toList();
    }

    private Optional<Span> higherSide(Span term) {
        int operator = sql.find(term, Set.of("<", "<=", ">", ">="));
        if (operator >= term.to()) {
            return Optional.empty();
        }
        Span left = operands.before(operator);
        Span right = operands.after(operator + 1);
        return left.from() == term.from() && right.to() == term.to()
                ? Optional.of(sql.get(operator).in(Set.of("<", "<=")) ? right : left)
                : Optional.empty();
    }

    private Optional<QueryBlock> maximum(Span side) {
        int open = sql.unwrapped(side).from();
        return Optional.ofNullable(sql.is(open, "(") && sql.is(open + 1, "SELECT") ? structure.blockAt(open + 1) : null)
                .filter(block ->
                        isOffset(new Span(sql.after(open), sql.unwrapped(side).to())))
                .filter(block -> block.span().to() == sql.partner(open)
                        && block.tables().size() == 1
                        && block.items().size() == 1
                        && Stream.of(QueryBlock.Clause.GROUP, QueryBlock.Clause.HAVING, QueryBlock.Clause.LIMIT)
                                .noneMatch(block::has)
                        && isMaximum(block.items().get(0).expression()));
    }

    /** Text is left out, as a comparison may order it differently from MAX. */
    private boolean isMaximum(Span item) {
        int open = item.from() + 1;
        if (!sql.is(item.from(), "MAX")
                || !sql.is(open, "(")
                || ColumnName.of(sql, sql.inside(open)) == null
                || !isOffset(new Span(sql.after(open), item.to()))) {
            return false;
        }
        Kind kind = operands.of(sql.inside(open)).kind();
        return kind == Kind.NUMBER || kind.hasDate();
    }

    /** Whether it is empty, or adds or subtracts a constant. */
    private boolean isOffset(Span rest) {
        return rest.isEmpty()
                || (sql.get(rest.from()).in(Set.of("+", "-"))
                        && rest.indexes()
                                .mapToObj(sql::get)
                                .allMatch(token -> token.kind() == Token.Kind.NUMBER || token.in(OFFSET_WORDS)));
    }
}
