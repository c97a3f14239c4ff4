package io.coldgate.sql.parser;

import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Between;
import io.coldgate.sql.tree.Expression.Binary;
import io.coldgate.sql.tree.Expression.Collate;
import io.coldgate.sql.tree.Expression.InList;
import io.coldgate.sql.tree.Expression.InSubquery;
import io.coldgate.sql.tree.Expression.Interval;
import io.coldgate.sql.tree.Expression.Is;
import io.coldgate.sql.tree.Expression.Like;
import io.coldgate.sql.tree.Expression.Literal;
import io.coldgate.sql.tree.Expression.Logical;
import io.coldgate.sql.tree.Expression.Quantified;
import io.coldgate.sql.tree.Expression.Subquery;
import io.coldgate.sql.tree.Expression.Unary;
import io.coldgate.sql.tree.Operator;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Parses operators, with the server's precedence. Each method is one level of its grammar, from the loosest. */
final class ExpressionParser {
    /** What can follow a whole expression. An opaque one ends at the first of these. */
    private static final Set<String> ENDS = Keywords.of("""
            , ) ; FROM INTO WHERE GROUP HAVING ORDER LIMIT FETCH FOR LOCK PROCEDURE UNION EXCEPT INTERSECT WITH ASC DESC AS
            ON USING SET JOIN INNER CROSS NATURAL STRAIGHT_JOIN LEFT RIGHT }""");

    private static final Map<String, Operator> COMPARISONS = Map.of(
            "=", Operator.EQUAL,
            "<=>", Operator.NULL_SAFE_EQUAL,
            "<>", Operator.NOT_EQUAL,
            "!=", Operator.NOT_EQUAL,
            "<", Operator.LESS,
            "<=", Operator.LESS_OR_EQUAL,
            ">", Operator.GREATER,
            ">=", Operator.GREATER_OR_EQUAL);
    private static final Set<String> QUANTIFIERS = Keywords.of("ANY SOME ALL");
    private static final Set<String> PREDICATES = Keywords.of("IN BETWEEN LIKE REGEXP RLIKE");

    private ExpressionParser() {}

    /** An expression that is all of a clause, or of an entry in a list. What cannot be parsed there is opaque. */
    static Expression whole(TokenCursor in) {
        return whole(in, cursor -> false);
    }

    /** @param follows whether what comes next may follow the expression, though it ends no clause */
    static Expression whole(TokenCursor in, Predicate<TokenCursor> follows) {
        Expression parsed = OpaqueParser.recovering(
                in,
                cursor -> {
                    Expression expression = expression(cursor);
                    if (!atBoundary(cursor) && !follows.test(cursor)) {
                        throw cursor.unknown();
                    }
                    return expression;
                },
                ExpressionParser::skipToBoundary,
                opaque -> opaque);
        if (parsed.span().isEmpty()) {
            throw in.unknown();
        }
        return parsed;
    }

    private static void skipToBoundary(TokenCursor in) {
        for (int braces = 0; !in.atEnd() && (braces > 0 ? !in.sees(")") : !atBoundary(in)); in.skip()) {
            braces += in.sees("{") ? 1 : in.sees("}") ? -1 : 0;
        }
    }

    static boolean atBoundary(TokenCursor in) {
        boolean function = (in.sees("LEFT") || in.sees("RIGHT")) && in.peek(1).is("(");
        return in.atEnd() || (in.peek().in(ENDS) && !function) || QueryParser.startsUnreservedClause(in);
    }

    static Expression expression(TokenCursor in) {
        int height = in.height();
        in.descend();
        Expression expression = logical(in, Operator.OR);
        in.returnTo(height);
        return expression;
    }

    private static Expression logical(TokenCursor in, Operator operator) {
        Expression first = logicalOperand(in, operator);
        if (!takeLogical(in, operator)) {
            return first;
        }
        List<Expression> operands = new ArrayList<>(List.of(first));
        do {
            operands.add(logicalOperand(in, operator));
        } while (takeLogical(in, operator));
        return new Logical(in.since(first), operator, operands);
    }

    private static Expression logicalOperand(TokenCursor in, Operator operator) {
        int height = in.height();
        Expression operand = operator == Operator.AND
                ? negation(in)
                : logical(in, operator == Operator.OR ? Operator.XOR : Operator.AND);
        in.returnTo(height);
        return operand;
    }

    private static boolean takeLogical(TokenCursor in, Operator operator) {
        return in.take(operator.sql())
                || (operator == Operator.AND && in.take("&&"))
                || (operator == Operator.OR && in.take("||"));
    }

    private static Expression negation(TokenCursor in) {
        int start = in.position();
        if (!in.dialect().highNotPrecedence() && in.take("NOT")) {
            in.descend();
            Expression operand = negation(in);
            return new Unary(in.since(start), Operator.NOT, operand);
        }
        return comparison(in);
    }

    private static Expression comparison(TokenCursor in) {
        Expression left = predicate(in);
        while (true) {
            Operator operator = COMPARISONS.get(in.peek().keyword());
            if (in.take("IS")) {
                left = is(in, left);
            } else if (operator == null) {
                return left;
            } else if (in.peek(1).in(QUANTIFIERS) && in.peek(2).is("(")) {
                in.next();
                boolean all = in.next().is("ALL");
                Subquery subquery = QueryParser.subquery(in);
                left = new Quantified(in.since(left), left, operator, all, subquery);
            } else {
                in.next();
                Expression right = predicate(in);
                left = new Binary(in.since(left), operator, left, right);
            }
            in.descend();
        }
    }

    private static Expression is(TokenCursor in, Expression subject) {
        boolean negated = in.take("NOT");
        Literal.Kind value = switch (in.peek().keyword()) {
            case "NULL", "UNKNOWN", "\\N" -> Literal.Kind.NULL;
            case "TRUE" -> Literal.Kind.TRUE;
            case "FALSE" -> Literal.Kind.FALSE;
            default -> throw in.unknown();
        };
        in.next();
        return new Is(in.since(subject), subject, negated, value);
    }

    private static boolean startsPredicate(TokenCursor in) {
        return in.peek(in.sees("NOT") ? 1 : 0).in(PREDICATES)
                || in.sees("SOUNDS", "LIKE")
                || in.sees("MEMBER", "OF")
                || in.sees("MEMBER", "(");
    }

    private static Expression predicate(TokenCursor in) {
        Expression subject = arithmetic(in, 0);
        if (!startsPredicate(in)) {
            return subject;
        }
        in.descend();
        boolean negated = in.take("NOT");
        String word = in.next().keyword();
        Expression predicate = switch (word) {
            case "IN" -> membership(in, subject, negated);
            case "BETWEEN" -> between(in, subject, negated);
            case "MEMBER" -> {
                in.take("OF");
                Expression array = OperandParser.operand(in);
                yield new Binary(in.since(subject), Operator.MEMBER_OF, subject, array);
            }
            default -> like(in, subject, negated, word);
        };
        // MySQL rejects a LIKE b IN (c), and MariaDB's versions disagree on what it means.
        if (startsPredicate(in)) {
            throw in.unknown();
        }
        return predicate;
    }

    private static Expression membership(TokenCursor in, Expression subject, boolean negated) {
        if (QueryParser.startsSubquery(in)) {
            Subquery subquery = QueryParser.subquery(in);
            return new InSubquery(in.since(subject), subject, negated, subquery);
        }
        List<Expression> values = in.enclosedList(ExpressionParser::whole);
        if (values.isEmpty()) {
            throw in.unknown();
        }
        return new InList(in.since(subject), subject, negated, values);
    }

    private static Expression between(TokenCursor in, Expression subject, boolean negated) {
        Expression low = arithmetic(in, 0);
        if (!takeLogical(in, Operator.AND)) {
            throw in.unknown();
        }
        Expression high = arithmetic(in, 0);
        return new Between(in.since(subject), subject, negated, low, high);
    }

    private static Expression like(TokenCursor in, Expression subject, boolean negated, String word) {
        Operator operator = word.equals("LIKE")
                ? Operator.LIKE
                : word.equals("SOUNDS") && in.take("LIKE") ? Operator.SOUNDS_LIKE : Operator.REGEXP;
        Expression pattern = arithmetic(in, 0);
        Expression escape = operator == Operator.LIKE && in.take("ESCAPE") ? unary(in) : null;
        return new Like(in.since(subject), subject, negated, operator, pattern, escape);
    }

    private static @Nullable Operator arithmeticOperator(TokenCursor in) {
        return switch (in.peek().keyword()) {
            case "|" -> Operator.BIT_OR;
            case "&" -> Operator.BIT_AND;
            case "<<" -> Operator.SHIFT_LEFT;
            case ">>" -> Operator.SHIFT_RIGHT;
            case "+" -> Operator.PLUS;
            case "-" -> Operator.MINUS;
            case "*" -> Operator.TIMES;
            case "/" -> Operator.DIVIDE;
            case "DIV" -> Operator.DIV;
            case "%", "MOD" -> Operator.MOD;
            case "^" -> Operator.BIT_XOR;
            case "||" -> in.dialect().pipesAsConcat() ? Operator.CONCAT : null;
            default -> null;
        };
    }

    private static int precedence(Operator operator) {
        return switch (operator) {
            case BIT_OR -> 1;
            case BIT_AND -> 2;
            case SHIFT_LEFT, SHIFT_RIGHT -> 3;
            case PLUS, MINUS -> 4;
            case TIMES, DIVIDE, DIV, MOD -> 5;
            case BIT_XOR -> 6;
            default -> 7;
        };
    }

    /** Takes the operators that bind more tightly than the given precedence. */
    static Expression arithmetic(TokenCursor in, int above) {
        Expression left = unary(in);
        for (Operator operator = arithmeticOperator(in);
                operator != null && precedence(operator) > above;
                operator = arithmeticOperator(in)) {
            in.next();
            in.descend();
            Expression right = arithmetic(in, precedence(operator));
            // INTERVAL 1 DAY + a = b adds the day to all of a = b, whatever stands before it.
            if (left instanceof Interval
                    && !atBoundary(in)
                    && !in.peek().isName()
                    && !in.sees("AND")
                    && !in.sees("OR")) {
                throw in.unknown();
            }
            left = new Binary(in.since(left), operator, left, right);
        }
        return left;
    }

    private static Expression unary(TokenCursor in) {
        int start = in.position();
        Operator operator = switch (in.peek().keyword()) {
            case "+" -> Operator.PLUS;
            case "-" -> Operator.MINUS;
            case "~" -> Operator.BIT_NOT;
            case "!" -> Operator.NOT;
            case "NOT" -> in.dialect().highNotPrecedence() ? Operator.NOT : null;
            case "BINARY" -> Operator.BINARY;
            default -> null;
        };
        if (operator == null) {
            return suffixed(in, OperandParser.operand(in));
        }
        in.next();
        in.descend();
        Expression operand = unary(in);
        return new Unary(in.since(start), operator, operand);
    }

    private static Expression suffixed(TokenCursor in, Expression operand) {
        Expression left = operand;
        while (in.sees("COLLATE") || in.sees("->") || in.sees("->>")) {
            in.descend();
            if (in.take("COLLATE")) {
                String collation = in.nameOrString();
                left = new Collate(in.since(left), left, collation);
            } else {
                Operator operator = in.next().is("->") ? Operator.JSON_EXTRACT : Operator.JSON_UNQUOTE;
                Expression path = LiteralParser.singleString(in);
                left = new Binary(in.since(left), operator, left, path);
            }
        }
        return left;
    }
}
