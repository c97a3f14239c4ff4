package io.coldgate.execution.hot;

import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Dml.Searched;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Between;
import io.coldgate.sql.tree.Expression.Binary;
import io.coldgate.sql.tree.Expression.InList;
import io.coldgate.sql.tree.Expression.Like;
import io.coldgate.sql.tree.Expression.Literal;
import io.coldgate.sql.tree.Expression.Logical;
import io.coldgate.sql.tree.Expression.Parenthesized;
import io.coldgate.sql.tree.Expression.Placeholder;
import io.coldgate.sql.tree.Expression.Row;
import io.coldgate.sql.tree.Expression.Unary;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Query.Select;
import io.coldgate.sql.tree.TableExpression.Join;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Puts placeholders where the WHERE and ON clauses of a statement compare with literals, or with other constants that the
 * gateway can work out. Whatever is then planned cannot depend on their values, and each can be traced through the
 * queries that a write implies.
 */
final class ConditionLiterals {
    private final Edits edits;
    private final int firstIndex;
    private final List<Expression> replaced = new ArrayList<>();

    ConditionLiterals(Statement sql) {
        this.edits = new Edits(sql);
        this.firstIndex = sql.root().all(Placeholder.class).stream()
                .mapToInt(placeholder -> placeholder.index() + 1)
                .max()
                .orElse(0);
        for (Node node : sql.root().all(Node.class)) {
            if (node instanceof Select select) {
                replaceIn(select.where());
            } else if (node instanceof Searched searched) {
                replaceIn(searched.where());
            } else if (node instanceof Join join) {
                replaceIn(join.on());
            }
        }
    }

    private void replaceIn(@Nullable Node node) {
        if (node instanceof Expression literal && OperandPlanner.varies(literal)) {
            edits.replace(literal, RawSql.format(" ?%s ", firstIndex + replaced.size()));
            replaced.add(literal);
        } else if (node != null && leadsToComparisons(node)) {
            node.children().forEach(this::replaceIn);
        }
    }

    static boolean isKeyword(Literal literal) {
        return literal.kind() == Literal.Kind.NULL
                || literal.kind() == Literal.Kind.TRUE
                || literal.kind() == Literal.Kind.FALSE;
    }

    private static boolean leadsToComparisons(Node node) {
        return node instanceof Logical
                || node instanceof Unary
                || node instanceof Parenthesized
                || node instanceof Row
                || node instanceof Between
                || node instanceof InList
                || node instanceof Like
                || (node instanceof Binary binary && binary.operator().isComparison());
    }

    /** The statement with the placeholders. */
    Statement statement() {
        return edits.apply();
    }

    /** The literal of the original statement that a placeholder stands for. Null for one of the client's own. */
    @Nullable
    Expression literalFor(Placeholder placeholder) {
        return placeholder.index() < firstIndex ? null : replaced.get(placeholder.index() - firstIndex);
    }

    /** The literals of the original statement that now have placeholders. */
    List<Expression> replaced() {
        return replaced;
    }
}
