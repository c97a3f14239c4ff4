package io.coldgate.plan.view;

import io.coldgate.archive.catalog.CatalogTables;
import io.coldgate.core.mysql.ServerVersion;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableName;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.core.value.Values;
import io.coldgate.plan.view.ViewQuery.TableColumn;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Query.SelectItem;
import io.coldgate.sql.tree.TableExpression.Join;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A view's definition, as it applies to the tables that one server has now. */
public final class ViewPlan {

    private final ViewQuery query;
    private final List<Column> columns;
    private final List<ViewKeyPart> key;
    private final JoinEqualities links;
    private final Map<TableName, ViewDependency> watches = new HashMap<>();
    private final @Nullable KeyChunks chunks;
    private final @Nullable AdditivePlan additive;

    /**
     * Throws a {@code ConfigurationException} if the definition is refused.
     *
     * @param views the names of all views
     */
    public ViewPlan(
            ViewDictionary dictionary, ServerVersion version, ViewSettings settings, Collection<TableName> views) {
        this.query = new ViewQuery(dictionary, version, settings, views);
        this.columns = describe(dictionary);
        this.key = settings.key().stream()
                .map(name -> ViewKeyPart.of(query, columns, name))
                .toList();
        query.require(Set.copyOf(key).size() == key.size(), "its key has a column twice");
        this.links = new JoinEqualities(query, key);
        ViewDependency.all(dictionary, query, links).forEach(watch -> watches.put(fold(watch.table()), watch));
        this.chunks = KeyChunks.of(query, key);
        this.additive = AdditivePlan.of(query, columns, key(), watches.values());
    }

    private List<Column> describe(ViewDictionary dictionary) {
        List<Column> described = dictionary.resultColumns(settings(), text());
        query.require(
                described.size() == query.root().select().items().size(),
                "a column has a type that cannot be copied exactly, such as UUID or VECTOR; cast it to CHAR");
        return described;
    }

    private TableName fold(TableName table) {
        return query.structure().namesIgnoreCase() ? table.lowerCase() : table;
    }

    public ViewSettings settings() {
        return query.settings();
    }

    /** The query without its comments and layout. */
    public String text() {
        return query.text(query.sql().root());
    }

    public List<Column> columns() {
        return columns;
    }

    public List<Column> key() {
        return key.stream().map(ViewKeyPart::column).toList();
    }

    /** Whether rows whose keys are equal, but spelled differently, fall into one. */
    public boolean foldsRows() {
        return !query.root().select().groupBy().isEmpty() || query.root().distinct();
    }

    public Collection<ViewDependency> watches() {
        return watches.values();
    }

    public @Nullable ViewDependency watch(TableName table) {
        return watches.get(fold(table));
    }

    public @Nullable KeyChunks chunks() {
        return chunks;
    }

    /** Null if inserted rows cannot be added to the view's. */
    public @Nullable AdditivePlan additive() {
        return additive;
    }

    /** The parts of the key by which rows are looked for, where they do not include its start. */
    public List<List<Column>> furtherIndexes() {
        return Stream.concat(
                        watches().stream()
                                .flatMap(watch -> watch.routes().stream())
                                .map(KeyLookupPath::parts),
                        Stream.ofNullable(chunks).map(ranges -> List.of(ranges.part())))
                .filter(parts -> !parts.contains(key.get(0)))
                .map(parts -> parts.stream().map(ViewKeyPart::column).toList())
                .distinct()
                .sorted(Comparator.comparing(Object::toString))
                .toList();
    }

    /** The query for some keys. Each table is also told what they mean for its own columns, so that its files are pruned. */
    public String select(KeyScope scope) {
        Statement sql = query.sql();
        Edits edits = new Edits(sql);
        for (QueryBlock block : query.structure().blocks()) {
            Set<String> conditions = new LinkedHashSet<>();
            for (TableRef table : block.tables()) {
                List<String> own = scope.conjuncts(
                        part -> Optional.ofNullable(links.equalTo(part, table))
                                .map(TableColumn::sql)
                                .orElse(null),
                        place -> place.table().equals(table) ? place.sql() : null);
                if (!table.leftJoined()) {
                    conditions.addAll(own);
                } else if (!own.isEmpty() && sql.parent(table.node()) instanceof Join join && join.on() != null) {
                    edits.prepend(join.on(), RawSql.of("("));
                    edits.append(
                            join.on(), RawSql.format(") AND %s", sql.dialect().encode(String.join(" AND ", own))));
                }
            }
            if (block.equals(query.root())) {
                conditions.addAll(scope.conjuncts(part -> part.sql(query), TableColumn::sql));
            }
            if (!conditions.isEmpty()) {
                block.restrict(edits, sql.dialect().encode(String.join(" AND ", conditions)));
            }
        }
        List<SelectItem> items = query.root().select().items();
        for (Column column : columns.stream().filter(ViewPlan::printsInexactly).toList()) {
            String item = "("
                    + sql.dialect()
                            .decode(edits.render(items.get(column.position()).expression())) + ")";
            edits.append(
                    items.get(items.size() - 1),
                    sql.dialect()
                            .encode(", " + Values.readExpression(column.type(), item) + " AS " + CatalogTables.PREFIX
                                    + column.position()));
        }
        return sql.dialect().decode(edits.render());
    }

    /** For each column, where the result of {@link #select} has its exact value, counted from 1. */
    public int[] resultPositions() {
        AtomicInteger last = new AtomicInteger(columns.size());
        return columns.stream()
                .mapToInt(column -> printsInexactly(column) ? last.incrementAndGet() : column.position() + 1)
                .toArray();
    }

    private static boolean printsInexactly(Column column) {
        return column.type().family() == TypeFamily.FLOAT || column.type().family() == TypeFamily.BIT;
    }
}
