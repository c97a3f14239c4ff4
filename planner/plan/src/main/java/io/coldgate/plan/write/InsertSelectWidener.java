package io.coldgate.plan.write;

import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.TableName;
import io.coldgate.plan.catalog.CatalogLookup;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Widens the query of an INSERT that reads its own table, so that it can be asked again afterwards. Under
 * {@code NOT EXISTS (SELECT ... FROM target)} the rows that were inserted would be gone, so such a condition is left out.
 */
public final class InsertSelectWidener {
    private static final Set<String> COMBINES_ROWS = Set.of("GROUP", "HAVING", "OVER", "FETCH");

    private InsertSelectWidener() {}

    /** A query, raw, that gives at least the same rows both before and after they are inserted. Null if there is none. */
    public static @Nullable String despiteInsertInto(
            LiveTable target, QueryStructure structure, CatalogLookup catalog, @Nullable String schema) {
        Statement query = structure.sql();
        List<TableRef> readers = structure
                .tables()
                .filter(table -> {
                    TableName name = table.table(schema);
                    return name != null
                            && (name.lowerCase().equals(target.name().lowerCase()) || catalog.view(name) != null);
                })
                .toList();
        if (readers.isEmpty()) {
            return query.text(query.all());
        }
        QueryBlock block = structure.root().only();
        if (block == null
                || structure.aggregates(block)
                || structure.own(block, block.span()).anyMatch(i -> query.get(i).in(COMBINES_ROWS))) {
            return null;
        }
        List<Span> conditions = query.conjuncts(block.clause(QueryBlock.Clause.WHERE));
        Set<Span> dropped = new HashSet<>();
        for (TableRef reader : readers) {
            List<Span> around = conditions.stream()
                    .filter(condition -> condition.contains(reader.span().from()))
                    .toList();
            dropped.addAll(around);
            if (!around.isEmpty()) {
                continue;
            }
            if (!reader.block().equals(block) || block.hasRightJoin() || catalog.view(reader.table(schema)) != null) {
                return null;
            }
            if (reader.leftJoined()) {
                // A row that had no partner has one afterwards, so nothing may depend on the partner's columns.
                boolean decides = !reader.using().isEmpty()
                        || block.hasNaturalJoin()
                        || Stream.concat(
                                        block.items().stream().map(QueryBlock.Item::expression),
                                        block.tables().stream()
                                                .filter(other -> !other.equals(reader))
                                                .map(TableRef::on))
                                .anyMatch(span -> mayUse(query, span, reader, target));
                if (decides) {
                    return null;
                }
                conditions.stream()
                        .filter(condition -> mayUse(query, condition, reader, target))
                        .forEach(dropped::add);
            }
        }
        Edits edits = new Edits(query);
        dropped.forEach(condition -> edits.replace(condition, "TRUE"));
        if (block.has(QueryBlock.Clause.LIMIT)) {
            edits.replace(block.clause(QueryBlock.Clause.LIMIT), "18446744073709551615");
        }
        return edits.render(query.all());
    }

    /** By its alias, by a column's name alone, or by a bare {@code *}. */
    private static boolean mayUse(Statement query, Span span, TableRef reader, LiveTable target) {
        return (span.to() - span.from() == 1 && query.is(span.from(), "*"))
                || span.indexes()
                        .filter(i -> query.get(i).isName())
                        .anyMatch(i -> query.is(i + 1, ".")
                                ? query.name(i).equalsIgnoreCase(reader.alias())
                                : !query.is(i - 1, ".")
                                        && target.column(query.name(i)).isPresent());
    }
}
