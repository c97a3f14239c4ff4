package io.coldgate.plan.bind;

import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.table.TableName;
import io.coldgate.plan.session.ResultColumn;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryExpression;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Expression.Literal;
import io.coldgate.sql.tree.Expression.Row;
import io.coldgate.sql.tree.Expression.Star;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Query.Select;
import io.coldgate.sql.tree.Query.SelectItem;
import io.coldgate.sql.tree.Query.WithQuery;
import io.coldgate.sql.tree.TableExpression;
import io.coldgate.sql.tree.TableExpression.Join;
import io.coldgate.sql.tree.TableExpression.NamedTable;
import io.coldgate.sql.tree.TableExpression.NestedTables;
import io.coldgate.sql.tree.TableExpression.TableFunction;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Lists the columns of a query's tables and blocks. An archived table's come from the catalog. Another table's come from
 * the client's session, which alone knows its temporary tables, and are asked for when they are first needed.
 */
public final class TableColumns {
    private final QueryStructure structure;
    private final Statement sql;
    private final Function<TableRef, @Nullable TableLayout> layouts;
    private final @Nullable String currentSchema;
    private final Function<RawSql, @Nullable List<ResultColumn>> describe;
    private final Map<TableRef, List<TableColumn>> columns = new HashMap<>();
    private final Map<QueryBlock, List<OutputColumn>> outputs = new HashMap<>();

    private final Map<Span, List<String>> naturalNames = new HashMap<>();

    /** For each table, the lower-case names that the server has been asked about. */
    private final Map<TableRef, Set<String>> asked = new HashMap<>();

    /**
     * Lists nothing yet.
     *
     * @param layouts gives null for a table that is not archived
     * @param describe gives the columns of a query, or null if the server rejects it
     */
    public TableColumns(
            QueryStructure structure,
            Function<TableRef, @Nullable TableLayout> layouts,
            @Nullable String currentSchema,
            Function<RawSql, @Nullable List<ResultColumn>> describe) {
        this.structure = structure;
        this.sql = structure.sql();
        this.layouts = layouts;
        this.currentSchema = currentSchema;
        this.describe = describe;
    }

    /** For a table that only the server knows, these are the visible columns and those that a name has led to so far. */
    public List<TableColumn> of(TableRef table) {
        List<TableColumn> known = columns.get(table);
        if (known == null) {
            // A recursive CTE whose first block selects * from itself has no columns.
            known = new ArrayList<>();
            columns.put(table, known);
            list(table, known);
        }
        return known;
    }

    /** Whether only the server knows the table's columns. */
    boolean isForeign(TableRef table) {
        return table.query() == null && table.node() instanceof NamedTable && layouts.apply(table) == null;
    }

    private void list(TableRef table, List<TableColumn> list) {
        TableLayout layout = layouts.apply(table);
        QueryExpression query = table.query();
        if (layout != null) {
            for (Column column : layout.columns()) {
                list.add(new TableColumn(
                        table, list.size(), column.name(), column.type().family(), column, !column.invisible(), false));
            }
        } else if (query != null) {
            names(query).forEach(name -> list.add(new TableColumn(table, list.size(), name, null, null, true, false)));
        } else if (table.node() instanceof TableFunction function) {
            function.columns()
                    .forEach(column -> list.add(new TableColumn(
                            table,
                            list.size(),
                            column.name(),
                            ExpressionTypes.familyOf(column.type()),
                            null,
                            true,
                            false)));
        } else {
            describe(table, RawSql.of("*"), list);
        }
    }

    private void describe(TableRef table, RawSql selected, List<TableColumn> list) {
        List<ResultColumn> described =
                describe.apply(RawSql.format("SELECT %s FROM %s", selected, sql.text(table.node())));
        for (ResultColumn column : described == null ? List.<ResultColumn>of() : described) {
            String name = sql.dialect().decode(column.names().get(4));
            list.add(new TableColumn(
                    table, list.size(), name, column.family(), null, selected.equals(RawSql.of("*")), false));
        }
    }

    /** The names of a query's columns. */
    public List<String> names(QueryExpression query) {
        if (!query.columnNames().isEmpty()) {
            return query.columnNames();
        }
        Node first = query.node();
        while (!(first instanceof Select) && !(first instanceof Row)) {
            first = first instanceof WithQuery with
                    ? with.body()
                    : first.children().get(0);
        }
        if (first instanceof Row row) {
            boolean mariaDb = sql.dialect().version().mariaDb();
            return IntStream.range(0, row.items().size())
                    .mapToObj(i -> mariaDb ? nameOf(row.items().get(i)) : "column_" + i)
                    .toList();
        }
        return outputs(query.blocks().get(0)).stream().map(OutputColumn::name).toList();
    }

    private String nameOf(Expression expression) {
        return expression.unwrapped() instanceof ColumnRef column
                ? column.name()
                : sql.dialect()
                        .decode(
                                expression instanceof Literal text && text.isPlainString()
                                        ? text.content()
                                        : sql.typed(expression));
    }

    /** Null if the table is not known to have the column. */
    public @Nullable TableColumn find(TableRef table, String name) {
        return named(of(table), name);
    }

    /** Asks the server for a column that {@code *} did not show: it is invisible, or the account may not read them all. */
    @Nullable
    TableColumn findHidden(TableRef table, String name) {
        List<TableColumn> known = of(table);
        int before = known.size();
        if (asked.computeIfAbsent(table, unused -> new HashSet<>()).add(name.toLowerCase(Locale.ROOT))) {
            describe(table, sql.dialect().name(name), known);
        }
        if (known.size() > before) {
            // The server's spelling may differ by more than case, as it compares names without their accents.
            known.set(
                    before,
                    new TableColumn(table, before, name, known.get(before).family(), null, false, false));
        }
        return named(known, name);
    }

    private static @Nullable TableColumn named(List<TableColumn> list, String name) {
        for (TableColumn column : list) {
            if (column.name().equalsIgnoreCase(name)) {
                return column;
            }
        }
        return null;
    }

    /** The block's result, with its stars expanded. */
    public List<OutputColumn> outputs(QueryBlock block) {
        List<OutputColumn> known = outputs.get(block);
        if (known == null) {
            known = new ArrayList<>();
            for (SelectItem item : block.select().items()) {
                if (item.expression() instanceof Star star) {
                    for (TableColumn column : expand(star, block)) {
                        known.add(new OutputColumn(block, column.name(), item, column));
                    }
                } else {
                    String alias = item.alias();
                    known.add(new OutputColumn(block, alias != null ? alias : nameOf(item.expression()), item, null));
                }
            }
            outputs.put(block, known);
        }
        return known;
    }

    private List<TableColumn> expand(Star star, QueryBlock block) {
        String qualifier = star.table();
        TableExpression from = block.select().from();
        if (qualifier == null) {
            return from == null ? List.of() : visible(from, block);
        }
        return block.tables().stream()
                .filter(table -> isCalled(table, star.schema(), qualifier))
                .flatMap(table -> of(table).stream())
                .filter(TableColumn::visible)
                .toList();
    }

    /** Whether {@code schema.qualifier.column} can mean a column of this table. */
    public boolean isCalled(TableRef table, @Nullable String schema, String qualifier) {
        TableName name = schema == null ? null : table.table(currentSchema);
        return same(qualifier, table.alias()) && (schema == null || name == null || same(schema, name.schema()));
    }

    private boolean same(String one, String other) {
        return structure.namesIgnoreCase() ? one.equalsIgnoreCase(other) : one.equals(other);
    }

    /** What {@code *} gives for a part of a FROM clause. A join's shared columns come first, and once. */
    private List<TableColumn> visible(TableExpression part, QueryBlock block) {
        if (part instanceof NestedTables nested) {
            return visible(nested.inner(), block);
        }
        if (!(part instanceof Join join)) {
            return block.tablesIn(part).stream()
                    .flatMap(table -> of(table).stream())
                    .filter(TableColumn::visible)
                    .toList();
        }
        List<String> shared = sharedNames(join, block);
        boolean swapped = join.kind() == Join.Kind.RIGHT && (join.natural() || !shared.isEmpty());
        List<TableColumn> kept = visible(swapped ? join.right() : join.left(), block);
        List<TableColumn> other = visible(swapped ? join.left() : join.right(), block);
        Predicate<TableColumn> isShared = column -> shared.stream().anyMatch(column.name()::equalsIgnoreCase);
        return Stream.concat(
                        kept.stream().filter(isShared).map(TableColumn::asShared),
                        Stream.concat(kept.stream(), other.stream()).filter(isShared.negate()))
                .toList();
    }

    /** The columns that USING lists, or that a NATURAL JOIN's sides both have. */
    public List<String> sharedNames(Join join, QueryBlock block) {
        if (!join.natural()) {
            return join.using();
        }
        List<String> known = naturalNames.get(join.span());
        if (known == null) {
            List<TableColumn> right = visible(join.right(), block);
            known = visible(join.left(), block).stream()
                    .map(TableColumn::name)
                    .filter(name -> named(right, name) != null)
                    .toList();
            naturalNames.put(join.span(), known);
        }
        return known;
    }
}
