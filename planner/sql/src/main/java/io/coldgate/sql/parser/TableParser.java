package io.coldgate.sql.parser;

import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.lexer.Token;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.Subquery;
import io.coldgate.sql.tree.Identifier;
import io.coldgate.sql.tree.TableExpression;
import io.coldgate.sql.tree.TableExpression.DeclaredColumn;
import io.coldgate.sql.tree.TableExpression.DerivedTable;
import io.coldgate.sql.tree.TableExpression.Dual;
import io.coldgate.sql.tree.TableExpression.Join;
import io.coldgate.sql.tree.TableExpression.NamedTable;
import io.coldgate.sql.tree.TableExpression.NestedTables;
import io.coldgate.sql.tree.TableExpression.TableFunction;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Parses FROM clauses. Nothing here is opaque by itself: a table that was missed would give its hot rows alone. */
final class TableParser {
    private static final Set<String> HINTS = Keywords.of("USE FORCE IGNORE");

    /** A join operator and its right side, while it is not yet known how much that side holds. */
    private record Step(
            Join.Kind kind,
            boolean natural,
            TableExpression right,
            @Nullable Expression on,
            List<String> using,
            int end) {
        boolean takesCondition() {
            return !natural && on == null && using.isEmpty();
        }
    }

    private TableParser() {}

    /** A comma binds more loosely than JOIN. */
    static TableExpression tables(TokenCursor in) {
        int depth = in.depth();
        TableExpression left = joined(in);
        while (in.take(",")) {
            in.descend();
            TableExpression right = joined(in);
            left = new Join(in.since(left), Join.Kind.COMMA, false, left, right, null, List.of());
        }
        in.returnTo(depth);
        return left;
    }

    /**
     * Joins go from left to right, except that a condition belongs to the last join that lacks one. So in
     * {@code a LEFT JOIN b JOIN c ON x ON y}, the right side of the LEFT JOIN is {@code b JOIN c ON x}.
     */
    private static TableExpression joined(TokenCursor in) {
        TableExpression first = factor(in);
        List<Step> steps = new ArrayList<>();
        while (true) {
            if ((in.sees("ON") && !in.sees("ON", "DUPLICATE", "KEY")) || in.sees("USING", "(")) {
                condition(in, steps);
                continue;
            }
            boolean natural = in.take("NATURAL");
            Join.Kind kind = operator(in);
            if (kind == null) {
                return fold(first, steps);
            }
            in.descend();
            TableExpression right = factor(in);
            steps.add(new Step(kind, natural, right, null, List.of(), in.position()));
        }
    }

    private static Join.@Nullable Kind operator(TokenCursor in) {
        if (in.take("JOIN") || in.take("INNER", "JOIN") || in.take("CROSS", "JOIN")) {
            return Join.Kind.INNER;
        }
        if (in.take("LEFT", "JOIN") || in.take("LEFT", "OUTER", "JOIN")) {
            return Join.Kind.LEFT;
        }
        if (in.take("RIGHT", "JOIN") || in.take("RIGHT", "OUTER", "JOIN")) {
            return Join.Kind.RIGHT;
        }
        return in.take("STRAIGHT_JOIN") ? Join.Kind.STRAIGHT : null;
    }

    private static void condition(TokenCursor in, List<Step> steps) {
        int open = steps.size() - 1;
        while (open >= 0 && !steps.get(open).takesCondition()) {
            open--;
        }
        if (open < 0) {
            throw in.unknown();
        }
        Expression on = in.take("ON") ? ExpressionParser.whole(in) : null;
        List<String> using = on == null && in.take("USING") ? in.enclosedList(TokenCursor::name) : List.of();
        Step step = steps.get(open);
        TableExpression right = fold(step.right(), steps.subList(open + 1, steps.size()));
        steps.subList(open, steps.size()).clear();
        steps.add(new Step(step.kind(), false, right, on, using, in.position()));
    }

    private static TableExpression fold(TableExpression first, List<Step> steps) {
        TableExpression left = first;
        for (Step step : steps) {
            Span span = new Span(first.span().from(), step.end());
            left = new Join(span, step.kind(), step.natural(), left, step.right(), step.on(), step.using());
        }
        return left;
    }

    private static TableExpression factor(TokenCursor in) {
        int start = in.position();
        if (in.take("DUAL")) {
            return new Dual(in.since(start));
        }
        boolean lateral = in.sees("LATERAL", "(") && in.take("LATERAL");
        if (QueryParser.startsSubquery(in)) {
            Subquery subquery = QueryParser.subquery(in);
            String alias = alias(in);
            List<String> columns = alias != null && in.sees("(") ? in.enclosedList(TokenCursor::name) : List.of();
            return new DerivedTable(in.since(start), lateral, subquery, alias, columns);
        }
        // MariaDB takes any name in place of OJ.
        boolean braces = in.take("{");
        if (braces) {
            in.name();
        }
        if (braces || in.take("(")) {
            int depth = in.depth();
            in.descend(3);
            TableExpression inner = tables(in);
            in.returnTo(depth);
            in.expect(braces ? "}" : ")");
            return new NestedTables(in.since(start), inner);
        }
        return in.peek(1).is("(") ? function(in) : namedTable(in);
    }

    static NamedTable namedTable(TokenCursor in) {
        Identifier name = in.identifier();
        List<String> partitions = partitions(in);
        String alias = alias(in);
        boolean hinted = false;
        while (in.peek().in(HINTS) && (in.peek(1).is("INDEX") || in.peek(1).is("KEY"))) {
            hinted = true;
            in.skipTo(Set.of("("));
            in.enclosedList(TokenCursor::nameOrString);
        }
        return new NamedTable(in.since(name), name, partitions, alias, hinted);
    }

    /** A table to delete from or to lock, whose name may end in {@code .*}. */
    static Identifier target(TokenCursor in) {
        Identifier name = in.identifier();
        in.take(".", "*");
        return name;
    }

    static List<String> partitions(TokenCursor in) {
        return in.take("PARTITION") ? in.enclosedList(TokenCursor::name) : List.of();
    }

    private static @Nullable String alias(TokenCursor in) {
        return in.take("AS") || in.take("=") || (in.peek().isName() && !QueryParser.startsUnreservedClause(in))
                ? in.name()
                : null;
    }

    private static TableFunction function(TokenCursor in) {
        int start = in.position();
        List<DeclaredColumn> columns = new ArrayList<>();
        Call call;
        if (in.take("JSON_TABLE", "(")) {
            Expression document = ExpressionParser.whole(in);
            in.expect(",");
            Expression path = OperandParser.operand(in);
            declaredColumns(in, columns);
            in.expect(")");
            call = new Call(in.since(start), null, "JSON_TABLE", false, List.of(document, path), null, null);
        } else if (CallParser.call(in) instanceof Call other) {
            call = other;
        } else {
            throw in.unknown();
        }
        String alias = alias(in);
        return new TableFunction(in.since(start), call, columns, alias);
    }

    /** The paths and defaults of JSON_TABLE's columns are literals, so nothing in them concerns the gateway. */
    private static void declaredColumns(TokenCursor in, List<DeclaredColumn> columns) {
        in.expect("COLUMNS", "(");
        in.descend();
        do {
            if (in.sees("NESTED", "PATH") || (in.sees("NESTED") && in.peek(1).kind() == Token.Kind.STRING)) {
                in.skipTo(Set.of("COLUMNS"));
                declaredColumns(in, columns);
            } else {
                columns.add(
                        new DeclaredColumn(in.name(), in.take("FOR", "ORDINALITY") ? null : DataTypeParser.type(in)));
                in.skipTo(Set.of(",", "("));
            }
        } while (in.take(","));
        in.expect(")");
    }
}
