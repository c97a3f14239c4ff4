package io.coldgate.sql.parser;

import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.lexer.Token;
import io.coldgate.sql.lexer.Tokens;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Literal;
import io.coldgate.sql.tree.Expression.Row;
import io.coldgate.sql.tree.Expression.Subquery;
import io.coldgate.sql.tree.Identifier;
import io.coldgate.sql.tree.Query;
import io.coldgate.sql.tree.Query.Cte;
import io.coldgate.sql.tree.Query.Into;
import io.coldgate.sql.tree.Query.LimitClause;
import io.coldgate.sql.tree.Query.LockClause;
import io.coldgate.sql.tree.Query.NestedQuery;
import io.coldgate.sql.tree.Query.OrderKey;
import io.coldgate.sql.tree.Query.Select;
import io.coldgate.sql.tree.Query.SelectItem;
import io.coldgate.sql.tree.Query.SetOperation;
import io.coldgate.sql.tree.Query.TableQuery;
import io.coldgate.sql.tree.Query.Tail;
import io.coldgate.sql.tree.Query.ValuesQuery;
import io.coldgate.sql.tree.Query.WithClause;
import io.coldgate.sql.tree.Query.WithQuery;
import io.coldgate.sql.tree.TableExpression;
import io.coldgate.sql.tree.TableExpression.NamedTable;
import io.coldgate.sql.tree.Window;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Parses queries and their clauses. */
final class QueryParser {
    private static final Set<String> AFTER_NESTED = Keywords.of(") UNION EXCEPT INTERSECT ORDER LIMIT FETCH FOR LOCK");
    private static final Set<String> OPTIONS = Keywords.of("""
            ALL DISTINCT DISTINCTROW HIGH_PRIORITY STRAIGHT_JOIN SQL_SMALL_RESULT SQL_BIG_RESULT SQL_BUFFER_RESULT
            SQL_NO_CACHE SQL_CALC_FOUND_ROWS""");
    private static final Set<String> MARIADB_OPTIONS = Keywords.of("SQL_CACHE UNIQUE");
    private static final Set<String> AFTER_INTO =
            Keywords.of("FROM WHERE GROUP HAVING WINDOW ORDER LIMIT FOR LOCK UNION EXCEPT INTERSECT ;");

    private QueryParser() {}

    /** Whether a query comes next, perhaps in parentheses. */
    static boolean startsQuery(TokenCursor in) {
        return startsQuery(in, in.position());
    }

    /** Whether a parenthesis comes next that holds a query, and not an expression or a join that starts with one. */
    static boolean startsSubquery(TokenCursor in) {
        return in.sees("(") && holdsQuery(in, in.position());
    }

    private static boolean startsQuery(TokenCursor in, int at) {
        Token first = in.tokens().get(at);
        return switch (first.keyword()) {
            case "SELECT", "WITH", "TABLE" -> true;
            case "VALUES" -> in.tokens().get(at + 1).is("ROW") || (in.mariaDb() && !in.inUpsert());
            case "(" -> holdsQuery(in, at);
            default -> false;
        };
    }

    private static boolean holdsQuery(TokenCursor in, int open) {
        Tokens tokens = in.tokens();
        Token next = tokens.get(tokens.after(open + 1));
        return (!tokens.get(open + 1).is("(") || next.in(AFTER_NESTED) || (in.mariaDb() && next.is("OFFSET")))
                && startsQuery(in, open + 1);
    }

    /** These words start a clause, though at least one server allows them as names elsewhere. */
    static boolean startsUnreservedClause(TokenCursor in) {
        return (in.sees("WINDOW") && in.peek(2).is("AS") && in.peek(3).is("("))
                || (in.sees("OFFSET") && (in.peek(2).is("ROWS") || in.peek(2).is("ROW")))
                || (in.sees("RETURNING") && in.mariaDb());
    }

    /** The query is opaque if it cannot be read. */
    static Subquery subquery(TokenCursor in) {
        int start = in.position();
        Subquery parsed = in.subqueries().get(start);
        if (parsed == null) {
            in.expect("(");
            Query query = OpaqueParser.recovering(
                    in,
                    cursor -> {
                        Query inner = query(cursor);
                        if (!cursor.sees(")")) {
                            throw cursor.unknown();
                        }
                        return inner;
                    },
                    cursor -> cursor.skipTo(Set.of()),
                    opaque -> opaque);
            in.take(")");
            parsed = new Subquery(in.since(start), query);
            in.subqueries().put(start, parsed);
        }
        in.moveTo(parsed.span().to());
        return parsed;
    }

    static Query query(TokenCursor in) {
        WithClause with = with(in);
        return with == null ? body(in) : withBody(in, with);
    }

    static Query withBody(TokenCursor in, WithClause with) {
        Query body = body(in);
        return new WithQuery(in.since(with), with, body);
    }

    static @Nullable WithClause with(TokenCursor in) {
        int start = in.position();
        if (!in.take("WITH")) {
            return null;
        }
        boolean recursive = in.take("RECURSIVE");
        List<Cte> tables = in.list(QueryParser::cte);
        return new WithClause(in.since(start), recursive, tables);
    }

    private static Cte cte(TokenCursor in) {
        int start = in.position();
        String name = in.name();
        List<String> columns = in.sees("(") ? in.enclosedList(TokenCursor::name) : List.of();
        in.expect("AS");
        Subquery subquery = subquery(in);
        return new Cte(in.since(start), name, columns, subquery);
    }

    private static Query body(TokenCursor in) {
        Query first = primary(in, true);
        if (!in.sees("UNION") && !in.sees("EXCEPT") && !in.sees("INTERSECT")) {
            return first;
        }
        List<Query> operands = new ArrayList<>(List.of(intersection(in, first)));
        List<String> operators = new ArrayList<>();
        while (in.sees("UNION") || in.sees("EXCEPT")) {
            operators.add(setOperator(in));
            operands.add(intersection(in, primary(in, false)));
        }
        SetOperation whole = operators.isEmpty()
                ? (SetOperation) operands.get(0)
                : new SetOperation(in.since(first), operands, operators, Tail.NONE);
        Tail tail = tail(in, null);
        return new SetOperation(in.since(first), whole.operands(), whole.operators(), tail);
    }

    private static Query intersection(TokenCursor in, Query first) {
        List<Query> operands = new ArrayList<>(List.of(first));
        List<String> operators = new ArrayList<>();
        while (in.sees("INTERSECT")) {
            operators.add(setOperator(in));
            operands.add(primary(in, false));
        }
        return operators.isEmpty() ? first : new SetOperation(in.since(first), operands, operators, Tail.NONE);
    }

    private static String setOperator(TokenCursor in) {
        String operator = in.next().keyword();
        in.take("DISTINCT");
        return in.take("ALL") ? operator + " ALL" : operator;
    }

    /** @param ordered false after a set operator, where ORDER BY and LIMIT belong to the whole operation */
    private static Query primary(TokenCursor in, boolean ordered) {
        int start = in.position();
        if (in.sees("SELECT")) {
            return select(in, ordered);
        }
        if (in.take("VALUES")) {
            List<Row> rows = in.list(OperandParser::row);
            Tail tail = ordered ? tail(in, null) : Tail.NONE;
            return new ValuesQuery(in.since(start), rows, tail);
        }
        if (in.take("TABLE")) {
            Identifier name = in.identifier();
            Tail tail = ordered ? tail(in, null) : Tail.NONE;
            return new TableQuery(in.since(start), new NamedTable(name.span(), name, List.of(), null, false), tail);
        }
        Query inner = subquery(in).query();
        Tail tail = ordered ? tail(in, null) : Tail.NONE;
        return new NestedQuery(in.since(start), inner, tail);
    }

    private static Select select(TokenCursor in, boolean ordered) {
        int start = in.position();
        int depth = in.depth();
        in.descend(8);
        in.expect("SELECT");
        Set<String> options = new HashSet<>();
        while (in.peek().in(OPTIONS) || (in.mariaDb() && in.peek().in(MARIADB_OPTIONS))) {
            String option = in.next().keyword();
            options.add(option.equals("DISTINCTROW") || option.equals("UNIQUE") ? "DISTINCT" : option);
        }
        List<SelectItem> items = in.list(QueryParser::item);
        Into into = into(in);
        TableExpression from = in.take("FROM") ? TableParser.tables(in) : null;
        Expression where = in.take("WHERE") ? ExpressionParser.whole(in) : null;
        List<OrderKey> groupBy = List.of();
        boolean rollup = false;
        int grouping = in.position();
        if (in.take("GROUP", "BY")) {
            rollup = !in.mariaDb() && in.sees("ROLLUP", "(") && in.take("ROLLUP");
            groupBy = rollup ? in.enclosedList(QueryParser::key) : in.list(QueryParser::key);
            rollup |= in.take("WITH", "ROLLUP");
        }
        Span groupByClause = in.since(grouping);
        Expression having = in.take("HAVING") ? ExpressionParser.whole(in) : null;
        List<Window.Definition> windows = in.take("WINDOW") ? in.list(QueryParser::window) : List.of();
        Tail tail = ordered ? tail(in, into) : new Tail(List.of(), null, null, into, locks(in));
        in.returnTo(depth);
        return new Select(
                in.since(start), options, items, from, where, groupBy, rollup, groupByClause, having, windows, tail);
    }

    static SelectItem item(TokenCursor in) {
        int start = in.position();
        int parts = in.peek(1).is(".") ? (in.peek(3).is(".") ? 4 : 2) : 0;
        Expression expression = in.peek(parts).is("*")
                ? OperandParser.columnOrStar(in)
                : ExpressionParser.whole(in, QueryParser::startsLastWord);
        String alias = in.take("AS") || !ExpressionParser.atBoundary(in) ? in.nameOrString() : null;
        if (alias == null
                && expression instanceof Literal text
                && text.isPlainString()
                && text.span().size() == 1) {
            alias = in.dialect().decode(text.content());
        }
        return new SelectItem(in.since(start), expression, alias);
    }

    /** Whether an alias without AS comes next, with nothing after it in the entry. */
    private static boolean startsLastWord(TokenCursor in) {
        if (!in.peek().isName() && in.peek().kind() != Token.Kind.STRING) {
            return false;
        }
        int start = in.position();
        in.next();
        boolean last = ExpressionParser.atBoundary(in);
        in.moveTo(start);
        return last;
    }

    private static Window.Definition window(TokenCursor in) {
        int start = in.position();
        String name = in.name();
        in.expect("AS");
        Window window = CallParser.window(in);
        return new Window.Definition(in.since(start), name, window);
    }

    private static Tail tail(TokenCursor in, @Nullable Into earlier) {
        List<OrderKey> orderBy = orderBy(in);
        LimitClause limit = limit(in);
        Expression procedure = in.take("PROCEDURE") ? CallParser.call(in) : null;
        Into into = earlier != null ? earlier : into(in);
        List<LockClause> locks = locks(in);
        return new Tail(orderBy, limit, procedure, into != null ? into : into(in), locks);
    }

    /** Empty if no ORDER BY comes next. */
    static List<OrderKey> orderBy(TokenCursor in) {
        return orderBy(in, cursor -> false);
    }

    /** @param follows see {@link ExpressionParser#whole(TokenCursor, Predicate)} */
    static List<OrderKey> orderBy(TokenCursor in, Predicate<TokenCursor> follows) {
        return in.take("ORDER", "BY") ? in.list(cursor -> key(cursor, follows)) : List.of();
    }

    private static OrderKey key(TokenCursor in) {
        return key(in, cursor -> false);
    }

    static OrderKey key(TokenCursor in, Predicate<TokenCursor> follows) {
        Expression expression = ExpressionParser.whole(in, follows);
        boolean descending = !in.take("ASC") && in.take("DESC");
        return new OrderKey(in.since(expression), expression, descending);
    }

    static @Nullable LimitClause limit(TokenCursor in) {
        int start = in.position();
        Expression offset = null;
        Expression count = null;
        if (in.take("LIMIT")) {
            count = in.sees("ROWS", "EXAMINED") ? null : OperandParser.operand(in);
            if (in.take(",")) {
                offset = count;
                count = OperandParser.operand(in);
            } else if (in.take("OFFSET")) {
                offset = OperandParser.operand(in);
            }
            boolean examined = in.take("ROWS", "EXAMINED");
            if (examined) {
                in.word();
            }
            return new LimitClause(in.since(start), offset, count, !examined);
        }
        if (in.take("OFFSET")) {
            offset = OperandParser.operand(in);
            in.word();
        }
        boolean plain = false;
        if (in.take("FETCH", "FIRST") || in.take("FETCH", "NEXT")) {
            count = in.sees("ROW") || in.sees("ROWS") ? null : OperandParser.operand(in);
            in.word();
            if (in.take("ONLY")) {
                plain = count != null;
            } else {
                in.expect("WITH", "TIES");
            }
        }
        return in.position() == start ? null : new LimitClause(in.since(start), offset, count, plain);
    }

    static @Nullable Into into(TokenCursor in) {
        int start = in.position();
        if (!in.take("INTO")) {
            return null;
        }
        if ((in.sees("OUTFILE") || in.sees("DUMPFILE")) && in.peek(1).kind() == Token.Kind.STRING) {
            while (!in.atEnd() && !in.peek().in(AFTER_INTO) && !in.sees("(") && !in.sees(")")) {
                in.next();
            }
            return new Into(in.since(start), List.of());
        }
        List<Expression> targets = in.list(OperandParser::operand);
        return new Into(in.since(start), targets);
    }

    private static List<LockClause> locks(TokenCursor in) {
        List<LockClause> locks = new ArrayList<>();
        for (int start = in.position(); ; start = in.position()) {
            boolean exclusive = in.take("FOR", "UPDATE");
            if (!exclusive && !in.take("FOR", "SHARE") && !in.take("LOCK", "IN", "SHARE", "MODE")) {
                return locks;
            }
            List<Identifier> tables = in.take("OF") ? in.list(TableParser::target) : List.of();
            String waiting = in.take("NOWAIT")
                    ? "NOWAIT"
                    : in.take("SKIP", "LOCKED") ? "SKIP LOCKED" : in.take("WAIT") ? "WAIT" : "";
            if (waiting.equals("WAIT")) {
                in.word();
            }
            locks.add(new LockClause(in.since(start), exclusive, tables, waiting));
        }
    }
}
