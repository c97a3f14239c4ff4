package io.coldgate.sql.parser;

import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.lexer.Token;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.Case;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Expression.Exists;
import io.coldgate.sql.tree.Expression.FullTextMatch;
import io.coldgate.sql.tree.Expression.Interval;
import io.coldgate.sql.tree.Expression.Keyword;
import io.coldgate.sql.tree.Expression.Literal;
import io.coldgate.sql.tree.Expression.Parenthesized;
import io.coldgate.sql.tree.Expression.Row;
import io.coldgate.sql.tree.Expression.Star;
import io.coldgate.sql.tree.Expression.Subquery;
import io.coldgate.sql.tree.Expression.Variable;
import io.coldgate.sql.tree.Expression.VariableAssignment;
import io.coldgate.sql.tree.Expression.When;
import io.coldgate.sql.tree.Opaque;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Parses what stands between operators. */
final class OperandParser {
    /** Reserved words that name a function before a parenthesis. */
    private static final Set<String> RESERVED_FUNCTIONS = Keywords.of("LEFT RIGHT MOD DEFAULT VALUES INTERVAL");

    private OperandParser() {}

    static Expression operand(TokenCursor in) {
        Literal literal = LiteralParser.literal(in);
        if (literal != null) {
            return literal;
        }
        Token token = in.peek();
        if (token.kind() == Token.Kind.VARIABLE || token.kind() == Token.Kind.PARAMETER) {
            return maybeAssigned(in, LiteralParser.variableOrPlaceholder(in));
        }
        if (in.sees("(")) {
            return QueryParser.startsSubquery(in) ? QueryParser.subquery(in) : parenthesized(in);
        }
        Expression special = special(in);
        if (special != null) {
            return special;
        }
        int start = in.position();
        if (token.in(Keywords.NILADIC)
                && (!token.isName() || in.mariaDb())
                && !in.peek(1).is("(")) {
            in.next();
            return new Call(in.since(start), null, token.text(), false, List.of(), null, null);
        }
        boolean callable = token.isName() || token.in(RESERVED_FUNCTIONS) || token.in(Keywords.NILADIC);
        if (callable && (in.peek(1).is("(") || (in.peek(1).is(".") && in.peek(3).is("(")))) {
            return CallParser.call(in);
        }
        if (in.take("DEFAULT") || in.take("IGNORE")) {
            return new Keyword(in.since(start), token.keyword());
        }
        Expression name = columnOrStar(in);
        if (name instanceof Star) {
            throw in.unknown();
        }
        return name;
    }

    private static Expression maybeAssigned(TokenCursor in, Expression operand) {
        if (operand instanceof Variable variable && in.take(":=")) {
            Expression value = ExpressionParser.expression(in);
            ExpressionParser.requireNoOperator(in);
            return new VariableAssignment(in.since(variable), variable, value);
        }
        return operand;
    }

    /** The forms that start with a keyword. Null, without moving, if none comes next. */
    private static @Nullable Expression special(TokenCursor in) {
        int start = in.position();
        if (in.take("CASE")) {
            return choice(in, start);
        }
        if (in.take("EXISTS")) {
            Subquery subquery = QueryParser.subquery(in);
            return new Exists(in.since(start), subquery);
        }
        if (in.sees("ROW", "(")) {
            return row(in);
        }
        if (startsInterval(in)) {
            in.next();
            Expression amount = ExpressionParser.expression(in);
            if (!in.peek().in(Keywords.TIME_UNITS) && !in.peek().keyword().startsWith("SQL_TSI_")) {
                throw in.unknown();
            }
            String unit = in.next().keyword().replace("SQL_TSI_", "");
            return new Interval(in.since(start), amount, unit);
        }
        if (in.take("MATCH")) {
            return match(in, start);
        }
        if (in.sees("NEXT", "VALUE", "FOR") || in.sees("PREVIOUS", "VALUE", "FOR")) {
            String function = in.sees("NEXT") ? "NEXTVAL" : "LASTVAL";
            in.moveTo(start + 3);
            Expression sequence = columnOrStar(in);
            return new Call(in.since(start), null, function, false, List.of(sequence), null, null);
        }
        return in.sees("{") ? escape(in) : null;
    }

    static boolean startsInterval(TokenCursor in) {
        return in.sees("INTERVAL") && !isIntervalFunction(in);
    }

    /** {@code INTERVAL(a, b)} is a function, and {@code INTERVAL (a) DAY} is not. */
    private static boolean isIntervalFunction(TokenCursor in) {
        int start = in.position();
        boolean opens = in.take("INTERVAL", "(");
        if (opens && !QueryParser.startsQuery(in)) {
            in.skipTo(Set.of(","));
        }
        boolean function = opens && in.sees(",");
        in.moveTo(start);
        return function;
    }

    private static Expression parenthesized(TokenCursor in) {
        return OpaqueParser.recovering(
                in,
                cursor -> {
                    int start = cursor.position();
                    cursor.expect("(");
                    List<Expression> items = cursor.list(ExpressionParser::expression);
                    cursor.expect(")");
                    return items.size() == 1
                            ? new Parenthesized(cursor.since(start), items.get(0))
                            : new Row(cursor.since(start), items);
                },
                TokenCursor::skip,
                opaque -> (Expression) opaque);
    }

    /** A row of any length, with or without the word ROW. */
    static Row row(TokenCursor in) {
        int start = in.position();
        in.take("ROW");
        List<Expression> items = in.enclosedList(ExpressionParser::whole);
        return new Row(in.since(start), items);
    }

    private static Expression choice(TokenCursor in, int start) {
        Expression subject = in.sees("WHEN") ? null : ExpressionParser.expression(in);
        List<When> whens = new ArrayList<>();
        do {
            int when = in.position();
            in.expect("WHEN");
            Expression test = ExpressionParser.expression(in);
            in.expect("THEN");
            Expression result = ExpressionParser.expression(in);
            whens.add(new When(in.since(when), test, result));
        } while (in.sees("WHEN"));
        Expression otherwise = in.take("ELSE") ? ExpressionParser.expression(in) : null;
        in.expect("END");
        return new Case(in.since(start), subject, whens, otherwise);
    }

    private static Expression match(TokenCursor in, int start) {
        List<Expression> columns =
                in.sees("(") ? in.enclosedList(OperandParser::columnOrStar) : in.list(OperandParser::columnOrStar);
        in.expect("AGAINST", "(");
        Expression search = ExpressionParser.arithmetic(in, 0);
        StringJoiner mode = new StringJoiner(" ");
        while (in.peek().kind() == Token.Kind.WORD) {
            mode.add(in.next().keyword());
        }
        in.expect(")");
        return new FullTextMatch(in.since(start), columns, search, mode.toString());
    }

    /** ODBC's <code>{d '2024-01-01'}</code> is a typed literal, and <code>{fn a}</code> is just {@code a}. */
    private static Expression escape(TokenCursor in) {
        int start = in.position();
        in.expect("{");
        String word = in.name();
        Expression inner = ExpressionParser.expression(in);
        in.expect("}");
        // The server keeps a string that is no valid date as a string, so the type of such a literal is not known here.
        return Set.of("d", "t", "ts").contains(word.toLowerCase(Locale.ROOT))
                ? new Opaque(in.since(start), word, false, List.of(inner))
                : new Parenthesized(in.since(start), inner);
    }

    /** A name of up to three parts, of which the last may be a star. */
    static Expression columnOrStar(TokenCursor in) {
        int start = in.position();
        in.take(".");
        List<String> parts = new ArrayList<>(3);
        do {
            if (parts.size() == 3) {
                throw in.unknown();
            }
            if (in.take("*")) {
                return new Star(in.since(start), fromEnd(parts, 2), fromEnd(parts, 1));
            }
            parts.add(in.name());
        } while (in.take("."));
        return new ColumnRef(in.since(start), fromEnd(parts, 3), fromEnd(parts, 2), parts.get(parts.size() - 1));
    }

    static ColumnRef column(TokenCursor in) {
        if (columnOrStar(in) instanceof ColumnRef column) {
            return column;
        }
        throw in.unknown();
    }

    private static @Nullable String fromEnd(List<String> parts, int place) {
        return parts.size() < place ? null : parts.get(parts.size() - place);
    }
}
