package io.coldgate.sql.scope;

import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.lexer.Token;
import io.coldgate.sql.scope.QueryBlock.Clause;
import io.coldgate.sql.text.ColumnName;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The outline of a query: its blocks, their clauses and their tables. Expressions stay as tokens. */
public final class QueryStructure {
    private static final Set<String> SET_OPERATORS = Keywords.of("UNION EXCEPT INTERSECT");

    private final Statement sql;
    private final boolean namesIgnoreCase;
    private final List<QueryBlock> blocks = new ArrayList<>();
    private final @Nullable QueryBlock[] owners;
    private final QueryExpression root;

    /** @param namesIgnoreCase whether the server folds the case of table names */
    public QueryStructure(Statement sql, boolean namesIgnoreCase) {
        this.sql = sql;
        this.namesIgnoreCase = namesIgnoreCase;
        this.owners = new QueryBlock[sql.all().size()];
        if (sql.is(0, "SET") || sql.is(0, "DO")) {
            root = new QueryExpression();
            subqueries(sql.all(), null, Map.of());
        } else {
            root = query(sql.all(), null, Map.of());
        }
        sql.all()
                .indexes()
                .filter(i -> sql.is(i, "TABLE")
                        || (sql.is(i, "SELECT")
                                && blocks.stream()
                                        .noneMatch(block -> block.span().from() == i)))
                .findFirst()
                .ifPresent(i -> {
                    throw Refusal.SYNTAX.of(sql.name(i));
                });
    }

    public Statement sql() {
        return sql;
    }

    public boolean namesIgnoreCase() {
        return namesIgnoreCase;
    }

    public QueryExpression root() {
        return root;
    }

    public List<QueryBlock> blocks() {
        return blocks;
    }

    public Stream<TableRef> tables() {
        return blocks.stream().flatMap(block -> block.tables().stream());
    }

    /** The innermost block that holds the token. */
    public @Nullable QueryBlock blockAt(int index) {
        return owners[index];
    }

    /** The block's own tokens in a span, without those of its subqueries. */
    public IntStream own(QueryBlock block, Span span) {
        return span.indexes().filter(i -> block.equals(owners[i]));
    }

    /** Whether the block folds several rows into one. */
    public boolean aggregates(QueryBlock block) {
        return block.has(Clause.GROUP)
                || own(block, block.span())
                        .anyMatch(i -> sql.isCall(i) && sql.get(i).in(Keywords.AGGREGATES));
    }

    /** MySQL names a column by its expression's text, so each entry that the edits change gets that as an alias. */
    public void keepColumnNames(Edits edits) {
        for (QueryBlock block : blocks) {
            for (QueryBlock.Item item : block.items()) {
                if (item.alias() == null
                        && edits.touch(item.expression())
                        && !sql.is(item.expression().to() - 1, "*")) {
                    ColumnName column = ColumnName.of(sql, item.expression());
                    String name = column != null ? column.name() : sql.dialect().fromRaw(sql.typed(item.expression()));
                    // A derived table's column names are shorter, and none can hold what utf8mb3 cannot.
                    if (name.length() <= (block.query().equals(root) ? 255 : 64)
                            && name.chars().noneMatch(c -> c == 0 || c >= Character.MIN_SURROGATE)) {
                        edits.append(
                                item.expression().to() - 1,
                                "AS " + sql.dialect().name(name));
                    }
                }
            }
        }
    }

    /** Whether this parenthesis holds a query rather than an expression or a join. */
    boolean startsQuery(int open) {
        Span inner = sql.inside(open);
        if (sql.is(inner.from(), "(")) {
            int next = sql.after(inner.from());
            return startsQuery(inner.from())
                    && (next >= inner.to()
                            || sql.get(next).in(SET_OPERATORS)
                            || sql.is(next, "ORDER")
                            || sql.is(next, "LIMIT"));
        }
        return sql.get(inner.from()).in(Set.of("SELECT", "WITH", "VALUES"));
    }

    List<String> names(int open) {
        return sql.list(sql.inside(open)).stream()
                .map(name -> sql.name(name.from()))
                .toList();
    }

    void subqueries(Span span, @Nullable QueryBlock outer, Map<String, QueryExpression> ctes) {
        for (int i = span.from(); i < span.to(); i++) {
            if (sql.is(i, "(") && startsQuery(i)) {
                query(sql.inside(i), outer, ctes);
                i = sql.partner(i);
            }
        }
    }

    QueryExpression query(Span span, @Nullable QueryBlock outer, Map<String, QueryExpression> ctes) {
        QueryExpression query = new QueryExpression();
        fill(query, span, outer, ctes);
        query.span = span;
        return query;
    }

    private void fill(
            QueryExpression query, Span span, @Nullable QueryBlock outer, Map<String, QueryExpression> inherited) {
        Map<String, QueryExpression> ctes = new TreeMap<>(
                namesIgnoreCase || sql.dialect().version().mariaDb()
                        ? String.CASE_INSENSITIVE_ORDER
                        : Comparator.<String>naturalOrder());
        ctes.putAll(inherited);
        // Until a block claims them, these tokens do not belong to the block around the query.
        Arrays.fill(owners, span.from(), span.to(), null);
        int start = sql.is(span.from(), "WITH") ? with(span, outer, ctes) : span.from();
        int first = start;
        while (start < span.to()) {
            int end = sql.find(new Span(start, span.to()), SET_OPERATORS);
            if (sql.is(start, "SELECT")) {
                // After UNION, a bare ORDER BY or LIMIT is the whole query's.
                int tail = start > first ? tailOf(new Span(start, end)) : end;
                block(new QueryBlock(new Span(start, tail), outer, query), ctes);
                subqueries(new Span(tail, end), outer, ctes);
            } else if (sql.is(start, "(")) {
                fill(query, sql.inside(start), outer, ctes);
                query.compound |= sql.after(start) < end;
                if (query.blocks.size() == 1 && end == span.to() && sql.is(sql.after(start), "ORDER")) {
                    // (SELECT ...) ORDER BY c sorts by the block's own column.
                    Arrays.fill(owners, sql.after(start), end, query.blocks.get(0));
                    query.outerOrder = new Span(sql.after(start) + 2, sql.find(new Span(start, end), Set.of("LIMIT")));
                }
                subqueries(new Span(sql.after(start), end), outer, ctes);
            } else if (sql.is(start, "VALUES")) {
                query.compound = true;
                subqueries(new Span(start, end), outer, ctes);
            } else {
                throw Refusal.SYNTAX.of(sql.name(start));
            }
            query.compound |= end < span.to();
            start = end + (sql.is(end + 1, "ALL") || sql.is(end + 1, "DISTINCT") ? 2 : 1);
        }
    }

    private int tailOf(Span block) {
        int i = block.from();
        while (i < block.to() && clauseAt(i) != Clause.ORDER && clauseAt(i) != Clause.LIMIT) {
            i = sql.after(i);
        }
        return Math.min(i, block.to());
    }

    /** Adds the clause's CTEs and returns where it ends. */
    private int with(Span span, @Nullable QueryBlock outer, Map<String, QueryExpression> ctes) {
        boolean recursive = sql.is(span.from() + 1, "RECURSIVE");
        Map<QueryExpression, Integer> names = new LinkedHashMap<>();
        int i = span.from() + (recursive ? 1 : 0);
        do {
            QueryExpression cte = new QueryExpression();
            names.put(cte, ++i);
            if (sql.is(++i, "(")) {
                cte.columnNames = names(i);
                i = sql.after(i);
            }
            if (!sql.is(i, "AS") || !sql.is(i + 1, "(")) {
                throw Refusal.SYNTAX.of("WITH");
            }
            cte.span = sql.inside(i + 1);
            i = sql.after(i + 1);
        } while (sql.is(i, ","));
        // Under RECURSIVE, MariaDB lets a CTE use those after it; MySQL, only itself and those before.
        if (recursive && sql.dialect().version().mariaDb()) {
            names.forEach((cte, name) -> ctes.put(sql.name(name), cte));
        }
        names.forEach((cte, name) -> {
            if (recursive) {
                ctes.put(sql.name(name), cte);
            }
            fill(cte, cte.span, outer, ctes);
            ctes.put(sql.name(name), cte);
        });
        return i;
    }

    private void block(QueryBlock block, Map<String, QueryExpression> ctes) {
        Span span = block.span();
        blocks.add(block);
        block.query().blocks.add(block);
        Arrays.fill(owners, span.from(), span.to(), block);
        int start = span.from() + 1;
        while (sql.get(start).in(Keywords.SELECT_OPTIONS) && !sql.get(start).isName()) {
            block.options.add(sql.get(start++).keyword());
        }
        Clause clause = Clause.SELECT;
        for (int i = start; i <= span.to(); i = i < span.to() ? Math.min(sql.after(i), span.to()) : i + 1) {
            Clause next = i == span.to() ? Clause.OTHER : clauseAt(i);
            if (next != null) {
                Span body = new Span(start, i);
                block.clauses.put(clause, body);
                if (clause == Clause.FROM) {
                    new FromParser(this, block, ctes).parse(body);
                } else {
                    subqueries(body, block, ctes);
                }
                clause = next;
                start = i + (sql.is(i + 1, "BY") ? 2 : 1);
            }
        }
        sql.list(block.clause(Clause.SELECT)).forEach(item -> block.items.add(item(item)));
    }

    private @Nullable Clause clauseAt(int i) {
        return switch (sql.get(i).keyword()) {
            case "FROM", "WHERE", "HAVING", "LIMIT" -> Clause.valueOf(sql.get(i).keyword());
            case "GROUP", "ORDER" ->
                sql.is(i + 1, "BY") && !sql.is(i - 1, "FOR")
                        ? Clause.valueOf(sql.get(i).keyword())
                        : null;
            case "WINDOW" -> sql.is(i + 2, "AS") && sql.is(i + 3, "(") ? Clause.WINDOW : null;
            case "OFFSET" -> sql.is(i + 2, "ROWS") || sql.is(i + 2, "ROW") ? Clause.OTHER : null;
            case "FOR" -> sql.is(i + 1, "UPDATE") || sql.is(i + 1, "SHARE") ? Clause.OTHER : null;
            case "INTO", "LOCK", "PROCEDURE", "FETCH" -> Clause.OTHER;
            default -> null;
        };
    }

    private QueryBlock.Item item(Span span) {
        int last = span.to() - 1;
        if (span.size() > 2 && sql.is(last - 1, "AS")) {
            return new QueryBlock.Item(new Span(span.from(), last - 1), sql.name(last));
        }
        Token token = sql.get(last);
        if (span.size() == 1 && token.kind() == Token.Kind.STRING) {
            // A string's column is named by its content, and ORDER BY can use that name.
            return new QueryBlock.Item(span, sql.name(last));
        }
        Token before = sql.get(last - 1);
        boolean literal = before.kind() == Token.Kind.STRING
                || (before.kind() == Token.Kind.WORD && before.keyword().matches("_.*|[NXB]|DATE|TIME|TIMESTAMP"));
        boolean unit = token.in(Keywords.TIME_UNITS)
                && !before.in(Keywords.TIME_UNITS)
                && sql.find(span, Set.of("INTERVAL")) < last;
        boolean endOfCase = token.is("END") && sql.find(span, Set.of("CASE")) < last;
        boolean alias = span.size() > 1
                && sql.endsOperand(last - 1)
                && (token.kind() == Token.Kind.STRING ? !literal : token.isName() && !unit && !endOfCase);
        return alias
                ? new QueryBlock.Item(new Span(span.from(), last), sql.name(last))
                : new QueryBlock.Item(span, null);
    }
}
