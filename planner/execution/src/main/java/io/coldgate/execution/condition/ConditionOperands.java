package io.coldgate.execution.condition;

import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.lexer.Token;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.text.ColumnName;
import io.coldgate.sql.text.Statement;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** Finds the operands in a job's condition, and asks the server for their types and some of their values. */
final class ConditionOperands {
    /** Where an operand of a comparison ends. */
    private static final Set<String> BOUNDARIES = Keywords.of("""
            , ( ) AND OR XOR && || NOT WHEN THEN ELSE AS IS ON WHERE HAVING SELECT DISTINCT FROM GROUP ORDER LIMIT UNION
            JOIN INNER CROSS NATURAL STRAIGHT_JOIN BETWEEN IN LIKE ANY SOME ALL = <> != < <= > >= <=> :=""");

    /** The kinds of value that MySQL compares without converting them. */
    enum Kind {
        NUMBER,
        DATE,
        DATETIME,
        TIME,
        TEXT,
        /** Also an operand that the server cannot evaluate by itself. */
        OTHER;

        boolean hasDate() {
            return this == DATE || this == DATETIME;
        }

        private static Kind of(String type) {
            if (type.matches("(TINY|SMALL|MEDIUM|BIG)?INT.*|(DECIMAL|FLOAT|DOUBLE).*|BIT|YEAR")) {
                return NUMBER;
            }
            return switch (type) {
                case "DATE" -> DATE;
                case "DATETIME", "TIMESTAMP" -> DATETIME;
                case "TIME" -> TIME;
                default -> type.matches(".*(CHAR|BINARY|TEXT|BLOB)|ENUM|SET") ? TEXT : OTHER;
            };
        }
    }

    /**
     * One side of a comparison.
     *
     * @param readsClock whether it has a function such as NOW or UNIX_TIMESTAMP
     * @param values some of them as text, without NULLs
     */
    record Operand(String text, Kind kind, boolean constant, boolean readsClock, List<String> values) {}

    private final DbConnection db;
    private final QueryStructure structure;
    private final Statement sql;
    private final List<String> samples;
    private final List<ConditionTerm> terms;
    private final Map<Span, Operand> known = new HashMap<>();

    /** @param samples clauses from FROM on, which each give some of the table's rows */
    ConditionOperands(DbConnection db, QueryStructure structure, List<String> samples) {
        this.db = db;
        this.structure = structure;
        this.sql = structure.sql();
        this.samples = samples;
        this.terms = ConditionTerm.allOf(sql, structure.blocks().get(0).clause(QueryBlock.Clause.WHERE));
    }

    List<ConditionTerm> terms() {
        return terms;
    }

    Span before(int end) {
        int start = end;
        for (int cases = 0; start > 0; start = Math.min(start - 1, sql.partner(start - 1))) {
            cases += endsCase(start - 1) ? 1 : sql.is(start - 1, "CASE") ? -1 : 0;
            if (cases < 0
                    || (cases == 0
                            && !sql.is(start - 1, ")")
                            && sql.get(start - 1).in(BOUNDARIES))) {
                break;
            }
        }
        return new Span(start, end);
    }

    Span after(int start) {
        int end = start;
        for (int cases = 0; end < sql.all().to(); end = sql.after(end)) {
            cases += sql.is(end, "CASE") ? 1 : endsCase(end) ? -1 : 0;
            boolean joins = (sql.is(end, "LEFT") || sql.is(end, "RIGHT")) && !sql.isCall(end);
            if (cases < 0
                    || (cases == 0
                            && !sql.is(end, "(")
                            && (joins || sql.get(end).in(BOUNDARIES)))) {
                break;
            }
        }
        return new Span(start, Math.min(end, sql.all().to()));
    }

    private boolean endsCase(int index) {
        return sql.is(index, "END") && sql.endsOperand(index - 1);
    }

    /** The values that an operand stands for: those of a row such as {@code (a, b)}, a subquery's columns, or itself. */
    List<Span> parts(Span operand) {
        Span span = sql.unwrapped(operand);
        if (!sql.is(span.from(), "(") || sql.after(span.from()) != span.to()) {
            return List.of(span);
        }
        QueryBlock block = sql.is(span.from() + 1, "SELECT") ? structure.blockAt(span.from() + 1) : null;
        return block == null
                ? sql.list(sql.inside(span.from()))
                : block.items().stream().map(QueryBlock.Item::expression).toList();
    }

    Operand of(Span span) {
        return known.computeIfAbsent(span, this::read);
    }

    private Operand read(Span span) {
        String text = text(span);
        Token first = sql.get(span.from());
        // A list may have thousands of literals, which are not worth a query each.
        if (span.size() == 1 && first.kind() == Token.Kind.STRING) {
            return new Operand(text, Kind.TEXT, true, false, List.of(first.name(sql.dialect())));
        }
        if (span.size() == 1 && first.kind() == Token.Kind.NUMBER) {
            return new Operand(text, Kind.NUMBER, true, false, List.of(text));
        }
        boolean constant = !sql.has(span, Set.of("SELECT", "COUNT"))
                && span.indexes().allMatch(i -> ColumnName.at(sql, i) == null);
        boolean readsClock = sql.has(span, Keywords.CLOCK);
        try {
            String value = constant ? text : inScope(span);
            Kind kind = db.list(
                            "SELECT (SELECT " + value + " FROM "
                                    + text(structure.blocks().get(0).clause(QueryBlock.Clause.FROM)) + " WHERE FALSE)",
                            row -> Kind.of(row.getMetaData().getColumnTypeName(1)))
                    .get(0);
            String start = "LEFT(" + value + ", 40)";
            List<String> values = constant ? select(start, List.of("")) : sampled(start, span);
            return new Operand(text, kind, constant, readsClock, values);
        } catch (DatabaseException e) {
            if (e.unreachable() || e.contended()) {
                throw e;
            }
            return new Operand(text, Kind.OTHER, false, readsClock, List.of());
        }
    }

    /** From the rows for which the operand matters. If the samples have none, their other rows show what it is like. */
    private List<String> sampled(String value, Span operand) {
        String guard = terms.stream()
                .filter(term -> term.span().contains(operand.from()))
                .map(term -> sql.dialect().fromRaw(term.guard()))
                .findFirst()
                .orElse("");
        if (guard.isEmpty()) {
            return select(value, samples);
        }
        List<String> guarded = select("IF(" + guard + ", " + value + ", NULL)", samples);
        return guarded.isEmpty()
                ? select(value, samples).stream().filter(one -> !one.isEmpty()).toList()
                : guarded;
    }

    private List<String> select(String value, List<String> sources) {
        return sources.stream()
                .flatMap(rows -> db.strings("SELECT " + value + rows).stream())
                .filter(Objects::nonNull)
                .toList();
    }

    /** The operand inside the subqueries whose tables it may use. */
    private String inScope(Span span) {
        String value = text(span);
        for (QueryBlock block = structure.blockAt(span.from());
                block != null && !block.equals(structure.blocks().get(0));
                block = block.outer()) {
            if (block.has(QueryBlock.Clause.FROM)) {
                value = "(SELECT " + value + " FROM " + text(block.clause(QueryBlock.Clause.FROM)) + " LIMIT 1)";
            }
        }
        return value;
    }

    String text(Span span) {
        return sql.dialect().fromRaw(sql.text(span)).strip();
    }
}
