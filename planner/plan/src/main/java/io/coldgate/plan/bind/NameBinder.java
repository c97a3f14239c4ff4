package io.coldgate.plan.bind;

import io.coldgate.sql.function.FunctionRegistry;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Expression.Literal;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Query.Select;
import io.coldgate.sql.tree.TableExpression;
import io.coldgate.sql.tree.TableExpression.Join;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds what each name in a query stands for, by the server's rules. The server has accepted the query, so those
 * rules leave no name in doubt.
 */
public final class NameBinder {
    private final QueryStructure structure;
    private final TableColumns tables;
    private final Map<ColumnRef, Optional<Binding>> bound = new HashMap<>();

    public NameBinder(QueryStructure structure, TableColumns tables) {
        this.structure = structure;
        this.tables = tables;
    }

    public TableColumns tables() {
        return tables;
    }

    /** Null for a name that is no column, such as a sequence, and for a key of a UNION's ORDER BY. */
    public @Nullable Binding bind(ColumnRef name) {
        // Not computeIfAbsent: the search for one name can bind others.
        Optional<Binding> known = bound.get(name);
        if (known == null) {
            known = Optional.ofNullable(search(name));
            bound.put(name, known);
        }
        return known.orElse(null);
    }

    /** What the names in a node stand for, each once, without those in its subqueries. */
    public List<Binding> bindAll(Node node) {
        return node.own(ColumnRef.class).stream()
                .flatMap(name -> Stream.ofNullable(bind(name)))
                .distinct()
                .toList();
    }

    private @Nullable Binding search(ColumnRef name) {
        Binding found = sortedOutput(name);
        QueryBlock home = structure.blockOf(name);
        for (QueryBlock block = home; found == null && block != null; block = block.outer()) {
            found = inBlock(name, block, block.equals(home));
        }
        return found;
    }

    /** The output that a bare name means as a whole key of ORDER BY, which looks in the select list first. */
    public @Nullable OutputColumn sortedOutput(ColumnRef name) {
        QueryBlock block = structure.blockOf(name);
        boolean key = block != null
                && name.table() == null
                && Stream.concat(block.select().orderBy().stream(), block.query().outerOrderBy().stream())
                        .anyMatch(each -> each.expression().unwrapped().span().equals(name.span()));
        return block != null && key ? output(name, block) : null;
    }

    private @Nullable Binding inBlock(ColumnRef name, QueryBlock block, boolean own) {
        Select select = block.select();
        Expression having = select.having();
        if (having != null && having.contains(name) && !isAggregated(name, having)) {
            Binding key = groupKey(name, block);
            Binding preferred = key != null ? key : output(name, block);
            if (preferred != null) {
                return preferred;
            }
        }
        TableExpression from = select.from();
        TableColumn column = from == null ? null : column(name, scopeOf(name, block, from), block);
        boolean beforeOutputs = (from != null && from.contains(name))
                || (select.where() != null && select.where().contains(name))
                || (own && select.items().stream().anyMatch(item -> item.contains(name)));
        OutputColumn output = beforeOutputs ? null : output(name, block);
        return output != null && (column == null || isAmbiguous(name.name(), block)) ? output : column;
    }

    /** Whether several tables have the column, and no join makes it one. GROUP BY then looks in the select list. */
    private boolean isAmbiguous(String name, QueryBlock block) {
        long owners = block.tables().stream()
                .filter(table -> tables.find(table, name) != null)
                .count();
        long merged = block.joins().stream()
                .filter(join -> tables.sharedNames(join, block).stream().anyMatch(name::equalsIgnoreCase))
                .count();
        return owners - merged > 1;
    }

    /** An ON can name only the tables that it joins. */
    private static TableExpression scopeOf(ColumnRef name, QueryBlock block, TableExpression from) {
        for (Join join : block.joins()) {
            if (join.on() != null && join.on().contains(name)) {
                return join;
            }
        }
        return from;
    }

    private static boolean isAggregated(ColumnRef name, Expression clause) {
        return clause.anyMatch(node -> FunctionRegistry.callsAggregate(node) && node.contains(name));
    }

    /** The column of this name that the block is grouped by, be it by name, alias or position. HAVING looks there first. */
    private @Nullable TableColumn groupKey(ColumnRef name, QueryBlock block) {
        return name.table() != null
                ? null
                : block.select().groupBy().stream()
                        .flatMap(key -> Stream.ofNullable(groupedColumn(key.expression(), block)))
                        .filter(column -> column.name().equalsIgnoreCase(name.name()))
                        .findFirst()
                        .orElse(null);
    }

    private @Nullable TableColumn groupedColumn(Expression key, QueryBlock block) {
        Binding binding = key.unwrapped() instanceof ColumnRef name ? bind(name) : outputAt(key, block);
        if (binding instanceof OutputColumn output) {
            binding = output.item().expression().unwrapped() instanceof ColumnRef name ? bind(name) : output.starred();
        }
        return binding instanceof TableColumn column ? column : null;
    }

    /** An alias wins over a column that merely has the name. */
    private @Nullable OutputColumn output(ColumnRef name, QueryBlock block) {
        return name.table() != null
                ? null
                : tables.outputs(block).stream()
                        .filter(output -> output.name().equalsIgnoreCase(name.name())
                                && !output.item().contains(name))
                        .min(Comparator.comparing(output -> output.item().alias() == null))
                        .orElse(null);
    }

    private @Nullable TableColumn column(ColumnRef name, TableExpression scope, QueryBlock block) {
        String qualifier = name.table();
        if (qualifier == null) {
            return column(name.name(), scope, block, table -> !table.node().contains(name));
        }
        return first(
                name.name(),
                block.tablesIn(scope).stream()
                        .filter(table -> tables.isCalled(table, name.schema(), qualifier)
                                && !table.node().contains(name))
                        .toList());
    }

    /** The column that an unqualified name means in a part of a FROM clause, or null. */
    public @Nullable TableColumn column(String name, TableExpression scope, QueryBlock block) {
        return column(name, scope, block, table -> true);
    }

    private @Nullable TableColumn column(
            String name, TableExpression scope, QueryBlock block, Predicate<TableRef> usable) {
        for (int i = block.joins().size() - 1; i >= 0; i--) {
            Join join = block.joins().get(i);
            if (scope.contains(join) && tables.sharedNames(join, block).stream().anyMatch(name::equalsIgnoreCase)) {
                // A shared column is that of the side which the join keeps.
                TableColumn kept =
                        column(name, join.kind() == Join.Kind.RIGHT ? join.right() : join.left(), block, usable);
                return kept == null ? null : kept.asShared();
            }
        }
        return first(name, block.tablesIn(scope).stream().filter(usable).toList());
    }

    /** Tries the tables in the order that asks the server least. */
    private @Nullable TableColumn first(String name, List<TableRef> candidates) {
        List<TableRef> foreign = new ArrayList<>();
        for (TableRef table : candidates) {
            if (tables.isForeign(table)) {
                foreign.add(table);
                continue;
            }
            TableColumn column = tables.find(table, name);
            if (column != null) {
                return column;
            }
        }
        return foreign.stream()
                .flatMap(table -> Stream.ofNullable(tables.find(table, name)))
                .findFirst()
                .or(() -> foreign.stream()
                        .flatMap(table -> Stream.ofNullable(tables.findHidden(table, name)))
                        .findFirst())
                .orElse(null);
    }

    /** The output that a key such as the 2 of {@code ORDER BY 2} names. Null if the key is no such number. */
    public @Nullable OutputColumn outputAt(Expression key, QueryBlock block) {
        int position = position(key);
        List<OutputColumn> outputs = position < 1 ? List.of() : tables.outputs(block);
        return position >= 1 && position <= outputs.size() ? outputs.get(position - 1) : null;
    }

    /** The number that a key of ORDER BY or GROUP BY is, or 0. */
    public static int position(Expression key) {
        return key.unwrapped() instanceof Literal number
                        && number.kind() == Literal.Kind.INTEGER
                        && number.value().length() < 10
                ? Integer.parseInt(number.value())
                : 0;
    }
}
