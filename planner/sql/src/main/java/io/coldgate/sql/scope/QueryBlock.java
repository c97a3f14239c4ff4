package io.coldgate.sql.scope;

import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.text.Edits;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One SELECT, cut into its clauses. A clause's span leaves out its keywords. */
public final class QueryBlock {
    /** The clauses that Coldgate tells apart. */
    public enum Clause {
        SELECT,
        FROM,
        WHERE,
        GROUP,
        HAVING,
        WINDOW,
        ORDER,
        LIMIT,
        /** INTO, a locking clause, FETCH and the like. */
        OTHER
    }

    /** An entry of the select list. */
    public record Item(Span expression, @Nullable String alias) {}

    final Map<Clause, Span> clauses = new EnumMap<>(Clause.class);
    final List<Item> items = new ArrayList<>();
    final List<TableRef> tables = new ArrayList<>();
    final Set<String> options = new HashSet<>();
    final Set<String> joinWords = new HashSet<>();

    private final Span span;
    private final @Nullable QueryBlock outer;
    private final QueryExpression query;

    QueryBlock(Span span, @Nullable QueryBlock outer, QueryExpression query) {
        this.span = span;
        this.outer = outer;
        this.query = query;
    }

    public Span span() {
        return span;
    }

    /** The block whose columns this one may refer to. */
    public @Nullable QueryBlock outer() {
        return outer;
    }

    public QueryExpression query() {
        return query;
    }

    public Span clause(Clause clause) {
        return clauses.getOrDefault(clause, Span.EMPTY);
    }

    public boolean has(Clause clause) {
        return clauses.containsKey(clause);
    }

    /** Adds a condition, raw, to the block's WHERE. */
    public void restrict(Edits edits, String condition) {
        Span where = clause(Clause.WHERE);
        if (where.isEmpty()) {
            edits.append(clause(Clause.FROM).to() - 1, "WHERE " + condition);
        } else {
            edits.append(where.from() - 1, "(");
            edits.append(where.to() - 1, ") AND " + condition);
        }
    }

    public List<Item> items() {
        return items;
    }

    public List<TableRef> tables() {
        return tables;
    }

    public boolean distinct() {
        return options.contains("DISTINCT") || options.contains("DISTINCTROW");
    }

    public boolean countsFoundRows() {
        return options.contains("SQL_CALC_FOUND_ROWS");
    }

    public boolean hasOuterJoin() {
        return joinWords.contains("LEFT") || joinWords.contains("RIGHT");
    }

    public boolean hasRightJoin() {
        return joinWords.contains("RIGHT");
    }

    public boolean hasNaturalJoin() {
        return joinWords.contains("NATURAL");
    }

    /** Whether each ON belongs to the table just before it, and only that table can be padded with NULLs. */
    public boolean joinsLeftToRight() {
        return !joinWords.contains("RIGHT") && !(joinWords.contains("(") && hasOuterJoin());
    }
}
