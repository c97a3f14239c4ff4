package io.coldgate.plan.rewrite;

import io.coldgate.plan.catalog.ArchivedTableInfo;
import io.coldgate.plan.catalog.CatalogLookup;
import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.lexer.Token;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryBlock.Clause;
import io.coldgate.sql.scope.QueryExpression;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.text.ColumnName;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A derived table or CTE that makes each of its rows from one row of an archived table. Its parts are raw, and written
 * for that table under the derived table's alias.
 *
 * @param table the entry for a FROM clause
 * @param condition empty if it keeps every row
 */
record DerivedProjection(
        QueryExpression query, ArchivedTableInfo archive, String table, List<Output> outputs, String condition) {
    /**
     * One of its columns.
     *
     * @param plain whether it is a column of the table
     * @param constant whether it uses none
     */
    record Output(String name, String raw, boolean plain, boolean constant) {}

    /** Null if the block does more than that, or if evaluating a part of it twice could be noticed. */
    static @Nullable DerivedProjection of(
            Statement sql, TableRef wrapper, QueryBlock inner, ArchivedTableInfo archive, CatalogLookup catalog) {
        TableRef table = inner.tables().get(0);
        Span where = inner.clause(Clause.WHERE);
        Span body = new Span(inner.span().from() + 1, inner.span().to());
        if (!inner.span().equals(inner.query().span())
                || body.to() != (where.isEmpty() ? table.span().to() : where.to())
                || inner.distinct()
                || table.partitioned()
                || sql.has(body, Set.of("SELECT", "VALUES", ":=", "OVER", "AGAINST", "FOR"))
                || body.indexes()
                        .anyMatch(i -> sql.isCall(i)
                                && (sql.get(i).in(Keywords.AGGREGATES)
                                        || sql.get(i).in(Keywords.VOLATILE)
                                        || catalog.isStoredFunction(sql.name(i))))) {
            return null;
        }
        String alias = sql.dialect().name(wrapper.alias());
        Edits renamed = new Edits(sql);
        if (!qualify(sql, where, table, archive, alias, renamed)
                || !inner.items().stream()
                        .allMatch(item -> qualify(sql, item.expression(), table, archive, alias, renamed))) {
            return null;
        }
        List<Output> outputs = outputs(sql, inner, archive, alias, renamed);
        String entry = sql.dialect().toRaw(archive.name().sql()) + " AS " + alias;
        return outputs == null
                ? null
                : new DerivedProjection(inner.query(), archive, entry, outputs, renamed.render(where));
    }

    /** Returns false if the span may name anything but the table's columns. */
    private static boolean qualify(
            Statement sql, Span span, TableRef table, ArchivedTableInfo archive, String alias, Edits edits) {
        for (int i = span.from(); i < span.to(); i++) {
            ColumnName name = ColumnName.at(sql, i);
            if (name == null) {
                if (mayBeColumn(sql, i) && archive.layout().column(sql.name(i)) != null) {
                    return false;
                }
            } else if (!name.isStar(sql)) {
                if (archive.layout().column(name.name()) == null
                        || (name.qualifier() != null && !name.qualifier().equals(table.alias()))) {
                    return false;
                }
                edits.replace(
                        name.span(), alias + "." + sql.get(name.span().to() - 1).text());
            }
        }
        return true;
    }

    /** For a word where no column name seems to start, as after ESCAPE: whether one may all the same. */
    static boolean mayBeColumn(Statement sql, int index) {
        Token word = sql.get(index);
        return word.isName()
                && !sql.isCall(index)
                && !sql.get(index - 1).in(Set.of(".", "AS"))
                && (!word.in(Keywords.TIME_UNITS) || sql.is(index - 1, "ESCAPE"))
                && sql.get(index + 1).kind() != Token.Kind.STRING;
    }

    private static @Nullable List<Output> outputs(
            Statement sql, QueryBlock inner, ArchivedTableInfo archive, String alias, Edits renamed) {
        List<String> names = inner.query().columnNames();
        List<Output> outputs = new ArrayList<>();
        for (QueryBlock.Item item : inner.items()) {
            Span expression = item.expression();
            ColumnName plain = ColumnName.of(sql, expression);
            if (plain != null && plain.isStar(sql) && names.isEmpty()) {
                archive.layout().columns().stream()
                        .filter(column -> !column.invisible())
                        .forEach(column -> outputs.add(new Output(
                                column.name(), alias + "." + sql.dialect().name(column.name()), true, false)));
                continue;
            }
            String name = outputs.size() < names.size()
                    ? names.get(outputs.size())
                    : item.alias() != null || plain == null ? item.alias() : plain.name();
            // A parameter takes its type from the place where it stands.
            if (name == null
                    || (plain != null && !renamed.touch(expression))
                    || expression.indexes().anyMatch(i -> sql.get(i).kind() == Token.Kind.PARAMETER)) {
                return null;
            }
            String raw = plain != null ? renamed.render(plain.span()) : "(" + renamed.render(expression) + ")";
            outputs.add(new Output(name, raw, plain != null, !renamed.touch(expression)));
        }
        return outputs;
    }

    @Nullable
    Output output(String name) {
        return outputs.stream()
                .filter(output -> output.name().equalsIgnoreCase(name))
                .findFirst()
                .orElse(null);
    }

    boolean tableHas(String column) {
        return archive.layout().column(column) != null;
    }

    /** Whether each output is a column of the table, and no two are the same one. */
    boolean onlyRenames() {
        return outputs.stream()
                        .filter(Output::plain)
                        .map(output -> output.raw().replaceAll("[`\" ]", "").toLowerCase(Locale.ROOT))
                        .distinct()
                        .count()
                == outputs.size();
    }
}
