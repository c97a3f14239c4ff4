package io.coldgate.plan.rewrite;

import io.coldgate.core.table.Column;
import io.coldgate.plan.catalog.ArchivedTableInfo;
import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryBlock.Clause;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.text.ColumnName;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;

/**
 * Replaces a derived table that only picks columns and rows of an archived table by that table. Views and BI tools wrap
 * tables so, and the query around them can then be merged, or aggregated in the gateway.
 *
 * @param wrapper the derived table's place in the outer block
 */
record DerivedTableFlattener(Statement sql, TableRef wrapper, QueryBlock inner, ArchivedTableInfo archive) {
    void applyIfSafe(Edits edits) {
        QueryBlock outer = wrapper.block();
        TableRef table = inner.tables().get(0);
        Span where = inner.clause(Clause.WHERE);
        boolean onlyPicks = inner.span().equals(inner.query().span())
                && inner.span().to() == (where.isEmpty() ? table.span().to() : where.to())
                && !(inner.distinct()
                        || table.partitioned()
                        || sql.has(where, Set.of("SELECT", ":="))
                        || sql.has(where, Keywords.VOLATILE));
        boolean whole = inner.items().size() == 1
                && sql.is(inner.items().get(0).expression().to() - 1, "*")
                && archive.layout().columns().stream().noneMatch(Column::invisible);
        if (!onlyPicks
                || (!(whole && where.isEmpty()) && outer.tables().size() > 1)
                || (!whole && !hidesNothingUsed())) {
            return;
        }
        String alias = sql.dialect().name(wrapper.alias());
        Edits renamed = new Edits(sql);
        for (ColumnName name : where.indexes()
                .mapToObj(i -> ColumnName.at(sql, i))
                .filter(Objects::nonNull)
                .toList()) {
            if (archive.layout().column(name.name()) == null
                    || (name.qualifier() != null && !name.qualifier().equals(table.alias()))) {
                return;
            }
            renamed.replace(
                    name.span(), alias + "." + sql.get(name.span().to() - 1).text());
        }
        edits.replace(wrapper.span(), sql.dialect().toRaw(archive.name().sql()) + " AS " + alias);
        if (!where.isEmpty()) {
            outer.restrict(edits, "(" + renamed.render(where) + ")");
        }
    }

    /** Whether each entry is a column under its own name, and the outer block could not tell if there were more. */
    private boolean hidesNothingUsed() {
        Set<Column> shown = new HashSet<>();
        for (QueryBlock.Item item : inner.items()) {
            ColumnName name = ColumnName.of(sql, item.expression());
            Column column = name == null ? null : archive.layout().column(name.name());
            if (column == null || (item.alias() != null && !item.alias().equalsIgnoreCase(column.name()))) {
                return false;
            }
            shown.add(column);
        }
        QueryBlock outer = wrapper.block();
        return outer.items().stream().noneMatch(item -> sql.is(item.expression().to() - 1, "*"))
                && outer.span()
                        .indexes()
                        .filter(i -> !wrapper.span().contains(i) && sql.get(i).isName() && !sql.isCall(i))
                        .mapToObj(i -> archive.layout().column(sql.name(i)))
                        .allMatch(column -> column == null || shown.contains(column));
    }
}
