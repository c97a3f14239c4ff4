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

/**
 * Parses operators, with the server's precedence. Each method is one level of its grammar, from the loosest. A level is
 * handed its first operand, so that it takes no room on the stack while a nested operand is parsed.
 */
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

    /** From the loosest. */
    private static final List<Operator> LOGICAL = List.of(Operator.OR, Operator.XOR, Operator.AND);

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
        for (int braces = 0;
                !in.atEnd() && (braces > 0 ? !in.sees(")") : !atBoundary(in) || insideOperand(in));
                in.skip()) {
            braces += in.sees("{") ? 1 : in.sees("}") ? -1 : 0;
        }
    }

    /** Whether the FOR, GROUP or FROM that comes next is a part of an operand, and starts no clause. */
    private static boolean insideOperand(TokenCursor in) {
        return (in.sees("FOR")
                        && in.peek(-1).is("VALUE")
                        && (in.peek(-2).is("NEXT") || in.peek(-2).is("PREVIOUS")))
                || (in.sees("GROUP", "(") && in.peek(-1).is("WITHIN"))
                || in.sees("FROM", "FIRST", "OVER")
                || in.sees("FROM", "FIRST", "RESPECT", "NULLS");
    }

    static boolean atBoundary(TokenCursor in) {
        boolean function = (in.sees("LEFT") || in.sees("RIGHT")) && in.peek(1).is("(");
        return in.atEnd() || (in.peek().in(ENDS) && !function) || QueryParser.startsUnreservedClause(in);
    }

    static Expression expression(TokenCursor in) {
        int depth = in.depth();
        in.descend(3);
        Expression expression = logical(in, negation(in), 0);
        in.returnTo(depth);
        return expression;
    }

    /** Takes the operators from this index of {@link #LOGICAL} on. */
    private static Expression logical(TokenCursor in, Expression first, int loosest) {
        int depth = in.depth();
        Expression left = first;
        for (int level = LOGICAL.size() - 1; level >= loosest; level--) {
            Operator operator = LOGICAL.get(level);
            if (takeLogical(in, operator)) {
                List<Expression> operands = new ArrayList<>(List.of(left));
                in.descend();
                do {
                    operands.add(logical(in, negation(in), level + 1));
                } while (takeLogical(in, operator));
                in.returnTo(depth);
                left = new Logical(in.since(left), operator, operands);
            }
        }
        return left;
    }

    private static boolean takeLogical(TokenCursor in, Operator operator) {
        return in.take(operator.sql())
                || (operator == Operator.AND && in.take("&&"))
                || (operator == Operator.OR && !in.dialect().pipesAsConcat() && in.take("||"));
    }

    private static Expression negation(TokenCursor in) {
        int start = in.position();
        if (!in.dialect().highNotPrecedence() && in.take("NOT")) {
            int depth = in.depth();
            in.descend();
            Expression operand = negation(in);
            in.returnTo(depth);
            return new Unary(in.since(start), Operator.NOT, operand);
        }
        return comparison(in, predicate(in, arithmetic(in, unary(in), 0)));
    }

    private static Expression comparison(TokenCursor in, Expression first) {
        int depth = in.depth();
        Expression left = first;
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
                in.descend();
                Expression right = predicate(in, arithmetic(in, unary(in), 0));
                left = new Binary(in.since(left), operator, left, right);
            }
            in.returnTo(depth);
        }
    }

    private static Expression is(TokenCursor in, Expression subject) {
        boolean negated = in.take("NOT");
        boolean truthTest = !in.sees("NULL") && !in.sees("\\N");
        Literal.Kind value = switch (in.peek().keyword()) {
            case "NULL", "UNKNOWN", "\\N" -> Literal.Kind.NULL;
            case "TRUE" -> Literal.Kind.TRUE;
            case "FALSE" -> Literal.Kind.FALSE;
            default -> throw in.unknown();
        };
        in.next();
        // On MySQL only IS NULL can be compared or tested again.
        if (truthTest
                && !in.mariaDb()
                && (in.sees("IS") || COMPARISONS.containsKey(in.peek().keyword()))) {
            throw in.unknown();
        }
        return new Is(in.since(subject), subject, negated, value);
    }

    private static boolean startsPredicate(TokenCursor in) {
        return in.peek(in.sees("NOT") ? 1 : 0).in(PREDICATES)
                || in.sees("SOUNDS", "LIKE")
                || in.sees("MEMBER", "OF")
                || in.sees("MEMBER", "(");
    }

    private static Expression predicate(TokenCursor in, Expression subject) {
        if (!startsPredicate(in)) {
            return subject;
        }
        int depth = in.depth();
        in.descend(2);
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
        in.returnTo(depth);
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
        // MySQL allows no arithmetic in a pattern of LIKE.
        boolean simple = operator == Operator.LIKE && !in.mariaDb();
        Expression pattern = simple ? concatenation(in) : arithmetic(in, 0);
        Expression escape = operator == Operator.LIKE && in.take("ESCAPE") ? concatenation(in) : null;
        return new Like(in.since(subject), subject, negated, operator, pattern, escape);
    }

    /** An operand with no operator between values but the {@code ||} of PIPES_AS_CONCAT. */
    private static Expression concatenation(TokenCursor in) {
        return arithmetic(in, precedence(Operator.BIT_XOR));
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
        return arithmetic(in, unary(in), above);
    }

    private static Expression arithmetic(TokenCursor in, Expression first, int above) {
        int depth = in.depth();
        Expression left = first;
        for (Operator operator = arithmeticOperator(in);
                operator != null && precedence(operator) > above;
                operator = arithmeticOperator(in)) {
            in.next();
            in.descend();
            // In a + INTERVAL 1 DAY * 2, the product is of the sum.
            boolean shift =
                    (operator == Operator.PLUS || operator == Operator.MINUS) && OperandParser.startsInterval(in);
            Expression right = shift ? OperandParser.operand(in) : arithmetic(in, unary(in), precedence(operator));
            // The sum is not an operand that || can take.
            if (shift && arithmeticOperator(in) == Operator.CONCAT) {
                throw in.unknown();
            }
            in.returnTo(depth);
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
            Expression operand = OperandParser.operand(in);
            return operand instanceof Interval && in.take("+") ? leadingInterval(in, operand) : suffixed(in, operand);
        }
        in.next();
        // To MariaDB, -INTERVAL 1 DAY + a is the day before a. MySQL negates the day after.
        if (OperandParser.startsInterval(in)) {
            throw in.unknown();
        }
        int depth = in.depth();
        in.descend();
        Expression operand = unary(in);
        in.returnTo(depth);
        return new Unary(in.since(start), operator, operand);
    }

    /**
     * {@code INTERVAL 1 DAY + a * b} adds the day to all the arithmetic after it. The servers disagree on whether that
     * goes on to a comparison.
     */
    private static Expression leadingInterval(TokenCursor in, Expression interval) {
        int depth = in.depth();
        in.descend(3);
        Expression date = arithmetic(in, 0);
        in.returnTo(depth);
        requireNoOperator(in);
        return new Binary(in.since(interval), Operator.PLUS, interval, date);
    }

    /** For the end of an operand that takes all it can: the servers disagree on where a further operator belongs. */
    static void requireNoOperator(TokenCursor in) {
        if (arithmeticOperator(in) != null
                || COMPARISONS.containsKey(in.peek().keyword())
                || startsPredicate(in)
                || in.sees("IS")
                || in.sees("ESCAPE")
                || in.sees("COLLATE")) {
            throw in.unknown();
        }
    }

    private static Expression suffixed(TokenCursor in, Expression operand) {
        Expression left = operand;
        while (in.sees("COLLATE") || in.sees("->") || in.sees("->>")) {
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
