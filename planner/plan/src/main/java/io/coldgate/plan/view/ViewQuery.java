package io.coldgate.plan.view;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.coldgate.archive.catalog.CatalogTables;
import io.coldgate.core.mysql.ServerVersion;
import io.coldgate.core.mysql.Sql;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.TableName;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.lexer.Token;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryBlock.Clause;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.text.ColumnName;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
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

    private static final Set<String> OF_SESSION =
            Keywords.of("USER SESSION_USER SYSTEM_USER CONNECTION_ID FOUND_ROWS ROW_COUNT VERSION LOAD_FILE");

    private final ViewSettings settings;
    private final Statement sql;
    private final QueryStructure structure;
    private final QueryBlock root;
    private final Map<TableRef, ViewSourceTable> sources = new LinkedHashMap<>();

    /** @param views the names of all views, which no view may read */
    ViewQuery(ViewDictionary dictionary, ServerVersion version, ViewSettings settings, Collection<TableName> views) {
        this.settings = settings;
        Dialect dialect = new Dialect(version, "utf8mb4", false, true);
        try {
            this.sql = new Statement(dialect.toRaw(settings.query()), dialect);
            require(
                    sql.is(0, "SELECT") && !sql.has(sql.all(), Set.of(";")),
                    "its query must be one statement that starts with SELECT");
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
                !root.has(Clause.LIMIT)
                        && !sql.has(root.clause(Clause.GROUP), Set.of("ROLLUP"))
                        && structure.own(root, root.span()).noneMatch(i -> sql.is(i, "OVER")),
                "with LIMIT, ROLLUP or a window function, a change to one key can change the rows of others; leave that to the queries that read the view");
        require(root.items().stream().noneMatch(this::isStar), "it selects *; name its columns");
        require(!root.tables().isEmpty(), "it reads no table");
        for (QueryBlock block : structure.blocks()) {
            require(!block.has(Clause.OTHER), "it has INTO, FETCH or a locking clause; remove that");
            require(
                    block.joinsLeftToRight() && !block.hasNaturalJoin(),
                    "it has a RIGHT, NATURAL or nested outer join; write JOIN and LEFT JOIN, each with its own ON");
        }
    }

    boolean isStar(QueryBlock.Item item) {
        return sql.is(item.expression().to() - 1, "*");
    }

    private void requireDeterministic(ViewDictionary dictionary) {
        List<String> functions = dictionary.storedFunctions(settings.name().schema());
        for (int i = 0; i < sql.all().to(); i++) {
            Token token = sql.get(i);
            boolean clock = token.in(Keywords.CLOCK)
                    && (!token.isName() || (sql.isCall(i) && !(token.is("UNIX_TIMESTAMP") && !sql.is(i + 2, ")"))));
            require(
                    !clock
                            && !token.is("CURRENT_USER")
                            && !token.is("CURRENT_ROLE")
                            && token.kind() != Token.Kind.VARIABLE
                            && token.kind() != Token.Kind.PARAMETER
                            && !(sql.isCall(i) && (token.in(Keywords.VOLATILE) || token.in(OF_SESSION))),
                    sql.name(i) + " can change while no row does; leave it to the queries that read the view");
            require(
                    !sql.isCall(i)
                            || !(sql.is(i - 1, ".")
                                    || functions.contains(sql.name(i).toLowerCase(Locale.ROOT))),
                    "what stored function " + sql.name(i) + " reads cannot be followed; write its expression out");
        }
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

    String text(Span span) {
        return sql.dialect().fromRaw(sql.text(span));
    }

    /** Null unless a table in reach has the column. */
    @Nullable
    TableRef holder(ColumnName name) {
        String qualifier = name.qualifier();
        return Stream.iterate(structure.blockAt(name.span().from()), Objects::nonNull, QueryBlock::outer)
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
    TableColumn place(Span expression) {
        ColumnName name = ColumnName.of(sql, expression);
        return name == null ? null : place(holder(name), name.name());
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
    List<ColumnName> columnsIn(Span expression) {
        return expression
                .indexes()
                .mapToObj(i -> ColumnName.at(sql, i))
                .filter(name -> name != null && holder(name) != null)
                .toList();
    }

    /** Whether all the rows of a group have one value of this entry of the select list. */
    boolean groupsBy(int item) {
        QueryBlock.Item entry = root.items().get(item);
        String wanted = canonical(entry.expression());
        return sql.list(root.clause(Clause.GROUP)).stream()
                .map(sql::withoutDirection)
                .anyMatch(group -> {
                    // A column of a table hides an alias.
                    boolean alias = group.size() == 1
                            && sql.get(group.from()).isName()
                            && columnsIn(group).isEmpty();
                    return alias
                            ? sql.name(group.from()).equalsIgnoreCase(entry.alias())
                            : text(group).equals(Integer.toString(item + 1))
                                    || canonical(group).equals(wanted);
                });
    }

    private String canonical(Span expression) {
        Span span = sql.unwrapped(expression);
        Edits edits = new Edits(sql);
        span.indexes()
                .filter(i -> !sql.get(i).keyword().isEmpty())
                .forEach(i -> edits.replace(new Span(i, i + 1), sql.get(i).keyword()));
        for (ColumnName name : columnsIn(span)) {
            TableRef table = requireNonNull(holder(name));
            edits.replace(
                    name.span(),
                    sql.dialect().name(table.alias()) + "." + source(table).position(name.name()));
        }
        Statement plain = new Statement(edits.render(span), sql.dialect());
        return plain.all().indexes().mapToObj(i -> plain.get(i).text()).collect(joining(" "));
    }
}
