package io.coldgate.sql.parser;

import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.lexer.Token;
import io.coldgate.sql.tree.DataType;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Aggregation;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.Cast;
import io.coldgate.sql.tree.Expression.Keyword;
import io.coldgate.sql.tree.Query.LimitClause;
import io.coldgate.sql.tree.Query.OrderKey;
import io.coldgate.sql.tree.Window;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Parses calls of functions, with the words that some of them take between their arguments. */
final class CallParser {
    /** Their first argument is a word, such as DAY. */
    private static final Set<String> TAKE_UNIT = Keywords.of("EXTRACT TIMESTAMPADD TIMESTAMPDIFF GET_FORMAT");

    private static final Set<String> TRIMMED_ENDS = Keywords.of("LEADING TRAILING BOTH");
    private static final Set<String> SEPARATORS = Keywords.of(", FROM FOR");

    private CallParser() {}

    /** A call whose arguments cannot be read is still a call, with one opaque argument. */
    static Expression call(TokenCursor in) {
        int start = in.position();
        String schema = in.peek(1).is(".") ? in.name() : null;
        in.take(".");
        Token name = in.word();
        String builtin = schema == null ? name.keyword() : "";
        if (builtin.equals("CAST") || builtin.equals("CONVERT")) {
            in.moveTo(start);
            return OpaqueParser.recovering(
                    in,
                    CallParser::cast,
                    cursor -> cursor.moveTo(cursor.tokens().after(start + 1)),
                    opaque -> opaque);
        }
        int open = in.position();
        int depth = in.depth();
        List<Expression> arguments = new ArrayList<>();
        Aggregation aggregation = null;
        try {
            in.expect("(");
            aggregation = arguments(in, builtin, arguments);
            in.expect(")");
        } catch (UnknownSyntax e) {
            in.returnTo(depth);
            in.descend();
            int end = Math.min(in.tokens().after(open), in.tokens().size());
            arguments = List.of(OpaqueParser.scan(in, new Span(open, end), e.index()));
            aggregation = null;
        }
        in.returnTo(depth);
        if (in.take("WITHIN", "GROUP", "(")) {
            aggregation = new Aggregation(false, QueryParser.orderBy(in), null, null);
            in.expect(")");
        }
        Window window = over(in);
        boolean quoted = name.kind() == Token.Kind.QUOTED_NAME;
        return new Call(in.since(start), schema, name.name(in.dialect()), quoted, arguments, aggregation, window);
    }

    /** Adds the arguments to the list, and returns the clauses that only an aggregate has. */
    private static @Nullable Aggregation arguments(TokenCursor in, String function, List<Expression> arguments) {
        int start = in.position();
        boolean distinct = in.take("DISTINCT") || in.take("DISTINCTROW");
        in.take("ALL");
        if (in.sees("*", ")")) {
            arguments.add(OperandParser.columnOrStar(in));
        } else if (function.equals("POSITION")) {
            arguments.add(ExpressionParser.arithmetic(in, 0));
            in.expect("IN");
        } else if (TAKE_UNIT.contains(function)
                || (function.equals("TRIM") && in.peek().in(TRIMMED_ENDS))) {
            String word = in.word().keyword().replace("SQL_TSI_", "");
            arguments.add(new Keyword(in.since(start), word));
            in.takeAny(SEPARATORS);
        }
        if (!in.sees(")")) {
            do {
                arguments.add(ExpressionParser.expression(in));
            } while (in.takeAny(SEPARATORS) != null);
        }
        int using = in.position();
        if (function.equals("CHAR") && in.take("USING")) {
            String charset = in.nameOrString().toUpperCase(Locale.ROOT);
            arguments.add(new Keyword(in.since(using), "USING " + charset));
        } else if (function.equals("WEIGHT_STRING") && in.take("AS")) {
            DataType type = DataTypeParser.type(in);
            arguments.add(new Keyword(
                    in.since(using),
                    "AS " + in.dialect().decode(in.tokens().typed(type.span())).toUpperCase(Locale.ROOT)));
        }
        List<OrderKey> orderBy = QueryParser.orderBy(in, cursor -> cursor.sees("SEPARATOR"));
        Expression separator = in.take("SEPARATOR") ? OperandParser.operand(in) : null;
        LimitClause limit = QueryParser.limit(in);
        return distinct || !orderBy.isEmpty() || separator != null || limit != null
                ? new Aggregation(distinct, orderBy, separator, limit)
                : null;
    }

    private static Expression cast(TokenCursor in) {
        int start = in.position();
        in.next();
        in.expect("(");
        Expression operand = ExpressionParser.expression(in);
        DataType type;
        if (in.take("USING")) {
            int name = in.position();
            String charset = in.nameOrString();
            type = new DataType(in.since(name), "CHAR", List.of(), Set.of(), charset, null);
        } else if (in.take("AS") || in.take(",")) {
            type = DataTypeParser.type(in);
        } else {
            throw in.unknown();
        }
        in.expect(")");
        return new Cast(in.since(start), operand, type);
    }

    private static @Nullable Window over(TokenCursor in) {
        int start = in.position();
        // These are the defaults, and the only choices that the servers run.
        in.take("FROM", "FIRST");
        in.take("RESPECT", "NULLS");
        if (!in.take("OVER")) {
            in.moveTo(start);
            return null;
        }
        if (in.sees("(")) {
            return window(in);
        }
        int name = in.position();
        String base = in.name();
        return new Window(in.since(name), base, List.of(), List.of(), null);
    }

    static Window window(TokenCursor in) {
        int start = in.position();
        int depth = in.depth();
        in.descend(3);
        in.expect("(");
        String base = in.peek().isName() && !startsFrame(in) ? in.name() : null;
        List<Expression> partitionBy = in.take("PARTITION", "BY")
                ? in.list(cursor ->
                        QueryParser.key(cursor, CallParser::startsFrame).expression())
                : List.of();
        List<OrderKey> orderBy = QueryParser.orderBy(in, CallParser::startsFrame);
        Window.Frame frame = startsFrame(in) ? frame(in) : null;
        in.expect(")");
        in.returnTo(depth);
        return new Window(in.since(start), base, partitionBy, orderBy, frame);
    }

    private static boolean startsFrame(TokenCursor in) {
        return in.sees("ROWS") || in.sees("RANGE");
    }

    private static Window.Frame frame(TokenCursor in) {
        int start = in.position();
        boolean rows = in.next().is("ROWS");
        boolean between = in.take("BETWEEN");
        Window.Bound first = bound(in);
        Window.Bound last = between && in.take("AND") ? bound(in) : null;
        in.take("EXCLUDE", "NO", "OTHERS");
        return new Window.Frame(in.since(start), rows, first, last);
    }

    private static Window.Bound bound(TokenCursor in) {
        int start = in.position();
        if (in.take("CURRENT", "ROW")) {
            return new Window.Bound(in.since(start), "CURRENT ROW", null);
        }
        Expression distance = in.take("UNBOUNDED") ? null : OperandParser.operand(in);
        String direction = in.takeAny(Set.of("PRECEDING", "FOLLOWING"));
        if (direction == null) {
            throw in.unknown();
        }
        return new Window.Bound(in.since(start), direction, distance);
    }
}
