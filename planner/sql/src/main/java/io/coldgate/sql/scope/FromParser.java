package io.coldgate.sql.scope;

import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.text.Statement;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads one FROM clause. What it does not know, it refuses: a table that it missed would give hot rows alone. */
final class FromParser {
    private static final Set<String> JOIN_WORDS =
            Keywords.of(", JOIN INNER CROSS STRAIGHT_JOIN LEFT RIGHT OUTER NATURAL");
    private static final Set<String> HINTS = Keywords.of("USE FORCE IGNORE");

    private final QueryStructure structure;
    private final Statement sql;
    private final QueryBlock block;
    private final Map<String, QueryExpression> ctes;

    FromParser(QueryStructure structure, QueryBlock block, Map<String, QueryExpression> ctes) {
        this.structure = structure;
        this.sql = structure.sql();
        this.block = block;
        this.ctes = ctes;
    }

    void parse(Span span) {
        boolean left = false;
        boolean expectTable = true;
        TableRef last = null;
        for (int i = span.from(); i < span.to(); ) {
            if (isJoinWord(i)) {
                block.joinWords.add(sql.get(i).keyword());
                left |= sql.is(i, "LEFT");
                expectTable = true;
                i++;
            } else if (sql.is(i, "{") || sql.is(i, "}") || sql.is(i, "DUAL")) {
                i += sql.is(i, "{") ? 2 : 1;
            } else if (!expectTable && (sql.is(i, "ON") || sql.is(i, "USING"))) {
                // An ON that follows a nested join, or another ON, belongs to no single table.
                block.joinWords.add(last == null ? "(" : "ON");
                i = condition(i, span.to(), last);
                last = null;
            } else if (!expectTable) {
                throw unknown(i);
            } else if (sql.is(i, "(") && !structure.startsQuery(i)) {
                block.joinWords.add("(");
                parse(sql.inside(i));
                i = sql.after(i);
                last = null;
                expectTable = false;
                left = false;
            } else {
                last = table(i, span.to());
                last.leftJoined = left;
                i = last.span.to();
                expectTable = false;
                left = false;
            }
        }
    }

    private boolean isJoinWord(int i) {
        return sql.get(i).in(JOIN_WORDS) && !sql.isCall(i);
    }

    private int condition(int start, int limit, @Nullable TableRef table) {
        int end = start + 1;
        while (end < limit && !isJoinWord(end) && !sql.get(end).in(Set.of("ON", "USING", "}"))) {
            end = sql.after(end);
        }
        structure.subqueries(new Span(start + 1, end), block, ctes);
        if (sql.is(start, "USING")) {
            List<String> columns = structure.names(start + 1);
            // Without a table to hang them on, treat the shared columns as NATURAL does: as unknown.
            block.joinWords.add(table == null ? "NATURAL" : "USING");
            if (table != null) {
                table.using = columns;
            }
        } else if (table != null) {
            table.on = new Span(start + 1, end);
        }
        return end;
    }

    private TableRef table(int start, int limit) {
        TableRef table = new TableRef(block);
        boolean lateral = sql.is(start, "LATERAL") && sql.is(start + 1, "(");
        int i = lateral ? start + 1 : start;
        if (sql.is(i, "(")) {
            table.query = structure.query(sql.inside(i), lateral ? block : block.outer(), ctes);
            i = sql.after(i);
        } else if (sql.isCall(i)) {
            structure.subqueries(sql.inside(i + 1), block, ctes);
            i = sql.after(i + 1);
        } else {
            i = name(table, sql.is(i, ".") ? i + 1 : i);
        }
        table.nameSpan = new Span(start, i);
        if (sql.is(i, "PARTITION") && sql.is(i + 1, "(")) {
            table.partitioned = true;
            i = sql.after(i + 1);
        }
        i += sql.is(i, "AS") || sql.is(i, "=") ? 1 : 0;
        if (i < limit && sql.get(i).isName()) {
            table.alias = sql.name(i++);
        }
        if (i < limit && sql.is(i, "(") && table.query != null) {
            table.query.columnNames = structure.names(i);
            i = sql.after(i);
        }
        while (i < limit && sql.get(i).in(HINTS)) {
            i = sql.after(Math.min(sql.find(new Span(i, limit), Set.of("(")), limit - 1));
        }
        table.span = new Span(start, i);
        if (table.query != null) {
            table.query.users.add(table);
        }
        block.tables.add(table);
        return table;
    }

    private int name(TableRef table, int start) {
        int last = sql.is(start + 1, ".") ? start + 2 : start;
        if (!sql.get(start).isName() || !sql.get(last).isName()) {
            throw unknown(start);
        }
        table.schema = last > start ? sql.name(start) : null;
        table.name = sql.name(last);
        table.alias = table.name;
        table.query = last > start ? null : ctes.get(table.name);
        return last + 1;
    }

    private RuntimeException unknown(int index) {
        return Refusal.SYNTAX.of(sql.name(index));
    }
}
