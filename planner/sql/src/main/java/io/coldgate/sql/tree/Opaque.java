package io.coldgate.sql.tree;

import io.coldgate.sql.lexer.Span;
import java.util.List;

/**
 * Syntax that the parser does not know. An analysis must assume the worst of it.
 *
 * @param near the first word that could not be read, for an error message
 * @param hidesQuery whether it has a SELECT or TABLE outside the subqueries among its children
 * @param children the columns, tables, calls, variables, parameters and subqueries that it seems to hold
 */
public record Opaque(Span span, String near, boolean hidesQuery, List<Node> children) implements Expression, Query {}
