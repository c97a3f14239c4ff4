package io.coldgate.sql.scope;

import static java.util.Objects.requireNonNull;

import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Expression.Star;
import io.coldgate.sql.tree.Expression.Subquery;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Opaque;
import io.coldgate.sql.tree.Query;
import io.coldgate.sql.tree.Query.Cte;
import io.coldgate.sql.tree.Query.NestedQuery;
import io.coldgate.sql.tree.Query.OrderKey;
import io.coldgate.sql.tree.Query.Select;
import io.coldgate.sql.tree.Query.SelectItem;
import io.coldgate.sql.tree.Query.TableQuery;
import io.coldgate.sql.tree.Query.WithClause;
import io.coldgate.sql.tree.Query.WithQuery;
import io.coldgate.sql.tree.SessionCommand.Do;
import io.coldgate.sql.tree.SessionCommand.SetVariables;
import io.coldgate.sql.tree.TableExpression;
import io.coldgate.sql.tree.TableExpression.DerivedTable;
import io.coldgate.sql.tree.TableExpression.Join;
import io.coldgate.sql.tree.TableExpression.NamedTable;
import io.coldgate.sql.tree.TableExpression.NestedTables;
import io.coldgate.sql.tree.TableExpression.TableFactor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The scopes of a query: its blocks, the tables of each, and which of those are CTEs. It refuses a query in which the
 * parser may have missed a table, since that table would give its hot rows alone.
 */
public final class QueryStructure {
    private final Statement sql;
    private final boolean namesIgnoreCase;
    private final List<QueryBlock> blocks = new ArrayList<>();
    private final Map<Span, QueryExpression> subqueries = new HashMap<>();
    private final @Nullable QueryBlock[] owners;
    private final QueryExpression root;

    /** @param namesIgnoreCase whether the server folds the case of table names */
    public QueryStructure(Statement sql, boolean namesIgnoreCase) {
        this.sql = sql;
        this.namesIgnoreCase = namesIgnoreCase;
        this.owners = new QueryBlock[sql.tokens().size()];
        this.root = new QueryExpression(sql.root());
        if (sql.root() instanceof SetVariables || sql.root() instanceof Do) {
            addSubqueries(sql.root(), null, new CteScope(null, false));
        } else if (sql.root() instanceof Query query) {
            add(root, query, null, new CteScope(null, false));
        } else {
            throw Refusal.SYNTAX.of(sql.tokens().get(0).name(sql.dialect()));
        }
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

    /** The query in a subquery, a derived table or a CTE. */
    public QueryExpression queryOf(Subquery subquery) {
        return requireNonNull(subqueries.get(subquery.span()));
    }

    /** The innermost block that holds the node. The keys of {@code (SELECT ...) ORDER BY keys} count as its block's. */
    public @Nullable QueryBlock blockOf(Node node) {
        return owners[node.span().from()];
    }

    /** MySQL names a column by its expression's text, so each entry that the edits change gets that as an alias. */
    public void keepColumnNames(Edits edits) {
        for (QueryBlock block : blocks) {
            for (SelectItem item : block.select().items()) {
                if (item.alias() == null && !(item.expression() instanceof Star) && edits.touch(item)) {
                    String name = item.expression().unwrapped() instanceof ColumnRef column
                            ? column.name()
                            : sql.dialect().decode(sql.typed(item));
                    // A derived table's column names are shorter, and none can hold what utf8mb3 cannot.
                    if (name.length() <= (block.query().equals(root) ? 255 : 64)
                            && name.chars().noneMatch(c -> c == 0 || c >= Character.MIN_SURROGATE)) {
                        edits.append(item, RawSql.format("AS %s", sql.dialect().name(name)));
                    }
                }
            }
        }
    }

    private void addSubqueries(Node node, @Nullable QueryBlock outer, CteScope ctes) {
        if (node instanceof Subquery subquery) {
            add(declare(subquery), subquery.query(), outer, ctes);
        } else if (node instanceof Opaque opaque && opaque.hidesQuery()) {
            throw Refusal.SYNTAX.of(opaque.near());
        } else {
            node.children().forEach(child -> addSubqueries(child, outer, ctes));
        }
    }

    private QueryExpression declare(Subquery subquery) {
        QueryExpression query = new QueryExpression(subquery.query());
        subqueries.put(subquery.span(), query);
        return query;
    }

    /** Adds the blocks of {@code node}, which is all of the query or one of its operands. */
    private void add(QueryExpression query, Query node, @Nullable QueryBlock outer, CteScope ctes) {
        // Until a block claims them, these tokens do not belong to the block around the query.
        Arrays.fill(owners, node.span().from(), node.span().to(), null);
        if (node instanceof WithQuery with) {
            add(query, with.body(), outer, addCtes(with.with(), outer, ctes));
        } else if (node instanceof Select select) {
            addBlock(new QueryBlock(select, outer, query), ctes);
        } else if (node instanceof Opaque || node instanceof TableQuery) {
            throw Refusal.SYNTAX.of(node instanceof Opaque opaque ? opaque.near() : "TABLE");
        } else {
            query.compound |= !(node instanceof NestedQuery) || !node.tail().isEmpty();
            for (Node child : node.children()) {
                if (child instanceof Query operand) {
                    add(query, operand, outer, ctes);
                } else {
                    noteOuterOrder(query, node, child);
                    addSubqueries(child, outer, ctes);
                }
            }
        }
    }

    /** {@code (SELECT ...) ORDER BY c} sorts by the block's own column. */
    private void noteOuterOrder(QueryExpression query, Query node, Node child) {
        if (node instanceof NestedQuery && child instanceof OrderKey && query.blocks.size() == 1) {
            Arrays.fill(owners, child.span().from(), child.span().to(), query.blocks.get(0));
            query.outerOrderBy = node.tail().orderBy();
        }
    }

    /** Returns the CTEs that the query after the clause can name. */
    private CteScope addCtes(WithClause with, @Nullable QueryBlock outer, CteScope inherited) {
        boolean mariaDb = sql.dialect().version().mariaDb();
        CteScope ctes = new CteScope(inherited, namesIgnoreCase || mariaDb);
        for (Cte cte : with.tables()) {
            QueryExpression query = declare(cte.subquery());
            query.columnNames = cte.columns();
            // Under RECURSIVE, MariaDB lets a CTE use those after it; MySQL, only itself and those before.
            if (with.recursive() && mariaDb) {
                ctes.put(cte.name(), query);
            }
        }
        for (Cte cte : with.tables()) {
            QueryExpression query = queryOf(cte.subquery());
            if (with.recursive()) {
                ctes.put(cte.name(), query);
            }
            add(query, cte.subquery().query(), outer, ctes);
            ctes.put(cte.name(), query);
        }
        return ctes;
    }

    private void addBlock(QueryBlock block, CteScope ctes) {
        blocks.add(block);
        block.query().blocks.add(block);
        Arrays.fill(owners, block.span().from(), block.span().to(), block);
        for (Node child : block.select().children()) {
            if (child instanceof TableExpression from) {
                addTables(from, null, block, ctes);
            } else {
                addSubqueries(child, block, ctes);
            }
        }
    }

    /** @param join the join of which {@code node} is all of the right side, if there is one */
    private void addTables(TableExpression node, @Nullable Join join, QueryBlock block, CteScope ctes) {
        if (node instanceof Join pair) {
            addTables(pair.left(), null, block, ctes);
            addTables(pair.right(), pair, block, ctes);
            block.joins.add(pair);
            if (pair.on() != null) {
                addSubqueries(pair.on(), block, ctes);
            }
        } else if (node instanceof NestedTables nested) {
            addTables(nested.inner(), null, block, ctes);
        } else if (node instanceof TableFactor factor) {
            TableRef table = new TableRef(block, factor, join, definition(factor, block, ctes));
            block.tables.add(table);
            if (table.query() != null) {
                table.query().users.add(table);
            }
        }
    }

    /** The query that a derived table or CTE stands for. */
    private @Nullable QueryExpression definition(TableFactor table, QueryBlock block, CteScope ctes) {
        if (table instanceof DerivedTable derived) {
            QueryExpression query = declare(derived.subquery());
            query.columnNames = derived.columns();
            add(query, derived.subquery().query(), derived.lateral() ? block : block.outer(), ctes);
            return query;
        }
        addSubqueries(table, block, ctes);
        return table instanceof NamedTable named && named.name().schema() == null
                ? ctes.get(named.name().name())
                : null;
    }
}
