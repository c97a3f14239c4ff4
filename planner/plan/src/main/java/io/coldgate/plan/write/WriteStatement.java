package io.coldgate.plan.write;

import io.coldgate.core.table.TableName;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.text.ColumnName;
import io.coldgate.sql.text.Statement;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A statement that writes or locks rows, cut into its parts.
 *
 * @param with a leading WITH clause
 * @param targets the table of an INSERT, or those that a DELETE deletes from; empty where there is only one to choose
 * @param tables what an UPDATE or DELETE has in place of a FROM clause
 * @param selection their WHERE, ORDER BY and LIMIT
 * @param assignments the SET list of an UPDATE, or of ON DUPLICATE KEY UPDATE
 * @param columns those that an INSERT names, or null if it gives them all
 * @param rows an INSERT's expressions
 * @param query the query of an INSERT or CREATE TABLE, or all of a locking read
 */
public record WriteStatement(
        Statement sql,
        Kind kind,
        boolean ignore,
        Span with,
        List<Span> targets,
        Span tables,
        Span selection,
        List<Assignment> assignments,
        @Nullable List<String> columns,
        List<List<Span>> rows,
        Span query,
        Span returning) {
    /** What the statement does. */
    public enum Kind {
        INSERT,
        REPLACE,
        UPDATE,
        DELETE,
        CREATE,
        LOCKING_READ
    }

    /** {@code target = value}. */
    public record Assignment(ColumnName target, Span value) {}

    private static final Set<String> MODIFIERS = Keywords.of("LOW_PRIORITY HIGH_PRIORITY DELAYED QUICK IGNORE INTO");
    private static final Set<String> SELECTION = Keywords.of("WHERE ORDER LIMIT");
    private static final Set<String> QUERY_STARTS = Keywords.of("SELECT WITH TABLE");

    /** Refuses a form that it does not know. */
    public static WriteStatement of(Statement sql) {
        int start = sql.is(0, "SET") && sql.is(1, "STATEMENT") ? afterSettings(sql) : 0;
        int verb = sql.is(start, "WITH")
                ? sql.find(new Span(start, sql.all().to()), Set.of("SELECT", "UPDATE", "DELETE"))
                : start;
        int from = verb + 1;
        while (sql.get(from).in(MODIFIERS)) {
            from++;
        }
        Parser parser = new Parser(sql, new Span(start, verb), sql.has(new Span(verb, from), Set.of("IGNORE")), from);
        return switch (sql.get(verb).keyword()) {
            case "INSERT", "REPLACE" -> parser.insert(Kind.valueOf(sql.get(verb).keyword()));
            case "UPDATE" -> parser.update();
            case "DELETE" -> parser.delete();
            case "CREATE" -> parser.create();
            default -> parser.onlyQuery(Kind.LOCKING_READ, start);
        };
    }

    /** Coldgate's own queries run outside MariaDB's SET STATEMENT, so it may set only what cannot change a row's fate. */
    private static int afterSettings(Statement sql) {
        int end = sql.find(sql.all(), Set.of("FOR"));
        for (Span setting : sql.list(new Span(2, end))) {
            if (!sql.get(setting.from())
                    .keyword()
                    .matches("MAX_STATEMENT_TIME|(INNODB_)?LOCK_WAIT_TIMEOUT|SQL_SELECT_LIMIT")) {
                throw Refusal.SYNTAX.of(sql.name(setting.from()));
            }
        }
        return end + 1;
    }

    public boolean inserts() {
        return kind == Kind.INSERT || kind == Kind.REPLACE;
    }

    /** The condition of an UPDATE or DELETE, without the word WHERE. */
    public Span where() {
        return sql.is(selection.from(), "WHERE")
                ? new Span(selection.from() + 1, sql.find(selection, Set.of("ORDER", "LIMIT")))
                : Span.EMPTY;
    }

    /** Whether it is a DELETE that deletes from the table of this alias. */
    public boolean deletesFrom(String alias) {
        return kind == Kind.DELETE
                && (targets.isEmpty()
                        || targets.stream()
                                .flatMapToInt(Span::indexes)
                                .anyMatch(i -> sql.name(i).equalsIgnoreCase(alias)));
    }

    /** The table that an INSERT names. */
    public @Nullable TableName target(@Nullable String schema) {
        Span name = targets.get(0);
        String in = name.size() == 3 ? sql.name(name.from()) : schema;
        return in == null ? null : new TableName(in, sql.name(name.to() - 1));
    }

    /** Whether the expression may use the new value of a column that an earlier assignment sets. */
    public boolean seesEarlierAssignment(Assignment later) {
        return assignments.subList(0, assignments.indexOf(later)).stream()
                .anyMatch(earlier -> mentions(later.value(), earlier.target().name()));
    }

    public boolean mentions(Span span, String column) {
        return span.indexes().anyMatch(i -> sql.get(i).isName() && sql.name(i).equalsIgnoreCase(column));
    }

    /**
     * Queries, raw, that between them read every row that the statement reads. For an UPDATE, the select list of the
     * first starts with the columns that it sets.
     */
    public List<String> readings() {
        List<String> subqueries = Stream.of(
                        assignments.stream().map(Assignment::value),
                        rows.stream().flatMap(List::stream),
                        sql.list(returning).stream())
                .flatMap(Function.identity())
                .filter(value -> sql.has(value, QUERY_STARTS))
                .map(sql::text)
                .toList();
        if (kind == Kind.UPDATE || kind == Kind.DELETE) {
            return List.of(select(
                    Stream.of(
                                    assignments.stream()
                                            .map(each -> sql.text(each.target().span())),
                                    subqueries.stream(),
                                    Stream.of("1"))
                            .flatMap(Function.identity())
                            .toList(),
                    sql.text(selection)));
        }
        return Stream.of(sql.text(query), subqueries.isEmpty() ? "" : "DO " + String.join(", ", subqueries))
                .filter(text -> !text.isEmpty())
                .toList();
    }

    /** A query, raw, over the tables of an UPDATE or DELETE. */
    public String select(List<String> items, String rest) {
        return sql.text(with) + " SELECT " + String.join(", ", items) + " FROM " + sql.text(tables) + " " + rest;
    }

    /** @param from the first token after the verb and its modifiers */
    private record Parser(Statement sql, Span with, boolean ignore, int from) {
        /** RETURNING is not reserved on MySQL, where it can be a name. */
        private int end() {
            return sql.dialect().version().mariaDb()
                    ? sql.find(new Span(from, sql.all().to()), Set.of("RETURNING"))
                    : sql.all().to();
        }

        private Span returning() {
            return new Span(end() + 1, sql.all().to());
        }

        WriteStatement update() {
            int set = sql.find(new Span(from, end()), Set.of("SET"));
            int selection = sql.find(new Span(set, end()), SELECTION);
            return new WriteStatement(
                    sql,
                    Kind.UPDATE,
                    ignore,
                    with,
                    List.of(),
                    new Span(from, set),
                    new Span(selection, end()),
                    assignments(new Span(set + 1, selection)),
                    null,
                    List.of(),
                    Span.EMPTY,
                    returning());
        }

        WriteStatement delete() {
            int fromWord = sql.find(new Span(from, end()), Set.of("FROM"));
            int using = fromWord == from ? sql.find(new Span(from, end()), Set.of("USING")) : end();
            int tables = (using < end() ? using : fromWord) + 1;
            int selection = tables;
            // An index hint can hold the words ORDER BY.
            while ((selection = sql.find(new Span(selection, end()), SELECTION)) < end()
                    && sql.is(selection - 1, "FOR")) {
                selection++;
            }
            return new WriteStatement(
                    sql,
                    Kind.DELETE,
                    ignore,
                    with,
                    sql.list(using < end() ? new Span(from + 1, using) : new Span(from, fromWord)),
                    new Span(tables, selection),
                    new Span(selection, end()),
                    List.of(),
                    null,
                    List.of(),
                    Span.EMPTY,
                    returning());
        }

        WriteStatement insert(Kind kind) {
            int at = from + (sql.is(from + 1, ".") ? 3 : 1);
            Span target = new Span(from, at);
            at = sql.is(at, "PARTITION") && sql.is(at + 1, "(") ? sql.after(at + 1) : at;
            List<String> columns = null;
            if (sql.is(at, "(") && !startsQuery(at)) {
                columns = sql.list(sql.inside(at)).stream()
                        .map(name -> sql.name(name.to() - 1))
                        .toList();
                columns = columns.isEmpty() ? null : columns;
                at = sql.after(at);
            }
            int upsert = at;
            while (upsert < end()
                    && !(sql.is(upsert, "ON") && sql.is(upsert + 1, "DUPLICATE") && sql.is(upsert + 2, "KEY"))) {
                upsert = sql.after(upsert);
            }
            upsert = Math.min(upsert, end());
            Span listed = new Span(at + 1, sql.find(new Span(at, upsert), Set.of("AS")));
            List<List<Span>> rows = List.of();
            if (sql.is(at, "SET")) {
                List<Assignment> values = assignments(listed);
                columns = values.stream().map(value -> value.target().name()).toList();
                rows = List.of(values.stream().map(Assignment::value).toList());
            } else if (sql.is(at, "VALUES") || sql.is(at, "VALUE")) {
                rows = sql.list(listed).stream().map(this::row).toList();
            }
            return new WriteStatement(
                    sql,
                    kind,
                    ignore,
                    with,
                    List.of(target),
                    Span.EMPTY,
                    Span.EMPTY,
                    assignments(new Span(upsert + 4, end())),
                    columns,
                    rows,
                    rows.isEmpty() ? new Span(at, upsert) : Span.EMPTY,
                    returning());
        }

        private List<Span> row(Span row) {
            int open = sql.is(row.from(), "ROW") ? row.from() + 1 : row.from();
            if (!sql.is(open, "(") || sql.after(open) != row.to()) {
                throw Refusal.SYNTAX.of(sql.name(open));
            }
            return sql.list(sql.inside(open));
        }

        WriteStatement create() {
            int at = sql.find(sql.all(), Set.of("TABLE")) + 1;
            while (at < sql.all().to() && (!startsQuery(at) || sql.is(at + 1, "SYSTEM"))) {
                at = sql.after(at);
            }
            if (at >= sql.all().to()) {
                throw Refusal.SYNTAX.of("CREATE");
            }
            return onlyQuery(Kind.CREATE, at);
        }

        WriteStatement onlyQuery(Kind kind, int start) {
            return new WriteStatement(
                    sql,
                    kind,
                    false,
                    Span.EMPTY,
                    List.of(),
                    Span.EMPTY,
                    Span.EMPTY,
                    List.of(),
                    null,
                    List.of(),
                    new Span(start, sql.all().to()),
                    Span.EMPTY);
        }

        private boolean startsQuery(int at) {
            return sql.get(at).in(QUERY_STARTS)
                    || (sql.is(at, "(") && (sql.is(at + 1, "VALUES") || startsQuery(at + 1)));
        }

        private List<Assignment> assignments(Span list) {
            return sql.list(list).stream()
                    .map(each -> {
                        int equals = sql.find(each, Set.of("=", ":="));
                        if (equals == each.to() || equals == each.from()) {
                            throw Refusal.SYNTAX.of(sql.name(each.from()));
                        }
                        return new Assignment(
                                new ColumnName(
                                        new Span(each.from(), equals),
                                        sql.is(equals - 2, ".") ? sql.name(equals - 3) : null,
                                        sql.name(equals - 1)),
                                new Span(equals + 1, each.to()));
                    })
                    .toList();
        }
    }
}
