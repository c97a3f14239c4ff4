package io.coldgate.sql.tree;

import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.tree.Expression.Literal;
import java.util.List;

/**
 * Syntax that the parser does not know. An analysis must assume the worst of it.
 *
 * @param near the first word that could not be read, for an error message
 * @param hidesQuery whether it has a SELECT or TABLE outside the subqueries among its children
 * @param children the columns, tables, calls, variables, parameters and subqueries that it seems to hold
 */
public record Opaque(Span span, String near, boolean hidesQuery, List<Node> children) implements Expression, Query {
    /** Whether it is ODBC's <code>{d '2024-01-01'}</code> or its kin, which hides nothing but its type. */
    public boolean isLiteral() {
        return children.size() == 1 && children.get(0) instanceof Literal;
    }
}
