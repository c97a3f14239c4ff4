package io.coldgate.plan.view;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.coldgate.archive.catalog.CatalogTables;
import io.coldgate.core.mysql.ServerVersion;
import io.coldgate.core.mysql.Sql;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.TableName;
import io.coldgate.plan.bind.NameBinder;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.function.FunctionRegistry;
import io.coldgate.sql.function.SqlFunction.Volatility;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Expression.Literal;
import io.coldgate.sql.tree.Expression.Placeholder;
import io.coldgate.sql.tree.Expression.Star;
import io.coldgate.sql.tree.Expression.Variable;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Opaque;
import io.coldgate.sql.tree.Query.Select;
import io.coldgate.sql.tree.Query.SelectItem;
import io.coldgate.sql.tree.Query.SetOperation;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A view's query with its names resolved. It refuses a query in which one row depends on another, or on more than tables. */
final class ViewQuery {
    /** A column, in one use of its table. */
    record TableColumn(TableRef table, Column column) {
        String sql() {
            return Sql.name(table.alias()) + "." + column.sql();
        }
    }

    private final ViewSettings settings;
    private final Statement sql;
    private final QueryStructure structure;
    private final QueryBlock root;
    private final Map<TableRef, ViewSourceTable> sources = new LinkedHashMap<>();

    /** @param views the names of all views, which no view may read */
    ViewQuery(ViewDictionary dictionary, ServerVersion version, ViewSettings settings, Collection<TableName> views) {
        this.settings = settings;
        Dialect dialect = Dialect.standard(version);
        try {
            this.sql = new Statement(dialect.encode(settings.query()), dialect);
            require(
                    sql.root() instanceof Select || sql.root() instanceof SetOperation,
                    "its query must be one statement that starts with SELECT"
                            + (sql.root() instanceof Opaque unknown
                                    ? "; it cannot be read near '" + unknown.near() + "'"
                                    : ""));
            this.structure = new QueryStructure(sql, dictionary.namesIgnoreCase());
        } catch (SqlError e) {
            throw settings.refusal(String.valueOf(e.getMessage()).replaceFirst("^Coldgate: ", ""));
        }
        QueryBlock only = structure.root().only();
        if (only == null) {
            throw settings.refusal("it has UNION, EXCEPT or INTERSECT; make a view of each part");
        }
        this.root = only;
        requireIndependentRows();
        requireDeterministic(dictionary);
        structure.tables().forEach(table -> sources.put(table, source(dictionary, table, views)));
    }

    void require(boolean holds, String otherwise) {
        if (!holds) {
            throw settings.refusal(otherwise);
        }
    }

    private void requireIndependentRows() {
        require(
                root.select().limit() == null && !root.select().rollup() && !root.hasWindowFunction(),
                "with LIMIT, ROLLUP or a window function, a change to one key can change the rows of others; leave that to the queries that read the view");
        require(!selectsStar(root), "it selects *; name its columns");
        require(!root.tables().isEmpty(), "it reads no table");
        for (QueryBlock block : structure.blocks()) {
            require(block.select().tail().isPlain(), "it has INTO, FETCH or a locking clause; remove that");
            require(
                    block.joinsLeftToRight() && !block.hasNaturalJoin(),
                    "it has a RIGHT, NATURAL or nested outer join; write JOIN and LEFT JOIN, each with its own ON");
        }
    }

    static boolean selectsStar(QueryBlock block) {
        return block.select().items().stream().anyMatch(item -> item.expression() instanceof Star);
    }

    private void requireDeterministic(ViewDictionary dictionary) {
        List<String> functions = dictionary.storedFunctions(settings.name().schema());
        String changes = " can change while no row does; leave it to the queries that read the view";
        for (Expression node : sql.root().all(Expression.class)) {
            if (node instanceof Variable || node instanceof Placeholder) {
                throw settings.refusal(text(node) + changes);
            }
            if (node instanceof Call call) {
                require(!canChange(call), call.name() + changes);
                require(
                        call.schema() == null && !functions.contains(call.name().toLowerCase(Locale.ROOT)),
                        "what stored function " + call.name() + " reads cannot be followed; write its expression out");
            }
        }
    }

    /** A view's query always runs in the view's schema, and GROUPING depends only on its block's rows. */
    private static boolean canChange(Call call) {
        Volatility volatility = FunctionRegistry.volatility(call);
        return volatility != null && volatility != Volatility.IMMUTABLE && !call.is("DATABASE", "SCHEMA", "GROUPING");
    }

    private ViewSourceTable source(ViewDictionary dictionary, TableRef table, Collection<TableName> views) {
        TableName name = table.table(settings.name().schema());
        if (name == null) {
            throw settings.refusal(
                    "a change cannot be followed through a derived table or a table function; write a join, or a subquery that names the outer row");
        }
        require(
                views.stream().noneMatch(view -> view.lowerCase().equals(name.lowerCase())),
                "it reads " + name + ", which is a view too; read that view's tables");
        ViewSourceTable source = dictionary
                .table(name)
                .orElseThrow(
                        () -> settings.refusal("there is no table " + name + ", or Coldgate's account cannot see it"));
        require(
                source.live().canMoveRows() && !name.name().startsWith(CatalogTables.PREFIX),
                name + " is not an ordinary InnoDB table; if it is a view, read its tables");
        return source;
    }

    ViewSettings settings() {
        return settings;
    }

    Statement sql() {
        return sql;
    }

    QueryStructure structure() {
        return structure;
    }

    QueryBlock root() {
        return root;
    }

    Map<TableRef, ViewSourceTable> sources() {
        return sources;
    }

    ViewSourceTable source(TableRef table) {
        return requireNonNull(sources.get(table));
    }

    String text(Node node) {
        return sql.dialect().decode(sql.text(node));
    }

    /** Null unless a table in reach has the column. */
    @Nullable
    TableRef holder(ColumnRef name) {
        String qualifier = name.table();
        return Stream.iterate(structure.blockOf(name), Objects::nonNull, QueryBlock::outer)
                .flatMap(block -> block.tables().stream())
                .filter(table -> qualifier == null
                        || qualifier.equals(table.alias())
                        || (structure.namesIgnoreCase() && qualifier.equalsIgnoreCase(table.alias())))
                .filter(table -> source(table).position(name.name()) >= 0)
                .findFirst()
                .orElse(null);
    }

    /** Null unless the expression is one column, whose value a row image has. */
    @Nullable
    TableColumn place(Expression expression) {
        return expression.unwrapped() instanceof ColumnRef name ? place(holder(name), name.name()) : null;
    }

    @Nullable
    TableColumn place(@Nullable TableRef table, String name) {
        if (table == null) {
            return null;
        }
        LiveTable live = source(table).live();
        return live.column(name)
                .filter(column -> !live.virtualColumns().containsKey(column.name()))
                .map(column -> new TableColumn(table, column))
                .orElse(null);
    }

    /** The columns that an expression names. */
    List<ColumnRef> columnsIn(Expression expression) {
        return expression.all(ColumnRef.class).stream()
                .filter(name -> holder(name) != null)
                .toList();
    }

    /** Whether all the rows of a group have one value of this entry of the select list. */
    boolean groupsBy(int position) {
        SelectItem item = root.select().items().get(position);
        String wanted = canonical(item.expression());
        return root.select().groupBy().stream()
                .map(key -> key.expression().unwrapped())
                // A column of a table hides an alias.
                .anyMatch(key -> (key instanceof ColumnRef name && name.table() == null && holder(name) == null)
                        ? name.name().equalsIgnoreCase(item.alias())
                        : NameBinder.position(key) == position + 1
                                || canonical(key).equals(wanted));
    }

    /** The same for expressions that differ only in spacing, in the case of their words and in how they name columns. */
    private String canonical(Expression expression) {
        Edits edits = new Edits(sql);
        List<Expression> nodes = new ArrayList<>(expression.all(Expression.class));
        Collections.reverse(nodes);
        for (Expression node : nodes) {
            if (node instanceof ColumnRef name) {
                TableRef table = holder(name);
                String column = name.name().toLowerCase(Locale.ROOT);
                edits.replace(
                        name,
                        RawSql.format("column%s%s", encoded(table == null ? "" : table.alias()), encoded(column)));
            } else if (node instanceof Literal literal) {
                edits.replace(
                        literal,
                        RawSql.format("%s%s", literal.kind(), encoded(literal.charset() + " " + literal.value())));
            } else if (node instanceof Opaque) {
                edits.replace(node, RawSql.of(encoded(edits.render(node).chars())));
            }
        }
        return edits.render(expression.unwrapped()).chars().replace(" ", "").toUpperCase(Locale.ROOT);
    }

    /** Keeps the text's case and spaces through {@link #canonical}. */
    private static String encoded(String text) {
        return "[" + HexFormat.of().formatHex(text.getBytes(UTF_8)) + "]";
    }
}
