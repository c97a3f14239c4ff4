package io.coldgate.plan.resolve;

import static java.util.Objects.requireNonNull;

import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableLayout;
import io.coldgate.plan.catalog.ArchivedTableInfo;
import io.coldgate.plan.session.SessionProbe;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.lexer.Token;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryBlock.Clause;
import io.coldgate.sql.scope.QueryExpression;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.text.ColumnName;
import io.coldgate.sql.text.Statement;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds which archived column, if any, a name in a statement stands for. */
public final class ColumnResolver {
    /**
     * A column of one use of an archived table.
     *
     * @param filterable whether a condition on the name may be applied to the table's rows
     * @param extremeOf the block that took MIN or MAX of this ENUM or SET, if one did
     */
    public record Origin(
            TableRef table,
            Column column,
            boolean filterable,
            @Nullable QueryBlock extremeOf) {
        public Origin extremeIn(QueryBlock block) {
            return new Origin(table, column, false, block);
        }

        public boolean isListed() {
            return !column.type().members().isEmpty();
        }
    }

    /** A name that was found. Its origin is null where it is not a plain archived column. */
    private record Found(@Nullable Origin origin) {}

    private final QueryStructure structure;
    private final Statement sql;
    private final Map<TableRef, ArchivedTableInfo> archives;
    private final SessionProbe session;

    ColumnResolver(QueryStructure structure, Map<TableRef, ArchivedTableInfo> archives, SessionProbe session) {
        this.structure = structure;
        this.sql = structure.sql();
        this.archives = archives;
        this.session = session;
    }

    /** Each name in the span that stands for an archived column. */
    public Map<ColumnName, Origin> uses(Span span) {
        Map<ColumnName, Origin> uses = new LinkedHashMap<>();
        span.indexes().forEach(i -> {
            QueryBlock block = structure.blockAt(i);
            ColumnName name = block == null || inTableEntry(block, i) ? null : ColumnName.at(sql, i);
            Origin origin = name == null || name.isStar(sql) ? null : resolve(name);
            if (name != null && origin != null) {
                uses.put(name, origin);
            }
        });
        return uses;
    }

    /** Whether the token is part of a table's name, alias, index hint or USING list, and not a function's argument. */
    private boolean inTableEntry(QueryBlock block, int index) {
        return sql.is(sql.enclosing(index) - 1, "USING")
                || block.tables().stream()
                        .anyMatch(table -> table.span().contains(index)
                                && !(sql.isCall(table.span().from())
                                        && table.nameSpan().contains(index)));
    }

    public @Nullable Origin resolve(ColumnName name) {
        QueryBlock block = structure.blockAt(name.span().from());
        if (block == null) {
            return null;
        }
        int at = name.span().from();
        QueryBlock.Item selected = sortedItem(name);
        if (selected != null) {
            Found starred = isStar(selected)
                    ? inScope(
                            new ColumnName(
                                    name.span(), sql.name(selected.expression().to() - 3), name.name()),
                            block)
                    : new Found(originOrExtreme(selected));
            return starred == null ? null : starred.origin();
        }
        QueryBlock.Item aliased = name.qualifier() != null
                ? null
                : block.items().stream()
                        .filter(item -> name.name().equalsIgnoreCase(item.alias()))
                        .findFirst()
                        .orElse(null);
        if (aliased != null
                && block.clause(Clause.HAVING).contains(at)
                && !insideAggregate(at)
                && !isGroupingName(block, name.name())) {
            return originOrExtreme(aliased);
        }
        Found found = inScope(name, block);
        boolean seesAliases = Stream.of(Clause.GROUP, Clause.HAVING, Clause.ORDER)
                .anyMatch(clause -> block.clause(clause).contains(at));
        return found != null ? found.origin() : aliased != null && seesAliases ? originOrExtreme(aliased) : null;
    }

    /** The select-list entry that a bare name means as a whole key of ORDER BY, which looks there first. */
    public QueryBlock.@Nullable Item sortedItem(ColumnName name) {
        QueryBlock block = structure.blockAt(name.span().from());
        if (block == null
                || name.qualifier() != null
                || Stream.of(block.clause(Clause.ORDER), block.query().outerOrder())
                        .flatMap(order -> sql.list(order).stream())
                        .noneMatch(
                                key -> sql.unwrapped(sql.withoutDirection(key)).equals(name.span()))) {
            return null;
        }
        return block.items().stream()
                .filter(item -> {
                    ColumnName plain = ColumnName.of(sql, item.expression());
                    if (plain != null && plain.isStar(sql)) {
                        return plain.qualifier() != null
                                && block.tables().stream()
                                        .anyMatch(table -> sameAlias(requireNonNull(plain.qualifier()), table)
                                                && has(table, name.name()));
                    }
                    return name.name()
                            .equalsIgnoreCase(item.alias() != null || plain == null ? item.alias() : plain.name());
                })
                .findFirst()
                .orElse(null);
    }

    public boolean insideAggregate(int index) {
        int open = sql.enclosing(index);
        return open > 0 && (sql.get(open - 1).in(Keywords.AGGREGATES) || insideAggregate(open));
    }

    private boolean isGroupingName(QueryBlock block, String name) {
        return sql.list(block.clause(Clause.GROUP)).stream()
                .flatMap(key -> Stream.ofNullable(ColumnName.of(sql, sql.withoutDirection(key))))
                .anyMatch(key -> key.name().equalsIgnoreCase(name));
    }

    private boolean has(TableRef table, String column) {
        return columnOf(table, column) != null || serverKnows(table, column);
    }

    public @Nullable Origin originOf(QueryBlock.Item item) {
        ColumnName name = ColumnName.of(sql, item.expression());
        return name == null || name.isStar(sql) ? null : resolve(name);
    }

    /** As {@link #originOf}, and also for MIN or MAX of an ENUM or SET, which can keep the column's type. */
    public @Nullable Origin originOrExtreme(QueryBlock.Item item) {
        ColumnName argument = EnumPropagation.minMaxArgument(sql, item.expression());
        if (argument == null) {
            return originOf(item);
        }
        Origin origin = resolve(argument);
        return origin != null && origin.isListed()
                ? origin.extremeIn(
                        requireNonNull(structure.blockAt(argument.span().from())))
                : null;
    }

    /** The table's columns that are an archived ENUM or SET, by the names that it gives them. */
    public Map<String, Origin> listed(TableRef table) {
        Map<String, Origin> listed = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        List<String> names = archives.values().stream()
                .flatMap(archive -> archive.layout().columns().stream())
                .filter(column -> !column.type().members().isEmpty())
                .map(Column::name)
                .toList();
        Stream<String> given = structure.blocks().stream()
                .flatMap(block -> Stream.concat(
                        block.query().columnNames().stream(),
                        block.items().stream().flatMap(item -> Stream.ofNullable(item.alias()))));
        (names.isEmpty() ? Stream.<String>empty() : Stream.concat(names.stream(), given)).forEach(name -> {
            Found found = columnOf(table, name);
            if (found != null && found.origin() != null && found.origin().isListed()) {
                listed.put(name, found.origin());
            }
        });
        return listed;
    }

    /** Whether a table is known to have the column, which GROUP BY prefers to an alias. */
    public boolean isInScope(ColumnName name, QueryBlock block) {
        return name.qualifier() != null || block.tables().stream().anyMatch(table -> has(table, name.name()));
    }

    private @Nullable Found inScope(ColumnName name, QueryBlock block) {
        List<TableRef> candidates = block.tables().stream()
                .filter(table -> name.qualifier() == null || sameAlias(name.qualifier(), table))
                .toList();
        boolean shared = name.qualifier() == null
                && (block.hasNaturalJoin()
                        || block.tables().stream()
                                .flatMap(table -> table.using().stream())
                                .anyMatch(name.name()::equalsIgnoreCase));
        if (shared) {
            // A column that a join shares is that of the side that the join keeps.
            List<TableRef> holders =
                    candidates.stream().filter(table -> has(table, name.name())).toList();
            candidates = holders.isEmpty()
                    ? candidates
                    : List.of(holders.get(block.hasRightJoin() ? holders.size() - 1 : 0));
        }
        Found found = candidates.stream()
                .flatMap(table -> Stream.ofNullable(columnOf(table, name.name())))
                .findFirst()
                .orElse(null);
        if (found != null) {
            return shared ? unfilterable(found) : found;
        }
        if (name.qualifier() != null && !candidates.isEmpty()) {
            return new Found(null);
        }
        Found outer = block.outer() == null ? null : inScope(name, block.outer());
        // A table of this block that only the server knows may have the column too, and would win.
        boolean hidden = outer != null
                && outer.origin() != null
                && candidates.stream().anyMatch(table -> serverKnows(table, name.name()));
        return hidden ? new Found(null) : outer;
    }

    public boolean sameAlias(String qualifier, TableRef table) {
        return structure.namesIgnoreCase()
                ? qualifier.equalsIgnoreCase(table.alias())
                : qualifier.equals(table.alias());
    }

    private boolean serverKnows(TableRef table, String column) {
        return !archives.containsKey(table)
                && table.query() == null
                && session.tryDescribe("SELECT " + sql.dialect().name(column) + " FROM " + sql.text(table.span()))
                        != null;
    }

    private @Nullable Found columnOf(TableRef table, String name) {
        ArchivedTableInfo archive = archives.get(table);
        if (archive != null) {
            Column column = archive.layout().column(name);
            return column == null ? null : new Found(new Origin(table, column, true, null));
        }
        QueryExpression query = table.query();
        if (query == null
                || query.blocks().isEmpty()
                || query.span().contains(table.span().from())) {
            return null;
        }
        QueryBlock block = query.blocks().get(0);
        for (int i = 0; i < block.items().size(); i++) {
            QueryBlock.Item item = block.items().get(i);
            ColumnName plain = ColumnName.of(sql, item.expression());
            Found found = null;
            if (plain != null && plain.isStar(sql)) {
                if (!query.columnNames().isEmpty()) {
                    throw Refusal.SYNTAX.of(
                            table.alias() + " (" + query.columnNames().get(0));
                }
                found = block.tables().stream()
                        .filter(inner -> plain.qualifier() == null || sameAlias(plain.qualifier(), inner))
                        .flatMap(inner -> Stream.ofNullable(columnOf(inner, name)))
                        .findFirst()
                        .map(inner ->
                                block.tables().size() > 1 && plain.qualifier() == null ? unfilterable(inner) : inner)
                        .orElse(null);
            } else if (name.equalsIgnoreCase(
                    i < query.columnNames().size()
                            ? query.columnNames().get(i)
                            : item.alias() != null ? item.alias() : plain == null ? null : plain.name())) {
                found = new Found(originOrExtreme(item));
            }
            if (found != null) {
                // A UNION makes plain strings of its columns on the server too, except a recursive one on MariaDB.
                boolean anchored = sql.dialect().version().mariaDb()
                        && query.users().stream()
                                .anyMatch(user ->
                                        query.span().contains(user.span().from()));
                boolean labels = found.origin() != null
                        && found.origin().extremeOf() == null
                        && EnumPropagation.leavesLabel(sql, block, found.origin());
                return query.blocks().size() > 1 || labels
                        ? (anchored ? unfilterable(found) : new Found(null))
                        : keepsValue(block, found.origin()) ? found : unfilterable(found);
            }
        }
        return null;
    }

    /** Whether every row that the block folds into one has the output's value in this column. */
    private boolean keepsValue(QueryBlock block, @Nullable Origin origin) {
        if (origin == null || !structure.aggregates(block)) {
            return true;
        }
        return sql.list(block.clause(Clause.GROUP)).stream().anyMatch(key -> {
            QueryBlock.Item item = itemAt(block, key);
            ColumnName name = ColumnName.of(sql, key);
            return origin.equals(item != null ? originOf(item) : name == null ? null : resolve(name));
        });
    }

    /** The select-list entry that a key such as {@code 2} names, unless a star before it makes that uncertain. */
    public QueryBlock.@Nullable Item itemAt(QueryBlock block, Span typed) {
        Span key = sql.unwrapped(typed);
        Token number = sql.get(key.from());
        int position = key.size() == 1 && number.isInteger() && number.text().length() < 6
                ? Integer.parseInt(number.text())
                : 0;
        boolean certain = position >= 1
                && position <= block.items().size()
                && block.items().stream().limit(position).noneMatch(this::isStar);
        return certain ? block.items().get(position - 1) : null;
    }

    public boolean isStar(QueryBlock.Item item) {
        return sql.is(item.expression().to() - 1, "*");
    }

    private static Found unfilterable(Found found) {
        Origin origin = found.origin();
        return origin == null
                ? found
                : new Found(new Origin(origin.table(), origin.column(), false, origin.extremeOf()));
    }

    /** The columns of an archived table that the statement may use. It errs towards more. */
    public List<Column> needed(TableRef table) {
        Set<String> named = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        sql.all()
                .indexes()
                .filter(i -> sql.get(i).kind() == Token.Kind.WORD || sql.get(i).kind() == Token.Kind.QUOTED_NAME)
                .filter(i -> !sql.is(i - 1, "AS")
                        && !sql.is(i + 1, "(")
                        && !sql.is(i + 1, ".")
                        && !table.span().contains(i))
                .forEach(i -> named.add(sql.name(i)));
        TableLayout layout = requireNonNull(archives.get(table)).layout();
        boolean all = allAreUsed(table);
        List<Column> columns = layout.columns().stream()
                .filter(column -> named.contains(column.name()) || (all && !column.invisible()))
                .toList();
        columns.stream().filter(column -> all && column.invisible()).findFirst().ifPresent(column -> {
            throw Refusal.TYPE_USE.of("INVISIBLE", column.name(), "list the columns in place of *");
        });
        return columns.isEmpty()
                ? layout.columns().stream()
                        .filter(column -> !all || !column.invisible())
                        .limit(1)
                        .toList()
                : columns;
    }

    /** A star in a derived table needs only what the query around it takes. */
    private boolean allAreUsed(TableRef table) {
        QueryBlock block = table.block();
        if (block.hasNaturalJoin()) {
            return true;
        }
        boolean starred = block.items().stream()
                .filter(this::isStar)
                .map(item -> ColumnName.of(sql, item.expression()))
                .anyMatch(star -> star == null || star.qualifier() == null || sameAlias(star.qualifier(), table));
        QueryExpression query = block.query();
        if (!starred
                || query.only() == null
                || block.distinct()
                || block.has(Clause.GROUP)
                || block.has(Clause.ORDER)) {
            return starred;
        }
        return query.users().isEmpty()
                ? !sql.is(query.span().from() - 2, "EXISTS")
                : !query.columnNames().isEmpty() || query.users().stream().anyMatch(this::allAreUsed);
    }
}
