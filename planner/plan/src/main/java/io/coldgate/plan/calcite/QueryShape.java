package io.coldgate.plan.calcite;

import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableLayout;
import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.lexer.Token;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryBlock.Clause;
import io.coldgate.sql.text.ColumnName;
import io.coldgate.sql.text.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A statement rewritten for Calcite: columns are {@code c<id>}, and each constant expression is {@code K(index)}. So
 * statements that differ only in their constants share a plan, and Calcite never sees a MySQL literal or function.
 */
public final class QueryShape {
    private static final Set<String> LOGIC = Keywords.of("AND OR NOT IN IS BETWEEN ( ) , = <> < <= > >=");
    private static final Set<String> MERGED_AGGREGATES = Keywords.of("COUNT SUM AVG MIN MAX");
    private static final Set<String> CONSTANT_WORDS = Keywords.of("NULL TRUE FALSE INTERVAL BINARY AS DIV FROM");
    private static final int MAX_CONSTANTS = 20_000;

    /** Built-in functions whose result depends on their arguments and the statement's clock alone. */
    private static final Set<String> PURE = Keywords.of("""
            ABS ADDDATE ADDTIME CAST CEIL CEILING COALESCE CONCAT CONVERT CONVERT_TZ DATE DATE_ADD DATE_FORMAT DATE_SUB DAY
            DAYOFMONTH DAYOFWEEK DAYOFYEAR EXTRACT FLOOR FROM_DAYS FROM_UNIXTIME GREATEST HOUR IFNULL INET6_ATON INET_ATON
            LAST_DAY LCASE LEAST LOWER MAKEDATE MD5 MINUTE MONTH QUARTER REPLACE ROUND SHA1 SHA2 STR_TO_DATE SUBDATE SUBTIME
            TIMESTAMP TIMESTAMPADD TO_DAYS TRIM UCASE UNHEX UPPER UUID_TO_BIN WEEK WEEKDAY YEAR YEARWEEK""");

    private final Statement sql;
    private final Function<ColumnName, @Nullable Column> columns;
    private final boolean variablesHoldStill;
    private final StringBuilder text = new StringBuilder();
    private final List<Span> constants = new ArrayList<>();

    private QueryShape(Statement sql, Function<ColumnName, @Nullable Column> columns, boolean variablesHoldStill) {
        this.sql = sql;
        this.columns = columns;
        this.variablesHoldStill = variablesHoldStill;
    }

    /**
     * A condition alone. Null if it has anything but comparisons of this table's columns with constants.
     *
     * @param variablesHoldStill whether nothing in the statement can assign a user variable
     */
    public static @Nullable QueryShape ofCondition(
            Statement sql, Span condition, Function<ColumnName, @Nullable Column> columns, boolean variablesHoldStill) {
        QueryShape shape = new QueryShape(sql, columns, variablesHoldStill);
        shape.text.append("SELECT * FROM t WHERE ");
        return shape.condition(condition) ? shape : null;
    }

    /** A whole block over one table, apart from its LIMIT. Null if it is of a kind that cannot be merged. */
    public static @Nullable QueryShape ofBlock(Statement sql, QueryBlock block, TableLayout layout) {
        QueryShape shape = new QueryShape(sql, name -> layout.column(name.name()), true);
        boolean plain = !block.has(Clause.HAVING)
                && !block.has(Clause.WINDOW)
                && !block.has(Clause.OTHER)
                && !block.countsFoundRows();
        return plain && shape.block(block, layout) ? shape : null;
    }

    public String text() {
        return text.toString();
    }

    public List<Span> constants() {
        return constants;
    }

    public boolean readsClock() {
        return constants.stream().anyMatch(span -> sql.has(span, Keywords.CLOCK));
    }

    private boolean block(QueryBlock block, TableLayout layout) {
        List<String> items = new ArrayList<>();
        Map<String, String> aliases = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        for (QueryBlock.Item item : block.items()) {
            ColumnName name = ColumnName.of(sql, item.expression());
            if (name != null && name.isStar(sql)) {
                layout.columns().stream()
                        .filter(column -> !column.invisible())
                        .forEach(column -> items.add("c" + column.id()));
                continue;
            }
            String term = term(item.expression());
            Column shadowed = item.alias() == null ? null : layout.column(item.alias());
            // Where an alias hides another column, each clause has its own rule for which of them is meant.
            if (term == null
                    || (shadowed != null
                            && !term.equals("c" + shadowed.id())
                            && (block.has(Clause.GROUP) || block.has(Clause.ORDER)))) {
                return false;
            }
            items.add(term);
            if (item.alias() != null) {
                aliases.put(item.alias(), term);
            }
        }
        text.append(block.distinct() ? "SELECT DISTINCT " : "SELECT ")
                .append(String.join(", ", items))
                .append(" FROM t");
        if (block.has(Clause.WHERE)) {
            text.append(" WHERE ");
            if (!condition(block.clause(Clause.WHERE))) {
                return false;
            }
        }
        Span order = block.clause(Clause.ORDER);
        boolean unordered = order.size() == 1 && sql.is(order.from(), "NULL");
        return keys(" GROUP BY ", block.clause(Clause.GROUP), items, aliases)
                && keys(" ORDER BY ", unordered ? Span.EMPTY : order, items, aliases);
    }

    private boolean keys(String keywords, Span clause, List<String> items, Map<String, String> aliases) {
        String separator = keywords;
        for (Span key : sql.list(clause)) {
            Span expression = sql.withoutDirection(key);
            Token first = sql.get(key.from());
            String term = term(expression);
            if (expression.size() == 1 && first.isInteger() && first.text().length() < 5) {
                int position = Integer.parseInt(first.text());
                term = position >= 1 && position <= items.size() ? items.get(position - 1) : null;
            } else if (expression.size() == 1 && first.isName()) {
                term = aliases.getOrDefault(sql.name(key.from()), term);
            }
            if (term == null) {
                return false;
            }
            text.append(separator).append(term).append(sql.is(key.to() - 1, "DESC") ? " DESC" : "");
            separator = ", ";
        }
        return true;
    }

    /** A column, or a common aggregate of one. */
    private @Nullable String term(Span span) {
        int start = span.from();
        if (sql.get(start).in(MERGED_AGGREGATES) && sql.is(start + 1, "(") && sql.after(start + 1) == span.to()) {
            Span argument = sql.inside(start + 1);
            if (sql.is(start, "COUNT")
                    && argument.size() == 1
                    && (sql.is(argument.from(), "*") || sql.get(argument.from()).isInteger())) {
                return "COUNT(*)";
            }
            Column column = column(ColumnName.of(sql, argument));
            return column == null ? null : sql.get(start).keyword() + "(c" + column.id() + ")";
        }
        Column column = column(ColumnName.of(sql, span));
        return column == null ? null : "c" + column.id();
    }

    private @Nullable Column column(@Nullable ColumnName name) {
        return name == null || name.isStar(sql) ? null : columns.apply(name);
    }

    private boolean condition(Span span) {
        for (int i = span.from(); i < span.to(); ) {
            int constantEnd =
                    sql.is(i - 1, "IN") || sql.is(i - 1, "IS") || (sql.is(i - 1, "NOT") && sql.is(i - 2, "IS"))
                            ? i
                            : constantEnd(i, span.to());
            ColumnName name = ColumnName.at(sql, i);
            Column column = column(name);
            Token token = sql.get(i);
            if (constantEnd > i) {
                text.append(" K(").append(constants.size()).append(")");
                constants.add(new Span(i, constantEnd));
                i = constantEnd;
            } else if (name != null && column != null) {
                text.append(" c").append(column.id());
                i = name.span().to();
            } else if (token.in(LOGIC) || token.is("NULL") || token.is("!=") || token.is("&&")) {
                text.append(' ').append(token.is("!=") ? "<>" : token.is("&&") ? "AND" : token.keyword());
                i++;
            } else {
                return false;
            }
        }
        return constants.size() <= MAX_CONSTANTS;
    }

    /** The end of the constant expression that starts here, or the start if none does. */
    private int constantEnd(int start, int limit) {
        int end = start;
        while (end < limit
                && (!sql.get(end).in(LOGIC) || sql.is(end, "("))
                && !sql.is(end, "!=")
                && !sql.is(end, "&&")) {
            boolean row = sql.is(end, "(")
                    && (end == start || !sql.isCall(end - 1))
                    && sql.list(sql.inside(end)).size() > 1;
            if (row || !new Span(end, sql.after(end)).indexes().allMatch(i -> isConstantToken(i, i > start))) {
                return start;
            }
            end = sql.after(end);
        }
        return end;
    }

    private boolean isConstantToken(int i, boolean continues) {
        Token token = sql.get(i);
        return switch (token.kind()) {
            case NUMBER, STRING, PARAMETER -> true;
            case VARIABLE -> variablesHoldStill && !token.text().startsWith("@@");
            case SYMBOL -> token.in(Set.of("(", ")", ",", "+", "-", "*", "/", "%"));
            case WORD -> isConstantWord(i, continues);
            default -> false;
        };
    }

    private boolean isConstantWord(int i, boolean continues) {
        Token token = sql.get(i);
        if (sql.isCall(i) && !sql.is(i - 1, "AS")) {
            return token.in(PURE)
                    || token.in(Keywords.CLOCK)
                    || (variablesHoldStill && token.is("LAST_INSERT_ID") && sql.is(i + 2, ")"));
        }
        if (!token.isName()) {
            return token.in(CONSTANT_WORDS) || token.in(Keywords.CLOCK);
        }
        // A name that is no column is a type, a literal's prefix or, after an operand, a unit.
        boolean afterOperand = continues && sql.endsOperand(i - 1);
        return ColumnName.at(sql, i) == null && (!afterOperand || token.in(Keywords.TIME_UNITS) || token.is("INTEGER"));
    }
}
